// Products on tensor cores, as a user would write them. A comment at the end of a line names it for the
// tests.
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda;

// Lines of 32 bytes without a swizzle: the two halves of 8 lines are 128 bytes apart, and the next 8 follow.
__device__ int place(int line, int byte)
{
    return line / 8 * 256 + byte / 16 * 128 + line % 8 * 16 + byte % 16;
}

__device__ unsigned long long describe(const void *tile)
{
    return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32;
}

__device__ int row_of_thread()
{
    return threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
}

__device__ void store_sums(float *c, const float (&d)[4])
{
    for (int i = 0; i < 4; i++)
        c[(row_of_thread() + i / 2 * 8) * 8 + threadIdx.x % 4 * 2 + i % 2] = d[i];
}

#if __CUDA_ARCH__ == 900
#define HOPPER(...) asm volatile(__VA_ARGS__)
#else
#define HOPPER(...)
#endif
#define SUMS(d) "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])

enum Way { PLAIN, PROMOTES, OVERWRITES, SKIPS_LINE, OVERRUNS };

// C (64 by 8) = A B', whose lines have `depth` elements in e4m3.
__global__ void fp8_product(const unsigned char *a, const unsigned char *b, float *c, int depth, Way way)
{
    __shared__ __align__(128) unsigned char a_tile[64 * 32], b_tile[8 * 32];
    float d[4] = {}, total[4] = {};
    for (int k = 0; k < depth; k += 32) {
        for (int i = threadIdx.x; i < (way == SKIPS_LINE ? 63 : 64) * 32; i += blockDim.x)
            a_tile[place(i / 32, i % 32)] = a[i / 32 * depth + k + i % 32]; // refill
        for (int i = threadIdx.x; i < 8 * 32; i += blockDim.x)
            b_tile[place(i / 32, i % 32)] = b[i / 32 * depth + k + i % 32];
        HOPPER("fence.proxy.async;" ::: "memory");
        __syncthreads();
        const unsigned long long a_at = describe(a_tile), b_at = describe(b_tile + 16 * (way == OVERRUNS));
        HOPPER("wgmma.fence.sync.aligned;" ::: "memory");
        // clang-format off
        HOPPER("{ .reg .pred p; setp.eq.u32 p, %6, 0; wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3 {%0,%1,%2,%3}, %4, %5, p, 1, 1; }" : SUMS(d) : "l"(a_at), "l"(b_at), "r"(int(way == PROMOTES))); // product
        // clang-format on
        HOPPER("wgmma.commit_group.sync.aligned;" ::: "memory");
        if (way != OVERWRITES)
            HOPPER("wgmma.wait_group.sync.aligned 0;" : SUMS(d)::"memory");
        for (int i = 0; way == PROMOTES && i < 4; i++)
            total[i] += d[i];
        __syncthreads();
    }
    HOPPER("wgmma.wait_group.sync.aligned 0;" : SUMS(d)::"memory");
    store_sums(c, way == PROMOTES ? total : d);
}

// C (64 by 8) = -(A / 3) (B / 7), with A (64 by 16) in registers and B (16 by 8) in shared memory, both
// rounded to f16.
__global__ void computed_factors(const float *a, const float *b, float *c)
{
    __shared__ __align__(128) half b_tile[16 * 8];
    b_tile[threadIdx.x] = b[threadIdx.x] / 7;
    unsigned words[4];
    for (int i = 0; i < 4; i++) {
        const float *pair = a + (row_of_thread() + i % 2 * 8) * 16 + i / 2 * 8 + threadIdx.x % 4 * 2;
        const half2 halves = __floats2half2_rn(pair[0] / 3, pair[1] / 3);
        words[i] = *reinterpret_cast<const unsigned *>(&halves);
    }
    float d[4];
    HOPPER("fence.proxy.async;" ::: "memory");
    __syncthreads();
    HOPPER(
        "wgmma.fence.sync.aligned;\n"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, {%4,%5,%6,%7}, %8, 0, -1, 1, 1;\n"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
        : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3])
        : "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]), "l"(describe(b_tile))
        : "memory");
    store_sums(c, d);
}

template <class T, class Sum, int M, int N, class LayoutA, class LayoutB>
__device__ void multiply(const T *a, const T *b, Sum *c)
{
    wmma::fragment<wmma::matrix_a, M, N, 16, T, LayoutA> a_part;
    wmma::fragment<wmma::matrix_b, M, N, 16, T, LayoutB> b_part;
    wmma::fragment<wmma::accumulator, M, N, 16, Sum> sum;
    wmma::fill_fragment(sum, 0);
    wmma::load_matrix_sync(a_part, a, 32);
    wmma::load_matrix_sync(b_part, b, 32);
    wmma::mma_sync(sum, a_part, b_part, sum);
    wmma::store_matrix_sync(c, sum, N, wmma::mem_row_major);
}

// Products of the corners of two 32 by 32 matrices. The last two take both as their transposes.
__global__ void bytes(const signed char *a, const signed char *b, int *c)
{
    multiply<signed char, int, 16, 16, wmma::row_major, wmma::row_major>(a, b, c);
    multiply<signed char, int, 32, 8, wmma::col_major, wmma::col_major>(a, b, c + 256);
    multiply<signed char, int, 8, 32, wmma::col_major, wmma::col_major>(a, b, c + 512);
}

__global__ void halves(const half *a, const half *b, float *c)
{
    multiply<half, float, 16, 16, wmma::row_major, wmma::row_major>(a, b, c);
}

// Row 1 of A rounds a third of 3 x to an integer, which no precision can decide where x is a half.
__global__ void quantised(const float *x, int *c)
{
    __shared__ __align__(32) signed char tile[32 * 32];
    for (int i = threadIdx.x; i < 32 * 32; i += 32)
        tile[i] = i != 32 + 3 ? i % 5 : __float2int_rn(*x / 3 * 3);
    __syncwarp();
    multiply<signed char, int, 16, 16, wmma::row_major, wmma::row_major>(tile, tile + 16, c);
}

// 2^-25, which is a tie in f16, and one more product of 2^-48 times 2 to the block's number.
__global__ void past_a_tie(half *c)
{
    const unsigned a = threadIdx.x ? 0 : 0x0c00 | 1 << 16,
                   b = threadIdx.x ? 0 : 0x0800 | 1 << (16 + blockIdx.x);
    unsigned low = 0, high = 0;
    asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%4,%4,%4}, {%3,%4}, {%0,%1};"
        : "+r"(low), "+r"(high)
        : "r"(a), "r"(b), "r"(0));
    if (threadIdx.x == 0)
        c[blockIdx.x] = reinterpret_cast<half2 &>(low).x;
}

// Each fragment of bytes as its lanes hold it.
template <class Use, int M, int N, class Layout>
__device__ void show_fragment(const signed char *matrix, signed char *&shown)
{
    wmma::fragment<Use, M, N, 16, signed char, Layout> part;
    wmma::load_matrix_sync(part, matrix, 32);
    for (int i = 0; i < part.num_elements; i++, shown += 32)
        shown[threadIdx.x] = part.x[i];
}

template <int M, int N> __device__ void show_shape(const signed char *matrix, signed char *&shown)
{
    show_fragment<wmma::matrix_a, M, N, wmma::row_major>(matrix, shown);
    show_fragment<wmma::matrix_a, M, N, wmma::col_major>(matrix, shown);
    show_fragment<wmma::matrix_b, M, N, wmma::row_major>(matrix, shown);
    show_fragment<wmma::matrix_b, M, N, wmma::col_major>(matrix, shown);
}

__global__ void byte_fragments(const signed char *matrix, signed char *shown)
{
    show_shape<16, 16>(matrix, shown);
    show_shape<32, 8>(matrix, shown);
    show_shape<8, 32>(matrix, shown);
}
