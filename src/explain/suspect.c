#include "explain/suspect.h"

/* A few roundings in a row come to this, so less does not show a long sum. */
static const double few_roundings_ulps = 4;

FpvSuspect *fpv_suspect_new(const FpvTrace *trace, FpvCause cause, unsigned site)
{
    FpvSuspect *suspect = g_new(FpvSuspect, 1);
    *suspect = (FpvSuspect){ .trace = trace,
                             .cause = cause,
                             .site = site,
                             .elements = fpv_elements_new(),
                             .magnifiers = g_array_new(false, false, sizeof(unsigned)) };
    return suspect;
}

void fpv_suspect_free(FpvSuspect *suspect)
{
    g_array_unref(suspect->elements);
    g_array_unref(suspect->magnifiers);
    g_free(suspect->change);
    g_free(suspect);
}

const FpvWitness *fpv_suspect_witness(const FpvSuspect *suspect)
{
    const FpvWitness *seen = suspect->trace->lines[suspect->site].witnesses;
    if (suspect->cause == FPV_CAUSE_TRUNCATION && suspect->cuts <= 0 && seen[FPV_ORIGIN_NARROWING].spelling)
        return &seen[FPV_ORIGIN_NARROWING];
    for (FpvGradedOrigin origin = FPV_ORIGIN_COUNT - 1; origin > FPV_ORIGIN_NONE; origin--)
        if (seen[origin].spelling && fpv_origin_cause(origin) == suspect->cause)
            return &seen[origin];
    static const FpvGradedOrigin others[] = { FPV_ORIGIN_SUM, FPV_ORIGIN_ROUNDING, FPV_ORIGIN_NARROWING,
                                              FPV_ORIGIN_CUT };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (seen[others[i]].spelling)
            return &seen[others[i]];
    return &seen[FPV_ORIGIN_NONE];
}

static int output_precision(const FpvCriterion *criterion, const FpvElement *element)
{
    return fpv_types[fpv_job_buffer(criterion->job, element->buffer)->initial->type].precision;
}

/* How many bits the output has over the format in which a tag's error was made. */
static int narrowness_bits(const FpvTrace *trace, FpvTag tag, const FpvCriterion *criterion,
                           const FpvElement *element)
{
    const FpvWitness *seen = &trace->lines[fpv_tag_site(tag)].witnesses[fpv_tag_origin(tag)];
    return seen->spelling ? MAX(output_precision(criterion, element) - fpv_types[seen->type].precision, 0)
                          : 0;
}

/* Arithmetic in a narrow format is the doing of a conversion to it, if there is one. */
static unsigned narrowing_site(const FpvTrace *trace, FpvTag tag)
{
    const FpvType type = trace->lines[fpv_tag_site(tag)].witnesses[fpv_tag_origin(tag)].type;
    for (unsigned site = fpv_tag_site(tag); site > 0; site--) {
        const FpvWitness *seen = trace->lines[site].witnesses;
        for (FpvGradedOrigin origin = FPV_ORIGIN_NARROWING; origin <= FPV_ORIGIN_CUT; origin++)
            if (seen[origin].spelling && seen[origin].type == type)
                return site;
    }
    return fpv_tag_site(tag);
}

typedef struct {
    FpvCause cause;
    unsigned site;
    bool is_gain;
} Charge;

static Charge charge_of(const FpvTrace *trace, const FpvCriterion *criterion, const FpvElement *element)
{
    const FpvTag tag = element->tag;
    const int narrow_bits = narrowness_bits(trace, tag, criterion, element);
    /* In ULPs of the format that made it. A missed zero is all gain. */
    const double ulps = isfinite(element->miss.ulps) ? ldexp(element->miss.ulps, -narrow_bits) : 1;
    Charge charge = { fpv_origin_cause(fpv_tag_origin(tag)), fpv_tag_site(tag),
                      fpv_gain_dominates(tag, ilogb(ulps)) };
    const bool piles_up = !charge.is_gain && ulps >= few_roundings_ulps;
    if (charge.cause == FPV_CAUSE_TRUNCATION && narrow_bits == 0 && piles_up)
        charge.cause = FPV_CAUSE_ACCUMULATION;
    else if (charge.cause == FPV_CAUSE_ACCUMULATION && narrow_bits > 0 && !charge.is_gain && !piles_up)
        charge = (Charge){ FPV_CAUSE_TRUNCATION, narrowing_site(trace, tag), false };
    /* One line's roundings and cancellations are one suspect, and are told apart by their majority. */
    if (charge.cause == FPV_CAUSE_CANCELLATION)
        charge = (Charge){ FPV_CAUSE_ACCUMULATION, fpv_tag_site(tag), true };
    return charge;
}

static int most_serious_first(const void *left, const void *right)
{
    const FpvSuspect *a = *(FpvSuspect *const *)left, *b = *(FpvSuspect *const *)right;
    if (a->large != b->large)
        return a->large > b->large ? -1 : 1;
    return (a->elements->len < b->elements->len) - (a->elements->len > b->elements->len);
}

GPtrArray *fpv_suspects_new(const FpvTrace *trace, const FpvCriterion *criterion, const GArray *elements)
{
    GPtrArray *suspects = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_suspect_free);
    g_autofree FpvSuspect **by_charge = g_new0(FpvSuspect *, (size_t)trace->places->len * FPV_CAUSE_COUNT);
    FPV_EACH_IN(FpvElement, element, elements) {
        if (!element->tag)
            continue;
        const Charge charge = charge_of(trace, criterion, element);
        FpvSuspect **suspect = &by_charge[charge.site * FPV_CAUSE_COUNT + charge.cause];
        if (!*suspect)
            g_ptr_array_add(suspects, *suspect = fpv_suspect_new(trace, charge.cause, charge.site));
        g_array_append_val((*suspect)->elements, *element);
        (*suspect)->cuts += fpv_tag_origin(element->tag) == FPV_ORIGIN_CUT ? 1 : -1;
        if (fpv_element_is_large(criterion, element)) {
            (*suspect)->large++;
            (*suspect)->gain += charge.is_gain ? 1 : -1;
        }
    }
    FPV_EACH(FpvSuspect, suspect, suspects)
        if (suspect->cause == FPV_CAUSE_ACCUMULATION && suspect->gain > 0)
            suspect->cause = FPV_CAUSE_CANCELLATION;
    g_ptr_array_sort(suspects, most_serious_first);
    return suspects;
}

bool fpv_suspect_is_conditioning(const FpvSuspect *suspect, const FpvCriterion *criterion)
{
    if (fpv_cause_has(suspect->cause, FPV_TRAIT_OF_ROUNDINGS))
        return suspect->large == 0;
    if (suspect->cause != FPV_CAUSE_TRUNCATION || suspect->large > 0)
        return false;
    /* A conversion to the output's own precision is a rounding like any other. */
    const int precision = fpv_types[fpv_suspect_witness(suspect)->type].precision;
    FPV_EACH_IN(FpvElement, element, suspect->elements)
        if (output_precision(criterion, element) > precision)
            return false;
    return true;
}
