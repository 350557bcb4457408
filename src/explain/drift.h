/* Error that comes of rounding a simulation's state at every step, whatever its formula. */
#pragma once

#include "explain/inquiry.h"

/* Takes from `open`, and reports, the elements of a subject that are state, if they are off by at most
 * `tolerance_bits` more than when nothing but the state rounds. `config` runs the exact build. */
void fpv_try_drift(FpvInquiry *inquiry, const FpvSubject *subject, const FpvRunConfig *config, GArray *open,
                   double tolerance_bits);
