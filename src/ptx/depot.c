/* Splits a function's stack frame into its variables, so that running off one array into the next is seen.
 *
 * nvcc declares one block of local memory for a function. Under -G it takes the address of a variable in
 * it only by `add.u64 r, %SP, start`, and adds any field or index afterwards; all other uses of %SP are
 * loads and stores at fixed places. A frame used in any other way stays whole. */
#include "ptx/linker.h"

#include <string.h>

enum { WIDEST_LOCAL_ACCESS_BYTES = 16 };

typedef struct {
    FpvInstruction *instruction;
    size_t offset_bytes, size_bytes; /* the size is 0 where an address is taken */
    size_t start_bytes;              /* of its variable */
} Use;

/* The frame's local address, and the generic one made from it. */
typedef struct {
    FpvOperand base, local, generic;
    GArray *uses;
} Depot;

static unsigned count_mentions(const Depot *depot, const FpvOperand *operands, unsigned count)
{
    unsigned mentions = 0;
    for (unsigned i = 0; i < count; i++)
        mentions += fpv_is_register(operands[i]) && (fpv_same_operand(operands[i], depot->base) ||
                                                     fpv_same_operand(operands[i], depot->local) ||
                                                     fpv_same_operand(operands[i], depot->generic));
    return mentions;
}

static bool is_constant_sum(const FpvInstruction *instruction, const char *spelling)
{
    return instruction->opcode == FPV_OP_ADD && instruction->sources[1].kind == FPV_OPERAND_IMMEDIATE &&
           !strcmp(instruction->spelling, spelling);
}

/* Returns false for an instruction that does anything else with the frame. */
static bool note_use(Depot *depot, FpvInstruction *instruction)
{
    unsigned reads = count_mentions(depot, instruction->sources, instruction->source_count);
    if (count_mentions(depot, instruction->destinations, instruction->destination_count))
        return false;
    if (!reads)
        return true;
    if (reads > 1 || !count_mentions(depot, instruction->sources, 1))
        return false;
    bool is_generic = fpv_same_operand(instruction->sources[0], depot->generic);
    Use use = { .instruction = instruction };
    if (instruction->opcode == FPV_OP_MOV && !depot->local.kind) {
        depot->local = instruction->destinations[0];
        return true;
    }
    if (is_constant_sum(instruction, "cvta.local.u64") && !depot->generic.kind) {
        depot->generic = instruction->destinations[0];
        return true;
    }
    if (is_constant_sum(instruction, "add.u64")) {
        use.offset_bytes = instruction->sources[1].value;
    } else if ((instruction->opcode == FPV_OP_LD || instruction->opcode == FPV_OP_ST) &&
               instruction->space == (is_generic ? FPV_SPACE_GENERIC : FPV_SPACE_LOCAL)) {
        use.offset_bytes = instruction->offset;
        use.size_bytes = fpv_element_bytes(instruction) * fpv_element_count(instruction);
    } else {
        return false;
    }
    g_array_append_val(depot->uses, use);
    return true;
}

/* At one offset, an address that is taken comes first, and then the widest access. */
static int by_offset(const void *first, const void *second)
{
    const Use *a = first, *b = second;
    if (a->offset_bytes != b->offset_bytes)
        return a->offset_bytes < b->offset_bytes ? -1 : 1;
    return (a->size_bytes - 1 < b->size_bytes - 1) - (a->size_bytes - 1 > b->size_bytes - 1);
}

/* A variable is as aligned as its widest member, so an access that is misaligned within the last variable
 * lies in another, whose address is never taken. Returns false if an access would lie across two. */
static bool find_starts(GArray *uses, size_t frame_bytes)
{
    size_t start = 0, end = 0;
    g_array_sort(uses, by_offset);
    FPV_EACH_IN(Use, use, uses) {
        if (use->offset_bytes >= frame_bytes || (use->size_bytes && use->offset_bytes % use->size_bytes))
            return false;
        if (!use->size_bytes || (use->offset_bytes - start) % use->size_bytes) {
            if (use->offset_bytes < end)
                return false;
            start = use->offset_bytes;
        }
        use->start_bytes = start;
        end = MAX(end, use->offset_bytes + use->size_bytes);
    }
    return true;
}

/* `base` is the address of the byte that lay `origin_bytes` into the frame. */
static void redirect(const Depot *depot, const Use *use, FpvOperand base, size_t origin_bytes)
{
    FpvInstruction *instruction = use->instruction;
    bool is_generic = fpv_same_operand(instruction->sources[0], depot->generic);
    instruction->sources[0] = base;
    if (use->size_bytes) {
        instruction->space = FPV_SPACE_LOCAL;
        instruction->offset -= (int64_t)origin_bytes;
    } else {
        instruction->sources[1].value =
            (is_generic ? fpv_window(FPV_SPACE_LOCAL) : 0) + use->start_bytes - origin_bytes;
    }
}

void fpv_split_depot(FpvLinker *linker, FpvBody *body)
{
    if (!linker->module->is_nvcc_debug || !body->locals->len || linker->lexer.error)
        return;
    const FpvLocal frame = g_array_index(body->locals, FpvLocal, 0);
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(Use));
    Depot depot = { .base = frame.base, .uses = uses };
    FPV_EACH_IN(FpvInstruction, instruction, body->code)
        if (!note_use(&depot, instruction))
            return;
    if (!depot.generic.kind || !find_starts(uses, frame.size_bytes))
        return;
    /* A build's variable takes in the bytes before it, so as to be as misaligned as on a GPU. */
    const size_t kept_alignment = linker->options.keeps_frame_alignment ? WIDEST_LOCAL_ACCESS_BYTES : 1;
    size_t start = 0, origin = 0;
    unsigned current = 0;
    FPV_EACH_IN(const Use, use, uses) {
        if (use->start_bytes != start) {
            g_array_index(body->locals, FpvLocal, current).size_bytes = use->start_bytes - origin;
            start = use->start_bytes;
            origin = start - start % kept_alignment;
            current = body->locals->len;
            fpv_linker_add_local(linker, frame.size_bytes - origin);
        }
        redirect(&depot, use, g_array_index(body->locals, FpvLocal, current).base, origin);
    }
}
