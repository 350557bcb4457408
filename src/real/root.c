/* The square root of a value that may be zero, and is known by other means to be no less. */
#include "base/mpfr_range.h"
#include "real/estimate.h"
#include "real/tier.h"

static void root_of_positive_part(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    if (mpfr_sgn(x) > 0)
        mpfr_sqrt(out, x, rounding);
    else
        mpfr_set_zero(out, 1);
}

/* A root moves by no more than the root of what its operand moves by. That halves the margin's exponent,
 * which is made up for here. */
static void estimate_root(FpvInterval *root, const FpvInterval *x)
{
    MPFR_DECL_INIT(distance, 64);
    mpfr_ptr left = &root->range->left, right = &root->range->right;
    mpfr_sub(distance, fpv_upper(x), fpv_lower(x), MPFR_RNDU);
    mpfr_mul_d(distance, distance, FPV_ESTIMATE_MARGIN / 2, MPFR_RNDU);
    mpfr_sqrt(distance, distance, MPFR_RNDU);
    mpfi_mid(left, x->range);
    root_of_positive_part(left, left, MPFR_RNDN);
    mpfr_add(right, left, distance, MPFR_RNDU);
    mpfr_sub(left, left, distance, MPFR_RNDD);
}

/* It reaches below zero, since the root of -0 is -0. */
static void enclose_root(FpvInterval *root, const FpvInterval *x)
{
    root_of_positive_part(&root->range->right, fpv_upper(x), MPFR_RNDU);
    mpfr_nextabove(&root->range->right);
    mpfr_set_zero(&root->range->left, 1);
    mpfr_nextbelow(&root->range->left);
}

void fpv_real_root_near_zero(FpvTier *tier, FpvRow *out, FpvInput in, FpvLanes lanes)
{
    FPV_WIDEST_MPFR_RANGE;
    FpvInterval *root = &tier->scratch->result;
    FPV_EACH_LANE(lane, lanes) {
        (tier->estimates ? estimate_root : enclose_root)(root, fpv_tier_interval(tier, 0, in, lane));
        root->kind = FPV_INTERVAL_NUMBER;
        FpvBall ball = fpv_row_pack(tier, out, lane, root);
        if (tier->estimates)
            ball = fpv_with_twin_side(ball, fpv_noise_weight(&in, 1, lane) < 0 ? -1 : 1);
        fpv_row_set_ball(out, lane, ball);
    }
}
