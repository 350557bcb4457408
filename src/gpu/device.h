/* A cubin on the GPU with its memory, as the rest of this folder sees it. */
#pragma once

#include "gpu/context.h"

typedef struct {
    CuAddress address;
    size_t guard_bytes; /* on each side; 0 for a variable, which is the module's to allocate */
} FpvGpuAllocation;

typedef struct {
    FpvDevice device;
    FpvGpu *gpu;
    const FpvDriver *driver;
    const FpvBinary *binary;
    FpvKernel *const *kernels;
    CuModule *module;

    GArray *allocations; /* FpvGpuAllocation */
    unsigned live_count;
    GArray *variables; /* memory.c's: as the module began with them */
    char *overrun;

    CuFunction **functions; /* by kernel */
    CuEvent *start, *end;
    double timeout_seconds;
    bool may_synchronise_grid;
    size_t usual_stack_bytes; /* 0 unless the limit was raised */

    /* While it is timed, launches queue up. */
    bool is_timed;
    unsigned queued;
    double seconds;
} FpvGpuDevice;

extern const FpvDeviceClass fpv_gpu_class;

/* memory.c */
bool fpv_gpu_keep_variables(FpvGpuDevice *self, GError **error);
/* Makes its memory that of a new device. */
bool fpv_gpu_reset_memory(FpvGpuDevice *self, GError **error);

/* launch.c */
bool fpv_gpu_launch(FpvDevice *device, unsigned kernel, const FpvLaunch *launch, GError **error);
/* Waits for the launches that have queued up, and adds their time. Comes before anything else is asked of the
 * GPU. */
bool fpv_gpu_drain(FpvGpuDevice *self, GError **error);
void fpv_gpu_unload(FpvGpuDevice *self);
