/* Code that ptxas has been seen to compile into something else than the PTX says. */
#include "ptxas/changes.h"

/* ptxas 13.0 drops a conversion between f16 and bf16 before one to an integer, as if the types were one. */
static bool is_dropped_conversion(const FpvInstruction *instruction, const FpvFacts *facts)
{
    FpvType to = instruction->type, from = instruction->source_type;
    return instruction->opcode == FPV_OP_CVT &&
           ((to == FPV_F16 && from == FPV_BF16) || (to == FPV_BF16 && from == FPV_F16)) &&
           fpv_sass_line_is_empty(facts->machine);
}

static bool is_integer_sum(const FpvInstruction *instruction)
{
    return (instruction->opcode == FPV_OP_ADD || instruction->opcode == FPV_OP_SUB) &&
           !fpv_is_float_instruction(instruction);
}

/* ptxas 13.0 turns (x - y) + y into x even where the second sum saturates. */
static bool may_lose_saturation(const FpvFacts *facts)
{
    const FpvInstruction *sum = facts->instruction;
    const FpvTracedValue *terms = facts->sources;
    for (int s = 0; s < 2 && is_integer_sum(sum) && sum->modifiers & FPV_MOD_SAT; s++) {
        if (!terms[s].origin || !is_integer_sum(terms[s].origin->instruction))
            continue;
        const FpvTracedValue *inner = terms[s].origin->sources;
        if (inner[0].number == terms[!s].number || inner[1].number == terms[!s].number)
            return true;
    }
    return false;
}

/* ptxas 13.0 takes the sign of cvt.s64.u32 from its result's type where it merges it with a shift. */
static bool shifts_mixed_extension(const FpvFacts *facts)
{
    const FpvOpcode opcode = facts->instruction->opcode;
    for (int s = 0; s < 2 && (opcode == FPV_OP_SHL || opcode == FPV_OP_MUL || opcode == FPV_OP_MAD); s++) {
        const FpvInstruction *origin =
            facts->sources[s].origin ? facts->sources[s].origin->instruction : NULL;
        if (origin && origin->opcode == FPV_OP_CVT && origin->type == FPV_I64 &&
            origin->source_type == FPV_U32 && facts->sources[!s].is_constant)
            return true;
    }
    return false;
}

const char *fpv_find_ptxas_fault(const FpvFacts *facts)
{
    if (facts->machine.half_negations) /* ptxas 13.0 loses a sign when both factors have such a half */
        return "ptxas negates one half of an operand here, which it has been seen to get wrong";
    if (is_dropped_conversion(facts->instruction, facts))
        return "ptxas removed this conversion, which it has been seen to do wrongly";
    if (shifts_mixed_extension(facts))
        return "ptxas has been seen to extend the sign of such an unsigned operand";
    return may_lose_saturation(facts) ? "ptxas has been seen to drop the saturation of such a sum" : NULL;
}

static bool negates_short(const FpvFacts *facts)
{
    const FpvInstruction *instruction = facts->instruction;
    const FpvOpcode opcode = instruction->opcode;
    const FpvTracedValue first = facts->sources[0];
    return (instruction->type == FPV_I16 || instruction->type == FPV_U16) &&
           !(instruction->modifiers & FPV_MOD_PACKED) &&
           (opcode == FPV_OP_NEG || opcode == FPV_OP_ABS ||
            (opcode == FPV_OP_SUB && first.is_constant && first.bits == 0));
}

/* ptxas 13.0 widens a 16-bit operand first and then negates it, so that -32768 becomes 32768. */
void fpv_doubt_short_negation(FpvEmitter *emitter, const FpvFacts *facts)
{
    if (!negates_short(facts) || !fpv_is_register(facts->instruction->destinations[0]))
        return;
    const FpvOperand result = facts->instruction->destinations[0];
    fpv_emit_doubt_where(emitter,
                         fpv_emit_compare(emitter, FPV_CMP_EQ, FPV_U16, result, fpv_immediate(0x8000, 16)),
                         "ptxas has been seen to negate -32768 in more than 16 bits");
}
