/* The work of a graph's nodes: added, changed, changed in an executable graph, and told. */
#include "runtime/cudart/work.h"

#define OWNED __attribute__((cleanup(fpv_work_clear)))

static cudaError_t check_node(cudaGraphNode_t node, enum cudaGraphNodeType type)
{
    FPV_REQUIRE(fpv_handle_is(node, FPV_HANDLE_NODE) && node->work.type == type);
    return cudaSuccess;
}

static cudaError_t set_work(cudaGraphNode_t node, const FpvWork *work)
{
    FPV_TRY(check_node(node, work->type));
    FpvWork old = node->work;
    node->work = fpv_work_copy(work);
    if (work->type == cudaGraphNodeTypeKernel) { /* its attributes stay */
        node->work.launch.is_cooperative = old.launch.is_cooperative;
        if (old.launch.cluster[0])
            memcpy(node->work.launch.cluster, old.launch.cluster, sizeof old.launch.cluster);
    }
    fpv_work_clear(&old);
    return cudaSuccess;
}

static cudaError_t set_executable_work(cudaGraphExec_t executable, cudaGraphNode_t node, const FpvWork *work)
{
    FPV_TRY(fpv_find_executable_node(&node, executable));
    FPV_TRY(set_work(node, work));
    FPV_REQUIRE(work->type != cudaGraphNodeTypeGraph || fpv_graph_sort(node->work.child));
    return cudaSuccess;
}

static cudaError_t make_host_work(FpvWork *work, const struct cudaHostNodeParams *given)
{
    FPV_REQUIRE(given && given->fn);
    *work = (FpvWork){ .type = cudaGraphNodeTypeHost, .host = *given };
    return cudaSuccess;
}

static cudaError_t make_child_work(FpvWork *work, cudaGraph_t child)
{
    FPV_REQUIRE(fpv_handle_is(child, FPV_HANDLE_GRAPH));
    *work = (FpvWork){ .type = cudaGraphNodeTypeGraph, .child = fpv_graph_clone(child) };
    return cudaSuccess;
}

static cudaError_t make_event_work(FpvWork *work, enum cudaGraphNodeType type, cudaEvent_t event)
{
    FPV_REQUIRE(fpv_handle_is(event, FPV_HANDLE_EVENT));
    *work = (FpvWork){ .type = type, .event = event };
    return cudaSuccess;
}

static cudaError_t make_graph_allocation(FpvWork *work, struct cudaMemAllocNodeParams *given)
{
    FPV_REQUIRE(given && given->bytesize);
    FPV_TRY(fpv_make_allocation(work, given->bytesize));
    work->memory.poolProps = given->poolProps;
    given->dptr = work->memory.dptr;
    return cudaSuccess;
}

/* Each defines a call, given how `work` is made from its last parameters, and those. */
#define BODY(make, use)                                                                                      \
    {                                                                                                        \
        FPV_ENTER;                                                                                           \
        OWNED FpvWork work = { .type = cudaGraphNodeTypeEmpty };                                             \
        FPV_TRY(make);                                                                                       \
        return use;                                                                                          \
    }
#define ADDS(name, make, ...)                                                                                \
    cudaError_t cudaGraphAdd##name(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,  \
                                   size_t count, ##__VA_ARGS__)                                              \
        BODY(make, fpv_add_node(node, graph, before, count, &work))
#define SETS(name, make, ...)                                                                                \
    cudaError_t cudaGraph##name(cudaGraphNode_t node, __VA_ARGS__) BODY(make, set_work(node, &work))
#define UPDATES(name, make, ...)                                                                             \
    cudaError_t cudaGraphExec##name(cudaGraphExec_t executable, cudaGraphNode_t node, __VA_ARGS__)           \
        BODY(make, set_executable_work(executable, node, &work))
#define ALL_THREE(added, changed, ...)                                                                       \
    ADDS(added, __VA_ARGS__) SETS(changed, __VA_ARGS__) UPDATES(changed, __VA_ARGS__)

#include "runtime/cudart/nodes.def"

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *pNodeParams)
{
    FPV_ENTER;
    FPV_TRY(check_node(node, cudaGraphNodeTypeKernel));
    FPV_REQUIRE(pNodeParams);
    const FpvLaunchWork *launch = &node->work.launch;
    /* The host may set the node again from these, and more than once, so they have values of their own. */
    const size_t count = launch->kernel->parameter_count;
    free(node->arguments);
    node->arguments = fpv_zeroed(count * sizeof(void *) + launch->kernel->parameter_bytes);
    unsigned char *values =
        memcpy(node->arguments + count, launch->parameters, launch->kernel->parameter_bytes);
    for (size_t i = 0; i < count; i++)
        node->arguments[i] = values + launch->kernel->parameters[i].offset_bytes;
    *pNodeParams = (struct cudaKernelNodeParams){ .func = (void *)launch->kernel->stub,
                                                  .gridDim = launch->grid,
                                                  .blockDim = launch->block,
                                                  .sharedMemBytes = (unsigned)launch->shared_bytes,
                                                  .kernelParams = node->arguments };
    return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t hNode, cudaLaunchAttributeID attr,
                                            const cudaLaunchAttributeValue *value)
{
    FPV_ENTER;
    FPV_TRY(check_node(hNode, cudaGraphNodeTypeKernel));
    FPV_REQUIRE(value);
    FpvLaunchWork launch = hNode->work.launch;
    fpv_set_launch_attribute(&launch, attr, value);
    FPV_TRY(fpv_judge_launch(&launch));
    hNode->work.launch = launch;
    return cudaSuccess;
}

static cudaError_t tell_work(FpvWork *work, cudaGraphNode_t node, enum cudaGraphNodeType type,
                             const void *place)
{
    FPV_ENTER;
    FPV_TRY(check_node(node, type));
    FPV_REQUIRE(place);
    *work = node->work;
    return cudaSuccess;
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, struct cudaMemcpy3DParms *pNodeParams)
{
    FpvWork work;
    FPV_TRY(tell_work(&work, node, cudaGraphNodeTypeMemcpy, pNodeParams));
    *pNodeParams = work.copy.given;
    return cudaSuccess;
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, struct cudaMemsetParams *pNodeParams)
{
    FpvWork work;
    FPV_TRY(tell_work(&work, node, cudaGraphNodeTypeMemset, pNodeParams));
    *pNodeParams = (struct cudaMemsetParams){ .dst = (void *)work.fill.to.address,
                                              .pitch = work.fill.to.row_pitch,
                                              .value = work.fill.value,
                                              .elementSize = work.fill.element_bytes,
                                              .width = work.fill.row_bytes / work.fill.element_bytes,
                                              .height = work.fill.rows };
    return cudaSuccess;
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, struct cudaHostNodeParams *pNodeParams)
{
    FpvWork work;
    FPV_TRY(tell_work(&work, node, cudaGraphNodeTypeHost, pNodeParams));
    *pNodeParams = work.host;
    return cudaSuccess;
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t *pGraph)
{
    FpvWork work;
    FPV_TRY(tell_work(&work, node, cudaGraphNodeTypeGraph, pGraph));
    *pGraph = work.child;
    return cudaSuccess;
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, struct cudaMemAllocNodeParams *params_out)
{
    FpvWork work;
    FPV_TRY(tell_work(&work, node, cudaGraphNodeTypeMemAlloc, params_out));
    *params_out = work.memory;
    return cudaSuccess;
}

#if FPV_HAS_CUDA(12, 2)
/* Each of the later structures begins as its first version does. */
#define FIRST_VERSION(type, later) ((struct type *)memcpy(&(struct type){ 0 }, &(later), sizeof(struct type)))

static cudaError_t make_any_work(FpvWork *work, struct cudaGraphNodeParams *given)
{
    FPV_REQUIRE(given);
    switch (given->type) {
    case cudaGraphNodeTypeKernel:
        return fpv_make_launch(work, FIRST_VERSION(cudaKernelNodeParams, given->kernel));
    case cudaGraphNodeTypeMemcpy: return fpv_make_copy(work, &given->memcpy.copyParams);
    case cudaGraphNodeTypeMemset: return fpv_make_fill(work, FIRST_VERSION(cudaMemsetParams, given->memset));
    case cudaGraphNodeTypeHost: return make_host_work(work, FIRST_VERSION(cudaHostNodeParams, given->host));
    case cudaGraphNodeTypeGraph: return make_child_work(work, given->graph.graph);
    case cudaGraphNodeTypeEmpty: return cudaSuccess;
    case cudaGraphNodeTypeWaitEvent: return make_event_work(work, given->type, given->eventWait.event);
    case cudaGraphNodeTypeEventRecord: return make_event_work(work, given->type, given->eventRecord.event);
    case cudaGraphNodeTypeMemFree: return fpv_make_free(work, given->free.dptr);
    case cudaGraphNodeTypeMemAlloc:
        FPV_TRY(make_graph_allocation(work, FIRST_VERSION(cudaMemAllocNodeParams, given->alloc)));
        given->alloc.dptr = work->memory.dptr;
        return cudaSuccess;
    default: fpv_give_up("a node of type %d of cudaGraphNodeType is not served", (int)given->type);
    }
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                             const cudaGraphNode_t *pDependencies,
                             FPV_SINCE_13(const cudaGraphEdgeData *dependencyData, ) size_t numDependencies,
                             struct cudaGraphNodeParams *nodeParams)
{
    FPV_SINCE_13((void)dependencyData;)
    BODY(make_any_work(&work, nodeParams),
         fpv_add_node(pGraphNode, graph, pDependencies, numDependencies, &work))
}

SETS(NodeSetParams, make_any_work(&work, given), struct cudaGraphNodeParams *given)
UPDATES(NodeSetParams, make_any_work(&work, given), struct cudaGraphNodeParams *given)
#endif
