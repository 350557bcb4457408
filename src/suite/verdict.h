/* A case against its baseline, and a whole run of a suite. */
#pragma once

#include "suite/cases.h"
#include "suite/snapshot.h"
#include "suite/suite.h"

/* A tally lists them from the last to the first. */
typedef enum {
    FPV_CASE_SAME,
    FPV_CASE_CHANGED, /* other bits, within tolerance */
    FPV_CASE_BETTER,
    FPV_CASE_NEW,
    FPV_CASE_WORSE,
    FPV_CASE_DIFFERENT, /* the baseline's inputs, and another exact result */
    FPV_CASE_MISSING,   /* in the baseline, and not in the suite */
    FPV_CASE_FAILED,    /* to run */
    FPV_CASE_OUTCOME_COUNT
} FpvCaseOutcome;

extern const char *const fpv_case_outcome_names[FPV_CASE_OUTCOME_COUNT + 1]; /* as in JSON, then NULL */

static inline bool fpv_case_ran(FpvCaseOutcome outcome)
{
    return outcome != FPV_CASE_MISSING && outcome != FPV_CASE_FAILED;
}

/* It has a baseline, and is no worse than that. */
static inline bool fpv_case_held(FpvCaseOutcome outcome)
{
    return outcome == FPV_CASE_SAME || outcome == FPV_CASE_CHANGED || outcome == FPV_CASE_BETTER;
}

typedef struct {
    char *path; /* from the suite's folder */
    char *hash;
} FpvCaseFile;

typedef struct {
    FpvSnapshot now; /* of a missing case, only the name and command */
    FpvCaseOutcome outcome;
    GPtrArray *reasons;      /* strings: what differs and what got worse, or else better */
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

/* Appends a case that is yet to be judged. It takes what `now` holds, and leaves that empty. */
FpvCaseVerdict *fpv_regression_add(FpvRegression *regression, FpvSnapshot *now);
void fpv_case_add_file(FpvCaseVerdict *verdict, const char *path, const char *hash);
/* `before` is NULL for a new case. */
void fpv_case_judge(FpvCaseVerdict *verdict, const FpvSnapshot *before, const FpvDrift *drift);
/* answers.c. Adds a reason for each output whose exact result is not the baseline's, and returns whether
 * there is one. What keeps them from being compared goes among the case's remarks. */
bool fpv_case_compare_answers(FpvCaseVerdict *verdict, const FpvSnapshot *before);
/* kernels.c. A kernel that is gone is a reason. One that is new, and so held to nothing, is a caveat. */
void fpv_case_compare_kernels(FpvCaseVerdict *verdict, const FpvSnapshot *before);
void fpv_regression_add_missing(FpvRegression *regression, const FpvSnapshot *before);

/* It ran, and is within its limits. */
bool fpv_case_can_be_stored(const FpvCaseVerdict *verdict);
bool fpv_case_fails(const FpvRegression *regression, const FpvCaseVerdict *verdict);

/* PASS only if all of every case was held to a limit or a baseline, and nothing is wrong. */
FpvJudgement fpv_regression_judgement(const FpvRegression *regression);

/* An empty one if there is no such file. Adds each case to `by_name`, which borrows it. */
FpvBaseline *fpv_baseline_load(GHashTable *by_name, const char *path, GError **error);

/* Stores the cases that can be, and drops the missing. The others keep what the file has at that moment. */
bool fpv_baseline_update(const FpvRegression *regression, GError **error);
