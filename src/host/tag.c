#include "host/tag.h"

#include "base/error.h"
#include "nvcc/flags.h"
#include "nvcc/headers.h"
#include "nvcc/includes.h"
#include "runtime/protocol.h"

#include <stdlib.h>
#include <string.h>

/* After its start, a tag is this in base 64: nvcc and its version, the source, FpvUnit's folder and words,
 * and each of the user's files with its digest. */
#define TAG_START FPV_TAG_PREFIX "1_"
#define TAG_TYPE "(aysayayaaya(ays))"
#define TAG_FILE "fpverify-tag"
#define OPTIONS_FILE "fpverify-options"
#define REBUILD "build it again, with 'fpverify build'"

enum { DIGEST_LENGTH = 16 };

/* The calls that CUDA 13 dropped, and their successors. */
static const char *const dropped_calls[][2] = {
    { "cudaThreadSynchronize", "cudaDeviceSynchronize" },
    { "cudaThreadExit", "cudaDeviceReset" },
    { "cudaThreadSetLimit", "cudaDeviceSetLimit" },
    { "cudaThreadGetLimit", "cudaDeviceGetLimit" },
    { "cudaThreadSetCacheConfig", "cudaDeviceSetCacheConfig" },
    { "cudaThreadGetCacheConfig", "cudaDeviceGetCacheConfig" },
};

static char *digest_of(const void *data, size_t size)
{
    char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, data, size);
    digest[DIGEST_LENGTH] = '\0';
    return digest;
}

/* NULL if there is no such file. The caller frees the text, and the digest. */
static char *read_file(char **text, const char *path)
{
    gsize size;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, text, &size, NULL)
               ? digest_of(*text, size)
               : NULL;
}

static char *mark_of(const char *tag)
{
    g_autofree char *digest = digest_of(tag, strlen(tag));
    return g_strconcat("fpv", digest, NULL);
}

/* Returns what the preprocessor read, in the host's pass and the device's. */
static GPtrArray *preprocess(GPtrArray **folders, FpvNvcc *nvcc, const FpvWorkspace *workspace,
                             const char *path, bool is_cuda, char *const *words, const FpvFlags *flags,
                             GError **error)
{
    g_autoptr(GString) options = g_string_new("-Wp,-v\n");
    if (is_cuda) /* nvcc includes it too, but only after these options */
        fpv_response_add(options, "-include", "cuda_runtime.h");
    for (unsigned i = 0; i < flags->preprocessor->len; i += 2)
        fpv_response_add(options, flags->preprocessor->pdata[i], flags->preprocessor->pdata[i + 1]);
    g_autoptr(GPtrArray) arguments =
        g_ptr_array_copy(flags->compiler, (GCopyFunc)(void (*)(void))g_strdup, NULL);
    g_autoptr(GArray) items = fpv_items_read(words);
    FPV_EACH_IN(const FpvItem, item, items)
        if (fpv_item_is(item, "-arch", "-gencode", "-code", NULL))
            fpv_item_append(arguments, item);
    g_ptr_array_add(arguments, g_strdup_printf("-Xcompiler=@%s/" OPTIONS_FILE, workspace->path));
    fpv_words_append(arguments, "-M", "-MT", "rule", path, is_cuda ? "-x=cu" : NULL, NULL);
    if (!fpv_workspace_write(workspace, OPTIONS_FILE, options->str, -1, error))
        return NULL;
    g_autofree char *log = NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) rule = fpv_nvcc_run(nvcc, workspace, arguments, NULL, &log, &failure);
    *folders = fpv_includes_take_folders(failure ? &failure->message : &log);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return rule ? fpv_includes_parse(g_bytes_get_data(rule, NULL)) : NULL;
}

/* A floating array for the tag. `is_called` goes by dropped_calls. */
static GVariant *read_users_files(bool is_called[], const GPtrArray *files, const char *source,
                                  const char *toolkit_headers)
{
    g_auto(GVariantBuilder) record = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ays)"));
    FPV_EACH(const char, file, files) {
        g_autofree char *path = fpv_absolute_path(file), *folder = g_path_get_dirname(path);
        const bool is_users = g_str_equal(path, source) || !fpv_is_header_folder(folder, toolkit_headers);
        g_autofree char *text = NULL, *digest = is_users ? read_file(&text, path) : NULL;
        if (!digest)
            continue;
        g_variant_builder_add(&record, "(^ays)", path, digest);
        for (size_t i = 0; i < G_N_ELEMENTS(dropped_calls); i++)
            is_called[i] |= strstr(text, dropped_calls[i][0]) != NULL;
    }
    return g_variant_builder_end(&record);
}

/* `defined` are more words of the unit's. */
static char *make_tag(const FpvNvcc *nvcc, const char *path, char *const *words, const GPtrArray *defined,
                      GVariant *files)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (char *const *word = words; *word; word++)
        g_ptr_array_add(all, *word);
    g_ptr_array_extend(all, (GPtrArray *)defined, NULL, NULL);
    g_autofree char *absolute = fpv_absolute_path(path);
    g_autofree char *folder = g_path_is_absolute(path) ? g_strdup("") : g_get_current_dir();
    g_autoptr(GVariant) value = g_variant_ref_sink(
        g_variant_new("(^ays^ay^ay@aay@a(ays))", nvcc->path, nvcc->version, absolute, folder,
                      g_variant_new_bytestring_array((const char *const *)all->pdata, all->len), files));
    g_autofree char *code = g_base64_encode(g_variant_get_data(value), g_variant_get_size(value));
    return g_strconcat(TAG_START, g_strdelimit(code, "=", '.'), NULL);
}

/* A tag may be too long for a command line. nvcc makes private names from the name of the source, so the mark
 * takes the place of that. */
static bool add_tagging_words(FpvFirstPass *pass, const FpvWorkspace *workspace, const FpvFlags *flags,
                              GError **error)
{
    g_autofree char *option = g_strconcat("--ident=", pass->tag, "\n", NULL), *mark = mark_of(pass->tag);
    g_ptr_array_add(pass->words, g_strdup_printf("-Xfatbin=--options-file,%s/" TAG_FILE, workspace->path));
    g_ptr_array_add(pass->words, g_strconcat("-Xcudafe=--orig_src_file_name,", mark, NULL));
    g_ptr_array_add(pass->words, g_strconcat("-Xcicc=--orig_src_file_name,", mark, NULL));
    if (flags->is_debug)
        fpv_words_append(pass->words, "-D__CUDACC_DEBUG__", NULL);
    return fpv_workspace_write(workspace, TAG_FILE, option, -1, error);
}

bool fpv_item_gives_tag(const FpvItem *item)
{
    return fpv_item_is(item, "-Xfatbin", NULL) && item->flag.value &&
           g_str_has_suffix(item->flag.value, TAG_FILE);
}

bool fpv_item_hides_tag(const FpvItem *item)
{
    return fpv_item_is(item, "-G", "-lineinfo", "-src-in-ptx", "--source-in-ptx", NULL);
}

static bool asks_for_host_lines(const FpvFlags *flags)
{
    FPV_EACH(const char, word, flags->compiler)
        if (g_regex_match_simple(
                "^--debug$|(^|^(-Xcompiler|--compiler-options)=(.*,)?)-g([123]|gdb.*|dwarf.*)?(,|$)", word,
                G_REGEX_RAW, 0))
            return true;
    return false;
}

FpvFirstPass *fpv_first_pass_new(FpvNvcc *nvcc, const FpvWorkspace *workspace, const char *path, bool is_cuda,
                                 char *const *words, GError **error)
{
    g_autofree char *absolute = fpv_absolute_path(path);
    const gint64 started_us = g_get_real_time();
    g_autoptr(FpvFlags) flags =
        fpv_flags_of_words(&(FpvSource){ .path = path }, words, NULL, FPV_FOR_BUILD, error);
    g_autofree char *archs = flags ? fpv_code_arch_list(words, FPV_DEFAULT_ARCH, error) : NULL;
    g_autoptr(GPtrArray) folders = NULL;
    g_autoptr(GPtrArray) files =
        archs ? preprocess(&folders, nvcc, workspace, absolute, is_cuda, words, flags, error) : NULL;
    if (!files)
        return NULL;
    g_autoptr(FpvFirstPass) pass = g_new0(FpvFirstPass, 1);
    pass->words = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *toolkit_headers = fpv_includes_toolkit(files);
    const FpvIncludes includes = { files, folders, toolkit_headers, flags->preprocessor, started_us };
    pass->includes = g_variant_ref_sink(fpv_includes_record(&pass->will_tell, &includes));
    bool is_called[G_N_ELEMENTS(dropped_calls)] = { 0 };
    g_autoptr(GVariant) users =
        g_variant_ref_sink(read_users_files(is_called, files, absolute, toolkit_headers));
    for (size_t i = 0; i < G_N_ELEMENTS(dropped_calls); i++)
        if (is_called[i] && strtol(nvcc->version, NULL, 10) >= 13)
            g_ptr_array_add(pass->words,
                            g_strdup_printf("-D%s=%s", dropped_calls[i][0], dropped_calls[i][1]));
    pass->tag = is_cuda ? make_tag(nvcc, path, words, pass->words, users) : NULL;
    /* From DWARF 5, the addr2line of binutils 2.40 gives templates and inline functions the wrong file. */
    fpv_words_append(pass->words,
                     asks_for_host_lines(flags) ? "-Xcompiler=-gdwarf-4" : "-Xcompiler=-gdwarf-4,-g1", NULL);
    return !is_cuda || add_tagging_words(pass, workspace, flags, error) ? g_steal_pointer(&pass) : NULL;
}

void fpv_first_pass_free(FpvFirstPass *pass)
{
    if (!pass)
        return;
    g_variant_unref(pass->includes);
    g_free(pass->tag);
    g_ptr_array_unref(pass->words);
    g_free(pass);
}

static GVariant *decode(const char *tag)
{
    if (!g_str_has_prefix(tag, TAG_START))
        return NULL;
    g_autofree char *code = g_strdelimit(g_strdup(tag + strlen(TAG_START)), ".", '=');
    gsize size;
    void *data = g_base64_decode(code, &size);
    g_autoptr(GVariant) value = g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE(TAG_TYPE), data, size, false, g_free, data));
    return g_variant_is_normal_form(value) ? g_steal_pointer(&value) : NULL;
}

static bool check_files(GVariantIter *files, GError **error)
{
    for (const char *path, *digest; g_variant_iter_next(files, "(^&ay&s)", &path, &digest);) {
        g_autofree char *text = NULL, *now = read_file(&text, path);
        if (!now)
            return fpv_fail(error, FPV_ERROR_INPUT,
                            "the program was built from %s, which is no longer there: " REBUILD, path);
        if (!g_str_equal(now, digest))
            return fpv_fail(error, FPV_ERROR_INPUT, "%s has changed since the program was built: " REBUILD,
                            path);
    }
    return true;
}

FpvTaggedUnit *fpv_tagged_unit_new(const char *tag, GError **error)
{
    g_autoptr(GVariant) value = decode(tag);
    if (!value)
        return fpv_fail_null(error, FPV_ERROR_INPUT,
                             "the program was built by another version of fpverify: clean it, and " REBUILD);
    g_autoptr(FpvTaggedUnit) tagged = g_new0(FpvTaggedUnit, 1);
    g_autofree char *path = NULL, *folder = NULL, *here = g_get_current_dir();
    g_autoptr(GVariantIter) files = NULL;
    g_variant_get(value, "(^ays^ay^ay^aaya(ays))", &tagged->nvcc, &tagged->version, &path, &folder,
                  &tagged->unit.source.nvcc_flags, &files);
    const bool is_below = g_str_has_prefix(path, here) && path[strlen(here)] == '/' && !strstr(path, "/..");
    tagged->unit.source.path = g_strdup(is_below ? path + strlen(here) + 1 : path);
    tagged->unit.folder = *folder ? g_steal_pointer(&folder) : NULL;
    tagged->mark = mark_of(tag);
    return check_files(files, error) ? g_steal_pointer(&tagged) : NULL;
}

void fpv_tagged_unit_free(FpvTaggedUnit *tagged)
{
    g_free((char *)tagged->unit.source.path);
    g_strfreev((char **)tagged->unit.source.nvcc_flags);
    g_free((char *)tagged->unit.folder);
    g_free(tagged->nvcc);
    g_free(tagged->version);
    g_free(tagged->mark);
    g_free(tagged);
}
