/* Cuts out of preprocessed code the host's functions and declarations that the compiler refuses.
 *
 * Device code must not come to mean anything else. A function that loses its body gets a marker, which shows
 * in the PTX if the device runs it after all. A whole declaration goes only where a use of it becomes an
 * error, and no overload or outer name can take its place. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define FPV_CUT_MARKER "fpverify_left_this_out"

typedef struct {
    const char *ignored_file;    /* its errors are not the source's */
    const char *toolkit_headers; /* as in nvcc/headers.h */
    bool lacks_headers;          /* so that a namespace may be missing for that reason */
    GPtrArray *cut;              /* char *: it gains "main (k.cu:12)" and the like, once each */
} FpvCutting;

/* The code without what the errors in the compiler's `log` are about. NULL if there are none, or if one is
 * not the host's alone. The caller frees it. */
char *fpv_cut_host_code(const FpvCutting *cutting, const char *code, const char *log);

/* Whether the user's code for the device calls a function of this name. */
bool fpv_device_code_calls(const char *code, const char *name, const char *toolkit_headers);
