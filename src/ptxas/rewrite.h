/* Builds a function's new code, an old instruction at a time. */
#pragma once

#include "ir/program.h"

typedef struct {
    FpvProgram *program;
    GArray *code;
    const FpvInstruction *original; /* what is emitted takes its type, .ftz, place, spelling and guard */
} FpvRewriter;

FpvRewriter fpv_rewriter_begin(FpvProgram *program);
void fpv_rewriter_finish(FpvRewriter *rewriter, FpvFunction *function);

/* Both return the new instruction, which is valid until the next one is added. */
FpvInstruction *fpv_rewriter_keep(FpvRewriter *rewriter);
FpvInstruction *fpv_rewriter_emit(FpvRewriter *rewriter, FpvOpcode opcode, FpvOperand destination,
                                  unsigned source_count, const FpvOperand *sources);

static inline FpvInstruction *fpv_rewriter_last(const FpvRewriter *rewriter)
{
    return fpv_code_at(rewriter->code, rewriter->code->len - 1);
}

/* Raises a doubt in the lanes where the predicate holds, if anything reads the original's result. */
void fpv_rewriter_doubt_where(FpvRewriter *rewriter, FpvOperand predicate, const char *doubt);

FpvOperand fpv_f32_constant(float value);

/* A fresh register as wide as the original's result. */
FpvOperand fpv_rewriter_temporary(FpvRewriter *rewriter);

#define FPV_EMIT(rewriter, opcode, destination, ...)                                                         \
    fpv_rewriter_emit(rewriter, opcode, destination, G_N_ELEMENTS(((FpvOperand[]){ __VA_ARGS__ })),          \
                      (FpvOperand[]){ __VA_ARGS__ })
