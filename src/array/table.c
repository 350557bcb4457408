/* Text into lines, and lines into fields. */
#include "array/table.h"

#define BLANKS " \t"

/* A spreadsheet writes #N/A, #DIV/0!, their translations or #### in place of a value. */
static bool is_spreadsheet_error(const char *text, size_t length)
{
    g_autofree char *start = g_strndup(text, MIN(length, 32));
    return length > 1 && text[1] != ' ' &&
           g_regex_match_simple("^##+[\"\t,;|]|^#(N/[A-Z]|NV|[^\\s#!a-z]+[!?])(\\s*$|[\"\t,;|]| +[-+#\\d])",
                                start, G_REGEX_RAW, 0);
}

static bool is_between_thousands(const GString *before, const char *after)
{
    return before->len > 0 && g_ascii_isdigit(before->str[before->len - 1]) &&
           strspn(after, G_CSET_DIGITS) == 3;
}

/* Hard spaces, wide digits, the typographer's minus and the sign for infinity. Unicode's compatibility forms
 * would make 103 of a cubed 10. */
static void spell_in_ascii(FpvTextLines *lines)
{
    g_autofree char *valid = g_utf8_make_valid(lines->text->str, -1);
    GString *text = g_string_truncate(lines->text, 0);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        const bool is_hard_space = c > 0x7f && g_unichar_isspace(c);
        const bool groups = is_hard_space && is_between_thousands(text, g_utf8_next_char(at));
        lines->has_grouped_digits |= groups;
        if (is_hard_space && !groups)
            g_string_append_c(text, ' ');
        else if (c >= U'\uff01' && c <= U'\uff5e')
            g_string_append_c(text, (char)(c - U'\uff01' + '!'));
        else if (c == U'\u2212' || c == U'\u221e')
            g_string_append(text, c == U'\u2212' ? "-" : "inf");
        else
            g_string_append_unichar(text, c);
    }
}

/* Python's csv module on Windows may end lines with two returns and a line feed. */
static size_t ending_length(const char *at, const char *end)
{
    const size_t left = (size_t)(end - at);
    return left >= 3 && memcmp(at, "\r\r\n", 3) == 0 ? 3
           : left >= 2 && memcmp(at, "\r\n", 2) == 0 ? 2
                                                     : left > 0;
}

bool fpv_lines_next(FpvTextLines *lines)
{
    if (lines->next == lines->end)
        return false;
    const char *start = lines->next, *stop = start;
    while (stop < lines->end && *stop != '\n' && *stop != '\r')
        stop++;
    lines->next = stop + ending_length(stop, lines->end);
    lines->number++;
    const char *mark = memchr(start, '#', (size_t)(stop - start));
    lines->has_comment = mark && (mark == start || g_ascii_isspace(mark[-1])) &&
                         !is_spreadsheet_error(mark, (size_t)(stop - mark));
    g_string_append_len(g_string_truncate(lines->text, 0), start, (lines->has_comment ? mark : stop) - start);
    /* Marks alone say nothing, and may be a number too wide for its cell. */
    while (lines->has_comment && mark < stop && *mark == '#')
        mark++;
    lines->has_comment &= mark != stop;
    lines->has_grouped_digits = false;
    if (!g_str_is_ascii(lines->text->str))
        spell_in_ascii(lines);
    return true;
}

static char *trim_field(char *field)
{
    size_t length = strlen(g_strstrip(field));
    if (length < 2 || field[0] != '"' || field[length - 1] != '"')
        return field;
    field[length - 1] = '\0';
    return g_strstrip(field + 1);
}

void fpv_table_split(FpvTextTable *table, char separator)
{
    char *at = g_string_assign(table->scratch, table->lines.text->str)->str;
    unsigned used = 0;
    g_ptr_array_set_size(table->fields, 0);
    for (bool more = true; more; at++) {
        if (separator == FPV_ANY_BLANK)
            at += strspn(at, BLANKS);
        char *field = at;
        bool has_quotes = false;
        for (bool quoted = false; *at; at++) {
            quoted ^= *at == '"';
            has_quotes |= quoted;
            if (!quoted && (*at == separator || (separator == FPV_ANY_BLANK && *at == '\t')))
                break;
        }
        more = *at != '\0';
        *at = '\0';
        field = trim_field(field);
        g_ptr_array_add(table->fields, field);
        /* pandas writes "" for a missing value that is alone in its row. */
        if (*field || (has_quotes && (separator == FPV_ANY_BLANK || (!more && table->fields->len == 1))))
            used = table->fields->len;
    }
    table->width = table->fields->len;
    g_ptr_array_set_size(table->fields, (gint)used);
}

static bool has_gap_between_tabs(const char *line)
{
    const char *piece = line;
    while (piece[strspn(piece, " ")] != '\t') {
        const char *tab = strchr(piece, '\t');
        if (!tab)
            return false;
        piece = tab + 1;
    }
    return piece[strspn(piece, BLANKS)] != '\0';
}

bool fpv_table_check_spacing(const FpvTextTable *table, GError **error)
{
    if (table->lines.has_grouped_digits)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "line %zu: a hard space could part thousands or numbers; write 1234.5, or use commas",
                        table->lines.number);
    if (table->separator == FPV_ANY_BLANK && has_gap_between_tabs(table->lines.text->str))
        return fpv_fail(
            error, FPV_ERROR_INPUT,
            "line %zu: the field before a tab is empty; write nan if that is meant, or remove the tab",
            table->lines.number);
    return true;
}

bool fpv_table_refuse_empty_row(size_t line, GError **error)
{
    return fpv_fail(error, FPV_ERROR_INPUT,
                    "line %zu: an empty row could stand for missing values; write nan, or remove it", line);
}
