/* A case against its baseline, and a whole run of a suite. */
#pragma once

#include "suite/cases.h"
#include "suite/snapshot.h"
#include "suite/suite.h"

/* From FPV_CASE_WORSE on, they fail the run. */
typedef enum {
    FPV_CASE_SAME,
    FPV_CASE_CHANGED, /* other bits, within tolerance */
    FPV_CASE_BETTER,
    FPV_CASE_NEW,
    FPV_CASE_WORSE,
    FPV_CASE_MISSING, /* in the baseline, and not in the suite */
    FPV_CASE_FAILED,  /* to run */
    FPV_CASE_OUTCOME_COUNT
} FpvCaseOutcome;

extern const char *const fpv_case_outcome_names[FPV_CASE_OUTCOME_COUNT + 1]; /* as in JSON, then NULL */

typedef struct {
    char *path; /* from the suite's folder */
    char *hash;
} FpvCaseFile;

typedef struct {
    FpvSnapshot now; /* of a missing case, only the name and command */
    FpvCaseOutcome outcome;
    GPtrArray *reasons;      /* strings: what got worse, or else better */
    GPtrArray *changes;      /* strings: what else changed, which may be why */
    GPtrArray *files;        /* FpvCaseFile: those that it read */
    double baseline_max_ulp; /* NaN if there was none */
    double seconds;
} FpvCaseVerdict;

struct FpvRegression {
    char *suite, *baseline, *shard;
    GPtrArray *options; /* strings: what every case was given, as "--arch sm_80" */
    bool had_baseline, updated;
    bool lists_files; /* a case with no `files` read none */
    GPtrArray *cases; /* FpvCaseVerdict: in the suite's order, then the missing */
};

extern const FpvDocumentKind fpv_regression_kind;

/* Takes `now`, and appends its verdict. `before` is NULL for a new case. */
FpvCaseVerdict *fpv_regression_judge(FpvRegression *regression, FpvSnapshot *now, const FpvSnapshot *before,
                                     const FpvDrift *drift);
void fpv_regression_add_missing(FpvRegression *regression, const FpvSnapshot *before);

/* Of the contents of `files` (FpvCaseFile) in their order, or NULL if there are none. The caller frees it. */
char *fpv_case_files_hash(const GPtrArray *files);
void fpv_case_add_file(FpvCaseVerdict *verdict, const char *path, const char *hash);

/* It ran, and is within its limits. */
bool fpv_case_can_be_stored(const FpvCaseVerdict *verdict);
bool fpv_case_fails(const FpvRegression *regression, const FpvCaseVerdict *verdict);

/* PASS only if all of every case was held to a limit or a baseline, and nothing is wrong. */
FpvJudgement fpv_regression_judgement(const FpvRegression *regression);
