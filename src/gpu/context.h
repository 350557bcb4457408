/* An open GPU, as the rest of this folder sees it. */
#pragma once

#include "gpu/driver.h"
#include "gpu/gpu.h"

struct FpvGpu {
    const FpvDriver *driver;
    int device;
    CuContext *context;
    char name[256], arch[16];
    int target, max_shared_bytes;
};

/* Waits for the turn, and makes the context current on this thread until fpv_gpu_leave. */
bool fpv_gpu_enter(FpvGpu *gpu, GError **error);
void fpv_gpu_leave(FpvGpu *gpu);

/* A kernel has faulted or still runs. From then on any call to the driver would fail or never return, so
 * none is made, and what the process holds on the GPU is freed when it ends. */
void fpv_gpu_abandon(void);
bool fpv_gpu_is_abandoned(void);
