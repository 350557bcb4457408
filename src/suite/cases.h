/* A suite's key file, read and multiplied out into cases. */
#pragma once

#include "command/request.h"
#include "result/record.h"

#define FPV_MAX_CASES 100000

/* How far a case may move from its baseline before it is called better or worse. */
typedef struct {
    double max, p99, mean; /* as fractions of the baseline's figures */
    double ulp;            /* a change of up to this many ULPs never counts */
    double count;          /* in elements, for each of the counts kept apart */
} FpvDrift;

/* An option that a case gets apart from its command. */
typedef struct {
    char *name, *value; /* the value is NULL for a flag */
} FpvCaseOption;

extern const FpvSchema fpv_case_option_schema;
void fpv_case_options_add(GPtrArray *options, const char *name, const char *value);

typedef struct {
    char *name; /* the group, then KEY=VALUE for each list: "blur build=fmad-on" */
    char *group;
    char *command;      /* for reports and baselines: its command with the keys, as a shell would take them */
    char *line;         /* its command as it was written, without "fpverify" */
    GPtrArray *options; /* FpvCaseOption: its keys */
    FpvDrift drift;
    double timeout_seconds; /* 0: none */
} FpvCase;

/* All but the drift, which its process does not need. */
extern const FpvSchema fpv_case_schema;

/* A list of FpvCase, in the file's order. An error names the line. Options' values are checked only when a
 * case runs, so that a bad one fails that case alone. */
GPtrArray *fpv_cases_load(const char *path, GError **error);

/* Gives a new request the case's command and keys, and finishes it. It reads on after a mistake. */
bool fpv_case_fill_request(FpvRequest *request, const FpvCase *entry, GError **error);

/* For cases that were left out, did not finish or are whole programs, whose files the ledger may lack. Fails
 * if an output on it may be a file that one of `cases` (FpvCase) reads. Their paths are relative to `folder`.
 */
bool fpv_check_unopened_files(const GPtrArray *cases, const char *folder, GError **error);
