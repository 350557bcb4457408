/* From a hallmark to the origins and results of the body that holds it. */
#pragma once

#include "inlined/hallmarks.h"
#include "inlined/slice.h"

typedef struct {
    FpvClaim claim;
    FpvClaimVerdict verdict;
    FpvBodySlice *slice;
    const FpvInstruction *hallmarked; /* its place is the call's */
} FpvMatch;

/* The hallmark among a value's operands, or NULL. */
const FpvHallmark *fpv_value_hallmark(const FpvDefinition *value);

/* FpvMatch: the claims that stood a thorough trial. No two have one result. */
GPtrArray *fpv_find_bodies(const FpvFlowGraph *flow);
