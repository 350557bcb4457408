/* Where order between threads comes from: barriers, __syncwarp, and the release and acquire patterns of PTX's
 * memory model.
 *
 * Four liberties keep the idioms of CUDA's manual and libraries from being called races. An atomic or a
 * volatile load acquires with no fence after it, at the cost of a warning where a cache could tell. The fence
 * of a pattern may be another thread's, on the other side of a barrier. What a lane has acquired passes
 * through a shuffle or a vote. An arrival at another block's mbarrier releases to the cluster, whatever its
 * scope. */
#include "tools/memcheck/channel.h"
#include "tools/memcheck/flights.h"
#include "tools/memcheck/order.h"

static FpvFence fence_now(const FpvWarp *warp)
{
    FpvBlockCheck *block = fpv_block_check(warp->block);
    return (FpvFence){ .own = ++block->time,
                       .warp = fpv_warp_check(warp)->synced_time,
                       .block = block->barrier_time };
}

static void release(FpvChannel *channel, const FpvWarp *warp, FpvLanes lanes,
                    const FpvFence fences[FPV_SCOPE_COUNT])
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    FpvRelease made = { block->serial, block->cluster_serial,        block->time, warp->index,
                        lanes,         .published = block->published };
    memcpy(made.covers, fences, sizeof made.covers);
    made.covers[FPV_SCOPE_BLOCK].block = block->barrier_time;
    fpv_channel_release(channel, &made);
    for (FpvKnowledge how = FPV_ASSUMED; how <= FPV_ACQUIRED; how++) {
        fpv_channel_link(channel, block->known[how], lanes);
        fpv_channel_link(channel, fpv_warp_check(warp)->known[how], lanes);
    }
}

static void acquire(const FpvWarp *warp, FpvChannel *channel, FpvKnowledge how, FpvLanes lanes)
{
    fpv_acquire(warp, channel, fpv_channel_length(channel), how, lanes);
}

static FpvKnowledge acquired_in(const FpvWarp *warp, FpvScope scope)
{
    const bool is_of_cluster = scope == FPV_SCOPE_CLUSTER && warp->block->machine->cluster_blocks > 1;
    return scope == FPV_SCOPE_DEVICE || is_of_cluster ? FPV_ACQUIRED : FPV_ASSUMED;
}

static void acquiring_fence(const FpvWarp *warp, FpvScope scope, FpvLanes lanes)
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    FpvWarpCheck *check = fpv_warp_check(warp);
    GHashTable *into = check->known[acquired_in(warp, scope)];
    for (FpvKnowledge how = FPV_OBSERVED; how < acquired_in(warp, scope); how++) {
        fpv_acquisitions_merge(into, check->known[how], lanes, false);
        fpv_acquisitions_merge(into, block->known[how], lanes, false);
    }
    check->knows_any |= g_hash_table_size(into) > 0;
}

static void releasing_fence(const FpvWarp *warp, FpvScope scope, FpvLanes lanes)
{
    FpvBlockCheck *block = fpv_block_check(warp->block);
    FpvWarpCheck *check = fpv_warp_check(warp);
    const FpvFence now = fence_now(warp);
    for (FpvScope within = scope; within < FPV_SCOPE_COUNT; within++) {
        FPV_EACH_LANE(lane, lanes)
            check->fences[within][lane] = now;
    }
    if (scope != FPV_SCOPE_DEVICE)
        return;
    if (!block->fenced)
        block->fenced =
            g_rc_box_alloc0(sizeof *block->fenced + warp->block->warp_count * sizeof *block->fenced->warps);
    block->has_fenced = true;
    block->fenced->warps[warp->index].lanes |= lanes;
    block->fenced->warps[warp->index].latest = now;
    for (unsigned index = 0; index < warp->block->warp_count; index++)
        block->fenced->warps[index].latest.block = now.block;
}

static bool acquires(const FpvInstruction *instruction)
{
    return instruction->order == FPV_ORDER_ACQUIRE || instruction->order == FPV_ORDER_ACQ_REL;
}

static bool releases(const FpvInstruction *instruction)
{
    return instruction->order == FPV_ORDER_RELEASE || instruction->order == FPV_ORDER_ACQ_REL;
}

/* The latest fence that stands before a lane's write to `place`. */
static FpvFence fence_before(const FpvWarp *warp, unsigned lane, const void *place, FpvScope scope)
{
    const FpvWarpCheck *check = fpv_warp_check(warp);
    const FpvLastRelease *last = &check->releases[lane];
    const FpvFence fence = check->fences[scope][lane];
    return last->place == place && last->fences[scope].own > fence.own ? last->fences[scope] : fence;
}

/* Releases what stands before a lane's latest fences. */
static void release_fenced(FpvChannel *channel, const FpvWarp *warp, unsigned lane, const void *place)
{
    FpvFence fences[FPV_SCOPE_COUNT];
    for (FpvScope scope = 0; scope < FPV_SCOPE_COUNT; scope++)
        fences[scope] = fence_before(warp, lane, place, scope);
    release(channel, warp, fpv_lane_bit(lane), fences);
}

/* An arrival at a barrier or an mbarrier, which is a fence within `scope` unless it is relaxed. */
static void arrive(FpvChannel *channel, const FpvWarp *warp, const FpvInstruction *arrival, FpvScope scope,
                   FpvLanes lanes)
{
    if (releases(arrival)) {
        FpvFence fences[FPV_SCOPE_COUNT] = { 0 };
        for (FpvScope within = scope; within < FPV_SCOPE_COUNT; within++)
            fences[within] = fence_now(warp);
        release(channel, warp, lanes, fences);
    }
    const FpvFence *fences = fpv_warp_check(warp)->fences[releases(arrival) ? scope - 1 : FPV_SCOPE_BLOCK];
    FPV_EACH_LANE(lane, lanes)
        if (fences[lane].own > fpv_block_check(warp->block)->start_time)
            release_fenced(channel, warp, lane, channel);
}

FpvLanes fpv_releasing_lanes(const FpvWarp *warp, const FpvAccess *access)
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    FpvLanes lanes = access->lanes;
    FPV_EACH_LANE(lane, block->published ? 0 : lanes) {
        if (fence_before(warp, lane, fpv_access_bytes(access, lane), FPV_SCOPE_BLOCK).own <=
            block->start_time)
            lanes &= ~fpv_lane_bit(lane);
    }
    return lanes;
}

static void note_releasing_write(const FpvWarp *warp, FpvScope scope, const FpvAccess *access)
{
    const FpvFence now = fence_now(warp);
    FPV_EACH_LANE(lane, access->lanes) {
        FpvLastRelease *last = &fpv_warp_check(warp)->releases[lane];
        if (last->place != fpv_access_bytes(access, lane))
            *last = (FpvLastRelease){ .place = fpv_access_bytes(access, lane) };
        for (FpvScope within = scope; within < FPV_SCOPE_COUNT; within++)
            last->fences[within] = now;
    }
}

/* Atomics carry on the releases before them, and a store ends them: whoever reads it learns only what the
 * storer releases. Where that takes them in, the channel stays, so that a flag in a loop needs just one. */
static void end_release_sequences(const FpvWarp *warp, const FpvAccess *access, FpvLanes releasing)
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    GHashTable *channels = fpv_channels_of(warp->block, access->region);
    FPV_EACH_LANE(lane, g_hash_table_size(channels) ? access->lanes : 0) {
        const FpvChannel *channel = g_hash_table_lookup(channels, fpv_access_bytes(access, lane));
        if (channel &&
            !(releasing & fpv_lane_bit(lane) && (fpv_channel_is_from(channel, block->serial, warp->index) ||
                                                 fpv_knows_channel(warp, channel, FPV_ASSUMED))))
            g_hash_table_remove(channels, fpv_access_bytes(access, lane));
    }
}

/* Only a program that follows the memory model spells out a relaxed load. An atomicAdd is relaxed too. */
static FpvKnowledge knowledge_from(const FpvWarp *warp, const FpvInstruction *instruction)
{
    if (acquires(instruction))
        return acquired_in(warp, instruction->scope);
    return instruction->opcode == FPV_OP_ATOM || instruction->order == FPV_ORDER_VOLATILE ? FPV_ASSUMED
                                                                                          : FPV_OBSERVED;
}

void fpv_memcheck_synchronise(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const FpvInstruction *instruction = step->instruction;
    if (instruction->opcode == FPV_OP_ATOM)
        fpv_memcheck_draw(warp, step, access);
    const bool writes = instruction->opcode != FPV_OP_LD, reads = instruction->destination_count > 0;
    if (writes && releases(instruction))
        note_releasing_write(warp, instruction->scope, access);
    const FpvLanes releasing = writes ? fpv_releasing_lanes(warp, access) : 0;
    if (instruction->opcode == FPV_OP_ST)
        end_release_sequences(warp, access, releasing);

    GHashTable *channels = fpv_channels_of(warp->block, access->region);
    FPV_EACH_LANE(lane, reads ? access->lanes : releasing) {
        const void *place = fpv_access_bytes(access, lane);
        if (releasing & fpv_lane_bit(lane))
            release_fenced(fpv_open_channel(warp, access->region, place), warp, lane, place);
        if (!reads)
            continue;
        fpv_warp_check(warp)->ticket[lane] = place;
        FpvChannel *channel = g_hash_table_lookup(channels, place);
        if (channel)
            acquire(warp, channel, knowledge_from(warp, instruction), fpv_lane_bit(lane));
    }
}

static void check_against_init(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvStamp *init)
{
    const unsigned first = (unsigned)__builtin_ctz(access->lanes);
    const int64_t offset = (int64_t)access->offset[first];
    if (step->instruction->variant == FPV_MBARRIER_INIT) {
        *init = fpv_stamp_now(warp, step, first, FPV_TOUCH_WRITE);
        return;
    }
    const RegionVisit visit = visit_of(warp, access->region);
    FPV_EACH_LANE(lane, access->lanes) {
        const FpvStamp now = fpv_stamp_now(warp, step, lane, FPV_TOUCH_ATOMIC_WRITE);
        if (!init->block)
            fpv_memcheck_report(warp, FPV_FAULT_UNINITIALISED, now, NULL, access->region, offset);
        else if (!is_ordered(&visit, *init, now))
            fpv_memcheck_report_missing(warp, now, *init, access->region, offset,
                                        "no barrier after mbarrier.init");
    }
}

void fpv_memcheck_mbarrier(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, bool ends_phase)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvMbarrier operation = instruction->variant;
    FpvChannel *channel = fpv_open_channel(warp, access->region,
                                           fpv_access_bytes(access, (unsigned)__builtin_ctz(access->lanes)));
    check_against_init(warp, step, access, fpv_channel_init(channel));
    if (fpv_is_mbarrier_test(operation)) {
        fpv_acquire(warp, channel, fpv_channel_ended_length(channel), knowledge_from(warp, instruction),
                    access->lanes);
        return;
    }
    if (operation == FPV_MBARRIER_COPY_ARRIVE || operation == FPV_MBARRIER_COPY_ARRIVE_NOINC)
        fpv_copies_synchronise(warp, FPV_COPY_WAIT_ALL, 0, access->lanes);
    const bool is_remote = fpv_region_check(access->region)->owner != warp->block;
    if (operation != FPV_MBARRIER_EXPECT && operation != FPV_MBARRIER_COMPLETE)
        arrive(channel, warp, instruction,
               is_remote || instruction->scope != FPV_SCOPE_BLOCK ? FPV_SCOPE_CLUSTER : FPV_SCOPE_BLOCK,
               access->lanes);
    if (is_remote || instruction->modifiers & FPV_MOD_ON_MBARRIER)
        fpv_note_visit(warp, access, fpv_flights_complete(warp, step, access->lanes, channel));
    if (ends_phase || operation == FPV_MBARRIER_INIT)
        fpv_channel_end_phase(channel);
}

/* No thread arrives for the phase after next before all have waited for this one, so two channels take turns.
 */
static void pass_cluster_barrier(const FpvWarp *warp, const FpvInstruction *instruction, FpvLanes lanes)
{
    const struct FpvBlockControl *control = fpv_cluster_control(warp->block);
    const bool arrives = instruction->variant == FPV_BARRIER_ARRIVE;
    FpvChannel *channel = fpv_open_channel(
        warp, NULL, (const char *)&control->cluster_phase + (control->cluster_phase + arrives) % 2);
    if (arrives)
        arrive(channel, warp, instruction, FPV_SCOPE_CLUSTER, lanes);
    else
        acquire(warp, channel, acquired_in(warp, FPV_SCOPE_CLUSTER), lanes);
}

void fpv_memcheck_counted_arrival(FpvWarp *warp, unsigned id, FpvLanes lanes)
{
    release(fpv_open_channel(warp, NULL, &warp->block->control->barriers[id]), warp, lanes,
            (FpvFence[FPV_SCOPE_COUNT]){ [FPV_SCOPE_BLOCK] = fence_now(warp) });
}

static void whole_block_barrier(const FpvBlock *block)
{
    FpvBlockCheck *check = fpv_block_check(block);
    check->barrier_time = ++check->time;
    check->log_length = 0;
    if (check->has_fenced) {
        g_clear_pointer(&check->published, g_rc_box_release);
        check->published = g_rc_box_dup(g_rc_box_get_size(check->fenced), check->fenced);
        check->published->barrier_time = check->barrier_time;
    }
    check->has_fenced = false;
    for (FpvWarpCheck *warp = check->warps; warp < check->warps + block->warp_count; warp++) {
        for (FpvKnowledge how = 0; warp->knows_any && how < FPV_KNOWLEDGE_COUNT; how++) {
            fpv_acquisitions_merge(check->known[how], warp->known[how], FPV_EVERY_LANE, true);
            g_hash_table_remove_all(warp->known[how]);
        }
        warp->knows_any = false;
    }
    fpv_flights_pass_barrier(block);
}

void fpv_memcheck_barrier(FpvBlock *block, unsigned id, const FpvLanes waited[])
{
    bool all_waited = true;
    for (unsigned index = 0; index < block->warp_count; index++)
        all_waited &= waited[index] == block->warps[index].alive;
    if (all_waited) {
        whole_block_barrier(block);
        return;
    }
    for (const FpvWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
        if (waited[warp->index])
            acquire(warp, fpv_open_channel(warp, NULL, &block->control->barriers[id]), FPV_ACQUIRED,
                    waited[warp->index]);
    }
}

static void synchronise_lanes(FpvWarp *warp, FpvLanes lanes)
{
    FpvWarpCheck *check = fpv_warp_check(warp);
    const uint32_t now = ++fpv_block_check(warp->block)->time;
    if (lanes == warp->alive) {
        check->synced_time = now;
        return;
    }
    uint32_t known[FPV_WARP_SIZE] = { 0 };
    FPV_EACH_LANE(member, lanes) {
        FPV_ALL_LANES(lane)
            known[lane] = MAX(known[lane], check->partly_synced[member][lane]);
        known[member] = now;
    }
    FPV_EACH_LANE(member, lanes)
        memcpy(check->partly_synced[member], known, sizeof known);
}

void fpv_memcheck_exchange(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvWarpCheck *check = fpv_warp_check(warp);
    fpv_masks_note_exchange(warp, step, active);
    const bool synchronises = step->instruction->opcode == FPV_OP_WARP_SYNC;
    for (FpvLanes left = synchronises || check->knows_any ? active : 0; left;) {
        const FpvLanes mask = fpv_member_mask(warp, step, (unsigned)__builtin_ctz(left));
        const FpvLanes group = fpv_lanes_with_mask(warp, step, left, mask);
        if (synchronises)
            synchronise_lanes(warp, group);
        for (FpvKnowledge how = 0; check->knows_any && how < FPV_KNOWLEDGE_COUNT; how++)
            fpv_acquisitions_share(check->known[how], group);
        left &= ~group;
    }
}

static void forget_frame(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const size_t thread_bytes = warp->local.size_bytes / FPV_WARP_SIZE;
    FPV_EACH_LANE(lane, lanes) {
        const uint64_t start =
            fpv_program_local_offset(warp->block->code->program, fpv_source(warp, step, 0, lane));
        if (start < thread_bytes)
            memset(fpv_warp_check(warp)->local_is_set + lane * thread_bytes + start, 0,
                   MIN(fpv_source(warp, step, 1, lane), thread_bytes - start));
    }
}

void fpv_memcheck_ordering(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvInstruction *instruction = step->instruction;
    if (instruction->opcode == FPV_OP_FENCE) {
        if (acquires(instruction))
            acquiring_fence(warp, instruction->scope, active);
        if (releases(instruction))
            releasing_fence(warp, instruction->scope, active);
    } else if (instruction->opcode == FPV_OP_FORGET) {
        forget_frame(warp, step, active);
    } else if (instruction->opcode == FPV_OP_CLUSTER_BARRIER) {
        pass_cluster_barrier(warp, instruction, active);
    } else if (instruction->opcode == FPV_OP_COPY_SYNC && instruction->variant <= FPV_COPY_WAIT_ALL) {
        fpv_copies_synchronise(warp, instruction->variant, fpv_words(warp, step->a)[0], active);
    } else {
        fpv_flights_synchronise(warp, step, active);
    }
}
