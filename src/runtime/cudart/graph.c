/* The shape of a graph: its nodes and edges. Every edge is a whole dependency, which meets any lesser one. */
#include "runtime/cudart/work.h"

static cudaGraphNode_t new_node(cudaGraph_t graph, const FpvWork *work)
{
    static unsigned long long last_id;
    cudaGraphNode_t node = fpv_handle_new(FPV_HANDLE_NODE, sizeof *node);
    *node = (struct CUgraphNode_st){ .graph = graph, .work = fpv_work_copy(work), .id = ++last_id };
    fpv_list_add(&graph->nodes, node);
    return node;
}

static void free_node(cudaGraphNode_t node)
{
    fpv_timeline_free(node->own_timeline, false);
    fpv_timeline_free(node->end_mark, true);
    fpv_work_clear(&node->work);
    fpv_list_clear(&node->before);
    fpv_list_clear(&node->after);
    free(node->arguments);
    fpv_handle_free(node);
}

static void add_edge(cudaGraphNode_t from, cudaGraphNode_t to)
{
    fpv_list_add(&from->after, to);
    fpv_list_add(&to->before, from);
}

static bool is_node_of(cudaGraphNode_t node, cudaGraph_t graph)
{
    return fpv_handle_is(node, FPV_HANDLE_NODE) && node->graph == graph;
}

cudaError_t fpv_add_node(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                         size_t count, const FpvWork *work)
{
    FPV_REQUIRE(node && fpv_handle_is(graph, FPV_HANDLE_GRAPH) && (before || !count));
    for (size_t i = 0; i < count; i++) {
        FPV_REQUIRE(is_node_of(before[i], graph));
        for (size_t j = 0; j < i; j++)
            FPV_REQUIRE(before[j] != before[i]);
    }
    cudaGraphNode_t added = new_node(graph, work);
    for (size_t i = 0; i < count; i++)
        add_edge(before[i], added);
    *node = added; /* last, since the host may keep its dependency in the same variable */
    return cudaSuccess;
}

cudaGraph_t fpv_graph_clone(cudaGraph_t graph)
{
    cudaGraph_t clone = fpv_handle_new(FPV_HANDLE_GRAPH, sizeof *clone);
    cudaGraphNode_t node, earlier;
    FPV_EACH(node, graph->nodes) {
        node->partner = new_node(clone, &node->work);
        node->partner->original_id = node->id;
    }
    FPV_EACH(node, graph->nodes)
        FPV_EACH(earlier, node->before)
            add_edge(earlier->partner, node->partner);
    return clone;
}

cudaGraphNode_t fpv_clone_of_node(cudaGraph_t clone, cudaGraphNode_t original)
{
    cudaGraphNode_t node;
    if (fpv_handle_is(original, FPV_HANDLE_NODE))
        FPV_EACH(node, clone->nodes)
            if (node->original_id == original->id)
                return node;
    return NULL;
}

void fpv_graph_free(cudaGraph_t graph)
{
    cudaGraphNode_t node;
    FPV_EACH(node, graph->nodes)
        free_node(node);
    fpv_list_clear(&graph->nodes);
    fpv_handle_free(graph);
}

cudaError_t cudaGraphCreate(cudaGraph_t *pGraph, unsigned flags)
{
    FPV_ENTER;
    FPV_REQUIRE(pGraph && !flags);
    *pGraph = fpv_handle_new(FPV_HANDLE_GRAPH, sizeof **pGraph);
    return cudaSuccess;
}

cudaError_t cudaGraphClone(cudaGraph_t *pGraphClone, cudaGraph_t originalGraph)
{
    FPV_ENTER;
    FPV_REQUIRE(pGraphClone && fpv_handle_is(originalGraph, FPV_HANDLE_GRAPH));
    *pGraphClone = fpv_graph_clone(originalGraph);
    return cudaSuccess;
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *pNode, cudaGraphNode_t originalNode,
                                     cudaGraph_t clonedGraph)
{
    FPV_ENTER;
    FPV_REQUIRE(pNode && fpv_handle_is(clonedGraph, FPV_HANDLE_GRAPH));
    *pNode = fpv_clone_of_node(clonedGraph, originalNode);
    FPV_REQUIRE(*pNode);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(graph, FPV_HANDLE_GRAPH));
    fpv_graph_free(graph);
    return cudaSuccess;
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(node, FPV_HANDLE_NODE));
    cudaGraphNode_t other;
    cudaStream_t stream;
    FPV_EACH(other, node->before)
        fpv_list_remove(&other->after, node);
    FPV_EACH(other, node->after)
        fpv_list_remove(&other->before, node);
    FPV_EACH(stream, fpv_streams)
        fpv_list_remove(&stream->tail, node);
    fpv_list_remove(&node->graph->nodes, node);
    free_node(node);
    return cudaSuccess;
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                     const cudaGraphNode_t *to,
                                     FPV_SINCE_13(const cudaGraphEdgeData *edgeData, ) size_t numDependencies)
{
    FPV_ENTER;
    FPV_SINCE_13((void)edgeData;)
    for (size_t i = 0; i < numDependencies; i++) {
        FPV_REQUIRE(from && to && is_node_of(from[i], graph) && is_node_of(to[i], graph));
        FPV_REQUIRE(from[i] != to[i] && !fpv_list_has(&from[i]->after, to[i]));
        add_edge(from[i], to[i]);
    }
    return cudaSuccess;
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t *from,
                                        const cudaGraphNode_t *to,
                                        FPV_SINCE_13(const cudaGraphEdgeData *edgeData, )
                                            size_t numDependencies)
{
    FPV_ENTER;
    FPV_SINCE_13((void)edgeData;)
    for (size_t i = 0; i < numDependencies; i++) {
        FPV_REQUIRE(from && to && is_node_of(from[i], graph) && fpv_list_remove(&from[i]->after, to[i]));
        fpv_list_remove(&to[i]->before, from[i]);
    }
    return cudaSuccess;
}

/* With no place, only the count. Else as many as *count has room for, and NULL in the rest. */
static cudaError_t tell_nodes(cudaGraphNode_t *place, size_t *count, const FpvList *nodes)
{
    FPV_REQUIRE(count);
    for (size_t i = 0; place && i < *count; i++)
        place[i] = i < nodes->count ? nodes->items[i] : NULL;
    if (!place || *count > nodes->count)
        *count = nodes->count;
    return cudaSuccess;
}

#if FPV_HAS_CUDA(13, 0)
static void tell_plain_edges(cudaGraphEdgeData *edges, const size_t *count)
{
    if (edges && count)
        memset(edges, 0, *count * sizeof *edges);
}
#endif

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *numNodes)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(graph, FPV_HANDLE_GRAPH));
    return tell_nodes(nodes, numNodes, &graph->nodes);
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t *pRootNodes, size_t *pNumRootNodes)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(graph, FPV_HANDLE_GRAPH));
    __attribute__((cleanup(fpv_list_clear))) FpvList roots = { 0 };
    cudaGraphNode_t node;
    FPV_EACH(node, graph->nodes)
        if (!node->before.count)
            fpv_list_add(&roots, node);
    return tell_nodes(pRootNodes, pNumRootNodes, &roots);
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to,
                              FPV_SINCE_13(cudaGraphEdgeData *edgeData, ) size_t *numEdges)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(graph, FPV_HANDLE_GRAPH) && numEdges && !from == !to);
    FPV_SINCE_13(tell_plain_edges(edgeData, numEdges);)
    __attribute__((cleanup(fpv_list_clear))) FpvList starts = { 0 }, ends = { 0 };
    cudaGraphNode_t node, earlier;
    FPV_EACH(node, graph->nodes)
        FPV_EACH(earlier, node->before) {
            fpv_list_add(&starts, earlier);
            fpv_list_add(&ends, node);
        }
    FPV_TRY(tell_nodes(from, &(size_t){ *numEdges }, &starts));
    return tell_nodes(to, numEdges, &ends);
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t *pDependencies,
                                         FPV_SINCE_13(cudaGraphEdgeData *edgeData, ) size_t *pNumDependencies)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(node, FPV_HANDLE_NODE));
    FPV_SINCE_13(tell_plain_edges(edgeData, pNumDependencies);)
    return tell_nodes(pDependencies, pNumDependencies, &node->before);
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t *pDependentNodes,
                                           FPV_SINCE_13(cudaGraphEdgeData *edgeData, )
                                               size_t *pNumDependentNodes)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(node, FPV_HANDLE_NODE));
    FPV_SINCE_13(tell_plain_edges(edgeData, pNumDependentNodes);)
    return tell_nodes(pDependentNodes, pNumDependentNodes, &node->after);
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, enum cudaGraphNodeType *pType)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(node, FPV_HANDLE_NODE) && pType);
    *pType = node->work.type;
    return cudaSuccess;
}
