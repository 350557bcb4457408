/* NumPy's .npz: a zip archive with a .npy file for each array. */
#include "array/reader.h"

#include <zip.h>

#define SUFFIX ".npy"

enum { MAX_NAMES_SHOWN = 50 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, zip_discard)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)

static zip_t *open_archive(GBytes *contents, GError **error)
{
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source =
        zip_source_buffer_create(g_bytes_get_data(contents, NULL), g_bytes_get_size(contents), 0, &cause);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    if (!archive) {
        zip_source_free(source);
        fpv_fail(error, FPV_ERROR_INPUT, "it is not a whole zip archive: %s", zip_error_strerror(&cause));
    }
    zip_error_fini(&cause);
    return archive;
}

static bool find_member(zip_uint64_t *index, zip_t *archive, const char *wanted, GError **error)
{
    const zip_uint64_t count = (zip_uint64_t)zip_get_num_entries(archive, 0);
    g_autoptr(GString) names = g_string_new(count ? NULL : "nothing");
    unsigned matches = 0;
    for (zip_uint64_t i = 0; i < count; i++) {
        const char *file = zip_get_name(archive, i, 0);
        g_autofree char *name = g_utf8_make_valid(file ? file : "", -1);
        if (g_str_has_suffix(name, SUFFIX))
            name[strlen(name) - strlen(SUFFIX)] = '\0';
        if (*wanted && (g_str_equal(name, wanted) || g_strcmp0(file, wanted) == 0)) {
            *index = i;
            matches++;
        }
        if (i <= MAX_NAMES_SHOWN)
            g_string_append_printf(names, "%s%s", i ? ", " : "", i < MAX_NAMES_SHOWN ? name : "...");
    }
    if (!*wanted)
        return fpv_fail(error, FPV_ERROR_INPUT, "name one of its arrays, as FILE.npz:NAME; it holds %s",
                        names->str);
    return matches == 1 || fpv_fail(error, FPV_ERROR_INPUT, "it has %s array '%s'; it holds %s",
                                    matches ? "more than one" : "no", wanted, names->str);
}

static GBytes *unpack(zip_t *archive, zip_uint64_t index, const char *name, GError **error)
{
    zip_stat_t status;
    g_autoptr(zip_file_t) file =
        zip_stat_index(archive, index, 0, &status) == 0 ? zip_fopen_index(archive, index, 0) : NULL;
    if (!file)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "cannot unpack '%s': %s", name, zip_strerror(archive));
    if (!fpv_memory_check(status.size, "its array", error))
        return NULL;
    g_autofree char *bytes = fpv_memory_zeros(status.size + 1);
    if (!bytes)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "there is not enough memory to unpack '%s'", name);
    /* The checksum is compared on reading past the end. */
    size_t done = 0;
    zip_int64_t length = 0;
    while (done <= status.size && (length = zip_fread(file, bytes + done, status.size + 1 - done)) > 0)
        done += (size_t)length;
    if (length == 0 && done == status.size)
        return g_bytes_new_take(g_steal_pointer(&bytes), done);
    return fpv_fail_null(error, FPV_ERROR_INPUT, "'%s' is damaged: %s", name,
                         length < 0 ? zip_file_strerror(file)
                                    : "it has not the size that the archive states");
}

GBytes *fpv_npz_member(GBytes *contents, const char *name, GError **error)
{
    g_autoptr(zip_t) archive = open_archive(contents, error);
    zip_uint64_t index = 0;
    return archive && find_member(&index, archive, name, error) ? unpack(archive, index, name, error) : NULL;
}
