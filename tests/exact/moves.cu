// Each kernel carries x[i] / 3, which no float holds, to y[i] in a way of its own. One warp runs it.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#define KERNEL(name) extern "C" __global__ void name(const float *x, double *y)
#define I threadIdx.x
#define ALL 0xffffffffu

KERNEL(vectors_of_doubles)
{
    __shared__ double2 from[32], to[32];
    from[I] = make_double2(1, x[I] / 3.0);
    __syncthreads();
    to[I ^ 1] = from[I];
    __syncthreads();
    y[I] = to[I ^ 1].y;
}

KERNEL(single_bytes)
{
    __shared__ char bytes[32 * 9];
    double third = x[I] / 3.0, copy;
    memcpy(bytes + 9 * I, &third, sizeof third);
    memcpy(&copy, bytes + 9 * I, sizeof copy);
    y[I] = copy;
}

KERNEL(words_of_doubles)
{
    __shared__ int low[32], high[32];
    const double third = -x[I] / 3.0;
    low[I] = __double2loint(third);
    high[I] = __double2hiint(third) ^ 0x80000000;
    y[I] = __hiloint2double(high[I], low[I]);
}

KERNEL(shuffles)
{
    const double there = __shfl_xor_sync(ALL, x[I] / 3.0, 5);
    const __half narrow = __shfl_xor_sync(ALL, __double2half(there), 4);
    y[I] = __shfl_xor_sync(ALL, __half2float(narrow), 1);
}

KERNEL(packed_halves)
{
    const __half2 pair = __floats2half2_rn(x[I], 7) / __floats2half2_rn(6, 3);
    const __half2 swapped = __lowhigh2highlow(__hneg2(pair + pair));
    y[I] = __hisinf(swapped.y) || __hisnan(swapped.y) ? 0 : -__high2float(swapped);
}

KERNEL(shifted_bfloats)
{
    const __nv_bfloat162 pair = __floats2bfloat162_rn(x[I] / 6, x[I] / 6);
    unsigned word;
    memcpy(&word, &pair, sizeof word);
    const unsigned turned = __byte_perm(word, 0, 0x1032);
    y[I] = __uint_as_float(turned << 16) + __uint_as_float(turned & 0xffff0000u);
}

KERNEL(sign_masks)
{
    const unsigned bits = __float_as_uint(x[I] / 3);
    const float joined = __uint_as_float((bits & 0x7fffffffu) | (bits & 0x80000000u));
    y[I] = signbit(x[I] / 3.0) ? -fabsf(joined) : copysignf(joined, 1.0f / (bits >> 31 ? -3 : 3));
}

KERNEL(exchange)
{
    __shared__ float slot[32];
    slot[I] = x[I] / 3;
    y[I] = atomicExch(&slot[I], 1.0f);
}

__device__ void add_by_swapping(double *total, double term)
{
    unsigned long long *word = (unsigned long long *)total, old = *word, assumed;
    do {
        assumed = old;
        old = atomicCAS(word, assumed, __double_as_longlong(term + __longlong_as_double(assumed)));
    } while (assumed != old);
}

KERNEL(swap_loop)
{
    for (int k = 0; k < 32; k++)
        add_by_swapping(&y[k], x[k] / 96.0);
}

KERNEL(float_atomics)
{
    __shared__ __half2 totals[32];
    totals[I] = __floats2half2_rn(0, 0);
    __syncthreads();
    for (int k = 0; k < 32; k++)
        atomicAdd(&totals[k], __floats2half2_rn(1, x[k] / 96));
    __syncthreads();
    atomicAdd(&y[I], (double)__high2float(totals[I]));
}

// Every candidate rounds to the same float, and only the exact values tell them apart.
__device__ float candidate(float x)
{
    return x / 3 - fabsf(x) * 0x1p-40f * (I ^ 9);
}

KERNEL(maximum_through_integers)
{
    __shared__ float top[32];
    top[I] = -INFINITY;
    __syncthreads();
    for (int k = 0; k < 32; k++) {
        const float value = candidate(x[k]);
        if (__float_as_int(value) >= 0)
            atomicMax((int *)&top[k], __float_as_int(value));
        else
            atomicMin((unsigned *)&top[k], __float_as_uint(value));
    }
    __syncthreads();
    y[I] = top[I];
}

__device__ int ordered(int bits)
{
    return bits >= 0 ? bits : bits ^ 0x7fffffff;
}

KERNEL(maximum_through_ordered_integers)
{
    for (int k = 0; k < 32; k++) {
        const int top = __reduce_max_sync(ALL, ordered(__float_as_int(candidate(x[k]))));
        if (I == 0)
            y[k] = __int_as_float(ordered(top));
    }
}

KERNEL(maximum_with_its_index)
{
    __shared__ unsigned long long top[32];
    top[I] = 0;
    __syncthreads();
    for (int k = 0; k < 32; k++) {
        const unsigned bits = __float_as_uint(candidate(x[k]));
        atomicMax(&top[k], (unsigned long long)(bits ^ (-(bits >> 31) | 0x80000000u)) << 32 | I);
    }
    __syncthreads();
    const unsigned key = top[I] >> 32, index = top[I];
    y[I] = __uint_as_float(key >> 31 ? key ^ 0x80000000u : ~key) * (index - 8);
}

KERNEL(minimum_of_doubles)
{
    long long bits = __double_as_longlong(x[I] / 3.0), other = __double_as_longlong(x[I] / 3.0 + 0x1p-80);
    bits = min(other >= 0 ? other : other ^ LLONG_MAX, bits >= 0 ? bits : bits ^ LLONG_MAX);
    y[I] = __longlong_as_double(bits >= 0 ? bits : bits ^ LLONG_MAX);
}

KERNEL(swap_loop_that_reloads)
{
    for (int k = 0; k < 32; k++) {
        unsigned long long *word = (unsigned long long *)&y[k], old;
        do
            old = *(volatile unsigned long long *)word;
        while (atomicCAS(word, old, __double_as_longlong(__longlong_as_double(old) + x[k] / 96.0)) != old);
    }
}

__device__ __noinline__ float halve(float value, int times)
{
    return times ? halve(value / 4, times - 1) + value / 4 * 0 + halve(value / 4, times - 1) : value;
}

KERNEL(stack_and_recursion)
{
    float table[8];
    for (int k = 0; k < 8; k++)
        table[k] = halve(x[I] * (1 << k) / 3, k % 4);
    y[I] = table[I % 4];
}

KERNEL(asynchronous_copy)
{
    __shared__ double staged[32];
    y[I] = x[I] / 6.0;
    __pipeline_memcpy_async(&staged[I], &y[I], sizeof(double));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    y[I] = 2 * staged[I];
}

template <typename Word> __device__ void swap_by_xor(Word &a, Word &b)
{
    a ^= b;
    b ^= a;
    a ^= b;
}

// The partners are inexact, exact, zero, the value's negative and the value itself.
__device__ float partner_of(float third)
{
    return I % 8 == 0   ? 2
           : I % 8 == 1 ? 0
           : I % 8 == 2 ? -third
           : I % 8 == 3 ? third
           : I % 8 == 4 ? 0.7f
                        : third / 7;
}

KERNEL(three_xors)
{
    unsigned a = __float_as_uint(x[I] / 6), b = __float_as_uint(partner_of(x[I] / 6));
    swap_by_xor(a, b);
    y[I] = 2 * __uint_as_float(b) + (__uint_as_float(a) > partner_of(x[I] / 6) + 1);
}

KERNEL(three_xors_of_doubles_in_memory)
{
    __shared__ double from[32], to[32];
    from[I] = x[I] / 3.0;
    to[I] = partner_of(x[I] / 3);
    swap_by_xor(*(volatile long long *)&to[I], *(volatile long long *)&from[I]);
    y[I] = to[I];
}

KERNEL(three_xors_of_halves)
{
    unsigned short a = __half_as_ushort(__float2half(x[I] / 3)), b = __half_as_ushort(__float2half(x[I] / 7));
    swap_by_xor(a, b);
    y[I] = __half2float(__ushort_as_half(b));
}

KERNEL(xor_across_lanes)
{
    const unsigned own = __float_as_uint(x[I ^ 1] / 3), both = own ^ __shfl_xor_sync(ALL, own, 1);
    y[I] = __uint_as_float(__shfl_xor_sync(ALL, both, 1) ^ own);
}

KERNEL(sort_by_masked_xor)
{
    const float a = x[I] / 12, b = x[I] / 4;
    const unsigned change = (__float_as_uint(a) ^ __float_as_uint(b)) & -(unsigned)(a < b);
    y[I] = __uint_as_float(__float_as_uint(a) ^ change) + __uint_as_float(__float_as_uint(b) ^ change);
}

KERNEL(masked_selects)
{
    const long long third = __double_as_longlong(x[I] / 3.0), other = __double_as_longlong(x[I] / 7.0);
    const long long mask = -(long long)(I % 2), one = (third & mask) | (other & ~mask),
                    two = (other & mask) | (third & ~mask);
    y[I] = __longlong_as_double(two ^ ((one ^ two) & mask));
}

template <int TABLE> __device__ unsigned lop3(unsigned a, unsigned b, unsigned c)
{
    asm("lop3.b32 %0, %0, %1, %2, %3;" : "+r"(a) : "r"(b), "r"(c), "n"(TABLE));
    return a;
}

KERNEL(truth_tables)
{
    enum { A = 0xf0, B = 0xcc, C = 0xaa, SELECT = (A & C) | (B & ~C) };
    const unsigned third = __float_as_uint(x[I] / 3), other = __float_as_uint(x[I] / 7), mask = -(I % 2);
    const unsigned chosen = lop3<SELECT>(third, other, mask), both = lop3<A ^ B>(third, other, 0);
    const unsigned back = lop3<A ^ (B & ~C & 0xff)>(chosen, both, mask);
    y[I] = __uint_as_float(lop3<SELECT>(lop3<A ^ B ^ C>(other, back ^ 0x80000000, other), other, 0x7fffffff));
}

KERNEL(signs_of_a_product)
{
    const int signs = __float_as_int(x[I] / 7) ^ __float_as_int(-x[I] / 9);
    y[I] = signs < 0 ? __uint_as_float(__float_as_uint(-x[I] / 3) ^ (signs & 0x80000000)) : 0;
}

// Here the partner is known for a float in the first xor, and is plain bits in the second.
KERNEL(masked_xor_with_a_short_partner)
{
    const float partner = I + 1;
    const unsigned change =
        (__float_as_uint(x[I] / 3) ^ __float_as_uint(partner)) & -(unsigned)(partner > x[I]);
    y[I] = __uint_as_float(__float_as_uint(partner) ^ change);
}
