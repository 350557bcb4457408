/* Runs a whole application over our CUDA runtime, and checks each launch from the bytes that it really got.
 */
#pragma once

#include "explain/explain.h"
#include "host/process.h"

/* The stage of progress while the host runs, since the terminal is then the host's. */
#define FPV_STAGE_UNSHOWN ""

typedef struct {
    const char *const *kernels; /* NULL, or patterns that end with NULL: others are run and not checked */
    uint64_t launches[2];       /* the first and last to check, counted from 1; zeros for all */
    bool carries;
    const char *export_folder;
    const char *arch;                 /* of the device: "sm_90" */
    const FpvExplainOptions *explain; /* NULL unless causes are wanted */
    const char *command;              /* that is being carried out */
    bool keeps_standard_output;       /* for us: the host's goes to standard error */
    /* Only for a program of ours, which may install handlers: an interruption then gives the result so far.
     */
    bool catches_signals;
} FpvAppOptions;

/* Runs the host once for each build. The result lacks its title and command, and is not yet judged. */
FpvResult *fpv_app_verify(const FpvHost *host, const FpvAppOptions *options, const FpvVerifyOptions *verify,
                          GError **error);
