/* The steps of recognition, for inlined.c to take in turn. */
#pragma once

#include "inlined/candidates.h"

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

/* Makes a value undecided, and blames the place of `cause`. */
void fpv_distrust_value(const FpvFlowGraph *flow, unsigned value, const FpvInstruction *cause);

void fpv_make_constant(const FpvFlowGraph *flow, unsigned value, uint64_t bits);

/* A copy that is undecided wherever `trusted` is false. */
FpvInstruction *fpv_emit_distrust(FpvEmitter *emitter, FpvOperand to, FpvOperand from, FpvOperand trusted);

/* Whether it is a select, or a join that is not the head of a loop. Its conditions are its last operands,
 * from *first_condition on. */
bool fpv_is_choice(const FpvFlowGraph *flow, unsigned value, unsigned *first_condition);

/* prune.c: `matches` holds FpvMatch. Leaves the graph out of shape. */
void fpv_prune_bodies(const FpvFlowGraph *flow, const GPtrArray *matches);
