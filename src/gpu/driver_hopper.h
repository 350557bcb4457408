/* The driver's clusters and tensor maps, which came with CUDA 12. */
#pragma once

#include <stdint.h>

enum { CU_FUNCTION_LARGE_CLUSTERS = 14, CU_LAUNCH_CLUSTER_DIMENSIONS = 4, CU_PORTABLE_CLUSTER_BLOCKS = 8 };

typedef struct {
    int id;
    _Alignas(8) unsigned value[16];
} CuLaunchAttribute;

typedef struct {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    const CuLaunchAttribute *attributes;
    unsigned attribute_count;
} CuLaunchConfig;

/* clang-format off */
#define CU_HOPPER_FUNCTIONS(X)                                                                               \
    X(cuLaunchKernelEx, const CuLaunchConfig *config, CuFunction *function, void **arguments, void **extra)  \
    X(cuTensorMapEncodeTiled, void *map, int type, uint32_t rank, CuAddress address, const uint64_t *size,   \
      const uint64_t *stride_bytes, const uint32_t *box, const uint32_t *step, int interleave, int swizzle,  \
      int promotion, int fill)
/* clang-format on */
