#include "emu/realign.h"

#include "emu/journal.h"
#include "emu/tool.h"
#include "ir/emit.h"

enum { MAX_ELEMENTS = 8 };

static bool is_plain_access(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_LD || instruction->opcode == FPV_OP_ST;
}

/* 0 for an instruction that stays whole. */
static unsigned piece_bytes_of(const FpvMachine *machine, const FpvInstruction *instruction)
{
    return GPOINTER_TO_UINT(
        g_hash_table_lookup(machine->piece_bytes, GINT_TO_POINTER(instruction->ptx_line)));
}

static void narrow(FpvMachine *machine, const FpvInstruction *instruction, unsigned piece_bytes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&machine->journal->lock);
    const unsigned known = piece_bytes_of(machine, instruction);
    g_hash_table_insert(machine->piece_bytes, GINT_TO_POINTER(instruction->ptx_line),
                        GUINT_TO_POINTER(known ? MIN(known, piece_bytes) : piece_bytes));
    machine->realignments++;
}

/* ptxas reads a constant at a fixed address as operands of single words. */
static bool is_split_operand(const FpvInstruction *instruction)
{
    if (instruction->opcode != FPV_OP_LD || instruction->space != FPV_SPACE_CONST ||
        instruction->sources[0].kind != FPV_OPERAND_IMMEDIATE)
        return false;
    const uint64_t address = instruction->sources[0].value + (uint64_t)instruction->offset;
    return address % sizeof(uint32_t) == 0 &&
           address % (fpv_element_count(instruction) * fpv_element_bytes(instruction)) != 0;
}

bool fpv_may_realign(const FpvProgram *program)
{
    return program->is_reference || fpv_program_has(program, is_split_operand);
}

bool fpv_realign_later(FpvWarp *warp, const FpvStep *step, uint64_t address)
{
    FpvMachine *machine = warp->block->machine;
    if (!is_plain_access(step->instruction) ||
        !(warp->block->code->program->is_reference || is_split_operand(step->instruction)))
        return false;
    narrow(machine, step->instruction, 1U << __builtin_ctzll(address));
    fpv_machine_retry(machine);
    return true;
}

/* Loads or stores a register that lies `skip_bytes` into the original access, halving it down to pieces. */
static void transfer(FpvEmitter *emitter, FpvOperand value, unsigned skip_bytes, unsigned piece_bytes)
{
    const FpvInstruction *original = emitter->original;
    const bool loads = original->opcode == FPV_OP_LD;
    if (value.bits / 8 <= piece_bytes) {
        FpvInstruction *piece = (loads ? fpv_emit_load : fpv_emit_store)(
            emitter, original->space, &value, 1, original->sources[0], original->offset + skip_bytes);
        piece->order = original->order;
        piece->scope = original->scope;
        piece->modifiers = original->modifiers & ~FPV_MOD_PACKED;
        return;
    }
    const FpvOperand halves[2] = { fpv_program_new_register(emitter->program, value.bits / 2),
                                   fpv_program_new_register(emitter->program, value.bits / 2) };
    const FpvType type = fpv_integer_type(value.bits, false);
    if (!loads)
        fpv_emit_instruction(emitter, FPV_OP_UNPACK, type, halves, 2, &value, 1);
    for (unsigned half = 0; half < 2; half++)
        transfer(emitter, halves[half], skip_bytes + half * value.bits / 16, piece_bytes);
    if (loads)
        fpv_emit_instruction(emitter, FPV_OP_PACK, type, &value, 1, halves, 2);
}

static void resize(FpvEmitter *emitter, FpvOperand to, FpvOperand from)
{
    const FpvTypeInfo *type = &fpv_types[emitter->original->type];
    fpv_emit_resize(emitter, to, from, type->is_signed && !type->is_float);
}

/* Through registers of its own, since an operand may be wider than its element, or hold the address. */
static void split(FpvEmitter *emitter, unsigned piece_bytes)
{
    const FpvInstruction *original = emitter->original;
    const unsigned count = fpv_element_count(original), size = (unsigned)fpv_element_bytes(original);
    const FpvOperand end = fpv_emit_skip_unless(emitter, original->guard);
    FpvOperand values[MAX_ELEMENTS];
    for (unsigned element = 0; element < count; element++) {
        values[element] = fpv_program_new_register(emitter->program, 8 * size);
        if (original->opcode == FPV_OP_ST)
            resize(emitter, values[element], original->sources[1 + element]);
        transfer(emitter, values[element], element * size, piece_bytes);
    }
    for (unsigned element = 0; original->opcode == FPV_OP_LD && element < count; element++) {
        if (original->destinations[element].kind == FPV_OPERAND_REGISTER)
            resize(emitter, original->destinations[element], values[element]);
    }
    fpv_emit_label(emitter, end);
}

static void realign_instruction(FpvEmitter *emitter, const void *machine)
{
    const FpvInstruction *instruction = emitter->original;
    const unsigned piece_bytes = is_plain_access(instruction) ? piece_bytes_of(machine, instruction) : 0;
    if (piece_bytes)
        split(emitter, piece_bytes);
    else
        fpv_emit_original(emitter);
}

void fpv_realign(FpvProgram *program, const FpvMachine *machine)
{
    if (g_hash_table_size(machine->piece_bytes))
        fpv_emit_anew(program, realign_instruction, machine);
}
