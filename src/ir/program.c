#include "ir/program.h"

#include <string.h>

enum { OPERANDS_PER_CHUNK = 1024, WIDEST_ACCESS_BYTES = 32 };

static void free_function(void *data)
{
    FpvFunction *function = data;
    g_free(function->name);
    g_array_unref(function->code);
    g_free(function);
}

static void clear_variable(void *data)
{
    FpvVariable *variable = data;
    g_free(variable->name);
    g_clear_pointer(&variable->initial, g_bytes_unref);
}

static void clear_parameter(void *data)
{
    g_free(((FpvParameter *)data)->name);
}

GArray *fpv_parameters_new(void)
{
    GArray *parameters = g_array_new(FALSE, TRUE, sizeof(FpvParameter));
    g_array_set_clear_func(parameters, clear_parameter);
    return parameters;
}

FpvProgram *fpv_program_new(const char *entry, const GArray *parameters)
{
    FpvProgram *program = g_new0(FpvProgram, 1);
    program->entry = g_strdup(entry);
    program->functions = g_ptr_array_new_with_free_func(free_function);
    program->register_bits = g_array_new(FALSE, FALSE, sizeof(uint8_t));
    program->variables = g_array_new(FALSE, TRUE, sizeof(FpvVariable));
    g_array_set_clear_func(program->variables, clear_variable);
    program->locals = g_array_new(FALSE, FALSE, sizeof(FpvLocalVariable));
    program->parameters = fpv_parameters_new();
    for (unsigned i = 0; i < parameters->len; i++) {
        FpvParameter parameter = g_array_index(parameters, FpvParameter, i);
        parameter.name = g_strdup(parameter.name);
        g_array_append_val(program->parameters, parameter);
        program->parameter_bytes = parameter.offset_bytes + parameter.size_bytes;
    }
    program->operand_store = g_ptr_array_new_with_free_func(g_free);
    return program;
}

void fpv_program_free(FpvProgram *program)
{
    if (!program)
        return;
    g_free(program->entry);
    g_ptr_array_unref(program->functions);
    g_array_unref(program->register_bits);
    g_array_unref(program->variables);
    g_array_unref(program->locals);
    g_array_unref(program->parameters);
    g_ptr_array_unref(program->operand_store);
    g_free(program);
}

FpvFunction *fpv_program_add_function(FpvProgram *program, const char *name)
{
    FpvFunction *function = g_new(FpvFunction, 1);
    function->name = g_strdup(name);
    function->code = g_array_new(FALSE, FALSE, sizeof(FpvInstruction));
    g_ptr_array_add(program->functions, function);
    return function;
}

FpvOperand fpv_program_new_register(FpvProgram *program, unsigned bits)
{
    uint8_t width = bits;
    g_array_append_val(program->register_bits, width);
    return fpv_program_register(program, program->register_bits->len - 1);
}

FpvOperand fpv_program_register(const FpvProgram *program, unsigned number)
{
    return (FpvOperand){ FPV_OPERAND_REGISTER, g_array_index(program->register_bits, uint8_t, number), false,
                         number };
}

FpvType fpv_integer_type(unsigned bits, bool is_signed)
{
    switch (bits) {
    case 64: return is_signed ? FPV_I64 : FPV_U64;
    case 32: return is_signed ? FPV_I32 : FPV_U32;
    case 16: return is_signed ? FPV_I16 : FPV_U16;
    default: return is_signed ? FPV_I8 : FPV_U8;
    }
}

size_t fpv_program_local_offset(const FpvProgram *program, uint64_t address)
{
    const FpvLocalVariable *variable = fpv_program_local(program, address);
    uint64_t offset = address - fpv_local_start(address >> FPV_LOCAL_SHIFT);
    return variable && offset < variable->size_bytes ? variable->offset_bytes + offset : SIZE_MAX;
}

void fpv_program_store_local(FpvProgram *program, FpvLocalVariable *variable)
{
    size_t align_bytes = 1; /* no access is wider than the variable */
    while (align_bytes < WIDEST_ACCESS_BYTES && 2 * align_bytes <= variable->size_bytes)
        align_bytes *= 2;
    variable->offset_bytes = fpv_align_up(program->local_bytes, align_bytes);
    program->local_bytes = variable->offset_bytes + variable->size_bytes;
}

FpvOperand fpv_program_add_local(FpvProgram *program, size_t size_bytes)
{
    FpvLocalVariable variable = { .size_bytes = size_bytes };
    fpv_program_store_local(program, &variable);
    return fpv_immediate(fpv_local_start(g_array_append_val(program->locals, variable)->len), 64);
}

FpvOperand fpv_program_new_label(FpvProgram *program)
{
    return (FpvOperand){ FPV_OPERAND_LABEL, 32, false, program->label_count++ };
}

FpvOperand *fpv_program_copy_operands(FpvProgram *program, const FpvOperand *operands, unsigned count)
{
    if (count > program->spare_operand_count || !program->spare_operands) {
        program->spare_operand_count = MAX(count, OPERANDS_PER_CHUNK);
        program->spare_operands = g_new0(FpvOperand, program->spare_operand_count);
        g_ptr_array_add(program->operand_store, program->spare_operands);
    }
    FpvOperand *copy = program->spare_operands;
    program->spare_operands += count;
    program->spare_operand_count -= count;
    return count ? memcpy(copy, operands, count * sizeof *copy) : copy;
}

FpvInstruction fpv_program_copy_instruction(FpvProgram *program, const FpvInstruction *instruction)
{
    FpvInstruction copy = *instruction;
    copy.destinations = fpv_program_copy_operands(program, copy.destinations, copy.destination_count);
    copy.sources = fpv_program_copy_operands(program, copy.sources, copy.source_count);
    return copy;
}

FpvProgram *fpv_program_copy(const FpvProgram *program)
{
    FpvProgram *copy = fpv_program_new(program->entry, program->parameters);
    copy->target = program->target;
    copy->parameter_bytes = program->parameter_bytes;
    g_array_append_vals(copy->locals, program->locals->data, program->locals->len);
    copy->local_bytes = program->local_bytes;
    copy->max_threads = program->max_threads;
    copy->clusters = program->clusters;
    memcpy(copy->required_threads, program->required_threads, sizeof copy->required_threads);
    copy->is_reference = program->is_reference;
    copy->label_count = program->label_count;
    g_array_append_vals(copy->register_bits, program->register_bits->data, program->register_bits->len);
    for (unsigned i = 0; i < program->variables->len; i++) {
        FpvVariable variable = g_array_index(program->variables, FpvVariable, i);
        variable.name = g_strdup(variable.name);
        if (variable.initial)
            g_bytes_ref(variable.initial);
        g_array_append_val(copy->variables, variable);
    }
    FPV_EACH(const FpvFunction, function, program->functions) {
        GArray *code = fpv_program_add_function(copy, function->name)->code;
        g_array_set_size(code, function->code->len);
        for (unsigned k = 0; k < code->len; k++)
            *fpv_code_at(code, k) = fpv_program_copy_instruction(copy, fpv_code_at(function->code, k));
    }
    return copy;
}
