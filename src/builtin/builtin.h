/* The built-in kernels: from options to a source, a job and the exact result. See doc/builtins.md. */
#pragma once

#include "array/exact.h"
#include "array/file.h"
#include "job/job.h"
#include "nvcc/source.h"

typedef enum { FPV_BUILTIN_MATMUL, FPV_BUILTIN_STENCIL, FPV_BUILTIN_ZERO } FpvBuiltinKind;

typedef enum {
    FPV_ARITH_PLAIN,
    FPV_ARITH_MUL_ADD,
    FPV_ARITH_FMA,
    FPV_ARITH_COMPENSATED,
    FPV_ARITH_COUNT
} FpvArith;

extern const char *const fpv_arith_names[FPV_ARITH_COUNT]; /* "plain", "mul-add", ... */

typedef enum { FPV_VARIANT_NAIVE, FPV_VARIANT_TILED, FPV_VARIANT_TENSOR, FPV_VARIANT_COUNT } FpvVariant;

extern const char *const fpv_variant_names[FPV_VARIANT_COUNT];

typedef enum {
    FPV_INPUT_UNIFORM,
    FPV_INPUT_POSITIVE,
    FPV_INPUT_NORMAL,
    FPV_INPUT_WIDE,
    FPV_INPUT_CANCELLING,
    FPV_INPUT_ONES,
    FPV_INPUT_COUNT
} FpvNamedInput;

extern const char *const fpv_input_names[FPV_INPUT_COUNT];

enum { FPV_MAX_INPUTS = 2, FPV_MAX_SIZES = 3 };

/* Zero asks for the default. What does not suit the kind, or goes against another option, is refused. */
typedef struct {
    FpvBuiltinKind kind;
    unsigned size_count; /* one for all, or one for each; more are counted, and refused */
    size_t sizes[FPV_MAX_SIZES];
    FpvType type;                      /* if it has a name */
    const char *size_text, *type_name; /* as they were given, for messages */
    unsigned ariths;                   /* a bit for each FpvArith */
    bool has_input, has_variant;
    FpvNamedInput input;
    unsigned file_count; /* in place of `input`; counted as the sizes are */
    FpvArrayName files[FPV_MAX_INPUTS];
    FpvArrayName a, b;               /* matmul: in place of both */
    FpvVariant variant;              /* matmul */
    unsigned points, steps;          /* stencil */
    double epsilon_f32, epsilon_f64; /* zero: one number, rounded once to each type */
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
