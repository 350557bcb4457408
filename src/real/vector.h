/* Vectors of doubles as wide as the processor's, for files in `simd_sources`. Every operation is one that
 * IEEE 754 defines, so the width changes no result. */
#pragma once

#include "base/lanes.h"

#include <math.h>
#include <string.h>

#if defined(__AVX512F__)
#define FPV_VECTOR_LANES 8
#elif defined(__AVX2__)
#define FPV_VECTOR_LANES 4
#else
#define FPV_VECTOR_LANES 2
#endif

#if FPV_VECTOR_LANES > 2
#include <immintrin.h>
#endif

#define FPV_VECTOR_INLINE static inline __attribute__((always_inline))
/* For a large body that is copied for each caller's constants. With ASan the copies take minutes to compile.
 */
#ifdef __SANITIZE_ADDRESS__
#define FPV_VECTOR_TEMPLATE static __attribute__((noinline))
#else
#define FPV_VECTOR_TEMPLATE FPV_VECTOR_INLINE
#endif

typedef double Vector __attribute__((vector_size(8 * FPV_VECTOR_LANES)));
typedef int64_t Integers __attribute__((vector_size(8 * FPV_VECTOR_LANES)));
typedef uint64_t Words __attribute__((vector_size(8 * FPV_VECTOR_LANES)));

/* Bit i stands for element i. Higher bits are ignored. */
typedef unsigned Mask;
enum { FULL_MASK = (1 << FPV_VECTOR_LANES) - 1 };

#define EACH_ELEMENT(i) for (unsigned i = 0; i < FPV_VECTOR_LANES; i++)
#define EACH_VECTOR(first) for (unsigned first = 0; first < FPV_WARP_SIZE; first += FPV_VECTOR_LANES)

FPV_VECTOR_INLINE Vector splat(double value)
{
    return value - (Vector){ 0 };
}

FPV_VECTOR_INLINE Vector load(const void *from)
{
    Vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

FPV_VECTOR_INLINE Vector absolute(Vector a)
{
    return (Vector)((Integers)a & INT64_MAX);
}

#if FPV_VECTOR_LANES == 8

#define fused(a, b, c) _mm512_fmadd_pd(a, b, c)
#define root(a) _mm512_sqrt_pd(a)
#define smaller(a, b) _mm512_min_pd(a, b)
#define below(a, b) ((Mask)_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ))
#define same(a, b) ((Mask)_mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ))
#define choose(mask, a, b) _mm512_mask_blend_pd((__mmask8)(mask), b, a)
#define store(to, mask, value) _mm512_mask_storeu_pd(to, (__mmask8)(mask), value)

#else

FPV_VECTOR_INLINE Vector choose(Mask mask, Vector a, Vector b)
{
    Integers weights;
    EACH_ELEMENT(i)
        weights[i] = 1 << i;
    const Integers chosen = (weights & mask) == weights;
    return (Vector)(((Integers)a & chosen) | ((Integers)b & ~chosen));
}

FPV_VECTOR_INLINE void store(void *to, Mask mask, Vector value)
{
    if ((mask & FULL_MASK) != FULL_MASK)
        value = choose(mask, value, load(to));
    memcpy(to, &value, sizeof value);
}

#endif

#if FPV_VECTOR_LANES == 4

#define fused(a, b, c) _mm256_fmadd_pd(a, b, c)
#define root(a) _mm256_sqrt_pd(a)
#define smaller(a, b) _mm256_min_pd(a, b)
#define below(a, b) ((Mask)_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LT_OQ)))
#define same(a, b) ((Mask)_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_EQ_OQ)))

#elif FPV_VECTOR_LANES == 2

FPV_VECTOR_INLINE Vector fused(Vector a, Vector b, Vector c)
{
    return (Vector){ fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1]) };
}

FPV_VECTOR_INLINE Vector root(Vector a)
{
    return (Vector){ sqrt(a[0]), sqrt(a[1]) };
}

FPV_VECTOR_INLINE Vector smaller(Vector a, Vector b)
{
    return (Vector){ a[0] < b[0] ? a[0] : b[0], a[1] < b[1] ? a[1] : b[1] };
}

FPV_VECTOR_INLINE Mask below(Vector a, Vector b)
{
    return (Mask)(a[0] < b[0]) | (Mask)(a[1] < b[1]) << 1;
}

FPV_VECTOR_INLINE Mask same(Vector a, Vector b)
{
    return (Mask)(a[0] == b[0]) | (Mask)(a[1] == b[1]) << 1;
}

#endif

FPV_VECTOR_INLINE Mask is_zero(Vector a)
{
    return same(a, splat(0));
}

FPV_VECTOR_INLINE Mask is_finite(Vector a)
{
    return below(absolute(a), splat(INFINITY));
}

FPV_VECTOR_INLINE FpvLanes mask_lanes(Mask mask, unsigned first)
{
    return (FpvLanes)(mask & FULL_MASK) << first;
}
