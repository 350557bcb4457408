// Choices that no enclosure decides. twin(x) is x on paper, and is not known to be.
__device__ float twin(float x)
{
    return x / 3 * 3;
}

#define KERNEL(name) __global__ void name(const float *in, float *out)
#define AGREES(name)                                                                                         \
    __device__ void name##_body(float x, float t, const float *in, float *out);                              \
    KERNEL(name)                                                                                             \
    {                                                                                                        \
        name##_body(in[threadIdx.x], twin(in[threadIdx.x]), in, out + threadIdx.x);                          \
    }                                                                                                        \
    __device__ void name##_body(float x, float t, const float *in, float *out)

// Each of these gives x.
AGREES(selected)
{
    *out = t > x ? t : x;
}
AGREES(relu)
{
    *out = x + (t - x > 0 ? t - x : 0.01f * (t - x));
}
AGREES(masked_by_truth)
{
    *out = x + (t > x) * (t - x);
}
AGREES(upwind)
{
    *out = x + (t - x) * (t > x ? in[0] : in[1]);
}
AGREES(upwind_by_index)
{
    *out = x + (t - x) * in[t > x ? threadIdx.x : 31 - threadIdx.x];
}
AGREES(signs)
{
    *out = x + 0.5f * (copysignf(1, t - x) + ((t > x) - (t < x))) * fminf(fabsf(t - x), 1);
}
AGREES(piecewise)
{
    *out = t < x ? expf(t - x) * x : t > x ? x * coshf(t - x) : sqrtf(t * t);
}
AGREES(either_store)
{
    if (t > x) {
        out[0] = t * t / x;
        return;
    }
    out[0] = x;
}
AGREES(clamped_in_place)
{
    *out = t;
    __syncthreads();
    if (*out > x)
        *out = x;
}
AGREES(looped)
{
    float y = x;
    if (t > x)
        for (int i = 0; i < in[0] + 40; i++)
            y = twin(y);
    *out = y;
}

__device__ __noinline__ float larger(float a, float b)
{
    if (a > b)
        return a;
    return b;
}
AGREES(called)
{
    *out = t > x ? larger(t, x) : larger(x, twin(t));
}

// Forty choices, one within another on both sides, so that there are 2^40 paths.
AGREES(nested)
{
    float y = x;
    if (t > x) {
#pragma unroll
        for (int i = 0; i < 40; i++)
            if (twin(y) > x)
                y = logf(expf(y)) / 2 + x / 2;
            else
                y = sqrtf(y * x) / 2 + x / 2;
    }
    *out = y;
}

AGREES(sorted)
{
    __shared__ float keys[32][5];
    float *own = keys[threadIdx.x];
    const int count = in[0] > 0 ? 5 : 4;
    for (int i = 0; i < count; i++)
        own[i] = i % 2 ? x / (2 + i) * (2 + i) : i == 2 ? x + 1 : twin(t);
    for (int i = 1; i < count; i++)
        for (int j = 0; j < count - i; j++)
            if (own[j] > own[j + 1]) {
                const float kept = own[j];
                own[j] = own[j + 1];
                own[j + 1] = kept;
            }
    *out = own[2];
}

AGREES(peak)
{
    const float a = t - x, b = x - t;
    *out = x + (a * b <= 0 ? 0 : 2 * (a * b) / (a + b));
}

AGREES(interpolated)
{
    const float place = t / x * (1 + threadIdx.x % 30), part = place - floorf(place);
    const int below = floorf(place);
    *out = (in[below] * (1 - part) + in[below + 1] * part) - in[1 + threadIdx.x % 30] + x;
}

AGREES(entropy)
{
    const float p = expf(x - 1e9f) / x;
    *out = x - (p > 0 ? p * logf(p) : 0);
}
AGREES(entropy_in_bits)
{
    const float p = expf(x - 1e9f) * x;
    float h = x;
    if (p > 0)
        h = fmaf(-p, log2f(p), h);
    *out = h;
}

// Roots of what is zero on paper. A root doubles the bits that a proof needs.
#define ROOT(name) AGREES(name)
ROOT(positive)
{
    const float d = t - x;
    *out = x + (d > 0 ? sqrtf(d) : 0);
}
ROOT(not_negative)
{
    const float d = t - x;
    *out = d >= 0 ? x + sqrtf(d) : x;
}
ROOT(zero_first)
{
    const float d = t - x;
    *out = 0 < d ? x + d * sqrtf(d) : x;
}
ROOT(left_early)
{
    const float d = t - x;
    if (d < 0) {
        *out = x;
        return;
    }
    *out = x - sqrtf(d);
}
ROOT(raised_to_zero)
{
    float d = t - x;
    if (d < 0)
        d = 0;
    *out = x + sqrtf(d);
}
ROOT(by_maximum)
{
    *out = x + sqrtf(9.81f * fmaxf(t - x, 0));
}
ROOT(scaled)
{
    const float h = t - x;
    *out = x + (h <= 0 ? 0 : sqrtf(9.81f * h));
}
ROOT(of_the_opposite)
{
    const float d = t - x;
    *out = x + (d < 0 ? sqrtf(-2 * d) : 0);
}
ROOT(taken_first)
{
    const float d = t - x, root = sqrtf(d);
    __syncthreads();
    *out = x + (d > 0 ? root : 0);
}
ROOT(of_squares)
{
    const float a = t - x, b = twin(t) - x;
    *out = x + sqrtf(a * a + b * b);
}
ROOT(raised_by_another)
{
    __shared__ float depths[32];
    float h = t - x;
    if (h < 0)
        h = 0;
    depths[threadIdx.x] = h;
    __syncthreads();
    *out = x + sqrtf(9.81f * depths[31 - threadIdx.x]);
}

// Each of these gives zero.
#define CLEARS(name) AGREES(name)
CLEARS(cleared_otherwise)
{
    if (t > x)
        *out = t - x;
    else
        *out = 0;
}
CLEARS(cleared_first)
{
    *out = 0;
    __syncthreads();
    if (t > x)
        *out = t - x;
}
CLEARS(cut_off)
{
    if (t >= x) {
        *out = 0;
        return;
    }
    *out = (x - t) * (x - t);
}
CLEARS(root_alone)
{
    const float d = t - x;
    *out = d > 0 ? sqrtf(d) : 0;
}

// In these the sides differ.
#define DIFFERS(name) AGREES(name)
DIFFERS(step)
{
    *out = t > x ? 1 : 2;
}
DIFFERS(small_step)
{
    *out = t > x ? x : x * (1 + 0x1p-23f);
}
DIFFERS(sign_of_zero)
{
    *out = 1 / (t > x ? 0.0f : -0.0f);
}
DIFFERS(one_sided_store)
{
    if (t > x)
        *out = t - x;
}
DIFFERS(tie_and_choice)
{
    *out = rintf(t / x / 2) + (t > x);
}
DIFFERS(unguarded_mean)
{
    const float a = t - x, b = twin(t) - t;
    *out = x + 2 * (a * b) / (a + b);
}
DIFFERS(misguarded_mean)
{
    const float a = t - x, b = twin(t) - t;
    *out = x + (a * b > 0 ? 2 * (a * b) / (a - b) : 0);
}
DIFFERS(cleared_or_not)
{
    if (t > x)
        *out = t;
    else
        *out = 0;
}
DIFFERS(cleared_on_one_side)
{
    if (t > x)
        *out = 0;
    __syncthreads();
    if (twin(t) > x)
        *out = t - x;
}
DIFFERS(unguarded_root)
{
    *out = x + sqrtf(t - x);
}
DIFFERS(root_on_the_wrong_side)
{
    const float d = t - x;
    *out = x + (d <= 0 ? sqrtf(d) : 0);
}
DIFFERS(root_of_another)
{
    const float d = t - x;
    *out = x + (d > 0 ? sqrtf(twin(t) - x) : 0);
}
DIFFERS(root_scaled_across)
{
    const float d = t - x;
    *out = x + (d > 0 ? sqrtf(-2 * d) : 0);
}
DIFFERS(root_or_step)
{
    const float d = t - x;
    *out = x + (d >= 0 ? sqrtf(d) : 0x1p-20f);
}
DIFFERS(root_lowered_to_zero)
{
    float d = t - x;
    if (d > 0)
        d = 0;
    *out = x + sqrtf(d);
}
DIFFERS(root_of_minimum)
{
    *out = x + sqrtf(fminf(t - x, 1));
}
DIFFERS(root_of_negated_maximum)
{
    *out = x + sqrtf(-fmaxf(t - x, 0));
}
DIFFERS(root_of_difference)
{
    *out = x + sqrtf(fabsf(t - x) - fabsf(twin(t) - x));
}
DIFFERS(root_of_less_a_square)
{
    const float a = t - x, b = twin(t) - x;
    *out = x + sqrtf(fmaf(-b, b, a * a));
}
DIFFERS(root_of_squares_apart)
{
    const float a = t - x, b = twin(t) - x;
    *out = x + sqrtf(a * a - b * b);
}
DIFFERS(root_of_signed_zero)
{
    const float d = -(t - x);
    *out = d >= 0 ? copysignf(1, sqrtf(d)) : 1;
}

// The masked values vanish, but not their logarithms.
KERNEL(cross_entropy)
{
    const float x = in[threadIdx.x], p = expf(x - 1e9f);
    out[threadIdx.x] = p > 0 ? p * logf(p) + logf(p) * x : 0;
}

KERNEL(many_ties)
{
    float total = 0;
    for (int i = 0; i < in[0]; i++)
        total += rintf(twin(in[i + 1]));
    out[threadIdx.x] = total;
}

KERNEL(one_maybe)
{
    if (threadIdx.x == 3 ? twin(in[3]) > in[3] : in[threadIdx.x] > 0)
        out[threadIdx.x] = in[0];
}

KERNEL(one_of_two)
{
    out[threadIdx.x] = 1;
    __syncthreads();
    if (!threadIdx.x)
        out[twin(in[0]) > in[0] ? 5 : 9] = 2;
}

// Thread 0 would leave the zero that is there, and thread 1 would not.
__global__ void index_of_a_tie(const float *in, int *out)
{
    const int own = threadIdx.x ^ (in[0] > 1.5f);
    if (own < 2 && twin(in[own]) > in[own])
        *out = own;
}

// Quantisers, of values that are ties on paper.
__device__ float level(const float *in, int i)
{
    return in[i] / 7 * 7;
}
__global__ void to_nearest(const float *in, int *out)
{
    out[threadIdx.x] = __float2int_rn(level(in, threadIdx.x));
}
__global__ void by_cast(const float *in, int *out)
{
    out[threadIdx.x] = (int)(level(in, threadIdx.x) + 0.5f);
}
__global__ void clamped(const float *in, signed char *out)
{
    out[threadIdx.x] = max(-127, min(127, (int)roundf(level(in, threadIdx.x))));
}
__global__ void packed(const float *in, unsigned *out)
{
    unsigned word = 0;
    for (int i = 0; i < 4; i++)
        word |= (__float2int_rn(level(in, 4 * threadIdx.x + i)) & 0xff) << 8 * i;
    out[threadIdx.x] = word;
}
KERNEL(scaled_back)
{
    out[threadIdx.x] = fminf(floorf(level(in, threadIdx.x) + 0.5f), 100) / 3;
}
KERNEL(staged)
{
    __shared__ signed char levels[32];
    levels[threadIdx.x] = rintf(level(in, threadIdx.x));
    __syncthreads();
    out[31 - threadIdx.x] = levels[31 - threadIdx.x] / 3.0f;
}
__global__ void clamped_by_branches(const float *in, int *out)
{
    const int whole = __float2int_rn(level(in, threadIdx.x));
    out[threadIdx.x] = whole > 11 ? 11 + whole / (int)in[0] % (int)in[2] : whole;
}
KERNEL(summed)
{
    float total = rintf(threadIdx.x % 16 ? in[threadIdx.x] : level(in, threadIdx.x));
    for (int distance = 16; distance; distance /= 2)
        total += __shfl_xor_sync(~0u, total, distance);
    out[threadIdx.x] = total;
}
KERNEL(wrapped)
{
    out[threadIdx.x] = 8 + fmodf(level(in, threadIdx.x), threadIdx.x % 2 ? 0.5f : -0.25f);
}
// Floats lose the small term, so the result is neither neighbour.
KERNEL(absorbed)
{
    out[threadIdx.x] = rintf((level(in, threadIdx.x) + 0x1p30f) - 0x1p30f);
}
KERNEL(wrapped_late)
{
    out[threadIdx.x] = 8 + fmodf((level(in, threadIdx.x) + 0x1p30f) - 0x1p30f + 0.125f, 0.375f);
}

// MUSCL for Burgers' equation, with Godunov's flux.
__device__ float minmod(float a, float b)
{
    return a * b <= 0 ? 0 : fabsf(a) < fabsf(b) ? a : b;
}
__device__ float maxmod(float a, float b)
{
    return a * b <= 0 ? 0 : fabsf(a) > fabsf(b) ? a : b;
}
__device__ float slope(float a, float b, int limiter)
{
    if (limiter == 0)
        return minmod(a, b);
    if (limiter == 1)
        return maxmod(minmod(2 * a, b), minmod(a, 2 * b));
    if (limiter == 2)
        return (copysignf(0.5f, a) + copysignf(0.5f, b)) *
               fminf(fabsf(a + b) / 2, 2 * fminf(fabsf(a), fabsf(b)));
    return a * b > 0 ? 2 * a * b / (a + b) : 0;
}
__device__ float flux(float l, float r)
{
    if (l > r)
        return (l + r > 0 ? l * l : r * r) / 2;
    return l > 0 ? l * l / 2 : r < 0 ? r * r / 2 : 0;
}
__global__ void muscl(const float *u, float *v, int limiter)
{
    const int n = gridDim.x * blockDim.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    const float a = u[(i + n - 2) % n], b = u[(i + n - 1) % n], c = u[i], d = u[(i + 1) % n],
                e = u[(i + 2) % n];
    const float sb = slope(b - a, c - b, limiter), sc = slope(c - b, d - c, limiter),
                sd = slope(d - c, e - d, limiter);
    v[i] = c - (flux(c + sc / 2, d - sd / 2) - flux(b + sb / 2, c - sc / 2)) / 5;
}

// Shallow water with Rusanov's flux. A cell holds the depth and the discharge.
__device__ float celerity(float h, int guard)
{
    return guard == 0 ? h > 0 ? sqrtf(8 * h) : 0 : sqrtf(8 * h);
}
__device__ float velocity(float2 cell)
{
    return cell.x > 0x1p-20f ? cell.y / cell.x : 0;
}
__device__ float2 rusanov(float2 l, float2 r, int guard)
{
    const float ul = velocity(l), ur = velocity(r);
    const float speed = fmaxf(fabsf(ul) + celerity(l.x, guard), fabsf(ur) + celerity(r.x, guard));
    return make_float2((l.x * ul + r.x * ur - speed * (r.x - l.x)) / 2,
                       (l.y * ul + 4 * l.x * l.x + r.y * ur + 4 * r.x * r.x - speed * (r.y - l.y)) / 2);
}
__global__ void dam_break(const float2 *u, float2 *v, int guard)
{
    const int n = gridDim.x * blockDim.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    const float2 in = rusanov(u[max(i - 1, 0)], u[i], guard),
                 out = rusanov(u[i], u[min(i + 1, n - 1)], guard);
    float h = u[i].x - (out.x - in.x) / 32;
    if (guard == 1 && h < 0)
        h = 0;
    v[i] = make_float2(h, u[i].y - (out.y - in.y) / 32);
}
