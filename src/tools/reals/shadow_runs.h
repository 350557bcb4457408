/* Loads and stores of f32 and f64 whose lanes lie in runs, in the fast tier: vector code, for each
 * instruction set. They do what those of shadow.h do a lane at a time. */
#pragma once

#include "base/simd.h"
#include "emu/access.h"
#include "tools/reals/escalation.h"
#include "tools/reals/shadow.h"

/* Lanes of an access, whose `start` is a multiple of the type's size, as are the runs' origins. */
typedef struct {
    FpvShadow *shadow;
    size_t start;
    const FpvRuns *runs;
    FpvType type;
    bool has_tags; /* if not, those of the row and of the shadow are left alone */
} FpvShadowRuns;

typedef struct {
    /* Tells `reader`, unless that is NULL, where the inexact values come from. */
    FpvShadowLoad (*load)(FpvRow *row, FpvBlockDependencies *reader, const FpvShadowRuns *from,
                          FpvLanes lanes);
    void (*store)(const FpvShadowRuns *to, const FpvRow *row, FpvLanes lanes, uint32_t origin);
    void (*make_plain)(const FpvShadowRuns *to, FpvLanes lanes);
    void (*find_runs)(FpvRuns *runs, const uint32_t offsets[], FpvLanes lanes, unsigned bytes);
} FpvShadowKernels;

FPV_SIMD_DECLARE(const FpvShadowKernels *, fpv_shadow_kernels, void);
