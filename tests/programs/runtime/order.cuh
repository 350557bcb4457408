/* Streams, events, threads and graphs, in orders that have no race. */
#pragma once

#include "check.cuh"

#include <pthread.h>

static void default_streams()
{
    float *values = device_ramp();
    cudaStream_t first = new_stream(cudaStreamDefault), second = new_stream(cudaStreamDefault);
    shift<<<1, N, 0, first>>>(values, values, 1);
    OK(cudaStreamDestroy(first));
    shift<<<1, N, 0, cudaStreamLegacy>>>(values, values, 1);
    shift<<<1, N, 0, second>>>(values, values, 1);
    shift<<<1, N, 0, cudaStreamLegacy>>>(values, values, 1);
    shift<<<1, N, 0, cudaStreamPerThread>>>(values, values, 1);
    HOLDS(holds_ramp_from(5, values));
}

static void events()
{
    float *values = device_ramp(), whole = 0, part = 0;
    cudaStream_t first = new_stream(), second = new_stream();
    cudaEvent_t start = new_event(), middle = new_event(), end = new_event(),
                untimed = new_event(cudaEventDisableTiming);
    OK(cudaEventQuery(start));
    GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&whole, start, end));
    OK(cudaEventRecord(start, first));
    shift<<<1, N, 0, first>>>(values, values, 1);
    OK(cudaEventRecord(middle, first));
    OK(cudaStreamWaitEvent(second, middle));
    shift<<<1, N, 0, second>>>(values, values, 1);
    OK(cudaEventRecord(untimed, second));
    OK(cudaEventRecord(end, second));
    OK(cudaEventSynchronize(end));
    OK(cudaEventElapsedTime(&whole, start, end));
    OK(cudaEventElapsedTime(&part, start, middle));
    HOLDS(0 < part && part < whole && holds_ramp_from(2, values));
    GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&whole, start, untimed));
    OK(cudaEventDestroy(start));
}

static void callbacks()
{
    static float *pinned;
    static bool has_seen[2];
    float *values = device_ramp();
    cudaStream_t stream = new_stream();
    OK(cudaMallocHost(&pinned, BYTES));
    shift<<<1, N, 0, stream>>>(values, values, 1);
    OK(cudaMemcpyAsync(pinned, values, BYTES, cudaMemcpyDeviceToHost, stream));
    OK(cudaLaunchHostFunc(
        stream, [](void *) { has_seen[0] = is_ramp_from(1, pinned) && ++pinned[0] == 2; }, nullptr));
    OK(cudaMemcpyAsync(values, pinned, BYTES, cudaMemcpyHostToDevice, stream));
    OK(cudaStreamAddCallback(
        stream, [](cudaStream_t, cudaError_t status, void *) { has_seen[1] = has_seen[0] && !status; },
        nullptr, 0));
    OK(cudaStreamSynchronize(stream));
    HOLDS(has_seen[1]);
    OK(cudaFreeHost(pinned));
}

static void queries()
{
    float *values = device_ramp();
    cudaStream_t first = new_stream(), second = new_stream();
    cudaEvent_t event = new_event();
    shift<<<1, N, 0, first>>>(values, values, 1);
    while (cudaStreamQuery(first) == cudaErrorNotReady)
        HOLDS(cudaPeekAtLastError() == cudaSuccess);
    shift<<<1, N, 0, second>>>(values, values, 1);
    OK(cudaEventRecord(event, second));
    OK(cudaDeviceSynchronize());
    OK(cudaEventQuery(event));
    cudaEvent_t later = new_event();
    float milliseconds;
    shift<<<1, N, 0, first>>>(values, values, 1);
    OK(cudaEventRecord(later, first));
    while (cudaEventElapsedTime(&milliseconds, event, later) == cudaErrorNotReady)
        cudaGetLastError();
    HOLDS(holds_ramp_from(3, values));
}

/* The host works on one half of a page, by a system call too, while the device has the other. */
static void halves()
{
    float *values = device_ramp(), *pinned;
    FILE *zeros = fopen("/dev/zero", "r");
    setvbuf(zeros, nullptr, _IONBF, 0);
    OK(cudaMallocHost(&pinned, 2 * BYTES));
    shift<<<1, N>>>(pinned, values, 1);
    HOLDS(fread(pinned + N, 1, BYTES, zeros) == BYTES && pinned[N] == 0);
    OK(cudaDeviceSynchronize());
    HOLDS(is_ramp_from(1, pinned));
    OK(cudaFreeHost(pinned));
    fclose(zeros);
}

__global__ void publish(float *result, volatile int *flag)
{
    *result = 7;
    __threadfence_system();
    *flag = 1;
}

static void flags()
{
    float *result;
    int *flag;
    OK(cudaMallocHost(&result, sizeof *result));
    OK(cudaMallocHost(&flag, sizeof *flag));
    *flag = 0;
    publish<<<1, 1>>>(result, flag);
    while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE))
        ;
    HOLDS(*result == 7);
    OK(cudaFreeHost(result));
    OK(cudaFreeHost(flag));
}

namespace cub
{
/* As CUB's scans do, each block hands the next a status and a sum in one word. */
__global__ void look_back(float *sums, volatile unsigned long long *states)
{
    unsigned long long state = 0;
    while (blockIdx.x > 0 && !((state = states[blockIdx.x - 1]) >> 32))
        ;
    const float sum = sums[blockIdx.x] = __uint_as_float((unsigned)state) + sums[blockIdx.x] / 3;
    states[blockIdx.x] = 1ULL << 32 | __float_as_uint(sum);
}
} // namespace cub

static void tile_states()
{
    unsigned long long *states;
    OK(cudaMalloc(&states, 3 * sizeof *states));
    OK(cudaMemset(states, 0, 3 * sizeof *states));
    cub::look_back<<<3, 1>>>(device_ramp(), states);
    OK(cudaFree(states));
}

static void *work_alone(void *values)
{
    for (int i = 0; i < 5; i++)
        shift<<<1, N, 0, cudaStreamPerThread>>>((float *)values, (float *)values, 1);
    cudaStreamSynchronize(cudaStreamPerThread);
    cudaSetDevice(-1); /* an error that stays its own */
    return nullptr;
}

static void threads()
{
    float *values[] = { device_ramp(), device_ramp(), device_ramp() };
    pthread_t workers[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&workers[i], nullptr, work_alone, values[i]);
    for (int i = 0; i < 3; i++) {
        pthread_join(workers[i], nullptr);
        HOLDS(holds_ramp_from(5, values[i]));
    }
}

/* a, then b = a + 1 and c = a + 2 side by side, then a = c + step. */
static cudaGraph_t capture_diamond(cudaStream_t stream, float *a, float *b, float step)
{
    cudaStream_t side = new_stream();
    cudaEvent_t fork = new_event(), join = new_event();
    cudaGraph_t graph;
    float *c;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&c, BYTES, stream));
    OK(cudaEventRecord(fork, stream));
    OK(cudaStreamWaitEvent(side, fork));
    shift<<<1, N, 0, side>>>(b, a, 1);
    shift<<<1, N, 0, stream>>>(c, a, 2);
    OK(cudaEventRecord(join, side));
    OK(cudaStreamWaitEvent(stream, join));
    shift<<<1, N, 0, stream>>>(a, c, step);
    OK(cudaFreeAsync(c, stream));
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static cudaGraph_t capture_steps(cudaStream_t stream, float *values, int count, float step)
{
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    for (int i = 0; i < count; i++)
        shift<<<1, N, 0, stream>>>(values, values, step);
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static void captured_graphs()
{
    float *a = device_ramp(), *b = device_ramp();
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = capture_diamond(stream, a, b, 8);
    cudaGraphExec_t executable;
    size_t nodes;
    OK(cudaGraphGetNodes(graph, nullptr, &nodes));
    HOLDS(nodes == 5 && holds_ramp_from(0, a));
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphDestroy(graph));
    OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphLaunch(executable, new_stream()));
    OK(cudaDeviceSynchronize());
    HOLDS(holds_ramp_from(20, a) && holds_ramp_from(11, b));
    OK(cudaGraphExecDestroy(executable));

    cudaGraphExecUpdateResultInfo update;
    OK(cudaGraphInstantiate(&executable, capture_steps(stream, a, 2, 1)));
    OK(cudaGraphExecUpdate(executable, capture_steps(stream, b, 2, 4), &update));
    GIVES(cudaErrorGraphExecUpdateFailure,
          cudaGraphExecUpdate(executable, capture_steps(stream, a, 3, 1), &update));
    OK(cudaGraphLaunch(executable, cudaStreamLegacy));
    HOLDS(update.result == cudaGraphExecUpdateErrorTopologyChanged && holds_ramp_from(19, b));
}

static void spoiled_captures()
{
    cudaStream_t stream = new_stream(cudaStreamDefault), side = new_stream();
    cudaEvent_t fork = new_event();
    cudaGraph_t graph;
    float *values = device_ramp(), *more;
    GIVES(cudaErrorStreamCaptureUnsupported,
          cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
    GIVES(cudaErrorIllegalState, cudaStreamEndCapture(stream, &graph));

    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    GIVES(cudaErrorStreamCaptureUnsupported, cudaMalloc(&more, BYTES));
    LAUNCH_GIVES(cudaErrorStreamCaptureInvalidated, shift<<<1, N, 0, stream>>>(values, values, 1));
    GIVES(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));

    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    GIVES(cudaErrorStreamCaptureImplicit, cudaMemsetAsync(values, 0, BYTES, cudaStreamLegacy));
    GIVES(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph));

    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    OK(cudaEventRecord(fork, stream));
    OK(cudaStreamWaitEvent(side, fork));
    shift<<<1, N, 0, side>>>(values, values, 1);
    GIVES(cudaErrorStreamCaptureUnjoined, cudaStreamEndCapture(stream, &graph));
    HOLDS(holds_ramp_from(0, values));
}

struct ShiftNode : cudaKernelNodeParams {
    float *out, *in, step;
    void *arguments[3] = { &out, &in, &step };

    ShiftNode(float *out, float *in, float step)
        : cudaKernelNodeParams{ (void *)shift, 1, N, 0, arguments, nullptr }, out(out), in(in), step(step)
    {
    }
};

static void built_graphs()
{
    static float seen[N], ones[N];
    static int calls;
    float *a = device_ramp(), *b = device_ramp();
    cudaGraph_t graph, clone, outer;
    cudaGraphNode_t kernel, copy, fill, host, child, twin;
    const ShiftNode by_one(a, a, 1), by_ten(a, a, 10);
    const cudaMemsetParams to_ones = { b, 0, 0x3f800000, 4, N, 1 };
    const cudaHostNodeParams count = { [](void *) { calls++; }, nullptr };
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &by_one));
    OK(cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, seen, a, BYTES, cudaMemcpyDeviceToHost));
    OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &to_ones));
    const cudaGraphNode_t both[] = { copy, fill };
    OK(cudaGraphAddHostNode(&host, graph, both, 2, &count));

    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphLaunch(executable, cudaStreamLegacy));
    OK(cudaGraphExecKernelNodeSetParams(executable, kernel, &by_ten));
    OK(cudaGraphLaunch(executable, cudaStreamLegacy));
    OK(cudaGraphNodeSetEnabled(executable, kernel, false));
    OK(cudaGraphLaunch(executable, cudaStreamLegacy));
    OK(cudaMemcpy(ones, b, BYTES, cudaMemcpyDeviceToHost));
    OK(cudaDeviceSynchronize());
    HOLDS(is_ramp_from(11, seen) && ones[N - 1] == 1 && calls == 3);

    cudaKernelNodeParams told;
    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphNodeFindInClone(&twin, kernel, clone));
    OK(cudaGraphKernelNodeSetParams(twin, &by_ten));
    OK(cudaGraphKernelNodeGetParams(kernel, &told));
    HOLDS(told.blockDim.x == N && *(float *)told.kernelParams[2] == 1);
    OK(cudaGraphCreate(&outer, 0));
    OK(cudaGraphAddChildGraphNode(&child, outer, nullptr, 0, clone));
    OK(cudaGraphAddKernelNode(&kernel, outer, &child, 1, &by_one));
    GIVES(cudaErrorInvalidValue, cudaGraphAddEmptyNode(&twin, outer, &copy, 1));
    OK(cudaGraphInstantiate(&executable, outer));
    OK(cudaGraphLaunch(executable, cudaStreamLegacy));
    OK(cudaDeviceSynchronize());
    HOLDS(is_ramp_from(21, seen) && holds_ramp_from(22, a));
}
