/* The common true functions in the fast tier, to about 95 bits.
 *
 * Each reduces its argument and sums a Taylor series in ball arithmetic, which accounts for rounding and
 * for the argument's radius by itself. What is left to prove is the tail of each series. */
#include "real/balls.h"
#include "real/constants.h"
#include "real/kernels.h"

#define WHOLE_SHIFT 0x1.8p52 /* adding it rounds to a whole number, which the low bits then hold */
#define EXP_RANGE 600.0      /* e^600 and its inverse leave a midpoint room for all its digits */

FPV_VECTOR_INLINE Vector nearest_whole(Vector a)
{
    return (a + WHOLE_SHIFT) - WHOLE_SHIFT;
}

FPV_VECTOR_INLINE Vector power_of_two(Vector exponent)
{
    return (Vector)((Words)(exponent + (WHOLE_SHIFT + 1023)) << 52);
}

FPV_VECTOR_INLINE Mask within(Balls a, double limit)
{
    return below(upper_magnitude(a), splat(limit));
}

static Balls halve(Balls x)
{
    return multiply_by_point(x, splat(0.5));
}

typedef struct {
    unsigned head, count; /* terms summed as balls, and in all */
    double limit;         /* on |x| */
} PowerSeries;

/* The sum of c[n] x^n. The callers' figures ensure that c[n + 1] limit <= c[n] / 2 from `head` on, and
 * that c[count] limit^(count - head) <= 2^-53 c[head]. The terms from `head` on, over x^head, then sum
 * to less than 2 c[head]. Summing them in doubles and cutting them off errs by less than 2^-49 c[head],
 * and their slope is at most 4 c[head + 1]. */
static Balls sum_series(Balls x, const FpvBall c[], PowerSeries series)
{
    Vector tail = splat(0);
    for (unsigned n = series.count; n-- > series.head;)
        tail = tail * x.hi + c[n].hi;
    const Vector spread = absolute(x.lo) + x.radius;
    Balls sum = { tail, splat(0), 0x1p-48 * c[series.head].hi + 5 * c[series.head + 1].hi * spread };
    for (unsigned n = series.head; n-- > 0;)
        sum = add(multiply(sum, x), repeated(c[n]));
    return only_where(within(x, series.limit), sum);
}

/* expm1 for |x| < 0.37: at x / 8, and then doubled three times. */
static Balls expm1_near_zero(Balls x)
{
    const Balls small = multiply_by_point(x, splat(0.125));
    Balls u = multiply(small, sum_series(small, fpv_constants()->expm1, (PowerSeries){ 7, 15, 0.047 }));
    for (unsigned doubling = 0; doubling < 3; doubling++)
        u = multiply(u, add_point(u, splat(2)));
    return u;
}

/* e^x = scale (1 + excess) */
typedef struct {
    Vector scale;
    Balls excess;
} Exponential;

static Exponential exponential(Balls x)
{
    const FpvConstants *constants = fpv_constants();
    const Vector k = nearest_whole(x.hi * constants->log2_e.hi);
    const Balls reduced = add(x, multiply_by_point(repeated(constants->ln2), -k));
    return (Exponential){ power_of_two(k), only_where(within(x, EXP_RANGE), expm1_near_zero(reduced)) };
}

/* Replaces the result where the argument is below -EXP_RANGE, since e^-600 < 2^-865. */
FPV_VECTOR_INLINE Balls with_vanishing(Balls result, Balls x)
{
    const Mask vanishes = below(x.hi, splat(0)) & below(splat(EXP_RANGE), lower_magnitude(x));
    const Vector radius = choose(is_finite(x.hi), splat(0x1p-865), splat(0));
    return choose_balls(vanishes, (Balls){ splat(0), splat(0), radius }, result);
}

static Balls ball_exp(Balls x)
{
    const Exponential e = exponential(x);
    return with_vanishing(multiply_by_point(add_point(e.excess, splat(1)), e.scale), x);
}

/* Reduced in base 2, so that whole powers are exact. */
static Balls ball_exp2(Balls x)
{
    const Balls ln2 = repeated(fpv_constants()->ln2);
    const Vector k = nearest_whole(x.hi);
    const Balls excess = expm1_near_zero(multiply(add_point(x, -k), ln2));
    const Balls result = multiply_by_point(add_point(excess, splat(1)), power_of_two(k));
    const Balls in_base_e = { x.hi * 0.69, splat(0), x.radius }; /* nearer to zero than x ln 2 */
    return with_vanishing(only_where(within(x, 870), result), in_base_e);
}

static Balls ball_expm1(Balls x)
{
    const Exponential e = exponential(x);
    const Balls result = add(multiply_by_point(e.excess, e.scale), add_point(points(e.scale), splat(-1)));
    return choose_balls(is_zero(x.hi) & is_zero(x.radius), x, result);
}

/* Beyond 290, tanh is within 2 e^-580 < 2^-835 of 1. */
static Balls ball_tanh(Balls x)
{
    const Balls u = ball_expm1(multiply_by_point(x, splat(2)));
    const Mask saturates = below(splat(290), lower_magnitude(x)) & is_finite(x.hi);
    const Balls one = { choose(below(x.hi, splat(0)), splat(-1), splat(1)), splat(0), splat(0x1p-835) };
    return choose_balls(saturates, one, divide(u, add_point(u, splat(2))));
}

/* atanh(s) / s at s^2, and atan(s) / s at -s^2, for |s| < 0.173. */
static Balls atanh_series(Balls square)
{
    return sum_series(square, fpv_constants()->atanh, (PowerSeries){ 10, 21, 0.03 });
}

static Balls twice_atanh(Balls s)
{
    return multiply(multiply_by_point(s, splat(2)), atanh_series(multiply(s, s)));
}

/* log x = exponent ln 2 + rest */
typedef struct {
    Vector exponent;
    Balls rest;
} Logarithm;

static Logarithm logarithm(Balls x)
{
    const Integers biased = (Integers)absolute(x.hi * M_SQRT2) >> 52;
    const Vector k = (Vector)(biased + (Integers)splat(WHOLE_SHIFT)) - (WHOLE_SHIFT + 1023);
    const Balls m = multiply_by_point(x, power_of_two(-k));
    const Balls rest = twice_atanh(divide(add_point(m, splat(-1)), add_point(m, splat(1))));
    return (Logarithm){ k, only_where(below(splat(0x1p-800), x.hi) & within(x, 0x1p800), rest) };
}

static Balls ball_log(Balls x)
{
    const Logarithm l = logarithm(x);
    return add(multiply_by_point(repeated(fpv_constants()->ln2), l.exponent), l.rest);
}

static Balls ball_log2(Balls x)
{
    const Logarithm l = logarithm(x);
    return add_point(multiply(l.rest, repeated(fpv_constants()->log2_e)), l.exponent);
}

static Balls ball_log1p(Balls x)
{
    return choose_balls(within(x, 0.25), twice_atanh(divide(x, add_point(x, splat(2)))),
                        ball_log(add_point(x, splat(1))));
}

/* sin(x + quarter_turns pi / 2) */
static Balls shifted_sine(Balls x, int quarter_turns)
{
    const FpvConstants *constants = fpv_constants();
    const Vector k = nearest_whole(x.hi * M_2_PI);
    const Balls r = choose_balls(is_zero(k), x, add(x, multiply_by_point(repeated(constants->half_pi), -k)));
    const Balls square = negate(multiply(r, r));
    const PowerSeries series = { 8, 16, 0.63 };
    const Balls sine = multiply(r, sum_series(square, constants->sin, series));
    const Balls cosine = sum_series(square, constants->cos, series);
    const Integers quadrant = (Integers)(k + (WHOLE_SHIFT + quarter_turns));
    const Integers one = (Integers)splat(1);
    const Mask even = same((Vector)((quadrant & 1) | one), splat(1));
    const Mask upper_half = same((Vector)((quadrant & 2) | one), splat(1));
    const Balls value = choose_balls(even, sine, cosine);
    return only_where(within(x, 0x1p30), choose_balls(upper_half, value, negate(value)));
}

/* Small whole powers by multiplying, which keeps exact ones exact and takes negative bases. */
static Balls ball_pow(Balls x, Balls y)
{
    enum { LARGEST_POWER = 8 };
    const Mask exact = is_zero(y.lo) & is_zero(y.radius);
    Balls result = x, power = x;
    Mask done = exact & same(y.hi, splat(1));
    for (unsigned n = 2; n <= LARGEST_POWER; n++) {
        const Mask wanted = exact & same(y.hi, splat(n));
        power = multiply(power, x);
        result = choose_balls(wanted, power, result);
        done |= wanted;
    }
    if ((done & FULL_MASK) == FULL_MASK)
        return result;
    return choose_balls(done, result, ball_exp2(multiply(y, ball_log2(x))));
}

/* erf x = 2/sqrt(pi) e^(-x^2) (x + x 2x^2/3 + x 2x^2/3 2x^2/5 + ...). The terms have one sign, and once
 * their ratio is below 1/2, those left out sum to less than the last one taken. Beyond 9 the series is
 * long, and erfc x < e^(-x^2) < 2^-116. */
static Balls ball_erf(Balls x)
{
    const Mask saturates = below(splat(9), lower_magnitude(x)) & is_finite(x.hi), summed = within(x, 9.5);
    const Balls z = choose_balls(summed & ~saturates, x, points(splat(0)));
    const Balls square = multiply(z, z), twice_square = multiply_by_point(square, splat(2));
    Balls term = points(splat(1)), sum = term;
    Mask going = FULL_MASK;
    for (unsigned n = 1; going & FULL_MASK && n < FPV_ODD_RECIPROCALS; n++) {
        term = multiply(term, multiply(twice_square, repeated(fpv_constants()->atanh[n])));
        Balls next = add(sum, term);
        const Mask ends = within(twice_square, n + 0.5) & ~below(sum.hi * 0x1p-104, term.hi);
        next.radius = choose(ends, (next.radius + upper_magnitude(term)) * SLACK, next.radius);
        sum = choose_balls(going, next, sum);
        going &= ~ends;
    }
    const Balls factor = multiply(ball_exp(negate(square)), repeated(fpv_constants()->two_over_root_pi));
    const Balls one = { choose(below(x.hi, splat(0)), splat(-1), splat(1)), splat(0), splat(0x1p-116) };
    return choose_balls(saturates, one, only_where(summed & ~going, multiply(multiply(sum, z), factor)));
}

/* Beyond 3 the difference would lose more than 15 bits. */
static Balls ball_erfc(Balls x)
{
    return only_where(below(x.hi, splat(3)), add_point(negate(ball_erf(x)), splat(1)));
}

static Balls ball_normcdf(Balls x)
{
    return halve(ball_erfc(multiply(negate(x), repeated(fpv_constants()->root_half))));
}

/* Both terms have the sign of x, so nothing cancels. */
static Balls ball_sinh(Balls x)
{
    return halve(add(ball_expm1(x), negate(ball_expm1(negate(x)))));
}

static Balls ball_cosh(Balls x)
{
    return halve(add(ball_exp(x), ball_exp(negate(x))));
}

static Balls ball_hypot(Balls x, Balls y)
{
    return square_root(add(multiply(x, x), multiply(y, y)));
}

/* The tangent of half the angle is y / (r + x), or (r - x) / y. Four more halvings leave it below 0.1. */
static Balls ball_atan2(Balls y, Balls x)
{
    const Balls r = ball_hypot(x, y), one = points(splat(1));
    const Mask is_left = below(x.hi, splat(0));
    Balls t = divide(choose_balls(is_left, add(r, negate(x)), y), choose_balls(is_left, y, add(r, x)));
    for (unsigned halving = 0; halving < 4; halving++)
        t = divide(t, add_point(ball_hypot(t, one), splat(1)));
    return multiply_by_point(multiply(t, atanh_series(negate(multiply(t, t)))), splat(32));
}

/* sqrt(1 - x^2) */
static Balls other_leg(Balls x)
{
    return square_root(multiply(add_point(x, splat(1)), add_point(negate(x), splat(1))));
}

/* From zero to at least `top`, and with no negative point, so that its square root is still bounded. */
FPV_VECTOR_INLINE Balls up_to(Vector top)
{
    const Vector half = top * 0.5 + UNDERFLOW_ERROR;
    return (Balls){ half, splat(0), half };
}

/* Where the sign is not sure, the radius is about as large as the midpoint. */
static Balls ball_abs(Balls x)
{
    const Mask has_sign = is_zero(x.radius) | below(splat(0), lower_magnitude(x));
    const Balls mirrored = { absolute(x.hi), choose(below(x.hi, splat(0)), -x.lo, x.lo), x.radius };
    return choose_balls(has_sign, mirrored, up_to(upper_magnitude(x)));
}

/* A maximum moves no farther than the operand that moves most. A limit that is one number must not be passed,
 * which is easy only for zero; intervals take the other limits, and the signs of two zeros. */
static Balls ball_max(Balls a, Balls b)
{
    const Mask is_second = below(a.hi, b.hi) | (same(a.hi, b.hi) & below(a.lo, b.lo));
    const Mask exact_a = is_zero(a.radius), exact_b = is_zero(b.radius);
    const Mask zero_a = exact_a & is_zero(a.hi), zero_b = exact_b & is_zero(b.hi);
    const Balls gap = add(a, negate(b));
    const Mask is_sure = (exact_a & exact_b) | below(splat(0), lower_magnitude(gap));
    Balls larger = choose_balls(is_second, b, a);
    larger.radius = choose(is_sure, larger.radius, -smaller(-a.radius, -b.radius));
    larger = only_where(is_sure | ~(exact_a | exact_b), larger);
    const Balls from_zero = up_to(upper_magnitude(choose_balls(zero_a, b, a)));
    return only_where(is_bounded(gap) & ~(zero_a & zero_b),
                      choose_balls(~is_sure & (zero_a | zero_b), from_zero, larger));
}

#define ARGUMENT load_input(in[0], first)
// clang-format off
#define KERNELS(KERNEL) \
    KERNEL(ABS, ball_abs(ARGUMENT)) \
    KERNEL(MAX, ball_max(ARGUMENT, load_input(in[1], first))) \
    KERNEL(MIN, negate(ball_max(negate(ARGUMENT), negate(load_input(in[1], first))))) \
    KERNEL(EXP, ball_exp(ARGUMENT)) \
    KERNEL(EXP2, ball_exp2(ARGUMENT)) \
    KERNEL(EXP10, ball_exp(multiply(ARGUMENT, repeated(fpv_constants()->ln10)))) \
    KERNEL(EXPM1, ball_expm1(ARGUMENT)) \
    KERNEL(TANH, ball_tanh(ARGUMENT)) \
    KERNEL(LOG, ball_log(ARGUMENT)) \
    KERNEL(LOG2, ball_log2(ARGUMENT)) \
    KERNEL(LOG10, multiply(ball_log(ARGUMENT), repeated(fpv_constants()->log10_e))) \
    KERNEL(LOG1P, ball_log1p(ARGUMENT)) \
    KERNEL(SIN, shifted_sine(ARGUMENT, 0)) \
    KERNEL(COS, shifted_sine(ARGUMENT, 1)) \
    KERNEL(TAN, divide(shifted_sine(ARGUMENT, 0), shifted_sine(ARGUMENT, 1))) \
    KERNEL(POW, ball_pow(ARGUMENT, load_input(in[1], first))) \
    KERNEL(ERF, ball_erf(ARGUMENT)) \
    KERNEL(ERFC, ball_erfc(ARGUMENT)) \
    KERNEL(NORMCDF, ball_normcdf(ARGUMENT)) \
    KERNEL(SINH, ball_sinh(ARGUMENT)) \
    KERNEL(COSH, ball_cosh(ARGUMENT)) \
    KERNEL(HYPOT, ball_hypot(ARGUMENT, load_input(in[1], first))) \
    KERNEL(ATAN2, ball_atan2(ARGUMENT, load_input(in[1], first))) \
    KERNEL(ATAN, ball_atan2(ARGUMENT, points(splat(1)))) \
    KERNEL(ASIN, ball_atan2(ARGUMENT, other_leg(ARGUMENT))) \
    KERNEL(ACOS, ball_atan2(other_leg(ARGUMENT), ARGUMENT))
// clang-format on
KERNELS(FPV_DEFINE_KERNEL)

void FPV_SIMD_NAME(fpv_add_function_kernels)(FpvBallKernels *kernels)
{
    KERNELS(FPV_INSTALL_KERNEL)
}
