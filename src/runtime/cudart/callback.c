/* Host functions in streams and graphs. Each runs on a thread of its own, as in CUDA, while its caller waits.
 */
#include "runtime/cudart/work.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

enum { PATIENCE_SECONDS = 20 };

typedef struct {
    cudaStreamCallback_t function;
    cudaStream_t stream;
    void *data;
} Callback;

static void *run_host_function(void *given)
{
    const struct cudaHostNodeParams *host = given;
    fpv_thread.is_in_callback = true;
    host->fn(host->userData);
    return NULL;
}

static cudaError_t announce_call(const FpvWork *work, uint32_t timeline, bool has_returned)
{
    FpvAsk ask = { .kind = FPV_ASK_CALL_BACK, .timeline = timeline, .has_returned = has_returned };
    memcpy(ask.callers, work->callers, sizeof ask.callers);
    fpv_refresh_mirrors();
    const cudaError_t error = fpv_ask(NULL, &ask, NULL, NULL, 0);
    fpv_flush_printed();
    return error;
}

cudaError_t fpv_perform_host_function(const FpvWork *work, uint32_t timeline)
{
    FPV_TRY(announce_call(work, timeline, false));
    pthread_t thread;
    struct cudaHostNodeParams host = work->host;
    FPV_REQUIRE_OR(pthread_create(&thread, NULL, run_host_function, &host) == 0, cudaErrorOperatingSystem);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    if (pthread_timedjoin_np(thread, NULL, &deadline) == ETIMEDOUT)
        fpv_give_up(
            "a stream's host function has not returned in %d s, and one that waits for the rest of the "
            "program is not served",
            PATIENCE_SECONDS);
    return announce_call(work, timeline, true);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData)
{
    FPV_ENTER;
    FPV_REQUIRE(fn);
    FpvWork work = { .type = cudaGraphNodeTypeHost, .host = { fn, userData } };
    fpv_find_callers(work.callers);
    return fpv_submit(&work, stream);
}

static void call_back(void *given)
{
    const Callback *callback = given;
    callback->function(callback->stream, fpv_sticky_error, callback->data);
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *userData,
                                  unsigned flags)
{
    FPV_ENTER;
    Callback call = { callback, stream, userData };
    FPV_REQUIRE(callback && !flags);
    FPV_TRY(fpv_find_stream(&stream));
    if (stream->capture)
        return fpv_capture_fail(stream->capture, cudaErrorStreamCaptureUnsupported);
    const cudaError_t error = cudaLaunchHostFunc(stream, call_back, &call);
    if (fpv_sticky_error == cudaSuccess)
        return error;
    call_back(&call); /* unlike a host function, it hears of a failed launch */
    return cudaSuccess;
}
