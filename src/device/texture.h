/* How a texture or a surface object lays texels over memory, and how a texture reads them. */
#pragma once

#include "base/error.h"
#include "num/type.h"

typedef enum {
    /* A CUDA array. Its allocation holds the texels row after row with no gaps, which is how the host reads
     * and writes them, whatever a GPU does with them meanwhile. */
    FPV_STORAGE_ARRAY,
    FPV_STORAGE_LINEAR,  /* for tex1Dfetch */
    FPV_STORAGE_PITCHED, /* rows in ordinary memory */
} FpvStorage;

/* Numbered as CUDA does. */
typedef enum { FPV_ADDRESS_WRAP, FPV_ADDRESS_CLAMP, FPV_ADDRESS_MIRROR, FPV_ADDRESS_BORDER } FpvAddressMode;

/* What CUDA asks of the start of linear and pitched texels, and of a pitch. */
enum { FPV_TEXTURE_ALIGN_BYTES = 512, FPV_PITCH_ALIGN_BYTES = 32 };

typedef struct {
    FpvStorage storage;
    FpvType type;       /* of a channel */
    unsigned channels;  /* 1, 2 or 4 */
    unsigned rank;      /* 1 to 3, not counting layers */
    size_t size[3];     /* in texels, x first; 1 from `rank` on */
    size_t layers;      /* 0 if it is not layered */
    size_t pitch_bytes; /* from one row to the next */

    /* A surface has none of these. */
    bool is_filtered;        /* linearly */
    bool is_normalised;      /* its coordinates run from 0 to 1 */
    bool reads_as_float;     /* integers are divided by their type's largest */
    FpvAddressMode modes[3]; /* the border is zero. Wrap and mirror act as clamp unless it is normalised. */
} FpvTexture;

static inline size_t fpv_texel_bytes(const FpvTexture *texture)
{
    return texture->channels * fpv_types[texture->type].size_bytes;
}

/* Its depth, or its layers. */
static inline size_t fpv_texture_planes(const FpvTexture *texture)
{
    return texture->layers ? texture->layers : texture->size[2];
}

/* From the first texel to the end of the last. */
static inline size_t fpv_texture_bytes(const FpvTexture *texture)
{
    return (fpv_texture_planes(texture) * texture->size[1] - 1) * texture->pitch_bytes +
           texture->size[0] * fpv_texel_bytes(texture);
}

/* Whether the two have the same texels, however they read them. */
bool fpv_texture_same_texels(const FpvTexture *a, const FpvTexture *b);

/* Refuses what CUDA would. The texels start `offset_bytes` into their allocation. */
bool fpv_texture_check(const FpvTexture *texture, bool is_surface, size_t offset_bytes, GError **error);
