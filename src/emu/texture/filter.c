#include "emu/texture/filter.h"

#include "num/float.h"

#include <float.h>
#include <math.h>

enum {
    WEIGHT_BITS = 8,
    ONE = 1 << WEIGHT_BITS,
    HALF = ONE / 2,
    GUARD_BITS = 4,    /* that a texel keeps below the last bit of the largest in its plane */
    EXPONENT_STEP = 4, /* the sums of two planes are aligned by multiples of this */
    PLANE_TAPS = 4,
    FEWEST_BITS = 21, /* of a normalised coordinate */
    MOST_BITS = 23,
    F32_NAN = 0x7fffffff,
    F16_NAN = 0x7fffe000, /* as an f32 */
};

double fpv_coordinate_in_range(double coordinate)
{
    return isnan(coordinate) ? 0 : CLAMP(coordinate, -FPV_COORDINATE_LIMIT, FPV_COORDINATE_LIMIT);
}

static FpvAddressMode mode_of(const FpvTexture *texture, unsigned axis)
{
    const FpvAddressMode mode = texture->modes[axis];
    return texture->is_normalised || mode == FPV_ADDRESS_BORDER ? mode : FPV_ADDRESS_CLAMP;
}

int32_t fpv_address_texel(const FpvTexture *texture, unsigned axis, int64_t index)
{
    const int64_t size = (int64_t)texture->size[axis];
    if (index >= 0 && index < size)
        return (int32_t)index;
    const int64_t turn = (index % (2 * size) + 2 * size) % (2 * size);
    switch (mode_of(texture, axis)) {
    case FPV_ADDRESS_WRAP: return (int32_t)(turn % size);
    case FPV_ADDRESS_MIRROR: return (int32_t)(turn < size ? turn : 2 * size - 1 - turn);
    case FPV_ADDRESS_BORDER: return FPV_BORDER_TEXEL;
    default: return index < 0 ? 0 : (int32_t)size - 1;
    }
}

/* The bits that a normalised coordinate keeps after its point. Long textures get more. */
static int normalised_bits(const FpvTexture *texture, unsigned axis)
{
    const size_t longest = MAX(MAX(texture->size[0], texture->size[1]), texture->size[2]);
    if (axis == 2)
        return FEWEST_BITS + (texture->size[2] >= 1 << 13);
    return FEWEST_BITS + (longest > 1 << 13) + (longest > (texture->layers ? 1 << 14 : 1 << 16));
}

/* Whether every such texture has been seen to keep those bits. */
static bool is_measured(const FpvTexture *texture)
{
    return (texture->rank < 3 && !texture->layers) || (texture->size[2] <= 16 && texture->layers <= 5 &&
                                                       MAX(texture->size[0], texture->size[1]) <= 1 << 13);
}

/* The texel, or for a filter the 256ths from the first texel's centre. Each product is exact. */
static int64_t fixed_position(const FpvTexture *texture, unsigned axis, double coordinate, int bits,
                              FpvLookup how)
{
    const double scale = 1 << bits;
    const double position =
        texture->is_normalised ? floor(coordinate * scale) / scale * (double)texture->size[axis] : coordinate;
    return how == FPV_LOOKUP_POINT ? (int64_t)floor(position)
                                   : (((int64_t)floor(2 * ONE * position) + 1) >> 1) - HALF;
}

FpvAxisSample fpv_sample_axis(const FpvTexture *texture, unsigned axis, uint32_t bits, FpvLookup how)
{
    const double given = fpv_float_to_double(FPV_F32, bits);
    const double coordinate = fabs(given) < FLT_MIN ? 0 : fpv_coordinate_in_range(given);
    int64_t fixed = fixed_position(texture, axis, coordinate, normalised_bits(texture, axis), how);
    const bool is_guess =
        !is_measured(texture) && fixed_position(texture, axis, coordinate, FEWEST_BITS, how) !=
                                     fixed_position(texture, axis, coordinate, MOST_BITS, how);
    if (how == FPV_LOOKUP_POINT) {
        const int32_t texel = fpv_address_texel(texture, axis, fixed);
        return (FpvAxisSample){ { texel, texel }, 0, is_guess };
    }
    if (how == FPV_LOOKUP_LINEAR && mode_of(texture, axis) == FPV_ADDRESS_CLAMP)
        fixed = CLAMP(fixed, 0, ONE * ((int64_t)texture->size[axis] - 1));
    return (FpvAxisSample){ { fpv_address_texel(texture, axis, fixed >> WEIGHT_BITS),
                              fpv_address_texel(texture, axis, (fixed >> WEIGHT_BITS) + 1) },
                            (unsigned)(fixed & (ONE - 1)),
                            is_guess };
}

unsigned fpv_live_taps(const unsigned fractions[3])
{
    return (fractions[0] ? 0xff : 0x55) & (fractions[1] ? 0xff : 0x33) & (fractions[2] ? 0xff : 0x0f);
}

/* 256 is split by z, each part by x, and each of those by y, so the weights are whole and add up to it. */
static void weigh(int64_t weights[FPV_TAPS], const unsigned fractions[3])
{
    for (int64_t *plane = weights; plane < weights + FPV_TAPS; plane += PLANE_TAPS) {
        const unsigned whole = plane == weights ? ONE - fractions[2] : fractions[2];
        const unsigned right = (whole * fractions[0] + HALF) >> WEIGHT_BITS, left = whole - right;
        plane[3] = (right * fractions[1] + HALF) >> WEIGHT_BITS;
        plane[2] = (left * fractions[1] + HALF - 1) >> WEIGHT_BITS;
        plane[1] = right - plane[3];
        plane[0] = left - plane[2];
    }
}

static uint32_t normalised(int64_t value, int32_t unit)
{
    return (uint32_t)fpv_float_from_double(FPV_F32, (double)MAX(value, -unit) / unit, FPV_ROUND_NEAREST);
}

/* The result is a normalised integer of 16 bits. Bytes are stretched to that after they are summed. */
static uint32_t filter_integers(FpvType type, const uint32_t texels[FPV_TAPS],
                                const int64_t weights[FPV_TAPS])
{
    int64_t sum = 0;
    for (unsigned tap = 0; tap < FPV_TAPS; tap++)
        sum += weights[tap] * (int32_t)texels[tap];
    const int64_t stretched = type == FPV_I8   ? sum + (((sum >> 4) * 257 + 1024) >> 11)
                              : type == FPV_U8 ? (sum * 257 + HALF) >> WEIGHT_BITS
                                               : (sum + HALF) >> WEIGHT_BITS;
    return normalised(stretched, fpv_texel_unit(fpv_types[type].is_signed ? FPV_I16 : FPV_U16));
}

/* total * 2^unit */
typedef struct {
    int64_t total;
    int unit;
} PlaneSum;

/* Texels are cut toward zero to a few bits more than the largest has, of those with a weight. */
static PlaneSum sum_plane(const FpvTypeInfo *format, const double values[], const int64_t weights[])
{
    int exponent = format->min_exponent;
    for (unsigned tap = 0; tap < PLANE_TAPS; tap++)
        if (weights[tap] && values[tap] != 0)
            exponent = MAX(exponent, ilogb(values[tap]));
    const int unit = exponent + 1 - format->precision - GUARD_BITS;
    const double scale = ldexp(1, -unit);
    int64_t total = 0;
    for (unsigned tap = 0; tap < PLANE_TAPS; tap++)
        total += weights[tap] ? weights[tap] * (int64_t)(values[tap] * scale) : 0;
    return (PlaneSum){ total, unit - WEIGHT_BITS };
}

/* The larger plane loses nothing, and the other is rounded down. */
static double sum_planes(const FpvTypeInfo *format, const double values[], const int64_t weights[])
{
    const PlaneSum planes[] = { sum_plane(format, values, weights),
                                sum_plane(format, values + PLANE_TAPS, weights + PLANE_TAPS) };
    const int larger = MAX(planes[0].unit, planes[1].unit);
    const int unit = larger - ((larger + format->precision + 2) & (EXPONENT_STEP - 1));
    int64_t total = 0;
    for (const PlaneSum *plane = planes; plane < planes + G_N_ELEMENTS(planes); plane++)
        total += plane->unit >= unit ? plane->total * (1 << (plane->unit - unit))
                                     : plane->total >> MIN(unit - plane->unit, 63);
    return ldexp((double)total, unit);
}

static double flushed(FpvType type, uint64_t bits)
{
    const double value = fpv_float_to_double(type, bits);
    return type == FPV_F32 && fabs(value) < FLT_MIN ? copysign(0, value) : value;
}

/* The result has the texels' own format. */
static uint32_t filter_floats(FpvType type, const uint32_t texels[FPV_TAPS], const int64_t weights[FPV_TAPS],
                              unsigned live)
{
    double values[FPV_TAPS] = { 0 }, result = 0;
    bool is_minus_zero = true;
    for (unsigned tap = 0; tap < FPV_TAPS; tap++) {
        if (!(live >> tap & 1))
            continue;
        values[tap] = flushed(type, texels[tap]);
        is_minus_zero &= values[tap] == 0 && signbit(values[tap]);
        result += isfinite(values[tap]) ? 0 : values[tap];
    }
    if (isnan(result))
        return type == FPV_F32 ? F32_NAN : F16_NAN;
    if (result == 0)
        result = is_minus_zero ? -0.0 : sum_planes(&fpv_types[type], values, weights);
    result = flushed(type, fpv_float_from_double(type, result, FPV_ROUND_NEAREST_AWAY));
    return (uint32_t)fpv_float_from_double(FPV_F32, result, FPV_ROUND_NEAREST);
}

uint32_t fpv_filter(FpvType type, const uint32_t texels[FPV_TAPS], const unsigned fractions[3])
{
    int64_t weights[FPV_TAPS];
    weigh(weights, fractions);
    return fpv_types[type].is_float ? filter_floats(type, texels, weights, fpv_live_taps(fractions))
                                    : filter_integers(type, texels, weights);
}

uint32_t fpv_convert_texel(const FpvTexture *texture, uint32_t texel)
{
    if (texture->reads_as_float)
        return normalised((int32_t)texel, fpv_texel_unit(texture->type));
    if (texture->type != FPV_F16)
        return texel;
    if (fpv_float_classify(FPV_F16, texel) == FPV_CLASS_NAN) /* it keeps its sign and payload */
        return (texel & 0x8000) << 16 | 0x7f800000 | (texel & 0x3ff) << 13;
    return (uint32_t)fpv_float_convert(FPV_F32, FPV_F16, texel, FPV_ROUND_NEAREST, &(unsigned){ 0 });
}
