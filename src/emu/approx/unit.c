#include "emu/approx/unit.h"

#include "emu/approx/tables.h"

#include <stdbool.h>

#define SIGN UINT32_C(0x80000000)
#define ONE_VALUE (INT64_C(1) << FPV_SEGMENT_VALUE_BITS)

enum { FRACTION_BITS = 23, FRACTION_MASK = (1 << FRACTION_BITS) - 1, F32_ONE = 0x3f800000 };

/* The two layouts of a 32-bit word that the unit reads and writes. */
typedef struct {
    int fraction_bits, bias;
} WordLayout;

static const WordLayout f32 = { FRACTION_BITS, 127 }, f64_high = { 20, 1023 };

typedef struct {
    uint32_t sign; /* in place */
    bool is_zero, is_infinite, is_nan;
    int exponent;      /* unbiased */
    uint32_t fraction; /* of 23 bits, whatever the format */
} UnitOperand;

static inline uint32_t infinity(WordLayout format)
{
    return (uint32_t)(2 * format.bias + 1) << format.fraction_bits;
}

static inline UnitOperand unpack(WordLayout format, uint32_t word)
{
    uint32_t magnitude = word & ~SIGN;
    return (UnitOperand){
        .sign = word & SIGN,
        .is_zero = magnitude >> format.fraction_bits == 0,
        .is_infinite = magnitude == infinity(format),
        .is_nan = magnitude > infinity(format),
        .exponent = (int)(magnitude >> format.fraction_bits) - format.bias,
        .fraction = magnitude << (FRACTION_BITS - format.fraction_bits) & FRACTION_MASK,
    };
}

/* value * 2^scale, truncated, for a value in the tables' units that is not negative. */
static inline uint32_t pack(WordLayout format, int64_t value, int scale)
{
    if (value == 0)
        return 0;
    int zeros = __builtin_clzll(value);
    int biased = 63 - zeros - FPV_SEGMENT_VALUE_BITS + scale + format.bias;
    if (biased <= 0 || biased > 2 * format.bias)
        return biased <= 0 ? 0 : infinity(format);
    uint64_t fraction = (uint64_t)value << zeros << 1;
    return (uint32_t)biased << format.fraction_bits | (uint32_t)(fraction >> (64 - format.fraction_bits));
}

/* offset^2 / 2^19 as the hardware has it, which never forms partial products below 2^19. Those of the
 * high 8 bits among themselves all remain, and those of the low 9 bits all go. */
static inline int64_t truncated_square(uint32_t offset)
{
    uint32_t high = offset >> 9, low = offset & 511, square = high * high >> 1;
#pragma GCC unroll 7
    for (int bit = 1; bit < 8; bit++)
        square += (high >> bit & 1) * (low >> (9 - bit));
    return square;
}

static inline int64_t interpolate(const FpvSegment *table, uint32_t position)
{
    const FpvSegment *segment = &table[position >> FPV_SEGMENT_OFFSET_BITS];
    uint32_t offset = position & ((1 << FPV_SEGMENT_OFFSET_BITS) - 1);
    return segment->constant + (int64_t)segment->linear * offset +
           segment->quadratic * truncated_square(offset);
}

/* floor(|x| * 2^fraction_bits) modulo 2^32. */
static inline uint32_t to_fixed_point(UnitOperand x, int fraction_bits)
{
    uint32_t significand = x.fraction | 1 << FRACTION_BITS;
    int shift = x.exponent + fraction_bits - FRACTION_BITS;
    if (shift <= -32 || shift >= 32)
        return 0;
    return shift < 0 ? significand >> -shift : significand << shift;
}

uint32_t fpv_unit_ex2(uint32_t word)
{
    UnitOperand x = unpack(f32, word);
    if (x.is_nan)
        return FPV_UNIT_NAN;
    if (x.exponent >= 7)
        return x.sign ? 0 : infinity(f32);
    uint32_t fixed = to_fixed_point(x, FRACTION_BITS), position = fixed & FRACTION_MASK;
    int whole = (int)(fixed >> FRACTION_BITS);
    /* A negative fraction is complemented without a carry. */
    if (x.sign && position)
        return pack(f32, interpolate(fpv_ex2_segments, position ^ FRACTION_MASK), -whole - 1);
    return pack(f32, interpolate(fpv_ex2_segments, position), x.sign ? -whole : whole);
}

uint32_t fpv_unit_lg2(uint32_t word)
{
    UnitOperand x = unpack(f32, word);
    if (x.is_zero)
        return SIGN | infinity(f32);
    if (x.is_nan || x.sign)
        return FPV_UNIT_NAN;
    if (x.is_infinite || word == F32_ONE)
        return x.is_infinite ? word : 0;
    /* The sum keeps 36 bits of fraction, and is negated without a carry. */
    const int64_t kept = ~((ONE_VALUE >> 36) - 1);
    int64_t sum = x.exponent * ONE_VALUE + interpolate(fpv_lg2_segments, x.fraction);
    return sum < 0 ? SIGN | pack(f32, ~sum & kept, 0) : pack(f32, sum & kept, 0);
}

static inline uint32_t reciprocal(WordLayout format, uint32_t word)
{
    UnitOperand x = unpack(format, word);
    if (x.is_nan)
        return FPV_UNIT_NAN;
    if (x.is_zero || x.is_infinite)
        return x.sign | (x.is_zero ? infinity(format) : 0);
    return x.sign | pack(format, interpolate(fpv_rcp_segments, x.fraction << 1), -x.exponent);
}

uint32_t fpv_unit_rcp(uint32_t word)
{
    return reciprocal(f32, word);
}

uint32_t fpv_unit_rcp_high(uint32_t word)
{
    return reciprocal(f64_high, word);
}

/* Where x / 4^n lies in [1, 4). */
static inline uint32_t root_position(UnitOperand x)
{
    return (uint32_t)(x.exponent & 1) << FRACTION_BITS | x.fraction;
}

static inline uint32_t reciprocal_root(WordLayout format, uint32_t word)
{
    UnitOperand x = unpack(format, word);
    if (x.is_zero)
        return x.sign | infinity(format);
    if (x.is_nan || x.sign)
        return FPV_UNIT_NAN;
    if (x.is_infinite)
        return 0;
    uint32_t position = root_position(x);
    return pack(format, position ? interpolate(fpv_rsqrt_segments, position) : ONE_VALUE, -(x.exponent >> 1));
}

uint32_t fpv_unit_rsqrt(uint32_t word)
{
    return reciprocal_root(f32, word);
}

uint32_t fpv_unit_rsqrt_high(uint32_t word)
{
    return reciprocal_root(f64_high, word);
}

uint32_t fpv_unit_sqrt(uint32_t word)
{
    UnitOperand x = unpack(f32, word);
    if (x.is_zero)
        return x.sign;
    if (x.is_nan || x.sign)
        return FPV_UNIT_NAN;
    return x.is_infinite ? word
                         : pack(f32, interpolate(fpv_sqrt_segments, root_position(x)), x.exponent >> 1);
}

/* The sine of |turns| plus whole quarters. Odd quarters read the table backwards. */
static inline uint32_t sine(UnitOperand turns, uint32_t quarters_ahead)
{
    if (turns.is_nan || turns.is_infinite)
        return FPV_UNIT_NAN;
    uint32_t angle = to_fixed_point(turns, FRACTION_BITS + 2);
    uint32_t quarter = (angle >> FRACTION_BITS) + quarters_ahead;
    int64_t value = interpolate(fpv_sin_segments, (quarter & 1 ? ~angle : angle) & FRACTION_MASK);
    return (quarter & 2 ? SIGN : 0) | pack(f32, value, 0);
}

uint32_t fpv_unit_sin(uint32_t turns)
{
    return sine(unpack(f32, turns), turns & SIGN ? 2 : 0);
}

uint32_t fpv_unit_cos(uint32_t turns)
{
    return sine(unpack(f32, turns), 1);
}

uint32_t fpv_unit_tanh(uint32_t word)
{
    /* From 2^-8 up. A binade has 2^segment_bits segments, and drops the bits that follow the offset. */
    static const struct {
        uint8_t first_segment, segment_bits;
    } binades[] = { { 0, 0 },  { 1, 0 },  { 2, 0 },  { 3, 1 },  { 5, 1 }, { 7, 2 },
                    { 11, 2 }, { 15, 2 }, { 19, 3 }, { 27, 4 }, { 43, 3 } };
    UnitOperand x = unpack(f32, word);
    if (x.is_nan)
        return FPV_UNIT_NAN;
    if (x.exponent < -8 || x.exponent >= 3)
        return x.exponent < 0 ? word : x.sign | F32_ONE;
    int binade = x.exponent + 8;
    uint32_t position =
        x.fraction >> (FRACTION_BITS - FPV_SEGMENT_OFFSET_BITS - binades[binade].segment_bits);
    return x.sign | pack(f32, interpolate(&fpv_tanh_segments[binades[binade].first_segment], position), 0);
}
