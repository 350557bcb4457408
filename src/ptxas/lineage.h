/* Tells which source of a PTX instruction is in a machine instruction's operand, by the lines that made it.
 */
#pragma once

#include "ptxas/values.h"
#include "ptxas/writers.h"

/* Of one function. It borrows its arguments. */
typedef struct FpvLineage FpvLineage;

FpvLineage *fpv_lineage_new(const FpvFacts *facts, unsigned count, const FpvSass *sass);
void fpv_lineage_free(FpvLineage *lineage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvLineage, fpv_lineage_free)

typedef struct {
    FpvFacts *facts;
    unsigned count;
    FpvLineage *lineage;
} FpvTracedFunction;

enum { FPV_FITS_FIRST = 1, FPV_FITS_SECOND = 2, FPV_FITS_EITHER = 3 };

/* Which of two sources may be what is read, but for its sign. That is either if the machine code cannot be
 * followed, and 0 if it leads to neither. */
unsigned fpv_lineage_match(const FpvLineage *lineage, FpvSassRead read, FpvOperand first, FpvOperand second);

/* The first instruction on a line, or NULL. */
const FpvFacts *fpv_lineage_line(const FpvLineage *lineage, int ptx_line);

/* The next one that computes what `facts` does, or NULL. The first is their leader. */
const FpvFacts *fpv_lineage_repeat(const FpvLineage *lineage, const FpvFacts *facts);

/* The instruction that writes a register, or NULL unless this function has just one. */
const FpvFacts *fpv_lineage_only_writer(const FpvLineage *lineage, FpvOperand operand);
