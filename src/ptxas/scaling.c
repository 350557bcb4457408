/* ptxas merges an f32 product and a following multiply by 2^-3 to 2^3 into one instruction, which rounds
 * once. That differs from the PTX only near overflow and underflow. */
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
    bool is_merged = fpv_sass_line_arithmetic(facts->machine) ? facts->machine.scaled_multiplies
                                                              : product->origin->machine.scaled_multiplies;
    float factor = is_merged ? power_of_two(multiply, facts->sources[!source]) : 0;
    return (FpvProductScale){ product->is_negated ? -factor : factor, product->origin };
}

static void set_types(FpvInstruction *instruction, FpvType type, FpvType source_type, FpvOperand guard)
{
    instruction->type = type;
    instruction->source_type = source_type;
    instruction->guard = guard;
    instruction->modifiers = type == FPV_F32 || source_type == FPV_F32 ? instruction->modifiers : 0;
}

/* A predicate: whether the result lies outside the range in which neither step can overflow or underflow. */
static FpvOperand emit_is_extreme(FpvEmitter *emitter, FpvOperand result)
{
    FpvOperand magnitude = fpv_emitter_temporary(emitter);
    FpvOperand is_tiny = fpv_program_new_register(emitter->program, 1);
    FpvOperand is_extreme = fpv_program_new_register(emitter->program, 1);
    FPV_EMIT_LIKE(emitter, FPV_OP_ABS, magnitude, result);
    FPV_EMIT_LIKE(emitter, FPV_OP_SETP, is_tiny, magnitude, fpv_float_immediate(FPV_F32, 0x1p-120F))
        ->variant = FPV_CMP_LT;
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
    FpvOperand result = emitter->original->destinations[0], is_extreme = emit_is_extreme(emitter, result);
    FpvOperand a = fpv_program_new_register(emitter->program, 64),
               b = fpv_program_new_register(emitter->program, 64);
    FpvOperand factor = fpv_immediate(fpv_double_bits(scaling.factor), 64);
    set_types(FPV_EMIT_LIKE(emitter, FPV_OP_CVT, a, factors.a), FPV_F64, FPV_F32, is_extreme);
    set_types(FPV_EMIT_LIKE(emitter, FPV_OP_CVT, b, factors.b), FPV_F64, FPV_F32, is_extreme);
    set_types(FPV_EMIT_LIKE(emitter, FPV_OP_MUL, a, a, b), FPV_F64, FPV_F64, is_extreme);
    set_types(FPV_EMIT_LIKE(emitter, FPV_OP_MUL, a, a, factor), FPV_F64, FPV_F64, is_extreme);
    set_types(FPV_EMIT_LIKE(emitter, FPV_OP_CVT, result, a), FPV_F32, FPV_F64, is_extreme);
}
