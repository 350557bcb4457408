/* Where exact results come from: a recording goes in, and values come out, each proven, estimated or
 * undecided. */
#pragma once

#include "array/exact.h"
#include "tools/memcheck/checker.h"
#include "truth/options.h"

/* Hears of the exact values at some of a recording's marks, which count from 0. */
typedef struct {
    bool (*wants)(void *context, uint64_t mark);
    /* `buffers` is as in FpvExactRun, and valid during the call, which before the last mark may take any of
     * them. A later call for a mark replaces an earlier one. */
    void (*hear)(void *context, uint64_t mark, FpvExact **buffers);
    void *context;
} FpvMarkListener;

typedef struct {
    FpvTruthOptions truth;
    FpvEmuOptions emulation;         /* without tools */
    bool unchecked;                  /* no checker: every element counts as written, and none as raced */
    const FpvMarkListener *listener; /* may be NULL */
    const bool *unjudged;            /* may be NULL; by buffer: not worth another replay */
} FpvExactOptions;

typedef struct {
    /* FpvExact: for each allocation, what the last mark shows under its name. NULL where that was not and
     * cannot have been written. Elements that were not written are FPV_EXACT_SKIPPED. */
    GPtrArray *buffers;
    FpvChecker *checker; /* has the memory faults; NULL if they were not looked for */
    /* Its doubts say where values became undecided, and its warnings where rounding looks meant. */
    FpvOutcome *outcome;
    const char *method;           /* in words; static */
    unsigned precision;           /* the highest used, in bits */
    uint64_t escalated_elements;  /* that the fast tier could not prove */
    uint64_t escalated_blocks;    /* that ran in MPFR, counted over all launches, */
    uint64_t blocks;              /* out of these */
    uint64_t undecided_from_step; /* counted from 1; 0 if there is none to name */
} FpvExactRun;

FpvExactRun *fpv_exact_run_new(void);
void fpv_exact_run_free(FpvExactRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvExactRun, fpv_exact_run_free)

size_t fpv_exact_run_count(const FpvExactRun *run, FpvExactState state);

static inline size_t fpv_exact_run_undecided(const FpvExactRun *run)
{
    return fpv_exact_run_count(run, FPV_EXACT_UNDECIDED);
}

/* Takes each element that another run of the same recording knows better. */
void fpv_exact_run_improve(FpvExactRun *run, const FpvExactRun *other);

typedef struct {
    const char *name; /* as results give it */
    /* It runs the kernels' own code, and so looks for their faults too. Otherwise it is given no programs. */
    bool runs_code;
    FpvExactRun *(*run)(const void *context, const FpvRecording *recording,
                        const FpvProgram *const programs[], const FpvExactOptions *options, GError **error);
    const void *context;
} FpvReference;

/* The kernels themselves, on real numbers in the emulator: see doc/exact.md. Programs are linked with
 * fpv_exact_is_library and optimised. */
extern const FpvReference fpv_derived_reference;

static inline FpvExactRun *fpv_reference_run(const FpvReference *reference, const FpvRecording *recording,
                                             const FpvProgram *const programs[],
                                             const FpvExactOptions *options, GError **error)
{
    return reference->run(reference->context, recording, programs, options, error);
}
