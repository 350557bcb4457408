/* The kernel that applies a sweep's function to an array. */
#pragma once

#include "sweep/sweep.h"

typedef struct {
    FpvType type;
    FpvSource source; /* owns its flags, and borrows the rest from the sweep and from `files` */
    FpvEmbeddedFile files[2];
} FpvSweepKernel;

/* Finds the function's type by compiling it, which also leaves every build in the cache. */
FpvSweepKernel *fpv_sweep_kernel_new(const FpvSweep *sweep, const GPtrArray *builds, GError **error);
void fpv_sweep_kernel_free(FpvSweepKernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvSweepKernel, fpv_sweep_kernel_free)

/* Where a remark's place is the kernel, which the user never sees, names the function in its stead. */
void fpv_sweep_relocate_remarks(GPtrArray *remarks, const char *function);

enum { FPV_SWEEP_RESULT_BUFFER = 1 };

/* A launch of that kernel on `inputs`, which are not empty. */
FpvJob *fpv_sweep_job_new(FpvArray *inputs, GError **error);
