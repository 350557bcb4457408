/* Each operation takes its operands apart, forms the exact result or one with a sticky bit, and hands it
 * to fpv_float_round. */
#include "num/float.h"

#include "num/integer.h"

#include <math.h>

typedef unsigned __int128 Wide;

/* A finite value is significand * 2^exponent, with its sign apart. */
typedef struct {
    Wide significand;
    int exponent;
    bool negative, is_infinite, is_nan;
} Parts;

static inline uint64_t with_sign(FpvType type, bool negative, uint64_t magnitude)
{
    return (fpv_float_sign_bit(type) & -(uint64_t)negative) | magnitude;
}

static inline Parts unpack(FpvType type, uint64_t bits)
{
    const FpvTypeInfo *format = &fpv_types[type];
    int fraction_bits = format->precision - 1;
    uint64_t magnitude = (bits & (format->sign_bit - 1)) >> format->padding_bits;
    uint64_t padded = magnitude << format->padding_bits, biased = magnitude >> fraction_bits;
    uint64_t binades_above_subnormal = biased - (biased != 0);
    bool is_infinite = padded == format->infinity && format->specials == FPV_SPECIALS_IEEE;
    return (Parts){
        .significand = magnitude - (binades_above_subnormal << fraction_bits),
        .exponent = (int)binades_above_subnormal + format->min_exponent - fraction_bits,
        .negative = (bits & format->sign_bit) != 0,
        .is_infinite = is_infinite,
        .is_nan = padded > format->largest && !is_infinite,
    };
}

static inline bool is_zero(Parts x)
{
    return x.significand == 0;
}

FpvFloatClass fpv_float_classify(FpvType type, uint64_t bits)
{
    Parts x = unpack(type, bits);
    if (x.is_nan || x.is_infinite)
        return x.is_nan ? FPV_CLASS_NAN : FPV_CLASS_INFINITE;
    if (is_zero(x))
        return FPV_CLASS_ZERO;
    return x.significand >> (fpv_types[type].precision - 1) ? FPV_CLASS_NORMAL : FPV_CLASS_SUBNORMAL;
}

/* `rest` is the part that was dropped, as a fraction of 2^64. */
static inline bool rounds_away(uint64_t kept, uint64_t rest, bool negative, FpvRounding rounding)
{
    const uint64_t half = UINT64_C(1) << 63;
    switch (rounding) {
    case FPV_ROUND_NEAREST: return rest > half - (kept & 1);
    case FPV_ROUND_NEAREST_AWAY: return rest >= half;
    case FPV_ROUND_DOWN: return negative & (rest != 0);
    case FPV_ROUND_UP: return !negative & (rest != 0);
    default: return false;
    }
}

/* Rounds magnitude / 2^dropped to an integer, for dropped > 0. */
static inline uint64_t shift_and_round(bool *inexact, uint64_t magnitude, int dropped, bool negative,
                                       FpvRounding rounding)
{
    uint64_t kept = dropped < 64 ? magnitude >> dropped : 0;
    uint64_t rest = dropped <= 64 ? magnitude << (64 - dropped) : magnitude != 0;
    *inexact = rest != 0;
    return kept + rounds_away(kept, rest, negative, rounding);
}

static unsigned tininess(const FpvTypeInfo *format, uint64_t normalised, int binade, bool negative,
                         FpvRounding rounding)
{
    bool inexact;
    uint64_t unbounded = shift_and_round(&inexact, normalised, 64 - format->precision, negative, rounding);
    bool reaches_normal = binade + (int)(unbounded >> format->precision) == format->min_exponent;
    return FPV_FLOAT_TINY | (reaches_normal ? 0 : FPV_FLOAT_TINY_ROUNDED);
}

static uint64_t overflow(FpvType type, bool negative, FpvRounding rounding, unsigned *flags)
{
    if (flags)
        *flags |= FPV_FLOAT_OVERFLOW | FPV_FLOAT_INEXACT;
    bool is_outward = rounds_away(0, UINT64_MAX, negative, rounding);
    return with_sign(type, negative, is_outward ? fpv_types[type].infinity : fpv_types[type].largest);
}

uint64_t fpv_float_round(FpvType type, bool negative, uint64_t significand, int exponent, bool sticky,
                         FpvRounding rounding, unsigned *flags)
{
    if (significand == 0)
        return with_sign(type, negative, 0);
    const FpvTypeInfo *format = &fpv_types[type];
    int leading_zeros = __builtin_clzll(significand), binade = exponent + 63 - leading_zeros;
    if (binade > format->max_exponent)
        return overflow(type, negative, rounding, flags);

    uint64_t normalised = significand << leading_zeros | sticky;
    int lost_bits = binade < format->min_exponent ? format->min_exponent - binade : 0;
    bool inexact;
    uint64_t kept =
        shift_and_round(&inexact, normalised, 64 - format->precision + lost_bits, negative, rounding);
    /* The hidden bit, and any carry out of it, adds itself to the exponent field. */
    uint64_t binades_above_subnormal = (uint64_t)(binade + lost_bits - format->min_exponent);
    uint64_t magnitude = ((binades_above_subnormal << (format->precision - 1)) + kept)
                         << format->padding_bits;
    if (magnitude > format->largest)
        return overflow(type, negative, rounding, flags);
    if (flags) {
        *flags |= inexact ? FPV_FLOAT_INEXACT : 0;
        *flags |= lost_bits ? tininess(format, normalised, binade, negative, rounding) : 0;
    }
    return with_sign(type, negative, magnitude);
}

static inline uint64_t pack(FpvType type, Parts x, FpvRounding rounding, unsigned *flags)
{
    if (x.is_nan)
        return fpv_float_nan(type);
    if (x.is_infinite)
        return with_sign(type, x.negative, fpv_types[type].infinity);
    uint64_t high = (uint64_t)(x.significand >> 64), low = (uint64_t)x.significand;
    if (high == 0)
        return fpv_float_round(type, x.negative, low, x.exponent, false, rounding, flags);
    int spare = __builtin_clzll(high);
    Wide aligned = x.significand << spare;
    return fpv_float_round(type, x.negative, (uint64_t)(aligned >> 64), x.exponent + 64 - spare,
                           (uint64_t)aligned != 0, rounding, flags);
}

/* The same value, not zero, with its leading one at bit `top`, which is no lower than it was. */
static inline Parts normalise(Parts x, int top)
{
    uint64_t high = (uint64_t)(x.significand >> 64);
    int leading = high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll((uint64_t)x.significand);
    x.significand <<= top - leading;
    x.exponent -= top - leading;
    return x;
}

static inline Parts product(Parts a, Parts b)
{
    return (Parts){
        .significand = (Wide)(uint64_t)a.significand * (uint64_t)b.significand,
        .exponent = a.exponent + b.exponent,
        .negative = a.negative != b.negative,
        .is_infinite = a.is_infinite || b.is_infinite,
        .is_nan = a.is_nan || b.is_nan || (a.is_infinite && is_zero(b)) || (b.is_infinite && is_zero(a)),
    };
}

/* The signed significand at a larger exponent, with a last bit that is set if any were shifted out. */
static inline Wide align(Parts x, int exponent)
{
    int shift = exponent - x.exponent < 127 ? exponent - x.exponent : 127;
    Wide kept = x.significand >> shift, sign = -(Wide)x.negative;
    return ((kept | (kept << shift != x.significand)) ^ sign) - sign;
}

/* Operands have at most 106 bits, so at bit 125 they end in 20 zeros. Bits are lost only in a longer
 * shift, after which at most one bit cancels: the sticky bit stays far below the rounding position.
 * Signs and sizes are data that no branch predicts, so there are none on them. */
static inline Parts sum_of_nonzero(Parts a, Parts b, FpvRounding rounding)
{
    a = normalise(a, 125);
    b = normalise(b, 125);
    int exponent = a.exponent > b.exponent ? a.exponent : b.exponent;
    Wide total = align(a, exponent) + align(b, exponent), sign = -(total >> 127);
    return (Parts){ .significand = (total ^ sign) - sign,
                    .exponent = exponent,
                    .negative = total == 0 ? rounding == FPV_ROUND_DOWN : sign != 0 };
}

static inline Parts sum(Parts a, Parts b, FpvRounding rounding)
{
    if (a.is_nan || b.is_nan || (a.is_infinite && b.is_infinite && a.negative != b.negative))
        return (Parts){ .is_nan = true };
    if (is_zero(a) && is_zero(b) && a.negative != b.negative)
        return (Parts){ .negative = rounding == FPV_ROUND_DOWN };
    if (a.is_infinite || is_zero(b))
        return a;
    if (b.is_infinite || is_zero(a))
        return b;
    return sum_of_nonzero(a, b, rounding);
}

uint64_t fpv_float_round_sum(FpvType type, double a, double b, int scale, FpvRounding rounding)
{
    Parts total = sum(unpack(FPV_F64, fpv_double_bits(a)), unpack(FPV_F64, fpv_double_bits(b)), rounding);
    total.exponent += scale;
    return pack(type, total, rounding, NULL);
}

uint64_t fpv_float_convert(FpvType type, FpvType source_type, uint64_t a, FpvRounding rounding,
                           unsigned *flags)
{
    return pack(type, unpack(source_type, a), rounding, flags);
}

double fpv_float_to_double(FpvType type, uint64_t bits)
{
    if (type == FPV_F64)
        return fpv_bits_double(bits);
    Parts x = unpack(type, bits);
    if (x.is_nan)
        return NAN;
    double unit = fpv_bits_double((uint64_t)(x.exponent + 1023) << 52);
    double magnitude = x.is_infinite ? INFINITY : (double)(int32_t)x.significand * unit;
    return fpv_bits_double(fpv_double_bits(magnitude) | (uint64_t)x.negative << 63);
}

uint64_t fpv_float_from_double(FpvType type, double value, FpvRounding rounding)
{
    return fpv_float_convert(type, FPV_F64, fpv_double_bits(value), rounding, NULL);
}

__attribute__((flatten)) uint64_t fpv_float_add(FpvType type, uint64_t a, uint64_t b, FpvRounding rounding,
                                                unsigned *flags)
{
    return pack(type, sum(unpack(type, a), unpack(type, b), rounding), rounding, flags);
}

uint64_t fpv_float_mul(FpvType type, uint64_t a, uint64_t b, FpvRounding rounding, unsigned *flags)
{
    return pack(type, product(unpack(type, a), unpack(type, b)), rounding, flags);
}

__attribute__((flatten)) uint64_t fpv_float_fma(FpvType type, uint64_t a, uint64_t b, uint64_t c,
                                                FpvRounding rounding, unsigned *flags)
{
    Parts total = sum(product(unpack(type, a), unpack(type, b)), unpack(type, c), rounding);
    return pack(type, total, rounding, flags);
}

uint64_t fpv_float_div(FpvType type, uint64_t a, uint64_t b, FpvRounding rounding, unsigned *flags)
{
    Parts x = unpack(type, a), y = unpack(type, b);
    bool negative = x.negative != y.negative;
    if (x.is_nan || y.is_nan || (x.is_infinite && y.is_infinite) || (is_zero(x) && is_zero(y)))
        return fpv_float_nan(type);
    if (x.is_infinite || is_zero(y))
        return with_sign(type, negative, fpv_types[type].infinity);
    if (y.is_infinite || is_zero(x))
        return with_sign(type, negative, 0);
    x = normalise(x, 126);
    y = normalise(y, 63);
    uint64_t quotient = (uint64_t)(x.significand / y.significand); /* above 2^62 */
    bool sticky = quotient * y.significand != x.significand;
    return fpv_float_round(type, negative, quotient, x.exponent - y.exponent, sticky, rounding, flags);
}

/* floor(sqrt(n)), for n from 2^118 to 2^120. The estimate has 50 good bits in any rounding mode, and a
 * Newton step from it lands on the answer or one above. */
static uint64_t integer_root(Wide n)
{
    uint64_t root = (uint64_t)(sqrt((double)(uint64_t)(n >> 58)) * 0x1p29);
    root = (root + (uint64_t)(n / root)) / 2;
    return root - ((Wide)root * root > n);
}

uint64_t fpv_float_sqrt(FpvType type, uint64_t a, FpvRounding rounding, unsigned *flags)
{
    Parts x = unpack(type, a);
    if (x.negative && !is_zero(x))
        return fpv_float_nan(type);
    if (x.is_nan || x.is_infinite || is_zero(x))
        return pack(type, x, rounding, flags);
    x = normalise(x, 118);
    if (x.exponent % 2 != 0)
        x = normalise(x, 119);
    uint64_t root = integer_root(x.significand);
    return fpv_float_round(type, false, root, x.exponent / 2, (Wide)root * root != x.significand, rounding,
                           flags);
}

static inline Parts integral(Parts x, FpvRounding rounding)
{
    if (x.exponent < 0) {
        bool inexact;
        x.significand = shift_and_round(&inexact, (uint64_t)x.significand, -x.exponent, x.negative, rounding);
        x.exponent = 0;
    }
    return x;
}

uint64_t fpv_float_round_to_integral(FpvType type, uint64_t a, FpvRounding rounding)
{
    return pack(type, integral(unpack(type, a), rounding), rounding, NULL);
}

uint64_t fpv_float_from_int(FpvType type, FpvType integer_type, uint64_t a, FpvRounding rounding,
                            unsigned *flags)
{
    uint64_t value = fpv_integer_extend(integer_type, a);
    bool negative = fpv_types[integer_type].is_signed && (int64_t)value < 0;
    return fpv_float_round(type, negative, negative ? -value : value, 0, false, rounding, flags);
}

uint64_t fpv_float_to_int(FpvType integer_type, FpvType type, uint64_t a, FpvRounding rounding)
{
    Parts x = integral(unpack(type, a), rounding);
    if (x.is_nan)
        return 0;
    uint64_t limit = fpv_integer_limit(integer_type, x.negative);
    bool saturates = x.is_infinite || x.exponent >= 64 || x.significand << x.exponent > limit;
    uint64_t magnitude = saturates ? limit : (uint64_t)x.significand << x.exponent;
    return x.negative ? -magnitude : magnitude;
}
