#include "base/simd.h"

#include <glib.h>

static int level_in_force = -1;

static FpvSimdLevel processor_level(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return FPV_SIMD_BASELINE;
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd"))
        return FPV_SIMD_AVX512;
    return FPV_SIMD_AVX2;
#else
    return FPV_SIMD_BASELINE;
#endif
}

FpvSimdLevel fpv_simd_limit(FpvSimdLevel limit)
{
    const FpvSimdLevel level = MIN(limit, processor_level());
    g_atomic_int_set(&level_in_force, (int)level);
    return level;
}

FpvSimdLevel fpv_simd_level(void)
{
    const int level = g_atomic_int_get(&level_in_force);
    if (level >= 0)
        return (FpvSimdLevel)level;
    const char *wanted = g_getenv("FPVERIFY_SIMD");
    if (g_strcmp0(wanted, "baseline") == 0)
        return fpv_simd_limit(FPV_SIMD_BASELINE);
    return fpv_simd_limit(g_strcmp0(wanted, "avx2") == 0 ? FPV_SIMD_AVX2 : FPV_SIMD_AVX512);
}
