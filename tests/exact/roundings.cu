// Floats that are rounded, or taken apart, by integer operations. Each kernel works on x[i] / divisor, which
// is a machine number if the divisor is 1. One warp runs it.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define KERNEL(name) extern "C" __global__ void name(const float *x, float divisor, int dropped, double *y)
#define CONVERSION KERNEL
#define I threadIdx.x
#define VALUE (x[I] / divisor)

__device__ float widen(unsigned short half)
{
    return __bfloat162float(__ushort_as_bfloat16(half));
}

CONVERSION(shift)
{
    y[I] = widen(__float_as_uint(VALUE) >> 16); // shift
}

CONVERSION(mask)
{
    y[I] = __uint_as_float(__float_as_uint(VALUE) & 0xffff0000u);
}

CONVERSION(mask_of_any_width)
{
    y[I] = __uint_as_float(__float_as_uint(VALUE) & ~0u << dropped);
}

CONVERSION(shift_there_and_back)
{
    y[I] = __int_as_float(__float_as_int(VALUE) >> dropped << dropped);
}

CONVERSION(half_a_step_first)
{
    y[I] = __uint_as_float((__float_as_uint(VALUE) + 0x1000) & 0xffffe000u);
}

CONVERSION(ties_to_even)
{
    const float value = VALUE;
    unsigned bits;
    memcpy(&bits, &value, sizeof bits);
    if ((bits & 0x7f800000) != 0x7f800000)
        bits += 0x7fff + (bits >> 16 & 1);
    y[I] = __uint_as_float((bits >> 16) << 16);
}

CONVERSION(stochastic)
{
    y[I] = widen((__float_as_uint(VALUE) + (I * 2654435761u >> 16)) >> 16);
}

#define NOISE (I * 2654435761u)

CONVERSION(stochastic_and_cut_by_a_conversion)
{
    y[I] = __half2float(__float2half_rz(__uint_as_float(__float_as_uint(VALUE) + (NOISE >> 19))));
}

CONVERSION(stochastic_from_a_double)
{
    const double value = x[I] / (double)divisor / 4;
    const double noisy = __longlong_as_double(__double_as_longlong(value) + ((long long)NOISE << 10));
    y[I] = 4 * __half2float(__double2half(noisy));
}

CONVERSION(stochastic_by_a_threshold_on_the_bits)
{
    const unsigned bits = __float_as_uint(VALUE);
    y[I] = widen((bits >> 16) + (NOISE >> 16 < (bits & 0xffff)));
}

CONVERSION(stochastic_between_neighbours)
{
    const float below = __float2half_rd(VALUE), above = __float2half_ru(VALUE);
    y[I] = NOISE * 0x1p-32f < (VALUE - below) / (above - below) ? above : below;
}

CONVERSION(two_at_once)
{
    const unsigned pair = __byte_perm(__float_as_uint(VALUE / 2), __float_as_uint(VALUE / 4), 0x7632);
    const __nv_bfloat162 halves = *(const __nv_bfloat162 *)&pair;
    y[I] = __low2float(halves) + 2 * __high2float(halves);
}

CONVERSION(through_a_union)
{
    union {
        float whole;
        unsigned short halves[2];
    } both = { VALUE };
    y[I] = widen(both.halves[1]);
}

CONVERSION(through_shared_memory)
{
    __shared__ float staged[32];
    staged[I ^ 1] = __shfl_xor_sync(~0u, VALUE, 1);
    __syncthreads();
    y[I] = widen(((const unsigned short *)staged)[2 * I + 1]);
}

CONVERSION(straight_from_the_buffer)
{
    y[I] = (double)widen(((const unsigned short *)x)[2 * I + 1]) / divisor;
}

CONVERSION(after_a_vector_load)
{
    const uint4 words = ((const uint4 *)x)[I / 4];
    const unsigned word = I % 4 == 0 ? words.x : I % 4 == 1 ? words.y : I % 4 == 2 ? words.z : words.w;
    y[I] = (double)__uint_as_float(word & 0xffff0000u) / divisor;
}

CONVERSION(upper_word_of_a_double)
{
    y[I] = __hiloint2double(__double2hiint(x[I] / (double)divisor), 0);
}

CONVERSION(mask_of_a_double)
{
    y[I] = __longlong_as_double(__double_as_longlong(x[I] / (double)divisor) & ~0ull << 37);
}

CONVERSION(half_in_software)
{
    const unsigned bits = __float_as_uint(VALUE), magnitude = bits & 0x7fffffff;
    y[I] = __half2float(__ushort_as_half((bits >> 16 & 0x8000) | (magnitude - (112 << 23) + 0x1000) >> 13));
}

CONVERSION(half_by_scaling)
{
    const unsigned bits = __float_as_uint(x[I]);
    const unsigned scaled = __float_as_uint(__uint_as_float(bits & 0x7ffff000) * 0x1p-112f);
    y[I] = (double)__half2float(__ushort_as_half((scaled + 0x1000) >> 13 | (bits >> 16 & 0x8000))) / divisor;
}

CONVERSION(field_by_field)
{
    const unsigned bits = __float_as_uint(VALUE);
    y[I] = widen(bits >> 31 << 15 | (bits >> 23 & 255) << 7 | (bits >> 16 & 127));
}

CONVERSION(bit_field)
{
    union {
        float whole;
        struct {
            unsigned fraction : 23, rest : 9;
        } fields;
    } both = { VALUE };
    both.fields.fraction &= 0x7fe000;
    y[I] = both.whole;
}

CONVERSION(remainder_taken_off)
{
    const unsigned bits = __float_as_uint(VALUE);
    y[I] = __uint_as_float(bits - bits % 0x2000);
}

CONVERSION(two_bytes_copied)
{
    const float value = VALUE;
    unsigned short half;
    memcpy(&half, (const char *)&value + 2, sizeof half);
    y[I] = widen(half);
}

CONVERSION(step_by_a_branch)
{
    unsigned bits = __float_as_uint(VALUE);
    const unsigned rest = bits & 0x1fff;
    if (rest > 0x1000 || (rest == 0x1000 && bits & 0x2000))
        bits += 0x2000;
    y[I] = __uint_as_float(bits & ~0x1fffu);
}

CONVERSION(fraction_cut_twice)
{
    const unsigned bits = __float_as_uint(VALUE);
    unsigned fraction = bits & 0x7fffff;
    asm volatile("" : "+r"(fraction));
    y[I] = widen((bits & 0xff800000u) >> 16 | fraction >> 16);
}

CONVERSION(cleared_in_shared_memory)
{
    __shared__ float staged[32];
    staged[I] = VALUE;
    __syncthreads();
    ((unsigned short *)staged)[2 * (I ^ 1)] = 0;
    __syncthreads();
    y[I] = staged[I];
}

CONVERSION(cleared_in_the_output)
{
    y[I] = x[I] / (double)divisor;
    __syncthreads();
    ((unsigned *)y)[2 * (I ^ 1)] = 0;
}

// Before sm_80 this is integer code in CUDA's header.
KERNEL(header_conversion)
{
    y[I] = __bfloat162float(__float2bfloat16(VALUE));
}

KERNEL(power_of_two)
{
    y[I] = __uint_as_float(__float_as_uint(VALUE) & 0x7f800000);
}

KERNEL(digit)
{
    y[I] = (short)(__float_as_uint(VALUE) >> 16) + (int)(__float_as_uint(VALUE) >> 12 & 15);
}

KERNEL(same_prefix)
{
    y[I] = (__float_as_uint(VALUE) & 0xffc00000u) == (__float_as_uint(x[0] / divisor) & 0xffc00000u);
}

KERNEL(next_float)
{
    y[I] = __uint_as_float(__float_as_uint(VALUE) + 1);
}

// The leading bits choose a table's row, and the rest interpolates.
KERNEL(table)
{
    const unsigned bits = __float_as_uint(VALUE);
    y[I] = x[bits >> 18 & 31] + (VALUE - __uint_as_float(bits & 0xfffc0000u));
}

// Two bf16 in a word, however it was loaded, are no float.
extern "C" __global__ void pairs(const float4 *x, double *y)
{
    const unsigned word = __float_as_uint(x[I].y);
    y[I] = __uint_as_float(word & 0xffff0000u);
}

extern "C" __global__ void both_of_a_pair(const float *x, double *y)
{
    const unsigned word = __float_as_uint(x[I]);
    y[I] = (double)__uint_as_float(word & 0xffff0000u) + 0 * __uint_as_float(word << 16);
}

extern "C" __global__ void store_halves(const float *x, unsigned short *y)
{
    y[I] = __float_as_uint(x[I]) >> 16;
}

extern "C" __global__ void clear_bytes(unsigned char *x, int count)
{
    for (int k = 0; k < count; k++)
        x[4 * I + k] = 0; // cleared
}

extern "C" __global__ void clear_shared_words(const double *x, double *y)
{
    __shared__ double staged[32];
    staged[I] = x[I];
    __syncthreads();
    reinterpret_cast<volatile unsigned *>(staged)[2 * (31 - I)] = 0;
    __syncthreads();
    y[I] = staged[I];
}

extern "C" __global__ void clear_local_words(const double *x, double *y)
{
    double staged[4];
    for (int k = 0; k < 4; k++)
        staged[k] = x[I / 4 * 4 + k];
    memset(staged + I % 4, 0, sizeof(unsigned));
    y[I] = staged[I % 4];
}

extern "C" __global__ void send_words(const float *x, unsigned *words)
{
    words[I] = __float_as_uint(x[I]);
}

extern "C" __global__ void chop_words(const unsigned *words, float *y)
{
    y[I] = __uint_as_float(words[I] & 0xffff0000);
}

__device__ unsigned scratch[32];

extern "C" __global__ void chop_through_variable(const float *x, float *y)
{
    scratch[I] = __float_as_uint(x[I]);
    __syncthreads();
    y[31 - I] = __uint_as_float(scratch[31 - I] & 0xffff0000);
}

extern "C" __global__ void nudged_factors(const float *x, float *y)
{
#if __CUDA_ARCH__ >= 800
    const unsigned factor = __float_as_uint(x[0]) + 0x1000;
    float sums[4] = {};
    asm("mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3},{%4,%4},{%4},{%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(factor));
    y[I] = sums[0];
#endif
}

template <int NUDGE> __global__ void narrow_sum(const float *x, int count, float *y)
{
    float sum = x[I];
    for (int k = 0; k < count; k++) {
        const unsigned bits = __float_as_uint(sum + x[32 * k + I] / 64) + NUDGE;
        sum = __uint_as_float(bits & 0xffff0000u); // narrowed
    }
    y[I] = sum;
}

template __global__ void narrow_sum<0>(const float *, int, float *);
template __global__ void narrow_sum<0x8000>(const float *, int, float *);

// An exclusive or that nothing undoes is no float.
KERNEL(xor_of_three)
{
    y[I] = __uint_as_float(__float_as_uint(VALUE) ^ __float_as_uint(VALUE * 0.75f) ^
                           __float_as_uint(VALUE * 0.625f));
}

// More than a step of the narrower format is no rounding.
KERNEL(doubled_and_converted)
{
    y[I] = __half2float(__float2half(__uint_as_float(__float_as_uint(VALUE) + (1 << 23))));
}

#if __CUDA_ARCH__ >= 1000
KERNEL(stochastic_instruction)
{
    unsigned halves, bfloats;
    asm("cvt.rs.f16x2.f32 %0, %1, %2, %3;" : "=r"(halves) : "f"(VALUE), "f"(-VALUE), "r"(NOISE));
    asm("cvt.rs.bf16x2.f32 %0, %1, %2, %3;" : "=r"(bfloats) : "f"(VALUE), "f"(-VALUE), "r"(NOISE));
    y[I] = dropped == 13 ? __high2float(*(__half2 *)&halves) : -__low2float(*(__nv_bfloat162 *)&bfloats);
}
#endif
