/* Whether an earlier stamp is ordered before an access, for the files that compare them. */
#pragma once

#include "tools/memcheck/state.h"

/* One instruction's accesses to one region. */
typedef struct {
    FpvWarp *warp;
    const FpvBlockCheck *block;
    FpvRegion *region;
    FpvRegionCheck *cells;
    uint32_t first_serial; /* stamps of earlier blocks are of an earlier launch, or another shared memory */
} RegionVisit;

static inline RegionVisit visit_of(FpvWarp *warp, FpvRegion *region)
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    fpv_warp_check(warp)->last_answer.earlier.block = 0;
    return (RegionVisit){ warp, block, region, fpv_region_check(region),
                          region->space == FPV_SPACE_SHARED ? block->cluster_serial
                                                            : block->checker->launch_serial };
}

static inline bool is_plainly_ordered(const RegionVisit *visit, FpvStamp earlier, FpvStamp now)
{
    if (earlier.block != now.block)
        return earlier.block < visit->first_serial;
    return earlier.time < visit->block->barrier_time ||
           (earlier.thread == now.thread && earlier.time < FPV_FIRST_FLIGHT);
}

/* A tile of several warps reads its result from scratch memory, and another lane overwrites that in the next
 * reduction with only shuffles between. The toolkit answers for that, and no user could mend it. */
static inline bool is_left_to_groups(const RegionVisit *visit, FpvStamp earlier, FpvStamp now)
{
    const FpvStep *steps = visit->warp->block->code->steps;
    return earlier.touch == FPV_TOUCH_READ && !fpv_is_in_flight(earlier) &&
           visit->region->space == FPV_SPACE_SHARED && steps[earlier.step].instruction->is_of_groups &&
           steps[now.step].instruction->is_of_groups;
}

static inline bool is_ordered_otherwise(const RegionVisit *visit, FpvStamp earlier, FpvStamp now)
{
    if (earlier.block == now.block && earlier.thread / FPV_WARP_SIZE == visit->warp->index) {
        const FpvWarpCheck *warp = fpv_warp_check(visit->warp);
        if (earlier.time <
                MAX(warp->synced_time,
                    warp->partly_synced[now.thread % FPV_WARP_SIZE][earlier.thread % FPV_WARP_SIZE]) ||
            is_left_to_groups(visit, earlier, now))
            return true;
    }
    /* The granules of an access mostly have one stamp. */
    FpvAnswer *last = &fpv_warp_check(visit->warp)->last_answer;
    if (last->thread != now.thread || !fpv_same_stamp(&last->earlier, &earlier))
        *last = (FpvAnswer){ earlier, now.thread,
                             fpv_is_ordered_by_channel(visit->warp, earlier, now, visit->region->space) };
    return last->is_ordered;
}

static inline bool is_ordered(const RegionVisit *visit, FpvStamp earlier, FpvStamp now)
{
    return is_plainly_ordered(visit, earlier, now) || is_ordered_otherwise(visit, earlier, now);
}

static inline void report(const RegionVisit *visit, FpvStamp earlier, FpvStamp now, size_t granule)
{
    fpv_memcheck_report(visit->warp, FPV_FAULT_RACE, now, &earlier, visit->region,
                        (int64_t)(granule << visit->cells->shift));
}
