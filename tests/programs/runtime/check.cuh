/* What the scenarios share. A check that fails prints its line, and the program goes on. */
#pragma once

#include <cstdio>
#include <vector>

static int failures;

static void check(bool holds, const char *file, int line, const char *text)
{
    if (!holds)
        printf("%s:%d: not so: %s\n", file, line, text);
    failures += !holds;
}

/* An error must also have become the last one, and is cleared. */
static void check_code(cudaError_t wanted, cudaError_t got, bool is_kept, const char *file, int line)
{
    const cudaError_t last = cudaGetLastError();
    if (got != wanted || last != (is_kept ? wanted : cudaSuccess)) {
        printf("%s:%d: wanted %s, got %s and then %s\n", file, line, cudaGetErrorName(wanted),
               cudaGetErrorName(got), cudaGetErrorName(last));
        failures++;
    }
}

#define HOLDS(...) check((__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)
#define GIVES(wanted, ...) check_code(wanted, (__VA_ARGS__), true, __FILE__, __LINE__)
#define OK(...) GIVES(cudaSuccess, __VA_ARGS__)
#define LAUNCH_GIVES(wanted, ...)                                                                            \
    (__VA_ARGS__, check_code(wanted, cudaGetLastError(), false, __FILE__, __LINE__))

enum { N = 32, BYTES = N * sizeof(float) };

__global__ void shift(float *out, const float *in, float step)
{
    out[threadIdx.x] = in[threadIdx.x] + step;
}

__global__ void __launch_bounds__(64) bounded(float *out)
{
    extern __shared__ float staged[];
    staged[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = staged[threadIdx.x];
}

static std::vector<float> ramp(size_t count = N)
{
    std::vector<float> values(count);
    for (size_t i = 0; i < count; i++)
        values[i] = i;
    return values;
}

static float *device_ramp()
{
    float *values;
    OK(cudaMalloc(&values, BYTES));
    OK(cudaMemcpy(values, ramp().data(), BYTES, cudaMemcpyHostToDevice));
    OK(cudaDeviceSynchronize());
    return values;
}

static bool is_ramp_from(float first, const float *values)
{
    for (int i = 0; i < N; i++)
        if (values[i] != first + i)
            return false;
    return true;
}

static bool holds_ramp_from(float first, const float *on_device)
{
    float values[N];
    OK(cudaMemcpy(values, on_device, BYTES, cudaMemcpyDefault));
    return is_ramp_from(first, values);
}

static cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking)
{
    cudaStream_t stream;
    OK(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

static cudaEvent_t new_event(unsigned flags = cudaEventDefault)
{
    cudaEvent_t event;
    OK(cudaEventCreateWithFlags(&event, flags));
    return event;
}
