/* A directed graph of numbered nodes: its orders, its dominators, and what can reach what. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define FPV_NOWHERE UINT_MAX

typedef enum { FPV_FORWARD = 0, FPV_BACKWARD = 1 } FpvDirection; /* so that ! turns one round */

typedef struct {
    unsigned ends[2]; /* by FpvDirection: the node that it leaves when it is followed that way */
} FpvEdge;

typedef struct {
    unsigned node_count;
    /* By FpvDirection. A node's neighbours start at first[node], in the order of the edges. */
    unsigned *first[2], *neighbours[2];
} FpvGraph;

static inline void fpv_add_edge(GArray *edges, unsigned from, unsigned to)
{
    g_array_append_val(edges, ((FpvEdge){ { from, to } }));
}

FpvGraph *fpv_graph_new(unsigned node_count, const GArray *edges);
void fpv_graph_free(FpvGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvGraph, fpv_graph_free)

static inline const unsigned *fpv_neighbours(const FpvGraph *graph, unsigned node, FpvDirection direction)
{
    return graph->neighbours[direction] + graph->first[direction][node];
}

#define FPV_EACH_NEIGHBOUR(next, graph, node, direction)                                                     \
    for (const unsigned *next = fpv_neighbours(graph, node, direction),                                      \
                        *next##_end = fpv_neighbours(graph, (node) + 1, direction);                          \
         next < next##_end; next++)

/* The caller frees what these return. */

/* The *count nodes that `root` reaches, in reverse post-order. */
unsigned *fpv_graph_order(const FpvGraph *graph, unsigned root, FpvDirection direction, unsigned *count);

/* By node, its immediate dominator, or going backward its post-dominator. The root's is itself, and that of a
 * node which the root does not reach is FPV_NOWHERE. The time can be quadratic, so it is taken from
 * *work_left, and the answer is worthless once that is negative. */
unsigned *fpv_graph_dominators(const FpvGraph *graph, unsigned root, FpvDirection direction,
                               int64_t *work_left);

/* By node, whether it can come after `node` and before `stop`. */
bool *fpv_graph_reach(const FpvGraph *graph, unsigned node, unsigned stop);
