/* The kernels and outputs of a whole program: what reports call them, and which are worst. All of it also
 * takes the result of a single kernel. */
#pragma once

#include "result/result.h"

/* Gives each of `program.kernels` its label, after adding any that only a later build launched. */
void fpv_result_label_kernels(FpvResult *result);
/* NULL if there is none of that name, which may be NULL. */
const FpvKernelUse *fpv_result_find_kernel(const FpvResult *result, const char *name);
const char *fpv_kernel_label(const FpvResult *result, const char *name);
/* `text` with labels in place of kernels' names, and without the namespaces of those that it gives without
 * their arguments. The caller frees it. */
char *fpv_text_with_labels(const FpvResult *result, const char *text);

/* "y", "y in axpy" or "carried y in axpy": no two of a run have the same. The caller frees each. */
char *fpv_output_label(const FpvResult *result, const FpvOutputResult *output);
char *fpv_label_of(const char *name, const char *kernel_label, bool is_carried);
bool fpv_outputs_are_same(const FpvOutputResult *a, const FpvOutputResult *b);

/* From the least to the most urgent. A finding or a fault is a kernel's, and never an output's. */
typedef enum {
    FPV_TROUBLE_NOT_JUDGED, /* cuBLAS */
    FPV_TROUBLE_NONE,
    FPV_TROUBLE_MISSED_ZEROS,
    FPV_TROUBLE_UNDECIDED,
    FPV_TROUBLE_WRONG_INTEGERS,
    FPV_TROUBLE_PAST_LIMIT,
    FPV_TROUBLE_FINDING,
    FPV_TROUBLE_NON_FINITE,
    FPV_TROUBLE_FAULT,
} FpvTrouble;

FpvTrouble fpv_output_trouble(const FpvResult *result, const FpvOutputResult *output);
/* Missed zeros come from ordinary rounding too, so they rank by their size, among the errors. */
FpvTrouble fpv_trouble_rank(FpvTrouble trouble);
/* Whether a missed zero is what is worst about it. */
bool fpv_missed_zero_is_worst(const FpvResult *result, const FpvOutputResult *output);
/* Negative if `a` is worse: by the rank of its trouble, then by error. */
int fpv_outputs_compare(const FpvResult *result, const FpvOutputResult *a, const FpvOutputResult *b);
/* A program's outputs worst first, and a kernel's in their own order. The caller frees the list, which
 * borrows them. */
GPtrArray *fpv_outputs_in_order(const FpvResult *result, const FpvRunResult *run);
/* The same over all runs, with each output once: as it is at its worst, or of a kernel's, in its first run.
 */
GPtrArray *fpv_distinct_outputs(const FpvResult *result);

/* "the program exited with status 3" and the like, which the caller frees; NULL if it ended well. */
char *fpv_host_failure(const FpvHostResult *host);

/* "a, b, c and 4 more", of a list of strings. The caller frees it. */
char *fpv_first_few(const GPtrArray *names);
