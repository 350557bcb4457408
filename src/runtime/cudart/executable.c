/* Graphs that are ready to launch. Each branch has a timeline of its own, so that a missing edge is a race.
 */
#include "runtime/cudart/work.h"

struct CUgraphExec_st {
    cudaGraph_t graph; /* a sorted clone */
    FpvList as_added;  /* its nodes in the order of the original's, by which an update pairs them */
    unsigned long long flags;
    uint32_t end_mark; /* of its last launch, which the next one follows */
};

static bool is_ready(cudaGraphNode_t node)
{
    cudaGraphNode_t earlier;
    FPV_EACH(earlier, node->before)
        if (!earlier->partner)
            return false;
    return !node->partner;
}

/* It keeps to the order in which the nodes were added, as far as it can. A node's partner marks it as placed.
 */
bool fpv_graph_sort(cudaGraph_t graph)
{
    __attribute__((cleanup(fpv_list_clear))) FpvList sorted = { 0 };
    cudaGraphNode_t node;
    FPV_EACH(node, graph->nodes) {
        node->partner = NULL;
        if (node->work.type == cudaGraphNodeTypeGraph && !fpv_graph_sort(node->work.child))
            return false;
    }
    for (size_t placed = 0; placed < graph->nodes.count; placed = sorted.count) {
        FPV_EACH(node, graph->nodes)
            if (is_ready(node))
                fpv_list_add(&sorted, node->partner = node);
        if (sorted.count == placed)
            return false;
    }
    fpv_list_assign(&graph->nodes, &sorted);
    return true;
}

static uint32_t made_once(uint32_t *timeline)
{
    return *timeline = *timeline ? *timeline : fpv_timeline_new();
}

/* A node hands its timeline on to its first dependent. */
static uint32_t inherited_timeline(cudaGraphNode_t node)
{
    cudaGraphNode_t earlier;
    FPV_EACH(earlier, node->before)
        if (earlier->after.items[0] == node)
            return earlier->timeline;
    return 0;
}

static cudaError_t perform_node(cudaGraphNode_t node)
{
    cudaGraphNode_t earlier;
    FPV_EACH(earlier, node->before)
        fpv_follow(node->timeline, earlier->after.count > 1 ? earlier->end_mark : earlier->timeline);
    if (!node->is_disabled)
        FPV_TRY(fpv_perform(&node->work, node->timeline));
    if (node->after.count > 1) /* its timeline may move on before the others come */
        fpv_mark(made_once(&node->end_mark), node->timeline);
    return cudaSuccess;
}

cudaError_t fpv_perform_graph(cudaGraph_t graph, uint32_t timeline)
{
    cudaGraphNode_t node;
    FPV_EACH(node, graph->nodes) {
        node->timeline = node == graph->nodes.items[0] ? timeline : inherited_timeline(node);
        if (!node->timeline) {
            node->timeline = made_once(&node->own_timeline);
            fpv_follow(node->timeline, timeline);
        }
    }
    FPV_EACH(node, graph->nodes)
        FPV_TRY(perform_node(node));
    FPV_EACH(node, graph->nodes)
        if (!node->after.count)
            fpv_follow(timeline, node->timeline);
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags)
{
    FPV_ENTER;
    FPV_REQUIRE(pGraphExec && fpv_handle_is(graph, FPV_HANDLE_GRAPH));
    struct CUgraphExec_st made = { .graph = fpv_graph_clone(graph), .flags = flags };
    fpv_list_assign(&made.as_added, &made.graph->nodes);
    if (!fpv_graph_sort(made.graph)) {
        fpv_graph_free(made.graph);
        fpv_list_clear(&made.as_added);
        return fpv_error(cudaErrorInvalidValue);
    }
    made.end_mark = fpv_timeline_new();
    *pGraphExec = memcpy(fpv_handle_new(FPV_HANDLE_EXECUTABLE, sizeof made), &made, sizeof made);
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph, unsigned long long flags)
{
    return cudaGraphInstantiateWithFlags(pGraphExec, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                           cudaGraphInstantiateParams *instantiateParams)
{
    FPV_REQUIRE(instantiateParams);
    const cudaError_t error = cudaGraphInstantiateWithFlags(pGraphExec, graph, instantiateParams->flags);
    instantiateParams->errNode_out = NULL;
    instantiateParams->result_out =
        error == cudaSuccess ? cudaGraphInstantiateSuccess : cudaGraphInstantiateError;
    return error;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t graphExec, unsigned long long *flags)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(graphExec, FPV_HANDLE_EXECUTABLE) && flags);
    *flags = graphExec->flags;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(graphExec, FPV_HANDLE_EXECUTABLE));
    fpv_graph_free(graphExec->graph);
    fpv_list_clear(&graphExec->as_added);
    fpv_timeline_free(graphExec->end_mark, true);
    fpv_handle_free(graphExec);
    return cudaSuccess;
}

cudaError_t cudaGraphUpload(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(graphExec, FPV_HANDLE_EXECUTABLE));
    return fpv_find_stream(&stream);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    FPV_ERRAND("graph's launch");
    FPV_ENTER;
    if (!fpv_handle_is(graphExec, FPV_HANDLE_EXECUTABLE))
        return fpv_refuse(cudaErrorInvalidValue, "the graph was never instantiated, or has been destroyed");
    FPV_TRY(fpv_find_stream(&stream));
    if (stream->capture)
        return fpv_capture_fail(stream->capture, cudaErrorStreamCaptureUnsupported);
    FPV_TRY(fpv_take_turn(stream));
    fpv_follow(stream->timeline, graphExec->end_mark);
    FPV_TRY(fpv_perform_graph(graphExec->graph, stream->timeline));
    fpv_mark(graphExec->end_mark, stream->timeline);
    return cudaSuccess;
}

cudaError_t fpv_find_executable_node(cudaGraphNode_t *node, cudaGraphExec_t executable)
{
    FPV_REQUIRE(fpv_handle_is(executable, FPV_HANDLE_EXECUTABLE));
    *node = fpv_clone_of_node(executable->graph, *node);
    FPV_REQUIRE(*node);
    return cudaSuccess;
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t hGraphExec, cudaGraphNode_t hNode, unsigned isEnabled)
{
    FPV_ENTER;
    FPV_TRY(fpv_find_executable_node(&hNode, hGraphExec));
    FPV_REQUIRE(hNode->work.type <= cudaGraphNodeTypeMemset);
    hNode->is_disabled = !isEnabled;
    return cudaSuccess;
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t hGraphExec, cudaGraphNode_t hNode, unsigned *isEnabled)
{
    FPV_ENTER;
    FPV_TRY(fpv_find_executable_node(&hNode, hGraphExec));
    FPV_REQUIRE(hNode->work.type <= cudaGraphNodeTypeMemset && isEnabled);
    *isEnabled = !hNode->is_disabled;
    return cudaSuccess;
}

/* Makes each of the graph's nodes the partner of the one that was added in the same turn. */
static cudaGraphExecUpdateResultInfo pair_nodes(cudaGraphExec_t executable, cudaGraph_t graph)
{
    if (graph->nodes.count != executable->as_added.count)
        return (cudaGraphExecUpdateResultInfo){ .result = cudaGraphExecUpdateErrorTopologyChanged };
    cudaGraphNode_t node, earlier;
    FPV_EACH(node, graph->nodes)
        node->partner = executable->as_added.items[node_at];
    FPV_EACH(node, graph->nodes) {
        if (node->before.count != node->partner->before.count)
            return (cudaGraphExecUpdateResultInfo){ cudaGraphExecUpdateErrorTopologyChanged, node, NULL };
        FPV_EACH(earlier, node->before)
            if (earlier->partner != node->partner->before.items[earlier_at])
                return (cudaGraphExecUpdateResultInfo){ cudaGraphExecUpdateErrorTopologyChanged, node,
                                                        earlier };
        if (node->work.type != node->partner->work.type)
            return (cudaGraphExecUpdateResultInfo){ cudaGraphExecUpdateErrorNodeTypeChanged, node, NULL };
    }
    return (cudaGraphExecUpdateResultInfo){ .result = cudaGraphExecUpdateSuccess };
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t hGraphExec, cudaGraph_t hGraph,
                                cudaGraphExecUpdateResultInfo *resultInfo)
{
    FPV_ENTER;
    FPV_REQUIRE(fpv_handle_is(hGraphExec, FPV_HANDLE_EXECUTABLE) && fpv_handle_is(hGraph, FPV_HANDLE_GRAPH) &&
                resultInfo);
    *resultInfo = pair_nodes(hGraphExec, hGraph);
    FPV_REQUIRE_OR(resultInfo->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    cudaGraphNode_t node;
    FPV_EACH(node, hGraph->nodes) {
        fpv_work_clear(&node->partner->work);
        node->partner->work = fpv_work_copy(&node->work);
    }
    FPV_REQUIRE_OR(fpv_graph_sort(hGraphExec->graph), cudaErrorGraphExecUpdateFailure);
    return cudaSuccess;
}
