/* The arithmetic of a texture unit, as measured on Hopper: see doc/textures.md. */
#pragma once

#include "device/texture.h"

/* A tap is one of the texels around a point. Bit 0 of its number says that it is the further one in x, bit 1
 * in y, and bit 2 in z. */
enum { FPV_TAPS = 8, FPV_BORDER_TEXEL = -1 };

/* Along one axis: the two texels around a coordinate, and how far it is toward the second, in 256ths. */
typedef struct {
    int32_t texels[2];
    unsigned fraction;
    bool is_guess; /* it depends on what has not been measured */
} FpvAxisSample;

/* Past this every f32 is an even whole number, and so reads as the limit does. A NaN reads as 0. */
#define FPV_COORDINATE_LIMIT 0x1p30

double fpv_coordinate_in_range(double coordinate);

/* The texel that an index stands for under the axis's address mode. */
int32_t fpv_address_texel(const FpvTexture *texture, unsigned axis, int64_t index);

typedef enum { FPV_LOOKUP_POINT, FPV_LOOKUP_LINEAR, FPV_LOOKUP_GATHER } FpvLookup;

/* At an f32 coordinate. A point sample has the one texel twice, and no fraction. */
FpvAxisSample fpv_sample_axis(const FpvTexture *texture, unsigned axis, uint32_t bits, FpvLookup how);

/* The taps that take part, a bit for each. Their weights may still round to 0. */
unsigned fpv_live_taps(const unsigned fractions[3]);

/* The bits of the f32 that the filter makes. Texels are as loaded, with a signed integer's sign extended. */
uint32_t fpv_filter(FpvType type, const uint32_t texels[FPV_TAPS], const unsigned fractions[3]);

/* What a point sample gives for a texel. */
uint32_t fpv_convert_texel(const FpvTexture *texture, uint32_t texel);

/* The integer that reads as 1.0. */
static inline int32_t fpv_texel_unit(FpvType type)
{
    return (1 << (fpv_type_bits(type) - fpv_types[type].is_signed)) - 1;
}
