/* ptxas merges an f32 product and a following multiply by 2^-3 to 2^3 into one instruction, which rounds
 * once. That differs from the PTX only near overflow and underflow. */
#pragma once

#include "ptxas/factors.h"

typedef struct {
    float factor; /* 0 if the instruction is no such multiply */
    int product;  /* the instruction that it was merged with */
} FpvProductScale;

FpvProductScale fpv_find_scaling(const GArray *code, const FpvFacts *facts, unsigned index);

/* To follow the multiply: corrects its result where the two differ. */
void fpv_emit_scaling(FpvEmitter *emitter, FpvProductScale scaling, FpvFactorPair factors);
