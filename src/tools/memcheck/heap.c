/* The heap is one region, whose races are found as in any other. Here are its bounds and its unset bytes. */
#include "tools/memcheck/heap.h"

/* After the flags of the bytes comes one for each page: whether it has ever been accessed. */
enum { PAGE_BYTES = 256 };

uint8_t *fpv_heap_flags_new(size_t set_bytes)
{
    uint8_t *flags = g_malloc0(FPV_HEAP_REGION_BYTES + FPV_HEAP_REGION_BYTES / PAGE_BYTES);
    memset(flags, 1, set_bytes);
    memset(flags + FPV_HEAP_REGION_BYTES, 1, fpv_align_up(set_bytes, PAGE_BYTES) / PAGE_BYTES);
    return flags;
}

static uint8_t *page_flag(const FpvRegionCheck *cells, size_t offset)
{
    return &cells->is_set[FPV_HEAP_REGION_BYTES + offset / PAGE_BYTES];
}

static bool is_inside(const FpvWarp *warp, size_t offset, size_t size_bytes)
{
    const FpvAllotment *allotment = fpv_heap_nearest(warp->block->machine->heap, offset);
    return allotment && allotment->is_live && offset >= allotment->offset_bytes &&
           offset + size_bytes <= allotment->offset_bytes + allotment->size_bytes;
}

uint32_t fpv_heap_unset_bytes(const FpvWarp *warp, const FpvStep *step, const FpvAccess *access,
                              unsigned lane)
{
    const FpvRegionCheck *cells = fpv_region_check(access->region);
    const size_t offset = access->offset[lane];
    if (!is_inside(warp, offset, step->access_bytes) ||
        (cells->facts->racy && memchr(cells->facts->racy + offset, 1, step->access_bytes)))
        return 0;
    return fpv_unset_elements(cells->is_set + offset, step);
}

void fpv_watch_heap(FpvWarp *warp, const FpvStep *step, FpvAccess *access, FpvTouch touch)
{
    const FpvInstruction *instruction = step->instruction;
    const bool reads = instruction->opcode == FPV_OP_LD ||
                       (instruction->opcode == FPV_OP_ATOM && instruction->variant != FPV_ATOMIC_EXCH);
    FPV_EACH_LANE(lane, access->lanes) {
        const size_t offset = access->offset[lane];
        uint8_t *is_set = fpv_region_check(access->region)->is_set + offset;
        const bool is_stray = !is_inside(warp, offset, step->access_bytes);
        if (is_stray || (reads && fpv_unset_elements(is_set, step))) {
            access->suspect |= fpv_lane_bit(lane);
            fpv_memcheck_report(warp, is_stray ? FPV_FAULT_OUT_OF_BOUNDS : FPV_FAULT_UNINITIALISED,
                                fpv_stamp_now(warp, step, lane, touch), NULL, access->region,
                                (int64_t)offset);
        }
        __atomic_store_n(page_flag(fpv_region_check(access->region), offset), 1, __ATOMIC_RELAXED);
        if (instruction->opcode != FPV_OP_LD)
            memset(is_set, 1, step->access_bytes);
    }
}

/* What an earlier owner of these bytes did is no race with the next. */
static void renew(const FpvRegionCheck *cells, size_t offset, size_t size_bytes)
{
    const size_t first = offset >> cells->shift, count = ((size_bytes - 1) >> cells->shift) + 1;
    memset(cells->is_set + offset, 0, size_bytes);
    if (cells->writes)
        memset(cells->writes + first, 0, count * sizeof *cells->writes);
    if (cells->others)
        memset(cells->others + first, 0, count * sizeof *cells->others);
}

/* Freeing races with whatever another thread does there, as a write would. */
static void stamp_freeing(FpvWarp *warp, const FpvStep *step, unsigned lane, FpvRegion *heap, size_t offset,
                          size_t size_bytes)
{
    FpvStep write = *step;
    FpvAccess access = { .region = heap, .lanes = fpv_lane_bit(lane) };
    write.access_bytes = (uint8_t)(1U << fpv_region_check(heap)->shift);
    for (size_t done = 0; done < size_bytes; done += write.access_bytes) {
        access.offset[lane] = (uint32_t)(offset + done);
        fpv_memcheck_stamp(warp, &write, &access, access.lanes, FPV_TOUCH_ATOMIC_WRITE);
    }
}

void fpv_memcheck_heap_changed(FpvWarp *warp, const FpvStep *step, unsigned lane, size_t offset,
                               size_t size_bytes)
{
    FpvRegion *heap = fpv_machine_region(warp->block->machine, FPV_REGION_HEAP);
    for (size_t end = offset + size_bytes, next; offset < end; offset = next) {
        next = MIN(fpv_align_up(offset + 1, PAGE_BYTES), end);
        if (!*page_flag(fpv_region_check(heap), offset))
            continue;
        if (step->instruction->opcode == FPV_OP_MALLOC)
            renew(fpv_region_check(heap), offset, next - offset);
        else
            stamp_freeing(warp, step, lane, heap, offset, next - offset);
    }
}

void fpv_locate_in_heap(FpvFault *fault, const FpvMachine *machine)
{
    const FpvAllotment *allotment = fpv_heap_nearest(machine->heap, (size_t)fault->offset_bytes);
    if (!allotment)
        return;
    fault->offset_bytes -= (int64_t)allotment->offset_bytes;
    fault->region_bytes = allotment->size_bytes;
    fault->malloc_line = allotment->made.line;
    fault->free_line = allotment->is_live ? 0 : allotment->freed.line;
}
