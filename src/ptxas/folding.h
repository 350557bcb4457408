/* The values that ptxas computes while it compiles. For an approximate instruction it takes the true
 * function, so a folded one differs from the hardware's. */
#pragma once

#include "ptxas/values.h"

/* div.approx, div.full and rcp.approx without .ftz, on f32: ptxas expands them into the hardware's
 * reciprocal and a last multiply, which may fuse like any other. */
bool fpv_is_approximate_product(const FpvInstruction *instruction);

/* The powers of two by which those scale a huge and a tiny divisor, to keep its reciprocal normal. */
#define FPV_HUGE_DIVISOR 0x1p126F
#define FPV_HUGE_SCALE 0x1p-2F
#define FPV_TINY_DIVISOR 0x1p-126F
#define FPV_TINY_SCALE 0x1p24F

bool fpv_scales_huge_divisor(const FpvInstruction *instruction);

typedef struct {
    float scale, reciprocal; /* a / divisor becomes (a * scale) * reciprocal */
} FpvConstantDivisor;

FpvConstantDivisor fpv_fold_divisor(const FpvInstruction *instruction, uint64_t divisor_bits);

/* False where a source's bits are unknown, or we do not know what ptxas makes of them. */
bool fpv_fold(uint64_t *bits, const FpvInstruction *instruction, const FpvTracedValue *sources);
