/* Streams whose work goes into a graph, with the forks and joins that their events make. */
#include "runtime/cudart/work.h"

#include <pthread.h>

struct FpvCapture {
    unsigned long long id;
    cudaGraph_t graph;
    bool owns_graph, is_spoiled;
    cudaStream_t origin;
    enum cudaStreamCaptureMode mode;
    pthread_t thread;
};

static FpvList captures;
static _Thread_local enum cudaStreamCaptureMode own_capture_mode = cudaStreamCaptureModeGlobal;

cudaError_t fpv_capture_fail(FpvCapture *capture, cudaError_t error)
{
    capture->is_spoiled = true;
    return fpv_error(error);
}

void fpv_spoil_capture_of(cudaStream_t stream)
{
    const bool is_default = (uintptr_t)stream <= (uintptr_t)cudaStreamPerThread;
    if ((is_default || fpv_handle_is(stream, FPV_HANDLE_STREAM)) && fpv_find_stream(&stream) == cudaSuccess &&
        stream->capture)
        stream->capture->is_spoiled = true;
}

static cudaError_t check_unspoiled(const FpvCapture *capture)
{
    FPV_REQUIRE_OR(!capture->is_spoiled, cudaErrorStreamCaptureInvalidated);
    return cudaSuccess;
}

cudaError_t fpv_check_unsafe_call(void)
{
    FpvCapture *capture;
    FPV_EACH(capture, captures) {
        const bool is_own = pthread_equal(capture->thread, pthread_self());
        if (is_own ? capture->mode != cudaStreamCaptureModeRelaxed &&
                         own_capture_mode != cudaStreamCaptureModeRelaxed
                   : capture->mode == cudaStreamCaptureModeGlobal &&
                         own_capture_mode == cudaStreamCaptureModeGlobal)
            return fpv_capture_fail(capture, cudaErrorStreamCaptureUnsupported);
    }
    return cudaSuccess;
}

cudaError_t fpv_capture_work(cudaStream_t stream, const FpvWork *work)
{
    cudaGraphNode_t node;
    FPV_TRY(check_unspoiled(stream->capture));
    FPV_TRY(fpv_add_node(&node, stream->capture->graph, (cudaGraphNode_t *)stream->tail.items,
                         stream->tail.count, work));
    stream->tail.count = 0;
    fpv_list_add(&stream->tail, node);
    return cudaSuccess;
}

cudaError_t fpv_capture_record(cudaStream_t stream, cudaEvent_t event)
{
    FPV_TRY(check_unspoiled(stream->capture));
    event->capture_id = stream->capture->id;
    fpv_list_assign(&event->tail, &stream->tail);
    return cudaSuccess;
}

FpvCapture *fpv_capture_of_event(cudaEvent_t event)
{
    FpvCapture *capture;
    FPV_EACH(capture, captures)
        if (capture->id == event->capture_id)
            return capture;
    return NULL;
}

cudaError_t fpv_capture_wait(cudaStream_t stream, cudaEvent_t event)
{
    FpvCapture *capture = fpv_capture_of_event(event);
    if (!capture) {
        FPV_REQUIRE(!event->capture_id);
        return event->is_recorded ? fpv_capture_fail(stream->capture, cudaErrorStreamCaptureIsolation)
                                  : cudaSuccess;
    }
    if (fpv_is_legacy(stream))
        return fpv_capture_fail(capture, cudaErrorStreamCaptureImplicit);
    if (stream->capture && stream->capture != capture) {
        stream->capture->is_spoiled = true;
        return fpv_capture_fail(capture, cudaErrorStreamCaptureMerge);
    }
    FPV_TRY(check_unspoiled(capture));
    stream->capture = capture;
    cudaGraphNode_t node;
    FPV_EACH(node, event->tail)
        fpv_list_add_once(&stream->tail, node);
    return cudaSuccess;
}

/* The graph may be NULL, for a new one. */
static cudaError_t begin_capture(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t *before,
                                 size_t count, enum cudaStreamCaptureMode mode)
{
    static unsigned long long last_id;
    FPV_ENTER;
    FPV_TRY(fpv_find_stream(&stream));
    FPV_REQUIRE(mode <= cudaStreamCaptureModeRelaxed && (!graph || fpv_handle_is(graph, FPV_HANDLE_GRAPH)));
    FPV_REQUIRE_OR(!fpv_is_legacy(stream), cudaErrorStreamCaptureUnsupported);
    FPV_REQUIRE_OR(!stream->capture, cudaErrorIllegalState);
    FpvCapture capture = { .id = ++last_id,
                           .graph = graph,
                           .owns_graph = !graph,
                           .origin = stream,
                           .mode = mode,
                           .thread = pthread_self() };
    if (!graph)
        FPV_TRY(cudaGraphCreate(&capture.graph, 0));
    stream->capture = fpv_duplicate(&capture, sizeof capture);
    fpv_list_add(&captures, stream->capture);
    for (size_t i = 0; i < count; i++)
        fpv_list_add_once(&stream->tail, before[i]);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    return begin_capture(stream, NULL, NULL, 0, mode);
}

#if FPV_HAS_CUDA(12, 3)
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t *dependencies,
                                          const cudaGraphEdgeData *dependencyData, size_t numDependencies,
                                          enum cudaStreamCaptureMode mode)
{
    (void)dependencyData;
    FPV_REQUIRE(graph);
    return begin_capture(stream, graph, dependencies, numDependencies, mode);
}
#endif

/* Whether the origin's tail comes after that of every other stream. A node's partner marks it as reached. */
static bool is_joined(const FpvCapture *capture)
{
    cudaGraphNode_t node, earlier;
    FPV_EACH(node, capture->graph->nodes)
        node->partner = NULL;
    FpvList reached = { 0 };
    fpv_list_assign(&reached, &capture->origin->tail);
    FPV_EACH(node, reached) {
        if (node->partner)
            continue;
        node->partner = node;
        FPV_EACH(earlier, node->before)
            fpv_list_add(&reached, earlier);
    }
    fpv_list_clear(&reached);
    cudaStream_t stream;
    FPV_EACH(stream, fpv_streams)
        FPV_EACH(node, stream->tail)
            if (stream->capture == capture && !node->partner)
                return false;
    return true;
}

static void drop_capture(FpvCapture *capture)
{
    cudaStream_t stream;
    FPV_EACH(stream, fpv_streams)
        if (stream->capture == capture) {
            stream->capture = NULL;
            stream->tail.count = 0;
        }
    if (capture->owns_graph)
        fpv_graph_free(capture->graph);
    fpv_list_remove(&captures, capture);
    free(capture);
}

void fpv_captures_reset(void)
{
    while (captures.count)
        drop_capture(captures.items[0]);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    FPV_ENTER;
    FPV_TRY(fpv_find_stream(&stream));
    FpvCapture *capture = stream->capture;
    FPV_REQUIRE_OR(capture, cudaErrorIllegalState);
    if (capture->origin != stream)
        return fpv_capture_fail(capture, cudaErrorStreamCaptureUnmatched);
    const bool is_own =
        capture->mode == cudaStreamCaptureModeRelaxed || pthread_equal(capture->thread, pthread_self());
    const cudaError_t error = !is_own               ? cudaErrorStreamCaptureWrongThread
                              : capture->is_spoiled ? cudaErrorStreamCaptureInvalidated
                              : !is_joined(capture) ? cudaErrorStreamCaptureUnjoined
                                                    : cudaSuccess;
    if (pGraph)
        *pGraph = error == cudaSuccess ? capture->graph : NULL;
    if (pGraph && *pGraph)
        capture->owns_graph = false;
    drop_capture(capture);
    return fpv_error(error);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *captureStatus_out,
                                     unsigned long long *id_out, cudaGraph_t *graph_out,
                                     const cudaGraphNode_t **dependencies_out,
                                     FPV_SINCE_13(const cudaGraphEdgeData **edgeData_out, )
                                         size_t *numDependencies_out)
{
    FPV_ENTER;
    FPV_REQUIRE(captureStatus_out);
    FPV_TRY(fpv_find_stream(&stream));
    const FpvCapture *capture = stream->capture;
    *captureStatus_out = !capture              ? cudaStreamCaptureStatusNone
                         : capture->is_spoiled ? cudaStreamCaptureStatusInvalidated
                                               : cudaStreamCaptureStatusActive;
    if (*captureStatus_out != cudaStreamCaptureStatusActive)
        return cudaSuccess;
    if (id_out)
        *id_out = capture->id;
    if (graph_out)
        *graph_out = capture->graph;
    if (dependencies_out)
        *dependencies_out = (cudaGraphNode_t *)stream->tail.items;
    if (numDependencies_out)
        *numDependencies_out = stream->tail.count;
#if FPV_HAS_CUDA(13, 0)
    static _Thread_local cudaGraphEdgeData *plain_edges;
    if (edgeData_out) {
        free(plain_edges);
        *edgeData_out = plain_edges = fpv_zeroed(stream->tail.count * sizeof *plain_edges);
    }
#endif
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *pCaptureStatus)
{
    return cudaStreamGetCaptureInfo(stream, pCaptureStatus, NULL, NULL, NULL, FPV_SINCE_13(NULL, ) NULL);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *dependencies,
                                                FPV_SINCE_13(const cudaGraphEdgeData *dependencyData, )
                                                    size_t numDependencies,
                                                unsigned flags)
{
    FPV_ENTER;
    FPV_SINCE_13((void)dependencyData;)
    FPV_TRY(fpv_find_stream(&stream));
    FPV_REQUIRE_OR(stream->capture, cudaErrorIllegalState);
    for (size_t i = 0; i < numDependencies; i++)
        FPV_REQUIRE(fpv_list_has(&stream->capture->graph->nodes, dependencies[i]));
    FpvList tail = { 0 }; /* apart, since the host may pass the stream's own list */
    if (flags != cudaStreamSetCaptureDependencies)
        fpv_list_assign(&tail, &stream->tail);
    for (size_t i = 0; i < numDependencies; i++)
        fpv_list_add_once(&tail, dependencies[i]);
    fpv_list_clear(&stream->tail);
    stream->tail = tail;
    return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    FPV_REQUIRE(mode && *mode <= cudaStreamCaptureModeRelaxed);
    const enum cudaStreamCaptureMode before = own_capture_mode;
    own_capture_mode = *mode;
    *mode = before;
    return cudaSuccess;
}
