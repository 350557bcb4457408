/* Operations on intervals. MPFR gives the value at a point, with C's special cases, and the operation's
 * shape extends that to a box. */
#include "real/operations.h"

static bool is_infinity(const FpvInterval *x)
{
    return mpfr_inf_p(fpv_lower(x)) && fpv_interval_is_point(x);
}

/* Encloses the value at one corner: bit i of `corner` picks operand i's upper end. */
static void evaluate_corner(FpvInterval *out, const FpvRealOpInfo *operation, const FpvInterval *const in[],
                            unsigned corner)
{
    mpfr_srcptr x[3] = { 0 };
    bool has_open_end = false, has_infinity = false;
    for (unsigned i = 0; i < MIN(operation->operands, G_N_ELEMENTS(x)); i++) {
        x[i] = corner >> i & 1 ? fpv_upper(in[i]) : fpv_lower(in[i]);
        has_open_end |= mpfr_inf_p(x[i]);
        has_infinity |= is_infinity(in[i]);
    }
    mpfr_ptr left = &out->range->left, right = &out->range->right;
    int side = operation->operands == 1   ? operation->unary(left, x[0], MPFR_RNDN)
               : operation->operands == 2 ? operation->binary(left, x[0], x[1], MPFR_RNDN)
                                          : operation->ternary(left, x[0], x[1], x[2], MPFR_RNDN);
    mpfr_set(right, left, MPFR_RNDN);
    /* An infinite end stands for a finite value, so the infinity that it leads to is only an end too. */
    if (has_open_end && !has_infinity && mpfr_inf_p(left))
        side = mpfr_sgn(left);
    if (side > 0)
        mpfr_nextbelow(left);
    else if (side < 0)
        mpfr_nextabove(right);
    out->kind = mpfr_nan_p(left) ? FPV_INTERVAL_MADE_NAN : FPV_INTERVAL_NUMBER;
}

/* A box on which the value is a NaN or an infinity only in part has no enclosure. */
static void widen(FpvInterval *out, const FpvInterval *other)
{
    const bool special = is_infinity(out) || is_infinity(other);
    if (out->kind != other->kind || (special && !(mpfr_equal_p(fpv_lower(out), fpv_lower(other)) &&
                                                  mpfr_equal_p(fpv_upper(out), fpv_upper(other))))) {
        out->kind = FPV_INTERVAL_UNKNOWN;
        return;
    }
    mpfr_min(&out->range->left, fpv_lower(out), fpv_lower(other), MPFR_RNDD);
    mpfr_max(&out->range->right, fpv_upper(out), fpv_upper(other), MPFR_RNDU);
}

/* `wide` has a bit for each operand that is more than a point. */
static void evaluate_corners(FpvInterval *out, const FpvRealOpInfo *operation, const FpvInterval *const in[],
                             unsigned wide)
{
    g_auto(FpvInterval) other;
    fpv_interval_init(&other, (unsigned)mpfi_get_prec(out->range));
    evaluate_corner(out, operation, in, 0);
    for (unsigned corner = wide; corner; corner = (corner - 1) & wide) {
        evaluate_corner(&other, operation, in, corner);
        widen(out, &other);
    }
    /* Every domain that has two ends holds zero, so only such a box can reach across one. */
    if (out->kind == FPV_INTERVAL_MADE_NAN && operation->operands == 1 && fpv_interval_has_zero(in[0]))
        out->kind = FPV_INTERVAL_UNKNOWN;
}

static void evaluate_wave(FpvInterval *out, const FpvRealOpInfo *operation, const FpvInterval *const in[])
{
    const FpvInterval *x = in[operation->operands - 1];
    MPFR_DECL_INIT(reach, 64);
    mpfr_sub(reach, fpv_upper(x), fpv_lower(x), MPFR_RNDU);
    mpfr_mul_2ui(reach, reach, 2, MPFR_RNDU);
    if (operation->steepness) {
        MPFR_DECL_INIT(factor, 64);
        operation->steepness(factor, in);
        mpfr_mul(reach, reach, factor, MPFR_RNDU);
    }
    evaluate_corner(out, operation, in, 0);
    mpfr_sub(&out->range->left, fpv_lower(out), reach, MPFR_RNDD);
    mpfr_add(&out->range->right, fpv_upper(out), reach, MPFR_RNDU);
    if (mpfr_inf_p(reach))
        out->kind = FPV_INTERVAL_UNKNOWN;
}

static void set_magnitude(FpvInterval *out, const FpvInterval *x)
{
    out->kind = x->kind;
    if (fpv_interval_is_point(x)) {
        mpfr_abs(&out->range->left, fpv_lower(x), MPFR_RNDD);
        mpfr_abs(&out->range->right, fpv_lower(x), MPFR_RNDU);
    } else {
        mpfi_abs(out->range, x->range);
    }
}

static bool is_even_integer(const FpvInterval *x)
{
    MPFR_DECL_INIT(half, 64);
    return fpv_interval_is_point(x) && mpfr_div_2ui(half, fpv_lower(x), 1, MPFR_RNDN) == 0 &&
           mpfr_integer_p(half);
}

/* How many of the leading operands count only by their magnitude. */
static unsigned even_operands(FpvRealOp op, const FpvInterval *const in[])
{
    if (op == FPV_REAL_POW)
        return is_even_integer(in[1]);
    if (op == FPV_REAL_MUL || op == FPV_REAL_FMA)
        return in[0] == in[1] ? 2 : 0;
    return fpv_operations[op].shape == FPV_SHAPE_EVEN ? fpv_operations[op].operands : 0;
}

static void evaluate_box(FpvInterval *out, FpvRealOp op, const FpvInterval *const in[], unsigned wide)
{
    const FpvRealOpInfo *operation = &fpv_operations[op];
    const unsigned even = even_operands(op, in);
    FpvInterval magnitudes[FPV_REAL_MAX_OPERANDS];
    const FpvInterval *box[FPV_REAL_MAX_OPERANDS] = { 0 };
    for (unsigned i = 0; i < operation->operands; i++) {
        box[i] = i < even ? &magnitudes[i] : in[i];
        if (i < even) {
            fpv_interval_init(&magnitudes[i], (unsigned)mpfi_get_prec(out->range));
            set_magnitude(&magnitudes[i], in[i]);
        }
    }
    if (operation->has_shape && !operation->has_shape(box))
        out->kind = FPV_INTERVAL_UNKNOWN;
    else if (operation->shape == FPV_SHAPE_WAVE)
        evaluate_wave(out, operation, box);
    else
        evaluate_corners(out, operation, box, wide);
    for (unsigned i = 0; i < even; i++)
        fpv_interval_clear(&magnitudes[i]);
}

static bool is_ordinary(const FpvInterval *x)
{
    return mpfr_regular_p(fpv_lower(x)) && mpfr_regular_p(fpv_upper(x)) && !fpv_interval_has_zero(x);
}

void fpv_interval_apply(FpvInterval *out, FpvRealOp op, const FpvInterval *const in[])
{
    const FpvRealOpInfo *operation = &fpv_operations[op];
    unsigned wide = 0;
    bool has_input_nan = false, has_made_nan = false;
    for (unsigned i = 0; i < operation->operands; i++) {
        if (in[i]->kind == FPV_INTERVAL_UNKNOWN) {
            out->kind = FPV_INTERVAL_UNKNOWN;
            return;
        }
        wide |= (unsigned)!fpv_interval_is_point(in[i]) << i;
        has_input_nan |= in[i]->kind == FPV_INTERVAL_INPUT_NAN;
        has_made_nan |= in[i]->kind == FPV_INTERVAL_MADE_NAN;
    }
    if (operation->is_too_slow && operation->is_too_slow(in)) {
        out->kind = FPV_INTERVAL_UNKNOWN;
    } else if (operation->shape == FPV_SHAPE_COMPOSED) {
        operation->compose(out, in);
    } else if (operation->shape == FPV_SHAPE_RECIPROCAL) {
        g_auto(FpvInterval) divisor;
        fpv_interval_init(&divisor, (unsigned)mpfi_get_prec(out->range));
        fpv_interval_apply(&divisor, operation->reciprocal_of, in);
        fpv_interval_apply(out, FPV_REAL_RCP, (const FpvInterval *[]){ &divisor });
    } else if (!wide) {
        evaluate_corner(out, operation, in, 0);
    } else if (operation->direct && is_ordinary(in[0]) && is_ordinary(in[1])) {
        operation->direct(out->range, in[0]->range, in[1]->range);
        out->kind = FPV_INTERVAL_NUMBER;
    } else {
        evaluate_box(out, op, in, wide);
    }
    if (out->kind == FPV_INTERVAL_MADE_NAN && has_input_nan && !has_made_nan)
        out->kind = FPV_INTERVAL_INPUT_NAN;
}
