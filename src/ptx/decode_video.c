/* The SIMD video instructions, such as vabsdiff4, as plain work on each byte or half word. Operands that
 * select or mask their lanes are not supported. */
#include "ptx/linker.h"

static FpvOperand apply(FpvLinker *linker, FpvOpcode opcode, FpvOperand a, FpvOperand b)
{
    return FPV_EMIT_VALUE(&linker->out, opcode, FPV_I32, a, b);
}

static FpvOperand extract(FpvLinker *linker, const FpvDraft *draft, unsigned source, unsigned position,
                          unsigned bits)
{
    return FPV_EMIT_VALUE(&linker->out, FPV_OP_BFE, draft->mnemonic->types[1 + source]->type,
                          draft->sources[source], fpv_word(position), fpv_word(bits));
}

static FpvOperand lane_result(FpvLinker *linker, const FpvDraft *draft, unsigned position, unsigned bits)
{
    const FpvInstruction *instruction = &draft->instruction;
    FpvOperand a = extract(linker, draft, 0, position, bits), b = extract(linker, draft, 1, position, bits);
    FpvOperand result = fpv_program_new_register(linker->program, 32);
    if (instruction->opcode == FPV_OP_SAD)
        FPV_EMIT(&linker->out, FPV_OP_SAD, FPV_I32, result, a, b, fpv_word(0));
    else
        result = apply(linker, instruction->opcode, a, b);
    if (!(instruction->modifiers & FPV_MOD_SAT))
        return result;
    int64_t lowest = instruction->type == FPV_I32 ? -(INT64_C(1) << (bits - 1)) : 0;
    result = apply(linker, FPV_OP_MAX, result, fpv_word(lowest));
    return apply(linker, FPV_OP_MIN, result, fpv_immediate(lowest + (INT64_C(1) << bits) - 1, 32));
}

void fpv_decode_video(FpvLinker *linker, FpvDraft *draft)
{
    const FpvMnemonic *mnemonic = draft->mnemonic;
    bool accumulates = mnemonic->families & FPV_FAMILY(ATOM_ADD);
    if (mnemonic->type_count != 3 || (accumulates && mnemonic->families & FPV_FAMILY(SAT))) {
        fpv_draft_refuse(linker, draft);
        return;
    }
    fpv_read_operands(linker, draft, "iuuu");
    unsigned bits = mnemonic->row->variant;
    FpvOperand total = draft->sources[2];
    for (unsigned position = 0; position < 32; position += bits) {
        FpvOperand lane = lane_result(linker, draft, position, bits);
        total = accumulates ? apply(linker, FPV_OP_ADD, total, lane)
                            : FPV_EMIT_VALUE(&linker->out, FPV_OP_BFI, FPV_U32, lane, total,
                                             fpv_word(position), fpv_word(bits));
    }
    fpv_emit_resize(&linker->out, draft->destinations[0], total, false)->guard = draft->instruction.guard;
}
