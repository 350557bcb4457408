/* What a job computes when no floating-point operation rounds, with proof: see doc/exact.md. */
#pragma once

#include "array/exact.h"
#include "launch/outcome.h"
#include "plan/plan.h"
#include "tools/memcheck/checker.h"

enum { FPV_EXACT_DEFAULT_MAX_PRECISION = 4096, FPV_EXACT_BALL_PRECISION = 106 };

typedef struct FpvExperiment FpvExperiment;

typedef struct {
    FpvRunOptions run; /* its after_step is not called */
    bool mpfr_only;
    unsigned max_precision; /* in bits; 0 for the default */
    /* For an experiment on a build's own code: the roundings that its math functions rely on are kept. */
    bool has_library_bodies;
    /* Lines that round as written. A file may be given by any trailing part of its path. */
    const FpvPlace *rounds;
    size_t round_count;
    bool unchecked;                  /* no checker: every element counts as written, and none as raced */
    const FpvExperiment *experiment; /* NULL for the exact result. See experiment.h. */

    /* May be NULL. After each step that wants_step accepts, on_step gets the exact values so far, for
     * each buffer as in FpvExactRun.buffers and valid during the call. The job may be run again at a
     * higher precision: a later call for a step replaces an earlier one. */
    bool (*wants_step)(void *context, unsigned step);
    void (*on_step)(void *context, unsigned step, const FpvExact *const *buffers);
    void *step_context;
} FpvExactOptions;

typedef struct {
    /* FpvExact: for each of the job's buffers, what its name refers to in the last step. NULL where that
     * storage was not and cannot have been written. Elements that were not written are FPV_EXACT_SKIPPED. */
    GPtrArray *buffers;
    FpvChecker *checker; /* has the memory faults; NULL if unchecked */
    /* Its doubts say where values became undecided, and its warnings where rounding looks meant. Its
     * buffers are kept only in an experiment. */
    FpvOutcome *outcome;
    unsigned precision;          /* the highest used, in bits: FPV_EXACT_BALL_PRECISION without MPFR */
    uint64_t escalated_elements; /* that the fast tier could not prove */
    uint64_t escalated_blocks;   /* that ran in MPFR, counted over all launches and steps, */
    uint64_t blocks;             /* out of these */
} FpvExactRun;

/* `programs` has one for each launch, linked with fpv_exact_is_library and optimised. Fails as fpv_emu_run
 * does, and with FPV_ERROR_UNSUPPORTED on a library function whose true value we cannot compute. */
FpvExactRun *fpv_exact_run(const FpvJob *job, const FpvProgram *const programs[],
                           const FpvExactOptions *options, GError **error);
void fpv_exact_run_free(FpvExactRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvExactRun, fpv_exact_run_free)

/* The one doubt that a selp may have. Its result is undecided wherever it takes its second source. */
#define FPV_DOUBT_UNRECOGNISED "an inlined math function was not recognised"
