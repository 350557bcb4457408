/* From a request to what the layers below take. */
#pragma once

#include "command/request.h"
#include "verify/verify.h"

enum { FPV_DEFAULT_SEED = 1 };

/* Owns what its `source` and `options` point to, but for the request's strings. */
typedef struct {
    FpvSource source;
    FpvVerifyOptions options;
    char *path, *note; /* `note` is NULL, or says why a GPU that is there was not taken */
    bool needs_gpu;    /* the user asked for one */
    GPtrArray *builds;
    GArray *rounds;
} FpvSetup;

/* Fills `source` alone. `file` is as the user wrote it, or NULL. */
void fpv_setup_source(FpvSetup *setup, const FpvRequest *request, const char *file);
/* Fills `options`, opening the GPU if it is to be used, and gives `source` its architecture. */
bool fpv_setup_options(FpvSetup *setup, const FpvRequest *request, const FpvProgress *progress,
                       GError **error);
/* Leaves the job to the emulator if the GPU cannot run all its builds, or fails if the GPU was asked for. It
 * is part of the above, and is for those who change `source` after that. */
bool fpv_setup_check_gpu(FpvSetup *setup, GError **error);
void fpv_setup_clear(FpvSetup *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvSetup, fpv_setup_clear)

FpvResultLimits fpv_request_limits(const FpvRequest *request);

/* The launches of `run`, with their buffers read or generated. */
FpvJob *fpv_request_job(const FpvRequest *request, GError **error);
FpvBuiltin *fpv_request_builtin(const FpvRequest *request, GError **error);

/* `compare`, and `matmul --result`. */
FpvResult *fpv_request_compare(const FpvRequest *request, GError **error);
FpvResult *fpv_request_judge_product(const FpvRequest *request, const FpvProgress *progress, GError **error);
