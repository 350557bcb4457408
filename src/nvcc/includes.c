#include "nvcc/includes.h"

#include "base/each.h"
#include "nvcc/headers.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
    return g_strdup_printf("%ju %jd %jd %jd", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                           (intmax_t)microseconds(status.st_mtim), (intmax_t)microseconds(status.st_ctim));
}

/* Empty if it cannot be read. The caller frees *text. */
static char *file_digest(char **text, const char *path)
{
    gsize length;
    if (!g_file_get_contents(path, text, &length, NULL))
        return g_strdup("");
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)*text, length);
}

static char *destination(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : g_strdup("");
}

static void end_path(GPtrArray *paths, GString *path)
{
    if (path->len > 0)
        g_ptr_array_add(paths, g_strdup(path->str));
    g_string_truncate(path, 0);
}

GPtrArray *fpv_includes_parse(const char *rule)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) path = g_string_new(NULL);
    const char *colon = strchr(rule, ':');
    for (const char *c = colon ? colon + 1 : ""; *c; c++) {
        bool is_escape = (c[0] == '\\' && c[1] && strchr(" \t#", c[1])) || (c[0] == '$' && c[1] == '$');
        if (is_escape)
            g_string_append_c(path, *++c);
        else if (g_ascii_isspace(*c) || (c[0] == '\\' && c[1] == '\n'))
            end_path(paths, path);
        else
            g_string_append_c(path, *c);
    }
    end_path(paths, path);
    return paths;
}

char *fpv_includes_toolkit(const GPtrArray *files)
{
    FPV_EACH(const char, path, files)
        if (g_str_has_suffix(path, "/cuda_runtime.h"))
            return g_path_get_dirname(path);
    return g_strdup("/usr/include");
}

GPtrArray *fpv_includes_take_folders(char **log)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) ignored = g_regex_new("^ignoring \\w+ directory \"(.*)\"$", G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(*log, "\n", -1);
    GString *rest = g_string_new(NULL);
    bool is_in_list = false;
    for (char **line = lines; *line; line++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(ignored, *line, 0, &match))
            g_ptr_array_add(folders, g_match_info_fetch(match, 1));
        else if (g_str_has_suffix(*line, " search starts here:") || g_str_equal(*line, "End of search list."))
            is_in_list = **line == '#';
        else if (is_in_list && **line == ' ')
            g_ptr_array_add(folders, g_strdup(*line + 1));
        else if (!g_str_has_prefix(*line, "clang -cc1 ") &&
                 !g_str_has_prefix(*line, "  as it is a non-system"))
            g_string_append_printf(rest, "%s%s", rest->len ? "\n" : "", *line);
    }
    g_free(*log);
    *log = g_string_free(rest, false);
    return folders;
}

typedef struct {
    const FpvIncludes *includes;
    GVariantBuilder files, places;
    GHashTable *names, *folders; /* any of the names may have been looked for in any of the folders */
    GHashTable *recorded;        /* paths */
    GHashTable *missing;         /* folder -> GPtrArray of the paths that it lacks */
    GHashTable *checked;         /* folders on the way to them */
    GRegex *any_header, *optional_header;
    bool will_tell;
} Recorder;

static bool changed_meanwhile(const struct stat *status, gint64 started_us)
{
    const gint64 changed_us = microseconds(status->st_ctim);
    const gint64 doubt_us = status->st_ctim.tv_nsec == 0 ? SETTLED_AFTER_US : 0; /* it keeps only seconds */
    return changed_us + doubt_us > started_us &&
           changed_us <= g_get_real_time() + SETTLED_AFTER_US; /* a file server's clock may be far ahead */
}

/* The compiler may have seen something else if the file is that new, or a link on the way to it. */
static void check_age(Recorder *recorder, const char *path)
{
    const gint64 started_us = recorder->includes->started_us;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && changed_meanwhile(&status, started_us))
        recorder->will_tell = false;
    char *way = g_strdup(path);
    for (; !g_hash_table_contains(recorder->checked, way); way = g_path_get_dirname(way)) {
        g_hash_table_add(recorder->checked, way);
        if (lstat(way, &status) == 0 && S_ISLNK(status.st_mode) && changed_meanwhile(&status, started_us))
            recorder->will_tell = false;
    }
    g_free(way);
}

/* As in "#define FMT_HAS_INCLUDE(x) __has_include(x)", whose uses are read like those of __has_include. */
static bool line_defines_wrapper(const char *text, const char *word)
{
    const char *start = word;
    while (start > text && start[-1] != '\n')
        start--;
    g_autofree char *line = g_strndup(start, strcspn(start, "\n"));
    return g_regex_match_simple(
        "^\\s*#\\s*define\\s+\\w*(?:has_include|HAS_INCLUDE)(?:_next|_NEXT)?\\((\\w+)\\)"
        "[\\s(]*(?:0|false|__has_include(?:_next)?\\(\\1\\))[\\s)]*(?:/[/*].*)?$",
        line, G_REGEX_RAW, 0);
}

/* Nearly all of a header is of no interest, so a pattern is tried only where this word is. */
static void find_names(Recorder *recorder, const char *text, bool is_users)
{
    static const char *const words[] = { "include", "INCLUDE" };
    const GRegex *regex = is_users ? recorder->any_header : recorder->optional_header;
    const gssize length = strlen(text);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        for (const char *word = text; (word = strstr(word, words[i])); word++) {
            g_autoptr(GMatchInfo) match = NULL;
            if (!g_regex_match_full(regex, text, length, word - text, G_REGEX_MATCH_ANCHORED, &match, NULL))
                continue;
            g_autofree char *name = g_match_info_fetch(match, 1);
            if (name && *name)
                g_hash_table_add(recorder->names, g_steal_pointer(&name));
            else if (!line_defines_wrapper(text, word))
                recorder->will_tell = false;
        }
}

static char *settled_stamp(const char *path, gint64 started_us)
{
    struct stat status;
    g_autofree char *stamp = fpv_file_stamp(path);
    const bool is_settled =
        stat(path, &status) == 0 && microseconds(status.st_ctim) + SETTLED_AFTER_US < started_us;
    return is_settled ? g_steal_pointer(&stamp) : g_strdup(UNSETTLED);
}

static void record_file(Recorder *recorder, const char *path)
{
    const FpvIncludes *includes = recorder->includes;
    g_autofree char *stamp = settled_stamp(path, includes->started_us);
    g_autofree char *text = NULL, *digest = file_digest(&text, path);
    g_variant_builder_add(&recorder->files, "(^ayss)", path, stamp, digest);
    g_hash_table_add(recorder->recorded, g_strdup(path));
    check_age(recorder, path);
    recorder->will_tell &= text != NULL;

    g_autofree char *folder = g_path_get_dirname(path);
    const bool is_users = !fpv_is_header_folder(folder, includes->toolkit_headers);
    find_names(recorder, text ? text : "", is_users);
    if (is_users) /* a name in quotes is looked for beside its file first */
        g_hash_table_add(recorder->folders, g_steal_pointer(&folder));
}

/* The names by which it may have been found, as a macro can spell them too. */
static void add_names_of(Recorder *recorder, const char *path)
{
    if (!g_path_is_absolute(path))
        g_hash_table_add(recorder->names, g_strdup(path));
    FPV_EACH(const char, folder, recorder->includes->folders) {
        folder += g_str_has_prefix(folder, "./") ? 2 : 0; /* the rule leaves that out */
        const char *rest = g_str_has_prefix(path, folder) ? path + strlen(folder) : NULL;
        if (rest && (*rest == '/' || g_str_has_suffix(folder, "/")))
            g_hash_table_add(recorder->names, g_strdup(rest + strspn(rest, "/")));
    }
}

/* One folder that is missing stands for all that it could hold. */
static void record_place(Recorder *recorder, const char *place)
{
    g_autofree char *path = g_strdup(place);
    for (char *slash; (slash = strrchr(path, '/')) && slash > path;) {
        *slash = '\0';
        if (access(path, F_OK) == 0) {
            *slash = '/';
            break;
        }
    }
    if (!g_hash_table_add(recorder->recorded, g_strdup(path)))
        return;
    struct stat status;
    if (lstat(path, &status) != 0) {
        g_autofree char *folder = g_path_get_dirname(path);
        if (!g_hash_table_contains(recorder->missing, folder))
            g_hash_table_insert(recorder->missing, g_strdup(folder), g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(g_hash_table_lookup(recorder->missing, folder), g_steal_pointer(&path));
        return;
    }
    g_autofree char *stamp = fpv_file_stamp(path), *real = destination(path);
    g_variant_builder_add(&recorder->places, "(^ays^ay)", path, stamp, real);
    /* A folder that was missing a moment ago may hold the header by now. */
    recorder->will_tell &= !*real || g_str_equal(path, place);
    check_age(recorder, path);
}

/* A folder whose stamp is the same has gained no entry, which spares asking for each. */
static GVariant *record_missing(const Recorder *recorder)
{
    g_auto(GVariantBuilder) record = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(aysaay)"));
    GHashTableIter folders;
    g_hash_table_iter_init(&folders, recorder->missing);
    for (void *folder, *list; g_hash_table_iter_next(&folders, &folder, &list);) {
        const GPtrArray *paths = list;
        g_autofree char *stamp = settled_stamp(folder, recorder->includes->started_us);
        g_variant_builder_add(&record, "(^ays@aay)", folder, stamp,
                              g_variant_new_bytestring_array((const char *const *)paths->pdata, paths->len));
    }
    return g_variant_builder_end(&record);
}

static void record_places(Recorder *recorder)
{
    GHashTableIter folders, names;
    g_hash_table_iter_init(&folders, recorder->folders);
    for (void *folder; g_hash_table_iter_next(&folders, &folder, NULL);) {
        if (!g_path_is_absolute(folder))
            record_place(recorder, ".");
        g_hash_table_iter_init(&names, recorder->names);
        for (void *name; g_hash_table_iter_next(&names, &name, NULL);) {
            g_autofree char *path = g_build_filename(g_path_is_absolute(name) ? "/" : folder, name, NULL);
            record_place(recorder, path);
        }
    }
}

static GHashTable *string_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

#define NAME "\\s*+[<\"]([^>\"\\n]++)"
#define OPTIONAL "(?i:(?<=has_)include(?:_next)?)\\s*+\\(" NAME
#define COMPUTED "(?i:(?<=has_)include(?:_next)?)\\s*+\\("
#define RENAMED "(?<=__has_)(?<!def __has_|defined __has_|// __has_)include[ \\t\\r\\\\]*+(?:\\n|\\z)"

GVariant *fpv_includes_record(bool *will_tell, const FpvIncludes *includes)
{
    g_autoptr(GHashTable) names = string_set_new(), folders = string_set_new(), recorded = string_set_new(),
                          checked = string_set_new();
    g_autoptr(GRegex) any = g_regex_new("(?|" OPTIONAL "|include(?:_next)?" NAME "|" COMPUTED "|" RENAMED ")",
                                        G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) optional = g_regex_new(OPTIONAL, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) missing =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    Recorder recorder = {
        includes,           .missing = missing,          .names = names,
        .folders = folders, .recorded = recorded,        .checked = checked,
        .any_header = any,  .optional_header = optional, .will_tell = includes->folders->len > 0
    };
    g_variant_builder_init(&recorder.files, G_VARIANT_TYPE("a(ayss)"));
    g_variant_builder_init(&recorder.places, G_VARIANT_TYPE("a(aysay)"));
    FPV_EACH(const char, folder, includes->folders)
        g_hash_table_add(folders, g_strdup(folder));
    FPV_EACH(const char, word, includes->options)
        find_names(&recorder, word, true);
    FPV_EACH(const char, path, includes->files) {
        record_file(&recorder, path);
        add_names_of(&recorder, path);
    }
    record_places(&recorder);
    *will_tell = recorder.will_tell;
    return g_variant_new("(a(ayss)a(aysay)@a(aysaay))", &recorder.files, &recorder.places,
                         record_missing(&recorder));
}

static bool are_still_missing(GVariant *entry)
{
    const char *folder, *stamp;
    g_autoptr(GVariant) list = NULL;
    g_variant_get(entry, "(^&ay&s@aay)", &folder, &stamp, &list);
    g_autofree char *stamp_now = fpv_file_stamp(folder);
    g_autofree const char **paths =
        g_str_equal(stamp_now, stamp) ? NULL : g_variant_get_bytestring_array(list, NULL);
    struct stat status;
    for (const char **path = paths; path && *path; path++)
        if (lstat(*path, &status) == 0)
            return false;
    return true;
}

bool fpv_includes_unchanged(GVariant *record)
{
    g_autoptr(GVariantIter) files = NULL, places = NULL, folders = NULL;
    g_variant_get(record, FPV_INCLUDES_TYPE, &files, &places, &folders);
    for (const char *path, *stamp, *digest;
         g_variant_iter_next(files, "(^&ay&s&s)", &path, &stamp, &digest);) {
        g_autofree char *stamp_now = fpv_file_stamp(path), *text = NULL;
        g_autofree char *digest_now = g_str_equal(stamp_now, stamp) ? NULL : file_digest(&text, path);
        if (digest_now && !g_str_equal(digest_now, digest))
            return false;
    }
    for (const char *path, *stamp, *real;
         g_variant_iter_next(places, "(^&ay&s^&ay)", &path, &stamp, &real);) {
        g_autofree char *stamp_now = fpv_file_stamp(path);
        g_autofree char *real_now = g_str_equal(stamp_now, stamp) ? NULL : destination(path);
        if (real_now && !g_str_equal(real_now, real))
            return false;
    }
    for (GVariant *next; (next = g_variant_iter_next_value(folders));) {
        g_autoptr(GVariant) folder = next;
        if (!are_still_missing(folder))
            return false;
    }
    return true;
}

GPtrArray *fpv_includes_files(GVariant *record)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GVariantIter) files = NULL;
    g_variant_get(record, FPV_INCLUDES_TYPE, &files, NULL, NULL);
    for (char *path; g_variant_iter_next(files, "(^ayss)", &path, NULL, NULL);)
        g_ptr_array_add(paths, path);
    return paths;
}
