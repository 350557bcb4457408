/* Memory at a chosen address, for placed buffers.
 *
 * The driver takes an address as a hint. On an H100 it ignores that for a few MiB, and rounds it up to 32 MiB
 * otherwise, so whole lots are reserved and only the pages in use are mapped. */
#include "gpu/device.h"
#include "ir/address.h"

enum { LOT_BYTES = 1 << FPV_LOT_SHIFT };

typedef struct {
    FpvGpuKept kept; /* its size is that of the pages */
    CuAddress lots, pages;
    size_t lots_bytes;
    bool is_mapped;
} Mapping;

static void destroy(FpvGpu *gpu, FpvGpuKept *kept)
{
    Mapping *mapping = (Mapping *)kept;
    if (mapping->is_mapped && !fpv_gpu_is_abandoned())
        gpu->driver->cuMemUnmap(mapping->pages, kept->size_bytes);
    if (mapping->lots && !fpv_gpu_is_abandoned())
        gpu->driver->cuMemAddressFree(mapping->lots, mapping->lots_bytes);
    g_free(mapping);
}

/* The memory lasts while it is mapped, so its handle need not. */
static CuResult map_pages(const FpvGpu *gpu, Mapping *mapping)
{
    const FpvDriver *driver = gpu->driver;
    const CuLocation here = { CU_LOCATION_DEVICE, gpu->device };
    const size_t size = mapping->kept.size_bytes;
    uint64_t memory;
    CuResult result = driver->cuMemCreate(&memory, size,
                                          &(CuMemoryProperties){ CU_ALLOCATION_PINNED, .location = here }, 0);
    if (result != CU_SUCCESS)
        return result;
    result = driver->cuMemMap(mapping->pages, size, 0, memory, 0);
    driver->cuMemRelease(memory);
    mapping->is_mapped = result == CU_SUCCESS;
    return mapping->is_mapped
               ? driver->cuMemSetAccess(mapping->pages, size, &(CuAccess){ here, CU_ACCESS_READ_WRITE }, 1)
               : result;
}

static FpvGpuKept *make(FpvGpu *gpu, const Mapping *wanted, GError **error)
{
    Mapping *mapping = g_memdup2(wanted, sizeof *wanted);
    mapping->lots = 0;
    bool is_made = fpv_driver_check(
        gpu->driver->cuMemAddressReserve(&mapping->lots, wanted->lots_bytes, 0, wanted->lots, 0),
        "reserve addresses", error);
    if (is_made && mapping->lots != wanted->lots)
        is_made = fpv_fail(error, FPV_ERROR_UNSUPPORTED, "the GPU's driver gives another");
    if (is_made && fpv_driver_check(map_pages(gpu, mapping), "map memory there", error))
        return &mapping->kept;
    destroy(gpu, &mapping->kept);
    return NULL;
}

FpvGpuKept *fpv_gpu_map(FpvGpu *gpu, CuAddress start, size_t size_bytes, GError **error)
{
#define CU_REQUIRE(name, ...)                                                                                \
    if (!gpu->driver->name)                                                                                  \
        return fpv_fail_null(error, FPV_ERROR_UNSUPPORTED, "NVIDIA's driver lacks " #name);
    CU_MAPPING_FUNCTIONS(CU_REQUIRE)
#undef CU_REQUIRE
    const CuAddress end = start + size_bytes, lots = start / LOT_BYTES * LOT_BYTES,
                    pages = start / FPV_GPU_PAGE_BYTES * FPV_GPU_PAGE_BYTES;
    /* The key is odd, which no module's is. */
    const Mapping wanted = { { .key = GSIZE_TO_POINTER(lots + 1),
                               .size_bytes = fpv_align_up(end, FPV_GPU_PAGE_BYTES) - pages,
                               .destroy = destroy },
                             .lots = lots,
                             .pages = pages,
                             .lots_bytes = fpv_align_up(end, LOT_BYTES) - lots };
    FpvGpuKept *kept = fpv_gpu_take(gpu, wanted.kept.key);
    if (kept && ((const Mapping *)kept)->pages == pages && kept->size_bytes == wanted.kept.size_bytes)
        return kept;
    if (kept)
        destroy(gpu, kept);
    /* What is kept may have the addresses or the memory. */
    if ((kept = make(gpu, &wanted, NULL)))
        return kept;
    fpv_gpu_drop_kept(gpu);
    g_autoptr(GError) failure = NULL;
    kept = make(gpu, &wanted, &failure);
    return kept ? kept : fpv_fail_null(error, FPV_ERROR_UNSUPPORTED, "%s", failure->message);
}
