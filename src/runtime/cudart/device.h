/* The one device: what it is, its kernels and variables, and its memory. */
#pragma once

#include "runtime/cudart/call.h"

/* properties.c */
const struct cudaDeviceProp *fpv_properties(void);
/* Whether an allocation or a variable lies there, or could. */
bool fpv_is_device_address(const void *pointer);

/* device.c */
bool fpv_is_limit_raised(enum cudaLimit limit);

/* registry.c */

typedef struct FpvUnit FpvUnit;

/* What cudaFuncSetAttribute changes. */
typedef struct {
    int most_dynamic_bytes, carveout, cluster_policy;
    unsigned cluster[3]; /* or zeros */
    bool needs_cluster, allows_large_cluster;
    enum cudaFuncCache cache;
} FpvKernelSettings;

/* It lasts as long as the process. */
typedef struct {
    const void *stub; /* by which the host knows it */
    FpvUnit *unit;
    const char *name;
    /* The rest is there once it has been found. */
    FpvParameterPlace *parameters;
    size_t parameter_count, parameter_bytes;
    __typeof__(((FpvReply *)0)->kernel) built;
    FpvKernelSettings settings;
} FpvKernel;

cudaError_t fpv_find_kernel(FpvKernel **kernel, const void *stub);
cudaError_t fpv_find_library_kernel(FpvKernel **kernel, const char *tag, const char *name);
/* The address of `size_bytes` at an offset in a variable. */
cudaError_t fpv_find_symbol(void **address, const void *symbol, size_t offset_bytes, size_t size_bytes);
void fpv_registry_reset(void);

/* function.c */
FpvKernelSettings fpv_default_settings(const FpvKernel *kernel);
unsigned fpv_threads_by_registers(const FpvKernel *kernel);
int fpv_blocks_per_multiprocessor(const FpvKernel *kernel, int threads, size_t dynamic_bytes);
unsigned fpv_most_cluster_blocks(const FpvKernel *kernel);

/* memory.c */

typedef struct {
    char *start;
    size_t size_bytes;
    FpvMemoryKind kind;
    unsigned flags; /* of pinned memory */
    bool is_variable;
    bool is_mirror;   /* of registered memory, so that only we read it */
    bool is_of_graph; /* each launch of the graph uses it again, so it is never freed */
    cudaMemPool_t pool;
} FpvAllocation;

cudaError_t fpv_allocate(void **start, size_t size_bytes, FpvMemoryKind kind, uint32_t timeline);
/* Enters what a reply describes, and maps it if it is of such a kind. */
FpvAllocation *fpv_adopt(const FpvReply *reply);
cudaError_t fpv_release(void *start, uint32_t timeline);
/* The live one that holds this byte, or NULL. */
FpvAllocation *fpv_allocation_at(const void *pointer);
bool fpv_has_mapped_memory(void);
void fpv_memory_reset(void);

static inline bool fpv_is_mapped(const FpvAllocation *allocation)
{
    return allocation && (allocation->kind == FPV_MEMORY_MANAGED || allocation->kind == FPV_MEMORY_PINNED);
}

/* pool.c */
void fpv_pool_take_back(const FpvAllocation *allocation);
void fpv_pools_reset(void);

/* registered.c: kernels cannot reach the host's own pages, so they get a mirror of those that it registers.
 */
bool fpv_is_registered(const void *pointer);
/* Where kernels see a registered byte, or the end of a range. Any other pointer is returned as it is. */
void *fpv_mirrored(void *pointer);
void fpv_mirror_pointers(unsigned char *parameters, size_t size_bytes);
/* Before and after work on the device. */
void fpv_refresh_mirrors(void);
void fpv_collect_mirrors(void);
void fpv_registered_reset(void);

/* array.c */

struct cudaArray {
    void *start;
    struct cudaChannelFormatDesc format;
    struct cudaExtent extent; /* as it was given, with zeros for the dimensions that it lacks */
    unsigned flags;
};

/* 0 if no texture has that format. */
size_t fpv_texel_size(const struct cudaChannelFormatDesc *format);

static inline size_t fpv_at_least_one(size_t count)
{
    return count ? count : 1;
}

/* texture.c */
void fpv_views_reset(void);
