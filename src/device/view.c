#include "device/view.h"

const FpvViewInfo fpv_view_kinds[] = {
    [FPV_VIEW_TEXTURE] = { "texture", sizeof(uint64_t), sizeof(uint64_t) },
    [FPV_VIEW_SURFACE] = { "surface", sizeof(uint64_t), sizeof(uint64_t) },
    /* CUDA 13 aligns it so. Before that it was by 64. */
    [FPV_VIEW_TENSOR_MAP] = { "tensor map", FPV_TENSOR_MAP_BYTES, FPV_TENSOR_MAP_BYTES },
    [FPV_VIEW_MAP_POINTER] = { "pointer to a tensor map", sizeof(uint64_t), sizeof(uint64_t) },
};

/* It may reach past its allocation, as CUDA lets it: only a copy from there is a fault. */
static bool check_tensor_map(const FpvView *view, GError **error)
{
    FpvTensorMap map = view->map;
    map.address = fpv_region_start(FPV_REGION_FIRST_BUFFER) + view->start.offset_bytes;
    const char *fault = fpv_tensor_map_fault(&map);
    return !fault || fpv_fail(error, FPV_ERROR_INPUT, "CUDA would refuse the tensor map: %s", fault);
}

bool fpv_view_check(const FpvView *view, size_t allocation_bytes, GError **error)
{
    if (fpv_is_tensor_map(view->kind))
        return check_tensor_map(view, error);
    const size_t offset_bytes = view->start.offset_bytes;
    if (!fpv_texture_check(&view->texture, view->kind == FPV_VIEW_SURFACE, offset_bytes, error))
        return false;
    const size_t size_bytes = fpv_texture_bytes(&view->texture);
    if (offset_bytes > allocation_bytes || size_bytes > allocation_bytes - offset_bytes)
        return fpv_fail(error, FPV_ERROR_INPUT, "a %s of %zu bytes at byte %zu does not fit a buffer of %zu",
                        fpv_view_kinds[view->kind].name, size_bytes, offset_bytes, allocation_bytes);
    return true;
}

void fpv_argument_add_view(FpvArgument *argument, unsigned number, const FpvView *view)
{
    const FpvViewInfo *kind = &fpv_view_kinds[view->kind];
    fpv_argument_add_blank(argument,
                           (FpvField){ .kind = FPV_FIELD_VIEW,
                                       .type = FPV_U64,
                                       .align_bytes = kind->align_bytes,
                                       .target = view->start,
                                       .view = number },
                           kind->size_bytes);
}
