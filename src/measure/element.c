#include "measure/element.h"

#include "base/threads.h"
#include "num/integer.h"

static FpvElementError measure_integer(const FpvArray *computed, const FpvExact *exact, size_t index)
{
    FpvElementError element = { index, FPV_VERDICT_MEASURED, fpv_array_get(computed, index), NAN, 0, 0 };
    size_t at = index;
    exact = fpv_exact_nearest(exact, &at, computed);
    if (!fpv_exact_has_value(exact, at)) {
        element.verdict = exact->state[at] == FPV_EXACT_SKIPPED ? FPV_VERDICT_SKIPPED : FPV_VERDICT_UNDECIDED;
        return element;
    }
    __int128 difference = fpv_integer_value(exact->type, fpv_array_bits(computed, index)) -
                          fpv_integer_value(exact->type, fpv_array_bits(exact->integers, at));
    element.exact = fpv_array_get(exact->integers, at);
    element.error_ulps = difference == 0 ? 0 : fabs((double)difference);
    return element;
}

FpvElementError fpv_measure_element(const FpvArray *computed, const FpvExact *exact, size_t index)
{
    if (exact->integers)
        return measure_integer(computed, exact, index);
    FpvElementError element = { .index = index, .computed = fpv_array_get(computed, index), .exact = NAN };
    exact = fpv_exact_nearest(exact, &index, computed);
    element.verdict = fpv_judge(&element.error_ulps, element.computed, exact, index);
    element.error_ulps = fabs(element.error_ulps);
    if (fpv_exact_has_value(exact, index)) {
        FpvValue value = fpv_exact_get(exact, index);
        element.exact =
            value.scale ? fpv_bits_double(fpv_value_round(FPV_F64, value, FPV_ROUND_NEAREST)) : value.hi;
    }
    return element;
}

size_t fpv_count_differing(const FpvArray *a, const FpvArray *b)
{
    g_assert(a->type == b->type && a->count == b->count);
    size_t count = 0;
    for (size_t i = 0; i < a->count; i++)
        count += fpv_element_differs(a, b, i);
    return count;
}

size_t fpv_count_differing_in(const FpvArray *a, const FpvArray *b, const FpvExact *exact, unsigned threads)
{
    g_assert(a->type == b->type && a->count == b->count && a->count == exact->count);
    size_t count = 0;
#pragma omp parallel for num_threads(fpv_thread_count(threads)) if (a->count > FPV_WORTH_THREADS) \
    reduction(+ : count)
    for (size_t i = 0; i < a->count; i++)
        count += exact->state[i] != FPV_EXACT_SKIPPED && fpv_element_differs(a, b, i);
    return count;
}
