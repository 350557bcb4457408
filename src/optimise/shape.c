/* Simplifies the graph's edges, and adds the empty nodes that the passes put code in. */
#include "optimise/graph.h"

static bool is_branch(const FpvNode *node)
{
    return node->condition.kind != FPV_OPERAND_NONE;
}

/* Last first, so that a run of empty nodes is passed in one step. An empty latch stays: it is where the
 * lanes of a warp meet before they go round. */
static void skip_empty_nodes(FpvCfg *graph)
{
    for (unsigned i = graph->nodes->len; i-- > 0;) {
        FpvNode *node = FPV_NODE(graph, i);
        for (int k = 0; k < 2 && node->next[k]; k++) {
            const FpvNode *next = node->next[k];
            if (next->index > i && !next->code->len && !is_branch(next) && next->next[0]->index > next->index)
                node->next[k] = next->next[0];
        }
        if (is_branch(node) && node->next[0] == node->next[1])
            fpv_node_jump(node, node->next[0]);
    }
}

void fpv_cfg_merge_nodes(FpvCfg *graph)
{
    fpv_cfg_order(graph);
    skip_empty_nodes(graph);
    fpv_cfg_order(graph);
    FPV_EACH(FpvNode, node, graph->nodes) {
        while (!is_branch(node) && node->next[0] && node->next[0]->previous->len == 1) {
            FpvNode *next = node->next[0];
            g_ptr_array_extend(node->code, next->code, NULL, NULL);
            fpv_node_end_like(node, next);
            fpv_node_jump(next, NULL);
        }
    }
}

/* Leads all edges into a loop's header from inside, or all from outside, through one node. */
static void funnel(FpvCfg *graph, const FpvLoop *loop, bool from_inside)
{
    const GPtrArray *previous = loop->header->previous;
    unsigned count = 0;
    FPV_EACH(const FpvNode, node, previous)
        count += fpv_loop_holds(loop, node) == from_inside;
    if (count < 2)
        return;
    FpvNode *neck = fpv_cfg_add_node(graph, loop->header);
    FPV_EACH(FpvNode, node, previous) {
        if (fpv_loop_holds(loop, node) == from_inside) {
            for (int k = 0; k < 2; k++)
                node->next[k] = node->next[k] == loop->header ? neck : node->next[k];
            neck->branch = node->branch;
        }
    }
}

bool fpv_cfg_shape(FpvCfg *graph)
{
    fpv_cfg_merge_nodes(graph);
    if (!fpv_cfg_analyse(graph))
        return false;
    unsigned count = graph->nodes->len;
    for (unsigned i = 0; i < graph->loops->len; i++) {
        funnel(graph, graph->loops->pdata[i], true);
        funnel(graph, graph->loops->pdata[i], false);
    }
    for (unsigned i = 0; i < count; i++) {
        FpvNode *node = FPV_NODE(graph, i);
        for (int k = 0; k < 2 && is_branch(node); k++) {
            if (node->next[k]->previous->len == 1)
                continue;
            node->next[k] = fpv_cfg_add_node(graph, node->next[k]);
            node->next[k]->branch = node->branch;
            node->next[k]->is_new_edge = true;
        }
    }
    return fpv_cfg_analyse(graph);
}
