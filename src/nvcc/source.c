#include "nvcc/source.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool fpv_source_is_ptx(const FpvSource *source)
{
    const char *ending = source->path ? strrchr(source->path, '.') : NULL;
    return ending && g_ascii_strcasecmp(ending, ".ptx") == 0;
}

static GBytes *read_file(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s is not an ordinary file", path);
    if (status.st_size > FPV_MAX_SOURCE_BYTES)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s is past the limit of %d MiB of source or PTX", path,
                             FPV_MAX_SOURCE_BYTES >> 20);
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = NULL;
    gsize length;
    if (!g_file_get_contents(path, &text, &length, &cause))
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s", cause->message);
    if (g_str_has_prefix(text, "\xff\xfe") || g_str_has_prefix(text, "\xfe\xff"))
        return fpv_fail_null(error, FPV_ERROR_INPUT,
                             "%s is in UTF-16, which nvcc does not read: save it as UTF-8", path);
    return g_bytes_new_take(g_steal_pointer(&text), length);
}

GBytes *fpv_source_read(const FpvSource *source, GError **error)
{
    if (!source->embedded)
        return read_file(source->path, error);
    for (const FpvEmbeddedFile *file = source->embedded; file->name; file++)
        if (g_str_equal(file->name, source->path))
            return g_bytes_new(file->text, strlen(file->text));
    g_assert_not_reached();
}
