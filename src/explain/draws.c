/* cuRAND makes its floats with roundings and approximate instructions, which a user cannot change, and a
 * random number is as good as its neighbour. So what it gives counts as an input. Runs in which nothing else
 * rounds tell its part of each error.
 *
 * An inlined logarithm forgets how its argument was rounded, so that part is taken in two legs: in the exact
 * build from the truth to uniform numbers that are rounded, and in the build's own code from there to its
 * draws. */
#include "explain/rules.h"

#include "num/ulp.h"

typedef struct {
    const FpvCriterion *criterion;
    const FpvOutcome *computed;
    const FpvExactRun *plain_midway, *own_midway, *as_drawn;
} Draws;

static bool rounds_in_generator(const FpvInstruction *instruction)
{
    return instruction->is_of_generator && fpv_is_float_work(instruction);
}

/* These round alike in every build, since its doubles are scaled by powers of two. */
static FpvPolicy keep_uniforms(void *context, const FpvInstruction *instruction, FpvPolicy usual)
{
    return instruction->opcode == FPV_OP_CVT || instruction->type == FPV_F64
               ? fpv_keep_draws(context, instruction, usual)
               : usual;
}

static bool has_value(const GPtrArray *buffers, const FpvElement *element)
{
    const FpvExact *exact = buffers->pdata[element->buffer];
    return exact && fpv_exact_state_has_value(exact->state[element->index]);
}

static long double value_of(const GPtrArray *buffers, const FpvElement *element)
{
    const FpvExact *exact = buffers->pdata[element->buffer];
    if (exact->integers)
        return fpv_array_bits(exact->integers, element->index);
    const FpvValue value = fpv_exact_get(exact, element->index);
    return ldexpl((long double)value.hi + value.lo, value.scale);
}

/* Against the exact value, once that is moved as the draws move it. */
static FpvMiss own_miss(const Draws *draws, const FpvElement *element)
{
    const GPtrArray *truth = draws->criterion->exact, *plain = draws->plain_midway->buffers,
                    *own = draws->own_midway->buffers, *drawn = draws->as_drawn->buffers;
    if (!has_value(truth, element) || !has_value(plain, element) || !has_value(own, element) ||
        !has_value(drawn, element))
        return element->miss;
    const long double expected =
        value_of(plain, element) + (value_of(drawn, element) - value_of(own, element));
    const FpvArray *computed = fpv_outcome_buffer(draws->computed, element->buffer);
    if (!fpv_types[computed->type].is_float)
        return fpv_array_bits(computed, element->index) == expected ? (FpvMiss){ 0 } : element->miss;
    const double distance = (double)fabsl(fpv_array_get(computed, element->index) - expected);
    if (expected == value_of(truth, element) || !isfinite(distance))
        return element->miss;
    return (FpvMiss){ distance / fpv_ulp(computed->type, (FpvValue){ .hi = (double)expected }), distance };
}

/* A small element that is wrong either way shows nothing where most of its error is the generator's. */
static bool is_excused(const FpvCriterion *criterion, const FpvElement *element, FpvMiss whole)
{
    return element->miss.ulps <= fpv_limit_ulps(criterion, element->buffer) ||
           (!fpv_element_is_large(criterion, element) && 2 * element->miss.distance < whole.distance);
}

static GArray *excused_elements(FpvInquiry *inquiry, const Draws *draws, GArray *wrong)
{
    GArray *excused = fpv_elements_new();
    FPV_EACH_IN(FpvElement, element, wrong) {
        const FpvMiss whole = element->miss;
        const double unit = draws->criterion->scaled_ulp[element->buffer];
        element->miss = own_miss(draws, element);
        if (unit > 0 && element->miss.distance < whole.distance)
            inquiry->drawn_scaled_ulps = MAX(inquiry->drawn_scaled_ulps, whole.distance / unit);
        if (!is_excused(draws->criterion, element, whole))
            continue;
        inquiry->has_drawn_integers |= unit == 0;
        g_array_append_val(excused, *element);
    }
    return excused;
}

/* A draw that rounds to 1 and so leads to an infinity is the user's to guard against, and is traced. */
static bool is_all_finite(const GArray *wrong)
{
    FPV_EACH_IN(const FpvElement, element, wrong)
        if (!isfinite(element->miss.distance))
            return false;
    return true;
}

void fpv_excuse_draws(FpvInquiry *inquiry, FpvSubject *subject)
{
    if (!subject->wrong->len)
        return;
    g_autoptr(GArray) places = fpv_code_places(subject->programs, rounds_in_generator);
    if (!places->len)
        return;
    g_autoptr(FpvExactRun) plain = fpv_run_unbounded(&subject->plain, keep_uniforms, NULL),
                           own = fpv_run_unbounded(&subject->config, keep_uniforms, NULL),
                           drawn = fpv_run_unbounded(&subject->config, fpv_keep_draws, NULL);
    if (!plain || !own || !drawn)
        return;
    const Draws draws = { &inquiry->criterion, subject->outcome, plain, own, drawn };
    g_autoptr(GArray) excused = excused_elements(inquiry, &draws, subject->wrong);
    fpv_elements_remove(subject->wrong, excused);
    subject->config.has_given_draws = subject->plain.has_given_draws = is_all_finite(subject->wrong);
    g_autofree char *lines = fpv_inquiry_places_text(inquiry, places);
    if (excused->len)
        fpv_strings_add(
            inquiry->result->notes,
            "In %s, %u %s off by cuRAND's own arithmetic at %s. That is no finding, since a random "
            "number is as good as its neighbour.",
            fpv_inquiry_scope(inquiry, subject->run->name), excused->len,
            excused->len == 1 ? "element is" : "elements are", lines);
}
