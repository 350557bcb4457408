/* Each way to launch a kernel. */
#include "runtime/cudart/internal_calls.h"
#include "runtime/cudart/work.h"

/* The arguments of a <<<>>> may hold launches of their own. */
enum { MOST_NESTED_LAUNCHES = 32 };

static _Thread_local struct {
    cudaLaunchConfig_t pushed[MOST_NESTED_LAUNCHES];
    unsigned count;
    bool is_popped; /* so the launch that comes next is a <<<>>> */
} chevrons;

void fpv_set_launch_attribute(FpvLaunchWork *launch, cudaLaunchAttributeID id,
                              const cudaLaunchAttributeValue *value)
{
    switch (id) {
    case cudaLaunchAttributeCooperative: launch->is_cooperative = value->cooperative; break;
    case cudaLaunchAttributeClusterDimension:
        memcpy(launch->cluster, &value->clusterDim, sizeof launch->cluster);
        break;
    /* These bear on speed, or let a kernel start early, which it need not. */
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributeSynchronizationPolicy:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributeMemSyncDomain:
#if FPV_HAS_CUDA(12, 8)
    case cudaLaunchAttributePreferredClusterDimension:
    case cudaLaunchAttributePreferredSharedMemoryCarveout:
#endif
        break;
    default: fpv_give_up("a launch with attribute %d of cudaLaunchAttributeID is not served", (int)id);
    }
}

/* The caller clears the work if this succeeds. */
static cudaError_t make_launch_of(FpvWork *work, FpvKernel *kernel, const cudaLaunchConfig_t *config,
                                  void **arguments)
{
    FpvLaunchWork launch = { .kernel = kernel,
                             .grid = config->gridDim,
                             .block = config->blockDim,
                             .shared_bytes = config->dynamicSmemBytes };
    for (unsigned i = 0; i < config->numAttrs; i++)
        fpv_set_launch_attribute(&launch, config->attrs[i].id, &config->attrs[i].val);
    if (!launch.cluster[0] && kernel->settings.cluster[0])
        memcpy(launch.cluster, kernel->settings.cluster, sizeof launch.cluster);
    FPV_TRY(fpv_judge_launch(&launch));
    FPV_REQUIRE(arguments || !kernel->parameter_count);
    launch.parameters = fpv_zeroed(kernel->parameter_bytes);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        memcpy(launch.parameters + kernel->parameters[i].offset_bytes, arguments[i],
               kernel->parameters[i].size_bytes);
    fpv_mirror_pointers(launch.parameters, kernel->parameter_bytes);
    *work = (FpvWork){ .type = cudaGraphNodeTypeKernel, .launch = launch };
    fpv_find_callers(work->callers);
    return cudaSuccess;
}

cudaError_t fpv_make_launch(FpvWork *work, const struct cudaKernelNodeParams *given)
{
    FpvKernel *kernel;
    FPV_REQUIRE(given);
    if (given->extra)
        fpv_give_up("a kernel node whose arguments are in `extra` is not served");
    FPV_TRY(fpv_find_kernel(&kernel, given->func));
    const cudaLaunchConfig_t config = { .gridDim = given->gridDim,
                                        .blockDim = given->blockDim,
                                        .dynamicSmemBytes = given->sharedMemBytes };
    return make_launch_of(work, kernel, &config, given->kernelParams);
}

cudaError_t fpv_perform_launch(const FpvWork *work, uint32_t timeline)
{
    const FpvLaunchWork *launch = &work->launch;
    FpvAsk ask = {
        .kind = FPV_ASK_LAUNCH,
        .timeline = timeline,
        .payload_bytes = launch->kernel->parameter_bytes,
        .launch = { .kernel = launch->kernel->built.number,
                    .grid = { launch->grid.x, launch->grid.y, launch->grid.z },
                    .block = { launch->block.x, launch->block.y, launch->block.z },
                    .cluster = { launch->cluster[0], launch->cluster[1], launch->cluster[2] },
                    .shared_bytes = launch->shared_bytes,
                    .waits = fpv_has_mapped_memory(),
                    .is_cooperative = launch->is_cooperative,
                    .has_more_heap = fpv_is_limit_raised(cudaLimitMallocHeapSize),
                    .has_more_stack = fpv_is_limit_raised(cudaLimitStackSize) },
    };
    memcpy(ask.callers, work->callers, sizeof ask.callers);
    if (!ask.launch.waits) {
        fpv_tell(&ask, launch->parameters);
        return cudaSuccess;
    }
    /* A launch does not tell of its own failure: the next call that waits does. */
    const FpvThread before = fpv_thread;
    fpv_thread.is_in_library = true;
    fpv_refresh_mirrors();
    fpv_ask(NULL, &ask, launch->parameters, NULL, 0);
    fpv_collect_mirrors();
    fpv_thread = before;
    fpv_sticky_error = cudaSuccess;
    return cudaSuccess;
}

static cudaError_t submit_launch(FpvKernel *kernel, const cudaLaunchConfig_t *config, void **arguments)
{
    FpvWork work;
    fpv_thread.errand.kernel = kernel->built.number;
    cudaError_t error = make_launch_of(&work, kernel, config, arguments);
    if (error != cudaSuccess) {
        fpv_spoil_capture_of(config->stream);
        return error;
    }
    error = fpv_submit(&work, config->stream);
    fpv_work_clear(&work);
    return error;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args)
{
    FPV_ERRAND("launch");
    fpv_thread.errand.has_code = !chevrons.is_popped;
    chevrons.is_popped = false;
    FPV_ENTER;
    FpvKernel *kernel;
    FPV_REQUIRE(config);
    FPV_TRY(fpv_find_kernel(&kernel, func));
    return submit_launch(kernel, config, args);
}

static cudaLaunchConfig_t plain_config(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    return (cudaLaunchConfig_t){
        .gridDim = grid, .blockDim = block, .dynamicSmemBytes = shared_bytes, .stream = stream
    };
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args, size_t sharedMem,
                             cudaStream_t stream)
{
    const cudaLaunchConfig_t config = plain_config(gridDim, blockDim, sharedMem, stream);
    return cudaLaunchKernelExC(&config, func, args);
}

cudaError_t cudaLaunchCooperativeKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                                        size_t sharedMem, cudaStream_t stream)
{
    cudaLaunchAttribute cooperative = { .id = cudaLaunchAttributeCooperative, .val.cooperative = true };
    cudaLaunchConfig_t config = plain_config(gridDim, blockDim, sharedMem, stream);
    config.attrs = &cooperative;
    config.numAttrs = 1;
    return cudaLaunchKernelExC(&config, func, args);
}

static cudaError_t launch_by_name(const char *tag, const char *name, cudaLaunchConfig_t config,
                                  void **arguments)
{
    FPV_ERRAND("routine's launch");
    FPV_ENTER;
    FpvKernel *kernel;
    FPV_TRY(fpv_find_library_kernel(&kernel, tag, name));
    return submit_launch(kernel, &config, arguments);
}

cudaError_t fpv_library_launch(const char *tag, const char *kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream)
{
    fpv_thread.is_in_library = true;
    const cudaError_t error =
        launch_by_name(tag, kernel, plain_config(grid, block, shared_bytes, stream), arguments);
    fpv_thread.is_in_library = false;
    return error;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    if (chevrons.count == MOST_NESTED_LAUNCHES)
        fpv_give_up("more than %d launches within each other's arguments are not served",
                    MOST_NESTED_LAUNCHES);
    chevrons.pushed[chevrons.count++] = plain_config(grid, block, shared_bytes, stream);
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, void *stream)
{
    FPV_REQUIRE_OR(chevrons.count, cudaErrorMissingConfiguration);
    const cudaLaunchConfig_t *config = &chevrons.pushed[--chevrons.count];
    *grid = config->gridDim;
    *block = config->blockDim;
    *shared_bytes = config->dynamicSmemBytes;
    *(cudaStream_t *)stream = config->stream;
    chevrons.is_popped = true;
    return cudaSuccess;
}

/* A kernel's handle is its stub's address. */
cudaError_t __cudaGetKernel(struct CUkern_st **kernel, const void *stub)
{
    *kernel = (struct CUkern_st *)stub;
    return cudaSuccess;
}

#if FPV_HAS_CUDA(12, 1)
cudaError_t cudaGetKernel(cudaKernel_t *kernelPtr, const void *entryFuncAddr)
{
    FPV_REQUIRE(kernelPtr);
    return __cudaGetKernel(kernelPtr, entryFuncAddr);
}
#endif

cudaError_t __cudaLaunchKernel(struct CUkern_st *kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream)
{
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
