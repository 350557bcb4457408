/* Routine loads and stores of f32 and f64 whose lanes lie in runs, in the fast tier: vector code, for each
 * instruction set. It leaves tags alone, and anything unusual goes to memory.c. */
#pragma once

#include "emu/access.h"
#include "tools/reals/state.h"

/* Only global memory passes values between blocks. */
static inline bool fpv_passes_between_blocks(const FpvWorker *worker, const FpvRegion *region)
{
    return region->space == FPV_SPACE_GLOBAL && worker->mode == FPV_MODE_PROVE;
}

/* Nearly every access has a plain address, no fault and nothing undecided about it. */
static inline bool fpv_is_routine(const FpvWarp *warp, const FpvStep *step, const FpvAccess *access)
{
    const FpvWarpShadow *shadow = fpv_warp_shadow(warp);
    return !((access->suspect | shadow->lost.undecided | fpv_not_plain(fpv_source_shadow(warp, step, 0))) &
             access->lanes) &&
           !shadow->worker->may_meet_poison;
}

/* What to put in the place of a bound step's `moved`, which may be the same. */
FPV_SIMD_DECLARE(FpvMover, fpv_mover_in_runs, const FpvStep *step);

/* Reads those among `lanes` of the elements from `first` on that are whole values, and returns them. */
FPV_SIMD_DECLARE(FpvLanes, fpv_shadow_load_row, FpvRow *row, const FpvShadow *shadow, size_t first,
                 FpvType type, FpvLanes lanes);
