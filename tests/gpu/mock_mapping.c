/* The mock driver's virtual memory. As an H100's does, it heeds a hint only for a large, aligned range that
 * is free. A reservation holds one mapping. */
#include "tests/gpu/mock_driver.h"

#include <sys/mman.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

enum { PAGE_BYTES = 2 << 20, HINTED_BYTES = 32 << 20 };

typedef struct {
    CuAddress start, mapped;
    size_t size, mapped_size;
    bool is_accessible;
} Reservation;

static GSList *reservations;
static unsigned handles_alive, mappings_made;
static size_t mapped_bytes;

unsigned mock_mappings_alive(void)
{
    return g_slist_length(reservations) + handles_alive;
}

size_t mock_cuda_mapped_bytes(void)
{
    return mapped_bytes;
}

unsigned mock_cuda_mappings_made(void)
{
    return mappings_made;
}

static Reservation *holder_of(CuAddress address, size_t size)
{
    for (const GSList *link = reservations; link; link = link->next) {
        Reservation *reservation = link->data;
        if (address >= reservation->start && address + size <= reservation->start + reservation->size)
            return reservation;
    }
    return NULL;
}

static Reservation *mapping_at(CuAddress address, size_t size)
{
    Reservation *holder = holder_of(address, size);
    g_assert(holder && holder->mapped == address && holder->mapped_size == size);
    return holder;
}

bool mock_is_mapped(CuAddress address, size_t size)
{
    const Reservation *holder = holder_of(address, size);
    return holder && holder->is_accessible && address >= holder->mapped &&
           address + size <= holder->mapped + holder->mapped_size;
}

CuResult cuMemAddressReserve(CuAddress *address, size_t size, size_t alignment, CuAddress hint,
                             uint64_t flags)
{
    BEGIN_CALL();
    void *start = mmap(size >= HINTED_BYTES && hint % HINTED_BYTES == 0 ? (void *)hint : NULL, size,
                       PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    g_assert(start != MAP_FAILED);
    *address = (CuAddress)start;
    const Reservation reservation = { .start = *address, .size = size };
    reservations = g_slist_prepend(reservations, g_memdup2(&reservation, sizeof reservation));
    return CU_SUCCESS;
}

CuResult cuMemAddressFree(CuAddress address, size_t size)
{
    Reservation *holder = holder_of(address, size);
    g_assert(holder && holder->size == size && !holder->mapped);
    munmap((void *)address, size);
    reservations = g_slist_remove(reservations, holder);
    g_free(holder);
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
    Reservation *holder = holder_of(address, size);
    g_assert(holder && !holder->mapped && address % PAGE_BYTES == 0 && size == memory);
    mprotect((void *)address, size, PROT_READ | PROT_WRITE);
    holder->mapped = address;
    holder->mapped_size = size;
    mapped_bytes += size;
    mappings_made++;
    return CU_SUCCESS;
}

CuResult cuMemUnmap(CuAddress address, size_t size)
{
    Reservation *holder = mapping_at(address, size);
    *holder = (Reservation){ .start = holder->start, .size = holder->size };
    mapped_bytes -= size;
    return CU_SUCCESS;
}

CuResult cuMemSetAccess(CuAddress address, size_t size, const CuAccess *accesses, size_t count)
{
    BEGIN_CALL();
    mapping_at(address, size)->is_accessible = accesses->flags == CU_ACCESS_READ_WRITE;
    return CU_SUCCESS;
}
/* NOLINTEND(misc-unused-parameters) */
