/* ptxas merges an f32 product and a following multiply by 2^-3 to 2^3 into one instruction, which rounds
 * once, and has the .ftz and .sat of the second. That differs from the PTX only near overflow and underflow.
 */
#include "ptxas/changes.h"

#include "num/float.h"

#include <math.h>

static bool is_f32_product(const FpvInstruction *instruction)
{
    return (instruction->opcode == FPV_OP_MUL && instruction->type == FPV_F32) ||
           fpv_is_approximate_product(instruction);
}

/* What the instruction multiplies its other source by, if that is a power of two in range. Else 0. */
static float power_of_two(const FpvInstruction *instruction, FpvTracedValue constant)
{
    int exponent;
    float value = constant.has_bits ? (float)fpv_float_to_double(FPV_F32, constant.bits) : 0;
    if (fabsf(frexpf(value, &exponent)) != 0.5F || abs(exponent - 1) > 3 || exponent == 1)
        return 0;
    return instruction->opcode == FPV_OP_DIV ? 1 / value : value;
}

FpvProductScale fpv_find_scaling(const FpvFacts *facts)
{
    const FpvInstruction *multiply = facts->instruction;
    if (!is_f32_product(multiply) || multiply->source_count != 2)
        return (FpvProductScale){ 0 };
    int source = multiply->opcode == FPV_OP_MUL && facts->sources[0].has_bits;
    const FpvTracedValue *product = &facts->sources[source];
    if (!product->origin || !is_f32_product(product->origin->instruction))
        return (FpvProductScale){ 0 };
    const FpvInstruction *first = product->origin->instruction;
    if (first->rounding != FPV_ROUND_NEAREST || first->modifiers & FPV_MOD_SAT)
        return (FpvProductScale){ 0 };
    /* A scale on the line of the second belongs to a third, if the first is still there. */
    const bool is_on_first = fpv_sass_line_arithmetic(facts->machine) == 0;
    const FpvSassLine merged = is_on_first ? product->origin->machine : facts->machine;
    const bool is_merged = merged.scaled_multiplies && (is_on_first || !product->origin->machine.multiplies);
    const float factor = is_merged ? power_of_two(multiply, facts->sources[!source]) : 0;
    return (FpvProductScale){ product->is_negated ? -factor : factor, merged.scaled_flushes > 0,
                              product->origin };
}

static FpvInstruction *emit_step(FpvEmitter *emitter, FpvOperand guard, FpvOpcode opcode, FpvType type,
                                 FpvOperand result, unsigned source_count, const FpvOperand *sources)
{
    FpvInstruction *step = fpv_emit(emitter, opcode, type, result, source_count, sources);
    step->guard = guard;
    return step;
}

static FpvOperand emit_widened(FpvEmitter *emitter, FpvOperand guard, FpvOperand factor, uint64_t flush)
{
    const FpvOperand wide = fpv_program_new_register(emitter->program, 64);
    emit_step(emitter, guard, FPV_OP_CVT, FPV_F64, wide, FPV_OPERANDS(factor))->source_type = FPV_F32;
    emitter->last->modifiers = flush;
    return wide;
}

/* A predicate: whether the result is a NaN, or outside the range in which neither step can overflow or
 * underflow. */
static FpvOperand emit_is_extreme(FpvEmitter *emitter, FpvOperand result)
{
    FpvOperand magnitude = fpv_emitter_temporary(emitter);
    FpvOperand is_tiny = fpv_program_new_register(emitter->program, 1);
    FpvOperand is_extreme = fpv_program_new_register(emitter->program, 1);
    FPV_EMIT_LIKE(emitter, FPV_OP_ABS, magnitude, result);
    FPV_EMIT_LIKE(emitter, FPV_OP_SETP, is_tiny, magnitude, fpv_float_immediate(FPV_F32, 0x1p-120F))
        ->variant = FPV_CMP_LTU;
    FpvInstruction *test = FPV_EMIT_LIKE(emitter, FPV_OP_SETP, is_extreme, magnitude,
                                         fpv_float_immediate(FPV_F32, 0x1p120F), is_tiny);
    test->variant = FPV_CMP_GT;
    test->combine = FPV_COMBINE_OR;
    return is_extreme;
}

/* f64 holds the product of two f32s and a power of two exactly. It is used only where it must be, so that
 * the program keeps the shape of its source for those who trace its errors. */
void fpv_emit_scaling(FpvEmitter *emitter, FpvProductScale scaling, FpvFactorPair factors)
{
    if (fpv_is_guarded(emitter->original)) {
        emitter->last->doubt = "ptxas merged it with the multiply before it";
        return;
    }
    const FpvInstruction *product = scaling.product->instruction;
    const uint64_t flush = scaling.flushes ? FPV_MOD_FTZ : 0;
    const FpvOperand result = emitter->original->destinations[0];
    /* A subnormal factor that only the merged instruction flushes may leave a result of any size. */
    const FpvOperand guard = flush & ~product->modifiers ? FPV_NO_OPERAND : emit_is_extreme(emitter, result);
    const FpvOperand a = emit_widened(emitter, guard, factors.a, flush),
                     b = emit_widened(emitter, guard, factors.b, flush);
    const FpvOperand factor = fpv_float_immediate(FPV_F64, scaling.factor);
    emit_step(emitter, guard, FPV_OP_MUL, FPV_F64, a, FPV_OPERANDS(a, b))->variant = FPV_OPERANDS_KEPT;
    emit_step(emitter, guard, FPV_OP_MUL, FPV_F64, a, FPV_OPERANDS(a, factor));
    emit_step(emitter, guard, FPV_OP_CVT, FPV_F32, result, FPV_OPERANDS(a))->source_type = FPV_F64;
    emitter->last->modifiers = flush;
    /* This gives a NaN the bits of f32 arithmetic. */
    emit_step(emitter, guard, FPV_OP_CVT, FPV_F32, result, FPV_OPERANDS(result))->modifiers =
        emitter->original->modifiers & FPV_MOD_SAT;
}
