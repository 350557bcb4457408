/* Error that comes of rounding a simulation's state at every step, whatever its formula. */
#pragma once

#include "explain/suspect.h"

/* Takes from `open`, and reports, the elements that a trace puts down to ordinary roundings, and that are
 * about as wrong when nothing but the state rounds. `config` runs the exact build. */
void fpv_claim_traced_drift(FpvInquiry *inquiry, const FpvSubject *subject, const FpvRunConfig *config,
                            const FpvTrace *trace, GArray *open);
