/* Integer work on constants. */
#pragma once

#include "ir/program.h"

/* Whether it is integer or bit work with one result, which depends on its operands alone. */
bool fpv_is_integer_work(const FpvInstruction *instruction);

/* The result for these immediate sources, if it is an instruction that we fold. */
bool fpv_fold_integers(uint64_t *result, const FpvInstruction *instruction, const FpvOperand *sources);

/* Whether it wraps at its type's width, with no saturation, packing, carry or high half. */
static inline bool fpv_is_plain(const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    bool has_carry = (opcode == FPV_OP_ADD || opcode == FPV_OP_SUB || opcode == FPV_OP_MAD) &&
                     instruction->sources[instruction->source_count - 1].bits == 1;
    return fpv_is_integer_work(instruction) && !has_carry &&
           !(instruction->modifiers & ~(FPV_MOD_UNTYPED | FPV_MOD_WIDE));
}
