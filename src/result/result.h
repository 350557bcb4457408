/* One result: everything that a command found, and all that any report needs.
 *
 * A result owns all it points to. Strings come from g_malloc, may hold any bytes, and are NULL when
 * they do not apply. Lists are never NULL: append with fpv_record_append and the element's table in schema.h,
 * which gives a zeroed element whose doubles marked "optional" are NaN, meaning absent. Messages are plain
 * sentences with no line breaks; reports wrap, colour and escape them. A finished result may be read by
 * several threads. */
#pragma once

#include "base/each.h"
#include "measure/fingerprint.h"
#include "measure/sign.h"
#include "num/type.h"
#include "result/cause.h"

#include <stdint.h>

/* The error of an output after one of the --steps. */
typedef struct {
    uint64_t step; /* from 1 */
    double max_ulp, mean_ulp, max_scaled_ulp;
    double max_absolute; /* optional */
} FpvStepError;

/* How far figures move from run to run, as with float atomics: largest less smallest, over `runs`. */
typedef struct {
    uint64_t runs; /* 0: the output is the same every time */
    double max_ulp, p99, mean_ulp, max_scaled_ulp;
} FpvNoise;

/* The largest of each figure that a limit applies to, over the orders in which atomics were run. */
typedef struct {
    double max_ulp, max_scaled_ulp, max_absolute;
    uint64_t missed_zeros, non_finite, differing, violations;
} FpvWorstOrder;

/* A sweep's error over the inputs from..to, which are in increasing order and do not overlap. */
typedef struct {
    double from, to;
    uint64_t count;
    double max_ulp, mean_ulp;
} FpvSweepBin;

/* One of a sweep's worst inputs, worst first. */
typedef struct {
    double input, computed, exact, error_ulps;
} FpvSweepPoint;

typedef struct {
    char *name;
    char *parameter; /* NULL, or what the kernel's source calls it: "y", "grid.data" */
    /* Of a whole program, in which it takes all three of `kernel`, `name` and `is_carried` to tell outputs
     * apart. */
    char *kernel; /* as in FpvKernelUse */
    uint64_t launches,
        worst_launch;       /* how many were measured; and a number, counted from 1 over all kernels */
    bool is_carried;        /* it is measured against exact values kept from launch to launch */
    bool is_library;        /* the result of a cuBLAS routine, which has no say in the verdict */
    uint64_t rows, columns; /* of a 2-D output, so that reports can give an index as (row, column); else 0 */
    FpvStats stats;
    char *hash; /* of the computed bytes */
    FpvNoise noise;
    FpvWorstOrder worst_order; /* zeros if only one was tried: see fpv_output_worst */
    GPtrArray *steps;          /* FpvStepError */
    GPtrArray *sweep_bins;     /* FpvSweepBin: a few hundred at most */
    GPtrArray *sweep_worst;    /* FpvSweepPoint */
} FpvOutputResult;

/* The exact values of one output, by which a later run can tell whether the answer has changed. */
typedef struct {
    char *output, *type;
    uint64_t steps; /* an input that input_hash does not cover */
    FpvFingerprint fingerprint;
    char *inputs; /* NULL, or a hash that takes the place of input_hash: of what a host had given by then */
} FpvAnswer;

/* Inputs on which a*b - c*d got the wrong sign. */
typedef struct {
    uint64_t index;
    double a, b, c, d, computed, exact;
} FpvSignMiss;

/* What `zero` adds to a run. All counts are 0 for other commands. */
typedef struct {
    FpvSignTable counts; /* its list of indices is not kept: `worst` replaces it */
    double epsilon;      /* in force: |x| <= epsilon was taken for zero */
    GPtrArray *worst;    /* FpvSignMiss, worst first */
} FpvSignResult;

typedef struct {
    uint64_t samples; /* 0: not timed */
    double median_seconds, min_seconds, max_seconds;
    bool comparable; /* false for a debug build */
} FpvRunTiming;

typedef struct {
    uint64_t registers; /* 0: not known */
    uint64_t local_bytes, spill_bytes, shared_bytes;
} FpvRunResources;

/* One build on one device. */
typedef struct {
    char *build; /* "fmad-on", or "fma.fmad-on" */
    char *flags; /* what nvcc got for it */
    bool bit_exact;
    GPtrArray *doubts; /* strings: why not bit_exact, as "sin.approx.f32 at k.cu:9 is not modelled" */
    FpvRunTiming timing;
    FpvRunResources resources;
    GPtrArray *outputs; /* FpvOutputResult: the same names in the same order in every run */
    FpvSignResult signs;
} FpvRunResult;

/* One output in two builds. Reports say which is closer from this and the runs' statistics. */
typedef struct {
    char *output, *first, *second;
    uint64_t count, differing; /* elements compared, and those whose bits differ */
    bool exact_differs;        /* each has an exact result of its own, so their errors cannot be ranked */
} FpvBuildDifference;

/* A number with a name: an operand, "computed", "exact". */
typedef struct {
    char *name;
    double value;
} FpvNamedValue;

/* One concrete occurrence of a finding. */
typedef struct {
    bool has_thread;
    uint64_t block[3], thread[3];
    char *text;        /* "reads element 4096 of x, which has 4096", or the operation: "sub.f32" */
    GPtrArray *values; /* FpvNamedValue */
} FpvInstance;

/* The run that proves blame. */
typedef struct {
    char *change;  /* completes "With ...": "this line exact". NULL: there was no experiment */
    char *measure; /* what before and after count: "max ULP", "wrong outputs" */
    double before, after;
} FpvBlameTest;

typedef struct {
    FpvCause cause;
    char *kernel;              /* of a whole program, unless it is about the host alone */
    uint64_t launch, launches; /* the first to show it, and how many did; or zeros */
    char *file;
    uint64_t line;                   /* 0: none */
    char *source;                    /* the text of that line */
    char *other_file, *other_source; /* the other access of a race; other_file NULL: the same file */
    uint64_t other_line;
    char *build; /* where it was seen; NULL: in all */
    char *message;
    FpvInstance instance;
    bool has_affected;
    uint64_t affected; /* output elements that depend on it */
    FpvBlameTest experiment;
    char *remedy;
    GPtrArray *consequences; /* strings: findings folded into this one, as "invalid at k.cu:12" */
    bool allowed;            /* by --allow: shown, but no failure */
} FpvFinding;

/* A line of the smallest set whose fusion explains why two builds differ. */
typedef struct {
    char *first, *second; /* the builds */
    char *file;
    uint64_t line;
    char *source;
    char *pin; /* completes "Pin it with ...": "__fmaf_rn to fuse it, or __fmul_rn to keep it apart" */
} FpvFusionLine;

/* A row of --lines. Lines that did no arithmetic may be given for context, with no operations. */
typedef struct {
    char *file;
    uint64_t line;
    char *source;
    uint64_t operations;
    double max_rounding_ulp, mean_rounding_ulp; /* the line's own rounding, in ULPs of its results */
    double cancelled_bits;                      /* the most that one subtraction lost */
} FpvLineProfile;

/* All optional. */
typedef struct {
    double max_ulp, max_scaled_ulp, atol, rtol;
} FpvResultLimits;

typedef struct {
    /* "definition" (reference/), "derived" (the exact run), "ptx-as-given" or "given" (compare). */
    char *kind;
    char *method;                 /* "double-double balls", "MPFR intervals", "an f64 array" */
    uint64_t precision_bits;      /* the highest used; 0: not known */
    uint64_t escalated;           /* elements or blocks that the fast tier handed to MPFR */
    uint64_t undecided_from_step; /* the first, from 1, whose values are not all known; 0: none is named */
} FpvReferenceInfo;

typedef struct {
    uint64_t checked, total; /* total 0: everything was checked */
    char *unit;              /* "blocks", "inputs" */
} FpvSampling;

typedef struct {
    double compile, execute, reference, explain;
} FpvSeconds;

/* One kernel of a whole program, in the first build. */
typedef struct {
    char *name; /* with no parameters, unless it takes those or a file's name to tell it from another */
    /* Those that are not checked either repeat the inputs of one that was, or were left out by an option. */
    uint64_t launches, checked, repeated;
    bool is_library; /* a cuBLAS routine */
    bool is_plain;   /* it could round, but its data was so plain that nothing did */
    char *label;     /* short, and no other's; fpv_result_judge sets it */
} FpvKernelUse;

/* What a whole program did. */
typedef struct {
    uint64_t status;  /* the host's, or 128 plus a signal. Of several builds, the first that is not 0. */
    uint64_t signal;  /* that ended it, or 0 */
    bool interrupted; /* by the user, so that the figures are of the launches until then */
    bool carries;     /* --carry was given */
    uint64_t launches, checked, repeated; /* of all `kernels` */
    GPtrArray *kernels;                   /* FpvKernelUse, by first launch */
    GPtrArray *reservations; /* strings: clauses on what is a fault or not by what the host does unseen */
    char *failed_build;      /* the one that `status` is of, if there are several */
} FpvHostResult;

typedef struct FpvResult {
    char *command;     /* the shell line that reproduces it, from "fpverify" on */
    char *title;       /* "matmul 40x40x40, tiled, f32, plain, uniform input", or "blur in blur.cu" */
    char *kernel;      /* as resolved: "reduce<float, 256>" */
    char *device;      /* "cpu" or "gpu"; "none" for arrays made elsewhere */
    char *device_name; /* "NVIDIA H100 80GB HBM3", "emulator" */
    char *nvcc_version, *arch;
    bool has_seed;
    uint64_t seed;
    char *source_hash, *input_hash;
    bool is_of_program;
    FpvHostResult program;
    FpvReferenceInfo reference;
    FpvSampling sampling;
    GPtrArray *unset_symbols;    /* strings: variables that were read, and that nothing had set */
    GPtrArray *unjudged_outputs; /* strings: those that --only left out */
    bool lacks_fence;            /* a block reads what another wrote, and a cache could hide that */
    bool holds_for_one_order;    /* tickets, or a race that is allowed, followed the emulator's */
    GPtrArray *order_dependent;  /* strings: outputs with other exact values in other orders */
    GPtrArray *runs;             /* FpvRunResult */
    GPtrArray *differences;      /* FpvBuildDifference: at least the first run against each other one */
    GPtrArray *answers;          /* FpvAnswer: only for a case of a suite */
    GPtrArray *findings;         /* FpvFinding, root cause first */
    GPtrArray *fusion_lines;     /* FpvFusionLine */
    GPtrArray *lines;            /* FpvLineProfile, by file and line */
    GPtrArray *notes, *warnings; /* strings */
    bool explained;              /* causes were looked for, so "no findings" means something */
    uint64_t unexplained;        /* wrong elements for which none could be proven, over all builds */
    FpvResultLimits limits;
    GPtrArray *breaches; /* strings: each reason to fail but the findings; see fpv_result_judge */
    FpvSeconds seconds;
} FpvResult;

FpvResult *fpv_result_new(void);
void fpv_result_free(FpvResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvResult, fpv_result_free)

FpvRunResult *fpv_result_add_run(FpvResult *result, const char *build);
FpvFinding *fpv_result_add_finding(FpvResult *result, FpvCause cause);
/* Appends to a list of FpvAnswer. */
FpvAnswer *fpv_answers_add(GPtrArray *answers, const char *output, const char *type, uint64_t steps,
                           const FpvFingerprint *fingerprint);
FpvOutputResult *fpv_run_add_output(FpvRunResult *run, const char *name, const FpvStats *stats);
void fpv_finding_add_value(FpvFinding *finding, const char *name, double value);

/* Appends to a list of strings (notes, warnings, doubts, consequences), unless it is there already. */
void fpv_strings_add(GPtrArray *strings, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Makes one result of several that are of the same job in builds for different architectures, and are yet to
 * be judged. It takes the first out of `parts`, and empties the others. A profile of lines is that of the
 * first. */
FpvResult *fpv_results_join(GPtrArray *parts);

/* NULL when there is none of that name. */
FpvRunResult *fpv_result_find_run(const FpvResult *result, const char *build);
/* The one with the kernel, name and is_carried of `like`, or NULL. */
FpvOutputResult *fpv_run_find_output(const FpvRunResult *run, const FpvOutputResult *like);

/* Widens `worst` to take in the figures of one more order. */
void fpv_worst_order_add(FpvWorstOrder *worst, const FpvStats *stats);
/* Over every order that was tried, the one that `stats` describes included. */
FpvWorstOrder fpv_output_worst(const FpvOutputResult *output);

bool fpv_result_has_limits(const FpvResult *result);

/* Fills `breaches` anew: each limit that was passed or could not be checked, and what fails without a
 * limit, such as a wrong NaN or a build in which nothing was measured. */
void fpv_result_judge(FpvResult *result);

/* No breach, and no finding that is not allowed: exit status 0. */
bool fpv_result_passed(const FpvResult *result);

typedef enum {
    FPV_JUDGED_FAIL,
    FPV_JUDGED_MEASURED, /* it did not fail, but was held to nothing, or not all of it was */
    FPV_JUDGED_PASS,
} FpvJudgement;

/* The first word of the last line. */
extern const char *const fpv_judgement_names[FPV_JUDGED_PASS + 1];
FpvJudgement fpv_result_judgement(const FpvResult *result);

/* What limits the verdict, as clauses to be joined with "; ": "only 2 of 64 blocks were checked", "coef
 * was never set". It works from stored fields alone. The caller frees the list, which owns its strings. */
GPtrArray *fpv_result_qualifications(const FpvResult *result);
