/* Atomics, a lane at a time. The machine applies the bits, and the result is corrected after it. */
#include "emu/ops/relation.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

enum { MAX_ELEMENTS = 8 };

/* One element of one lane's atomic. */
typedef struct {
    FpvWarp *warp;
    const FpvStep *step;
    unsigned lane, size;
    FpvBytes in[2];       /* what memory held, and the operand */
    FpvBytes replacement; /* of a compare-and-swap */
} Update;

static void combine_floats(FpvBytes *out, const Update *update)
{
    const FpvPlan *plan = fpv_plan(update->step);
    const bool in_lock_step = fpv_worker(update->warp)->mode == FPV_MODE_LOCK_STEP;
    const bool all_plain = !fpv_bytes_worst(&update->in[0], 0, update->size) &&
                           !fpv_bytes_worst(&update->in[1], 0, update->size);
    if (plan->policy == FPV_POLICY_ROUNDED && all_plain && !in_lock_step)
        return;
    for (const FpvPart *part = plan->parts; part < plan->parts + plan->part_count; part++) {
        FpvWarpOperation operation;
        fpv_operation_begin(&operation, update->warp, update->step, part, 0, fpv_lane_bit(update->lane));
        fpv_operation_read_bytes(&operation, update->in, update->lane);
        fpv_operation_compute(&operation);
        if (!in_lock_step && !operation.taint.undecided)
            fpv_operation_settle(&operation);
        else
            operation.bits[update->lane] = out->bits >> 8 * part->out.offset_bytes;
        if (in_lock_step)
            fpv_operation_observe(&operation);
        fpv_operation_result(out, &operation, update->lane);
    }
}

static FpvBytes swap(const Update *update)
{
    FpvWorker *worker = fpv_worker(update->warp);
    FpvMark mark = MAX(fpv_bytes_worst(&update->in[0], 0, update->size),
                       fpv_bytes_worst(&update->in[1], 0, update->size));
    unsigned relation = 0;
    bool matches = false;
    if (fpv_plan(update->step)->retries) {
        matches = fpv_bytes_match(&update->in[0], &update->in[1], worker, update->size);
    } else {
        mark = fpv_order_bits(&relation, update->in, worker, update->step, update->step->instruction->type);
        matches = relation == FPV_EQUAL;
    }
    const FpvBytes result = matches ? update->replacement : update->in[0];
    return fpv_mark_is_undecided(mark) ? fpv_bytes_marked(result.bits, mark, update->size) : result;
}

/* `bits` is what the machine has left in memory. */
static FpvBytes updated(const Update *update, uint64_t bits)
{
    const FpvInstruction *instruction = update->step->instruction;
    FpvWorker *worker = fpv_worker(update->warp);
    const FpvAtomic kind = instruction->variant;
    FpvBytes out = { .bits = bits };
    if (fpv_plan(update->step)->part_count)
        combine_floats(&out, update);
    else if (kind == FPV_ATOMIC_EXCH)
        out = update->in[1];
    else if (kind == FPV_ATOMIC_CAS)
        out = swap(update);
    else if (kind == FPV_ATOMIC_MIN || kind == FPV_ATOMIC_MAX)
        out =
            fpv_extreme_of_bits(update->in, worker, update->step, instruction->type, kind == FPV_ATOMIC_MAX);
    else if (kind == FPV_ATOMIC_AND || kind == FPV_ATOMIC_OR || kind == FPV_ATOMIC_XOR)
        fpv_follow_logic(&out, update->in, worker, update->step,
                         kind == FPV_ATOMIC_AND  ? FPV_OP_AND
                         : kind == FPV_ATOMIC_OR ? FPV_OP_OR
                                                 : FPV_OP_XOR,
                         update->size);
    else
        out = fpv_bytes_marked(
            bits, fpv_use_both_as_integers(worker, update->step, update->in, 0, update->size), update->size);
    return out;
}

/* Threads draw in the emulator's order, but blocks outside a sample would draw too. What a failed try returns
 * serves only the next, and the loop ends alike whatever that was. */
static FpvMark return_mark(const FpvWarp *warp, const FpvStep *step, const FpvAccess *access,
                           const Update *update)
{
    if (!fpv_plan(step)->returns || fpv_worker(warp)->mode != FPV_MODE_PROVE ||
        !warp->block->machine->options.blocks || access->region->space != FPV_SPACE_GLOBAL ||
        (fpv_plan(step)->retries &&
         !fpv_bytes_match(&update->in[0], &update->in[1], fpv_worker(warp), update->size)))
        return FPV_MARK_PLAIN;
    fpv_note(step, FPV_NOTE_ATOMIC_RETURN);
    return FPV_MARK_HOPELESS;
}

static void run_lane(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, unsigned lane,
                     FpvMark taint)
{
    const FpvInstruction *instruction = step->instruction;
    FpvWorker *worker = fpv_worker(warp);
    const bool is_swap = instruction->variant == FPV_ATOMIC_CAS;
    const unsigned count = is_swap ? 1 : MIN(instruction->source_count - 1, (unsigned)MAX_ELEMENTS),
                   size = step->access_bytes / count;
    const size_t offset = access->start + access->offset[lane];
    uint8_t *memory = fpv_access_bytes(access, lane);
    const bool marks_floats = fpv_plan(step)->marks_floats;
    const FpvType held = fpv_loaded_float_type(warp, step, access->region);
    Update updates[MAX_ELEMENTS];
    for (unsigned element = 0; element < count; element++) {
        Update *update = &updates[element];
        *update =
            (Update){ warp, step, lane, size,
                      .in = { fpv_memory_read(worker, access->region, offset + (size_t)element * size, size),
                              fpv_typed_source_bytes(warp, step, 1 + element, lane) } };
        update->in[0].bits = fpv_read_bytes(memory + (size_t)element * size, size);
        if (marks_floats && held != FPV_TYPE_COUNT && fpv_types[held].size_bytes == size)
            fpv_mark_float(&update->in[0], held, worker);
        if (is_swap)
            update->replacement = fpv_typed_source_bytes(warp, step, 2, lane);
    }
    fpv_atomic_apply(warp, step, access, lane);
    const FpvMark returned = MAX(taint, return_mark(warp, step, access, updates));
    for (unsigned element = 0; element < count; element++, memory += size) {
        const uint64_t bits = fpv_read_bytes(memory, size);
        FpvBytes result = taint ? fpv_bytes_marked(bits, taint, size) : updated(&updates[element], bits);
        if (marks_floats)
            fpv_mark_float(&result, instruction->type, worker);
        memcpy(memory, &result.bits, size);
        fpv_memory_write(worker, access->region, offset + (size_t)element * size, size, &result);
        const FpvBytes old =
            returned ? fpv_bytes_marked(0, returned, sizeof old.marks) : updates[element].in[0];
        if (element < instruction->destination_count)
            fpv_set_destination_bytes(warp, step, element, lane, &old);
    }
}

void fpv_exact_atomic(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvTaint address = fpv_integer_taint(warp, step, 0, active);
    fpv_taint_anywhere(warp, step, NULL, address);
    for (FpvLanes left = active; left;) {
        FpvAccess access;
        fpv_access_next(&access, warp, step, &left);
        const FpvTaint taint = fpv_access_taint(warp, step, &access, address);
        FPV_ALL_LANES(turn) {
            const unsigned lane = fpv_atomic_turn(warp, turn);
            if (!(access.lanes & fpv_lane_bit(lane)))
                continue;
            if (access.region) {
                run_lane(warp, step, &access, lane, fpv_taint_mark(taint, fpv_lane_bit(lane)));
            } else {
                fpv_atomic_apply(warp, step, &access, lane);
                fpv_set_destination_taints(warp, step, fpv_lane_bit(lane), taint);
            }
        }
    }
}
