/* Runs of a job that explain makes for itself. */
#pragma once

#include "explain/code.h"
#include "explain/outputs.h"
#include "tools/trace/tap.h"
#include "tools/trace/tracer.h"

/* What is run, and how. It borrows everything. */
typedef struct {
    const FpvVerification *verification;
    const FpvBuildRun *run;    /* for its job and the recording of that */
    const GPtrArray *programs; /* FpvProgram, one for each launch */
    const GArray *blocks;      /* as in FpvEmuOptions */
    unsigned schedule;         /* FpvSchedule */
    bool inlines_library;      /* a build's own code, whose math functions rely on their roundings */
    bool is_serial;            /* one block at a time, in order */
    bool has_given_draws;      /* a trace takes what cuRAND gives for an input, and a trial has it exact */
    const FpvRecording *recording; /* NULL, or what is replayed in place of the run's */
} FpvRunConfig;

/* On bits. `tool` may be NULL. */
FpvOutcome *fpv_run_on_bits(const FpvRunConfig *config, const FpvTool *tool, GError **error);

/* Which instructions round, as in FpvPlanOptions. */
typedef FpvPolicy FpvPolicyFunction(void *context, const FpvInstruction *instruction, FpvPolicy usual);
/* That by which cuRAND's functions round as they do in the build. It needs no context. */
FpvPolicyFunction fpv_keep_draws;

/* On real numbers without bounds. NULL if the kernel fails with that arithmetic. */
FpvExactRun *fpv_run_unbounded(const FpvRunConfig *config, FpvPolicyFunction *policy, void *context);
/* The same with nothing rounded, but for what the tap asks. */
FpvExactRun *fpv_run_tapped(const FpvRunConfig *config, const FpvTap *tap);
/* Under the tracer. `policy` may be NULL, and has the observer's context. Sets the tag of each of `elements`,
 * which may be NULL. */
FpvExactRun *fpv_run_traced(const FpvRunConfig *config, const FpvObserver *observer,
                            FpvPolicyFunction *policy, GArray *elements, GError **error);

/* focus.c. Tracing is far slower than running, so of a large launch only the blocks that write the worst of
 * `elements` are traced. Gives those, as in FpvEmuOptions, and drops the elements that they do not write.
 * NULL, with nothing dropped, where the launch is small or its blocks depend on others. */
GArray *fpv_focus(const FpvRunConfig *config, const FpvCriterion *criterion, GArray *elements);

/* Instructions that are to compute without rounding, while all others round as written. */
typedef struct {
    const FpvRunConfig *config;
    GHashTable *exact; /* see fpv_instruction_set_new */
    GHashTable *users; /* instructions whose operands are to be exact */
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
