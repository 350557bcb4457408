/* Order, dominators and loops. */
#include "optimise/graph.h"

#include <string.h>

static unsigned old_position(const FpvNode *node)
{
    return node->is_new_edge ? 0 : node->index;
}

/* The successor that came later in the old order is visited first, which keeps that order where it can. */
static FpvNode *unvisited_successor(const FpvNode *node, const bool *visited)
{
    FpvNode *best = NULL;
    for (int i = 0; i < 2; i++)
        if (node->next[i] && !visited[node->next[i]->index] &&
            (!best || old_position(node->next[i]) > old_position(best)))
            best = node->next[i];
    return best;
}

static void number_nodes(FpvCfg *graph)
{
    for (unsigned i = 0; i < graph->nodes->len; i++) {
        FPV_NODE(graph, i)->index = i;
        FPV_NODE(graph, i)->is_new_edge = false;
        g_ptr_array_set_size(FPV_NODE(graph, i)->previous, 0);
    }
    for (unsigned i = 0; i < graph->nodes->len; i++)
        for (int k = 0; k < 2 && FPV_NODE(graph, i)->next[k]; k++)
            g_ptr_array_add(FPV_NODE(graph, i)->next[k]->previous, FPV_NODE(graph, i));
}

void fpv_cfg_order(FpvCfg *graph)
{
    unsigned count = graph->nodes->len, depth = 1, first = count;
    g_autofree bool *visited = g_new0(bool, count);
    g_autofree FpvNode **path = g_new(FpvNode *, count);
    g_autofree FpvNode **order = g_new(FpvNode *, count);
    path[0] = FPV_NODE(graph, 0);
    visited[0] = true;
    while (depth) {
        FpvNode *next = unvisited_successor(path[depth - 1], visited);
        if (next) {
            visited[next->index] = true;
            path[depth++] = next;
        } else {
            order[--first] = path[--depth];
        }
    }
    for (unsigned i = 0; i < count; i++)
        if (!visited[i])
            fpv_node_free(FPV_NODE(graph, i));
    memcpy(graph->nodes->pdata, order + first, (count - first) * sizeof *order);
    g_ptr_array_set_size(graph->nodes, (int)(count - first));
    number_nodes(graph);
}

static FpvNode *common_dominator(FpvCfg *graph, FpvNode *a, FpvNode *b)
{
    for (; a != b; graph->steps_left--) {
        if (a->index > b->index)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

/* Cooper, Harvey and Kennedy's iteration. Taking predecessors from the last keeps the walks short. */
static void find_dominators(FpvCfg *graph)
{
    for (unsigned i = 0; i < graph->nodes->len; i++)
        FPV_NODE(graph, i)->dominator = i ? NULL : FPV_NODE(graph, 0);
    for (bool changed = true; changed && !fpv_cfg_is_spent(graph);) {
        changed = false;
        graph->steps_left -= graph->nodes->len;
        for (unsigned i = 1; i < graph->nodes->len && !fpv_cfg_is_spent(graph); i++) {
            FpvNode *node = FPV_NODE(graph, i), *dominator = NULL;
            for (unsigned k = node->previous->len; k-- > 0;) {
                FpvNode *previous = node->previous->pdata[k];
                if (previous->dominator)
                    dominator = dominator ? common_dominator(graph, dominator, previous) : previous;
            }
            changed |= dominator != node->dominator;
            node->dominator = dominator;
        }
    }
}

static void number_tree(FpvCfg *graph)
{
    unsigned count = graph->nodes->len;
    g_autofree unsigned *next_free = g_new(unsigned, count);
    for (unsigned i = 0; i < count; i++)
        FPV_NODE(graph, i)->tree_size = 1;
    for (unsigned i = count - 1; i > 0; i--)
        FPV_NODE(graph, i)->dominator->tree_size += FPV_NODE(graph, i)->tree_size;
    for (unsigned i = 0; i < count; i++) {
        FpvNode *node = FPV_NODE(graph, i);
        node->tree_index = i ? next_free[node->dominator->index] : 0;
        if (i)
            next_free[node->dominator->index] += node->tree_size;
        next_free[i] = node->tree_index + 1;
    }
}

/* Walks back from the nodes in `pending`, stepping over the inner loops, which are known already. */
static void gather_loop(FpvCfg *graph, FpvLoop *loop, GPtrArray *pending)
{
    while (pending->len) {
        FpvNode *node = g_ptr_array_steal_index(pending, pending->len - 1);
        FpvLoop *inner = node->loop;
        for (; inner && inner->outer; graph->steps_left--)
            inner = inner->outer;
        if (inner == loop)
            continue;
        if (inner) {
            inner->outer = loop;
            loop->has_inner = true;
            node = inner->header;
        } else {
            node->loop = loop;
        }
        loop->node_count += inner ? inner->node_count : 1;
        g_ptr_array_extend(pending, node->previous, NULL, NULL);
    }
}

static void find_loops(FpvCfg *graph)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_ptr_array_set_size(graph->loops, 0);
    for (unsigned i = 0; i < graph->nodes->len; i++)
        FPV_NODE(graph, i)->loop = NULL;
    for (unsigned i = graph->nodes->len; i-- > 0 && !fpv_cfg_is_spent(graph);) {
        FpvLoop found = { .header = FPV_NODE(graph, i), .node_count = 1 };
        for (unsigned k = 0; k < found.header->previous->len; k++) {
            FpvNode *previous = found.header->previous->pdata[k];
            if (fpv_dominates(found.header, previous))
                g_ptr_array_add(pending, found.latch = previous);
            else
                found.preheader = previous;
        }
        if (!found.latch)
            continue;
        found.header->loop = g_memdup2(&found, sizeof found);
        g_ptr_array_add(graph->loops, found.header->loop);
        gather_loop(graph, found.header->loop, pending);
    }
}

/* The emulator runs the lanes with the lowest address first, so those that leave a loop must wait below it.
 */
static void gather_loops_in_order(FpvCfg *graph)
{
    g_autofree FpvNode **order = g_memdup2(graph->nodes->pdata, graph->nodes->len * sizeof *order);
    unsigned outside = 0;
    for (unsigned i = 0; i < graph->nodes->len; i++) {
        FpvLoop *loop = order[i]->loop;
        if (loop && loop->header == order[i]) {
            unsigned *cursor = loop->outer ? &loop->outer->cursor : &outside;
            loop->depth = loop->outer ? loop->outer->depth + 1 : 1;
            loop->cursor = *cursor;
            *cursor += loop->node_count;
        }
        graph->nodes->pdata[loop ? loop->cursor++ : outside++] = order[i];
    }
    number_nodes(graph);
}

bool fpv_cfg_analyse(FpvCfg *graph)
{
    fpv_cfg_order(graph);
    find_dominators(graph);
    if (fpv_cfg_is_spent(graph))
        return false;
    number_tree(graph);
    find_loops(graph);
    gather_loops_in_order(graph);
    return !fpv_cfg_is_spent(graph);
}
