/* The fast tier's vector code, which is compiled for each instruction set. */
#pragma once

#include "base/simd.h"
#include "real/real.h"

/* Computes the lanes that it can bound, and returns the others untouched. */
typedef FpvLanes (*FpvBallKernel)(FpvRow *out, const FpvInput in[], FpvLanes lanes);

typedef struct FpvBallKernels {
    FpvBallKernel apply[FPV_REAL_OP_COUNT]; /* NULL where intervals have to serve */
    /* Right in the lanes where both operands are finite, which it returns. */
    FpvLanes (*compare)(FpvOrdering *ordering, FpvInput a, FpvInput b);
    void (*copy)(FpvRow *out, FpvInput in, FpvLanes lanes);
} FpvBallKernels;

typedef struct {
    FpvBallKernel apply[FPV_REAL_OP_COUNT];
    void (*shift)(FpvRow *out, const FpvRow *in, double side);
} FpvEstimateKernels;

FPV_SIMD_DECLARE(void, fpv_add_estimate_kernels, FpvEstimateKernels *kernels);
FPV_SIMD_DECLARE(void, fpv_add_arithmetic_kernels, FpvBallKernels *kernels);
FPV_SIMD_DECLARE(void, fpv_add_function_kernels, FpvBallKernels *kernels);

/* A file lists its kernels once, each as an operation and an expression in `in` and `first`, the vector's
 * first lane. One of these defines them, and the other puts them in `kernels`. */
#define FPV_INSTALL_KERNEL(op, expression) kernels->apply[FPV_REAL_##op] = kernel_##op;
#define FPV_DEFINE_KERNEL(op, expression)                                                                    \
    static FpvLanes kernel_##op(FpvRow *out, const FpvInput operands[], FpvLanes lanes)                      \
    {                                                                                                        \
        const FpvInput *restrict in = operands;                                                              \
        FpvLanes done = 0;                                                                                   \
        EACH_VECTOR(first) {                                                                                 \
            if (!mask_lanes(lanes >> first, 0))                                                              \
                continue;                                                                                    \
            const Balls result = (expression);                                                               \
            const Mask good = is_bounded(result) & lanes >> first;                                           \
            store_row(out, first, good, result);                                                             \
            done |= mask_lanes(good, first);                                                                 \
        }                                                                                                    \
        return lanes & ~done;                                                                                \
    }
