/* What a run in lock step shows of each float instruction. */
#pragma once

#include "emu/machine.h"
#include "real/real.h"

typedef struct {
    FpvType type;
    double computed[FPV_WARP_SIZE]; /* the bits, as a number; a negated operand's are negated too */
    const FpvRow *exact;            /* always filled in: read it with fpv_row_ball, and its `tag` */
} FpvObservedValue;

/* One float instruction in lock step. A packed one is observed once for each half, an instruction with two
 * results once for each, and a float atomic add once for each lane, with the memory's value first. A
 * tensor-core product is observed for each accumulator of a lane, with C's element as its one operand. An
 * integer instruction is observed, as a copy, in each lane where it completes a rounding of a float. */
typedef struct {
    FpvWarp *warp;
    const FpvStep *step;
    FpvLanes lanes;
    FpvRealOp op; /* FPV_REAL_OP_COUNT for a copy, a change of sign, a comparison or a tensor-core product */
    unsigned operand_count;
    FpvObservedValue operands[FPV_REAL_MAX_OPERANDS];
    bool chops; /* an integer instruction's rounding only, which is set where nothing was added first */
    bool is_comparison;      /* setp and set; min and max have a result */
    FpvObservedValue result; /* unless a comparison. A conversion's integer is given as a number. */
    FpvLanes flipped;        /* a comparison: where the real values prove the opposite of the bits */
    /* The result's tags, for the observer to change. Each starts as the first operand's that is not 0, or
     * as that of the operand which min or max chose. A tag follows its value through registers, memory
     * and launches. Inputs have 0. */
    uint32_t *tags;
} FpvObservation;
