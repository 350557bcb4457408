#include "builtin/inputs.h"
#include "builtin/recipe.h"

enum { DEFAULT_SIZE = 100000 };

static bool choose_epsilon(FpvBuiltin *builtin, const FpvBuiltinOptions *options, GError **error)
{
    builtin->epsilon = builtin->type == FPV_F32 ? options->epsilon_f32 : options->epsilon_f64;
    return isfinite(builtin->epsilon) ||
           fpv_fail(error, FPV_ERROR_INPUT, "--epsilon: %g is too large for f32", options->epsilon_f64);
}

static bool make_rows(FpvBuiltinSetup *setup, GError **error)
{
    const size_t count = setup->sizes[0];
    /* Four inputs, and both outputs exactly and for two builds. */
    const double size_bytes = (double)count * (double)(6 * fpv_types[setup->builtin->type].size_bytes + 30);
    if (setup->file_count > 1)
        return fpv_fail(error, FPV_ERROR_INPUT, "zero takes one file, with four rows: a, b, c and d");
    if (!fpv_setup_check_size(4 * count, size_bytes, error) ||
        !fpv_setup_input(setup, 0, 4, count, setup->options->size_count, error))
        return false;
    FpvArray *rows = setup->inputs[0];
    if (rows->shape[0] != 4)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s: has %zu rows, where zero needs four: a, b, c and d",
                        setup->files[0]->text, rows->shape[0]);
    setup->sizes[0] = rows->shape[1];
    const uint64_t seed = fpv_random_bits(setup->options->seed, 1);
    if (setup->input == FPV_INPUT_CANCELLING)
        fpv_input_cancel_zero(rows, seed);
    else if (!setup->file_count && setup->input != FPV_INPUT_ONES)
        fpv_input_near_zero(rows, seed);
    return true;
}

static bool prepare(FpvBuiltinSetup *setup, GError **error)
{
    FpvBuiltin *builtin = setup->builtin;
    if (!fpv_setup_sizes(setup, 1, "one number", DEFAULT_SIZE, error) ||
        !fpv_setup_type(setup, (FpvType[]){ FPV_F32, FPV_F64 }, 2, error) ||
        !choose_epsilon(builtin, setup->options, error) || !make_rows(setup, error))
        return false;
    builtin->source.path = "zero.cu";
    builtin->title = g_strdup_printf("zero %zu, epsilon %g", setup->sizes[0], builtin->epsilon);
    setup->kernel_stem = g_strdup("zero");
    return (setup->outputs[0] = fpv_array_new(builtin->type, 1, setup->sizes, error)) &&
           (setup->outputs[1] = fpv_array_new(FPV_I32, 1, setup->sizes, error));
}

static void add_launch(FpvJob *job, const char *kernel, const FpvBuiltinSetup *setup)
{
    const FpvBuiltin *builtin = setup->builtin;
    fpv_setup_launch_elements(job, kernel, setup, setup->sizes[0]);
    fpv_job_pass_scalar(job, FPV_U32, setup->sizes[0]);
    fpv_job_pass_scalar(job, builtin->type,
                        fpv_float_from_double(builtin->type, builtin->epsilon, FPV_ROUND_NEAREST));
}

const FpvRecipe fpv_zero_recipe = { FPV_INPUT_UNIFORM, prepare, add_launch };
