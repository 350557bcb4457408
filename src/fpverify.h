/* libfpverify: measure a CUDA kernel, or an array, against the true result from your own tests.
 *
 *     FpvCheck *check = fpv_check_new_run("scale.cu");
 *     fpv_check_launch(check, NULL, grid, block, 0);
 *     fpv_check_input(check, "x", FPV_FLOAT32, x, 1024);
 *     fpv_check_output(check, "y", FPV_FLOAT32, 1024);
 *     fpv_check_set_number(check, "max-ulp", 1);
 *     if (fpv_check_run(check) != FPV_PASSED)
 *         puts(fpv_check_text(check));
 *     fpv_check_free(check);
 *
 * Nothing here prints or exits. A mistake in any call is kept, and fpv_check_run then reports it. Threads may
 * use different checks at once, and may share a finished one. Pointers that are returned belong to the check.
 */
#ifndef FPVERIFY_H
#define FPVERIFY_H

#include <stddef.h>

#include <mpfr.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct FpvCheck FpvCheck;

/* The exit statuses of the command line. */
typedef enum {
    FPV_PASSED,
    FPV_FAILED,     /* the last line says FAIL: see results.md */
    FPV_BAD_INPUT,  /* also a kernel that uses something unsupported */
    FPV_TOOL_FAILED /* the compiler or the device */
} FpvStatus;

typedef enum {
    FPV_FLOAT16,
    FPV_BFLOAT16,
    FPV_FLOAT32,
    FPV_FLOAT64,
    FPV_INT8,
    FPV_UINT8,
    FPV_INT16,
    FPV_UINT16,
    FPV_INT32,
    FPV_UINT32,
    FPV_INT64,
    FPV_UINT64,
    FPV_FLOAT8_E4M3, /* with no infinity, as __nv_fp8_e4m3 and PyTorch's float8_e4m3fn */
    FPV_FLOAT8_E5M2
} FpvElementType;

/* Host memory in row-major order, with no gaps. */
typedef struct {
    FpvElementType type;
    unsigned rank; /* at most 8 */
    const size_t *shape;
    const void *data;
} FpvHostArray;

const char *fpv_version(void);

/* `run` or `explain` on a .cu or .ptx file. */
FpvCheck *fpv_check_new_run(const char *source);
FpvCheck *fpv_check_new_explain(const char *source);
/* Any command line of fpverify, less the program's name, quoted as in a shell. */
FpvCheck *fpv_check_new(const char *command);
/* The same from words, which end with NULL. */
FpvCheck *fpv_check_new_from_words(const char *const *words);
void fpv_check_free(FpvCheck *check);

/* Continues the command line, as in fpv_check_add(check, "--arg f32:%a --arg i32:%d", alpha, n). */
void fpv_check_add(FpvCheck *check, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* An option by its long name, without dashes: ("max-ulp", 4), ("build", "debug"), ("lines"). */
void fpv_check_set_number(FpvCheck *check, const char *option, double value);
void fpv_check_set_text(FpvCheck *check, const char *option, const char *value);
void fpv_check_set_flag(FpvCheck *check, const char *option);

/* Describes a launch, whose arguments follow. Each further call starts the next. `kernel` may be NULL if the
 * file has only one. */
void fpv_check_launch(FpvCheck *check, const char *kernel, const unsigned grid[3], const unsigned block[3],
                      size_t shared_bytes);

/* Each of these gives the next argument. Host memory is copied at once, and is never written. The `name` of a
 * new buffer may be NULL for the argument's position. */
typedef enum { FPV_READ, FPV_READ_WRITE, FPV_WRITE /* its data is not used */ } FpvBufferUse;
void fpv_check_buffer(FpvCheck *check, const char *name, FpvBufferUse use, const FpvHostArray *array);
void fpv_check_scalar(FpvCheck *check, FpvElementType type, const void *value);
/* Into the earlier buffer `name`; or if that is NULL, the null pointer. */
void fpv_check_pointer(FpvCheck *check, const char *name, size_t offset_elements);
/* Flat buffers of `count` elements. */
void fpv_check_input(FpvCheck *check, const char *name, FpvElementType type, const void *data, size_t count);
void fpv_check_inout(FpvCheck *check, const char *name, FpvElementType type, const void *data, size_t count);
void fpv_check_output(FpvCheck *check, const char *name, FpvElementType type, size_t count);

/* Sets a __constant__ or __device__ variable. */
void fpv_check_symbol(FpvCheck *check, const char *name, const FpvHostArray *array);

/* Sets `value`, which has 256 bits, to the true value of an element. Called on the calling thread. */
typedef void FpvExactFunction(mpfr_ptr value, size_t index, void *context);

/* For `compare`, in place of its files: floats that you computed, and what they should be. */
void fpv_check_against(FpvCheck *check, const FpvHostArray *computed, const FpvHostArray *reference);
void fpv_check_against_doubles(FpvCheck *check, FpvElementType type, const void *computed,
                               const double *reference, size_t count);
void fpv_check_against_mpfr(FpvCheck *check, FpvElementType type, const void *computed,
                            FpvExactFunction *exact, void *context, size_t count);

/* Called often, from any thread. The fraction is of the stage, which may start again. */
typedef void FpvProgressFunction(void *context, const char *stage, double fraction_done);
void fpv_check_set_progress(FpvCheck *check, FpvProgressFunction *report, void *context);
/* In place of that, with the step that is being made, from 1. Both numbers are 0 for work that has no steps.
 */
typedef void FpvStepProgressFunction(void *context, const char *stage, double fraction_done, size_t step,
                                     size_t step_count);
void fpv_check_set_step_progress(FpvCheck *check, FpvStepProgressFunction *report, void *context);
/* Hears what the kernels print, once for each launch, on the caller's thread. At first nothing does. */
typedef void FpvPrintFunction(void *context, const char *text, size_t size_bytes);
void fpv_check_set_print(FpvCheck *check, FpvPrintFunction *print, void *context);
/* Whether fpv_check_text uses ANSI colours, and the width to fill. At first: no, and 100. */
void fpv_check_set_terminal(FpvCheck *check, int colour, int columns);
/* The program fpverify, in which `regress` runs each case. At first: the one installed or built with the
 * library, or else the one on the PATH. */
void fpv_check_set_program(FpvCheck *check, const char *path);

/* Does the work, once; a later call returns the same status. */
FpvStatus fpv_check_run(FpvCheck *check);

/* What the command line would print: the report, or with FPV_BAD_INPUT and FPV_TOOL_FAILED the cause. */
const char *fpv_check_text(const FpvCheck *check);
/* The whole result. NULL after an error, and for a command that measures nothing. */
const char *fpv_check_json(const FpvCheck *check);

/* A figure of one output in one build, by its name in the JSON: "max_ulp", "mean_ulp", "p99",
 * "max_scaled_ulp", "correctly_rounded", "non_finite", "undecided" and so on. A NULL `build` or `output`
 * takes the largest over all of them. NaN if there is no such figure, so that no comparison holds. */
double fpv_check_figure(const FpvCheck *check, const char *build, const char *output, const char *figure);

/* The cause of a finding, such as "race", root cause first; NULL past the last. Sets *line unless NULL. */
const char *fpv_check_finding(const FpvCheck *check, size_t index, int *line);

/* The names of the builds and of the outputs, in the JSON's order; NULL past the last. An output of a whole
 * program is called "y in axpy", and fpv_check_figure also takes "y" for that of every kernel. */
const char *fpv_check_build_name(const FpvCheck *check, size_t index);
const char *fpv_check_output_name(const FpvCheck *check, size_t index);

/* What is known of an element's true value. */
typedef enum {
    FPV_ELEMENT_SKIPPED, /* never written, or outside the sample */
    FPV_ELEMENT_PROVEN,
    FPV_ELEMENT_UNDECIDED,
    FPV_ELEMENT_INPUT_NAN, /* a NaN that came from the inputs */
    FPV_ELEMENT_ESTIMATED  /* not proven, but two computations with different errors agree on it */
} FpvElementState;

/* What a build left in an output. A NULL `build` or `output` is the first. Both functions return 0 if there
 * is no such output, and for a sweep or a whole program, which keep no arrays. */
int fpv_check_computed(const FpvCheck *check, const char *build, const char *output, FpvHostArray *array);
/* Fills arrays of that shape, any of which may be NULL. `exact` is rounded to double, and is NaN unless
 * proven or estimated. `error_ulp` is from the unrounded value, and for integers is the distance; it is
 * infinite for a missed zero or a wrong NaN or infinity, and NaN where there is nothing to measure. */
int fpv_check_elements(const FpvCheck *check, const char *build, const char *output, double *exact,
                       double *error_ulp, FpvElementState *state);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
