/* Temporary folders that do not outlive the process, however it ends.
 *
 * Each has a keeper: a shell in a process group of its own, which waits on a socket that only this process
 * holds. When that closes, the keeper ends all that runs in its group and removes the folder. So no signal
 * needs a handler, which a library may not install and SIGKILL would not call. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *path;
    GPid keeper;
    int lifeline;
} FpvWorkspace;

/* Among the temporary files, with a path that a shell leaves alone. */
FpvWorkspace *fpv_workspace_new(GError **error);
FpvWorkspace *fpv_workspace_new_in(const char *parent, GError **error);
void fpv_workspace_free(FpvWorkspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvWorkspace, fpv_workspace_free)

/* A GSpawnChildSetupFunc, whose data is a workspace. The child and its own children end with it. */
void fpv_workspace_join(void *workspace);

/* The caller frees the path. A length of -1 means up to the NUL. */
char *fpv_workspace_path(const FpvWorkspace *workspace, const char *name);
bool fpv_workspace_write(const FpvWorkspace *workspace, const char *name, const void *data, gssize length,
                         GError **error);
/* The bytes are followed by a NUL. */
GBytes *fpv_workspace_read(const FpvWorkspace *workspace, const char *name, GError **error);

/* Makes the paths of the workspace's files bare names. */
void fpv_workspace_hide(const FpvWorkspace *workspace, GString *text);
