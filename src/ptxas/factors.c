#include "ptxas/factors.h"

#include "ptxas/folding.h"

static FpvOperand lasting_copy(FpvRewriter *rewriter, FpvOperand operand, const unsigned *write_counts)
{
    if (operand.kind == FPV_OPERAND_IMMEDIATE || write_counts[operand.value] == 1)
        return operand;
    FpvOperand copy = fpv_rewriter_temporary(rewriter);
    FPV_EMIT(rewriter, FPV_OP_MOV, copy, operand);
    return copy;
}

static FpvOperand emit_product(FpvRewriter *rewriter, FpvOperand a, FpvOperand b)
{
    FpvOperand product = fpv_rewriter_temporary(rewriter);
    FPV_EMIT(rewriter, FPV_OP_MUL, product, a, b)->modifiers |= FPV_MOD_ROUNDED;
    return product;
}

/* `scale` where the magnitude compares so with the limit, and else `otherwise`. */
static FpvOperand emit_choice(FpvRewriter *rewriter, FpvOperand magnitude, FpvCompare compare, float limit,
                              float scale, FpvOperand otherwise)
{
    FpvOperand applies = fpv_program_new_register(rewriter->program, 1),
               chosen = fpv_rewriter_temporary(rewriter);
    FPV_EMIT(rewriter, FPV_OP_SETP, applies, magnitude, fpv_f32_constant(limit))->variant = compare;
    FPV_EMIT(rewriter, FPV_OP_SELP, chosen, fpv_f32_constant(scale), otherwise, applies);
    return chosen;
}

static FpvOperand emit_scale(FpvRewriter *rewriter, FpvOperand divisor)
{
    FpvOperand scale = fpv_f32_constant(1), magnitude = fpv_rewriter_temporary(rewriter);
    FPV_EMIT(rewriter, FPV_OP_ABS, magnitude, divisor);
    if (fpv_scales_huge_divisor(rewriter->original))
        scale = emit_choice(rewriter, magnitude, FPV_CMP_GT, FPV_HUGE_DIVISOR, FPV_HUGE_SCALE, scale);
    if (!(rewriter->original->modifiers & FPV_MOD_FTZ))
        scale = emit_choice(rewriter, magnitude, FPV_CMP_LT, FPV_TINY_DIVISOR, FPV_TINY_SCALE, scale);
    return scale;
}

bool fpv_has_folded_divisor(const FpvInstruction *instruction, const FpvFacts *facts)
{
    return fpv_is_approximate_product(instruction) &&
           facts->sources[instruction->source_count - 1].has_bits && !facts->is_approximated;
}

FpvFactors fpv_emit_factors(FpvRewriter *rewriter, const FpvFacts *facts, const unsigned *write_counts)
{
    const FpvInstruction *product = rewriter->original;
    unsigned last = product->source_count - 1;
    FpvOperand a = last ? lasting_copy(rewriter, product->sources[0], write_counts) : fpv_f32_constant(1);
    FpvOperand b = product->sources[last];
    if (product->opcode == FPV_OP_MUL)
        return (FpvFactors){ a, lasting_copy(rewriter, b, write_counts) };
    if (fpv_has_folded_divisor(product, facts)) {
        FpvConstantDivisor divisor = fpv_fold_divisor(product, facts->sources[last].bits);
        return (FpvFactors){ divisor.scale == 1 ? a
                                                : emit_product(rewriter, a, fpv_f32_constant(divisor.scale)),
                             fpv_f32_constant(divisor.reciprocal) };
    }
    if (fpv_scales_huge_divisor(product) || !(product->modifiers & FPV_MOD_FTZ)) {
        FpvOperand scale = emit_scale(rewriter, b);
        a = emit_product(rewriter, a, scale);
        b = emit_product(rewriter, b, scale);
    }
    FpvOperand reciprocal = fpv_rewriter_temporary(rewriter);
    FPV_EMIT(rewriter, FPV_OP_RCP, reciprocal, b)->modifiers = FPV_MOD_APPROX | FPV_MOD_FTZ;
    return (FpvFactors){ a, reciprocal };
}
