#include "suite/keyfile.h"

#include "base/file.h"

void fpv_key_file_free(FpvKeyFile *file)
{
    g_key_file_unref(file->keys);
    g_hash_table_unref(file->lines);
    g_free(file);
}

static char *entry_name(const char *group, const char *key)
{
    return key ? g_strdup_printf("[%s] %s", group, key) : g_strdup_printf("[%s]", group);
}

static bool note_line(FpvKeyFile *file, const char *group, const char *key, guint line, GError **error)
{
    g_autofree char *name = entry_name(group, key);
    const guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(file->lines, name));
    if (earlier)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s is already on line %u%s", name, earlier,
                        key ? "; a list is written a;b" : "");
    g_hash_table_insert(file->lines, g_steal_pointer(&name), GUINT_TO_POINTER(line));
    return true;
}

/* Notes where a group or key is, and appends the line as GKeyFile wants it. */
static bool tidy_line(GString *tidy, GString *group, FpvKeyFile *file, char *line, guint number,
                      GError **error)
{
    if (!*line || *line == '#' || *line == ';')
        return true;
    if (*line == '[') {
        if (!g_str_has_suffix(line, "]"))
            return fpv_fail(error, FPV_ERROR_INPUT, "a case's name stands alone on its line, as [name]");
        line[strlen(line) - 1] = '\0';
        g_string_assign(group, g_strstrip(line + 1));
        g_string_append_printf(tidy, "[%s]\n", group->str);
        return note_line(file, group->str, NULL, number, error);
    }
    const size_t key_length = strcspn(line, "=");
    if (!line[key_length] || key_length == 0)
        return fpv_fail(error, FPV_ERROR_INPUT, "expected [name], key = value, or a # comment");
    if (group->len == 0)
        return fpv_fail(error, FPV_ERROR_INPUT, "a key must follow the [name] of a case");
    g_autofree char *spelled = g_strdelimit(g_strstrip(g_ascii_strdown(line, (gssize)key_length)), "_", '-');
    const char *key = spelled + (g_str_has_prefix(spelled, "--") ? 2 : 0);
    g_string_append_printf(tidy, "%s%s\n", key, line + key_length);
    return note_line(file, group->str, key, number, error);
}

/* Takes a line off *text, with those that a final backslash joins to it, and counts them. */
static char *take_line(const char **text, guint *line_count)
{
    GString *line = g_string_new(NULL);
    for (bool more = true; more; ++*line_count) {
        const size_t length = strcspn(*text, "\r\n");
        g_autofree char *part = g_strstrip(g_strndup(*text, length));
        *text += length;
        *text += **text == '\r';
        *text += **text == '\n';
        g_string_append(line, part);
        more = g_str_has_suffix(part, " \\") && !strchr("#;", line->str[0]);
        g_string_truncate(line, line->len - more);
    }
    return g_strchomp(g_string_free(line, FALSE));
}

FpvKeyFile *fpv_key_file_load(const char *path, GError **error)
{
    g_autofree char *text = fpv_text_file_load(path, error);
    if (!text)
        return NULL;
    g_autoptr(FpvKeyFile) file = g_new(FpvKeyFile, 1);
    *file =
        (FpvKeyFile){ path, g_key_file_new(), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    g_autoptr(GString) spaced = g_string_new(text), tidy = g_string_new(NULL), group = g_string_new(NULL);
    g_string_replace(spaced, "\u00a0", " ", 0); /* no-break spaces come with text copied from a web page */
    guint line_count = 0;
    for (const char *at = spaced->str; *at;) {
        const guint number = line_count + 1;
        g_autofree char *line = take_line(&at, &line_count);
        if (!tidy_line(tidy, group, file, line, number, error)) {
            g_prefix_error(error, "%s:%u: ", path, number);
            return NULL;
        }
    }
    g_autoptr(GError) syntax = NULL;
    if (g_key_file_load_from_data(file->keys, tidy->str, tidy->len, G_KEY_FILE_KEEP_TRANSLATIONS, &syntax))
        return g_steal_pointer(&file);
    return fpv_fail_null(error, FPV_ERROR_INPUT, "%s: %s", path, syntax->message);
}

bool fpv_key_file_fail(GError **error, const FpvKeyFile *file, const char *group, const char *key,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *name = entry_name(group, key);
    return fpv_fail(error, FPV_ERROR_INPUT, "%s:%u: [%s]: %s", file->path,
                    GPOINTER_TO_UINT(g_hash_table_lookup(file->lines, name)), group, message);
}
