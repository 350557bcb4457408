/* Claims that may hold: each value shortly before a hallmark is tried as an origin, and each one after it as
 * a result. */
#pragma once

#include "inlined/hallmarks.h"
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

/* FpvMatch: the claims about the hallmark's functions that lead through `start` and stand a quick trial.
 * Nearer origins come first, and for each, earlier results. */
GPtrArray *fpv_find_candidates(const FpvSearchTools *tools, const FpvHallmark *hallmark, unsigned start);
