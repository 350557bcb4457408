/* The driver's virtual memory, laid out as in cuda.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CU_ALLOCATION_PINNED = 1, CU_LOCATION_DEVICE = 1, CU_ACCESS_READ_WRITE = 3 };

typedef struct {
    int kind, device;
} CuLocation;

/* CUmemAllocationProp */
typedef struct {
    int kind, handle_kinds;
    CuLocation location;
    uint64_t unused[2];
} CuMemoryProperties;

typedef struct {
    CuLocation location;
    int flags;
} CuAccess;

/* clang-format off */
#define CU_MAPPING_FUNCTIONS(X)                                                                              \
    X(cuDeviceTotalMem_v2, size_t *bytes, int device)                                                        \
    X(cuMemAddressReserve, CuAddress *address, size_t size, size_t alignment, CuAddress hint, uint64_t flags)\
    X(cuMemAddressFree, CuAddress address, size_t size)                                                      \
    X(cuMemCreate, uint64_t *memory, size_t size, const CuMemoryProperties *properties, uint64_t flags)      \
    X(cuMemRelease, uint64_t memory)                                                                         \
    X(cuMemMap, CuAddress address, size_t size, size_t offset, uint64_t memory, uint64_t flags)              \
    X(cuMemUnmap, CuAddress address, size_t size)                                                            \
    X(cuMemSetAccess, CuAddress address, size_t size, const CuAccess *accesses, size_t count)
/* clang-format on */
