/* One occurrence of something in a run, kept as an example. */
#pragma once

#include "explain/tag.h"
#include "result/result.h"
#include "tools/reals/observation.h"

typedef struct {
    const char *spelling; /* the instruction's; NULL until something is seen */
    double score;
    uint64_t when[3]; /* the launch counted through the steps, the block and the thread */
    unsigned block[3], thread[3];
    FpvOpcode opcode;
    FpvRealOp op;
    FpvType type, source_type; /* the instruction's */
    int sum_precision;         /* of a tensor core that keeps fewer bits than `type` has; else 0 */
    bool is_comparison;
    bool chops;     /* a conversion that an integer instruction does by cutting bits off */
    bool is_fusion; /* `computed` is the result fused, and `exact` the result unfused */
    unsigned count;
    double operands[FPV_REAL_MAX_OPERANDS], exact_operands[FPV_REAL_MAX_OPERANDS], computed, exact;
    FpvTag from; /* the origin of the error that led to it */
} FpvWitness;

/* The best witness is that of the highest score, and then the first in launch, block and thread order, so
 * it does not depend on which worker ran what. */

/* If this lane's would be better than `best`, makes it so and returns true: the caller fills in the values.
 */
bool fpv_witness_offer(FpvWitness *best, double score, const FpvWarp *warp, const FpvStep *step,
                       unsigned lane);
bool fpv_witness_is_better(const FpvWitness *a, const FpvWitness *b);
void fpv_witness_merge(FpvWitness *best, const FpvWitness *other);

/* "sub.f32", "a * b + c" or "exp". */
const char *fpv_witness_name(const FpvWitness *witness);

/* Makes it a finding's instance. */
void fpv_witness_report(FpvFinding *finding, const FpvWitness *witness);
