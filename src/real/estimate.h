/* Tiers that estimate: each value is a midpoint, and the signed distance to a twin computation.
 *
 * An enclosure adds the sizes of errors that in truth cancel, and so grows step after step where a stable
 * scheme's error does not. Here the twin's distance goes through each operation as an error would, and each
 * operation adds its own error to it, many times magnified. So the twin never absorbs what the midpoint
 * absorbs, and the two agree only where the midpoint is much closer to the truth than to the twin.
 *
 * The distance is kept as the radius of a ball, or the half width of an interval, and its sign in the
 * radius's lowest bit: 1 is towards zero, so that negation leaves it alone. Code that decides by radii
 * therefore works as it does on enclosures, and leaves a tie open. Noise comes from the operands' bits, and
 * so is the same on any number of threads. */
#pragma once

#include "real/real.h"

/* What an operation's own error is multiplied by, where it is known with its sign and where it is only
 * bounded and so becomes noise. Both include FPV_ESTIMATE_MARGIN. Noise hides an error if it happens to
 * cancel to less than its share of the rest, which one time in 2^16 it does. */
#define FPV_KNOWN_GAIN (0x1p12 * FPV_ESTIMATE_MARGIN)
#define FPV_BOUND_GAIN (0x1p16 * FPV_ESTIMATE_MARGIN)
/* Noise, as a share of the errors that were summed: a double would absorb the least of them, and equal errors
 * would cancel and claim an exact result. */
#define FPV_ERROR_ROUNDING 0x1p-36
/* Noise, as a share of how differently the two sides of a bend or of a choice carry an error. */
#define FPV_BEND_NOISE 0x1p-8
#define FPV_LEAST_ERROR 0x1p-980

#define FPV_SIGN_BIT (UINT64_C(1) << 63)
#define FPV_MIXER UINT64_C(0x9e3779b97f4a7c15)

/* 1 if the twin lies above the midpoint, and -1 if below. */
static inline int fpv_twin_side(FpvBall ball)
{
    return (fpv_double_bits(ball.radius) & 1) != (signbit(ball.hi) != 0) ? -1 : 1;
}

/* The ball, its radius no smaller, with the twin on that side. */
static inline FpvBall fpv_with_twin_side(FpvBall ball, int side)
{
    if (ball.radius != 0 && fpv_ball_is_known(ball) && fpv_twin_side(ball) != side)
        ball.radius = fpv_bits_double(fpv_double_bits(ball.radius) + 1);
    return ball;
}

/* One to two, of either sign, by the bits of a lane's operands. */
double fpv_noise_weight(const FpvInput in[], unsigned count, unsigned lane);

/* How a function's value moved with its operands, in any one unit. */
typedef struct {
    double toward, away; /* the twin */
    double own;          /* its own error, magnified */
    double bound;        /* on how far it can move within the radii */
    double scale;        /* the larger of 1 and its size */
} FpvResponse;

/* The twin's distance from the function's value, or infinity if that says nothing. */
double fpv_twin_distance(FpvResponse response, FpvRealOp op, double weight);

/* The same for a choice between values whose twins are `likely` and `other` away, and which are `gap` apart.
 */
double fpv_twin_distance_of_choice(double likely, double other, double gap, double weight);

/* fpv_real_apply, in the fast and in the fine tier. */
void fpv_estimate_balls(FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[], FpvLanes lanes);
void fpv_estimate_intervals(FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[], FpvLanes lanes);
/* A lane of fpv_real_hull, for two finite values that meet. */
void fpv_estimate_choice_of_balls(FpvTier *tier, FpvRow *out, const FpvInput in[2], unsigned lane);
void fpv_estimate_choice_of_intervals(FpvTier *tier, FpvRow *out, const FpvInput in[2], unsigned lane);
