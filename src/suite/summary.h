/* What is said about a run of a suite. The caller frees each text. */
#pragma once

#include "report/page.h"
#include "suite/verdict.h"

/* As people read them: "same bits", "failed to run". */
extern const char *const fpv_case_outcome_labels[FPV_CASE_OUTCOME_COUNT];

/* "1 worse, 12 same bits". */
char *fpv_case_tally(const guint counts[FPV_CASE_OUTCOME_COUNT]);

char *fpv_regression_markdown(const FpvRegression *regression);
char *fpv_regression_junit(const FpvRegression *regression);

/* What else changed, in words; NULL for a case of which that cannot be asked. */
char *fpv_case_changes_text(const FpvCaseVerdict *verdict);
