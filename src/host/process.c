#include "host/process.h"

#include "host/locate.h"
#include "host/stand_in.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define HOW_TO_BUILD "build it again from clean with `fpverify build -- make`, or whatever command builds it"

/* Out of the way of those that a program chooses for itself. */
enum { SOCKET_DESCRIPTOR = 198, MEMORY_DESCRIPTOR = 199 };

struct FpvHost {
    char *path;   /* absolute */
    char **words; /* as they were given */
    char *folder;
    FpvWorkspace *workspace;
    char *preload;
    GHashTable *paths;  /* by FpvCaller.file */
    GHashTable *places; /* GBytes of callers -> FpvPlace: each takes a process to find */
};

static char *find_executable(const char *name, const char *folder, GError **error)
{
    if (folder && !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return fpv_fail_null(error, FPV_ERROR_INPUT, "there is no folder %s to run %s in", folder, name);
    g_autofree char *base = g_canonicalize_filename(folder ? folder : ".", NULL);
    g_autofree char *path = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(base, name, NULL);
    if (!strchr(name, '/')) {
        char *found = *name ? g_find_program_in_path(name) : NULL;
        if (!found && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return fpv_fail_null(error, FPV_ERROR_INPUT,
                                 "%s is not on the PATH: for the one here, write ./%s", name, name);
        return found ? found
                     : fpv_fail_null(error, FPV_ERROR_INPUT, "there is no program '%s' on the PATH", name);
    }
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s: there is no such file", name);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || access(path, R_OK | X_OK) != 0)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s is not a file that can be read and run%s", name,
                             g_str_has_suffix(name, ".cu") ? ": give sources to `fpverify program`" : "");
    return g_steal_pointer(&path);
}

static bool check_needs(const FpvNeeds *needs, const char *path, const char *name, GError **error)
{
    const char *bypassing = needs->with_static_runtime;
    if (bypassing)
        return fpv_fail(
            error, FPV_ERROR_INPUT,
            "%s has CUDA's static runtime linked in, so its calls would not come to fpverify: " HOW_TO_BUILD,
            g_str_equal(bypassing, path) ? name : bypassing);
    if (!g_tree_nnodes(needs->libraries))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "%s has no CUDA in it: neither it nor a library that it is linked with calls CUDA's "
                        "runtime. Name the executable that does, not one that starts it. One that loads its "
                        "CUDA code with dlopen must itself be linked with -Wl,--no-as-needed -lcudart",
                        name);
    /* A fatbin says less: nvcc links an empty one into any program. */
    if (g_tree_lookup(needs->imports, "__cudaRegisterFunction") && !needs->has_tag)
        return fpv_fail(
            error, FPV_ERROR_INPUT,
            "%s does not tell how its kernels were compiled, since fpverify did not build it: " HOW_TO_BUILD,
            name);
    return true;
}

FpvHost *fpv_host_new(const char *const *words, const char *folder, GError **error)
{
    g_autoptr(FpvHost) host = g_new0(FpvHost, 1);
    host->words = g_strdupv((char **)words);
    host->folder = g_strdup(folder);
    host->places = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    host->paths = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!(host->path = find_executable(words[0], folder, error)))
        return NULL;
    fpv_host_name_file(host, 0, host->path);
    g_autoptr(FpvNeeds) needs = fpv_needs_new(host->path, words[0], folder, error);
    if (!needs || !check_needs(needs, host->path, words[0], error) ||
        !(host->workspace = fpv_workspace_new(error)))
        return NULL;
    host->preload = fpv_stand_ins_make(needs, words[0], host->workspace, error);
    return host->preload ? g_steal_pointer(&host) : NULL;
}

void fpv_host_free(FpvHost *host)
{
    g_clear_pointer(&host->workspace, fpv_workspace_free);
    g_free(host->path);
    g_strfreev(host->words);
    g_free(host->folder);
    g_free(host->preload);
    g_hash_table_unref(host->paths);
    g_hash_table_unref(host->places);
    g_free(host);
}

static char **add_to_setting(char **environment, const char *name, const char *first)
{
    g_autofree char *value = g_strjoin(":", first, g_environ_getenv(environment, name), NULL);
    return g_environ_setenv(environment, name, value, true);
}

static char **environment_of(const FpvHost *host)
{
    g_autofree char *channel = g_strdup_printf("%d,%d", SOCKET_DESCRIPTOR, MEMORY_DESCRIPTOR);
    char **environment = g_environ_setenv(g_get_environ(), FPV_CHANNEL_VARIABLE, channel, true);
    if (g_getenv("LD_PRELOAD"))
        environment = g_environ_setenv(environment, FPV_PRELOAD_VARIABLE, g_getenv("LD_PRELOAD"), true);
    /* A host that was built with ASan would refuse to come after our libraries. */
    environment = add_to_setting(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return add_to_setting(environment, "LD_PRELOAD", host->preload);
}

static void tie_to_parent(void *parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != GPOINTER_TO_INT(parent))
        raise(SIGKILL);
}

GPid fpv_host_start(const FpvHost *host, FpvHostDescriptors descriptors, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, host->path);
    g_strv_builder_addv(builder, (const char **)host->words);
    g_auto(GStrv) argv = g_strv_builder_end(builder), environment = environment_of(host);
    const int ours[] = { descriptors.socket, descriptors.memory },
              its[] = { SOCKET_DESCRIPTOR, MEMORY_DESCRIPTOR };
    const GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_FILE_AND_ARGV_ZERO |
                              (descriptors.input < 0 ? G_SPAWN_CHILD_INHERITS_STDIN : 0);
    g_autoptr(GError) cause = NULL;
    GPid process = 0;
    if (!g_spawn_async_with_pipes_and_fds(
            host->folder, (const char *const *)argv, (const char *const *)environment, flags, tie_to_parent,
            GINT_TO_POINTER(getpid()), descriptors.input, descriptors.output, descriptors.errors, ours, its,
            G_N_ELEMENTS(its), &process, NULL, NULL, NULL, &cause))
        fpv_fail(error, FPV_ERROR_INPUT, "cannot run %s: %s", host->words[0], cause->message);
    return process;
}

void fpv_host_name_file(const FpvHost *host, uint32_t file, const char *path)
{
    g_hash_table_insert(host->paths, GUINT_TO_POINTER(file), g_strdup(path));
}

FpvPlace fpv_host_locate(const FpvHost *host, const FpvCaller callers[FPV_CALLER_COUNT])
{
    if (!callers)
        return (FpvPlace){ 0 };
    g_autoptr(GBytes) key = g_bytes_new(callers, FPV_CALLER_COUNT * sizeof *callers);
    const FpvPlace *known = g_hash_table_lookup(host->places, key);
    if (known)
        return *known;
    const FpvPlace place = fpv_locate_callers(host->paths, callers);
    g_hash_table_insert(host->places, g_steal_pointer(&key), g_memdup2(&place, sizeof place));
    return place;
}
