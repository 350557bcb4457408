/* Vectors to and from the machine's f32 and f64 registers, for files in `simd_sources`. */
#pragma once

#include "real/balls.h"

typedef float Floats __attribute__((vector_size(sizeof(float) * FPV_VECTOR_LANES)));

#if FPV_VECTOR_LANES == 8
#define widened(floats) _mm512_cvtps_pd(floats)
#define store_floats(to, mask, floats) _mm256_mask_storeu_ps(to, (__mmask8)(mask), floats)
#else
#define widened(floats) __builtin_convertvector(floats, Vector)

FPV_VECTOR_INLINE void store_floats(float *to, Mask mask, Floats values)
{
    if ((mask & FULL_MASK) == FULL_MASK) {
        memcpy(to, &values, sizeof values);
        return;
    }
    EACH_ELEMENT(i) {
        const float value = values[i];
        if (mask >> i & 1)
            memcpy(to + i, &value, sizeof value);
    }
}
#endif

FPV_VECTOR_INLINE Vector load_numbers(const void *bits, FpvType type, unsigned first)
{
    if (type == FPV_F64)
        return load((const double *)bits + first);
    Floats narrow;
    memcpy(&narrow, (const float *)bits + first, sizeof narrow);
    return widened(narrow);
}

/* Writes the nearest bits, and returns where they are exact. */
FPV_VECTOR_INLINE Mask store_nearest(void *bits, FpvType type, unsigned first, Mask mask, Balls value)
{
    Vector nearest = value.hi;
    if (type == FPV_F64) {
        store((double *)bits + first, mask, nearest);
    } else {
        const Floats rounded = __builtin_convertvector(nearest, Floats);
        store_floats((float *)bits + first, mask, rounded);
        nearest = widened(rounded);
    }
    return same(nearest, value.hi) & is_zero(absolute(value.lo) + value.radius);
}

FPV_VECTOR_INLINE Integers lane_numbers(void)
{
    Integers numbers;
    EACH_ELEMENT(i)
        numbers[i] = i;
    return numbers;
}
