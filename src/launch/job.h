/* What to run, apart from the code: buffers, launches and their arguments. The emulator and the GPU take
 * the same job. It is immutable while it runs, and threads share it. */
#pragma once

#include "array/array.h"
#include "ir/program.h"

typedef enum { FPV_ROLE_IN, FPV_ROLE_INOUT, FPV_ROLE_OUT } FpvRole;

typedef struct {
    char *name;
    FpvRole role;
    FpvArray *initial;  /* never NULL. For FPV_ROLE_OUT, zeros that take no memory: do not bother to copy. */
    size_t unset_bytes; /* at its end: zeros that nobody asked for, as in all of a FPV_ROLE_OUT not swapped */
    /* NULL, or the fpv_variable_identity of the module's variable that this is. No argument points to it, and
     * the device fills it from its initialiser and symbol, which `initial` repeats. */
    char *variable;
} FpvBuffer;

typedef enum { FPV_FIELD_SCALAR, FPV_FIELD_POINTER, FPV_FIELD_NULL } FpvFieldKind;

/* One scalar or pointer within an argument. */
typedef struct {
    FpvFieldKind kind;
    size_t offset_bytes;        /* in the argument */
    FpvType type;               /* a scalar's; FPV_U64 for the others */
    unsigned buffer;            /* a pointer's target: an index into the job's buffers, */
    size_t buffer_offset_bytes; /* and how far into it */
} FpvField;

typedef struct {
    char *name;        /* given, or its position counted on through the launches */
    GByteArray *bytes; /* laid out as C would, with zeros for pointers and padding */
    GArray *fields;    /* FpvField, nested structs flattened: exactly one unless is_struct */
    bool is_struct;
} FpvArgument;

typedef struct {
    char *kernel; /* as the user wrote it, or NULL for the file's only kernel */
    unsigned grid[3], block[3];
    size_t shared_bytes;  /* dynamic */
    GPtrArray *arguments; /* FpvArgument */
} FpvLaunch;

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
    GArray *swaps;       /* FpvSwap: applied in order between steps, and not after the last */
    unsigned steps;      /* how often the launches are run: 1 in a new job */
} FpvJob;

FpvJob *fpv_job_new(void);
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

static inline uint64_t fpv_launch_block_count(const FpvLaunch *launch)
{
    return (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
}

static inline unsigned fpv_launch_block_threads(const FpvLaunch *launch)
{
    return launch->block[0] * launch->block[1] * launch->block[2];
}

/* The index of the buffer with this name, or -1. */
int fpv_job_find_buffer(const FpvJob *job, const char *name);
/* The same, failing with the names that there are. */
bool fpv_job_require_buffer(unsigned *buffer, const FpvJob *job, const char *name, GError **error);

/* Building. Arguments go to the latest launch, and a NULL name means the argument's position. The job
 * takes references of its own to arrays. launch/spec.h builds the same from text. */

/* The launch belongs to the job; its fields may be set later. */
FpvLaunch *fpv_job_add_launch(FpvJob *job, const char *kernel, const unsigned grid[3],
                              const unsigned block[3], size_t shared_bytes);
/* Adds a buffer and an argument that points to it, and returns the buffer's index. For FPV_ROLE_OUT, pass
 * a fresh fpv_array_new. */
unsigned fpv_job_pass_buffer(FpvJob *job, const char *name, FpvRole role, FpvArray *initial);
void fpv_job_pass_pointer(FpvJob *job, unsigned buffer, size_t offset_bytes);
void fpv_job_pass_scalar(FpvJob *job, FpvType type, uint64_t bits);
void fpv_job_pass_null(FpvJob *job);
void fpv_job_add_symbol(FpvJob *job, const char *name, FpvArray *data);
bool fpv_job_add_swap(FpvJob *job, const char *name_a, const char *name_b, GError **error);

/* The same job with numbers in place of the NaNs in its buffers, symbols and arguments. */
FpvJob *fpv_job_without_nans(const FpvJob *job, bool *had_nans, GError **error);

/* Variables. */

/* A job with the same launches and symbols, which it shares, and a list of buffers of its own. */
FpvJob *fpv_job_extend(const FpvJob *job);
/* What a variable is called in every build: "ns::table". The caller frees it. */
char *fpv_variable_identity(const char *ptx_name);
/* The buffer gets a name that is free. */
FpvBuffer *fpv_job_add_variable(FpvJob *job, const char *variable, FpvRole role, FpvArray *initial);
/* The buffer that is this variable of some build, or -1. */
int fpv_job_find_variable(const FpvJob *job, const char *ptx_name, size_t size_bytes);

/* Running. There is one piece of storage for each buffer, and storage i starts as buffer i's `initial`.
 * Swaps change which storage a buffer's name refers to. Results are reported under the names of the last
 * step, so a kernel that reads `u` and writes `v`, with the two swapped, always leaves its result in `v`. */

/* The storage that `buffer` refers to during `step`, counted from 0. */
unsigned fpv_job_storage(const FpvJob *job, unsigned buffer, unsigned step);

/* Writes each argument of a checked launch at its parameter's offset in `block`, which the caller has
 * zeroed. `parameters` holds FpvParameter; storage_addresses[i] is the device address of storage i. */
void fpv_job_fill_parameters(void *block, const FpvJob *job, const FpvLaunch *launch, unsigned step,
                             const GArray *parameters, const uint64_t *storage_addresses);

/* Checking. */

/* What needs no kernel: CUDA's limits on grids and blocks, distinct names, and steps. */
bool fpv_job_check(const FpvJob *job, GError **error);
/* Whether the machine holds the buffers, the outputs of `run_count` runs, and their exact values. */
bool fpv_job_check_memory(const FpvJob *job, size_t run_count, GError **error);

/* The block against the kernel's launch bounds, and the arguments against its parameters. `declared_types`
 * is NULL, or a NULL-terminated list of demangled C++ types such as "float const*". `kernel` is the name
 * to use in messages. */
bool fpv_launch_check(const FpvJob *job, const FpvLaunch *launch, const char *kernel,
                      const FpvProgram *program, const char *const *declared_types, GError **error);

/* The form of --arg that suits a declared type, as a hint: "in:FILE:f32". The caller frees it. */
char *fpv_argument_pattern(const char *declared_type);
