#include "nvcc/cache.h"

#include "base/each.h"
#include "nvcc/workspace.h"

#include <glib/gstdio.h>
#include <string.h>
#include <utime.h>

/* An entry is the SHA-256 of its value in hex, which keeps the value aligned, and then the value. */
enum { DIGEST_LENGTH = 64, DEFAULT_LIMIT_MIB = 512 };
#define ENTRY_SUFFIX ".fpv"

static void add_part(FpvCacheKey *key, const void *data, gsize length)
{
    g_checksum_update(key, (const guchar *)&length, sizeof length);
    g_checksum_update(key, data, length);
}

FpvCacheKey *fpv_cache_key_new(const char *kind)
{
    FpvCacheKey *key = g_checksum_new(G_CHECKSUM_SHA256);
    fpv_cache_key_add(key, kind);
    return key;
}

void fpv_cache_key_add(FpvCacheKey *key, const char *text)
{
    add_part(key, text, text ? strlen(text) : 0);
}

void fpv_cache_key_add_bytes(FpvCacheKey *key, GBytes *bytes)
{
    add_part(key, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

void fpv_cache_key_add_words(FpvCacheKey *key, const GPtrArray *words)
{
    add_part(key, &words->len, sizeof words->len);
    for (unsigned i = 0; i < words->len; i++)
        fpv_cache_key_add(key, words->pdata[i]);
}

char *fpv_cache_folder(void)
{
    const char *chosen = g_getenv("FPVERIFY_CACHE");
    return chosen && *chosen ? g_strdup(chosen) : g_build_filename(g_get_user_cache_dir(), "fpverify", NULL);
}

static char *entry_path(const char *folder, FpvCacheKey *key)
{
    return g_strdup_printf("%s/%s" ENTRY_SUFFIX, folder, g_checksum_get_string(key));
}

GVariant *fpv_cache_load(FpvCacheKey *key, const char *type)
{
    g_autofree char *folder = fpv_cache_folder(), *path = entry_path(folder, key);
    char *contents;
    gsize length;
    if (!g_file_get_contents(path, &contents, &length, NULL))
        return NULL;
    g_autoptr(GBytes) entry = g_bytes_new_take(contents, length);
    if (length < DIGEST_LENGTH)
        return NULL;
    g_autoptr(GBytes) value = g_bytes_new_from_bytes(entry, DIGEST_LENGTH, length - DIGEST_LENGTH);
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, value);
    if (memcmp(digest, contents, DIGEST_LENGTH) != 0)
        return NULL;
    g_utime(path, NULL); /* marks it as used */
    return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(type), value, false));
}

typedef struct {
    const char *path;
    guint64 size_bytes;
    gint64 used_ns;
} CachedFile;

static int most_recent_first(const void *a, const void *b)
{
    gint64 first = ((const CachedFile *)a)->used_ns, second = ((const CachedFile *)b)->used_ns;
    return (first < second) - (first > second);
}

/* The folder may hold a user's own files. */
static bool is_entry_name(const char *name)
{
    return strspn(name, "0123456789abcdef") == DIGEST_LENGTH &&
           g_str_has_prefix(name + DIGEST_LENGTH, ENTRY_SUFFIX);
}

static void trim(const char *folder)
{
    guint64 limit_mib = DEFAULT_LIMIT_MIB, total_bytes = 0;
    const char *chosen = g_getenv("FPVERIFY_CACHE_MIB");
    if (chosen)
        g_ascii_string_to_unsigned(chosen, 10, 0, G_MAXUINT32, &limit_mib, NULL);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(CachedFile));
    g_autoptr(GStringChunk) paths = g_string_chunk_new(PATH_MAX);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GStatBuf status;
        if (!is_entry_name(name) || g_stat(path, &status) != 0)
            continue;
        CachedFile entry = { g_string_chunk_insert(paths, path), status.st_size,
                             status.st_mtim.tv_sec * G_GINT64_CONSTANT(1000000000) + status.st_mtim.tv_nsec };
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, most_recent_first);
    FPV_EACH_IN(const CachedFile, entry, entries) {
        total_bytes += entry->size_bytes;
        if (total_bytes > limit_mib << 20)
            g_unlink(entry->path);
    }
}

void fpv_cache_store(FpvCacheKey *key, GVariant *value)
{
    g_autofree char *folder = fpv_cache_folder(), *path = entry_path(folder, key);
    const char *data = g_variant_get_data(value);
    gsize length = g_variant_get_size(value);
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)data, length);
    g_autoptr(GString) entry = g_string_append_len(g_string_new(digest), data, length);
    g_mkdir_with_parents(folder, 0700);
    g_autoptr(FpvWorkspace) workspace = fpv_workspace_new_in(folder, NULL);
    g_autofree char *draft = workspace ? fpv_workspace_path(workspace, "entry") : NULL;
    if (draft && fpv_workspace_write(workspace, "entry", entry->str, entry->len, NULL) &&
        g_rename(draft, path) == 0)
        trim(folder);
}
