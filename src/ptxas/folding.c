/* The values that ptxas computes while it compiles. For an approximate instruction it takes the true
 * function, so a folded one differs from the hardware's. */
#include "ptxas/changes.h"

#include "num/float.h"

#include <math.h>

bool fpv_is_approximate_product(const FpvInstruction *instruction)
{
    if (instruction->type != FPV_F32 || !fpv_is_approximate(instruction))
        return false;
    return instruction->opcode == FPV_OP_DIV ||
           (instruction->opcode == FPV_OP_RCP && !(instruction->modifiers & FPV_MOD_FTZ));
}

bool fpv_scales_huge_divisor(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_RCP || instruction->modifiers & FPV_MOD_FULL;
}

static float flush(float x)
{
    return fabsf(x) < FLT_MIN ? copysignf(0, x) : x;
}

static float flush_if_asked(const FpvInstruction *instruction, float x)
{
    return instruction->modifiers & FPV_MOD_FTZ ? flush(x) : x;
}

FpvConstantDivisor fpv_fold_divisor(const FpvInstruction *instruction, uint64_t divisor_bits)
{
    float divisor = flush_if_asked(instruction, (float)fpv_float_to_double(FPV_F32, divisor_bits)), scale = 1;
    if (fpv_scales_huge_divisor(instruction) && fabsf(divisor) > FPV_HUGE_DIVISOR)
        scale = FPV_HUGE_SCALE;
    else if (!(instruction->modifiers & FPV_MOD_FTZ) && fabsf(divisor) < FPV_TINY_DIVISOR)
        scale = FPV_TINY_SCALE;
    return (FpvConstantDivisor){ scale, flush(1 / (divisor * scale)) };
}

/* NaN for what we do not fold. */
static float fold_approximation(const FpvInstruction *instruction, const FpvTracedValue *sources, double a)
{
    if (instruction->opcode == FPV_OP_DIV || instruction->opcode == FPV_OP_RCP) {
        bool divides = instruction->opcode == FPV_OP_DIV;
        FpvConstantDivisor divisor = fpv_fold_divisor(instruction, sources[divides].bits);
        return flush_if_asked(instruction, (divides ? (float)a : 1) * divisor.scale) * divisor.reciprocal;
    }
    if (a != flush((float)a))
        return NAN;
    switch (instruction->opcode) {
    case FPV_OP_SQRT: return (float)sqrt(a);
    case FPV_OP_RSQRT: return (float)(1 / sqrt(a));
    case FPV_OP_SIN: return (float)sin(a);
    case FPV_OP_COS: return (float)cos(a);
    case FPV_OP_LG2: return (float)log2(a);
    case FPV_OP_EX2:
        return a < FLT_MIN_EXP - 1 && !(instruction->modifiers & FPV_MOD_FTZ) ? NAN : (float)exp2(a);
    default: return NAN;
    }
}

static float fold_arithmetic(const FpvInstruction *instruction, const float x[FPV_TRACED_SOURCES])
{
    switch (instruction->opcode) {
    case FPV_OP_ADD: return x[0] + x[1];
    case FPV_OP_SUB: return x[0] - x[1];
    case FPV_OP_MUL: return x[0] * x[1];
    case FPV_OP_FMA: return fmaf(x[0], x[1], x[2]);
    case FPV_OP_NEG: return -x[0];
    case FPV_OP_ABS: return fabsf(x[0]);
    default: return NAN;
    }
}

/* Half-precision constants are made by these. */
static bool fold_conversion(uint64_t *bits, const FpvInstruction *instruction, const FpvTracedValue *sources)
{
    FpvType from = instruction->source_type;
    if (!fpv_is_float_instruction(instruction) || !fpv_types[from].is_float ||
        instruction->modifiers & ~(FPV_MOD_ROUNDED | FPV_MOD_PACKED))
        return false;
    *bits = 0;
    for (unsigned s = 0; s < instruction->source_count; s++) {
        if (fpv_float_classify(from, sources[s].bits) == FPV_CLASS_NAN)
            return false;
        *bits = *bits << 16 |
                fpv_float_convert(instruction->type, from, sources[s].bits, instruction->rounding, NULL);
    }
    return true;
}

static bool fold_f32(uint64_t *bits, const FpvInstruction *instruction, const FpvTracedValue *sources)
{
    if (instruction->type != FPV_F32 || instruction->rounding != FPV_ROUND_NEAREST ||
        instruction->modifiers & FPV_MOD_SAT)
        return false;
    float x[FPV_TRACED_SOURCES] = { 0 };
    for (unsigned s = 0; s < instruction->source_count; s++)
        x[s] = flush_if_asked(instruction, (float)fpv_float_to_double(FPV_F32, sources[s].bits));
    float result = fpv_is_approximate(instruction) ? fold_approximation(instruction, sources, x[0])
                                                   : fold_arithmetic(instruction, x);
    *bits = fpv_float_from_double(FPV_F32, flush_if_asked(instruction, result), FPV_ROUND_NEAREST);
    return !isnan(result);
}

/* Dividing by a bf16 constant picks a scale for it with these. */
static bool fold_comparison(uint64_t *bits, const FpvInstruction *instruction, const FpvTracedValue *sources)
{
    float a = flush_if_asked(instruction, (float)fpv_float_to_double(FPV_F32, sources[0].bits));
    float b = flush_if_asked(instruction, (float)fpv_float_to_double(FPV_F32, sources[1].bits));
    *bits = a >= b;
    return instruction->type == FPV_F32 && instruction->variant == FPV_CMP_GE &&
           instruction->combine == FPV_COMBINE_NONE;
}

bool fpv_fold(uint64_t *bits, const FpvInstruction *instruction, const FpvTracedValue *sources)
{
    for (unsigned s = 0; s < instruction->source_count; s++)
        if (!sources[s].has_bits)
            return false;
    switch (instruction->opcode) {
    case FPV_OP_CVT: return fold_conversion(bits, instruction, sources);
    case FPV_OP_SETP: return fold_comparison(bits, instruction, sources);
    case FPV_OP_SELP: *bits = sources[!sources[2].bits].bits; return true;
    case FPV_OP_PACK:
        *bits = sources[0].bits | sources[1].bits << instruction->sources[0].bits;
        return instruction->source_count == 2;
    default: return fold_f32(bits, instruction, sources);
    }
}
