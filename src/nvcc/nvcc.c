#include "nvcc/nvcc.h"

#include "base/error.h"
#include "nvcc/includes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { OLDEST_MAJOR_VERSION = 12 };

/* The flags of the environment are in the arguments already, or were left out on purpose. What the host
 * compiler prints is read, so it must be in English. */
static char **child_environment(const FpvWorkspace *workspace)
{
    char **environment = g_environ_setenv(g_get_environ(), "TMPDIR", workspace->path, true);
    environment = g_environ_setenv(environment, "LANGUAGE", "en", true);
    environment = g_environ_unsetenv(environment, "NVCC_PREPEND_FLAGS");
    return g_environ_unsetenv(environment, "NVCC_APPEND_FLAGS");
}

/* Returns all that it printed. */
static char *spawn(FpvNvcc *nvcc, const FpvWorkspace *workspace, char **argv, GError **error)
{
    g_auto(GStrv) environment = child_environment(workspace);
    g_autofree char *printed = NULL, *complaints = NULL;
    g_autoptr(GError) cause = NULL;
    int status;
    g_atomic_int_inc(&nvcc->runs);
    if (!g_spawn_sync(NULL, argv, environment, G_SPAWN_DEFAULT, fpv_workspace_join, (void *)workspace,
                      &printed, &complaints, &status, &cause))
        return fpv_fail_null(error, FPV_ERROR_COMPILER, "cannot run nvcc: %s", cause->message);
    g_autoptr(GString) log = g_string_append(g_string_new(complaints), printed);
    fpv_workspace_hide(workspace, log);
    g_autofree char *text = g_utf8_make_valid(g_strchomp(log->str), -1);
    if (status == 0)
        return g_steal_pointer(&text);
    if (WIFSIGNALED(status))
        return fpv_fail_null(error, FPV_ERROR_COMPILER, "nvcc was stopped: %s",
                             g_strsignal(WTERMSIG(status)));
    return fpv_fail_null(error, FPV_ERROR_COMPILER, "nvcc failed%s%s", *text ? ":\n" : " without a message",
                         text);
}

GBytes *fpv_nvcc_run(FpvNvcc *nvcc, const FpvWorkspace *workspace, const GPtrArray *arguments,
                     const char *input, char **log, GError **error)
{
    g_autofree char *input_path = input ? fpv_workspace_path(workspace, input) : NULL;
    g_autofree char *output_path = fpv_workspace_path(workspace, "output");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, nvcc->path);
    for (unsigned i = 0; i < arguments->len; i++)
        g_strv_builder_add(builder, arguments->pdata[i]);
    g_strv_builder_add_many(builder, "-o", output_path, input_path, NULL);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autofree char *printed = spawn(nvcc, workspace, argv, error);
    if (!printed)
        return NULL;
    if (log)
        *log = g_steal_pointer(&printed);
    return fpv_workspace_read(workspace, "output", error);
}

static char *search(void)
{
    const char *chosen = g_getenv("FPVERIFY_NVCC");
    if (chosen && *chosen)
        return g_find_program_in_path(chosen);
    char *found = g_find_program_in_path("nvcc");
    const char *toolkits[] = { g_getenv("CUDA_HOME"), g_getenv("CUDA_PATH"), "/usr/local/cuda" };
    for (size_t i = 0; !found && i < G_N_ELEMENTS(toolkits); i++) {
        g_autofree char *path = toolkits[i] ? g_build_filename(toolkits[i], "bin", "nvcc", NULL) : NULL;
        found = path ? g_find_program_in_path(path) : NULL;
    }
    return found;
}

/* Stamps of the programs stand in for their versions, which would take a process to ask. */
static char *identify(const char *path)
{
    static const char *const parts[] = { "nvcc.profile", "ptxas", "../nvvm/bin/cicc",
                                         "../nvvm/libdevice/libdevice.10.bc" };
    g_autofree char *folder = g_path_get_dirname(path), *own_stamp = fpv_file_stamp(path);
    GString *identity = g_string_new(NULL);
    g_string_printf(identity, "%s %s", path, own_stamp);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *part = g_build_filename(folder, parts[i], NULL), *stamp = fpv_file_stamp(part);
        g_string_append_printf(identity, ", %s", stamp);
    }
    return g_string_free(identity, false);
}

/* Of a program, all that go by its name: the first may be a wrapper that calls the next. */
static void add_stamps(FpvCacheKey *key, const char *name)
{
    const char *search_path = g_getenv("PATH");
    g_autofree char *places = g_strconcat(":", strchr(name, '/') ? NULL : search_path, NULL);
    g_auto(GStrv) folders = g_strsplit(places, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        g_autofree char *inner = g_build_filename(path, "gcc", NULL); /* -ccbin may name its folder */
        g_autofree char *stamp = fpv_file_stamp(g_file_test(path, G_FILE_TEST_IS_DIR) ? inner : path);
        if (*stamp)
            fpv_cache_key_add(key, stamp);
    }
}

static void add_environment(FpvCacheKey *key)
{
    /* What nvcc's profile extends, and what host compilers and their usual wrappers read. */
    g_autoptr(GRegex) is_read =
        g_regex_new("^((NVCC|NVVM|CICC|PTXAS|OCG|CUDAFE|GCC|CCC|NIX)\\w*|(SYSTEM_)?INCLUDES|CPATH|"
                    "C(PLUS)?_INCLUDE_PATH|COMPILER_PATH)=",
                    G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) environment = g_get_environ();
    g_autoptr(GTree) sorted = g_tree_new((GCompareFunc)strcmp);
    for (char **setting = environment; *setting; setting++)
        if (g_regex_match(is_read, *setting, 0, NULL))
            g_tree_insert(sorted, *setting, NULL);
    for (GTreeNode *node = g_tree_node_first(sorted); node; node = g_tree_node_next(node))
        fpv_cache_key_add(key, g_tree_node_key(node));
}

FpvCacheKey *fpv_nvcc_key(const FpvNvcc *nvcc, const char *kind, const GPtrArray *arguments)
{
    FpvCacheKey *key = fpv_cache_key_new(kind);
    const char *host_compiler = g_getenv("NVCC_CCBIN");
    fpv_cache_key_add(key, nvcc->identity);
    add_environment(key);
    add_stamps(key, host_compiler && *host_compiler ? host_compiler : "gcc");
    add_stamps(key, "nvcc");
    fpv_cache_key_add_words(key, arguments);
    /* Any part of a flag may name a file: a host compiler, or the options of one of nvcc's tools. */
    for (unsigned i = 0; i < arguments->len; i++) {
        g_auto(GStrv) parts = g_strsplit_set(arguments->pdata[i], "=,@", -1);
        for (char **part = parts; *part; part++)
            if (**part && **part != '-')
                add_stamps(key, *part);
    }
    return key;
}

static char *ask(FpvNvcc *nvcc, const char *option, GError **error)
{
    g_autoptr(FpvCacheKey) key = fpv_cache_key_new(option);
    fpv_cache_key_add(key, nvcc->identity);
    g_autoptr(GVariant) entry = fpv_cache_load(key, "s");
    if (entry)
        return g_variant_dup_string(entry, NULL);
    g_autoptr(FpvWorkspace) workspace = fpv_workspace_new(error);
    char *text =
        workspace ? spawn(nvcc, workspace, (char *[]){ nvcc->path, (char *)option, NULL }, error) : NULL;
    if (text) {
        entry = g_variant_ref_sink(g_variant_new_string(text));
        fpv_cache_store(key, entry);
    }
    return text;
}

static bool read_version(FpvNvcc *nvcc, GError **error)
{
    g_autofree char *text = ask(nvcc, "--version", error);
    if (!text)
        return false;
    const char *version = strstr(text, ", V");
    if (!version)
        return fpv_fail(error, FPV_ERROR_COMPILER, "%s does not tell its version as nvcc does", nvcc->path);
    nvcc->version = g_strndup(version + 3, strspn(version + 3, "0123456789."));
    return strtol(nvcc->version, NULL, 10) >= OLDEST_MAJOR_VERSION ||
           fpv_fail(error, FPV_ERROR_COMPILER,
                    "%s is of CUDA %s, and the oldest that works is %d.0: name a later one in FPVERIFY_NVCC",
                    nvcc->path, nvcc->version, OLDEST_MAJOR_VERSION);
}

bool fpv_nvcc_lacks_target(int target)
{
    g_autoptr(FpvNvcc) nvcc = fpv_nvcc_find(NULL);
    g_autofree char *known = nvcc ? ask(nvcc, "--list-gpu-code", NULL) : NULL;
    g_autofree char *pattern = g_strdup_printf("\\bsm_%d\\b", target);
    return known && !g_regex_match_simple(pattern, known, 0, 0);
}

bool fpv_nvcc_has_option(FpvNvcc *nvcc, const char *option)
{
    g_autofree char *help = ask(nvcc, "--help", NULL);
    return help && strstr(help, option);
}

FpvNvcc *fpv_nvcc_find(GError **error)
{
    g_autofree char *path = search();
    if (!path)
        return fpv_fail_null(
            error, FPV_ERROR_COMPILER,
            "nvcc was not found: install the CUDA toolkit (no GPU is needed), and put nvcc on the PATH "
            "or name it in FPVERIFY_NVCC");
    return fpv_nvcc_at(path, error);
}

FpvNvcc *fpv_nvcc_at(const char *path, GError **error)
{
    g_autoptr(FpvNvcc) nvcc = g_new0(FpvNvcc, 1);
    /* nvcc looks for its toolkit beside the path that it was started by, so links to it are followed. A link
     * to another program, such as ccache, is kept: that program goes by its name. */
    g_autofree char *real = realpath(path, NULL);
    nvcc->path = g_strdup(real && g_str_has_suffix(real, "/nvcc") ? real : path);
    nvcc->identity = identify(nvcc->path);
    return read_version(nvcc, error) ? g_steal_pointer(&nvcc) : NULL;
}

void fpv_nvcc_free(FpvNvcc *nvcc)
{
    g_free(nvcc->path);
    g_free(nvcc->version);
    g_free(nvcc->identity);
    g_free(nvcc);
}
