/* The error of one element, shared by this folder's loops. */
#pragma once

#include "measure/measure.h"

/* Elements are measured this many at a time, which keeps their errors in the nearest cache. */
#define FPV_CHUNK ((size_t)2048)
#define FPV_WORTH_THREADS (16 * FPV_CHUNK)

/* fpv_ulp_error, for an element of a float output in any state. A NaN that came from the inputs is
 * skipped, like an element that was never written. */
static inline FpvVerdict fpv_judge(double *error_ulps, double computed, const FpvExact *exact, size_t index)
{
    FpvExactState state = exact->state[index];
    if (G_LIKELY(state == FPV_EXACT_PROVEN))
        return fpv_ulp_error(error_ulps, exact->type, computed, fpv_exact_get(exact, index));
    bool lost_nan = state == FPV_EXACT_INPUT_NAN && !isnan(computed);
    *error_ulps = lost_nan ? INFINITY : 0;
    if (lost_nan)
        return FPV_VERDICT_NON_FINITE;
    return state == FPV_EXACT_UNDECIDED ? FPV_VERDICT_UNDECIDED : FPV_VERDICT_SKIPPED;
}

/* The largest errors so far: largest first, then by index. */
typedef struct {
    unsigned count;
    FpvElementError items[FPV_WORST_COUNT];
} FpvWorst;

static inline void fpv_worst_offer(FpvWorst *worst, FpvElementError item)
{
    unsigned at = worst->count;
    for (; at > 0; at--) {
        FpvElementError above = worst->items[at - 1];
        if (above.error_ulps > item.error_ulps ||
            (above.error_ulps == item.error_ulps && above.index < item.index))
            break;
        if (at < FPV_WORST_COUNT)
            worst->items[at] = above;
    }
    if (at < FPV_WORST_COUNT) {
        worst->items[at] = item;
        worst->count += worst->count < FPV_WORST_COUNT;
    }
}
