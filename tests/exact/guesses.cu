// Kernels in which a thread's path is hard to decide. On real numbers `above` always holds. Floats say
// otherwise from x = 17 on; at x = 1000 it takes 2,048 bits to show, and at x = 5000 more than are allowed.
#include <cassert>

#define KERNEL(name) extern "C" __global__ void name(const float *x, float *y)
#define I threadIdx.x

__device__ bool above(float x)
{
    return 1.0f + expf(-x) > 1.0f;
}

KERNEL(share_of_a_sum)
{
    __shared__ float total;
    if (!above(x[I]))
        return;
    if (I == 0)
        total = 0;
    __syncthreads();
    atomicAdd(&total, 1.0f);
    __syncthreads();
    if (I == 0)
        *y = total;
}

KERNEL(slot_of_a_sum)
{
    __shared__ float slots[64];
    const bool stays = above(x[I]);
    if (I == 40)
        for (int k = 0; k < 64; k++)
            slots[k] = 0;
    if (!stays)
        return;
    __syncthreads();
    slots[I] = 1;
    __syncthreads();
    if (I == 0)
        for (int k = 0; k < 64; k++)
            *y += slots[k];
}

KERNEL(barrier_count)
{
    if (!above(x[I]))
        return;
    const int count = __syncthreads_count(1);
    if (I == 40)
        *y = count;
}

KERNEL(active_lanes)
{
    if (above(x[I])) {
        const unsigned mask = __activemask();
        if (I == 0)
            *y = 2 * __popc(mask);
    }
}

KERNEL(late_write)
{
    if (I < 32 && !above(x[3]))
        return;
    if (I == 40)
        *y = 1;
    __syncthreads();
    if (I == 0)
        *y = 64;
}

KERNEL(exchange_in_thread_order)
{
    if (I == 1 || (I == 3 && above(x[3])))
        atomicExch(y, I == 3 ? 64.0f : 1.0f);
}

// Floats give the sum 1, and real numbers never do.
KERNEL(assertion_of_floats)
{
    const float sum = 1.0f + x[I] * 0x1p-40f;
    assert(sum == 1.0f);
    y[I] = sum;
}

// Floats write, and the bits nearest to the real numbers do not.
KERNEL(writes_its_input)
{
    const float absorbed = (x[I] + 0x1p40f) - 0x1p40f;
    if (absorbed + x[I] / 3 * 3 != 2 * x[I])
        const_cast<float *>(x)[I] = 0;
    y[I] = 1;
}

KERNEL(floats_skip_the_store)
{
    if (above(x[I]))
        y[I] = 1;
}

KERNEL(reals_skip_the_store)
{
    if (!above(x[I]) || I != 3)
        y[I] = 1;
}

// Thread 9 may store to an element that another thread writes, which the tie leaves open.
#define TIE (blockIdx.x == 0 && I == 9 && x[I] / 3 * 3 > x[I])

KERNEL(may_race)
{
    if (TIE)
        y[40] = 1;
    y[blockIdx.x * blockDim.x + I] = 2;
}

KERNEL(may_store_before_a_barrier)
{
    if (TIE)
        y[40] = 1;
    __syncthreads();
    y[I] = 2;
}

KERNEL(may_store_before_its_own)
{
    if (TIE)
        y[I] = 1;
    y[blockIdx.x * blockDim.x + I] = 2;
}
