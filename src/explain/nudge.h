/* How far a result moves when what it starts from moves by its last bit, while nothing else rounds. That is
 * the error which no better arithmetic can avoid. */
#pragma once

#include "explain/trial.h"

typedef enum {
    FPV_NUDGE_NOTHING,
    /* Each float in a buffer goes to one of its neighbours, the same one every time. Those whose lower half
     * of bits is zero stay, being masks, counts or exact coefficients. So do arguments and symbols, since a
     * last bit may take a scheme that stands at its limit of stability past it. */
    FPV_NUDGE_INPUTS,
    /* Each operation rounds once in each thread, for a kernel that makes its own starting values. */
    FPV_NUDGE_FIRST_ROUNDINGS,
} FpvNudge;

/* Completes "With ...". */
const char *fpv_nudge_text(FpvNudge nudge);

/* In double-doubles. `tap` may be NULL. NULL if the kernel then fails, which proves nothing. */
FpvExactRun *fpv_run_nudged(const FpvRunConfig *config, FpvNudge nudge, const FpvTap *tap);

/* The distance between an element's values in a nudged run and in the criterion: infinite if one is not
 * finite, and NaN if one is missing or they are integers. */
double fpv_element_movement(const FpvCriterion *criterion, const FpvExactRun *nudged,
                            const FpvElement *element);
