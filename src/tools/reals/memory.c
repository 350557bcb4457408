/* Shadows follow the bits that loads and stores have moved. */
#include "emu/undo.h"
#include "tools/reals/choices/worlds.h"
#include "tools/reals/handlers.h"
#include "tools/reals/shadow_runs.h"

FpvBytes fpv_memory_read(FpvWorker *worker, const FpvRegion *region, size_t offset, unsigned size)
{
    FpvBytes bytes = { 0 };
    if (!fpv_shadow_is_used(fpv_region_shadow(region)))
        return bytes;
    fpv_shadow_read(&bytes, &worker->pool, fpv_region_shadow(region), offset, size);
    for (unsigned byte = 0; byte < size; byte++)
        bytes.marks[byte] = bytes.marks[byte] == FPV_MARK_LISTED ? FPV_MARK_OPEN : bytes.marks[byte];
    for (unsigned byte = 0; fpv_passes_between_blocks(worker, region) && byte < size; byte++) {
        if (fpv_mark_is_real(bytes.marks[byte]) && bytes.values[byte]->ball.radius != 0)
            fpv_dependencies_read(&worker->dependencies, bytes.values[byte]->origin);
    }
    return bytes;
}

void fpv_note_stray_marks(const FpvWorker *worker, const FpvRegion *region)
{
    if (!region || region->space == FPV_SPACE_GLOBAL)
        __atomic_store_n(&worker->reals->has_stray_marks, true, __ATOMIC_RELAXED);
}

/* A value that the range cuts through changes on both sides of it. */
void fpv_shadow_will_change(const FpvWorker *worker, const FpvRegion *region, size_t offset, size_t size)
{
    const size_t first = offset - MIN(offset, sizeof(uint64_t) - 1);
    fpv_will_change(worker->block, (FpvRegion *)region, first,
                    MIN(offset + size + 1, region->size_bytes) - first);
}

void fpv_memory_write(FpvWorker *worker, const FpvRegion *region, size_t offset, unsigned size,
                      const FpvBytes *bytes)
{
    const FpvMark worst = fpv_bytes_worst(bytes, 0, size);
    if (!fpv_region_shadow(region) || (!worst && !fpv_shadow_is_used(fpv_region_shadow(region))))
        return;
    worker->dependencies.stored_open |=
        fpv_passes_between_blocks(worker, region) &&
        (worst == FPV_MARK_LISTED || memchr(bytes->marks, FPV_MARK_OPEN, size));
    fpv_shadow_will_change(worker, region, offset, size);
    fpv_shadow_write(fpv_region_shadow(region), offset, size, bytes, worker->tier,
                     worker->dependencies.block);
}

/* What may have been written anywhere in a global region. Other blocks can see that only if blocks interact.
 */
static FpvMark poison_of(const FpvWarp *warp, const FpvRegion *region)
{
    const FpvWorker *worker = fpv_worker(warp);
    const FpvShadow *shadow = region ? fpv_region_shadow(region) : NULL;
    if (!shadow || region->space != FPV_SPACE_GLOBAL)
        return FPV_MARK_PLAIN;
    if (warp->block->code->blocks_interact)
        return MAX(shadow->poison, worker->reals->poison);
    const unsigned here = GPOINTER_TO_UINT(g_hash_table_lookup(worker->poisoned, region));
    const unsigned anywhere = GPOINTER_TO_UINT(g_hash_table_lookup(worker->poisoned, NULL));
    return (FpvMark)MAX(here, anywhere);
}

static FpvTaint pending_taint(const FpvStep *step, const FpvAccess *access)
{
    const FpvShadow *shadow = access->region ? fpv_region_shadow(access->region) : NULL;
    FpvTaint taint = { 0 };
    FPV_EACH_LANE(lane, shadow && shadow->pending ? access->lanes : 0) {
        const FpvMark mark =
            fpv_shadow_pending(shadow, access->start + access->offset[lane], step->access_bytes);
        taint = fpv_taint_union(taint, fpv_taint_of(mark, fpv_lane_bit(lane)));
    }
    return taint;
}

/* A fault may go away with more precision if it is at a guessed address or on a guessed path, or in memory
 * that a thread on one may have been meant to write. */
static FpvTaint fault_taint(const FpvWorker *worker, const FpvAccess *access, FpvTaint guessed)
{
    const bool is_common = access->region && access->region->space != FPV_SPACE_LOCAL;
    return fpv_taint_of(is_common && worker->has_open_choice ? FPV_MARK_OPEN : FPV_MARK_HOPELESS,
                        access->suspect & ~guessed.undecided);
}

FpvTaint fpv_access_taint(const FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvTaint address)
{
    const FpvWorker *worker = fpv_worker(warp);
    if (worker->mode != FPV_MODE_PROVE)
        return (FpvTaint){ 0 };
    const FpvTaint guessed = fpv_taint_union(address, fpv_warp_shadow(warp)->lost);
    const FpvTaint poisoned = fpv_taint_union(fpv_taint_of(poison_of(warp, access->region), FPV_EVERY_LANE),
                                              pending_taint(step, access));
    return fpv_taint_within(
        fpv_taint_union(fpv_taint_union(guessed, fault_taint(worker, access, guessed)), poisoned),
        access->lanes);
}

/* The float type most likely to fill an element, or FPV_TYPE_COUNT if the register is wider. */
static FpvType likely_type(const FpvInstruction *instruction, const FpvOperand *operand, FpvType latest,
                           unsigned size)
{
    if (operand->bits != 8 * size || size == 1)
        return FPV_TYPE_COUNT;
    if (size == 2)
        return fpv_types[instruction->type].is_float  ? instruction->type
               : fpv_types[latest].size_bytes == size ? latest
                                                      : FPV_F16;
    return size == 4 ? FPV_F32 : FPV_F64;
}

static void set_loaded_bytes(FpvWarp *warp, const FpvStep *step, unsigned element, unsigned lane,
                             FpvBytes bytes, unsigned size)
{
    if (size == fpv_types[step->instruction->type].size_bytes)
        fpv_extend_bytes(&bytes, fpv_worker(warp), step->instruction->type);
    fpv_set_destination_bytes(warp, step, element, lane, &bytes);
}

static void load_element(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, unsigned element,
                         FpvLanes lanes)
{
    FpvWorker *worker = fpv_worker(warp);
    const FpvInstruction *instruction = step->instruction;
    const unsigned size = step->access_bytes / instruction->destination_count;
    const size_t start = access->start + (size_t)element * size;
    FpvShadowRegister *result = fpv_destination_shadow(warp, step, element);
    const FpvType type = likely_type(instruction, &instruction->destinations[element], result->type, size);
    FpvShadowLoad found = { .other = lanes };
    if (type != FPV_TYPE_COUNT) {
        uint32_t origins[FPV_WARP_SIZE];
        FpvRow *row = fpv_claim_row(worker, result, type, access->lanes);
        found = fpv_shadow_load(row, origins, worker->tier, fpv_region_shadow(access->region), start,
                                access->offset, type, lanes);
        result->whole |= found.whole;
        FPV_EACH_LANE(lane, fpv_passes_between_blocks(worker, access->region) ? found.whole : 0) {
            if (row->radius[lane] != 0)
                fpv_dependencies_read(&worker->dependencies, origins[lane]);
        }
    }
    FPV_EACH_LANE(lane, found.other)
        set_loaded_bytes(warp, step, element, lane,
                         fpv_memory_read(worker, access->region, start + access->offset[lane], size), size);
    if (G_UNLIKELY(found.other))
        fpv_load_listed(warp, step, access, element, found.other & (result->taint.undecided | result->mixed));
}

/* A struct is copied with its padding and unused members, so only the bytes never written are undecided. */
static void load_partly_set(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, unsigned lane)
{
    FpvWorker *worker = fpv_worker(warp);
    const unsigned count = step->instruction->destination_count, size = step->access_bytes / count;
    uint32_t unset = fpv_tools_unset_bytes(warp, step, access, lane);
    if (!unset)
        return;
    if (worker->reals->options.trusts_locals && access->region->space == FPV_SPACE_LOCAL)
        unset = 0;
    for (unsigned element = 0; element < count; element++) {
        FpvBytes bytes = fpv_memory_read(worker, access->region, access->offset[lane] + element * size, size);
        for (unsigned byte = 0; byte < size; byte++, unset >>= 1)
            bytes.marks[byte] = unset & 1 ? FPV_MARK_HOPELESS : bytes.marks[byte];
        set_loaded_bytes(warp, step, element, lane, bytes, size);
    }
}

__attribute__((noinline)) void fpv_exact_loaded(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    FpvTaint taint = { 0 };
    FpvLanes faulty = 0;
    if (G_UNLIKELY(!fpv_is_routine(warp, step, access))) {
        const FpvTaint address = fpv_integer_taint(warp, step, 0, access->lanes);
        taint = fpv_access_taint(warp, step, access, address);
        faulty =
            access->suspect & taint.hopeless & ~address.undecided & ~fpv_warp_shadow(warp)->lost.undecided;
    }
    fpv_set_destination_taints(warp, step, access->lanes, taint);
    const bool has_shadow = access->region && fpv_shadow_is_used(fpv_region_shadow(access->region));
    for (unsigned element = 0; has_shadow && element < step->instruction->destination_count; element++) {
        if (fpv_exact_step(step)->destinations[element] != FPV_SINK_REGISTER)
            load_element(warp, step, access, element, access->lanes & ~taint.undecided);
    }
    FPV_EACH_LANE(lane, faulty)
        load_partly_set(warp, step, access, lane);
}

void fpv_exact_loaded_one(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    if (fpv_is_routine(warp, step, access) && !fpv_shadow_is_used(fpv_region_shadow(access->region)))
        fpv_set_taint(fpv_destination_shadow(warp, step, 0), access->lanes, (FpvTaint){ 0 });
    else
        fpv_exact_loaded(warp, step, access);
}

void fpv_exact_loaded_floats(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const unsigned count = step->instruction->destination_count, size = step->access_bytes / count;
    (count == 1 ? fpv_exact_loaded_one : fpv_exact_loaded)(warp, step, access);
    const FpvType type = fpv_loaded_float_type(warp, step, access->region);
    for (unsigned element = 0; type != FPV_TYPE_COUNT && element < count; element++) {
        FPV_EACH_LANE(lane, access->lanes & ~fpv_not_plain(fpv_destination_shadow(warp, step, element))) {
            const size_t offset = access->start + access->offset[lane] + (size_t)element * size;
            set_loaded_bytes(warp, step, element, lane,
                             fpv_typed_memory_read(fpv_worker(warp), access->region, offset, size, type),
                             size);
        }
    }
}

static void store_element(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, unsigned element,
                          FpvTaint taint)
{
    FpvWorker *worker = fpv_worker(warp);
    FpvShadow *shadow = fpv_region_shadow(access->region);
    const unsigned size = step->access_bytes / (step->instruction->source_count - 1);
    const size_t start = access->start + (size_t)element * size;
    const FpvShadowRegister *value = fpv_source_shadow(warp, step, 1 + element);
    const FpvLanes shadowed = fpv_plan(step)->marks_floats
                                  ? access->lanes
                                  : (fpv_not_plain(value) | taint.undecided) & access->lanes;
    FpvLanes whole =
        fpv_types[value->type].size_bytes == size ? value->whole & access->lanes & ~taint.undecided : 0;
    /* The kinds of value are stored one after another, whatever their lanes. An undecided one is left to win.
     */
    const FpvLanes overwritten =
        shadowed && whole != access->lanes
            ? fpv_overwritten_lanes(access) & ~taint.undecided & ~value->taint.undecided
            : 0;
    whole &= ~overwritten;
    FPV_EACH_LANE(lane, fpv_shadow_is_used(shadow) ? access->lanes & ~shadowed : 0)
        fpv_shadow_fill(shadow, start + access->offset[lane], size, FPV_MARK_PLAIN);
    if (whole)
        fpv_shadow_store(shadow, start, access->offset, value->type, value->row, whole, worker->tier,
                         worker->dependencies.block);
    FPV_EACH_LANE(lane, shadowed & ~whole & ~overwritten) {
        const FpvMark mark = fpv_taint_mark(taint, fpv_lane_bit(lane));
        const FpvBytes bytes =
            mark ? fpv_bytes_marked(0, mark, size) : fpv_typed_source_bytes(warp, step, 1 + element, lane);
        fpv_memory_write(worker, access->region, start + access->offset[lane], size, &bytes);
    }
    if (G_UNLIKELY(fpv_listed(value) & access->lanes))
        fpv_store_listed(warp, step, access, element, fpv_listed(value) & access->lanes & ~taint.undecided);
}

void fpv_exact_stored(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    FpvTaint taint = { 0 };
    if (G_UNLIKELY(!fpv_is_routine(warp, step, access))) {
        const FpvTaint address = fpv_integer_taint(warp, step, 0, access->lanes);
        fpv_taint_anywhere(warp, step, NULL, address);
        taint =
            fpv_overwrite_possible_stores(warp, step, access, fpv_access_taint(warp, step, access, address));
    }
    if (!access->region || !fpv_region_shadow(access->region) ||
        (!fpv_shadow_is_used(fpv_region_shadow(access->region)) && !fpv_plan(step)->marks_floats &&
         !((taint.undecided | fpv_shadowed_sources(warp, step)) & access->lanes)))
        return;
    for (unsigned element = 0; element + 1 < step->instruction->source_count; element++)
        store_element(warp, step, access, element, taint);
}

/* What is left of a float stands for all of it, so it is marked while its bits are still there. The address
 * is not resolved as an access, since the checker would then make the store. */
static void mark_before_clearing(FpvWarp *warp, const FpvStep *step, uint64_t address)
{
    const FpvRegion *region = fpv_machine_region_near(warp->block->machine, address);
    const FpvType held = fpv_loaded_float_type(warp, step, region);
    const unsigned size = held == FPV_TYPE_COUNT ? 0 : (unsigned)fpv_types[held].size_bytes;
    if (size <= step->access_bytes || address - region->address >= region->size_bytes)
        return;
    const size_t start = (address - region->address) / size * size;
    const FpvBytes bytes = fpv_typed_memory_read(fpv_worker(warp), region, start, size, held);
    fpv_memory_write(fpv_worker(warp), region, start, size, &bytes);
}

void fpv_exact_clear(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvInstruction *store = step->instruction;
    const FpvLanes lanes = store->space == FPV_SPACE_GLOBAL || store->space == FPV_SPACE_GENERIC ? active : 0;
    fpv_note_clearing(warp, step, lanes);
    FPV_EACH_LANE(lane, lanes)
        mark_before_clearing(warp, step, fpv_source(warp, step, 0, lane) + (uint64_t)store->offset);
    fpv_run_bits(warp, step, active);
}
