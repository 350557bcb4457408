#include "measure/fingerprint.h"

#include "array/generate.h"
#include "num/integer.h"

enum { PLACES_PER_ULP = 1 << 12, WEIGHT_LIMIT = 1 << 16, STREAM = 1 };

/* A prime near 2^53 over the golden ratio. Modulo one near a power of two, a change by whole binades could be
 * small. */
static const uint64_t modulus = UINT64_C(5566755282872657);

static uint64_t part_length(const FpvFingerprint *fingerprint)
{
    return MAX(1, (fingerprint->elements + FPV_FINGERPRINT_PARTS - 1) / FPV_FINGERPRINT_PARTS);
}

/* Of either sign, and in magnitude from 3/4 of the limit up to it. Unequal weights tell a permutation. */
static int weight_of(uint64_t bits)
{
    const int magnitude = WEIGHT_LIMIT - (int)(bits % (WEIGHT_LIMIT / 4));
    return bits >> 63 ? -magnitude : magnitude;
}

static double times_power_of_two(double value, int exponent)
{
    return abs(exponent) < DBL_MAX_EXP ? value * fpv_power_of_two(exponent) : ldexp(value, exponent);
}

/* A continuous, increasing function that takes each float to its rank, cut to whole places, which errs by
 * less than one. It goes on for a binade past the type's range, and then stays level. NaN lies beyond that.
 */
static __int128 place_of(FpvType type, FpvValue value)
{
    const FpvTypeInfo *format = &fpv_types[type];
    const __int128 binade = (__int128)PLACES_PER_ULP << (format->precision - 1);
    const __int128 infinity = (format->max_exponent - format->min_exponent + 3) * binade;
    if (isnan(value.hi))
        return 2 * infinity;
    if (value.hi == 0)
        return 0;
    const int sign = value.hi < 0 ? -1 : 1;
    const int exponent = isinf(value.hi) ? INT_MAX : MAX(fpv_value_exponent(value), format->min_exponent);
    if (exponent > format->max_exponent + 1)
        return sign * infinity;
    const int to_ulps = value.scale - (exponent - format->precision + 1);
    const double ulps = times_power_of_two(fabs(value.hi), to_ulps);
    const int64_t whole = (int64_t)ulps;
    const double rest = (ulps - (double)whole) + times_power_of_two(sign * value.lo, to_ulps);
    return sign * ((exponent - format->min_exponent) * binade + (__int128)whole * PLACES_PER_ULP +
                   (int64_t)(rest * PLACES_PER_ULP));
}

static __int128 place_in_array(const FpvArray *array, size_t index)
{
    return fpv_types[array->type].is_float
               ? place_of(array->type, (FpvValue){ .hi = fpv_array_get(array, index) })
               : fpv_integer_value(array->type, fpv_array_bits(array, index));
}

/* False if its value is not known, or is any of several: which of those is stored is chance. */
static bool find_place(__int128 *place, const FpvExact *exact, const FpvArray *unwritten, size_t index)
{
    if (exact->ties && g_hash_table_contains(exact->ties, GSIZE_TO_POINTER(index)))
        return false;
    if (fpv_exact_has_value(exact, index))
        *place = exact->integers ? place_in_array(exact->integers, index)
                                 : place_of(exact->type, fpv_exact_get(exact, index));
    else if (exact->state[index] == FPV_EXACT_INPUT_NAN)
        *place = place_of(exact->type, (FpvValue){ .hi = NAN });
    else if (exact->state[index] == FPV_EXACT_SKIPPED && unwritten)
        *place = place_in_array(unwritten, index);
    else
        return false;
    return true;
}

static void add_modulo(uint64_t *total, __int128 term)
{
    *total = (uint64_t)((term % modulus + modulus + *total) % modulus);
}

/* Twice the value's own doubt, since the true value may lie below a power of two, where ULPs are half as
 * wide. */
static uint64_t doubt_of(const FpvExact *exact)
{
    const FpvExactState least_sure =
        fpv_exact_count_state(exact, FPV_EXACT_ESTIMATED) ? FPV_EXACT_ESTIMATED : FPV_EXACT_PROVEN;
    return exact->integers ? 0 : (uint64_t)(2 * fpv_exact_state_doubt_ulps(least_sure) * PLACES_PER_ULP) + 1;
}

/* A place is below 2^78, a weight at most 2^16, and a part has at most 2^27 elements: no sum overflows. */
void fpv_fingerprint_add(FpvFingerprint *fingerprint, const FpvExact *exact, const FpvArray *unwritten,
                         uint64_t first)
{
    g_assert(first + exact->count <= fingerprint->elements);
    const uint64_t length = part_length(fingerprint);
    for (size_t i = 0; i < exact->count;) {
        const uint64_t part = (first + i) / length;
        __int128 sum = 0, gaps = 0, place;
        for (const size_t end = MIN(exact->count, (part + 1) * length - first); i < end; i++) {
            const uint64_t bits = fpv_random_bits(STREAM, first + i);
            if (find_place(&place, exact, unwritten, i))
                sum += place * weight_of(bits);
            else
                gaps += bits;
        }
        add_modulo(&fingerprint->sums[part], sum);
        add_modulo(&fingerprint->gaps[part], gaps);
    }
    fingerprint->doubt = MAX(fingerprint->doubt, doubt_of(exact));
}

void fpv_fingerprint_merge(FpvFingerprint *total, const FpvFingerprint *share)
{
    for (unsigned part = 0; part < FPV_FINGERPRINT_PARTS; part++) {
        add_modulo(&total->sums[part], share->sums[part]);
        add_modulo(&total->gaps[part], share->gaps[part]);
    }
    total->doubt = MAX(total->doubt, share->doubt);
}

/* Each of n terms is at most d, with a sign that owes nothing to the errors. By Hoeffding's inequality their
 * sum passes 7 d sqrt(n) with a chance below 2 exp(-49/2). */
static double slack_of(uint64_t count, double doubt)
{
    return doubt * WEIGHT_LIMIT * fmin((double)count, 7 * sqrt((double)count));
}

FpvFingerprintMatch fpv_fingerprint_match(const FpvFingerprint *a, const FpvFingerprint *b)
{
    g_assert(a->elements == b->elements);
    FpvFingerprintMatch match = { 0 };
    const uint64_t length = part_length(a);
    for (uint64_t part = 0, first = 0; part < FPV_FINGERPRINT_PARTS && first < a->elements;
         part++, first += length) {
        const uint64_t count = MIN(length, a->elements - first);
        uint64_t apart = 0;
        add_modulo(&apart, (__int128)a->sums[part] - b->sums[part]);
        if (a->gaps[part] != b->gaps[part]) {
            match.unmatched_elements += count;
        } else if ((double)MIN(apart, modulus - apart) >
                   slack_of(count, (double)a->doubt + (double)b->doubt)) {
            match.first = match.differing_parts++ ? match.first : first;
            match.last = first + count - 1;
        }
    }
    return match;
}
