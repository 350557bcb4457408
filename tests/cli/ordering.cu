// Block 0 hands x to block 1 through a flag. A comment names the cause of a faulty line.
#include <cooperative_groups.h>
#include <cuda/atomic>
#include <cuda/barrier>

#define KERNEL extern "C" __global__ void
#define ASM(text, place) asm volatile(text ::"l"(place) : "memory")

__device__ float data[64] = {};
__device__ int flags[2] = {};

enum Writer {
    FENCE,
    VOLATILE_FLAG,
    RELEASE,
    RELEASE_FENCE,
    RELEASE_THEN_STORE,
    RELEASE_THEN_OTHERS_ADD,
    ACQUIRE_FENCE,
    BLOCK_FENCE,
    FENCE_TOO_EARLY,
    RELEASE_ELSEWHERE,
    RELEASE_THEN_OTHERS_STORE
};
enum Reader {
    SEES_AND_FENCES,
    ACQUIRES,
    RELAXED_AND_ACQUIRE_FENCE,
    ONLY_SEES,
    SEES_AND_PASSES_CACHE,
    RELAXED,
    RELAXED_AND_RELEASE_FENCE
};

__device__ cuda::atomic_ref<int, cuda::thread_scope_device> flag()
{
    return cuda::atomic_ref<int, cuda::thread_scope_device>(flags[0]);
}

__device__ void write(Writer how, float value)
{
    if (how == FENCE_TOO_EARLY)
        __threadfence();
    data[0] = value;
    switch (how) {
    case FENCE: __threadfence(); break;
    case VOLATILE_FLAG:
        __threadfence();
        *(volatile int *)flags = 2;
        return;
    case RELEASE: flag().store(2, cuda::memory_order_release); return;
    case RELEASE_FENCE: asm volatile("fence.release.gpu;" ::: "memory"); break;
    case RELEASE_THEN_STORE:
        flag().store(1, cuda::memory_order_release);
        flag().store(2, cuda::memory_order_relaxed);
        return;
    case RELEASE_THEN_OTHERS_ADD:
    case RELEASE_THEN_OTHERS_STORE: flag().store(1, cuda::memory_order_release); return;
    case ACQUIRE_FENCE: asm volatile("fence.acquire.gpu;" ::: "memory"); break;
    case BLOCK_FENCE: __threadfence_block(); break;
    case RELEASE_ELSEWHERE: ASM("st.release.gpu.s32 [%0], 1;", flags + 1); break;
    case FENCE_TOO_EARLY: break;
    }
    atomicExch(flags, 2);
}

__device__ float read(Reader how)
{
    if (how == ACQUIRES)
        while (flag().load(cuda::memory_order_acquire) != 2) {
        }
    else if (how == RELAXED || how == RELAXED_AND_ACQUIRE_FENCE || how == RELAXED_AND_RELEASE_FENCE)
        while (flag().load(cuda::memory_order_relaxed) != 2) {
        }
    else
        while (*(volatile int *)flags != 2) {
        }
    if (how == SEES_AND_FENCES)
        __threadfence();
    if (how == RELAXED_AND_ACQUIRE_FENCE)
        asm volatile("fence.acquire.gpu;" ::: "memory");
    if (how == RELAXED_AND_RELEASE_FENCE)
        asm volatile("fence.release.gpu;" ::: "memory");
    return how == SEES_AND_PASSES_CACHE ? __ldcg(data) : data[0];
}

// The middle block of three passes the flag from 1 to 2, if the writer leaves it at 1.
KERNEL hands_over(const float *x, float *y, int writer, int reader)
{
    if (blockIdx.x == 0) {
        write((Writer)writer, x[0]);
    } else if (blockIdx.x == 2) {
        y[0] = read((Reader)reader);
    } else if (writer == RELEASE_THEN_OTHERS_ADD || writer == RELEASE_THEN_OTHERS_STORE) {
        while (flag().load(cuda::memory_order_relaxed) != 1) {
        }
        if (writer == RELEASE_THEN_OTHERS_ADD)
            flag().fetch_add(1, cuda::memory_order_relaxed);
        else
            flag().store(2, cuda::memory_order_relaxed);
    }
}

// `fencers` threads of block 0 fence, and in block 1 thread 0 waits, with a barrier after it or not.
KERNEL hands_over_a_row(const float *x, float *y, int fencers, int has_barrier)
{
    if (blockIdx.x == 0) {
        data[threadIdx.x] = x[threadIdx.x];
        if (threadIdx.x < fencers)
            __threadfence();
        __syncthreads();
        if (threadIdx.x == 0)
            atomicExch(flags, 1);
        return;
    }
    if (threadIdx.x == 0)
        while (flag().load(cuda::memory_order_acquire) != 1) {
        }
    if (has_barrier)
        __syncthreads();
    y[threadIdx.x] = data[threadIdx.x ^ 1];
}

// launch: --grid 2 --block 32
KERNEL syncs_the_grid(const float *x, float *y)
{
    const auto grid = cooperative_groups::this_grid();
    for (int round = 0; round < 2; round++) {
        data[grid.thread_rank()] = x[grid.thread_rank()] + round;
        grid.sync();
        y[grid.thread_rank()] += data[63 - grid.thread_rank()];
        grid.sync();
    }
}

// launch: --block 64
KERNEL waits_at_a_cuda_barrier(const float *x, float *y)
{
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ float staged[64];
    if (threadIdx.x == 0)
        init(&barrier, blockDim.x);
    __syncthreads();
    staged[threadIdx.x] = x[threadIdx.x];
    barrier.arrive_and_wait();
    y[threadIdx.x] = staged[63 - threadIdx.x];
}

// launch: --grid 2 --block 1
KERNEL ignores_what_it_acquires(const float *x, float *y)
{
    if (blockIdx.x == 0) {
        data[0] = x[0]; // race
        flag().store(1, cuda::memory_order_release);
        return;
    }
    flag().load(cuda::memory_order_acquire);
    y[0] = data[0];
}

// launch: --block 64
KERNEL ignores_the_flag_of_another_warp(const float *x, float *y)
{
    if (threadIdx.x == 0) {
        data[0] = x[0]; // race
        __threadfence();
        atomicExch(flags, 1);
    } else if (threadIdx.x == 32) {
        y[1] = 0 * *(volatile int *)flags;
        __threadfence();
        y[0] = data[0];
    }
}

// More blocks than may wait out of order, each for the one before, with a barrier in the loop.
// launch: --grid 300 --block 64
KERNEL takes_turns_by_a_semaphore(const float *x, float *y)
{
    for (int turn = -1; __syncthreads_and(turn != (int)blockIdx.x);)
        if (threadIdx.x == 0)
            turn = flag().load(cuda::memory_order_acquire);
    y[threadIdx.x] += x[threadIdx.x];
    __syncthreads();
    if (threadIdx.x == 0)
        flag().store(blockIdx.x + 1, cuda::memory_order_release);
}

// launch: --block 64
KERNEL waits_for_a_later_warp_through_a_shuffle(const float *x, float *y)
{
    if (threadIdx.x == 32) {
        data[0] = x[0];
        flag().store(1, cuda::memory_order_release);
    }
    for (int seen = threadIdx.x >= 32; !seen; seen = __shfl_sync(~0U, seen, 0))
        if (threadIdx.x == 0)
            seen = flag().load(cuda::memory_order_acquire);
    if (threadIdx.x == 0)
        y[0] = data[0];
}

KERNEL glances_at_the_flag(const float *x, float *y)
{
    if (blockIdx.x == 0) {
        data[0] = x[0];
        flag().store(1, cuda::memory_order_release);
        y[1] = x[1];
    } else if (flag().load(cuda::memory_order_acquire)) {
        y[0] = data[0];
    }
}

KERNEL exchanges_into_one_place(const float *x, float *y)
{
    atomicExch(y, x[blockIdx.x]);
    y[1 + blockIdx.x] = x[0];
}

KERNEL first_to_swap_wins(int *y)
{
    atomicCAS(y, 0, blockIdx.x + 1);
    y[1 + blockIdx.x] = 7;
}

KERNEL updates_under_a_lock(const float *x, float *y, int *lock, float weight)
{
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    __threadfence();
    y[0] = weight * y[0] + x[blockIdx.x];
    __threadfence();
    atomicExch(lock, 0);
}

enum Exclusion { SWAPS_IN_ONE, SWAPS_IN_ITS_NUMBER, TESTS_THEN_SWAPS, KEEPS_WHAT_IT_SAW };

KERNEL takes_a_lock(const float *x, float *y, Exclusion how)
{
    if (threadIdx.x % 32)
        return;
    if (how == TESTS_THEN_SWAPS) {
        while (flag().load(cuda::memory_order_acquire)) {
        }
        atomicCAS(flags, 0, 1);
    } else {
        for (int expected = 0; !flag().compare_exchange_strong(
                 expected, how == SWAPS_IN_ITS_NUMBER ? blockIdx.x + threadIdx.x : 1);)
            expected = how == KEEPS_WHAT_IT_SAW ? expected : 0;
    }
    y[0] += 1;
    flag().store(0, cuda::memory_order_release);
}

KERNEL waits_for_some(const float *x, float *y, int consumer, int wanted)
{
    if (blockIdx.x != consumer) {
        y[blockIdx.x] = x[blockIdx.x];
        flag().fetch_add(1, cuda::memory_order_release);
        return;
    }
    while (flag().load(cuda::memory_order_acquire) < wanted) {
    }
    for (int block = 0; block < gridDim.x; block++)
        y[32] += block == consumer ? 0 : y[block];
}

KERNEL takes_its_turn(const float *x, float *y, int most_awaited)
{
    while (flag().load(cuda::memory_order_acquire) < min(blockIdx.x, most_awaited)) {
    }
    y[0] += 1;
    flag().store(blockIdx.x + 1, cuda::memory_order_release);
}

KERNEL adds_by_swapping(const float *x, float *y, int tries)
{
    int seen = *(int *)y, expected;
    do {
        expected = seen;
        seen = atomicCAS((int *)y, expected, __float_as_int(__int_as_float(expected) + 1));
    } while (--tries && seen != expected);
}
