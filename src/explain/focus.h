/* Tracing is far slower than running, so of a large launch only the blocks that matter most are traced. */
#pragma once

#include "explain/outputs.h"
#include "explain/trial.h"

/* The blocks that write the worst of `elements`, as in FpvEmuOptions; the elements that they do not write are
 * dropped. NULL, with nothing dropped, where the launch is small or its blocks depend on others. */
GArray *fpv_focus(const FpvRunConfig *config, const FpvCriterion *criterion, GArray *elements);
