/* The lines above the first row of numbers. They are skipped only if they cannot be data. */
#include "array/table.h"

#include "num/parse.h"

/* What programs write where a number is missing. */
static const char *const stand_ins[] = { "na",        "n/a", "nat",  "null",  "none", "missing",
                                         "undefined", "nil", "true", "false", NULL };

enum { MAX_TITLES = 1000 };

static size_t count_numbers(const FpvTextTable *table)
{
    size_t count = 0;
    for (size_t column = 0; column < table->fields->len; column++) {
        g_autofree char *field = g_strdelimit(g_strdup(fpv_table_field(table, column)), ",", '.');
        count += fpv_is_number(field);
    }
    return count;
}

/* Whether the current line is all numbers, and if so under which separator. */
static bool choose_separator(FpvTextTable *table)
{
    const char *line = table->lines.text->str;
    for (const char *candidate = ";|,\t "; *candidate; candidate++) {
        if (*candidate != FPV_ANY_BLANK && !strchr(line, *candidate))
            continue;
        fpv_table_split(table, *candidate);
        if (table->fields->len > 0 && count_numbers(table) == table->fields->len) {
            table->separator = *candidate;
            table->columns = table->fields->len;
            return true;
        }
    }
    return false;
}

static bool has_only_whole_numbers(const FpvTextTable *table)
{
    for (size_t column = 0; column < table->fields->len; column++)
        if (!fpv_is_whole_number(fpv_table_field(table, column)))
            return false;
    return true;
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

/* The numbers and their stand-ins among the words of a line. Dates, times and versions such as 13.0.88 are
 * words. */
typedef struct {
    size_t words, fractions;
    size_t longest_run, longest_run_with_fraction;
    bool ends_in_number;
} Numbers;

/* With a unit or without. */
static bool is_fraction(const char *word)
{
    return !fpv_is_whole_number(word) &&
           (fpv_is_number(word) || matches("^[-+]?\\d*[.,]\\d+(e[-+]?\\d+)?[\\pL%/]*\\.?$", word));
}

static Numbers find_numbers(const FpvTextTable *table)
{
    const char *marks = table->separator == ',' ? "[\\w.+\\-/%]" : "(?:[\\w.+\\-/%]|(?<=\\d),(?=\\d))";
    g_autofree char *pattern = g_strdup_printf("(?:%s|(?<=\\d):(?=\\d))++", marks);
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    Numbers found = { 0 };
    size_t run = 0, fractions_in_run = 0;
    for (g_regex_match(regex, table->lines.text->str, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *written = g_match_info_fetch(match, 0), *word = g_ascii_strdown(written, -1);
        const bool has_fraction = is_fraction(word), is_stand_in = g_strv_contains(stand_ins, word);
        found.ends_in_number = has_fraction || is_stand_in || fpv_is_whole_number(word);
        found.words += !found.ends_in_number;
        found.fractions += has_fraction;
        run = found.ends_in_number ? run + 1 : 0;
        fractions_in_run = found.ends_in_number ? fractions_in_run + has_fraction : 0;
        found.longest_run = MAX(found.longest_run, run);
        if (fractions_in_run > 0)
            found.longest_run_with_fraction = MAX(found.longest_run_with_fraction, run);
    }
    return found;
}

static bool is_ruled_line(const char *line)
{
    return !strpbrk(line, G_CSET_DIGITS) && matches("[-=_~\\x{2500}-\\x{257f}]{3}", line);
}

/* "y = 1.5 2.5" above rows of two. Above one column, "Results of run 7" is a title unless the column holds
 * whole numbers too. */
static bool could_be_row(const FpvTextTable *table, bool data_is_whole)
{
    const char *line = table->lines.text->str;
    if (matches("^[\\s\"'\\[({$]*([-+.]*\\d|#|err:\\d)", line))
        return true;
    if (!matches("[\\pL\\x{fffd}]", line))
        return !is_ruled_line(line);
    const Numbers found = find_numbers(table);
    if (found.fractions >= table->columns || found.longest_run_with_fraction > 1 || found.words == 0)
        return true;
    if (table->columns > 1)
        return found.longest_run >= table->columns;
    return (found.longest_run > 0 && strchr(line, '=')) ||
           (found.ends_in_number && (data_is_whole || found.words < 2 || strpbrk(line, ":[(")));
}

static bool check_title(FpvTextTable *table, bool data_is_whole, GError **error)
{
    const size_t width = table->fields->len;
    if (width == table->columns && width > 1 && !*fpv_table_field(table, 0))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "line %zu: its first field is empty; write nan if that is meant, or if that column "
                        "numbers the rows, save without it",
                        table->lines.number);
    const bool is_partly_numbers = width == table->columns && count_numbers(table) > 0;
    if (!is_partly_numbers && !could_be_row(table, data_is_whole))
        return true;
    if (table->lines.has_grouped_digits)
        return fpv_table_check_spacing(table, error);
    g_autofree char *line =
        g_utf8_make_valid(table->lines.text->str, (gssize)MIN(table->lines.text->len, 60));
    return fpv_fail(error, FPV_ERROR_INPUT,
                    "line %zu: '%s' is not all numbers; if it is a title, start it with '# '",
                    table->lines.number, line);
}

bool fpv_table_skip_titles(FpvTextTable *table, FpvTextHeading *heading, GError **error)
{
    const FpvTextLines start = table->lines;
    bool found = false;
    while (!found && fpv_lines_next(&table->lines))
        found = choose_separator(table);
    table->columns = found ? table->columns : 1;
    const size_t first_row = table->lines.number;
    const bool data_is_whole = found && has_only_whole_numbers(table);
    const bool ends_in_empty_field = table->separator != FPV_ANY_BLANK && table->width > table->columns;
    size_t empty_row = 0, titles = 0;
    for (table->lines = start; table->lines.number + found < first_row && fpv_lines_next(&table->lines);) {
        const char *line = table->lines.text->str;
        fpv_table_split(table, table->separator);
        if (table->fields->len == 0 || !line[strspn(line, " \t,;\"")]) {
            if (!empty_row && !table->lines.has_comment && (table->fields->len > 0 || table->width > 1))
                empty_row = table->lines.number;
            heading->blanks_below = table->lines.has_comment ? 0 : heading->blanks_below + 1;
            continue;
        }
        if (++titles > MAX_TITLES)
            return fpv_fail(error, FPV_ERROR_INPUT, "line %zu: it is past the limit of %d lines of titles",
                            table->lines.number, MAX_TITLES);
        if (!check_title(table, data_is_whole, error))
            return false;
        *heading = (FpvTextHeading){ table->lines.number, table->fields->len, 0 };
        empty_row = 0;
    }
    if (!found)
        return fpv_fail(error, FPV_ERROR_INPUT, "no line of it is all numbers");
    if (empty_row)
        return fpv_table_refuse_empty_row(empty_row, error);
    if (ends_in_empty_field && heading->width > table->columns)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "line %zu, field %zu: it is empty; write nan if that is meant", first_row,
                        table->columns + 1);
    return true;
}
