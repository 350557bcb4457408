/* Texture and surface objects and tensor maps on the GPU.
 *
 * A CUDA array has no address, so it stands beside its allocation, which is what the host and pointers reach.
 * It is filled before a launch if the allocation may have changed, and emptied after one that may have
 * written it. */
#include "gpu/device.h"

typedef struct {
    CuArray *handle;
    unsigned allocation;
    FpvTexture texels;
    bool has_surface, is_stale;
} Array;

static CuFormat format_of(FpvType type)
{
    switch (type) {
    case FPV_U8: return CU_FORMAT_U8;
    case FPV_U16: return CU_FORMAT_U16;
    case FPV_U32: return CU_FORMAT_U32;
    case FPV_I8: return CU_FORMAT_I8;
    case FPV_I16: return CU_FORMAT_I16;
    case FPV_I32: return CU_FORMAT_I32;
    case FPV_F16: return CU_FORMAT_F16;
    default: return CU_FORMAT_F32;
    }
}

static Array *array_of(const FpvGpuDevice *self, unsigned allocation)
{
    FPV_EACH(Array, array, self->arrays)
        if (array->allocation == allocation)
            return array;
    return NULL;
}

/* Any view of it may turn out to be a surface, unless it is too wide for one. */
static Array *add_array(FpvGpuDevice *self, const FpvView *view, GError **error)
{
    const FpvTexture *texels = &view->texture;
    const CuArrayDescriptor descriptor = {
        .width = texels->size[0],
        .height = texels->rank > 1 ? texels->size[1] : 0,
        .depth = texels->rank > 2 ? texels->size[2] : texels->layers,
        .format = format_of(texels->type),
        .channels = texels->channels,
        .flags = (texels->layers ? CU_ARRAY_LAYERED : 0) |
                 (fpv_texture_check(texels, true, 0, NULL) ? CU_ARRAY_SURFACE : 0),
    };
    Array array = { .allocation = view->start.allocation, .texels = *texels, .is_stale = true };
    if (!fpv_driver_check(self->driver->cuArray3DCreate_v2(&array.handle, &descriptor), "make an array",
                          error))
        return NULL;
    g_ptr_array_add(self->arrays, g_memdup2(&array, sizeof array));
    return self->arrays->pdata[self->arrays->len - 1];
}

static CuAddress address_of(const FpvGpuDevice *self, FpvPointer pointer)
{
    return self->device.class->address(&self->device, pointer.allocation) + pointer.offset_bytes;
}

static bool describe_resource(CuResource *resource, FpvGpuDevice *self, const FpvView *view, GError **error)
{
    const FpvTexture *texture = &view->texture;
    memset(resource, 0, sizeof *resource);
    if (texture->storage != FPV_STORAGE_ARRAY) {
        const bool is_linear = texture->storage == FPV_STORAGE_LINEAR;
        resource->kind = is_linear ? CU_RESOURCE_LINEAR : CU_RESOURCE_PITCHED;
        resource->memory = (CuTexelMemory){ address_of(self, view->start),
                                            format_of(texture->type),
                                            texture->channels,
                                            is_linear ? fpv_texture_bytes(texture) : texture->size[0],
                                            is_linear ? 0 : texture->size[1],
                                            is_linear ? 0 : texture->pitch_bytes };
        return true;
    }
    Array *array = array_of(self, view->start.allocation);
    if (!array && !(array = add_array(self, view, error)))
        return false;
    array->has_surface |= view->kind == FPV_VIEW_SURFACE;
    resource->kind = CU_RESOURCE_ARRAY;
    resource->array = array->handle;
    return true;
}

static CuSampler sampler_of(const FpvTexture *texture)
{
    const bool gives_integers = !fpv_types[texture->type].is_float && !texture->reads_as_float;
    return (CuSampler){ .modes = { texture->modes[0], texture->modes[1], texture->modes[2] },
                        .is_filtered = texture->is_filtered,
                        .flags = (gives_integers ? CU_SAMPLER_INTEGERS : 0) |
                                 (texture->is_normalised ? CU_SAMPLER_NORMALISED : 0) };
}

static bool has_functions(const FpvDriver *driver, GError **error)
{
#define CU_REQUIRE(name, ...)                                                                                \
    if (!driver->name)                                                                                       \
        return fpv_fail(error, FPV_ERROR_DEVICE, "NVIDIA's driver lacks " #name);
    CU_TEXTURE_FUNCTIONS(CU_REQUIRE)
#undef CU_REQUIRE
    return true;
}

/* The driver numbers the types from f32 with .ftz to bf16 in another order. */
static int driver_type(FpvTensorType type)
{
    return type == FPV_TENSOR_F32_FTZ ? FPV_TENSOR_BF16
                                      : (int)type - (type == FPV_TENSOR_F64 || type == FPV_TENSOR_BF16);
}

static bool make_tensor_map(FpvGpuDevice *self, const FpvView *view, GError **error)
{
    const FpvDriver *driver = self->driver;
    const FpvTensorMap *map = &view->map;
    if (!driver->cuTensorMapEncodeTiled)
        return fpv_fail(error, FPV_ERROR_DEVICE, "NVIDIA's driver lacks cuTensorMapEncodeTiled");
    uint64_t size[FPV_TENSOR_MAX_RANK];
    for (unsigned axis = 0; axis < FPV_TENSOR_MAX_RANK; axis++)
        size[axis] = map->size[axis];
    _Alignas(FPV_TENSOR_MAP_BYTES) uint8_t bytes[FPV_TENSOR_MAP_BYTES];
    FpvGpuView made = { view->kind, .is_live = true };
    if (!fpv_driver_check(driver->cuTensorMapEncodeTiled(bytes, driver_type(map->type), map->last_axis + 1,
                                                         address_of(self, view->start), size,
                                                         map->stride_bytes, map->box, map->step, 0,
                                                         (int)map->swizzle, 0, (int)map->fills_with_nan),
                          "make a tensor map", error) ||
        (view->kind == FPV_VIEW_MAP_POINTER &&
         !fpv_driver_check(driver->cuMemAlloc_v2(&made.handle, sizeof bytes), "find room for a tensor map",
                           error)))
        return false;
    memcpy(made.map, bytes, sizeof bytes);
    g_array_append_val(self->views, made);
    return !made.handle || fpv_driver_check(driver->cuMemcpyHtoD_v2(made.handle, bytes, sizeof bytes),
                                            "take a tensor map", error);
}

bool fpv_gpu_make_view(FpvDevice *device, unsigned number, GError **error)
{
    FpvGpuDevice *self = (FpvGpuDevice *)device;
    const FpvView *view = fpv_device_view(device, number);
    if (fpv_is_tensor_map(view->kind))
        return fpv_gpu_drain(self, error) && make_tensor_map(self, view, error);
    const CuSampler sampler = sampler_of(&view->texture);
    CuResource resource;
    FpvGpuView made = { view->kind, .is_live = true };
    if (!has_functions(self->driver, error) || !fpv_gpu_drain(self, error) ||
        !describe_resource(&resource, self, view, error))
        return false;
    const CuResult result = view->kind == FPV_VIEW_SURFACE
                                ? self->driver->cuSurfObjectCreate(&made.handle, &resource)
                                : self->driver->cuTexObjectCreate(&made.handle, &resource, &sampler, NULL);
    if (!fpv_driver_check(result, view->kind == FPV_VIEW_SURFACE ? "make a surface" : "make a texture",
                          error))
        return false;
    g_array_append_val(self->views, made);
    return true;
}

/* The handle stays, for a launch that is passed it. */
static void destroy_view(const FpvGpuDevice *self, FpvGpuView *view)
{
    if (view->is_live && view->kind != FPV_VIEW_TENSOR_MAP && !fpv_gpu_is_abandoned())
        (view->kind == FPV_VIEW_MAP_POINTER ? self->driver->cuMemFree_v2
         : view->kind == FPV_VIEW_SURFACE   ? self->driver->cuSurfObjectDestroy
                                            : self->driver->cuTexObjectDestroy)(view->handle);
    view->is_live = false;
}

bool fpv_gpu_drop_view(FpvDevice *device, unsigned number, GError **error)
{
    FpvGpuDevice *self = (FpvGpuDevice *)device;
    if (!fpv_gpu_drain(self, error))
        return false;
    destroy_view(self, &g_array_index(self->views, FpvGpuView, number));
    return true;
}

void fpv_gpu_view_bytes(const FpvDevice *device, unsigned number, void *bytes)
{
    const FpvGpuView *view = &g_array_index(((const FpvGpuDevice *)device)->views, FpvGpuView, number);
    memcpy(bytes, view->kind == FPV_VIEW_TENSOR_MAP ? (const void *)view->map : &view->handle,
           fpv_view_kinds[view->kind].size_bytes);
}

void fpv_gpu_outdate_array(FpvGpuDevice *self, unsigned allocation)
{
    Array *array = array_of(self, allocation);
    if (array)
        array->is_stale = true;
}

void fpv_gpu_free_array(FpvGpuDevice *self, unsigned allocation)
{
    Array *array = array_of(self, allocation);
    if (array && !fpv_gpu_is_abandoned())
        self->driver->cuArrayDestroy(array->handle);
    g_ptr_array_remove(self->arrays, array);
}

void fpv_gpu_free_views(FpvGpuDevice *self)
{
    FPV_EACH_IN(FpvGpuView, view, self->views)
        destroy_view(self, view);
    g_array_set_size(self->views, 0);
    while (self->arrays->len)
        fpv_gpu_free_array(self, ((const Array *)self->arrays->pdata[0])->allocation);
}

static bool copy_array(FpvGpuDevice *self, const Array *array, bool fills, GError **error)
{
    const FpvTexture *texels = &array->texels;
    const CuCopyEnd opaque = { .kind = CU_MEMORY_ARRAY, .array = array->handle };
    const CuCopyEnd rows = { .kind = CU_MEMORY_DEVICE,
                             .address = address_of(self, (FpvPointer){ .allocation = array->allocation }),
                             .pitch_bytes = texels->pitch_bytes,
                             .height = texels->size[1] };
    const CuCopy copy = { fills ? rows : opaque, fills ? opaque : rows, texels->pitch_bytes, texels->size[1],
                          fpv_texture_planes(texels) };
    return fpv_gpu_drain(self, error) &&
           fpv_driver_check(self->driver->cuMemcpy3D_v2(&copy), "copy an array", error);
}

bool fpv_gpu_fill_arrays(FpvGpuDevice *self, GError **error)
{
    FPV_EACH(Array, array, self->arrays) {
        if (array->is_stale && !copy_array(self, array, true, error))
            return false;
        array->is_stale = false;
    }
    return true;
}

bool fpv_gpu_empty_arrays(FpvGpuDevice *self, const FpvLaunch *launch, GError **error)
{
    FPV_EACH_FIELD(field, launch)
        if (field->kind == FPV_FIELD_POINTER)
            fpv_gpu_outdate_array(self, field->target.allocation);
    FPV_EACH(const Array, array, self->arrays)
        if (array->has_surface && !array->is_stale && !copy_array(self, array, false, error))
            return false;
    return true;
}
