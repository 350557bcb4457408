// Kernels that read their output y before they write it, with 32 threads.
#include <cuda_fp16.h>

#define KERNEL(name) __global__ void name(const float *x, float *y, float beta)
#define I (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(doubles)
{
    y[I] *= 2;
}
KERNEL(exponentiates)
{
    y[I] = expf(y[I]);
}
KERNEL(weighs)
{
    y[I] = y[I] * x[I] + 1;
}
KERNEL(rectifies)
{
    y[I] = fmaxf(y[I], 0);
}
KERNEL(leaks)
{
    y[I] = y[I] > 0 ? y[I] : 0.01f * y[I];
}
KERNEL(blends)
{
    y[I] = x[I] + beta * y[I];
}
KERNEL(quantises)
{
    y[I] = rintf(y[I] * 128) / 128;
}
KERNEL(chops)
{
    y[I] = __uint_as_float(__float_as_uint(y[I]) & 0xffff0000);
}
KERNEL(saturates)
{
    y[I] = fminf(fmaxf(y[I], -65504), 65504);
}
KERNEL(masks)
{
    y[I] = x[I] > 0 ? y[I] : -1e9f;
}
KERNEL(drops_out)
{
    y[I] *= x[I] > 0;
}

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

KERNEL(adds)
{
    y[I] += x[I] * x[I];
}
KERNEL(subtracts)
{
    y[I] -= x[I];
}
KERNEL(keeps_maximum)
{
    y[I] = fmaxf(y[I], x[I]);
}
KERNEL(keeps_minimum)
{
    y[I] = fminf(y[I], I == 0 ? -fabsf(x[I]) : fabsf(x[I]));
}
KERNEL(adds_some)
{
    y[I] += x[I] > 0 ? x[I] : 0;
}
KERNEL(adds_nothing)
{
    y[I] += beta * x[I];
}
KERNEL(restarts_some)
{
    y[I] = (I % 4 ? y[I] : 0) + x[I];
}
KERNEL(adds_atomically)
{
    atomicAdd(&y[I], x[I]);
}

KERNEL(averages)
{
    for (int k = 0; k < 32; k++)
        y[I] += x[k] * x[I];
    y[I] /= 32;
}

KERNEL(starts_with_a_zero_term)
{
    for (int k = 0; k < 8; k++)
        y[I] = I == 0 ? 1 : y[I] + k * x[k];
}

KERNEL(normalises_a_sparse_histogram)
{
    atomicAdd(&y[I % 2], x[I] * x[I]);
    __syncthreads();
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

__global__ void hashes(int *y)
{
    y[I] = y[I] * 31 + I;
}
__global__ void counts(int *y)
{
    y[I] += I;
}
__global__ void flags(int *y)
{
    y[I] |= 1 << I % 8;
}
__global__ void adds_halves(__half *y)
{
    y[I] += __float2half(I);
}
__global__ void squares_halves(__half *y)
{
    y[I] *= y[I];
}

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

__global__ void adds_without_atomics(const float *x, float *y)
{
    if (threadIdx.x == 0)
        *y += x[I];
}

__global__ void overlaps(const float *x, float *y)
{
    y[blockIdx.x * 31 + threadIdx.x] = x[I];
}
__global__ void wraps(const float *x, float *y)
{
    y[I % 128] = x[I];
}
__global__ void smooths(const float *x, float *y)
{
    y[I] = x[I] + (threadIdx.x == 0 && I > 0 ? y[I - 1] : 0);
}
__global__ void add_up(const float *x, float *total)
{
    atomicAdd(total, x[I]);
}
__global__ void idle(const float *x, float *y)
{
}

__global__ void two_outputs(const float *x, float *y, float *total)
{
    y[I] = x[I] * 3;
    if (I == 0)
        *total = x[0] + x[1];
}

__global__ void divides(const float *x, float *y)
{
    y[I] = x[I] * x[I] / x[I];
}
__global__ void ties(const float *x, float *y)
{
    y[I] = I == 0 && sqrtf(x[0]) * sqrtf(x[0]) < x[0] ? 1 : 2;
}

// NaNs that are constants.

__global__ void pads_with_nan(const float *x, float *y)
{
    y[I] = I < 24 ? x[I] : NAN;
}
__global__ void fills_bytes(const float *x, float *y)
{
    I < 24 ? memcpy(&y[I], &x[I], 4) : memset(&y[I], 0xff, 4);
}

__global__ void poisons(const float *x, float *y)
{
    __shared__ float tile[32];
    tile[I] = nanf(""); // poison
    if (I < 24)
        tile[I] = x[I];
    __syncthreads();
    y[I] = tile[I] * 2;
}

__global__ void gathers(const int *index, float *y)
{
    y[I] = index[I] < 0 ? NAN : index[I];
}
__global__ void decodes(const unsigned char *code, float *y)
{
    y[I] = (code[I] & 127) == 127 ? NAN : code[I];
}

__constant__ float bias = 0;

__global__ void hands_on_nan(const float *x, float *y, float a)
{
    y[I] = !(x[I] < 0.5f) || isnan(I == 1 ? a : I == 2 ? bias : 0) ? NAN : x[I];
}
