/* The steps of recognition, for inlined.c to take in turn. */
#pragma once

#include "inlined/trial.h"

typedef struct {
    FpvClaim claim;
    FpvClaimVerdict verdict;
    FpvBodySlice *slice;
    const FpvInstruction *hallmarked; /* once it is chosen; its place is the call's */
} FpvMatch;

void fpv_match_free(void *data); /* an FpvMatch, or NULL */

/* What all the searches in one kernel share. */
typedef struct {
    const FpvFlowGraph *flow;
    FpvProbe *probe;
    FpvExaminer *examiner;
    const bool *is_constant; /* by value */
} FpvSearchTools;

/* candidates.c. FpvMatch: the claims about the hallmark's functions that lead through `start` and stand a
 * quick trial. Nearer origins come first, and for each, earlier results. */
GPtrArray *fpv_find_candidates(const FpvSearchTools *tools, const FpvHallmark *hallmark, unsigned start);

/* offsets.c: the flow graph is out of date afterwards. */
void fpv_test_sums_instead(const FpvFlowGraph *flow);

/* search.c */
/* The hallmark among a value's operands, or NULL. */
const FpvHallmark *fpv_value_hallmark(const FpvDefinition *value);

/* FpvMatch: the claims that stood a thorough trial. No two have one result. */
GPtrArray *fpv_find_bodies(const FpvFlowGraph *flow);

/* rewrite.c */
/* The match's result becomes a call of the true function, and undecided where the claim does not hold. */
void fpv_call_true_function(const FpvFlowGraph *flow, const FpvMatch *match);

/* Makes a value undecided wherever `trusted` is false, and blames the place of `cause`. */
void fpv_distrust_unless(const FpvFlowGraph *flow, unsigned value, FpvOperand trusted,
                         const FpvInstruction *cause);

void fpv_make_constant(const FpvFlowGraph *flow, unsigned value, uint64_t bits);

/* A copy that is undecided wherever `trusted` is false. */
FpvInstruction *fpv_emit_distrust(FpvEmitter *emitter, FpvOperand to, FpvOperand from, FpvOperand trusted);

/* The conditions of a select, or of a join that is not the head of a loop, are its last operands. Returns the
 * index of the first, or the count of operands if there is none. */
unsigned fpv_first_condition(const FpvFlowGraph *flow, unsigned value);

/* prune.c: `matches` holds FpvMatch. Leaves the graph out of shape. */
void fpv_prune_bodies(const FpvFlowGraph *flow, const GPtrArray *matches);
