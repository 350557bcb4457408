/* Writing instructions. One that is returned stays valid until the next is written. */
#pragma once

#include "ir/program.h"

typedef struct {
    FpvProgram *program;
    GArray *code;                   /* FpvInstruction: what is written goes at its end */
    const FpvInstruction *original; /* gives its place to what is written */
    bool keeps_spelling;            /* and its spelling too, so that messages name what the PTX has */
    /* Without `code`, each instruction is allocated and stays valid. `owner` takes it, and `list`, which may
     * be NULL, gets it at `position`. */
    GPtrArray *owner, *list;
    unsigned position;
    FpvInstruction *last; /* that was written */
} FpvEmitter;

/* Replaces each instruction, as the `original`, by what `rewrite` emits for it. */
typedef void (*FpvRewrite)(FpvEmitter *emitter, const void *context);
void fpv_emit_function_anew(FpvProgram *program, FpvFunction *function, FpvRewrite rewrite,
                            const void *context);
void fpv_emit_anew(FpvProgram *program, FpvRewrite rewrite, const void *context);

/* Takes the instruction's operands as they are, so the program must own them. */
FpvInstruction *fpv_emit_made(FpvEmitter *emitter, FpvInstruction instruction);
FpvInstruction *fpv_emit_instruction(FpvEmitter *emitter, FpvOpcode opcode, FpvType type,
                                     const FpvOperand *destinations, unsigned destination_count,
                                     const FpvOperand *sources, unsigned source_count);
/* `destination` may be FPV_NO_OPERAND. */
FpvInstruction *fpv_emit(FpvEmitter *emitter, FpvOpcode opcode, FpvType type, FpvOperand destination,
                         unsigned source_count, const FpvOperand *sources);
/* Into a new register as wide as the first source, which is returned. */
FpvOperand fpv_emit_value(FpvEmitter *emitter, FpvOpcode opcode, FpvType type, unsigned source_count,
                          const FpvOperand *sources);
/* With the original's type, rounding, .ftz, packing and guard. */
FpvInstruction *fpv_emit_like(FpvEmitter *emitter, FpvOpcode opcode, FpvOperand destination,
                              unsigned source_count, const FpvOperand *sources);

/* Those three, with the sources as the last arguments. */
#define FPV_OPERANDS(...)                                                                                    \
    G_N_ELEMENTS(((FpvOperand[]){ __VA_ARGS__ })), (FpvOperand[])                                            \
    {                                                                                                        \
        __VA_ARGS__                                                                                          \
    }
#define FPV_EMIT(emitter, opcode, type, to, ...)                                                             \
    fpv_emit(emitter, opcode, type, to, FPV_OPERANDS(__VA_ARGS__))
#define FPV_EMIT_VALUE(emitter, opcode, type, ...)                                                           \
    fpv_emit_value(emitter, opcode, type, FPV_OPERANDS(__VA_ARGS__))
#define FPV_EMIT_LIKE(emitter, opcode, to, ...) fpv_emit_like(emitter, opcode, to, FPV_OPERANDS(__VA_ARGS__))

FpvInstruction *fpv_emit_original(FpvEmitter *emitter);
/* With operands of its own. */
FpvInstruction *fpv_emit_copy(FpvEmitter *emitter, const FpvInstruction *instruction);
/* Truncates, or extends by the sign or with zeros. */
FpvInstruction *fpv_emit_resize(FpvEmitter *emitter, FpvOperand destination, FpvOperand source,
                                bool is_signed);
void fpv_emit_unpack(FpvEmitter *emitter, FpvOperand low, FpvOperand high, FpvOperand whole);
/* A new local variable, with its address in `base`. Its bytes are unset once they are forgotten. */
void fpv_emit_local(FpvEmitter *emitter, FpvOperand base, size_t size_bytes);
void fpv_emit_forget(FpvEmitter *emitter, FpvOperand base, size_t size_bytes);
FpvInstruction *fpv_emit_trap(FpvEmitter *emitter, const char *why);
/* Raises a doubt in the lanes where the predicate holds, if anything reads the original's result. */
void fpv_emit_doubt_where(FpvEmitter *emitter, FpvOperand predicate, const char *doubt);

/* Values as wide as their registers, at address + offset. */
FpvInstruction *fpv_emit_load(FpvEmitter *emitter, FpvSpace space, const FpvOperand *values, unsigned count,
                              FpvOperand address, int64_t offset);
FpvInstruction *fpv_emit_store(FpvEmitter *emitter, FpvSpace space, const FpvOperand *values, unsigned count,
                               FpvOperand address, int64_t offset);

/* These return the result. */
FpvOperand fpv_emit_special(FpvEmitter *emitter, FpvSpecial which);
/* Truncated, or extended with zeros. */
FpvOperand fpv_emit_resized(FpvEmitter *emitter, FpvOperand value, unsigned bits);
FpvOperand fpv_emit_offset(FpvEmitter *emitter, FpvOperand address, int64_t offset);
FpvOperand fpv_emit_compare(FpvEmitter *emitter, FpvCompare compare, FpvType type, FpvOperand a,
                            FpvOperand b);

void fpv_emit_branch(FpvEmitter *emitter, FpvOperand guard, FpvOperand label);
void fpv_emit_label(FpvEmitter *emitter, FpvOperand label);
/* Returns a label to be emitted after code that runs only if `guard`, which may be FPV_NO_OPERAND, holds. */
FpvOperand fpv_emit_skip_unless(FpvEmitter *emitter, FpvOperand guard);

/* A new register as wide as the original's result. */
static inline FpvOperand fpv_emitter_temporary(const FpvEmitter *emitter)
{
    return fpv_program_new_register(emitter->program, emitter->original->destinations[0].bits);
}
