/* cuBLAS's copies between the host and the device. A vector is a matrix of one row. */
#include "runtime/cublas/call.h"

/* It waits unless it is given a stream. */
static cublasStatus_t transfer(int64_t rows, int64_t columns, int64_t element_bytes, const void *from,
                               int64_t from_leading, void *to, int64_t to_leading, const cudaStream_t *stream)
{
    if (rows < 0 || columns < 0 || element_bytes <= 0 || from_leading <= 0 || to_leading <= 0)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (rows == 0 || columns == 0)
        return CUBLAS_STATUS_SUCCESS;
    if (columns == 1 || (from_leading == rows && to_leading == rows)) {
        from_leading = to_leading = rows *= columns;
        columns = 1;
    }
    const size_t size = (size_t)element_bytes;
    fpv_library_keep_errors(true);
    const cudaError_t error = stream ? cudaMemcpy2DAsync(to, to_leading * size, from, from_leading * size,
                                                         rows * size, columns, cudaMemcpyDefault, *stream)
                                     : cudaMemcpy2D(to, to_leading * size, from, from_leading * size,
                                                    rows * size, columns, cudaMemcpyDefault);
    fpv_library_keep_errors(false);
    return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

#define TRANSFERS(verb, suffix, Index)                                                                       \
    FPV_EXPORT cublasStatus_t cublas##verb##Vector##suffix(Index n, Index size, const void *x, Index incx,   \
                                                           void *y, Index incy)                              \
    {                                                                                                        \
        return transfer(1, n, size, x, incx, y, incy, NULL);                                                 \
    }                                                                                                        \
    FPV_EXPORT cublasStatus_t cublas##verb##VectorAsync##suffix(                                             \
        Index n, Index size, const void *x, Index incx, void *y, Index incy, cudaStream_t stream)            \
    {                                                                                                        \
        return transfer(1, n, size, x, incx, y, incy, &stream);                                              \
    }                                                                                                        \
    FPV_EXPORT cublasStatus_t cublas##verb##Matrix##suffix(Index m, Index n, Index size, const void *A,      \
                                                           Index lda, void *B, Index ldb)                    \
    {                                                                                                        \
        return transfer(m, n, size, A, lda, B, ldb, NULL);                                                   \
    }                                                                                                        \
    FPV_EXPORT cublasStatus_t cublas##verb##MatrixAsync##suffix(                                             \
        Index m, Index n, Index size, const void *A, Index lda, void *B, Index ldb, cudaStream_t stream)     \
    {                                                                                                        \
        return transfer(m, n, size, A, lda, B, ldb, &stream);                                                \
    }

TRANSFERS(Set, , int)
TRANSFERS(Get, , int)
TRANSFERS(Set, _64, int64_t)
TRANSFERS(Get, _64, int64_t)
