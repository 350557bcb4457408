/* Tells by experiment whether outputs depend on what a faulty read gets.
 *
 * Sound code reads an idle lane or unset memory and drops the value, and a compiler moves a load ahead of the
 * test that guards it. So the recording is replayed with garbage for those values: a NaN, and a huge number
 * of either sign, which between them get through sums, products, minima and maxima. */
#pragma once

#include "tools/memcheck/checker.h"

typedef struct {
    const FpvRecording *recording;
    const FpvProgram *const *programs;
    FpvEmuOptions options;     /* of the run that found the faults, without its tools */
    const FpvChecker *checker; /* of that run */
    const FpvOutcome *outcome;
} FpvFaultyRun;

/* Whether a fault is one of reading, which may be harmless. */
bool fpv_fault_may_be_harmless(const FpvFault *fault);

/* Whether garbage at `count` such faults changes a buffer, or stops the run. */
bool fpv_garbage_matters(const FpvFaultyRun *run, const FpvFault *const faults[], size_t count);
