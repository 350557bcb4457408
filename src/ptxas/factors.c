/* The two factors of a product, for the instruction that absorbs it. */
#include "ptxas/changes.h"

static FpvOperand lasting_copy(FpvEmitter *emitter, FpvOperand operand, const unsigned *write_counts)
{
    if (operand.kind == FPV_OPERAND_IMMEDIATE || write_counts[operand.value] == 1)
        return operand;
    FpvOperand copy = fpv_emitter_temporary(emitter);
    FPV_EMIT_LIKE(emitter, FPV_OP_MOV, copy, operand);
    return copy;
}

static FpvOperand emit_product(FpvEmitter *emitter, FpvOperand a, FpvOperand b)
{
    FpvOperand product = fpv_emitter_temporary(emitter);
    FPV_EMIT_LIKE(emitter, FPV_OP_MUL, product, a, b)->modifiers |= FPV_MOD_ROUNDED;
    return product;
}

/* `scale` where the magnitude compares so with the limit, and else `otherwise`. */
static FpvOperand emit_choice(FpvEmitter *emitter, FpvOperand magnitude, FpvCompare compare, float limit,
                              float scale, FpvOperand otherwise)
{
    FpvOperand applies = fpv_program_new_register(emitter->program, 1),
               chosen = fpv_emitter_temporary(emitter);
    FPV_EMIT_LIKE(emitter, FPV_OP_SETP, applies, magnitude, fpv_float_immediate(FPV_F32, limit))->variant =
        compare;
    FPV_EMIT_LIKE(emitter, FPV_OP_SELP, chosen, fpv_float_immediate(FPV_F32, scale), otherwise, applies);
    return chosen;
}

static FpvOperand emit_scale(FpvEmitter *emitter, FpvOperand divisor)
{
    FpvOperand scale = fpv_float_immediate(FPV_F32, 1), magnitude = fpv_emitter_temporary(emitter);
    FPV_EMIT_LIKE(emitter, FPV_OP_ABS, magnitude, divisor);
    if (fpv_scales_huge_divisor(emitter->original))
        scale = emit_choice(emitter, magnitude, FPV_CMP_GT, FPV_HUGE_DIVISOR, FPV_HUGE_SCALE, scale);
    if (!(emitter->original->modifiers & FPV_MOD_FTZ))
        scale = emit_choice(emitter, magnitude, FPV_CMP_LT, FPV_TINY_DIVISOR, FPV_TINY_SCALE, scale);
    return scale;
}

bool fpv_has_folded_divisor(const FpvInstruction *instruction, const FpvFacts *facts)
{
    return fpv_is_approximate_product(instruction) &&
           facts->sources[instruction->source_count - 1].has_bits && !facts->is_approximated;
}

FpvFactorPair fpv_emit_factors(FpvEmitter *emitter, const FpvFacts *facts, const unsigned *write_counts)
{
    const FpvInstruction *product = emitter->original;
    unsigned last = product->source_count - 1;
    FpvOperand a =
        last ? lasting_copy(emitter, product->sources[0], write_counts) : fpv_float_immediate(FPV_F32, 1);
    FpvOperand b = product->sources[last];
    if (product->opcode == FPV_OP_MUL)
        return (FpvFactorPair){ a, lasting_copy(emitter, b, write_counts) };
    if (fpv_has_folded_divisor(product, facts)) {
        FpvConstantDivisor divisor = fpv_fold_divisor(product, facts->sources[last].bits);
        return (FpvFactorPair){ divisor.scale == 1
                                    ? a
                                    : emit_product(emitter, a, fpv_float_immediate(FPV_F32, divisor.scale)),
                                fpv_float_immediate(FPV_F32, divisor.reciprocal) };
    }
    if (fpv_scales_huge_divisor(product) || !(product->modifiers & FPV_MOD_FTZ)) {
        FpvOperand scale = emit_scale(emitter, b);
        a = emit_product(emitter, a, scale);
        emitter->last->modifiers &= ~FPV_MOD_FTZ; /* the machine code skips it for a scale of 1 */
        b = emit_product(emitter, b, scale);
    }
    FpvOperand reciprocal = fpv_emitter_temporary(emitter);
    FPV_EMIT_LIKE(emitter, FPV_OP_RCP, reciprocal, b)->modifiers = FPV_MOD_APPROX | FPV_MOD_FTZ;
    return (FpvFactorPair){ a, reciprocal };
}
