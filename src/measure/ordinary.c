#include "measure/ordinary.h"

#define SMALLEST 0x1p-400
#define LARGEST 0x1p400
/* Sums are kept in this many lanes at every vector width, so that they round alike. */
#define LANES 8

static bool all_have_values(const uint8_t *states, size_t count)
{
    uint8_t others = 0;
    for (size_t i = 0; i < count; i++)
        others |= (states[i] != FPV_EXACT_PROVEN) & (states[i] != FPV_EXACT_ESTIMATED);
    return others == 0;
}

/* Magnitudes are compared as their bits, which keeps the loop free of branches and puts NaN above all. */
static inline int64_t magnitude_bits(double value)
{
    return (int64_t)(fpv_double_bits(value) & INT64_MAX);
}

bool FPV_SIMD_NAME(fpv_ordinary_errors)(FpvOrdinary *restrict result, const double *values,
                                        const FpvExact *exact, size_t first, size_t count)
{
    if (exact->scale || !all_have_values(exact->state + first, count))
        return false;
    const FpvTypeInfo format = fpv_types[exact->type];
    const double *hi = exact->hi + first, *lo = exact->lo + first;
    const int64_t lowest = MAX(format.min_exponent, -500), highest = format.max_exponent;
    int64_t unusual = 0, max_difference = 0, max_magnitude = 0, max_binade = lowest;
    for (size_t i = 0; i < count; i++) {
        int64_t magnitude = magnitude_bits(hi[i]), computed = magnitude_bits(values[i]);
        unusual |= (computed > magnitude_bits(LARGEST)) |
                   ((magnitude < magnitude_bits(SMALLEST)) & ((magnitude | computed) != 0));
        /* One less in the last place lowers the binade only of a power of two. */
        int64_t opposed = (int64_t)((fpv_double_bits(hi[i]) ^ fpv_double_bits(lo[i])) >> 63);
        int64_t binade = ((magnitude - (opposed & (magnitude_bits(lo[i]) != 0))) >> 52) - 1023;
        binade = MAX(binade, lowest);
        binade = MIN(binade, highest);
        double difference = (values[i] - hi[i]) - lo[i];
        result->signed_errors[i] =
            difference * fpv_bits_double((uint64_t)(1023 + format.precision - 1 - binade) << 52);
        result->differences[i] = fabs(difference);
        max_difference = MAX(max_difference, magnitude_bits(difference));
        max_magnitude = MAX(max_magnitude, magnitude);
        max_binade = MAX(max_binade, binade);
    }
    result->max_difference = fpv_bits_double((uint64_t)max_difference);
    result->max_magnitude = fpv_bits_double((uint64_t)max_magnitude);
    result->max_ulp_exponent = (int)(max_magnitude ? max_binade : format.min_exponent) - format.precision + 1;
    return !unusual && result->max_magnitude <= LARGEST;
}

typedef enum { TERM_ITSELF, TERM_MAGNITUDE, TERM_SQUARE } TermKind;

static inline double term_of(double value, TermKind term)
{
    return term == TERM_SQUARE ? value * value : term == TERM_MAGNITUDE ? fabs(value) : value;
}

__attribute__((always_inline)) static inline double sum_of(const double *values, size_t count, TermKind term)
{
    double lanes[LANES] = { 0 }, sum = 0;
    size_t whole = count - count % LANES;
    for (size_t i = 0; i < whole; i += LANES) {
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += term_of(values[i + lane], term);
    }
    for (size_t i = whole; i < count; i++)
        sum += term_of(values[i], term);
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

FpvOrdinarySums FPV_SIMD_NAME(fpv_ordinary_sums)(const FpvOrdinary *chunk, const double *exact_hi,
                                                 size_t count)
{
    return (FpvOrdinarySums){
        .errors = sum_of(chunk->signed_errors, count, TERM_MAGNITUDE),
        .signed_errors = sum_of(chunk->signed_errors, count, TERM_ITSELF),
        .squared_differences = sum_of(chunk->differences, count, TERM_SQUARE),
        .squared_values = sum_of(exact_hi, count, TERM_SQUARE),
    };
}

double FPV_SIMD_NAME(fpv_ordinary_count)(double *restrict errors, FpvBuckets *buckets,
                                         const FpvOrdinary *chunk, size_t count)
{
    uint32_t places[FPV_CHUNK],
        before_first = UINT32_MAX; /* which bucket 0 leaves alone, by wrapping round */
    int64_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        errors[i] = fabs(chunk->signed_errors[i]);
        places[i] = (uint32_t)fpv_bucket(errors[i]);
        before_first = MIN(before_first, places[i] - 1);
        largest = MAX(largest, magnitude_bits(errors[i]));
    }
    const double max_ulp = fpv_bits_double((uint64_t)largest);
    fpv_buckets_cover(buckets, (size_t)before_first + 1, fpv_bucket(max_ulp) + 1);
    const FpvBuckets held = *buckets; /* a copy, which the stores below cannot alias */
    for (size_t i = 0; i < count; i++)
        places[i] = places[i] ? places[i] - (uint32_t)held.skipped : 0;
    for (size_t i = 0; i < count; i++)
        held.counts[places[i]]++;
    return max_ulp;
}
