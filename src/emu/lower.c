#include "emu/lower.h"

#include "emu/bulk/bulk.h"
#include "emu/tensor/tensor.h"
#include "ir/remote.h"
#include "plan/plan.h"

static FpvOperand is_above(FpvEmitter *emitter, FpvOperand value, uint32_t bound)
{
    return fpv_emit_compare(emitter, FPV_CMP_GT, FPV_U32, value, fpv_word(bound));
}

/* Reads the first `read_size` bytes one by one, and leaves zeros in the rest. */
static void load_part(FpvEmitter *emitter, const FpvOperand *words, unsigned count, FpvOperand address,
                      FpvOperand read_size)
{
    for (unsigned word = 0; word < count; word++) {
        FpvOperand bytes[4];
        for (unsigned index = 0; index < 4; index++) {
            bytes[index] = FPV_EMIT_VALUE(emitter, FPV_OP_MOV, FPV_U8, fpv_immediate(0, 8));
            const FpvOperand wanted = is_above(emitter, read_size, 4 * word + index);
            fpv_emit_load(emitter, FPV_SPACE_GLOBAL, &bytes[index], 1, address, 4 * word + index)->guard =
                wanted;
        }
        fpv_emit_instruction(emitter, FPV_OP_PACK, FPV_U32, &words[word], 1, bytes, 4);
    }
}

static void lower_copy(FpvEmitter *emitter)
{
    const FpvOperand *sources = emitter->original->sources;
    const FpvOperand to = sources[0], from = sources[1], read_size = sources[3];
    const unsigned size = (unsigned)sources[2].value, count = size / 4;
    FpvOperand words[4];
    for (unsigned word = 0; word < count; word++)
        words[word] = fpv_program_new_register(emitter->program, 32);
    if (read_size.kind == FPV_OPERAND_IMMEDIATE && read_size.value >= size) {
        fpv_emit_load(emitter, FPV_SPACE_GLOBAL, words, count, from, 0);
    } else {
        const FpvOperand is_whole = is_above(emitter, read_size, size - 1);
        fpv_emit_load(emitter, FPV_SPACE_GLOBAL, words, count, from, 0)->guard = is_whole;
        const FpvOperand loaded = fpv_program_new_label(emitter->program);
        fpv_emit_branch(emitter, is_whole, loaded);
        load_part(emitter, words, count, from, read_size);
        fpv_emit_label(emitter, loaded);
    }
    fpv_emit_store(emitter, FPV_SPACE_SHARED, words, count, to, 0)->modifiers = FPV_MOD_ASYNCHRONOUS;
}

const char *fpv_atomic_doubt(const FpvInstruction *atomic)
{
    if (atomic->variant == FPV_ATOMIC_ADD && fpv_types[atomic->type].is_float)
        return "the GPU adds in no fixed order";
    if (atomic->destination_count || atomic->variant == FPV_ATOMIC_EXCH || atomic->variant == FPV_ATOMIC_CAS)
        return "what it finds in memory depends on the order of threads";
    return NULL;
}

static const char *doubt_of(const FpvInstruction *instruction, int target)
{
    if (instruction->opcode == FPV_OP_MMA)
        return fpv_mma_doubt(instruction, target);
    return instruction->opcode == FPV_OP_ATOM ? fpv_atomic_doubt(instruction) : NULL;
}

/* Without ::cluster, shared memory is the block's own. */
static bool asks_for_own_block(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_ISSPACEP && instruction->space == FPV_SPACE_SHARED &&
           !g_str_has_suffix(instruction->spelling, "::cluster");
}

static void lower_own_block_test(FpvEmitter *emitter)
{
    const FpvOperand result = emitter->original->destinations[0],
                     address = fpv_emit_resized(emitter, emitter->original->sources[0], 32);
    const FpvOperand rank = fpv_emit_rank_of(emitter, address),
                     own_rank = fpv_emit_rank_of(emitter, fpv_word(0));
    const FpvOperand is_own = fpv_emit_compare(emitter, FPV_CMP_EQ, FPV_U32, rank, own_rank);
    fpv_emit_original(emitter);
    FPV_EMIT(emitter, FPV_OP_AND, FPV_U8, result, result, is_own);
}

typedef void (*Lowering)(FpvEmitter *emitter);

/* NULL for an instruction that stays. */
static Lowering lowering_of(const FpvInstruction *instruction)
{
    const FpvOpcode opcode = instruction->opcode;
    if (opcode == FPV_OP_MOVMATRIX ||
        (fpv_op_has(opcode, FPV_CROSSES_LANES) && fpv_op_has(opcode, FPV_LOADS | FPV_STORES)))
        return fpv_lower_matrix_move;
    if (opcode == FPV_OP_COPY || opcode == FPV_OP_BULK_COPY)
        return opcode == FPV_OP_COPY ? lower_copy : fpv_lower_bulk_copy;
    return asks_for_own_block(instruction) ? lower_own_block_test : NULL;
}

static void lower_instruction(FpvEmitter *emitter, G_GNUC_UNUSED const void *context)
{
    const FpvInstruction *instruction = emitter->original;
    const Lowering lower = lowering_of(instruction);
    if (!lower) {
        fpv_emit_original(emitter)->doubt =
            instruction->doubt ? instruction->doubt : doubt_of(instruction, emitter->program->target);
        return;
    }
    const FpvOperand end = fpv_emit_skip_unless(emitter, emitter->original->guard);
    lower(emitter);
    fpv_emit_label(emitter, end);
}

void fpv_lower(FpvProgram *program)
{
    fpv_narrow_clock_doubts(program);
    fpv_emit_anew(program, lower_instruction, NULL);
}
