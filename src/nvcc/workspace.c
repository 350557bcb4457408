#include "nvcc/workspace.h"

#include "base/error.h"
#include "nvcc/words.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A compiler that is still dying may add a file to the folder while it is being emptied. */
static const char keeper_script[] = "trap '' HUP INT QUIT TERM; read -r line; kill -TERM 0; "
                                    "for try in 1 2 3 4 5; do command -p rm -rf -- \"$1\" && break; done; "
                                    "kill -KILL 0";

void fpv_workspace_join(void *workspace)
{
    /* The keeper joins while its id is 0, which starts a group. In ours, it would kill our host. */
    if (setpgid(0, ((const FpvWorkspace *)workspace)->keeper) != 0)
        _exit(1);
}

static bool start_keeper(FpvWorkspace *workspace, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fpv_fail(error, FPV_ERROR_COMPILER, "cannot start a process: %s", g_strerror(errno));
    const char *argv[] = { "/bin/sh", "-c", keeper_script, "sh", workspace->path, NULL };
    const char *environment[] = { NULL };
    g_autoptr(GError) cause = NULL;
    GPid keeper = 0;
    g_spawn_async_with_fds(NULL, (char **)argv, (char **)environment,
                           G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                               G_SPAWN_STDERR_TO_DEV_NULL,
                           fpv_workspace_join, workspace, &keeper, ends[1], -1, -1, &cause);
    close(ends[1]);
    workspace->keeper = keeper;
    workspace->lifeline = ends[0];
    return !cause || fpv_fail(error, FPV_ERROR_COMPILER, "cannot start a process: %s", cause->message);
}

/* The keeper comes before the folder, so the name is one that nothing else can have. */
FpvWorkspace *fpv_workspace_new_in(const char *parent, GError **error)
{
    g_autofree char *unique = g_uuid_string_random();
    g_autoptr(FpvWorkspace) workspace = g_new0(FpvWorkspace, 1);
    workspace->path = g_strdup_printf("%s/fpverify-%d-%s", parent, (int)getpid(), unique);
    workspace->lifeline = -1;
    if (!start_keeper(workspace, error))
        return NULL;
    if (mkdir(workspace->path, 0700) == 0)
        return g_steal_pointer(&workspace);
    return fpv_fail_null(error, FPV_ERROR_COMPILER, "cannot make a folder for the compiler in %s: %s", parent,
                         g_strerror(errno));
}

FpvWorkspace *fpv_workspace_new(GError **error)
{
    const char *chosen = g_get_tmp_dir();
    bool is_usable = g_path_is_absolute(chosen) && fpv_is_shell_safe(chosen) && !strchr(chosen, ',');
    g_autofree char *parent = g_canonicalize_filename(is_usable ? chosen : "/tmp", NULL);
    return fpv_workspace_new_in(parent, error);
}

void fpv_workspace_free(FpvWorkspace *workspace)
{
    if (workspace->lifeline >= 0) {
        shutdown(workspace->lifeline, SHUT_WR); /* a fork of our host may hold it open too */
        close(workspace->lifeline);
    }
    while (workspace->keeper && waitpid(workspace->keeper, NULL, 0) < 0 && errno == EINTR)
        continue;
    g_free(workspace->path);
    g_free(workspace);
}

char *fpv_workspace_path(const FpvWorkspace *workspace, const char *name)
{
    return g_build_filename(workspace->path, name, NULL);
}

bool fpv_workspace_write(const FpvWorkspace *workspace, const char *name, const void *data, gssize length,
                         GError **error)
{
    g_autofree char *path = fpv_workspace_path(workspace, name);
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents_full(path, data, length, G_FILE_SET_CONTENTS_NONE, 0666, &cause) ||
           fpv_fail(error, FPV_ERROR_COMPILER, "%s", cause->message);
}

GBytes *fpv_workspace_read(const FpvWorkspace *workspace, const char *name, GError **error)
{
    g_autofree char *path = fpv_workspace_path(workspace, name);
    char *contents;
    gsize length;
    if (g_file_get_contents(path, &contents, &length, NULL))
        return g_bytes_new_take(contents, length);
    return fpv_fail_null(error, FPV_ERROR_COMPILER, "nvcc left no %s file: does a flag change what it makes?",
                         name);
}

void fpv_workspace_hide(const FpvWorkspace *workspace, GString *text)
{
    g_autofree char *prefix = g_strconcat(workspace->path, "/", NULL);
    g_string_replace(text, prefix, "", 0);
}
