#include "ir/emit.h"

enum { MAX_VECTOR = 4 };

void fpv_emit_function_anew(FpvProgram *program, FpvFunction *function, FpvRewrite rewrite,
                            const void *context)
{
    g_autoptr(GArray) originals = function->code;
    function->code = g_array_sized_new(FALSE, FALSE, sizeof(FpvInstruction), originals->len);
    FPV_EACH_IN(FpvInstruction, instruction, originals)
        rewrite(&(FpvEmitter){ program, function->code, instruction, .keeps_spelling = true }, context);
}

void fpv_emit_anew(FpvProgram *program, FpvRewrite rewrite, const void *context)
{
    for (unsigned number = 0; number < program->functions->len; number++)
        fpv_emit_function_anew(program, program->functions->pdata[number], rewrite, context);
}

FpvInstruction *fpv_emit_made(FpvEmitter *emitter, FpvInstruction instruction)
{
    instruction.place = emitter->original->place;
    instruction.caller = emitter->original->caller;
    instruction.call_path = emitter->original->call_path;
    instruction.ptx_line = emitter->original->ptx_line;
    instruction.is_of_groups = emitter->original->is_of_groups;
    instruction.is_of_generator = emitter->original->is_of_generator;
    if (emitter->keeps_spelling)
        instruction.spelling = emitter->original->spelling;
    if (emitter->code) {
        g_array_append_val(emitter->code, instruction);
        return emitter->last = fpv_code_at(emitter->code, emitter->code->len - 1);
    }
    emitter->last = g_memdup2(&instruction, sizeof instruction);
    g_ptr_array_add(emitter->owner, emitter->last);
    if (emitter->list)
        g_ptr_array_insert(emitter->list, (int)emitter->position++, emitter->last);
    return emitter->last;
}

FpvInstruction *fpv_emit_copy(FpvEmitter *emitter, const FpvInstruction *instruction)
{
    return fpv_emit_made(emitter, fpv_program_copy_instruction(emitter->program, instruction));
}

FpvInstruction *fpv_emit_original(FpvEmitter *emitter)
{
    return fpv_emit_made(emitter, *emitter->original);
}

FpvInstruction *fpv_emit(FpvEmitter *emitter, FpvOpcode opcode, FpvType type, FpvOperand destination,
                         unsigned source_count, const FpvOperand *sources)
{
    const bool is_untyped =
        opcode == FPV_OP_PACK || opcode == FPV_OP_UNPACK || (opcode == FPV_OP_MOV && destination.bits > 1);
    return fpv_emit_copy(emitter,
                         &(FpvInstruction){ .opcode = opcode,
                                            .type = type,
                                            .source_type = type,
                                            .modifiers = is_untyped ? FPV_MOD_UNTYPED : 0,
                                            .destination_count = destination.kind != FPV_OPERAND_NONE,
                                            .destinations = &destination,
                                            .source_count = source_count,
                                            .sources = (FpvOperand *)sources,
                                            .spelling = g_intern_static_string(fpv_ops[opcode].name) });
}

FpvInstruction *fpv_emit_instruction(FpvEmitter *emitter, FpvOpcode opcode, FpvType type,
                                     const FpvOperand *destinations, unsigned destination_count,
                                     const FpvOperand *sources, unsigned source_count)
{
    FpvInstruction *instruction = fpv_emit(emitter, opcode, type, FPV_NO_OPERAND, source_count, sources);
    instruction->destinations = fpv_program_copy_operands(emitter->program, destinations, destination_count);
    instruction->destination_count = destination_count;
    return instruction;
}

FpvOperand fpv_emit_value(FpvEmitter *emitter, FpvOpcode opcode, FpvType type, unsigned source_count,
                          const FpvOperand *sources)
{
    const FpvOperand result = fpv_program_new_register(emitter->program, sources[0].bits);
    fpv_emit(emitter, opcode, type, result, source_count, sources);
    return result;
}

FpvInstruction *fpv_emit_like(FpvEmitter *emitter, FpvOpcode opcode, FpvOperand destination,
                              unsigned source_count, const FpvOperand *sources)
{
    FpvInstruction *instruction = fpv_emit_original(emitter);
    instruction->opcode = opcode;
    instruction->modifiers &= FPV_MOD_FTZ | FPV_MOD_PACKED;
    instruction->doubt = NULL;
    instruction->destination_count = 1;
    instruction->destinations = fpv_program_copy_operands(emitter->program, &destination, 1);
    instruction->source_count = source_count;
    instruction->sources = fpv_program_copy_operands(emitter->program, sources, source_count);
    if (!fpv_op_has(opcode, FPV_COMPUTES)) {
        instruction->type = instruction->source_type = fpv_integer_type(destination.bits, false);
        instruction->modifiers = FPV_MOD_UNTYPED;
    }
    return instruction;
}

FpvInstruction *fpv_emit_resize(FpvEmitter *emitter, FpvOperand destination, FpvOperand source,
                                bool is_signed)
{
    is_signed &= destination.bits != source.bits;
    FPV_EMIT(emitter, destination.bits == source.bits ? FPV_OP_MOV : FPV_OP_CVT,
             fpv_integer_type(destination.bits, is_signed), destination, source);
    emitter->last->source_type = fpv_integer_type(source.bits, is_signed);
    return emitter->last;
}

void fpv_emit_unpack(FpvEmitter *emitter, FpvOperand low, FpvOperand high, FpvOperand whole)
{
    fpv_emit_instruction(emitter, FPV_OP_UNPACK, fpv_integer_type(whole.bits, false),
                         (FpvOperand[]){ low, high }, 2, &whole, 1);
}

void fpv_emit_local(FpvEmitter *emitter, FpvOperand base, size_t size_bytes)
{
    fpv_emit_resize(emitter, base, fpv_program_add_local(emitter->program, size_bytes), false)->modifiers |=
        FPV_MOD_FRAME;
}

void fpv_emit_forget(FpvEmitter *emitter, FpvOperand base, size_t size_bytes)
{
    FPV_EMIT(emitter, FPV_OP_FORGET, FPV_U64, FPV_NO_OPERAND, base, fpv_word(size_bytes))->space =
        FPV_SPACE_LOCAL;
}

FpvInstruction *fpv_emit_trap(FpvEmitter *emitter, const char *why)
{
    FpvInstruction *trap = fpv_emit(emitter, FPV_OP_TRAP, FPV_U32, FPV_NO_OPERAND, 0, NULL);
    trap->spelling = g_intern_string(why);
    return trap;
}

void fpv_emit_doubt_where(FpvEmitter *emitter, FpvOperand predicate, const char *doubt)
{
    const FpvOperand result = emitter->original->destinations[0];
    FpvInstruction *copy = FPV_EMIT_LIKE(emitter, FPV_OP_MOV, result, result);
    copy->guard = predicate;
    copy->doubt = doubt;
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
    const FpvType type = fpv_integer_type(values[0].bits, false);
    return at_address(fpv_emit_instruction(emitter, FPV_OP_LD, type, values, count, &address, 1), space,
                      offset);
}

FpvInstruction *fpv_emit_store(FpvEmitter *emitter, FpvSpace space, const FpvOperand *values, unsigned count,
                               FpvOperand address, int64_t offset)
{
    const FpvType type = fpv_integer_type(values[0].bits, false);
    FpvOperand sources[1 + MAX_VECTOR] = { address };
    for (unsigned index = 0; index < count; index++)
        sources[1 + index] = values[index];
    return at_address(fpv_emit(emitter, FPV_OP_ST, type, FPV_NO_OPERAND, 1 + count, sources), space, offset);
}

FpvOperand fpv_emit_special(FpvEmitter *emitter, FpvSpecial which)
{
    return FPV_EMIT_VALUE(emitter, FPV_OP_MOV, FPV_U32, { FPV_OPERAND_SPECIAL, 32, false, which });
}

FpvOperand fpv_emit_resized(FpvEmitter *emitter, FpvOperand value, unsigned bits)
{
    const FpvOperand result = fpv_program_new_register(emitter->program, bits);
    fpv_emit_resize(emitter, result, value, false);
    return result;
}

FpvOperand fpv_emit_offset(FpvEmitter *emitter, FpvOperand address, int64_t offset)
{
    if (!offset)
        return address;
    if (address.kind == FPV_OPERAND_IMMEDIATE)
        return fpv_immediate(address.value + offset, address.bits);
    return FPV_EMIT_VALUE(emitter, FPV_OP_ADD, fpv_integer_type(address.bits, false), address,
                          fpv_immediate(offset, address.bits));
}

FpvOperand fpv_emit_compare(FpvEmitter *emitter, FpvCompare compare, FpvType type, FpvOperand a, FpvOperand b)
{
    const FpvOperand holds = fpv_program_new_register(emitter->program, 1);
    FPV_EMIT(emitter, FPV_OP_SETP, type, holds, a, b)->variant = compare;
    return holds;
}

void fpv_emit_branch(FpvEmitter *emitter, FpvOperand guard, FpvOperand label)
{
    FPV_EMIT(emitter, FPV_OP_BRA, FPV_U32, FPV_NO_OPERAND, label)->guard = guard;
}

void fpv_emit_label(FpvEmitter *emitter, FpvOperand label)
{
    FPV_EMIT(emitter, FPV_OP_LABEL, FPV_U32, FPV_NO_OPERAND, label);
}

FpvOperand fpv_emit_skip_unless(FpvEmitter *emitter, FpvOperand guard)
{
    const FpvOperand label = fpv_program_new_label(emitter->program);
    guard.negated = !guard.negated;
    if (guard.kind != FPV_OPERAND_NONE)
        fpv_emit_branch(emitter, guard, label);
    return label;
}
