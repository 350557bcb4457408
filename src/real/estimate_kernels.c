/* The arithmetic of the fast tier that estimates. */
#include "real/estimates.h"
#include "real/kernels.h"

FPV_VECTOR_INLINE Estimates operand(FpvInput input, unsigned first)
{
    return as_estimates(load_input(input, first));
}

FPV_VECTOR_INLINE Estimates opposite(Estimates a)
{
    return (Estimates){ -a.hi, -a.lo, -a.error };
}

FPV_VECTOR_INLINE Balls midpoints(Estimates a)
{
    return (Balls){ a.hi, a.lo, splat(0) };
}

/* The slope of a quotient or a root stands for the function while `x` keeps well clear of zero. */
FPV_VECTOR_INLINE Estimates along_slope(Balls value, Vector first, Vector second, Estimates x)
{
    const Vector underflow = choose(is_zero(x.error) & is_zero(first), splat(0), splat(FPV_LEAST_ERROR));
    const Vector noise = (absolute(first) + absolute(second)) * FPV_ERROR_ROUNDING + underflow;
    const Vector error = with_noise(first + second, fused(value.radius, splat(FPV_BOUND_GAIN), noise), x.lo);
    const Mask is_clear = is_zero(x.error) | below(absolute(x.error) * 16, absolute(x.hi));
    return (Estimates){ value.hi, value.lo, choose(is_clear, error, splat(NAN)) };
}

FPV_VECTOR_INLINE Estimates estimate_quotient(Estimates a, Estimates b)
{
    Balls value = divide(midpoints(a), midpoints(b));
    value.radius += choose(is_zero(a.error), splat(0), splat(UNDERFLOW_ERROR));
    return along_slope(value, a.error / b.hi, -value.hi * (b.error / b.hi), b);
}

FPV_VECTOR_INLINE Estimates estimate_reciprocal(Estimates a)
{
    return estimate_quotient((Estimates){ splat(1), splat(0), splat(0) }, a);
}

FPV_VECTOR_INLINE Estimates estimate_root(Estimates a)
{
    const Balls value = square_root(midpoints(a));
    return along_slope(value, choose(is_zero(a.error), splat(0), a.error / (value.hi + value.hi)), splat(0),
                       a);
}

#define A operand(in[0], first)
#define B operand(in[1], first)
// clang-format off
#define KERNELS(KERNEL) \
    KERNEL(ADD, as_balls(estimate_sum(A, B))) \
    KERNEL(SUB, as_balls(estimate_sum(A, opposite(B)))) \
    KERNEL(MUL, as_balls(estimate_product(A, B))) \
    KERNEL(FMA, as_balls(estimate_sum(estimate_product(A, B), operand(in[2], first)))) \
    KERNEL(DIV, as_balls(estimate_quotient(A, B))) \
    KERNEL(RCP, as_balls(estimate_reciprocal(A))) \
    KERNEL(SQRT, as_balls(estimate_root(A))) \
    KERNEL(RSQRT, as_balls(estimate_reciprocal(estimate_root(A))))
// clang-format on
KERNELS(FPV_DEFINE_KERNEL)

/* The operands' twins, or with `side` -1 their mirror images, or with 0 their midpoints: as points. */
static void shift_rows(FpvRow *out, const FpvRow *in, double side)
{
    EACH_VECTOR(first) {
        const Estimates a = as_estimates(load_row(in, first));
        const Balls moved = add_point(midpoints(a), a.error * side);
        const Mask stays = is_zero(a.error * side);
        store_row(out, first, FULL_MASK,
                  (Balls){ choose(stays, a.hi, moved.hi), choose(stays, a.lo, moved.lo), splat(0) });
    }
    memcpy(out->name, in->name, sizeof out->name);
}

void FPV_SIMD_NAME(fpv_add_estimate_kernels)(FpvEstimateKernels *kernels)
{
    KERNELS(FPV_INSTALL_KERNEL)
    kernels->shift = shift_rows;
}
