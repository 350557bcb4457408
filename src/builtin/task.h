/* A built-in, as the pipeline takes any kernel. */
#pragma once

#include "builtin/builtin.h"
#include "reference/reference.h"
#include "verify/verify.h"

/* Its definition, which proves every element. Zero's signs follow the kernel: 0 within epsilon. The true sign
 * is that of its first output. It borrows the built-in. */
FpvReference fpv_builtin_reference(const FpvBuiltin *builtin);
/* FpvExactRun.method, for any values from reference/. */
const char *fpv_definition_method(const FpvReferenceOptions *how, FpvReferenceEffort effort);

/* `source` is the built-in's own, with the user's architecture and flags. */
FpvVerification *fpv_builtin_verify(const FpvSource *source, const FpvBuiltin *builtin,
                                    const FpvVerifyOptions *options, GError **error);
