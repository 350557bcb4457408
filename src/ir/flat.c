#include "ir/flat.h"

/* Returns where each function starts, and where the last one ends. */
static unsigned *list_instructions(FpvFlatCode *flat, const FpvProgram *program)
{
    GPtrArray *row = g_ptr_array_new();
    unsigned *entries = g_new(unsigned, program->functions->len + 1);
    g_autofree unsigned *labels = g_new0(unsigned, program->label_count + 1);
    for (unsigned number = 0; number < program->functions->len; number++) {
        const GArray *code = ((const FpvFunction *)program->functions->pdata[number])->code;
        flat->entry = entries[number] = row->len;
        FPV_EACH_IN(FpvInstruction, instruction, code) {
            if (instruction->opcode == FPV_OP_LABEL)
                labels[instruction->sources[0].value] = row->len;
            else
                g_ptr_array_add(row, instruction);
        }
    }
    flat->count = entries[program->functions->len] = row->len;
    flat->instructions = (const FpvInstruction **)g_ptr_array_free(row, FALSE);
    flat->targets = g_new(unsigned, flat->count);
    for (unsigned index = 0; index < flat->count; index++) {
        const FpvInstruction *jump = flat->instructions[index];
        flat->targets[index] = jump->opcode == FPV_OP_BRA    ? labels[jump->sources[0].value]
                               : jump->opcode == FPV_OP_CALL ? entries[jump->sources[0].value]
                                                             : FPV_NOWHERE;
    }
    return entries;
}

/* No path runs off the end of a function, so each starts a node. */
static void find_nodes(FpvFlatCode *flat)
{
    g_autofree bool *is_start = g_new0(bool, flat->count + 1);
    is_start[0] = true;
    for (unsigned index = 0; index < flat->count; index++) {
        is_start[index + 1] |= fpv_op_has(flat->instructions[index]->opcode, FPV_STEERS);
        if (flat->targets[index] != FPV_NOWHERE)
            is_start[flat->targets[index]] = true;
    }
    flat->nodes = g_new(unsigned, flat->count + 1);
    flat->starts = g_new(unsigned, flat->count + 2);
    for (unsigned index = 0; index < flat->count; index++) {
        if (is_start[index])
            flat->starts[flat->end_node++] = index;
        flat->nodes[index] = flat->end_node - 1;
    }
    flat->nodes[flat->count] = flat->end_node;
    flat->starts[flat->end_node] = flat->starts[flat->end_node + 1] = flat->count;
}

static void link_node(GArray *edges, const FpvFlatCode *flat, unsigned node, const unsigned *entries)
{
    const unsigned index = flat->starts[node + 1] - 1;
    const FpvInstruction *last = flat->instructions[index];
    if (flat->targets[index] != FPV_NOWHERE)
        fpv_add_edge(edges, node, flat->nodes[flat->targets[index]]);
    if (last->opcode == FPV_OP_EXIT || last->opcode == FPV_OP_TRAP)
        fpv_add_edge(edges, node, flat->end_node);
    if (!fpv_op_has(last->opcode, FPV_STEERS) || fpv_is_guarded(last))
        fpv_add_edge(edges, node, node + 1);
    if (last->opcode != FPV_OP_CALL)
        return;
    const unsigned *callee = &entries[last->sources[0].value];
    for (unsigned inner = flat->nodes[callee[0]]; inner < flat->nodes[callee[1]]; inner++)
        if (flat->instructions[flat->starts[inner + 1] - 1]->opcode == FPV_OP_RET)
            fpv_add_edge(edges, inner, node + 1);
}

FpvFlatCode *fpv_flat_code_new(const FpvProgram *program)
{
    FpvFlatCode *flat = g_new0(FpvFlatCode, 1);
    g_autofree unsigned *entries = list_instructions(flat, program);
    find_nodes(flat);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(FpvEdge));
    for (unsigned node = 0; node < flat->end_node; node++)
        link_node(edges, flat, node, entries);
    flat->graph = fpv_graph_new(flat->end_node + 1, edges);
    return flat;
}

void fpv_flat_code_free(FpvFlatCode *flat)
{
    g_free(flat->instructions);
    g_free(flat->targets);
    g_free(flat->nodes);
    g_free(flat->starts);
    fpv_graph_free(flat->graph);
    g_free(flat);
}
