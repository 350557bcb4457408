#include "base/path.h"

#include <glib.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_LINKS = 40 }; /* as in Linux */

static char *resolve(const char *path, int *links_left)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
    if (g_str_equal(parent, path))
        return g_strdup(path);
    g_autofree char *folder = resolve(parent, links_left);
    g_autofree char *target = *links_left > 0 ? g_file_read_link(path, NULL) : NULL;
    if (!target)
        return g_build_filename(folder, name, NULL);
    --*links_left;
    g_autofree char *next = g_build_filename(g_path_is_absolute(target) ? "/" : folder, target, NULL);
    return resolve(next, links_left);
}

char *fpv_path_resolve(const char *path)
{
    return resolve(path, &(int){ MAX_LINKS });
}

char *fpv_path_under(const char *folder, const char *path)
{
    return g_str_equal(folder, ".") || g_path_is_absolute(path) ? g_strdup(path)
                                                                : g_build_filename(folder, path, NULL);
}

bool fpv_path_is_special(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}
