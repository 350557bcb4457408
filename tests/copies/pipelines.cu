// Copies, mbarriers and clusters. Each kernel is sound unless it is told to make one mistake.
#include <cstdint>

#define KERNEL extern "C" __global__ void
#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")

struct alignas(128) Map {
    uint64_t opaque[16];
};

template <typename T> __device__ uint32_t shared(T *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

__device__ uint32_t in_block(uint32_t address, int rank)
{
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
    return address;
}

__device__ void init(uint64_t *barrier, int count)
{
    PTX("mbarrier.init.shared.b64 [%0], %1;", "r"(shared(barrier)), "r"(count));
}
__device__ void arrive(uint32_t barrier)
{
    PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];", "r"(barrier));
}
__device__ void expect(uint64_t *barrier, int bytes)
{
    PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", "r"(shared(barrier)), "r"(bytes));
}
__device__ void wait(uint64_t *barrier, int parity)
{
    PTX("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }",
        "r"(shared(barrier)), "r"(parity));
}
__device__ void fetch(void *to, const void *from, int bytes, uint64_t *barrier)
{
    PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];",
        "r"(shared(to)), "l"(from), "r"(bytes), "r"(shared(barrier)));
}
__device__ void cluster_sync()
{
    PTX("barrier.cluster.arrive; barrier.cluster.wait;");
}
__device__ int cluster_rank()
{
    int rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
}

// A fifth warp fills two stages in turn, and a warpgroup sums 6 x 128 floats out of them.
KERNEL staged_sum(const float *x, float *y, int mistake)
{
    __shared__ alignas(128) float stages[2][128];
    __shared__ uint64_t full[2], empty[2];
    if (threadIdx.x < 2)
        init(&full[threadIdx.x], 1), init(&empty[threadIdx.x], 128);
    __syncthreads();
    float sum = 0;
    for (int turn = 0; turn < 6; turn++) {
        const int stage = turn % 2, parity = turn / 2 % 2;
        if (threadIdx.x == 128) {
            wait(&empty[stage], parity ^ 1);
            expect(&full[stage], mistake == 3 && turn == 4 ? 528 : 512);
            fetch(stages[stage], x + 128 * turn, mistake == 4 ? 504 : 512, &full[stage]);
        } else if (threadIdx.x < 128) {
            if (mistake != 1 || turn != 5)
                wait(&full[stage], parity);
            if (mistake == 2)
                arrive(shared(&empty[stage]));
            sum += stages[stage][threadIdx.x];
            if (mistake != 2)
                arrive(shared(&empty[stage]));
        }
    }
    if (threadIdx.x < 128)
        y[threadIdx.x] = sum;
}

// The same around wgmma, whose one thread gives a stage back for all. Each stage holds A, 64 x 16, and B, 8
// x 16.
KERNEL staged_product(const uint16_t *x, float *y, int mistake)
{
    __shared__ alignas(128) uint16_t stages[2][72 * 16];
    __shared__ uint64_t full[2], empty[2];
    if (threadIdx.x < 2)
        init(&full[threadIdx.x], 1), init(&empty[threadIdx.x], 1);
    __syncthreads();
    float d[4] = {};
    for (int turn = 0; turn < 6; turn++) {
        const int stage = turn % 2, parity = turn / 2 % 2;
        if (threadIdx.x == 128) {
            wait(&empty[stage], parity ^ 1);
            expect(&full[stage], sizeof stages[0]);
            fetch(stages[stage], x + 72 * 16 * turn, sizeof stages[0], &full[stage]);
        } else if (threadIdx.x < 128) {
            const uint64_t a = uint64_t{ 16 } << 32 | 8 << 16 |
                               (shared(stages[stage]) & (mistake == 2 ? ~0u : 0x3ffff)) >> 4;
            wait(&full[stage], parity);
            asm volatile(
                "wgmma.fence.sync.aligned;"
                "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
                "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;"
                : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                : "l"(a), "l"(a + 128)
                : "memory");
            if (threadIdx.x == 0 && (turn || mistake))
                arrive(shared(&empty[mistake ? stage : stage ^ 1]));
        }
    }
    if (threadIdx.x < 128) {
        asm volatile("wgmma.wait_group.sync.aligned 0;"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])::"memory");
        for (int i = 0; i < 4; i++)
            y[4 * threadIdx.x + i] = d[i];
    }
}

KERNEL fetched(const float *x, float *y, int mistake)
{
    __shared__ alignas(16) float row[32];
    __shared__ uint64_t full;
    if (threadIdx.x == 0 && mistake != 1)
        init(&full, 1);
    if (mistake != 2)
        __syncwarp();
    if (threadIdx.x == 0)
        expect(&full, 128), fetch(row, x, 128, &full);
    if (mistake == 3)
        PTX("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%0], 0; }", "r"(shared(&full)));
    else
        wait(&full, 0);
    y[threadIdx.x] = row[threadIdx.x];
}

// The accumulators are unset, which is harmless as they are not added, and so is the end of B.
KERNEL unset_factor(float *y)
{
    __shared__ alignas(128) uint16_t b[128];
    if (threadIdx.x < 100)
        b[threadIdx.x] = 0x3c00;
    PTX("fence.proxy.async;");
    __syncthreads();
    float d[4];
    asm volatile("wgmma.fence.sync.aligned;"
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, {%4, %4, %4, %4}, %5, "
                 "0, 1, 1, 0;"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(0x3c003c00), "l"(uint64_t{ 8 } << 16 | (shared(b) & 0x3ffff) >> 4)
                 : "memory");
    y[threadIdx.x] = d[0];
}

// Thirds of 2 x 32 floats leave through one buffer, and the first 32 are then tripled.
KERNEL stored_thirds(const float *x, float *y, int mistake)
{
    __shared__ alignas(16) float out[32];
    for (int turn = 0; turn < 2; turn++) {
        out[threadIdx.x] = x[32 * turn + threadIdx.x] / 3;
        if (mistake != 1)
            PTX("fence.proxy.async.shared::cta;");
        __syncthreads();
        if (threadIdx.x == 0) {
            PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128; cp.async.bulk.commit_group;",
                "l"(y + 32 * turn), "r"(shared(out)));
            if (mistake != 2)
                PTX("cp.async.bulk.wait_group.read 0;");
            if (mistake != 3 && turn == 1)
                PTX("cp.async.bulk.wait_group 0;");
        }
        __syncthreads();
    }
    y[threadIdx.x] *= 3;
}

KERNEL reduced(const float *x, float *y)
{
    __shared__ alignas(16) float part[32];
    part[threadIdx.x] = x[32 * blockIdx.x + threadIdx.x];
    PTX("fence.proxy.async;");
    __syncthreads();
    if (threadIdx.x == 0)
        PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [%0], [%1], 128;"
            "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
            "l"(y), "r"(shared(part)));
}

// Each block takes a third of its 32 floats, and gives out those of the next in its cluster.
KERNEL rotated(const float *x, float *y, int mistake)
{
    __shared__ float own[32];
    const int block = blockIdx.y * gridDim.x + blockIdx.x;
    int size;
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
    own[threadIdx.x] = x[32 * block + threadIdx.x] / 3;
    if (mistake == 1)
        PTX("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
    else
        cluster_sync();
    float *next;
    asm("mapa.u64 %0, %1, %2;"
        : "=l"(next)
        : "l"(own), "r"(mistake == 3 ? size : (cluster_rank() + 1) % size));
    y[32 * block + threadIdx.x] = next[threadIdx.x];
    if (mistake != 2)
        cluster_sync();
}

// Two blocks send each other 32 numbers in three ways, and count in the first's memory.
KERNEL __cluster_dims__(2) exchanged(const int *x, int *y, int mistake)
{
    __shared__ alignas(16) int own[32], stored[32], copied[32], added[32], count;
    __shared__ uint64_t full;
    const int lane = threadIdx.x, other = cluster_rank() ^ 1;
    own[lane] = x[32 * blockIdx.x + lane], added[lane] = 1000;
    if (lane == 0)
        init(&full, 1), expect(&full, 4 * 128), count = 0;
    PTX("fence.proxy.async;");
    cluster_sync();
    const uint32_t theirs = in_block(shared(&full), other);
    PTX("st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];",
        "r"(in_block(shared(&stored[31 - lane]), other)), "r"(own[lane]), "r"(theirs));
    PTX("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.s32 [%0], %1, [%2];",
        "r"(in_block(shared(&added[lane]), other)), "r"(lane), "r"(theirs));
    if (lane == 0) {
        PTX("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 128, [%2];",
            "r"(in_block(shared(copied), other)), "r"(shared(own)), "r"(theirs));
        PTX("cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.s32 [%0], "
            "[%1], 128, [%2];",
            "r"(in_block(shared(added), other)), "r"(shared(own)), "r"(theirs));
    }
    if (mistake == 2)
        PTX("red.relaxed.cta.shared::cluster.add.s32 [%0], 1;", "r"(in_block(shared(&count), 0)));
    else
        PTX("red.relaxed.cluster.shared::cluster.add.s32 [%0], 1;", "r"(in_block(shared(&count), 0)));
    if (mistake != 1)
        wait(&full, 0);
    cluster_sync();
    y += 128 * blockIdx.x + lane;
    y[0] = stored[lane], y[32] = copied[lane], y[64] = added[lane], y[96] = count;
}

struct Maps {
    int row;
    Map from;
};

// Each of two blocks loads 4 x 32 floats for both. The second stores all 8 rows, doubled.
KERNEL __cluster_dims__(2) multicast(const __grid_constant__ Maps maps, const Map *to)
{
    __shared__ alignas(1024) float tile[8][32];
    __shared__ uint64_t full;
    if (threadIdx.x == 0)
        init(&full, 1), expect(&full, sizeof tile);
    PTX("fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
    if (threadIdx.x == 0)
        PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
            "[%0], [%1, {0, %2}], [%3], %4;",
            "r"(shared(tile[4 * cluster_rank()])), "l"(&maps.from), "r"(maps.row + 4 * cluster_rank()),
            "r"(shared(&full)), "h"(uint16_t{ 3 }));
    wait(&full, 0);
    for (int row = 0; row < 8; row++)
        tile[row][threadIdx.x] *= 2;
    PTX("fence.proxy.async;");
    cluster_sync();
    if (threadIdx.x == 0 && cluster_rank() == 1)
        PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, 0}], [%1]; "
            "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
            "l"(to), "r"(shared(tile)));
}

// Stores 8 x 32 ones from a tile that starts `row` rows into a pattern of the swizzle.
__device__ void store_ones(const Map *map, int row)
{
    __shared__ alignas(1024) float tile[16][32];
    for (auto &line : tile)
        line[threadIdx.x] = 1;
    PTX("fence.proxy.async;");
    __syncthreads();
    if (threadIdx.x == 0)
        PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, 0}], [%1]; "
            "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
            "l"(map), "r"(shared(tile[row])));
}

KERNEL ones(const __grid_constant__ Map map, int row)
{
    store_ones(&map, row);
}

KERNEL ones_by_copied_map(const Map map, int row)
{
    store_ones(&map, row);
}

#define SPECIAL(name)                                                                                        \
    ({                                                                                                       \
        int value;                                                                                           \
        asm("mov.u32 %0, %%" name ";" : "=r"(value));                                                        \
        value;                                                                                               \
    })

KERNEL whereabouts(int *y)
{
    __shared__ uint64_t barrier;
    int named, pending, is_explicit;
    init(&barrier, 7);
    asm("getctarank.shared::cluster.u32 %0, %1;"
        : "=r"(named)
        : "r"(in_block(shared(&barrier), SPECIAL("cluster_nctarank") - 1)));
    asm volatile("{ .reg .b64 state; mbarrier.arrive.noComplete.shared.b64 state, [%1], 2; "
                 "mbarrier.pending_count.b64 %0, state; }"
                 : "=r"(pending)
                 : "r"(shared(&barrier))
                 : "memory");
    asm("{ .reg .pred p; mov.pred p, %%is_explicit_cluster; selp.s32 %0, 1, 0, p; }" : "=r"(is_explicit));
    const int facts[] = { SPECIAL("clusterid.x"),
                          SPECIAL("clusterid.y"),
                          SPECIAL("nclusterid.x"),
                          SPECIAL("cluster_ctaid.x"),
                          SPECIAL("cluster_ctaid.y"),
                          SPECIAL("cluster_nctaid.y"),
                          cluster_rank(),
                          named,
                          pending,
                          is_explicit,
                          (int)__isShared(__cluster_map_shared_rank(&barrier, 1)) };
    for (int i = 0; i < 11; i++)
        y[11 * (blockIdx.y * gridDim.x + blockIdx.x) + i] = facts[i];
}

// Copies a row that an undecidable comparison chooses, or in the second block only if that holds.
KERNEL chosen(const float *x, float *y)
{
    __shared__ alignas(16) float row[32];
    __shared__ uint64_t full;
    row[threadIdx.x] = 0;
    if (threadIdx.x == 0)
        init(&full, 1);
    PTX("fence.proxy.async;");
    __syncthreads();
    if (threadIdx.x == 0) {
        const float sine = sinf(x[0]), cosine = cosf(x[0]);
        const bool is_above = sine * sine + cosine * cosine > 1, copies = blockIdx.x == 0 || !is_above;
        expect(&full, 128 * copies);
        if (copies)
            fetch(row, x + (blockIdx.x == 0 && is_above ? 32 : 0), 128, &full);
    }
    wait(&full, 0);
    y[32 * blockIdx.x + threadIdx.x] = row[threadIdx.x];
}

KERNEL timed(const float *x, float *y, int mistake)
{
    const long long start = clock64();
    y[0] = x[0];
    if (clock64() - start > 100)
        PTX("nanosleep.u32 20;");
    if (mistake && clock64() - start > 100)
        y[0] = 0;
}
