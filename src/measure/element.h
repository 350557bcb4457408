/* What this folder's loops share: the error of one element, and the buckets that count errors. */
#pragma once

#include "measure/buckets.h"
#include "measure/measure.h"

/* Elements are measured this many at a time, which keeps their errors in the nearest cache. */
#define FPV_CHUNK ((size_t)2048)
#define FPV_WORTH_THREADS (16 * FPV_CHUNK)

/* fpv_ulp_error, for an element of a float output in any state. A NaN that came from the inputs is
 * skipped, like an element that was never written. */
static inline FpvVerdict fpv_judge(double *error_ulps, double computed, const FpvExact *exact, size_t index)
{
    FpvExactState state = exact->state[index];
    if (G_LIKELY(fpv_exact_state_has_value(state)))
        return fpv_ulp_error(error_ulps, exact->type, computed, fpv_exact_get(exact, index));
    bool lost_nan = state == FPV_EXACT_INPUT_NAN && !isnan(computed);
    *error_ulps = lost_nan ? INFINITY : 0;
    if (lost_nan)
        return FPV_VERDICT_NON_FINITE;
    return state == FPV_EXACT_UNDECIDED ? FPV_VERDICT_UNDECIDED : FPV_VERDICT_SKIPPED;
}

static inline bool fpv_element_precedes(const FpvElementError *a, const FpvElementError *b)
{
    return a->launch != b->launch ? a->launch < b->launch : a->index < b->index;
}

/* The largest errors so far: largest first, then by launch and index. */
typedef struct {
    unsigned count;
    FpvElementError items[FPV_WORST_COUNT];
} FpvWorst;

/* Returns whether it was taken. */
static inline bool fpv_worst_offer(FpvWorst *worst, FpvElementError item)
{
    unsigned at = worst->count;
    for (; at > 0; at--) {
        FpvElementError above = worst->items[at - 1];
        if (above.error_ulps > item.error_ulps ||
            (above.error_ulps == item.error_ulps && fpv_element_precedes(&above, &item)))
            break;
        if (at < FPV_WORST_COUNT)
            worst->items[at] = above;
    }
    if (at < FPV_WORST_COUNT) {
        worst->items[at] = item;
        worst->count += worst->count < FPV_WORST_COUNT;
    }
    return at < FPV_WORST_COUNT;
}

/* Needs stats->measured, which is not zero, and stats->max_ulp. Each percentile is its bucket's edge. */
void fpv_describe_distribution(FpvStats *stats, const FpvBuckets *buckets);

/* Makes the percentiles exact by a second pass over the output, which keeps only the errors in their
 * buckets. */
void fpv_refine_percentiles(FpvStats *stats, const FpvBuckets *buckets, const FpvArray *computed,
                            const FpvExact *exact, unsigned threads);
