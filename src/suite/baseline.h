/* The file that a suite is judged against. */
#pragma once

#include "suite/verdict.h"

/* NAME.baseline.json for NAME.suite. The caller frees it. */
char *fpv_baseline_default_path(const char *suite);

/* An empty one if there is no such file. Adds each case to `by_name`, which borrows it. */
FpvBaseline *fpv_baseline_load(GHashTable *by_name, const char *path, GError **error);

/* Stores the cases that can be, and drops the missing. The others keep what the file has at that moment. */
bool fpv_baseline_update(const FpvRegression *regression, GError **error);
