#include "device/view.h"

const FpvViewInfo fpv_view_kinds[] = {
    [FPV_VIEW_TEXTURE] = { "texture", sizeof(uint64_t), sizeof(uint64_t) },
    [FPV_VIEW_SURFACE] = { "surface", sizeof(uint64_t), sizeof(uint64_t) },
};

bool fpv_view_check(const FpvView *view, size_t allocation_bytes, GError **error)
{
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
