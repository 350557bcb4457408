#include "array/exact.h"

#include "num/integer.h"

#include <float.h>

/* A value in these binades needs no scale: it is finite, and lo is far above the subnormals. */
#define MIN_UNSCALED_EXPONENT (-900)
#define MAX_UNSCALED_EXPONENT 1022
/* Keeps sums of scales within an int. */
#define MAX_SCALE (1 << 29)

FpvExact *fpv_exact_new(FpvType type, size_t count, GError **error)
{
    bool is_float = fpv_types[type].is_float;
    size_t element_bytes = 1 + (is_float ? 2 * sizeof(double) : fpv_types[type].size_bytes);
    if (!fpv_shape_count(&(size_t){ 0 }, 1, &count, error) ||
        !fpv_memory_check(count * element_bytes, "the exact result", error))
        return NULL;
    g_autoptr(FpvExact) exact = g_new0(FpvExact, 1);
    exact->type = type;
    exact->count = count;
    exact->state = fpv_memory_zeros(count);
    if (is_float) {
        exact->hi = fpv_memory_zeros(count * sizeof(double));
        exact->lo = fpv_memory_zeros(count * sizeof(double));
    } else {
        exact->integers = fpv_array_new(type, 1, &count, NULL);
    }
    if (exact->state && (exact->integers || (exact->hi && exact->lo)))
        return g_steal_pointer(&exact);
    return fpv_fail_null(error, FPV_ERROR_INPUT,
                         "there is not enough memory for an exact result of %zu elements", count);
}

void fpv_exact_free(FpvExact *exact)
{
    if (!exact)
        return;
    g_free(exact->state);
    g_free(exact->hi);
    g_free(exact->lo);
    g_free(exact->scale);
    g_clear_pointer(&exact->ties, g_hash_table_unref);
    fpv_array_unref(exact->integers);
    g_free(exact);
}

static FpvValue fold_scale(FpvValue value)
{
    if (value.hi == 0 || !isfinite(value.hi))
        return (FpvValue){ value.hi, 0, 0 };
    int exponent = fpv_value_exponent(value);
    if (exponent < MIN_UNSCALED_EXPONENT || exponent > MAX_UNSCALED_EXPONENT)
        return value;
    return (FpvValue){ ldexp(value.hi, value.scale), ldexp(value.lo, value.scale), 0 };
}

FpvValue fpv_exact_store_scale(FpvExact *exact, size_t index, FpvValue value)
{
    if (value.scale != 0)
        value = fold_scale(value);
    if (value.scale != 0 && g_once_init_enter(&exact->scale))
        g_once_init_leave(&exact->scale, g_new0(int32_t, exact->count));
    int32_t *scale = g_atomic_pointer_get(&exact->scale);
    if (scale)
        scale[index] = value.scale;
    return value;
}

void fpv_exact_set_integer(FpvExact *exact, size_t index, uint64_t bits)
{
    fpv_array_set_bits(exact->integers, index, bits);
    exact->state[index] = FPV_EXACT_PROVEN;
}

/* A finite number over 2^exponent, to within a relative 2^-104 unless it is far below 2^exponent. */
static FpvValue split(mpfr_srcptr number, mpfr_exp_t exponent)
{
    MPFR_DECL_INIT(rest, 106);
    mpfr_mul_2si(rest, number, -exponent, MPFR_RNDN);
    double hi = mpfr_get_d(rest, MPFR_RNDN);
    mpfr_sub_d(rest, rest, hi, MPFR_RNDN);
    return (FpvValue){ hi, mpfr_get_d(rest, MPFR_RNDN), (int)CLAMP(exponent, -MAX_SCALE, MAX_SCALE) };
}

void fpv_exact_set_mpfr(FpvExact *exact, size_t index, mpfr_srcptr value)
{
    if (mpfr_regular_p(value))
        fpv_exact_set(exact, index, split(value, mpfr_get_exp(value)));
    else
        fpv_exact_set(exact, index, (FpvValue){ mpfr_get_d(value, MPFR_RNDN), 0, 0 });
}

/* Here a radius is in units of 2^value->scale. The factors 1 + 2^-50 cover the rounding of each bound. */
bool fpv_enclosure_settle_edge(FpvValue *value, FpvType type, double radius)
{
    if (!isfinite(value->hi) || !isfinite(value->lo) || !isfinite(radius))
        return false;
    long double magnitude = fabs(value->hi), outward = value->hi < 0 ? -value->lo : value->lo;
    long double reach = radius * (1 + 0x1p-50L), bound = radius;
    FpvValue settled = *value;
    int unit_exponent = fpv_ulp_exponent(type, *value);
    if (magnitude + outward <= reach) {
        settled = (FpvValue){ 0, 0, 0 };
        unit_exponent = fpv_ulp_exponent(type, settled);
        bound = (magnitude + radius) * (1 + 0x1p-50L);
    } else {
        FpvValue next_power = { copysign(1, value->hi), 0, fpv_value_exponent(*value) + 1 };
        long double gap = (ldexpl(1, next_power.scale - value->scale) - magnitude) - outward;
        if (gap <= reach && fpv_ulp_exponent(type, next_power) > unit_exponent) {
            settled = (FpvValue){ ldexp(next_power.hi, next_power.scale), 0, 0 };
            bound = (gap + radius) * (1 + 0x1p-50L);
        }
    }
    if (fpv_scale_wide(bound, value->scale - unit_exponent) > 0x1p-10 && bound > magnitude * 0x1p-64)
        return false;
    *value = settled;
    return true;
}

static bool settle_interval(FpvValue *value, FpvType type, mpfr_srcptr lower, mpfr_srcptr upper)
{
    if (!mpfr_number_p(lower) || !mpfr_number_p(upper))
        return false;
    mpfr_exp_t exponent = mpfr_get_exp(mpfr_cmpabs(lower, upper) > 0 ? lower : upper);
    MPFR_DECL_INIT(number, 128);
    mpfr_add(number, lower, upper, MPFR_RNDN);
    *value = split(number, exponent + 1);
    value->scale = (int)CLAMP(exponent, -MAX_SCALE, MAX_SCALE);
    mpfr_sub(number, upper, lower, MPFR_RNDU);
    mpfr_mul_2si(number, number, -exponent - 1, MPFR_RNDU);
    /* Both ends are below 1 on this scale, so the midpoint moved by less than 2^-104. */
    mpfr_add_d(number, number, 0x1p-104, MPFR_RNDU);
    return fpv_enclosure_settle_edge(value, type, mpfr_get_d(number, MPFR_RNDU));
}

/* An interval that has left MPFR's range has an infinite end. No format tells the rest of it from that end.
 */
static bool is_beyond_range(mpfr_srcptr inner, mpfr_srcptr outer)
{
    return mpfr_inf_p(outer) && mpfr_regular_p(inner) && mpfr_get_exp(inner) > MAX_SCALE &&
           mpfr_sgn(inner) == mpfr_sgn(outer);
}

bool fpv_exact_set_interval(FpvExact *exact, size_t index, mpfr_srcptr lower, mpfr_srcptr upper)
{
    FpvValue value;
    if (mpfr_equal_p(lower, upper) || is_beyond_range(upper, lower))
        fpv_exact_set_mpfr(exact, index, lower);
    else if (is_beyond_range(lower, upper))
        fpv_exact_set_mpfr(exact, index, upper);
    else if (settle_interval(&value, exact->type, lower, upper))
        fpv_exact_set(exact, index, value);
    else
        exact->state[index] = FPV_EXACT_UNDECIDED;
    return exact->state[index] == FPV_EXACT_PROVEN;
}

size_t fpv_count_state(const uint8_t *states, size_t count, FpvExactState state)
{
    enum { RUN = 192 }; /* whose count fits a byte, as a vector's lanes then do */
    size_t found = 0;
    for (size_t first = 0; first < count; first += RUN) {
        const size_t end = MIN(first + RUN, count);
        uint8_t in_run = 0;
#pragma omp simd reduction(+ : in_run)
        for (size_t i = first; i < end; i++)
            in_run += states[i] == (uint8_t)state;
        found += in_run;
    }
    return found;
}

static void set_given(FpvExact *exact, size_t index, double a, double b)
{
    double hi = a + b, from_b = hi - a;
    fpv_exact_set(exact, index, (FpvValue){ hi, (a - (hi - from_b)) + (b - from_b), 0 });
    if (isnan(hi))
        exact->state[index] = FPV_EXACT_INPUT_NAN;
}

/* What fpv_array_get rounds off a 64-bit integer. */
static double low_part(const FpvArray *array, size_t index)
{
    if (fpv_types[array->type].is_float)
        return 0;
    __int128 value = fpv_integer_value(array->type, fpv_array_bits(array, index));
    return (double)(value - (__int128)fpv_array_get(array, index));
}

FpvExact *fpv_exact_new_from_array(FpvType type, const FpvArray *reference, GError **error)
{
    g_autoptr(FpvExact) exact = fpv_exact_new(type, reference->count, error);
    if (exact && exact->integers) {
        g_autoptr(FpvArray) values = fpv_array_convert(reference, type, error);
        if (!values)
            return NULL;
        memcpy(exact->integers->data, values->data, fpv_array_size_bytes(values));
        memset(exact->state, FPV_EXACT_PROVEN, exact->count);
    } else if (exact) {
        for (size_t i = 0; i < exact->count; i++)
            set_given(exact, i, fpv_array_get(reference, i), low_part(reference, i));
    }
    return g_steal_pointer(&exact);
}

/* Under a NaN in row 0, row 1 says why it is there. Anything else means a NaN among the inputs. */
enum { ROW_SKIPPED = 1, ROW_UNDECIDED = 2, ROW_MADE_NAN = 3 };

static bool is_pair(double hi, double lo)
{
    if (isnan(hi))
        return lo == 0 || lo == ROW_SKIPPED || lo == ROW_UNDECIDED || lo == ROW_MADE_NAN;
    return isinf(hi) ? lo == 0 : fabs(lo) <= fmax(fabs(hi) * DBL_EPSILON, DBL_TRUE_MIN);
}

bool fpv_array_holds_exact_rows(const FpvArray *array)
{
    if (array->type != FPV_F64 || array->rank != 2 || array->shape[0] != 2)
        return false;
    const double *values = array->data;
    for (size_t i = 0; i < array->shape[1]; i++)
        if (!is_pair(values[i], values[array->shape[1] + i]))
            return false;
    return true;
}

FpvExact *fpv_exact_new_from_rows(FpvType type, const FpvArray *rows, GError **error)
{
    FpvExact *exact = fpv_exact_new(type, rows->shape[1], error);
    const double *values = rows->data;
    for (size_t i = 0; exact && i < exact->count; i++) {
        const double lo = values[exact->count + i];
        set_given(exact, i, values[i], lo);
        if (isnan(values[i]))
            exact->state[i] = lo == ROW_SKIPPED     ? FPV_EXACT_SKIPPED
                              : lo == ROW_UNDECIDED ? FPV_EXACT_UNDECIDED
                              : lo == ROW_MADE_NAN  ? FPV_EXACT_PROVEN
                                                    : FPV_EXACT_INPUT_NAN;
    }
    return exact;
}

FpvArray *fpv_exact_to_array(const FpvExact *exact, GError **error)
{
    if (exact->integers)
        return fpv_array_ref(exact->integers);
    FpvArray *rows = fpv_array_new(FPV_F64, 2, (size_t[]){ 2, exact->count }, error);
    if (!rows)
        return NULL;
    double *hi = rows->data, *lo = hi + exact->count;
    for (size_t i = 0; i < exact->count; i++) {
        FpvValue value = fpv_exact_has_value(exact, i) ? fpv_exact_get(exact, i) : (FpvValue){ NAN, 0, 0 };
        hi[i] = value.hi;
        lo[i] = exact->state[i] == FPV_EXACT_SKIPPED               ? ROW_SKIPPED
                : exact->state[i] == FPV_EXACT_UNDECIDED           ? ROW_UNDECIDED
                : fpv_exact_has_value(exact, i) && isnan(value.hi) ? ROW_MADE_NAN
                                                                   : value.lo;
        if (value.scale != 0) {
            hi[i] = fpv_bits_double(fpv_value_round(FPV_F64, value, FPV_ROUND_NEAREST));
            lo[i] = isfinite(hi[i]) ? (double)-fpv_difference(hi[i], value) : 0;
        }
    }
    return rows;
}
