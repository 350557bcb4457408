/* Where order between threads comes from: barriers, __syncwarp, and the release and acquire patterns of PTX's
 * memory model.
 *
 * Three liberties keep the idioms of CUDA's manual and libraries from being called races. An atomic or a
 * volatile load acquires with no fence after it, at the cost of a warning where a cache could tell. The fence
 * of a pattern may be another thread's, on the other side of a barrier. And what a lane has acquired passes
 * through a shuffle or a vote. */
#include "emu/journal.h"
#include "tools/memcheck/channel.h"

static GHashTable *channels_of(const FpvBlockCheck *block, const FpvRegion *region)
{
    return region && region->space == FPV_SPACE_GLOBAL ? block->checker->channels : block->channels;
}

/* `region` is NULL for a barrier. A global channel may link to a block's, which must then outlive it. */
static FpvChannel *open_channel(const FpvWarp *warp, const FpvRegion *region, const void *place)
{
    FpvBlockCheck *block = fpv_block_check(warp->block);
    FpvChannel *channel = g_hash_table_lookup(channels_of(block, region), place);
    if (!channel) {
        channel = fpv_channel_new();
        g_ptr_array_add(
            warp->block->code->blocks_interact ? block->checker->own_channels : block->own_channels, channel);
        g_hash_table_insert(channels_of(block, region), (void *)place, channel);
    }
    return channel;
}

static FpvFence fence_now(const FpvWarp *warp)
{
    FpvBlockCheck *block = fpv_block_check(warp->block);
    return (FpvFence){ .own = ++block->time,
                       .warp = fpv_warp_check(warp)->synced_time,
                       .block = block->barrier_time };
}

/* `fences` is by FpvScope. */
static void release(FpvChannel *channel, const FpvWarp *warp, FpvLanes lanes, const FpvFence fences[2])
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    FpvRelease made = { block->serial, warp->index, lanes, { fences[0], fences[1] }, block->published };
    made.covers[FPV_SCOPE_BLOCK].block = block->barrier_time;
    fpv_channel_release(channel, &made);
    for (FpvKnowledge how = FPV_ASSUMED; how <= FPV_ACQUIRED; how++) {
        fpv_channel_link(channel, block->known[how], lanes);
        fpv_channel_link(channel, fpv_warp_check(warp)->known[how], lanes);
    }
}

static void acquire(const FpvWarp *warp, FpvChannel *channel, FpvKnowledge how, FpvLanes lanes)
{
    fpv_warp_check(warp)->knows_any = true;
    fpv_channel_acquire(channel, fpv_warp_check(warp)->known[how], lanes);
}

static FpvKnowledge acquired_in(FpvScope scope)
{
    return scope == FPV_SCOPE_DEVICE ? FPV_ACQUIRED : FPV_ASSUMED;
}

static void acquiring_fence(const FpvWarp *warp, FpvScope scope, FpvLanes lanes)
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    FpvWarpCheck *check = fpv_warp_check(warp);
    GHashTable *into = check->known[acquired_in(scope)];
    for (FpvKnowledge how = FPV_OBSERVED; how < acquired_in(scope); how++) {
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
    FPV_EACH_LANE(lane, lanes)
        check->fences[scope][lane] = check->fences[FPV_SCOPE_BLOCK][lane] = now;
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
        last->fences[scope] = last->fences[FPV_SCOPE_BLOCK] = now;
    }
}

static bool knows_channel(const FpvWarp *warp, const FpvChannel *channel, FpvKnowledge at_least)
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    for (FpvKnowledge how = at_least; how < FPV_KNOWLEDGE_COUNT; how++) {
        if (g_hash_table_contains(block->known[how], channel) ||
            g_hash_table_contains(fpv_warp_check(warp)->known[how], channel))
            return true;
    }
    return false;
}

/* Atomics carry on the releases before them, and a store ends them: whoever reads it learns only what the
 * storer releases. Where that takes them in, the channel stays, so that a flag in a loop needs just one. */
static void end_release_sequences(const FpvWarp *warp, const FpvAccess *access, FpvLanes releasing)
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    GHashTable *channels = channels_of(block, access->region);
    FPV_EACH_LANE(lane, g_hash_table_size(channels) ? access->lanes : 0) {
        const FpvChannel *channel = g_hash_table_lookup(channels, fpv_access_bytes(access, lane));
        if (channel &&
            !(releasing & fpv_lane_bit(lane) && (fpv_channel_is_from(channel, block->serial, warp->index) ||
                                                 knows_channel(warp, channel, FPV_ASSUMED))))
            g_hash_table_remove(channels, fpv_access_bytes(access, lane));
    }
}

/* Only a program that follows the memory model spells out a relaxed load. An atomicAdd is relaxed too. */
static FpvKnowledge knowledge_from(const FpvInstruction *instruction, FpvScope scope)
{
    if (acquires(instruction))
        return acquired_in(scope);
    return instruction->opcode == FPV_OP_ATOM || instruction->order == FPV_ORDER_VOLATILE ? FPV_ASSUMED
                                                                                          : FPV_OBSERVED;
}

void fpv_memcheck_synchronise(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const FpvInstruction *instruction = step->instruction;
    const bool is_mbarrier = instruction->opcode == FPV_OP_MBARRIER;
    if (is_mbarrier && (instruction->variant == FPV_MBARRIER_COPY_ARRIVE ||
                        instruction->variant == FPV_MBARRIER_COPY_ARRIVE_NOINC))
        fpv_copies_synchronise(warp, FPV_COPY_WAIT_ALL, 0, access->lanes);
    if (instruction->opcode == FPV_OP_ATOM)
        fpv_memcheck_draw(warp, step, access);
    const bool waits =
        instruction->variant == FPV_MBARRIER_TEST || instruction->variant == FPV_MBARRIER_TEST_PARITY;
    const bool writes = is_mbarrier ? !waits : instruction->opcode != FPV_OP_LD;
    const bool reads = is_mbarrier ? waits : instruction->destination_count > 0;
    const FpvScope scope = is_mbarrier ? FPV_SCOPE_BLOCK : instruction->scope;
    if (writes && releases(instruction))
        note_releasing_write(warp, scope, access);
    const FpvLanes releasing = writes ? fpv_releasing_lanes(warp, access) : 0;
    if (instruction->opcode == FPV_OP_ST)
        end_release_sequences(warp, access, releasing);

    GHashTable *channels = channels_of(fpv_block_check(warp->block), access->region);
    FPV_EACH_LANE(lane, reads ? access->lanes : releasing) {
        const void *place = fpv_access_bytes(access, lane);
        if (releasing & fpv_lane_bit(lane))
            release(open_channel(warp, access->region, place), warp, fpv_lane_bit(lane),
                    (FpvFence[]){ [FPV_SCOPE_DEVICE] = fence_before(warp, lane, place, FPV_SCOPE_DEVICE),
                                  [FPV_SCOPE_BLOCK] = fence_before(warp, lane, place, FPV_SCOPE_BLOCK) });
        if (!reads)
            continue;
        fpv_warp_check(warp)->ticket[lane] = place;
        FpvChannel *channel = g_hash_table_lookup(channels, place);
        if (channel)
            acquire(warp, channel, knowledge_from(instruction, scope), fpv_lane_bit(lane));
    }
}

bool fpv_has_acquired(const FpvWarp *warp, const FpvRegion *region, const void *place)
{
    const FpvChannel *channel = g_hash_table_lookup(channels_of(fpv_block_check(warp->block), region), place);
    return channel && knows_channel(warp, channel, FPV_OBSERVED);
}

static bool knows_of(const FpvWarp *warp, FpvKnowledge how, FpvStamp earlier, FpvStamp now)
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    GHashTable *own = fpv_warp_check(warp)->known[how];
    if (!g_hash_table_size(own) && !g_hash_table_size(block->known[how]))
        return false;
    const unsigned mark = __atomic_add_fetch(&block->checker->search_mark, 1, __ATOMIC_RELAXED);
    return fpv_acquisitions_cover(own, earlier, now, mark) ||
           fpv_acquisitions_cover(block->known[how], earlier, now, mark);
}

bool fpv_is_ordered_by_channel(FpvWarp *warp, FpvStamp earlier, FpvStamp now)
{
    if (knows_of(warp, FPV_ACQUIRED, earlier, now))
        return true;
    if (!knows_of(warp, FPV_ASSUMED, earlier, now))
        return false;
    const FpvStep *step = &warp->block->code->steps[now.step];
    if (earlier.block != now.block && now.touch == FPV_TOUCH_READ &&
        !(step->instruction->modifiers & FPV_MOD_UNCACHED))
        fpv_warp_warn(warp, step, FPV_TOPIC_NO_FENCE,
                      "this reads what another block wrote, with no fence since the flag or ticket that told "
                      "of it, so a cache may give an old value; put __threadfence() between the two");
    return true;
}

void fpv_memcheck_counted_arrival(FpvWarp *warp, unsigned id, FpvLanes lanes)
{
    release(open_channel(warp, NULL, &warp->block->control->barriers[id]), warp, lanes,
            (FpvFence[2]){ [FPV_SCOPE_BLOCK] = fence_now(warp) });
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
            acquire(warp, open_channel(warp, NULL, &block->control->barriers[id]), FPV_ACQUIRED,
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
    } else {
        fpv_copies_synchronise(warp, instruction->variant, fpv_words(warp, step->a)[0], active);
    }
}
