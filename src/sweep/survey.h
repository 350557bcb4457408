/* Runs every build on every input of a sweep and measures it: a chunk to a thread, so in bounded memory. */
#pragma once

#include "measure/tally.h"
#include "sweep/filter.h"
#include "sweep/inputs.h"
#include "verify/verify.h"

/* One thread's way to the function's true values, and what it has found. */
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

/* One build's errors in one chunk. */
typedef struct {
    uint64_t measured;
    double max_ulp;
    long double sum_ulp;
} FpvChunkErrors;

typedef struct {
    FpvTally *tally;
    FpvOutcome *remarks; /* only its doubts and warnings */
    uint64_t checksum;   /* of the results */
} FpvBuildSurvey;

/* Nothing but the seconds depends on the number of threads. */
typedef struct {
    unsigned build_count;
    FpvBuildSurvey *builds;       /* in the order of the preflight's runs */
    uint64_t *differing;          /* results: [first * build_count + second], for first < second */
    FpvChunkErrors *chunk_errors; /* [chunk * build_count + build] */
    FpvSweepTruth truth;          /* owns its remarks */
    FpvFingerprint answer;        /* of no elements, unless it is wanted */
    double execute_seconds, reference_seconds; /* summed over the threads */
} FpvSurvey;

/* `truth` has found nothing yet. Its preflight gives the builds, the device and the options. `tolerance` may
 * be NULL, and must outlive the survey. */
FpvSurvey *fpv_survey(const FpvInputs *inputs, FpvSweepTruth truth, const FpvTolerance *tolerance,
                      GError **error);
void fpv_survey_free(FpvSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvSurvey, fpv_survey_free)
