/* Between the machine's registers and rows of real values: vector code, for each instruction set. */
#pragma once

#include "base/simd.h"
#include "real/real.h"

typedef struct {
    /* `bits` is a whole register of f32 or f64. */
    void (*widen)(double *values, const void *bits, FpvType type);
    /* Writes the nearest bits of `lanes`, and returns those of them whose bits are exact. */
    FpvLanes (*narrow)(void *bits, const FpvRow *row, FpvType type, FpvLanes lanes);
    /* names[lane] = first + lane */
    void (*number)(uint64_t *names, uint64_t first, FpvLanes lanes);
    /* Where a ball is finite, is more than a point, and may hold zero. */
    FpvLanes (*around_zero)(const FpvRow *row);
    /* Where a[lane] == b[lane] ^ flip. */
    FpvLanes (*matching)(const void *a, const void *b, uint64_t flip);
    /* Of `lanes`, finite balls that fpv_enclosure_settle would leave as they are, with their radii times
     * `share`. Raises *widest to their own radii. */
    FpvLanes (*settled)(double *widest, const FpvRow *row, FpvType type, double share, FpvLanes lanes);
} FpvRowKernels;

FPV_SIMD_DECLARE(const FpvRowKernels *, fpv_row_kernels, void);
