/* Where long work is and how long it has left, in words. Times are seconds since it began. */
#pragma once

#include "base/progress.h"

#include <stdbool.h>

/* Start from zeros. A pass is one run through a stage, or through the cases of a suite. */
typedef struct {
    char stage[40];
    double fraction_done;
    uint64_t step, step_count;
    double seconds;                     /* of the latest point */
    double pass_seconds, pass_fraction; /* at which the pass began */
    bool has_given_notice;
    double notice_seconds; /* of the latest */
} FpvPace;

void fpv_pace_update(FpvPace *pace, FpvProgressPoint point, double seconds);

/* "12 s  reference  step 120 of 2,000  6%  3 min left". The time is the pass's. The caller frees it. */
char *fpv_pace_line(const FpvPace *pace, double seconds);

/* A sentence as soon as a pass is seen to be long, and with `repeats` another each minute; otherwise NULL.
 * The caller frees it. */
char *fpv_pace_take_notice(FpvPace *pace, bool repeats);
