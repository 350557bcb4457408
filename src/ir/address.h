/* Where things lie in the emulated machine.
 *
 * Every buffer and variable has a region to itself and starts in its middle, so an access that
 * strays to either side is still known to belong to it, and never lands in a neighbour. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FPV_SPACE_GENERIC,
    FPV_SPACE_GLOBAL,
    FPV_SPACE_CONST,
    FPV_SPACE_PARAM, /* a kernel's parameters; those of functions are gone after linking */
    FPV_SPACE_SHARED,
    FPV_SPACE_LOCAL,
} FpvSpace;

/* Global, const and parameter addresses are generic ones already. Region 0 is the null pointer's. */
enum {
    FPV_REGION_SHIFT = 40,
    FPV_REGION_SHARED_WINDOW = 1, /* generic = (1 << FPV_REGION_SHIFT) + shared address */
    FPV_REGION_LOCAL_WINDOW = 2,  /* generic = (2 << FPV_REGION_SHIFT) + local address */
    FPV_REGION_PARAMETERS = 3,
    FPV_REGION_CODE = 4, /* a function's address is this region's start plus its number in the module */
    FPV_REGION_HEAP = 6,
    FPV_REGION_TENSOR_MAPS = 7,
    FPV_REGION_FIRST_BUFFER = 8,
    FPV_REGION_FIRST_PLACED = 32, /* these are cut finer: see below */
    FPV_PLACED_REGIONS = 48,
    FPV_REGION_FIRST_VARIABLE = 1024,
    FPV_MAX_VARIABLES = 1 << 18, /* in a module. Further buffers follow their regions. */
};

static inline uint64_t fpv_region_start(uint64_t region)
{
    return (region << FPV_REGION_SHIFT) + (UINT64_C(1) << (FPV_REGION_SHIFT - 1));
}

/* An application's memory is placed: it has one address on every device and in the host, so that pointers may
 * be kept anywhere. A process can map only the first 128 regions, so there a buffer takes whole lots instead.
 */
enum { FPV_LOT_SHIFT = 28 };

static inline bool fpv_is_placed(uint64_t address)
{
    return (address >> FPV_REGION_SHIFT) - FPV_REGION_FIRST_PLACED < FPV_PLACED_REGIONS;
}

/* One address for all that lie in a region or a lot. It lies there too. */
static inline uint64_t fpv_address_base(uint64_t address)
{
    return fpv_is_placed(address) ? address >> FPV_LOT_SHIFT << FPV_LOT_SHIFT
                                  : fpv_region_start(address >> FPV_REGION_SHIFT);
}

/* Shared addresses fit 32 bits. Slot 0 is the null pointer's, and a program numbers its own from 1. Each
 * has the telltale bit set, which lands on a reserved bit of a wgmma's descriptor unless it is masked. */
enum { FPV_SHARED_SHIFT = 22, FPV_SHARED_SLOTS = 512, FPV_SHARED_TELLTALE_BIT = 19 };

static inline uint64_t fpv_shared_start(uint64_t slot)
{
    return (slot << FPV_SHARED_SHIFT) + (UINT64_C(1) << (FPV_SHARED_SHIFT - 1)) +
           (UINT64_C(1) << FPV_SHARED_TELLTALE_BIT);
}

/* Local variables have slots likewise, numbered from 1. Those below FPV_SHORT_LOCAL_SLOTS fit 32 bits. */
enum { FPV_LOCAL_SHIFT = 20, FPV_SHORT_LOCAL_SLOTS = 1 << (32 - FPV_LOCAL_SHIFT) };

static inline uint64_t fpv_local_start(uint64_t slot)
{
    return (slot << FPV_LOCAL_SHIFT) + (UINT64_C(1) << (FPV_LOCAL_SHIFT - 2));
}

/* What an address in a space gains when it becomes generic. */
static inline uint64_t fpv_window(FpvSpace space)
{
    uint64_t region = space == FPV_SPACE_SHARED  ? FPV_REGION_SHARED_WINDOW
                      : space == FPV_SPACE_LOCAL ? FPV_REGION_LOCAL_WINDOW
                                                 : 0;
    return region << FPV_REGION_SHIFT;
}

static inline uint64_t fpv_function_address(unsigned number)
{
    return fpv_region_start(FPV_REGION_CODE) + number;
}

static inline uint64_t fpv_align_up(uint64_t bytes, uint64_t align_bytes)
{
    return (bytes + align_bytes - 1) / align_bytes * align_bytes;
}
