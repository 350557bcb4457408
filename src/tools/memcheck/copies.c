/* Asynchronous copies. Their bits land at once, but they count as written only when waited for. */
#include "tools/memcheck/state.h"

void fpv_copies_begin(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    FpvWarpCheck *check = fpv_warp_check(warp);
    FpvPendingCopy copy = { .where = { .region = access->region,
                                       .stamp = fpv_stamp_now(warp, step, 0, FPV_TOUCH_WRITE),
                                       .lanes = access->lanes } };
    memcpy(copy.where.offset, access->offset, sizeof copy.where.offset);
    memcpy(copy.group, check->committed, sizeof copy.group);
    g_array_append_val(check->pending_copies, copy);
    fpv_block_check(warp->block)->pending_copy_count++;
}

static void complete(const FpvWarp *warp, const FpvLoggedRead *where, unsigned lane)
{
    const FpvBlockCheck *block = fpv_block_check(warp->block);
    FpvRegionCheck *region = fpv_region_check(where->region);
    const size_t start = where->offset[lane],
                 end = start + warp->block->code->steps[where->stamp.step].access_bytes;
    for (size_t granule = start >> region->shift; granule < end >> region->shift; granule++) {
        if (region->writes[granule].time == FPV_TIME_PENDING)
            region->writes[granule].time = block->time;
    }
    region->write_time = block->time;
}

void fpv_copies_synchronise(FpvWarp *warp, FpvCopySync operation, uint32_t groups_left, FpvLanes lanes)
{
    FpvWarpCheck *check = fpv_warp_check(warp);
    if (operation == FPV_COPY_COMMIT) {
        FPV_EACH_LANE(lane, lanes)
            check->committed[lane]++;
        return;
    }
    unsigned kept = 0;
    FPV_EACH_IN(FpvPendingCopy, copy, check->pending_copies) {
        FPV_EACH_LANE(lane, lanes & copy->where.lanes) {
            if (operation == FPV_COPY_WAIT_ALL || check->committed[lane] - copy->group[lane] > groups_left) {
                complete(warp, &copy->where, lane);
                copy->where.lanes &= ~fpv_lane_bit(lane);
            }
        }
        if (copy->where.lanes)
            g_array_index(check->pending_copies, FpvPendingCopy, kept++) = *copy;
    }
    fpv_block_check(warp->block)->pending_copy_count -= check->pending_copies->len - kept;
    g_array_set_size(check->pending_copies, kept);
}
