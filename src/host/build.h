/* Builds an application so that it takes the shared CUDA runtime, and each unit tells how it was compiled. */
#pragma once

#include "base/error.h"
#include "nvcc/source.h"
#include "nvcc/workspace.h"

/* `fpverify program`. `files` end with NULL, and `options` has no path. Returns the path of the executable,
 * which lasts as long as the workspace, and which the caller frees. A warm cache starts no compiler; a cold
 * one also gets the device code of `builds` (FpvBuild) meanwhile, unless that is NULL. */
char *fpv_host_build(const char *const *files, const FpvSource *options, const GPtrArray *builds,
                     const FpvWorkspace *workspace, GError **error);

/* `fpverify build`. Runs a command, whose calls of nvcc go through `own_program`. Of `options` only the
 * architectures count. Returns what the user should be told, which the caller frees. It fails with
 * FPV_ERROR_COMPILER if the command does. */
char *fpv_host_run_build(const char *const *words, const char *folder, const char *own_program,
                         const FpvSource *options, GError **error);

/* The other side: whether a build started the program with these arguments, in place of nvcc or the linker;
 * and all that it then does. That returns the tool's exit status, or -1 with an error. */
bool fpv_is_tool_process(int argc, char **argv);
int fpv_tool_serve(char **argv, GError **error);
