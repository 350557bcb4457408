/* Runs of a job that explain makes for itself. */
#pragma once

#include "explain/code.h"
#include "tools/reals/experiment.h"
#include "verify/verify.h"

/* What is run, and how. It borrows everything. */
typedef struct {
    const FpvVerification *verification;
    const FpvJob *job;
    const GPtrArray *programs; /* FpvProgram, one for each launch */
    const GArray *blocks;      /* as in FpvRunOptions */
    unsigned schedule;         /* FpvSchedule */
    bool inlines_library;      /* a build's own code, whose math functions rely on their roundings */
} FpvRunConfig;

/* On bits. `extension` may be NULL. */
FpvOutcome *fpv_run_on_bits(const FpvRunConfig *config, const FpvExtension *extension, GError **error);
/* On real numbers. The experiment's schedule is the config's. */
FpvExactRun *fpv_run_experiment(const FpvRunConfig *config, FpvExperiment experiment, GError **error);

/* Instructions that are to compute without rounding, while all others round as written. */
typedef struct {
    const FpvRunConfig *config;
    GHashTable *exact; /* see fpv_instruction_set_new */
    GPtrArray *users;  /* instructions whose operands are to be exact */
} FpvTrial;

FpvTrial *fpv_trial_new(const FpvRunConfig *config);
void fpv_trial_free(FpvTrial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvTrial, fpv_trial_free)

void fpv_trial_add_line(FpvTrial *trial, FpvPlace place);
void fpv_trial_add_operands(FpvTrial *trial, FpvPlace place);
/* Everything that gives a float of at most this many bits, or multiplies such on tensor cores. */
void fpv_trial_add_narrow(FpvTrial *trial, int precision);

/* NULL if the kernel fails with this arithmetic, which proves nothing. */
FpvOutcome *fpv_trial_run(FpvTrial *trial);
