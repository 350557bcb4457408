/* Where a GPU's floats depart from IEEE 754, or pick among what it allows. */
#pragma once

#include "ir/program.h"
#include "num/float.h"

static inline uint32_t fpv_single_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float fpv_bits_single(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline bool fpv_is_nan(FpvType type, uint64_t bits)
{
    return fpv_float_classify(type, bits) == FPV_CLASS_NAN;
}

/* What an invalid operation gives; and below f64, any operation on a NaN. */
static inline uint64_t fpv_gpu_nan(FpvType type)
{
    return type == FPV_F64 ? UINT64_C(0xfff8000000000000) : fpv_float_sign_bit(type) - 1;
}

static inline uint64_t fpv_flush_subnormal(FpvType type, uint64_t bits)
{
    return fpv_float_classify(type, bits) == FPV_CLASS_SUBNORMAL ? bits & fpv_float_sign_bit(type) : bits;
}

/* Applies .sat and .relu to a result of the instruction's type. */
uint64_t fpv_clamp_float(const FpvInstruction *instruction, uint64_t bits);
