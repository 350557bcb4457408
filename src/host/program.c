/* `fpverify program`: from sources to a host, through the cache. */
#include "host/build.h"

#include "base/file.h"
#include "base/ledger.h"
#include "host/image.h"
#include "host/link.h"
#include "host/tag.h"
#include "nvcc/includes.h"

#include <string.h>
#include <sys/stat.h>

#define OBJECT_TYPE "(" FPV_INCLUDES_TYPE "ay)"
#define MACROS_FILE "fpverify-macros"

/* nvcc puts paths and macros between double quotes for a shell. */
#define NOT_IN_QUOTES "\"$`\\\n"
#define NOT_IN_LISTS "," NOT_IN_QUOTES

typedef struct {
    FpvNvcc *nvcc;
    const GArray *items; /* FpvItem: the flags, and then the files */
    char **unit_words;
    const FpvFlags *flags; /* of those */
    const GPtrArray *builds;
    const char *arch;
} Program;

typedef struct {
    const Program *program;
    const FpvItem *source;
    char *tag;       /* while it is compiled */
    GVariant *entry; /* of OBJECT_TYPE */
    GError *error;
} Object;

static void clear_object(void *data)
{
    Object *object = data;
    g_clear_pointer(&object->entry, g_variant_unref);
    g_clear_error(&object->error);
}

static bool check_path(const char *path, const char *refused, GError **error)
{
    g_autofree char *absolute = fpv_absolute_path(path);
    const char *bad = strpbrk(absolute, refused);
    return !bad ||
           fpv_fail(error, FPV_ERROR_INPUT, "nvcc cannot build a program with a path that holds %s: %s",
                    *bad == '\n' ? "a line break" : (char[]){ '\'', *bad, '\'', 0 }, absolute);
}

/* A macro that would not get through nvcc and its shell as it is goes to the host compiler in a file. Others
 * do not, since that also applies them to the code that nvcc generates. */
static GPtrArray *compile_arguments(const Program *program, bool is_cuda, const FpvWorkspace *workspace,
                                    GError **error)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) macros = g_string_new(NULL);
    g_autoptr(GArray) items = fpv_items_read(program->unit_words);
    FPV_EACH_IN(const FpvItem, item, items) {
        if (item->flag.kind == FPV_FLAG_MACRO && strpbrk(item->flag.value, NOT_IN_QUOTES)) {
            g_autoptr(GString) macro = g_string_new(item->flag.value);
            g_string_replace(macro, "\\,", ",", 0);
            fpv_response_add(macros, item->flag.short_name, macro->str);
        } else if (!fpv_item_hides_tag(item)) {
            fpv_item_append(arguments, item);
        }
    }
    if (macros->len)
        g_ptr_array_add(arguments, g_strdup_printf("-Xcompiler=@%s/" MACROS_FILE, workspace->path));
    /* The device code in this host never runs. */
    if (is_cuda && fpv_nvcc_has_option(program->nvcc, "--fdevice-syntax-only"))
        fpv_words_append(arguments, "--fdevice-syntax-only", NULL);
    fpv_words_append(arguments, "-c", is_cuda ? "-x=cu" : NULL, NULL);
    return fpv_workspace_write(workspace, MACROS_FILE, macros->str, -1, error) ? g_steal_pointer(&arguments)
                                                                               : NULL;
}

/* Only for the cache: whatever fails here will fail again when it is needed. */
static void *warm_device_code(void *data)
{
    const Object *object = data;
    fpv_image_free(fpv_image_new((const char *const[]){ object->tag, NULL }, object->program->builds,
                                 object->program->arch, NULL));
    return NULL;
}

static GVariant *compile_object(Object *object, FpvCacheKey *key, GError **error)
{
    const Program *program = object->program;
    const char *path = object->source->flag.name;
    const bool is_cuda = object->source->role == FPV_ITEM_CUDA;
    g_autoptr(FpvWorkspace) workspace = fpv_workspace_new(error);
    g_autoptr(FpvFirstPass) pass =
        workspace ? fpv_first_pass_new(program->nvcc, workspace, path, is_cuda, program->unit_words, error)
                  : NULL;
    g_autoptr(GPtrArray) arguments = pass ? compile_arguments(program, is_cuda, workspace, error) : NULL;
    if (!arguments)
        return NULL;
    object->tag = pass->tag;
    GThread *warming =
        is_cuda && program->builds && !program->flags->is_relocatable && g_get_num_processors() > 1
            ? g_thread_new("warm", warm_device_code, object)
            : NULL;
    FPV_EACH(const char, word, pass->words)
        fpv_words_append(arguments, word, NULL);
    fpv_words_append(arguments, path, NULL);
    g_autoptr(GBytes) bytes = fpv_nvcc_run(program->nvcc, workspace, arguments, NULL, NULL, error);
    if (warming)
        g_thread_join(warming);
    if (!bytes)
        return NULL;
    GVariant *entry =
        g_variant_ref_sink(g_variant_new("(@" FPV_INCLUDES_TYPE "@ay)", pass->includes,
                                         g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, true)));
    if (pass->will_tell && fpv_includes_unchanged(pass->includes))
        fpv_cache_store(key, entry);
    return entry;
}

static void make_object(void *data, G_GNUC_UNUSED void *context)
{
    Object *object = data;
    const Program *program = object->program;
    g_autoptr(FpvCacheKey) key =
        fpv_nvcc_key(program->nvcc, "host object 2 " PACKAGE_VERSION, program->flags->compiler);
    for (char **word = program->unit_words; *word; word++)
        fpv_cache_key_add(key, *word);
    g_autofree char *here = g_get_current_dir();
    fpv_cache_key_add(key, here);
    fpv_cache_key_add(key, object->source->flag.name);
    fpv_cache_key_add(key, object->source->role == FPV_ITEM_CUDA ? "cuda" : "");
    g_autoptr(GVariant) stored = fpv_cache_load(key, OBJECT_TYPE);
    g_autoptr(GVariant) includes = stored ? g_variant_get_child_value(stored, 0) : NULL;
    object->entry = includes && fpv_includes_unchanged(includes)
                        ? g_steal_pointer(&stored)
                        : compile_object(object, key, &object->error);
}

/* Returns an Object for each source. */
static GArray *make_objects(const Program *program, GError **error)
{
    g_autoptr(GArray) objects = g_array_new(false, false, sizeof(Object));
    g_array_set_clear_func(objects, clear_object);
    FPV_EACH_IN(const FpvItem, item, program->items)
        if (item->role == FPV_ITEM_CUDA || item->role == FPV_ITEM_SOURCE)
            g_array_append_val(objects, ((Object){ program, .source = item }));
    GThreadPool *pool =
        g_thread_pool_new(make_object, NULL, (int)CLAMP(objects->len, 1, g_get_num_processors()), true, NULL);
    FPV_EACH_IN(Object, object, objects)
        g_thread_pool_push(pool, object, NULL);
    g_thread_pool_free(pool, false, true);
    FPV_EACH_IN(Object, object, objects) {
        if (object->error) {
            g_propagate_error(error, g_steal_pointer(&object->error));
            return NULL;
        }
        g_autoptr(GVariant) includes = g_variant_get_child_value(object->entry, 0);
        g_autoptr(GPtrArray) files = fpv_includes_files(includes);
        FPV_EACH(const char, path, files)
            fpv_ledger_add_input(path, NULL);
    }
    return g_steal_pointer(&objects);
}

static bool check_items(const GArray *items, GError **error)
{
    FPV_EACH_IN(const FpvItem, item, items) {
        const bool is_file = item->role <= FPV_ITEM_OBJECT;
        if (is_file && !g_file_test(item->flag.name, G_FILE_TEST_IS_REGULAR))
            return fpv_fail(error, FPV_ERROR_INPUT, "%s: %s", item->flag.name,
                            g_file_test(item->flag.name, G_FILE_TEST_EXISTS) ? "not an ordinary file"
                                                                             : "No such file or directory");
        if (is_file && !check_path(item->flag.name, NOT_IN_QUOTES, error))
            return false;
        g_auto(GStrv) paths = fpv_item_is(item, "-I", "-isystem", "-include", "-L", NULL) && item->flag.value
                                  ? fpv_split_paths(item->flag.value)
                                  : NULL;
        for (char **path = paths; path && *path; path++)
            if (!check_path(*path, NOT_IN_LISTS, error))
                return false;
    }
    return true;
}

/* The flags, and then the files. */
static char **program_words(const char *const *files, const FpvSource *options, const char *arch,
                            GError **error)
{
    g_autoptr(GPtrArray) options_files = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) flags = fpv_source_words(options, options_files, error);
    if (!flags)
        return NULL;
    FPV_EACH(const char, path, options_files)
        fpv_ledger_add_input(path, NULL);
    g_auto(GStrv) targeted = fpv_words_for_device(flags, arch);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)targeted);
    for (const char *const *file = files; *file; file++) {
        g_autofree char *name = g_strconcat(**file == '-' ? "./" : "", *file, NULL);
        g_strv_builder_add(words, name);
    }
    g_auto(GStrv) all = g_strv_builder_end(words);
    g_autoptr(GArray) items = fpv_items_read(all);
    FPV_EACH_IN(const FpvItem, item, items)
        if (item->end > all + g_strv_length(targeted) &&
            (item->role > FPV_ITEM_OBJECT || g_str_has_suffix(*item->start, ".ptx")))
            return item->start < all + g_strv_length(targeted)
                       ? fpv_fail_null(error, FPV_ERROR_INPUT, "the nvcc flag %s needs a value", *item->start)
                       : fpv_fail_null(error, FPV_ERROR_INPUT,
                                       "%s is not a .cu, .cpp, .c, .o, .a or .so file. The program's own "
                                       "arguments come after --",
                                       *item->start);
    return check_items(items, error) ? g_steal_pointer(&all) : NULL;
}

static GBytes *link_objects(const Program *program, const GArray *objects, GError **error)
{
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    FPV_EACH_IN(const Object, object, objects) {
        g_autoptr(GVariant) bytes = g_variant_get_child_value(object->entry, 1);
        g_ptr_array_add(contents, g_variant_get_data_as_bytes(bytes));
    }
    return fpv_link_host(program->nvcc, program->items, program->flags, contents, error);
}

/* Under the name of the first file, since programs print their own. */
static char *write_executable(const FpvWorkspace *workspace, const char *file, GBytes *executable,
                              GError **error)
{
    g_autofree char *name = g_path_get_basename(file);
    char *dot = strrchr(name, '.');
    if (dot && dot > name + strspn(name, "."))
        *dot = '\0';
    if (!fpv_workspace_write(workspace, name, g_bytes_get_data(executable, NULL),
                             (gssize)g_bytes_get_size(executable), error))
        return NULL;
    char *path = fpv_workspace_path(workspace, name);
    chmod(path, 0700);
    return path;
}

char *fpv_host_build(const char *const *files, const FpvSource *options, const GPtrArray *builds,
                     const FpvWorkspace *workspace, GError **error)
{
    g_autofree char *arch = fpv_choose_arch(options, (char *[]){ NULL }, (char *[]){ NULL }, error);
    g_auto(GStrv) words = arch ? program_words(files, options, arch, error) : NULL;
    g_auto(FpvNvccCode) code = { 0 };
    if (!words)
        return NULL;
    if (!fpv_code_choose(&code, words, arch, error)) {
        g_prefix_error(error, "%s: ", files[0]);
        return NULL;
    }
    g_autoptr(GArray) items = fpv_items_read(words);
    g_auto(GStrv) unit_words = fpv_items_unit_words(items, false);
    g_autoptr(FpvFlags) flags = fpv_flags_of_words(options, unit_words, NULL, FPV_FOR_BUILD, error);
    g_autoptr(FpvNvcc) nvcc = flags ? fpv_nvcc_find(error) : NULL;
    const Program program = { nvcc, items, unit_words, flags, builds, arch };
    g_autoptr(GArray) objects = nvcc ? make_objects(&program, error) : NULL;
    g_autoptr(GBytes) executable = objects ? link_objects(&program, objects, error) : NULL;
    return executable ? write_executable(workspace, files[0], executable, error) : NULL;
}
