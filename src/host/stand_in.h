/* The libraries that a host gets in place of CUDA's: src/runtime, and stubs that end the run by name. */
#pragma once

#include "host/needs.h"
#include "nvcc/workspace.h"

/* Puts them in the workspace, and returns them as LD_PRELOAD wants them. The caller frees that. A warm cache
 * starts no compiler. */
char *fpv_stand_ins_make(FpvNeeds *needs, const char *name, const FpvWorkspace *workspace, GError **error);
