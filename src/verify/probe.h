/* Tells a kernel that accumulates into a buffer from one that works on it in place, or reads it as data. */
#pragma once

#include "verify/verify.h"

/* Whether the kernels compute with what a buffer holds at the start, other than by adding to it, taking a
 * maximum or a minimum with it, or setting bits in it. The builds must have run. */
bool fpv_computes_with_start(const FpvVerification *verification, unsigned buffer);
