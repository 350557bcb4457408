// Each block makes one tensor copy that a row of a table describes, through a map that it builds.
// test_copies.py draws the rows.
#include <cstdint>

constexpr int TILE_WORDS = 2048, TENSOR_WORDS = 4096;

struct Row {
    int operation; // a load, a store, or one of the reductions below
    int rank, type, swizzle, fill, tile_offset, bytes;
    int size[5], box[5], step[5], start[5], stride[4];
    int unused;
};

#define REPLACE(field, width, operands, ...)                                                                 \
    asm volatile("tensormap.replace.tile." field ".shared::cta.b1024." width " [%0], " operands              \
                 ";" ::"r"(map),                                                                             \
                 __VA_ARGS__                                                                                 \
                 : "memory")

template <int AXIS> __device__ void describe_axis(uint32_t map, const Row &row)
{
    REPLACE("global_dim", "b32", "%1, %2", "n"(AXIS), "r"(row.size[AXIS]));
    REPLACE("box_dim", "b32", "%1, %2", "n"(AXIS), "r"(row.box[AXIS]));
    REPLACE("element_stride", "b32", "%1, %2", "n"(AXIS), "r"(row.step[AXIS]));
    if constexpr (AXIS < 4) {
        REPLACE("global_stride", "b64", "%1, %2", "n"(AXIS), "l"((uint64_t)row.stride[AXIS]));
        if (AXIS + 1 < row.rank)
            describe_axis<AXIS + 1>(map, row);
    }
}

// These fields take only constants.
template <int VALUE> __device__ void describe_modes(uint32_t map, const Row &row)
{
    if (row.type == VALUE)
        REPLACE("elemtype", "b32", "%1", "n"(VALUE));
    if constexpr (VALUE < 4)
        if (row.swizzle == VALUE)
            REPLACE("swizzle_mode", "b32", "%1", "n"(VALUE));
    if constexpr (VALUE < 2)
        if (row.fill == VALUE)
            REPLACE("fill_mode", "b32", "%1", "n"(VALUE));
    if constexpr (VALUE < 12)
        describe_modes<VALUE + 1>(map, row);
}

#define COPY(text)                                                                                           \
    asm volatile(text ::"r"(tile), "l"(map), "r"(filled), "r"(row.start[0]), "r"(row.start[1]),              \
                 "r"(row.start[2]), "r"(row.start[3]), "r"(row.start[4])                                     \
                 : "memory")
#define LOAD_OR_STORE(axes, start)                                                                           \
    if (row.rank == axes && row.operation == 0)                                                              \
        COPY("cp.async.bulk.tensor." #axes                                                                   \
             "d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {" start "}], [%2];");        \
    if (row.rank == axes && row.operation == 1)                                                              \
    COPY("cp.async.bulk.tensor." #axes "d.global.shared::cta.bulk_group [%1, {" start "}], [%0];")
#define REDUCE(number, name)                                                                                 \
    if (row.operation == number)                                                                             \
    COPY("cp.reduce.async.bulk.tensor.2d.global.shared::cta." name ".tile.bulk_group [%1, {%3, %4}], [%0];")

__device__ void copy(const Row &row, uint32_t tile, const void *map, uint32_t filled)
{
    LOAD_OR_STORE(1, "%3");
    LOAD_OR_STORE(2, "%3, %4");
    LOAD_OR_STORE(3, "%3, %4, %5");
    LOAD_OR_STORE(4, "%3, %4, %5, %6");
    LOAD_OR_STORE(5, "%3, %4, %5, %6, %7");
    REDUCE(2, "add");
    REDUCE(3, "min");
    REDUCE(4, "max");
    REDUCE(5, "inc");
    REDUCE(6, "dec");
    REDUCE(7, "and");
    REDUCE(8, "or");
    REDUCE(9, "xor");
}

// It gives up in the end, so that a wrong count of bytes shows as a result.
__device__ bool has_filled(uint32_t filled)
{
    uint32_t done = 0;
    for (int tries = 0; tries < 100000 && !done; tries++)
        asm volatile(
            "{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
            : "=r"(done)
            : "r"(filled)
            : "memory");
    return done;
}

extern "C" __global__ void boxes(const Row *rows, uint32_t *tensors, uint32_t *tiles, uint32_t *maps,
                                 int *completed)
{
    __shared__ alignas(1024) uint32_t staged[TILE_WORDS];
    __shared__ alignas(128) uint32_t draft[32];
    __shared__ uint64_t barrier;
    const Row &row = rows[blockIdx.x];
    const uint32_t map = __cvta_generic_to_shared(draft), filled = __cvta_generic_to_shared(&barrier);
    tiles += blockIdx.x * TILE_WORDS;
    maps += blockIdx.x * 32;
    for (int word = threadIdx.x; word < TILE_WORDS; word += 32)
        staged[word] = tiles[word];
    draft[threadIdx.x] = 0;
    __syncwarp();
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(filled) : "memory");
        REPLACE("global_address", "b64", "%1", "l"(tensors + blockIdx.x * TENSOR_WORDS));
        REPLACE("rank", "b32", "%1", "r"(row.rank - 1));
        describe_axis<0>(map, row);
        describe_modes<0>(map, row);
    }
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncwarp();
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
                 "[%0], [%1], 128;"
                 "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(maps),
                 "r"(map)
                 : "memory");
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(filled), "r"(row.bytes)
                     : "memory");
        copy(row, __cvta_generic_to_shared(staged) + row.tile_offset, maps, filled);
        asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
        completed[blockIdx.x] = has_filled(filled);
    }
    __syncwarp();
    for (int word = threadIdx.x; word < TILE_WORDS; word += 32)
        tiles[word] = staged[word];
}
