#include "app/export.h"

#include "app/argument_text.h"
#include "array/file.h"
#include "base/file.h"
#include "base/ledger.h"
#include "nvcc/code.h"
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
    GPtrArray *words;      /* char *: nvcc's */
    FpvCompilation *alone; /* the exact build that run will make */
    GPtrArray *names;      /* char *: of each buffer */
    GArray *files;         /* ArrayFile */
    GHashTable *taken;     /* the names of buffers and of files */
    GString *args;
} Export;

static void export_clear(Export *export)
{
    FPV_EACH_IN(ArrayFile, file, export->files)
        g_free(file->name);
    g_array_unref(export->files);
    g_ptr_array_unref(export->words);
    fpv_compilation_free(export->alone);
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

/* What run will call a buffer's variable: among several units, a private one has its file's name in front.
 * NULL for a variable of another unit, which a pointer may lead to, and which is then a buffer like any
 * other. */
static const char *own_variable(const Export *export, const FpvBuffer *buffer)
{
    const char *scope = buffer->variable ? strstr(buffer->variable, "::") : NULL;
    const bool is_private =
        scope && g_regex_match_simple("^\\w*_(cu|cpp|cc)(_\\d+)?::", buffer->variable, G_REGEX_RAW, 0);
    FpvBuffer alone = *buffer;
    alone.variable = is_private ? (char *)scope + strlen("::") : buffer->variable;
    FPV_EACH(const FpvModuleVariable, variable, fpv_module_variables(export->alone->exact->module))
        if (fpv_buffer_is_variable(&alone, variable->name, variable->size_bytes))
            return alone.variable;
    return NULL;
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
    const char *variable = own_variable(export, buffer);
    if (variable)
        g_string_append_printf(spec, ",%s=%s", buffer->is_constant ? "constant" : "variable", variable);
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

static void add_words(Export *export, const char *flag, const char *value)
{
    GString *escaped = g_string_new(value);
    g_string_replace(escaped, ",", g_str_equal(flag, "-D") ? "\\," : ",", 0);
    g_ptr_array_add(export->words, g_strdup(flag));
    g_ptr_array_add(export->words, g_string_free(escaped, false));
}

static void redefine(Export *export, const char *macro, const char *value, const char *usual)
{
    g_autofree char *definition = g_strconcat(macro, "=", value, NULL);
    if (g_str_equal(value, usual))
        return;
    add_words(export, "-U", macro);
    add_words(export, "-D", definition);
}

/* The unit's flags once they are sorted: with whole paths, and none that is only about the host. Run builds
 * for the device itself, so the code is told which architectures it was compiled for in the program. */
static bool choose_words(Export *export, const FpvSource *source, GError **error)
{
    char *const *given = source->nvcc_flags ? (char *const *)source->nvcc_flags : (char *[]){ NULL };
    const char *arch = export->binary->arch;
    g_auto(FpvNvccCode) code = { 0 };
    g_autoptr(FpvFlags) flags = fpv_flags_of_words(source, given, NULL, FPV_FOR_BUILD, error);
    g_autofree char *list = flags ? fpv_code_arch_list(given, arch, error) : NULL;
    if (!list || !fpv_code_choose(&code, given, arch, error))
        return false;
    for (unsigned i = 0; i < flags->preprocessor->len; i += 2)
        add_words(export, flags->preprocessor->pdata[i], flags->preprocessor->pdata[i + 1]);
    FPV_EACH(const char, flag, flags->compiler)
        g_ptr_array_add(export->words, g_strdup(flag));
    g_autofree char *usual = g_strdup_printf("%d0", export->binary->target);
    g_autofree char *own = g_strdup_printf("%d0", fpv_arch_number(code.ptx_arch));
    redefine(export, "__CUDA_ARCH__", own, usual);
    redefine(export, "__CUDA_ARCH_LIST__", list, usual);
    g_ptr_array_add(export->words, NULL);
    return true;
}

/* So a case that would not compile or link is refused now, and one that does is found in the cache. */
static bool compile_alone(Export *export, const FpvSource *unit, const FpvBinary *exact, GError **error)
{
    const FpvSource source = { unit->path, .nvcc_flags = (const char *const *)export->words->pdata,
                               .arch = export->binary->arch };
    export->alone =
        fpv_compile(&source, (const char *[]){ kernel_name(export->binary) }, 1, NULL, true, error);
    g_autoptr(FpvProgram) program =
        export->alone ? fpv_binary_exact_program(export->alone->exact, 0, NULL, error) : NULL;
    if (!program) {
        g_prefix_error(error, "run takes one file, and with %s alone, ", unit->path);
        return false;
    }
    g_autoptr(FpvProgram) whole = fpv_binary_exact_program(exact, 0, NULL, error);
    for (unsigned i = 0; whole && i < whole->variables->len; i++) {
        const FpvVariable *variable = &g_array_index(whole->variables, FpvVariable, i);
        const int buffer = fpv_job_find_variable(export->job, variable->name, variable->size_bytes);
        if (buffer >= 0 && !strchr(variable->name, '$') &&
            !own_variable(export, fpv_job_buffer(export->job, buffer)))
            return fpv_fail(error, FPV_ERROR_UNSUPPORTED, "run has no name for its variable %s",
                            fpv_job_buffer(export->job, buffer)->name);
    }
    return whole;
}

static void add_flags(Export *export, const FpvBuild *build)
{
    add_option(export, "--arch", export->binary->arch);
    for (char **word = (char **)export->words->pdata; *word; word++) {
        const bool is_ours = g_str_equal(*word, "-D") || g_str_equal(*word, "-I");
        const char *option = is_ours ? *word++ : "--nvcc-flag";
        add_option(export, option, *word);
    }
    g_autoptr(FpvBuild) standard = fpv_build_parse(build->name, NULL);
    g_autoptr(GString) text = g_string_append(g_string_new(build->name), standard ? "" : "=");
    for (char **flag = build->flags; !standard && *flag; flag++) {
        g_autofree char *word = fpv_shell_word(*flag);
        g_string_append_printf(text, "%s%s", flag == build->flags ? "" : " ", word);
    }
    add_option(export, "--build", text->str);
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

static bool describe(Export *export, const FpvSource *source, const FpvBinary *exact, const FpvBuild *build,
                     GError **error)
{
    if (source->embedded)
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED,
                        "it is a library's routine, whose source is in no file");
    FPV_EACH(const FpvBuffer, buffer, export->job->buffers)
        if (buffer->allotments)
            return fpv_fail(error, FPV_ERROR_UNSUPPORTED, "it shares what malloc gives with other launches");
    g_autofree char *path = g_canonicalize_filename(source->path, NULL),
                    *word = fpv_shell_word(g_strdelimit(path, "\r\n", '?'));
    g_string_printf(export->args, "# One launch of a program: fpverify run %s --args THIS_FILE\n", word);
    if (!choose_words(export, source, error) || !compile_alone(export, source, exact, error))
        return false;
    add_flags(export, build);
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
                              NULL,
                              g_ptr_array_new_with_free_func(g_free),
                              g_array_new(false, false, sizeof(ArrayFile)),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              g_string_new(NULL) };
    if (describe(&export, source, compiled->exact, build, error))
        return write_files(&export, folder, error);
    if (error)
        (*error)->code = FPV_ERROR_UNSUPPORTED;
    g_prefix_error(error, "the launch of %s cannot be written for run: ",
                   ((const FpvKernel *)export.binary->kernels->pdata[0])->name);
    return false;
}
