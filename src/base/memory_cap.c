#include "base/memory_cap.h"

#include <glib.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

/* A container may see only its own group, at the top, so every level is tried. */
static size_t least_limit(const char *mount, const char *group, const char *file)
{
    g_autofree char *path = g_build_filename(mount, group, file, NULL);
    g_autofree char *parent = g_path_get_dirname(group), *text = NULL;
    guint64 limit;
    if (!g_file_get_contents(path, &text, NULL, NULL) ||
        !g_ascii_string_to_unsigned(g_strstrip(text), 10, 1, SIZE_MAX, &limit, NULL))
        limit = SIZE_MAX;
    const size_t above = g_str_equal(parent, group) ? SIZE_MAX : least_limit(mount, parent, file);
    return MIN(limit, above);
}

size_t fpv_cgroup_memory_limit(const char *membership, const char *root)
{
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    size_t least = SIZE_MAX;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3); /* number, controllers, group */
        if (g_strv_length(fields) != 3 || (*fields[1] && !g_str_equal(fields[1], "memory")))
            continue;
        g_autofree char *mount = g_build_filename(root, fields[1], NULL);
        const size_t limit =
            least_limit(mount, fields[2], *fields[1] ? "memory.limit_in_bytes" : "memory.max");
        least = MIN(least, limit);
    }
    return least;
}

static void lower(FpvMemoryCap *cap, size_t size_bytes, const char *source)
{
    if (size_bytes < cap->size_bytes)
        *cap = (FpvMemoryCap){ size_bytes, source };
}

static size_t resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : SIZE_MAX;
}

FpvMemoryCap fpv_memory_cap(void)
{
    static FpvMemoryCap cap;
    static gsize is_known;
    if (g_once_init_enter(&is_known)) {
        cap = (FpvMemoryCap){ (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE),
                              "this machine has" };
        g_autofree char *membership = NULL;
        if (g_file_get_contents("/proc/self/cgroup", &membership, NULL, NULL))
            lower(&cap, fpv_cgroup_memory_limit(membership, "/sys/fs/cgroup"), "the control group allows");
        lower(&cap, resource_limit(RLIMIT_RSS), "ulimit -m allows");
        lower(&cap, resource_limit(RLIMIT_AS), "ulimit -v allows");
        lower(&cap, resource_limit(RLIMIT_DATA), "ulimit -d allows");
        g_once_init_leave(&is_known, 1);
    }
    return cap;
}
