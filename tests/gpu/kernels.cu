// The GPU tests' kernels. mock_driver.c has a twin of each, in C.
#include <cooperative_groups.h>
#include <cstdio>

namespace settings
{
__constant__ int factor;
}
__device__ int launch_count;

extern "C" __global__ void scale(const int *in, int *out)
{
    out[threadIdx.x] = in[threadIdx.x] * settings::factor;
}

extern "C" __global__ void count(int *total)
{
    *total += ++launch_count;
}

extern "C" __global__ void store(int *out, long long index)
{
    out[index] = 7;
}

extern "C" __global__ void through_shared(int *out, int index)
{
    extern __shared__ volatile int slots[];
    slots[index] = index;
    *out = slots[index];
}

extern "C" __global__ void meet(int *out)
{
    atomicAdd(&out[0], 1);
    cooperative_groups::this_grid().sync();
    out[1] = out[0];
}

// Seconds long rather than endless, to spare a GPU that others use.
extern "C" __global__ void stall()
{
    for (long long start = clock64(); clock64() - start < 4000000000;)
        ;
}

static __device__ __noinline__ int sum_down(int depth)
{
    volatile int frame[32];
    frame[depth % 32] = depth;
    return depth ? sum_down(depth - 1) + frame[depth % 32] : 0;
}

extern "C" __global__ void descend(int *out, int depth)
{
    *out = sum_down(depth);
}

extern "C" __global__ void chatter(int *out)
{
    printf("chatter %d\n", threadIdx.x);
    out[threadIdx.x] = 7;
}

extern "C" __global__ void append(int *length, int *list)
{
    list[atomicAdd(length, 1)] = threadIdx.x;
}

extern "C" __global__ void follow(int **pointer)
{
    ++**pointer;
}
