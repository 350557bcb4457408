/* The fine tier that estimates. An interval reaches as far on each side of its midpoint as the twin lies. */
#include "base/mpfr_range.h"
#include "real/estimate.h"
#include "real/tier.h"

/* Every operation adds this many powers of two times the last place of its result. It is far more than the
 * fast tier can afford, and makes up for never knowing the sign. */
enum { GAIN_BITS = 56, ERROR_BITS = 64 };

static bool is_wide(const FpvInterval *x)
{
    return x->kind == FPV_INTERVAL_NUMBER && !fpv_interval_is_point(x) && mpfi_bounded_p(x->range);
}

static void half_width(mpfr_ptr out, const FpvInterval *x)
{
    mpfr_sub(out, fpv_upper(x), fpv_lower(x), MPFR_RNDN);
    mpfr_div_2ui(out, out, 1, MPFR_RNDN);
}

/* An end of `x`, or with `side` 0 its midpoint. */
static void set_point(FpvInterval *out, const FpvInterval *x, int side)
{
    out->kind = x->kind;
    if (side == 0 && is_wide(x))
        mpfi_mid(&out->range->left, x->range);
    else
        mpfr_set(&out->range->left, side > 0 && is_wide(x) ? fpv_upper(x) : fpv_lower(x), MPFR_RNDN);
    mpfr_set(&out->range->right, fpv_lower(out), MPFR_RNDN);
}

static void add_magnitude(mpfr_ptr total, mpfr_srcptr term)
{
    (mpfr_signbit(term) ? mpfr_sub : mpfr_add)(total, total, term, MPFR_RNDN);
}

static void add_last_place(mpfr_ptr total, const FpvInterval *value)
{
    MPFR_DECL_INIT(term, ERROR_BITS);
    mpfr_mul_2si(term, fpv_lower(value), GAIN_BITS - mpfi_get_prec(value->range), MPFR_RNDN);
    add_magnitude(total, term);
}

typedef struct {
    FpvTier *tier;
    FpvRealOp op;
    unsigned count;
    const FpvInterval *operands[FPV_REAL_MAX_OPERANDS];
    int sides[FPV_REAL_MAX_OPERANDS];
    double weight;
} Lane;

/* Leaves the operands in scratch->points. */
static void apply_shifted(FpvInterval *out, const Lane *lane, int side)
{
    const FpvInterval *points[FPV_REAL_MAX_OPERANDS] = { 0 };
    for (unsigned i = 0; i < lane->count; i++) {
        set_point(&lane->tier->scratch->points[i], lane->operands[i], side * lane->sides[i]);
        points[i] = &lane->tier->scratch->points[i];
    }
    fpv_interval_apply(out, lane->op, points);
}

/* As in real/estimates.h. */
static void distance_of_arithmetic(mpfr_ptr distance, const FpvInterval *centre, const Lane *lane)
{
    MPFR_DECL_INIT(term, ERROR_BITS);
    MPFR_DECL_INIT(noise, ERROR_BITS);
    MPFR_DECL_INIT(product, ERROR_BITS);
    const bool multiplies = lane->op == FPV_REAL_MUL || lane->op == FPV_REAL_FMA;
    mpfr_set_zero(distance, 1);
    mpfr_set_zero(noise, 1);
    mpfr_set_ui(product, multiplies, MPFR_RNDN);
    for (unsigned i = 0; i < lane->count; i++) {
        half_width(term, lane->operands[i]);
        if (multiplies && i < 2) {
            mpfr_mul(product, product, term, MPFR_RNDN);
            mpfr_mul(term, term, fpv_lower(&lane->tier->scratch->points[1 - i]), MPFR_RNDN);
        }
        const bool is_subtracted = (lane->sides[i] < 0) != (lane->op == FPV_REAL_SUB && i == 1);
        (is_subtracted ? mpfr_sub : mpfr_add)(distance, distance, term, MPFR_RNDN);
        add_magnitude(noise, term);
    }
    mpfr_mul_d(noise, noise, FPV_ERROR_ROUNDING, MPFR_RNDN);
    add_magnitude(noise, product);
    if (!mpfr_zero_p(noise) || !fpv_interval_is_point(centre))
        add_last_place(noise, centre);
    mpfr_mul_d(noise, noise, lane->weight, MPFR_RNDN);
    mpfr_add(distance, distance, noise, MPFR_RNDN);
    if (mpfr_zero_p(distance))
        mpfr_set(distance, noise, MPFR_RNDN);
}

static double in_units(mpfr_ptr number, mpfr_exp_t unit)
{
    mpfr_mul_2si(number, number, -unit, MPFR_RNDN);
    return mpfr_get_d(number, MPFR_RNDN);
}

static double movement(const Lane *lane, int side, const FpvInterval *centre, mpfr_exp_t unit)
{
    MPFR_DECL_INIT(gap, ERROR_BITS);
    FpvInterval *moved = &lane->tier->scratch->moved;
    apply_shifted(moved, lane, side);
    mpfr_sub(gap, fpv_lower(moved), fpv_lower(centre), MPFR_RNDN);
    return moved->kind == FPV_INTERVAL_NUMBER ? in_units(gap, unit) : INFINITY;
}

/* `value` comes as the function's enclosure, and leaves as its value at the midpoints. */
static void distance_of_function(mpfr_ptr distance, FpvInterval *value, const Lane *lane, bool moves)
{
    half_width(distance, value);
    const mpfr_exp_t unit = mpfr_get_exp(distance);
    FpvResponse response = { .bound = in_units(distance, unit) };
    if (moves) {
        apply_shifted(value, lane, 0);
        response.toward = movement(lane, 1, value, unit);
        response.away = movement(lane, -1, value, unit);
    }
    half_width(distance, value);
    mpfr_mul_2ui(distance, distance, GAIN_BITS, MPFR_RNDN);
    add_last_place(distance, value);
    response.own = in_units(distance, unit);
    mpfr_abs(distance, fpv_lower(value), MPFR_RNDN);
    if (mpfr_cmp_ui(distance, 1) < 0)
        mpfr_set_ui(distance, 1, MPFR_RNDN);
    response.scale = in_units(distance, unit);
    mpfr_set_d(distance, fpv_twin_distance(response, lane->op, lane->weight), MPFR_RNDN);
    mpfr_mul_2si(distance, distance, unit, MPFR_RNDN);
}

static void estimate(mpfr_ptr distance, FpvInterval *value, const Lane *lane)
{
    bool moves = false, all_finite = true;
    for (unsigned i = 0; i < lane->count; i++) {
        moves |= is_wide(lane->operands[i]);
        all_finite &=
            lane->operands[i]->kind == FPV_INTERVAL_NUMBER && mpfi_bounded_p(lane->operands[i]->range);
    }
    if (all_finite && fpv_real_op_is_sum_or_product(lane->op)) {
        apply_shifted(value, lane, 0);
        distance_of_arithmetic(distance, value, lane);
        return;
    }
    fpv_interval_apply(value, lane->op, lane->operands);
    mpfr_set_zero(distance, 1);
    if (is_wide(value))
        distance_of_function(distance, value, lane, moves);
}

static Lane read_lane(FpvTier *tier, FpvRealOp op, unsigned count, const FpvInput in[], unsigned lane)
{
    Lane one = { tier, op, count, .weight = fpv_noise_weight(in, count, lane) };
    for (unsigned i = 0; i < count; i++) {
        one.operands[i] = fpv_tier_interval(tier, i, in[i], lane);
        one.sides[i] = fpv_twin_side(fpv_input_ball(in[i], lane));
    }
    return one;
}

/* Unless `distance` is zero, the lower end of `value` is the midpoint. */
static void write_lane(const FpvTier *tier, FpvRow *out, unsigned lane, FpvInterval *value, mpfr_ptr distance)
{
    const int side = mpfr_signbit(distance) ? -1 : 1;
    mpfr_abs(distance, distance, MPFR_RNDN);
    if (!mpfr_number_p(distance)) {
        value->kind = FPV_INTERVAL_UNKNOWN;
    } else if (!mpfr_zero_p(distance)) {
        mpfr_add(&value->range->right, fpv_lower(value), distance, MPFR_RNDU);
        mpfr_sub(&value->range->left, fpv_lower(value), distance, MPFR_RNDD);
    }
    fpv_row_set_ball(out, lane, fpv_with_twin_side(fpv_row_pack(tier, out, lane, value), side));
}

void fpv_estimate_intervals(FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[], FpvLanes lanes)
{
    FPV_WIDEST_MPFR_RANGE;
    MPFR_DECL_INIT(distance, ERROR_BITS);
    FPV_EACH_LANE(lane, lanes) {
        const Lane one = read_lane(tier, op, fpv_real_op_operands(op), in, lane);
        estimate(distance, &tier->scratch->result, &one);
        write_lane(tier, out, lane, &tier->scratch->result, distance);
    }
}

void fpv_estimate_choice_of_intervals(FpvTier *tier, FpvRow *out, const FpvInput in[2], unsigned lane)
{
    FPV_WIDEST_MPFR_RANGE;
    MPFR_DECL_INIT(likely, ERROR_BITS);
    MPFR_DECL_INIT(other, ERROR_BITS);
    MPFR_DECL_INIT(gap, ERROR_BITS);
    MPFR_DECL_INIT(distance, ERROR_BITS);
    const Lane one = read_lane(tier, FPV_REAL_OP_COUNT, 2, in, lane);
    FpvInterval *value = &tier->scratch->result, *rival = &tier->scratch->moved;
    set_point(value, one.operands[0], 0);
    set_point(rival, one.operands[1], 0);
    half_width(likely, one.operands[0]);
    half_width(other, one.operands[1]);
    mpfr_sub(gap, fpv_lower(value), fpv_lower(rival), MPFR_RNDN);
    mpfr_add(distance, likely, other, MPFR_RNDN);
    add_magnitude(distance, gap);
    if (mpfr_zero_p(distance)) {
        mpfr_nextabove(distance); /* zeros of both signs */
    } else {
        const mpfr_exp_t unit = mpfr_get_exp(distance);
        mpfr_set_d(distance,
                   fpv_twin_distance_of_choice(one.sides[0] * in_units(likely, unit),
                                               one.sides[1] * in_units(other, unit),
                                               fabs(in_units(gap, unit)), one.weight),
                   MPFR_RNDN);
        mpfr_mul_2si(distance, distance, unit, MPFR_RNDN);
    }
    write_lane(tier, out, lane, value, distance);
}
