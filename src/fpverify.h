/* libfpverify: measure a CUDA kernel, or an array, against the true result from your own tests.
 *
 *     FpvCheck *check = fpv_check_new("run scale.cu --grid 4 --block 256 --max-ulp 1");
 *     fpv_check_input(check, "x", FPV_FLOAT32, x, 1024);
 *     fpv_check_output(check, "y", FPV_FLOAT32, 1024);
 *     if (fpv_check_run(check) != FPV_PASSED)
 *         puts(fpv_check_text(check));
 *     fpv_check_free(check);
 *
 * Nothing here prints or exits. A mistake in any call is kept, and fpv_check_run then reports it. Threads may
 * use different checks at once, and may share a finished one. Strings that are returned belong to the check.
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
    FPV_UINT64
} FpvElementType;

const char *fpv_version(void);

/* What to check: any command line of fpverify, less the program's name, quoted as in a shell. */
FpvCheck *fpv_check_new(const char *command);
/* The same from words, which end with NULL. */
FpvCheck *fpv_check_new_from_words(const char *const *words);
void fpv_check_free(FpvCheck *check);

/* Continues the command line, as in fpv_check_add(check, "--arg f32:%a --arg i32:%d", alpha, n). */
void fpv_check_add(FpvCheck *check, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* For `run`: the next kernel argument is a buffer of `count` elements. Host memory is copied at once, and is
 * never written. `name` may be NULL for the argument's position. */
void fpv_check_input(FpvCheck *check, const char *name, FpvElementType type, const void *data, size_t count);
void fpv_check_inout(FpvCheck *check, const char *name, FpvElementType type, const void *data, size_t count);
void fpv_check_output(FpvCheck *check, const char *name, FpvElementType type, size_t count);

/* Sets `value`, which has 256 bits, to the true value of an element. Called on the calling thread. */
typedef void FpvExactFunction(mpfr_ptr value, size_t index, void *context);

/* For `compare`, in place of its files: floats that you computed, and what they should be. */
void fpv_check_against_doubles(FpvCheck *check, FpvElementType type, const void *computed,
                               const double *reference, size_t count);
void fpv_check_against_mpfr(FpvCheck *check, FpvElementType type, const void *computed,
                            FpvExactFunction *exact, void *context, size_t count);

/* Called often, from any thread. */
typedef void FpvProgressFunction(void *context, const char *stage, double fraction_done);
void fpv_check_set_progress(FpvCheck *check, FpvProgressFunction *report, void *context);
/* Whether fpv_check_text uses ANSI colours, and the width to fill. At first: no, and 100. */
void fpv_check_set_terminal(FpvCheck *check, int colour, int columns);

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

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
