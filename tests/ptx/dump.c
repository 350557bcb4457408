#include "tests/ptx/dump.h"

#include <inttypes.h>

static void dump_operand(GString *text, FpvOperand operand)
{
    if (operand.negated)
        g_string_append_c(text, operand.bits == 1 ? '!' : '-');
    switch ((FpvOperandKind)operand.kind) {
    case FPV_OPERAND_NONE: g_string_append_c(text, '_'); break;
    case FPV_OPERAND_REGISTER:
        g_string_append_printf(text, "%c%" PRIu64, operand.bits == 1 ? 'p' : 'r', operand.value);
        break;
    case FPV_OPERAND_IMMEDIATE:
        g_string_append_printf(text, operand.value < 4096 ? "%" PRIu64 : "0x%" PRIx64, operand.value);
        break;
    case FPV_OPERAND_SPECIAL: g_string_append_printf(text, "special%" PRIu64, operand.value); break;
    case FPV_OPERAND_LABEL: g_string_append_printf(text, "L%" PRIu64, operand.value); break;
    }
}

static void dump_operands(GString *text, const FpvOperand *operands, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        dump_operand(g_string_append_c(text, ' '), operands[i]);
}

static void dump_instruction(GString *text, const FpvInstruction *instruction)
{
    static const char *const spaces[] = { [FPV_SPACE_GLOBAL] = "global",
                                          [FPV_SPACE_CONST] = "const",
                                          [FPV_SPACE_PARAM] = "param",
                                          [FPV_SPACE_SHARED] = "shared",
                                          [FPV_SPACE_LOCAL] = "local" };
    if (instruction->opcode == FPV_OP_LABEL) {
        dump_operand(text, instruction->sources[0]);
        g_string_append_c(text, ':');
        return;
    }
    g_string_append(text, "    ");
    if (instruction->guard.kind != FPV_OPERAND_NONE) {
        dump_operand(g_string_append_c(text, '@'), instruction->guard);
        g_string_append_c(text, ' ');
    }
    g_string_append(text, instruction->spelling);
    dump_operands(text, instruction->destinations, instruction->destination_count);
    if (instruction->destination_count)
        g_string_append(text, " <-");
    dump_operands(text, instruction->sources, instruction->source_count);
    if (instruction->offset)
        g_string_append_printf(text, " %+" PRId64, instruction->offset);
    if (instruction->space != FPV_SPACE_GENERIC)
        g_string_append_printf(text, " (%s)", spaces[instruction->space]);
    if (instruction->place.file) {
        g_autofree char *name = g_path_get_basename(instruction->place.file);
        g_string_append_printf(text, "  ; %s:%d", name, instruction->place.line);
    }
}

char *fpv_program_dump(const FpvProgram *program)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < program->functions->len; i++) {
        const FpvFunction *function = program->functions->pdata[i];
        g_string_append_printf(text, "function %u %s\n", i, function->name);
        for (unsigned k = 0; k < function->code->len; k++) {
            dump_instruction(text, fpv_code_at(function->code, k));
            g_string_append_c(text, '\n');
        }
    }
    return g_string_free(text, FALSE);
}
