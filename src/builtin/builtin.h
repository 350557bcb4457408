/* The built-in kernels: from options to a source, a job and the exact result. See doc/builtins.md. */
#pragma once

#include "array/exact.h"
#include "launch/job.h"
#include "nvcc/source.h"
#include "reference/reference.h"

typedef enum { FPV_BUILTIN_MATMUL, FPV_BUILTIN_STENCIL, FPV_BUILTIN_ZERO } FpvBuiltinKind;

typedef enum {
    FPV_ARITH_PLAIN,
    FPV_ARITH_MUL_ADD,
    FPV_ARITH_FMA,
    FPV_ARITH_COMPENSATED,
    FPV_ARITH_COUNT
} FpvArith;

extern const char *const fpv_arith_names[FPV_ARITH_COUNT]; /* "plain", "mul-add", ... */

/* "matmul", "stencil" or "zero". */
bool fpv_builtin_kind_parse(FpvBuiltinKind *kind, const char *name);

/* Each text is an option as the user wrote it, or NULL for its default. All are checked here, and one that
 * belongs to another built-in is refused. */
typedef struct {
    FpvBuiltinKind kind;
    const char *size, *type;
    const char *arith;          /* one name, several with commas, or "all" */
    const char *input;          /* a name, or a file for each input with commas between */
    const char *variant;        /* matmul */
    const char *a, *b;          /* matmul: files, in place of `input` */
    const char *points, *steps; /* stencil */
    const char *epsilon;        /* zero */
    const char *base_directory; /* of relative paths; NULL for the working directory */
    uint64_t seed;
    unsigned threads; /* 0 for all cores */
} FpvBuiltinOptions;

enum { FPV_BUILTIN_MAX_OUTPUTS = 2 };

/* Immutable. Its jobs differ only in the kernel's name, share their arrays, and have one exact result. */
typedef struct {
    FpvBuiltinKind kind;
    FpvSource source; /* embedded: a compilation of it holds the kernels of every type and arithmetic */
    unsigned job_count;
    FpvArith ariths[FPV_ARITH_COUNT];
    FpvJob *jobs[FPV_ARITH_COUNT]; /* one launch each; buffer K is parameter K, and is named "K" */
    /* The buffers to measure. A stencil of several steps also writes buffer 0, which is not among them. */
    unsigned output_count, outputs[FPV_BUILTIN_MAX_OUTPUTS];
    FpvType type;     /* of the inputs */
    unsigned points;  /* stencil */
    double epsilon;   /* zero, rounded to `type` */
    char *title;      /* "stencil 512x512, 5 points, 10 steps, f32, positive input" */
    GPtrArray *notes; /* char *: sentences for the user */
} FpvBuiltin;

FpvBuiltin *fpv_builtin_new(const FpvBuiltinOptions *options, GError **error);
void fpv_builtin_free(FpvBuiltin *builtin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvBuiltin, fpv_builtin_free)

/* The files of kernels/ under their bare names, ending with a NULL name. */
extern const FpvEmbeddedFile fpv_builtin_files[];

/* Computes exact results. It borrows the built-in, and is for one thread at a time. */
typedef struct FpvBuiltinReference FpvBuiltinReference;

FpvBuiltinReference *fpv_builtin_reference_new(const FpvBuiltin *builtin, const FpvReferenceOptions *options);
void fpv_builtin_reference_free(FpvBuiltinReference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvBuiltinReference, fpv_builtin_reference_free)

/* Sets exact[i], which the caller frees, to the values of buffer outputs[i] after `steps` steps: from 1 to
 * the job's `steps`, and never fewer than in the call before. Only the latest step is kept, so measuring
 * how error grows costs no more memory than the last step alone. Every element is proven.
 *
 * Zero's signs follow the kernel: 0 within epsilon. The true sign is that of its first output. */
bool fpv_builtin_reference_at(FpvExact *exact[FPV_BUILTIN_MAX_OUTPUTS], FpvBuiltinReference *reference,
                              unsigned steps, GError **error);

/* Of all calls so far. */
FpvReferenceEffort fpv_builtin_reference_effort(const FpvBuiltinReference *reference);
