/* Rules of integer algebra. None touches the shifts, masks and packing by which a float can travel,
 * except to undo one with its inverse. */
#include "optimise/values.h"

#include <string.h>

static void put_constant_second(FpvValues *values, FpvInstruction *instruction)
{
    FpvOperand *sources = instruction->sources, first = sources[0];
    const FpvOpcode opcode = instruction->opcode;
    const bool commutes = opcode == FPV_OP_ADD || opcode == FPV_OP_MUL || opcode == FPV_OP_MAD ||
                          opcode == FPV_OP_AND || opcode == FPV_OP_OR || opcode == FPV_OP_XOR;
    if (commutes && fpv_is_immediate(first)) {
        sources[0] = sources[1];
        sources[1] = first;
    } else if (instruction->opcode == FPV_OP_SUB && fpv_is_immediate(sources[1])) {
        instruction->opcode = FPV_OP_ADD;
        instruction->spelling = g_intern_static_string("add");
        sources[1] = fpv_immediate(-sources[1].value, sources[1].bits);
    }
    const FpvInstruction *inner = fpv_made_by(values, sources[0], FPV_OP_ADD);
    if (instruction->opcode == FPV_OP_ADD && fpv_is_immediate(sources[1]) && inner &&
        fpv_is_immediate(inner->sources[1])) {
        sources[0] = inner->sources[0];
        sources[1] = fpv_immediate(sources[1].value + inner->sources[1].value, sources[1].bits);
    }
}

static FpvOperand with_constant(const FpvInstruction *instruction)
{
    FpvOperand a = instruction->sources[0], b = instruction->sources[1];
    bool is_zero = !b.value, is_full = b.value == fpv_low_bits(UINT64_MAX, b.bits);
    bool is_one = b.value == 1 && !(instruction->modifiers & FPV_MOD_WIDE);
    switch (instruction->opcode) {
    case FPV_OP_ADD:
    case FPV_OP_XOR:
    case FPV_OP_SHL:
    case FPV_OP_SHR: return is_zero ? a : FPV_NO_OPERAND;
    case FPV_OP_OR: return is_zero ? a : is_full ? b : FPV_NO_OPERAND;
    case FPV_OP_AND: return is_zero ? b : is_full ? a : FPV_NO_OPERAND;
    case FPV_OP_MUL:
        return is_zero ? fpv_immediate(0, instruction->destinations[0].bits) : is_one ? a : FPV_NO_OPERAND;
    case FPV_OP_DIV: return is_one ? a : FPV_NO_OPERAND;
    default: return FPV_NO_OPERAND;
    }
}

/* Work on a choice between two constants is a choice between two constants. Unoptimised code turns every
 * bool into a number and back like this. */
static FpvOperand through_choice(FpvValues *values, FpvInstruction *instruction)
{
    const FpvInstruction *choice = fpv_made_by(values, instruction->sources[0], FPV_OP_SELP);
    if (!choice || instruction->source_count > 2)
        return FPV_NO_OPERAND;
    FpvOperand result = instruction->destinations[0], sources[2], chosen[3] = { [2] = choice->sources[2] };
    memcpy(sources, instruction->sources, instruction->source_count * sizeof *sources);
    for (int i = 0; i < 2; i++) {
        sources[0] = choice->sources[i];
        chosen[i] = fpv_immediate(0, result.bits);
        if (!fpv_fold_integers(&chosen[i].value, instruction, sources))
            return FPV_NO_OPERAND;
    }
    if (chosen[0].value == chosen[1].value)
        return chosen[0];
    if (result.bits == 1 && chosen[0].value)
        return chosen[2];
    FpvEmitter out = fpv_cfg_emitter(values->graph, NULL, instruction);
    FpvOperand fresh = fpv_program_new_register(out.program, result.bits);
    if (result.bits == 1)
        return fpv_values_compute(values, FPV_EMIT(&out, FPV_OP_NOT, FPV_U8, fresh, chosen[2]));
    return fpv_values_compute(
        values, fpv_emit(&out, FPV_OP_SELP, fpv_integer_type(result.bits, false), fresh, 3, chosen));
}

static FpvOperand undo_unpack(FpvValues *values, const FpvInstruction *pack)
{
    const FpvInstruction *unpack =
        fpv_is_register(pack->sources[0]) ? fpv_value_of(values, pack->sources[0])->definition : NULL;
    if (!unpack || unpack->opcode != FPV_OP_UNPACK || unpack->destination_count != pack->source_count)
        return FPV_NO_OPERAND;
    for (unsigned i = 0; i < pack->source_count; i++)
        if (!fpv_same_operand(pack->sources[i], unpack->destinations[i]))
            return FPV_NO_OPERAND;
    return unpack->sources[0];
}

/* A conversion that keeps all of its operand, or takes back just what another one widened. */
static FpvOperand undo_conversion(FpvValues *values, const FpvInstruction *cvt)
{
    unsigned bits = cvt->destinations[0].bits;
    if (fpv_type_bits(cvt->type) != bits || fpv_type_bits(cvt->source_type) < bits)
        return FPV_NO_OPERAND;
    if (cvt->sources[0].bits == bits)
        return cvt->sources[0];
    const FpvInstruction *inner = fpv_made_by(values, cvt->sources[0], FPV_OP_CVT);
    return inner && inner->sources[0].bits == bits && fpv_type_bits(inner->source_type) == bits &&
                   fpv_type_bits(inner->type) >= bits
               ? inner->sources[0]
               : FPV_NO_OPERAND;
}

static FpvOperand without_constant(FpvValues *values, const FpvInstruction *instruction)
{
    const FpvOperand *sources = instruction->sources;
    const FpvInstruction *inner = fpv_made_by(values, sources[0], FPV_OP_NOT);
    switch (instruction->opcode) {
    case FPV_OP_NOT: return inner ? inner->sources[0] : FPV_NO_OPERAND;
    case FPV_OP_SELP: return fpv_is_immediate(sources[2]) ? sources[!sources[2].value] : FPV_NO_OPERAND;
    case FPV_OP_PACK: return undo_unpack(values, instruction);
    case FPV_OP_CVT: return undo_conversion(values, instruction);
    default: return FPV_NO_OPERAND;
    }
}

FpvOperand fpv_apply_identities(FpvValues *values, FpvInstruction *instruction)
{
    FpvOperand same = fpv_immediate(0, instruction->destinations[0].bits);
    if (fpv_fold_integers(&same.value, instruction, instruction->sources))
        return same;
    if (!fpv_is_plain(instruction))
        return FPV_NO_OPERAND;
    put_constant_second(values, instruction);
    same = without_constant(values, instruction);
    if (same.kind == FPV_OPERAND_NONE && instruction->source_count == 2 &&
        fpv_is_immediate(instruction->sources[1]))
        same = with_constant(instruction);
    return same.kind == FPV_OPERAND_NONE ? through_choice(values, instruction) : same;
}
