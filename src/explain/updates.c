/* Traces the first few steps. Operations are numbered as they first run, and a value's tag holds the number
 * of the one that made it, and the step. An operand is carried if its maker does not come before its user,
 * or ran in an earlier step. */
#include "explain/updates.h"

enum { TRACED_STEPS = 3 }; /* a leapfrog reads what is two steps old */
enum { COLLAPSE_FACTOR = 16 };

typedef struct {
    FpvUpdate update;
    uint32_t number;
    void *original; /* its fpv_instruction_key */
    FpvPlace caller;
    uint64_t first_warp[3]; /* the step, block and warp in which it first ran */
    /* By itself and by what comes before it. A running sum has no users but itself, unlike the state that it
     * is a sum over. */
    uint64_t other_uses, own_uses, own_uses_within_step;
    double largest_term, largest_result; /* of an addition */
} Maker;

typedef struct {
    GArray *makers;      /* Maker, by number less 1 */
    GHashTable *numbers; /* fpv_update_key -> number */
    unsigned launches_per_step;
} UpdateSearch;

static void *new_worker(void *context)
{
    return context;
}

static void free_worker(G_GNUC_UNUSED void *context, G_GNUC_UNUSED void *worker)
{
}

static bool narrows(const FpvObservation *seen)
{
    return seen->step->instruction->opcode == FPV_OP_CVT && fpv_types[seen->operands[0].type].is_float &&
           fpv_types[seen->result.type].precision < fpv_types[seen->operands[0].type].precision;
}

/* What cannot round hands on the tag that it gets. */
static bool makes_value(const FpvObservation *seen)
{
    return seen->lanes && !seen->is_comparison && fpv_types[seen->result.type].is_float &&
           (seen->step->instruction->opcode == FPV_OP_MMA || narrows(seen) ||
            (seen->op != FPV_REAL_OP_COUNT && seen->op != FPV_REAL_MIN && seen->op != FPV_REAL_MAX &&
             seen->op != FPV_REAL_ABS));
}

static uint32_t count_round(UpdateSearch *search, const FpvObservation *seen, uint32_t step)
{
    const FpvInstruction *instruction = seen->step->instruction;
    void *key = fpv_update_key(instruction);
    const uint64_t warp[] = { step, seen->warp->block->number, seen->warp->index };
    if (!g_hash_table_contains(search->numbers, key)) {
        const FpvPlace place = fpv_warp_place(seen->warp, seen->step, (unsigned)__builtin_ctz(seen->lanes));
        const Maker maker = { .update = { key, place, seen->result.type, .is_conversion = narrows(seen) },
                              .number = search->makers->len + 1,
                              .original = fpv_instruction_key(instruction),
                              .caller = instruction->caller,
                              .first_warp = { warp[0], warp[1], warp[2] } };
        g_array_append_val(search->makers, maker);
        g_hash_table_insert(search->numbers, key, GUINT_TO_POINTER(maker.number));
    }
    Maker *maker = &g_array_index(search->makers, Maker,
                                  GPOINTER_TO_UINT(g_hash_table_lookup(search->numbers, key)) - 1);
    maker->update.rounds += memcmp(maker->first_warp, warp, sizeof warp) == 0;
    return maker->number;
}

static void note_sizes(Maker *maker, const FpvObservation *seen)
{
    const FpvObservedValue *term = &seen->operands[seen->operand_count - 1];
    FPV_EACH_LANE(lane, seen->lanes) {
        maker->largest_term = fmax(maker->largest_term, fabs(term->computed[lane]));
        maker->largest_result = fmax(maker->largest_result, fabs(seen->result.computed[lane]));
    }
}

static void observe(void *context, FpvObservation *seen)
{
    UpdateSearch *search = context;
    if (!makes_value(seen))
        return;
    const uint32_t step = (uint32_t)(seen->warp->block->machine->launch_number / search->launches_per_step),
                   user = count_round(search, seen, step), own_tag = user * TRACED_STEPS + step;
    if (seen->step->instruction->opcode != FPV_OP_MMA && fpv_real_op_adds(seen->op))
        note_sizes(&g_array_index(search->makers, Maker, user - 1), seen);
    FPV_EACH_LANE(lane, seen->lanes) {
        for (unsigned i = 0; i < seen->operand_count; i++) {
            const uint32_t tag = seen->operands[i].exact->tag[lane], number = tag / TRACED_STEPS;
            if (number == 0)
                continue;
            Maker *maker = &g_array_index(search->makers, Maker, number - 1);
            const bool is_of_this_step = tag % TRACED_STEPS == step;
            maker->update.outlives_step |= !is_of_this_step;
            if (number < user)
                continue;
            maker->update.is_iterated |= is_of_this_step;
            ++*(number == user ? &maker->own_uses : &maker->other_uses);
            maker->own_uses_within_step += tag == own_tag;
        }
        seen->tags[lane] = own_tag;
    }
}

static int most_used_first(const void *left, const void *right)
{
    const Maker *a = left, *b = right;
    return a->other_uses != b->other_uses ? (a->other_uses < b->other_uses) - (a->other_uses > b->other_uses)
                                          : (a->own_uses < b->own_uses) - (a->own_uses > b->own_uses);
}

static void trace_start(GArray *makers, const FpvRunConfig *config, GArray *elements)
{
    g_autoptr(FpvJob) job = fpv_job_copy(config->run->job);
    job->steps = MIN(job->steps, (unsigned)TRACED_STEPS);
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    FpvRunConfig start = *config;
    start.recording = recording;
    start.is_serial = true;
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    UpdateSearch search = { makers, numbers, job->launches->len };
    const FpvObserver observer = { &search, new_worker, observe, free_worker };
    fpv_exact_run_free(fpv_run_traced(&start, &observer, NULL, elements, NULL));
}

static bool is_shared(const GArray *makers, const Maker *maker)
{
    FPV_EACH_IN(Maker, other, makers)
        if (other != maker && other->original == maker->original)
            return true;
    return false;
}

GArray *fpv_find_updates(const FpvRunConfig *config, GArray *elements)
{
    g_autoptr(GArray) makers = g_array_new(false, false, sizeof(Maker));
    trace_start(makers, config, elements);
    g_array_sort(makers, most_used_first);
    GArray *updates = g_array_new(false, false, sizeof(FpvUpdate));
    g_autofree FpvTag *tags = g_new0(FpvTag, makers->len + 1); /* by number */
    FPV_EACH_IN(Maker, maker, makers) {
        if (!maker->update.outlives_step && !maker->update.is_iterated)
            continue;
        maker->update.is_running_sum = maker->other_uses == 0 && maker->own_uses_within_step > 0;
        maker->update.collapses = maker->largest_term > COLLAPSE_FACTOR * maker->largest_result;
        if (maker->caller.file && is_shared(makers, maker))
            maker->update.place = maker->caller;
        tags[maker->number] = g_array_append_val(updates, maker->update)->len;
    }
    for (unsigned i = 0; elements && i < elements->len; i++)
        g_array_index(elements, FpvElement, i).tag =
            tags[g_array_index(elements, FpvElement, i).tag / TRACED_STEPS];
    return updates;
}
