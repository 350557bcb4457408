#include "host/link.h"

#include "base/each.h"
#include "base/file.h"
#include "base/ledger.h"
#include "host/toolkit.h"
#include "nvcc/includes.h"

#include <stdlib.h>
#include <string.h>

/* How the names of a library's functions begin, and what the library is called. */
static const char *const libraries[][2] = {
    { "cublasLt", "cublasLt" }, { "cublas", "cublas" },     { "curand", "curand" }, { "cufft", "cufft" },
    { "cusparse", "cusparse" }, { "cusolver", "cusolver" }, { "cudnn", "cudnn" },   { "nccl", "nccl" },
    { "nvrtc", "nvrtc" },       { "cu", "cuda" },
};

/* The first that the linker misses a function of and that is not among `names`, or NULL. */
static const char *missing_library(const char *message, GPtrArray *names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        g_autofree char *pattern =
            g_strdup_printf("undefined (reference to|symbol:) .?%s[A-Z]", libraries[i][0]);
        if (!g_ptr_array_find_with_equal_func(names, libraries[i][1], g_str_equal, NULL) &&
            g_regex_match_simple(pattern, message, G_REGEX_RAW, 0))
            return libraries[i][1];
    }
    return NULL;
}

static void add_hint(GError **error, const char *message)
{
    if (g_regex_match_simple("undefined (reference to|symbol:) .?main\\b", message, G_REGEX_RAW, 0))
        g_prefix_error(error, "no file has a main function: name that one too, or check one kernel with "
                              "'fpverify run'. As it is, ");
    else if (g_regex_match_simple("undefined (reference to|symbol:) .?(GOMP|omp)_", message, G_REGEX_RAW, 0))
        g_prefix_error(error, "the program needs --nvcc-flag -Xcompiler=-fopenmp, without which ");
}

/* The names in -la,b or -l a, or the folders in -L. */
static void add_values(GPtrArray *values, const FpvItem *item, const char *flag)
{
    const char *list =
        fpv_item_is(item, flag, NULL) ? item->flag.value
        : item->role == FPV_ITEM_LINK && !item->flag.short_name && g_str_has_prefix(item->flag.name, flag)
            ? item->flag.name + strlen(flag)
            : NULL;
    g_auto(GStrv) parts = list ? fpv_split_paths(list) : NULL;
    for (char **part = parts; part && *part; part++)
        fpv_words_append(values, *part, NULL);
}

static void add_stamp(FpvCacheKey *key, const char *path)
{
    g_autofree char *stamp = fpv_file_stamp(path);
    fpv_cache_key_add(key, stamp);
}

/* Whatever the linker may find for those names, outside the system's folders. */
static void add_library_stamps(FpvCacheKey *key, const GPtrArray *names, GPtrArray *folders)
{
    const char *searched = g_getenv("LIBRARY_PATH");
    g_auto(GStrv) more = g_strsplit(searched ? searched : "", ":", -1);
    for (char **folder = more; *folder; folder++)
        fpv_words_append(folders, *folder, NULL);
    FPV_EACH(const char, folder, folders)
        FPV_EACH(const char, name, names) {
            g_autofree char *archive = g_strdup_printf("%s/lib%s.a", folder, name);
            g_autofree char *shared = *name == ':' ? g_build_filename(folder, name + 1, NULL)
                                                   : g_strdup_printf("%s/lib%s.so", folder, name);
            add_stamp(key, archive);
            add_stamp(key, shared);
        }
}

/* All but the objects of sources. `names` gets the libraries. */
static GPtrArray *link_arguments(GPtrArray *names, const FpvNvcc *nvcc, const GArray *items,
                                 const FpvFlags *flags, GError **error)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(const char, word, flags->compiler)
        fpv_words_append(arguments, word, NULL);
    bool may_be_relocatable = flags->is_relocatable;
    FPV_EACH_IN(const FpvItem, item, items) {
        const bool is_runtime = fpv_item_is(item, "-cudart", "-lcudart_static", "-shared", "--shared", NULL);
        may_be_relocatable |= item->role == FPV_ITEM_OBJECT || fpv_item_is(item, "-L", NULL);
        if (item->role == FPV_ITEM_OBJECT) {
            g_ptr_array_add(arguments, fpv_absolute_path(item->flag.name));
            fpv_ledger_add_input(item->flag.name, NULL);
        } else if ((item->role == FPV_ITEM_LINK && !is_runtime) ||
                   fpv_item_is(item, "-arch", "-gencode", "-code", NULL)) {
            fpv_item_append(arguments, item);
            add_values(names, item, "-l");
        }
    }
    fpv_words_append(arguments, "-cudart=shared", may_be_relocatable ? NULL : "--no-device-link", NULL);
    fpv_words_append(names, "cudart", NULL);
    FPV_EACH(const char, name, names)
        if (!fpv_toolkit_offer_library(arguments, nvcc, name, error))
            return NULL;
    return g_steal_pointer(&arguments);
}

/* The host runs over our cuBLAS, so where the toolkit has only its headers, the linker needs no more than the
 * names. Any word of that look in the objects is taken for one. */
static bool offer_cublas_names(GPtrArray *arguments, FpvNvcc *nvcc, const FpvWorkspace *workspace,
                               GError **error)
{
    g_autoptr(GRegex) regex = g_regex_new("cublas[A-Z]\\w*(?=\\x00)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) source = g_string_new(NULL);
    FPV_EACH(const char, word, arguments) {
        g_autoptr(GBytes) object = *word == '/' ? fpv_file_peek(word) : NULL;
        g_autoptr(GMatchInfo) match = NULL;
        for (bool found = object && g_bytes_get_size(object) &&
                          g_regex_match_full(regex, g_bytes_get_data(object, NULL),
                                             (gssize)g_bytes_get_size(object), 0, 0, &match, NULL);
             found; found = g_match_info_next(match, NULL)) {
            g_autofree char *name = g_match_info_fetch(match, 0);
            if (g_hash_table_add(seen, g_strdup(name)))
                g_string_append_printf(source, "void %s(void) {}\n", name);
        }
    }
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    fpv_words_append(words, "-shared", "-Xcompiler=-fPIC", "-cudart=none", "-cudadevrt=none",
                     "--no-device-link", NULL);
    g_ptr_array_add(words,
                    g_strdup_printf("-Xlinker=-soname,libcublas.so.%ld", strtol(nvcc->version, NULL, 10)));
    g_autoptr(GBytes) library = fpv_workspace_write(workspace, "names.c", source->str, -1, error)
                                    ? fpv_nvcc_run(nvcc, workspace, words, "names.c", NULL, error)
                                    : NULL;
    fpv_words_append(arguments, "-L", workspace->path, NULL);
    return library && fpv_workspace_write(workspace, "libcublas.so", g_bytes_get_data(library, NULL),
                                          (gssize)g_bytes_get_size(library), error);
}

static GBytes *run_linker(FpvNvcc *nvcc, GPtrArray *given, const GPtrArray *objects, GPtrArray *names,
                          GError **error)
{
    g_autofree char *cublas = fpv_toolkit_library(nvcc, NULL, "cublas");
    const bool lacks_cublas = !cublas && g_ptr_array_find_with_equal_func(names, "cublas", g_str_equal, NULL);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(const char, word, given)
        fpv_words_append(arguments, word, NULL);
    g_autoptr(FpvWorkspace) workspace = fpv_workspace_new(error);
    for (unsigned i = 0; workspace && i < objects->len; i++) {
        g_autofree char *name = g_strdup_printf("unit%u.o", i + 1);
        if (!fpv_workspace_write(workspace, name, g_bytes_get_data(objects->pdata[i], NULL),
                                 (gssize)g_bytes_get_size(objects->pdata[i]), error))
            return NULL;
        g_ptr_array_insert(arguments, (int)i, fpv_workspace_path(workspace, name));
    }
    if (!workspace || (lacks_cublas && !offer_cublas_names(arguments, nvcc, workspace, error)))
        return NULL;
    return fpv_nvcc_run(nvcc, workspace, arguments, NULL, NULL, error);
}

/* A library of the toolkit need not be named: the linker tells which it misses. */
static GBytes *link_with_libraries(FpvNvcc *nvcc, GPtrArray *arguments, const GPtrArray *objects,
                                   GPtrArray *names, GError **error)
{
    g_autoptr(GError) failure = NULL;
    GBytes *executable = run_linker(nvcc, arguments, objects, names, &failure);
    if (executable)
        return executable;
    const char *missing = missing_library(failure->message, names);
    if (!missing) {
        add_hint(&failure, failure->message);
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    fpv_words_append(names, missing, NULL);
    g_ptr_array_add(arguments, g_strconcat("-l", missing, NULL));
    return fpv_toolkit_offer_library(arguments, nvcc, missing, error)
               ? link_with_libraries(nvcc, arguments, objects, names, error)
               : NULL;
}

GBytes *fpv_link_host(FpvNvcc *nvcc, const GArray *items, const FpvFlags *flags, const GPtrArray *objects,
                      GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) arguments = link_arguments(names, nvcc, items, flags, error);
    if (!arguments)
        return NULL;
    g_autoptr(FpvCacheKey) key = fpv_nvcc_key(nvcc, "host", arguments); /* with the stamps of files */
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH_IN(const FpvItem, item, items)
        add_values(folders, item, "-L");
    add_library_stamps(key, names, folders);
    FPV_EACH(GBytes, object, objects)
        fpv_cache_key_add_bytes(key, object);
    g_autoptr(GVariant) entry = fpv_cache_load(key, "ay");
    if (entry)
        return g_variant_get_data_as_bytes(entry);
    GBytes *executable = link_with_libraries(nvcc, arguments, objects, names, error);
    if (executable) {
        entry = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, executable, true));
        fpv_cache_store(key, entry);
    }
    return executable;
}
