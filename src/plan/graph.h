/* The control flow and data flow of a bound program.
 *
 * Registers are reused, so facts belong to webs instead: a web is a set of writes to one register together
 * with the reads that they reach. A call is an edge to its callee, and a return an edge to every caller. */
#pragma once

#include "emu/machine.h"

#define FPV_NOWHERE UINT32_MAX

typedef struct {
    uint32_t number;      /* of its register */
    uint32_t first_write; /* an index into FpvGraph.writes, or FPV_NOWHERE */
    uint32_t read_count;
} FpvWeb;

typedef struct {
    const FpvStep *step;
    uint32_t next; /* of the same web, or FPV_NOWHERE */
} FpvWrite;

typedef struct {
    uint32_t first, end;               /* steps */
    GArray *successors, *predecessors; /* uint32_t: nodes */
    GArray *live;                      /* uint32_t: the webs that are live where it starts */
    uint32_t join; /* the first node that all paths from it pass through, or FPV_NOWHERE */
} FpvNode;

typedef struct {
    const FpvCode *code;
    FpvNode *nodes;
    uint32_t node_count, *node_of_step;
    GArray *webs, *writes;
    uint32_t *operand_webs, *first_operand; /* private */
} FpvGraph;

FpvGraph *fpv_graph_new(const FpvCode *code);
void fpv_graph_free(FpvGraph *graph);

/* Part of fpv_graph_new, once the nodes are linked. */
void fpv_graph_find_webs(FpvGraph *graph);

/* A step's operands are numbered destinations first, then sources, then the guard. */
static inline unsigned fpv_guard_position(const FpvStep *step)
{
    return step->instruction->destination_count + step->instruction->source_count;
}

/* FPV_NOWHERE for an operand that is no register. */
static inline uint32_t fpv_operand_web(const FpvGraph *graph, const FpvStep *step, unsigned position)
{
    return graph->operand_webs[graph->first_operand[step->index] + position];
}

static inline uint32_t fpv_source_web(const FpvGraph *graph, const FpvStep *step, unsigned source)
{
    return fpv_operand_web(graph, step, step->instruction->destination_count + source);
}

static inline FpvWeb *fpv_web(const FpvGraph *graph, uint32_t web)
{
    return &g_array_index(graph->webs, FpvWeb, web);
}

static inline const FpvWrite *fpv_write(const FpvGraph *graph, uint32_t index)
{
    return index == FPV_NOWHERE ? NULL : &g_array_index(graph->writes, FpvWrite, index);
}

#define FPV_EACH_WRITE(write, graph, web)                                                                    \
    for (const FpvWrite *write = fpv_write(graph, fpv_web(graph, web)->first_write); write;                  \
         write = fpv_write(graph, write->next))

#define FPV_EACH_STEP(step, code)                                                                            \
    for (FpvStep *step = (code)->steps; step < (code)->steps + (code)->step_count; step++)

/* The one step that writes a web, unguarded, or NULL. */
const FpvStep *fpv_only_writer(const FpvGraph *graph, uint32_t web);

/* The step that computes a source, seen through moves. NULL if there is none or there are several. */
const FpvStep *fpv_producer(const FpvGraph *graph, const FpvStep *step, unsigned source);

/* A byte for each node, set for those that can run after `node` and before `stop`. The caller frees it. */
uint8_t *fpv_graph_reach(const FpvGraph *graph, uint32_t node, uint32_t stop);
bool fpv_is_written_within(const FpvGraph *graph, uint32_t web, const uint8_t *nodes);
