/* How wrong an output is. Every figure is the same for any number of threads (0 means all cores). */
#pragma once

#include "array/exact.h"

#define FPV_HISTOGRAM_BINS 1026
#define FPV_CURVE_POINTS 128
#define FPV_WORST_COUNT 8
#define FPV_MAP_SIDE 64

typedef struct {
    size_t index;
    FpvVerdict verdict;
    double computed;
    double exact;      /* rounded to double; NaN if undecided */
    double error_ulps; /* not negative; infinite for FPV_VERDICT_NON_FINITE; for integers, the distance */
    uint64_t launch;   /* of a whole program; else 0 */
} FpvElementError;

typedef struct {
    double error_ulps, fraction; /* that fraction of the measured elements has at most that error */
} FpvCurvePoint;

/* An element violates it if |computed - exact| > atol + rtol * |exact|, or is non-finite or undecided. */
typedef struct {
    double atol, rtol;
} FpvTolerance;

/* Plain data, with no pointers. Every double is finite, saturating at DBL_MAX, except those of
 * FpvElementError. With nothing measured, the statistics are zero and mean nothing: see fpv_measured_count.
 */
typedef struct {
    FpvType type;
    /* The elements that are not skipped, and the five kinds that add up to them. */
    size_t count, measured, missed_zeros, non_finite, undecided;
    size_t input_nans; /* NaNs that came from the inputs: right, but with no error to measure */
    size_t estimated;  /* no kind of their own: those of any kind whose exact value is not proven */
    size_t infinities; /* measured elements that are infinite, as the exact value rounds to */
    size_t differing;  /* integer outputs, which have no ULP figures: measured elements that are wrong */
    size_t violations; /* of the tolerance, if one was given */

    /* Over the measured elements. An infinity that the exact value rounds to counts as correct. */
    size_t correctly_rounded; /* error <= 0.5 */
    double max_ulp, mean_ulp;
    double bias_ulp;            /* the mean of (computed - exact) / ulp(exact) */
    double p50, p90, p99, p999; /* nearest rank: the ceil(q * measured)-th smallest error */
    double max_scaled_ulp;      /* in ULPs of max_magnitude */
    double max_magnitude;       /* the largest finite |exact| */
    double max_absolute;        /* the largest |computed - exact|, missed zeros included */
    double norm_relative;       /* |computed - exact| / |exact| in the 2-norm, missed zeros included */

    unsigned histogram_bins; /* in use: up to the last that is not empty */
    size_t histogram[FPV_HISTOGRAM_BINS];
    unsigned curve_points;
    FpvCurvePoint curve[FPV_CURVE_POINTS]; /* ascending, and ending at (max_ulp, 1) */

    unsigned worst_count;
    FpvElementError worst[FPV_WORST_COUNT]; /* measured and not exact; largest first, then by index */
    /* The first of each kind, where its count is not zero. */
    FpvElementError first_missed_zero, first_non_finite, first_undecided;

    /* For outputs of rank 2 or more, whose rows run along the last axis; otherwise 0 by 0. Cell
     * [r * map_columns + c] is the largest error in its patch, or -1 if nothing there was measured.
     * A missed zero or a non-finite element makes it infinite. */
    unsigned map_rows, map_columns;
    double map[FPV_MAP_SIDE * FPV_MAP_SIDE];
} FpvStats;

/* From the counts that every stored result has. */
static inline size_t fpv_measured_count(const FpvStats *stats)
{
    const size_t apart = stats->missed_zeros + stats->non_finite + stats->undecided + stats->input_nans;
    return stats->count - MIN(stats->count, apart);
}

/* The elements with an absolute error: a missed zero has one, though it has none in ULPs. */
static inline size_t fpv_compared_count(const FpvStats *stats)
{
    return fpv_measured_count(stats) + stats->missed_zeros;
}

/* Bin k counts the errors above edge k - 1 and up to edge k: 0.5, 1, 2, 4, ..., and DBL_MAX for the last. */
double fpv_histogram_edge(unsigned bin);

/* `computed` and `exact` have one type and count. `tolerance` may be NULL. */
FpvStats *fpv_measure(const FpvArray *computed, const FpvExact *exact, const FpvTolerance *tolerance,
                      unsigned threads);
/* Quicker, with no map and only rough percentiles. */
FpvStats *fpv_measure_briefly(const FpvArray *computed, const FpvExact *exact, unsigned threads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvStats, g_free)

FpvElementError fpv_measure_element(const FpvArray *computed, const FpvExact *exact, size_t index);

/* In its bits, between arrays of one type. All NaNs count as the same. */
static inline bool fpv_element_differs(const FpvArray *a, const FpvArray *b, size_t index)
{
    return fpv_array_bits(a, index) != fpv_array_bits(b, index) &&
           !(isnan(fpv_array_get(a, index)) && isnan(fpv_array_get(b, index)));
}

size_t fpv_count_differing(const FpvArray *a, const FpvArray *b);
/* The same among the elements that `exact` does not skip. */
size_t fpv_count_differing_in(const FpvArray *a, const FpvArray *b, const FpvExact *exact, unsigned threads);
