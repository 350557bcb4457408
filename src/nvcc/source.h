/* What to compile: a file, and the options that every build of it shares. */
#pragma once

#include "nvcc/arch.h"

enum { FPV_MAX_SOURCE_BYTES = 64 << 20 };

/* A file that lives in memory. Its name has no folder. */
typedef struct {
    const char *name, *text;
} FpvEmbeddedFile;

/* Everything is borrowed. Lists end with NULL, and may themselves be NULL. */
typedef struct {
    const char *path; /* PTX if it ends in .ptx, in any letter case; else CUDA C++ */
    /* NULL, or files that end with a NULL name. Then `path` names one of them, which may include the
     * others, and source lines are reported under those bare names. */
    const FpvEmbeddedFile *embedded;
    const char *const *include_dirs; /* -I */
    /* --nvcc-flag and -D, in the user's order: a word each, or flags as in a shell ("-g -Xptxas -O1"). For
     * any macro or path at all, give two words: "-D" and "NAME=VALUE", or "-include" and the path. */
    const char *const *nvcc_flags;
    const char *arch;     /* "sm_90", "90" or "sm_90a"; NULL if the user chose none */
    const char *gpu_arch; /* what to build for then, if the source allows; NULL for FPV_DEFAULT_ARCH */
    int least_target;     /* 80 if the source is known to need sm_80; else 0 */
} FpvSource;

bool fpv_source_is_ptx(const FpvSource *source);

/* The text of the file that `path` names. */
GBytes *fpv_source_read(const FpvSource *source, GError **error);
