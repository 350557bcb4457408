#include "tools/reals/shadow_runs.h"

#include "emu/runs.h"
#include "tools/reals/cells.h"
#include "tools/reals/handlers.h"

enum { LEAST_PREFETCHED_BYTES = 64 << 10 }; /* the cells of less stay in the cache */
enum { ROWS_AHEAD = 4 };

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

/* For the run at `offset` that a later block will move. Once for each warp's worth of cells, however a
 * stencil's loads overlap. */
FPV_INLINE void prefetch(const FpvShadow *shadow, size_t offset, size_t size, bool with_origins)
{
    if (offset % (FPV_WARP_SIZE * size) || offset >= shadow->size_bytes ||
        shadow->size_bytes < LEAST_PREFETCHED_BYTES)
        return;
    const size_t index = fpv_cell_index(shadow, (unsigned)__builtin_ctzll(size), offset),
                 at = index % FPV_PAGE_CELLS;
    const FpvCellPage *page = __atomic_load_n(&shadow->ball_pages[index / FPV_PAGE_CELLS], __ATOMIC_RELAXED);
    if (!page)
        return;
    fpv_prefetch_run(shadow->marks + offset, size);
    __builtin_prefetch(shadow->marks + offset + FPV_WARP_SIZE * size); /* a store looks just past its end */
    fpv_prefetch_run(page->hi + at, sizeof(double));
    fpv_prefetch_run(page->lo + at, sizeof(double));
    fpv_prefetch_run(page->radius + at, sizeof(double));
    fpv_prefetch_run(page->name + at, sizeof(uint64_t));
    if (with_origins)
        fpv_prefetch_run(page->origin + at, sizeof(uint32_t));
}

FPV_INLINE void load_part(FpvRow *row, PagePart part, FpvLanes lanes)
{
    fpv_copy_lanes(row->hi, CELLS(part, hi), lanes, sizeof *row->hi);
    fpv_copy_lanes(row->lo, CELLS(part, lo), lanes, sizeof *row->lo);
    fpv_copy_lanes(row->radius, CELLS(part, radius), lanes, sizeof *row->radius);
    fpv_copy_lanes(row->name, CELLS(part, name), lanes, sizeof *row->name);
}

FPV_INLINE size_t size_of(FpvType type)
{
    return type == FPV_F64 ? sizeof(double) : sizeof(float);
}

/* Tells `reader`, unless that is NULL, where the inexact values come from. */
FPV_INLINE FpvShadowLoad load_run(FpvRow *row, FpvBlockDependencies *reader, const FpvShadow *shadow,
                                  size_t offset, FpvType type, FpvLanes lanes)
{
    const size_t size = size_of(type);
    const FpvMark *marks = shadow->marks + (ptrdiff_t)offset;
    FpvShadowLoad found = { .whole = fpv_lanes_holding(marks, fpv_whole_marks(type), lanes, size) };
    const FpvLanes rest = lanes & ~found.whole;
    if (rest)
        found.other = rest & ~fpv_lanes_holding(marks, FPV_MARK_PLAIN, rest, size);
    /* Going by `lanes`, the cells need not wait for the marks. */
    for (FpvLanes left = found.whole ? lanes : 0; left;) {
        PagePart part = take_part(shadow, offset, &left, size);
        if (part.lanes == FPV_EVERY_LANE)
            load_part(row, part, FPV_EVERY_LANE);
        else
            load_part(row, part, part.lanes);
        part.lanes &= found.whole;
        if (reader)
            note_writers(reader, part);
    }
    return found;
}

FpvLanes FPV_SIMD_NAME(fpv_shadow_load_row)(FpvRow *row, const FpvShadow *shadow, size_t first, FpvType type,
                                            FpvLanes lanes)
{
    prefetch(shadow, (first + ROWS_AHEAD * FPV_WARP_SIZE) * size_of(type), size_of(type), false);
    return type == FPV_F64 ? load_run(row, NULL, shadow, first * sizeof(double), FPV_F64, lanes).whole
                           : load_run(row, NULL, shadow, first * sizeof(float), FPV_F32, lanes).whole;
}

/* NULL if the shadow cannot move in runs. Not every load from shared memory has looked for them, and `room`
 * is for those. */
FPV_INLINE const FpvRuns *runs_of(FpvRuns *room, const FpvWorker *worker, const FpvAccess *access,
                                  size_t size)
{
    const FpvRuns *runs = &access->runs;
    if (G_UNLIKELY(!runs->count) && access->region->space == FPV_SPACE_SHARED) {
        fpv_find_runs(room, access->offset, access->lanes, size);
        runs = room;
    }
    return runs->count && (access->start + (size_t)runs->each[0].origin) % size == 0 &&
                   !worker->tier->fine_words
               ? runs
               : NULL;
}

/* The commonest load by far, which needs no masks: a whole warp, in one run and one page, of whole values.
 * Returns whether it was one. */
FPV_INLINE bool load_full_run(const FpvWorker *worker, FpvShadowRegister *result, const FpvAccess *access,
                              FpvType type)
{
    const size_t size = size_of(type), offset = access->start + (size_t)access->runs.each[0].origin;
    if (access->runs.count != 1 || access->lanes != FPV_EVERY_LANE || offset % size || result->type != type ||
        !result->row || worker->dependencies.is_recording || worker->tier->fine_words)
        return false;
    const FpvShadow *shadow = fpv_region_shadow(access->region);
    const size_t index = fpv_cell_index(shadow, (unsigned)__builtin_ctzll(size), offset);
    const PagePart part = { __atomic_load_n(&shadow->ball_pages[index / FPV_PAGE_CELLS], __ATOMIC_ACQUIRE),
                            index % FPV_PAGE_CELLS, FPV_EVERY_LANE };
    if (!part.page || part.cell > FPV_PAGE_CELLS - FPV_WARP_SIZE ||
        fpv_lanes_holding(shadow->marks + offset, fpv_whole_marks(type), FPV_EVERY_LANE, size) !=
            FPV_EVERY_LANE)
        return false;
    load_part(result->row, part, FPV_EVERY_LANE);
    result->whole = FPV_EVERY_LANE;
    prefetch(shadow, offset + (size_t)fpv_next_run_bytes(worker->block, size), size, false);
    return true;
}

/* Returns false if the general way must do it all again. */
FPV_INLINE bool load_runs(FpvWorker *worker, FpvShadowRegister *result, const FpvAccess *access, FpvType type)
{
    FpvRuns room;
    const FpvRuns *runs = runs_of(&room, worker, access, size_of(type));
    if (!runs)
        return false;
    FpvRow *row = fpv_claim_row(worker, result, type, access->lanes);
    const bool has_writers =
        worker->dependencies.is_recording && fpv_passes_between_blocks(worker, access->region);
    FpvLanes whole = 0;
    FPV_EACH_RUN(run, runs) {
        const FpvShadowLoad found =
            load_run(row, has_writers ? &worker->dependencies : NULL, fpv_region_shadow(access->region),
                     access->start + (size_t)run->origin, type, run->lanes);
        if (G_UNLIKELY(found.other))
            return false;
        whole |= found.whole;
        prefetch(fpv_region_shadow(access->region),
                 access->start + (size_t)(run->origin + fpv_next_run_bytes(worker->block, size_of(type))),
                 size_of(type), has_writers);
    }
    result->whole |= whole;
    return true;
}

FPV_INLINE void set_marks(FpvShadow *shadow, size_t offset, uint64_t marks, FpvLanes lanes, size_t size)
{
    FPV_EACH_LANE(lane, lanes & ~(lanes >> 1))
        fpv_prepare_to_write(shadow, offset + (lane + 1) * size);
    fpv_fill_lanes(shadow->marks + (ptrdiff_t)offset, marks, lanes, size);
}

FPV_INLINE void store_part(PagePart part, const FpvRow *row, FpvLanes lanes)
{
    fpv_copy_lanes(CELLS(part, hi), row->hi, lanes, sizeof *row->hi);
    fpv_copy_lanes(CELLS(part, lo), row->lo, lanes, sizeof *row->lo);
    fpv_copy_lanes(CELLS(part, radius), row->radius, lanes, sizeof *row->radius);
    fpv_copy_lanes(CELLS(part, name), row->name, lanes, sizeof *row->name);
}

FPV_INLINE void store_run(FpvShadow *shadow, size_t offset, FpvType type, const FpvRow *row, FpvLanes lanes,
                          const FpvWorker *worker)
{
    const FpvBlockDependencies *writer = &worker->dependencies;
    /* Origins serve the escalation, and tell which cells have intervals. */
    const bool with_origins = writer->is_recording || shadow->fine_words;
    set_marks(shadow, offset, fpv_whole_marks(type), lanes, size_of(type));
    for (FpvLanes left = lanes; left;) {
        const PagePart part = take_part(shadow, offset, &left, size_of(type));
        if (part.lanes == FPV_EVERY_LANE)
            store_part(part, row, FPV_EVERY_LANE);
        else
            store_part(part, row, part.lanes);
        if (with_origins)
            fpv_fill_lanes(CELLS(part, origin), writer->block, part.lanes, sizeof writer->block);
    }
    prefetch(shadow, offset + (size_t)fpv_next_run_bytes(worker->block, size_of(type)), size_of(type),
             with_origins);
}

/* Returns false, having done nothing, if the general way must do it. */
FPV_INLINE bool store_runs(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvType type)
{
    const FpvWorker *worker = fpv_worker(warp);
    const FpvShadowRegister *value = fpv_source_shadow(warp, step, 1);
    const FpvLanes whole = value->type == type ? value->whole & access->lanes : 0;
    FpvShadow *shadow = fpv_is_routine(warp, step, access) ? fpv_region_shadow(access->region) : NULL;
    if (!shadow || fpv_not_plain(value) & access->lanes & ~whole)
        return false;
    const FpvLanes plain = fpv_shadow_is_used(shadow) ? access->lanes & ~whole : 0;
    if (!(whole | plain))
        return true;
    FpvRuns room;
    const FpvRuns *runs = runs_of(&room, worker, access, size_of(type));
    if (!runs || (plain && whole && fpv_overwritten_lanes(access)))
        return false;
    fpv_shadow_note_use(shadow);
    FPV_EACH_RUN(run, runs) {
        if (run->lanes & plain)
            set_marks(shadow, access->start + (size_t)run->origin, FPV_MARK_PLAIN, run->lanes & plain,
                      size_of(type));
    }
    FPV_EACH_RUN(run, runs) {
        if ((run->lanes & whole) == FPV_EVERY_LANE)
            store_run(shadow, access->start + (size_t)run->origin, type, value->row, FPV_EVERY_LANE, worker);
        else if (run->lanes & whole)
            store_run(shadow, access->start + (size_t)run->origin, type, value->row, run->lanes & whole,
                      worker);
    }
    return true;
}

/* Most loads of a product of inputs meet no shadow, and must not pay for the frame of those that do. */
#define MOVERS(name, type)                                                                                   \
    static __attribute__((noinline)) void load_any_##name(                                                   \
        FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvShadowRegister *result)              \
    {                                                                                                        \
        if (!load_runs(fpv_worker(warp), result, access, type))                                              \
            fpv_exact_loaded(warp, step, access);                                                            \
    }                                                                                                        \
    static __attribute__((noinline)) void load_shadow_##name(                                                \
        FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvShadowRegister *result)              \
    {                                                                                                        \
        if (!load_full_run(fpv_worker(warp), result, access, type))                                          \
            load_any_##name(warp, step, access, result);                                                     \
    }                                                                                                        \
    static void loaded_##name(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)                   \
    {                                                                                                        \
        if (G_UNLIKELY(!fpv_is_routine(warp, step, access))) {                                               \
            fpv_exact_loaded(warp, step, access);                                                            \
            return;                                                                                          \
        }                                                                                                    \
        FpvShadowRegister *result = fpv_destination_shadow(warp, step, 0);                                   \
        fpv_set_taint(result, access->lanes, (FpvTaint){ 0 });                                               \
        if (fpv_shadow_is_used(fpv_region_shadow(access->region)))                                           \
            load_shadow_##name(warp, step, access, result);                                                  \
    }                                                                                                        \
    static void stored_##name(FpvWarp *warp, const FpvStep *step, const FpvAccess *access)                   \
    {                                                                                                        \
        if (!store_runs(warp, step, access, type))                                                           \
            fpv_exact_stored(warp, step, access);                                                            \
    }

MOVERS(f32, FPV_F32)
MOVERS(f64, FPV_F64)

FpvMover FPV_SIMD_NAME(fpv_mover_in_runs)(const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    const unsigned size = step->access_bytes;
    if (size != sizeof(float) && size != sizeof(double))
        return step->moved;
    if (step->moved == fpv_exact_loaded_one && instruction->destinations[0].bits == 8 * size)
        return size == sizeof(float) ? loaded_f32 : loaded_f64;
    if (step->moved == fpv_exact_stored && instruction->source_count == 2 && !fpv_plan(step)->marks_floats)
        return size == sizeof(float) ? stored_f32 : stored_f64;
    return step->moved;
}
