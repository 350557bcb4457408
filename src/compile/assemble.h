/* PTX to a cubin, through the cache. */
#pragma once

#include "compile/compile.h"
#include "nvcc/flags.h"
#include "nvcc/nvcc.h"

/* The cubin has a line table. *log is what ptxas said of each kernel, and the caller frees it. */
GBytes *fpv_assemble(char **log, FpvNvcc *nvcc, const char *ptx, const FpvFlags *flags, GError **error);

FpvResources fpv_assemble_resources(const char *log, const char *entry);
