/* The pipeline: compile every build, find the exact result, run the builds, and measure them against it. */
#pragma once

#include "compile/compile.h"
#include "gpu/gpu.h"
#include "job/job.h"
#include "result/result.h"
#include "truth/reference.h"

typedef struct {
    const GPtrArray *builds;     /* FpvBuild; at least one */
    FpvGpu *gpu;                 /* NULL for the emulator */
    unsigned threads;            /* 0 for all cores */
    const FpvProgress *progress; /* may be NULL */
    uint64_t max_instructions;   /* 0 for the emulator's default */
    uint64_t sample, seed;       /* how many blocks to check, or 0 for all; and what picks them */
    FpvTruthOptions truth;
    FpvResultLimits limits;
    const char *const *only; /* the outputs to judge, ending with NULL; NULL for all */
    const char *exact_name;  /* of saved exact values; NULL for "exact" */
    bool takes_no_symbols;   /* so that no message suggests one */
    bool with_answers;       /* fill the result's `answers` */
    bool is_untimed;         /* on a GPU */
    bool with_exact_build;   /* compile it even if the reference has no need of it */
    /* May be NULL. Hears what the first build's kernels print. */
    void (*print)(void *context, const char *text, size_t size_bytes);
    void *print_context;
} FpvVerifyOptions;

/* What to verify. */
typedef struct {
    FpvSource source;
    /* Several differ only in their kernels' names, and have one exact result and a name each. */
    const FpvJob *const *jobs;
    unsigned job_count;
    const char *const *job_names;
    FpvReference reference;
    const char *title; /* NULL for the kernels' names and the file */
    /* May be NULL. Adds figures of its own to a measured run, given the reference's context. `exact` is as in
     * FpvVerification. */
    void (*measure)(FpvRunResult *result, const void *context, const FpvOutcome *outcome,
                    const GPtrArray *exact);
    /* NULL, or the code of a launch that an application made, which is then not compiled. Such a job has the
     * bytes that the launch really got, so nothing in it is taken for a mistake in describing it. */
    const FpvCompilation *compiled;
} FpvTask;

typedef struct {
    size_t count, first;
} FpvUnwritten;

/* One build of one job. */
typedef struct {
    char *name; /* "fmad-on", or "fma.fmad-on" */
    const FpvJob *job;
    FpvRecording *recording; /* of the job */
    const FpvBinary *binary;
    size_t first_kernel;     /* launch L is kernel first_kernel + L, in this binary and in the exact one */
    FpvOutcome *outcome;     /* if the reference runs no code, only the outputs are kept */
    GArray *faults;          /* FpvFault: those that matter and that the exact run lacks */
    FpvUnwritten *unwritten; /* for each allocation; NULL if not looked for */
    FpvDraws draws;          /* as the emulator ran it */
    FpvRunResult *result;
} FpvBuildRun;

typedef struct FpvOrders FpvOrders;

/* Everything that a verification found, for those who look further. It borrows what it was made from. */
typedef struct {
    const FpvVerifyOptions *options;
    FpvTask task;         /* without its lists, once it is made */
    const FpvJob *job;    /* the first */
    FpvJob *extended_job; /* private: `job`, once variables have been added to the user's */
    GPtrArray *declared;  /* private */
    const FpvCompilation *compilation;
    struct FpvStepTrack *steps; /* private */
    FpvGpu *gpu;    /* NULL where the emulator ran the builds, as it does one that would crash a GPU */
    GArray *blocks; /* as in FpvEmuOptions */

    GPtrArray *exact_programs; /* FpvProgram for each launch; NULL if the reference runs no code */
    FpvChecker *checker;       /* of the exact run; NULL if the reference runs no code */
    GPtrArray *exact;          /* FpvExact for each buffer of the job; NULL for one that is no output */
    GArray *outputs;           /* unsigned: the buffers that are measured, in the order of a run's results */
    GPtrArray *runs;           /* FpvBuildRun, in the order of result->runs */
    GPtrArray *why_undecided;  /* private: warnings, for if an output is */
    FpvOrders *orders;         /* private */
    GPtrArray *own_nans;       /* private */
    GHashTable *source_lines;  /* private */
    GPtrArray *parameters;     /* private */
    GHashTable *variable_addresses; /* private */

    /* Complete but for its command, and not yet judged. Its findings are the memory faults. */
    FpvResult *result;
} FpvVerification;

FpvVerification *fpv_verify(const FpvTask *task, const FpvVerifyOptions *options, GError **error);
/* One job, against its own PTX run on real numbers. */
FpvVerification *fpv_verify_job(const FpvSource *source, const FpvJob *job, const FpvVerifyOptions *options,
                                GError **error);
void fpv_verification_free(FpvVerification *verification);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvVerification, fpv_verification_free)

/* The programs (FpvProgram, which the array owns) of a run's launches: its own build's, or the exact
 * build's. Both are optimised and ready to run. */
GPtrArray *fpv_run_programs(const FpvBuildRun *run, GError **error);
GPtrArray *fpv_run_exact_programs(const FpvVerification *verification, const FpvBuildRun *run,
                                  GError **error);

/* The same for one kernel of an exact build. */
FpvProgram *fpv_exact_kernel_program(const FpvBinary *exact, size_t kernel, GError **error);

/* The GPU that runs the builds, or else an emulator with the run's `programs` and these options. */
FpvDevice *fpv_run_device(const FpvVerification *verification, const FpvBuildRun *run,
                          const GPtrArray *programs, const FpvEmuOptions *options, GError **error);
/* The reference's values for a job like the verification's. `programs` are exact ones. */
FpvExactRun *fpv_verification_exact_run(const FpvVerification *verification, const FpvJob *job,
                                        const GPtrArray *programs, const FpvExactOptions *options,
                                        GError **error);
/* One exact result may serve builds that see other code only if that gives it too. So this runs each such
 * code as `run` was run, and fails unless it has the same values, but for those that a fault taints. Threads
 * may call it at once. */
bool fpv_check_other_code(const FpvVerification *verification, const FpvJob *job,
                          const FpvExactOptions *options, const FpvExactRun *run, GError **error);
/* Whether an element of `used` is undecided, or may be the same in `other`. Either may be NULL. */
bool fpv_exact_elements_agree(const FpvExact *used, const FpvExact *other, size_t index);

/* The options with which this verification emulates, and with which it makes the exact run. */
FpvEmuOptions fpv_verification_emulation(const FpvVerification *verification);
FpvExactOptions fpv_verification_exact_options(const FpvVerification *verification);

/* A buffer's exact values. If it has none, they are made, with every element skipped. */
FpvExact *fpv_exact_to_mark(FpvVerification *verification, unsigned buffer, GError **error);

bool fpv_fault_is_allowed(const FpvVerification *verification, FpvFaultKind kind);
/* Whether the checker found a fault, in the exact run or in a build. */
bool fpv_verification_has_faults(const FpvVerification *verification);
/* Whether the exact run left undecided what depends on the finding of such a fault. */
bool fpv_fault_leaves_undecided(const FpvFinding *finding);

/* Whether a buffer has other exact values in other orders of threads, so that only the first can be measured
 * against `exact`. */
bool fpv_follows_order(const FpvVerification *verification, unsigned buffer);

/* Adds the variable that buffer `index` is to the result's unset_symbols, with a warning. */
void fpv_report_unset_variable(FpvVerification *verification, unsigned index);
/* Whether an element is a NaN that neither arithmetic made nor the inputs account for. */
bool fpv_is_own_nan(const FpvVerification *verification, unsigned buffer, size_t index);

/* Sets the three to a place as the user would write it, and to the text of that line or NULL. The caller
 * frees the strings. An unknown place changes nothing. */
void fpv_verification_locate(char **file, uint64_t *line, char **source, const FpvVerification *verification,
                             FpvPlace place);
/* A file's lines, ending with NULL: none if it cannot be read. Borrowed. Neither call is thread-safe. */
const char *const *fpv_verification_lines(const FpvVerification *verification, const char *file);
/* The same from a cache of one's own, which keeps them. `embedded` may be NULL. */
GHashTable *fpv_source_cache_new(void);
char **fpv_source_cache_lines(GHashTable *cache, const FpvEmbeddedFile *embedded, const char *file);
/* Makes the thread of a fault's access the finding's instance. */
void fpv_finding_take_thread(FpvFinding *finding, const FpvFault *fault);

/* Writes input_K.npy, BUILD_K.npy and exact_K.npy into a folder that exists. */
bool fpv_verification_save(const FpvVerification *verification, const char *folder, GError **error);
bool fpv_save_exact(const FpvExact *exact, const char *folder, const char *name, GError **error);
