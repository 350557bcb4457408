/* What ptxas decides about the bits of a NaN.
 *
 * Below f64, arithmetic turns every NaN into one pattern. A neg, an abs or a multiply by one does so too,
 * unless ptxas removes it or folds it into a selection. Then a NaN keeps its payload.
 *
 * f64 passes one of its NaN operands on, chosen by its position, and ptxas may swap two operands. */
#pragma once

#include "ir/emit.h"
#include "ptxas/values.h"

/* How a register's readers could show the bits of a NaN in it: a scale, from least to most. */
typedef enum {
    FPV_EXPOSURE_NONE,     /* they are all arithmetic */
    FPV_EXPOSURE_BITS,     /* one stores it, or works on its bits */
    FPV_EXPOSURE_MODIFIER, /* one keeps the payload, and can itself apply a neg or an abs */
} FpvExposure;

/* One for each register. The last argument is that of FpvSassTraits. The caller frees it. */
FpvExposure *fpv_find_exposures(const FpvProgram *program, const unsigned *write_counts,
                                bool has_modified_moves);

/* To follow emitter->original, if it is such an instruction: raises a doubt when its result is a NaN. */
void fpv_emit_nan_doubt(FpvEmitter *emitter, const FpvFacts *facts, const FpvExposure *exposures);

/* Of the f64 add, sub, mul or fma that `facts` is about. */
FpvOperandOrder fpv_find_operand_order(const GArray *code, const FpvFacts *facts);
