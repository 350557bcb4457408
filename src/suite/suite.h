/* `fpverify regress`: runs a suite's cases and judges them against a baseline (doc/nightly.md). */
#pragma once

#include "command/request.h"
#include "report/page.h"
#include "result/document.h"

typedef struct FpvRegression FpvRegression;
extern const FpvDocumentKind fpv_regression_kind, fpv_night_kind; /* of --json, and of a line of --history */

/* Runs the cases, and then writes their files and those asked for, all by way of the current ledger. A case
 * that fails is an outcome, not an error. Each case runs in a process of `program`, which is fpverify; NULL
 * looks for it beside the library and then on the PATH. */
FpvRegression *fpv_regress(const FpvRequest *request, const char *program, const FpvProgress *progress,
                           GError **error);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvRegression, fpv_record_free)

/* False, for exit status 1, when a case is worse, different, missing or failed to run, or is new with a
 * finding or past a limit. After an update, only when one could not be stored. */
bool fpv_regression_passed(const FpvRegression *regression);

/* Its summary, as text that the caller frees, or as .html, .md or .txt. */
char *fpv_regression_text(const FpvRegression *regression, FpvTextStyle style);
bool fpv_regression_report(const char *output, const FpvRegression *regression, GError **error);

/* The trend in a file that --history wrote. */
FpvPage *fpv_trend_page(const char *history, GError **error);
