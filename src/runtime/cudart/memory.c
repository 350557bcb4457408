/* Allocations. The host keeps a table of them, so that it need not ask what a pointer points to. */
#include "runtime/cudart/work.h"

#include <errno.h>
#include <sys/mman.h>

enum { PITCH_UNIT_BYTES = 512 };

static FpvList allocations; /* by address */
static size_t mapped_count;

static size_t count_up_to(const void *pointer)
{
    size_t low = 0, high = allocations.count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if ((uintptr_t)((FpvAllocation *)allocations.items[middle])->start <= (uintptr_t)pointer)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

FpvAllocation *fpv_allocation_at(const void *pointer)
{
    const size_t count = count_up_to(pointer);
    FpvAllocation *last = count ? allocations.items[count - 1] : NULL;
    return last && (uintptr_t)pointer - (uintptr_t)last->start < last->size_bytes ? last : NULL;
}

bool fpv_has_mapped_memory(void)
{
    return mapped_count;
}

FpvAllocation *fpv_adopt(const FpvReply *reply)
{
    FpvAllocation *allocation = fpv_allocation_at((void *)reply->memory.address);
    if (allocation) /* a variable that several units have registered */
        return allocation;
    allocation = fpv_zeroed(sizeof *allocation);
    allocation->start = (char *)reply->memory.address;
    allocation->size_bytes = reply->memory.size_bytes;
    allocation->kind = reply->memory.kind;
    fpv_list_insert(&allocations, count_up_to(allocation->start), allocation);
    if (!fpv_is_mapped(allocation))
        return allocation;
    if (mmap(allocation->start, allocation->size_bytes, PROT_READ | PROT_WRITE,
             MAP_SHARED | MAP_FIXED_NOREPLACE, fpv_memory_file(),
             (off_t)reply->memory.file_offset) != allocation->start)
        fpv_give_up("the host cannot map %zu bytes of managed or pinned memory at %p: %s",
                    allocation->size_bytes, (void *)allocation->start, strerror(errno));
    madvise(allocation->start, allocation->size_bytes, MADV_DONTFORK);
    mapped_count++;
    return allocation;
}

static void forget_allocation(size_t index)
{
    FpvAllocation *allocation = allocations.items[index];
    if (fpv_is_mapped(allocation)) {
        munmap(allocation->start, allocation->size_bytes);
        mapped_count--;
    }
    fpv_pool_take_back(allocation);
    fpv_list_remove_at(&allocations, index);
    free(allocation);
}

void fpv_memory_reset(void)
{
    while (allocations.count)
        forget_allocation(allocations.count - 1);
}

cudaError_t fpv_allocate(void **start, size_t size_bytes, FpvMemoryKind kind, uint32_t timeline)
{
    FPV_REQUIRE(start);
    *start = NULL;
    if (!size_bytes)
        return cudaSuccess;
    FpvReply reply;
    FpvAsk ask = { .kind = FPV_ASK_ALLOCATE, .timeline = timeline, .allocate = { size_bytes, kind } };
    if (timeline != FPV_TIMELINE_HOST)
        fpv_find_callers(ask.callers);
    FPV_TRY(fpv_ask(&reply, &ask, NULL, NULL, 0));
    *start = fpv_adopt(&reply)->start;
    return cudaSuccess;
}

cudaError_t fpv_release(void *start, uint32_t timeline)
{
    const FpvAllocation *allocation = fpv_allocation_at(start);
    FPV_REQUIRE(!allocation || !allocation->is_variable);
    if (allocation && allocation->is_of_graph && allocation->start == start)
        return cudaSuccess;
    FpvAsk ask = { .kind = FPV_ASK_FREE, .timeline = timeline, .address = (uintptr_t)start };
    fpv_find_callers(ask.callers);
    FPV_TRY(fpv_ask(NULL, &ask, NULL, NULL, 0));
    if (allocation)
        forget_allocation(count_up_to(start) - 1);
    return cudaSuccess;
}

static cudaError_t allocate_for_host(void **start, size_t size_bytes, FpvMemoryKind kind)
{
    FPV_ENTER;
    FPV_TRY(fpv_check_unsafe_call());
    return fpv_allocate(start, size_bytes, kind, FPV_TIMELINE_HOST);
}

/* It waits for the whole device first, unless the memory is a pool's. */
static cudaError_t free_for_host(void *start, bool is_pinned)
{
    FPV_ENTER;
    if (!start)
        return cudaSuccess;
    const FpvAllocation *allocation = fpv_allocation_at(start);
    FPV_REQUIRE(!allocation || (allocation->kind == FPV_MEMORY_PINNED) == is_pinned);
    FPV_TRY(fpv_check_unsafe_call());
    if (!allocation || !allocation->pool)
        FPV_TRY(fpv_wait_for(FPV_TIMELINE_ALL));
    return fpv_release(start, FPV_TIMELINE_HOST);
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    return allocate_for_host(devPtr, size, FPV_MEMORY_DEVICE);
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags)
{
    FPV_REQUIRE(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    return allocate_for_host(devPtr, size, FPV_MEMORY_MANAGED);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags)
{
    FPV_ENTER;
    FPV_REQUIRE(!(flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined)));
    FPV_TRY(allocate_for_host(pHost, size, FPV_MEMORY_PINNED));
    if (size)
        fpv_allocation_at(*pHost)->flags = flags | cudaHostAllocMapped;
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **ptr, size_t size)
{
    return cudaHostAlloc(ptr, size, cudaHostAllocDefault);
}

cudaError_t cudaMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height)
{
    size_t size_bytes;
    FPV_REQUIRE(pitch);
    *pitch = (width + PITCH_UNIT_BYTES - 1) / PITCH_UNIT_BYTES * PITCH_UNIT_BYTES;
    FPV_REQUIRE_OR(*pitch >= width && !__builtin_mul_overflow(*pitch, height, &size_bytes),
                   cudaErrorMemoryAllocation);
    return cudaMalloc(devPtr, size_bytes);
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *pitchedDevPtr, struct cudaExtent extent)
{
    size_t rows;
    FPV_REQUIRE(pitchedDevPtr);
    FPV_REQUIRE_OR(!__builtin_mul_overflow(extent.height, extent.depth, &rows), cudaErrorMemoryAllocation);
    pitchedDevPtr->xsize = extent.width;
    pitchedDevPtr->ysize = extent.height;
    return cudaMallocPitch(&pitchedDevPtr->ptr, &pitchedDevPtr->pitch, extent.width, rows);
}

cudaError_t cudaFree(void *devPtr)
{
    return free_for_host(devPtr, false);
}

cudaError_t cudaFreeHost(void *ptr)
{
    return free_for_host(ptr, true);
}

cudaError_t cudaHostGetFlags(unsigned *pFlags, void *pHost)
{
    FPV_ENTER;
    const FpvAllocation *allocation = fpv_allocation_at(fpv_mirrored(pHost));
    FPV_REQUIRE(pFlags && allocation && allocation->kind == FPV_MEMORY_PINNED);
    *pFlags = allocation->flags;
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **pDevice, void *pHost, unsigned flags)
{
    FPV_ENTER;
    FPV_REQUIRE(pDevice && !flags && fpv_is_mapped(fpv_allocation_at(fpv_mirrored(pHost))));
    *pDevice = fpv_mirrored(pHost);
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr)
{
    FPV_ENTER;
    FPV_REQUIRE(attributes);
    void *on_host = (void *)ptr, *on_device = fpv_is_registered(ptr) ? fpv_mirrored(on_host) : on_host;
    const FpvAllocation *allocation = fpv_allocation_at(on_device);
    *attributes = (struct cudaPointerAttributes){
        .type = !allocation                              ? cudaMemoryTypeUnregistered
                : allocation->kind == FPV_MEMORY_PINNED  ? cudaMemoryTypeHost
                : allocation->kind == FPV_MEMORY_MANAGED ? cudaMemoryTypeManaged
                                                         : cudaMemoryTypeDevice,
        .device = allocation ? 0 : cudaInvalidDeviceId,
        .devicePointer = allocation ? on_device : NULL,
        .hostPointer = !allocation || fpv_is_mapped(allocation) ? on_host : NULL,
    };
    return cudaSuccess;
}
