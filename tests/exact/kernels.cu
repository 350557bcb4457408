// Kernels for test_exact.py, in one file so that they compile once.
#include <cuda_fp16.h>

#define KERNEL extern "C" __global__ void
#define I (blockIdx.x * blockDim.x + threadIdx.x)

// Row r of y is the sum of x[k] / 3 * (1 + threadIdx.x), compensated in a way of its own.
KERNEL compensated(const float *x, float *y, int n)
{
    __shared__ float kept[32], lost[32];
    const float weight = 1 + I;
    float kahan = 0, c = 0, knuth = 0, e = 0, neumaier = 0, d = 0, dot = 0, f = 0;
    kept[I] = lost[I] = 0;
    for (int k = 0; k < n; k++) {
        const float third = x[k] / 3, term = third * weight;

        const float corrected = term - c, t = kahan + corrected;
        c = (t - kahan) - corrected;
        kahan = t;

        const float addend = term + e, s = knuth + addend, part = s - knuth;
        e = (knuth - (s - part)) + (addend - part);
        knuth = s;

        const float next = term + d, u = neumaier + next;
        d = fabsf(neumaier) >= fabsf(next) ? (neumaier - u) + next : (next - u) + neumaier;
        neumaier = u;

        const float v = fmaf(third, weight, -term) + term - f, w = dot + v;
        f = (w - dot) - v;
        dot = w;

        const float before = kept[I], step = term - lost[I];
        kept[I] += step;
        lost[I] = (kept[I] - before) - step;
    }
    const float totals[] = { kahan, knuth + e, neumaier + d, dot, kept[I] };
    for (int row = 0; row < 5; row++)
        y[row * blockDim.x + I] = totals[row];
}

KERNEL argmax(const float *x, int *winner, float *share)
{
    const float score = expf(x[I]) / 3;
    float top = score;
    for (int step = 16; step > 0; step /= 2)
        top = fmaxf(top, __shfl_xor_sync(0xffffffffu, top, step));
    winner[I] = score == top;
    share[I] = score - top;
}

// What constant data makes of a scaled integer, of two kinds of deviation and of a quotient by one.
KERNEL constant_data(const float *x, float *y, float *quotient)
{
    float mean = 0, running = 0, squares = 0, welford = 0;
    for (int k = 0; k < 7; k++) {
        const float step = x[0] / 3 - running;
        running += step / (k + 1);
        welford += step * (x[0] / 3 - running);
        mean += x[0] / 7;
    }
    for (int k = 0; k < 7; k++)
        squares = fmaf(x[0] - mean, x[0] - mean, squares);
    y[0] = (int)(mean / fmaxf(mean, 0) * 127);
    y[1] = sqrtf(squares);
    y[2] = sqrtf(welford);
    quotient[0] = 1 / (x[0] - mean); // pole
}

// Zero, but only provably so where x is a multiple of 3.
__device__ float nearly_zero(float x)
{
    return x / 3 * 3 - x;
}

KERNEL tie(const float *x, float *chosen, float *stored, float *after, float *relu)
{
    float value = 1;
    if (nearly_zero(x[I]) > 0) {
        value = 2;
        stored[I] = 5;
    }
    chosen[I] = value;
    after[I] = x[I] / 7;
    relu[I] = fmaxf(nearly_zero(x[I]), 0);
}

KERNEL tied_index(const float *x, float *counts, float *after, int *votes)
{
    atomicAdd(&counts[(int)(1 + nearly_zero(x[I]))], 1);
    after[I] = x[I] / 7;
    votes[I] = __syncthreads_count(nearly_zero(x[I]) > 0);
}

KERNEL bit_trick(const float *x, float *y)
{
    y[I] = __int_as_float(__float_as_int(x[I] / 3) + (1 << 23)); // integer use
}

KERNEL tickets(int *counter, int *ticket, float *y)
{
    ticket[I] = atomicAdd(counter, 1);
    y[I] = I / 3.0f;
}

KERNEL running_total(float *total, float *before)
{
    int *word = (int *)total, old = *word, assumed;
    do {
        assumed = old;
        old = atomicCAS(word, assumed, __float_as_int(__int_as_float(assumed) + I / 3.0f));
    } while (assumed != old);
    before[I] = __int_as_float(old);
}

KERNEL racy(float *u, float *y)
{
    if (I < 2)
        u[0] = 1 + I;
    y[I] = u[I] / 3;
}

KERNEL quantise(const float *x, float *y)
{
    const float shifted = x[I] / 3 + 12582912.0f; // large constant
    y[I] = shifted - 12582912.0f;
}

KERNEL smooth(const float *u, float *v, int n)
{
    v[I] = 0.3f * u[(I + n - 1) % n] + 0.39f * u[I] + 0.3f * u[(I + 1) % n];
}

KERNEL absorb(const double *big, const double *small, double *y)
{
    y[I] = (big[I] / 3 + small[I]) - big[I] / 3;
}

KERNEL specials(const float *x, float *y)
{
    y[I] = expf(x[I] - x[I ^ 1]);
}

KERNEL functions(const float *x, double *y)
{
    const float a = x[I];
    float sine, cosine, whole;
    int exponent;
    sincosf(a, &sine, &cosine);
    const float fraction = modff(a * 5, &whole), mantissa = frexpf(a / 3, &exponent);
    const double values[] = { __expf(a),
                              log1p((double)a),
                              powf(a, 1.5f),
                              erff(a),
                              tgammaf(a),
                              sine,
                              cosine,
                              fraction,
                              whole,
                              ldexpf(mantissa, exponent),
                              atan2f(a, -2),
                              (double)llroundf(a * 9),
                              __half2float(hlog(__float2half(a))),
                              __high2float(h2exp(__floats2half2_rn(1, a))) };
    for (int row = 0; row < 14; row++)
        y[row * blockDim.x + I] = values[row];
}

// The user's own functions, which are named like the library's but are no true functions.
extern "C" __device__ float fast_exp(float x)
{
    return 1 + x;
}

__device__ __half hdiv(__half a, __half b)
{
    return a * b;
}

KERNEL namesakes(const float *x, float *y)
{
    y[I] = fast_exp(x[I]) + (float)hdiv(x[I], 2.0f);
}
