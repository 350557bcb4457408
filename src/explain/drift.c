/* A trace misjudges a stencil: its differences cancel, and exact operands for them make the whole run exact.
 * So this rounds only the values that are handed on. If the error stays, the formula is not at fault. */
#include "explain/drift.h"

#include "explain/rules.h"
#include "explain/updates.h"

enum { LEAST_STEPS = 8, LEAST_ROUNDS = 64 };

/* A sound step makes a few roundings as large as that of its result. */
static const double sound_step_bits = 2.5;
/* Elements that were picked for being wrong do better in any other run. */
static const double selection_bits = 3;

/* A short loop is a formula, such as Horner's, and so is one that loses more than its roundings can add up
 * to. Those of a wave add up twice. */
static bool is_state(const FpvUpdate *update, const FpvRunConfig *config, double scaled_ulps)
{
    const double rounds = (double)update->rounds;
    return !update->is_running_sum && (config->run->job->steps >= LEAST_STEPS ||
                                       (rounds >= LEAST_ROUNDS && scaled_ulps <= rounds * rounds));
}

/* Those that an update of state makes, each with its tag. A zero, an infinity or a NaN has left the range. */
static GArray *state_elements(const FpvCriterion *criterion, const FpvSubject *subject,
                              const FpvRunConfig *config, const GArray *updates, const GArray *tagged)
{
    GArray *state = fpv_elements_new();
    FPV_EACH_IN(FpvElement, element, tagged) {
        const double scaled_ulps = element->miss.distance / criterion->scaled_ulp[element->buffer];
        if (element->tag && isfinite(scaled_ulps) && fpv_element_value(subject->outcome, element) != 0 &&
            is_state(&g_array_index(updates, FpvUpdate, element->tag - 1), config, scaled_ulps))
            g_array_append_val(state, *element);
    }
    return state;
}

static FpvPolicy round_only(void *set, const FpvInstruction *instruction, FpvPolicy usual)
{
    return fpv_instruction_set_has(set, instruction) ? FPV_POLICY_ROUNDED : usual;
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

static void word_finding(FpvFinding *finding, const FpvUpdate *update)
{
    finding->message = g_strdup_printf("The state is rounded to %s at every step, and those roundings add "
                                       "up. That alone makes an error of this "
                                       "order, so rearranging the formula gains little.",
                                       fpv_types[update->type].name);
    finding->remedy = g_strdup_printf("Store the state %sas an offset from a constant, or with a second "
                                      "array for what each step rounds off. If "
                                      "an error of this size will do, say so with --max-ulp.",
                                      update->type == FPV_F64 ? "" : "in a wider type, ");
}

/* One finding for each line. Small elements alone get a note, as in any ill-conditioned sum. */
static void report(FpvInquiry *inquiry, const FpvSubject *subject, const GArray *updates,
                   const GArray *drifting, const FpvOutcome *after)
{
    const FpvCriterion *criterion = &inquiry->criterion;
    FPV_EACH_IN(FpvUpdate, update, updates) {
        g_autoptr(GArray) made = fpv_elements_new();
        FPV_EACH_IN(FpvElement, element, drifting)
            if (fpv_same_place(g_array_index(updates, FpvUpdate, element->tag - 1).place, update->place))
                g_array_append_val(made, *element);
        bool makes_large = false;
        FPV_EACH_IN(FpvElement, element, made)
            makes_large |= &g_array_index(updates, FpvUpdate, element->tag - 1) == update &&
                           fpv_element_is_large(criterion, element);
        const FpvCause cause = update->is_conversion ? FPV_CAUSE_TRUNCATION : FPV_CAUSE_ACCUMULATION;
        FpvFinding *finding =
            makes_large ? fpv_inquiry_add_finding(inquiry, cause, update->place, made) : NULL;
        if (!finding)
            continue;
        word_finding(finding, update);
        fpv_inquiry_name_builds(inquiry, finding, subject->run->job, made);
        fpv_inquiry_set_experiment(inquiry, finding, "only the state rounded",
                                   fpv_effect(criterion, made, subject->outcome, after));
    }
    if (drifting->len > 0 && !fpv_has_large_error(criterion, drifting))
        fpv_strings_add(
            inquiry->result->notes,
            "In %s, %u small %s past %g ULP from the rounding of the state at each step, but not in ULPs "
            "of the output's largest value.",
            subject->run->name, drifting->len, drifting->len == 1 ? "element is" : "elements are",
            criterion->limit_ulps);
}

void fpv_try_drift(FpvInquiry *inquiry, const FpvSubject *subject, const FpvRunConfig *config, GArray *open,
                   double tolerance_bits)
{
    const FpvCriterion *criterion = &inquiry->criterion;
    if (open->len == 0 || criterion->has_faults)
        return;
    g_autoptr(GArray) tagged = g_array_copy(open), updates = fpv_find_updates(config, tagged),
                      state = state_elements(criterion, subject, config, updates, tagged);
    g_autoptr(GHashTable) rounded = fpv_instruction_set_new();
    FPV_EACH_IN(FpvElement, element, state)
        g_hash_table_add(rounded, g_array_index(updates, FpvUpdate, element->tag - 1).instruction);
    g_autoptr(FpvExactRun) run = state->len ? fpv_run_estimate(config, round_only, rounded) : NULL;
    if (!run)
        return;
    g_autoptr(GArray) drifting =
        drifting_elements(criterion, state, subject->outcome, run->outcome, tolerance_bits);
    report(inquiry, subject, updates, drifting, run->outcome);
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
    FPV_EACH(FpvSubject, subject, inquiry->subjects)
        if (subject->run->job == first->run->job)
            fpv_try_drift(inquiry, subject, &subject->plain, subject->wrong, sound_step_bits);
    return true;
}
