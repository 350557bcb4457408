#include "ir/tensor_map.h"

enum { MAX_BOX = 256, MAX_STEP = 8, MAX_SWIZZLE = 3, STRIDE_BITS = 40 };

unsigned fpv_tensor_element_bytes(FpvTensorType type)
{
    switch (type) {
    case FPV_TENSOR_U8: return 1;
    case FPV_TENSOR_U16:
    case FPV_TENSOR_F16:
    case FPV_TENSOR_BF16: return 2;
    case FPV_TENSOR_U64:
    case FPV_TENSOR_S64:
    case FPV_TENSOR_F64: return 8;
    default: return 4;
    }
}

const char *fpv_tensor_map_fault(const FpvTensorMap *map)
{
    if (map->last_axis >= FPV_TENSOR_MAX_RANK || map->type >= FPV_TENSOR_TYPE_COUNT ||
        map->swizzle > MAX_SWIZZLE || map->fills_with_nan > 1 || map->interleave || !map->address)
        return "it was not made by a map(...) argument or by tensormap.replace";
    if (map->address % 16)
        return "its address is not a multiple of 16";
    for (unsigned axis = 0; axis <= map->last_axis; axis++) {
        if (map->box[axis] - 1 >= MAX_BOX)
            return "a side of its box is not from 1 to 256";
        if (map->step[axis] - 1 >= MAX_STEP)
            return "an element stride is not from 1 to 8";
        if (axis && (map->stride_bytes[axis - 1] % 16 || map->stride_bytes[axis - 1] >> STRIDE_BITS))
            return "a stride is not a multiple of 16 bytes below 2^40";
    }
    const unsigned row_bytes = map->box[0] * fpv_tensor_element_bytes(map->type);
    if (row_bytes % 16)
        return "a row of its box is not a multiple of 16 bytes";
    if (map->swizzle && row_bytes > 16U << map->swizzle)
        return "a row of its box is longer than its swizzle";
    if (map->fills_with_nan && map->type < FPV_TENSOR_F16)
        return "it fills integers with NaN";
    return NULL;
}
