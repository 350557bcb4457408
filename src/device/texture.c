#include "device/texture.h"

#include <string.h>

bool fpv_texture_same_texels(const FpvTexture *a, const FpvTexture *b)
{
    return a->type == b->type && a->channels == b->channels && a->rank == b->rank && a->layers == b->layers &&
           a->pitch_bytes == b->pitch_bytes && memcmp(a->size, b->size, sizeof a->size) == 0;
}

static bool check_format(const FpvTexture *texture, GError **error)
{
    const FpvTypeInfo *type = &fpv_types[texture->type];
    if (type->is_float ? texture->type != FPV_F32 && texture->type != FPV_F16 : type->size_bytes > 4)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "texels cannot be %s: they are f32, f16, or integers of up to 32 bits", type->name);
    if (texture->channels != 1 && texture->channels != 2 && texture->channels != 4)
        return fpv_fail(error, FPV_ERROR_INPUT, "a texel has 1, 2 or 4 channels, not %u", texture->channels);
    if (texture->reads_as_float && (type->is_float || type->size_bytes > 2))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "only 8-bit and 16-bit integers can be read as normalised floats, not %s",
                        type->name);
    if (texture->is_filtered && !type->is_float && !texture->reads_as_float)
        return fpv_fail(error, FPV_ERROR_INPUT, "integers can be filtered only if they are read as floats");
    return true;
}

/* An H100's limits. */
static size_t most_texels(const FpvTexture *texture, bool is_surface, unsigned axis)
{
    if (texture->storage == FPV_STORAGE_LINEAR)
        return (size_t)1 << 28;
    if (texture->rank == 3)
        return 16384;
    if (texture->layers || (is_surface && texture->rank == 1))
        return 32768;
    return axis == 0 ? 131072 : texture->storage == FPV_STORAGE_PITCHED ? 65000 : 65536;
}

static bool check_shape(const FpvTexture *texture, bool is_surface, GError **error)
{
    enum { MOST_LAYERS = 2048 };
    if (texture->storage == FPV_STORAGE_LINEAR && (texture->rank != 1 || texture->layers))
        return fpv_fail(error, FPV_ERROR_INPUT, "linear memory has one dimension");
    if (texture->storage == FPV_STORAGE_PITCHED && (texture->rank != 2 || texture->layers))
        return fpv_fail(error, FPV_ERROR_INPUT, "pitched memory has two dimensions");
    if (texture->rank < 1 || texture->rank + (texture->layers > 0) > 3)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "an array has 1 to 3 dimensions besides its channels, or 1 or 2 and layers");
    if (texture->layers > MOST_LAYERS)
        return fpv_fail(error, FPV_ERROR_INPUT, "it has %zu layers, and CUDA allows %d", texture->layers,
                        MOST_LAYERS);
    for (unsigned axis = 0; axis < 3; axis++) {
        const size_t most = axis < texture->rank ? most_texels(texture, is_surface, axis) : 1;
        if (texture->size[axis] < 1 || texture->size[axis] > most)
            return fpv_fail(error, FPV_ERROR_INPUT, "it has %zu texels in %c, and CUDA allows 1 to %zu",
                            texture->size[axis], "xyz"[axis], most);
    }
    return true;
}

static bool check_memory(const FpvTexture *texture, size_t offset_bytes, GError **error)
{
    const size_t row_bytes = texture->size[0] * fpv_texel_bytes(texture);
    if (texture->storage != FPV_STORAGE_PITCHED && texture->pitch_bytes != row_bytes)
        return fpv_fail(error, FPV_ERROR_INPUT, "only pitched memory has gaps between its rows");
    if (texture->pitch_bytes < row_bytes)
        return fpv_fail(error, FPV_ERROR_INPUT, "a row of %zu bytes is longer than its pitch of %zu",
                        row_bytes, texture->pitch_bytes);
    if (texture->storage == FPV_STORAGE_PITCHED && texture->pitch_bytes % FPV_PITCH_ALIGN_BYTES)
        return fpv_fail(error, FPV_ERROR_INPUT, "its pitch is %zu bytes, and CUDA needs a multiple of %d",
                        texture->pitch_bytes, FPV_PITCH_ALIGN_BYTES);
    if (offset_bytes && texture->storage == FPV_STORAGE_ARRAY)
        return fpv_fail(error, FPV_ERROR_INPUT, "an array starts where its buffer does");
    if (offset_bytes % FPV_TEXTURE_ALIGN_BYTES)
        return fpv_fail(error, FPV_ERROR_INPUT, "it starts at byte %zu, and CUDA needs a multiple of %d",
                        offset_bytes, FPV_TEXTURE_ALIGN_BYTES);
    return true;
}

bool fpv_texture_check(const FpvTexture *texture, bool is_surface, size_t offset_bytes, GError **error)
{
    if (is_surface && texture->storage != FPV_STORAGE_ARRAY)
        return fpv_fail(error, FPV_ERROR_INPUT, "a surface must lie over an array");
    return check_format(texture, error) && check_shape(texture, is_surface, error) &&
           check_memory(texture, offset_bytes, error);
}
