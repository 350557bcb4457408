#include "explain/outputs.h"

#include "measure/measure.h"
#include "result/carried.h"

static const double most_bits = 64, bits_for_a_cure = 32;

static double largest_magnitude(const FpvExact *exact)
{
    double largest = 0;
    for (size_t i = 0; i < exact->count; i++) {
        if (!fpv_exact_state_has_value(exact->state[i]))
            continue;
        const FpvValue value = fpv_exact_get(exact, i);
        const double magnitude = fabs(value.scale ? ldexp(value.hi, value.scale) : value.hi);
        largest = isfinite(magnitude) ? MAX(largest, magnitude) : largest;
    }
    return largest;
}

void fpv_criterion_init(FpvCriterion *criterion, const FpvVerification *verification, const GPtrArray *exact)
{
    const double given = verification->options->limits.max_ulp;
    *criterion = (FpvCriterion){ .job = verification->job,
                                 .outputs = verification->outputs,
                                 .exact = exact,
                                 .limit_ulps = isnan(given) ? fpv_sound_ulps(FPV_F32) : given,
                                 .byte_limit_ulps = isnan(given) ? fpv_sound_ulps(FPV_E4M3) : given,
                                 .has_faults = fpv_verification_has_faults(verification),
                                 .scaled_ulp = g_new0(double, exact->len) };
    FPV_EACH_IN(unsigned, buffer, criterion->outputs) {
        const FpvExact *values = exact->pdata[*buffer];
        if (values && !values->integers)
            criterion->scaled_ulp[*buffer] =
                fpv_ulp(values->type, (FpvValue){ .hi = largest_magnitude(values) });
    }
}

void fpv_criterion_clear(FpvCriterion *criterion)
{
    g_free(criterion->scaled_ulp);
}

GArray *fpv_elements_new(void)
{
    return g_array_new(false, false, sizeof(FpvElement));
}

static int compare_elements(const void *left, const void *right)
{
    const FpvElement *a = left, *b = right;
    return a->buffer != b->buffer ? (a->buffer > b->buffer) - (a->buffer < b->buffer)
                                  : (a->index > b->index) - (a->index < b->index);
}

FpvElement *fpv_elements_find(GArray *elements, unsigned buffer, size_t index)
{
    const FpvElement key = { .buffer = buffer, .index = index };
    return elements->len ? bsearch(&key, elements->data, elements->len, sizeof key, compare_elements) : NULL;
}

void fpv_elements_sort(GArray *elements)
{
    g_array_sort(elements, compare_elements);
}

void fpv_elements_remove(GArray *elements, GArray *unwanted)
{
    unsigned kept = 0;
    FPV_EACH_IN(FpvElement, element, elements)
        if (!fpv_elements_find(unwanted, element->buffer, element->index))
            g_array_index(elements, FpvElement, kept++) = *element;
    g_array_set_size(elements, kept);
}

double fpv_element_value(const FpvOutcome *outcome, const FpvElement *element)
{
    return fpv_array_get(fpv_outcome_buffer(outcome, element->buffer), element->index);
}

static FpvMiss miss_of(const FpvCriterion *criterion, const FpvArray *computed, const FpvExact *exact,
                       size_t index)
{
    const FpvElementError error = fpv_measure_element(computed, exact, index);
    switch (error.verdict) {
    case FPV_VERDICT_MEASURED:
        if (error.error_ulps == 0)
            return (FpvMiss){ 0 };
        return exact->integers ? (FpvMiss){ INFINITY, error.error_ulps }
                               : (FpvMiss){ error.error_ulps, fabs(error.computed - error.exact) };
    case FPV_VERDICT_MISSED_ZERO: return (FpvMiss){ INFINITY, fabs(error.computed) };
    case FPV_VERDICT_NON_FINITE: return (FpvMiss){ INFINITY, INFINITY };
    case FPV_VERDICT_UNDECIDED: /* a NaN is wrong whatever the exact value may be */
        return isnan(error.computed) && !criterion->has_faults ? (FpvMiss){ INFINITY, INFINITY }
                                                               : (FpvMiss){ 0 };
    default: return (FpvMiss){ 0 };
    }
}

FpvMiss fpv_element_miss(const FpvCriterion *criterion, const FpvOutcome *outcome, const FpvElement *element)
{
    return miss_of(criterion, fpv_outcome_buffer(outcome, element->buffer),
                   criterion->exact->pdata[element->buffer], element->index);
}

GArray *fpv_wrong_elements(const FpvCriterion *criterion, const FpvOutcome *outcome)
{
    GArray *wrong = fpv_elements_new();
    FPV_EACH_IN(unsigned, buffer, criterion->outputs) {
        FpvElement element = { .buffer = *buffer };
        const FpvArray *computed = fpv_outcome_buffer(outcome, element.buffer);
        const FpvExact *exact = criterion->exact->pdata[element.buffer];
        for (; exact && element.index < exact->count; element.index++) {
            element.miss = miss_of(criterion, computed, exact, element.index);
            if (element.miss.ulps > fpv_limit_ulps(criterion, element.buffer))
                g_array_append_val(wrong, element);
        }
    }
    return wrong;
}

bool fpv_has_large_error(const FpvCriterion *criterion, const GArray *elements)
{
    FPV_EACH_IN(FpvElement, element, elements)
        if (fpv_element_is_large(criterion, element))
            return true;
    return false;
}

/* Roughly the correct bits of a wrong float, so that an infinity is no worse than nonsense. */
static double bits_in(FpvMiss miss)
{
    return fmax(FLT_MANT_DIG - 2 - log2(1 + miss.ulps), 0);
}

double fpv_bits_gained(const FpvCriterion *criterion, unsigned buffer, FpvMiss before, FpvMiss after)
{
    double bits = 0;
    if (isfinite(before.ulps) && isfinite(after.ulps))
        bits = log2((1 + before.ulps) / (1 + after.ulps));
    else if (MIN(before.ulps, after.ulps) <= fpv_limit_ulps(criterion, buffer))
        bits = before.ulps > after.ulps ? bits_for_a_cure : -bits_for_a_cure;
    else if (isinf(before.distance) != isinf(after.distance))
        bits = bits_in(after) - bits_in(before);
    else if (before.distance != after.distance)
        bits = log2(before.distance) - log2(after.distance);
    return CLAMP(bits, -most_bits, most_bits);
}

FpvEffect fpv_effect(const FpvCriterion *criterion, const GArray *elements, const FpvOutcome *before,
                     const FpvOutcome *after)
{
    FpvEffect effect = { .count = elements->len };
    FPV_EACH_IN(FpvElement, element, elements) {
        const FpvMiss misses[] = { fpv_element_miss(criterion, before, element),
                                   fpv_element_miss(criterion, after, element) };
        effect.bits_gained += fpv_bits_gained(criterion, element->buffer, misses[0], misses[1]);
        for (int when = 0; when < 2; when++) {
            effect.max_ulps[when] = MAX(effect.max_ulps[when], misses[when].ulps);
            effect.wrong[when] += misses[when].ulps > fpv_limit_ulps(criterion, element->buffer);
        }
    }
    return effect;
}

GArray *fpv_differing_elements(const FpvCriterion *criterion, const FpvOutcome *a, const FpvOutcome *b,
                               size_t most)
{
    GArray *differing = fpv_elements_new();
    FPV_EACH_IN(unsigned, buffer, criterion->outputs) {
        FpvElement element = { .buffer = *buffer };
        const FpvArray *left = fpv_outcome_buffer(a, *buffer), *right = fpv_outcome_buffer(b, *buffer);
        const FpvExact *exact = criterion->exact->pdata[element.buffer];
        for (; element.index < left->count && differing->len < most; element.index++)
            if (fpv_element_differs(left, right, element.index) &&
                exact->state[element.index] != FPV_EXACT_SKIPPED)
                g_array_append_val(differing, element);
    }
    return differing;
}

bool fpv_same_outputs(const FpvCriterion *criterion, const FpvOutcome *a, const FpvOutcome *b)
{
    g_autoptr(GArray) differing = fpv_differing_elements(criterion, a, b, 1);
    return differing->len == 0;
}
