/* Carries out a request. Nothing here prints or exits, and requests may run in several threads at once. */
#pragma once

#include "base/progress.h"
#include "command/request.h"
#include "result/result.h"

/* What a result's figures were measured on. A sweep keeps none. */
typedef struct {
    GPtrArray *computed; /* FpvArray: every output of the result's first run, then of the next */
    GPtrArray *exact;    /* FpvExact: every output, once for each architecture that has its own */
    GArray *first_exact; /* unsigned: where each run's begin there. Empty if they can only begin at 0. */
} FpvResultArrays;

FpvResultArrays fpv_result_arrays_new(void);
void fpv_result_arrays_clear(FpvResultArrays *arrays);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvResultArrays, fpv_result_arrays_clear)

/* False for list, regress, report, --help and --version. */
bool fpv_request_measures(const FpvRequest *request);

/* Refuses a request that measures nothing. The result is judged against the limits, and written wherever
 * --json, --plot and --save say. `arrays` and `progress` may be NULL. */
FpvResult *fpv_request_execute(FpvResultArrays *arrays, const FpvRequest *request,
                               const FpvProgress *progress, GError **error);

/* What `fpverify list` prints. The caller frees it. */
char *fpv_request_list_kernels(const FpvRequest *request, GError **error);
