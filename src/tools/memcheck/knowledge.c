/* What a thread has acquired, and whether that orders an earlier access before it. */
#include "emu/journal.h"
#include "tools/memcheck/channel.h"
#include "tools/memcheck/flights.h"

enum { VERDICT_COUNT = 256 };

GHashTable *fpv_channels_of(const FpvBlock *block, const FpvRegion *region)
{
    const FpvBlockCheck *first = fpv_block_check(block->cluster[0]);
    return region && region->space == FPV_SPACE_GLOBAL ? first->checker->channels : first->channels;
}

/* A global channel may link to a cluster's, which must then outlive it. */
FpvChannel *fpv_open_channel(const FpvWarp *warp, const FpvRegion *region, const void *place)
{
    GHashTable *channels = fpv_channels_of(warp->block, region);
    FpvChannel *channel = g_hash_table_lookup(channels, place);
    if (!channel) {
        const FpvBlockCheck *first = fpv_block_check(warp->block->cluster[0]);
        channel = fpv_channel_new();
        g_ptr_array_add(
            warp->block->code->blocks_interact ? first->checker->own_channels : first->own_channels, channel);
        g_hash_table_insert(channels, (void *)place, channel);
    }
    return channel;
}

void fpv_acquire(const FpvWarp *warp, FpvChannel *channel, unsigned length, FpvKnowledge how, FpvLanes lanes)
{
    fpv_warp_check(warp)->knows_any = true;
    fpv_channel_acquire(channel, length, fpv_warp_check(warp)->known[how], lanes);
}

bool fpv_knows_channel(const FpvWarp *warp, const FpvChannel *channel, FpvKnowledge at_least)
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    for (FpvKnowledge how = at_least; how < FPV_KNOWLEDGE_COUNT; how++) {
        if (g_hash_table_contains(block->known[how], channel) ||
            g_hash_table_contains(fpv_warp_check(warp)->known[how], channel))
            return true;
    }
    return false;
}

bool fpv_has_acquired(const FpvWarp *warp, const FpvRegion *region, const void *place)
{
    const FpvChannel *channel = g_hash_table_lookup(fpv_channels_of(warp->block, region), place);
    return channel && fpv_knows_channel(warp, channel, FPV_OBSERVED);
}

/* As fpv_acquisitions_cover, in what the block knows and, unless that is NULL, what `warp` does. */
static FpvLanes knowers(const FpvBlock *block, const FpvWarp *warp, FpvKnowledge how, FpvCovered *covered,
                        FpvLanes lanes)
{
    const FpvStamp earlier = covered->latest;
    const FpvBlockCheck *check = fpv_block_check(block);
    GHashTable *own = warp ? fpv_warp_check(warp)->known[how] : check->known[how];
    if (!g_hash_table_size(own) && !g_hash_table_size(check->known[how]))
        return 0;
    FpvSearch search = { earlier, .block = check->serial, .cluster = check->cluster_serial,
                         .covered = covered, .queue = check->search_queue };
    if (fpv_is_in_flight(earlier) && !(search.flight = fpv_flight_of(block, earlier)).channel)
        return 0;
    search.mark = __atomic_add_fetch(&check->checker->search_mark, 1, __ATOMIC_RELAXED);
    const FpvLanes found = fpv_acquisitions_cover(own, &search, lanes);
    return found ? found : fpv_acquisitions_cover(check->known[how], &search, lanes);
}

bool fpv_block_knows(const FpvBlock *block, FpvStamp earlier)
{
    return knowers(block, NULL, FPV_ASSUMED, &(FpvCovered){ .latest = earlier }, FPV_EVERY_LANE) ||
           knowers(block, NULL, FPV_ACQUIRED, &(FpvCovered){ .latest = earlier }, FPV_EVERY_LANE);
}

bool fpv_block_has_heard(const FpvBlock *block, FpvStamp earlier)
{
    for (const FpvWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++)
        for (FpvKnowledge how = FPV_KNOWLEDGE_COUNT; how-- > 0;)
            if (knowers(block, warp, how, &(FpvCovered){ .latest = earlier }, FPV_EVERY_LANE))
                return true;
    return false;
}

static size_t verdict_index(FpvStamp earlier)
{
    return (earlier.block * 32 +
            (fpv_is_in_flight(earlier) ? earlier.time : earlier.thread / FPV_WARP_SIZE)) %
           VERDICT_COUNT;
}

/* Whatever covers an access covers the thread's earlier ones, but a write may need more than a read. */
static bool settles(FpvCovered covered, FpvStamp earlier)
{
    const FpvStamp known = covered.latest;
    if (known.block != earlier.block)
        return false;
    if (fpv_is_in_flight(known) || fpv_is_in_flight(earlier))
        return known.time == earlier.time;
    return known.thread / FPV_WARP_SIZE == earlier.thread / FPV_WARP_SIZE &&
           covered.lanes >> earlier.thread % FPV_WARP_SIZE & 1 && known.time >= earlier.time &&
           fpv_touch_writes(known.touch) >= fpv_touch_writes(earlier.touch);
}

bool fpv_is_ordered_by_channel(FpvWarp *warp, FpvStamp earlier, FpvStamp now, FpvSpace space)
{
    FpvWarpCheck *check = fpv_warp_check(warp);
    const FpvLanes lane = fpv_lane_bit(now.thread % FPV_WARP_SIZE);
    const FpvVerdict *verdict = check->verdicts ? &check->verdicts[verdict_index(earlier)] : NULL;
    if (verdict && verdict->serial == now.block && verdict->lanes & lane &&
        settles(verdict->covered, earlier))
        return true;
    /* Only a cache can tell the two kinds apart, and an mbarrier gives the lesser. */
    const bool is_cached = earlier.block != now.block && space == FPV_SPACE_GLOBAL;
    FpvCovered covered = { earlier, fpv_lane_bit(earlier.thread % FPV_WARP_SIZE) };
    FpvLanes lanes = knowers(warp->block, warp, is_cached ? FPV_ACQUIRED : FPV_ASSUMED, &covered, lane);
    const bool may_be_stale = !lanes && is_cached;
    if (!lanes &&
        !(lanes = knowers(warp->block, warp, is_cached ? FPV_ASSUMED : FPV_ACQUIRED, &covered, lane)))
        return false;
    if (!may_be_stale) {
        if (!check->verdicts)
            check->verdicts = g_new0(FpvVerdict, VERDICT_COUNT);
        check->verdicts[verdict_index(earlier)] = (FpvVerdict){ covered, now.block, lanes };
        return true;
    }
    const FpvStep *step = &warp->block->code->steps[now.step];
    if (now.touch == FPV_TOUCH_READ &&
        !(step->instruction->modifiers & (FPV_MOD_UNCACHED | FPV_MOD_IN_FLIGHT)))
        fpv_warp_warn(warp, step, FPV_TOPIC_NO_FENCE,
                      "this reads what another block wrote, with no fence since the flag or ticket that told "
                      "of it, so a cache may give an old value; put __threadfence() between the two");
    return true;
}
