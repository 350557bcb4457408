/* The estimating tiers' arithmetic on vectors, for files in `simd_sources`. See real/estimate.h. */
#pragma once

#include "real/balls.h"
#include "real/estimate.h"

typedef struct {
    Vector hi, lo, error;
} Estimates;

FPV_VECTOR_INLINE Estimates as_estimates(Balls a)
{
    const Words sign = ((Words)a.radius << 63) ^ ((Words)a.hi & FPV_SIGN_BIT);
    return (Estimates){ a.hi, a.lo, (Vector)((Words)a.radius ^ sign) };
}

FPV_VECTOR_INLINE Balls as_balls(Estimates a)
{
    const Words inward = ((Words)a.error ^ (Words)a.hi) >> 63;
    const Vector radius = (Vector)(((Words)absolute(a.error) & ~UINT64_C(1)) | inward);
    return (Balls){ a.hi, a.lo, choose(is_zero(a.error), splat(0), radius) };
}

/* `error`, moved by one to two times `size` in a direction that the bits of `salt` choose. It is zero only if
 * both were. */
FPV_VECTOR_INLINE Vector with_noise(Vector error, Vector size, Vector salt)
{
    const Words mixed = ((Words)salt ^ (Words)salt >> 29 ^ (Words)size) * FPV_MIXER;
    const Vector weight = (Vector)((mixed & FPV_SIGN_BIT) | (mixed << 1 >> 12) | (Words)splat(1));
    const Vector moved = fused(size, weight, error);
    const Mask vanishes = below(absolute(moved), splat(FPV_LEAST_ERROR)) & ~is_zero(size);
    return choose(vanishes, splat(FPV_LEAST_ERROR), moved);
}

/* The midpoints are those of `add` and `multiply`, and what they drop is known with its sign. */
FPV_VECTOR_INLINE Estimates estimate_sum(Estimates a, Estimates b)
{
    const Pairs head = two_sum(a.hi, b.hi), low = two_sum(a.lo, b.lo), tail = two_sum(head.lo, low.hi);
    const Pairs sum = two_sum(head.hi, tail.hi);
    const Vector dropped = low.lo + tail.lo;
    const Vector terms = fused(absolute(low.lo) + absolute(tail.lo), splat(FPV_KNOWN_GAIN),
                               absolute(a.error) + absolute(b.error));
    return (Estimates){ choose(is_zero(tail.hi), head.hi, sum.hi), sum.lo,
                        with_noise(fused(dropped, splat(FPV_KNOWN_GAIN), a.error + b.error),
                                   terms * FPV_ERROR_ROUNDING, dropped) };
}

/* The product of the errors is noise, so that errors as large as their values go on growing. */
FPV_VECTOR_INLINE Estimates estimate_product(Estimates a, Estimates b)
{
    const Pairs head = two_product(a.hi, b.hi), left = two_product(a.hi, b.lo);
    const Pairs right = two_product(a.lo, b.hi), cross = two_sum(left.hi, right.hi);
    const Pairs tail = two_sum(head.lo, cross.hi);
    const Vector last = a.lo * b.lo, dropped = (left.lo + right.lo) + (cross.lo + tail.lo) + last;
    const Vector from_a = a.error * b.hi, from_b = b.error * a.hi;
    const Vector own =
        (absolute(left.lo) + absolute(right.lo)) + (absolute(cross.lo) + absolute(tail.lo)) + absolute(last);
    const Vector terms = fused(own, splat(FPV_KNOWN_GAIN), absolute(from_a) + absolute(from_b));
    const Vector underflow = underflow_error(finest_part((Balls){ a.hi, a.lo, a.error }),
                                             finest_part((Balls){ b.hi, b.lo, b.error }));
    const Vector noise =
        terms * FPV_ERROR_ROUNDING + absolute(a.error * b.error) + underflow * FPV_BOUND_GAIN;
    const Balls product = normalise(head.hi, tail.hi, splat(0));
    return (Estimates){ product.hi, product.lo,
                        with_noise(fused(dropped, splat(FPV_KNOWN_GAIN), from_a + from_b), noise, dropped) };
}
