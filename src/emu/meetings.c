#include "emu/meetings.h"

bool fpv_program_has(const FpvProgram *program, bool (*is_wanted)(const FpvInstruction *))
{
    for (unsigned number = 0; number < program->functions->len; number++) {
        const GArray *code = ((const FpvFunction *)program->functions->pdata[number])->code;
        for (unsigned index = 0; index < code->len; index++) {
            if (is_wanted(fpv_code_at(code, index)))
                return true;
        }
    }
    return false;
}

bool fpv_is_rounding_atomic(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_ATOM &&
           (instruction->variant == FPV_ATOMIC_CAS ||
            (instruction->variant == FPV_ATOMIC_ADD && fpv_types[instruction->type].is_float));
}

bool fpv_emu_has_float_atomics(const FpvProgram *program)
{
    return fpv_program_has(program, fpv_is_rounding_atomic);
}

static bool is_strong_access(const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    return opcode == FPV_OP_ATOM || opcode == FPV_OP_MBARRIER ||
           ((opcode == FPV_OP_LD || opcode == FPV_OP_ST) && instruction->order != FPV_ORDER_WEAK);
}

bool fpv_emu_has_strong_accesses(const FpvProgram *program)
{
    return fpv_program_has(program, is_strong_access);
}

bool fpv_emu_has_polls(const FpvProgram *program)
{
    return fpv_program_has(program, fpv_is_poll);
}
