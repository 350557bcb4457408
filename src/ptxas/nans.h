/* What ptxas decides about the bits of a NaN. */
#pragma once

#include "ir/emit.h"
#include "ptxas/lineage.h"

/* nan_order.c: of an f64 add, sub, mul or fma, or of the factors of `product` if it absorbs one. */
FpvOperandOrder fpv_find_operand_order(const FpvLineage *lineage, const FpvSass *sass, const FpvFacts *facts,
                                       const FpvFacts *product);

/* nan_reads.c */
/* A source that the machine code reads as another register, with a neg or an abs that keeps payloads. */
typedef struct {
    FpvOperand root;         /* FPV_OPERAND_NONE for any other source */
    FpvOperand lasting_root; /* that, or a copy if it may be overwritten before the read */
    bool is_magnitude, is_negated;
} FpvKeptSource;

typedef struct {
    GHashTable *readers; /* FpvFacts -> FpvKeptSource[2], for its first two sources */
    GHashTable *signs;   /* the set of FpvFacts of each neg or abs that reads a root */
    GHashTable *copies;  /* FpvFacts of a neg or an abs -> the number of the register that keeps its source */
    bool has_unexplained; /* the machine code has such a read for which no source was found */
    bool has_masks;       /* it changes a sign bit with logic that the PTX does not account for */
} FpvNanReads;

/* `functions` has one for each of the program's. */
FpvNanReads *fpv_nan_reads_find(FpvProgram *program, const FpvTracedFunction *functions, const FpvSass *sass,
                                const unsigned *write_counts);
void fpv_nan_reads_free(FpvNanReads *reads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvNanReads, fpv_nan_reads_free)

/* Emits emitter->original, reading its sources as the machine code does. */
void fpv_emit_with_nan_reads(FpvEmitter *emitter, const FpvFacts *facts, const FpvNanReads *reads);

/* nan_bits.c */
/* The set of FpvFacts whose NaN may have other bits on a GPU, in a way that can show. */
GHashTable *fpv_find_unsettled_nans(const FpvProgram *program, const FpvTracedFunction *functions,
                                    const FpvSass *sass, const unsigned *write_counts,
                                    const FpvNanReads *reads);

/* To follow emitter->original: raises a doubt when its result is a NaN. */
void fpv_emit_nan_doubt(FpvEmitter *emitter);
