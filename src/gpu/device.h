/* An open GPU, and a cubin on it with its memory, as the rest of this folder sees them. */
#pragma once

#include "gpu/driver.h"
#include "gpu/gpu.h"

struct FpvGpu {
    const FpvDriver *driver;
    int device;
    CuContext *context;
    char name[256], arch[16];
    int target, max_shared_bytes, multiprocessors;
    size_t memory_bytes;
};

/* Waits for the turn, and makes the context current on this thread until fpv_gpu_leave. */
bool fpv_gpu_enter(FpvGpu *gpu, GError **error);
void fpv_gpu_leave(FpvGpu *gpu);

/* A kernel has faulted or still runs. From then on any call to the driver would fail or never return, so
 * none is made, and what the process holds on the GPU is freed when it ends. */
void fpv_gpu_abandon(void);
bool fpv_gpu_is_abandoned(void);

typedef struct {
    CuAddress address;
    size_t guard_bytes; /* on each side; 0 once freed, and for a variable, which is the module's */
} FpvGpuAllocation;

typedef struct {
    FpvViewKind kind;
    uint64_t handle; /* or the address of a tensor map's copy in global memory */
    uint8_t map[FPV_TENSOR_MAP_BYTES];
    bool is_live;
} FpvGpuView;

typedef struct {
    FpvDevice device;
    FpvGpu *gpu;
    const FpvDriver *driver;
    const FpvBinary *binary;
    FpvKernel *const *kernels;
    CuModule *module;

    GArray *allocations;  /* FpvGpuAllocation */
    unsigned held_count;  /* that have guards */
    GPtrArray *variables; /* memory.c's: as the module began with them */
    GArray *views;        /* FpvGpuView */
    GPtrArray *arrays;    /* views.c's */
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
/* Readies it to have the same recording replayed again. */
bool fpv_gpu_reset_memory(FpvGpuDevice *self, GError **error);

/* views.c. The first three are FpvDeviceClass's. */
bool fpv_gpu_make_view(FpvDevice *device, unsigned number, GError **error);
bool fpv_gpu_drop_view(FpvDevice *device, unsigned number, GError **error);
void fpv_gpu_view_bytes(const FpvDevice *device, unsigned number, void *bytes);
void fpv_gpu_free_views(FpvGpuDevice *self);
/* For an allocation that has been written, and one that is freed. It need have no array. */
void fpv_gpu_outdate_array(FpvGpuDevice *self, unsigned allocation);
void fpv_gpu_free_array(FpvGpuDevice *self, unsigned allocation);
/* Before and after a launch. */
bool fpv_gpu_fill_arrays(FpvGpuDevice *self, GError **error);
bool fpv_gpu_empty_arrays(FpvGpuDevice *self, const FpvLaunch *launch, GError **error);

/* image.c. The same machine code, but its printf prints nothing. */
GBytes *fpv_gpu_silent_image(GBytes *cubin);

/* stack.c. Sets `usual_stack_bytes`. The context may be a host program's too, so that must be put back. */
bool fpv_gpu_grow_stack(FpvGpuDevice *self, GError **error);

/* launch.c */
bool fpv_gpu_launch(FpvDevice *device, unsigned kernel, const FpvLaunch *launch, GError **error);
/* Waits for the launches that have queued up, and adds their time. Comes before anything else is asked of the
 * GPU. */
bool fpv_gpu_drain(FpvGpuDevice *self, GError **error);
void fpv_gpu_unload(FpvGpuDevice *self);
