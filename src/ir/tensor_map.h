/* A tensor map, as it lies in the emulated machine. Programs may not look inside one, so the layout is ours.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FPV_TENSOR_MAP_BYTES = 128, FPV_TENSOR_MAP_ALIGN_BYTES = 64, FPV_TENSOR_MAX_RANK = 5 };

/* Numbered as tensormap.replace has them. */
typedef enum {
    FPV_TENSOR_U8,
    FPV_TENSOR_U16,
    FPV_TENSOR_U32,
    FPV_TENSOR_S32,
    FPV_TENSOR_U64,
    FPV_TENSOR_S64,
    FPV_TENSOR_F16,
    FPV_TENSOR_F32,
    FPV_TENSOR_F32_FTZ,
    FPV_TENSOR_F64,
    FPV_TENSOR_BF16,
    FPV_TENSOR_TF32,
    FPV_TENSOR_TF32_FTZ,
    FPV_TENSOR_TYPE_COUNT
} FpvTensorType;

/* Axis 0 is the one whose elements are adjacent. Zeros are the defaults, as on a GPU. */
typedef struct {
    uint64_t address;
    uint64_t stride_bytes[FPV_TENSOR_MAX_RANK - 1]; /* of the axes from 1 on */
    uint32_t size[FPV_TENSOR_MAX_RANK];             /* 0 stands for 2^32 */
    uint32_t box[FPV_TENSOR_MAX_RANK];
    uint32_t step[FPV_TENSOR_MAX_RANK]; /* a copy takes every so many elements of the box */
    uint32_t last_axis;                 /* the rank, less 1 */
    uint32_t type;                      /* FpvTensorType */
    uint32_t interleave;
    uint32_t swizzle; /* 0 for none; else rows of 16 << swizzle bytes */
    uint32_t fills_with_nan;
} FpvTensorMap;

enum { FPV_TENSOR_MAP_WORDS = sizeof(FpvTensorMap) / sizeof(uint64_t) };

unsigned fpv_tensor_element_bytes(FpvTensorType type);

/* Why no GPU would take it, as a static clause, or NULL. */
const char *fpv_tensor_map_fault(const FpvTensorMap *map);
