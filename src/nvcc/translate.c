#include "nvcc/translate.h"

#include "base/error.h"
#include "nvcc/includes.h"
#include "nvcc/omissions.h"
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
#define ENTRY_TYPE "(" FPV_INCLUDES_TYPE "sayaybsaayss)"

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
    g_variant_get(entry, "(@" FPV_INCLUDES_TYPE "&s@ay^aybs^aayss)", &includes, &failure, &ptx,
                  &result->toolkit_headers, &has_library, &result->code_digest, &result->kernel_names,
                  &result->stubs, &result->left_out);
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

/* The runs of nvcc in one workspace, and what the last has left. */
typedef struct {
    FpvNvcc *nvcc;
    const FpvFlags *flags;
    FpvWorkspace *workspace;
    FpvOmissions *omissions;
    bool has_library, has_stand_ins;
    GBytes *ptx, *code;
    char *log; /* without PTX, the message of the failure */
    GPtrArray *folders, *files;
    char *toolkit_headers;
} Attempt;

static void attempt_clear(Attempt *attempt)
{
    g_clear_pointer(&attempt->omissions, fpv_omissions_free);
    g_clear_pointer(&attempt->workspace, fpv_workspace_free);
    g_clear_pointer(&attempt->folders, g_ptr_array_unref);
    g_clear_pointer(&attempt->files, g_ptr_array_unref);
    g_bytes_unref(attempt->ptx);
    g_bytes_unref(attempt->code);
    g_free(attempt->log);
    g_free(attempt->toolkit_headers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

static void run_nvcc(Attempt *attempt, const char *input)
{
    const FpvWorkspace *workspace = attempt->workspace;
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(arguments, g_strdup("-ptx"));
    g_ptr_array_add(arguments, g_strdup("--keep"));
    g_ptr_array_add(arguments, g_strconcat("--keep-dir=", workspace->path, NULL));
    /* Skips nvcc's trial run of ptxas, which fails where a path holds a quote. */
    g_ptr_array_add(arguments, g_strdup("-Xptxas=--version"));
    if (!attempt->has_library) {
        g_ptr_array_add(arguments, g_strdup("-Xcicc=-nvvmir-library,/dev/null"));
        /* With the stubs come two more files, which would land in the working directory. */
        g_ptr_array_add(arguments, g_strdup_printf("-Xcicc=--stub_file_name,%s/" STUB_FILE
                                                   ",--gen_c_file_name,%s/fpverify-host.c"
                                                   ",--gen_device_file_name,%s/fpverify-device.c",
                                                   workspace->path, workspace->path, workspace->path));
    }
    fpv_flags_add_arguments(arguments, attempt->flags);
    /* After the user's -Xcompiler, which is where nvcc puts -D and -I. */
    g_ptr_array_add(arguments, g_strdup_printf("-Xcompiler=@%s/" OPTIONS_FILE, workspace->path));
    if (attempt->has_stand_ins)
        g_ptr_array_add(arguments,
                        g_strdup_printf("-Xcompiler=-idirafter,%s/" FPV_STAND_IN_FOLDER, workspace->path));
    g_autoptr(GError) failure = NULL;
    g_clear_pointer(&attempt->log, g_free);
    attempt->ptx = fpv_nvcc_run(attempt->nvcc, workspace, arguments, input, &attempt->log, &failure);
    if (failure) {
        g_free(attempt->log);
        attempt->log = g_strdup(failure->message);
    }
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

static bool is_about_code(const char *failure)
{
    return g_regex_match_simple("\\(\\d+\\): error|:\\d+: fatal error: ", failure, G_REGEX_RAW, 0);
}

static void compile_source(Attempt *attempt)
{
    run_nvcc(attempt, TRAILER_FILE);
    while (!attempt->ptx && fpv_omit_header(attempt->omissions, attempt->log)) {
        attempt->has_stand_ins = true;
        run_nvcc(attempt, TRAILER_FILE);
    }
    /* The option that leaves the library out is undocumented, so another nvcc may refuse it. */
    if (!attempt->ptx && !attempt->has_library && !is_about_code(attempt->log)) {
        attempt->has_library = true;
        run_nvcc(attempt, TRAILER_FILE);
    }
    attempt->folders = fpv_includes_take_folders(&attempt->log);
    for (unsigned i = attempt->folders->len; i-- > 0;)
        if (g_str_has_suffix(attempt->folders->pdata[i], FPV_STAND_IN_FOLDER))
            g_ptr_array_remove_index(attempt->folders, i);
}

/* It succeeds with no PTX where the trailer is to blame. */
static bool compile_what_can_be(Attempt *attempt, GError **error)
{
    compile_source(attempt);
    g_autoptr(GError) unread = NULL;
    attempt->files = read_includes(attempt->workspace, &unread);
    attempt->code =
        attempt->files ? fpv_workspace_read(attempt->workspace, PREPROCESSED_FILE, &unread) : NULL;
    attempt->toolkit_headers = attempt->code ? fpv_includes_toolkit(attempt->files) : NULL;
    while (!attempt->ptx && attempt->code &&
           fpv_omit_code(attempt->omissions, attempt->code, attempt->toolkit_headers, attempt->log))
        run_nvcc(attempt, FPV_CUT_FILE);
    if (!attempt->ptx && !is_about_trailer(attempt->log)) {
        g_autofree char *failure = fpv_omissions_failure(attempt->omissions, attempt->log);
        return fpv_fail(error, FPV_ERROR_COMPILER, "%s", failure);
    }
    if (unread)
        g_propagate_error(error, g_steal_pointer(&unread));
    return attempt->code && fpv_omissions_check(attempt->omissions, attempt->files, attempt->code,
                                                attempt->ptx, attempt->toolkit_headers, error);
}

static GVariant *compile(FpvNvcc *nvcc, const FpvTranslationRequest *request, FpvCacheKey *key,
                         GError **error)
{
    g_auto(Attempt) attempt = { nvcc, request->flags, fpv_workspace_new(error),
                                .has_library = !request->without_library };
    const FpvWorkspace *workspace = attempt.workspace;
    if (!workspace)
        return NULL;
    attempt.omissions = fpv_omissions_new(workspace);
    const FpvSource *source = request->source;
    g_autofree char *path =
        source->embedded ? fpv_workspace_path(workspace, source->path) : absolute_path(source->path);
    if (!write_files(workspace, request, path, error))
        return NULL;
    gint64 started_us = g_get_real_time();
    if (!compile_what_can_be(&attempt, error))
        return NULL;
    g_autofree char *digest = fpv_preprocessed_digest(attempt.code, workspace->path);
    g_auto(GStrv) names = fpv_preprocessed_kernel_names(attempt.code);
    g_autoptr(GBytes) stub_file = fpv_workspace_read(workspace, STUB_FILE, NULL);
    g_autofree char *stubs = stub_file ? fpv_stubs_keep_restricted(stub_file) : g_strdup("");
    g_autofree char *left_out = fpv_omissions_note(attempt.omissions);
    g_autoptr(GBytes) tidied = attempt.ptx ? tidy_paths(attempt.ptx, workspace) : g_bytes_new("", 0);
    bool will_tell;
    const FpvIncludes includes = { attempt.files, attempt.folders, attempt.toolkit_headers,
                                   request->flags->preprocessor, started_us };
    GVariant *record = fpv_includes_record(&will_tell, &includes);
    GVariant *entry = g_variant_ref_sink(
        g_variant_new("(@" FPV_INCLUDES_TYPE "s@ay^aybs^aayss)", record, attempt.ptx ? "" : attempt.log,
                      g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, tidied, true),
                      attempt.toolkit_headers, attempt.has_library, digest, names, stubs, left_out));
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
    g_clear_pointer(&translation->left_out, g_free);
    g_clear_pointer(&translation->kernel_names, g_strfreev);
    g_clear_pointer(&translation->files_read, g_ptr_array_unref);
}
