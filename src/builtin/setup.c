#include "array/file.h"
#include "builtin/inputs.h"
#include "builtin/recipe.h"
#include "num/parse.h"

enum { BLOCK_THREADS = 256 };

bool fpv_setup_choose(unsigned *choice, const char *option, const char *text, const char *const *names,
                      unsigned count, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (*choice = 0; *choice < count; ++*choice) {
        if (g_ascii_strcasecmp(text, names[*choice]) == 0)
            return true;
        g_string_append(list, *choice == 0 ? "" : *choice + 1 < count ? ", " : " or ");
        g_string_append(list, names[*choice]);
    }
    return fpv_fail(error, FPV_ERROR_INPUT, "%s must be %s, not '%s'", option, list->str, text);
}

bool fpv_setup_count(size_t *value, const char *option, const char *text, size_t most, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(text));
    uint64_t number;
    if (!fpv_number_parse(&number, FPV_U64, bare, NULL) || number < 1 || number > most)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s needs a whole number from 1 to %zu, not '%s'", option,
                        most, text);
    *value = number;
    return true;
}

bool fpv_setup_sizes(FpvSetup *setup, unsigned count, const char *form, size_t fallback, GError **error)
{
    const char *text = setup->options->size;
    g_auto(GStrv) parts = text ? g_strsplit_set(text, ",xX", -1) : NULL;
    const unsigned given = text ? g_strv_length(parts) : 1;
    if (given != 1 && given != count)
        return fpv_fail(error, FPV_ERROR_INPUT, "--size must be %s, not '%s'", form, text);
    for (unsigned i = 0; i < count; i++) {
        setup->sizes[i] = fallback;
        if (text && !fpv_setup_count(&setup->sizes[i], "--size", parts[i % given], FPV_MAX_ELEMENTS, error))
            return false;
    }
    return true;
}

/* Input k, in the type and shape that its file or its name gives, and else in those of `otherwise`. Without
 * that, a file of no type is left for later. */
static bool load_file(FpvSetup *setup, unsigned k, const FpvArrayHint *otherwise, GError **error)
{
    FpvArrayHint hint = { .has_type = false };
    g_autofree char *path =
        fpv_array_parse_name(&hint, setup->paths[k], setup->options->base_directory, error);
    if (!path)
        return false;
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

bool fpv_setup_type(FpvSetup *setup, const FpvType *types, unsigned count, GError **error)
{
    const char *names[FPV_TYPE_COUNT], *text = setup->options->type;
    for (unsigned i = 0; i < count; i++)
        names[i] = fpv_types[types[i]].name;
    unsigned choice = 0;
    FpvType named;
    if (text) {
        text = fpv_type_parse(&named, text) ? fpv_types[named].name : text;
        if (!fpv_setup_choose(&choice, "--type", text, names, count, error))
            return false;
    } else if (setup->paths) {
        if (!load_file(setup, 0, NULL, error))
            return false;
        for (unsigned i = 0; setup->inputs[0] && i < count; i++)
            choice = types[i] == setup->inputs[0]->type ? i : choice;
    }
    setup->builtin->type = types[choice];
    return true;
}

bool fpv_setup_check_size(size_t largest_count, double size_bytes, GError **error)
{
    if (largest_count > FPV_MAX_ELEMENTS)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "this size needs an array of %zu elements, beyond the limit of 2^31", largest_count);
    return fpv_memory_check((size_t)size_bytes, "this size", error);
}

/* Rounds a .npy file's values to the built-in's type, and says so if that changes any. */
static bool convert_input(FpvSetup *setup, unsigned k, GError **error)
{
    if (setup->inputs[k]->type == setup->builtin->type)
        return true;
    g_autoptr(FpvArray) original = setup->inputs[k];
    if (!(setup->inputs[k] = fpv_array_take_as(original, setup->builtin->type, error))) {
        g_prefix_error(error, "%s: ", setup->paths[k]);
        return false;
    }
    if (fpv_file_holds_bits(original->type, setup->builtin->type))
        return true;
    size_t changed = 0;
    for (size_t i = 0; i < original->count; i++)
        changed += islessgreater(fpv_array_get(original, i), fpv_array_get(setup->inputs[k], i));
    if (changed)
        fpv_setup_note(setup,
                       "%zu values of %s were rounded to %s. The exact result starts from the rounded ones.",
                       changed, setup->paths[k], fpv_types[setup->builtin->type].name);
    return true;
}

static bool load_input(FpvSetup *setup, unsigned k, size_t rows, size_t columns, bool is_shape_fixed,
                       GError **error)
{
    const char *path = setup->paths[k];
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

bool fpv_setup_input(FpvSetup *setup, unsigned k, size_t rows, size_t columns, bool is_shape_fixed,
                     GError **error)
{
    if (setup->paths)
        return load_input(setup, k, rows, columns, is_shape_fixed, error);
    const FpvBuiltinOptions *options = setup->options;
    setup->inputs[k] = fpv_array_new(setup->builtin->type, 2, (size_t[]){ rows, columns }, error);
    return setup->inputs[k] && fpv_input_fill(setup->inputs[k], setup->input,
                                              fpv_random_bits(options->seed, k), options->threads, error);
}

void fpv_setup_pass_arrays(FpvJob *job, const FpvSetup *setup)
{
    for (unsigned k = 0; k < FPV_MAX_INPUTS && setup->inputs[k]; k++)
        fpv_job_pass_buffer(job, NULL, FPV_ROLE_IN, setup->inputs[k]);
    for (unsigned k = 0; k < FPV_BUILTIN_MAX_OUTPUTS && setup->outputs[k]; k++)
        fpv_job_pass_buffer(job, NULL, FPV_ROLE_OUT, setup->outputs[k]);
}

void fpv_setup_launch_elements(FpvJob *job, const char *kernel, const FpvSetup *setup, size_t count)
{
    const unsigned blocks = (unsigned)((count + BLOCK_THREADS - 1) / BLOCK_THREADS);
    fpv_job_add_launch(job, kernel, (unsigned[]){ blocks, 1, 1 }, (unsigned[]){ BLOCK_THREADS, 1, 1 }, 0);
    fpv_setup_pass_arrays(job, setup);
}

void fpv_setup_note(FpvSetup *setup, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(setup->builtin->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
