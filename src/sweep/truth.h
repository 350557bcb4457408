/* The true values of a sweep's function: from a filter where there is one, and else from the exact run. */
#pragma once

#include "sweep/filter.h"
#include "verify/verify.h"

/* One thread's way to them, and what it has found. */
typedef struct {
    const FpvVerification *preflight;
    FpvFilter filter; /* may be NULL */
    bool is_cuda_function;

    FpvOutcome *remarks; /* borrowed; receives the exact run's warnings */
    unsigned precision;  /* the highest used, in bits */
    uint64_t escalated;  /* inputs that needed MPFR */
    uint64_t undefined;  /* inputs that are NaN or outside the domain */
} FpvSweepTruth;

/* Where the function is undefined a NaN is the right answer, so the state is FPV_EXACT_INPUT_NAN. */
FpvExact *fpv_sweep_truth(FpvSweepTruth *truth, FpvArray *inputs, GError **error);

/* Adds the doubts and warnings of one outcome to another. */
void fpv_sweep_keep_remarks(FpvOutcome *kept, const FpvOutcome *outcome);
