// Kernels that keep results and state in variables. Each takes 32 floats in and 32 out.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define KERNEL(name) __global__ void name(const float *x, float *y)
#define LANE threadIdx.x

__device__ float lossy(float x)
{
    return (x + 40000.0f) * 1.1f - 44000.0f;
}

struct Best {
    float value;
    int index;
};

__device__ float grid[2][16];
__managed__ double wide[32];
__device__ __half halves[32];
__device__ __nv_bfloat16 brains[32];
__device__ float2 pairs[32];
__device__ Best best[32];
__device__ const float *cursor;
namespace inner
{
static __device__ float y[32];
}

KERNEL(every_type)
{
    y[LANE] = x[LANE];
    grid[LANE / 16][LANE % 16] = lossy(x[LANE]);
    wide[LANE] = x[LANE] / 3.0;
    halves[LANE] = x[LANE];
    brains[LANE] = x[LANE];
    pairs[LANE] = make_float2(x[LANE] * 0.1f, 1);
    best[LANE] = { x[LANE] * 0.1f, -(int)LANE };
    inner::y[LANE] = x[LANE] * 0.1f;
    if (LANE == 0)
        cursor = x;
}

KERNEL(picks_another_index)
{
    y[LANE] = x[LANE];
    best[LANE] = { x[LANE], lossy(x[LANE]) > x[LANE] * 1.1f + 0.001f };
}

__device__ float state[32];
__device__ float primed[32] = { 1, 2, 3 };

KERNEL(grows)
{
    y[LANE] = state[LANE] = state[LANE] * 1.1f;
}

KERNEL(grows_primed)
{
    y[LANE] = primed[LANE] = primed[LANE] * 1.1f;
}

KERNEL(gathers)
{
    state[LANE] += x[LANE] * x[LANE];
    y[LANE] = x[LANE];
}

KERNEL(reads_state)
{
    y[LANE] = state[LANE];
}

__device__ unsigned calls, tickets;
__device__ int failed, histogram[4];
__device__ float total;

KERNEL(keeps_books)
{
    if (failed)
        return;
    if (x[LANE] > 1e9f)
        failed = 1;
    atomicAdd(&calls, 1);
    atomicAdd(&histogram[LANE % 2], 1);
    atomicAdd(&total, 0.25f);
    y[LANE] = x[LANE];
}

__constant__ float gain, weights[4];
__constant__ float offset = 0;
__device__ int length;

KERNEL(scales)
{
    y[LANE] = gain * x[LANE] + offset;
}

KERNEL(weighs)
{
    y[LANE] = weights[LANE % 4] * x[LANE];
}

KERNEL(bounded)
{
    y[LANE] = LANE < length ? x[LANE] : 0;
}

__device__ int lock;

KERNEL(takes_turns)
{
    y[LANE] = x[LANE];
    if (LANE == 0) {
        while (atomicCAS(&lock, 0, 1))
            ;
        atomicExch(&lock, 0);
    }
    if (atomicInc(&tickets, 31) == 31)
        atomicExch(&tickets, 0);
}

__device__ int largest;

KERNEL(finds_largest)
{
    y[LANE] = x[LANE];
    atomicMax(&largest, __float_as_int(fabsf(x[LANE]) * 0.3f));
}

__device__ int order[32], seen[32];

// Thread 0 sets `count` elements, and each thread reads one.
#define SETS(name, count, set, use)                                                                          \
    KERNEL(name)                                                                                             \
    {                                                                                                        \
        for (int k = 0; LANE == 0 && k < count; k++)                                                         \
            set;                                                                                             \
        __syncthreads();                                                                                     \
        y[LANE] = use;                                                                                       \
    }

SETS(sets_one, 1, state[k] = 1, x[LANE] * state[LANE])
SETS(sets_half, 16, state[k] = x[k], state[31 - LANE])
SETS(sets_half_the_indices, 16, order[k] = 31 - k, x[order[LANE]])
SETS(sets_half_the_structs, 16, (best[k] = { x[k], k }), best[LANE].value)
SETS(uses_only_what_it_sets, 16, state[k] = x[k], (LANE < 16) * state[LANE])
SETS(adds_to_half, 16, state[k] += x[k], state[LANE])
SETS(adds_to_half_atomically, 16, atomicAdd(&state[k], x[k]), state[LANE])
SETS(flags_half, 16, seen[2 * k] = 1, seen[LANE] ? x[LANE] : 0)

KERNEL(delays)
{
    y[LANE] = state[LANE] * x[LANE];
    state[LANE] = x[LANE];
}
