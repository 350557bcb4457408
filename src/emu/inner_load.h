/* Loads that a handler makes itself, as many as it finds it needs, and that every tool sees as it does
 * others.
 *
 * They are steps just before the handler's own, whose guards never pass. They all load into its last source.
 */
#pragma once

#include "emu/machine.h"

typedef enum {
    FPV_INNER_U8,
    FPV_INNER_I8,
    FPV_INNER_U16,
    FPV_INNER_I16,
    FPV_INNER_U32,
    FPV_INNER_COUNT
} FpvInnerLoad;

/* Gives them to each tex and printf. No later pass may come between. */
void fpv_add_inner_loads(FpvProgram *program);

/* Returns the words that were loaded, by lane. `lanes` may be 0. */
const uint32_t *fpv_inner_load(FpvWarp *warp, const FpvStep *step, FpvInnerLoad load,
                               const uint64_t addresses[FPV_WARP_SIZE], FpvLanes lanes);

static inline unsigned fpv_inner_source(const FpvStep *step)
{
    return step->instruction->source_count - 1;
}
