#include "real/constants.h"

#include "base/mpfr_range.h"
#include "real/interval.h"

enum { PRECISION = 192 };

static FpvBall reciprocal(FpvInterval *x)
{
    mpfi_inv(x->range, x->range);
    return fpv_interval_to_ball(x);
}

static FpvBall inverse_factorial(FpvInterval *x, unsigned n)
{
    mpfi_set_ui(x->range, 1);
    for (unsigned factor = 2; factor <= n; factor++)
        mpfi_mul_ui(x->range, x->range, factor);
    return reciprocal(x);
}

static void compute(FpvConstants *constants)
{
    FPV_WIDEST_MPFR_RANGE;
    g_auto(FpvInterval) x;
    fpv_interval_init(&x, PRECISION);
    mpfi_const_log2(x.range);
    constants->ln2 = fpv_interval_to_ball(&x);
    constants->log2_e = reciprocal(&x);
    mpfi_set_ui(x.range, 10);
    mpfi_log(x.range, x.range);
    constants->ln10 = fpv_interval_to_ball(&x);
    constants->log10_e = reciprocal(&x);
    mpfi_const_pi(x.range);
    mpfi_div_ui(x.range, x.range, 2);
    constants->half_pi = fpv_interval_to_ball(&x);
    mpfi_div_ui(x.range, x.range, 2);
    mpfi_sqrt(x.range, x.range);
    constants->two_over_root_pi = reciprocal(&x);
    mpfi_set_ui(x.range, 2);
    mpfi_sqrt(x.range, x.range);
    constants->root_half = reciprocal(&x);
    for (unsigned n = 0; n < FPV_SERIES_TERMS; n++) {
        constants->expm1[n] = inverse_factorial(&x, n + 1);
        constants->sin[n] = inverse_factorial(&x, 2 * n + 1);
        constants->cos[n] = inverse_factorial(&x, 2 * n);
    }
    for (unsigned n = 0; n < FPV_ODD_RECIPROCALS; n++) {
        mpfi_set_ui(x.range, 2 * n + 1);
        constants->atanh[n] = reciprocal(&x);
    }
}

const FpvConstants *fpv_constants(void)
{
    static FpvConstants constants;
    static gsize ready;
    if (g_once_init_enter(&ready)) {
        compute(&constants);
        g_once_init_leave(&ready, 1);
    }
    return &constants;
}
