// Kernels whose code depends on the build.
#include <cassert>
#include <cstdio>
#ifdef __CUDACC_DEBUG__
#define DEBUG 1
#else
#define DEBUG 0
#endif
__global__ void debug_adds(float *y)
{
    *y = 1 + DEBUG;
}
__global__ void debug_talks(float *y)
{
    *y = 0.1f * (threadIdx.x + 3);
#ifdef __CUDACC_DEBUG__
    printf("%s %f\n", __TIME__, *y);
    assert(*y > 0);
#endif
}
__global__ void debug_overruns(float *y)
{
    *y = 1;
    if (DEBUG)
        y[1] = 1;
}
__global__ void by_arch(float *y)
{
    *y = __CUDA_ARCH__;
}
__global__ void old_does_nothing(float *y)
{
#if __CUDA_ARCH__ >= 900
    *y = 1;
#endif
}
__global__ void old_races(float *y)
{
    __shared__ float passed[64];
    passed[threadIdx.x] = 0.1f * threadIdx.x;
#if __CUDA_ARCH__ >= 900
    __syncthreads();
#endif
    y[threadIdx.x] = passed[63 - threadIdx.x];
}
__global__ void by_sign(float *y)
{
    *y = char(200 + threadIdx.x);
}
