/* Carries out a request. Nothing here prints or exits, and requests may run in several threads at once. */
#pragma once

#include "base/progress.h"
#include "command/request.h"
#include "result/result.h"

/* False for list, regress, report, --help and --version. */
bool fpv_request_measures(const FpvRequest *request);

/* Refuses a request that measures nothing. The result is judged against the limits, and written wherever
 * --json, --plot and --save say. `progress` may be NULL. */
FpvResult *fpv_request_execute(const FpvRequest *request, const FpvProgress *progress, GError **error);

/* What `fpverify list` prints. The caller frees it. */
char *fpv_request_list_kernels(const FpvRequest *request, GError **error);
