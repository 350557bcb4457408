/* Estimates of any function: it is enclosed once, which shows poles and jumps, and then taken at the
 * midpoints, at the twins, and as far on the other side. */
#include "real/estimate.h"

#include "real/tier.h"

double fpv_noise_weight(const FpvInput in[], unsigned count, unsigned lane)
{
    uint64_t mixed = 0;
    for (unsigned i = 0; i < count; i++) {
        const FpvBall ball = fpv_input_ball(in[i], lane);
        const double fields[] = { ball.hi, ball.lo, ball.radius };
        for (unsigned field = 0; field < G_N_ELEMENTS(fields); field++) {
            mixed ^= fpv_double_bits(fields[field]);
            mixed = (mixed ^ mixed >> 29) * FPV_MIXER;
        }
    }
    return fpv_bits_double((mixed & FPV_SIGN_BIT) | mixed << 1 >> 12 | fpv_double_bits(1));
}

static bool has_kink(FpvRealOp op)
{
    return op == FPV_REAL_ABS || op == FPV_REAL_MIN || op == FPV_REAL_MAX || op == FPV_REAL_FDIM;
}

static bool jumps(FpvRealOp op)
{
    return fpv_real_op_gives_whole(op) || op == FPV_REAL_LOGB || op == FPV_REAL_EXPONENT ||
           op == FPV_REAL_QUOTIENT || op == FPV_REAL_NEXT_F32 || op == FPV_REAL_NEXT_F64;
}

/* Where the function bends within the radii, the true error may lie on the other side, so some of the bend is
 * noise. A twin that is far off and past a bend could come back by chance, or settle on the same attractor as
 * a midpoint that is as wrong; only a kink, which has no scale, never brings it nearer on both sides. */
double fpv_twin_distance(FpvResponse response, FpvRealOp op, double weight)
{
    const double bend = fabs(response.toward + response.away);
    if (jumps(op) || (!has_kink(op) && MAX(bend, response.bound) > 0x1p-6 * response.scale))
        return INFINITY;
    const double noise = response.own + bend * FPV_BEND_NOISE + response.bound * FPV_ERROR_ROUNDING;
    const double distance = response.toward + weight * noise;
    return distance != 0 ? distance : noise;
}

/* A gap that the radii explain is that of a continuous function near its kink, where the midpoints choose
 * rightly or by no more than their error. Any more of it is an error of its own. */
double fpv_twin_distance_of_choice(double likely, double other, double gap, double weight)
{
    const double radii = fabs(likely) + fabs(other), explained = MIN(gap, FPV_MEETING_RADII * radii);
    const double noise = (fabs(likely - other) + explained / FPV_MEETING_RADII) * FPV_BEND_NOISE +
                         (gap - explained) * FPV_BOUND_GAIN + radii * FPV_ERROR_ROUNDING;
    const double distance = likely + weight * noise;
    return distance != 0 ? distance : noise;
}

static FpvBall with_twin_at(FpvBall value, double distance)
{
    value.radius = isfinite(distance) ? MAX(fabs(distance), FPV_LEAST_ERROR) : INFINITY;
    return fpv_with_twin_side(value, distance < 0 ? -1 : 1);
}

void fpv_estimate_choice_of_balls(FpvTier *tier, FpvRow *out, const FpvInput in[2], unsigned lane)
{
    const FpvBall a = fpv_input_ball(in[0], lane), b = fpv_input_ball(in[1], lane);
    const double distance =
        fpv_twin_distance_of_choice(a.radius * fpv_twin_side(a), b.radius * fpv_twin_side(b),
                                    fabs((a.hi - b.hi) + (a.lo - b.lo)), fpv_noise_weight(in, 2, lane));
    fpv_row_put_ball(tier, out, lane, with_twin_at(a, distance));
}

static double gap(const FpvRow *to, const FpvRow *from, unsigned lane)
{
    return (to->hi[lane] - from->hi[lane]) + (to->lo[lane] - from->lo[lane]);
}

static void apply_shifted(FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[], double side,
                          FpvLanes lanes)
{
    FpvInput shifted[FPV_REAL_MAX_OPERANDS];
    for (unsigned i = 0; i < fpv_real_op_operands(op); i++) {
        shifted[i] = in[i].plain ? in[i] : (FpvInput){ .row = tier->scratch->shifted[i] };
        if (!in[i].plain)
            tier->scratch->estimates.shift(tier->scratch->shifted[i], in[i].row, side);
    }
    fpv_real_enclose(tier, out, op, shifted, lanes);
}

static FpvLanes inexact_lanes(const FpvInput in[], unsigned count, FpvLanes lanes)
{
    FpvLanes inexact = 0;
    for (unsigned i = 0; i < count; i++) {
        FPV_EACH_LANE(lane, in[i].plain ? 0 : lanes & ~inexact)
            inexact |= (FpvLanes)(in[i].row->radius[lane] != 0) << lane;
    }
    return inexact;
}

void fpv_estimate_balls(FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[], FpvLanes lanes)
{
    const FpvBallKernel kernel = tier->scratch->estimates.apply[op];
    if (kernel && !(lanes = kernel(out, in, lanes)))
        return;
    const unsigned count = fpv_real_op_operands(op);
    FpvRow *const *results = tier->scratch->results;
    FpvRow *bound = results[0], *centre = results[1], *toward = results[2], *away = results[3];
    fpv_real_enclose(tier, bound, op, in, lanes);
    FpvLanes moving = inexact_lanes(in, count, lanes);
    FPV_EACH_LANE(lane, moving) {
        if (bound->radius[lane] == 0 || bound->radius[lane] == INFINITY)
            moving &= ~fpv_lane_bit(lane);
    }
    for (int side = -1; moving && side <= 1; side++)
        apply_shifted(tier, side < 0 ? away : side > 0 ? toward : centre, op, in, side, moving);

    FPV_EACH_LANE(lane, lanes) {
        const bool moves = moving >> lane & 1;
        FpvBall value = fpv_row_ball(moves ? centre : bound, lane);
        if (moves || (value.radius != 0 && fpv_ball_is_known(value))) {
            const FpvResponse response = { .toward = moves ? gap(toward, centre, lane) : 0,
                                           .away = moves ? gap(away, centre, lane) : 0,
                                           .own = value.radius * FPV_BOUND_GAIN,
                                           .bound = bound->radius[lane],
                                           .scale = MAX(1, fabs(value.hi)) };
            value = with_twin_at(value, fpv_twin_distance(response, op, fpv_noise_weight(in, count, lane)));
        }
        fpv_row_put_ball(tier, out, lane, value);
    }
}
