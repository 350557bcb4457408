/* A backward walk over the control flow of all launches. Memory counts as one more register, which a store
 * writes only in part. */
#include "explain/code.h"
#include "ir/flat.h"

enum { MEMORY, FIRST_REGISTER };

typedef struct {
    unsigned position, holder; /* what `holder` has just before the instruction at `position` is wanted */
} Demand;

typedef struct {
    GPtrArray *code;
    const FpvGraph *graph; /* whose nodes are positions in `code` */
    GPtrArray *visited;    /* by holder: NULL, or a byte for each position */
    GArray *pending;       /* Demand */
} Walk;

/* Appends a launch's instructions to `code`. Its exits lead to the position `next`, or FPV_NOWHERE. */
static void link_launch(GPtrArray *code, GArray *edges, const FpvFlatCode *flat, unsigned next)
{
    const unsigned first = code->len;
    for (unsigned index = 0; index < flat->count; index++) {
        const unsigned node = flat->nodes[index], position = first + index;
        const FpvOpcode opcode = flat->instructions[index]->opcode;
        const bool is_last = flat->nodes[index + 1] != node;
        g_ptr_array_add(code, (void *)flat->instructions[index]);
        if (!is_last || opcode == FPV_OP_CALL)
            fpv_add_edge(edges, position, position + 1);
        if (opcode == FPV_OP_EXIT && next != FPV_NOWHERE)
            fpv_add_edge(edges, position, next);
        FPV_EACH_NEIGHBOUR(after, flat->graph, node, FPV_FORWARD)
            if (is_last && *after != flat->end_node)
                fpv_add_edge(edges, position, first + flat->starts[*after]);
    }
}

static FpvGraph *link_launches(GPtrArray *code, const GPtrArray *programs, bool repeats)
{
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(FpvEdge));
    FpvFlatCode *flat = fpv_flat_code_new(programs->pdata[0]);
    const unsigned again = repeats ? flat->entry : FPV_NOWHERE;
    for (unsigned launch = 1; flat; launch++) {
        g_autoptr(FpvFlatCode) before = flat;
        flat = launch < programs->len ? fpv_flat_code_new(programs->pdata[launch]) : NULL;
        link_launch(code, edges, before, flat ? code->len + before->count + flat->entry : again);
    }
    return fpv_graph_new(code->len, edges);
}

static void demand(Walk *walk, unsigned position, unsigned holder)
{
    if (holder >= walk->visited->len)
        g_ptr_array_set_size(walk->visited, (int)holder + 1);
    if (!walk->visited->pdata[holder])
        walk->visited->pdata[holder] = g_malloc0(walk->code->len);
    uint8_t *visited = walk->visited->pdata[holder];
    if (!visited[position])
        g_array_append_val(walk->pending, ((Demand){ position, holder }));
    visited[position] = true;
}

static void demand_operands(Walk *walk, unsigned position)
{
    const FpvInstruction *instruction = walk->code->pdata[position];
    if (fpv_op_has(instruction->opcode, FPV_LOADS) && instruction->space != FPV_SPACE_PARAM &&
        instruction->space != FPV_SPACE_CONST)
        demand(walk, position, MEMORY);
    for (unsigned i = fpv_op_has(instruction->opcode, FPV_LOADS | FPV_STORES); i < instruction->source_count;
         i++)
        if (instruction->sources[i].kind == FPV_OPERAND_REGISTER)
            demand(walk, position, FIRST_REGISTER + (unsigned)instruction->sources[i].value);
}

static bool writes(const FpvInstruction *instruction, unsigned holder)
{
    for (unsigned i = 0; i < instruction->destination_count; i++)
        if (instruction->destinations[i].kind == FPV_OPERAND_REGISTER &&
            FIRST_REGISTER + instruction->destinations[i].value == holder)
            return true;
    return holder == MEMORY && fpv_op_has(instruction->opcode, FPV_STORES);
}

void fpv_add_feeders(GHashTable *set, const GPtrArray *programs, bool repeats, GHashTable *users)
{
    if (g_hash_table_size(users) == 0)
        return;
    g_autoptr(GPtrArray) code = g_ptr_array_new(), visited = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(Demand));
    g_autoptr(FpvGraph) graph = link_launches(code, programs, repeats);
    Walk walk = { code, graph, visited, pending };
    for (unsigned position = 0; position < code->len; position++)
        if (g_hash_table_contains(users, code->pdata[position]))
            demand_operands(&walk, position);
    while (pending->len > 0) {
        const Demand wanted = g_array_index(pending, Demand, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        FPV_EACH_NEIGHBOUR(before, graph, wanted.position, FPV_BACKWARD) {
            const unsigned position = *before;
            const FpvInstruction *instruction = code->pdata[position];
            const bool feeds = writes(instruction, wanted.holder);
            if (feeds) {
                fpv_instruction_set_add(set, instruction);
                demand_operands(&walk, position);
            }
            if (!feeds || wanted.holder == MEMORY || instruction->guard.kind != FPV_OPERAND_NONE)
                demand(&walk, position, wanted.holder);
        }
    }
}
