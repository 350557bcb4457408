/* The device code of one unit of an application, or of several that were linked together. */
#pragma once

#include "compile/compile.h"

typedef struct FpvImage FpvImage;

/* `tags` end with NULL, and are as FPV_ASK_IMAGE has them. Each of `builds` (FpvBuild) adds its flags to a
 * unit's own. `arch` is the device's, "sm_90": of the code that a unit was built with, it takes what that
 * device would. Refuses a unit that we did not build, or whose sources have changed since. */
FpvImage *fpv_image_new(const char *const *tags, const GPtrArray *builds, const char *arch, GError **error);
void fpv_image_free(FpvImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvImage, fpv_image_free)

/* With an exact build, and no kernels. The caller may set `variable_addresses` in its binaries, before it
 * asks for any kernel. A variable has one fpv_variable_identity in all of them, which no other has. */
FpvCompilation *fpv_image_compilation(const FpvImage *image);

typedef struct {
    FpvCompilation *compilation; /* as the image's, with this one kernel in each binary */
    const FpvSource *source; /* of its unit. The path is relative if it lies under the working directory. */
    int ptx_target;          /* 75 if that was compiled for compute_75 */
    bool is_library;         /* a cuBLAS routine */
} FpvImageKernel;

/* Both go by the name that the host registered, and the image owns what they return. The second gives the
 * variable's identity. */
const FpvImageKernel *fpv_image_kernel(FpvImage *image, const char *name, GError **error);
const char *fpv_image_variable(FpvImage *image, const char *name, GError **error);
