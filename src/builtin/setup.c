#include "builtin/inputs.h"
#include "builtin/recipe.h"

enum { BLOCK_THREADS = 256 };

bool fpv_setup_sizes(FpvBuiltinSetup *setup, unsigned count, const char *form, size_t fallback,
                     GError **error)
{
    const FpvBuiltinOptions *options = setup->options;
    if (options->size_count > 1 && options->size_count != count)
        return fpv_fail(error, FPV_ERROR_INPUT, "--size must be %s, not '%s'", form, options->size_text);
    for (unsigned i = 0; i < count; i++)
        setup->sizes[i] = options->size_count ? options->sizes[i % options->size_count] : fallback;
    return true;
}

/* Input k, in the type and shape that its file or its name gives, and else in those of `otherwise`. Without
 * that, a file of no type is left for later. */
static bool load_file(FpvBuiltinSetup *setup, unsigned k, const FpvArrayHint *otherwise, GError **error)
{
    FpvArrayHint hint = setup->files[k]->hint;
    const char *path = setup->files[k]->path;
    if (!hint.has_type && !fpv_array_path_is_numpy(path)) {
        if (!otherwise)
            return true;
        hint = hint.rank > 0 ? hint : *otherwise;
        hint.has_type = true;
        hint.type = otherwise->type;
    }
    setup->inputs[k] = fpv_array_load(path, &hint, error);
    return setup->inputs[k] != NULL;
}

bool fpv_setup_type(FpvBuiltinSetup *setup, const FpvType *types, unsigned count, GError **error)
{
    const FpvBuiltinOptions *options = setup->options;
    if (!options->type_name && setup->file_count && !load_file(setup, 0, NULL, error))
        return false;
    const FpvType wanted = options->type_name ? options->type
                           : setup->inputs[0] ? setup->inputs[0]->type
                                              : types[0];
    g_autoptr(GString) names = g_string_new(NULL);
    setup->builtin->type = types[0];
    for (unsigned i = 0; i < count; i++) {
        g_string_append_printf(names, "%s%s",
                               i == 0          ? ""
                               : i + 1 < count ? ", "
                                               : " or ",
                               fpv_types[types[i]].name);
        if (types[i] == wanted)
            setup->builtin->type = wanted;
    }
    return !options->type_name || setup->builtin->type == wanted ||
           fpv_fail(error, FPV_ERROR_INPUT, "--type must be %s, not '%s'", names->str,
                    wanted < FPV_TYPE_COUNT ? fpv_types[wanted].name : options->type_name);
}

bool fpv_setup_check_size(size_t largest_count, double size_bytes, GError **error)
{
    if (largest_count > FPV_MAX_ELEMENTS)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "this size needs an array of %zu elements, beyond the limit of 2^31", largest_count);
    return fpv_memory_check((size_t)size_bytes, "this size", error);
}

/* Rounds a .npy file's values to the built-in's type, and says so if that changes any. */
static bool convert_input(FpvBuiltinSetup *setup, unsigned k, GError **error)
{
    if (setup->inputs[k]->type == setup->builtin->type)
        return true;
    g_autoptr(FpvArray) original = setup->inputs[k];
    if (!(setup->inputs[k] = fpv_array_take_as(original, setup->builtin->type, error))) {
        g_prefix_error(error, "%s: ", setup->files[k]->text);
        return false;
    }
    if (fpv_file_holds_bits(original->type, setup->builtin->type))
        return true;
    size_t changed = 0;
    for (size_t i = 0; i < original->count; i++)
        changed += islessgreater(fpv_array_get(original, i), fpv_array_get(setup->inputs[k], i));
    if (changed)
        fpv_strings_add(setup->builtin->notes,
                        "%zu values of %s were rounded to %s. The exact result starts from the rounded ones.",
                        changed, setup->files[k]->text, fpv_types[setup->builtin->type].name);
    return true;
}

static bool load_input(FpvBuiltinSetup *setup, unsigned k, size_t rows, size_t columns, bool is_shape_fixed,
                       GError **error)
{
    const char *path = setup->files[k]->text;
    const FpvArrayHint hint = { true, setup->builtin->type, is_shape_fixed ? 2 : 0,
                                .shape = { rows, columns } };
    if (!setup->inputs[k] && !load_file(setup, k, &hint, error))
        return false;
    const FpvArray *array = setup->inputs[k];
    g_autofree char *shape = fpv_shape_text(array->rank, array->shape);
    if (is_shape_fixed && (array->rank != 2 || array->shape[0] != rows || array->shape[1] != columns))
        return fpv_fail(error, FPV_ERROR_INPUT, "%s: has shape %s, where %zux%zu is needed", path, shape,
                        rows, columns);
    if (array->rank != 2 || array->count == 0)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s: has shape %s, where rows and columns are needed", path,
                        shape);
    return convert_input(setup, k, error);
}

bool fpv_setup_input(FpvBuiltinSetup *setup, unsigned k, size_t rows, size_t columns, bool is_shape_fixed,
                     GError **error)
{
    if (setup->file_count)
        return load_input(setup, k, rows, columns, is_shape_fixed, error);
    const FpvBuiltinOptions *options = setup->options;
    setup->inputs[k] = fpv_array_new(setup->builtin->type, 2, (size_t[]){ rows, columns }, error);
    return setup->inputs[k] && fpv_input_fill(setup->inputs[k], setup->input,
                                              fpv_random_bits(options->seed, k), options->threads, error);
}

void fpv_setup_pass_arrays(FpvJob *job, const FpvBuiltinSetup *setup)
{
    for (unsigned k = 0; k < FPV_MAX_INPUTS && setup->inputs[k]; k++)
        fpv_job_pass_buffer(job, NULL, FPV_ROLE_IN, setup->inputs[k]);
    for (unsigned k = 0; k < FPV_BUILTIN_MAX_OUTPUTS && setup->outputs[k]; k++)
        fpv_job_pass_buffer(job, NULL, FPV_ROLE_OUT, setup->outputs[k]);
}

void fpv_setup_launch_elements(FpvJob *job, const char *kernel, const FpvBuiltinSetup *setup, size_t count)
{
    const unsigned blocks = (unsigned)((count + BLOCK_THREADS - 1) / BLOCK_THREADS);
    fpv_job_add_launch(job, kernel, (unsigned[]){ blocks, 1, 1 }, (unsigned[]){ BLOCK_THREADS, 1, 1 }, 0);
    fpv_setup_pass_arrays(job, setup);
}
