/* The mock driver is also a cuBLAS, which writes down what it is asked. */
#include "tests/gpu/mock_driver.h"

#define EXPORT __attribute__((visibility("default")))

typedef struct {
    int math, atomics, pointers;
} Handle;

static Handle only_handle;
static char last_call[256];

const char *mock_cublas_last_call(void)
{
    return last_call;
}

#define ROUTINE(name, ...)                                                                                   \
    EXPORT int name(__VA_ARGS__);                                                                            \
    int name(__VA_ARGS__)

ROUTINE(cublasCreate_v2, Handle **handle)
{
    *handle = &only_handle;
    return mock_begin_call();
}

ROUTINE(cublasDestroy_v2, Handle *handle)
{
    g_strlcpy(last_call, "destroy", sizeof last_call);
    return handle != &only_handle;
}

ROUTINE(cublasSetMathMode, Handle *handle, int mode)
{
    handle->math = mode;
    return 0;
}

ROUTINE(cublasSetAtomicsMode, Handle *handle, int mode)
{
    handle->atomics = mode;
    return 0;
}

ROUTINE(cublasSetPointerMode_v2, Handle *handle, int mode)
{
    handle->pointers = mode;
    return 0;
}

/* With enough parameters for some to go on the stack. */
ROUTINE(cublasSger_v2, const Handle *handle, int m, int n, const float *alpha, const float *x, int incx,
        const float *y, int incy, const float *A, int lda)
{
    g_snprintf(last_call, sizeof last_call, "math %d, atomics %d, on %s: %d %d %g %g %d %g %d %g %d",
               handle->math, handle->atomics, handle->pointers ? "the device" : "the host", m, n, *alpha, *x,
               incx, *y, incy, *A, lda);
    return m < 0 ? 7 : 0;
}
