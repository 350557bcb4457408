/* Scenarios that go wrong on purpose. */
#pragma once

#include "order.cuh"

#include <csignal>
#include <unistd.h>

__constant__ float forgotten, zero = 0, given, unread, partly[N], enough[N];

__global__ void use_constants(float *out, bool reads_all)
{
    out[threadIdx.x] = forgotten + zero + given + *(reads_all ? &unread : &zero) + partly[threadIdx.x] +
                       (reads_all ? enough[N - 1] : enough[0]);
}

/* As cooperative groups do before they synchronise a grid. */
__global__ void need_grid(float *out)
{
    unsigned high, low;
    asm("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(high), "=r"(low));
    if (!high && !low)
        __trap();
    out[threadIdx.x] = 1;
}

static void failed_launch()
{
    float *values = device_ramp();
    LAUNCH_GIVES(cudaSuccess, shift<<<1, N>>>(nullptr, values, 1));
    GIVES(cudaErrorIllegalAddress, cudaDeviceSynchronize());
    HOLDS(cudaGetLastError() == cudaSuccess);
    GIVES(cudaErrorIllegalAddress, cudaMalloc(&values, BYTES));
}

static void faults()
{
    float *a = device_ramp(), *b = device_ramp();
    const ShiftNode writer(a, b, 1), reader(b, a, 1);
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &writer));
    OK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &reader)); /* it lacks its edge */
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphLaunch(executable, cudaStreamLegacy));
    OK(cudaDeviceSynchronize());
    bounded<<<1, N, 60000>>>(a); // never checked
    _exit(0);
}

static void staged_upload()
{
    const std::vector<float> in = ramp(1 << 16);
    float *values;
    OK(cudaMalloc(&values, in.size() * sizeof(float)));
    OK(cudaMemcpy(values, in.data(), in.size() * sizeof(float), cudaMemcpyHostToDevice)); // only staged
    shift<<<1, N, 0, new_stream()>>>(values, values, 1);
}

static void unserved()
{
    cudaIpcMemHandle_t handle;
    cudaIpcGetMemHandle(&handle, device_ramp());
}

static void dropped_errors()
{
    float *values = device_ramp(), step = 1, own[N];
    void *arguments[] = { &values, &values, &step };
    shift<<<1, N>>>(values, values, step);
    cudaLaunchKernel(shift, 1, 2048, arguments);            // too large
    cudaMemcpy(values, own, BYTES, cudaMemcpyDeviceToHost); // swapped
    cudaMemcpyToSymbol(given, own, BYTES);                  // too long
    if (step)
        cudaMemset(own, 0, BYTES); // of the host
    cudaGraphLaunch(nullptr, 0);   // no graph
    cudaFree(own);                 // harmless
    failures += cudaSetDevice(5) == cudaSuccess;
    puts(cudaGetErrorName(cudaMemcpy(nullptr, own, BYTES, cudaMemcpyDefault)));
}

static void taken_error()
{
    float *values = device_ramp(), step = 1;
    void *arguments[] = { &values, &values, &step };
    if (cudaLaunchCooperativeKernel(shift, 100000, N, arguments) != cudaSuccess)
        shift<<<1, N>>>(values, values, step);
}

static void early_reads()
{
    enum { LONG_BYTES = 1 << 16 }; /* fwrite gives these to the system as they are */
    float *values = device_ramp(), *managed, *pinned, *ones;
    OK(cudaMallocManaged(&managed, BYTES));
    shift<<<1, N>>>(managed, values, 1);
    HOLDS(managed[3] == 4); // read early
    OK(cudaMallocHost(&pinned, LONG_BYTES));
    OK(cudaMalloc(&ones, LONG_BYTES));
    OK(cudaMemset(ones, 1, LONG_BYTES));
    OK(cudaMemcpyAsync(pinned, ones, LONG_BYTES, cudaMemcpyDeviceToHost));
    FILE *file = tmpfile();
    HOLDS(fwrite(pinned, 1, LONG_BYTES, file) == LONG_BYTES); // saved early
    rewind(file);
    OK(cudaMemsetAsync(pinned, 2, LONG_BYTES));
    HOLDS(pread(fileno(file), pinned, LONG_BYTES, 0) == LONG_BYTES); // loaded early
    fclose(file);
    OK(cudaDeviceSynchronize());
    shift<<<1, 1>>>(managed + 5, values, 1);
    HOLDS(managed[5] == 1); // one field
    std::vector<float> own = ramp();
    OK(cudaHostRegister(own.data(), BYTES, 0));
    OK(cudaMemcpyAsync(values, own.data(), BYTES, cudaMemcpyHostToDevice)); // refilled early
    own[1] = 9;
    OK(cudaHostUnregister(own.data()));
}

static void no_waits()
{
    float *values = device_ramp(), *pooled;
    cudaStream_t first = new_stream(), second = new_stream();
    shift<<<1, N, 0, first>>>(values, values, 1); // before the query
    cudaStreamQuery(first);
    shift<<<1, N, 0, second>>>(values, values, 1); // after the query
    OK(cudaDeviceSynchronize());
    OK(cudaMallocAsync(&pooled, BYTES, first)); // in another stream
    shift<<<1, N, 0, second>>>(pooled, values, 1);
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpy(values + 1, values, BYTES / 2, cudaMemcpyDeviceToDevice)); // overlaps
}

static void heard_of()
{
    float *values = device_ramp();
    cudaStream_t first = new_stream(), second = new_stream();
    shift<<<1, N, 0, first>>>(values, values, 1);
    OK(cudaLaunchHostFunc(
        first, [](void *) {}, nullptr));
    shift<<<1, N, 0, second>>>(values, values, 1);
}

static void plain_launch()
{
    float *values = device_ramp();
    void *arguments[] = { &values };
    OK(cudaLaunchCooperativeKernel(need_grid, 1, N, arguments));
    OK(cudaDeviceSynchronize());
    need_grid<<<2, N / 2>>>(values);
    GIVES(cudaErrorLaunchFailure, cudaDeviceSynchronize());
}

static void blank_constants()
{
    const float nothing = 0;
    OK(cudaMemcpyToSymbol(given, &nothing, sizeof nothing));
    OK(cudaMemcpyToSymbol(partly, ramp().data(), N));
    OK(cudaMemcpyToSymbol(enough, ramp().data(), N));
    float *values = device_ramp();
    use_constants<<<1, N>>>(values, false);
    OK(cudaDeviceReset());
    cudaFree(values); /* as a destructor would */
}

static void own_crash()
{
    float *values = device_ramp(), *managed;
    signal(SIGSEGV, [](int) { _exit(42); });
    OK(cudaMallocManaged(&managed, BYTES));
    shift<<<1, N>>>(managed, values, 1);
    failures = *(volatile float *)values;
}

__device__ __noinline__ int descend(int depth)
{
    volatile int kept[8] = { depth };
    return depth ? descend(depth - 1) + kept[0] : 0;
}

__global__ void take_room(int *out, int depth, size_t size_bytes)
{
    int *room = (int *)malloc(size_bytes);
    *room = descend(depth);
    *out = *(volatile int *)room;
    free(room);
}

static void deep_calls()
{
    take_room<<<1, 1>>>((int *)device_ramp(), 1000, sizeof(int));
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

static void more_stack()
{
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 128 << 10));
    deep_calls();
}

static void more_heap()
{
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
    take_room<<<1, 1>>>((int *)device_ramp(), 1, 16 << 20);
}
