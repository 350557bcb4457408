/* An application's host, running over our CUDA runtime. */
#pragma once

#include "base/error.h"
#include "ir/program.h"
#include "runtime/protocol.h"

/* What it takes to start one: its executable, and our libraries for the CUDA that it was linked with. */
typedef struct FpvHost FpvHost;

/* `words` end with NULL, and the first is found as a shell in `folder` would; NULL is the working directory.
 * Refuses a binary whose calls would not come to us, and says how to build it. */
FpvHost *fpv_host_new(const char *const *words, const char *folder, GError **error);
void fpv_host_free(FpvHost *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvHost, fpv_host_free)

typedef struct {
    int socket, memory;        /* as in FPV_CHANNEL_VARIABLE */
    int input, output, errors; /* its standard descriptors; -1 for ours */
} FpvHostDescriptors;

/* Returns its process, for the caller to wait for; or 0. The caller keeps the descriptors. It ends if we do.
 */
GPid fpv_host_start(const FpvHost *host, FpvHostDescriptors descriptors, GError **error);

/* The innermost line of the user's among the callers of a request. Its file is NULL if that is not known. */
FpvPlace fpv_host_locate(const FpvHost *host, const FpvCaller callers[FPV_CALLER_COUNT]);
/* Gives the path that an FpvCaller.file stands for. */
void fpv_host_name_file(const FpvHost *host, uint32_t file, const char *path);
