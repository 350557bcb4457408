/* The quick way to a tensor-core product whose factors are their bits. */
#pragma once

#include "emu/tensor/tensor.h"

/* A B for one of each lane's elements of D, as exactly head + tail. */
typedef struct {
    _Alignas(64) double head[FPV_WARP_SIZE];
    double tail[FPV_WARP_SIZE];
} FpvPlainSum;

/* For factors no wider than f32. Returns false if some sum is not finite, or needs more than two doubles. */
FPV_SIMD_DECLARE(bool, fpv_sum_plain_products, FpvPlainSum sums[], const FpvWarp *warp, const FpvStep *step,
                 const FpvPartners *partners);
