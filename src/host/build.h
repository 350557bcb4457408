/* Builds an application so that it takes the shared CUDA runtime, and each unit tells how it was compiled. */
#pragma once

#include "base/error.h"
#include "nvcc/source.h"
#include "nvcc/workspace.h"

/* `fpverify program`. `files` end with NULL, and `options` has no path. Returns the path of the executable,
 * which lasts as long as the workspace, and which the caller frees. A warm cache starts no compiler. */
char *fpv_host_build(const char *const *files, const FpvSource *options, const FpvWorkspace *workspace,
                     GError **error);

/* `fpverify build`. Runs a command, whose calls of nvcc go through `own_program`. Of `options` only the
 * architectures count. It fails with FPV_ERROR_COMPILER if the command does. */
bool fpv_host_run_build(const char *const *words, const char *folder, const char *own_program,
                        const FpvSource *options, GError **error);
