/* From a finished request to what the layers below take. */
#pragma once

#include "command/command.h"

/* The launches of `run`, with their buffers read or generated. */
FpvJob *fpv_request_job(const FpvRequest *request, GError **error);
FpvBuiltin *fpv_request_builtin(const FpvRequest *request, GError **error);

/* Opens the GPU if it is to be used, and gives `source` its architecture. If the GPU cannot run all the
 * builds, that is an error where it was asked for; otherwise *gpu stays NULL, and *note says why. */
bool fpv_request_open_gpu(FpvGpu **gpu, char **note, FpvSource *source, const FpvRequest *request,
                          GError **error);

/* Each gives a result that is not yet judged, and fills `arrays`. */

/* `run`, a built-in or `sweep`, with `explain` or without. */
FpvResult *fpv_request_verify(FpvResultArrays *arrays, const FpvRequest *request, const FpvProgress *progress,
                              GError **error);
/* `program` and `exec`, which keep no arrays. */
FpvResult *fpv_request_verify_app(const FpvRequest *request, const FpvProgress *progress, GError **error);
FpvResult *fpv_request_compare(FpvResultArrays *arrays, const FpvRequest *request, GError **error);
/* `matmul --result`. */
FpvResult *fpv_request_judge_product(FpvResultArrays *arrays, const FpvRequest *request,
                                     const FpvProgress *progress, GError **error);

/* Saves and explains a verification as the request says, and adds to `arrays`. It takes over the
 * verification, which is NULL if that failed. */
FpvResult *fpv_request_conclude(FpvResultArrays *arrays, FpvVerification *made, const FpvRequest *request,
                                GError **error);

/* architectures.c */
bool fpv_builds_differ_in_architecture(const FpvSource *source, const FpvVerifyOptions *options);
FpvResult *fpv_verify_each_architecture(FpvResultArrays *arrays, const FpvRequest *request,
                                        const FpvSource *source, const FpvJob *job,
                                        const FpvVerifyOptions *options, GError **error);
