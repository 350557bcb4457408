/* Allocation in a stream's order. A pool only keeps count: no address is used twice, so that a late access
 * shows. */
#include "runtime/cudart/work.h"

struct CUmemPoolHandle_st {
    uint64_t values[cudaMemPoolAttrUsedMemHigh + 1]; /* by attribute */
    size_t most_bytes;                               /* or 0 */
};

static cudaMemPool_t default_pool, current_pool;

static cudaMemPool_t new_pool(void)
{
    cudaMemPool_t pool = fpv_handle_new(FPV_HANDLE_POOL, sizeof *pool);
    for (int reuse = cudaMemPoolReuseFollowEventDependencies; reuse < cudaMemPoolAttrReleaseThreshold;
         reuse++)
        pool->values[reuse] = true;
    return pool;
}

static void count_use(cudaMemPool_t pool, uint64_t used_bytes)
{
    uint64_t *values = pool->values;
    values[cudaMemPoolAttrUsedMemCurrent] = values[cudaMemPoolAttrReservedMemCurrent] = used_bytes;
    if (used_bytes > values[cudaMemPoolAttrUsedMemHigh])
        values[cudaMemPoolAttrUsedMemHigh] = used_bytes;
    if (used_bytes > values[cudaMemPoolAttrReservedMemHigh])
        values[cudaMemPoolAttrReservedMemHigh] = used_bytes;
}

void fpv_pool_take_back(const FpvAllocation *allocation)
{
    cudaMemPool_t pool = allocation->pool;
    if (fpv_handle_is(pool, FPV_HANDLE_POOL))
        count_use(pool, pool->values[cudaMemPoolAttrUsedMemCurrent] - allocation->size_bytes);
}

void fpv_pools_reset(void)
{
    default_pool = current_pool = NULL;
}

cudaError_t fpv_make_allocation(FpvWork *work, size_t size_bytes)
{
    *work = (FpvWork){ .type = cudaGraphNodeTypeMemAlloc, .memory.bytesize = size_bytes };
    FPV_TRY(fpv_allocate(&work->memory.dptr, size_bytes, FPV_MEMORY_DEVICE, FPV_TIMELINE_HOST));
    if (size_bytes)
        fpv_allocation_at(work->memory.dptr)->is_of_graph = true;
    return cudaSuccess;
}

cudaError_t fpv_make_free(FpvWork *work, void *start)
{
    const FpvAllocation *allocation = fpv_allocation_at(start);
    FPV_REQUIRE(allocation && allocation->is_of_graph && allocation->start == start);
    *work = (FpvWork){ .type = cudaGraphNodeTypeMemFree, .memory.dptr = start };
    return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void **ptr, size_t size, cudaMemPool_t memPool, cudaStream_t stream)
{
    FPV_ENTER;
    FPV_REQUIRE(ptr && fpv_handle_is(memPool, FPV_HANDLE_POOL));
    FPV_TRY(fpv_find_stream(&stream));
    if (stream->capture) {
        FpvWork work;
        FPV_TRY(fpv_make_allocation(&work, size));
        *ptr = work.memory.dptr;
        return fpv_submit(&work, stream);
    }
    const uint64_t used_bytes = memPool->values[cudaMemPoolAttrUsedMemCurrent];
    FPV_REQUIRE_OR(!memPool->most_bytes || size <= memPool->most_bytes - used_bytes,
                   cudaErrorMemoryAllocation);
    FPV_TRY(fpv_take_turn(stream));
    FPV_TRY(fpv_allocate(ptr, size, FPV_MEMORY_DEVICE, stream->timeline));
    if (size)
        fpv_allocation_at(*ptr)->pool = memPool;
    count_use(memPool, used_bytes + size);
    return cudaSuccess;
}

cudaError_t cudaMallocAsync(void **devPtr, size_t size, cudaStream_t hStream)
{
    cudaMemPool_t pool;
    FPV_TRY(cudaDeviceGetMemPool(&pool, 0));
    return cudaMallocFromPoolAsync(devPtr, size, pool, hStream);
}

cudaError_t cudaFreeAsync(void *devPtr, cudaStream_t hStream)
{
    FPV_ENTER;
    FPV_TRY(fpv_find_stream(&hStream));
    if (!devPtr)
        return cudaSuccess;
    if (hStream->capture) {
        FpvWork work;
        FPV_TRY(fpv_make_free(&work, devPtr));
        return fpv_submit(&work, hStream);
    }
    FPV_REQUIRE(!fpv_is_mapped(fpv_allocation_at(devPtr)));
    FPV_TRY(fpv_take_turn(hStream));
    return fpv_release(devPtr, hStream->timeline);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *memPool, int device)
{
    FPV_ENTER;
    FPV_REQUIRE(memPool);
    FPV_REQUIRE_OR(device == 0, cudaErrorInvalidDevice);
    *memPool = default_pool = default_pool ? default_pool : new_pool();
    return cudaSuccess;
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t *memPool, int device)
{
    FPV_ENTER;
    FPV_TRY(cudaDeviceGetDefaultMemPool(memPool, device));
    *memPool = current_pool ? current_pool : *memPool;
    return cudaSuccess;
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t memPool)
{
    FPV_ENTER;
    FPV_REQUIRE_OR(device == 0, cudaErrorInvalidDevice);
    FPV_REQUIRE(fpv_handle_is(memPool, FPV_HANDLE_POOL));
    current_pool = memPool;
    return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *memPool, const struct cudaMemPoolProps *poolProps)
{
    FPV_ENTER;
    FPV_REQUIRE(memPool && poolProps && poolProps->allocType != cudaMemAllocationTypeInvalid);
    if (poolProps->allocType != cudaMemAllocationTypePinned ||
        poolProps->location.type != cudaMemLocationTypeDevice)
        fpv_give_up("cudaMemPoolCreate for memory other than the device's is not served");
    FPV_REQUIRE(poolProps->location.id == 0);
    *memPool = new_pool();
#if FPV_HAS_CUDA(12, 2)
    (*memPool)->most_bytes = poolProps->maxSize;
#endif
    return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t memPool)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(memPool, FPV_HANDLE_POOL) && memPool != default_pool);
    current_pool = current_pool == memPool ? NULL : current_pool;
    if (!memPool->values[cudaMemPoolAttrUsedMemCurrent]) /* else its allocations still name it */
        fpv_handle_free(memPool);
    return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t memPool, size_t minBytesToKeep)
{
    FPV_ENTER;
    (void)minBytesToKeep;
    FPV_REQUIRE(fpv_handle_is(memPool, FPV_HANDLE_POOL));
    return cudaSuccess;
}

static size_t size_of_attribute(enum cudaMemPoolAttr attribute)
{
    return attribute < cudaMemPoolReuseFollowEventDependencies || attribute > cudaMemPoolAttrUsedMemHigh ? 0
           : attribute < cudaMemPoolAttrReleaseThreshold ? sizeof(int)
                                                         : sizeof(uint64_t);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t memPool, enum cudaMemPoolAttr attr, void *value)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(memPool, FPV_HANDLE_POOL) && value && size_of_attribute(attr));
    memcpy(value, &memPool->values[attr], size_of_attribute(attr));
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, enum cudaMemPoolAttr attr, void *value)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(memPool, FPV_HANDLE_POOL) && value && size_of_attribute(attr));
    FPV_REQUIRE(attr != cudaMemPoolAttrUsedMemCurrent && attr != cudaMemPoolAttrReservedMemCurrent);
    memcpy(&memPool->values[attr], value, size_of_attribute(attr));
    count_use(memPool, memPool->values[cudaMemPoolAttrUsedMemCurrent]);
    return cudaSuccess;
}

/* The one device always has access. */
cudaError_t cudaMemPoolSetAccess(cudaMemPool_t memPool, const struct cudaMemAccessDesc *descList,
                                 size_t count)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(memPool, FPV_HANDLE_POOL));
    for (size_t i = 0; i < count; i++)
        FPV_REQUIRE_OR(descList[i].location.type == cudaMemLocationTypeDevice &&
                           descList[i].location.id == 0 &&
                           descList[i].flags == cudaMemAccessFlagsProtReadWrite,
                       cudaErrorInvalidDevice);
    return cudaSuccess;
}

cudaError_t cudaDeviceGraphMemTrim(int device)
{
    FPV_REQUIRE_OR(device == 0, cudaErrorInvalidDevice);
    return cudaSuccess;
}
