/* Vector code chosen at run time.
 *
 * A file listed in `simd_sources` is compiled three times. It names what it exports with
 * FPV_SIMD_NAME(f), a header declares all three with FPV_SIMD_DECLARE, and callers use
 * FPV_SIMD_PICK(f). All three must give the same bits. */
#pragma once

typedef enum { FPV_SIMD_BASELINE, FPV_SIMD_AVX2, FPV_SIMD_AVX512 } FpvSimdLevel;

/* The best level this processor has, or a lower one named by FPVERIFY_SIMD=baseline|avx2|avx512. */
FpvSimdLevel fpv_simd_level(void);

/* Lowers the level for the whole process, for tests and benchmarks. Returns the level now in force,
 * which is below `limit` where the processor lacks it. */
FpvSimdLevel fpv_simd_limit(FpvSimdLevel limit);

#define FPV_SIMD_JOIN(name, suffix) name##_##suffix
#define FPV_SIMD_EXPAND(name, suffix) FPV_SIMD_JOIN(name, suffix)
#define FPV_SIMD_NAME(name) FPV_SIMD_EXPAND(name, FPV_SIMD_SUFFIX)

#define FPV_SIMD_DECLARE(result, name, ...)                                                                  \
    result name##_baseline(__VA_ARGS__);                                                                     \
    result name##_avx2(__VA_ARGS__);                                                                         \
    result name##_avx512(__VA_ARGS__)

#define FPV_SIMD_PICK(name)                                                                                  \
    (fpv_simd_level() == FPV_SIMD_AVX512 ? name##_avx512                                                     \
     : fpv_simd_level() == FPV_SIMD_AVX2 ? name##_avx2                                                       \
                                         : name##_baseline)
