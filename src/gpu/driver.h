/* The part of the CUDA driver API that we use. It is declared here so that building needs no toolkit. */
#pragma once

#include "gpu/driver_hopper.h"
#include "gpu/driver_mapping.h"
#include "gpu/driver_textures.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef int CuResult;
typedef uint64_t CuAddress;
typedef struct CuContext CuContext;
typedef struct CuModule CuModule;
typedef struct CuFunction CuFunction;
typedef struct CuEvent CuEvent;
typedef struct CuStream CuStream;

enum {
    CU_SUCCESS = 0,
    CU_ERROR_OUT_OF_MEMORY = 2,
    CU_ERROR_NOT_FOUND = 500,
    CU_ERROR_NOT_READY = 600,
    CU_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE = 720,
};
enum { CU_COMPUTE_CAPABILITY_MAJOR = 75, CU_COMPUTE_CAPABILITY_MINOR = 76, CU_MAX_SHARED_BYTES_OPT_IN = 97 };
enum { CU_MULTIPROCESSOR_COUNT = 16 };
enum { CU_LIMIT_STACK_SIZE = 0 };
enum { CU_FUNCTION_MAX_DYNAMIC_SHARED_BYTES = 8 };

#define CU_LAUNCH_PARAMETERS                                                                                 \
    CuFunction *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,               \
        unsigned block_y, unsigned block_z, unsigned shared_bytes, CuStream *stream, void **arguments

/* clang-format off */
#define CU_FUNCTIONS(X)                                                                                      \
    X(cuInit, unsigned flags)                                                                                \
    X(cuGetErrorString, CuResult result, const char **text)                                                  \
    X(cuDeviceGetCount, int *count)                                                                          \
    X(cuDeviceGet, int *device, int index)                                                                   \
    X(cuDeviceGetName, char *name, int size, int device)                                                     \
    X(cuDeviceGetAttribute, int *value, int attribute, int device)                                           \
    X(cuDevicePrimaryCtxRetain, CuContext **context, int device)                                             \
    X(cuDevicePrimaryCtxRelease_v2, int device)                                                              \
    X(cuCtxPushCurrent_v2, CuContext *context)                                                               \
    X(cuCtxPopCurrent_v2, CuContext **context)                                                               \
    X(cuCtxGetLimit, size_t *value, int limit)                                                               \
    X(cuCtxSetLimit, int limit, size_t value)                                                                \
    X(cuModuleLoadData, CuModule **module, const void *image)                                                \
    X(cuModuleUnload, CuModule *module)                                                                      \
    X(cuModuleGetFunction, CuFunction **function, CuModule *module, const char *name)                        \
    X(cuModuleGetGlobal_v2, CuAddress *address, size_t *size, CuModule *module, const char *name)            \
    X(cuFuncSetAttribute, CuFunction *function, int attribute, int value)                                    \
    X(cuMemAlloc_v2, CuAddress *address, size_t size)                                                        \
    X(cuMemFree_v2, CuAddress address)                                                                       \
    X(cuMemsetD8_v2, CuAddress address, unsigned char value, size_t size)                                    \
    X(cuMemcpyHtoD_v2, CuAddress to, const void *from, size_t size)                                          \
    X(cuMemcpyDtoH_v2, void *to, CuAddress from, size_t size)                                                \
    X(cuLaunchKernel, CU_LAUNCH_PARAMETERS, void **extra)                                                    \
    X(cuLaunchCooperativeKernel, CU_LAUNCH_PARAMETERS)                                                       \
    X(cuEventCreate, CuEvent **event, unsigned flags)                                                        \
    X(cuEventDestroy_v2, CuEvent *event)                                                                     \
    X(cuEventRecord, CuEvent *event, CuStream *stream)                                                       \
    X(cuEventQuery, CuEvent *event)                                                                          \
    X(cuEventElapsedTime, float *milliseconds, CuEvent *start, CuEvent *end)
/* clang-format on */

typedef struct {
#define CU_MEMBER(name, ...) CuResult (*name)(__VA_ARGS__);
    CU_FUNCTIONS(CU_MEMBER)
    /* NULL where the driver lacks them, which matters only to the launches that need them. */
    CU_HOPPER_FUNCTIONS(CU_MEMBER)
    CU_MAPPING_FUNCTIONS(CU_MEMBER)
    CU_TEXTURE_FUNCTIONS(CU_MEMBER)
#undef CU_MEMBER
    CuResult (*cuMemcpyDtoD_v2)(CuAddress to, CuAddress from, size_t size);
} FpvDriver;

/* Loaded and initialised once, and never unloaded. */
const FpvDriver *fpv_driver(GError **error);

/* True for CU_SUCCESS. Otherwise the error says "the GPU could not <doing>: <the driver's words>". */
bool fpv_driver_check(CuResult result, const char *doing, GError **error);
