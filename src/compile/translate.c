#include "compile/translate.h"

#include "base/error.h"
#include "compile/cache.h"
#include "compile/includes.h"

#include <string.h>

/* nvcc compiles only the trailer. The user's file comes in through the preprocessor's -include. */
#define TRAILER_FILE "fpverify-trailer.cu"
#define OPTIONS_FILE "fpverify-options"
#define RULE_FILE "fpverify-includes"
#define ENTRY_TYPE "(ayayb" FPV_INCLUDES_TYPE ")"

static char *absolute_path(const char *path)
{
    g_autofree char *here = g_get_current_dir();
    if (g_path_is_absolute(path))
        return g_strdup(path);
    /* With a link on the way, "a/../b" need not be "b". */
    return strstr(path, "/..") ? g_build_filename(here, path, NULL) : g_canonicalize_filename(path, here);
}

static FpvCacheKey *request_key(const FpvNvcc *nvcc, const FpvTranslationRequest *request)
{
    static const char *const variables[] = { "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH" };
    const FpvSource *source = request->source;
    FpvCacheKey *key = fpv_cache_key_new(request->without_library ? "bare ptx 1" : "ptx 1");
    fpv_cache_key_add(key, nvcc->identity);
    g_autofree char *path = source->embedded ? g_strdup(source->path) : absolute_path(source->path);
    fpv_cache_key_add(key, path);
    fpv_cache_key_add_bytes(key, request->text);
    for (const FpvEmbeddedFile *file = source->embedded; file && file->name; file++) {
        fpv_cache_key_add(key, file->name);
        fpv_cache_key_add(key, file->text);
    }
    fpv_cache_key_add(key, request->trailer);
    fpv_cache_key_add(key, request->flags->arch);
    fpv_cache_key_add_words(key, request->flags->preprocessor);
    fpv_cache_key_add_words(key, request->flags->compiler);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        fpv_cache_key_add(key, g_getenv(variables[i]));
    g_autofree char *here = g_get_current_dir();
    for (unsigned i = 0; i < request->flags->compiler->len; i++)
        if (strstr(request->flags->compiler->pdata[i], "compiler")) /* may hold a relative path */
            fpv_cache_key_add(key, here);
    return key;
}

static bool load(FpvTranslation *result, FpvCacheKey *key)
{
    g_autoptr(GVariant) entry = fpv_cache_load(key, ENTRY_TYPE);
    if (!entry)
        return false;
    g_autoptr(GVariant) ptx = NULL, includes = NULL;
    const char *toolkit_headers;
    gboolean has_library;
    g_variant_get(entry, "(@ay^&ayb@" FPV_INCLUDES_TYPE ")", &ptx, &toolkit_headers, &has_library, &includes);
    if (!fpv_includes_unchanged(includes))
        return false;
    *result = (FpvTranslation){ g_variant_get_data_as_bytes(ptx), g_strdup(toolkit_headers), has_library,
                                fpv_includes_files(includes) };
    return true;
}

static void store(FpvCacheKey *key, const FpvTranslation *translation, GVariant *includes)
{
    g_autoptr(GVariant) entry = g_variant_ref_sink(
        g_variant_new("(@ay^ayb@" FPV_INCLUDES_TYPE ")",
                      g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, translation->ptx, true),
                      translation->toolkit_headers, translation->has_library, includes));
    fpv_cache_store(key, entry);
}

/* In a response file, a backslash makes any character ordinary. */
static void add_option(GString *options, const char *name, const char *value)
{
    g_string_append_printf(options, "%s ", name);
    for (const char *c = value; *c; c++)
        g_string_append_c(g_string_append_c(options, '\\'), *c);
    g_string_append_c(options, '\n');
}

static bool write_files(const FpvWorkspace *workspace, const FpvTranslationRequest *request,
                        const char *source_path, GError **error)
{
    for (const FpvEmbeddedFile *file = request->source->embedded; file && file->name; file++)
        if (!fpv_workspace_write(workspace, file->name, file->text, -1, error))
            return false;
    g_autofree char *rule_path = fpv_workspace_path(workspace, RULE_FILE);
    g_autoptr(GString) options = g_string_new(NULL);
    add_option(options, "-MD -MT rule -MF", rule_path);
    /* nvcc includes it too, but only after these options. */
    add_option(options, "-include", "cuda_runtime.h");
    const GPtrArray *words = request->flags->preprocessor;
    for (unsigned i = 0; i < words->len; i += 2)
        add_option(options, words->pdata[i], words->pdata[i + 1]);
    add_option(options, "-include", source_path);
    return fpv_workspace_write(workspace, OPTIONS_FILE, options->str, options->len, error) &&
           fpv_workspace_write(workspace, TRAILER_FILE, request->trailer, -1, error);
}

static GBytes *run_nvcc(FpvNvcc *nvcc, const FpvWorkspace *workspace, const FpvFlags *flags, bool has_library,
                        GError **error)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(arguments, g_strdup("-ptx"));
    g_ptr_array_add(arguments, g_strdup_printf("-Xcompiler=@%s/" OPTIONS_FILE, workspace->path));
    /* Skips nvcc's trial run of ptxas, which fails where a path holds a quote. */
    g_ptr_array_add(arguments, g_strdup("-Xptxas=--version"));
    if (!has_library)
        g_ptr_array_add(arguments, g_strdup("-Xcicc=-nvvmir-library,/dev/null"));
    fpv_flags_add_arguments(arguments, flags);
    return fpv_nvcc_run(nvcc, workspace, arguments, TRAILER_FILE, NULL, error);
}

/* Gives embedded files their bare names, and writes the quotes in paths in a way that ptxas reads. */
static GBytes *tidy_paths(GBytes *ptx, const FpvWorkspace *workspace)
{
    GString *text = g_string_new_len(g_bytes_get_data(ptx, NULL), g_bytes_get_size(ptx));
    fpv_workspace_hide(workspace, text);
    g_string_replace(text, "\\\"", "\\042", 0);
    return g_string_free_to_bytes(text);
}

/* The files that nvcc read outside the workspace. */
static GPtrArray *read_includes(const FpvWorkspace *workspace, GError **error)
{
    g_autoptr(GBytes) rule = fpv_workspace_read(workspace, RULE_FILE, error);
    if (!rule)
        return NULL;
    GPtrArray *paths = fpv_includes_parse(g_bytes_get_data(rule, NULL));
    for (unsigned i = paths->len; i-- > 0;)
        if (g_str_has_prefix(paths->pdata[i], workspace->path))
            g_ptr_array_remove_index(paths, i);
    return paths;
}

static char *find_toolkit_headers(const GPtrArray *includes)
{
    for (unsigned i = 0; i < includes->len; i++)
        if (g_str_has_suffix(includes->pdata[i], "/cuda_runtime.h"))
            return g_path_get_dirname(includes->pdata[i]);
    return g_strdup("/usr/include");
}

static GPtrArray *search_folders(const FpvTranslationRequest *request, const char *source_path)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    if (!request->source->embedded)
        g_ptr_array_add(folders, g_path_get_dirname(source_path));
    const GPtrArray *words = request->flags->preprocessor;
    for (unsigned i = 0; i < words->len; i += 2)
        if (g_str_equal(words->pdata[i], "-I") || g_str_equal(words->pdata[i], "-isystem"))
            g_ptr_array_add(folders, g_strdup(words->pdata[i + 1]));
    return folders;
}

static bool source_is_unchanged(const FpvTranslationRequest *request)
{
    g_autoptr(GBytes) text = fpv_source_read(request->source, NULL);
    return text && g_bytes_equal(text, request->text);
}

static bool compile(FpvTranslation *result, FpvNvcc *nvcc, const FpvTranslationRequest *request,
                    FpvCacheKey *key, GError **error)
{
    g_autoptr(FpvWorkspace) workspace = fpv_workspace_new(error);
    if (!workspace)
        return false;
    const FpvSource *source = request->source;
    g_autofree char *path =
        source->embedded ? fpv_workspace_path(workspace, source->path) : absolute_path(source->path);
    if (!write_files(workspace, request, path, error))
        return false;
    gint64 started_us = g_get_real_time();
    /* The option that leaves the library out is undocumented, so another nvcc may refuse it. */
    g_autoptr(GBytes) ptx =
        request->without_library ? run_nvcc(nvcc, workspace, request->flags, false, NULL) : NULL;
    bool has_library = !ptx;
    if (!ptx)
        ptx = run_nvcc(nvcc, workspace, request->flags, true, error);
    g_autoptr(GPtrArray) includes = ptx ? read_includes(workspace, error) : NULL;
    if (!includes)
        return false;
    *result = (FpvTranslation){ tidy_paths(ptx, workspace), find_toolkit_headers(includes), has_library,
                                g_ptr_array_ref(includes) };
    g_autoptr(GPtrArray) folders = search_folders(request, path);
    g_autoptr(GVariant) record = fpv_includes_record(includes, folders, started_us);
    if (record && source_is_unchanged(request))
        store(key, result, record);
    return true;
}

bool fpv_translate(FpvTranslation *result, FpvNvcc *nvcc, const FpvTranslationRequest *request,
                   GError **error)
{
    g_autoptr(FpvCacheKey) key = request_key(nvcc, request);
    return load(result, key) || compile(result, nvcc, request, key, error);
}

void fpv_translation_clear(FpvTranslation *translation)
{
    g_clear_pointer(&translation->files_read, g_ptr_array_unref);
    g_clear_pointer(&translation->ptx, g_bytes_unref);
    g_clear_pointer(&translation->toolkit_headers, g_free);
}
