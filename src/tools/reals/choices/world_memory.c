/* Listed values in memory, and accesses on a side of a choice that a lane may not take. */
#include "num/integer.h"
#include "tools/reals/choices/world_table.h"
#include "tools/reals/handlers.h"

bool fpv_is_simple_access(const FpvStep *step)
{
    const FpvInstruction *access = step->instruction;
    return (access->opcode == FPV_OP_LD || access->opcode == FPV_OP_ST) && !fpv_is_strong_access(access) &&
           !fpv_plan(step)->marks_floats;
}

/* Zero stored over part of a float may be a rounding of it: see fpv_exact_clear. */
static bool clears_part_of_float(const FpvWarp *warp, const FpvStep *step, const FpvRegion *region)
{
    const FpvType held =
        fpv_plan(step)->clears_bytes ? fpv_loaded_float_type(warp, step, region) : FPV_TYPE_COUNT;
    return held != FPV_TYPE_COUNT && fpv_types[held].size_bytes > step->access_bytes;
}

/* The region in which all of a lane's access lies, or NULL. */
static FpvRegion *resolve(size_t *offset, const FpvWarp *warp, const FpvStep *step, unsigned lane,
                          uint64_t address)
{
    const FpvInstruction *access = step->instruction;
    address = fpv_low_bits(address + (uint64_t)access->offset, access->sources[0].bits);
    FpvRegion *region = fpv_region_at(offset, warp, access->space, lane, address);
    const bool is_inside = region && *offset <= region->size_bytes &&
                           step->access_bytes <= region->size_bytes - *offset && *offset <= UINT32_MAX;
    return is_inside && address % step->access_bytes == 0 ? region : NULL;
}

/* The lanes with one plain address in all worlds where the guard holds. */
static FpvLanes find_addresses(uint64_t addresses[], const FpvWarp *warp, const FpvStep *step,
                               const FpvWorlds *guard, FpvLanes lanes)
{
    g_autoptr(FpvWorlds) address = fpv_worlds_new(fpv_worker(warp));
    g_autoptr(FpvWorlds) frame = fpv_worlds_new(fpv_worker(warp));
    fpv_worlds_take(address, fpv_source_holder(warp, step, 0), lanes);
    fpv_worlds_add_questions(frame, address, lanes);
    if (guard)
        fpv_worlds_add_questions(frame, guard, lanes);
    FpvLanes found = 0, failed = 0;
    FpvWorld *one = &frame->at[0], *truth = &frame->at[1];
    FPV_EACH_WORLD(index, having, frame, lanes) {
        fpv_worlds_pick(one, address, frame, index, having);
        if (guard)
            fpv_worlds_pick(truth, guard, frame, index, having);
        const FpvLanes runs = guard ? fpv_world_truth(truth, having) | (having & ~truth->known) : having;
        failed |= runs & (~one->known | one->whole);
        FPV_EACH_LANE(lane, runs) {
            failed |= addresses[lane] != one->bits[lane] ? found & fpv_lane_bit(lane) : 0;
            addresses[lane] = one->bits[lane];
        }
        found |= runs;
    }
    return found & ~failed;
}

FpvSpot fpv_locate(const FpvWarp *warp, const FpvStep *step, const FpvWorlds *guard, FpvLanes lanes)
{
    uint64_t addresses[FPV_WARP_SIZE] = { 0 };
    FpvSpot spot = { .size = step->access_bytes / fpv_element_count(step->instruction) };
    FpvAccess access = { 0 };
    lanes = find_addresses(addresses, warp, step, guard, lanes);
    FPV_EACH_LANE(lane, lanes) {
        FpvRegion *region = resolve(&spot.offset[lane], warp, step, lane, addresses[lane]);
        if (!region || (access.region && access.region != region) || clears_part_of_float(warp, step, region))
            continue;
        access.region = spot.region = region;
        access.offset[lane] = (uint32_t)spot.offset[lane];
        access.lanes |= fpv_lane_bit(lane);
    }
    if (access.lanes && (step->instruction->opcode == FPV_OP_LD || fpv_region_shadow(spot.region)))
        spot.lanes = access.lanes & ~fpv_access_taint(warp, step, &access, (FpvTaint){ 0 }).undecided;
    return spot;
}

void fpv_spot_advance(FpvSpot *spot)
{
    FPV_EACH_LANE(lane, spot->lanes)
        spot->offset[lane] += spot->size;
}

static bool is_listed(FpvWorker *worker, const FpvSpot *spot, unsigned lane)
{
    FpvBytes bytes = { 0 };
    fpv_shadow_read(&bytes, &worker->pool, fpv_region_shadow(spot->region), spot->offset[lane], spot->size);
    return fpv_bytes_are_listed(&bytes, spot->size);
}

static void load_lane(FpvWorlds *worlds, const FpvSpot *spot, unsigned lane)
{
    FpvWorker *worker = worlds->worker;
    FpvWorld *one = worlds->at;
    const uint8_t *data = spot->region->data + spot->offset[lane];
    FpvBytes bytes = fpv_memory_read(worker, spot->region, spot->offset[lane], spot->size);
    one->bits[lane] = bytes.bits = fpv_read_bytes(data, spot->size);
    const FpvMark worst = fpv_bytes_worst(&bytes, 0, spot->size);
    if (worst == FPV_MARK_OPEN && is_listed(worker, spot, lane))
        fpv_world_table_find(worker->reals->world_table, worlds, lane, data, spot->size);
    if (!worst)
        one->known |= fpv_lane_bit(lane);
    if (!fpv_mark_is_real(worst))
        return;
    const FpvType type = fpv_mark_type(worst);
    const FpvReal *value = fpv_types[type].size_bytes == spot->size ? fpv_bytes_whole(&bytes, 0, type) : NULL;
    if (!value || (one->whole && one->type != type))
        return;
    fpv_row_put(worker->tier, fpv_world_row(worker, one), lane, value);
    one->type = type;
    one->known |= fpv_lane_bit(lane);
    one->whole |= fpv_lane_bit(lane);
}

void fpv_worlds_load(FpvWorlds *worlds, const FpvSpot *spot, FpvLanes lanes)
{
    fpv_worlds_forget(worlds, lanes);
    FPV_EACH_LANE(lane, lanes)
        load_lane(worlds, spot, lane);
    fpv_worlds_simplify(worlds, FPV_TYPE_COUNT, lanes);
}

static FpvClearing *clearing_slot(const FpvWorker *worker, uint64_t address)
{
    return &worker->room->clearings[(address >> (fpv_is_placed(address) ? FPV_LOT_SHIFT : FPV_REGION_SHIFT)) %
                                    FPV_CLEARED_REGIONS][address / sizeof(float) % FPV_CLEARED_WORDS];
}

void fpv_note_clearing(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const FpvWorker *worker = fpv_worker(warp);
    lanes &= ~fpv_warp_shadow(warp)->lost.undecided & ~fpv_not_plain(fpv_source_shadow(warp, step, 0));
    FPV_EACH_LANE(lane, lanes) {
        const uint64_t address = fpv_source(warp, step, 0, lane) + (uint64_t)step->instruction->offset;
        *clearing_slot(worker, address) = (FpvClearing){ address, worker->room->blocks, step->access_bytes };
    }
}

static bool was_cleared(const FpvWorker *worker, const FpvSpot *spot, unsigned lane)
{
    const uint64_t address = spot->region->address + spot->offset[lane];
    const FpvClearing *last = clearing_slot(worker, address);
    return last->address == address && last->block == worker->room->blocks && last->size >= spot->size;
}

/* A plain zero in memory that starts unset may be no value at all, unless this block has put it there. */
void fpv_worlds_load_unstored(FpvWorlds *worlds, const FpvSpot *spot, FpvLanes lanes)
{
    fpv_worlds_load(worlds, spot, lanes);
    if (!lanes)
        return;
    const FpvBuffer *buffer = spot->region->space == FPV_SPACE_GLOBAL
                                  ? fpv_region_buffer(worlds->worker->block->machine, spot->region)
                                  : NULL;
    if (!buffer || buffer->role != FPV_ROLE_OUT)
        return;
    FpvLanes blank = 0;
    FPV_EACH_LANE(lane, fpv_worlds_decided(worlds, lanes) & ~worlds->at->whole)
        blank |= (FpvLanes)(worlds->at->bits[lane] == 0 && !was_cleared(worlds->worker, spot, lane)) << lane;
    fpv_worlds_forget(worlds, blank);
}

/* A real value does not outlast a change of width. */
static void resize(FpvWorlds *worlds, unsigned size, bool is_signed, unsigned width, FpvLanes lanes)
{
    FPV_EACH_WORLD(index, having, worlds, lanes) {
        FpvWorld *one = &worlds->at[index];
        const FpvLanes cut = one->whole && fpv_type_bits(one->type) != width ? one->whole & having : 0;
        one->known &= ~cut;
        one->whole &= ~cut;
        FPV_EACH_LANE(lane, having) {
            const unsigned spare = 64 - 8 * size;
            const uint64_t top = one->bits[lane] << spare;
            one->bits[lane] =
                fpv_low_bits(is_signed ? (uint64_t)((int64_t)top >> spare) : top >> spare, width);
        }
    }
}

void fpv_worlds_narrow(FpvWorlds *worlds, unsigned size, FpvLanes lanes)
{
    resize(worlds, size, false, 8 * size, lanes);
}

void fpv_worlds_widen(FpvWorlds *worlds, const FpvStep *load, unsigned element, FpvLanes lanes)
{
    const FpvInstruction *instruction = load->instruction;
    const FpvTypeInfo *type = &fpv_types[instruction->type];
    resize(worlds, load->access_bytes / instruction->destination_count, type->is_signed && !type->is_float,
           instruction->destinations[element].bits, lanes);
}

void fpv_peek(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    FpvSpot spot = fpv_locate(warp, step, NULL, lanes);
    for (unsigned element = 0; element < step->instruction->destination_count; element++) {
        g_autoptr(FpvWorlds) worlds = fpv_worlds_new(fpv_worker(warp));
        fpv_worlds_load(worlds, &spot, spot.lanes);
        fpv_worlds_widen(worlds, step, element, spot.lanes);
        fpv_worlds_put(worlds, fpv_destination_holder(warp, step, element), lanes);
        fpv_spot_advance(&spot);
    }
}

static FpvSpot spot_of(const FpvStep *step, const FpvAccess *access, unsigned element, FpvLanes lanes)
{
    FpvSpot spot = { access->region, .size = step->access_bytes / fpv_element_count(step->instruction),
                     lanes };
    FPV_EACH_LANE(lane, lanes)
        spot.offset[lane] = access->start + access->offset[lane] + (size_t)element * spot.size;
    return spot;
}

void fpv_load_listed(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, unsigned element,
                     FpvLanes lanes)
{
    FpvWorker *worker = fpv_worker(warp);
    const FpvSpot spot = spot_of(step, access, element, lanes);
    FpvLanes listed = 0;
    FPV_EACH_LANE(lane, fpv_is_simple_access(step) ? lanes : 0)
        listed |= (FpvLanes)is_listed(worker, &spot, lane) << lane;
    if (!listed)
        return;
    g_autoptr(FpvWorlds) worlds = fpv_worlds_new(worker);
    fpv_worlds_load(worlds, &spot, listed);
    fpv_worlds_widen(worlds, step, element, listed);
    fpv_worlds_improve(worlds, fpv_destination_holder(warp, step, element), listed);
}

static void write_decided(FpvWorker *worker, const FpvSpot *spot, const FpvWorld *one, unsigned lane)
{
    FpvBytes bytes = { .bits = one->bits[lane] };
    if (one->whole >> lane & 1)
        fpv_bytes_set_real(&bytes, 0, one->type, fpv_lane_value(worker, one->row, lane));
    fpv_note_stray_marks(worker, spot->region);
    fpv_shadow_will_change(worker, spot->region, spot->offset[lane], spot->size);
    memcpy(spot->region->data + spot->offset[lane], &bytes.bits, spot->size);
    fpv_memory_write(worker, spot->region, spot->offset[lane], spot->size, &bytes);
}

/* Bytes that are open already become decided or listed, where the worlds allow. */
static void improve_memory(const FpvWorlds *worlds, const FpvSpot *spot, FpvLanes lanes)
{
    FpvWorker *worker = worlds->worker;
    const FpvBytes listed = fpv_bytes_marked(0, FPV_MARK_LISTED, spot->size);
    FPV_EACH_LANE(lane, fpv_worlds_decided(worlds, lanes))
        write_decided(worker, spot, worlds->at, lane);
    FPV_EACH_LANE(lane, fpv_worlds_having(worlds, 1, lanes)) {
        if (fpv_world_table_add(worker->reals->world_table, spot->region->data + spot->offset[lane],
                                spot->size, worlds, lane, worker->block->machine->launch_number))
            fpv_memory_write(worker, spot->region, spot->offset[lane], spot->size, &listed);
    }
}

void fpv_store_listed(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, unsigned element,
                      FpvLanes lanes)
{
    const FpvSpot spot = spot_of(step, access, element, lanes);
    /* Of lanes that share an address, the last one's store stands. */
    FPV_EACH_LANE(lane, lanes) {
        FPV_EACH_LANE(other, access->lanes & ~fpv_lane_bit(lane))
            lanes &= access->offset[other] == access->offset[lane] ? ~fpv_lane_bit(lane) : FPV_EVERY_LANE;
    }
    if (!fpv_is_simple_access(step))
        return;
    g_autoptr(FpvWorlds) worlds = fpv_worlds_new(fpv_worker(warp));
    fpv_worlds_take(worlds, fpv_source_holder(warp, step, 1 + element), lanes);
    fpv_worlds_narrow(worlds, spot.size, lanes);
    fpv_worlds_simplify(worlds, FPV_TYPE_COUNT, lanes);
    improve_memory(worlds, &spot, lanes);
}

/* Where the lane may leave the spot alone, another thread may have written it since it was looked at. */
static void allow_for_others(FpvPossibleStore *store, FpvLanes lanes)
{
    g_autoptr(FpvWorlds) now = fpv_worlds_new(store->content->worker);
    fpv_worlds_load(now, &store->spot, lanes);
    fpv_worlds_forget(store->content, lanes & ~fpv_worlds_alike(now, store->before, lanes));
}

void fpv_commit_store(FpvWarp *warp, FpvPossibleStore *store, FpvLanes lanes)
{
    const FpvSpot *spot = &store->spot;
    FPV_EACH_LANE(lane, lanes & spot->lanes) {
        const FpvLanes bit = fpv_lane_bit(lane);
        if (bit & ~store->certain & ~store->made)
            allow_for_others(store, bit);
        const bool is_contested = fpv_is_contested(warp, lane, spot->region, spot->offset[lane], spot->size);
        const bool is_settled = !is_contested && fpv_worlds_known(store->content, bit) &&
                                (store->certain & bit || fpv_worlds_decided(store->content, bit));
        fpv_taint_spot(warp, lane, spot->region, spot->offset[lane], spot->size, is_settled);
        improve_memory(store->content, spot, is_contested ? 0 : bit);
    }
}

void fpv_possible_store_clear(FpvPossibleStore *store)
{
    fpv_worlds_free(store->content);
    fpv_worlds_free(store->before);
}
