#include "real/bessel.h"

enum { BOUND_BITS = 32, ASYMPTOTIC_FROM = 4 /* times the precision */ };

static FpvInterval whole_number(const FpvInterval *model, unsigned long value)
{
    FpvInterval x;
    fpv_interval_init(&x, (unsigned)mpfi_get_prec(model->range));
    mpfi_set_ui(x.range, value);
    return x;
}

/* Whether all of a term is below the last place of all of a sum. */
static bool is_negligible(const FpvInterval *term, const FpvInterval *sum)
{
    MPFR_DECL_INIT(size, BOUND_BITS);
    mpfi_mag(size, term->range);
    mpfr_mul_2si(size, size, mpfi_get_prec(sum->range), MPFR_RNDU);
    return mpfr_less_p(size, fpv_lower(sum));
}

/* I_n(x) = (x / 2)^n times the sum of q^k / (k! (k + n)!), with q = x^2 / 4. Once each term is at most half
 * of the one before, all that follow it add up to no more than it. */
static void sum_series(FpvInterval *out, const FpvInterval *x, unsigned long order)
{
    g_auto(FpvInterval) q = whole_number(out, 0), term = whole_number(out, 1), sum = whole_number(out, 1);
    mpfi_sqr(q.range, x->range);
    mpfi_div_2ui(q.range, q.range, 2);
    for (unsigned long k = 1;; k++) {
        mpfi_mul(term.range, term.range, q.range);
        mpfi_div_ui(term.range, term.range, k * (k + order));
        mpfi_add(sum.range, sum.range, term.range);
        if (mpfr_cmp_ui(fpv_upper(&q), k * k / 2) <= 0 && is_negligible(&term, &sum))
            break;
    }
    mpfi_put_ui(term.range, 0);
    mpfi_add(out->range, sum.range, term.range);
    if (order) {
        mpfi_mul(out->range, out->range, x->range);
        mpfi_div_2ui(out->range, out->range, 1);
    }
}

/* I_n(x) = e^x / sqrt(2 pi x) times 1 + t_1 + t_2 ..., with t_k = t_(k-1) ((2k - 1)^2 - 4 n^2) / (8 k x).
 *
 * I_n is a multiple of x^n e^x times the integral from 0 to 2 of e^(-x s) (s (1 - s / 2))^(n - 1/2), and the
 * terms come from expanding the last factor. Its coefficients shrink, so for s < 1 what a partial sum leaves
 * out is at most twice the next term. What lies beyond s = 1, in the integral and in the terms, is below
 * 8 e^(-x / 2). For x of at least 4 times the precision that is below the last place, and each term that is
 * needed is less than a quarter of the one before. */
static void sum_asymptotic_series(FpvInterval *out, const FpvInterval *signed_x, long order)
{
    g_auto(FpvInterval) x = whole_number(out, 0), term = whole_number(out, 1), sum = whole_number(out, 0);
    mpfi_abs(x.range, signed_x->range);
    for (long k = 1; !is_negligible(&term, &sum); k++) {
        mpfi_add(sum.range, sum.range, term.range);
        mpfi_mul_si(term.range, term.range, (2 * k - 1) * (2 * k - 1) - 4 * order * order);
        mpfi_div_si(term.range, term.range, 8 * k);
        mpfi_div(term.range, term.range, x.range);
    }
    MPFR_DECL_INIT(rest, BOUND_BITS);
    mpfr_set_ui_2exp(rest, 4, -mpfi_get_prec(out->range), MPFR_RNDU); /* the sum is below 1.01 */
    mpfi_increase(sum.range, rest);

    mpfi_const_pi(term.range);
    mpfi_mul(term.range, term.range, x.range);
    mpfi_mul_2ui(term.range, term.range, 1);
    mpfi_sqrt(term.range, term.range);
    mpfi_div(sum.range, sum.range, term.range);
    mpfi_exp(term.range, x.range);
    mpfi_mul(out->range, sum.range, term.range);
    if (order && mpfr_sgn(fpv_lower(signed_x)) < 0)
        mpfi_neg(out->range, out->range);
}

static void compose(FpvInterval *out, const FpvInterval *x, unsigned order)
{
    /* At zero, the infinities and NaN they are cosh and sinh. */
    if (fpv_interval_is_point(x) && !mpfr_regular_p(fpv_lower(x))) {
        fpv_interval_apply(out, order ? FPV_REAL_SINH : FPV_REAL_COSH, &x);
        return;
    }
    MPFR_DECL_INIT(least, BOUND_BITS);
    MPFR_DECL_INIT(most, BOUND_BITS);
    mpfi_mig(least, x->range);
    mpfi_mag(most, x->range);
    const long large = ASYMPTOTIC_FROM * mpfi_get_prec(out->range);
    out->kind = FPV_INTERVAL_NUMBER;
    if (mpfr_cmp_si(least, large) >= 0 && mpfr_number_p(most))
        sum_asymptotic_series(out, x, order);
    else if (mpfr_cmp_si(most, 2 * large) <= 0)
        sum_series(out, x, order);
    else
        out->kind = FPV_INTERVAL_UNKNOWN;
}

void fpv_compose_bessel_i0(FpvInterval *out, const FpvInterval *const in[])
{
    compose(out, in[0], 0);
}

void fpv_compose_bessel_i1(FpvInterval *out, const FpvInterval *const in[])
{
    compose(out, in[0], 1);
}
