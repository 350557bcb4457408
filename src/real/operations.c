#include "real/operations.h"

#include "real/bessel.h"
#include "real/point_functions.h"

/* Far beyond any float, and where reducing an argument starts to take long. */
enum { LARGEST_SLOW_EXPONENT = 1 << 13 };
enum { LARGEST_BESSEL_ORDER = 1 << 10, LONGEST_BESSEL_SERIES = 1 << 11 };

static bool is_extreme(mpfr_srcptr end)
{
    return mpfr_regular_p(end) && labs(mpfr_get_exp(end)) > LARGEST_SLOW_EXPONENT;
}

static bool first_is_extreme(const FpvInterval *const in[])
{
    return is_extreme(fpv_lower(in[0])) || is_extreme(fpv_upper(in[0]));
}

static bool either_is_extreme(const FpvInterval *const in[])
{
    return first_is_extreme(in) || first_is_extreme(in + 1);
}

/* MPFR works with the order's factorial, and up to about the order's square sums a series of |x| terms. */
static bool bessel_is_too_slow(const FpvInterval *const in[])
{
    const double order = fmax(mpfr_get_d(fpv_upper(in[0]), MPFR_RNDU), 0);
    const double size = fabs(mpfr_get_d(fpv_lower(in[1]), MPFR_RNDN));
    return first_is_extreme(in + 1) || order > LARGEST_BESSEL_ORDER ||
           (size > LONGEST_BESSEL_SERIES && size < order * order);
}

static bool clear_of_zero(const FpvInterval *x)
{
    return fpv_interval_is_point(x) || !fpv_interval_has_zero(x);
}

static bool first_clear_of_zero(const FpvInterval *const in[])
{
    return clear_of_zero(in[0]);
}

static bool second_clear_of_zero(const FpvInterval *const in[])
{
    return clear_of_zero(in[1]);
}

/* The slope of Y_n is half of Y_(n-1) - Y_(n+1). The modulus of J_n + i Y_n grows with the order and shrinks
 * as x grows, and |J_n| is at most 1. So from x on, the slope is at most 1 + |Y_(n+1)(x)|. */
static void bound_slope_of_y(mpfr_ptr out, long order, const FpvInterval *x)
{
    mpfr_yn(out, MAX(order, 0) + 1, fpv_lower(x), MPFR_RNDA);
    mpfr_abs(out, out, MPFR_RNDU);
    mpfr_add_ui(out, out, 1, MPFR_RNDU);
}

static void y0_steepness(mpfr_ptr out, const FpvInterval *const in[])
{
    bound_slope_of_y(out, 0, in[0]);
}

static void y1_steepness(mpfr_ptr out, const FpvInterval *const in[])
{
    bound_slope_of_y(out, 1, in[0]);
}

static void yn_steepness(mpfr_ptr out, const FpvInterval *const in[])
{
    bound_slope_of_y(out, mpfr_get_si(fpv_lower(in[0]), MPFR_RNDZ), in[1]);
}

static FpvInterval like(const FpvInterval *model)
{
    FpvInterval x;
    fpv_interval_init(&x, (unsigned)mpfi_get_prec(model->range));
    return x;
}

static FpvInterval constant(const FpvInterval *model, double value)
{
    FpvInterval x = like(model);
    fpv_interval_set_ball(&x, (FpvBall){ value, 0, 0 });
    return x;
}

/* op(a, b) as a new interval. `b` is not read by an operation of one operand. */
static FpvInterval of(FpvRealOp op, const FpvInterval *a, const FpvInterval *b)
{
    FpvInterval x = like(a);
    fpv_interval_apply(&x, op, (const FpvInterval *[]){ a, b });
    return x;
}

static bool is_constant(FpvRealOp op, const FpvInterval *a)
{
    g_auto(FpvInterval) value = of(op, a, NULL);
    return value.kind == FPV_INTERVAL_NUMBER && fpv_interval_is_point(&value);
}

static bool has_one_quotient(FpvRealOp rounding, const FpvInterval *const in[])
{
    g_auto(FpvInterval) quotient = of(FPV_REAL_DIV, in[0], in[1]);
    return is_constant(rounding, &quotient);
}

static bool fmod_is_linear(const FpvInterval *const in[])
{
    return has_one_quotient(FPV_REAL_TRUNC, in);
}

static bool remainder_is_linear(const FpvInterval *const in[])
{
    return has_one_quotient(FPV_REAL_RINT, in);
}

/* True of a NaN too. */
static bool are_apart(const FpvInterval *const in[])
{
    return !mpfr_lessequal_p(fpv_lower(in[0]), fpv_upper(in[1])) ||
           !mpfr_lessequal_p(fpv_lower(in[1]), fpv_upper(in[0]));
}

static bool fraction_is_linear(const FpvInterval *const in[])
{
    return is_constant(FPV_REAL_TRUNC, in[0]);
}

static bool in_one_binade(const FpvInterval *const in[])
{
    return is_constant(FPV_REAL_EXPONENT, in[0]);
}

static bool clear_of_poles(const FpvInterval *const in[])
{
    g_auto(FpvInterval) cosine = of(FPV_REAL_COS, in[0], NULL);
    return cosine.kind == FPV_INTERVAL_NUMBER && !fpv_interval_has_zero(&cosine);
}

/* An even power across zero is the one case left out here; fpv_interval_apply takes magnitudes first. */
static bool pow_is_monotone(const FpvInterval *const in[])
{
    const FpvInterval *x = in[0], *y = in[1];
    if (x->kind != FPV_INTERVAL_NUMBER || y->kind != FPV_INTERVAL_NUMBER)
        return !fpv_interval_has_zero(y) && mpfi_is_inside_ui(1, x->range) == 0;
    if (mpfr_sgn(fpv_lower(x)) > 0)
        return true;
    const bool positive_power = mpfr_sgn(fpv_lower(y)) > 0;
    if (fpv_interval_is_point(y))
        return mpfr_number_p(fpv_lower(y)) && (positive_power || clear_of_zero(x));
    return mpfr_zero_p(fpv_lower(x)) && positive_power;
}

static bool clear_of_branch_cut(const FpvInterval *const in[])
{
    const FpvInterval *y = in[0], *x = in[1];
    return mpfr_sgn(fpv_lower(x)) > 0 || !fpv_interval_has_zero(y) ||
           (fpv_interval_is_point(y) && clear_of_zero(x));
}

/* Between two poles digamma increases, and where it keeps its sign |gamma| is monotone. */
static bool gamma_is_monotone(const FpvInterval *const in[])
{
    const FpvInterval *x = in[0];
    if (mpfr_sgn(fpv_lower(x)) <= 0 && (mpfr_integer_p(fpv_lower(x)) || !is_constant(FPV_REAL_FLOOR, x)))
        return false;
    MPFR_DECL_INIT(left, 32);
    MPFR_DECL_INIT(right, 32);
    mpfr_digamma(left, fpv_lower(x), MPFR_RNDN);
    mpfr_digamma(right, fpv_upper(x), MPFR_RNDN);
    return mpfr_sgn(left) * mpfr_sgn(right) > 0;
}

static void finish(FpvInterval *out, FpvRealOp op, const FpvInterval *a, const FpvInterval *b)
{
    fpv_interval_apply(out, op, (const FpvInterval *[]){ a, b });
}

/* erfcx(x) = (1 - u + 3 u^2 - 15 u^3 ...) / (x sqrt(pi)) with u = 1 / (2 x^2). For x > 0, what any partial
 * sum leaves out lies between 0 and the next term, as integrating erfc by parts shows. */
static void sum_erfcx_tail(FpvInterval *out, const FpvInterval *x)
{
    g_auto(FpvInterval) inverse = like(out), ratio = like(out), term = constant(out, 1),
                        sum = constant(out, 0);
    mpfi_inv(inverse.range, x->range);
    mpfi_sqr(ratio.range, inverse.range);
    mpfi_div_si(ratio.range, ratio.range, -2);
    MPFR_DECL_INIT(size, 32);
    unsigned long odd = 1;
    do {
        mpfi_add(sum.range, sum.range, term.range);
        mpfi_mul(term.range, term.range, ratio.range);
        mpfi_mul_ui(term.range, term.range, odd);
        mpfi_mag(size, term.range);
        odd += 2;
    } while (mpfr_cmp_ui_2exp(size, 1, -mpfi_get_prec(out->range)) > 0);
    mpfi_put_ui(term.range, 0);
    mpfi_add(sum.range, sum.range, term.range);
    mpfi_const_pi(ratio.range);
    mpfi_sqrt(ratio.range, ratio.range);
    mpfi_div(sum.range, sum.range, ratio.range);
    mpfi_mul(out->range, sum.range, inverse.range);
    out->kind = FPV_INTERVAL_NUMBER;
}

static void compose_erfcx(FpvInterval *out, const FpvInterval *const in[])
{
    if (mpfr_inf_p(fpv_lower(in[0])) && mpfr_sgn(fpv_lower(in[0])) > 0) {
        finish(out, FPV_REAL_ERFC, in[0], NULL);
        return;
    }
    /* From here on, each term that the precision needs is less than half of the one before. */
    if (in[0]->kind == FPV_INTERVAL_NUMBER && mpfr_cmp_si(fpv_lower(in[0]), mpfi_get_prec(out->range)) > 0) {
        sum_erfcx_tail(out, in[0]);
        return;
    }
    g_auto(FpvInterval) square = of(FPV_REAL_MUL, in[0], in[0]);
    g_auto(FpvInterval) scale = of(FPV_REAL_EXP, &square, NULL);
    g_auto(FpvInterval) tail = of(FPV_REAL_ERFC, in[0], NULL);
    finish(out, FPV_REAL_MUL, &scale, &tail);
}

static void compose_erfinv(FpvInterval *out, const FpvInterval *const in[])
{
    if (fpv_interval_is_point(in[0]) && fpv_interval_has_zero(in[0])) {
        finish(out, FPV_REAL_ERF, in[0], NULL); /* which keeps the zero's sign */
        return;
    }
    g_auto(FpvInterval) one = constant(out, 1);
    g_auto(FpvInterval) complement = of(FPV_REAL_SUB, &one, in[0]);
    finish(out, FPV_REAL_ERFCINV, &complement, NULL);
}

static FpvInterval minus_root_two(const FpvInterval *model)
{
    FpvInterval x = constant(model, 2);
    mpfi_sqrt(x.range, x.range);
    mpfi_neg(x.range, x.range);
    return x;
}

static void compose_normcdf(FpvInterval *out, const FpvInterval *const in[])
{
    g_auto(FpvInterval) scale = minus_root_two(out), half = constant(out, 0.5);
    g_auto(FpvInterval) argument = of(FPV_REAL_DIV, in[0], &scale);
    g_auto(FpvInterval) tail = of(FPV_REAL_ERFC, &argument, NULL);
    finish(out, FPV_REAL_MUL, &tail, &half);
}

static void compose_normcdfinv(FpvInterval *out, const FpvInterval *const in[])
{
    g_auto(FpvInterval) scale = minus_root_two(out), twice = of(FPV_REAL_ADD, in[0], in[0]);
    g_auto(FpvInterval) root = of(FPV_REAL_ERFCINV, &twice, NULL);
    g_auto(FpvInterval) zero = constant(out, 0); /* so that one half gives +0 */
    fpv_interval_apply(out, FPV_REAL_FMA, (const FpvInterval *[]){ &root, &scale, &zero });
}

static void compose_norm3d(FpvInterval *out, const FpvInterval *const in[])
{
    g_auto(FpvInterval) plane = of(FPV_REAL_HYPOT, in[0], in[1]);
    finish(out, FPV_REAL_HYPOT, &plane, in[2]);
}

static void compose_norm4d(FpvInterval *out, const FpvInterval *const in[])
{
    g_auto(FpvInterval) first = of(FPV_REAL_HYPOT, in[0], in[1]), second = of(FPV_REAL_HYPOT, in[2], in[3]);
    finish(out, FPV_REAL_HYPOT, &first, &second);
}

#define UNARY(text, form, function) .name = text, .operands = 1, .shape = FPV_SHAPE_##form, .unary = function
#define BINARY(text, form, function)                                                                         \
    .name = text, .operands = 2, .shape = FPV_SHAPE_##form, .binary = function
#define COMPOSED(text, count, function)                                                                      \
    .name = text, .operands = count, .shape = FPV_SHAPE_COMPOSED, .compose = function
#define RECIPROCAL(text, count, op)                                                                          \
    .name = text, .operands = count, .shape = FPV_SHAPE_RECIPROCAL, .reciprocal_of = FPV_REAL_##op
#define SLOW .is_too_slow = first_is_extreme

const FpvRealOpInfo fpv_operations[FPV_REAL_OP_COUNT] = {
#define REAL_OP(op, ...) [FPV_REAL_##op] = { __VA_ARGS__ },
#include "real/operations.def"
};

const char *fpv_real_op_name(FpvRealOp op)
{
    return fpv_operations[op].name;
}

unsigned fpv_real_op_operands(FpvRealOp op)
{
    return fpv_operations[op].operands;
}

bool fpv_real_op_find(FpvRealOp *op, const char *name)
{
    for (*op = 0; *op < FPV_REAL_OP_COUNT; (*op)++)
        if (strcmp(fpv_operations[*op].name, name) == 0)
            return true;
    return false;
}
