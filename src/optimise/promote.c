/* Moves the cells of local variables to registers.
 *
 * A load stays a load, with the stores that it may see, if it might read what was never written, which
 * the checker must get to see, or if a value is being taken apart or put together from single bytes,
 * which real values follow through memory. */
#include "optimise/pointers.h"

enum { MAX_CELLS = 32 }; /* the bytes of the widest access */

typedef struct {
    FpvOperand value;
    bool must_be_loaded, is_loaded;
} StackCell;

typedef struct {
    FpvCfg *graph;
    FpvPointers *pointers;
    StackCell *cells; /* by range */
    FpvEmitter out;   /* writes what stands for an access */
    bool has_changed;
} Promoter;

typedef struct {
    const FpvByteRange *ranges[MAX_CELLS];
    unsigned count;
} Covered;

static void cover(Promoter *promoter, Covered *covered, const FpvByteRange *range)
{
    if (!range->is_cut)
        covered->ranges[covered->count++] = range;
    for (unsigned half = 0; half < 2 && range->is_cut; half++)
        cover(promoter, covered, fpv_pointers_half(promoter->pointers, range, half));
}

/* None unless it is an ld or st of an object that does not escape. */
static void find_cells(Covered *covered, Promoter *promoter, const FpvInstruction *instruction)
{
    const FpvObject *object = fpv_pointers_object(promoter->pointers, instruction);
    covered->count = 0;
    if (!object || object->escapes || instruction->opcode == FPV_OP_FORGET)
        return;
    for (unsigned i = 0; i < fpv_element_count(instruction); i++)
        cover(promoter, covered, fpv_pointers_element(promoter->pointers, instruction, i));
}

static void note_access(Promoter *promoter, FpvLiveness *liveness, const FpvNode *node,
                        const FpvInstruction *access)
{
    Covered covered;
    find_cells(&covered, promoter, access);
    for (unsigned i = 0; i < covered.count; i++) {
        const FpvByteRange *range = covered.ranges[i];
        if (access->opcode == FPV_OP_ST || !(access->modifiers & FPV_MOD_SPILL))
            fpv_liveness_note(liveness, range->number,
                              (FpvMention){ .node = node->index, .is_write = access->opcode == FPV_OP_ST });
        promoter->cells[range->number].must_be_loaded |=
            range->size_bytes == 1 && fpv_types[access->type].size_bytes > 1;
    }
}

static bool stays_in_memory(const Promoter *promoter, const FpvInstruction *access, const Covered *covered)
{
    for (unsigned i = 0; i < covered->count; i++) {
        const StackCell *cell = &promoter->cells[covered->ranges[i]->number];
        if (access->opcode == FPV_OP_LD ? cell->must_be_loaded : cell->is_loaded)
            return true;
    }
    return false;
}

static void note_remaining_load(Promoter *promoter, const FpvInstruction *access)
{
    Covered covered;
    find_cells(&covered, promoter, access);
    if (access->opcode != FPV_OP_LD || !stays_in_memory(promoter, access, &covered))
        return;
    covered.ranges[0]->object->is_in_memory = true;
    for (unsigned i = 0; i < covered.count; i++)
        promoter->cells[covered.ranges[i]->number].is_loaded = true;
}

static FpvOperand register_of(Promoter *promoter, const FpvByteRange *range)
{
    FpvOperand *value = &promoter->cells[range->number].value;
    if (value->kind == FPV_OPERAND_NONE)
        *value = fpv_program_new_register(promoter->graph->program, 8 * range->size_bytes);
    return *value;
}

static FpvOperand read_range(Promoter *promoter, const FpvByteRange *range)
{
    FpvOperand whole = register_of(promoter, range), halves[2];
    if (!range->is_cut)
        return whole;
    for (unsigned half = 0; half < 2; half++)
        halves[half] = read_range(promoter, fpv_pointers_half(promoter->pointers, range, half));
    fpv_emit(&promoter->out, FPV_OP_PACK, fpv_integer_type(whole.bits, false), whole, 2, halves);
    return whole;
}

/* Passes what is in the range's register down to its cells. */
static void spread_range(Promoter *promoter, const FpvByteRange *range)
{
    if (!range->is_cut)
        return;
    const FpvByteRange *low = fpv_pointers_half(promoter->pointers, range, 0);
    const FpvByteRange *high = fpv_pointers_half(promoter->pointers, range, 1);
    fpv_emit_unpack(&promoter->out, register_of(promoter, low), register_of(promoter, high),
                    register_of(promoter, range));
    spread_range(promoter, low);
    spread_range(promoter, high);
}

static void replace_access(Promoter *promoter, FpvNode *node, const FpvInstruction *access)
{
    promoter->out = fpv_cfg_emitter(promoter->graph, node, access);
    bool is_signed = fpv_types[access->type].is_signed && !fpv_types[access->type].is_float;
    for (unsigned i = 0; i < fpv_element_count(access); i++) {
        const FpvByteRange *range = fpv_pointers_element(promoter->pointers, access, i);
        if (access->opcode == FPV_OP_LD) {
            fpv_emit_resize(&promoter->out, access->destinations[i], read_range(promoter, range), is_signed);
        } else {
            fpv_emit_resize(&promoter->out, register_of(promoter, range), access->sources[1 + i], false);
            spread_range(promoter, range);
        }
    }
}

/* A load that cannot stray may go if nothing uses it: copying an empty struct is no use of unwritten memory.
 */
static void keep(Promoter *promoter, FpvNode *node, FpvInstruction *instruction)
{
    g_ptr_array_add(node->code, instruction);
    if (instruction->opcode == FPV_OP_LD && !(instruction->modifiers & FPV_MOD_INSIDE) &&
        fpv_pointers_is_inside(promoter->pointers, instruction)) {
        instruction->modifiers |= FPV_MOD_INSIDE;
        promoter->has_changed = true;
    }
}

static void rewrite_node(Promoter *promoter, FpvNode *node)
{
    g_autoptr(GPtrArray) code = fpv_node_take_code(node);
    Covered covered;
    FPV_EACH(FpvInstruction, access, code) {
        const FpvObject *object = fpv_pointers_object(promoter->pointers, access);
        find_cells(&covered, promoter, access);
        bool stays = !object || object->escapes ||
                     (covered.count ? stays_in_memory(promoter, access, &covered) : object->is_in_memory);
        if (stays)
            keep(promoter, node, access);
        promoter->has_changed |= !stays;
        if (covered.count && (!stays || access->opcode == FPV_OP_ST))
            replace_access(promoter, node, access);
    }
}

bool fpv_cfg_promote(FpvCfg *graph)
{
    g_autoptr(FpvPointers) pointers = fpv_pointers_find(graph);
    if (!pointers->objects->len)
        return false;
    Promoter promoter = { .graph = graph, .pointers = pointers };
    Covered covered;
    FPV_EACH(const FpvNode, node, graph->nodes)
        FPV_EACH(const FpvInstruction, instruction, node->code)
            find_cells(&covered, &promoter, instruction); /* makes the last of the ranges */
    unsigned count = g_hash_table_size(pointers->ranges);
    g_autofree StackCell *cells = promoter.cells = g_new0(StackCell, count);
    g_autoptr(FpvLiveness) liveness = fpv_liveness_new(graph->edges, count, &graph->steps_left);
    FPV_EACH(const FpvNode, node, graph->nodes)
        FPV_EACH(const FpvInstruction, instruction, node->code)
            note_access(&promoter, liveness, node, instruction);
    /* No store comes before an object's first beginning, so a cell unwritten since any one is live here. */
    for (unsigned number = 0; number < count; number++) {
        fpv_liveness_find(liveness, number);
        cells[number].must_be_loaded |= fpv_is_live_in(liveness, 0);
    }
    FPV_EACH(const FpvNode, node, graph->nodes)
        FPV_EACH(const FpvInstruction, instruction, node->code)
            note_remaining_load(&promoter, instruction);
    FPV_EACH(FpvNode, node, graph->nodes)
        rewrite_node(&promoter, node);
    return promoter.has_changed;
}
