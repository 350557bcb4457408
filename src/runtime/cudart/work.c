/* Work of any type: where it goes, and who performs it. */
#include "runtime/cudart/work.h"

uint64_t fpv_work_count;

FpvWork fpv_work_copy(const FpvWork *work)
{
    FpvWork copy = *work;
    if (work->type == cudaGraphNodeTypeKernel)
        copy.launch.parameters = fpv_duplicate(work->launch.parameters, work->launch.kernel->parameter_bytes);
    if (work->type == cudaGraphNodeTypeGraph)
        copy.child = fpv_graph_clone(work->child);
    return copy;
}

void fpv_work_clear(FpvWork *work)
{
    if (work->type == cudaGraphNodeTypeKernel)
        free(work->launch.parameters);
    if (work->type == cudaGraphNodeTypeGraph)
        fpv_graph_free(work->child);
    work->type = cudaGraphNodeTypeEmpty;
}

static cudaError_t perform_on_memory(cudaError_t (*perform)(const FpvWork *, uint32_t), const FpvWork *work,
                                     uint32_t timeline)
{
    fpv_work_count++;
    return perform(work, timeline);
}

cudaError_t fpv_perform(const FpvWork *work, uint32_t timeline)
{
    switch (work->type) {
    case cudaGraphNodeTypeKernel: return perform_on_memory(fpv_perform_launch, work, timeline);
    case cudaGraphNodeTypeMemcpy: return perform_on_memory(fpv_perform_copy, work, timeline);
    case cudaGraphNodeTypeMemset: return perform_on_memory(fpv_perform_fill, work, timeline);
    case cudaGraphNodeTypeHost: return fpv_perform_host_function(work, timeline);
    case cudaGraphNodeTypeGraph: return fpv_perform_graph(work->child, timeline);
    case cudaGraphNodeTypeEventRecord:
        FPV_REQUIRE(fpv_handle_is(work->event, FPV_HANDLE_EVENT));
        fpv_record(work->event, timeline);
        return cudaSuccess;
    case cudaGraphNodeTypeWaitEvent:
        FPV_REQUIRE(fpv_handle_is(work->event, FPV_HANDLE_EVENT));
        if (work->event->is_recorded)
            fpv_follow(timeline, work->event->timeline);
        return cudaSuccess;
    default: return cudaSuccess; /* an empty node; and a graph's memory, which stays allocated */
    }
}

cudaError_t fpv_submit(const FpvWork *work, cudaStream_t stream)
{
    FPV_TRY(fpv_find_stream(&stream));
    if (stream->capture)
        return fpv_capture_work(stream, work);
    FPV_TRY(fpv_take_turn(stream));
    return fpv_perform(work, stream->timeline);
}
