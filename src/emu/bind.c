/* From a program to steps. */
#include "emu/control.h"
#include "emu/heap.h"
#include "emu/inner_load.h"
#include "emu/lower.h"
#include "emu/ops/handlers.h"
#include "emu/realign.h"
#include "ir/flat.h"

#include <string.h>

enum {
    LINE_BYTES = 64,
    /* The first line holds the two constant predicates, and a missing source reads the zeros after it. */
    TRUE_SLOT = 0,
    FALSE_SLOT = sizeof(FpvLanes),
    ZERO_SLOT = LINE_BYTES,
    MAX_REGISTER_BYTES = 64 << 20,
};

typedef struct {
    FpvCode *code;
    GByteArray *fixed;
    GHashTable *constants[2]; /* words and long words: value -> slot */
    FpvSlot sink;
} Binder;

static FpvSlot add_fixed_slot(Binder *binder, uint64_t value, unsigned bits)
{
    const FpvSlot slot = binder->fixed->len;
    FPV_ALL_LANES(lane)
        g_byte_array_append(binder->fixed, (const guint8 *)&value, bits == 64 ? 8 : 4);
    return slot;
}

/* Constants and special registers get their slots when they are first seen. */
static FpvSlot fixed_slot(Binder *binder, const FpvOperand *operand)
{
    if (operand->kind == FPV_OPERAND_SPECIAL) {
        FpvSlot *slot = &binder->code->special_slots[operand->value];
        /* Only the clock is ever read as 64 bits. It stays zero, which reads the same at any width. */
        if (!*slot)
            *slot = add_fixed_slot(binder, 0, operand->value == FPV_SPECIAL_CLOCK ? 64 : 32);
        return *slot;
    }
    if (operand->kind != FPV_OPERAND_IMMEDIATE)
        return ZERO_SLOT;
    if (operand->bits == 1)
        return operand->value ? TRUE_SLOT : FALSE_SLOT;
    GHashTable *known = binder->constants[operand->bits == 64];
    FpvSlot slot = GPOINTER_TO_UINT(g_hash_table_lookup(known, &operand->value));
    if (!slot) {
        slot = add_fixed_slot(binder, operand->value, operand->bits);
        g_hash_table_insert(known, (void *)&operand->value, GUINT_TO_POINTER(slot));
    }
    return slot;
}

static FpvSlot source_slot(Binder *binder, const FpvOperand *operand)
{
    return operand->kind == FPV_OPERAND_REGISTER ? binder->code->register_slots[operand->value]
                                                 : fixed_slot(binder, operand);
}

static void *owned(FpvCode *code, size_t count, size_t size)
{
    void *memory = g_malloc0_n(count + 1, size);
    g_ptr_array_add(code->owned, memory);
    return memory;
}

static void lay_out_steps(FpvCode *code)
{
    g_autoptr(FpvFlatCode) flat = fpv_flat_code_new(code->program);
    code->steps = owned(code, flat->count, sizeof *code->steps);
    code->step_count = flat->count;
    code->entry = &code->steps[flat->entry];
    for (unsigned index = 0; index < flat->count; index++)
        code->steps[index] =
            (FpvStep){ .instruction = flat->instructions[index],
                       .index = index,
                       .target =
                           flat->targets[index] == FPV_NOWHERE ? NULL : &code->steps[flat->targets[index]] };
}

/* Predicates come last, since the others keep each other aligned. A vector handler reads a whole slot of
 * the widest kind from each source, and the sink at the end keeps that inside the registers. */
static void lay_out_registers(Binder *binder)
{
    FpvCode *code = binder->code;
    const GArray *widths = code->program->register_bits;
    code->register_slots = owned(code, widths->len, sizeof(FpvSlot));
    size_t end = code->fixed_bytes = binder->fixed->len;
    for (int predicates = 0; predicates < 2; predicates++) {
        for (unsigned number = 0; number < widths->len; number++) {
            const unsigned bits = g_array_index(widths, uint8_t, number);
            if ((bits == 1) == predicates) {
                code->register_slots[number] = (FpvSlot)end;
                end += fpv_slot_bytes(bits);
            }
        }
    }
    end = fpv_align_up(end, LINE_BYTES);
    binder->sink = (FpvSlot)end;
    code->register_bytes = end + fpv_slot_bytes(64);
}

static void bind_operands(Binder *binder, FpvStep *step, FpvSlot *slots)
{
    const FpvInstruction *instruction = step->instruction;
    FpvSlot *sources = slots + instruction->destination_count;
    for (unsigned index = 0; index < instruction->destination_count; index++) {
        const FpvOperand *operand = &instruction->destinations[index];
        slots[index] = operand->kind == FPV_OPERAND_REGISTER ? source_slot(binder, operand) : binder->sink;
    }
    for (unsigned index = 0; index < instruction->source_count; index++)
        sources[index] = source_slot(binder, &instruction->sources[index]);
    step->destinations = slots;
    step->sources = sources;
    step->d = instruction->destination_count ? slots[0] : binder->sink;
    FpvSlot *const copies[] = { &step->a, &step->b, &step->c };
    for (unsigned index = 0; index < G_N_ELEMENTS(copies); index++)
        *copies[index] = index < instruction->source_count ? sources[index] : ZERO_SLOT;
    const bool is_guarded = instruction->guard.kind != FPV_OPERAND_NONE;
    step->guard = is_guarded ? source_slot(binder, &instruction->guard) : TRUE_SLOT;
    step->guard_flip = is_guarded && instruction->guard.negated ? FPV_EVERY_LANE : 0;
}

static void bind_steps(FpvCode *code)
{
    g_autoptr(GHashTable) words = g_hash_table_new(g_int64_hash, g_int64_equal),
                          long_words = g_hash_table_new(g_int64_hash, g_int64_equal);
    Binder binder = { code, g_byte_array_new(), .constants = { words, long_words } };
    const FpvLanes predicates[LINE_BYTES / sizeof(FpvLanes)] = { FPV_EVERY_LANE, 0 };
    g_byte_array_append(binder.fixed, (const guint8 *)predicates, sizeof predicates);
    add_fixed_slot(&binder, 0, 64);

    size_t operand_count = 0;
    for (const FpvStep *step = code->steps; step < code->steps + code->step_count; step++) {
        for (unsigned index = 0; index < step->instruction->source_count; index++)
            fixed_slot(&binder, &step->instruction->sources[index]);
        operand_count += step->instruction->destination_count + step->instruction->source_count;
    }
    lay_out_registers(&binder);
    FpvSlot *slots = owned(code, operand_count, sizeof *slots);
    for (FpvStep *step = code->steps; step < code->steps + code->step_count; step++) {
        bind_operands(&binder, step, slots);
        slots += step->instruction->destination_count + step->instruction->source_count;
        fpv_choose_handler(code, step);
    }
    code->constants = g_byte_array_free(binder.fixed, FALSE);
    g_ptr_array_add(code->owned, code->constants);
}

static bool reaches_other_blocks(const FpvInstruction *instruction)
{
    return fpv_is_strong_access(instruction) && instruction->opcode != FPV_OP_MBARRIER &&
           (instruction->space == FPV_SPACE_GLOBAL || instruction->space == FPV_SPACE_GENERIC);
}

static bool check_handlers(const FpvCode *code, GError **error)
{
    for (const FpvStep *step = code->steps; step < code->steps + code->step_count; step++) {
        const FpvInstruction *instruction = step->instruction;
        if (step->run || step->flow != FPV_FLOW_NEXT)
            continue;
        return fpv_fail(
            error, FPV_ERROR_UNSUPPORTED, "%s:%d: %s %s",
            instruction->place.file ? instruction->place.file : "PTX",
            instruction->place.file ? instruction->place.line : instruction->ptx_line, instruction->spelling,
            instruction->opcode == FPV_OP_LIBRARY ? "is called, but has no body" : "is not supported");
    }
    return true;
}

static bool bind_code(FpvCode *code, FpvMachine *machine, const FpvProgram *program, GError **error)
{
    code->owned = g_ptr_array_new_with_free_func(g_free);
    code->program = fpv_program_copy(program);
    code->resolve = FPV_SIMD_PICK(fpv_resolve);
    fpv_lower(code->program);
    fpv_realign(code->program, machine);
    if (machine->heap && !program->is_reference)
        fpv_watch_heap_addresses(code->program);
    fpv_add_inner_loads(code->program);
    code->realignments = machine->realignments;
    lay_out_steps(code);
    bind_steps(code);
    if (code->register_bytes > MAX_REGISTER_BYTES || code->step_count >> FPV_STEP_INDEX_BITS)
        return fpv_fail(
            error, FPV_ERROR_UNSUPPORTED,
            "%.200s is too large: the limits are %d instructions, and %d MiB of registers for a warp%s",
            program->entry, 1 << FPV_STEP_INDEX_BITS, MAX_REGISTER_BYTES >> 20,
            program->is_reference ? ". The exact run takes unoptimised code, so for a .cu file try the "
                                    "output of nvcc -ptx instead"
                                  : "");
    for (const FpvStep *step = code->steps; step < code->steps + code->step_count; step++) {
        code->blocks_interact |= reaches_other_blocks(step->instruction) || fpv_uses_heap(step->instruction);
        code->blocks_poll |= reaches_other_blocks(step->instruction) && fpv_is_poll(step->instruction);
    }
    FPV_EACH_TOOL(tool, machine)
        if (tool->bind && !tool->bind(tool->context, machine, code, error))
            return false;
    if (!check_handlers(code, error))
        return false;
    for (FpvStep *step = code->steps; step < code->steps + code->step_count; step++) {
        if (step->instruction->doubt && step->flow == FPV_FLOW_NEXT)
            step->flow = FPV_FLOW_DOUBTED;
    }
    return true;
}

FpvCode *fpv_code_new(FpvMachine *machine, const FpvProgram *program, GError **error)
{
    FpvCode *code = g_new0(FpvCode, 1);
    if (bind_code(code, machine, program, error))
        return code;
    fpv_code_free(machine, code);
    return NULL;
}

void fpv_code_free(const FpvMachine *machine, FpvCode *code)
{
    FPV_CALL_TOOLS(machine, unbind, code);
    g_ptr_array_unref(code->owned);
    fpv_program_free(code->program);
    g_free(code);
}
