/* The other orders of threads in which a build is run, and how far its figures move in them. */
#pragma once

#include "verify/verify.h"

/* Those of schedules 0 to 3, or on a GPU as many of its own. */
enum { FPV_NOISE_RUNS = 4 };

/* other_orders.c. Whether some atomic of an exact program returns what is then used. What a swap returns to a
 * loop that only tries again is no ticket. */
bool fpv_program_draws_tickets(const FpvProgram *program);
/* Whether a schedule may bring out something new in an exact program, where no tickets are contended. */
bool fpv_schedule_matters(FpvSchedule schedule, const FpvProgram *program);

/* One output's figures in the later runs that gave it other bits than the first. It starts as zeros. */
typedef struct {
    FpvNoise least, most;
    FpvWorstOrder worst;
} FpvNoiseBand;

static inline bool fpv_noise_is_seen(const FpvNoiseBand *band)
{
    return band->least.runs > 0;
}

void fpv_noise_add(FpvNoiseBand *band, const FpvArray *computed, const FpvExact *exact,
                   const FpvVerifyOptions *options);
/* For a band that has been added to. `first` is of the first run. */
void fpv_noise_describe(FpvNoise *noise, FpvWorstOrder *worst, FpvNoiseBand band, const FpvStats *first);
