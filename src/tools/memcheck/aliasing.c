/* Memory that a launch writes, and also reaches in a way that lets a compiler or a cache take it as
 * unchanged: through a read-only load, or through two pointer parameters of which one is __restrict__. No
 * barrier mends either, so order plays no part. */
#include "emu/journal.h"
#include "tools/memcheck/state.h"

/* The ways to a granule: a bit for each parameter, and these two. */
enum { MAX_POINTER_BIT = 29 };
#define READ_ONLY (UINT32_C(1) << 30)
#define WRITTEN (UINT32_C(1) << 31)

struct FpvAliasCell {
    uint32_t ways;
    FpvStamp write, read; /* the first of each, and the first read-only load before any other read */
};

static uint32_t pointer_bit(unsigned parameter)
{
    return UINT32_C(1) << MIN(parameter, MAX_POINTER_BIT);
}

static bool points_into(const FpvMachine *machine, const FpvParameter *parameter, const FpvRegion *region)
{
    const uint8_t *bytes = machine->regions[FPV_REGION_PARAMETERS]->data + parameter->offset_bytes;
    for (size_t at = 0; at + sizeof(uint64_t) <= parameter->size_bytes; at += sizeof(uint64_t)) {
        if (fpv_read_bytes(bytes + at, sizeof(uint64_t)) - region->address < region->size_bytes)
            return true;
    }
    return false;
}

void fpv_aliases_begin_launch(const FpvMachine *machine, FpvRegion *region)
{
    FpvRegionCheck *cells = fpv_region_check(region);
    const GArray *parameters = machine->code->program->parameters;
    cells->pointers = cells->restricted = 0;
    for (unsigned index = 0; region->allocation >= 0 && index < parameters->len; index++) {
        const FpvParameter *parameter = &g_array_index(parameters, FpvParameter, index);
        const uint32_t bit = points_into(machine, parameter, region) ? pointer_bit(index) : 0;
        cells->pointers |= bit;
        cells->restricted |= parameter->is_restricted ? bit : 0;
    }
    if (!cells->restricted || __builtin_popcount(cells->pointers) < 2)
        cells->pointers = cells->restricted = 0;
}

static bool is_aliased(const FpvRegionCheck *cells, uint32_t ways)
{
    return ways & WRITTEN &&
           (ways & READ_ONLY || (ways & cells->restricted && __builtin_popcount(ways & cells->pointers) > 1));
}

/* Only the search, which runs one block at a time, needs the stamps. */
static void touch_cell(FpvWarp *warp, const FpvRegion *region, size_t granule, uint32_t way, FpvStamp now)
{
    const FpvRegionCheck *cells = fpv_region_check(region);
    struct FpvAliasCell *cell = &cells->aliases[granule];
    const uint32_t before = __atomic_fetch_or(&cell->ways, way, __ATOMIC_RELAXED);
    if (!is_aliased(cells, before) && is_aliased(cells, before | way)) {
        const FpvStamp other = way & WRITTEN && cell->read.block ? cell->read
                               : cell->write.block               ? cell->write
                                                                 : now;
        fpv_memcheck_report(warp, FPV_FAULT_ALIASING, now, &other, region,
                            (int64_t)(granule << cells->shift));
    }
    if (fpv_block_check(warp->block)->checker->phase != FPV_PHASE_SEARCHING)
        return;
    FpvStamp *kept = way & WRITTEN ? &cell->write : &cell->read;
    if (!kept->block || way & ~before & READ_ONLY)
        *kept = now;
}

void fpv_memcheck_aliases(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, FpvTouch touch)
{
    FpvRegionCheck *cells = fpv_region_check(access->region);
    fpv_memcheck_allocate(fpv_block_check(warp->block)->checker, &cells->aliases,
                          access->region->size_bytes >> cells->shift, sizeof *cells->aliases);
    const unsigned parameter = fpv_block_check(warp->block)->steps[step->index].parameter;
    const uint32_t pointer = parameter ? pointer_bit(parameter - 1) & cells->pointers : 0;
    if (cells->restricted && !pointer)
        fpv_warp_warn(warp, step, FPV_TOPIC_OTHER,
                      "which pointer this goes through is chosen at run time, so whether it keeps "
                      "the promise of __restrict__ is not checked");
    const uint32_t way = pointer | (fpv_touch_writes(touch) ? WRITTEN : 0) |
                         (step->instruction->modifiers & FPV_MOD_READ_ONLY ? READ_ONLY : 0);
    FPV_EACH_LANE(lane, access->lanes) {
        const size_t first = (access->start + access->offset[lane]) >> cells->shift;
        for (size_t part = 0; part < (size_t)step->access_bytes >> cells->shift; part++)
            touch_cell(warp, access->region, first + part, way, fpv_stamp_now(warp, step, lane, touch));
    }
}
