// Math functions as compilers leave them in PTX. Each kernel takes x and y, and writes rows of 64.

template <class T> __device__ void many(const T *xs, const T *ys, T *out)
{
    const T x = xs[threadIdx.x], y = ys[threadIdx.x];
    T sine, cosine;
    sincos(x * T(1e6), &sine, &cosine);
    const T rows[] = {
        exp(x),
        log(y),
        tanh(x),
        erf(x),
        sin(x),
        cos(y),
        pow(y, x),
        sine,
        cosine, // one reduction, by the slow path
        1 + exp(-x),
        y - exp(x * y),
        T(0.5) * log(y + 1), // fused with the kernel's own operations
        tanh(fabs(x + y)),
        y > 1 ? exp(x + 1) : 0,
        pow(x, T(3)),
        pow(y, T(2.5)) + 1,
        pow(T(10000), x),
        pow(y, 1 / y),
        1 + tanh(8 * x), // saturated
        exp(fmin(x, T(2))),
        x > 3 ? 1 : tanh(9 * x), // clamps that are the kernel's
        T(exp(double(x) + y)),
        T(log(double(y))),
        log(T(threadIdx.x + 1)),
        expm1(x),
        log1p(y),
        log2(y),
        erfc(x),
        atan2(x, y),
        tan(x),
        sinh(x),
    };
#pragma unroll
    for (unsigned row = 0; row < sizeof rows / sizeof(T); row++)
        out[64 * row + threadIdx.x] = rows[row];
}

#define KERNEL(name, T) extern "C" __global__ void name(const T *xs, const T *ys, T *out)
#define SINGLE(name, formula)                                                                                \
    KERNEL(name, float)                                                                                      \
    {                                                                                                        \
        const float x = xs[threadIdx.x];                                                                     \
        out[threadIdx.x] = formula;                                                                          \
    }

KERNEL(many_f32, float)
{
    many(xs, ys, out);
}
KERNEL(many_f64, double)
{
    many(xs, ys, out);
}

__device__ __noinline__ float nested(float x, int depth)
{
    return depth ? tanhf(nested(x, depth - 1)) + x : x;
}

SINGLE(saturating, 1 + tanhf(x))
SINGLE(bessel, j0f(x))
SINGLE(unused, gridDim.x > 1 ? j0f(x) : expf(x))
SINGLE(halved, 0.5f * logf(x))
SINGLE(of_index, x + logf((int)threadIdx.x + 1) * log2f((int)(blockIdx.x + threadIdx.x) + 2))
SINGLE(recursive, nested(x, threadIdx.x % 3 + 1))
SINGLE(taylor, 1 + x * (1 + x * (0.5f + x * (1.0f / 6))))
