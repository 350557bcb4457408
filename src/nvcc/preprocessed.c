#include "nvcc/preprocessed.h"

#include <stdbool.h>
#include <string.h>

static bool is_code(const char *line)
{
    return line[0] == '#' ? line[1] != ' ' : line[strspn(line, " \t")] != '\n';
}

char *fpv_preprocessed_digest(GBytes *code, const char *own_folder)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);
    const size_t folder_length = strlen(own_folder);
    for (const char *line = g_bytes_get_data(code, NULL), *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += *end != '\0';
        if (!is_code(line))
            continue;
        for (const char *own; (own = memmem(line, end - line, own_folder, folder_length));) {
            g_checksum_update(digest, (const guchar *)line, own - line);
            line = own + folder_length;
        }
        g_checksum_update(digest, (const guchar *)line, end - line);
    }
    return g_strdup(g_checksum_get_string(digest));
}

#define GLOBAL "__attribute__((global))"
#define GAP "(?:\\s|^#[^\\n]*+|(?:__attribute__|decltype)\\s*+(?&group))"
#define GROUP "(?(DEFINE)(?<group>\\((?:[^()]++|(?&group))*+\\)))"

/* The group "name" of a match at the start of a declaration, or NULL. */
static char *name_in(const GRegex *regex, const char *declaration)
{
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *head = g_strndup(declaration, strcspn(declaration, "{;") + 1);
    return g_regex_match(regex, head, G_REGEX_MATCH_ANCHORED, &match)
               ? g_match_info_fetch_named(match, "name")
               : NULL;
}

/* `quote` opens R"delimiter(...)delimiter". */
static const char *end_of_raw_string(const char *quote)
{
    g_autofree char *closing = g_strdup_printf(")%.*s\"", (int)strcspn(quote + 1, "(\n"), quote + 1);
    const char *end = strstr(quote, closing);
    return end ? end + strlen(closing) - 1 : quote;
}

const char *fpv_preprocessed_token_end(const char *c)
{
    if (*c == '#')
        return strchrnul(c, '\n') - 1;
    if (*c == '"' || *c == '\'') {
        const char quote = *c;
        while (c[1] && *++c != quote && *c != '\n')
            c += *c == '\\' && c[1];
        return c;
    }
    const bool is_number = g_ascii_isdigit(*c), is_word = g_ascii_isalnum(*c) || *c == '_';
    while (is_word && (g_ascii_isalnum(c[1]) || c[1] == '_' || (is_number && c[1] == '\'')))
        c++;
    return *c == 'R' && c[1] == '"' ? end_of_raw_string(c + 1) : c;
}

char **fpv_preprocessed_kernel_names(GBytes *code)
{
    const GRegexCompileFlags how = G_REGEX_RAW | G_REGEX_MULTILINE;
    g_autoptr(GRegex) opening =
        g_regex_new("namespace\\b" GAP "*+(?<name>[\\w:]*+)" GAP "*+\\{" GROUP, how, 0, NULL);
    g_autoptr(GRegex) kernel =
        g_regex_new("(?:" GAP "++|<[^<>]*+>|[^(])*?\\b(?!__attribute__|decltype)(?<name>\\w++)\\s*+\\(" GROUP,
                    how, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GString) scope = g_string_new(NULL);
    g_autoptr(GArray) outer_lengths =
        g_array_new(false, false, sizeof(gsize)); /* of `scope`, by open brace */
    g_autofree char *entered = NULL;
    for (const char *c = g_bytes_get_data(code, NULL); *c; c = fpv_preprocessed_token_end(c) + 1) {
        if (*c == '{') {
            g_array_append_val(outer_lengths, scope->len);
            if (entered && *entered)
                g_string_append_printf(scope, "%s::", entered);
            g_clear_pointer(&entered, g_free);
        } else if (*c == '}' && outer_lengths->len > 0) {
            g_string_truncate(scope, g_array_index(outer_lengths, gsize, outer_lengths->len - 1));
            g_array_set_size(outer_lengths, outer_lengths->len - 1);
        } else if (*c == 'n' && !entered && strncmp(c, "namespace", strlen("namespace")) == 0) {
            entered = name_in(opening, c);
        } else if (*c == '_' && strncmp(c, GLOBAL, strlen(GLOBAL)) == 0) {
            g_autofree char *name = name_in(kernel, c), *whole = g_strconcat(scope->str, name, NULL);
            if (name && !g_ptr_array_find_with_equal_func(names, whole, g_str_equal, NULL))
                g_ptr_array_add(names, g_steal_pointer(&whole));
        }
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&names), false);
}
