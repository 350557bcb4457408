/* One float operation on some lanes, from its operands' shadows to its result's. */
#pragma once

#include "tools/reals/state.h"

typedef struct {
    FpvWarp *warp;
    const FpvStep *step;
    const FpvPart *part;
    FpvWorker *worker;
    FpvLanes lanes;
    FpvTaint taint; /* grows as operands are read and as the result proves undecided */
    FpvInput in[FPV_REAL_MAX_OPERANDS];
    FpvRow **scratch, *out;
    FpvLanes plain; /* where `bits` are all there is to the result */
    _Alignas(64) uint64_t bits[FPV_WARP_SIZE];
    FpvObservation observation; /* in lock step */
} FpvWarpOperation;

/* Two may be under way at once, in slots 0 and 1. */
void fpv_operation_begin(FpvWarpOperation *operation, FpvWarp *warp, const FpvStep *step, const FpvPart *part,
                         unsigned slot, FpvLanes lanes);

static inline FpvLanes fpv_decided_lanes(const FpvWarpOperation *operation)
{
    return operation->lanes & ~operation->taint.undecided;
}

/* operands.c */

/* A number from a source register, at any byte of it: so each of four e4m3 in a word is a slice. The result
 * may be the register's own row, or `scratch`. */
FpvInput fpv_read_slice(FpvRow *scratch, FpvTaint *taint, const FpvWarp *warp, const FpvStep *step,
                        FpvSlice slice, FpvLanes lanes);
/* One lane of a row from bytes. Returns plain, or why it could not be done. */
FpvMark fpv_put_bytes(FpvRow *row, unsigned lane, const FpvBytes *bytes, FpvSlice slice,
                      const FpvWorker *worker, const FpvStep *step);
FpvBall fpv_bits_ball(FpvType type, uint64_t bits);
/* Valid until the next call. */
FpvInput fpv_constant(FpvWorker *worker, double value);

void fpv_operation_read(FpvWarpOperation *operation);
/* For an operation on one lane. */
void fpv_operation_read_bytes(FpvWarpOperation *operation, const FpvBytes in[], unsigned lane);

/* compute.c */

/* Sets `out`, with the instruction's modifiers. */
void fpv_operation_compute(FpvWarpOperation *operation);
/* In a proof, makes these lanes undecided until there is more precision. */
void fpv_operation_leave_open(FpvWarpOperation *operation, FpvLanes lanes, FpvNote why);

/* results.c */

/* Sets `bits` and `plain` from `out`, after rounding it if the policy is to. */
void fpv_operation_settle(FpvWarpOperation *operation);
/* In lock step instead, once `bits` holds the machine's: tells the observer, and sets `plain`. */
void fpv_operation_observe(FpvWarpOperation *operation);
/* Fills in the observation's operands. */
void fpv_operation_show_operands(FpvWarpOperation *operation);
/* Puts one lane's result, bits and all, at its place in `bytes`. */
void fpv_operation_result(FpvBytes *bytes, const FpvWarpOperation *operation, unsigned lane);
/* Takes `bits` from the destination register. */
void fpv_operation_take_bits(FpvWarpOperation *operation);
/* Writes the results of an instruction's parts to its destinations. */
void fpv_operations_deliver(const FpvWarpOperation operations[], unsigned count);

/* selection.c: operations that choose among values, so that names and tags go with them. */

typedef struct {
    FpvLanes negative, open;
} FpvSigns;

FpvSigns fpv_signs(FpvWorker *worker, FpvInput x, FpvLanes lanes);
void fpv_absolute(FpvWorker *worker, FpvRow *out, FpvInput x, FpvLanes lanes);
/* A NaN loses to a number unless `nan_wins`. */
void fpv_extreme(FpvWorker *worker, FpvRow *out, const FpvInput in[2], bool is_max, bool nan_wins,
                 FpvLanes lanes);
