#include "host/stand_in.h"

#include "host/toolkit.h"
#include "runtime/files.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

#define RUNTIME_PREFIX "libcudart.so."
#define DRIVER_SONAME "libcuda.so.1"

typedef struct {
    FpvNvcc *nvcc;
    FpvNeeds *needs;
    const FpvWorkspace *workspace;
    GString *preload;
} Maker;

static bool write_runtime_files(const FpvWorkspace *workspace, GError **error)
{
    for (const FpvEmbeddedFile *file = fpv_runtime_files; file->name; file++) {
        g_autofree char *path = fpv_workspace_path(workspace, file->name), *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0700);
        if (!fpv_workspace_write(workspace, file->name, file->text, -1, error))
            return false;
    }
    return true;
}

/* nvcc knows the toolkit's headers, and a C compiler. The options are words with no spaces of their own. */
static GBytes *compile(FpvNvcc *nvcc, const FpvWorkspace *workspace, const char *input, const char *options,
                       GError **error)
{
    g_auto(GStrv) words = g_strsplit(options, " ", -1);
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    for (char **word = words; *word; word++)
        g_ptr_array_add(arguments, *word);
    return fpv_nvcc_run(nvcc, workspace, arguments, input, NULL, error);
}

static char *table_of_errors(FpvNvcc *nvcc, const FpvWorkspace *workspace, GError **error)
{
    g_autoptr(GBytes) program =
        compile(nvcc, workspace, "runtime/print_errors.c", "-cudart=static -cudadevrt=none", error);
    g_autofree char *path = fpv_workspace_path(workspace, "output"), *table = NULL;
    g_autoptr(GError) cause = NULL;
    int status;
    if (!program)
        return NULL;
    if (!g_spawn_sync(NULL, (char *[]){ path, NULL }, NULL, 0, NULL, NULL, &table, NULL, &status, &cause) ||
        !g_spawn_check_wait_status(status, &cause))
        return fpv_fail_null(error, FPV_ERROR_COMPILER, "cannot list the toolkit's errors: %s",
                             cause->message);
    return g_steal_pointer(&table);
}

static GBytes *build_library(FpvNvcc *nvcc, const char *soname, const char *source, const char *versions,
                             GError **error)
{
    g_autoptr(FpvWorkspace) workspace = fpv_workspace_new(error);
    g_autofree char *errors = NULL;
    if (!workspace || !write_runtime_files(workspace, error) ||
        (g_str_has_prefix(soname, RUNTIME_PREFIX) && !(errors = table_of_errors(nvcc, workspace, error))))
        return NULL;
    g_autofree char *unit = g_strconcat(source, errors, NULL);
    g_autofree char *options = g_strdup_printf(
        "-shared -cudart=none -cudadevrt=none -D_GNU_SOURCE -I%s "
        "-Xcompiler=-std=gnu11,-fPIC,-ffp-contract=off,-w "
        "-Xlinker=-soname=%s,--version-script=%s/versions,-Bsymbolic-functions,-z,nodelete,-s",
        workspace->path, soname, workspace->path);
    if (!fpv_workspace_write(workspace, "unit.c", unit, -1, error) ||
        !fpv_workspace_write(workspace, "versions", versions, -1, error))
        return NULL;
    return compile(nvcc, workspace, "unit.c", options, error);
}

/* `versions` is a version script. */
static bool add_library(Maker *maker, const char *soname, const char *source, const char *versions,
                        GError **error)
{
    g_autoptr(GPtrArray) no_arguments = g_ptr_array_new();
    g_autoptr(FpvCacheKey) key = fpv_nvcc_key(maker->nvcc, "stand-in 1", no_arguments);
    fpv_cache_key_add(key, soname);
    fpv_cache_key_add(key, source);
    fpv_cache_key_add(key, versions);
    if (strstr(source, "#include"))
        for (const FpvEmbeddedFile *file = fpv_runtime_files; file->name; file++)
            fpv_cache_key_add(key, file->text);
    g_autoptr(GVariant) entry = fpv_cache_load(key, "ay");
    if (!entry) {
        g_autoptr(GBytes) built = build_library(maker->nvcc, soname, source, versions, error);
        if (!built) {
            g_prefix_error(error, "cannot build what stands in for %s: ", soname);
            return false;
        }
        entry = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, built, true));
        fpv_cache_store(key, entry);
    }
    g_autofree char *path = fpv_workspace_path(maker->workspace, soname);
    if (!fpv_workspace_write(maker->workspace, soname, g_variant_get_data(entry),
                             (gssize)g_variant_get_size(entry), error))
        return false;
    fpv_needs_meet(maker->needs, path);
    g_string_append_printf(maker->preload, "%s%s", maker->preload->len ? ":" : "", path);
    return true;
}

/* With our sources for it, if there are any. Else it only keeps the loader from the real one. */
static bool add_stand_in(Maker *maker, const char *soname, GTree *wanted_versions, GError **error)
{
    const char *name = soname + strlen("lib");
    g_autofree char *folder = g_strdup_printf("runtime/%.*s/", (int)strcspn(name, "."), name);
    g_autoptr(GString) source = g_string_new(NULL), versions = g_string_new(NULL);
    for (const FpvEmbeddedFile *file = fpv_runtime_files; file->name; file++)
        if (g_str_has_prefix(file->name, folder) && g_str_has_suffix(file->name, ".c"))
            g_string_append_printf(source, "#include \"%s\"\n", file->name);
    /* What neither list has stands in for a call of libc, which it can do only without a version. */
    g_string_printf(
        versions, "%s { global: cu*; __cu*; fpv_library_*; fpv_give_up; local: fpv_*; blas_*; };\n", soname);
    for (GTreeNode *node = wanted_versions ? g_tree_node_first(wanted_versions) : NULL; node;
         node = g_tree_node_next(node))
        if (!g_str_equal(g_tree_node_key(node), soname))
            g_string_append_printf(versions, "%s {};\n", (char *)g_tree_node_key(node));
    return add_library(maker, soname, source->str, versions->str, error);
}

static void add_stub(GString *source, const char *name, const char *owner)
{
    g_string_append_printf(source, "void %s(void) { fpv_give_up(\"%s%s%s%s is not served\"); }\n", name, name,
                           *owner ? ", of " : "", owner, *owner ? "," : "");
}

/* All that is left goes in the driver's stand-in. Any of CUDA's libraries that the host loads by itself, or
 * has linked into one that it does, looks there first, and so cannot work unseen. */
static bool add_stubs(Maker *maker, GError **error)
{
    static const char *const first_calls[] = { "cuInit", "cuDriverGetVersion", "cuGetProcAddress",
                                               "cuGetProcAddress_v2" };
    for (size_t i = 0; i < G_N_ELEMENTS(first_calls); i++)
        g_tree_insert(maker->needs->imports, g_strdup(first_calls[i]), g_strdup("the driver API"));
    g_autoptr(GString) source = g_string_new("void fpv_give_up(const char *format, ...);\n");
    for (GTreeNode *node = g_tree_node_first(maker->needs->imports); node; node = g_tree_node_next(node))
        add_stub(source, g_tree_node_key(node), g_tree_node_value(node));
    return add_library(maker, DRIVER_SONAME, source->str, "{ global: *; };\n", error);
}

char *fpv_stand_ins_make(FpvNeeds *needs, const char *name, const FpvWorkspace *workspace, GError **error)
{
    g_autoptr(FpvNvcc) nvcc = fpv_nvcc_find(error);
    if (!nvcc)
        return NULL;
    g_autoptr(GString) preload = g_string_new(NULL);
    Maker maker = { nvcc, needs, workspace, preload };
    g_autofree char *runtime = g_strdup_printf(RUNTIME_PREFIX "%ld", strtol(nvcc->version, NULL, 10));
    for (GTreeNode *library = g_tree_node_first(needs->libraries); library;
         library = g_tree_node_next(library)) {
        const char *soname = g_tree_node_key(library);
        if (g_str_has_prefix(soname, RUNTIME_PREFIX) && !g_str_equal(soname, runtime))
            return fpv_fail_null(
                error, FPV_ERROR_COMPILER,
                "%s was built with CUDA %s, and %s is of CUDA %s: name the nvcc that built it in "
                "FPVERIFY_NVCC",
                name, soname + strlen(RUNTIME_PREFIX), nvcc->path, nvcc->version);
    }
    /* A library that is loaded later may be linked with any call of the runtime. */
    g_autofree char *real_runtime = fpv_toolkit_library(nvcc, NULL, "cudart");
    if (real_runtime)
        fpv_needs_add_all(needs, real_runtime);
    if (!add_stand_in(&maker, runtime, NULL, error))
        return NULL;
    for (GTreeNode *library = g_tree_node_first(needs->libraries); library;
         library = g_tree_node_next(library)) {
        const char *soname = g_tree_node_key(library);
        if (!g_str_equal(soname, runtime) && !g_str_equal(soname, DRIVER_SONAME) &&
            !add_stand_in(&maker, soname, g_tree_node_value(library), error))
            return NULL;
    }
    return add_stubs(&maker, error) ? g_strdup(preload->str) : NULL;
}
