/* Builds that see other code than the exact run did, through __CUDA_ARCH__, __CUDACC_DEBUG__ or the like. */
#pragma once

#include "verify/verify.h"

/* One exact result may serve them only if their own code gives it too. So this runs each such code as `run`
 * was run, and fails unless it has the same values, but for those that a fault taints. Threads may call it at
 * once. */
bool fpv_check_other_code(const FpvVerification *verification, const FpvJob *job,
                          const FpvExactOptions *options, const FpvExactRun *run, GError **error);
