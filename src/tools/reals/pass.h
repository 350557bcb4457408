/* One run of the whole job, with some blocks in the fine tier. */
#pragma once

#include "tools/reals/state.h"

/* Fills in the buffers and outcome of pass->result. */
bool fpv_pass_run(FpvPass *pass, const FpvJob *job, const FpvProgram *const programs[], GError **error);
size_t fpv_count_undecided(const FpvExactRun *run);
