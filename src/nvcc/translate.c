#include "nvcc/translate.h"

#include "base/error.h"
#include "nvcc/includes.h"
#include "nvcc/preprocessed.h"
#include "nvcc/stubs.h"

#include <string.h>

/* nvcc compiles only the trailer. The user's file comes in through the preprocessor's -include. */
#define TRAILER_FILE "fpverify-trailer.cu"
#define OPTIONS_FILE "fpverify-options"
#define RULE_FILE "fpverify-includes"
#define STUB_FILE "fpverify-stubs.c"
#define PREPROCESSED_FILE "fpverify-trailer.cpp1.ii"

/* The record of includes, a failure or "", and then the fields of an FpvTranslation. */
#define ENTRY_TYPE "(" FPV_INCLUDES_TYPE "sayaybsaays)"

/* Builds are compiled at different times, and must not differ for it. */
#define FIXED_TIME                                                                                           \
    "-Wno-builtin-macro-redefined -D'__DATE__=\"Jan  1 1970\"' -D'__TIME__=\"00:00:00\"' "                   \
    "-D'__TIMESTAMP__=\"Thu Jan  1 00:00:00 1970\"'\n"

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
    const FpvSource *source = request->source;
    FpvCacheKey *key = fpv_nvcc_key(nvcc, request->without_library ? "bare ptx" ENTRY_TYPE : "ptx" ENTRY_TYPE,
                                    request->flags->compiler);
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
    return key;
}

static bool unpack(FpvTranslation *result, GVariant *entry, GError **error)
{
    g_autoptr(GVariant) ptx = NULL, includes = NULL;
    const char *failure;
    gboolean has_library;
    g_variant_get(entry, "(@" FPV_INCLUDES_TYPE "&s@ay^aybs^aays)", &includes, &failure, &ptx,
                  &result->toolkit_headers, &has_library, &result->code_digest, &result->kernel_names,
                  &result->stubs);
    result->ptx = g_variant_get_data_as_bytes(ptx);
    result->has_library = has_library;
    result->files_read = fpv_includes_files(includes);
    return !*failure || fpv_fail(error, FPV_ERROR_COMPILER, "%s", failure);
}

static bool write_files(const FpvWorkspace *workspace, const FpvTranslationRequest *request,
                        const char *source_path, GError **error)
{
    for (const FpvEmbeddedFile *file = request->source->embedded; file && file->name; file++)
        if (!fpv_workspace_write(workspace, file->name, file->text, -1, error))
            return false;
    g_autofree char *rule_path = fpv_workspace_path(workspace, RULE_FILE);
    g_autoptr(GString) options = g_string_new(FIXED_TIME);
    fpv_response_add(options, "-Wp,-v -MD -MT rule -MF", rule_path);
    /* nvcc includes it too, but only after these options. */
    fpv_response_add(options, "-include", "cuda_runtime.h");
    const GPtrArray *words = request->flags->preprocessor;
    for (unsigned i = 0; i < words->len; i += 2)
        fpv_response_add(options, words->pdata[i], words->pdata[i + 1]);
    fpv_response_add(options, "-include", source_path);
    return fpv_workspace_write(workspace, OPTIONS_FILE, options->str, options->len, error) &&
           fpv_workspace_write(workspace, TRAILER_FILE, request->trailer, -1, error);
}

/* Without PTX, *log is the message of the failure. */
static GBytes *run_nvcc(char **log, FpvNvcc *nvcc, const FpvWorkspace *workspace, const FpvFlags *flags,
                        bool has_library)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(arguments, g_strdup("-ptx"));
    g_ptr_array_add(arguments, g_strdup("--keep"));
    g_ptr_array_add(arguments, g_strconcat("--keep-dir=", workspace->path, NULL));
    /* Skips nvcc's trial run of ptxas, which fails where a path holds a quote. */
    g_ptr_array_add(arguments, g_strdup("-Xptxas=--version"));
    if (!has_library) {
        g_ptr_array_add(arguments, g_strdup("-Xcicc=-nvvmir-library,/dev/null"));
        /* With the stubs come two more files, which would land in the working directory. */
        g_ptr_array_add(arguments, g_strdup_printf("-Xcicc=--stub_file_name,%s/" STUB_FILE
                                                   ",--gen_c_file_name,%s/fpverify-host.c"
                                                   ",--gen_device_file_name,%s/fpverify-device.c",
                                                   workspace->path, workspace->path, workspace->path));
    }
    fpv_flags_add_arguments(arguments, flags);
    /* After the user's -Xcompiler, which is where nvcc puts -D and -I. */
    g_ptr_array_add(arguments, g_strdup_printf("-Xcompiler=@%s/" OPTIONS_FILE, workspace->path));
    g_autoptr(GError) failure = NULL;
    g_clear_pointer(log, g_free);
    GBytes *ptx = fpv_nvcc_run(nvcc, workspace, arguments, TRAILER_FILE, log, &failure);
    if (failure) {
        g_free(*log);
        *log = g_strdup(failure->message);
    }
    return ptx;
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

static bool source_is_unchanged(const FpvTranslationRequest *request)
{
    g_autoptr(GBytes) text = fpv_source_read(request->source, NULL);
    return text && g_bytes_equal(text, request->text);
}

/* A kernel's name that the compiler refuses is tried in other ways, so that failure is worth keeping too. */
static bool is_about_trailer(const char *failure)
{
    return strstr(failure, "\n" FPV_TRAILER_NAME "(1): error") != NULL;
}

static GVariant *compile(FpvNvcc *nvcc, const FpvTranslationRequest *request, FpvCacheKey *key,
                         GError **error)
{
    g_autoptr(FpvWorkspace) workspace = fpv_workspace_new(error);
    if (!workspace)
        return NULL;
    const FpvSource *source = request->source;
    g_autofree char *path =
        source->embedded ? fpv_workspace_path(workspace, source->path) : absolute_path(source->path);
    if (!write_files(workspace, request, path, error))
        return NULL;
    gint64 started_us = g_get_real_time();
    g_autofree char *log = NULL;
    bool has_library = !request->without_library;
    g_autoptr(GBytes) ptx = run_nvcc(&log, nvcc, workspace, request->flags, has_library);
    /* The option that leaves the library out is undocumented, so another nvcc may refuse it. */
    if (!ptx && !has_library && !is_about_trailer(log)) {
        has_library = true;
        ptx = run_nvcc(&log, nvcc, workspace, request->flags, has_library);
    }
    g_autoptr(GPtrArray) folders = fpv_includes_take_folders(&log);
    if (!ptx && !is_about_trailer(log))
        return fpv_fail_null(error, FPV_ERROR_COMPILER, "%s", log);
    g_autoptr(GPtrArray) files = read_includes(workspace, error);
    g_autoptr(GBytes) code = files ? fpv_workspace_read(workspace, PREPROCESSED_FILE, error) : NULL;
    if (!code)
        return NULL;
    g_autofree char *toolkit_headers = fpv_includes_toolkit(files);
    g_autofree char *digest = fpv_preprocessed_digest(code, workspace->path);
    g_auto(GStrv) names = fpv_preprocessed_kernel_names(code);
    g_autoptr(GBytes) stub_file = fpv_workspace_read(workspace, STUB_FILE, NULL);
    g_autofree char *stubs = stub_file ? fpv_stubs_keep_restricted(stub_file) : g_strdup("");
    g_autoptr(GBytes) tidied = ptx ? tidy_paths(ptx, workspace) : g_bytes_new("", 0);
    bool will_tell;
    const FpvIncludes includes = { files, folders, toolkit_headers, request->flags->preprocessor,
                                   started_us };
    GVariant *record = fpv_includes_record(&will_tell, &includes);
    GVariant *entry =
        g_variant_ref_sink(g_variant_new("(@" FPV_INCLUDES_TYPE "s@ay^aybs^aays)", record, ptx ? "" : log,
                                         g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, tidied, true),
                                         toolkit_headers, has_library, digest, names, stubs));
    if (will_tell && source_is_unchanged(request))
        fpv_cache_store(key, entry);
    return entry;
}

bool fpv_translate(FpvTranslation *result, FpvNvcc *nvcc, const FpvTranslationRequest *request,
                   GError **error)
{
    g_autoptr(FpvCacheKey) key = request_key(nvcc, request);
    g_autoptr(GVariant) stored = fpv_cache_load(key, ENTRY_TYPE);
    g_autoptr(GVariant) includes = stored ? g_variant_get_child_value(stored, 0) : NULL;
    if (includes && fpv_includes_unchanged(includes))
        return unpack(result, stored, error);
    g_autoptr(GVariant) made = compile(nvcc, request, key, error);
    return made && unpack(result, made, error);
}

void fpv_translation_clear(FpvTranslation *translation)
{
    g_clear_pointer(&translation->ptx, g_bytes_unref);
    g_clear_pointer(&translation->toolkit_headers, g_free);
    g_clear_pointer(&translation->code_digest, g_free);
    g_clear_pointer(&translation->stubs, g_free);
    g_clear_pointer(&translation->kernel_names, g_strfreev);
    g_clear_pointer(&translation->files_read, g_ptr_array_unref);
}
