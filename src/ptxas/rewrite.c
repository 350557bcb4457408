#include "ptxas/rewrite.h"

#include "num/float.h"

FpvRewriter fpv_rewriter_begin(FpvProgram *program)
{
    return (FpvRewriter){ .program = program, .code = g_array_new(false, false, sizeof(FpvInstruction)) };
}

void fpv_rewriter_finish(FpvRewriter *rewriter, FpvFunction *function)
{
    g_array_unref(function->code);
    function->code = g_steal_pointer(&rewriter->code);
}

FpvInstruction *fpv_rewriter_keep(FpvRewriter *rewriter)
{
    g_array_append_vals(rewriter->code, rewriter->original, 1);
    return fpv_rewriter_last(rewriter);
}

FpvInstruction *fpv_rewriter_emit(FpvRewriter *rewriter, FpvOpcode opcode, FpvOperand destination,
                                  unsigned source_count, const FpvOperand *sources)
{
    FpvInstruction *instruction = fpv_rewriter_keep(rewriter);
    instruction->opcode = opcode;
    instruction->modifiers &= FPV_MOD_FTZ | FPV_MOD_PACKED;
    instruction->doubt = NULL;
    instruction->destination_count = 1;
    instruction->destinations = fpv_program_copy_operands(rewriter->program, &destination, 1);
    instruction->source_count = source_count;
    instruction->sources = fpv_program_copy_operands(rewriter->program, sources, source_count);
    if (opcode == FPV_OP_MOV || opcode == FPV_OP_SELP) {
        instruction->type = destination.bits == 64 ? FPV_U64 : destination.bits == 32 ? FPV_U32 : FPV_U16;
        instruction->source_type = instruction->type;
        instruction->modifiers = FPV_MOD_UNTYPED;
    }
    return instruction;
}

void fpv_rewriter_doubt_where(FpvRewriter *rewriter, FpvOperand predicate, const char *doubt)
{
    FpvOperand result = rewriter->original->destinations[0];
    FpvInstruction *copy = FPV_EMIT(rewriter, FPV_OP_MOV, result, result);
    copy->guard = predicate;
    copy->doubt = doubt;
}

FpvOperand fpv_f32_constant(float value)
{
    return fpv_immediate(fpv_float_from_double(FPV_F32, value, FPV_ROUND_NEAREST), 32);
}

FpvOperand fpv_rewriter_temporary(FpvRewriter *rewriter)
{
    return fpv_program_new_register(rewriter->program, rewriter->original->destinations[0].bits);
}
