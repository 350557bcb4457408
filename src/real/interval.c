/* Intervals to and from balls and plain words. */
#include "real/interval.h"

G_STATIC_ASSERT(sizeof(mp_limb_t) == sizeof(uint64_t));

void fpv_interval_init(FpvInterval *x, unsigned precision)
{
    x->kind = FPV_INTERVAL_NUMBER;
    mpfi_init2(x->range, precision);
}

void fpv_interval_clear(FpvInterval *x)
{
    mpfi_clear(x->range);
}

static void set_end(mpfr_ptr end, FpvBall ball, double reach, mpfr_rnd_t direction)
{
    mpfr_set_d(end, ball.hi, direction);
    if (ball.lo != 0)
        mpfr_add_d(end, end, ball.lo, direction);
    if (reach != 0)
        mpfr_add_d(end, end, reach, direction);
}

void fpv_interval_set_ball(FpvInterval *x, FpvBall ball)
{
    if (!fpv_ball_is_known(ball))
        x->kind = FPV_INTERVAL_UNKNOWN;
    else if (isnan(ball.hi))
        x->kind = ball.lo == 0 ? FPV_INTERVAL_INPUT_NAN : FPV_INTERVAL_MADE_NAN;
    else
        x->kind = FPV_INTERVAL_NUMBER;
    set_end(&x->range->left, ball, -ball.radius, MPFR_RNDD);
    if (ball.lo == 0 && ball.radius == 0)
        mpfr_set(&x->range->right, fpv_lower(x), MPFR_RNDU);
    else
        set_end(&x->range->right, ball, ball.radius, MPFR_RNDU);
}

/* An upper bound on sign * (end - hi - lo). */
static double reach_to(mpfr_ptr scratch, mpfr_srcptr end, double hi, double lo, int sign)
{
    const mpfr_rnd_t outward = sign > 0 ? MPFR_RNDU : MPFR_RNDD;
    mpfr_sub_d(scratch, end, hi, outward);
    mpfr_sub_d(scratch, scratch, lo, outward);
    return sign * mpfr_get_d(scratch, outward);
}

/* The leading 127 bits of a number that has as many. */
static __int128 leading_bits(mpfr_srcptr end)
{
    const mp_limb_t *top =
        (const mp_limb_t *)mpfr_custom_get_significand(end) + (mpfr_get_prec(end) - 1) / 64;
    return (__int128)(((unsigned __int128)top[0] << 64 | top[-1]) >> 1);
}

/* Most intervals are so narrow that both ends start with the same 127 bits, and so lie within a unit of
 * those. Where these would leave `lo` few bits of its own, a ball can do better. */
static bool ball_from_leading_bits(FpvBall *ball, mpfr_srcptr lower, mpfr_srcptr upper)
{
    enum { BITS = 127, MAX_EXPONENT = 800 };
    if (mpfr_get_prec(lower) < BITS || !mpfr_regular_p(lower) || !mpfr_regular_p(upper) ||
        mpfr_signbit(lower) != mpfr_signbit(upper) || mpfr_get_exp(lower) != mpfr_get_exp(upper) ||
        labs(mpfr_get_exp(lower)) > MAX_EXPONENT || leading_bits(lower) != leading_bits(upper))
        return false;
    const double head = (double)leading_bits(lower);
    const __int128 rest = (__int128)((unsigned __int128)leading_bits(lower) - (unsigned __int128)head);
    const double tail = (double)rest, hi = head + tail;
    const double unit = ldexp(mpfr_signbit(lower) ? -1 : 1, (int)mpfr_get_exp(lower) - BITS);
    *ball = (FpvBall){ hi * unit, (tail - (hi - head)) * unit,
                       (fabs((double)(rest - (__int128)tail)) + 1) * fabs(unit) };
    return fabs(tail) > 0x1p60;
}

FpvBall fpv_interval_to_ball(const FpvInterval *x)
{
    if (x->kind == FPV_INTERVAL_UNKNOWN)
        return (FpvBall){ 0, 0, INFINITY };
    if (x->kind != FPV_INTERVAL_NUMBER)
        return (FpvBall){ NAN, x->kind == FPV_INTERVAL_MADE_NAN ? FPV_MADE_NAN : 0, 0 };
    if (fpv_interval_is_point(x) && !mpfr_regular_p(fpv_lower(x)))
        return (FpvBall){ mpfr_get_d(fpv_lower(x), MPFR_RNDN), 0, 0 };
    FpvBall ball;
    if (!fpv_interval_is_point(x) && ball_from_leading_bits(&ball, fpv_lower(x), fpv_upper(x)))
        return ball;

    MPFR_DECL_INIT(rest, 192);
    mpfr_add(rest, fpv_lower(x), fpv_upper(x), MPFR_RNDN);
    mpfr_div_2ui(rest, rest, 1, MPFR_RNDN);
    const double head = mpfr_get_d(rest, MPFR_RNDN);
    if (fpv_interval_is_point(x))
        mpfr_sub_d(rest, fpv_lower(x), head, MPFR_RNDN);
    else
        mpfr_sub_d(rest, rest, head, MPFR_RNDN);
    const double tail = mpfr_get_d(rest, MPFR_RNDN), hi = head + tail, lo = tail - (hi - head);
    if (!isfinite(hi))
        return (FpvBall){ isnan(head) ? 0 : head, 0, INFINITY };
    const double radius =
        fmax(reach_to(rest, fpv_upper(x), hi, lo, 1), reach_to(rest, fpv_lower(x), hi, lo, -1));
    return (FpvBall){ hi, lo, fabs(radius) };
}

void fpv_interval_narrow(FpvInterval *x, double share)
{
    if (!mpfi_bounded_p(x->range))
        return;
    MPFR_DECL_INIT(cut, 64);
    mpfr_sub(cut, fpv_upper(x), fpv_lower(x), MPFR_RNDZ);
    mpfr_mul_d(cut, cut, (1 - share) / 2, MPFR_RNDZ);
    mpfr_add(&x->range->left, fpv_lower(x), cut, MPFR_RNDD);
    mpfr_sub(&x->range->right, fpv_upper(x), cut, MPFR_RNDU);
}

/* Packed, the first word says whether there is an interval. Each end follows, as these and its limbs. */
enum { END_KIND, END_EXPONENT, END_LIMBS };

static size_t end_words(mpfr_prec_t precision)
{
    return END_LIMBS + mpfr_custom_get_size(precision) / sizeof(uint64_t);
}

size_t fpv_interval_words(unsigned precision)
{
    return 1 + 2 * end_words(precision);
}

static void pack_end(uint64_t *words, mpfr_srcptr end)
{
    words[END_KIND] = (uint64_t)(int64_t)mpfr_custom_get_kind(end);
    words[END_EXPONENT] = mpfr_regular_p(end) ? (uint64_t)mpfr_get_exp(end) : 0;
    if (mpfr_regular_p(end))
        memcpy(words + END_LIMBS, mpfr_custom_get_significand(end), mpfr_custom_get_size(mpfr_get_prec(end)));
}

/* A kernel's race can tear the words. Setting the top bit keeps even those a number that MPFR accepts. */
static void unpack_end(mpfr_ptr end, const uint64_t *words)
{
    const int64_t kind = (int64_t)words[END_KIND];
    const int sign = kind < 0 ? -1 : 1;
    if (kind * sign == MPFR_INF_KIND) {
        mpfr_set_inf(end, sign);
    } else if (kind * sign != MPFR_REGULAR_KIND) {
        mpfr_set_zero(end, sign);
    } else {
        const size_t limb_count = end_words(mpfr_get_prec(end)) - END_LIMBS;
        mpfr_set_si_2exp(end, sign, (mpfr_exp_t)words[END_EXPONENT] - 1, MPFR_RNDN);
        mp_limb_t *limbs = mpfr_custom_get_significand(end);
        memcpy(limbs, words + END_LIMBS, limb_count * sizeof *limbs);
        limbs[limb_count - 1] |= UINT64_C(1) << 63;
    }
}

FpvBall fpv_interval_pack(uint64_t *fine, const FpvInterval *x)
{
    const FpvBall ball = fpv_interval_to_ball(x);
    fine[0] = x->kind == FPV_INTERVAL_NUMBER && ball.radius != 0;
    if (fine[0]) {
        pack_end(fine + 1, fpv_lower(x));
        pack_end(fine + 1 + end_words(mpfi_get_prec(x->range)), fpv_upper(x));
    }
    return ball;
}

void fpv_interval_unpack(FpvInterval *x, FpvBall ball, const uint64_t *fine)
{
    if (!fine || !fine[0]) {
        fpv_interval_set_ball(x, ball);
        return;
    }
    x->kind = FPV_INTERVAL_NUMBER;
    unpack_end(&x->range->left, fine + 1);
    unpack_end(&x->range->right, fine + 1 + end_words(mpfi_get_prec(x->range)));
}

void fpv_packed_interval_negate(uint64_t *fine, size_t words)
{
    if (words == 0 || !fine[0])
        return;
    uint64_t *left = fine + 1, *right = left + words / 2;
    for (size_t i = 0; i < words / 2; i++) {
        const uint64_t word = left[i];
        left[i] = right[i];
        right[i] = word;
    }
    left[END_KIND] = -left[END_KIND];
    right[END_KIND] = -right[END_KIND];
}
