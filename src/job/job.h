/* What a command line asks to have run, apart from the code: named buffers, and the launches that use them.
 * Devices know nothing of it, and get its recording. Buffer i is allocation i, and launch i runs kernel i. */
#pragma once

#include "device/recording.h"

/* The contents of a __constant__ or __device__ variable before the first launch. */
typedef struct {
    char *name;
    FpvArray *data;
} FpvSymbol;

typedef struct {
    unsigned a, b; /* buffers of one type and length */
} FpvSwap;

typedef struct {
    GPtrArray *buffers;  /* FpvBuffer */
    GPtrArray *launches; /* FpvLaunch, in order */
    GPtrArray *symbols;  /* FpvSymbol */
    GArray *views;       /* FpvView, of buffers: those that the fields of arguments name */
    /* Only the recording goes by these two. */
    GArray *swaps;  /* FpvSwap: applied in order between steps, and not after the last */
    unsigned steps; /* how often the launches are run: 1 in a new job */
} FpvJob;

FpvJob *fpv_job_new(void);
/* It shares only the arrays. */
FpvJob *fpv_job_copy(const FpvJob *job);
void fpv_job_free(FpvJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvJob, fpv_job_free)

static inline FpvBuffer *fpv_job_buffer(const FpvJob *job, unsigned index)
{
    return g_ptr_array_index(job->buffers, index);
}

static inline FpvLaunch *fpv_job_launch(const FpvJob *job, unsigned index)
{
    return g_ptr_array_index(job->launches, index);
}

/* The index of the buffer with this name, or -1. */
int fpv_job_find_buffer(const FpvJob *job, const char *name);
/* The same, failing with the names that there are. */
bool fpv_job_require_buffer(unsigned *buffer, const FpvJob *job, const char *name, GError **error);

/* Building. Arguments go to the latest launch, and a NULL name means the argument's position. The job
 * takes references of its own to arrays. */

/* The launch belongs to the job; its fields may be set later. */
FpvLaunch *fpv_job_add_launch(FpvJob *job, const char *kernel, const unsigned grid[3],
                              const unsigned block[3], size_t shared_bytes);
/* Adds a buffer and an argument that points to it, and returns the buffer's index. For FPV_ROLE_OUT, pass
 * a fresh fpv_array_new. */
unsigned fpv_job_pass_buffer(FpvJob *job, const char *name, FpvRole role, FpvArray *initial);
void fpv_job_pass_pointer(FpvJob *job, unsigned buffer, size_t offset_bytes);
void fpv_job_pass_scalar(FpvJob *job, FpvType type, uint64_t bits);
/* In all launches. */
unsigned fpv_job_argument_count(const FpvJob *job);
/* An argument with no fields. A NULL name means its position, counted on through the launches. */
FpvArgument *fpv_job_new_argument(const FpvJob *job, const char *name);
/* Gives `argument` to the latest launch. */
void fpv_job_pass(FpvJob *job, FpvArgument *argument);
/* Adds a buffer that no argument points to yet, and returns its index. */
unsigned fpv_job_add_buffer(FpvJob *job, const char *name, FpvRole role, FpvArray *initial);
/* Appends a view of a buffer to `argument`, unless CUDA would refuse it. */
bool fpv_job_add_view(FpvJob *job, FpvArgument *argument, const FpvView *view, GError **error);
void fpv_job_add_symbol(FpvJob *job, const char *name, FpvArray *data);
bool fpv_job_add_swap(FpvJob *job, const char *name_a, const char *name_b, GError **error);

/* The same job with numbers in place of the NaNs in its buffers, symbols and arguments. */
FpvJob *fpv_job_without_nans(const FpvJob *job, bool *had_nans, GError **error);

/* Variables. */

/* The buffer gets a name that is free. */
FpvBuffer *fpv_job_add_variable(FpvJob *job, const char *variable, FpvRole role, FpvArray *initial);
/* The buffer that is this variable of some build, or -1. */
int fpv_job_find_variable(const FpvJob *job, const char *ptx_name, size_t size_bytes);

/* Recording. Each step ends with a mark. Swaps change which allocation a buffer's name refers to, and marks
 * show that, so a kernel that reads `u` and writes `v`, with the two swapped, always leaves its result in
 * `v`. */

FpvRecording *fpv_job_record(const FpvJob *job);
/* Its two halves, for a caller who has calls to put between them. */
void fpv_job_record_memory(FpvRecording *recording, const FpvJob *job);
void fpv_job_record_steps(FpvRecording *recording, const FpvJob *job);

/* Whether an input takes turns with an output. It is working memory then, and never measured. */
bool fpv_job_is_scratch(const FpvJob *job, unsigned buffer);

/* Checking. */

/* What needs no kernel: CUDA's limits on grids and blocks, distinct names, and steps. */
bool fpv_job_check(const FpvJob *job, GError **error);
/* placement.c, as part of that: whether each buffer that has an address can lie there. */
bool fpv_job_check_placement(const FpvJob *job, GError **error);
/* Whether the machine holds the buffers, the outputs of `run_count` runs, and their exact values. */
bool fpv_job_check_memory(const FpvJob *job, size_t run_count, GError **error);

/* The most shared memory that any architecture gives a block. */
size_t fpv_most_shared_bytes(void);
/* Refuses a launch that CUDA would, for want of what ptxas made its kernel need. `target` is 90 for sm_90. */
bool fpv_launch_check_needs(const FpvLaunch *launch, const char *kernel, int target, unsigned registers,
                            size_t static_shared_bytes, GError **error);

/* The block against the kernel's launch bounds, and the arguments against its parameters. `declared_types`
 * is NULL, or a NULL-terminated list of demangled C++ types such as "float const*". Messages go by `kernel`,
 * and by `source`, which is NULL or what fpv_signatures_parameters gives. */
bool fpv_launch_check(const FpvJob *job, const FpvLaunch *launch, const char *kernel,
                      const FpvProgram *program, const char *const *declared_types, const GArray *source,
                      GError **error);

/* For FpvEmuOptions.blocks: min(count, all) distinct blocks of a grid. The corners come first, then a
 * block on each face, where bounds checks act, and the rest are spread at random. */
GArray *fpv_sample_blocks(const unsigned grid[3], uint64_t count, uint64_t seed);
/* The same by whole clusters, as few as hold `count` blocks. They must make up the grid. */
GArray *fpv_sample_clusters(const unsigned grid[3], const unsigned cluster[3], uint64_t count, uint64_t seed);
/* Those, a neighbour of each along every axis, block 0, and the blocks at powers of two from it. */
GArray *fpv_sample_widen(const unsigned grid[3], const GArray *blocks);

/* The form of --arg that suits a declared type, as a hint: "in:FILE:f32". The caller frees it. */
char *fpv_argument_pattern(const char *declared_type);
