/* The fast tier's arithmetic, with shorter ways for operands that are plain numbers. */
#include "real/balls.h"
#include "real/kernels.h"

FPV_VECTOR_INLINE Balls sum(Balls a, FpvInput b, bool negated, unsigned first)
{
    const Balls term = load_input(b, first), signed_term = negated ? negate(term) : term;
    return b.plain ? add_point(a, signed_term.hi) : add(a, signed_term);
}

FPV_VECTOR_INLINE Balls sum_of_inputs(const FpvInput in[], bool negated, unsigned first)
{
    if (!in[0].plain)
        return sum(load_row(in[0].row, first), in[1], negated, first);
    const Balls b = load_input(in[1], first);
    return add_point(negated ? negate(b) : b, load(in[0].row->hi + first));
}

FPV_VECTOR_INLINE Balls product(FpvInput a, FpvInput b, unsigned first)
{
    if (a.plain && b.plain)
        return multiply_points(load(a.row->hi + first), load(b.row->hi + first));
    if (a.plain || b.plain)
        return multiply_by_point(load_row(a.plain ? b.row : a.row, first),
                                 load((a.plain ? a.row : b.row)->hi + first));
    return multiply(load_row(a.row, first), load_row(b.row, first));
}

FPV_VECTOR_INLINE Balls reciprocal(Balls a)
{
    return divide(points(splat(1)), a);
}

/* A rounding to whole numbers never decreases, so it is settled if both ends of the ball agree. */
FPV_VECTOR_INLINE Balls to_whole(Balls a, double (*rounding)(double))
{
    const Mask is_point = is_zero(a.lo) & is_zero(a.radius);
    const Vector reach = choose(is_point, splat(0), absolute(a.hi) * 0x1p-51 + a.radius * 2);
    Vector lower = a.hi - reach, upper = a.hi + reach;
    EACH_ELEMENT(i) {
        lower[i] = rounding(lower[i]);
        upper[i] = rounding(upper[i]);
    }
    return only_where(same(lower, upper), points(lower));
}

// clang-format off
#define KERNELS(KERNEL) \
    KERNEL(ADD, sum_of_inputs(in, false, first)) \
    KERNEL(SUB, sum_of_inputs(in, true, first)) \
    KERNEL(MUL, product(in[0], in[1], first)) \
    KERNEL(FMA, sum(product(in[0], in[1], first), in[2], false, first)) \
    KERNEL(DIV, divide(load_input(in[0], first), load_input(in[1], first))) \
    KERNEL(RCP, reciprocal(load_input(in[0], first))) \
    KERNEL(SQRT, square_root(load_input(in[0], first))) \
    KERNEL(RSQRT, reciprocal(square_root(load_input(in[0], first)))) \
    KERNEL(FLOOR, to_whole(load_input(in[0], first), floor)) \
    KERNEL(CEIL, to_whole(load_input(in[0], first), ceil)) \
    KERNEL(TRUNC, to_whole(load_input(in[0], first), trunc)) \
    KERNEL(RINT, to_whole(load_input(in[0], first), rint)) \
    KERNEL(ROUND, to_whole(load_input(in[0], first), round))
// clang-format on
KERNELS(FPV_DEFINE_KERNEL)

/* Midpoints are normalised, so exact ones are ordered by hi and then by lo. */
static FpvLanes compare_rows(FpvOrdering *ordering, FpvInput left, FpvInput right)
{
    FpvLanes bounded = 0, less = 0, greater = 0, open = 0;
    EACH_VECTOR(first) {
        const Balls a = load_input(left, first), b = load_input(right, first);
        const Mask exact = is_zero(a.radius) & is_zero(b.radius), tied = same(a.hi, b.hi);
        const Balls gap = add(a, negate(b));
        const Mask apart = below(splat(0), lower_magnitude(gap));
        const Mask lower = below(a.hi, b.hi) | (tied & below(a.lo, b.lo));
        const Mask higher = below(b.hi, a.hi) | (tied & below(b.lo, a.lo));
        less |= mask_lanes(lower, first);
        greater |= mask_lanes(higher, first);
        open |= mask_lanes(~exact & ~apart, first);
        bounded |= mask_lanes(is_bounded(gap), first);
    }
    *ordering =
        (FpvOrdering){ .less = less | open, .equal = ~(less | greater) | open, .greater = greater | open };
    return bounded;
}

static void copy_rows(FpvRow *out, FpvInput in, FpvLanes lanes)
{
    const void *names = in.plain ? (const void *)in.row->hi : in.row->name;
    EACH_VECTOR(first) {
        store(out->name + first, lanes >> first, load((const uint64_t *)names + first));
        store_row(out, first, lanes >> first, load_input(in, first));
    }
    FPV_ALL_LANES(lane) {
        const uint32_t tag = in.plain ? 0 : in.row->tag[lane];
        out->tag[lane] = lanes >> lane & 1 ? tag : out->tag[lane];
    }
}

void FPV_SIMD_NAME(fpv_add_arithmetic_kernels)(FpvBallKernels *kernels)
{
    KERNELS(FPV_INSTALL_KERNEL)
    kernels->compare = compare_rows;
    kernels->copy = copy_rows;
}
