/* Writing the plain instructions that stand for an elaborate one. */
#pragma once

#include "ir/program.h"

typedef struct {
    FpvProgram *program;
    GArray *code;
    const FpvInstruction *original; /* gives its place and spelling to what is written */
} FpvEmitter;

/* The result is valid until the next instruction is written. */
FpvInstruction *fpv_emit_instruction(FpvEmitter *emitter, FpvOpcode opcode, FpvType type,
                                     const FpvOperand *destinations, unsigned destination_count,
                                     const FpvOperand *sources, unsigned source_count);

/* An unsigned operation into a new register as wide as its first source. */
FpvOperand fpv_emit_value(FpvEmitter *emitter, FpvOpcode opcode, const FpvOperand *sources,
                          unsigned source_count);
#define FPV_EMIT_VALUE(emitter, opcode, ...)                                                                 \
    fpv_emit_value(emitter, opcode, (const FpvOperand[]){ __VA_ARGS__ },                                     \
                   sizeof((const FpvOperand[]){ __VA_ARGS__ }) / sizeof(FpvOperand))

/* Values as wide as their registers, at address + offset. */
FpvInstruction *fpv_emit_load(FpvEmitter *emitter, FpvSpace space, const FpvOperand *values, unsigned count,
                              FpvOperand address, int64_t offset);
FpvInstruction *fpv_emit_store(FpvEmitter *emitter, FpvSpace space, const FpvOperand *values, unsigned count,
                               FpvOperand address, int64_t offset);

/* Where `guard` holds, jumps to a new label, which the caller then places. */
FpvOperand fpv_emit_skip(FpvEmitter *emitter, FpvOperand guard);
/* The same where the original's guard does not hold. Without a guard there is no label, and none is placed.
 */
FpvOperand fpv_emit_skip_if_idle(FpvEmitter *emitter);
void fpv_emit_label_here(FpvEmitter *emitter, FpvOperand label);

/* Replaces each instruction of a program by what `rewrite` emits for it. */
void fpv_emit_anew(FpvProgram *program, void (*rewrite)(FpvEmitter *emitter, const void *context),
                   const void *context);

static inline FpvOperand fpv_word(uint64_t value)
{
    return fpv_immediate(value, 32);
}
