/* The words of tex(...) and surf(...), and the texels that they make of a buffer. */
#pragma once

#include "array/array.h"
#include "device/view.h"

/* What the words say. Zeros say nothing. */
typedef struct {
    FpvStorage storage;
    unsigned channels;
    size_t width;
    bool is_layered, is_filtered, is_normalised, reads_as_float;
    unsigned mode_count;
    FpvAddressMode modes[3];
} FpvTextureSpec;

bool fpv_texture_spec_add(FpvTextureSpec *spec, FpvViewKind kind, const char *word, GError **error);

/* Sets the view's texture from the buffer's type and shape, given its kind and start. */
bool fpv_texture_spec_apply(FpvView *view, const FpvTextureSpec *spec, const FpvArray *buffer,
                            GError **error);
