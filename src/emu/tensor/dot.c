/* Products are exact and left unnormalised. All terms are cut, toward zero, 25 bits below the largest
 * exponent among them, and then added exactly. An f32 sum is cut again; an f16 sum is rounded to nearest.
 * Overflow gives an infinity either way, and a zero is never negative. */
#include "emu/ops/gpu_float.h"
#include "emu/tensor/tensor.h"

#include <math.h>

enum { KEPT_FRACTION_BITS = 25, EXPONENT_OF_ZERO = -1000, LOWEST_ALIGNMENT = -133 };

FpvTerm fpv_term_of(FpvType type, uint64_t bits)
{
    const double value = fpv_float_to_double(type, bits);
    const int exponent = (int)(fpv_double_bits(value) >> 52 & 0x7ff) - 1023;
    return (FpvTerm){ value, value == 0 ? EXPONENT_OF_ZERO : MAX(exponent, fpv_types[type].min_exponent) };
}

uint64_t fpv_tensor_dot(FpvType result_type, const FpvTerm *a, const FpvTerm *b, unsigned count, FpvTerm c)
{
    int top = MAX(c.exponent, LOWEST_ALIGNMENT);
    double rough = c.value; /* finite unless an operand is not */
    for (unsigned index = 0; index < count; index++) {
        top = MAX(top, a[index].exponent + b[index].exponent);
        rough += a[index].value * b[index].value;
    }
    if (!isfinite(rough))
        return isnan(rough) ? fpv_gpu_nan(result_type)
                            : fpv_float_from_double(result_type, rough, FPV_ROUND_NEAREST);

    /* Doubles hold each product and its scaling exactly, and the cast cuts toward zero. */
    const double scale = fpv_bits_double((uint64_t)(1023 + KEPT_FRACTION_BITS - top) << 52);
    int64_t sum = (int64_t)(c.value * scale);
    for (unsigned index = 0; index < count; index++)
        sum += (int64_t)(a[index].value * b[index].value * scale);
    unsigned flags = 0;
    const uint64_t bits =
        fpv_float_round(result_type, sum < 0, (uint64_t)ABS(sum), top - KEPT_FRACTION_BITS, false,
                        result_type == FPV_F16 ? FPV_ROUND_NEAREST : FPV_ROUND_ZERO, &flags);
    const uint64_t sign = bits & fpv_float_sign_bit(result_type);
    if (flags & FPV_FLOAT_OVERFLOW)
        return sign | fpv_types[result_type].infinity;
    return bits == sign ? 0 : bits;
}
