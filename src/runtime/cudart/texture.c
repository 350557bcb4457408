/* Texture and surface objects, which fpverify knows as views. */
#include "runtime/cudart/work.h"

#include <stdio.h>

/* As FpvStorage. */
enum { STORAGE_ARRAY, STORAGE_LINEAR, STORAGE_PITCHED };

typedef struct {
    unsigned long long handle;
    bool is_surface;
    struct cudaResourceDesc resource;
    struct cudaTextureDesc sampling;
} View;

static FpvList views;

static cudaError_t set_format(FpvAsk *ask, const struct cudaChannelFormatDesc *format)
{
    FPV_REQUIRE_OR(fpv_texel_size(format), cudaErrorInvalidChannelDescriptor);
    const char *kind = format->f == cudaChannelFormatKindFloat    ? "f"
                       : format->f == cudaChannelFormatKindSigned ? "i"
                                                                  : "u";
    snprintf(ask->view.type, sizeof ask->view.type, "%s%d", kind, (uint8_t)format->x);
    ask->view.channels = (uint32_t)(fpv_texel_size(format) * 8 / format->x);
    return cudaSuccess;
}

static cudaError_t lay_over_array(FpvAsk *ask, cudaArray_t array)
{
    FPV_REQUIRE_OR(fpv_handle_is(array, FPV_HANDLE_ARRAY), cudaErrorInvalidResourceHandle);
    const bool is_layered = array->flags & cudaArrayLayered;
    ask->view.storage = STORAGE_ARRAY;
    ask->view.address = (uintptr_t)array->start;
    ask->view.rank = array->extent.depth && !is_layered ? 3 : array->extent.height ? 2 : 1;
    ask->view.size[0] = array->extent.width;
    ask->view.size[1] = fpv_at_least_one(array->extent.height);
    ask->view.size[2] = ask->view.rank == 3 ? array->extent.depth : 1;
    ask->view.layers = is_layered ? array->extent.depth : 0;
    ask->view.pitch_bytes = array->extent.width * fpv_texel_size(&array->format);
    return set_format(ask, &array->format);
}

static cudaError_t lay_over(FpvAsk *ask, const struct cudaResourceDesc *resource)
{
    ask->view.size[1] = ask->view.size[2] = 1;
    switch (resource->resType) {
    case cudaResourceTypeArray: return lay_over_array(ask, resource->res.array.array);
    case cudaResourceTypeLinear:
        FPV_TRY(set_format(ask, &resource->res.linear.desc));
        ask->view.storage = STORAGE_LINEAR;
        ask->view.address = (uintptr_t)fpv_mirrored(resource->res.linear.devPtr);
        ask->view.rank = 1;
        ask->view.size[0] = resource->res.linear.sizeInBytes / fpv_texel_size(&resource->res.linear.desc);
        ask->view.pitch_bytes = ask->view.size[0] * fpv_texel_size(&resource->res.linear.desc);
        return cudaSuccess;
    case cudaResourceTypePitch2D:
        ask->view.storage = STORAGE_PITCHED;
        ask->view.address = (uintptr_t)fpv_mirrored(resource->res.pitch2D.devPtr);
        ask->view.rank = 2;
        ask->view.size[0] = resource->res.pitch2D.width;
        ask->view.size[1] = resource->res.pitch2D.height;
        ask->view.pitch_bytes = resource->res.pitch2D.pitchInBytes;
        return set_format(ask, &resource->res.pitch2D.desc);
    default: return fpv_error(cudaErrorInvalidValue);
    }
}

static cudaError_t set_sampling(FpvAsk *ask, const struct cudaTextureDesc *sampling)
{
    const bool is_float = ask->view.type[0] == 'f', is_wide = ask->view.type[1] == '3';
    const bool is_fetched = ask->view.storage == STORAGE_LINEAR; /* by index, whatever the sampling says */
    const bool wants_float = sampling->readMode == cudaReadModeNormalizedFloat;
    const bool wants_filter = sampling->filterMode == cudaFilterModeLinear;
    FPV_REQUIRE_OR(!wants_float || !(is_float || is_wide), cudaErrorInvalidNormSetting);
    FPV_REQUIRE_OR(!wants_filter || is_float || wants_float, cudaErrorInvalidFilterSetting);
    if (sampling->sRGB)
        fpv_give_up("an sRGB texture is not served");
    ask->view.reads_as_float = wants_float;
    ask->view.is_filtered = wants_filter && !is_fetched;
    ask->view.is_normalised = sampling->normalizedCoords && !is_fetched;
    const float *border = sampling->borderColor;
    for (unsigned axis = 0; axis < 3; axis++) {
        const enum cudaTextureAddressMode mode =
            axis < ask->view.rank && !is_fetched ? sampling->addressMode[axis] : cudaAddressModeClamp;
        FPV_REQUIRE(mode <= cudaAddressModeBorder);
        if (mode == cudaAddressModeBorder &&
            (border[0] != 0 || border[1] != 0 || border[2] != 0 || border[3] != 0))
            fpv_give_up("a texture whose border colour is not zero is not served");
        ask->view.modes[axis] = mode;
    }
    return cudaSuccess;
}

/* A surface has no sampling. */
static cudaError_t make_view(unsigned long long *handle, const struct cudaResourceDesc *resource,
                             const struct cudaTextureDesc *sampling)
{
    FPV_ENTER;
    FPV_REQUIRE(handle && resource);
    FpvAsk ask = { .kind = FPV_ASK_MAKE_VIEW, .view = { .is_surface = !sampling } };
    FPV_TRY(lay_over(&ask, resource));
    FPV_REQUIRE(ask.view.address % fpv_properties()->textureAlignment == 0);
    const FpvAllocation *allocation = fpv_allocation_at((void *)ask.view.address);
    if (allocation && ask.view.storage == STORAGE_LINEAR &&
        ask.view.pitch_bytes > allocation->size_bytes - (ask.view.address - (uintptr_t)allocation->start))
        fpv_give_up("a texture of %zu bytes that reaches past its allocation is not served",
                    (size_t)ask.view.pitch_bytes);
    View view = { .is_surface = !sampling, .resource = *resource };
    if (sampling) {
        FPV_TRY(set_sampling(&ask, sampling));
        view.sampling = *sampling;
    }
    FpvReply reply;
    FPV_TRY(fpv_ask(&reply, &ask, NULL, NULL, 0));
    *handle = view.handle = reply.handle;
    fpv_list_add(&views, fpv_duplicate(&view, sizeof view));
    return cudaSuccess;
}

static View *view_of(unsigned long long handle, bool is_surface)
{
    View *view;
    FPV_EACH(view, views)
        if (view->handle == handle && view->is_surface == is_surface)
            return view;
    return NULL;
}

static cudaError_t drop_view(unsigned long long handle, bool is_surface)
{
    FPV_ENTER;
    View *view = view_of(handle, is_surface);
    if (!view) /* CUDA lets it pass */
        return cudaSuccess;
    fpv_list_remove(&views, view);
    free(view);
    return fpv_ask(NULL, &(FpvAsk){ .kind = FPV_ASK_DROP_VIEW, .address = handle }, NULL, NULL, 0);
}

void fpv_views_reset(void)
{
    while (views.count)
        free(views.items[--views.count]);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *pTexObject, const struct cudaResourceDesc *pResDesc,
                                    const struct cudaTextureDesc *pTexDesc,
                                    const struct cudaResourceViewDesc *pResViewDesc)
{
    FPV_REQUIRE(pTexDesc);
    if (pResViewDesc)
        fpv_give_up("cudaCreateTextureObject with a resource view is not served");
    return make_view(pTexObject, pResDesc, pTexDesc);
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *pSurfObject, const struct cudaResourceDesc *pResDesc)
{
    return make_view(pSurfObject, pResDesc, NULL);
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texObject)
{
    return drop_view(texObject, false);
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surfObject)
{
    return drop_view(surfObject, true);
}

static cudaError_t tell_resource(struct cudaResourceDesc *resource, unsigned long long handle,
                                 bool is_surface)
{
    FPV_ENTER;
    const View *view = view_of(handle, is_surface);
    FPV_REQUIRE(resource && view);
    *resource = view->resource;
    return cudaSuccess;
}

cudaError_t cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *pResDesc, cudaTextureObject_t texObject)
{
    return tell_resource(pResDesc, texObject, false);
}

cudaError_t cudaGetSurfaceObjectResourceDesc(struct cudaResourceDesc *pResDesc,
                                             cudaSurfaceObject_t surfObject)
{
    return tell_resource(pResDesc, surfObject, true);
}

cudaError_t cudaGetTextureObjectTextureDesc(struct cudaTextureDesc *pTexDesc, cudaTextureObject_t texObject)
{
    FPV_ENTER;
    const View *view = view_of(texObject, false);
    FPV_REQUIRE(pTexDesc && view);
    *pTexDesc = view->sampling;
    return cudaSuccess;
}
