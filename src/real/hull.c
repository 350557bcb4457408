/* One enclosure for a value that is one of two. */
#include "base/mpfr_range.h"
#include "real/estimate.h"
#include "real/tier.h"

/* Balls do not know the sign of a product of two numbers below this. */
#define MEETING_GAP 0x1p-440
/* Zeros of both signs need some radius, since a point has a sign. */
#define UNSIGNED_ZERO_RADIUS 0x1p-950

/* At least the distance between finite midpoints: each of three roundings errs by 2^-53 of its result. */
static double gap_between(FpvBall a, FpvBall b)
{
    const double head = a.hi - b.hi, tail = a.lo - b.lo;
    return fabs(head + tail) + (fabs(head) + fabs(tail)) * 0x1p-51;
}

static bool are_one_point(FpvBall a, FpvBall b)
{
    return a.radius == 0 && b.radius == 0 && a.lo == b.lo &&
           (isnan(a.hi) ? isnan(b.hi) : a.hi == b.hi && !signbit(a.hi) == !signbit(b.hi));
}

/* About the midpoint of the wider, so that nothing is added where that holds the other. */
static FpvBall ball_around(FpvBall a, FpvBall b, double gap)
{
    FpvBall hull = a.radius >= b.radius ? a : b;
    const double reach = (gap + MIN(a.radius, b.radius)) * (1 + 0x1p-50);
    hull.radius = gap == 0 && hull.radius == 0 ? UNSIGNED_ZERO_RADIUS : MAX(hull.radius, reach);
    return hull;
}

static void unite_intervals(FpvTier *tier, FpvRow *out, FpvInput a, FpvInput b, unsigned lane)
{
    FPV_WIDEST_MPFR_RANGE;
    const FpvInterval *x = fpv_tier_interval(tier, 0, a, lane), *y = fpv_tier_interval(tier, 1, b, lane);
    FpvInterval *hull = &tier->scratch->result;
    hull->kind = FPV_INTERVAL_NUMBER;
    mpfr_min(&hull->range->left, fpv_lower(x), fpv_lower(y), MPFR_RNDD);
    mpfr_max(&hull->range->right, fpv_upper(x), fpv_upper(y), MPFR_RNDU);
    if (mpfr_zero_p(fpv_lower(hull)) && mpfr_zero_p(fpv_upper(hull))) {
        mpfr_nextbelow(&hull->range->left);
        mpfr_nextabove(&hull->range->right);
    }
    fpv_row_set_ball(out, lane, fpv_row_pack(tier, out, lane, hull));
}

FpvLanes fpv_real_hull(FpvTier *tier, FpvRow *out, FpvInput a, FpvInput b, FpvLanes lanes)
{
    FpvLanes met = 0;
    FPV_EACH_LANE(lane, lanes) {
        const FpvBall x = fpv_input_ball(a, lane), y = fpv_input_ball(b, lane);
        const double gap = gap_between(x, y), reach = FPV_MEETING_RADII * (x.radius + y.radius) + MEETING_GAP;
        if (are_one_point(x, y))
            fpv_row_put_ball(tier, out, lane, x);
        else if (!(gap <= reach && reach < INFINITY))
            continue;
        else if (tier->estimates)
            (tier->fine_words ? fpv_estimate_choice_of_intervals
                              : fpv_estimate_choice_of_balls)(tier, out, (FpvInput[]){ a, b }, lane);
        else if (tier->fine_words)
            unite_intervals(tier, out, a, b, lane);
        else
            fpv_row_put_ball(tier, out, lane, ball_around(x, y, gap));
        met |= fpv_lane_bit(lane);
    }
    return met;
}
