// Aliasing, faults that only a build makes, and what a GPU refuses. A comment names the cause of a faulty
// line.
#include <cuda_fp16.h>
#include <mma.h>

#define KERNEL extern "C" __global__ void
typedef float *__restrict__ Unshared;

// launch: --block 32 --arg u=inout:rand:f32:64 --arg use:u
KERNEL writes_through_both(float *__restrict__ a, Unshared b)
{
    a[threadIdx.x] = 1;
    b[threadIdx.x] = 2; // aliasing
}

// launch: --block 32 --arg u=inout:rand:f32:64 --arg use:u
KERNEL restricts_only_the_output(const float *x, float *__restrict__ y)
{
    y[threadIdx.x] = 2 * x[threadIdx.x]; // aliasing
}

// launch: --block 32 --arg u=inout:rand:f32:64 --arg use:u
KERNEL restricts_nothing(const float *x, float *y)
{
    y[threadIdx.x] = 2 * x[threadIdx.x];
}

// launch: --block 32 --arg u=inout:rand:f32:64 --arg use:u
KERNEL keeps_to_separate_halves(const float *__restrict__ x, float *__restrict__ y)
{
    y[32 + threadIdx.x] += x[threadIdx.x];
}

// launch: --block 32 --arg u=inout:rand:f32:64 --arg use:u+32
KERNEL chooses_one_of_two_halves(float *__restrict__ a, float *__restrict__ b)
{
    (threadIdx.x % 2 ? a : b)[threadIdx.x] *= 2;
}

// launch: --block 32 --arg u=in:rand:f32:64 --arg use:u --arg out:f32:32
KERNEL only_reads_through_both(const float *__restrict__ a, const float *__restrict__ b,
                               float *__restrict__ y)
{
    y[threadIdx.x] = a[threadIdx.x] * b[threadIdx.x];
}

// launch: --block 32
KERNEL reads_its_own_write_through_the_cache(const float *x, float *y)
{
    y[threadIdx.x] = x[threadIdx.x]; // aliasing
    __syncthreads();
    y[32 + threadIdx.x] = __ldg(&y[threadIdx.x ^ 1]);
}

// launch: --block 32
KERNEL reads_other_elements_through_the_cache(const float *x, float *y)
{
    y[32 + threadIdx.x] = __ldg(&y[threadIdx.x]);
}

template <int N> __global__ void scales(const float (*__restrict__ x)[N], float *y)
{
    y[threadIdx.x] = 2 * x[0][threadIdx.x];
}

// In floats this is 1, and in real numbers just below.
__device__ int rounded_up(const float *x)
{
    return (int)(1 - fabsf(x[0]) * 1e-12f);
}

// launch: --block 32
KERNEL rounds_past_the_end(const float *x, float *y)
{
    y[threadIdx.x] = x[63 + rounded_up(x)]; // out-of-bounds
}

// launch: --block 32
KERNEL rounds_before_a_shared_array(const float *x, float *y)
{
    __shared__ float first[3], second[32];
    first[threadIdx.x % 3] = 1;
    second[(int)threadIdx.x - rounded_up(x)] = 2; // out-of-bounds
    __syncthreads();
    y[threadIdx.x] = first[threadIdx.x % 3] + second[threadIdx.x / 2];
}

// launch: --block 2
KERNEL rounds_onto_a_neighbour(const float *x, float *y)
{
    y[threadIdx.x ? 1 : rounded_up(x)] = x[threadIdx.x]; // race
}

// launch: --block 1
KERNEL rounds_onto_unset_memory(const float *x, float *y)
{
    __shared__ float table[2];
    table[threadIdx.x] = x[1];
    __syncthreads();
    y[0] = table[rounded_up(x)]; // uninitialised
}

// launch: --block 1
KERNEL drops_the_unset_memory(const float *x, float *y)
{
    __shared__ volatile float table[2];
    table[threadIdx.x] = x[1];
    const float value = table[rounded_up(x)];
    y[0] = x[2] > 5 ? value : x[3];
}

KERNEL rounds_into_a_trap(const float *x, float *y)
{
    if (rounded_up(x))
        __trap();
    y[0] = x[0];
}

template <int LEAD, int SKIP> __device__ void sum_quads(const float *x, float *y)
{
    __shared__ float lead[LEAD], tile[64];
    const int t = threadIdx.x;
    lead[t % LEAD] = 1;
    tile[t] = x[t];
    __syncthreads();
    const float4 quad = reinterpret_cast<float4 *>(tile + SKIP)[t % 8];
    y[t] = (quad.x + quad.y + quad.z + quad.w) * lead[t % LEAD];
}

KERNEL tile_after_three(const float *x, float *y)
{
    sum_quads<3, 0>(x, y);
}
// launch: --block 64
KERNEL tile_after_four(const float *x, float *y)
{
    sum_quads<4, 0>(x, y);
}
KERNEL tile_after_three_skips_one(const float *x, float *y)
{
    sum_quads<3, 1>(x, y);
}

// launch: --block 64 --shared 256
KERNEL dynamic_after_three(const float *x, float *y)
{
    __shared__ float lead[3];
    extern __shared__ float tile[];
    lead[threadIdx.x % 3] = 1;
    tile[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    const float4 quad = reinterpret_cast<float4 *>(tile)[threadIdx.x % 8];
    y[threadIdx.x] = (quad.x + quad.y + quad.z + quad.w) * lead[threadIdx.x % 3];
}

__constant__ float three[3] = { 1, 2, 3 }, eight[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };

KERNEL constant_after_three(const float *x, float *y)
{
    const float4 quad = reinterpret_cast<float4 *>(eight)[threadIdx.x % 2];
    y[threadIdx.x] = (quad.x + quad.y + quad.z + quad.w) * three[threadIdx.x % 3];
}

// launch: --block 32
KERNEL constant_at_a_fixed_address(const float *x, float *y)
{
    const float4 quad = *reinterpret_cast<float4 *>(eight);
    y[threadIdx.x] = (quad.x + quad.y + quad.z + quad.w) * three[threadIdx.x % 3];
}

KERNEL loads_misaligned_rows(const float *x, float *y)
{
    __shared__ __align__(16) float rows[64];
    rows[threadIdx.x] = rows[32 + threadIdx.x] = 1;
    __syncthreads();
    unsigned word, row = __cvta_generic_to_shared(rows + threadIdx.x % 8 * 4 + 2);
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(word) : "r"(row));
    y[threadIdx.x] = __uint_as_float(word);
}

// The stride of the accumulator is `stride`, and with `spills` its elements are written as the lanes hold
// them.
KERNEL multiplies_tiles(const __half *x, float *y, int stride, int spills)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> a;
    fragment<matrix_b, 16, 16, 16, __half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(c, 1);
    load_matrix_sync(a, x, 16);
    load_matrix_sync(b, x, 16);
    mma_sync(c, a, b, c);
    for (float &element : c.x)
        element *= 2;
    store_matrix_sync(y, c, stride, mem_row_major);
    if (spills)
        y[384 + threadIdx.x] = c.x[0];
}

KERNEL casts_a_local_array(const __half *x, float *y)
{
    __half scale[3], values[8];
    for (int i = 0; i < 3; i++)
        scale[i] = x[i];
    *reinterpret_cast<int4 *>(values) = reinterpret_cast<const int4 *>(x)[threadIdx.x];
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 8; i++)
        sum += __half2float(values[i]) * __half2float(scale[i % 3]);
    y[threadIdx.x] = sum;
}

KERNEL adds_to_a_local(const float *x, float *y)
{
    int counts[2] = { 0, 0 };
    atomicAdd(x[0] < 5 ? &counts[threadIdx.x % 2] : (int *)y, 1);
    y[0] = counts[0];
}

__device__ float count_down(int n, float sum)
{
    return n ? count_down(n - 1, sum + 1) : sum;
}

KERNEL recurses_at_the_tail(const float *x, float *y)
{
    y[0] = count_down(100000 + threadIdx.x, x[0]);
}

KERNEL __maxnreg__(81) takes_81_registers(const float *x, float *y)
{
    float held[150], sum = 0;
#pragma unroll
    for (int i = 0; i < 150; i++)
        held[i] = x[(threadIdx.x + i) % 64] * i;
    for (int round = 0; round < gridDim.x; round++) {
        __syncthreads();
#pragma unroll
        for (int i = 0; i < 150; i++)
            sum = sum * held[i] + round;
    }
    if (threadIdx.x == 0)
        y[0] = sum;
}

#if __CUDA_ARCH__ >= 900
KERNEL __cluster_dims__(2, 1, 1) has_clusters(const float *x, float *y)
{
    y[blockIdx.x] = x[0];
}
#endif
