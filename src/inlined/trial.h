/* Tries claims against the true functions. */
#pragma once

#include "inlined/probe.h"
#include "inlined/slice.h"

/* Remembers true values and verdicts, so that each copy of a body after the first costs little. */
typedef struct FpvExaminer FpvExaminer;

FpvExaminer *fpv_examiner_new(FpvProbe *probe);
void fpv_examiner_free(FpvExaminer *examiner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvExaminer, fpv_examiner_free)

/* The origin's bits for a number. */
uint64_t fpv_origin_bits(const FpvClaimOrigin *origin, FpvType type, double number);

/* The claimed function, without the result's negation, where the origins have these bits. */
FpvBall fpv_claimed_value(FpvExaminer *examiner, const FpvClaim *claim, const uint64_t point[2]);

/* A quick trial has a few numbers of each class. A thorough one has thousands, each constant of the body, and
 * both sides of the threshold of each of its comparisons, so that a case added to a copy is found. */
FpvClaimVerdict fpv_try_claim(FpvExaminer *examiner, const FpvClaim *claim, const FpvBodySlice *slice,
                              bool is_thorough);
