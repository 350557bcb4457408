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
    FPV_EMIT(emitter, FPV_OP_SHFL, FPV_U32, to, from, fpv_word(PARTNER_BITS), fpv_word(31),
             fpv_word(FPV_EVERY_LANE))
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
    memcpy(fragment, usual, count * sizeof *usual);
}

static void scramble_instruction(FpvEmitter *emitter, G_GNUC_UNUSED const void *context)
{
    const FpvInstruction *original = emitter->original;
    if (!is_wmma(original)) {
        fpv_emit_original(emitter);
        return;
    }
    const FpvOperand end = fpv_emit_skip_unless(emitter, emitter->original->guard);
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
    fpv_emit_made(emitter, copy);
    for (unsigned index = 0; index < count; index++)
        take_from_partner(emitter, original->destinations[index], copy.destinations[(index + 1) % count]);
    fpv_emit_label(emitter, end);
}

bool fpv_scramble_fragments(FpvProgram *program)
{
    const unsigned register_count = program->register_bits->len;
    fpv_emit_anew(program, scramble_instruction, NULL);
    return program->register_bits->len > register_count;
}
