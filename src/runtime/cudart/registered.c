/* The host's own memory, once it is registered. A range that kernels may reach gets a mirror in pinned
 * memory, which is brought up to date before work on the device, and whose changes are taken back after it.
 */
#include "runtime/cudart/work.h"

typedef struct {
    unsigned char *start;
    size_t size_bytes;
    unsigned char *mirror; /* NULL until it is needed */
    unsigned char *given;  /* what the mirror held before the work */
} Range;

static FpvList ranges;

static Range *range_over(uintptr_t start, size_t size_bytes)
{
    Range *range;
    FPV_EACH(range, ranges)
        if (start < (uintptr_t)range->start + range->size_bytes &&
            (uintptr_t)range->start < start + size_bytes)
            return range;
    return NULL;
}

bool fpv_is_registered(const void *pointer)
{
    return range_over((uintptr_t)pointer, 1);
}

void *fpv_mirrored(void *pointer)
{
    Range *range = range_over((uintptr_t)pointer, 1);
    range = range ? range : range_over((uintptr_t)pointer - 1, 1);
    if (!range)
        return pointer;
    if (!range->mirror) {
        if (fpv_allocate((void **)&range->mirror, range->size_bytes, FPV_MEMORY_PINNED, FPV_TIMELINE_HOST) !=
            cudaSuccess)
            return pointer;
        fpv_allocation_at(range->mirror)->flags = cudaHostAllocMapped;
        fpv_allocation_at(range->mirror)->is_mirror = true;
        range->given = fpv_zeroed(range->size_bytes);
    }
    return range->mirror + ((unsigned char *)pointer - range->start);
}

/* On a GPU, a kernel may be given the host's own address. */
void fpv_mirror_pointers(unsigned char *parameters, size_t size_bytes)
{
    for (size_t at = 0; ranges.count && at + sizeof(void *) <= size_bytes; at += sizeof(void *)) {
        void *pointer;
        memcpy(&pointer, parameters + at, sizeof pointer);
        pointer = fpv_mirrored(pointer);
        memcpy(parameters + at, &pointer, sizeof pointer);
    }
}

void fpv_refresh_mirrors(void)
{
    Range *range;
    FPV_EACH(range, ranges)
        if (range->mirror)
            memcpy(range->mirror, memcpy(range->given, range->start, range->size_bytes), range->size_bytes);
}

/* Only the bytes that changed, since the host's other threads may be writing the rest. */
void fpv_collect_mirrors(void)
{
    Range *range;
    FPV_EACH(range, ranges) {
        if (!range->mirror || memcmp(range->mirror, range->given, range->size_bytes) == 0)
            continue;
        for (size_t i = 0; i < range->size_bytes; i++)
            if (range->mirror[i] != range->given[i])
                range->start[i] = range->mirror[i];
    }
}

static void drop_range(Range *range)
{
    fpv_list_remove(&ranges, range);
    free(range->given);
    free(range);
}

void fpv_registered_reset(void)
{
    while (ranges.count)
        drop_range(ranges.items[0]);
}

cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned flags)
{
    FPV_ENTER;
    FPV_REQUIRE(ptr && size && flags < 2 * cudaHostRegisterReadOnly && !fpv_is_device_address(ptr));
    FPV_REQUIRE_OR(!range_over((uintptr_t)ptr, size), cudaErrorHostMemoryAlreadyRegistered);
    fpv_list_add(&ranges, fpv_duplicate(&(Range){ .start = ptr, .size_bytes = size }, sizeof(Range)));
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *ptr)
{
    FPV_ENTER;
    Range *range = range_over((uintptr_t)ptr, 1);
    FPV_REQUIRE_OR(range, cudaErrorHostMemoryNotRegistered);
    FPV_REQUIRE(range->start == ptr);
    FPV_TRY(fpv_wait_for(FPV_TIMELINE_ALL));
    if (range->mirror)
        FPV_TRY(fpv_release(range->mirror, FPV_TIMELINE_HOST));
    drop_range(range);
    return cudaSuccess;
}
