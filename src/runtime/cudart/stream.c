/* Streams, and the order that the legacy default stream puts among them. */
#include "runtime/cudart/work.h"

enum { LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5 };

FpvList fpv_streams;

static cudaStream_t legacy_stream;
static _Thread_local cudaStream_t own_stream;
/* It stands for the blocking streams that were destroyed while they were ahead of the legacy one. */
static cudaStream_t departed_streams;

static cudaStream_t new_stream(unsigned flags, int priority)
{
    static unsigned long long last_id;
    cudaStream_t stream = fpv_handle_new(FPV_HANDLE_STREAM, sizeof *stream);
    *stream = (struct CUstream_st){ .timeline = fpv_timeline_new(),
                                    .flags = flags,
                                    .priority = priority,
                                    .id = ++last_id,
                                    .is_done = true,
                                    .is_behind_legacy = true };
    fpv_list_add(&fpv_streams, stream);
    return stream;
}

static cudaStream_t implicit_stream(cudaStream_t *stream)
{
    if (!fpv_handle_is(*stream, FPV_HANDLE_STREAM))
        *stream = new_stream(cudaStreamDefault, LEAST_PRIORITY);
    return *stream;
}

cudaError_t fpv_find_stream(cudaStream_t *stream)
{
    if (*stream == cudaStreamPerThread || (!*stream && fpv_thread.defaults_to_own_stream))
        *stream = implicit_stream(&own_stream);
    else if (*stream == cudaStreamLegacy || !*stream)
        *stream = implicit_stream(&legacy_stream);
    else if (!fpv_handle_is(*stream, FPV_HANDLE_STREAM))
        return fpv_refuse(cudaErrorInvalidResourceHandle,
                          "its stream was never created, or has been destroyed");
    return cudaSuccess;
}

bool fpv_is_legacy(cudaStream_t stream)
{
    return stream == legacy_stream;
}

static bool is_blocking(cudaStream_t stream)
{
    return !(stream->flags & cudaStreamNonBlocking) && !fpv_is_legacy(stream);
}

static cudaError_t take_legacy_turn(void)
{
    cudaStream_t other;
    FPV_EACH(other, fpv_streams)
        if (is_blocking(other) && other->capture)
            return fpv_capture_fail(other->capture, cudaErrorStreamCaptureImplicit);
    FPV_EACH(other, fpv_streams) {
        if (other->is_ahead_of_legacy)
            fpv_follow(legacy_stream->timeline, other->timeline);
        other->is_ahead_of_legacy = false;
        other->is_behind_legacy = true;
    }
    return cudaSuccess;
}

cudaError_t fpv_take_turn(cudaStream_t stream)
{
    stream->is_done = false;
    if (fpv_is_legacy(stream))
        return take_legacy_turn();
    if (is_blocking(stream)) {
        if (stream->is_behind_legacy && legacy_stream)
            fpv_follow(stream->timeline, legacy_stream->timeline);
        stream->is_behind_legacy = false;
        stream->is_ahead_of_legacy = true;
    }
    return cudaSuccess;
}

void fpv_streams_reset(void)
{
    cudaStream_t stream;
    FPV_EACH(stream, fpv_streams)
        fpv_timeline_free(stream->timeline, true);
    fpv_list_clear(&fpv_streams);
    legacy_stream = NULL;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned flags, int priority)
{
    FPV_ENTER;
    FPV_REQUIRE(pStream && !(flags & ~cudaStreamNonBlocking));
    priority = priority > LEAST_PRIORITY ? LEAST_PRIORITY : priority;
    *pStream = new_stream(flags, priority < GREATEST_PRIORITY ? GREATEST_PRIORITY : priority);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    return cudaStreamCreateWithPriority(pStream, flags, LEAST_PRIORITY);
}

cudaError_t cudaStreamCreate(cudaStream_t *pStream)
{
    return cudaStreamCreateWithFlags(pStream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    FPV_ENTER;
    FPV_REQUIRE_OR(fpv_handle_is(stream, FPV_HANDLE_STREAM), cudaErrorInvalidResourceHandle);
    if (stream->is_ahead_of_legacy && !stream->is_done) {
        fpv_follow(implicit_stream(&departed_streams)->timeline, stream->timeline);
        departed_streams->is_ahead_of_legacy = true;
    }
    fpv_timeline_free(stream->timeline, stream->is_done);
    fpv_list_remove(&fpv_streams, stream);
    fpv_list_clear(&stream->tail);
    fpv_handle_free(stream);
    return cudaSuccess;
}

static cudaError_t await_stream(cudaStream_t stream, bool is_query)
{
    FPV_ENTER;
    FPV_TRY(fpv_find_stream(&stream));
    if (stream->capture)
        return fpv_capture_fail(stream->capture, cudaErrorStreamCaptureUnsupported);
    FPV_TRY(fpv_check_unsafe_call());
    if (fpv_is_legacy(stream))
        FPV_TRY(fpv_take_turn(stream));
    return fpv_wait_or_query(stream->timeline, is_query);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return await_stream(stream, false);
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return await_stream(stream, true);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
    if (leastPriority)
        *leastPriority = LEAST_PRIORITY;
    if (greatestPriority)
        *greatestPriority = GREATEST_PRIORITY;
    return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t hStream, int *priority)
{
    FPV_ENTER;
    FPV_REQUIRE(priority);
    FPV_TRY(fpv_find_stream(&hStream));
    *priority = hStream->priority;
    return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t hStream, unsigned *flags)
{
    FPV_ENTER;
    FPV_REQUIRE(flags);
    FPV_TRY(fpv_find_stream(&hStream));
    *flags = hStream->flags;
    return cudaSuccess;
}

cudaError_t cudaStreamGetId(cudaStream_t hStream, unsigned long long *streamId)
{
    FPV_ENTER;
    FPV_REQUIRE(streamId);
    FPV_TRY(fpv_find_stream(&hStream));
    *streamId = hStream->id;
    return cudaSuccess;
}

#if FPV_HAS_CUDA(12, 8)
cudaError_t cudaStreamGetDevice(cudaStream_t hStream, int *device)
{
    FPV_ENTER;
    FPV_TRY(fpv_find_stream(&hStream));
    return cudaGetDevice(device);
}
#endif

/* A stream's attributes bear only on speed. */
cudaError_t cudaStreamSetAttribute(cudaStream_t hStream, cudaLaunchAttributeID attr,
                                   const cudaLaunchAttributeValue *value)
{
    FPV_ENTER;
    FPV_REQUIRE(value);
    FPV_TRY(fpv_find_stream(&hStream));
    if (attr == cudaLaunchAttributeAccessPolicyWindow)
        hStream->window = *value;
    if (attr == cudaLaunchAttributePriority)
        hStream->priority = value->priority;
    return cudaSuccess;
}

cudaError_t cudaStreamGetAttribute(cudaStream_t hStream, cudaLaunchAttributeID attr,
                                   cudaLaunchAttributeValue *value_out)
{
    FPV_ENTER;
    FPV_REQUIRE(value_out);
    FPV_TRY(fpv_find_stream(&hStream));
    if (attr == cudaLaunchAttributeAccessPolicyWindow)
        *value_out = hStream->window;
    else if (attr == cudaLaunchAttributePriority)
        value_out->priority = hStream->priority;
    else
        fpv_give_up("cudaStreamGetAttribute of attribute %d is not served", (int)attr);
    return cudaSuccess;
}
