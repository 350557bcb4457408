/* The mock driver's virtual memory. As the real one does, it ignores a hint for a range that fits its pool.
 */
#include "tests/gpu/mock_driver.h"

#include <sys/mman.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

enum { PAGE_BYTES = 2 << 20, POOL_BYTES = 1 << 30 };

typedef struct {
    CuAddress start;
    size_t size;
    bool is_accessible;
} Range;

static GSList *reservations, *mappings;
static unsigned handles_alive, mappings_made;
static size_t mapped_bytes;

unsigned mock_mappings_alive(void)
{
    return g_slist_length(reservations) + g_slist_length(mappings) + handles_alive;
}

size_t mock_cuda_mapped_bytes(void)
{
    return mapped_bytes;
}

unsigned mock_cuda_mappings_made(void)
{
    return mappings_made;
}

static Range *overlapping(const GSList *ranges, CuAddress address, size_t size)
{
    for (; ranges; ranges = ranges->next) {
        Range *range = ranges->data;
        if (address < range->start + range->size && range->start < address + size)
            return range;
    }
    return NULL;
}

static Range *holder_of(const GSList *ranges, CuAddress address, size_t size)
{
    Range *range = overlapping(ranges, address, size);
    return range && address >= range->start && address + size <= range->start + range->size ? range : NULL;
}

static void add_range(GSList **ranges, CuAddress address, size_t size)
{
    *ranges = g_slist_prepend(*ranges, g_memdup2(&(Range){ address, size, false }, sizeof(Range)));
}

static void remove_range(GSList **ranges, CuAddress address, size_t size)
{
    Range *range = holder_of(*ranges, address, size);
    g_assert(range && range->size == size);
    *ranges = g_slist_remove(*ranges, range);
    g_free(range);
}

bool mock_is_mapped(CuAddress address, size_t size)
{
    const Range *mapping = holder_of(mappings, address, size);
    return mapping && mapping->is_accessible;
}

CuResult cuMemAddressReserve(CuAddress *address, size_t size, size_t alignment, CuAddress hint,
                             uint64_t flags)
{
    BEGIN_CALL();
    *address = size > POOL_BYTES && !overlapping(reservations, hint, size) ? hint : UINT64_C(1) << 56;
    add_range(&reservations, *address, size);
    return CU_SUCCESS;
}

CuResult cuMemAddressFree(CuAddress address, size_t size)
{
    g_assert(!overlapping(mappings, address, size));
    remove_range(&reservations, address, size);
    return CU_SUCCESS;
}

/* The handle is the size. */
CuResult cuMemCreate(uint64_t *memory, size_t size, const CuMemoryProperties *properties, uint64_t flags)
{
    BEGIN_CALL();
    g_assert(size % PAGE_BYTES == 0 && properties->kind == CU_ALLOCATION_PINNED);
    if (mapped_bytes + size > MEMORY_BYTES)
        return OUT_OF_MEMORY;
    *memory = size;
    handles_alive++;
    return CU_SUCCESS;
}

CuResult cuMemRelease(uint64_t memory)
{
    handles_alive--;
    return CU_SUCCESS;
}

CuResult cuMemMap(CuAddress address, size_t size, size_t offset, uint64_t memory, uint64_t flags)
{
    BEGIN_CALL();
    g_assert(holder_of(reservations, address, size) && address % PAGE_BYTES == 0 && size == memory);
    if (overlapping(mappings, address, size))
        return INVALID_VALUE;
    const void *start =
        mmap((void *)address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_assert((CuAddress)start == address);
    add_range(&mappings, address, size);
    mapped_bytes += size;
    mappings_made++;
    return CU_SUCCESS;
}

CuResult cuMemUnmap(CuAddress address, size_t size)
{
    remove_range(&mappings, address, size);
    munmap((void *)address, size);
    mapped_bytes -= size;
    return CU_SUCCESS;
}

CuResult cuMemSetAccess(CuAddress address, size_t size, const CuAccess *accesses, size_t count)
{
    BEGIN_CALL();
    holder_of(mappings, address, size)->is_accessible = accesses->flags == CU_ACCESS_READ_WRITE;
    return CU_SUCCESS;
}
/* NOLINTEND(misc-unused-parameters) */
