// The BLAS formulas, for one thread each unless they say otherwise. They are written to be plain and cheap to
// emulate, and never run on a GPU, which has the real library.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

// The values are cuBLAS's.
enum Operation { AS_IT_IS, TRANSPOSED };
enum Triangle { LOWER, UPPER };
enum Diagonal { STORED, UNIT };
enum Side { LEFT, RIGHT };

enum { WARP = 32 };
constexpr unsigned ALL_LANES = ~0U;

template <class T> struct Scalar {
    const T *on_device;
    T value; // if that is null

    __device__ T get() const
    {
        return on_device ? *on_device : value;
    }
};

template <class T> struct Vector {
    T *first;
    long long step;

    __device__ T &operator[](long long i) const
    {
        return first[i * step];
    }
};

// A negative increment starts from the far end.
template <class T> __device__ Vector<T> vector(T *start, int n, int increment)
{
    return { increment < 0 ? start - (n - 1LL) * increment : start, increment };
}

template <class T> struct Matrix {
    T *first;
    long long down, across;

    __device__ T &operator()(int i, int j) const
    {
        return first[i * down + j * across];
    }
    __device__ Vector<T> row(int i) const
    {
        return { first + i * down, across };
    }
    __device__ Vector<T> column(int j) const
    {
        return { first + j * across, down };
    }
};

template <class T> __device__ Matrix<T> matrix(T *start, int leading, bool is_transposed = false)
{
    return { start, is_transposed ? leading : 1, is_transposed ? 1 : leading };
}

template <class T> struct SymmetricRow {
    Matrix<const T> lower;
    int i;

    __device__ T operator[](int j) const
    {
        return lower(i < j ? j : i, i < j ? i : j);
    }
};

__device__ inline long long thread_number()
{
    return (long long)blockIdx.x * blockDim.x + threadIdx.x;
}

// The element of a batch of m by n matrices that is this thread's.
struct Element {
    int i, j;
    long long batch;

    __device__ Element(int m, int n)
        : i(thread_number() % m), j(thread_number() / m % n), batch(thread_number() / m / n)
    {
    }
};

// The sum of x[i] y[i], in runs of `shortest_run` terms or the root of n, so that its error grows slowly.
template <class Sum, class X, class Y> __device__ Sum inner_product(X x, Y y, int n, int shortest_run = 8)
{
    int run = shortest_run;
    while ((long long)run * run < n)
        run *= 2;
    Sum total = 0;
#pragma unroll 1
    for (int i = 0; i < n;) {
        const int end = n - i < run ? n : i + run;
        Sum part = 0;
#pragma unroll 1
        for (; i < end; i++)
            part += Sum(x[i]) * Sum(y[i]);
        total += part;
    }
    return total;
}

template <class T> __device__ T times(T factor, const T &x)
{
    return factor == 0 ? 0 : factor * x;
}

// c = alpha x.y + beta c. What has a factor of zero is not read.
template <class Sum, class X, class Y, class C>
__device__ void update(C &c, Sum alpha, X x, Y y, int n, Sum beta, int shortest_run = 8)
{
    const Sum product = alpha == 0 ? 0 : alpha * inner_product<Sum>(x, y, n, shortest_run);
    c = C(beta == 0 ? product : product + beta * Sum(c));
}

// cuBLAS adds up a matrix product's terms in order, unless there are very many.
enum { MATRIX_RUN = 1024 };

template <class Sum, class In, class Out>
__device__ __noinline__ void multiply(int i, int j, Operation transa, Operation transb, int k, Sum alpha,
                                      const In *A, int lda, const In *B, int ldb, Sum beta, Out *C, int ldc)
{
    update(matrix(C, ldc)(i, j), alpha, matrix(A, lda, transa != AS_IT_IS).row(i),
           matrix(B, ldb, transb != AS_IT_IS).column(j), k, beta, MATRIX_RUN);
}

// What follows is for a block of one warp.

template <class T> __device__ void give(T *result, T value)
{
    __syncwarp(); // it may lie among the operands
    if (threadIdx.x == 0)
        *result = value;
}

// Every 32nd element, from this lane's on.
template <class T> __device__ Vector<T> lane_share(Vector<T> x)
{
    return { &x[threadIdx.x], x.step * WARP };
}

__device__ inline int lane_count(int n)
{
    return n / WARP + (threadIdx.x < n % WARP);
}

template <class T> __device__ T warp_sum(T value)
{
#pragma unroll 1
    for (int distance = WARP / 2; distance; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

// Of the lanes' shares. cuBLAS spreads a long sum over the whole GPU, which one warp matches only in doubles.
template <class X, class Y> __device__ double long_product(X x, Y y, int n)
{
    return warp_sum(inner_product<double>(x, y, lane_count(n)));
}

template <class T> struct Magnitudes {
    Vector<const T> x;
    T scale;

    __device__ T operator[](int i) const
    {
        return scale * fabs(x[i]);
    }
};

struct Ones {
    __device__ int operator[](int) const
    {
        return 1;
    }
};

// Of the first element whose magnitude, times `sign`, is the greatest. NaNs are passed over, and give 0 if
// there is nothing else.
template <class T> __device__ int index_of_extreme(Vector<const T> x, int n, T sign)
{
    T best = 0;
    int index = -1;
    const auto consider = [&](T value, int at) {
        if (at >= 0 && value == value && (index < 0 || value > best || (value == best && at < index))) {
            best = value;
            index = at;
        }
    };
#pragma unroll 1
    for (long long i = threadIdx.x; i < n; i += WARP)
        consider(sign * fabs(x[i]), (int)i);
#pragma unroll 1
    for (int distance = WARP / 2; distance; distance /= 2)
        consider(__shfl_xor_sync(ALL_LANES, best, distance), __shfl_xor_sync(ALL_LANES, index, distance));
    return index < 0 ? 0 : index;
}

// Scaling by a power of two is exact, and keeps the largest square, and 2^31 of them, among the normal
// numbers.
template <class T> __device__ T norm(Vector<const T> x, int n)
{
    constexpr T large = sizeof(T) == sizeof(float) ? 0x1p40 : 0x1p400,
                shift = sizeof(T) == sizeof(float) ? 0x1p88 : 0x1p600;
    const Vector<const T> own = lane_share(x);
    const int count = lane_count(n);
    T largest = 0;
#pragma unroll 1
    for (int i = 0; i < count; i++)
        largest = fmax(largest, fabs(own[i]));
    const bool is_large = __any_sync(ALL_LANES, largest > large),
               is_small = __all_sync(ALL_LANES, largest < 1 / large);
    const Magnitudes<T> scaled = { own, is_large ? 1 / shift : is_small ? shift : 1 };
    return sqrt(long_product(scaled, scaled, n)) * (is_large ? shift : is_small ? 1 / shift : 1);
}

// A triangular matrix and a vector. An upper one is turned end to end, which makes it a lower one.
template <class T> struct Triangular {
    Matrix<const T> lower;
    Vector<T> x;
    int n;
    bool is_unit;

    __device__ Triangular(Triangle uplo, bool is_transposed, Diagonal diag, int n, const T *A, int lda,
                          Vector<T> b)
        : lower(matrix(A, lda, is_transposed)), x(b), n(n), is_unit(diag == UNIT)
    {
        if ((uplo == UPPER) != is_transposed) {
            lower = { &lower(n - 1, n - 1), -lower.down, -lower.across };
            x = { &x[n - 1], -x.step };
        }
    }

    __device__ T left_of_diagonal(int i) const
    {
        return warp_sum(inner_product<T>(lane_share(lower.row(i)), lane_share(x), lane_count(i)));
    }

    __device__ void multiply() const
    {
        for (int i = n - 1; i >= 0; i--) {
            const T sum = left_of_diagonal(i);
            __syncwarp();
            if (threadIdx.x == 0)
                x[i] = sum + (is_unit ? x[i] : lower(i, i) * x[i]);
        }
    }

    __device__ void solve(T alpha) const
    {
        for (int i = 0; i < n; i++) {
            const T sum = alpha == 0 ? 0 : left_of_diagonal(i);
            if (threadIdx.x == 0)
                x[i] = alpha == 0 ? 0 : (alpha * x[i] - sum) / (is_unit ? 1 : lower(i, i));
            __syncwarp();
        }
    }
};
