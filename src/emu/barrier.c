/* The block's sixteen barriers. As on the GPU, a warp has arrived once its living lanes have. */
#include "emu/control.h"
#include "emu/journal.h"

static bool has_arrived(const FpvBarrierState *barrier, const FpvWarp *warp)
{
    return !(warp->alive & ~barrier->arrived[warp->index]);
}

static void give_reduction(const FpvWarp *warp, const FpvPath *path, const FpvBarrierState *barrier)
{
    const FpvBarrier mode = path->at->instruction->variant;
    const uint64_t result = mode == FPV_BARRIER_POPC  ? barrier->ayes
                            : mode == FPV_BARRIER_AND ? barrier->ayes == barrier->threads
                                                      : barrier->ayes > 0;
    FPV_EACH_LANE(lane, path->lanes)
        fpv_set_destination(warp, path->at, 0, lane, result);
}

static void release(FpvBlock *block, unsigned id)
{
    FpvBarrierState *barrier = &block->control->barriers[id];
    FpvLanes waited[FPV_MAX_WARPS] = { 0 };
    for (FpvWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        for (unsigned index = 0; index < warp->control->path_count; index++) {
            FpvPath *path = &warp->control->paths[index];
            if (path->state != FPV_PATH_AT_BARRIER || path->barrier != id)
                continue;
            if (path->at->instruction->destination_count)
                give_reduction(warp, path, barrier);
            if (!barrier->expected_warps && barrier->threads < block->machine->block_threads)
                fpv_warp_warn(warp, path->at, FPV_TOPIC_OTHER,
                              "some threads of the block end without reaching this barrier; the others do "
                              "not wait for them");
            waited[warp->index] |= path->lanes;
            path->state = FPV_PATH_READY;
            path->at++;
        }
    }
    FPV_TELL_TOOLS(block->machine, barrier, block, id, waited);
    *barrier = (FpvBarrierState){ 0 };
    fpv_cluster_control(block)->vain_tests = 0;
}

static bool is_complete(const FpvBlock *block, const FpvBarrierState *barrier)
{
    unsigned arrived = 0, missing = 0;
    for (const FpvWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        arrived += has_arrived(barrier, warp) && barrier->arrived[warp->index];
        missing += !has_arrived(barrier, warp);
    }
    return barrier->expected_warps ? arrived >= barrier->expected_warps : missing == 0;
}

void fpv_barrier_arrive(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const FpvInstruction *instruction = step->instruction;
    const unsigned lane = (unsigned)__builtin_ctz(lanes);
    const uint32_t id = fpv_words(warp, step->a)[lane], threads = fpv_words(warp, step->b)[lane];
    if (id >= FPV_BARRIER_COUNT || threads % FPV_WARP_SIZE) {
        fpv_warp_fail(warp, step, lane, FPV_ERROR_DEVICE, "there is no barrier %u of %u threads", id,
                      threads);
        return;
    }
    FpvBlock *block = warp->block;
    FpvBarrierState *barrier = &block->control->barriers[id];
    if (!barrier->first)
        barrier->first = step;
    /* By place, since a compiler may copy one call. Numbered barriers are there for warps with other work. */
    if (id == 0 && !threads && barrier->first != step &&
        !fpv_same_place(instruction->place, barrier->first->instruction->place))
        fpv_warp_warn(warp, step, FPV_TOPIC_OTHER,
                      "threads miss this barrier and wait at another one, which a GPU takes for the same");
    barrier->expected_warps = threads / FPV_WARP_SIZE;
    barrier->arrived[warp->index] |= lanes;
    barrier->threads += (unsigned)__builtin_popcount(lanes);
    if (instruction->source_count > 2)
        barrier->ayes += (unsigned)__builtin_popcount(lanes & fpv_source_predicate(warp, step, 2));

    if (instruction->variant == FPV_BARRIER_ARRIVE) {
        fpv_warp_add_path(warp, step + 1, lanes, FPV_PATH_READY);
    } else {
        fpv_warp_add_path(warp, step, lanes, FPV_PATH_AT_BARRIER);
        warp->control->paths[warp->control->path_count - 1].barrier = id;
    }
    if (!threads)
        return;
    FPV_TELL_TOOLS(block->machine, counted_arrival, warp, id, lanes);
    if (is_complete(block, barrier))
        release(block, id);
}

bool fpv_barriers_release(FpvBlock *block)
{
    bool released = false;
    for (unsigned id = 0; id < FPV_BARRIER_COUNT; id++) {
        const FpvBarrierState *barrier = &block->control->barriers[id];
        if (barrier->first && is_complete(block, barrier)) {
            release(block, id);
            released = true;
        }
    }
    return released;
}
