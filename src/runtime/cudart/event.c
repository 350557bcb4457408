/* Events, and the waits of streams and of the host for them. */
#include "runtime/cudart/work.h"

/* What the clock counts for a launch, a copy or a fill; and for a record, so that no two times are equal. */
#define WORK_MS 1.0
#define RECORD_MS 0.001

void fpv_record(cudaEvent_t event, uint32_t timeline)
{
    static uint64_t record_count;
    fpv_mark(event->timeline, timeline);
    event->is_recorded = true;
    event->capture_id = 0;
    event->work_count = fpv_work_count;
    event->record_count = ++record_count;
}

static cudaError_t check_event(cudaEvent_t event)
{
    FPV_REQUIRE_OR(fpv_handle_is(event, FPV_HANDLE_EVENT), cudaErrorInvalidResourceHandle);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    FPV_ENTER;
    FPV_REQUIRE(event &&
                !(flags & ~(cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess)));
    FPV_REQUIRE(!(flags & cudaEventInterprocess) || flags & cudaEventDisableTiming);
    *event = fpv_handle_new(FPV_HANDLE_EVENT, sizeof **event);
    (*event)->timeline = fpv_timeline_new();
    (*event)->flags = flags;
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    FPV_ENTER;
    FPV_TRY(check_event(event));
    fpv_timeline_free(event->timeline, true);
    fpv_list_clear(&event->tail);
    fpv_handle_free(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    FPV_ENTER;
    FPV_TRY(check_event(event));
    FPV_TRY(fpv_find_stream(&stream));
    FPV_REQUIRE(!(flags & ~cudaEventRecordExternal));
    FPV_REQUIRE_OR(!flags || stream->capture, cudaErrorIllegalState);
    if (stream->capture && !flags)
        return fpv_capture_record(stream, event);
    return fpv_submit(&(FpvWork){ .type = cudaGraphNodeTypeEventRecord, .event = event }, stream);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    FPV_ENTER;
    FPV_TRY(check_event(event));
    FPV_TRY(fpv_find_stream(&stream));
    FPV_REQUIRE(!(flags & ~cudaEventWaitExternal));
    FPV_REQUIRE_OR(!flags || stream->capture, cudaErrorIllegalState);
    if (!flags && (stream->capture || event->capture_id))
        return fpv_capture_wait(stream, event);
    return fpv_submit(&(FpvWork){ .type = cudaGraphNodeTypeWaitEvent, .event = event }, stream);
}

static cudaError_t check_real_event(cudaEvent_t event)
{
    FPV_TRY(check_event(event));
    FpvCapture *capture = fpv_capture_of_event(event);
    if (capture)
        return fpv_capture_fail(capture, cudaErrorCapturedEvent);
    FPV_REQUIRE(!event->capture_id);
    return cudaSuccess;
}

static cudaError_t await_event(cudaEvent_t event, bool is_query)
{
    FPV_ENTER;
    FPV_TRY(check_real_event(event));
    FPV_TRY(fpv_check_unsafe_call());
    return event->is_recorded ? fpv_wait_or_query(event->timeline, is_query) : cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return await_event(event, false);
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return await_event(event, true);
}

static cudaError_t check_timed_event(cudaEvent_t event)
{
    FPV_TRY(check_real_event(event));
    FPV_REQUIRE_OR(event->is_recorded && !(event->flags & cudaEventDisableTiming),
                   cudaErrorInvalidResourceHandle);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    FPV_ENTER;
    FPV_REQUIRE(ms);
    FPV_TRY(check_timed_event(start));
    FPV_TRY(check_timed_event(end));
    const cudaError_t of_start = fpv_wait_or_query(start->timeline, true);
    FPV_TRY(fpv_wait_or_query(end->timeline, true));
    FPV_TRY(of_start);
    *ms = (float)(((double)end->work_count - (double)start->work_count) * WORK_MS +
                  ((double)end->record_count - (double)start->record_count) * RECORD_MS);
    return cudaSuccess;
}
