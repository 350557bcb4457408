/* Memory at a chosen address, for placed buffers.
 *
 * The driver takes an address as a hint, and ignores it if the range fits among those that it has already. So
 * all the placed addresses are reserved at once, and only the pages in use are mapped. */
#include "gpu/device.h"
#include "ir/address.h"

#define FIRST_ADDRESS ((CuAddress)FPV_REGION_FIRST_PLACED << FPV_REGION_SHIFT)
#define RESERVED_BYTES ((size_t)FPV_PLACED_REGIONS << FPV_REGION_SHIFT)

static bool reserve_addresses(FpvGpu *gpu, GError **error)
{
#define CU_REQUIRE(name, ...)                                                                                \
    if (!gpu->driver->name)                                                                                  \
        return fpv_fail(error, FPV_ERROR_DEVICE, "NVIDIA's driver lacks " #name);
    CU_MAPPING_FUNCTIONS(CU_REQUIRE)
#undef CU_REQUIRE
    CuAddress given;
    if (!fpv_driver_check(gpu->driver->cuMemAddressReserve(&given, RESERVED_BYTES, 0, FIRST_ADDRESS, 0),
                          "reserve addresses", error))
        return false;
    gpu->has_addresses = given == FIRST_ADDRESS;
    if (!gpu->has_addresses)
        gpu->driver->cuMemAddressFree(given, RESERVED_BYTES);
    return gpu->has_addresses || fpv_fail(error, FPV_ERROR_DEVICE, "the driver offers others");
}

void fpv_gpu_free_addresses(FpvGpu *gpu)
{
    if (gpu->has_addresses && !fpv_gpu_is_abandoned())
        gpu->driver->cuMemAddressFree(FIRST_ADDRESS, RESERVED_BYTES);
}

/* A mapping's key is the address of its first page, where the host has no module. */
static void unmap(FpvGpu *gpu, FpvGpuKept *mapping)
{
    if (!fpv_gpu_is_abandoned())
        gpu->driver->cuMemUnmap((CuAddress)mapping->key, mapping->size_bytes);
    g_free(mapping);
}

/* The memory lasts while it is mapped, so its handle need not. */
static CuResult map_pages(const FpvGpu *gpu, CuAddress start, size_t size)
{
    const FpvDriver *driver = gpu->driver;
    const CuLocation here = { CU_LOCATION_DEVICE, gpu->device };
    uint64_t memory;
    CuResult result = driver->cuMemCreate(&memory, size,
                                          &(CuMemoryProperties){ CU_ALLOCATION_PINNED, .location = here }, 0);
    if (result != CU_SUCCESS)
        return result;
    result = driver->cuMemMap(start, size, 0, memory, 0);
    driver->cuMemRelease(memory);
    if (result != CU_SUCCESS)
        return result;
    result = driver->cuMemSetAccess(start, size, &(CuAccess){ here, CU_ACCESS_READ_WRITE }, 1);
    if (result != CU_SUCCESS)
        driver->cuMemUnmap(start, size);
    return result;
}

static FpvGpuKept *map(FpvGpu *gpu, CuAddress start, size_t size, GError **error)
{
    FpvGpuKept *mapping = fpv_gpu_take(gpu, (const void *)start);
    if (mapping && mapping->size_bytes == size)
        return mapping;
    if (mapping)
        unmap(gpu, mapping);
    CuResult result = map_pages(gpu, start, size);
    /* What is kept may have the addresses or the memory. */
    if (result != CU_SUCCESS && fpv_gpu_drop_kept(gpu))
        result = map_pages(gpu, start, size);
    const FpvGpuKept made = { (const void *)start, size, .destroy = unmap };
    return fpv_driver_check(result, "map memory", error) ? g_memdup2(&made, sizeof made) : NULL;
}

FpvGpuKept *fpv_gpu_map(FpvGpu *gpu, CuAddress start, size_t size_bytes, GError **error)
{
    const CuAddress pages = start / FPV_GPU_PAGE_BYTES * FPV_GPU_PAGE_BYTES;
    g_autoptr(GError) failure = NULL;
    FpvGpuKept *mapping =
        gpu->has_addresses || reserve_addresses(gpu, &failure)
            ? map(gpu, pages, fpv_align_up(start + size_bytes, FPV_GPU_PAGE_BYTES) - pages, &failure)
            : NULL;
    return mapping
               ? mapping
               : fpv_fail_null(error, FPV_ERROR_UNSUPPORTED,
                               "its buffers cannot have their addresses on the GPU: %s", failure->message);
}
