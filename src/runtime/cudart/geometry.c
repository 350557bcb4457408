/* The launches that CUDA refuses: for their shape, their shared memory, their registers or their bounds. */
#include "runtime/cudart/work.h"

/* CUDA 13 passes on the driver's code. */
#define BAD_SHAPE (FPV_HAS_CUDA(13, 0) ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration)

typedef struct {
    const FpvLaunchWork *launch;
    const FpvKernel *kernel;
    const struct cudaDeviceProp *device;
    unsigned grid[3], block[3];
    unsigned long long threads;
} Trial;

static cudaError_t judge_shape(const Trial *trial)
{
    for (int axis = 0; axis < 3; axis++) {
        const unsigned most_blocks = trial->device->maxGridSize[axis];
        const unsigned most_threads = trial->device->maxThreadsDim[axis];
        if (!trial->grid[axis] || trial->grid[axis] > most_blocks)
            return fpv_refuse(BAD_SHAPE, "its grid has %u blocks in %c, and CUDA allows 1 to %u",
                              trial->grid[axis], "xyz"[axis], most_blocks);
        if (!trial->block[axis] || trial->block[axis] > most_threads)
            return fpv_refuse(BAD_SHAPE, "its block has %u threads in %c, and CUDA allows 1 to %u",
                              trial->block[axis], "xyz"[axis], most_threads);
    }
    if (trial->threads > (unsigned)trial->device->maxThreadsPerBlock)
        return fpv_refuse(BAD_SHAPE, "its block has %u x %u x %u = %llu threads, and CUDA allows %d",
                          trial->block[0], trial->block[1], trial->block[2], trial->threads,
                          trial->device->maxThreadsPerBlock);
    return cudaSuccess;
}

static cudaError_t judge_threads(const Trial *trial)
{
    const unsigned bound = trial->kernel->built.max_threads,
                   *required = trial->kernel->built.required_threads;
    if (bound && trial->threads > bound)
        return fpv_refuse(cudaErrorInvalidValue,
                          "its block has %llu threads, and the kernel's __launch_bounds__ allow %u",
                          trial->threads, bound);
    if (required[0] && memcmp(required, trial->block, sizeof trial->block) != 0)
        return fpv_refuse(cudaErrorInvalidValue,
                          "its block is %u x %u x %u, and the kernel requires %u x %u x %u", trial->block[0],
                          trial->block[1], trial->block[2], required[0], required[1], required[2]);
    if (trial->threads > fpv_threads_by_registers(trial->kernel))
        return fpv_refuse(cudaErrorLaunchOutOfResources,
                          "its block has %llu threads, and at %u registers each CUDA allows %u",
                          trial->threads, trial->kernel->built.registers,
                          fpv_threads_by_registers(trial->kernel));
    return cudaSuccess;
}

static cudaError_t judge_shared_memory(const Trial *trial)
{
    const size_t wanted = trial->launch->shared_bytes, allowed = trial->kernel->settings.most_dynamic_bytes;
    const size_t possible = trial->device->sharedMemPerBlockOptin - trial->kernel->built.shared_bytes;
    if (wanted <= allowed)
        return cudaSuccess;
    if (wanted > possible)
        return fpv_refuse(
            cudaErrorInvalidValue,
            "it asks for %zu bytes of dynamic shared memory, and this device can give it at most %zu", wanted,
            possible);
    return fpv_refuse(
        cudaErrorInvalidValue,
        "it asks for %zu bytes of dynamic shared memory, and may have %zu until cudaFuncSetAttribute "
        "raises cudaFuncAttributeMaxDynamicSharedMemorySize",
        wanted, allowed);
}

static cudaError_t judge_cluster(const Trial *trial)
{
    const unsigned *given = trial->launch->cluster, *required = trial->kernel->built.required_cluster;
    const unsigned *cluster = given[0] || given[1] || given[2] ? given : required;
    const unsigned long long blocks = 1ULL * cluster[0] * cluster[1] * cluster[2];
    if (cluster == required && !blocks)
        return trial->kernel->settings.needs_cluster
                   ? fpv_refuse(cudaErrorInvalidClusterSize,
                                "it has no cluster size, and the kernel needs one")
                   : cudaSuccess;
    if (required[0] && memcmp(cluster, required, 3 * sizeof *cluster) != 0)
        return fpv_refuse(cudaErrorInvalidClusterSize,
                          "its cluster is %u x %u x %u, and the kernel requires %u x %u x %u", cluster[0],
                          cluster[1], cluster[2], required[0], required[1], required[2]);
    if (!blocks || blocks > fpv_most_cluster_blocks(trial->kernel))
        return fpv_refuse(cudaErrorInvalidClusterSize,
                          "its cluster has %llu blocks, and CUDA allows it 1 to %u", blocks,
                          fpv_most_cluster_blocks(trial->kernel));
    for (int axis = 0; axis < 3; axis++)
        if (trial->grid[axis] % cluster[axis])
            return fpv_refuse(cudaErrorInvalidClusterSize,
                              "its grid has %u blocks in %c, which is no multiple of its cluster's %u",
                              trial->grid[axis], "xyz"[axis], cluster[axis]);
    return cudaSuccess;
}

static cudaError_t judge_cooperation(const Trial *trial)
{
    const unsigned long long blocks = 1ULL * trial->grid[0] * trial->grid[1] * trial->grid[2];
    const unsigned resident =
        trial->device->multiProcessorCount *
        fpv_blocks_per_multiprocessor(trial->kernel, (int)trial->threads, trial->launch->shared_bytes);
    if (blocks > resident)
        return fpv_refuse(cudaErrorCooperativeLaunchTooLarge,
                          "it is cooperative, with %llu blocks, and the device holds %u at once", blocks,
                          resident);
    return cudaSuccess;
}

cudaError_t fpv_judge_launch(const FpvLaunchWork *launch)
{
    const Trial trial = { .launch = launch,
                          .kernel = launch->kernel,
                          .device = fpv_properties(),
                          .grid = { launch->grid.x, launch->grid.y, launch->grid.z },
                          .block = { launch->block.x, launch->block.y, launch->block.z },
                          .threads = 1ULL * launch->block.x * launch->block.y * launch->block.z };
    FPV_TRY(judge_shape(&trial));
    FPV_TRY(judge_shared_memory(&trial));
    FPV_TRY(judge_threads(&trial));
    FPV_TRY(judge_cluster(&trial));
    return launch->is_cooperative ? judge_cooperation(&trial) : cudaSuccess;
}
