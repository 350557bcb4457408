#include "suite/shards.h"

#include "base/file.h"
#include "base/ledger.h"
#include "base/path.h"

FpvShards fpv_shards_new(const char *folder)
{
    return (FpvShards){ .folder = fpv_path_resolve(folder),
                        .hashes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        .loaded = g_ptr_array_new_with_free_func(fpv_record_free),
                        .cases = g_hash_table_new(g_str_hash, g_str_equal) };
}

void fpv_shards_clear(FpvShards *shards)
{
    g_free(shards->folder);
    g_hash_table_unref(shards->hashes);
    g_ptr_array_unref(shards->loaded);
    g_hash_table_unref(shards->cases);
}

static const char *hash_of(FpvShards *shards, const char *name)
{
    char *hash;
    if (g_hash_table_lookup_extended(shards->hashes, name, NULL, (void **)&hash))
        return hash;
    g_autofree char *path = fpv_path_under(shards->folder, name);
    g_autoptr(GBytes) contents = fpv_file_peek(path);
    fpv_ledger_add_input(path, "the suite");
    hash = contents ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents)
           : g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_strdup("empty")
                                                       : NULL;
    g_hash_table_insert(shards->hashes, g_strdup(name), hash);
    return hash;
}

/* The compiler makes paths absolute, and another machine may have the project in another place. */
static char *relative_to(const char *folder, const char *path)
{
    g_autofree char *ancestor = g_strconcat(folder, "/", NULL);
    g_autoptr(GString) up = g_string_new(NULL);
    while (g_path_is_absolute(path) && strlen(ancestor) > 1) {
        if (g_str_has_prefix(path, ancestor))
            return g_strconcat(up->str, path + strlen(ancestor), NULL);
        ancestor[strlen(ancestor) - 1] = '\0';
        strrchr(ancestor, '/')[1] = '\0';
        g_string_append(up, "../");
    }
    return g_strdup(path);
}

static char *find_toolkit(const GPtrArray *inputs)
{
    FPV_EACH(const char, input, inputs)
        if (g_str_has_suffix(input, "/cuda_runtime.h")) {
            g_autofree char *header = fpv_path_resolve(input);
            return g_path_get_dirname(header);
        }
    return NULL;
}

/* Machines may differ in these, and the report names the compiler. */
static bool is_compilers(const char *path, const char *toolkit)
{
    g_autofree char *real = toolkit && g_path_is_absolute(path) ? fpv_path_resolve(path) : NULL;
    return real &&
           (g_str_has_prefix(real, toolkit) || strstr(real, "/usr/include/") || strstr(real, "/lib/gcc/"));
}

void fpv_shards_hash_files(FpvShards *shards, FpvCaseVerdict *verdict, const GPtrArray *inputs)
{
    g_autoptr(GChecksum) all = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *toolkit = find_toolkit(inputs);
    FPV_EACH(const char, input, inputs) {
        g_autofree char *name = is_compilers(input, toolkit) ? NULL : relative_to(shards->folder, input);
        const char *hash = name ? hash_of(shards, name) : NULL;
        if (!hash)
            continue;
        fpv_case_add_file(verdict, name, hash);
        g_checksum_update(all, (const guchar *)hash, -1);
    }
    if (verdict->files->len > 0 && !verdict->now.error)
        verdict->now.files_hash = g_strdup(g_checksum_get_string(all));
}

static bool check_origin(const FpvRegression *shard, const FpvRegression *merged, GError **error)
{
    g_autofree char *theirs = g_path_get_basename(shard->suite), *ours = g_path_get_basename(merged->suite);
    if (shard->cases->len > 0 && !g_str_equal(theirs, ours))
        return fpv_fail(error, FPV_ERROR_INPUT, "it is a run of %s, and not of %s", theirs, ours);
    FPV_EACH(const char, option, merged->options)
        if (shard->lists_files &&
            !g_ptr_array_find_with_equal_func(shard->options, option, g_str_equal, NULL))
            return fpv_fail(error, FPV_ERROR_INPUT, "it was not run with %s", option);
    return true;
}

static bool add_case(FpvShards *shards, FpvCaseVerdict *verdict, const FpvCase *entry, GError **error)
{
    const char *name = verdict->now.name;
    if (!entry)
        return fpv_fail(error, FPV_ERROR_INPUT, "its case '%s' is not in the suite", name);
    if (!g_hash_table_insert(shards->cases, verdict->now.name, verdict))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "the case '%s' is in an earlier file too; are some left from another run?", name);
    if (!g_str_equal(verdict->now.command, entry->command))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "its case '%s' ran another command, '%s'; run the shard again", name,
                        verdict->now.command);
    FPV_EACH(const FpvCaseFile, file, verdict->files) {
        const char *hash = hash_of(shards, file->path);
        if (g_strcmp0(hash, file->hash) != 0)
            return fpv_fail(error, FPV_ERROR_INPUT, "its case '%s' read %s, which %s; run the shard again",
                            name, file->path, hash ? "differs from the one here" : "is not here");
    }
    return true;
}

bool fpv_shards_load(FpvShards *shards, const char *const *paths, const FpvRegression *merged,
                     const GPtrArray *cases, GError **error)
{
    g_autoptr(GHashTable) suite_cases = g_hash_table_new(g_str_hash, g_str_equal);
    FPV_EACH(FpvCase, entry, cases)
        g_hash_table_insert(suite_cases, entry->name, entry);
    for (const char *const *path = paths; path && *path; path++) {
        FpvRegression *shard = fpv_document_load(&fpv_regression_kind, *path, error);
        if (!shard)
            return false;
        g_ptr_array_add(shards->loaded, shard);
        shards->lacks_files |= !shard->lists_files;
        bool fits = check_origin(shard, merged, error);
        FPV_EACH(FpvCaseVerdict, verdict, shard->cases) {
            if (!fits || verdict->outcome == FPV_CASE_MISSING)
                continue;
            fits = add_case(shards, verdict, g_hash_table_lookup(suite_cases, verdict->now.name), error);
            if (!shard->lists_files)
                fpv_strings_add(verdict->now.remarks.qualifications,
                                "its shard does not say which files it was made from");
        }
        if (!fits) {
            g_prefix_error(error, "%s: ", *path);
            return false;
        }
    }
    return true;
}
