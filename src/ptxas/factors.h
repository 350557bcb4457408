/* The two factors of a product, for the instruction that absorbs it. */
#pragma once

#include "ir/emit.h"
#include "ptxas/values.h"

typedef struct {
    FpvOperand a, b;
} FpvFactorPair;

/* Emits what puts the factors of emitter->original, a mul or an approximate product, where nothing
 * overwrites them. */
FpvFactorPair fpv_emit_factors(FpvEmitter *emitter, const FpvFacts *facts, const unsigned *write_counts);

/* Whether ptxas computed the reciprocal of an approximate product while it compiled. */
bool fpv_has_folded_divisor(const FpvInstruction *instruction, const FpvFacts *facts);
