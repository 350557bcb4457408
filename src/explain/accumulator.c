/* The exact run truncates to integers too, so a sum that is kept in an int shows no error against it. It is
 * found by its shape, a value that comes back to the conversion that made it, and measured against a run that
 * leaves the conversion out. */
#include "explain/rules.h"
#include "explain/witness.h"

/* What is left of x - (int)x without the conversion is zero, or nearly so where x was scaled on the way. */
static const double vanishing_part = 0x1p-16;

typedef struct {
    GArray *places;       /* FpvPlace, sorted: conversions that may be in a cycle; a tag is an index plus 1 */
    GHashTable *left_out; /* see fpv_instruction_set_new */
    FpvWitness *witnesses; /* by place: of a value that came back */
    FpvPolicy others;
} CycleSearch;

typedef struct {
    const CycleSearch *search;
    FpvWitness witnesses[];
} CycleWorker;

static bool converts_to_integer(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_CVT && !fpv_types[instruction->type].is_float &&
           fpv_types[instruction->source_type].is_float;
}

/* One walk from all conversions finds those that may feed a conversion, and the run then tells which. */
static void find_candidates(GHashTable *candidates, const FpvRunConfig *config)
{
    g_autoptr(GHashTable) conversions = g_hash_table_new(NULL, NULL), feeders = fpv_instruction_set_new();
    FPV_EACH_IN_CODE(instruction, config->programs)
        if (converts_to_integer(instruction))
            g_hash_table_add(conversions, instruction);
    fpv_add_feeders(feeders, config->programs, config->run->recording->mark_count > 1, conversions);
    FPV_EACH_IN_CODE(instruction, config->programs)
        if (converts_to_integer(instruction) && fpv_instruction_set_has(feeders, instruction))
            fpv_instruction_set_add(candidates, instruction);
}

static FpvPolicy policy(void *context, const FpvInstruction *instruction, FpvPolicy usual)
{
    const CycleSearch *search = context;
    if (usual != FPV_POLICY_EXACT)
        return usual;
    return fpv_instruction_set_has(search->left_out, instruction) ? FPV_POLICY_LEFT_OUT : search->others;
}

static void *new_worker(void *context)
{
    const CycleSearch *search = context;
    CycleWorker *worker = g_malloc0(sizeof *worker + search->places->len * sizeof(FpvWitness));
    worker->search = search;
    return worker;
}

static void free_worker(void *context, void *finished)
{
    const CycleSearch *search = context;
    for (unsigned i = 0; i < search->places->len; i++)
        fpv_witness_merge(&search->witnesses[i], &((CycleWorker *)finished)->witnesses[i]);
    g_free(finished);
}

/* A whole part that is taken off the value it came from is meant: it leaves a fraction, or wraps a phase. */
static void clear_tags_of_fractions(FpvObservation *seen)
{
    const FpvRow *term = seen->operands[seen->operand_count - 1].exact;
    FPV_EACH_LANE(lane, seen->lanes)
        if (fabs(seen->result.exact->hi[lane]) < vanishing_part * fabs(term->hi[lane]))
            seen->tags[lane] = 0;
}

static void observe(void *context, FpvObservation *seen)
{
    CycleWorker *worker = context;
    const FpvInstruction *instruction = seen->step->instruction;
    if (fpv_real_op_adds(seen->op))
        clear_tags_of_fractions(seen);
    if (!converts_to_integer(instruction) || !fpv_instruction_set_has(worker->search->left_out, instruction))
        return;
    const uint32_t tag = (uint32_t)fpv_places_find(worker->search->places, instruction->place) + 1;
    FpvWitness *best = &worker->witnesses[tag - 1];
    FPV_EACH_LANE(lane, seen->lanes) {
        const double operand = seen->operands[0].computed[lane], result = seen->result.computed[lane];
        const uint32_t incoming = seen->operands[0].exact->tag[lane];
        if (incoming == tag && operand != result &&
            fpv_witness_offer(best, fabs(operand - result), seen->warp, seen->step, lane)) {
            best->count = 1;
            best->operands[0] = operand;
            best->computed = result;
            best->exact = seen->result.exact->hi[lane];
        }
        /* In a cycle through several conversions, the last one's tag goes all the way round. */
        seen->tags[lane] = MAX(incoming, tag);
    }
}

static void report(FpvInquiry *inquiry, const CycleSearch *search, const GArray *moved, FpvEffect effect)
{
    for (unsigned i = 0; i < search->places->len; i++) {
        const FpvWitness *seen = &search->witnesses[i];
        FpvFinding *finding = seen->spelling ? fpv_inquiry_add_finding(inquiry, FPV_CAUSE_TRUNCATION,
                                                                       fpv_place_at(search->places, i), moved)
                                             : NULL;
        if (!finding)
            continue;
        finding->message = g_strdup_printf(
            "A running value is cut to a whole %s each time round. The exact result is cut too, so the "
            "figures for the outputs do not show this error.",
            fpv_types[seen->type].name);
        finding->remedy = g_strdup("Declare the variable as a float or a double; if whole numbers are meant, "
                                   "say so with floorf, truncf or rintf.");
        fpv_witness_report(finding, seen);
        fpv_inquiry_set_experiment(inquiry, finding, "the conversion left out, and against that result",
                                   effect);
    }
}

static void measure(FpvInquiry *inquiry, const FpvSubject *subject, CycleSearch *search)
{
    g_autoptr(FpvExactRun) meant = fpv_run_unbounded(&subject->plain, policy, search);
    if (!meant)
        return;
    g_auto(FpvCriterion) criterion;
    fpv_criterion_init(&criterion, inquiry->verification, meant->buffers);
    g_autoptr(GArray) moved = fpv_wrong_elements(&criterion, subject->outcome);
    search->others = FPV_POLICY_ROUNDED;
    g_autoptr(FpvExactRun) mended = moved->len ? fpv_run_unbounded(&subject->plain, policy, search) : NULL;
    if (!mended)
        return;
    const FpvEffect effect = fpv_effect(&criterion, moved, subject->outcome, mended->outcome);
    if (fpv_mean_gain(effect) < 1)
        return;
    report(inquiry, search, moved, effect);
    FPV_EACH(FpvSubject, each, inquiry->subjects)
        fpv_elements_remove(each->wrong, moved);
}

bool fpv_find_integer_accumulators(FpvInquiry *inquiry, FpvSubject *subject, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GHashTable) left_out = fpv_instruction_set_new();
    find_candidates(left_out, &subject->plain);
    if (g_hash_table_size(left_out) == 0 || inquiry->criterion.has_faults)
        return true;
    g_autoptr(GArray) places = fpv_code_places(subject->exact_programs, converts_to_integer);
    g_autofree FpvWitness *witnesses = g_new0(FpvWitness, places->len);
    CycleSearch search = { places, left_out, witnesses, FPV_POLICY_EXACT };
    const FpvObserver observer = { &search, new_worker, observe, free_worker };
    fpv_exact_run_free(fpv_run_traced(&subject->plain, &observer, policy, NULL, NULL));
    g_hash_table_remove_all(left_out); /* only the cycles stay */
    FPV_EACH_IN_CODE(instruction, subject->plain.programs)
        if (converts_to_integer(instruction) &&
            witnesses[fpv_places_find(places, instruction->place)].spelling)
            fpv_instruction_set_add(left_out, instruction);
    if (g_hash_table_size(left_out) > 0)
        measure(inquiry, subject, &search);
    return true;
}
