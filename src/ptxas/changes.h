/* The ways in which ptxas changes an instruction, for fusion.c to follow. */
#pragma once

#include "ir/emit.h"
#include "ptxas/lineage.h"

/* folding.c */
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

/* factors.c */
typedef struct {
    FpvOperand a, b;
} FpvFactorPair;

/* Emits what puts the factors of emitter->original, a mul or an approximate product, where nothing
 * overwrites them. */
FpvFactorPair fpv_emit_factors(FpvEmitter *emitter, const FpvFacts *facts, const unsigned *write_counts);

/* Whether ptxas computed the reciprocal of an approximate product while it compiled. */
bool fpv_has_folded_divisor(const FpvInstruction *instruction, const FpvFacts *facts);

/* absorb.c */
enum { FPV_NOT_FUSED = -1 };

typedef struct {
    int source;        /* the operand that is the fused product: 0, 1 or FPV_NOT_FUSED */
    const char *doubt; /* NULL, or why that is only a guess */
} FpvAbsorption;

FpvAbsorption fpv_find_absorption(const FpvFacts *add, FpvSassTraits traits);

/* Whether the machine code may still round a mul or an approximate product somewhere. */
bool fpv_product_survives(const FpvFacts *product, FpvSassTraits traits);

/* scaling.c */
typedef struct {
    float factor;            /* 0 if the instruction is no such multiply */
    bool flushes;            /* its factors and its result, whatever either instruction says */
    const FpvFacts *product; /* the instruction that it was merged with */
} FpvProductScale;

FpvProductScale fpv_find_scaling(const FpvFacts *facts);

/* To follow the multiply: corrects its result where the two differ. */
void fpv_emit_scaling(FpvEmitter *emitter, FpvProductScale scaling, FpvFactorPair factors);

/* flushing.c */
/* The set of registers that are compared under .ftz, where the machine code may leave that out and a
 * subnormal would then compare otherwise than zero. */
GHashTable *fpv_find_unflushed_comparands(const GArray *code, const FpvFacts *facts, FpvSassTraits traits);

/* To follow what was made of emitter->original: gives it the .ftz of its machine code, or raises a doubt
 * when it meets a subnormal that the machine code may not flush. */
void fpv_follow_flushing(FpvEmitter *emitter, const FpvFacts *facts, GHashTable *unflushed_comparands,
                         FpvSassTraits traits);

/* faults.c */
/* A doubt for the instruction, or NULL. */
const char *fpv_find_ptxas_fault(const FpvFacts *facts);

/* To follow emitter->original. */
void fpv_doubt_short_negation(FpvEmitter *emitter, const FpvFacts *facts);
