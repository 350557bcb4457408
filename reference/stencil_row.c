#include "reference/stencil.h"

#define ALWAYS_INLINE __attribute__((always_inline)) static inline

/* Two-sums and the first fma of a product are exact. Every other operation on the words rounds by at most
 * 2^-53 of its result, and `rounded` adds up those results. */
typedef struct {
    double hi, lo, tail, rounded;
} CompensatedSum;

/* Returns what it could not add. */
ALWAYS_INLINE double add_exactly(double *word, double value)
{
    double rest;
    *word = fpv_reference_two_sum(&rest, *word, value);
    return rest;
}

ALWAYS_INLINE double counted(CompensatedSum *sum, double result)
{
    sum->rounded += fabs(result);
    return result;
}

ALWAYS_INLINE void add_two_words(CompensatedSum *sum, double weight, FpvEnclosures from, ptrdiff_t at,
                                 bool is_first)
{
    const double product = weight * from.hi[at];
    const double rest = counted(sum, fma(weight, from.lo[at], fma(weight, from.hi[at], -product)));
    if (is_first) {
        sum->hi = product;
        sum->lo = rest;
    } else {
        sum->lo = counted(sum, sum->lo + counted(sum, add_exactly(&sum->hi, product) + rest));
    }
}

ALWAYS_INLINE void add_three_words(CompensatedSum *sum, double weight, FpvEnclosures from, ptrdiff_t at)
{
    const double high = weight * from.hi[at], low = weight * from.lo[at];
    double rest = counted(sum, fma(weight, from.tail[at], fma(weight, from.lo[at], -low)));
    rest = counted(sum, rest + add_exactly(&sum->lo, add_exactly(&sum->hi, high)));
    rest = counted(sum, rest + add_exactly(&sum->lo, fma(weight, from.hi[at], -high)));
    rest = counted(sum, rest + add_exactly(&sum->lo, low));
    sum->tail = counted(sum, sum->tail + rest);
}

/* The radius is itself rounded fewer than 64 times, and (1 + 2^-53)^64 < 1 + 2^-46. Overflow leaves a part
 * that is not finite, and that spreads. */
ALWAYS_INLINE void step_row(FpvEnclosures to, FpvEnclosures from, size_t count, const FpvStencil *stencil,
                            int points, int words)
{
    double weights[9];
    ptrdiff_t offsets[9];
    for (int k = 0; k < points; k++) {
        weights[k] = stencil->weights[k];
        offsets[k] = stencil->dy[k] * (ptrdiff_t)stencil->nx + stencil->dx[k];
    }
#pragma GCC ivdep
    for (ptrdiff_t x = 0; x < (ptrdiff_t)count; x++) {
        CompensatedSum sum = { 0 };
        double inherited = 0;
#pragma GCC unroll 9
        for (int k = 0; k < points; k++) {
            if (words == 2)
                add_two_words(&sum, weights[k], from, x + offsets[k], k == 0);
            else
                add_three_words(&sum, weights[k], from, x + offsets[k]);
            inherited = fma(fabs(weights[k]), from.radius[x + offsets[k]], inherited);
        }
        sum.lo = add_exactly(&sum.hi, sum.lo);
        if (words == 3)
            to.tail[x] = add_exactly(&sum.lo, sum.tail);
        to.hi[x] = sum.hi;
        to.lo[x] = sum.lo;
        to.radius[x] = fma(fma(sum.rounded, 0x1p-53, inherited), 1 + 0x1p-46, FPV_STENCIL_UNDERFLOW);
    }
}

void FPV_SIMD_NAME(fpv_stencil_row)(FpvEnclosures to, FpvEnclosures from, size_t count,
                                    const FpvStencil *stencil)
{
    if (from.tail && stencil->points == 5)
        step_row(to, from, count, stencil, 5, 3);
    else if (from.tail)
        step_row(to, from, count, stencil, 9, 3);
    else if (stencil->points == 5)
        step_row(to, from, count, stencil, 5, 2);
    else
        step_row(to, from, count, stencil, 9, 2);
}
