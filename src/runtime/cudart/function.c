/* A kernel's attributes, and how many of its blocks fit the device, by the toolkit's own calculator. */
#include "runtime/cudart/work.h"

#include <cuda_occupancy.h>

enum { PORTABLE_CLUSTER_BLOCKS = 8, LARGEST_CLUSTER_BLOCKS = 16 };

FpvKernelSettings fpv_default_settings(const FpvKernel *kernel)
{
    const int left_bytes = (int)fpv_properties()->sharedMemPerBlock - (int)kernel->built.shared_bytes;
    return (FpvKernelSettings){ .most_dynamic_bytes = left_bytes > 0 ? left_bytes : 0,
                                .carveout = cudaSharedmemCarveoutDefault,
                                .needs_cluster = kernel->built.required_cluster[0] };
}

/* A multiprocessor's registers are in four equal parts, and a warp takes whole units from one of them. */
unsigned fpv_threads_by_registers(const FpvKernel *kernel)
{
    enum { PARTS = 4, UNIT = 256 };
    const struct cudaDeviceProp *device = fpv_properties();
    const size_t units = (fpv_at_least_one(kernel->built.registers) * device->warpSize + UNIT - 1) / UNIT;
    const size_t threads = device->regsPerBlock / PARTS / UNIT / units * PARTS * device->warpSize;
    return threads < (size_t)device->maxThreadsPerBlock ? (unsigned)threads
                                                        : (unsigned)device->maxThreadsPerBlock;
}

static int most_threads_of(const FpvKernel *kernel)
{
    const unsigned *required = kernel->built.required_threads, possible = fpv_threads_by_registers(kernel);
    const unsigned bound = required[0] ? required[0] * required[1] * required[2] : kernel->built.max_threads;
    return (int)(bound && bound < possible ? bound : possible);
}

unsigned fpv_most_cluster_blocks(const FpvKernel *kernel)
{
    const unsigned bound = kernel->built.max_cluster_blocks;
    const unsigned possible = !fpv_properties()->clusterLaunch        ? 1
                              : kernel->settings.allows_large_cluster ? LARGEST_CLUSTER_BLOCKS
                                                                      : PORTABLE_CLUSTER_BLOCKS;
    return bound && bound < possible ? bound : possible;
}

typedef struct {
    cudaOccDeviceProp device;
    cudaOccFuncAttributes function;
    cudaOccDeviceState state;
} Occupant;

static Occupant occupant_of(const FpvKernel *kernel)
{
    const struct cudaDeviceProp *device = fpv_properties();
    return (Occupant){
        .device = { .computeMajor = device->major,
                    .computeMinor = device->minor,
                    .maxThreadsPerBlock = device->maxThreadsPerBlock,
                    .maxThreadsPerMultiprocessor = device->maxThreadsPerMultiProcessor,
                    .regsPerBlock = device->regsPerBlock,
                    .regsPerMultiprocessor = device->regsPerMultiprocessor,
                    .warpSize = device->warpSize,
                    .sharedMemPerBlock = device->sharedMemPerBlock,
                    .sharedMemPerMultiprocessor = device->sharedMemPerMultiprocessor,
                    .numSms = device->multiProcessorCount,
                    .sharedMemPerBlockOptin = device->sharedMemPerBlockOptin,
                    .reservedSharedMemPerBlock = device->reservedSharedMemPerBlock },
        /* CUDA leaves launch bounds out of it. */
        .function = { .maxThreadsPerBlock = device->maxThreadsPerBlock,
                      .numRegs = (int)kernel->built.registers,
                      .sharedSizeBytes = kernel->built.shared_bytes,
                      .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                      .maxDynamicSharedSizeBytes = kernel->settings.most_dynamic_bytes,
                      .numBlockBarriers = 1 },
        .state = { .cacheConfig = (cudaOccCacheConfig)kernel->settings.cache,
                   .carveoutConfig = kernel->settings.carveout },
    };
}

int fpv_blocks_per_multiprocessor(const FpvKernel *kernel, int threads, size_t dynamic_bytes)
{
    const Occupant occupant = occupant_of(kernel);
    cudaOccResult result;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &occupant.device, &occupant.function,
                                                &occupant.state, threads, dynamic_bytes) != CUDA_OCC_SUCCESS)
        fpv_give_up("this toolkit cannot tell the occupancy of sm_%d%d", occupant.device.computeMajor,
                    occupant.device.computeMinor);
    return result.activeBlocksPerMultiprocessor;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks, const void *func,
                                                                   int blockSize, size_t dynamicSMemSize,
                                                                   unsigned flags)
{
    FPV_ENTER;
    FpvKernel *kernel;
    FPV_TRY(fpv_find_kernel(&kernel, func));
    FPV_REQUIRE(numBlocks && blockSize > 0 && flags <= cudaOccupancyDisableCachingOverride);
    *numBlocks = fpv_blocks_per_multiprocessor(kernel, blockSize, dynamicSMemSize);
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func, int blockSize,
                                                          size_t dynamicSMemSize)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(numBlocks, func, blockSize, dynamicSMemSize,
                                                                  0);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *dynamicSmemSize, const void *func,
                                                      int numBlocks, int blockSize)
{
    FPV_ENTER;
    FpvKernel *kernel;
    FPV_TRY(fpv_find_kernel(&kernel, func));
    const Occupant occupant = occupant_of(kernel);
    FPV_REQUIRE(dynamicSmemSize && cudaOccAvailableDynamicSMemPerBlock(
                                       dynamicSmemSize, &occupant.device, &occupant.function, &occupant.state,
                                       numBlocks, blockSize) == CUDA_OCC_SUCCESS);
    return cudaSuccess;
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *clusterSize, const void *func,
                                                 const cudaLaunchConfig_t *launchConfig)
{
    FPV_ENTER;
    FpvKernel *kernel;
    FPV_TRY(fpv_find_kernel(&kernel, func));
    FPV_REQUIRE(clusterSize && launchConfig);
    const unsigned *required = kernel->built.required_cluster;
    *clusterSize =
        (int)(required[0] ? required[0] * required[1] * required[2] : fpv_most_cluster_blocks(kernel));
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func)
{
    FPV_ENTER;
    FpvKernel *kernel;
    FPV_REQUIRE(attr);
    FPV_TRY(fpv_find_kernel(&kernel, func));
    const FpvKernelSettings *settings = &kernel->settings;
    const unsigned *cluster =
        kernel->built.required_cluster[0] ? kernel->built.required_cluster : settings->cluster;
    *attr = (struct cudaFuncAttributes){
        .sharedSizeBytes = kernel->built.shared_bytes,
        .localSizeBytes = kernel->built.local_bytes,
        .maxThreadsPerBlock = most_threads_of(kernel),
        .numRegs = (int)kernel->built.registers,
        .ptxVersion = (int)kernel->built.ptx_target,
        .binaryVersion = (int)kernel->built.target,
        .maxDynamicSharedSizeBytes = settings->most_dynamic_bytes,
        .preferredShmemCarveout = settings->carveout,
        .clusterDimMustBeSet = settings->needs_cluster,
        .requiredClusterWidth = (int)cluster[0],
        .requiredClusterHeight = (int)cluster[1],
        .requiredClusterDepth = (int)cluster[2],
        .clusterSchedulingPolicyPreference = settings->cluster_policy,
        .nonPortableClusterSizeAllowed = settings->allows_large_cluster,
    };
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value)
{
    FPV_ENTER;
    FpvKernel *kernel;
    FPV_TRY(fpv_find_kernel(&kernel, func));
    FpvKernelSettings *settings = &kernel->settings;
    switch (attr) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
        FPV_REQUIRE(value >= 0 &&
                    (size_t)value + kernel->built.shared_bytes <= fpv_properties()->sharedMemPerBlockOptin);
        settings->most_dynamic_bytes = value;
        return cudaSuccess;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
        FPV_REQUIRE(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared);
        settings->carveout = value;
        return cudaSuccess;
    case cudaFuncAttributeRequiredClusterWidth:
    case cudaFuncAttributeRequiredClusterHeight:
    case cudaFuncAttributeRequiredClusterDepth:
        FPV_REQUIRE_OR(!kernel->built.required_cluster[0], cudaErrorNotPermitted);
        FPV_REQUIRE(value >= 0);
        settings->cluster[attr - cudaFuncAttributeRequiredClusterWidth] = value;
        return cudaSuccess;
    case cudaFuncAttributeClusterDimMustBeSet: settings->needs_cluster = value; return cudaSuccess;
    case cudaFuncAttributeNonPortableClusterSizeAllowed:
        settings->allows_large_cluster = value;
        return cudaSuccess;
    case cudaFuncAttributeClusterSchedulingPolicyPreference:
        settings->cluster_policy = value;
        return cudaSuccess;
    default: return fpv_error(cudaErrorInvalidValue);
    }
}

cudaError_t cudaFuncSetCacheConfig(const void *func, enum cudaFuncCache cacheConfig)
{
    FPV_ENTER;
    FpvKernel *kernel;
    FPV_TRY(fpv_find_kernel(&kernel, func));
    FPV_REQUIRE(cacheConfig <= cudaFuncCachePreferEqual);
    kernel->settings.cache = cacheConfig;
    return cudaSuccess;
}

/* Banks have had one width since before any device that we emulate. */
cudaError_t cudaFuncSetSharedMemConfig(const void *func, enum cudaSharedMemConfig config)
{
    FPV_ENTER;
    FpvKernel *kernel;
    FPV_REQUIRE(config <= cudaSharedMemBankSizeEightByte);
    return fpv_find_kernel(&kernel, func);
}

#if FPV_HAS_CUDA(12, 3)
cudaError_t cudaFuncGetName(const char **name, const void *func)
{
    FPV_ENTER;
    FpvKernel *kernel;
    FPV_REQUIRE(name);
    FPV_TRY(fpv_find_kernel(&kernel, func));
    *name = kernel->name;
    return cudaSuccess;
}
#endif
