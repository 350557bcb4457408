/* Hints on where managed memory should lie. They change no value, so they are only checked. */
#include "runtime/cudart/work.h"

static cudaError_t check_managed(const void *start, size_t size_bytes, int device)
{
    const FpvAllocation *allocation = fpv_allocation_at(start);
    FPV_REQUIRE(allocation && allocation->kind == FPV_MEMORY_MANAGED && size_bytes &&
                size_bytes <= allocation->size_bytes - (size_t)((const char *)start - allocation->start));
    FPV_REQUIRE_OR(device == 0 || device == cudaCpuDeviceId, cudaErrorInvalidDevice);
    return cudaSuccess;
}

/* A hint still takes its turn in a stream, and so puts others in order. */
static cudaError_t prefetch(const void *start, size_t size_bytes, int device, cudaStream_t stream)
{
    FPV_ENTER;
    FPV_TRY(check_managed(start, size_bytes, device));
    return fpv_submit(&(FpvWork){ .type = cudaGraphNodeTypeEmpty }, stream);
}

static cudaError_t advise(const void *start, size_t size_bytes, enum cudaMemoryAdvise advice, int device)
{
    FPV_ENTER;
    FPV_REQUIRE(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
    const bool takes_device =
        advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
    return check_managed(start, size_bytes, takes_device ? device : 0);
}

#if FPV_HAS_CUDA(13, 0)
#define BY_LOCATION(name) name
#else
#define BY_LOCATION(name) name##_v2

cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, int dstDevice, cudaStream_t stream)
{
    return prefetch(devPtr, count, dstDevice, stream);
}

cudaError_t cudaMemAdvise(const void *devPtr, size_t count, enum cudaMemoryAdvise advice, int device)
{
    return advise(devPtr, count, advice, device);
}
#endif

#if FPV_HAS_CUDA(12, 2)
static int device_at(struct cudaMemLocation location)
{
    return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

cudaError_t BY_LOCATION(cudaMemPrefetchAsync)(const void *devPtr, size_t count,
                                              struct cudaMemLocation location, unsigned flags,
                                              cudaStream_t stream)
{
    FPV_REQUIRE(!flags && location.type != cudaMemLocationTypeInvalid);
    return prefetch(devPtr, count, device_at(location), stream);
}

cudaError_t BY_LOCATION(cudaMemAdvise)(const void *devPtr, size_t count, enum cudaMemoryAdvise advice,
                                       struct cudaMemLocation location)
{
    return advise(devPtr, count, advice, device_at(location));
}
#endif

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *devPtr, size_t length, unsigned flags)
{
    FPV_REQUIRE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == cudaMemAttachSingle);
    return prefetch(devPtr, fpv_at_least_one(length), 0, stream);
}
