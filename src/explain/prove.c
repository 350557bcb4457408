/* Blame stands only if the error shrinks once the suspect's line, or its operands, are exact. */
#include "explain/suspect.h"

/* This many suspects get runs of their own, and the rest share one. */
enum { MOST_SINGLED_OUT = 2, MOST_FLIP_TRIALS = 3 };

static const double convincing_bits = 1;

/* A sum of errors from two lines loses only part of itself with either. */
static const double noticeable_bits = 0.5;

/* The trace itself shows where an infinity or a NaN was made, and no double-double holds what f64 cannot. */
static bool is_evident(const FpvSuspect *suspect)
{
    return fpv_cause_has(suspect->cause, FPV_TRAIT_EVIDENT) ||
           (suspect->cause == FPV_CAUSE_UNDERFLOW && fpv_suspect_witness(suspect)->type == FPV_F64);
}

/* Keeps the experiment if it mends the suspect's elements by that many bits on average. */
static bool judge(FpvSuspect *suspect, const FpvCriterion *criterion, const FpvOutcome *after,
                  const char *change, double least_bits)
{
    if (!after)
        return false;
    const FpvEffect effect = fpv_effect(criterion, suspect->elements, suspect->trace->run->outcome, after);
    if (fpv_mean_gain(effect) < least_bits)
        return false;
    g_free(suspect->change);
    suspect->change = g_strdup(change);
    suspect->effect = effect;
    return suspect->is_proven = true;
}

static FpvOutcome *run_with_exact_operands(const FpvTrace *trace, unsigned site)
{
    g_autoptr(FpvTrial) trial = fpv_trial_new(&trace->config);
    fpv_trial_add_operands(trial, fpv_place_at(trace->places, site));
    return fpv_trial_run(trial);
}

/* What leaves a format's range or precision on one line does so again on the next that uses the format. */
static char *widen(FpvTrial *trial, const FpvSuspect *suspect)
{
    const FpvType type = fpv_suspect_witness(suspect)->type;
    fpv_trial_add_line(trial, fpv_suspect_place(suspect));
    if (!fpv_cause_has(suspect->cause, FPV_TRAIT_OF_FORMAT)) {
        fpv_trial_add_operands(trial, fpv_suspect_place(suspect));
        return g_strdup("this line and its operands exact");
    }
    fpv_trial_add_narrow(trial, fpv_types[type].precision);
    return g_strdup_printf("this line and all other %s arithmetic exact", fpv_types[type].name);
}

/* A cancellation that vanishes once another line is exact is that line's consequence. It loses its elements.
 */
static void absorb_consequences(FpvSuspect *root, const GPtrArray *suspects, const FpvCriterion *criterion,
                                const FpvOutcome *after)
{
    const FpvOutcome *before = root->trace->run->outcome;
    FPV_EACH(FpvSuspect, other, suspects) {
        if (other->cause != FPV_CAUSE_CANCELLATION || other->is_proven || other->large == 0 ||
            fpv_mean_gain(fpv_effect(criterion, other->elements, before, after)) < 3 * convincing_bits)
            continue;
        g_array_append_val(root->magnifiers, other->site);
        g_array_append_vals(root->elements, other->elements->data, other->elements->len);
        g_array_set_size(other->elements, 0);
        other->large = 0;
    }
    fpv_elements_sort(root->elements);
    root->effect = fpv_effect(criterion, root->elements, before, after);
}

static bool is_mostly_mended(FpvEffect effect)
{
    return fpv_mean_gain(effect) >= convincing_bits &&
           (isfinite(effect.max_ulps[1]) || 2 * effect.wrong[1] < effect.wrong[0]);
}

static void prove_alone(FpvSuspect *suspect, const GPtrArray *suspects, const FpvCriterion *criterion)
{
    if (fpv_cause_has(suspect->cause, FPV_TRAIT_OF_OPERANDS)) {
        g_autoptr(FpvOutcome) after = run_with_exact_operands(suspect->trace, suspect->site);
        if (judge(suspect, criterion, after, "exact operands for this line", convincing_bits) ||
            !fpv_cause_has(suspect->cause, FPV_TRAIT_OF_ROUNDINGS))
            return;
    }
    g_autoptr(FpvTrial) trial = fpv_trial_new(&suspect->trace->config);
    if (!fpv_cause_has(suspect->cause, FPV_TRAIT_OF_OPERANDS)) {
        fpv_trial_add_line(trial, fpv_suspect_place(suspect));
        g_autoptr(FpvOutcome) after = fpv_trial_run(trial);
        if (judge(suspect, criterion, after, "this line exact", noticeable_bits) &&
            is_mostly_mended(suspect->effect)) {
            absorb_consequences(suspect, suspects, criterion, after);
            return;
        }
    }
    g_autofree char *change = widen(trial, suspect);
    g_autoptr(FpvOutcome) after = fpv_trial_run(trial);
    judge(suspect, criterion, after, change, fpv_mean_gain(suspect->effect) + convincing_bits);
}

static void prove_together(const GPtrArray *suspects, const FpvCriterion *criterion)
{
    g_autoptr(FpvTrial) trial = fpv_trial_new(&((const FpvSuspect *)suspects->pdata[0])->trace->config);
    FPV_EACH(const FpvSuspect, suspect, suspects) {
        fpv_trial_add_line(trial, fpv_suspect_place(suspect));
        if (fpv_cause_has(suspect->cause, FPV_TRAIT_OF_OPERANDS | FPV_TRAIT_OF_ROUNDINGS))
            fpv_trial_add_operands(trial, fpv_suspect_place(suspect));
    }
    g_autoptr(FpvOutcome) after = fpv_trial_run(trial);
    g_autofree char *change = g_strdup_printf("this and %u more suspect %s exact", suspects->len - 1,
                                              suspects->len == 2 ? "line" : "lines");
    FPV_EACH(FpvSuspect, suspect, suspects)
        judge(suspect, criterion, after, change, convincing_bits);
}

void fpv_prove_suspects(GPtrArray *suspects, const FpvCriterion *criterion)
{
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    unsigned singled_out = 0;
    FPV_EACH(FpvSuspect, suspect, suspects) {
        if (suspect->is_proven || fpv_suspect_is_conditioning(suspect, criterion))
            continue;
        suspect->is_proven = is_evident(suspect);
        if (singled_out++ < MOST_SINGLED_OUT)
            prove_alone(suspect, suspects, criterion);
        else
            g_ptr_array_add(rest, suspect);
    }
    if (rest->len == 1)
        prove_alone(rest->pdata[0], rest, criterion);
    else if (rest->len > 1)
        prove_together(rest, criterion);
}

/* Whether the element would be wrong even if nothing rounded along the path that the bits took. */
static bool has_strayed(const FpvTrace *trace, const FpvCriterion *criterion, const FpvElement *element)
{
    const FpvExact *along = trace->run->buffers->pdata[element->buffer],
                   *exact = criterion->exact->pdata[element->buffer];
    if (!along || exact->integers)
        return true;
    const double computed = fpv_element_value(trace->run->outcome, element);
    if (!isfinite(computed) && element->tag)
        return false;
    const double path = along->hi[element->index];
    return !element->tag || fabs(path - exact->hi[element->index]) > fabs(computed - path);
}

static int first_seen_first(const void *left, const void *right, void *trace)
{
    const FpvLineTrace *lines = ((const FpvTrace *)trace)->lines;
    const FpvWitness *a = &lines[*(const unsigned *)left].witnesses[FPV_ORIGIN_FLIP],
                     *b = &lines[*(const unsigned *)right].witnesses[FPV_ORIGIN_FLIP];
    return fpv_witness_is_better(b, a) - fpv_witness_is_better(a, b);
}

static GArray *flipped_sites(const FpvTrace *trace, const GArray *ignored)
{
    GArray *sites = g_array_new(false, false, sizeof(unsigned));
    for (unsigned site = 0; site < trace->places->len; site++)
        if (trace->lines[site].witnesses[FPV_ORIGIN_FLIP].spelling &&
            !(ignored && fpv_places_find(ignored, fpv_place_at(trace->places, site)) >= 0))
            g_array_append_val(sites, site);
    g_array_sort_with_data(sites, first_seen_first, (void *)trace);
    return sites;
}

/* A comparison with a value that left the range is blamed on where it did. */
static FpvSuspect *try_flip(const FpvTrace *trace, const FpvCriterion *criterion, unsigned site,
                            const GArray *strayed)
{
    const FpvTag from = trace->lines[site].witnesses[FPV_ORIGIN_FLIP].from;
    const bool is_ruined =
        fpv_is_out_of_range(from) && trace->lines[site].witnesses[FPV_ORIGIN_FLIP].score == 0;
    g_autoptr(FpvSuspect) suspect =
        is_ruined ? fpv_suspect_new(trace, fpv_origin_cause(fpv_tag_origin(from)), fpv_tag_site(from))
                  : fpv_suspect_new(trace, FPV_CAUSE_BRANCH_FLIP, site);
    g_autoptr(FpvOutcome) after = run_with_exact_operands(trace, site);
    FPV_EACH_IN(FpvElement, element, strayed)
        if (after && fpv_bits_gained(criterion, element->buffer,
                                     fpv_element_miss(criterion, trace->run->outcome, element),
                                     fpv_element_miss(criterion, after, element)) >= convincing_bits)
            g_array_append_val(suspect->elements, *element);
    const char *change = is_ruined ? "exact operands for the comparison" : "exact operands for this line";
    return judge(suspect, criterion, after, change, convincing_bits) ? g_steal_pointer(&suspect) : NULL;
}

GPtrArray *fpv_prove_flips(const FpvTrace *trace, const FpvCriterion *criterion, const GArray *elements,
                           const GArray *ignored)
{
    GPtrArray *suspects = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_suspect_free);
    g_autoptr(GArray) sites = flipped_sites(trace, ignored), strayed = fpv_elements_new();
    FPV_EACH_IN(FpvElement, element, elements)
        if (sites->len > 0 && has_strayed(trace, criterion, element) &&
            fpv_element_miss(criterion, trace->run->outcome, element).ulps >
                fpv_limit_ulps(criterion, element->buffer))
            g_array_append_val(strayed, *element);
    for (unsigned i = 0; strayed->len > 0 && i < MIN(sites->len, (unsigned)MOST_FLIP_TRIALS); i++) {
        FpvSuspect *suspect = try_flip(trace, criterion, g_array_index(sites, unsigned, i), strayed);
        if (!suspect)
            continue;
        g_ptr_array_add(suspects, suspect);
        fpv_elements_remove(strayed, suspect->elements);
    }
    return suspects;
}
