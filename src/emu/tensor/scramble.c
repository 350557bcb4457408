/* Between wmma instructions, register i of a lane holds what register i + 1 of a partner lane would. */
#include "emu/tensor/tensor.h"

enum { PARTNER_BITS = 0x15, MAX_OPERANDS = 24 };

static bool is_wmma(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_WMMA_LOAD || instruction->opcode == FPV_OP_WMMA_STORE ||
           (instruction->opcode == FPV_OP_MMA && instruction->modifiers & FPV_MOD_WMMA);
}

static void take_from_partner(FpvEmitter *emitter, FpvOperand to, FpvOperand from)
{
    fpv_emit_instruction(
        emitter, FPV_OP_SHFL, FPV_U32, &to, 1,
        (FpvOperand[]){ from, fpv_word(PARTNER_BITS), fpv_word(31), fpv_word(FPV_EVERY_LANE) }, 4)
        ->variant = FPV_SHUFFLE_BFLY;
}

/* Replaces the registers of a fragment by new ones in the usual layout. */
static void unscramble(FpvEmitter *emitter, FpvOperand fragment[], unsigned count)
{
    FpvOperand usual[MAX_OPERANDS];
    for (unsigned index = 0; index < count; index++) {
        usual[(index + 1) % count] = fpv_program_new_register(emitter->program, 32);
        take_from_partner(emitter, usual[(index + 1) % count], fragment[index]);
    }
    for (unsigned index = 0; index < count; index++)
        fragment[index] = usual[index];
}

static void scramble_instruction(FpvEmitter *emitter, G_GNUC_UNUSED const void *context)
{
    const FpvInstruction *original = emitter->original;
    if (!is_wmma(original)) {
        g_array_append_vals(emitter->code, original, 1);
        return;
    }
    const FpvOperand end = fpv_emit_skip_if_idle(emitter);
    FpvInstruction copy = fpv_program_copy_instruction(emitter->program, original);
    const unsigned a_count = copy.matrix.a_count, b_count = copy.matrix.b_count,
                   count = copy.destination_count;
    if (copy.opcode == FPV_OP_WMMA_STORE)
        unscramble(emitter, copy.sources + 2, copy.source_count - 2);
    if (copy.opcode == FPV_OP_MMA) {
        unscramble(emitter, copy.sources, a_count);
        unscramble(emitter, copy.sources + a_count, b_count);
        unscramble(emitter, copy.sources + a_count + b_count, copy.source_count - a_count - b_count);
    }
    for (unsigned index = 0; index < count; index++)
        copy.destinations[index] = fpv_program_new_register(emitter->program, 32);
    g_array_append_val(emitter->code, copy);
    for (unsigned index = 0; index < count; index++)
        take_from_partner(emitter, original->destinations[index], copy.destinations[(index + 1) % count]);
    fpv_emit_label_here(emitter, end);
}

bool fpv_scramble_fragments(FpvProgram *program)
{
    const unsigned register_count = program->register_bits->len;
    fpv_emit_anew(program, scramble_instruction, NULL);
    return program->register_bits->len > register_count;
}
