/* A GPU, through the CUDA driver. The driver is loaded at run time, so one binary serves machines with and
 * without it. Threads may share an FpvGpu; their devices take turns. */
#pragma once

#include "compile/compile.h"
#include "device/recording.h"

typedef struct FpvGpu FpvGpu;

/* 0 where there is no driver or no device. */
unsigned fpv_gpu_count(void);

/* Fails with FPV_ERROR_DEVICE, in one line that says what is missing. */
FpvGpu *fpv_gpu_open(unsigned index, GError **error);
void fpv_gpu_close(FpvGpu *gpu);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvGpu, fpv_gpu_close)

const char *fpv_gpu_name(const FpvGpu *gpu); /* "NVIDIA H100 80GB HBM3" */
const char *fpv_gpu_arch(const FpvGpu *gpu); /* "sm_90": what to compile for, unless the user chose */
unsigned fpv_gpu_multiprocessors(const FpvGpu *gpu);
uint64_t fpv_gpu_memory_bytes(const FpvGpu *gpu);

/* Whether the GPU can run a cubin built for `arch` ("sm_90a"). */
bool fpv_gpu_runs_arch(const FpvGpu *gpu, const char *arch);

/* The GPU as a device, whose kernel i is binary->kernels[first_kernel + i]. It always runs every block.
 *
 * Buffers lie between guards, so that a small overrun harms no other, and is reported. The GPU's failures are
 * FPV_ERROR_DEVICE, and so is a launch that takes more than $FPVERIFY_GPU_TIMEOUT seconds, or else 60. After
 * a fault or a hang the driver refuses all further work from this process, and later calls say so.
 *
 * A placed buffer lies at its address, or else allocating it fails with FPV_ERROR_UNSUPPORTED. The FpvGpu
 * keeps up to 1 GiB of such memory and of loaded code, so that it is cheap to make another device with the
 * same `binary->cubin` and addresses. A kernel of our cuBLAS is not run: the real routine is, or else the
 * launch fails with FPV_ERROR_UNSUPPORTED. */
FpvDevice *fpv_gpu_device_new(FpvGpu *gpu, const FpvBinary *binary, size_t first_kernel, GError **error);

/* Times the launches of a recording that has been replayed on this device, which was the warm-up. Each of a
 * few repeats starts from the initial data, and a slow one gets fewer. */
bool fpv_gpu_time(FpvTiming *timing, FpvDevice *device, const FpvRecording *recording, GError **error);
