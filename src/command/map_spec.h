/* The words of map(...), and the tensor map that they make of a buffer. */
#pragma once

#include "array/array.h"
#include "device/view.h"

/* A number for each axis, from the outermost, as in a shape. */
typedef struct {
    unsigned count; /* 0 if it is not given */
    uint64_t each[FPV_TENSOR_MAX_RANK];
} FpvAxes;

/* What the words say. Zeros say nothing. */
typedef struct {
    FpvAxes shape, strides, box, steps;
    unsigned swizzle; /* as in FpvTensorMap */
    unsigned type;    /* 1 + an FpvTensorType */
    bool fills_with_nan;
} FpvMapSpec;

bool fpv_map_spec_add(FpvMapSpec *spec, const char *word, GError **error);

/* Sets the view's map from the buffer's type and shape. */
bool fpv_map_spec_apply(FpvView *view, const FpvMapSpec *spec, const FpvArray *buffer, GError **error);
