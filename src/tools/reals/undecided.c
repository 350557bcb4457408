/* Memory that may or may not have been written.
 *
 * A store's address is worked out ahead if the choice has no power over it, and then only those bytes become
 * undecided. Otherwise its whole buffer does, or every buffer if it is not known which.
 *
 * The store is taken to happen at the choice. That is as good as its true time if the thread waits for nobody
 * in between. If it may wait, the store may come after any of theirs, and so stays pending until the launch
 * ends.
 *
 * Another thread's store there would be a race, which the checker cannot see on a path not taken. So only the
 * same thread, or one of its block after a meeting, makes such bytes decided again. */
#include "emu/undo.h"
#include "tools/reals/choices/worlds.h"
#include "tools/reals/handlers.h"

enum { MAX_ADDRESS_DEPTH = 10 };

typedef struct {
    FpvMark mark;
    bool is_pending;
} Damage;

/* Exchanges overwrite each other in no fixed order, and without a race. */
static Damage damage_of(const FpvStep *step, const FpvChoice *choice, FpvMark mark)
{
    const FpvInstruction *store = step->instruction;
    const bool exchanges = store->opcode == FPV_OP_ATOM &&
                           (store->variant == FPV_ATOMIC_EXCH || store->variant == FPV_ATOMIC_CAS);
    return (Damage){ mark, exchanges || (choice && choice->waits) };
}

/* Other blocks of the cluster read shared memory too. */
static void expect_poison(const FpvWorker *worker)
{
    FPV_EACH_IN_CLUSTER(block, worker->block)
        fpv_block_worker(block)->may_meet_poison = true;
}

static void taint_bytes(FpvWorker *worker, const FpvRegion *region, uint64_t offset, size_t size,
                        Damage damage)
{
    if (!fpv_region_shadow(region) || offset > region->size_bytes || size > region->size_bytes - offset)
        return;
    worker->dependencies.stored_open |= damage.mark == FPV_MARK_OPEN && region->space == FPV_SPACE_GLOBAL;
    const bool is_pending = damage.is_pending && region->space != FPV_SPACE_LOCAL;
    if (is_pending)
        expect_poison(worker);
    fpv_note_stray_marks(worker, region);
    fpv_shadow_will_change(worker, region, offset, size);
    (is_pending ? fpv_shadow_add_pending : fpv_shadow_fill)(fpv_region_shadow(region), offset, size,
                                                            damage.mark);
}

/* In one region, or with number 0 in all. The marks are filled in when the launch ends, and until then loads
 * ask for the poison. */
static void taint_global(FpvWarp *warp, uint64_t number, FpvMark mark)
{
    FpvWorker *worker = fpv_worker(warp);
    FpvRegion *region = fpv_machine_region(warp->block->machine, number);
    if ((number && !(region && fpv_region_shadow(region))) ||
        GPOINTER_TO_UINT(g_hash_table_lookup(worker->poisoned, region)) >= mark)
        return;
    g_hash_table_insert(worker->poisoned, region, GUINT_TO_POINTER(mark));
    fpv_note_stray_marks(worker, region);
    worker->may_meet_poison = true;
    worker->dependencies.stored_open |= mark == FPV_MARK_OPEN;
    if (region)
        fpv_undo_list(warp->block->machine->undo, region);
    __atomic_fetch_or(region ? &fpv_region_shadow(region)->poison : &worker->reals->poison, mark,
                      __ATOMIC_RELAXED);
}

/* The word at an address among the parameters, or 0. */
static uint64_t parameter_at(const FpvMachine *machine, uint64_t address, size_t size)
{
    const FpvRegion *parameters = machine->regions[FPV_REGION_PARAMETERS];
    const uint64_t offset = address - fpv_region_start(FPV_REGION_PARAMETERS);
    const bool is_inside = offset < parameters->size_bytes && size <= parameters->size_bytes - offset;
    return is_inside ? fpv_read_bytes(parameters->data + offset, size) : 0;
}

/* The region that a store's address is in, or 0 if that is not known. */
static uint64_t target_region(const FpvMachine *machine, const FpvStep *step)
{
    const FpvSpace space = step->instruction->space;
    if (space == FPV_SPACE_SHARED || space == FPV_SPACE_LOCAL)
        return fpv_window(space) >> FPV_REGION_SHIFT;
    uint64_t base = fpv_access_base(fpv_plan(step));
    if (base >> FPV_REGION_SHIFT == FPV_REGION_PARAMETERS)
        base = parameter_at(machine, base, sizeof base);
    const FpvRegion *placed = fpv_is_placed(base) ? fpv_machine_region_near(machine, base) : NULL;
    return placed ? placed->number : base == FPV_ANY_BASE ? 0 : base >> FPV_REGION_SHIFT;
}

typedef struct {
    const FpvRegion *region;
    size_t offset;
    FpvMark mark;
    uint64_t author;
} PossibleByte;

/* A thread between two meetings. */
static uint64_t author_of(const FpvWarp *warp, unsigned lane)
{
    return (uint64_t)fpv_worker(warp)->meetings << 32 | (warp->index * FPV_WARP_SIZE + lane);
}

static void note_possible_store(const FpvWarp *warp, unsigned lane, const FpvRegion *region, size_t offset,
                                unsigned size, FpvMark mark)
{
    if (!fpv_region_shadow(region) || region->space == FPV_SPACE_LOCAL)
        return;
    FpvWorker *worker = fpv_worker(warp);
    worker->may_meet_poison = true;
    for (size_t at = offset; at < MIN(offset + size, region->size_bytes); at++) {
        const PossibleByte byte = { region, at, mark, author_of(warp, lane) };
        g_hash_table_insert(worker->possible_bytes, region->data + at, g_memdup2(&byte, sizeof byte));
    }
}

/* The mark of another thread's possible store to a byte, with which this one's would race, or else plain. */
static FpvMark rival_mark(const FpvWarp *warp, unsigned lane, const uint8_t *place)
{
    const PossibleByte *byte = g_hash_table_lookup(fpv_worker(warp)->possible_bytes, place);
    const uint64_t author = author_of(warp, lane);
    return byte && byte->author != author && byte->author >> 32 == author >> 32 ? byte->mark : FPV_MARK_PLAIN;
}

bool fpv_is_contested(const FpvWarp *warp, unsigned lane, const FpvRegion *region, size_t offset,
                      unsigned size)
{
    for (size_t at = offset; g_hash_table_size(fpv_worker(warp)->possible_bytes) && at < offset + size;
         at++) {
        if (rival_mark(warp, lane, region->data + at))
            return true;
    }
    return false;
}

void fpv_taint_spot(const FpvWarp *warp, unsigned lane, const FpvRegion *region, size_t offset, unsigned size,
                    bool is_settled)
{
    FpvWorker *worker = fpv_worker(warp);
    taint_bytes(worker, region, offset, size, (Damage){ FPV_MARK_OPEN, false });
    if (!is_settled)
        note_possible_store(warp, lane, region, offset, size, FPV_MARK_OPEN);
    for (size_t at = offset; is_settled && g_hash_table_size(worker->possible_bytes) && at < offset + size;
         at++)
        g_hash_table_remove(worker->possible_bytes, region->data + at);
}

FpvTaint fpv_overwrite_possible_stores(FpvWarp *warp, const FpvStep *step, const FpvAccess *access,
                                       FpvTaint taint)
{
    GHashTable *possible = fpv_worker(warp)->possible_bytes;
    fpv_previews_note_store(warp, access, step->access_bytes);
    FPV_EACH_LANE(lane,
                  access->region && g_hash_table_size(possible) ? access->lanes & ~taint.undecided : 0) {
        for (unsigned at = 0; at < step->access_bytes; at++) {
            const FpvMark mark = rival_mark(warp, lane, fpv_access_bytes(access, lane) + at);
            if (mark)
                taint = fpv_taint_union(taint, fpv_taint_of(mark, fpv_lane_bit(lane)));
            else
                g_hash_table_remove(possible, fpv_access_bytes(access, lane) + at);
        }
    }
    return taint;
}

gboolean fpv_leave_possible_store(G_GNUC_UNUSED void *place, void *entry, void *worker)
{
    const PossibleByte *byte = entry;
    if (byte->region->space == FPV_SPACE_GLOBAL)
        taint_bytes(worker, byte->region, byte->offset, 1, (Damage){ byte->mark, .is_pending = true });
    return TRUE;
}

FpvRegion *fpv_region_at(size_t *offset, const FpvWarp *warp, FpvSpace space, unsigned lane, uint64_t address)
{
    const FpvBlock *block = warp->block;
    const uint64_t number = space == FPV_SPACE_SHARED  ? FPV_REGION_SHARED_WINDOW
                            : space == FPV_SPACE_LOCAL ? FPV_REGION_LOCAL_WINDOW
                                                       : address >> FPV_REGION_SHIFT;
    FpvRegion *region = NULL;
    if (number == FPV_REGION_SHARED_WINDOW) {
        uint64_t origin = 0;
        region = fpv_shared_region(&origin, block, (uint32_t)address);
        *offset = region ? (uint32_t)address - origin : 0;
    } else if (number == FPV_REGION_LOCAL_WINDOW) {
        const size_t lane_bytes = warp->local.size_bytes / FPV_WARP_SIZE;
        const size_t stored_at =
            fpv_program_local_offset(block->code->program, fpv_low_bits(address, FPV_REGION_SHIFT));
        region = stored_at < lane_bytes ? &block->warps[warp->index].local : NULL;
        *offset = lane * lane_bytes + stored_at;
    } else {
        region = fpv_machine_region_near(block->machine, address);
        *offset = region ? address - region->address : 0;
    }
    return region;
}

static void taint_address(FpvWarp *warp, const FpvStep *step, unsigned lane, uint64_t address, Damage damage)
{
    size_t offset = 0;
    const FpvRegion *region = fpv_region_at(&offset, warp, step->instruction->space, lane, address);
    if (!region)
        return;
    taint_bytes(fpv_worker(warp), region, offset, step->access_bytes, damage);
    if (step->instruction->opcode == FPV_OP_ST)
        note_possible_store(warp, lane, region, offset, step->access_bytes, damage.mark);
}

/* For the lanes, which it returns, whose address is known in every world. */
static FpvLanes taint_each_address(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const FpvShadowRegister *address = fpv_source_shadow(warp, step, 0);
    lanes &= fpv_listed(address) & ~fpv_warp_shadow(warp)->lost.undecided;
    if (!lanes)
        return 0;
    FPV_EACH_WORLD(index, having, address->worlds, lanes)
        lanes &= ~having | (address->worlds->at[index].known & ~address->worlds->at[index].whole);
    FPV_EACH_WORLD(index, having, address->worlds, lanes) {
        FPV_EACH_LANE(lane, having)
            taint_address(warp, step, lane,
                          address->worlds->at[index].bits[lane] + (uint64_t)step->instruction->offset,
                          damage_of(step, NULL, FPV_MARK_OPEN));
    }
    return lanes;
}

void fpv_taint_anywhere(FpvWarp *warp, const FpvStep *step, const FpvChoice *choice, FpvTaint taint)
{
    if (!choice) {
        taint = fpv_taint_within(taint, ~fpv_previews_lanes(warp));
        taint = fpv_taint_within(taint, ~taint_each_address(warp, step, taint.undecided & ~taint.hopeless));
    }
    if (!taint.undecided)
        return;
    fpv_worker(warp)->room->blind_stores++;
    const Damage damage = damage_of(step, choice, fpv_taint_mark(taint, FPV_EVERY_LANE));
    const uint64_t region = target_region(warp->block->machine, step);
    const bool is_anywhere = region == 0 && step->instruction->space == FPV_SPACE_GENERIC;
    const size_t lane_bytes = warp->local.size_bytes / FPV_WARP_SIZE;
    const bool reaches_shared = is_anywhere || region == FPV_REGION_SHARED_WINDOW;
    FPV_EACH_IN_CLUSTER(block, warp->block)
        for (unsigned slot = 0; reaches_shared && slot < block->shared_count; slot++)
            taint_bytes(fpv_worker(warp), &block->shared[slot], 0, block->shared[slot].size_bytes, damage);
    FPV_EACH_LANE(lane, is_anywhere || region == FPV_REGION_LOCAL_WINDOW ? taint.undecided : 0)
        taint_bytes(fpv_worker(warp), &warp->local, lane * lane_bytes, lane_bytes, damage);
    taint_global(warp, region, damage.mark);
}

/* Runs address arithmetic ahead of time, on a copy of the warp. */
typedef struct {
    const FpvWarp *warp;
    FpvWarp copy;
    const FpvChoice *choice;
    FpvLanes lanes; /* for which it has gone well so far */
} Forecast;

static bool is_arithmetic(const FpvStep *step)
{
    return fpv_op_has(step->instruction->opcode, FPV_PURE) && step->instruction->destination_count == 1 &&
           step->instruction->source_count <= 3 && !fpv_plan(step)->part_count && fpv_has_bits(step);
}

/* Leaves in the copy's register what a source will hold when its step runs. */
static void forecast_source(Forecast *forecast, const FpvStep *step, unsigned source, unsigned depth)
{
    const FpvWeb *web = fpv_plan(step)->sources[source];
    if (!web || !forecast->lanes)
        return;
    if (!forecast->choice || !fpv_is_written_within(web, forecast->choice->controls)) {
        memcpy(forecast->copy.registers + step->sources[source],
               forecast->warp->registers + step->sources[source],
               fpv_slot_bytes(step->instruction->sources[source].bits));
        forecast->lanes &= ~fpv_not_plain(fpv_source_shadow(forecast->warp, step, source));
        return;
    }
    const FpvPlan *only = fpv_only_writer(web);
    const FpvStep *writer = only ? &forecast->warp->block->code->steps[only->index] : NULL;
    const uint64_t parameter = writer ? fpv_loaded_parameter(writer->instruction) : 0;
    if (parameter) {
        const uint64_t word = parameter_at(forecast->warp->block->machine, parameter, writer->access_bytes);
        FPV_ALL_LANES(lane)
            fpv_set_destination(&forecast->copy, writer, 0, lane, word);
        return;
    }
    if (!writer || !is_arithmetic(writer) || depth == MAX_ADDRESS_DEPTH) {
        forecast->lanes = 0;
        return;
    }
    /* Working out one operand may overwrite the register of another. */
    uint64_t operands[3][FPV_WARP_SIZE];
    const FpvOperand *sources = writer->instruction->sources;
    for (unsigned index = 0; index < writer->instruction->source_count; index++) {
        forecast_source(forecast, writer, index, depth + 1);
        memcpy(operands[index], forecast->copy.registers + writer->sources[index],
               fpv_slot_bytes(sources[index].bits));
    }
    for (unsigned index = 0; index < writer->instruction->source_count; index++)
        memcpy(forecast->copy.registers + writer->sources[index], operands[index],
               fpv_slot_bytes(sources[index].bits));
    if (forecast->lanes)
        fpv_run_bits(&forecast->copy, writer, forecast->lanes);
}

void fpv_taint_store(FpvWarp *warp, const FpvStep *step, const FpvChoice *choice, FpvTaint taint)
{
    if (step->instruction->opcode != FPV_OP_ST && step->instruction->opcode != FPV_OP_ATOM)
        return;
    const FpvCode *code = warp->block->code;
    Forecast forecast = { warp, *warp, choice, taint.undecided };
    forecast.copy.registers = g_aligned_alloc(1, code->register_bytes, 64);
    memcpy(forecast.copy.registers, warp->registers, code->register_bytes);
    forecast_source(&forecast, step, 0, 0);
    FPV_EACH_LANE(lane, forecast.lanes)
        taint_address(warp, step, lane,
                      fpv_source(&forecast.copy, step, 0, lane) + (uint64_t)step->instruction->offset,
                      damage_of(step, choice, fpv_taint_mark(taint, fpv_lane_bit(lane))));
    g_aligned_free(forecast.copy.registers);
    fpv_taint_anywhere(warp, step, choice, fpv_taint_within(taint, ~forecast.lanes));
}

void fpv_taint_controlled(FpvWarp *warp, const FpvChoice *choice, FpvTaint taint)
{
    const FpvCode *code = warp->block->code;
    const FpvFlatCode *flat = fpv_exact_code(code)->analysis->flat;
    for (unsigned node = 0; node < flat->end_node; node++) {
        for (unsigned index = flat->starts[node]; choice->controls[node] && index < flat->starts[node + 1];
             index++)
            fpv_taint_store(warp, &code->steps[index], choice, taint);
    }
}
