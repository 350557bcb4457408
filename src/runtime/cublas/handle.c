/* cuBLAS's handles, with their settings, and its names for things. */
#include "runtime/cublas/call.h"

#include <stdlib.h>

FPV_EXPORT cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    if (!handle)
        return CUBLAS_STATUS_INVALID_VALUE;
    *handle = calloc(1, sizeof **handle);
    return *handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_ALLOC_FAILED;
}

/* It waits for the device, as the real one does. */
FPV_EXPORT cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
    if (!handle) /* which loses no work */
        return CUBLAS_STATUS_NOT_INITIALIZED;
    cudaDeviceSynchronize();
    cudaFree(handle->result);
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

#define SETTING(name, Type, field, is_valid)                                                                 \
    FPV_EXPORT cublasStatus_t cublasSet##name(cublasHandle_t handle, Type value)                             \
    {                                                                                                        \
        BLAS_BEGIN();                                                                                        \
        if (!(is_valid))                                                                                     \
            return CUBLAS_STATUS_INVALID_VALUE;                                                              \
        handle->field = value;                                                                               \
        return CUBLAS_STATUS_SUCCESS;                                                                        \
    }                                                                                                        \
    FPV_EXPORT cublasStatus_t cublasGet##name(cublasHandle_t handle, __typeof__(Type) *value)                \
    {                                                                                                        \
        BLAS_BEGIN();                                                                                        \
        if (!value)                                                                                          \
            return CUBLAS_STATUS_INVALID_VALUE;                                                              \
        *value = handle->field;                                                                              \
        return CUBLAS_STATUS_SUCCESS;                                                                        \
    }

SETTING(Stream_v2, cudaStream_t, stream, true)
SETTING(PointerMode_v2, cublasPointerMode_t, pointer_mode, blas_is_either(value))
SETTING(AtomicsMode, cublasAtomicsMode_t, modes.atomics, blas_is_either(value))
SETTING(MathMode, cublasMath_t, modes.math,
        (unsigned)value < 2 * CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)
SETTING(SmCountTarget, int, multiprocessor_target, value >= 0)

/* No kernel of ours needs one. */
FPV_EXPORT cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t size_bytes)
{
    (void)workspace, (void)size_bytes;
    BLAS_BEGIN();
    return CUBLAS_STATUS_SUCCESS;
}

FPV_EXPORT cublasStatus_t cublasGetVersion_v2(cublasHandle_t handle, int *version)
{
    (void)handle;
    if (!version)
        return CUBLAS_STATUS_INVALID_VALUE;
    *version = CUBLAS_VERSION;
    return CUBLAS_STATUS_SUCCESS;
}

FPV_EXPORT cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value)
{
    if (!value || (unsigned)type > PATCH_LEVEL)
        return CUBLAS_STATUS_INVALID_VALUE;
    *value = type == MAJOR_VERSION   ? CUBLAS_VER_MAJOR
             : type == MINOR_VERSION ? CUBLAS_VER_MINOR
                                     : CUBLAS_VER_PATCH;
    return CUBLAS_STATUS_SUCCESS;
}

FPV_EXPORT size_t cublasGetCudartVersion(void)
{
    return CUDART_VERSION;
}

typedef struct {
    const char *name, *meaning;
} StatusWords;

/* Programs print these, so they are the real library's. */
static StatusWords words_for(cublasStatus_t status)
{
#define STATUS(name, meaning)                                                                                \
    case CUBLAS_STATUS_##name:                                                                               \
        return (StatusWords)                                                                                 \
        {                                                                                                    \
            "CUBLAS_STATUS_" #name, meaning                                                                  \
        }
    switch (status) {
        STATUS(SUCCESS, "success");
        STATUS(NOT_INITIALIZED, "the library was not initialized");
        STATUS(ALLOC_FAILED, "the resource allocation failed");
        STATUS(INVALID_VALUE, "an unsupported value or parameter was passed to the function");
        STATUS(ARCH_MISMATCH, "the function requires an architectural feature absent from the device");
        STATUS(MAPPING_ERROR, "an access to GPU memory space failed");
        STATUS(EXECUTION_FAILED, "the function failed to launch on the GPU");
        STATUS(INTERNAL_ERROR, "an internal operation failed");
        STATUS(NOT_SUPPORTED, "the requested functionality is not supported");
        STATUS(LICENSE_ERROR, "the license check failed");
    default: return (StatusWords){ "unrecognized status", "unrecognized status" };
    }
#undef STATUS
}

FPV_EXPORT const char *cublasGetStatusName(cublasStatus_t status)
{
    return words_for(status).name;
}

FPV_EXPORT const char *cublasGetStatusString(cublasStatus_t status)
{
    return words_for(status).meaning;
}
