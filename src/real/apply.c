/* Operations and comparisons on rows: vector kernels first, and intervals for what they leave. */
#include "base/mpfr_range.h"
#include "num/ulp.h"
#include "real/estimate.h"
#include "real/tier.h"

/* Masks make infinities common in arithmetic. With one among the operands and no NaN about, only the signs
 * of the others matter. */
static bool apply_to_infinity(FpvBall *result, FpvRealOp op, const FpvInput in[], unsigned lane)
{
    if (!fpv_real_op_is_sum_or_product(op) && op != FPV_REAL_DIV)
        return false;
    double x[3] = { 0 };
    bool has_infinity = false;
    for (unsigned i = 0; i < MIN(fpv_real_op_operands(op), G_N_ELEMENTS(x)); i++) {
        const FpvBall ball = fpv_input_ball(in[i], lane);
        if (!fpv_ball_has_sign(ball))
            return false;
        has_infinity |= isinf(ball.hi) != 0;
        x[i] = ball.hi;
    }
    const double value = op == FPV_REAL_ADD   ? x[0] + x[1]
                         : op == FPV_REAL_SUB ? x[0] - x[1]
                         : op == FPV_REAL_MUL ? x[0] * x[1]
                         : op == FPV_REAL_FMA ? fma(x[0], x[1], x[2])
                                              : x[0] / x[1];
    *result = (FpvBall){ value, 0, 0 };
    return has_infinity && !isnan(value);
}

static bool have_one_name(FpvInput a, FpvInput b, unsigned lane)
{
    return !a.plain && !b.plain && a.row->name[lane] == b.row->name[lane];
}

static void apply_to_intervals(FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[], unsigned lane)
{
    const FpvInterval *operands[FPV_REAL_MAX_OPERANDS] = { 0 };
    for (unsigned i = 0; i < fpv_real_op_operands(op); i++)
        operands[i] = fpv_tier_interval(tier, i, in[i], lane);
    if ((op == FPV_REAL_MUL || op == FPV_REAL_FMA) && have_one_name(in[0], in[1], lane))
        operands[1] = operands[0];
    FpvInterval *result = &tier->scratch->result;
    fpv_interval_apply(result, op, operands);
    fpv_row_set_ball(out, lane, fpv_row_pack(tier, out, lane, result));
}

void fpv_real_enclose(FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[], FpvLanes lanes)
{
    const FpvBallKernel kernel = tier->precision ? NULL : tier->kernels->apply[op];
    const FpvLanes left = kernel ? kernel(out, in, lanes) : lanes;
    if (!left)
        return;
    FPV_WIDEST_MPFR_RANGE;
    FPV_EACH_LANE(lane, left) {
        FpvBall ball;
        if (kernel && apply_to_infinity(&ball, op, in, lane))
            fpv_row_put_ball(tier, out, lane, ball);
        else
            apply_to_intervals(tier, out, op, in, lane);
    }
}

void fpv_real_apply(FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[], FpvLanes lanes)
{
    if (!tier->estimates)
        fpv_real_enclose(tier, out, op, in, lanes);
    else if (tier->precision)
        fpv_estimate_intervals(tier, out, op, in, lanes);
    else
        fpv_estimate_balls(tier, out, op, in, lanes);
}

/* Both give the possible outcomes in lane 0. */
static FpvOrdering order_intervals(const FpvInterval *a, const FpvInterval *b)
{
    if (a->kind == FPV_INTERVAL_UNKNOWN || b->kind == FPV_INTERVAL_UNKNOWN)
        return (FpvOrdering){ 1, 1, 1, 1 };
    if (a->kind != FPV_INTERVAL_NUMBER || b->kind != FPV_INTERVAL_NUMBER)
        return (FpvOrdering){ .unordered = 1 };
    const bool reaches =
        mpfr_lessequal_p(fpv_lower(a), fpv_upper(b)) && mpfr_lessequal_p(fpv_lower(b), fpv_upper(a));
    return (FpvOrdering){ .less = mpfr_less_p(fpv_lower(a), fpv_upper(b)) != 0,
                          .equal = reaches,
                          .greater = mpfr_greater_p(fpv_upper(a), fpv_lower(b)) != 0 };
}

static FpvOrdering order_lane(FpvTier *tier, FpvInput left, FpvInput right, unsigned lane)
{
    const FpvBall a = fpv_input_ball(left, lane), b = fpv_input_ball(right, lane);
    if (fpv_ball_is_known(a) && fpv_ball_is_known(b) && !(isfinite(a.hi) && isfinite(b.hi)))
        return (FpvOrdering){ a.hi<b.hi, a.hi == b.hi, a.hi> b.hi, isunordered(a.hi, b.hi) };
    FPV_WIDEST_MPFR_RANGE;
    return order_intervals(fpv_tier_interval(tier, 0, left, lane), fpv_tier_interval(tier, 1, right, lane));
}

FpvOrdering fpv_real_compare(FpvTier *tier, FpvInput a, FpvInput b, FpvLanes lanes)
{
    FpvOrdering found = { 0 };
    const FpvLanes done = tier->precision ? 0 : tier->kernels->compare(&found, a, b) & lanes;
    found = (FpvOrdering){ found.less & done, found.equal & done, found.greater & done, 0 };
    FPV_EACH_LANE(lane, lanes & ~done) {
        const FpvOrdering one = order_lane(tier, a, b, lane);
        found.less |= one.less << lane;
        found.equal |= one.equal << lane;
        found.greater |= one.greater << lane;
        found.unordered |= one.unordered << lane;
    }
    FPV_EACH_LANE(lane, found.equal & (found.less | found.greater) & ~found.unordered) {
        if (have_one_name(a, b, lane)) {
            found.less &= ~fpv_lane_bit(lane);
            found.greater &= ~fpv_lane_bit(lane);
        }
    }
    return found;
}

static int order_midpoints(FpvTier *tier, FpvInput left, FpvInput right, unsigned lane)
{
    const FpvBall a = fpv_input_ball(left, lane), b = fpv_input_ball(right, lane);
    if (!tier->precision)
        return a.hi != b.hi ? (a.hi > b.hi) - (a.hi < b.hi) : (a.lo > b.lo) - (a.lo < b.lo);
    FPV_WIDEST_MPFR_RANGE;
    mpfi_ptr both = tier->scratch->result.range;
    mpfi_mid(&both->left, fpv_tier_interval(tier, 0, left, lane)->range);
    mpfi_mid(&both->right, fpv_tier_interval(tier, 1, right, lane)->range);
    return mpfr_cmp(&both->left, &both->right);
}

FpvOrdering fpv_real_compare_midpoints(FpvTier *tier, FpvInput a, FpvInput b, FpvLanes lanes)
{
    FpvOrdering found = { 0 };
    FPV_EACH_LANE(lane, lanes) {
        const FpvBall x = fpv_input_ball(a, lane), y = fpv_input_ball(b, lane);
        if (!isfinite(x.hi + x.radius) || !isfinite(y.hi + y.radius))
            continue;
        const int order = order_midpoints(tier, a, b, lane);
        *(order < 0 ? &found.less : order > 0 ? &found.greater : &found.equal) |= fpv_lane_bit(lane);
    }
    return found;
}

static uint64_t round_end(FpvType type, FpvRounding rounding, mpfr_srcptr end)
{
    if (!mpfr_regular_p(end))
        return fpv_float_from_double(type, mpfr_get_d(end, MPFR_RNDN), rounding);
    enum { BITS = 62, FAR_EXPONENT = 1 << 16 };
    MPFR_DECL_INIT(head, BITS);
    const bool sticky = mpfr_abs(head, end, MPFR_RNDZ) != 0;
    const int exponent = (int)CLAMP(mpfr_get_exp(head), -FAR_EXPONENT, FAR_EXPONENT);
    mpfr_set_exp(head, BITS);
    return fpv_float_round(type, mpfr_signbit(end), mpfr_get_ui(head, MPFR_RNDZ), exponent - BITS, sticky,
                           rounding, NULL);
}

bool fpv_real_round(FpvTier *tier, uint64_t *bits, FpvType type, FpvRounding rounding, FpvInput in,
                    unsigned lane)
{
    const FpvBall ball = fpv_input_ball(in, lane);
    *bits = fpv_value_round(type, (FpvValue){ ball.hi, isfinite(ball.hi) ? ball.lo : 0, 0 }, rounding);
    /* A ball that keeps clear of hi and of its neighbours holds no float and no tie between two. */
    const double margin = fabs(ball.lo), spacing = fabs(ball.hi) * 0x1p-55;
    if (ball.radius == 0 || (2 * ball.radius < margin && margin + 2 * ball.radius < spacing))
        return true;
    FPV_WIDEST_MPFR_RANGE;
    const FpvInterval *x = fpv_tier_interval(tier, 0, in, lane);
    if (x->kind != FPV_INTERVAL_NUMBER)
        return false;
    const uint64_t lower = round_end(type, rounding, fpv_lower(x)),
                   upper = round_end(type, rounding, fpv_upper(x));
    const bool both_zero = ((lower | upper) & ~fpv_float_sign_bit(type)) == 0;
    if (lower != upper && !both_zero)
        return false;
    *bits = upper;
    return true;
}
