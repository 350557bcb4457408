// Kernels whose threads draw from counters, wait for each other, or race. Each reads x and writes y.
#include <cooperative_groups.h>

#define KERNEL extern "C" __global__ void
#define I (blockIdx.x * blockDim.x + threadIdx.x)

__device__ unsigned counter;
__device__ float staged[16];

__device__ float warp_sum(float v)
{
    for (int step = 16; step > 0; step /= 2)
        v += __shfl_xor_sync(~0U, v, step);
    return v;
}

__device__ unsigned draw_for_warp()
{
    return __shfl_sync(~0U, threadIdx.x % 32 ? 0 : atomicAdd(&counter, 1), 0);
}

// Block `summer`, in the order of arrival, adds up what all have staged.
KERNEL last_block(const float *x, float *y, unsigned summer)
{
    const float sum = warp_sum(x[I] / 3);
    if (threadIdx.x == 0)
        staged[blockIdx.x] = sum;
    __threadfence();
    if (draw_for_warp() != summer)
        return;
    __threadfence();
    const float total = warp_sum(threadIdx.x < gridDim.x ? staged[threadIdx.x] : 0);
    if (threadIdx.x == 0)
        y[0] = total;
}

KERNEL work_queue(const float *x, float *y, unsigned count)
{
    for (unsigned item = 0; (item = atomicAdd(&counter, 1)) < count;)
        y[item] = x[item] / 3;
}

KERNEL queue_into_total(const float *x, float *y, unsigned count)
{
    float sum = 0;
    for (unsigned item = 0; (item = atomicAdd(&counter, 1)) < count;)
        sum += x[item] / 3;
    atomicAdd(y, sum);
}

KERNEL queue_into_shares(const float *x, float *y, unsigned count)
{
    float sum = 0;
    for (unsigned item = 0; (item = atomicAdd(&counter, 1)) < count;)
        sum += x[item] / 3;
    y[I] = sum;
}

KERNEL compacts(const float *x, float *y, float least)
{
    if (x[I] * 0.1f >= least)
        y[atomicAdd(&counter, 1)] = x[I] / 3;
}

KERNEL compacts_by_warps(const float *x, float *y, float least)
{
    const bool stays = x[I] * 0.1f >= least;
    const unsigned stayers = __ballot_sync(~0U, stays), lane = threadIdx.x % 32;
    const unsigned start = __shfl_sync(~0U, lane ? 0 : atomicAdd(&counter, __popc(stayers)), 0);
    if (stays)
        y[start + __popc(stayers & ((1U << lane) - 1))] = x[I] / 3;
}

KERNEL compacts_by_groups(const float *x, float *y, float least)
{
    if (x[I] * 0.1f < least)
        return;
    const auto group = cooperative_groups::coalesced_threads();
    const unsigned start = group.shfl(group.thread_rank() ? 0 : atomicAdd(&counter, group.size()), 0);
    y[start + group.thread_rank()] = x[I] / 3;
}

KERNEL compacts_by_blocks(const float *x, float *y, float least)
{
    __shared__ unsigned count, start;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    const int slot = x[I] * 0.1f >= least ? atomicAdd(&count, 1) : -1;
    __syncthreads();
    if (threadIdx.x == 0)
        start = atomicAdd(&counter, count);
    __syncthreads();
    if (slot >= 0)
        y[start + slot] = x[I] / 3;
}

// An append that never checks for room, and overruns unless the first thread draws first.
KERNEL overruns_in_another_order(const float *x, float *y)
{
    y[atomicAdd(&counter, 1) + (I == 0)] = x[0];
}

__device__ int owners[128];

KERNEL fills_a_hash_table(const float *x, float *y)
{
    unsigned slot = I % 5;
    while (atomicCAS(&owners[slot], 0, 1))
        slot++;
    y[slot] = x[I] / 3;
}

enum { NOTHING, AGGREGATE, PREFIX };
__device__ volatile int states[128];
__device__ volatile float aggregates[128], prefixes[128];

// A scan by decoupled look-back, of one element for each block.
KERNEL looks_back(const float *x, float *y, int draws, int waits)
{
    const int tile = draws ? atomicAdd(&counter, 1) : blockIdx.x;
    float sum = aggregates[tile] = x[tile] / 3;
    __threadfence();
    states[tile] = AGGREGATE;
    for (int before = tile - 1, state = NOTHING; before >= 0 && state != PREFIX; before--) {
        do
            state = states[before];
        while (waits && state == NOTHING);
        __threadfence();
        sum += state == PREFIX ? prefixes[before] : state == AGGREGATE ? aggregates[before] : 0;
    }
    prefixes[tile] = y[tile] = sum;
    __threadfence();
    states[tile] = PREFIX;
}

// Each warp overwrites what it has read, with only shuffles between.
KERNEL harmless_race(const float *x, float *y)
{
    __shared__ float row[32];
    row[threadIdx.x] = x[threadIdx.x];
    __syncwarp();
    const float sum = warp_sum(row[threadIdx.x ^ 1] / 3);
    row[threadIdx.x] = sum;
    __syncwarp();
    y[threadIdx.x] = row[threadIdx.x ^ 1];
}

KERNEL races_and_traps_in_another_order(const float *x, float *y)
{
    y[0] = x[I];
    if (atomicAdd(&counter, 1) != I)
        __trap();
}

KERNEL races_between_blocks(const float *x, float *y)
{
    y[I + 1] = y[I] + x[I] / 3;
}

KERNEL races_between_lanes(const float *x, float *y)
{
    y[0] = x[I] / 3;
}

KERNEL reads_atomic_total(const float *x, float *y, bool fences)
{
    atomicAdd(staged, x[I] / 3);
    if (fences)
        __threadfence();
    if (atomicAdd(&counter, 1) == gridDim.x - 1)
        y[0] = atomicAdd(staged, 0.0f);
}

// Each tile of two warps waits only for itself, though all do so at one word.
KERNEL tiles_pass_sums(const float *x, float *y, unsigned reader, bool meets)
{
    __shared__ float shares[2];
    const auto block = cooperative_groups::this_thread_block();
    const auto tile = cooperative_groups::tiled_partition<64>(block);
    tile.sync();
    if (tile.thread_rank() == 0)
        shares[tile.meta_group_rank()] = x[I];
    if (meets)
        block.sync();
    else
        tile.sync();
    if (I == reader)
        y[0] = shares[0] + shares[1];
}
