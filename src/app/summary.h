/* What the launches of an application come to, over the runs of all its builds. It grows with the kernels and
 * their outputs, and only where there are several builds with the launches. */
#pragma once

#include "app/memory.h"
#include "compile/compile.h"
#include "host/process.h"
#include "measure/tally.h"
#include "result/result.h"
#include "tools/memcheck/checker.h"

typedef struct {
    char *name, *signature, *file;
    char *bare_name;  /* for sentences: with no namespace or template arguments */
    FpvKernelUse use; /* in the first run, and without a name */
    bool has_rounded; /* in any launch, or may have for all that its data shows */
    bool has_floats;  /* among its outputs */
    FpvPartFigures worst;
    GPtrArray *outputs; /* FpvOutputSum */
} FpvKernelRow;

/* One output in one run. */
typedef struct {
    const char *name; /* interned */
    FpvType type;
    bool is_carried;
    bool is_of_library; /* a carried one on which none of the program's own kernels has had a say */
    unsigned run;
    FpvTally *tally;
    XXH3_state_t *hash;
    uint64_t launches, last_launch, worst_launch;
    FpvPartFigures worst;
    double missed_zero_scaled_ulp;
    FpvNoise noise;
    FpvWorstOrder worst_order;
} FpvOutputSum;

/* One launch, as runs are compared by. */
typedef struct {
    const FpvKernelRow *kernel;
    /* Digests: of its grid, block and integer arguments; of what it wrote; of all that the host had given by
     * then. */
    uint64_t shape, results, inputs;
} FpvCourseStep;

typedef struct {
    const FpvHost *host;
    const FpvCaller *callers;
    bool is_of_library;         /* then what is found in it takes its line */
    const FpvAllocation *freed; /* NULL, or one that it is given */
} FpvLaunchCall;

typedef struct {
    FpvResult *result;
    FpvTolerance tolerance;
    GPtrArray *kernels;   /* FpvKernelRow */
    GHashTable *sources;  /* by FpvFinding; private */
    GHashTable *texts;    /* by file; findings.c's */
    GPtrArray *courses;   /* for each run a GArray of FpvCourseStep; NULL if there is one run */
    XXH3_state_t *inputs; /* all that the host has given this run so far */
    GChecksum *code;
    GHashTable *met_names; /* those of --only */
    uint64_t finding_events;
    char *export_note;      /* NULL until --export has tried a launch, */
    bool is_exported;       /* which it may have been unable to write, */
    double exported_breach; /* and which has this fpv_figures_breach */
    FpvLaunchCall call;     /* zeros unless a launch is in hand */
} FpvSummary;

/* The result has a run for each build (FpvBuild). */
FpvSummary *fpv_summary_new(const GPtrArray *builds, const FpvResultLimits *limits);
void fpv_summary_free(FpvSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvSummary, fpv_summary_free)

static inline FpvRunResult *fpv_summary_run(const FpvSummary *summary, unsigned run)
{
    return summary->result->runs->pdata[run];
}

/* The caller frees it. */
char *fpv_hash_text(const XXH3_state_t *hash);

/* Both make what is not there yet. */
FpvKernelRow *fpv_summary_kernel(FpvSummary *summary, const FpvKernel *kernel, const char *file);
FpvOutputSum *fpv_summary_output(FpvSummary *summary, FpvKernelRow *kernel, FpvOutputSum model);

static inline bool fpv_figures_show_error(const FpvPartFigures *figures)
{
    return figures->max_ulp > 0 || figures->wrong || figures->undecided ||
           figures->missed_zero_scaled_ulp > 0;
}

/* 0 within the limits. Otherwise at least 1: an error in units of its limit, or the count outside a
 * tolerance. */
double fpv_figures_breach(const FpvResultLimits *limits, const FpvPartFigures *figures);
/* By that, then by wrong elements, then by scaled error, then by undecided elements, then by error. */
int fpv_compare_figures(const FpvResultLimits *limits, const FpvPartFigures *a, const FpvPartFigures *b);
void fpv_figures_widen(FpvPartFigures *worst, const FpvPartFigures *other);

/* Where a finding was seen. `kernel` may be NULL, and `launch` 0. */
typedef struct {
    const FpvKernelRow *kernel;
    uint64_t launch;
    unsigned run;
    bool is_afterwards; /* by a second look at a launch, with every build */
} FpvSighting;

/* findings.c. One that is not in any list, with its place. */
FpvFinding *fpv_finding_at(FpvCause cause, FpvPlace place);
void fpv_finding_add_other(FpvFinding *finding, FpvPlace place);
/* With its message and its thread too. */
FpvFinding *fpv_finding_of_fault(FpvCause cause, const FpvFault *fault);
/* All those of its file, and then NULL. NULL unless that can be read and has the line. */
char *const *fpv_source_lines(FpvSummary *summary, FpvPlace place);
/* "main.cu:12", or NULL if it is not known. The caller frees it. */
char *fpv_place_text(FpvPlace place);
/* "main.cu:12: text", likewise. */
char *fpv_placed_text(FpvPlace place, const char *text);
/* Takes it. One of the same cause, kernel and lines is only counted. */
void fpv_summary_add_finding(FpvSummary *summary, FpvFinding *finding, FpvSighting sighting);
/* Takes the findings and remarks of one launch's verification. */
void fpv_summary_absorb(FpvSummary *summary, FpvResult *part, FpvSighting sighting);
/* Adds to a list of strings, unless that is full or has the same but for its numbers. */
void fpv_add_remark(GPtrArray *strings, const char *text);
/* Warns of what is a fault or not by what the host does unseen. The clause withholds a PASS, on the last
 * line. */
void fpv_summary_reserve(FpvSummary *summary, const char *clause, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* As fpv_add_remark, for each FpvRemark. */
void fpv_add_placed_remarks(GPtrArray *strings, const GArray *remarks);
void fpv_summary_finish_findings(FpvSummary *summary);

/* course.c. Reports the first launch at which a run parts from the first. */
void fpv_summary_compare_courses(FpvSummary *summary);

/* Fills in the result, and gives it up. */
FpvResult *fpv_summary_finish(FpvSummary *summary);
