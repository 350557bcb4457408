/* IEEE 754 arithmetic on floats held as bits, in any float FpvType and any rounding mode.
 *
 * Bits are as in memory, zero-extended; padding is ignored and left clear. Nothing here reads or changes the
 * processor's rounding mode. An infinite or NaN result is the `infinity` or `nan` of the type's row, whatever
 * the operands' payloads. `flags` may be NULL; otherwise FPV_FLOAT_* bits are ORed into it. */
#pragma once

#include "num/type.h"

#include <stdint.h>
#include <string.h>

enum {
    FPV_FLOAT_INEXACT = 1,
    FPV_FLOAT_OVERFLOW = 2,
    FPV_FLOAT_TINY = 4,         /* the unrounded result is not zero, and is below the smallest normal */
    FPV_FLOAT_TINY_ROUNDED = 8, /* it is still below after rounding with an unbounded exponent */
};

typedef enum {
    FPV_CLASS_ZERO,
    FPV_CLASS_SUBNORMAL,
    FPV_CLASS_NORMAL,
    FPV_CLASS_INFINITE,
    FPV_CLASS_NAN
} FpvFloatClass;

static inline uint64_t fpv_double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double fpv_bits_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t fpv_float_sign_bit(FpvType type)
{
    return fpv_types[type].sign_bit;
}

static inline uint64_t fpv_float_nan(FpvType type)
{
    return fpv_types[type].nan;
}

/* Takes an infinity, or the NaN that stands in for one, to the largest number of its sign. */
static inline uint64_t fpv_float_saturate(FpvType type, uint64_t bits)
{
    const FpvTypeInfo *format = &fpv_types[type];
    return (bits & ~format->sign_bit) == format->infinity ? (bits & format->sign_bit) | format->largest
                                                          : bits;
}

FpvFloatClass fpv_float_classify(FpvType type, uint64_t bits);

/* The one rounding routine: rounds (significand + f) * 2^exponent, where f is 0 without `sticky` and
 * strictly between 0 and 1 with it. With `sticky`, the significand must be at least 2^precision. */
uint64_t fpv_float_round(FpvType type, bool negative, uint64_t significand, int exponent, bool sticky,
                         FpvRounding rounding, unsigned *flags);

/* Rounds (a + b) * 2^scale once, for finite a and b. */
uint64_t fpv_float_round_sum(FpvType type, double a, double b, int scale, FpvRounding rounding);

double fpv_float_to_double(FpvType type, uint64_t bits); /* exact */
uint64_t fpv_float_from_double(FpvType type, double value, FpvRounding rounding);
uint64_t fpv_float_convert(FpvType type, FpvType source_type, uint64_t a, FpvRounding rounding,
                           unsigned *flags);

/* To subtract, flip b's sign bit. */
uint64_t fpv_float_add(FpvType type, uint64_t a, uint64_t b, FpvRounding rounding, unsigned *flags);
uint64_t fpv_float_mul(FpvType type, uint64_t a, uint64_t b, FpvRounding rounding, unsigned *flags);
uint64_t fpv_float_fma(FpvType type, uint64_t a, uint64_t b, uint64_t c, FpvRounding rounding,
                       unsigned *flags);
uint64_t fpv_float_div(FpvType type, uint64_t a, uint64_t b, FpvRounding rounding, unsigned *flags);
uint64_t fpv_float_sqrt(FpvType type, uint64_t a, FpvRounding rounding, unsigned *flags);
uint64_t fpv_float_round_to_integral(FpvType type, uint64_t a, FpvRounding rounding);

/* Reads only as many low bits of `a` as `integer_type` has. */
uint64_t fpv_float_from_int(FpvType type, FpvType integer_type, uint64_t a, FpvRounding rounding,
                            unsigned *flags);
/* Saturates, and NaN gives 0. The result is sign-extended to 64 bits if `integer_type` is signed. */
uint64_t fpv_float_to_int(FpvType integer_type, FpvType type, uint64_t a, FpvRounding rounding);
