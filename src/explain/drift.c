/* A trace misjudges a stencil: its differences cancel, and exact operands for them make the whole run exact.
 * So this rounds only the values that are handed on. If the error stays, the formula is not at fault. */
#include "explain/drift.h"

#include "explain/rules.h"
#include "explain/updates.h"

enum { LEAST_STEPS = 8, LEAST_ROUNDS = 64 };

/* A sound step makes a few roundings as large as that of its result. */
static const double sound_step_bits = 2.5;
/* Where a trace has ruled out other causes. Each of the two errors may be a single draw, that of the slowest
 * mode. */
static const double unlucky_bits = 6;
/* Elements that were picked for being wrong do better in any other run. */
static const double selection_bits = 3;

typedef struct {
    FpvInquiry *inquiry;
    const FpvSubject *subject;
    const FpvRunConfig *config;
    const FpvSuspect *traced; /* NULL, or the first suspect of the trace that gave the elements their tags */
} DriftTrial;

/* A short loop is a formula, such as Horner's, and so is one that loses more than its roundings can add up
 * to. Those of a wave add up twice. An elimination's loop is one too, since its updates themselves cancel. */
static bool is_state(const FpvUpdate *update, const FpvRunConfig *config, double scaled_ulps)
{
    const double rounds = (double)update->rounds;
    return !update->is_running_sum &&
           (config->run->job->steps >= LEAST_STEPS ||
            (rounds >= LEAST_ROUNDS && scaled_ulps <= rounds * rounds && !update->collapses));
}

static const FpvUpdate *update_of(const GArray *updates, const FpvElement *element)
{
    return &g_array_index(updates, FpvUpdate, element->tag - 1);
}

/* The sites of a trace on which an update draws within one step. The caller frees it. */
static bool *feeding_sites(const FpvTrace *trace, const FpvUpdate *update, const GPtrArray *programs)
{
    g_autoptr(GHashTable) users = g_hash_table_new(NULL, NULL), feeders = fpv_instruction_set_new();
    FPV_EACH_IN_CODE(instruction, programs)
        if (fpv_update_key(instruction) == update->key)
            g_hash_table_add(users, instruction);
    fpv_add_feeders(feeders, programs, false, users);
    bool *feeds = g_new0(bool, trace->places->len);
    FPV_EACH_IN_CODE(instruction, programs) {
        const int site = fpv_places_find(trace->places, instruction->place);
        if (site >= 0 && fpv_is_float_work(instruction) && fpv_instruction_set_has(feeders, instruction))
            feeds[site] = true;
    }
    return feeds;
}

/* Those of `open` that are state, or are derived from it and traced to its step, each with its update's tag.
 * A zero, an infinity or a NaN has left the range. */
static GArray *state_elements(const DriftTrial *trial, const GArray *updates, const GArray *open,
                              const GArray *tagged)
{
    g_autofree bool *feeds = trial->traced && updates->len > 0
                                 ? feeding_sites(trial->traced->trace, &g_array_index(updates, FpvUpdate, 0),
                                                 trial->config->programs)
                                 : NULL;
    GArray *state = fpv_elements_new();
    for (unsigned i = 0; i < tagged->len; i++) {
        FpvElement element = g_array_index(tagged, FpvElement, i);
        if (!element.tag && feeds)
            element.tag = feeds[fpv_tag_site(g_array_index(open, FpvElement, i).tag)];
        const double scaled_ulps =
            element.miss.distance / trial->inquiry->criterion.scaled_ulp[element.buffer];
        if (element.tag && isfinite(scaled_ulps) &&
            fpv_element_value(trial->subject->outcome, &element) != 0 &&
            is_state(update_of(updates, &element), trial->config, scaled_ulps))
            g_array_append_val(state, element);
    }
    return state;
}

/* FpvUpdate, borrowed: every field of the state, since one that is accurate itself may drive the error of
 * another. A loop within a step, such as Newton's, makes at least twice the rounds, and is a formula. */
static GPtrArray *state_fields(const GArray *updates, const GArray *state)
{
    uint64_t rounds = 0;
    g_autoptr(GHashTable) wrong = g_hash_table_new(NULL, NULL);
    FPV_EACH_IN(FpvElement, element, state) {
        rounds = MAX(rounds, update_of(updates, element)->rounds);
        g_hash_table_add(wrong, update_of(updates, element)->key);
    }
    GPtrArray *fields = g_ptr_array_new();
    FPV_EACH_IN(FpvUpdate, update, updates) {
        const bool lasts = update->outlives_step || update->rounds >= LEAST_ROUNDS,
                   is_formula = update->is_iterated && update->rounds >= 2 * rounds;
        if (g_hash_table_contains(wrong, update->key) || (lasts && !is_formula && !update->is_running_sum))
            g_ptr_array_add(fields, update);
    }
    return fields;
}

static FpvPolicy round_only(void *set, const FpvInstruction *instruction, FpvPolicy usual)
{
    return g_hash_table_contains(set, fpv_update_key(instruction)) ? FPV_POLICY_ROUNDED : usual;
}

static int precision_of(const FpvUpdate *update)
{
    return fpv_types[update->type].precision;
}

static FpvExactRun *run_rounding(const DriftTrial *trial, const GPtrArray *fields, int most_precision)
{
    g_autoptr(GHashTable) rounded = g_hash_table_new(NULL, NULL);
    FPV_EACH(const FpvUpdate, field, fields)
        if (precision_of(field) <= most_precision)
            g_hash_table_add(rounded, field->key);
    return fpv_run_unbounded(trial->config, round_only, rounded);
}

static double largest_distance(const FpvCriterion *criterion, const FpvOutcome *outcome, unsigned buffer)
{
    double most = 0;
    for (FpvElement element = { .buffer = buffer };
         element.index < fpv_outcome_buffer(outcome, buffer)->count; element.index++) {
        const double distance = fpv_element_miss(criterion, outcome, &element).distance;
        most = isfinite(distance) ? MAX(most, distance) : most;
    }
    return most;
}

static GArray *drifting_elements(const FpvCriterion *criterion, const GArray *state, const FpvOutcome *before,
                                 const FpvOutcome *after, double tolerance_bits)
{
    GArray *drifting = fpv_elements_new();
    FPV_EACH_IN(unsigned, buffer, criterion->outputs) {
        g_autoptr(GArray) own = fpv_elements_new();
        double distance = 0;
        FPV_EACH_IN(FpvElement, element, state)
            if (element->buffer == *buffer) {
                g_array_append_val(own, *element);
                distance = MAX(distance, element->miss.distance);
            }
        if (own->len > 0 && distance <= exp2(tolerance_bits) * largest_distance(criterion, after, *buffer) &&
            fpv_mean_gain(fpv_effect(criterion, own, before, after)) <= tolerance_bits + selection_bits)
            g_array_append_vals(drifting, own->data, own->len);
    }
    return drifting;
}

/* A small element's own ULPs differ by luck from run to run, so these are the output's. */
static FpvEffect scaled_effect(const FpvCriterion *criterion, const GArray *made, const FpvOutcome *before,
                               const FpvOutcome *after)
{
    FpvEffect effect = fpv_effect(criterion, made, before, after);
    effect.max_ulps[0] = effect.max_ulps[1] = 0;
    FPV_EACH_IN(FpvElement, element, made)
        for (int when = 0; when < 2; when++)
            effect.max_ulps[when] = MAX(effect.max_ulps[when],
                                        fpv_element_miss(criterion, when ? after : before, element).distance /
                                            criterion->scaled_ulp[element->buffer]);
    effect.is_scaled = true;
    return effect;
}

/* A sentence that names the lines of the other fields, or "". The caller frees it. */
static char *other_lines(const FpvInquiry *inquiry, const GPtrArray *fields, FpvPlace place)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(const FpvUpdate, field, fields) {
        g_autofree char *line = fpv_inquiry_place_text(inquiry, field->place);
        if (!fpv_same_place(field->place, place))
            fpv_strings_add(lines, "%s", line);
    }
    g_ptr_array_add(lines, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)lines->pdata);
    return *list ? g_strdup_printf(" The roundings of the state include those at %s.", list) : g_strdup("");
}

static void add_finding(const DriftTrial *trial, const GPtrArray *fields, const FpvUpdate *update,
                        const GArray *made, const FpvOutcome *after)
{
    FpvInquiry *inquiry = trial->inquiry;
    FpvFinding *finding = fpv_inquiry_add_finding(
        inquiry, update->is_conversion ? FPV_CAUSE_TRUNCATION : FPV_CAUSE_ACCUMULATION, update->place, made);
    if (!finding)
        return;
    const FpvEffect effect = scaled_effect(&inquiry->criterion, made, trial->subject->outcome, after);
    g_autofree char *others = other_lines(inquiry, fields, update->place);
    finding->message = g_strdup_printf(
        "The state is rounded to %s at every step, and %s%s", fpv_types[update->type].name,
        effect.max_ulps[0] <= 2 * effect.max_ulps[1]
            ? "those roundings add up. They alone make half of this error or more, so another "
              "formula would gain little."
            : "those roundings add up, along with the others that the step makes. A formula that rounds "
              "less, as adding small differences to the state does, could remove those.",
        others);
    finding->remedy =
        g_strdup_printf("Compute and store %sthe state %sas an offset from a constant, or with a "
                        "second array for what each step rounds off. If "
                        "an error of this size will do, say so with --max-ulp.",
                        fields->len > 1 ? "all of " : "", update->type == FPV_F64 ? "" : "in a wider type, ");
    fpv_inquiry_name_builds(inquiry, finding, trial->subject->run->job, made);
    fpv_inquiry_set_experiment(inquiry, finding, "only the state rounded", effect);
}

/* One finding for each line. Small elements alone get a note, as in any ill-conditioned sum. */
static void report(const DriftTrial *trial, const GArray *updates, const GPtrArray *fields,
                   const GArray *drifting, const FpvOutcome *after)
{
    const FpvCriterion *criterion = &trial->inquiry->criterion;
    FPV_EACH_IN(FpvUpdate, update, updates) {
        g_autoptr(GArray) made = fpv_elements_new();
        bool makes_large = false;
        FPV_EACH_IN(FpvElement, element, drifting) {
            if (fpv_same_place(update_of(updates, element)->place, update->place))
                g_array_append_val(made, *element);
            makes_large |= update_of(updates, element) == update && fpv_element_is_large(criterion, element);
        }
        if (makes_large)
            add_finding(trial, fields, update, made, after);
    }
    if (drifting->len > 0 && !fpv_has_large_error(criterion, drifting))
        fpv_strings_add(
            trial->inquiry->result->notes,
            "In %s, %u small %s past %g ULP from the rounding of the state at each step, but not in ULPs "
            "of the output's largest value.",
            fpv_inquiry_scope(trial->inquiry, trial->subject->run->name), drifting->len,
            drifting->len == 1 ? "element is" : "elements are",
            fpv_limit_ulps(criterion, g_array_index(drifting, FpvElement, 0).buffer));
}

/* By which the error may pass that of the state's roundings. A long sum within a step has a remedy of its
 * own. */
static double tolerance_of(const DriftTrial *trial, const GArray *updates)
{
    if (!trial->traced)
        return sound_step_bits;
    FPV_EACH_IN(FpvUpdate, update, updates)
        if (update->is_running_sum && trial->traced->cause == FPV_CAUSE_ACCUMULATION &&
            fpv_same_place(update->place, fpv_suspect_place(trial->traced)))
            return sound_step_bits;
    return unlucky_bits;
}

/* Where the narrowest fields alone make the error of a wider one, its elements take their tag. */
static void blame_narrowest(const DriftTrial *trial, const GArray *updates, const GPtrArray *fields,
                            GArray *drifting)
{
    const FpvUpdate *narrowest = fields->pdata[0];
    FPV_EACH(const FpvUpdate, field, fields)
        if (precision_of(field) < precision_of(narrowest))
            narrowest = field;
    g_autoptr(GArray) wider = fpv_elements_new();
    FPV_EACH_IN(FpvElement, element, drifting)
        if (precision_of(update_of(updates, element)) > precision_of(narrowest))
            g_array_append_val(wider, *element);
    g_autoptr(FpvExactRun) run = wider->len ? run_rounding(trial, fields, precision_of(narrowest)) : NULL;
    if (!run)
        return;
    g_autoptr(GArray) driven = drifting_elements(&trial->inquiry->criterion, wider, trial->subject->outcome,
                                                 run->outcome, sound_step_bits);
    fpv_elements_sort(driven);
    FPV_EACH_IN(FpvElement, element, drifting)
        if (fpv_elements_find(driven, element->buffer, element->index))
            element->tag = (FpvTag)(narrowest - (const FpvUpdate *)updates->data) + 1;
}

/* Returns those of `open` that it has reported. */
static GArray *try_drift(const DriftTrial *trial, GArray *open)
{
    const FpvCriterion *criterion = &trial->inquiry->criterion;
    if (open->len == 0 || criterion->has_faults)
        return fpv_elements_new();
    g_autoptr(GArray) tagged = g_array_copy(open), updates = fpv_find_updates(trial->config, tagged),
                      state = state_elements(trial, updates, open, tagged);
    g_autoptr(GPtrArray) fields = state_fields(updates, state);
    g_autoptr(FpvExactRun) run = state->len ? run_rounding(trial, fields, INT_MAX) : NULL;
    if (!run)
        return fpv_elements_new();
    GArray *drifting = drifting_elements(criterion, state, trial->subject->outcome, run->outcome,
                                         tolerance_of(trial, updates));
    blame_narrowest(trial, updates, fields, drifting);
    report(trial, updates, fields, drifting, run->outcome);
    return drifting;
}

/* Within one launch, a trace is only wrong about a state where it sees a cancellation. */
void fpv_claim_traced_drift(FpvInquiry *inquiry, const FpvSubject *subject, const FpvRunConfig *config,
                            const FpvTrace *trace, GArray *open)
{
    g_autoptr(GPtrArray) suspects = fpv_suspects_new(trace, &inquiry->criterion, open);
    g_autoptr(GArray) rounded = fpv_elements_new();
    bool cancels = false;
    FPV_EACH(const FpvSuspect, suspect, suspects) {
        cancels |= suspect->cause == FPV_CAUSE_CANCELLATION;
        if (fpv_cause_has(suspect->cause, FPV_TRAIT_OF_ROUNDINGS))
            g_array_append_vals(rounded, suspect->elements->data, suspect->elements->len);
    }
    if (rounded->len == 0 || (!cancels && subject->run->job->steps < LEAST_STEPS))
        return;
    fpv_elements_sort(rounded);
    g_autoptr(GArray) drifting =
        try_drift(&(DriftTrial){ inquiry, subject, config, suspects->pdata[0] }, rounded);
    fpv_elements_remove(open, drifting);
}

static bool decides_on_floats(const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    if (!fpv_is_float_work(instruction))
        return false;
    return opcode == FPV_OP_SETP || opcode == FPV_OP_SET ||
           (opcode == FPV_OP_CVT && instruction->modifiers & FPV_MOD_INTEGRAL);
}

/* It comes before fusion is tried, which would be blamed for the luck of so many roundings. But a rounded
 * state flips decisions too, and only a trace tells those apart. */
bool fpv_find_drift(FpvInquiry *inquiry, FpvSubject *first, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) decisions = fpv_code_places(first->exact_programs, decides_on_floats);
    if (first->run->job->steps < LEAST_STEPS || decisions->len > 0)
        return true;
    FPV_EACH(FpvSubject, subject, inquiry->subjects) {
        if (subject->run->job != first->run->job)
            continue;
        g_autoptr(GArray) drifting =
            try_drift(&(DriftTrial){ inquiry, subject, &subject->plain, .traced = NULL }, subject->wrong);
        fpv_elements_remove(subject->wrong, drifting);
    }
    return true;
}
