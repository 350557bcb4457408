/* One build, from source to FpvBinary. */
#pragma once

#include "compile/compile.h"
#include "nvcc/flags.h"
#include "nvcc/nvcc.h"

/* What the builds of one compilation share. */
typedef struct {
    FpvNvcc *nvcc;
    const FpvSource *source;
    GBytes *text; /* of the source */
    const char *const *kernels;
    size_t kernel_count;
} FpvBinaryRequest;

/* An exact build may have a NULL `build`, and so only the flags that all share. */
FpvBinary *fpv_binary_new(const FpvBinaryRequest *request, const FpvBuild *build, FpvPurpose purpose,
                          GError **error);
void fpv_binary_free(FpvBinary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvBinary, fpv_binary_free)
