#include "compile/includes.h"

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

/* File systems keep coarse times, so a file this fresh could change again under the same stamp. */
enum { SETTLED_AFTER_US = 2 * G_USEC_PER_SEC };
#define UNSETTLED "unsettled"

static gint64 microseconds(struct timespec time)
{
    return time.tv_sec * (gint64)G_USEC_PER_SEC + time.tv_nsec / 1000;
}

char *fpv_file_stamp(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return g_strdup("");
    return g_strdup_printf("%jd %jd %jd", (intmax_t)status.st_size, (intmax_t)microseconds(status.st_mtim),
                           (intmax_t)microseconds(status.st_ctim));
}

static char *file_digest(const char *path)
{
    g_autofree char *contents = NULL;
    gsize length;
    if (!g_file_get_contents(path, &contents, &length, NULL))
        return g_strdup("");
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)contents, length);
}

static void end_path(GPtrArray *paths, GString *path, const char *here)
{
    if (path->len > 0)
        g_ptr_array_add(paths, g_path_is_absolute(path->str) ? g_strdup(path->str)
                                                             : g_build_filename(here, path->str, NULL));
    g_string_truncate(path, 0);
}

GPtrArray *fpv_includes_parse(const char *rule)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) path = g_string_new(NULL);
    g_autofree char *here = g_get_current_dir();
    const char *colon = strchr(rule, ':');
    for (const char *c = colon ? colon + 1 : ""; *c; c++) {
        bool is_escape = (c[0] == '\\' && c[1] && strchr(" \t#", c[1])) || (c[0] == '$' && c[1] == '$');
        if (is_escape)
            g_string_append_c(path, *++c);
        else if (g_ascii_isspace(*c) || (c[0] == '\\' && c[1] == '\n'))
            end_path(paths, path, here);
        else
            g_string_append_c(path, *c);
    }
    end_path(paths, path, here);
    return paths;
}

static bool record_file(GVariantBuilder *record, const char *path, gint64 started_us)
{
    struct stat status;
    g_autofree char *stamp = fpv_file_stamp(path), *digest = file_digest(path);
    if (stat(path, &status) != 0)
        return false;
    gint64 changed_us = microseconds(status.st_ctim);
    g_variant_builder_add(record, "(^ayss)", path,
                          changed_us + SETTLED_AFTER_US < started_us ? stamp : UNSETTLED, digest);
    return changed_us <= started_us ||
           changed_us > g_get_real_time(); /* a file server's clock may be ahead */
}

static void record_absent_rivals(GVariantBuilder *record, const char *path, const GPtrArray *folders)
{
    for (unsigned found = 0; found < folders->len; found++) {
        if (!g_str_has_prefix(path, folders->pdata[found]))
            continue;
        for (unsigned earlier = 0; earlier < found; earlier++) {
            g_autofree char *rival =
                g_build_filename(folders->pdata[earlier], path + strlen(folders->pdata[found]), NULL);
            if (!g_file_test(rival, G_FILE_TEST_EXISTS))
                g_variant_builder_add(record, "(^ayss)", rival, "", "");
        }
    }
}

GVariant *fpv_includes_record(const GPtrArray *paths, const GPtrArray *search_folders, gint64 started_us)
{
    g_auto(GVariantBuilder) record = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(FPV_INCLUDES_TYPE));
    for (unsigned i = 0; i < paths->len; i++) {
        if (!record_file(&record, paths->pdata[i], started_us))
            return NULL;
        record_absent_rivals(&record, paths->pdata[i], search_folders);
    }
    return g_variant_ref_sink(g_variant_builder_end(&record));
}

bool fpv_includes_unchanged(GVariant *record)
{
    GVariantIter files;
    g_variant_iter_init(&files, record);
    for (const char *path, *stamp, *digest;
         g_variant_iter_next(&files, "(^&ay&s&s)", &path, &stamp, &digest);) {
        g_autofree char *stamp_now = fpv_file_stamp(path);
        if (g_str_equal(stamp_now, stamp))
            continue;
        g_autofree char *digest_now = file_digest(path);
        if (!g_str_equal(digest_now, digest))
            return false;
    }
    return true;
}

GPtrArray *fpv_includes_files(GVariant *record)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    GVariantIter files;
    g_variant_iter_init(&files, record);
    for (const char *path, *digest; g_variant_iter_next(&files, "(^&ay&s&s)", &path, NULL, &digest);)
        if (*digest)
            g_ptr_array_add(paths, g_strdup(path));
    return paths;
}
