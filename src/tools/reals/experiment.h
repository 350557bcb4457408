/* Variations on the exact run, to find out where an error comes from. Any program will do: the exact
 * build's, or that of a build under test. */
#pragma once

#include "emu/machine.h"
#include "plan/plan.h"
#include "tools/reals/exact.h"

typedef enum {
    /* Real values steer, with proof, escalation and undecided results: the exact run itself. */
    FPV_MODE_PROVE,
    /* Real values steer, as double-doubles without bounds. One pass, and nothing is undecided: an integer
     * operation takes a real value's nearest bits. */
    FPV_MODE_ESTIMATE,
    /* The bits are the GPU's and steer, while real values run beside them in the fast tier: they are
     * exact along the path that the bits take. An integer operation sees the bits and drops the rest. */
    FPV_MODE_LOCK_STEP,
} FpvMode;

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
    /* A comparison: where it holds on the bits, and where the real values prove the opposite. */
    FpvLanes holds, flipped;
    /* The result's tags, for the observer to change. Each starts as the first operand's that is not 0, or
     * as that of the operand which min or max chose. A tag follows its value through registers, memory
     * and launches. Inputs have 0. */
    uint32_t *tags;
    /* The observer may add lanes whose real value is to start afresh from the result's bits. */
    FpvLanes restart;
} FpvObservation;

struct FpvExperiment {
    FpvMode mode;
    unsigned schedule;        /* FpvSchedule */
    bool one_block_at_a_time; /* as in FpvEmuOptions */
    void *context;
    /* May be NULL. Asked about each float instruction before a pass; `usual` is what the options imply. */
    FpvPolicy (*policy)(void *context, const FpvInstruction *instruction, FpvPolicy usual);
    /* Lock step only; each may be NULL. `observe` is called from worker threads, with what new_worker
     * gave for that worker and launch. new_worker and free_worker are called one at a time. */
    void *(*new_worker)(void *context);
    void (*observe)(void *worker, FpvObservation *observation);
    void (*free_worker)(void *context, void *worker);
    /* May be NULL. When the run has finished, told of each element of a buffer that has a tag. */
    void (*tagged_output)(void *context, unsigned buffer, size_t index, uint32_t tag);
};
