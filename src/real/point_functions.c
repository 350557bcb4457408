#include "real/point_functions.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

static int not_a_number(mpfr_ptr out)
{
    mpfr_set_nan(out);
    return 0;
}

int fpv_mpfr_rcp(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    return mpfr_ui_div(out, 1, x, rounding);
}

/* MPFR's own takes -0 to +infinity. */
int fpv_mpfr_rsqrt(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    return mpfr_zero_p(x) ? fpv_mpfr_rcp(out, x, rounding) : mpfr_rec_sqrt(out, x, rounding);
}

/* sin(pi x) for |x| <= 1/2, where it is a float only at 0 and at the ends. Pi, the product and the sine
 * each round once, and the sine enlarges no relative error there, so all but 3 bits are right. */
static int sinpi_of_reduced(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    if (mpfr_zero_p(x) || mpfr_get_exp(x) == 0)
        return mpfr_mul_2ui(out, x, 1, rounding);
    mpfr_t value;
    mpfr_init2(value, mpfr_get_prec(out) + 32);
    for (;; mpfr_set_prec(value, 2 * mpfr_get_prec(value))) {
        mpfr_const_pi(value, MPFR_RNDN);
        mpfr_mul(value, value, x, MPFR_RNDN);
        mpfr_sin(value, value, MPFR_RNDN);
        if (mpfr_can_round(value, mpfr_get_prec(value) - 3, MPFR_RNDN, MPFR_RNDZ, mpfr_get_prec(out) + 1))
            break;
    }
    const int ternary = mpfr_set(out, value, rounding);
    mpfr_clear(value);
    return ternary;
}

/* The reduction is exact: the precision holds every bit from the units down to the last of x. */
static int wave_of_half_turns(mpfr_ptr out, mpfr_srcptr x, bool is_cosine, mpfr_rnd_t rounding)
{
    if (!mpfr_number_p(x))
        return mpfr_sin(out, x, rounding);
    MPFR_DECL_INIT(two, 2);
    mpfr_set_ui(two, 2, MPFR_RNDN);
    mpfr_t turn;
    mpfr_init2(turn, mpfr_get_prec(x) + 2 + (mpfr_zero_p(x) ? 0 : MAX(-mpfr_get_exp(x), 0)));
    mpfr_remainder(turn, x, two, MPFR_RNDN);
    const bool is_negative = mpfr_signbit(mpfr_integer_p(x) ? x : turn);
    mpfr_abs(turn, turn, MPFR_RNDN);
    if (is_cosine)
        mpfr_d_sub(turn, 0.5, turn, MPFR_RNDN);
    else if (mpfr_cmp_d(turn, 0.5) > 0)
        mpfr_ui_sub(turn, 1, turn, MPFR_RNDN);
    if (!is_cosine)
        mpfr_setsign(turn, turn, is_negative, MPFR_RNDN);
    const int ternary = sinpi_of_reduced(out, turn, rounding);
    mpfr_clear(turn);
    return ternary;
}

int fpv_mpfr_sinpi(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    return wave_of_half_turns(out, x, false, rounding);
}

int fpv_mpfr_cospi(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    return wave_of_half_turns(out, x, true, rounding);
}

int fpv_mpfr_lgamma(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    int sign = 0;
    return mpfr_lgamma(out, &sign, x, rounding);
}

/* Newton's method on log erfc, which is concave, so that it converges from anywhere. Near 1 it takes all the
 * bits of x to tell erfc from it. */
static void approach_erfcinv(mpfr_ptr out, mpfr_srcptr x)
{
    const mpfr_prec_t precision = mpfr_get_prec(out) + (mpfr_get_exp(x) == 0 ? mpfr_get_prec(x) : 0) + 64;
    mpfr_t y, value, step, factor;
    mpfr_inits2(precision, y, value, step, factor, (mpfr_ptr)0);
    if (mpfr_get_prec(out) > 128) {
        mpfr_set_prec(y, mpfr_get_prec(out) / 2);
        approach_erfcinv(y, x);
        mpfr_prec_round(y, precision, MPFR_RNDN);
    } else {
        mpfr_log(y, x, MPFR_RNDN);
        mpfr_abs(y, y, MPFR_RNDN);
        mpfr_sqrt(y, y, MPFR_RNDN);
    }
    do {
        mpfr_erfc(value, y, MPFR_RNDN);
        mpfr_div(step, value, x, MPFR_RNDN);
        mpfr_log(step, step, MPFR_RNDN);
        mpfr_mul(step, step, value, MPFR_RNDN);
        mpfr_sqr(factor, y, MPFR_RNDN);
        mpfr_exp(factor, factor, MPFR_RNDN);
        mpfr_mul(step, step, factor, MPFR_RNDN);
        mpfr_const_pi(factor, MPFR_RNDN);
        mpfr_sqrt(factor, factor, MPFR_RNDN);
        mpfr_mul(step, step, factor, MPFR_RNDN);
        mpfr_div_2ui(step, step, 1, MPFR_RNDN);
        mpfr_add(y, y, step, MPFR_RNDN);
    } while (mpfr_regular_p(step) && mpfr_regular_p(y) &&
             mpfr_get_exp(step) > mpfr_get_exp(y) - mpfr_get_prec(out) - 8);
    mpfr_set(out, y, MPFR_RNDN);
    mpfr_clears(y, value, step, factor, (mpfr_ptr)0);
}

/* The sign of erfc(y) - x, exactly. */
static int erfc_side(mpfr_srcptr y, mpfr_srcptr x)
{
    mpfr_t value;
    mpfr_init2(value, mpfr_get_prec(x));
    const int ternary = mpfr_erfc(value, y, MPFR_RNDN), order = mpfr_cmp(value, x);
    mpfr_clear(value);
    return order ? order : -ternary;
}

/* For 0 < x < 1. The answer is proven by stepping until erfc passes x. */
static int positive_erfcinv(mpfr_ptr out, mpfr_srcptr x)
{
    approach_erfcinv(out, x);
    while (erfc_side(out, x) > 0)
        mpfr_nextabove(out);
    while (erfc_side(out, x) <= 0)
        mpfr_nextbelow(out);
    return -1;
}

int fpv_mpfr_erfcinv(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    if (mpfr_nan_p(x) || mpfr_sgn(x) < 0 || mpfr_cmp_ui(x, 2) > 0)
        return not_a_number(out);
    if (mpfr_zero_p(x)) {
        mpfr_set_inf(out, 1);
        return 0;
    }
    const int side = mpfr_cmp_ui(x, 1);
    if (side <= 0)
        return side == 0 ? mpfr_set_ui(out, 0, rounding) : positive_erfcinv(out, x);
    mpfr_t mirrored;
    mpfr_init2(mirrored, mpfr_get_prec(x));
    mpfr_ui_sub(mirrored, 2, x, rounding);
    const int ternary = fpv_mpfr_erfcinv(out, mirrored, rounding);
    mpfr_neg(out, out, rounding);
    mpfr_clear(mirrored);
    return -ternary;
}

int fpv_mpfr_logb(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    if (mpfr_regular_p(x))
        return mpfr_set_si(out, mpfr_get_exp(x) - 1, rounding);
    mpfr_abs(out, x, rounding);
    return mpfr_log(out, out, rounding);
}

int fpv_mpfr_fraction(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    if (!mpfr_inf_p(x))
        return mpfr_frac(out, x, rounding);
    mpfr_set_zero(out, mpfr_sgn(x));
    return 0;
}

int fpv_mpfr_mantissa(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    mpfr_exp_t exponent = 0;
    return mpfr_frexp(&exponent, out, x, rounding);
}

int fpv_mpfr_exponent(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    return mpfr_set_si(out, mpfr_regular_p(x) ? mpfr_get_exp(x) : 0, rounding);
}

int fpv_mpfr_ldexp(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr exponent, mpfr_rnd_t rounding)
{
    return mpfr_mul_2si(out, x, mpfr_get_si(exponent, MPFR_RNDZ), rounding);
}

int fpv_mpfr_j1(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    return mpfr_inf_p(x) ? fpv_mpfr_rcp(out, x, rounding) : mpfr_j1(out, x, rounding);
}

int fpv_mpfr_jn(mpfr_ptr out, mpfr_srcptr order, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    const long n = mpfr_get_si(order, MPFR_RNDZ);
    return n < 0 ? not_a_number(out) : n == 1 ? fpv_mpfr_j1(out, x, rounding) : mpfr_jn(out, n, x, rounding);
}

int fpv_mpfr_yn(mpfr_ptr out, mpfr_srcptr order, mpfr_srcptr x, mpfr_rnd_t rounding)
{
    const long n = mpfr_get_si(order, MPFR_RNDZ);
    return n < 0 ? not_a_number(out) : mpfr_yn(out, n, x, rounding);
}

int fpv_mpfr_quotient(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding)
{
    long low_bits = 0;
    mpfr_remquo(out, &low_bits, x, y, rounding);
    return mpfr_set_si(out, mpfr_nan_p(out) ? 0 : low_bits % 8, rounding);
}

static int next_float(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, bool is_double, mpfr_rnd_t rounding)
{
    if (mpfr_unordered_p(x, y))
        return not_a_number(out);
    if (mpfr_equal_p(x, y))
        return mpfr_set(out, y, rounding);
    const mpfr_rnd_t back = mpfr_less_p(x, y) ? MPFR_RNDD : MPFR_RNDU;
    const float ahead = back == MPFR_RNDD ? INFINITY : -INFINITY;
    return mpfr_set_d(
        out, is_double ? nextafter(mpfr_get_d(x, back), ahead) : nextafterf(mpfr_get_flt(x, back), ahead),
        rounding);
}

int fpv_mpfr_next_f32(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding)
{
    return next_float(out, x, y, false, rounding);
}

int fpv_mpfr_next_f64(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding)
{
    return next_float(out, x, y, true, rounding);
}
