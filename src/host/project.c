/* `fpverify build`: runs a project's own build, so that its calls of nvcc and of the linker come to us.
 *
 * Projects name nvcc in any way, also by its full path, so a library that is preloaded into all of the
 * build's processes catches those that are one of the two. CMake is also told of a script that stands in for
 * nvcc, which it remembers for builds that are run without us. */
#include "host/build.h"

#include "base/path.h"
#include "host/tool.h"
#include "host/toolkit.h"
#include "nvcc/flags.h"
#include "nvcc/words.h"

#include <glib/gstdio.h>
#include <string.h>
#include <sys/wait.h>

/* Without LD_PRELOAD, the tools that we start are not caught again. */
static const char catcher_source[] =
    "#include <stdlib.h>\n"
    "#include <string.h>\n"
    "#include <unistd.h>\n"
    "static const char *last(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; "
    "}\n"
    "__attribute__((constructor)) static void catch_tool(int argc, char **argv)\n"
    "{\n"
    "    static char self[4096];\n"
    "    if (argc < 1 || !getenv(\"FPVERIFY_BUILD_NVCC\") || readlink(\"/proc/self/exe\", self, 4095) < 0)\n"
    "        return;\n"
    "    const char *name = strrchr(last(argv[0]), '-') ? strrchr(argv[0], '-') + 1 : last(argv[0]);\n"
    "    if (strcmp(last(self), \"nvcc\") && strcmp(name, \"ld\") && strcmp(name, \"ld.bfd\") &&\n"
    "        strcmp(name, \"ld.gold\") && strcmp(name, \"ld.lld\") && strcmp(name, \"ld.mold\"))\n"
    "        return;\n"
    "    char *ours[] = { getenv(\"FPVERIFY_BUILD_PROGRAM\"), \"" FPV_TOOL_OPTION "\",\n"
    "                     getenv(\"FPVERIFY_BUILD_ARCH\"), getenv(\"FPVERIFY_BUILD_NVCC\"), self };\n"
    "    char **words = calloc(argc + 6, sizeof *words);\n"
    "    memcpy(words, ours, sizeof ours);\n"
    "    memcpy(words + 5, argv, argc * sizeof *words);\n"
    "    unsetenv(\"LD_PRELOAD\");\n"
    "    execv(ours[0], words);\n"
    "    _exit(127);\n"
    "}\n";

static char *make_catcher(FpvNvcc *nvcc, const FpvWorkspace *workspace, GError **error)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    static const char *const words[] = { "-shared",         "-Xcompiler=-fPIC", "-cudart=none",
                                         "-cudadevrt=none", "--no-device-link", "-Xlinker=--as-needed" };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        g_ptr_array_add(arguments, (void *)words[i]);
    if (!fpv_workspace_write(workspace, "catcher.c", catcher_source, -1, error))
        return NULL;
    g_autoptr(GBytes) library = fpv_nvcc_run(nvcc, workspace, arguments, "catcher.c", NULL, error);
    return library ? fpv_workspace_path(workspace, "output") : NULL;
}

static char *make_script(const char *program, const FpvNvcc *nvcc, const char *arch, GError **error)
{
    g_autofree char *own = g_shell_quote(program), *real = g_shell_quote(nvcc->path);
    g_autofree char *text =
        g_strdup_printf("#!/bin/sh\n"
                        "# nvcc, for a project that was configured under 'fpverify build'.\n"
                        "unset LD_PRELOAD\n"
                        "exec %s " FPV_TOOL_OPTION " %s %s %s nvcc \"$@\"\n",
                        own, arch, real, real);
    g_autofree char *folder = fpv_tools_folder(text, error);
    g_autofree char *path = folder ? g_build_filename(folder, "nvcc", NULL) : NULL;
    g_autoptr(GError) cause = NULL;
    /* Builds depend on their compiler's age, so it is written once. */
    if (path && !g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) &&
        !g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0700, &cause))
        return fpv_fail_null(error, FPV_ERROR_COMPILER, "%s", cause->message);
    return g_steal_pointer(&path);
}

static void extend(char ***environment, const char *name, const char *separator, const char *more)
{
    const char *old = g_environ_getenv(*environment, name);
    g_autofree char *value = old && *old ? g_strconcat(old, separator, more, NULL) : g_strdup(more);
    *environment = g_environ_setenv(*environment, name, value, true);
}

/* A Makefile's own LDFLAGS may give way to the environment's, so this is for CMake alone. It then holds even
 * against CUDA::cudart_static. */
static void put_shared_runtime_first(char ***environment, const FpvNvcc *nvcc)
{
    g_autofree char *runtime = fpv_toolkit_library(nvcc, NULL, "cudart");
    if (!runtime || !fpv_is_shell_safe(runtime) || strchr(runtime, ','))
        return;
    g_autofree char *folder = g_path_get_dirname(runtime);
    g_autofree char *flags =
        g_strdup_printf("-Wl,--push-state,--no-as-needed,%s,--pop-state,-rpath,%s", runtime, folder);
    extend(environment, "LDFLAGS", " ", flags);
}

static char **make_environment(const char *command, const char *program, const char *arch,
                               const FpvWorkspace *workspace, GError **error)
{
    g_autoptr(FpvNvcc) nvcc = fpv_nvcc_find(error);
    g_autofree char *script = nvcc ? make_script(program, nvcc, arch, error) : NULL;
    g_autofree char *catcher = script ? make_catcher(nvcc, workspace, error) : NULL;
    if (!catcher)
        return NULL;
    g_autofree char *tally = fpv_workspace_path(workspace, "tally"), *tools = g_path_get_dirname(nvcc->path);
    const char *settings[][2] = {
        { "FPVERIFY_BUILD_PROGRAM", program },
        { "FPVERIFY_BUILD_ARCH", arch },
        { "FPVERIFY_BUILD_NVCC", nvcc->path },
        { FPV_TOOL_TALLY, tally },
        { "CCACHE_DISABLE", "1" }, /* it would not tell tagged objects from others */
    };
    char **environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        environment = g_environ_setenv(environment, settings[i][0], settings[i][1], true);
    environment = g_environ_setenv(environment, "CUDACXX", script, false);
    extend(&environment, "LD_PRELOAD", ":", catcher);
    extend(&environment, "PATH", ":", tools);
    g_autofree char *name = g_path_get_basename(command);
    if (g_str_equal(name, "cmake"))
        put_shared_runtime_first(&environment, nvcc);
    return environment;
}

static char *describe_outcome(const char *const *words, const FpvWorkspace *workspace)
{
    g_autoptr(GBytes) tally = fpv_workspace_read(workspace, "tally", NULL);
    if (tally)
        return g_strdup("");
    return g_strdup_printf("fpverify: %s compiled no CUDA source. What was built before, without fpverify, "
                           "cannot be checked: if all "
                           "was up to date, build from clean, as with 'fpverify build -- make -B' or "
                           "'fpverify build -- cmake --build "
                           "DIR --clean-first'.\n",
                           words[0]);
}

char *fpv_host_run_build(const char *const *words, const char *folder, const char *own_program,
                         const FpvSource *options, GError **error)
{
    g_autofree char *arch = fpv_choose_arch(options, (char *[]){ NULL }, (char *[]){ NULL }, error);
    g_autofree char *program = fpv_path_resolve(own_program);
    g_autoptr(FpvWorkspace) workspace = arch ? fpv_workspace_new(error) : NULL;
    g_auto(GStrv) environment =
        workspace ? make_environment(words[0], program, arch, workspace, error) : NULL;
    if (!environment)
        return NULL;
    g_autoptr(GError) cause = NULL;
    int status;
    if (!g_spawn_sync(folder, (char **)words, environment,
                      G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_CHILD_INHERITS_STDIN |
                          G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                      NULL, NULL, NULL, NULL, &status, &cause))
        return fpv_fail_null(error, FPV_ERROR_INPUT, "cannot run %s: %s", words[0], cause->message);
    if (WIFSIGNALED(status))
        return fpv_fail_null(error, FPV_ERROR_COMPILER, "%s was stopped: %s", words[0],
                             g_strsignal(WTERMSIG(status)));
    if (status != 0)
        return fpv_fail_null(error, FPV_ERROR_COMPILER, "%s failed, with status %d", words[0],
                             WEXITSTATUS(status));
    return describe_outcome(words, workspace);
}
