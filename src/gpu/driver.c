#include "gpu/driver.h"

#include "base/error.h"

#include <dlfcn.h>

static FpvDriver driver;

static const char *explain(CuResult result)
{
    const char *text = NULL;
    return driver.cuGetErrorString(result, &text) == CU_SUCCESS && text ? text : "unknown error";
}

/* NULL, or why there is no usable driver. */
static void *load(G_GNUC_UNUSED void *unused)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return g_strdup("no GPU: NVIDIA's driver (libcuda.so.1) is not installed");
#define CU_FIND(name, ...)                                                                                   \
    driver.name = dlsym(library, #name);                                                                     \
    if (!driver.name)                                                                                        \
        return g_strdup("no GPU: NVIDIA's driver is too old, as it lacks " #name);
    CU_FUNCTIONS(CU_FIND)
#undef CU_FIND
#define CU_TRY(name, ...) driver.name = dlsym(library, #name);
    CU_HOPPER_FUNCTIONS(CU_TRY)
    CU_MAPPING_FUNCTIONS(CU_TRY)
    CU_TEXTURE_FUNCTIONS(CU_TRY)
    CU_TRY(cuMemcpyDtoD_v2)
#undef CU_TRY
    CuResult result = driver.cuInit(0);
    return result == CU_SUCCESS ? NULL : g_strdup_printf("no GPU: %s", explain(result));
}

const FpvDriver *fpv_driver(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const char *failure = g_once(&once, load, NULL);
    if (!failure)
        return &driver;
    return fpv_fail_null(error, FPV_ERROR_DEVICE, "%s", failure);
}

bool fpv_driver_check(CuResult result, const char *doing, GError **error)
{
    return result == CU_SUCCESS ||
           fpv_fail(error, FPV_ERROR_DEVICE, "the GPU could not %s: %s (CUDA error %d)", doing,
                    explain(result), result);
}
