// Shuffles, votes and __syncwarp, with right masks and wrong ones. A comment names the cause of a faulty
// line.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#define KERNEL extern "C" __global__ void
#define ALL 0xffffffffu
namespace cg = cooperative_groups;

// launch: --block 32
KERNEL meets_from_two_branches(const float *x, float *y)
{
    const int t = threadIdx.x;
    if (t & 1)
        y[t] = 2 * __shfl_xor_sync(ALL, x[t] / 3, 1);
    else
        y[t] = __shfl_xor_sync(ALL, x[t] + 1, 1) - x[t];
}

// launch: --block 32
KERNEL votes_from_two_branches(const float *x, float *y)
{
    const int t = threadIdx.x;
    if (t < 10)
        y[t] = __popc(__ballot_sync(ALL, t % 2)) + __reduce_add_sync(ALL, t);
    else
        y[t] = 0.5f * __popc(__ballot_sync(ALL, t % 3 == 0)) - __reduce_add_sync(ALL, 1);
}

// launch: --block 32
KERNEL votes_after_exits(const float *x, float *y)
{
    y[threadIdx.x] = 0;
    if (threadIdx.x >= 20)
        return;
    y[threadIdx.x] = __popc(__ballot_sync(ALL, 1)) + 100 * __all_sync(ALL, threadIdx.x < 20);
}

// launch: --block 20
KERNEL drops_what_idle_lanes_give(const float *x, float *y)
{
    float sum = x[threadIdx.x];
    for (int step = 16; step > 0; step /= 2) {
        const float other = __shfl_down_sync(ALL, sum, step);
        sum += threadIdx.x + step < blockDim.x ? other : 0;
    }
    y[threadIdx.x] = sum;
}

// launch: --block 32
KERNEL keeps_only_the_first_lane(const float *x, float *y)
{
    float sum = x[threadIdx.x];
    if (threadIdx.x < 8)
        for (int step = 4; step > 0; step /= 2)
            sum += __shfl_down_sync(0xff, sum, step);
    if (threadIdx.x == 0)
        y[0] = sum;
}

// launch: --block 32
KERNEL reduces_tiles(const float *x, float *y)
{
    const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    float sum = cg::reduce(tile, x[threadIdx.x], cg::plus<float>());
    if (tile.meta_group_rank() % 2)
        sum += tile.shfl_xor(x[threadIdx.x], 1) + tile.ballot(1);
    y[threadIdx.x] = sum;
}

// launch: --block 20
KERNEL uses_one_of_two(const float *x, float *y)
{
    const float next = __shfl_down_sync(ALL, x[threadIdx.x], 1);
    const float far = __shfl_xor_sync(ALL, x[threadIdx.x], 16); // warp-mask
    y[threadIdx.x] = (threadIdx.x < 19 ? next : 0) + far;
}

// launch: --block 20
KERNEL takes_the_maximum_with_nothing(const float *x, float *y)
{
    y[threadIdx.x] = fmaxf(x[threadIdx.x] + 2, __shfl_xor_sync(ALL, x[threadIdx.x], 16)); // warp-mask
}

// launch: --block 32
KERNEL reads_an_exited_lane(const float *x, float *y)
{
    if (threadIdx.x == 31)
        return;
    y[threadIdx.x] = __shfl_down_sync(ALL, (double)x[threadIdx.x], 1); // warp-mask
}

// launch: --block 32
KERNEL reads_outside_the_mask(const float *x, float *y)
{
    const unsigned half = threadIdx.x < 16 ? 0xffffu : 0xffff0000u;
    y[threadIdx.x] = __shfl_xor_sync(half, x[threadIdx.x], 16); // warp-mask
}

// launch: --block 32
KERNEL outsiders_spoil_a_ballot(const float *x, float *y)
{
    const int count = __popc(__ballot_sync(0xff, 1)); // warp-mask
    if (threadIdx.x == 0)
        y[0] = count;
}

// launch: --block 32
KERNEL matches_outside_the_mask(const float *x, float *y)
{
    y[threadIdx.x] = __popc(__match_any_sync(0xffff, threadIdx.x % 4)); // warp-mask
}

// launch: --block 32
KERNEL reduces_outside_the_mask(const float *x, float *y)
{
    y[threadIdx.x] = __reduce_max_sync(0xffff, threadIdx.x); // warp-mask
}

// launch: --block 32
KERNEL syncs_outside_the_mask(const float *x, float *y)
{
    __syncwarp(0xffff); // warp-mask
    y[threadIdx.x] = x[threadIdx.x];
}

// launch: --block 32
KERNEL names_lanes_at_a_barrier(const float *x, float *y)
{
    float value = x[threadIdx.x];
    if (threadIdx.x < 16)
        value = __shfl_xor_sync(ALL, value, 1); // warp-mask
    __syncthreads();
    y[threadIdx.x] = value;
}

// launch: --block 32
KERNEL names_lanes_that_skip_it(const float *x, float *y)
{
    float value = x[threadIdx.x];
    if (threadIdx.x < 16)
        value = __shfl_xor_sync(ALL, value, 1); // warp-mask
    y[threadIdx.x] = value;
}

// launch: --block 32
KERNEL counts_lanes_that_skip_it(const float *x, float *y)
{
    y[threadIdx.x] = threadIdx.x < 16 ? __popc(__ballot_sync(ALL, 1)) : 0; // warp-mask
}

// launch: --block 32
KERNEL names_lanes_that_write_and_return(const float *x, float *y)
{
    if (threadIdx.x >= 16) {
        y[threadIdx.x] = 0;
        return;
    }
    y[threadIdx.x] = __shfl_xor_sync(ALL, x[threadIdx.x], 1);
}

// Only a -G build traps here.
KERNEL outsiders_drop_their_shuffle(const float *x, float *y)
{
    const float next = __shfl_down_sync(0xff, x[threadIdx.x], 1);
    if (threadIdx.x == 0)
        y[0] = next;
}

// launch: --block 20
KERNEL compares_with_an_idle_lane(const float *x, float *y)
{
    const int next = __shfl_down_sync(ALL, threadIdx.x, 1); // warp-mask
    y[threadIdx.x] = next == threadIdx.x ? 1 : x[threadIdx.x];
}

KERNEL compares_before_it_drops(const float *x, float *y)
{
    float most = x[threadIdx.x];
    for (int step = 16; step > 0; step /= 2) {
        const float other = __shfl_down_sync(ALL, most, step);
        if (other > most && threadIdx.x + step < blockDim.x)
            most = other;
    }
    if (threadIdx.x == 0)
        y[0] = most;
}
