/* From a warp's addresses to places in regions. */
#pragma once

#include "base/simd.h"
#include "emu/machine.h"
#include "ir/remote.h"

#include <string.h>

/* Lanes whose bytes lie as they would in an array with an element for each lane of the warp. */
typedef struct {
    FpvLanes lanes;
    int32_t origin; /* the offset that lane 0 would have */
} FpvRun;

/* Enough for blocks that are 8 threads wide. */
enum { FPV_MAX_RUNS = 4 };

/* All the lanes of an access, in their order, or none if they are scattered or nobody has looked. */
typedef struct {
    unsigned count;
    FpvRun each[FPV_MAX_RUNS];
} FpvRuns;

#define FPV_EACH_RUN(run, runs)                                                                              \
    for (const FpvRun *run = (runs)->each; run < (runs)->each + (runs)->count; run++)

FPV_SIMD_DECLARE(void, fpv_runs_of, FpvRuns *runs, const uint32_t offsets[], FpvLanes lanes, unsigned bytes);

/* A group of lanes whose accesses all fall in one region, or all out of bounds. */
struct FpvAccess {
    /* A lane's bytes begin at region->data + start + offset[lane]; the other lanes' offsets are 0. */
    _Alignas(64) uint32_t offset[FPV_WARP_SIZE];
    size_t start;      /* as the `access` hook sees it, 0 in a region under 2 GiB */
    FpvRegion *region; /* NULL out of bounds, where loads give zeros and stores do nothing */
    FpvLanes lanes;
    /* Lanes whose value, loaded or stored, cannot be trusted: out of bounds, and as a tool may add,
     * never written or in a race. */
    FpvLanes suspect;
    FpvRuns runs; /* of elements of step->access_bytes */
};

/* Takes the next group out of *left, which must not be 0, and shows it to the tools. Call it before the
 * bits move, with a store's values in its source registers:
 *
 *     for (FpvLanes left = active; left;) { fpv_access_next(&access, warp, step, &left); ... }
 *
 * A vector that is only partly inside its region counts as out of bounds. */
static inline void fpv_access_next(FpvAccess *access, FpvWarp *warp, const FpvStep *step, FpvLanes *left)
{
    warp->block->code->resolve(access, warp, step, left);
}

static inline uint8_t *fpv_access_bytes(const FpvAccess *access, unsigned lane)
{
    return access->region->data + access->start + access->offset[lane];
}

/* Whether every lane is there, in one run. */
static inline bool fpv_is_consecutive(const FpvAccess *access)
{
    return access->runs.count == 1 && access->lanes == FPV_EVERY_LANE;
}

/* The variable in whose slot a shared address lies, in this block or in the one that it names; or NULL. Sets
 * *origin to the address of its first byte, in the same form. */
static inline FpvRegion *fpv_shared_region(uint64_t *origin, const FpvBlock *block, uint64_t address)
{
    uint64_t own = address;
    if (G_UNLIKELY(fpv_is_remote(address))) {
        if (fpv_remote_rank(address) >= block->machine->cluster_blocks)
            return NULL;
        block = block->cluster[fpv_remote_rank(address)];
        own = fpv_remote_at_home(address);
    }
    const uint64_t slot = own >> FPV_SHARED_SHIFT;
    if (slot >= block->shared_count || !block->shared[slot].name)
        return NULL;
    *origin = block->shared[slot].address + (address - own);
    return &block->shared[slot];
}

/* The lanes of an atomic take their turns in this order: 0 to 31 under FPV_SCHEDULE_FORWARD. */
unsigned fpv_atomic_turn(const FpvWarp *warp, unsigned turn);

/* Applies an atom's bits for one lane of a group, and gives the lane its old value. */
void fpv_atomic_apply(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, unsigned lane);

/* Reports a lane that is misaligned or out of bounds, at `address`, which is `offset` bytes into `region`.
 * That may be NULL. */
void fpv_access_stray(FpvWarp *warp, const FpvStep *step, unsigned lane, const FpvRegion *region,
                      uint64_t address, int64_t offset, size_t size_bytes);

/* Host and GPU are both little-endian. Fixed sizes keep the copies inline. */
static inline uint64_t fpv_read_bytes(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    switch (size) {
    case 1: return *bytes;
    case 2: memcpy(&value, bytes, 2); break;
    case 4: memcpy(&value, bytes, 4); break;
    default: memcpy(&value, bytes, 8);
    }
    return value;
}

/* Workers share the flag, so only the first writes it. */
static inline void fpv_region_mark_written(FpvRegion *region)
{
    if (!__atomic_load_n(&region->written, __ATOMIC_RELAXED))
        __atomic_store_n(&region->written, true, __ATOMIC_RELAXED);
}

/* The lanes of a store whose bits a later lane replaces. */
static inline FpvLanes fpv_overwritten_lanes(const FpvAccess *access)
{
    FpvLanes overwritten = 0;
    uint32_t previous = 0, is_ascending = true;
    FPV_EACH_LANE(lane, access->lanes) {
        is_ascending &= access->offset[lane] >= previous;
        previous = access->offset[lane] + 1;
    }
    FPV_EACH_LANE(lane, is_ascending ? 0 : access->lanes) {
        FPV_EACH_LANE(later, access->lanes >> lane >> 1 << 1 << lane)
            overwritten |= (FpvLanes)(access->offset[later] == access->offset[lane]) << lane;
    }
    return overwritten;
}
