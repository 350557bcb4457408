#include "tools/reals/shadow_runs.h"

#include "emu/runs.h"
#include "tools/reals/cells.h"

/* The lanes of a run whose cells lie in one page. */
typedef struct {
    FpvCellPage *page;
    ptrdiff_t cell; /* that lane 0 would have */
    FpvLanes lanes;
} PagePart;

/* Takes the first part out of *left. Lane 0 would lie at `offset`, which may have wrapped round. */
FPV_INLINE PagePart take_part(const FpvShadow *shadow, size_t offset, FpvLanes *left, size_t size)
{
    const unsigned first = (unsigned)__builtin_ctz(*left);
    const size_t index = fpv_cell_index(shadow, (unsigned)__builtin_ctzll(size), offset + first * size);
    const ptrdiff_t cell = (ptrdiff_t)(index % FPV_PAGE_CELLS) - first;
    const FpvLanes lanes = (FpvLanes)fpv_low_bits(*left, (unsigned)(FPV_PAGE_CELLS - cell));
    *left &= ~lanes;
    return (PagePart){ fpv_cell_page(shadow, index), cell, lanes };
}

#define CELLS(part, field)                                                                                   \
    ((uint8_t *)(part).page + offsetof(FpvCellPage, field) +                                                 \
     (part).cell * (ptrdiff_t)sizeof *(part).page->field)

FPV_INLINE void note_writers(FpvBlockDependencies *reader, PagePart part)
{
    FpvLanes left = part.lanes & ~fpv_lanes_holding(CELLS(part, radius), 0, part.lanes, sizeof(double));
    while (left) {
        const unsigned lane = (unsigned)__builtin_ctz(left);
        const uint32_t origin = part.page->origin[part.cell + lane];
        left &= ~(fpv_lanes_holding(CELLS(part, origin), origin, left, sizeof origin) | fpv_lane_bit(lane));
        fpv_dependencies_read(reader, origin & ~FPV_HAS_INTERVAL);
    }
}

FPV_INLINE void load_part(FpvRow *row, PagePart part, FpvLanes lanes)
{
    fpv_copy_lanes(row->hi, CELLS(part, hi), lanes, sizeof *row->hi);
    fpv_copy_lanes(row->lo, CELLS(part, lo), lanes, sizeof *row->lo);
    fpv_copy_lanes(row->radius, CELLS(part, radius), lanes, sizeof *row->radius);
    fpv_copy_lanes(row->name, CELLS(part, name), lanes, sizeof *row->name);
}

FPV_INLINE FpvShadowLoad load_sized(FpvRow *row, FpvBlockDependencies *reader, const FpvShadowRuns *from,
                                    FpvLanes lanes, FpvType type, size_t size)
{
    const FpvShadow *shadow = from->shadow;
    FpvShadowLoad found = { 0 };
    FPV_EACH_RUN(run, from->runs)
    {
        const size_t offset = from->start + (size_t)run->origin;
        const FpvMark *marks = shadow->marks + (ptrdiff_t)offset;
        FpvLanes left = fpv_lanes_holding(marks, fpv_whole_marks(type), run->lanes & lanes, size);
        const FpvLanes rest = run->lanes & lanes & ~left;
        found.whole |= left;
        if (rest)
            found.other |= rest & ~fpv_lanes_holding(marks, FPV_MARK_PLAIN, rest, size);
        while (left) {
            const PagePart part = take_part(shadow, offset, &left, size);
            if (part.lanes == FPV_EVERY_LANE)
                load_part(row, part, FPV_EVERY_LANE);
            else
                load_part(row, part, part.lanes);
            if (from->has_tags)
                fpv_copy_lanes(row->tag, CELLS(part, tag), part.lanes, sizeof *row->tag);
            if (reader)
                note_writers(reader, part);
        }
    }
    return found;
}

static FpvShadowLoad load(FpvRow *row, FpvBlockDependencies *reader, const FpvShadowRuns *from,
                          FpvLanes lanes)
{
    return from->type == FPV_F64 ? load_sized(row, reader, from, lanes, FPV_F64, sizeof(double))
                                 : load_sized(row, reader, from, lanes, FPV_F32, sizeof(float));
}

FPV_INLINE void set_marks(FpvShadow *shadow, size_t offset, uint64_t marks, FpvLanes lanes, size_t size)
{
    FPV_EACH_LANE(lane, lanes & ~(lanes >> 1))
        fpv_prepare_to_write(shadow, offset + (lane + 1) * size);
    fpv_fill_lanes(shadow->marks + (ptrdiff_t)offset, marks, lanes, size);
}

FPV_INLINE void store_part(PagePart part, const FpvRow *row, FpvLanes lanes, uint32_t origin)
{
    fpv_copy_lanes(CELLS(part, hi), row->hi, lanes, sizeof *row->hi);
    fpv_copy_lanes(CELLS(part, lo), row->lo, lanes, sizeof *row->lo);
    fpv_copy_lanes(CELLS(part, radius), row->radius, lanes, sizeof *row->radius);
    fpv_copy_lanes(CELLS(part, name), row->name, lanes, sizeof *row->name);
    fpv_fill_lanes(CELLS(part, origin), origin, lanes, sizeof origin);
}

FPV_INLINE void store_sized(const FpvShadowRuns *to, const FpvRow *row, FpvLanes lanes, uint32_t origin,
                            size_t size)
{
    fpv_shadow_note_use(to->shadow);
    FPV_EACH_RUN(run, to->runs)
    {
        const size_t offset = to->start + (size_t)run->origin;
        set_marks(to->shadow, offset, fpv_whole_marks(to->type), run->lanes & lanes, size);
        for (FpvLanes left = run->lanes & lanes; left;) {
            const PagePart part = take_part(to->shadow, offset, &left, size);
            if (part.lanes == FPV_EVERY_LANE)
                store_part(part, row, FPV_EVERY_LANE, origin);
            else
                store_part(part, row, part.lanes, origin);
            if (to->has_tags)
                fpv_copy_lanes(CELLS(part, tag), row->tag, part.lanes, sizeof *row->tag);
        }
    }
}

static void store(const FpvShadowRuns *to, const FpvRow *row, FpvLanes lanes, uint32_t origin)
{
    if (to->type == FPV_F64)
        store_sized(to, row, lanes, origin, sizeof(double));
    else
        store_sized(to, row, lanes, origin, sizeof(float));
}

static void make_plain(const FpvShadowRuns *to, FpvLanes lanes)
{
    FPV_EACH_RUN(run, to->runs)
    {
        const size_t offset = to->start + (size_t)run->origin;
        if (to->type == FPV_F64)
            set_marks(to->shadow, offset, FPV_MARK_PLAIN, run->lanes & lanes, sizeof(double));
        else
            set_marks(to->shadow, offset, FPV_MARK_PLAIN, run->lanes & lanes, sizeof(float));
    }
}

const FpvShadowKernels *FPV_SIMD_NAME(fpv_shadow_kernels)(void)
{
    static const FpvShadowKernels kernels = { load, store, make_plain, fpv_find_runs };
    return &kernels;
}
