#include "inlined/flow.h"

#include <inttypes.h>

enum { LARGEST_REGION = 400 };

static FpvNode *common_dominator(const GPtrArray *nodes)
{
    FpvNode *common = nodes->pdata[0];
    for (unsigned i = 1; i < nodes->len; i++)
        while (!fpv_dominates(common, nodes->pdata[i]))
            common = common->dominator;
    return common;
}

/* Leads the paths that part later than the others to a join of their own. Empties `paths`. */
static void nest_joins(FpvCfg *graph, FpvNode *join, GPtrArray *paths)
{
    const FpvNode *root = common_dominator(paths);
    while (paths->len) {
        const FpvNode *side = paths->pdata[0];
        while (side != root && side->dominator != root)
            side = side->dominator;
        g_autoptr(GPtrArray) group = g_ptr_array_new();
        g_ptr_array_add(group, g_ptr_array_steal_index(paths, 0));
        for (unsigned i = paths->len; side != root && i-- > 0;)
            if (fpv_dominates(side, paths->pdata[i]))
                g_ptr_array_add(group, g_ptr_array_steal_index(paths, i));
        if (group->len < 2)
            continue;
        FpvNode *inner = fpv_cfg_add_node(graph, join);
        inner->branch = side->branch;
        for (unsigned i = 0; i < group->len; i++)
            ((FpvNode *)group->pdata[i])->next[0] = inner;
        nest_joins(graph, inner, group);
    }
}

static GPtrArray *find_region(const FpvNode *join)
{
    g_autoptr(GPtrArray) region = g_ptr_array_new();
    for (unsigned done = 0; done <= region->len; done++) {
        const GPtrArray *previous = (done ? (FpvNode *)region->pdata[done - 1] : join)->previous;
        for (unsigned i = 0; i < previous->len; i++) {
            if (previous->pdata[i] == join || region->len == LARGEST_REGION)
                return NULL;
            if (previous->pdata[i] != join->dominator && !g_ptr_array_find(region, previous->pdata[i], NULL))
                g_ptr_array_add(region, previous->pdata[i]);
        }
    }
    return g_steal_pointer(&region);
}

static const FpvOperand *brought_by(const FpvNode *path, FpvOperand variable)
{
    for (unsigned i = path->code->len; i-- > 0;) {
        const FpvInstruction *move = FPV_INSTRUCTION(path, i);
        if (move->opcode == FPV_OP_MOV && fpv_same_operand(move->destinations[0], variable))
            return move->sources;
    }
    g_assert_not_reached();
}

static GArray *list_operands(const FpvFlowGraph *flow, const FpvInstruction *instruction, const FpvNode *node)
{
    GArray *operands = g_array_new(FALSE, FALSE, sizeof(FpvOperand));
    if (!fpv_flow_is_join(flow, instruction))
        return g_array_append_vals(operands, instruction->sources, instruction->source_count);
    FPV_EACH(const FpvNode, path, node->previous)
        g_array_append_vals(operands, brought_by(path, instruction->sources[0]), 1);
    const GPtrArray *region = fpv_flow_region(flow, node);
    for (unsigned i = 0; region && i <= region->len; i++) {
        const FpvNode *fork = i < region->len ? region->pdata[i] : node->dominator;
        if (fpv_is_register(fork->condition))
            g_array_append_val(operands, fork->condition);
    }
    return operands;
}

/* `firsts` leads from a way to compute to the first value computed so. */
static unsigned find_leader(const FpvFlowGraph *flow, GHashTable *firsts, const FpvInstruction *work,
                            unsigned value)
{
    if (!fpv_op_has(work->opcode, FPV_PURE) || work->opcode == FPV_OP_MOV || work->opcode == FPV_OP_LIBRARY ||
        work->destination_count > 1)
        return value;
    GString *way = g_string_new(NULL);
    g_string_printf(way, "%d %d %d %d %d %d %" PRIx64, work->opcode, work->type, work->source_type,
                    work->rounding, work->variant, work->combine, work->modifiers);
    for (unsigned i = 0; i < work->source_count; i++) {
        const FpvOperand source = fpv_flow_leader(flow, work->sources[i]);
        g_string_append_printf(way, " %d%d%" PRIx64, source.kind, source.negated, source.value);
    }
    void *first = NULL;
    if (!g_hash_table_lookup_extended(firsts, way->str, NULL, &first))
        first = GUINT_TO_POINTER(value);
    g_hash_table_insert(firsts, g_string_free(way, FALSE), first);
    return GPOINTER_TO_UINT(first);
}

static void define_values(FpvFlowGraph *flow)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    unsigned position = 0;
    for (unsigned n = 0; n < flow->graph->nodes->len; n++) {
        FpvNode *node = FPV_NODE(flow->graph, n);
        flow->regions[n] = node->previous->len > 1 ? find_region(node) : NULL;
        for (unsigned i = 0; i < node->code->len; i++, position++) {
            FpvInstruction *instruction = FPV_INSTRUCTION(node, i);
            for (unsigned k = 0; k < instruction->destination_count; k++) {
                const FpvOperand value = instruction->destinations[k];
                if (fpv_is_register(value) && !fpv_is_join(flow->graph, value) &&
                    !fpv_is_pinned(flow->graph, value))
                    flow->values[value.value] =
                        (FpvDefinition){ instruction, node, position, list_operands(flow, instruction, node),
                                         find_leader(flow, firsts, instruction, value.value) };
            }
        }
    }
}

FpvFlowGraph *fpv_flow_new(FpvCfg *graph)
{
    if (!fpv_cfg_shape(graph))
        return NULL;
    for (unsigned n = graph->nodes->len; n-- > 0;) {
        FpvNode *join = FPV_NODE(graph, n);
        g_autoptr(GPtrArray) paths = g_ptr_array_copy(join->previous, NULL, NULL);
        const bool heads_loop = join->loop && join->loop->header == join;
        if (paths->len > 2 && paths->len < LARGEST_REGION && !heads_loop)
            nest_joins(graph, join, paths);
    }
    if (fpv_cfg_analyse(graph))
        fpv_cfg_rename(graph);
    if (fpv_cfg_is_spent(graph))
        return NULL;
    fpv_cfg_remove_dead(graph);

    FpvFlowGraph *flow = g_new(FpvFlowGraph, 1);
    const unsigned count = graph->program->register_bits->len;
    *flow = (FpvFlowGraph){ graph, g_new0(FpvDefinition, count), count, graph->nodes->len,
                            .regions = g_new0(GPtrArray *, graph->nodes->len) };
    define_values(flow);
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(FpvEdge));
    for (unsigned value = 0; value < count; value++)
        for (unsigned i = 0; flow->values[value].instruction && i < flow->values[value].operands->len; i++)
            if (fpv_flow_is_value(flow, FPV_OPERAND_AT(&flow->values[value], i)))
                fpv_add_edge(edges, FPV_OPERAND_AT(&flow->values[value], i).value, value);
    flow->uses = fpv_graph_new(count, edges);
    return flow;
}

void fpv_flow_free(FpvFlowGraph *flow)
{
    for (unsigned value = 0; value < flow->value_count; value++)
        g_clear_pointer(&flow->values[value].operands, g_array_unref);
    for (unsigned n = 0; n < flow->node_count; n++)
        g_clear_pointer(&flow->regions[n], g_ptr_array_unref);
    fpv_graph_free(flow->uses);
    g_free(flow->values);
    g_free(flow->regions);
    g_free(flow);
}

static int by_position(const void *a, const void *b, void *flow)
{
    const FpvDefinition *values = ((const FpvFlowGraph *)flow)->values;
    return (int)values[*(const unsigned *)a].position - (int)values[*(const unsigned *)b].position;
}

static int latest_first(const void *a, const void *b, void *flow)
{
    return by_position(b, a, flow);
}

static void reach(GArray *found, GHashTable *seen, unsigned value, unsigned limit)
{
    if (found->len < limit && g_hash_table_add(seen, GUINT_TO_POINTER(value)))
        g_array_append_val(found, value);
}

GArray *fpv_flow_walk(const FpvFlowGraph *flow, FpvDirection direction, const unsigned *start, unsigned count,
                      unsigned limit)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(unsigned));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < count; i++)
        reach(found, seen, start[i], limit);
    for (unsigned done = 0; done < found->len && found->len < limit; done++) {
        const unsigned value = FPV_VALUE_AT(found, done);
        FPV_EACH_NEIGHBOUR(next, flow->uses, value, direction)
            reach(found, seen, *next, limit);
    }
    g_array_sort_with_data(found, direction == FPV_FORWARD ? by_position : latest_first, (void *)flow);
    return found;
}
