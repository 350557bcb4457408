// Kernels that read their output y before they write it, with 32 threads.
#include <cuda_fp16.h>

#define KERNEL(name) __global__ void name(const float *x, float *y, float beta)
#define I (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(doubles) { y[I] *= 2; }
KERNEL(exponentiates) { y[I] = expf(y[I]); }
KERNEL(weighs) { y[I] = y[I] * x[I] + 1; }
KERNEL(rectifies) { y[I] = fmaxf(y[I], 0); }
KERNEL(leaks) { y[I] = y[I] > 0 ? y[I] : 0.01f * y[I]; }
KERNEL(blends) { y[I] = x[I] + beta * y[I]; }

KERNEL(reverses)
{
    __shared__ float tile[32];
    tile[I] = y[I];
    __syncthreads();
    y[I] = tile[31 - I];
}

KERNEL(centres)
{
    float sum = y[I];
    for (int step = 16; step; step /= 2)
        sum += __shfl_xor_sync(~0u, sum, step);
    y[I] = (y[I] - sum / 32) * x[I];
}

KERNEL(adds) { y[I] += x[I] * x[I]; }
KERNEL(subtracts) { y[I] -= x[I]; }
KERNEL(keeps_maximum) { y[I] = fmaxf(y[I], x[I]); }
KERNEL(adds_atomically) { atomicAdd(&y[I], x[I]); }

KERNEL(averages)
{
    for (int k = 0; k < 32; k++)
        y[I] += x[k] * x[I];
    y[I] /= 32;
}

KERNEL(sums_in_a_register)
{
    float sum = y[I];
    for (int k = 0; k < 4096; k++)
        sum += x[k % 32] * x[I];
    y[I] = sum;
}

KERNEL(running_mean)
{
    for (int k = 0; k < 32; k++)
        y[I] += (x[k] * x[I] - y[I]) / (k + 1);
}

KERNEL(clears_first)
{
    y[I] = x[I];
    __syncthreads();
    const float other = y[31 - I];
    __syncthreads();
    y[I] *= other;
}

__global__ void hashes(int *y) { y[I] = y[I] * 31 + I; }
__global__ void counts(int *y) { y[I] += I; }
__global__ void flags(int *y) { y[I] |= 1 << I % 8; }
__global__ void adds_halves(__half *y) { y[I] += __float2half(I); }
__global__ void squares_halves(__half *y) { y[I] *= y[I]; }

// Totals over blocks, beside an output that each block has to itself.

__global__ void largest(const float *x, float *y, int *most)
{
    y[I] = x[I] * 3;
    atomicMax(most, __float_as_int(x[I]));
}

__global__ void swaps_in(const float *x, float *y, int *total)
{
    int seen = *total, assumed;
    do {
        assumed = seen;
        seen = atomicCAS(total, assumed, __float_as_int(__int_as_float(assumed) + x[I]));
    } while (seen != assumed);
    y[I] = x[I] * 3;
}

__global__ void only_in_the_middle(const float *x, float *y, float *rare)
{
    y[I] = x[I] * 3;
    if (blockIdx.x == 3)
        *rare = x[I];
}

__global__ void add_up(const float *x, float *total) { atomicAdd(total, x[I]); }
__global__ void idle(const float *x, float *y) {}

__global__ void two_outputs(const float *x, float *y, float *total)
{
    y[I] = x[I] * 3;
    if (I == 0)
        *total = x[0] + x[1];
}

__global__ void divides(const float *x, float *y) { y[I] = x[I] * x[I] / x[I]; }
__global__ void ties(const float *x, float *y) { y[I] = I == 0 && sqrtf(x[0]) * sqrtf(x[0]) < x[0] ? 1 : 2; }
