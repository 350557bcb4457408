/* Every float operation, a lane at a time, with the GPU's NaNs, flushing and clamping. */
#include "emu/approx/approx.h"
#include "emu/ops/gpu_float.h"
#include "emu/ops/handlers.h"
#include "ir/settled.h"

static uint64_t one(FpvType type)
{
    return fpv_float_from_double(type, 1, FPV_ROUND_NEAREST);
}

uint64_t fpv_clamp_float(const FpvInstruction *instruction, uint64_t bits)
{
    const FpvType type = instruction->type;
    const uint64_t modifiers = instruction->modifiers;
    if (!(modifiers & (FPV_MOD_SAT | FPV_MOD_RELU)))
        return bits;
    if (fpv_is_nan(type, bits))
        return modifiers & FPV_MOD_SAT ? 0 : bits;
    if (modifiers & (FPV_MOD_SAT | FPV_MOD_RELU) && bits & fpv_float_sign_bit(type))
        return 0;
    return modifiers & FPV_MOD_SAT ? MIN(bits, one(type)) : bits;
}

/* Orders numbers by value, with -0 below +0. */
static int64_t rank(FpvType type, uint64_t bits)
{
    const uint64_t sign = fpv_float_sign_bit(type);
    return bits & sign ? -(int64_t)(bits ^ sign) - 1 : (int64_t)bits;
}

static uint64_t extreme(const FpvInstruction *instruction, uint64_t a, uint64_t b)
{
    const FpvType type = instruction->type;
    uint64_t sign = 0;
    if (instruction->modifiers & FPV_MOD_XORSIGN) {
        sign = (a ^ b) & fpv_float_sign_bit(type);
        a &= ~fpv_float_sign_bit(type);
        b &= ~fpv_float_sign_bit(type);
    }
    if (fpv_is_nan(type, a) || fpv_is_nan(type, b))
        return instruction->modifiers & FPV_MOD_NAN ? fpv_float_nan(type)
                                                    : (fpv_is_nan(type, a) ? b : a) | sign;
    return ((rank(type, a) < rank(type, b)) == (instruction->opcode == FPV_OP_MIN) ? a : b) | sign;
}

static uint64_t ieee_result(const FpvInstruction *instruction, const uint64_t x[3], unsigned *flags)
{
    const FpvType type = instruction->type;
    const FpvRounding rounding = instruction->rounding;
    const uint64_t sign = fpv_float_sign_bit(type);
    switch (instruction->opcode) {
    case FPV_OP_ADD: return fpv_float_add(type, x[0], x[1], rounding, flags);
    case FPV_OP_SUB: return fpv_float_add(type, x[0], x[1] ^ sign, rounding, flags);
    case FPV_OP_MUL: return fpv_float_mul(type, x[0], x[1], rounding, flags);
    case FPV_OP_FMA: return fpv_float_fma(type, x[0], x[1], x[2], rounding, flags);
    case FPV_OP_DIV: return fpv_float_div(type, x[0], x[1], rounding, flags);
    case FPV_OP_RCP: return fpv_float_div(type, one(type), x[0], rounding, flags);
    case FPV_OP_SQRT: return fpv_float_sqrt(type, x[0], rounding, flags);
    case FPV_OP_ABS: return x[0] & ~sign;
    case FPV_OP_NEG: return x[0] ^ sign;
    case FPV_OP_MIN:
    case FPV_OP_MAX: return extreme(instruction, x[0], x[1]);
    default: g_error("%s has no bits on floats", fpv_ops[instruction->opcode].name);
    }
}

/* f64 passes a NaN operand on, made quiet. Which of two it passes depends on an order that ptxas picks. */
static uint64_t nan_result(const FpvInstruction *instruction, const uint64_t operands[3], const char **doubt)
{
    if (instruction->type != FPV_F64)
        return fpv_gpu_nan(instruction->type);
    /* The last of these wins. A division passes its dividend, as if its operands were swapped. */
    static const unsigned usual_order[] = { 0, 2, 1 }, swapped_order[] = { 1, 2, 0 };
    const bool is_swapped = instruction->opcode == FPV_OP_DIV || instruction->variant == FPV_OPERANDS_SWAPPED;
    const bool is_ordered = is_swapped || instruction->variant != FPV_OPERANDS_UNKNOWN;
    uint64_t passed = 0;
    for (unsigned i = 0; i < 3; i++) {
        const unsigned source = (is_swapped ? swapped_order : usual_order)[i];
        if (source >= instruction->source_count || !fpv_is_nan(FPV_F64, operands[source]))
            continue;
        const uint64_t quiet = operands[source] | fpv_float_nan(FPV_F64);
        if (passed && passed != quiet && !is_ordered)
            *doubt = "which of two different NaNs is passed on is up to ptxas";
        passed = quiet;
    }
    return passed ? passed : fpv_gpu_nan(FPV_F64);
}

uint64_t fpv_float_element(const FpvInstruction *instruction, const uint64_t operands[3], const char **doubt)
{
    const FpvType type = instruction->type;
    const uint64_t sign = fpv_float_sign_bit(type);
    if (instruction->opcode == FPV_OP_COPYSIGN)
        return (operands[0] & sign) | (operands[1] & ~sign);

    const bool flushes = instruction->modifiers & FPV_MOD_FTZ && type != FPV_F64;
    uint64_t x[3] = { 0 };
    for (unsigned source = 0; source < instruction->source_count; source++) {
        x[source] = flushes ? fpv_flush_subnormal(type, operands[source]) : operands[source];
        x[source] ^= instruction->sources[source].negated ? sign : 0;
    }
    unsigned flags = 0;
    uint64_t result = ieee_result(instruction, x, &flags);
    const bool is_sign = instruction->opcode == FPV_OP_NEG || instruction->opcode == FPV_OP_ABS;
    if (fpv_is_nan(type, result) && is_sign && instruction->variant != FPV_NAN_AS_ARITHMETIC)
        return instruction->variant == FPV_NAN_AS_BITS ? result : operands[0];
    if (fpv_is_nan(type, result))
        result = nan_result(instruction, operands, doubt);
    else if (flushes && flags & FPV_FLOAT_TINY_ROUNDED)
        result &= sign;
    return fpv_clamp_float(instruction, result);
}

static uint64_t element(const FpvStep *step, const uint64_t operands[3], const char **doubt)
{
    const FpvApproxModel *model = step->detail;
    if (!model)
        return fpv_float_element(step->instruction, operands, doubt);
    *doubt = model->doubt;
    return model->apply(operands[0], operands[1]);
}

void fpv_run_float(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const char *doubt = NULL;
    FPV_EACH_LANE(lane, active) {
        uint64_t x[3] = { 0 };
        for (unsigned source = 0; source < step->instruction->source_count; source++)
            x[source] = fpv_source(warp, step, source, lane);
        uint64_t result = 0;
        if (step->instruction->modifiers & FPV_MOD_PACKED) {
            for (unsigned shift = 0; shift < 32; shift += 16) {
                const uint64_t half[3] = { x[0] >> shift & 0xffff, x[1] >> shift & 0xffff,
                                           x[2] >> shift & 0xffff };
                result |= element(step, half, &doubt) << shift;
            }
        } else {
            result = element(step, x, &doubt);
        }
        fpv_set_destination(warp, step, 0, lane, result);
    }
    if (doubt)
        fpv_warp_doubt(warp, step, FPV_TOPIC_OTHER, doubt);
}
