#include "ir/graph.h"

#include <string.h>

FpvGraph *fpv_graph_new(unsigned node_count, const GArray *edges)
{
    FpvGraph *graph = g_new(FpvGraph, 1);
    graph->node_count = node_count;
    for (unsigned direction = 0; direction < G_N_ELEMENTS(graph->first); direction++) {
        unsigned *first = graph->first[direction] = g_new0(unsigned, node_count + 1);
        unsigned *neighbours = graph->neighbours[direction] = g_new(unsigned, edges->len + 1);
        for (unsigned index = 0; index < edges->len; index++)
            first[g_array_index(edges, FpvEdge, index).ends[direction]]++;
        for (unsigned node = 0; node < node_count; node++)
            first[node + 1] += first[node];
        for (unsigned index = edges->len; index-- > 0;) {
            const FpvEdge edge = g_array_index(edges, FpvEdge, index);
            neighbours[--first[edge.ends[direction]]] = edge.ends[!direction];
        }
    }
    return graph;
}

void fpv_graph_free(FpvGraph *graph)
{
    for (unsigned direction = 0; direction < G_N_ELEMENTS(graph->first); direction++) {
        g_free(graph->first[direction]);
        g_free(graph->neighbours[direction]);
    }
    g_free(graph);
}

unsigned *fpv_graph_order(const FpvGraph *graph, unsigned root, FpvDirection direction, unsigned *count)
{
    unsigned *order = g_new(unsigned, graph->node_count), first = graph->node_count;
    g_autofree unsigned *path = g_new(unsigned, graph->node_count);
    g_autofree const unsigned **untried = g_new0(const unsigned *, graph->node_count); /* NULL until met */
    path[0] = root;
    untried[root] = fpv_neighbours(graph, root, direction);
    for (unsigned depth = 1; depth > 0;) {
        const unsigned node = path[depth - 1];
        if (untried[node] == fpv_neighbours(graph, node + 1, direction)) {
            order[--first] = path[--depth];
            continue;
        }
        const unsigned next = *untried[node]++;
        if (!untried[next]) {
            untried[next] = fpv_neighbours(graph, next, direction);
            path[depth++] = next;
        }
    }
    *count = graph->node_count - first;
    return memmove(order, order + first, *count * sizeof *order);
}

static unsigned common_dominator(const unsigned *dominators, const unsigned *ranks, unsigned a, unsigned b,
                                 int64_t *work_left)
{
    for (; a != b; --*work_left) {
        if (ranks[a] > ranks[b])
            a = dominators[a];
        else
            b = dominators[b];
    }
    return a;
}

/* Cooper, Harvey and Kennedy's iteration. Taking predecessors from the last keeps the walks short. */
unsigned *fpv_graph_dominators(const FpvGraph *graph, unsigned root, FpvDirection direction,
                               int64_t *work_left)
{
    unsigned count, *dominators = g_new(unsigned, graph->node_count);
    g_autofree unsigned *order = fpv_graph_order(graph, root, direction, &count);
    g_autofree unsigned *ranks = g_new(unsigned, graph->node_count);
    for (unsigned rank = 0; rank < count; rank++)
        ranks[order[rank]] = rank;
    for (unsigned node = 0; node < graph->node_count; node++)
        dominators[node] = node == root ? root : FPV_NOWHERE;
    for (bool changed = true; changed;) {
        changed = false;
        *work_left -= count;
        for (unsigned rank = 1; rank < count && *work_left >= 0; rank++) {
            unsigned node = order[rank], found = FPV_NOWHERE;
            for (const unsigned *before = fpv_neighbours(graph, node + 1, !direction);
                 before > fpv_neighbours(graph, node, !direction);) {
                if (dominators[*--before] != FPV_NOWHERE)
                    found = found == FPV_NOWHERE
                                ? *before
                                : common_dominator(dominators, ranks, found, *before, work_left);
            }
            changed |= found != dominators[node];
            dominators[node] = found;
        }
    }
    return dominators;
}

bool *fpv_graph_reach(const FpvGraph *graph, unsigned node, unsigned stop)
{
    bool *reached = g_new0(bool, graph->node_count);
    g_autofree unsigned *pending = g_new(unsigned, graph->node_count + 1);
    pending[0] = node;
    for (unsigned count = 1; count > 0;) {
        const unsigned from = pending[--count];
        FPV_EACH_NEIGHBOUR(next, graph, from, FPV_FORWARD) {
            if (*next != stop && !reached[*next]) {
                reached[*next] = true;
                pending[count++] = *next;
            }
        }
    }
    return reached;
}
