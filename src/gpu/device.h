/* An open GPU, and a cubin on it with its memory, as the rest of this folder sees them. */
#pragma once

#include "gpu/driver.h"
#include "gpu/gpu.h"

#include <string.h>

typedef struct FpvGpuBlas FpvGpuBlas;

struct FpvGpu {
    const FpvDriver *driver;
    int device;
    CuContext *context;
    char name[256], arch[16];
    int target, max_shared_bytes, multiprocessors;
    size_t memory_bytes;

    GQueue kept; /* FpvGpuKept that no device holds, the oldest first */
    GHashTable *kept_by_key;
    size_t kept_bytes;
    bool has_addresses; /* the placed ones are reserved */
    FpvGpuBlas *blas;   /* NULL until a routine is called */
};

/* Waits for the turn, and makes the context current on this thread until fpv_gpu_leave. */
bool fpv_gpu_enter(FpvGpu *gpu, GError **error);
void fpv_gpu_leave(FpvGpu *gpu);

/* A kernel has faulted or still runs. From then on any call to the driver would fail or never return, so
 * none is made, and what the process holds on the GPU is freed when it ends. */
void fpv_gpu_abandon(void);
bool fpv_gpu_is_abandoned(void);

enum { FPV_GPU_PAGE_BYTES = 2 << 20 };

/* The first member of whatever a device hands on to later ones. */
typedef struct FpvGpuKept {
    const void *key;
    size_t size_bytes; /* not 0 */
    void (*destroy)(FpvGpu *gpu, struct FpvGpuKept *kept);
    GList link;
} FpvGpuKept;

/* kept.c. Keeping one may destroy any, itself too. Taking gives NULL if there is none, and dropping false. */
void fpv_gpu_keep(FpvGpu *gpu, FpvGpuKept *kept);
FpvGpuKept *fpv_gpu_take(FpvGpu *gpu, const void *key);
bool fpv_gpu_drop_kept(FpvGpu *gpu);

/* mapping.c. Memory at just those addresses, whose pages nothing else uses; or FPV_ERROR_UNSUPPORTED. */
FpvGpuKept *fpv_gpu_map(FpvGpu *gpu, CuAddress start, size_t size_bytes, GError **error);
void fpv_gpu_free_addresses(FpvGpu *gpu);

typedef struct {
    char *name, *identity;
    CuAddress address;
    size_t size_bytes;
    uint8_t *initial; /* NULL for zeros */
    bool is_constant;
    bool may_differ; /* from `initial` */
} FpvGpuVariable;

typedef struct {
    CuFunction *function; /* NULL before its first launch */
    size_t stack_bytes;   /* 0 unless it recurses */
    GPtrArray *variables; /* FpvGpuVariable: those that it may write */
} FpvGpuKernel;

typedef struct {
    FpvGpuKept kept;
    GBytes *cubin; /* held, since its address is the key */
    CuModule *handle;
    GPtrArray *variables; /* FpvGpuVariable */
    GHashTable *kernels;  /* an entry's name -> FpvGpuKernel */
    bool may_synchronise_grid, is_blas;
} FpvGpuModule;

typedef struct {
    CuAddress address;
    size_t guard_bytes;  /* on each side; 0 once freed, and for a variable, which is the module's */
    FpvGpuKept *mapping; /* of a placed buffer */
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
    FpvGpuModule *module;

    GArray *allocations; /* FpvGpuAllocation */
    unsigned held_count; /* that have guards */
    GArray *views;       /* FpvGpuView */
    GPtrArray *arrays;   /* views.c's */
    char *overrun;

    CuEvent *start, *end;
    double timeout_seconds;
    size_t usual_stack_bytes; /* 0 unless the limit was raised */

    /* While it is timed, launches queue up. */
    bool is_timed;
    unsigned queued;
    double seconds;
} FpvGpuDevice;

extern const FpvDeviceClass fpv_gpu_class;

static inline bool fpv_gpu_are_zeros(const uint8_t *bytes, size_t count)
{
    return count == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, count - 1) == 0);
}

/* module.c */
bool fpv_gpu_load_module(FpvGpuDevice *self, GError **error);
bool fpv_gpu_restore_variables(FpvGpuDevice *self, GError **error);
FpvGpuKernel *fpv_gpu_kernel(const FpvGpuDevice *self, const FpvKernel *compiled);

/* memory.c. Readies it to have the same recording replayed again. */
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

/* library.c. A call is queued as a launch is, and fails with FPV_ERROR_UNSUPPORTED. */
bool fpv_gpu_is_blas(const FpvBinary *binary);
bool fpv_gpu_call_blas(FpvGpuDevice *self, const FpvEntry *entry, void *const arguments[], GError **error);
void fpv_gpu_close_blas(FpvGpu *gpu);

/* image.c. The same machine code, but its printf prints nothing. */
GBytes *fpv_gpu_silent_image(GBytes *cubin);

/* stack.c */
size_t fpv_gpu_stack_bytes(const FpvProgram *program, const FpvResources *resources);
/* Sets `usual_stack_bytes`. The context may be a host program's too, so that must be put back. */
bool fpv_gpu_grow_stack(FpvGpuDevice *self, GError **error);

/* launch.c */
bool fpv_gpu_launch(FpvDevice *device, unsigned kernel, const FpvLaunch *launch, GError **error);
/* Waits for the launches that have queued up, and adds their time. Comes before anything else is asked of the
 * GPU. */
bool fpv_gpu_drain(FpvGpuDevice *self, GError **error);
void fpv_gpu_unload(FpvGpuDevice *self);
