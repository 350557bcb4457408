// C = A B' in f16 with f32 sums, for n a multiple of 128. Two warpgroups share a tile of 128 by 128, and the
// next tile of each factor arrives while they multiply this one.
#include <cuda_fp16.h>

constexpr int TILE = 128, DEPTH = 64, THREADS = 256, STAGE_BYTES = TILE * DEPTH * sizeof(half);

// Rows of 128 bytes, whose 16-byte pieces are swizzled.
__device__ void fetch(unsigned stage, const half *rows, int n)
{
    for (int piece = threadIdx.x; piece < STAGE_BYTES / 16; piece += THREADS) {
        const int row = piece / 8, column = piece % 8;
        asm volatile(
            "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(stage + 128 * row + 16 * (column ^ row % 8)),
            "l"(rows + row * n + 8 * column)
            : "memory");
    }
}

__device__ unsigned long long describe(unsigned address)
{
    return (address & 0x3ffff) >> 4 | 1ull << 16 | (1024ull >> 4) << 32 | 1ull << 62;
}

#define EIGHT(first)                                                                                         \
    "+f"(d[first]), "+f"(d[first + 1]), "+f"(d[first + 2]), "+f"(d[first + 3]), "+f"(d[first + 4]),          \
        "+f"(d[first + 5]), "+f"(d[first + 6]), "+f"(d[first + 7])

// Two stages of A, and then two of B, in dynamic shared memory.
__global__ void __launch_bounds__(THREADS) warpgroup_product(const half *a, const half *b, float *c, int n)
{
    extern __shared__ __align__(1024) char stages[];
    const unsigned a_stages = __cvta_generic_to_shared(stages), b_stages = a_stages + 2 * STAGE_BYTES;
    a += blockIdx.y * TILE * n;
    b += blockIdx.x * TILE * n;
    float d[64] = {};
    fetch(a_stages, a, n);
    fetch(b_stages, b, n);
    for (int k = 0, stage = 0; k < n; k += DEPTH, stage ^= STAGE_BYTES) {
        asm volatile("cp.async.wait_all; fence.proxy.async;" ::: "memory");
        __syncthreads();
        if (k + DEPTH < n) {
            fetch(a_stages + (stage ^ STAGE_BYTES), a + k + DEPTH, n);
            fetch(b_stages + (stage ^ STAGE_BYTES), b + k + DEPTH, n);
        }
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (int offset = 0; offset < 128; offset += 32)
            asm volatile(
                "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
                "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,"
                "%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,"
                "%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
                "}, %64, %65, 1, 1, 1, 0, 0;"
                : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56)
                : "l"(describe(a_stages + stage + threadIdx.x / 128 * (STAGE_BYTES / 2) + offset)),
                  "l"(describe(b_stages + stage + offset)));
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    }
    const int row = blockIdx.y * TILE + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    const int column = blockIdx.x * TILE + threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < 64; i++)
        c[(row + i / 2 % 2 * 8) * n + column + i / 4 * 8 + i % 2] = d[i];
}
