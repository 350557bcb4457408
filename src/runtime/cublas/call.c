#include "runtime/cublas/call.h"

#include <stdio.h>
#include <string.h>

enum { BLOCK_THREADS = 256 };

BlasArgument blas_scalar(cublasHandle_t handle, const void *address, size_t size_bytes)
{
    BlasArgument scalar = { .is_invalid = !address };
    if (handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE)
        scalar.words[0] = (uintptr_t)address;
    else if (address)
        memcpy(&scalar.words[1], address, size_bytes);
    return scalar;
}

BlasShape blas_threads(int64_t rows, int64_t columns, int64_t batches)
{
    uint64_t count = 0;
    if (rows > 0 && columns > 0 && batches > 0 &&
        (__builtin_mul_overflow(rows, columns, &count) || __builtin_mul_overflow(count, batches, &count)))
        count = UINT64_MAX;
    return (BlasShape){ count / BLOCK_THREADS + (count % BLOCK_THREADS != 0),
                        count < BLOCK_THREADS ? (unsigned)count : BLOCK_THREADS };
}

cublasStatus_t blas_launch(cublasHandle_t handle, const char *kernel, BlasShape shape,
                           BlasArgument *arguments, size_t count)
{
    if (shape.blocks == 0)
        return CUBLAS_STATUS_SUCCESS;
    void *addresses[BLAS_MOST_ARGUMENTS + 1];
    bool is_too_large = shape.blocks > INT32_MAX;
    for (size_t i = 0; i < count; i++) {
        if (arguments[i].is_invalid) {
            fpv_library_refuse("cuBLAS refuses the call: a scalar's pointer is null");
            return CUBLAS_STATUS_INVALID_VALUE;
        }
        is_too_large |= arguments[i].is_too_large;
        addresses[i] = arguments[i].words;
    }
    if (is_too_large)
        fpv_give_up("%s is not served with sizes of 2^31 or more", kernel);
    addresses[count] = &handle->modes;
    return fpv_library_launch(FPV_BLAS_TAG, kernel, (dim3){ (unsigned)shape.blocks, 1, 1 },
                              (dim3){ shape.threads, 1, 1 }, addresses, 0, handle->stream) == cudaSuccess
               ? CUBLAS_STATUS_SUCCESS
               : CUBLAS_STATUS_EXECUTION_FAILED;
}

/* What the kernel leaves of the result is cleared. */
cublasStatus_t blas_reduce(cublasHandle_t handle, const char *kernel, bool is_empty, size_t result_bytes,
                           size_t written_bytes, BlasArgument *arguments, size_t count)
{
    void *result = (void *)(uintptr_t)arguments[count - 1].words[0];
    const bool is_for_host = handle->pointer_mode == CUBLAS_POINTER_MODE_HOST;
    if (!result)
        return CUBLAS_STATUS_MAPPING_ERROR;
    if (is_for_host && is_empty) {
        memset(result, 0, result_bytes);
        return CUBLAS_STATUS_SUCCESS;
    }
    if (is_for_host && !handle->result && cudaMalloc(&handle->result, sizeof(double)) != cudaSuccess)
        return CUBLAS_STATUS_ALLOC_FAILED;
    void *on_device = is_for_host ? handle->result : result;
    arguments[count - 1] = blas_pointer(on_device);
    const size_t skipped = is_empty ? 0 : written_bytes;
    if (skipped < result_bytes && cudaMemsetAsync((char *)on_device + skipped, 0, result_bytes - skipped,
                                                  handle->stream) != cudaSuccess)
        return CUBLAS_STATUS_EXECUTION_FAILED;
    const cublasStatus_t status = blas_launch(handle, kernel, blas_warps(!is_empty), arguments, count);
    if (status != CUBLAS_STATUS_SUCCESS || !is_for_host)
        return status;
    return cudaMemcpyAsync(result, on_device, result_bytes, cudaMemcpyDeviceToHost, handle->stream) ==
                       cudaSuccess &&
                   cudaStreamSynchronize(handle->stream) == cudaSuccess
               ? CUBLAS_STATUS_SUCCESS
               : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t blas_refuse(const char *routine, int position)
{
    printf(" ** On entry to %-6s parameter number %d had an illegal value\n", routine, position);
    fflush(stdout);
    char clause[128];
    snprintf(clause, sizeof clause,
             "cuBLAS refuses the call: parameter %d of %s, not counting the handle, is illegal", position,
             routine);
    fpv_library_refuse(clause);
    return CUBLAS_STATUS_INVALID_VALUE;
}
