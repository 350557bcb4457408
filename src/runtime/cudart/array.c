/* CUDA arrays: allocations that hold texels row after row. */
#include "runtime/cudart/work.h"

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, enum cudaChannelFormatKind f)
{
    return (struct cudaChannelFormatDesc){ x, y, z, w, f };
}

size_t fpv_texel_size(const struct cudaChannelFormatDesc *format)
{
    if (format->f > cudaChannelFormatKindNone)
        fpv_give_up("texels of kind %d of cudaChannelFormatKind are not served", (int)format->f);
    const int bits = format->x, channels = format->z ? 4 : format->y ? 2 : 1;
    const bool is_sized = bits == 16 || bits == 32 || (bits == 8 && format->f != cudaChannelFormatKindFloat);
    const bool is_even = format->y == (channels > 1 ? bits : 0) && format->z == (channels > 2 ? bits : 0) &&
                         format->w == format->z;
    return is_sized && is_even && format->f != cudaChannelFormatKindNone ? (size_t)(bits / 8 * channels) : 0;
}

static bool is_within(struct cudaExtent extent, int width, int height, int depth)
{
    return extent.width && extent.width <= (size_t)width && extent.height <= (size_t)height &&
           extent.depth <= (size_t)depth;
}

static bool is_possible_extent(struct cudaExtent extent, bool is_layered)
{
    const struct cudaDeviceProp *device = fpv_properties();
    const int *layered = device->maxTexture2DLayered, *solid = device->maxTexture3D;
    if (is_layered)
        return extent.depth && is_within(extent, layered[0], layered[1], layered[2]);
    if (extent.depth)
        return extent.height && is_within(extent, solid[0], solid[1], solid[2]);
    return is_within(extent, device->maxTexture2D[0], device->maxTexture2D[1], 0);
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *desc,
                              struct cudaExtent extent, unsigned flags)
{
    FPV_ENTER;
    FPV_REQUIRE(array && desc);
    if (flags & ~(cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayTextureGather))
        fpv_give_up(flags & cudaArrayCubemap ? "a cubemap array (flags %#x) is not served"
                                             : "an array with flags %#x is not served",
                    flags);
    FPV_REQUIRE_OR(fpv_texel_size(desc), cudaErrorInvalidChannelDescriptor);
    FPV_REQUIRE(is_possible_extent(extent, flags & cudaArrayLayered));
    FPV_TRY(fpv_check_unsafe_call());
    void *start;
    const size_t texels = extent.width * fpv_at_least_one(extent.height) * fpv_at_least_one(extent.depth);
    FPV_TRY(fpv_allocate(&start, texels * fpv_texel_size(desc), FPV_MEMORY_ARRAY, FPV_TIMELINE_HOST));
    *array = fpv_handle_new(FPV_HANDLE_ARRAY, sizeof **array);
    **array = (struct cudaArray){ start, *desc, extent, flags };
    return cudaSuccess;
}

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *desc, size_t width,
                            size_t height, unsigned flags)
{
    return cudaMalloc3DArray(array, desc, (struct cudaExtent){ width, height, 0 }, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array)
{
    FPV_ENTER;
    if (!array)
        return cudaSuccess;
    FPV_REQUIRE_OR(fpv_handle_is(array, FPV_HANDLE_ARRAY), cudaErrorInvalidResourceHandle);
    FPV_TRY(cudaFree(array->start));
    fpv_handle_free(array);
    return cudaSuccess;
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *desc, struct cudaExtent *extent, unsigned *flags,
                             cudaArray_t array)
{
    FPV_ENTER;
    FPV_REQUIRE_OR(fpv_handle_is(array, FPV_HANDLE_ARRAY), cudaErrorInvalidResourceHandle);
    if (desc)
        *desc = array->format;
    if (extent)
        *extent = array->extent;
    if (flags)
        *flags = array->flags;
    return cudaSuccess;
}

cudaError_t cudaGetChannelDesc(struct cudaChannelFormatDesc *desc, cudaArray_const_t array)
{
    FPV_REQUIRE(desc);
    return cudaArrayGetInfo(desc, NULL, NULL, (cudaArray_t)array);
}
