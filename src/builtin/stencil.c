#include "builtin/inputs.h"
#include "builtin/recipe.h"

enum { DEFAULT_SIZE = 256, DEFAULT_STEPS = 10, MAX_STEPS = 1000000 };

/* Explicit steps of diffusion, faster along x than y. The weights sum to 1, and each third of them along
 * the diagonals to 1/3, which fpv_input_cancel_stencil relies on. */
static const double five_points[9] = { 0, 2. / 15, 0, 1. / 5, 1. / 3, 1. / 5, 0, 2. / 15, 0 };
static const double nine_points[9] = { 1. / 20, 7. / 60, 1. / 20, 1. / 6, 7. / 30,
                                       1. / 6,  1. / 20, 7. / 60, 1. / 20 };

static bool check_options(FpvBuiltinSetup *setup, GError **error)
{
    const FpvBuiltinOptions *options = setup->options;
    if (options->steps > MAX_STEPS)
        return fpv_fail(error, FPV_ERROR_INPUT, "--steps needs a whole number from 1 to %d, not '%u'",
                        MAX_STEPS, options->steps);
    setup->builtin->points = options->points ? options->points : 5;
    setup->steps = options->steps ? options->steps : DEFAULT_STEPS;
    if (setup->file_count > 2)
        return fpv_fail(error, FPV_ERROR_INPUT, "stencil takes one file or two: --input GRID[,WEIGHTS]");
    return fpv_setup_sizes(setup, 2, "N or NX,NY", DEFAULT_SIZE, error) &&
           fpv_setup_type(setup, (FpvType[]){ FPV_F32, FPV_F64 }, 2, error);
}

/* The input, two copies in a build, and the enclosures that become the exact result. */
static bool check_size(const FpvBuiltinSetup *setup, GError **error)
{
    const size_t count = setup->sizes[0] * setup->sizes[1];
    return fpv_setup_check_size(
        count, (double)count * (double)(3 * fpv_types[setup->builtin->type].size_bytes + 25), error);
}

static bool make_grid(FpvBuiltinSetup *setup, GError **error)
{
    if (!check_size(setup, error) ||
        !fpv_setup_input(setup, 0, setup->sizes[1], setup->sizes[0], setup->options->size_count, error))
        return false;
    setup->sizes[0] = setup->inputs[0]->shape[1];
    setup->sizes[1] = setup->inputs[0]->shape[0];
    if (setup->input == FPV_INPUT_CANCELLING)
        fpv_input_cancel_stencil(setup->inputs[0]);
    if (MIN(setup->sizes[0], setup->sizes[1]) < 3)
        fpv_strings_add(setup->builtin->notes, "This grid is all border, so a step only copies it.");
    return check_size(setup, error);
}

static bool load_weights(FpvBuiltinSetup *setup, GError **error)
{
    if (!fpv_setup_input(setup, 1, 3, 3, true, error))
        return false;
    for (int i = 0; i < 9; i++) {
        const double weight = fpv_array_get(setup->inputs[1], i);
        if (!isfinite(weight))
            return fpv_fail(error, FPV_ERROR_INPUT, "%s: the weight in row %d, column %d is not finite",
                            setup->files[1]->text, i / 3 + 1, i % 3 + 1);
        if (weight == 0 || five_points[i] != 0 || setup->builtin->points == 9)
            continue;
        if (setup->options->points)
            return fpv_fail(error, FPV_ERROR_INPUT, "%s: has corner weights, which need --points 9",
                            setup->files[1]->text);
        setup->builtin->points = 9;
    }
    return true;
}

static bool make_weights(FpvBuiltinSetup *setup, GError **error)
{
    if (setup->file_count > 1)
        return load_weights(setup, error);
    if (!(setup->inputs[1] = fpv_array_new(setup->builtin->type, 2, (size_t[]){ 3, 3 }, error)))
        return false;
    for (int i = 0; i < 9; i++)
        fpv_array_set(setup->inputs[1], i, setup->builtin->points == 5 ? five_points[i] : nine_points[i]);
    return true;
}

static bool prepare(FpvBuiltinSetup *setup, GError **error)
{
    FpvBuiltin *builtin = setup->builtin;
    if (!check_options(setup, error) || !make_grid(setup, error) || !make_weights(setup, error))
        return false;
    builtin->source.path = "stencil.cu";
    builtin->title =
        g_strdup_printf("stencil %zux%zu, %u points, %u step%s", setup->sizes[0], setup->sizes[1],
                        builtin->points, setup->steps, setup->steps == 1 ? "" : "s");
    setup->kernel_stem = g_strdup_printf("stencil_%u", builtin->points);
    setup->outputs[0] = fpv_array_new_like(builtin->type, setup->inputs[0], error);
    return setup->outputs[0];
}

static void add_launch(FpvJob *job, const char *kernel, const FpvBuiltinSetup *setup)
{
    fpv_setup_launch_elements(job, kernel, setup, setup->inputs[0]->count);
    fpv_job_pass_scalar(job, FPV_U32, setup->sizes[0]);
    fpv_job_pass_scalar(job, FPV_U32, setup->sizes[1]);
    job->steps = setup->steps;
    if (job->steps > 1)
        g_array_append_vals(job->swaps, &(FpvSwap){ 0, 2 }, 1);
}

/* Signed noise diffuses away along with its errors, and would not show them grow. */
const FpvRecipe fpv_stencil_recipe = { FPV_INPUT_POSITIVE, prepare, add_launch };
