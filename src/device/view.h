/* An object that describes an allocation to kernels, which reach the memory through it and not by address.
 * Each device has bytes of its own for it, so launches and recordings name it by number, from 0 as made. */
#pragma once

#include "device/launch.h"
#include "device/texture.h"
#include "ir/tensor_map.h"

typedef enum {
    FPV_VIEW_TEXTURE,
    FPV_VIEW_SURFACE,
    FPV_VIEW_TENSOR_MAP,
    FPV_VIEW_MAP_POINTER /* the address of a tensor map in global memory */
} FpvViewKind;

/* A plain value. */
typedef struct {
    FpvViewKind kind;
    FpvPointer start;
    FpvTexture texture; /* of a texture or a surface */
    FpvTensorMap map;   /* of the others, with no address */
    uint64_t handle;    /* 0, or the emulator's for it, which an application may have kept anywhere */
} FpvView;

typedef struct {
    const char *name;
    size_t size_bytes, align_bytes; /* of what a kernel is given */
} FpvViewInfo;

extern const FpvViewInfo fpv_view_kinds[];

/* Refuses what CUDA would, and a view that does not fit an allocation of this size. */
bool fpv_view_check(const FpvView *view, size_t allocation_bytes, GError **error);

static inline bool fpv_is_tensor_map(FpvViewKind kind)
{
    return kind == FPV_VIEW_TENSOR_MAP || kind == FPV_VIEW_MAP_POINTER;
}

static inline bool fpv_view_is_of_array(const FpvView *view)
{
    return (view->kind == FPV_VIEW_TEXTURE || view->kind == FPV_VIEW_SURFACE) &&
           view->texture.storage == FPV_STORAGE_ARRAY;
}

/* Appends the view with this number. */
void fpv_argument_add_view(FpvArgument *argument, unsigned number, const FpvView *view);
