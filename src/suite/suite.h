/* `fpverify regress`: runs a suite's cases and judges them against a baseline (doc/nightly.md). */
#pragma once

#include "command/request.h"
#include "report/report.h"

typedef struct FpvRegression FpvRegression;

/* Runs the cases, and then writes their files and those asked for, all by way of the current ledger. A case
 * that fails is an outcome, not an error. Each case runs in a process of `program`, which is fpverify; NULL
 * looks for it beside the library and then on the PATH. */
FpvRegression *fpv_regress(const FpvRequest *request, const char *program, const FpvProgress *progress,
                           GError **error);
void fpv_regression_free(FpvRegression *regression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvRegression, fpv_regression_free)

/* False, for exit status 1, when a case is worse, missing or failed to run, or is new with a finding or past
 * a limit. After an update, only when one could not be stored. */
bool fpv_regression_passed(const FpvRegression *regression);

/* The caller frees these. */
char *fpv_regression_text(const FpvRegression *regression, FpvTextStyle style);
char *fpv_regression_json(const FpvRegression *regression);

/* What --json wrote: whether a file is that, reading it, and its summary as .html, .md or .txt. */
bool fpv_regression_is_file(const char *path);
FpvRegression *fpv_regression_load(const char *path, GError **error);
bool fpv_regression_report(const char *output, const FpvRegression *regression, GError **error);

/* Whether a file starts as one that --history wrote. */
bool fpv_history_is_file(const char *path);
/* Its trend, in any format of fpv_report_write, or as text that the caller frees. */
bool fpv_history_report(const char *output, const char *history, GError **error);
char *fpv_history_text(const char *history, FpvTextStyle style, GError **error);
