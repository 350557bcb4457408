#include "emu/slice.h"

#include <string.h>

/* Beyond these, finding out would take longer than it saves. */
enum { MAX_SET_WORDS = 1 << 20, MAX_SWEEPS = 32 };

typedef enum { STEERING, STORED_VALUES } Goal;

/* A backward search for the steps that a goal depends on. */
typedef struct {
    const FpvCode *code;
    Goal goal;
    size_t words;     /* of a set of registers */
    uint64_t *wanted; /* a set before each step, and an empty one after the last */
    bool *is_needed;
} Search;

static bool is_plain(const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    switch (instruction->opcode) {
    case FPV_OP_LD:
    case FPV_OP_ST: return instruction->order == FPV_ORDER_WEAK;
    case FPV_OP_BARRIER: return !instruction->destination_count;
    case FPV_OP_WARP_SYNC:
    case FPV_OP_COPY_SYNC:
    case FPV_OP_FORGET: return true;
    default:
        return step->flow == FPV_FLOW_BRANCH || step->flow == FPV_FLOW_EXIT || step->flow == FPV_FLOW_TRAP ||
               fpv_op_has(instruction->opcode, FPV_PURE);
    }
}

static void want(uint64_t *set, FpvOperand operand)
{
    if (fpv_is_register(operand))
        set[operand.value / 64] |= UINT64_C(1) << operand.value % 64;
}

/* Turns what is wanted after a step into what is wanted before it. Returns whether the step is needed. */
static bool pass_back(uint64_t *set, const FpvInstruction *instruction, Goal goal)
{
    bool is_needed = goal == STORED_VALUES && instruction->opcode == FPV_OP_ST;
    for (unsigned index = 0; index < instruction->destination_count; index++) {
        const FpvOperand *operand = &instruction->destinations[index];
        if (!fpv_is_register(*operand))
            continue;
        const uint64_t bit = UINT64_C(1) << operand->value % 64;
        is_needed |= (set[operand->value / 64] & bit) != 0;
        if (!fpv_is_guarded(instruction))
            set[operand->value / 64] &= ~bit;
    }
    const bool is_access = fpv_op_has(instruction->opcode, FPV_LOADS | FPV_STORES);
    for (unsigned index = 0; index < instruction->source_count; index++) {
        const bool steers = is_access ? index == 0 : !fpv_op_has(instruction->opcode, FPV_PURE);
        if (steers ? goal == STEERING : is_needed)
            want(set, instruction->sources[index]);
    }
    if (goal == STEERING)
        want(set, instruction->guard);
    return is_needed;
}

static uint64_t *wanted_before(const Search *search, const FpvStep *step)
{
    return search->wanted + (size_t)(step - search->code->steps) * search->words;
}

/* Returns whether any set has grown. */
static bool sweep(const Search *search, uint64_t *set)
{
    bool has_grown = false;
    for (unsigned index = search->code->step_count; index-- > 0;) {
        const FpvStep *step = &search->code->steps[index];
        const bool goes_on =
            fpv_is_guarded(step->instruction) ||
            (step->flow != FPV_FLOW_BRANCH && step->flow != FPV_FLOW_EXIT && step->flow != FPV_FLOW_TRAP);
        for (size_t word = 0; word < search->words; word++)
            set[word] = (goes_on ? wanted_before(search, step + 1)[word] : 0) |
                        (step->target ? wanted_before(search, step->target)[word] : 0);
        search->is_needed[index] = pass_back(set, step->instruction, search->goal);
        has_grown |= memcmp(wanted_before(search, step), set, search->words * sizeof *set) != 0;
        memcpy(wanted_before(search, step), set, search->words * sizeof *set);
    }
    return has_grown;
}

/* Returns false if it gives up. */
static bool find(FpvSlice *slice, const FpvCode *code, Goal goal)
{
    const size_t words = code->program->register_bits->len / 64 + 1;
    if (words * code->step_count > MAX_SET_WORDS)
        return false;
    g_autofree uint64_t *wanted = g_new0(uint64_t, (code->step_count + 1) * words),
                        *set = g_new(uint64_t, words);
    const Search search = { code, goal, words, wanted, slice->is_needed };
    for (unsigned sweeps = 0; sweep(&search, set); sweeps++) {
        if (sweeps == MAX_SWEEPS)
            return false;
    }
    slice->reads_start = code->program->local_bytes != 0;
    for (size_t word = 0; word < words; word++)
        slice->reads_start |= wanted_before(&search, code->entry)[word] != 0;
    return true;
}

static bool reads_what_may_change(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_LD && instruction->space != FPV_SPACE_PARAM &&
           instruction->space != FPV_SPACE_CONST;
}

static void note_specials(FpvSlice *slice, const FpvInstruction *instruction)
{
    for (unsigned index = 0; index < instruction->source_count; index++) {
        const FpvOperand *source = &instruction->sources[index];
        if (source->kind != FPV_OPERAND_SPECIAL)
            continue;
        slice->warps_are_alike = false;
        slice->reads_start |= source->value >= FPV_SPECIAL_CTAID_X && source->value <= FPV_SPECIAL_CTAID_Z;
    }
}

const FpvSlice *fpv_slice_new(FpvCode *code)
{
    FpvSlice *slice = g_new0(FpvSlice, 1);
    g_ptr_array_add(code->owned, slice);
    g_ptr_array_add(code->owned, slice->is_needed = g_new0(bool, code->step_count));
    for (unsigned index = 0; index < code->step_count; index++) {
        if (!is_plain(&code->steps[index]))
            return NULL;
    }
    if (!find(slice, code, STEERING))
        return NULL;
    for (unsigned index = 0; index < code->step_count; index++) {
        if (slice->is_needed[index] && reads_what_may_change(code->steps[index].instruction))
            return NULL;
    }
    if (!find(slice, code, STORED_VALUES))
        return NULL;
    slice->warps_are_alike = !slice->reads_start;
    for (unsigned index = 0; index < code->step_count; index++) {
        slice->warps_are_alike &= !fpv_op_has(code->steps[index].instruction->opcode, FPV_CROSSES_LANES);
        if (slice->is_needed[index])
            note_specials(slice, code->steps[index].instruction);
    }
    return slice;
}
