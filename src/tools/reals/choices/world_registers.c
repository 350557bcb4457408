/* Listed values in registers, and stand-ins for a warp. */
#include "tools/reals/choices/worlds.h"

FpvHolder fpv_source_holder(const FpvWarp *warp, const FpvStep *step, unsigned source)
{
    return (FpvHolder){ warp->registers + step->sources[source], step->instruction->sources[source].bits,
                        fpv_source_shadow(warp, step, source) };
}

FpvHolder fpv_destination_holder(const FpvWarp *warp, const FpvStep *step, unsigned destination)
{
    return (FpvHolder){ warp->registers + step->destinations[destination],
                        step->instruction->destinations[destination].bits,
                        fpv_destination_shadow(warp, step, destination) };
}

FpvHolder fpv_web_holder(const FpvWarp *warp, const FpvWeb *web)
{
    const FpvCode *code = warp->block->code;
    return (FpvHolder){ warp->registers + code->register_slots[web->number],
                        g_array_index(code->program->register_bits, uint8_t, web->number),
                        &fpv_warp_shadow(warp)->registers[fpv_shadow_register(web)] };
}

void fpv_world_take(const FpvWorker *worker, FpvWorld *one, FpvHolder from, FpvLanes lanes)
{
    FPV_EACH_LANE(lane, lanes)
        one->bits[lane] = from.width == 1    ? *(const FpvLanes *)from.bits >> lane & 1
                          : from.width == 64 ? ((const uint64_t *)from.bits)[lane]
                                             : ((const uint32_t *)from.bits)[lane];
    const FpvShadowRegister *shadow = from.shadow;
    one->whole &= ~lanes;
    const FpvLanes whole = !one->whole || one->type == shadow->type ? shadow->whole & lanes : 0;
    one->known = (one->known & ~lanes) | (lanes & ~fpv_not_plain(shadow)) | whole;
    if (!whole)
        return;
    one->whole |= whole;
    one->type = shadow->type;
    fpv_row_copy(worker->tier, fpv_world_row(worker, one), (FpvInput){ .row = shadow->row }, whole);
}

void fpv_world_put(FpvWorker *worker, const FpvWorld *one, FpvHolder to, FpvLanes lanes)
{
    const FpvLanes known = lanes & one->known;
    if (to.width == 1)
        *(FpvLanes *)to.bits = (*(FpvLanes *)to.bits & ~known) | fpv_world_truth(one, known);
    FPV_EACH_LANE(lane, to.width == 64 ? known : 0)
        ((uint64_t *)to.bits)[lane] = one->bits[lane];
    FPV_EACH_LANE(lane, to.width > 1 && to.width < 64 ? known : 0)
        ((uint32_t *)to.bits)[lane] = (uint32_t)one->bits[lane];
    fpv_set_taint(to.shadow, lanes, fpv_taint_of(FPV_MARK_OPEN, ~known));
    fpv_copy_whole(worker, to.shadow, one->type, lanes, one->row, one->whole & known);
}

void fpv_worlds_take(FpvWorlds *worlds, FpvHolder from, FpvLanes lanes)
{
    const FpvLanes listed = fpv_listed(from.shadow) & lanes;
    fpv_worlds_forget(worlds, lanes);
    fpv_world_take(worlds->worker, worlds->at, from, lanes & ~listed);
    if (listed)
        fpv_worlds_copy(worlds, from.shadow->worlds, listed);
}

void fpv_worlds_take_truth(FpvWorlds *worlds, FpvHolder from, FpvLanes lanes)
{
    fpv_worlds_take(worlds, from, lanes);
    const FpvLanes vague = lanes & ~fpv_worlds_known(worlds, lanes) & ~from.shadow->taint.hopeless;
    if (!vague)
        return;
    fpv_worlds_ask_truth(worlds, *(const FpvLanes *)from.bits, vague);
    fpv_worlds_put(worlds, from, vague);
}

static void follow_first_world(const FpvWorlds *worlds, FpvHolder to, FpvLanes lanes)
{
    if (to.width == 1 && worlds->worker->tier->estimates)
        *(FpvLanes *)to.bits = (*(FpvLanes *)to.bits & ~lanes) | fpv_world_truth(worlds->at, lanes);
}

void fpv_worlds_put(const FpvWorlds *worlds, FpvHolder to, FpvLanes lanes)
{
    const FpvLanes listed = fpv_worlds_having(worlds, 1, lanes);
    fpv_world_put(worlds->worker, worlds->at, to, lanes & ~listed);
    follow_first_world(worlds, to, lanes);
    if (!listed)
        return;
    if (!to.shadow->worlds)
        to.shadow->worlds = fpv_worlds_new(worlds->worker);
    fpv_set_taint(to.shadow, listed, fpv_taint_of(FPV_MARK_OPEN, listed));
    fpv_worlds_forget(to.shadow->worlds, ~to.shadow->listed);
    fpv_worlds_copy(to.shadow->worlds, worlds, listed);
    to.shadow->listed |= listed;
}

void fpv_worlds_improve(const FpvWorlds *worlds, FpvHolder to, FpvLanes lanes)
{
    const FpvLanes listed = fpv_worlds_having(worlds, 1, lanes & ~to.shadow->taint.hopeless);
    follow_first_world(worlds, to, lanes);
    fpv_worlds_put(worlds, to, listed | fpv_worlds_decided(worlds, lanes));
}

void fpv_warp_shadow_clear(FpvWarpShadow *shadow)
{
    fpv_previews_drop(shadow);
    for (size_t number = 0; number < shadow->worker->register_count; number++) {
        fpv_row_free(shadow->registers[number].row);
        fpv_shadow_free(shadow->registers[number].pieces);
        fpv_worlds_free(shadow->registers[number].worlds);
    }
    g_free(shadow->registers);
}

static void destroy_stand_in(void *element)
{
    FpvStandIn *stand_in = element;
    fpv_warp_shadow_clear(&stand_in->shadow);
    g_aligned_free(stand_in->warp.registers);
    g_free(stand_in);
}

FpvStandIn *fpv_stand_in_new(const FpvWarp *warp)
{
    FpvWorker *worker = fpv_worker(warp);
    GPtrArray *spare = worker->room->spare_stand_ins;
    if (worker->room->stand_in_tier != worker->tier)
        g_ptr_array_set_size(spare, 0);
    worker->room->stand_in_tier = worker->tier;
    FpvStandIn *stand_in = spare->len ? g_ptr_array_steal_index(spare, spare->len - 1) : NULL;
    if (!stand_in) {
        stand_in = g_new0(FpvStandIn, 1);
        stand_in->warp.registers = g_aligned_alloc0(1, warp->block->code->register_bytes, 64);
        memcpy(stand_in->warp.registers, warp->registers, warp->block->code->fixed_bytes);
        stand_in->shadow.worker = worker;
        stand_in->shadow.registers = g_new0(FpvShadowRegister, worker->register_count);
    }
    uint8_t *registers = stand_in->warp.registers;
    stand_in->warp = *warp;
    stand_in->warp.registers = registers;
    stand_in->warp.extra = &stand_in->shadow;
    return stand_in;
}

void fpv_stand_in_free(FpvStandIn *stand_in)
{
    g_ptr_array_add(stand_in->shadow.worker->room->spare_stand_ins, stand_in);
}

static void destroy_worlds(void *element)
{
    FpvWorlds *worlds = element;
    for (FpvWorld *one = worlds->at; one < worlds->at + FPV_MAX_WORLDS; one++)
        fpv_row_free(one->row);
    g_free(worlds);
}

FpvWorldRoom *fpv_world_room_new(void)
{
    FpvWorldRoom *room = g_new0(FpvWorldRoom, 1);
    room->spare_worlds = g_ptr_array_new_with_free_func(destroy_worlds);
    room->spare_stand_ins = g_ptr_array_new_with_free_func(destroy_stand_in);
    return room;
}

void fpv_world_room_free(FpvWorldRoom *room)
{
    g_ptr_array_unref(room->spare_stand_ins);
    g_ptr_array_unref(room->spare_worlds);
    g_free(room);
}
