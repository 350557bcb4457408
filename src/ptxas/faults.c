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

const char *fpv_find_ptxas_fault(const FpvFacts *facts)
{
    if (facts->machine.half_negations) /* ptxas 13.0 loses a sign when both factors have such a half */
        return "ptxas negates one half of an operand here, which it has been seen to get wrong";
    if (is_dropped_conversion(facts->instruction, facts))
        return "ptxas removed this conversion, which it has been seen to do wrongly";
    return may_lose_saturation(facts) ? "ptxas has been seen to drop the saturation of such a sum" : NULL;
}
