/* A GPU, through the CUDA driver. The driver is loaded at run time, so one binary serves machines with and
 * without it. Threads may share an FpvGpu; their jobs take turns. */
#pragma once

#include "compile/compile.h"
#include "launch/outcome.h"

typedef struct FpvGpu FpvGpu;

/* 0 where there is no driver or no device. */
unsigned fpv_gpu_count(void);

/* Fails with FPV_ERROR_DEVICE, in one line that says what is missing. */
FpvGpu *fpv_gpu_open(unsigned index, GError **error);
void fpv_gpu_close(FpvGpu *gpu);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvGpu, fpv_gpu_close)

const char *fpv_gpu_name(const FpvGpu *gpu); /* "NVIDIA H100 80GB HBM3" */
const char *fpv_gpu_arch(const FpvGpu *gpu); /* "sm_90": what to compile for, unless the user chose */

/* Whether the GPU can run a cubin built for `arch` ("sm_90a"). */
bool fpv_gpu_runs_arch(const FpvGpu *gpu, const char *arch);

typedef struct {
    /* After the run that gives the outputs, which is also the warm-up, the whole job is timed this many
     * times, each from its initial data. A slow job gets fewer. 0: not timed. */
    unsigned timed_repeats;
    /* A launch that takes longer is taken to hang. 0: $FPVERIFY_GPU_TIMEOUT, or else 60. */
    double timeout_seconds;
} FpvGpuOptions;

enum { FPV_GPU_TIMED_REPEATS = 9 };

/* Runs a checked job on the binary's cubin: launch i runs binary->kernels[i]. Of `options` (may be NULL) it
 * heeds `progress` and `after_step`, and always runs every block. `gpu_options` may be NULL: not timed.
 *
 * Buffers lie between guards, so that a small overrun harms no other, and gets a warning. Any failure gives
 * NULL and FPV_ERROR_DEVICE, and so no time. After a fault or a hang the driver refuses all further work
 * from this process, and later calls say so. */
FpvOutcome *fpv_gpu_run(FpvGpu *gpu, const FpvJob *job, const FpvBinary *binary, const FpvRunOptions *options,
                        const FpvGpuOptions *gpu_options, GError **error);
