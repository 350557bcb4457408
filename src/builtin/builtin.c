#include "builtin/inputs.h"
#include "builtin/recipe.h"

const char *const fpv_arith_names[FPV_ARITH_COUNT] = { "plain", "mul-add", "fma", "compensated" };

static const FpvRecipe *const recipes[] = {
    [FPV_BUILTIN_MATMUL] = &fpv_matmul_recipe,
    [FPV_BUILTIN_STENCIL] = &fpv_stencil_recipe,
    [FPV_BUILTIN_ZERO] = &fpv_zero_recipe,
};

static void setup_clear(FpvBuiltinSetup *setup)
{
    g_free(setup->kernel_stem);
    for (unsigned k = 0; k < FPV_MAX_INPUTS; k++)
        fpv_array_unref(setup->inputs[k]);
    for (unsigned k = 0; k < FPV_BUILTIN_MAX_OUTPUTS; k++)
        fpv_array_unref(setup->outputs[k]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvBuiltinSetup, setup_clear)

static bool choose_input(FpvBuiltinSetup *setup, GError **error)
{
    const FpvBuiltinOptions *options = setup->options;
    const bool has_factors = options->a.path || options->b.path;
    if (has_factors && (!options->a.path || !options->b.path || options->has_input || options->file_count))
        return fpv_fail(error, FPV_ERROR_INPUT, "--a and --b go together, in place of --input");
    setup->file_count = has_factors ? 2 : options->file_count;
    setup->files[0] = has_factors ? &options->a : &options->files[0];
    setup->files[1] = has_factors ? &options->b : &options->files[1];
    setup->input = options->has_input ? options->input : recipes[options->kind]->default_input;
    if (setup->input == FPV_INPUT_ONES)
        fpv_strings_add(setup->builtin->notes,
                        "All ones hides errors, since a product with 1 never rounds. Try --input uniform.");
    return true;
}

static void add_jobs(FpvBuiltin *builtin, const FpvBuiltinSetup *setup)
{
    for (unsigned i = 0; i < builtin->job_count; i++) {
        const char *arith = setup->has_one_arithmetic ? NULL : fpv_arith_names[builtin->ariths[i]];
        g_autofree char *kernel =
            g_strjoin("_", setup->kernel_stem, fpv_types[builtin->type].name, arith, NULL);
        builtin->jobs[i] = fpv_job_new();
        recipes[builtin->kind]->add_launch(builtin->jobs[i], g_strdelimit(kernel, "-", '_'), setup);
    }
    for (unsigned k = 0; k < builtin->jobs[0]->buffers->len; k++)
        if (fpv_job_buffer(builtin->jobs[0], k)->role == FPV_ROLE_OUT)
            builtin->outputs[builtin->output_count++] = k;
}

FpvBuiltin *fpv_builtin_new(const FpvBuiltinOptions *options, GError **error)
{
    g_autoptr(FpvBuiltin) builtin = g_new0(FpvBuiltin, 1);
    builtin->kind = options->kind;
    builtin->source.embedded = fpv_builtin_files;
    builtin->notes = g_ptr_array_new_with_free_func(g_free);
    g_auto(FpvBuiltinSetup) setup = { .options = options, .builtin = builtin };
    for (FpvArith arith = 0; arith < FPV_ARITH_COUNT; arith++)
        if (options->ariths ? options->ariths >> arith & 1 : arith == FPV_ARITH_PLAIN)
            builtin->ariths[builtin->job_count++] = arith;
    if (!choose_input(&setup, error) || !recipes[options->kind]->prepare(&setup, error))
        return NULL;
    g_autofree char *subject = builtin->title;
    builtin->title = g_strdup_printf("%s, %s, %s input", subject, fpv_types[builtin->type].name,
                                     setup.file_count ? "file" : fpv_input_names[setup.input]);
    add_jobs(builtin, &setup);
    return g_steal_pointer(&builtin);
}

void fpv_builtin_free(FpvBuiltin *builtin)
{
    if (!builtin)
        return;
    for (unsigned i = 0; i < builtin->job_count; i++)
        g_clear_pointer(&builtin->jobs[i], fpv_job_free);
    g_free(builtin->title);
    g_ptr_array_unref(builtin->notes);
    g_free(builtin);
}
