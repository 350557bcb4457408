/* Vector handlers for what the host has no instruction for: f16 and bf16, and the clamp and the fma rounded
 * down that are in every expf. They work in doubles, and leave infinities and NaNs to the general handlers.
 */
#include "emu/ops/gpu_float.h"
#include "emu/ops/vector.h"

#include <float.h>
#include <math.h>

enum { UNUSUAL = 0x7fffffff }; /* no ordinary result: a NaN as f32, and as a pair of either kind of half */

/* An f16's infinities and NaNs all become NaN. */
FPV_INLINE float widened(FpvType type, uint32_t bits)
{
    if (type == FPV_BF16)
        return fpv_bits_single(bits << 16);
    const uint32_t is_special = -(uint32_t)((bits & 0x7c00) == 0x7c00);
    return fpv_bits_single((bits & 0x8000) << 16 | (bits & 0x7fff) << 13 | is_special) * 0x1p112F;
}

/* Adding 2^52 ULPs of the type rounds to it, ties to even. Overflow counts as unusual too. */
FPV_INLINE uint32_t narrowed(FpvType type, double value)
{
    const bool is_f16 = type == FPV_F16;
    const uint64_t binade = fpv_double_bits(value) & UINT64_C(0x7ff0000000000000);
    const double shifter = fpv_bits_double(MAX(binade, fpv_double_bits(is_f16 ? 0x1p-14 : 0x1p-126))) *
                           (is_f16 ? 0x1p42 : 0x1p45);
    const double rounded = (fabs(value) + shifter) - shifter;
    const uint32_t sign = (uint32_t)(fpv_double_bits(value) >> 48) & 0x8000;
    const uint32_t bits =
        is_f16 ? fpv_single_bits((float)(rounded * 0x1p-112)) >> 13 : fpv_single_bits((float)rounded) >> 16;
    return bits < (is_f16 ? 0x7c00 : 0x7f80) ? sign | bits : UNUSUAL;
}

/* a b + c, for floats, whose product is exact in a double. An inexact sum gets an odd last bit, on the side
 * of the true one, so that rounding it again to 51 bits or fewer is as rounding once. */
FPV_INLINE double fused_to_odd(double a, double b, double c)
{
    const double product = a * b, sum = product + c, part = sum - product;
    const double error = (product - (sum - part)) + (c - part);
    const uint64_t bits = fpv_double_bits(sum), is_inexact = fabs(error) > 0;
    return fpv_bits_double((bits - (is_inexact & (bits ^ fpv_double_bits(error)) >> 63)) | is_inexact);
}

FPV_INLINE uint32_t paired(uint32_t high, uint32_t low)
{
    return (high | low) > 0xffff ? UNUSUAL : high << 16 | low;
}

FPV_INLINE uint32_t if_finite(float value)
{
    return fabsf(value) <= FLT_MAX ? fpv_single_bits(value) : UNUSUAL;
}

/* Only for a positive normal result, which .ftz leaves alone and whose sign is not in question. */
FPV_INLINE uint32_t fused_down(float a, float b, float c)
{
    const double sum = fused_to_odd(a, b, c);
    const float nearest = (float)sum;
    const uint32_t bits = fpv_single_bits(nearest) - ((double)nearest > sum);
    const uint32_t is_ordinary = -(uint32_t)((nearest > FLT_MIN) & (nearest <= FLT_MAX));
    return (bits & is_ordinary) | (UNUSUAL & ~is_ordinary);
}

FPV_INLINE uint32_t saturated(float value)
{
    const uint32_t bits = fpv_single_bits(value);
    return bits > fpv_single_bits(INFINITY) ? 0 : MIN(bits, fpv_single_bits(1));
}

#define IS_USUAL(x) ((x) != UNUSUAL)
#define CHECKED(name, general, Source, expression)                                                           \
    FPV_CHECKED(name, general, uint32_t, Source, expression, IS_USUAL)

// clang-format off
#define ADD(type, a, b, c) narrowed(type, fused_to_odd(widened(type, a), 1, widened(type, b)))
#define SUBTRACT(type, a, b, c) ADD(type, a, (b) ^ 0x8000, c)
#define MULTIPLY(type, a, b, c) narrowed(type, (double)widened(type, a) * widened(type, b))
#define FUSED(type, a, b, c) narrowed(type, fused_to_odd(widened(type, a), widened(type, b), widened(type, c)))

#define ARITHMETIC(name, type, OPERATION) \
    CHECKED(name, fpv_run_float, uint32_t, OPERATION(type, a, b, c)) \
    CHECKED(name##_pair, fpv_run_float, uint32_t, \
            paired(OPERATION(type, a >> 16, b >> 16, c >> 16), OPERATION(type, a, b, c)))
#define HANDLERS(name, type) \
    ARITHMETIC(add_##name, type, ADD) ARITHMETIC(subtract_##name, type, SUBTRACT) \
    ARITHMETIC(multiply_##name, type, MULTIPLY) ARITHMETIC(fused_##name, type, FUSED) \
    CHECKED(widen_##name, fpv_run_convert, uint32_t, if_finite(widened(type, a))) \
    CHECKED(narrow_##name, fpv_run_convert, float, narrowed(type, a)) \
    CHECKED(narrow_##name##_pair, fpv_run_convert, float, paired(narrowed(type, a), narrowed(type, b)))

HANDLERS(f16, FPV_F16)
HANDLERS(bf16, FPV_BF16)
CHECKED(fused_down_f32, fpv_run_float, float, fused_down(a, b, c))
FPV_LANEWISE(saturate_f32, uint32_t, float, float, float, saturated(a))

#define ROW(name) { { name##_f16, name##_f16_pair }, { name##_bf16, name##_bf16_pair } }
static const FpvHandler halves[FPV_OP_COUNT][2][2] = {
    [FPV_OP_ADD] = ROW(add), [FPV_OP_SUB] = ROW(subtract), [FPV_OP_MUL] = ROW(multiply),
    [FPV_OP_FMA] = ROW(fused), [FPV_OP_CVT] = ROW(narrow),
};
// clang-format on

static bool is_half(FpvType type)
{
    return type == FPV_F16 || type == FPV_BF16;
}

FpvHandler FPV_SIMD_NAME(fpv_vector_narrow_handler)(const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    const FpvType type = instruction->type, from = instruction->source_type;
    const uint64_t modifiers = instruction->modifiers & ~(FPV_MOD_ROUNDED | FPV_MOD_FUSED);
    for (unsigned source = 0; source < instruction->source_count; source++) {
        if (instruction->sources[source].negated || instruction->sources[source].bits > 32)
            return NULL;
    }
    if (instruction->destination_count != 1 || instruction->destinations[0].bits > 32)
        return NULL;
    if (opcode == FPV_OP_FMA && type == FPV_F32)
        return instruction->rounding == FPV_ROUND_DOWN && !modifiers ? fused_down_f32 : NULL;
    if (instruction->rounding != FPV_ROUND_NEAREST)
        return NULL;
    if (opcode == FPV_OP_CVT && type == FPV_F32 && from == FPV_F32)
        return modifiers == FPV_MOD_SAT ? saturate_f32 : NULL;
    if (opcode == FPV_OP_CVT && type == FPV_F32 && is_half(from) && !modifiers)
        return from == FPV_F16 ? widen_f16 : widen_bf16;
    if (!is_half(type) || modifiers & ~FPV_MOD_PACKED || (opcode == FPV_OP_CVT && from != FPV_F32))
        return NULL;
    return halves[opcode][type == FPV_BF16][modifiers == FPV_MOD_PACKED];
}
