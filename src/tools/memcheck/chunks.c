/* Shared memory as copies and wgmma use it, 16 bytes at a time. A pipeline's stages see nothing else, and so
 * cost one comparison for each chunk, however fine the granules are. */
#include "emu/lower.h"
#include "tools/memcheck/flights.h"
#include "tools/memcheck/order.h"

/* Chunks are aligned by their addresses, which a variable need not be. */
static inline size_t chunk_of(const FpvAccess *access, unsigned lane)
{
    return (access->offset[lane] + fpv_low_bits(access->region->address, FPV_CHUNK_SHIFT)) >> FPV_CHUNK_SHIFT;
}

static size_t chunk_count(const FpvRegion *region)
{
    return (region->size_bytes >> FPV_CHUNK_SHIFT) + 2;
}

/* A fence by any thread of the block will do, and what cp.async wrote needs none, as compilers have it. */
static bool lacks_proxy_fence(const RegionVisit *visit, FpvStamp write)
{
    return write.block == visit->block->serial && write.time >= visit->block->proxy_time &&
           write.time < FPV_FIRST_FLIGHT &&
           !(visit->warp->block->code->steps[write.step].instruction->modifiers & FPV_MOD_ASYNCHRONOUS);
}

static void follow_write(const RegionVisit *visit, FpvStamp write, FpvStamp now, size_t granule)
{
    if (write.touch != FPV_TOUCH_REPEATED_WRITE && !is_ordered(visit, write, now))
        report(visit, write, now, granule);
    else if (lacks_proxy_fence(visit, write))
        fpv_memcheck_report_missing(visit->warp, now, write, visit->region,
                                    (int64_t)(granule << visit->cells->shift), "no fence.proxy.async");
}

static void follow_atomics(const RegionVisit *visit, FpvStamp now, size_t first, size_t count)
{
    for (size_t granule = first; granule < first + count; granule++)
        for (unsigned slot = 0; slot < 2; slot++)
            if (visit->cells->others[granule][slot].touch == FPV_TOUCH_ATOMIC_WRITE)
                follow_write(visit, visit->cells->others[granule][slot], now, granule);
}

/* The lanes of a wgmma or a bulk copy act as one, so a write that one has followed is done with. */
void fpv_chunks_read(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const RegionVisit visit = visit_of(warp, access->region);
    FpvRegionCheck *cells = visit.cells;
    FpvStamp **reads = &cells->chunk_reads[warp->index / FPV_GROUP_WARPS % FPV_CHUNK_READERS];
    fpv_memcheck_allocate(visit.block->checker, reads, chunk_count(access->region), sizeof **reads);
    fpv_memcheck_allocate(visit.block->checker, &cells->writes,
                          (access->region->size_bytes >> cells->shift) + 1, sizeof *cells->writes);
    cells->has_chunk_reads = true;
    const FpvStamp now = fpv_flight_stamp(warp, step, (unsigned)__builtin_ctz(access->lanes), FPV_TOUCH_READ);
    const size_t granules = step->access_bytes >> cells->shift;
    FpvStamp followed = { 0 };
    FPV_EACH_LANE(lane, access->lanes) {
        const size_t first = access->offset[lane] >> cells->shift;
        const FpvStamp *end =
            &cells->writes[first +
                           (cells->is_whole && cells->is_whole[chunk_of(access, lane)] ? 1 : granules)];
        for (const FpvStamp *write = &cells->writes[first]; write < end; write++) {
            if (!fpv_same_stamp(write, &followed))
                follow_write(&visit, followed = *write, now, (size_t)(write - cells->writes));
        }
        if (G_UNLIKELY(cells->has_atomics))
            follow_atomics(&visit, now, first, granules);
        (*reads)[chunk_of(access, lane)] = now;
    }
}

void fpv_chunks_overwrite(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvTouch touch)
{
    const RegionVisit visit = visit_of(warp, access->region);
    for (unsigned reader = 0; reader < FPV_CHUNK_READERS; reader++) {
        const FpvStamp *reads = visit.cells->chunk_reads[reader];
        FpvStamp followed = { 0 };
        FPV_EACH_LANE(lane, reads ? access->lanes : 0) {
            const FpvStamp read = reads[chunk_of(access, lane)];
            if (warp->served && read.block == followed.block && read.time == followed.time)
                continue;
            const FpvStamp now = fpv_stamp_now(warp, step, lane, touch);
            if (is_ordered(&visit, read, now))
                followed = read;
            else
                report(&visit, read, now, access->offset[lane] >> visit.cells->shift);
        }
    }
}

static bool is_all_of(const FpvStamp *writes, size_t granules, FpvStamp stamp)
{
    for (size_t granule = 0; granule < granules; granule++)
        if (!fpv_same_stamp(&writes[granule], &stamp))
            return false;
    return true;
}

void fpv_chunks_write(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const RegionVisit visit = visit_of(warp, access->region);
    FpvRegionCheck *cells = visit.cells;
    fpv_memcheck_allocate(visit.block->checker, &cells->is_whole, chunk_count(access->region), 1);
    const FpvStamp now = fpv_flight_stamp(warp, step, 0, FPV_TOUCH_WRITE);
    const size_t granules = step->access_bytes >> cells->shift;
    FpvLanes rest = 0;
    FPV_EACH_LANE(lane, access->lanes) {
        const size_t first = access->offset[lane] >> cells->shift;
        if (!cells->is_whole[chunk_of(access, lane)] || !is_ordered(&visit, cells->writes[first], now)) {
            rest |= fpv_lane_bit(lane);
            continue;
        }
        for (size_t granule = first; granule < first + granules; granule++)
            cells->writes[granule] = now;
    }
    if (rest)
        fpv_memcheck_stamp(warp, step, access, rest, FPV_TOUCH_WRITE);
    FPV_EACH_LANE(lane, rest)
        cells->is_whole[chunk_of(access, lane)] =
            is_all_of(&cells->writes[access->offset[lane] >> cells->shift], granules, now);
}

void fpv_chunks_disturb(const FpvAccess *access)
{
    uint8_t *is_whole = fpv_region_check(access->region)->is_whole;
    FPV_EACH_LANE(lane, access->lanes)
        is_whole[chunk_of(access, lane)] = false;
}
