/* The histogram, curve and percentiles, from counts in fine buckets. */
#include "base/threads.h"
#include "measure/ordinary.h"

#define BUCKETS_PER_BINADE 32
#define PERCENTILES 4

/* The curve gains a point when the fraction, or the logarithm of the error, has moved by one of these
 * steps, or the tail has halved, which it can do 36 times in 2^36 elements. */
#define CURVE_FRACTION_STEPS 48
#define CURVE_ERROR_STEPS 40
_Static_assert(CURVE_FRACTION_STEPS + CURVE_ERROR_STEPS + 36 + 3 <= FPV_CURVE_POINTS, "the curve must fit");

double fpv_histogram_edge(unsigned bin)
{
    return bin + 1 < FPV_HISTOGRAM_BINS ? fpv_power_of_two((int)bin - 1) : DBL_MAX;
}

static double bucket_edge(size_t bucket)
{
    return fpv_bits_double((uint64_t)bucket << FPV_BUCKET_SHIFT);
}

static void fill_histogram(FpvStats *stats, const FpvBuckets *buckets)
{
    size_t half = fpv_bucket(0.5), last = fpv_bucket(stats->max_ulp);
    for (size_t bucket = 0; bucket <= last; bucket = fpv_buckets_next(buckets, bucket)) {
        size_t bin = bucket <= half ? 0 : (bucket - half - 1) / BUCKETS_PER_BINADE + 1;
        stats->histogram[bin] += fpv_buckets_count(buckets, bucket);
        stats->histogram_bins = (unsigned)bin + 1;
    }
    stats->correctly_rounded = stats->histogram[0];
}

static void fill_curve(FpvStats *stats, const FpvBuckets *buckets)
{
    size_t last = fpv_bucket(stats->max_ulp), half = fpv_bucket(0.5);
    size_t first = MIN(last, fpv_bucket(0x1p-10)); /* smaller errors are within the reference's own */
    size_t error_step = (last - first) / CURVE_ERROR_STEPS + 1, total = stats->measured;
    size_t seen = 0, drawn = 0, drawn_bucket = 0;
    for (size_t bucket = 0; bucket < last;
         bucket = MAX(bucket + 1, MIN(first, fpv_buckets_next(buckets, 0)))) {
        seen += fpv_buckets_count(buckets, bucket);
        bool has_moved = drawn == 0 || (seen - drawn) * CURVE_FRACTION_STEPS >= total ||
                         2 * (total - seen) <= total - drawn || bucket - drawn_bucket >= error_step ||
                         bucket == half;
        if (seen > drawn && (bucket >= first || bucket == 0) && has_moved) {
            stats->curve[stats->curve_points++] =
                (FpvCurvePoint){ bucket_edge(bucket), (double)seen / (double)total };
            drawn = seen;
            drawn_bucket = bucket;
        }
    }
    stats->curve[stats->curve_points++] = (FpvCurvePoint){ stats->max_ulp, 1 };
}

typedef struct {
    double *result;
    size_t bucket, larger_in_bucket;
} Percentile;

static Percentile locate_percentile(FpvStats *stats, const FpvBuckets *buckets, int which)
{
    static const size_t thousandths[PERCENTILES] = { 500, 900, 990, 999 };
    double *results[PERCENTILES] = { &stats->p50, &stats->p90, &stats->p99, &stats->p999 };
    size_t rank = (stats->measured * thousandths[which] + 999) / 1000, bucket = 0,
           seen = fpv_buckets_count(buckets, 0);
    while (seen < rank)
        seen += fpv_buckets_count(buckets, bucket = fpv_buckets_next(buckets, bucket));
    return (Percentile){ results[which], bucket, seen - rank };
}

void fpv_describe_distribution(FpvStats *stats, const FpvBuckets *buckets)
{
    fill_histogram(stats, buckets);
    fill_curve(stats, buckets);
    for (int i = 0; i < PERCENTILES; i++) {
        Percentile percentile = locate_percentile(stats, buckets, i);
        *percentile.result = MIN(bucket_edge(percentile.bucket), stats->max_ulp);
    }
}

/* The rank-th smallest, from 0, by radix: linear time on any data. Reorders `values`. */
static uint64_t select_rank(uint64_t *values, size_t count, size_t rank)
{
    for (int shift = 56; shift >= 0 && count > 1; shift -= 8) {
        size_t digits[256] = { 0 }, digit = 0, kept = 0;
        for (size_t i = 0; i < count; i++)
            digits[values[i] >> shift & 255]++;
        while (rank >= digits[digit])
            rank -= digits[digit++];
        for (size_t i = 0; digits[digit] < count && i < count; i++) {
            uint64_t value = values[i];
            if ((value >> shift & 255) == digit) {
                values[i] = values[kept];
                values[kept++] = value;
            }
        }
        count = digits[digit];
    }
    return values[0];
}

/* The buckets of the percentiles, with FPV_BUCKETS in place of bucket 0 and of one that comes again. */
typedef struct {
    size_t buckets[PERCENTILES];
} Wanted;

static bool is_wanted(Wanted wanted, size_t bucket)
{
    bool is_among = false;
    for (int i = 0; i < PERCENTILES; i++)
        is_among |= wanted.buckets[i] == bucket;
    return is_among;
}

static size_t gather_chunk(uint64_t *found, Wanted wanted, const FpvArray *computed, const FpvExact *exact,
                           size_t first)
{
    double values[FPV_CHUNK];
    size_t length = MIN(FPV_CHUNK, exact->count - first), count = 0;
    fpv_array_get_range(values, computed, first, length);
    FpvOrdinary chunk;
    double *errors = chunk.signed_errors;
    if (!FPV_SIMD_PICK(fpv_ordinary_errors)(&chunk, values, exact, first, length)) {
        for (size_t i = 0; i < length; i++) {
            if (fpv_judge(&errors[i], values[i], exact, first + i) != FPV_VERDICT_MEASURED)
                errors[i] = 0; /* whose bucket is never wanted */
        }
    }
    for (size_t i = 0; i < length; i++) {
        found[count] = fpv_double_bits(fabs(errors[i]));
        count += is_wanted(wanted, fpv_bucket(fabs(errors[i])));
    }
    return count;
}

/* The bits of every error in a wanted bucket, in no particular order. */
static void gather(uint64_t *errors, Wanted wanted, const FpvArray *computed, const FpvExact *exact,
                   unsigned threads)
{
    size_t used = 0;
#pragma omp parallel for num_threads(fpv_thread_count(threads)) if (exact->count > FPV_WORTH_THREADS)
    for (size_t first = 0; first < exact->count; first += FPV_CHUNK) {
        uint64_t found[FPV_CHUNK];
        size_t count = gather_chunk(found, wanted, computed, exact, first);
        memcpy(errors + __atomic_fetch_add(&used, count, __ATOMIC_RELAXED), found, count * sizeof *found);
    }
}

void fpv_refine_percentiles(FpvStats *stats, const FpvBuckets *buckets, const FpvArray *computed,
                            const FpvExact *exact, unsigned threads)
{
    Wanted wanted;
    Percentile percentiles[PERCENTILES];
    size_t gathered_up_to[PERCENTILES], gathered = 0;
    for (int i = 0; i < PERCENTILES; i++) {
        percentiles[i] = locate_percentile(stats, buckets, i);
        size_t bucket = percentiles[i].bucket;
        const bool is_new = bucket > (i ? percentiles[i - 1].bucket : 0);
        wanted.buckets[i] = is_new ? bucket : FPV_BUCKETS;
        gathered += is_new ? fpv_buckets_count(buckets, bucket) : 0;
        gathered_up_to[i] = gathered;
    }
    if (gathered == 0)
        return;
    g_autofree uint64_t *errors = g_new(uint64_t, gathered);
    gather(errors, wanted, computed, exact, threads);
    for (int i = 0; i < PERCENTILES; i++) {
        size_t rank = gathered_up_to[i] - 1 - percentiles[i].larger_in_bucket;
        if (percentiles[i].bucket > 0)
            *percentiles[i].result = fpv_bits_double(select_rank(errors, gathered, rank));
    }
}
