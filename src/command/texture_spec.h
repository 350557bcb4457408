/* The words of tex(...) and surf(...), and the texels that they make of a buffer. */
#pragma once

#include "array/file.h"
#include "device/view.h"

/* What follows NAME=, or NULL. */
static inline const char *fpv_word_value(const char *word, const char *prefix)
{
    return g_ascii_strncasecmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

/* What the words say. Zeros say nothing. */
typedef struct {
    FpvStorage storage;
    unsigned channels;
    size_t width, pitch_bytes;
    uint64_t handle;
    FpvArrayHint form; /* in place of the buffer's type and shape */
    bool is_layered, is_filtered, is_normalised, reads_as_float;
    unsigned mode_count;
    FpvAddressMode modes[3];
} FpvTextureSpec;

bool fpv_texture_spec_add(FpvTextureSpec *spec, FpvViewKind kind, const char *word, GError **error);

/* Sets the view's texture and handle from the buffer's type and shape, given its kind and start. */
bool fpv_texture_spec_apply(FpvView *view, const FpvTextureSpec *spec, const FpvArray *buffer,
                            GError **error);
