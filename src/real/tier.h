/* What the files behind real.h share. */
#pragma once

#include "real/interval.h"
#include "real/kernels.h"

/* A test that is open, as a product's sign may be, can lie between values that are a few radii apart. */
#define FPV_MEETING_RADII 256.0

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

/* Leaves the lane's interval alone, unlike fpv_row_put_ball. */
static inline void fpv_row_set_ball(FpvRow *row, unsigned lane, FpvBall ball)
{
    row->hi[lane] = ball.hi;
    row->lo[lane] = ball.lo;
    row->radius[lane] = ball.radius;
}

/* Stores an interval in a lane, if the tier has them, and returns the ball that goes with it. */
static inline FpvBall fpv_row_pack(const FpvTier *tier, FpvRow *row, unsigned lane, const FpvInterval *value)
{
    return tier->fine_words ? fpv_interval_pack(fpv_row_fine(tier, row, lane), value)
                            : fpv_interval_to_ball(value);
}

/* One lane of an input, in the scratch operand `position`. */
const FpvInterval *fpv_tier_interval(FpvTier *tier, unsigned position, FpvInput input, unsigned lane);

/* fpv_real_apply as a tier that does not estimate has it. */
void fpv_real_enclose(FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[], FpvLanes lanes);
