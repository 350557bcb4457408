/* What this folder's loops share: the error of one element, and the buckets that count errors. */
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
    if (G_LIKELY(fpv_exact_state_has_value(state)))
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

/* A bucket is 1/32 of a binade, and includes its upper edge. Bucket 0 holds zero alone. */
#define FPV_BUCKET_SHIFT 47
#define FPV_BUCKETS 65536

static inline size_t fpv_bucket(double error_ulps)
{
    return (fpv_double_bits(error_ulps) + (UINT64_C(1) << FPV_BUCKET_SHIFT) - 1) >> FPV_BUCKET_SHIFT;
}

/* Needs stats->measured, which is not zero, and stats->max_ulp. Each percentile is its bucket's edge. */
void fpv_describe_distribution(FpvStats *stats, const uint64_t *buckets);

/* Makes the percentiles exact by a second pass over the output, which keeps only the errors in their
 * buckets. */
void fpv_refine_percentiles(FpvStats *stats, const uint64_t *buckets, const FpvArray *computed,
                            const FpvExact *exact, unsigned threads);
