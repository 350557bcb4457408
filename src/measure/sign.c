#include "measure/sign.h"

#include "measure/element.h"

static FpvSign sign_of(double value, double epsilon)
{
    return value > epsilon ? FPV_SIGN_POSITIVE : value < -epsilon ? FPV_SIGN_NEGATIVE : FPV_SIGN_ZERO;
}

static bool has_sign(const FpvArray *values, const FpvExact *exact, size_t index)
{
    return fpv_exact_has_value(exact, index) && !isnan(exact->hi[index]) &&
           !isnan(fpv_array_get(values, index));
}

static double distance(double value, FpvValue exact)
{
    return isfinite(value) && isfinite(exact.hi) ? fabs(fpv_difference_in_units(value, exact, 0)) : INFINITY;
}

static void add_up(FpvSignTable *result)
{
    size_t(*table)[3] = result->table;
    result->flipped =
        table[FPV_SIGN_NEGATIVE][FPV_SIGN_POSITIVE] + table[FPV_SIGN_POSITIVE][FPV_SIGN_NEGATIVE];
    result->false_zeros = table[FPV_SIGN_NEGATIVE][FPV_SIGN_ZERO] + table[FPV_SIGN_POSITIVE][FPV_SIGN_ZERO];
    result->missed_zeros = table[FPV_SIGN_ZERO][FPV_SIGN_NEGATIVE] + table[FPV_SIGN_ZERO][FPV_SIGN_POSITIVE];
    result->wrong = result->flipped + result->false_zeros + result->missed_zeros;
}

FpvSignTable fpv_measure_signs(const FpvArray *values, const FpvArray *signs, const FpvExact *exact,
                               double epsilon)
{
    g_assert(exact->hi && values->count == exact->count && (!signs || signs->count == exact->count));
    FpvSignTable result = { .wrong = 0 };
    FpvWorst worst = { .count = 0 };
    for (size_t i = 0; i < exact->count; i++) {
        if (!has_sign(values, exact, i)) {
            result.unsigned_count += exact->state[i] != FPV_EXACT_SKIPPED;
            continue;
        }
        double value = fpv_array_get(values, i);
        FpvSign truth = sign_of(exact->hi[i], 0);
        FpvSign called = signs ? sign_of(fpv_array_get(signs, i), 0) : sign_of(value, epsilon);
        result.table[truth][called]++;
        if (called != truth)
            fpv_worst_offer(&worst, (FpvElementError){
                                        .index = i, .error_ulps = distance(value, fpv_exact_get(exact, i)) });
        if (sign_of(value, 0) != truth)
            result.safe_epsilon = MAX(result.safe_epsilon, fabs(value));
    }
    for (size_t i = 0; i < exact->count; i++) {
        result.zeros_at_safe_epsilon += has_sign(values, exact, i) && exact->hi[i] != 0 &&
                                        fabs(fpv_array_get(values, i)) <= result.safe_epsilon;
    }
    add_up(&result);
    result.worst_count = worst.count;
    for (unsigned i = 0; i < worst.count; i++)
        result.worst[i] = worst.items[i].index;
    return result;
}
