/* What one built-in supplies, and the steps of fpv_builtin_new that they share. */
#pragma once

#include "builtin/builtin.h"
#include "result/result.h"

/* A built-in while it is being made. */
typedef struct {
    const FpvBuiltinOptions *options;
    FpvBuiltin *builtin;
    unsigned file_count;
    const FpvArrayName *files[FPV_MAX_INPUTS];
    FpvNamedInput input; /* if there are no files */
    FpvArray *inputs[FPV_MAX_INPUTS], *outputs[FPV_BUILTIN_MAX_OUTPUTS];
    size_t sizes[FPV_MAX_SIZES]; /* in the order of --size */
    unsigned steps;
    char *kernel_stem; /* "stencil_9", to which the type and arithmetic are added */
    bool has_one_arithmetic;
} FpvBuiltinSetup;

typedef struct {
    FpvNamedInput default_input;
    /* Checks its options, makes the arrays, and names the source, the kernel and the title. */
    bool (*prepare)(FpvBuiltinSetup *setup, GError **error);
    void (*add_launch)(FpvJob *job, const char *kernel, const FpvBuiltinSetup *setup);
} FpvRecipe;

extern const FpvRecipe fpv_matmul_recipe, fpv_stencil_recipe, fpv_zero_recipe;

/* Takes --size as one number, or as `count` that are named by `form`. */
bool fpv_setup_sizes(FpvBuiltinSetup *setup, unsigned count, const char *form, size_t fallback,
                     GError **error);

/* Sets the built-in's type to --type, which must be among `types`. Without that option it is the type of
 * a first .npy file where that is among them, and else the first of them. */
bool fpv_setup_type(FpvBuiltinSetup *setup, const FpvType *types, unsigned count, GError **error);

/* Refuses arrays that are beyond the limit on elements, or a run of about `size_bytes` beyond memory. */
bool fpv_setup_check_size(size_t largest_count, double size_bytes, GError **error);

/* Makes inputs[k]. A file may have another shape unless `is_shape_fixed`, but is always two-dimensional. */
bool fpv_setup_input(FpvBuiltinSetup *setup, unsigned k, size_t rows, size_t columns, bool is_shape_fixed,
                     GError **error);

/* Adds a launch of one-dimensional blocks with a thread for each element, and passes the arrays. */
void fpv_setup_launch_elements(FpvJob *job, const char *kernel, const FpvBuiltinSetup *setup, size_t count);

/* Passes the inputs and then the outputs. */
void fpv_setup_pass_arrays(FpvJob *job, const FpvBuiltinSetup *setup);
