/* The driver's types for arrays, textures and surfaces, laid out as in cuda.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct CuArray CuArray;

typedef enum {
    CU_FORMAT_U8 = 0x01,
    CU_FORMAT_U16 = 0x02,
    CU_FORMAT_U32 = 0x03,
    CU_FORMAT_I8 = 0x08,
    CU_FORMAT_I16 = 0x09,
    CU_FORMAT_I32 = 0x0a,
    CU_FORMAT_F16 = 0x10,
    CU_FORMAT_F32 = 0x20,
} CuFormat;

enum { CU_ARRAY_LAYERED = 1, CU_ARRAY_SURFACE = 2 };
enum { CU_RESOURCE_ARRAY = 0, CU_RESOURCE_LINEAR = 2, CU_RESOURCE_PITCHED = 3 };
enum { CU_SAMPLER_INTEGERS = 1, CU_SAMPLER_NORMALISED = 2 };
enum { CU_MEMORY_DEVICE = 2, CU_MEMORY_ARRAY = 3 };

/* CUDA_ARRAY3D_DESCRIPTOR. An axis that it lacks is 0, and layers are its depth. */
typedef struct {
    size_t width, height, depth;
    CuFormat format;
    unsigned channels, flags;
} CuArrayDescriptor;

typedef struct {
    uint64_t address;
    CuFormat format;
    unsigned channels;
    size_t width; /* in texels if it is pitched, and in bytes if it is linear */
    size_t height, pitch_bytes;
} CuTexelMemory;

/* CUDA_RESOURCE_DESC */
typedef struct {
    int kind;
    union {
        CuArray *array;
        CuTexelMemory memory;
        int reserved[32];
    };
    unsigned flags;
} CuResource;

/* CUDA_TEXTURE_DESC */
typedef struct {
    int modes[3], is_filtered;
    unsigned flags;
    int unused[21];
} CuSampler;

typedef struct {
    size_t x_bytes, y, z, level;
    int kind;
    void *host;
    uint64_t address;
    CuArray *array;
    void *reserved;
    size_t pitch_bytes, height;
} CuCopyEnd;

/* CUDA_MEMCPY3D */
typedef struct {
    CuCopyEnd from, to;
    size_t width_bytes, height, depth;
} CuCopy;

/* clang-format off */
#define CU_TEXTURE_FUNCTIONS(X)                                                                              \
    X(cuArray3DCreate_v2, CuArray **array, const CuArrayDescriptor *descriptor)                              \
    X(cuArrayDestroy, CuArray *array)                                                                        \
    X(cuMemcpy3D_v2, const CuCopy *copy)                                                                     \
    X(cuTexObjectCreate, uint64_t *texture, const CuResource *resource, const CuSampler *sampler,            \
      const void *reinterpretation)                                                                          \
    X(cuTexObjectDestroy, uint64_t texture)                                                                  \
    X(cuSurfObjectCreate, uint64_t *surface, const CuResource *resource)                                     \
    X(cuSurfObjectDestroy, uint64_t surface)
/* clang-format on */
