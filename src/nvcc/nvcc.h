/* Finds nvcc and runs it. Threads may share an FpvNvcc. */
#pragma once

#include "nvcc/cache.h"
#include "nvcc/workspace.h"

typedef struct {
    char *path;
    char *version;  /* "13.0.88" */
    char *identity; /* for cache keys: changes when the toolkit does */
    int runs;       /* atomic */
} FpvNvcc;

FpvNvcc *fpv_nvcc_find(GError **error);
FpvNvcc *fpv_nvcc_at(const char *path, GError **error);
void fpv_nvcc_free(FpvNvcc *nvcc);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvNvcc, fpv_nvcc_free)

/* Whether there is an nvcc, and it says that it cannot build for `target` (70 for sm_70). */
bool fpv_nvcc_lacks_target(int target);

bool fpv_nvcc_has_option(FpvNvcc *nvcc, const char *option);

/* The start of a key for what it makes with these arguments: the toolkit, the host compiler, the environment
 * that they read, and the files that the arguments name. */
FpvCacheKey *fpv_nvcc_key(const FpvNvcc *nvcc, const char *kind, const GPtrArray *arguments);

/* Runs nvcc on the workspace's file `input`, unless that is NULL, and returns the file that it makes. What it
 * printed goes, without the workspace's path, to *log if that is not NULL, and whole into the error if it
 * fails. */
GBytes *fpv_nvcc_run(FpvNvcc *nvcc, const FpvWorkspace *workspace, const GPtrArray *arguments,
                     const char *input, char **log, GError **error);
