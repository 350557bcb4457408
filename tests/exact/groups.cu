// Reductions and scans of cooperative groups and CUB, over values that no float holds. Blocks have 128
// threads.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

namespace cg = cooperative_groups;

enum { THREADS = 128 };

template <typename T, typename Group>
__device__ void reduce_and_scan(const Group &group, const float *x, double *y)
{
    const T own = T(x[threadIdx.x]) / 3;
    y += threadIdx.x;
    y[0 * THREADS] = cg::reduce(group, own, cg::plus<T>());
    y[1 * THREADS] = cg::reduce(group, own, cg::greater<T>());
    y[2 * THREADS] = cg::reduce(group, own, cg::less<T>());
    y[3 * THREADS] = cg::inclusive_scan(group, own);
    y[4 * THREADS] = cg::exclusive_scan(group, own);
}

template <typename T, int SIZE> __device__ void tile(const float *x, double *y)
{
    reduce_and_scan<T>(cg::tiled_partition<SIZE>(cg::this_thread_block()), x, y);
}

// Every third lane stays out.
template <typename T> __device__ void coalesced(const float *x, double *y)
{
    if (threadIdx.x % 3 == 0)
        return;
    reduce_and_scan<T>(cg::coalesced_threads(), x, y);
}

template <typename Reduce, typename T, typename... Count>
__device__ void reduce_all_ways(typename Reduce::TempStorage &storage, T own, double *y, bool leads,
                                Count... count)
{
    const T sum = Reduce(storage).Sum(own, count...);
    __syncthreads();
    const T most = Reduce(storage).Reduce(own, cuda::maximum<>(), count...);
    __syncthreads();
    const T least = Reduce(storage).Reduce(own, cuda::minimum<>(), count...);
    if (leads) {
        y[0] = sum;
        y[1] = most;
        y[2] = least;
    }
}

// The first `count` threads of each group have a value.
template <typename T, int SIZE> __device__ void warp_reduce(const float *x, double *y, int count)
{
    using Reduce = cub::WarpReduce<T, SIZE>;
    using Pairs = cub::WarpReduce<cub::KeyValuePair<int, T>, SIZE>;
    __shared__ typename Reduce::TempStorage storage[THREADS / SIZE];
    __shared__ typename Pairs::TempStorage pairs[THREADS / SIZE];
    const int group = threadIdx.x / SIZE, rank = threadIdx.x % SIZE;
    const T own = T(x[threadIdx.x]) / 3;
    reduce_all_ways<Reduce>(storage[group], own, y + 4 * group, rank == 0, count);
    const int best = Pairs(pairs[group]).Reduce({ rank, own }, cub::ArgMax(), count).key;
    if (rank == 0)
        y[4 * group + 3] = best;
}

template <typename T, cub::BlockReduceAlgorithm ALGORITHM>
__device__ void block_reduce(const float *x, double *y, int count)
{
    using Reduce = cub::BlockReduce<T, THREADS, ALGORITHM>;
    using Pairs = cub::BlockReduce<cub::KeyValuePair<int, T>, THREADS, ALGORITHM>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ typename Pairs::TempStorage pairs;
    const T own = T(x[threadIdx.x]) / 3;
    reduce_all_ways<Reduce>(storage, own, y, threadIdx.x == 0, count);
    const int best = Pairs(pairs).Reduce({ (int)threadIdx.x, own }, cub::ArgMax(), count).key;
    if (threadIdx.x == 0)
        y[3] = best;
}

template <typename Scan, typename T>
__device__ void scan_all_ways(typename Scan::TempStorage &storage, T own, double *y)
{
    T inclusive, exclusive, most, total;
    Scan(storage).InclusiveSum(own, inclusive);
    __syncthreads();
    Scan(storage).ExclusiveSum(own, exclusive, total);
    __syncthreads();
    Scan(storage).InclusiveScan(own, most, cuda::maximum<>());
    y += threadIdx.x;
    y[0 * THREADS] = inclusive;
    y[1 * THREADS] = exclusive;
    y[2 * THREADS] = total;
    y[3 * THREADS] = most;
}

template <typename T, int SIZE> __device__ void warp_scan(const float *x, double *y)
{
    using Scan = cub::WarpScan<T, SIZE>;
    __shared__ typename Scan::TempStorage storage[THREADS / SIZE];
    scan_all_ways<Scan>(storage[threadIdx.x / SIZE], T(x[threadIdx.x]) / 3, y);
}

template <typename T, cub::BlockScanAlgorithm ALGORITHM> __device__ void block_scan(const float *x, double *y)
{
    using Scan = cub::BlockScan<T, THREADS, ALGORITHM>;
    __shared__ typename Scan::TempStorage storage;
    scan_all_ways<Scan>(storage, T(x[threadIdx.x]) / 3, y);
}

// All in one file, since these headers take long to compile. Each kernel is named for its line.
#define KERNEL(line) extern "C" __global__ void collective_##line(const float *x, double *y, int count)
#define KERNEL_AT(line) KERNEL(line)
#define CASE(...)                                                                                            \
    KERNEL_AT(__LINE__)                                                                                      \
    {                                                                                                        \
        __VA_ARGS__;                                                                                         \
    }

CASE(tile<float, 8>(x, y))
CASE(tile<double, 32>(x, y))
CASE(tile<float, 64>(x, y))
CASE(tile<double, 128>(x, y))
CASE(coalesced<float>(x, y))
CASE(coalesced<double>(x, y))
CASE(warp_reduce<float, 32>(x, y, count))
CASE(warp_reduce<double, 8>(x, y, count))
CASE(block_reduce<float, cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>(x, y, count))
CASE(block_reduce<double, cub::BLOCK_REDUCE_RAKING>(x, y, count))
CASE(block_reduce<float, cub::BLOCK_REDUCE_WARP_REDUCTIONS>(x, y, count))
CASE(warp_scan<float, 8>(x, y))
CASE(warp_scan<double, 32>(x, y))
CASE(block_scan<float, cub::BLOCK_SCAN_RAKING>(x, y))
CASE(block_scan<double, cub::BLOCK_SCAN_RAKING_MEMOIZE>(x, y))
CASE(block_scan<float, cub::BLOCK_SCAN_WARP_SCANS>(x, y))
