/* Where the layout of wmma fragments is not known, neither is an output that another layout changes. */
#pragma once

#include "tools/memcheck/garbage.h"
#include "verify/verify.h"

/* Leaves such outputs undecided. `programs` are those of the run, and are rewritten. */
void fpv_doubt_what_layout_decides(const FpvVerification *verification, const FpvFaultyRun *faulty,
                                   const GPtrArray *programs);
