#include "app/export.h"

#include "app/argument_text.h"
#include "array/file.h"
#include "base/file.h"
#include "base/ledger.h"
#include "nvcc/flags.h"
#include "nvcc/words.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

enum { LONGEST_NAME = 100 };

typedef struct {
    char *name;
    const FpvArray *array;
} ArrayFile;

typedef struct {
    const FpvJob *job;
    const FpvBinary *binary;
    GPtrArray *names;  /* char *: of each buffer */
    GArray *files;     /* ArrayFile */
    GHashTable *taken; /* the names of buffers and of files */
    GString *args;
} Export;

static void export_clear(Export *export)
{
    FPV_EACH_IN(ArrayFile, file, export->files)
        g_free(file->name);
    g_array_unref(export->files);
    g_ptr_array_unref(export->names);
    g_hash_table_unref(export->taken);
    g_string_free(export->args, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_clear)

static void add_option(Export *export, const char *option, const char *value)
{
    g_autofree char *word = fpv_shell_word(value);
    g_string_append_printf(export->args, "%s %s\n", option, word);
}

/* `wanted` with only letters, digits and `others`, and then `ending`. A number tells it from an earlier one.
 */
static char *free_name(Export *export, const char *wanted, const char *others, const char *ending)
{
    g_autofree char *allowed = g_strconcat(G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, others, NULL);
    g_autofree char *stem = g_strcanon(g_strndup(*wanted ? wanted : "_", LONGEST_NAME), allowed, '_');
    char *name = g_strconcat(stem, ending, NULL);
    for (unsigned number = 2; !g_hash_table_add(export->taken, g_strdup(name)); number++) {
        g_free(name);
        name = g_strdup_printf("%s_%u%s", stem, number, ending);
    }
    return name;
}

/* A format that NumPy lacks is saved as float32, which keeps neither a NaN's bits nor those of padding. */
static bool numpy_keeps_bits(const FpvArray *array)
{
    const FpvTypeInfo *type = &fpv_types[array->type];
    for (size_t i = 0; !type->descr && i < array->count; i++)
        if (type->padding_bits || isnan(fpv_array_get(array, i)))
            return false;
    return array->count > 0;
}

static void append_file(GString *spec, Export *export, const FpvArray *array, const char *wanted)
{
    const bool is_numpy = numpy_keeps_bits(array);
    const ArrayFile file = { free_name(export, wanted, "_.", is_numpy ? ".npy" : ".bin"), array };
    g_array_append_val(export->files, file);
    g_string_append(spec, file.name);
    if (!is_numpy)
        g_string_append_printf(spec, ":%s%s", fpv_types[array->type].name, array->count ? ":" : "");
    if (!is_numpy && array->count)
        fpv_append_shape(spec, array->rank, array->shape);
}

/* A pointer may lead to a variable of another unit, which is then a buffer like any other. */
static bool is_own_variable(const Export *export, const FpvBuffer *buffer)
{
    FPV_EACH(const FpvModuleVariable, variable, fpv_module_variables(export->binary->module))
        if (fpv_buffer_is_variable(buffer, variable->name, variable->size_bytes))
            return true;
    return false;
}

static void add_buffer(Export *export, const FpvBuffer *buffer)
{
    char *name = free_name(export, buffer->name, "_.-<>[]:*#", "");
    g_ptr_array_add(export->names, name);
    g_autoptr(GString) spec = g_string_append_c(g_string_new(name), '=');
    if (buffer->is_freed) {
        g_string_append(spec, "freed");
    } else if (buffer->role == FPV_ROLE_OUT) {
        g_string_append_printf(spec, "out:%s:", fpv_types[buffer->initial->type].name);
        fpv_append_shape(spec, buffer->initial->rank, buffer->initial->shape);
    } else {
        g_string_append(spec, buffer->role == FPV_ROLE_IN ? "in:" : "inout:");
        append_file(spec, export, buffer->initial, name);
    }
    if (buffer->address)
        g_string_append_printf(spec, ",at=%#" PRIx64, buffer->address);
    if (buffer->unset_bytes && buffer->role != FPV_ROLE_OUT)
        g_string_append_printf(spec, ",unset=%zu", buffer->unset_bytes);
    if (buffer->judged && buffer->judged->count) {
        g_autofree char *mask = g_strconcat(name, ".judged", NULL);
        append_file(g_string_append(spec, ",judged="), export, buffer->judged, mask);
    }
    if (is_own_variable(export, buffer))
        g_string_append_printf(spec, ",%s=%s", buffer->is_constant ? "constant" : "variable",
                               buffer->variable);
    add_option(export, "--buffer", spec->str);
}

static bool is_passed(const FpvLaunch *launch, unsigned view)
{
    FPV_EACH_FIELD(field, launch)
        if (field->kind == FPV_FIELD_VIEW && field->view == view)
            return true;
    return false;
}

/* A GPU chooses its own handles, so only the emulator can serve those that are kept in memory. */
static bool add_kept_views(Export *export, GError **error)
{
    unsigned count = 0;
    for (unsigned i = 0; i < export->job->views->len; i++) {
        const FpvView *view = &g_array_index(export->job->views, FpvView, i);
        if (!view->handle || is_passed(fpv_job_launch(export->job, 0), i))
            continue;
        g_autoptr(GString) spec = g_string_new(NULL);
        g_string_printf(spec, "view%u=", count++);
        if (!fpv_append_view_spec(spec, export->job, export->names, view, error))
            return false;
        add_option(export, "--buffer", spec->str);
    }
    if (count)
        add_option(export, "--device", "cpu");
    return true;
}

/* A mangled name is surest, unless the compiler has made it of its file's path. */
static const char *kernel_name(const FpvBinary *binary)
{
    const FpvKernel *kernel = binary->kernels->pdata[0];
    if (!kernel->parameter_types ||
        (strchr(kernel->signature, '<') &&
         !g_regex_match_simple("_GLOBAL__N|_INTERNAL_|__nv_static", kernel->entry, G_REGEX_RAW, 0)))
        return kernel->entry;
    return kernel->signature;
}

static void add_dimensions(Export *export, const char *option, const unsigned size[3])
{
    if (size[0])
        g_string_append_printf(export->args, "%s %u,%u,%u\n", option, size[0], size[1], size[2]);
}

static bool add_launch(Export *export, GError **error)
{
    const FpvLaunch *launch = fpv_job_launch(export->job, 0);
    const FpvKernel *kernel = export->binary->kernels->pdata[0];
    const GArray *parameters = fpv_module_find_entry(export->binary->module, kernel->entry)->parameters;
    add_option(export, "--kernel", kernel_name(export->binary));
    add_dimensions(export, "--grid", launch->grid);
    add_dimensions(export, "--block", launch->block);
    add_dimensions(export, "--cluster", launch->cluster);
    if (launch->shared_bytes)
        g_string_append_printf(export->args, "--shared %zu\n", launch->shared_bytes);
    for (unsigned i = 0; i < launch->arguments->len; i++) {
        const FpvArgument *argument = launch->arguments->pdata[i];
        const bool has_name = g_regex_match_simple("^[A-Za-z_]\\w*$", argument->name, G_REGEX_RAW, 0);
        g_autoptr(GString) spec = g_string_new(has_name ? argument->name : NULL);
        g_string_append(spec, has_name ? "=" : "");
        if (!fpv_append_argument_spec(spec, export->job, export->names, argument,
                                      &g_array_index(parameters, FpvParameter, i),
                                      kernel->parameter_types ? kernel->parameter_types[i] : NULL, error)) {
            g_prefix_error(error, "parameter %s: ", argument->name);
            return false;
        }
        add_option(export, "--arg", spec->str);
    }
    return true;
}

/* As they are once sorted: with whole paths, and none that is only about the host's build. */
static bool add_flags(Export *export, const FpvSource *source, const FpvBuild *build, GError **error)
{
    g_autoptr(FpvFlags) flags = fpv_flags_new(source, NULL, FPV_FOR_BUILD, error);
    if (!flags)
        return false;
    add_option(export, "--arch", export->binary->arch);
    for (unsigned i = 0; i < flags->preprocessor->len; i += 2) {
        const char *flag = flags->preprocessor->pdata[i];
        const bool is_macro = g_str_equal(flag, "-D");
        g_autoptr(GString) value = g_string_new(flags->preprocessor->pdata[i + 1]);
        g_string_replace(value, ",", is_macro ? "\\," : ",", 0);
        g_autofree char *option = is_macro || g_str_equal(flag, "-I")
                                      ? g_strdup(flag)
                                      : g_strdup_printf("--nvcc-flag %s --nvcc-flag", flag);
        add_option(export, option, value->str);
    }
    FPV_EACH(const char, flag, flags->compiler)
        add_option(export, "--nvcc-flag", flag);
    g_autoptr(FpvBuild) standard = fpv_build_parse(build->name, NULL);
    g_autoptr(GString) text = g_string_append(g_string_new(build->name), standard ? "" : "=");
    for (char **flag = build->flags; !standard && *flag; flag++) {
        g_autofree char *word = fpv_shell_word(*flag);
        g_string_append_printf(text, "%s%s", flag == build->flags ? "" : " ", word);
    }
    add_option(export, "--build", text->str);
    return true;
}

static bool write_array(const ArrayFile *file, const char *path, GError **error)
{
    return fpv_array_path_is_numpy(path)
               ? fpv_array_save(file->array, path, error)
               : fpv_file_replace(path, file->array->data, (gssize)fpv_array_size_bytes(file->array), error);
}

/* `args` is taken away first and written last, so that it never names the arrays of another export. */
static bool write_files(const Export *export, const char *folder, GError **error)
{
    g_autofree char *args_path = g_build_filename(folder, "args", NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    fpv_ledger_add_output(args_path, "--export");
    FPV_EACH_IN(const ArrayFile, file, export->files) {
        g_ptr_array_add(paths, g_build_filename(folder, file->name, NULL));
        fpv_ledger_add_output(paths->pdata[paths->len - 1], "--export");
    }
    if (!fpv_ledger_check(error))
        return false;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fpv_fail(error, FPV_ERROR_INPUT, "cannot export into %s: %s", folder, g_strerror(errno));
    fpv_file_withdraw(args_path);
    for (unsigned i = 0; i < paths->len; i++)
        if (!write_array(&g_array_index(export->files, ArrayFile, i), paths->pdata[i], error))
            return false;
    return fpv_file_replace(args_path, export->args->str, -1, error);
}

static bool describe(Export *export, const FpvSource *source, const FpvBuild *build, GError **error)
{
    if (source->embedded)
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED,
                        "it is a library's routine, whose source is in no file");
    g_autofree char *path = g_canonicalize_filename(source->path, NULL),
                    *word = fpv_shell_word(g_strdelimit(path, "\r\n", '?'));
    g_string_printf(export->args, "# One launch of a program: fpverify run %s --args THIS_FILE\n", word);
    if (!add_flags(export, source, build, error))
        return false;
    FPV_EACH(const FpvBuffer, buffer, export->job->buffers)
        add_buffer(export, buffer);
    return add_kept_views(export, error) && add_launch(export, error);
}

static const FpvBinary *binary_of(const FpvCompilation *compiled, const FpvBuild *build)
{
    FPV_EACH(const FpvBinary, binary, compiled->binaries)
        if (g_str_equal(binary->build->name, build->name))
            return binary;
    return compiled->binaries->pdata[0];
}

bool fpv_export_launch(const char *folder, const FpvJob *job, const FpvSource *source,
                       const FpvCompilation *compiled, const FpvBuild *build, GError **error)
{
    g_auto(Export) export = { job,
                              binary_of(compiled, build),
                              g_ptr_array_new_with_free_func(g_free),
                              g_array_new(false, false, sizeof(ArrayFile)),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              g_string_new(NULL) };
    if (describe(&export, source, build, error))
        return write_files(&export, folder, error);
    g_prefix_error(error, "--export: the launch of %s cannot be written for run: ",
                   ((const FpvKernel *)export.binary->kernels->pdata[0])->name);
    return false;
}
