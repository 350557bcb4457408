/* Basic blocks, their edges and their post-dominators. */
#include "plan/graph.h"

static bool ends_node(const FpvStep *step)
{
    const FpvOpcode opcode = step->instruction->opcode;
    return opcode == FPV_OP_BRA || opcode == FPV_OP_CALL || opcode == FPV_OP_RET || opcode == FPV_OP_EXIT ||
           opcode == FPV_OP_TRAP;
}

static void find_nodes(FpvGraph *graph)
{
    const FpvCode *code = graph->code;
    g_autofree bool *starts = g_new0(bool, code->step_count + 1);
    starts[0] = starts[code->entry->index] = true;
    FPV_EACH_STEP(step, code) {
        starts[step->index + 1] |= ends_node(step);
        if (step->target)
            starts[step->target->index] = true;
    }
    graph->nodes = g_new0(FpvNode, code->step_count + 1);
    graph->node_of_step = g_new(uint32_t, code->step_count);
    for (uint32_t index = 0; index < code->step_count; index++) {
        if (starts[index])
            graph->nodes[graph->node_count++].first = index;
        graph->nodes[graph->node_count - 1].end = index + 1;
        graph->node_of_step[index] = graph->node_count - 1;
    }
    /* One more stands for the thread's end. */
    for (FpvNode *node = graph->nodes; node <= graph->nodes + graph->node_count; node++) {
        node->successors = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        node->predecessors = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        node->live = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        node->join = FPV_NOWHERE;
    }
}

static void link_nodes(FpvGraph *graph, uint32_t from, uint32_t to)
{
    g_array_append_val(graph->nodes[from].successors, to);
    g_array_append_val(graph->nodes[to].predecessors, from);
}

static const FpvStep *last_step(const FpvGraph *graph, uint32_t node)
{
    return &graph->code->steps[graph->nodes[node].end - 1];
}

/* Functions lie one after another, so a callee's returns are those before the next function's start. */
static void link_returns(FpvGraph *graph, uint32_t call, const bool *starts_function)
{
    uint32_t node = graph->node_of_step[last_step(graph, call)->target->index];
    do {
        if (last_step(graph, node)->instruction->opcode == FPV_OP_RET)
            link_nodes(graph, node, call + 1);
    } while (++node < graph->node_count && !starts_function[node]);
}

static void find_edges(FpvGraph *graph)
{
    g_autofree bool *starts_function = g_new0(bool, graph->node_count);
    starts_function[graph->node_of_step[graph->code->entry->index]] = true;
    FPV_EACH_STEP(step, graph->code) {
        if (step->instruction->opcode == FPV_OP_CALL)
            starts_function[graph->node_of_step[step->target->index]] = true;
    }
    for (uint32_t node = 0; node < graph->node_count; node++) {
        const FpvStep *step = last_step(graph, node);
        const FpvOpcode opcode = step->instruction->opcode;
        if (step->target)
            link_nodes(graph, node, graph->node_of_step[step->target->index]);
        if (opcode == FPV_OP_CALL)
            link_returns(graph, node, starts_function);
        if (opcode == FPV_OP_EXIT || opcode == FPV_OP_TRAP)
            link_nodes(graph, node, graph->node_count);
        if (!ends_node(step) || step->instruction->guard.kind != FPV_OPERAND_NONE)
            link_nodes(graph, node, node + 1);
    }
}

/* The nodes that reach the thread's end, in post-order along reversed edges. */
static GArray *backward_order(const FpvGraph *graph)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree uint32_t *stack = g_new(uint32_t, graph->node_count + 1);
    g_autofree uint32_t *edges_taken = g_new0(uint32_t, graph->node_count + 1);
    g_autofree bool *seen = g_new0(bool, graph->node_count + 1);
    stack[0] = graph->node_count;
    for (size_t depth = 1; depth > 0;) {
        const uint32_t node = stack[depth - 1];
        const GArray *predecessors = graph->nodes[node].predecessors;
        if (edges_taken[node] == predecessors->len) {
            g_array_append_val(order, node);
            depth--;
            continue;
        }
        const uint32_t next = g_array_index(predecessors, uint32_t, edges_taken[node]++);
        if (!seen[next])
            stack[depth++] = next;
        seen[next] = true;
    }
    return order;
}

static uint32_t common_join(const FpvGraph *graph, const uint32_t *ranks, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (ranks[a] < ranks[b])
            a = graph->nodes[a].join;
        else
            b = graph->nodes[b].join;
    }
    return a;
}

/* Cooper, Harvey and Kennedy's iteration, on the reversed graph. */
static void find_joins(FpvGraph *graph)
{
    g_autoptr(GArray) order = backward_order(graph);
    g_autofree uint32_t *ranks = g_new0(uint32_t, graph->node_count + 1);
    for (uint32_t rank = 0; rank < order->len; rank++)
        ranks[g_array_index(order, uint32_t, rank)] = rank;
    graph->nodes[graph->node_count].join = graph->node_count;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t rank = order->len - 1; rank-- > 0;) {
            FpvNode *node = &graph->nodes[g_array_index(order, uint32_t, rank)];
            uint32_t join = FPV_NOWHERE;
            for (unsigned edge = 0; edge < node->successors->len; edge++) {
                const uint32_t next = g_array_index(node->successors, uint32_t, edge);
                if (graph->nodes[next].join != FPV_NOWHERE)
                    join = join == FPV_NOWHERE ? next : common_join(graph, ranks, join, next);
            }
            changed |= node->join != join;
            node->join = join;
        }
    }
    for (FpvNode *node = graph->nodes; node <= graph->nodes + graph->node_count; node++)
        node->join = node->join == graph->node_count ? FPV_NOWHERE : node->join;
}

FpvGraph *fpv_graph_new(const FpvCode *code)
{
    FpvGraph *graph = g_new0(FpvGraph, 1);
    graph->code = code;
    find_nodes(graph);
    find_edges(graph);
    find_joins(graph);
    fpv_graph_find_webs(graph);
    return graph;
}

void fpv_graph_free(FpvGraph *graph)
{
    for (FpvNode *node = graph->nodes; node <= graph->nodes + graph->node_count; node++) {
        g_array_unref(node->successors);
        g_array_unref(node->predecessors);
        g_array_unref(node->live);
    }
    g_array_unref(graph->webs);
    g_array_unref(graph->writes);
    g_free(graph->nodes);
    g_free(graph->node_of_step);
    g_free(graph->operand_webs);
    g_free(graph->first_operand);
    g_free(graph);
}

uint8_t *fpv_graph_reach(const FpvGraph *graph, uint32_t node, uint32_t stop)
{
    uint8_t *reached = g_malloc0(graph->node_count + 1);
    g_autofree uint32_t *stack = g_new(uint32_t, graph->node_count + 2);
    stack[0] = node;
    for (size_t depth = 1; depth > 0;) {
        const GArray *successors = graph->nodes[stack[--depth]].successors;
        for (unsigned edge = 0; edge < successors->len; edge++) {
            const uint32_t next = g_array_index(successors, uint32_t, edge);
            if (next != stop && !reached[next]) {
                reached[next] = true;
                stack[depth++] = next;
            }
        }
    }
    return reached;
}
