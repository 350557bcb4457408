/* From a call of cuBLAS to one launch of its kernel in cublas_kernels.cu. */
#pragma once

#include "runtime/library.h"

#include <cublas_v2.h>

struct cublasContext {
    cudaStream_t stream;
    cublasPointerMode_t pointer_mode;
    struct {
        cublasMath_t math;
        cublasAtomicsMode_t atomics;
    } modes; /* each kernel's last argument */
    int multiprocessor_target;
    void *result; /* NULL, or device memory for one that goes to the host */
};

enum { BLAS_MOST_ARGUMENTS = 22 };

/* A kernel's argument: a number or a pointer in the first word, or a Scalar of cublas_algebra.cuh. */
typedef struct {
    uint64_t words[2];
    bool is_invalid, is_too_large;
} BlasArgument;

static inline BlasArgument blas_int(int64_t value)
{
    return (BlasArgument){ { (uint64_t)value }, .is_too_large = value != (int)value };
}

static inline BlasArgument blas_stride(long long elements)
{
    return (BlasArgument){ .words = { (uint64_t)elements } };
}

static inline BlasArgument blas_pointer(const void *address)
{
    return (BlasArgument){ .words = { (uintptr_t)address } };
}

/* Reads it now, if it is the host's. */
BlasArgument blas_scalar(cublasHandle_t handle, const void *address, size_t size_bytes);

typedef struct {
    uint64_t blocks;
    unsigned threads;
} BlasShape;

BlasShape blas_threads(int64_t rows, int64_t columns, int64_t batches);

static inline BlasShape blas_warps(int64_t count)
{
    return (BlasShape){ (uint64_t)count, 32 };
}

/* Launches nothing if the shape is empty. */
cublasStatus_t blas_launch(cublasHandle_t handle, const char *kernel, BlasShape shape,
                           BlasArgument *arguments, size_t count);

/* For a kernel of one warp, whose last argument is where its result goes. That is 0 if `is_empty`. An index
 * may be wider than the kernel writes. */
cublasStatus_t blas_reduce(cublasHandle_t handle, const char *kernel, bool is_empty, size_t result_bytes,
                           size_t written_bytes, BlasArgument *arguments, size_t count);

#define BLAS_ARGUMENTS(...)                                                                                  \
    (BlasArgument[]){ __VA_ARGS__ }, sizeof((BlasArgument[]){ __VA_ARGS__ }) / sizeof(BlasArgument)

/* Prints cuBLAS's complaint about the parameter at that position, counted from 1. */
cublasStatus_t blas_refuse(const char *routine, int position);

/* Inside a routine, whose first parameter is `handle`. */
#define BLAS_BEGIN()                                                                                         \
    do {                                                                                                     \
        if (!handle) {                                                                                       \
            fpv_library_refuse("cuBLAS refuses the call: its handle is null");                               \
            return CUBLAS_STATUS_NOT_INITIALIZED;                                                            \
        }                                                                                                    \
    } while (0)

static inline bool blas_is_operation(cublasOperation_t operation)
{
    return (unsigned)operation <= CUBLAS_OP_C;
}

/* Of a side, a triangle, a diagonal or a mode. */
static inline bool blas_is_either(unsigned choice)
{
    return choice <= 1;
}

static inline bool blas_holds(int64_t leading_dimension, int64_t rows)
{
    return leading_dimension >= rows && leading_dimension >= 1;
}
