// For each cause, a faulty kernel and its repaired form, whose name ends in _mended. Both take the options
// after "launch:", and a comment on the line that explain blames names the cause:
//
//     fpverify explain twins.cu --kernel slope --grid 1 --block 64 --arg in:rand:f32:64 --arg out:f32:64

__device__ int thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// launch: --grid 1 --block 64 --arg in:rand:f32:64 --arg out:f32:64
__global__ void slope(const float *x, float *y)
{
    const int i = threadIdx.x;
    y[i] = x[i + 1] - x[i]; // out-of-bounds
}

__global__ void slope_mended(const float *x, float *y)
{
    const int i = threadIdx.x;
    y[i] = i + 1 < blockDim.x ? x[i + 1] - x[i] : 0;
}

// launch: --grid 1 --block 64 --arg in:rand:f32:64 --arg out:f32:64
__global__ void mirror(const float *x, float *y)
{
    __shared__ float staged[64];
    staged[threadIdx.x] = x[threadIdx.x]; // race
    y[threadIdx.x] = staged[63 - threadIdx.x];
}

__global__ void mirror_mended(const float *x, float *y)
{
    __shared__ float staged[64];
    staged[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    y[threadIdx.x] = staged[63 - threadIdx.x];
}

// launch: --grid 1 --block 64 --arg u=inout:rand:f32:64 --arg use:u
__global__ void doubled(const float *__restrict__ x, float *__restrict__ y)
{
    y[threadIdx.x] = 2 * x[threadIdx.x]; // aliasing
}

__global__ void doubled_mended(const float *x, float *y)
{
    y[threadIdx.x] = 2 * x[threadIdx.x];
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:256:uniform(0,1)' --arg out:f32:32
__global__ void column_sums(const float *x, float *y)
{
    __shared__ float sums[32];
    for (int row = 0; row < 8; row++)
        sums[threadIdx.x] += x[32 * row + threadIdx.x]; // uninitialised
    y[threadIdx.x] = sums[threadIdx.x];
}

__global__ void column_sums_mended(const float *x, float *y)
{
    __shared__ float sums[32];
    sums[threadIdx.x] = 0;
    for (int row = 0; row < 8; row++)
        sums[threadIdx.x] += x[32 * row + threadIdx.x];
    y[threadIdx.x] = sums[threadIdx.x];
}

// launch: --grid 1 --block 20 --arg 'in:rand:f32:20:uniform(0,1)' --arg out:f32:1
__global__ void warp_sum(const float *x, float *y)
{
    float sum = x[threadIdx.x];
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, step); // warp-mask
    if (threadIdx.x == 0)
        *y = sum;
}

__global__ void warp_sum_mended(const float *x, float *y)
{
    float sum = x[threadIdx.x];
    for (int step = 16; step > 0; step /= 2) {
        const float other = __shfl_down_sync(0xffffffff, sum, step);
        sum += threadIdx.x + step < blockDim.x ? other : 0;
    }
    if (threadIdx.x == 0)
        *y = sum;
}

// launch: --grid 2 --block 32 --arg in:rand:f32:100 --arg out:f32:100 --arg i32:100
__global__ void halve(const float *x, float *y, int n) // unwritten
{
    if (thread_number() < n)
        y[thread_number()] = x[thread_number()] / 2;
}

__global__ void halve_mended(const float *x, float *y, int n)
{
    for (int i = thread_number(); i < n; i += gridDim.x * blockDim.x)
        y[i] = x[i] / 2;
}

// Heat in a ring, for a time of 60. The steps must be no longer than 0.5.
// launch: --grid 1 --block 64 --arg 'inout:rand:f32:64:uniform(300,301)'
__global__ void ring(float *t)
{
    const int i = threadIdx.x;
    for (int step = 0; step < 100; step++) {
        const float flow = t[(i + 63) % 64] - 2 * t[i] + t[(i + 1) % 64];
        __syncthreads();
        t[i] += 0.6f * flow; // instability
        __syncthreads();
    }
}

__global__ void ring_mended(float *t)
{
    const int i = threadIdx.x;
    for (int step = 0; step < 150; step++) {
        const float flow = t[(i + 63) % 64] - 2 * t[i] + t[(i + 1) % 64];
        __syncthreads();
        t[i] += 0.4f * flow;
        __syncthreads();
    }
}

// launch: --grid 1 --block 64 --arg 'in:rand:f32:64:uniform(0,120)' --arg out:f32:64
__global__ void softplus(const float *x, float *y)
{
    const float grown = expf(x[threadIdx.x]); // overflow
    y[threadIdx.x] = log1pf(grown);
}

__global__ void softplus_mended(const float *x, float *y)
{
    const float v = x[threadIdx.x];
    y[threadIdx.x] = fmaxf(v, 0) + log1pf(expf(-fabsf(v)));
}

// launch: --grid 1 --block 32 --arg 'in:rand:f32:64x32:uniform(0.01,0.2)' --arg out:f32:32
__global__ void log_likelihood(const float *chance, float *y)
{
    float product = 1;
    for (int k = 0; k < 64; k++)
        product *= chance[32 * k + threadIdx.x]; // underflow
    y[threadIdx.x] = logf(product);
}

__global__ void log_likelihood_mended(const float *chance, float *y)
{
    float sum = 0;
    for (int k = 0; k < 64; k++)
        sum += logf(chance[32 * k + threadIdx.x]);
    y[threadIdx.x] = sum;
}

// launch: --grid 1 --block 64 --arg 'in:rand:f32:64:uniform(-0.5,0.9)' --arg out:f32:64
__global__ void entropy(const float *x, float *y)
{
    const float p = fmaxf(x[threadIdx.x], 0), surprise = -logf(p);
    y[threadIdx.x] = p * surprise; // invalid
}

__global__ void entropy_mended(const float *x, float *y)
{
    const float p = fmaxf(x[threadIdx.x], 0);
    y[threadIdx.x] = p > 0 ? -p * logf(p) : 0;
}

// launch: --grid 1 --block 1024 --arg 'in:rand:f32:1024:uniform(0,1)' --arg out:f32:1
__global__ void total_charge(const float *charge, float *total)
{
    const float part = threadIdx.x == 0 ? 3e7f : charge[threadIdx.x];
    atomicAdd(total, part); // atomic-order
}

__global__ void total_charge_mended(const float *charge, float *total)
{
    __shared__ double sum;
    if (threadIdx.x == 0)
        sum = 3e7f;
    __syncthreads();
    if (threadIdx.x > 0)
        atomicAdd(&sum, charge[threadIdx.x]);
    __syncthreads();
    if (threadIdx.x == 0)
        *total = sum;
}

// The imaginary part of z times its conjugate, which is zero.
// launch: --grid 1 --block 64 --arg in:rand:f32:64x2 --arg out:f32:64
__device__ float2 conjugate(const float2 *z)
{
    const volatile float *parts = &z->x;
    return make_float2(parts[0], -parts[1]);
}

__global__ void self_product(const float2 *z, float *imaginary)
{
    const float2 a = z[threadIdx.x], b = conjugate(z + threadIdx.x);
    imaginary[threadIdx.x] = a.x * b.y + a.y * b.x; // contraction
}

__global__ void self_product_mended(const float2 *z, float *imaginary)
{
    const float2 a = z[threadIdx.x], b = conjugate(z + threadIdx.x);
    imaginary[threadIdx.x] = __fmul_rn(a.x, b.y) + __fmul_rn(a.y, b.x);
}

// launch: --grid 1 --block 64 --arg 'in:rand:f32:64:uniform(1,2)' --arg out:i32:64
__global__ void count_steps(const float *step, int *steps)
{
    const float dt = step[threadIdx.x];
    int count = 0;
    for (float t = 0; t < 100 * dt; t += dt) // branch-flip
        count++;
    steps[threadIdx.x] = count;
}

__global__ void count_steps_mended(const float *step, int *steps)
{
    const float dt = step[threadIdx.x];
    int count = 0;
    while (count * dt < 99.5f * dt)
        count++;
    steps[threadIdx.x] = count;
}

// The small root of x^2 + b x + 1.
// launch: --grid 1 --block 64 --arg 'in:rand:f32:64:uniform(100,200)' --arg out:f32:64
__global__ void small_root(const float *b, float *x)
{
    const float p = b[threadIdx.x], root = sqrtf(p * p - 4);
    const float twice = root - p; // cancellation
    x[threadIdx.x] = twice / 2;
}

__global__ void small_root_mended(const float *b, float *x)
{
    const float p = b[threadIdx.x], root = sqrtf(p * p - 4);
    x[threadIdx.x] = -2 / (root + p);
}

// launch: --grid 1 --block 8 --arg 'in:rand:f32:8:uniform(0.001,0.002)' --arg out:f32:8
__global__ void elapsed(const float *tick, float *time)
{
    float sum = 0;
    for (int k = 0; k < 5000; k++)
        sum += tick[threadIdx.x]; // accumulation
    time[threadIdx.x] = sum;
}

__global__ void elapsed_mended(const float *tick, float *time)
{
    float sum = 0, lost = 0;
    for (int k = 0; k < 5000; k++) {
        const float term = tick[threadIdx.x] - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    time[threadIdx.x] = sum;
}

// launch: --grid 1 --block 64 --arg 'in:rand:f32:64:uniform(0.999,1.001)' --arg out:f32:64
__global__ void log_return(const float *ratio, float *percent)
{
    const float gain = __logf(ratio[threadIdx.x]); // approximation
    percent[threadIdx.x] = 100 * gain;
}

__global__ void log_return_mended(const float *ratio, float *percent)
{
    percent[threadIdx.x] = 100 * logf(ratio[threadIdx.x]);
}

// launch: --grid 1 --block 64 --arg 'in:rand:f64:65:uniform(1e6,1.00001e6)' --arg out:f32:64
__global__ void intervals(const double *stamp, float *gap)
{
    const float start = stamp[threadIdx.x], end = stamp[threadIdx.x + 1]; // truncation
    gap[threadIdx.x] = end - start;
}

__global__ void intervals_mended(const double *stamp, float *gap)
{
    gap[threadIdx.x] = stamp[threadIdx.x + 1] - stamp[threadIdx.x];
}
