/* The error of a function of one argument, over all its inputs or a sample: see doc/sweep.md. */
#pragma once

#include "verify/verify.h"

typedef struct {
    const char *function; /* "expf", "__sinf", "ns::gelu<float>" */
    /* Its path is the file that defines the function, or NULL for one of CUDA's. Its arch and nvcc_flags are
     * used, and not those of the options. It has no embedded files. */
    FpvSource source;
    /* The type and the ends of the range count only if they have a text, which is for messages. Without, the
     * type is the function's own, and the range is every input. */
    FpvType type;
    double ends[2];
    const char *type_name, *range_text;
} FpvSweep;

/* In `options`, `sample` counts inputs, and 0 leaves the choice to the device and the range. The result is
 * complete but for its command, and not yet judged. */
FpvResult *fpv_sweep(const FpvSweep *sweep, const FpvVerifyOptions *options, GError **error);
