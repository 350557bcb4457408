// Kernels in floats of a byte or less, for tests/cli/test_narrow.py. Each runs as one warp.
#include <cuda_fp4.h>
#include <cuda_fp8.h>

#define KERNEL extern "C" __global__ void
#define I threadIdx.x

__global__ void quantise(const float *x, float divisor, __nv_fp8_e4m3 *y, __nv_fp8_e5m2 *z)
{
    y[I] = __nv_fp8_e4m3(x[I] / divisor); // to e4m3
    z[I] = __nv_fp8_e5m2(x[I] / divisor);
}

// Quads go through shared memory, a shuffle and a reversal of their bytes, twice over.
__global__ void travel(const float4 *x, float divisor, __nv_fp8x4_e4m3 *y, float4 *z)
{
    __shared__ unsigned char tile[4][32];
    const float4 v = x[I];
    __nv_fp8x4_e4m3 quad(make_float4(v.x / divisor, v.y / divisor, v.z / divisor, v.w / divisor));
    const unsigned reversed = __shfl_xor_sync(~0U, __byte_perm(quad.__x, 0, 0x0123), 1);
    for (int byte = 0; byte < 4; byte++)
        tile[byte][I] = reversed >> 8 * byte;
    __syncthreads();
    quad.__x = 0;
    for (int byte = 0; byte < 4; byte++)
        quad.__x = quad.__x << 8 | tile[byte][I ^ 1];
    y[I] = quad;
    z[I] = float4(quad);
}

__global__ void dequantise(const __nv_fp8x2_e4m3 *x, __nv_fp8_e5m2 scale, float2 *y)
{
    const float2 pair = float2(x[I]);
    y[I] = make_float2(pair.x / float(scale), pair.y / float(scale));
}

KERNEL unsaturated(const double *x, __nv_fp8_storage_t *y)
{
    y[I] = __nv_cvt_double_to_fp8(x[I], __NV_NOSAT, __NV_E4M3); // unsaturated
}

KERNEL round_trip(const float *x, float *y)
{
    const __nv_fp8_e4m3 byte(x[I]); // round trip
    y[I] = 3 * float(byte);
}

// For the normal range only. The sign is put back last.
KERNEL in_software(const float *x, unsigned char *y)
{
    const unsigned bits = __float_as_uint(x[I]), magnitude = bits & 0x7fffffff;
    y[I] = (magnitude - (120 << 23) + 0x7ffff + (magnitude >> 20 & 1)) >> 20 | bits >> 31 << 7;
}

KERNEL shifted_to_half(const float *x, __half *y)
{
    y[I] = __ushort_as_half(__nv_fp8_e5m2(x[I]).__x << 8);
}

KERNEL microscaled(const float2 *x, float divisor, __nv_fp8_storage_t *scales, __nv_fp4x2_storage_t *codes,
                   float *y)
{
    const float2 v = make_float2(x[I].x / divisor, x[I].y / divisor);
    __nv_fp8_e8m0 scale;
    scale.__x = scales[I] =
        __nv_cvt_float_to_e8m0(fmaxf(fabsf(v.x), fabsf(v.y)) / 6, __NV_SATFINITE, cudaRoundPosInf);
    codes[I] = __nv_fp4x2_e2m1(make_float2(v.x / float(scale), v.y / float(scale))).__x; // codes
    y[I] = float(__nv_fp6_e2m3(v.x)) + float(__nv_fp4_e2m1(v.y));
}

__device__ __nv_fp8_e4m3 squared(__nv_fp8_e4m3 x)
{
    return __nv_fp8_e4m3(float(x) * float(x));
}
