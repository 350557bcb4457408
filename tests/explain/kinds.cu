// Kernels that are easily misjudged, marked as in data/examples/twins.cu. One with no mark is sound.
#include <mma.h>

#define EACH(k, n) for (int k = 0; k < (n); k++)
#define T threadIdx.x

// The first error is the product's, and most of it the sum's.
// launch: --grid 1 --block 1 --arg 'in:rand:f32:40000:uniform(0,1)' --arg out:f32:1
__global__ void one_long_sum(const float *x, float *y)
{
    float sum = 0;
    EACH(k, 40000)
    {
        const float term = x[k] * x[k] * 1.1f;
        sum += term; // accumulation
    }
    *y = sqrtf(sum);
}

// It passes near zero again and again, which is no cancellation.
// launch: --grid 1 --block 32 --arg in:rand:f32:20000x32 --arg out:f32:32
__global__ void signed_sum(const float *x, float *y)
{
    float sum = 0;
    EACH(k, 20000)
    sum += x[32 * k + T]; // accumulation
    y[T] = sum;
}

// No one step cancels much.
// launch: --grid 1 --block 32 --arg 'in:rand:f32:32:uniform(-12,-8)' --arg out:f32:32
__global__ void alternating_series(const float *x, float *y)
{
    float term = 1, sum = 1;
    EACH(k, 60)
    {
        term *= x[T] / (k + 1);
        sum += term; // cancellation
    }
    y[T] = sum;
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:32:uniform(0.001,0.002)' --arg out:f32:32
__global__ void drifting_phase(const float *x, float *y)
{
    float phase = 0;
    EACH(k, 8000)
    phase += x[T]; // accumulation
    y[T] = sinf(phase);
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:32:uniform(1e-4,1e-3)' --arg out:f32:32
__global__ void log_near_one(const float *x, float *y)
{
    const float near_one = 1 + x[T];
    y[T] = logf(near_one); // cancellation
}

template <class Number> __device__ __noinline__ Number gap(Number a, Number b)
{
    return a - b; // cancellation, from in_helper
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:32:uniform(1e4,1e5)' --arg out:f32:32
__global__ void in_helper(const float *x, float *y)
{
    y[T] = gap(sqrtf(x[T] + 1), sqrtf(x[T]));
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:32:uniform(1.0001,1.001)' --arg out:f32:32
__global__ void needs_fusion(const float *x, float *y)
{
    const float excess = x[T] * x[T] - 1; // contraction
    y[T] = excess * x[T] + excess;
}

// The inlined logf hides the sine's error from a trace.
// launch: --grid 1 --block 32 --arg 'in:rand:f32:32:uniform(1000,9000)' --arg out:f32:32
__global__ void hidden_approximation(const float *x, float *y)
{
    const float sine = __sinf(x[T]); // approximation
    y[T] = logf(sine + 3);
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:32:uniform(1e38,3e38)' --arg out:f32:32
__global__ void huge_divisor(const float *x, float *y)
{
    y[T] = __fdividef(5e37f, x[T]); // approximation
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:32:uniform(-2.46,-2.45)' --arg out:f32:32
__global__ void weak_function(const float *x, float *y)
{
    y[T] = lgammaf(x[T]); // approximation
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:32:uniform(1e-26,1e-25)' --arg out:f32:32
__global__ void guarded_length(const float *x, float *y)
{
    const float square = x[T] * x[T]; // underflow
    y[T] = square > 0 ? x[T] * rsqrtf(square) : 0;
}

// launch: --grid 1 --block 32 --arg 'in:rand:f64:32:uniform(1e-180,1e-170)' --arg out:f64:32
__global__ void below_double(const double *x, double *y)
{
    const double square = x[T] * x[T]; // underflow
    y[T] = sqrt(square + square);
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:32:uniform(1e20,1e21)' --arg out:f32:32
__global__ void infinity_becomes_zero(const float *x, float *y)
{
    const float norm = x[T] * x[T] + 1; // overflow
    y[T] = x[T] / norm;
}

// launch: --grid 1 --block 64 --arg out:f32:64
__global__ void whole_part(float *y)
{
    const float scaled = (T + 1) * 10 * 0.7f;
    y[T] = 2 * floorf(scaled); // branch-flip
}

// launch: --grid 4 --block 64 --arg 'in:rand:f32:256:uniform(0,1)' --arg out:f32:1
__global__ void swap_loop(const float *x, float *y)
{
    const float term = blockIdx.x + T == 0 ? 3e7f : x[blockIdx.x * blockDim.x + T];
    for (int seen = 0, assumed = 1; seen != assumed;) {
        assumed = seen;
        const int sum = __float_as_int(__int_as_float(assumed) + term);
        seen = atomicCAS((int *)y, assumed, sum); // atomic-order
    }
}

// Rows that are nearly alike lose their leading bits to the first pivot, however many rounds follow.
// launch: --grid 1 --block 32 --arg 'inout:rand:f32:32x32:uniform(0,1)'
__global__ void eliminate(float *m)
{
    __shared__ float a[32][32];
    for (int row = 0; row < 32; row++)
        a[row][T] = row == T ? 4100 : 4096 + (int)(64 * m[32 * row + T]) / 1024.f;
    for (int pivot = 0; pivot < 31; pivot++) {
        __syncthreads();
        const float factor = a[T][pivot] / a[pivot][pivot];
        for (int column = pivot + 1; T > pivot && column < 32; column++)
            a[T][column] -= factor * a[pivot][column]; // cancellation
    }
    for (int column = max(T, 1); T > 0 && column < 32; column++)
        m[32 * T + column] = a[T][column];
}

// Equal terms give one result in any order.
// launch: --grid 16 --block 256 --arg out:f32:1
__global__ void equal_atomics(float *y)
{
    atomicAdd(y, 0.1f); // accumulation
}

// launch: --grid 1 --block 32 --arg 'in:rand:f64:32:uniform(1,2)' --arg out:f64:32
__global__ void float_temporary(const double *x, double *y)
{
    const float narrow = x[T]; // truncation
    y[T] = expf((narrow * 1.7f + 3) / 10);
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:16x32:uniform(0,9)' --arg out:f32:32
__global__ void integer_in_memory(const float *x, float *y)
{
    __shared__ int sums[32];
    sums[T] = 0;
    EACH(k, 16)
    {
        sums[T] += x[32 * k + T]; // truncation
        __syncthreads();
    }
    y[T] = sums[T];
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:16x32:uniform(0,9)' --arg out:f32:32
__global__ void unsigned_in_memory(const float *x, float *y)
{
    __shared__ unsigned long long sums[32];
    sums[T] = 0;
    EACH(k, 16)
    {
        sums[T] += x[32 * k + T]; // truncation
        __syncthreads();
    }
    y[T] = sums[T];
}

// launch: --grid 1 --block 32 --arg 'in:rand:f16:256:uniform(0,1)' --arg out:f16:256
__global__ void half_fragment(const half *x, half *y)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, row_major> b;
    fragment<accumulator, 16, 16, 16, half> c;
    fill_fragment(c, 0);
    load_matrix_sync(a, x, 16);
    load_matrix_sync(b, x, 16);
    EACH(k, 300)
    mma_sync(c, a, b, c); // accumulation
    store_matrix_sync(y, c, 16, mem_row_major);
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:128:uniform(0,1)' --arg out:f32:256
__global__ void floats_as_tf32(const float *x, float *y)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 8, precision::tf32, row_major> a;
    fragment<matrix_b, 16, 16, 8, precision::tf32, row_major> b;
    fragment<accumulator, 16, 16, 8, float> c;
    fill_fragment(c, 0);
    load_matrix_sync(a, x, 8);
    load_matrix_sync(b, x, 16);
    mma_sync(c, a, b, c); // truncation
    store_matrix_sync(y, c, 16, mem_row_major);
}

// launch: --grid 1 --block 32 --arg 'inout:rand:f32:256:uniform(-100,100)'
__global__ void quantise_in_place(float *x)
{
    for (int i = T; i < 256; i += blockDim.x)
        x[i] = (int)(x[i] * 0.7f) / 0.7f;
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:32:uniform(0.25,0.5)' --arg out:f32:32
__global__ void wrapped_phase(const float *x, float *y)
{
    float phase = 0;
    EACH(k, 8)
    {
        phase += x[T];
        phase -= (int)phase;
    }
    y[T] = phase + 1;
}

// launch: --grid 1 --block 256 --arg in:rand:f32:64x256 --arg in:rand:f32:64 --arg out:f32:256
__global__ void signed_average(const float *score, const float *value, float *y)
{
    float sum = 0, weights = 0;
    EACH(k, 64)
    {
        const float weight = __expf(score[256 * k + T]);
        weights += weight;
        sum += weight * value[k];
    }
    y[T] = __fdividef(sum, weights);
}

// Its intermediate infinity does no harm.
// launch: --grid 1 --block 64 --arg 'in:rand:f32:64:uniform(-200,200)' --arg out:f32:64
__global__ void saturating_sigmoid(const float *x, float *y)
{
    y[T] = 1 + 1 / (1 + expf(-x[T]));
}

// The kernels from here on have tests of their own.

__global__ void squares(const float *x, float *y)
{
    y[T] = x[T] * x[T];
}

__global__ void less_one(float *y)
{
    y[T] -= 1;
}

__global__ void sine(const float *x, float *y)
{
    y[T] = 2 + sinf(x[T]);
}

__global__ void two_fusions(const float *x, float *y)
{
    const float doubled = x[T] * 4 + x[32 + T];
    y[T] = doubled * x[T] + 0.3f;
}
