#include "emu/emit.h"

enum { MAX_VECTOR = 4 };

FpvInstruction *fpv_emit_instruction(FpvEmitter *emitter, FpvOpcode opcode, FpvType type,
                                     const FpvOperand *destinations, unsigned destination_count,
                                     const FpvOperand *sources, unsigned source_count)
{
    const FpvInstruction instruction = {
        .opcode = opcode,
        .type = type,
        .source_type = type,
        .destination_count = destination_count,
        .source_count = source_count,
        .destinations = destination_count
                            ? fpv_program_copy_operands(emitter->program, destinations, destination_count)
                            : NULL,
        .sources = fpv_program_copy_operands(emitter->program, sources, source_count),
        .place = emitter->original->place,
        .ptx_line = emitter->original->ptx_line,
        .spelling = emitter->original->spelling,
    };
    g_array_append_val(emitter->code, instruction);
    return fpv_code_at(emitter->code, emitter->code->len - 1);
}

FpvOperand fpv_emit_value(FpvEmitter *emitter, FpvOpcode opcode, const FpvOperand *sources,
                          unsigned source_count)
{
    const FpvOperand result = fpv_program_new_register(emitter->program, sources[0].bits);
    fpv_emit_instruction(emitter, opcode, fpv_integer_type(result.bits, false), &result, 1, sources,
                         source_count);
    return result;
}

static FpvInstruction *at_address(FpvInstruction *access, FpvSpace space, int64_t offset)
{
    access->space = space;
    access->offset = offset;
    return access;
}

FpvInstruction *fpv_emit_load(FpvEmitter *emitter, FpvSpace space, const FpvOperand *values, unsigned count,
                              FpvOperand address, int64_t offset)
{
    return at_address(fpv_emit_instruction(emitter, FPV_OP_LD, fpv_integer_type(values[0].bits, false),
                                           values, count, &address, 1),
                      space, offset);
}

FpvInstruction *fpv_emit_store(FpvEmitter *emitter, FpvSpace space, const FpvOperand *values, unsigned count,
                               FpvOperand address, int64_t offset)
{
    FpvOperand sources[1 + MAX_VECTOR] = { address };
    for (unsigned index = 0; index < count; index++)
        sources[1 + index] = values[index];
    return at_address(fpv_emit_instruction(emitter, FPV_OP_ST, fpv_integer_type(values[0].bits, false), NULL,
                                           0, sources, 1 + count),
                      space, offset);
}

FpvOperand fpv_emit_skip(FpvEmitter *emitter, FpvOperand guard)
{
    const FpvOperand label = fpv_program_new_label(emitter->program);
    fpv_emit_instruction(emitter, FPV_OP_BRA, FPV_U32, NULL, 0, &label, 1)->guard = guard;
    return label;
}

FpvOperand fpv_emit_skip_if_idle(FpvEmitter *emitter)
{
    FpvOperand idle = emitter->original->guard;
    idle.negated = !idle.negated;
    return idle.kind == FPV_OPERAND_NONE ? FPV_NO_OPERAND : fpv_emit_skip(emitter, idle);
}

void fpv_emit_label_here(FpvEmitter *emitter, FpvOperand label)
{
    if (label.kind != FPV_OPERAND_NONE)
        fpv_emit_instruction(emitter, FPV_OP_LABEL, FPV_U32, NULL, 0, &label, 1);
}

void fpv_emit_anew(FpvProgram *program, void (*rewrite)(FpvEmitter *emitter, const void *context),
                   const void *context)
{
    for (unsigned number = 0; number < program->functions->len; number++) {
        FpvFunction *function = program->functions->pdata[number];
        g_autoptr(GArray) originals = function->code;
        function->code = g_array_sized_new(FALSE, FALSE, sizeof(FpvInstruction), originals->len);
        for (unsigned index = 0; index < originals->len; index++)
            rewrite(&(FpvEmitter){ program, function->code, fpv_code_at(originals, index) }, context);
    }
}
