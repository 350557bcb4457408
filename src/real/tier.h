/* What the files behind real.h share. */
#pragma once

#include "real/interval.h"
#include "real/kernels.h"

/* The fast tier has this too, for the lanes that its kernels leave. */
typedef struct FpvIntervalScratch {
    FpvBallKernels kernels;
    FpvInterval operands[FPV_REAL_MAX_OPERANDS], result;
    /* Only in a tier that estimates. */
    FpvEstimateKernels estimates;
    FpvRow *shifted[FPV_REAL_MAX_OPERANDS], *results[4];
    FpvInterval points[FPV_REAL_MAX_OPERANDS], moved;
} FpvIntervalScratch;

static inline uint64_t *fpv_row_fine(const FpvTier *tier, const FpvRow *row, unsigned lane)
{
    return (uint64_t *)row->fine + lane * tier->fine_words;
}

/* One lane of an input, in the scratch operand `position`. */
const FpvInterval *fpv_tier_interval(FpvTier *tier, unsigned position, FpvInput input, unsigned lane);

/* fpv_real_apply as a tier that does not estimate has it. */
void fpv_real_enclose(FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[], FpvLanes lanes);
