/* Tables in which every field is a number, and yet some may be no element: a row or a column of indices, the
 * sizes, or the parts of one number. */
#include "array/table.h"

#define OR_SHAPE ", or give the shape, as in FILE:f32:64x64"

static bool is_written_as(const char *field, size_t number)
{
    char digits[24];
    g_snprintf(digits, sizeof digits, "%zu", number);
    return g_str_equal(field, digits);
}

static void add_first_row(FpvTextLayout *layout, const FpvTextTable *table)
{
    layout->first_line = table->lines.number;
    layout->starts_with_indices = true;
    const char *line = table->lines.text->str;
    layout->is_indented = *line == ' ';
    layout->has_quoted_name = *line == '"' && strchr(line + 1, '"') == strrchr(line, '"');
    for (size_t column = 0; column < table->fields->len; column++) {
        const char *field = fpv_table_field(table, column);
        layout->starts_with_indices &= is_written_as(field, column);
        if (column < G_N_ELEMENTS(layout->first_numbers) && fpv_is_whole_number(field))
            layout->first_numbers[column] = g_ascii_strtoull(field, NULL, 10);
    }
}

static bool is_padded(const char *field)
{
    return field[0] == '0' && g_ascii_isdigit(field[1]);
}

/* Whether field `column` may go on with the number before it, which no quote or second blank has ended. */
static bool may_continue(const FpvTextTable *table, size_t column)
{
    const char *before = fpv_table_field(table, column - 1), *field = fpv_table_field(table, column);
    const char *between = table->lines.text->str + (field - table->scratch->str) - 1;
    return before + strlen(before) + 1 == field && *between == table->separator && strchr(", ", *between) &&
           fpv_is_whole_number(before) && g_ascii_isdigit(*field);
}

static bool is_group(const char *field)
{
    return strspn(field, G_CSET_DIGITS) == 3;
}

static bool is_grouped_number(const FpvTextTable *table)
{
    const char *first = fpv_table_field(table, 0);
    for (size_t column = 1; column < table->fields->len; column++)
        if (!may_continue(table, column) || !is_group(fpv_table_field(table, column)))
            return false;
    first += strspn(first, "+-");
    return table->fields->len > 1 && *first != '0' && strlen(first) <= 3;
}

static bool has_spare_zero(const char *field)
{
    const char *point = strpbrk(field, ".,");
    return point && point[strspn(point + 1, G_CSET_DIGITS)] == '0' && !strpbrk(field, "xX");
}

/* A row of two fields, which could be one number with a decimal comma. */
static void add_pair(FpvTextLayout *layout, const char *whole, const char *tail)
{
    const char *digits = whole + strspn(whole, "+-");
    const size_t length = strspn(tail, G_CSET_DIGITS);
    layout->paired_rows++;
    layout->shortest_rows += strlen(digits) == 1 && tail[length - 1] != '0';
    layout->has_long_tail |= length >= (*digits == '0' ? 2 : 3);
    layout->has_odd_pair |=
        g_str_equal(whole, "-0") || (length > 1 && tail[length] != '\0') || tail[length] == 'E';
}

void fpv_layout_add_row(FpvTextLayout *layout, const FpvTextTable *table, size_t blank_line)
{
    if (layout->rows == 0)
        add_first_row(layout, table);
    for (size_t column = 0; column < table->fields->len; column++) {
        const char *field = fpv_table_field(table, column);
        const bool is_fraction = !fpv_is_whole_number(field);
        layout->fractions += is_fraction;
        layout->has_spare_zero = layout->has_spare_zero || (is_fraction && has_spare_zero(field));
        layout->later_fractions += is_fraction && layout->rows > 0;
        if (!layout->padded_line && column > 0 && is_padded(field) && may_continue(table, column) &&
            !is_padded(fpv_table_field(table, column - 1)) && (table->separator == ',' || is_group(field)))
            layout->padded_line = table->lines.number;
    }
    /* Each count stops at the first row that does not fit. */
    if (layout->counting_rows == layout->rows)
        layout->counting_rows +=
            is_written_as(fpv_table_field(table, 0), layout->first_numbers[0] + layout->rows);
    if (layout->grouped_rows == layout->rows)
        layout->grouped_rows += is_grouped_number(table);
    if (layout->paired_rows == layout->rows && table->separator == ',' && table->fields->len == 2 &&
        may_continue(table, 1) && !strchr(fpv_table_field(table, 1), '.'))
        add_pair(layout, fpv_table_field(table, 0), fpv_table_field(table, 1));
    layout->gaps += blank_line != 0;
    layout->blank_line = layout->blank_line ? layout->blank_line : blank_line;
    layout->rows++;
}

/* pandas heads unnamed columns 0, 1, 2, and a program may print the sizes first. One whole number above a
 * column is how %g, R and MATLAB write a value too, so it stands out only where the rest would have given it
 * a point. MATLAB's display, which is indented, gives 0 none even then. */
static bool may_have_heading(const FpvTextLayout *layout, const FpvTextTable *table)
{
    const bool rest_has_points =
        layout->rows > 1 && layout->later_fractions == (layout->rows - 1) * table->columns;
    const bool starts_with_length = layout->rows > 2 && layout->first_numbers[0] == layout->rows - 1;
    if (table->columns == 1)
        return rest_has_points && layout->has_spare_zero &&
               (starts_with_length || (layout->starts_with_indices && !layout->is_indented));
    if (layout->starts_with_indices)
        return layout->later_fractions > 0;
    return rest_has_points && starts_with_length && table->columns == 2 && layout->first_numbers[1] == 2;
}

static bool has_names(const FpvTextLayout *layout, size_t count)
{
    return layout->heading.width == count && layout->heading.line + 1 == layout->first_line;
}

/* Data may count upward too, so the column must also be written unlike the others: without their point, in
 * quotes, or with no name in the heading, as by R. */
static bool may_have_row_numbers(const FpvTextLayout *layout, const FpvTextTable *table)
{
    return table->columns > 1 && layout->counting_rows == layout->rows && layout->first_numbers[0] <= 1 &&
           ((layout->rows > 1 && layout->has_spare_zero) || layout->has_quoted_name ||
            has_names(layout, table->columns - 1));
}

static bool may_have_decimal_commas(const FpvTextLayout *layout)
{
    const bool looks_like_fractions =
        layout->has_odd_pair ||
        (layout->rows > 1 && layout->shortest_rows == layout->rows && layout->has_long_tail);
    return layout->paired_rows == layout->rows &&
           (has_names(layout, 1) ||
            (looks_like_fractions && !layout->holds_integers && !has_names(layout, 2)));
}

static size_t line_of_split_number(const FpvTextLayout *layout)
{
    if ((layout->grouped_rows == layout->rows && layout->fractions > 0) || may_have_decimal_commas(layout))
        return layout->first_line;
    return layout->padded_line;
}

bool fpv_layout_check(const FpvTextLayout *layout, const FpvTextTable *table, GError **error)
{
    const size_t split_line = line_of_split_number(layout);
    const bool is_double_spaced = layout->gaps > 1 && layout->gaps == layout->rows - 1;
    if (split_line)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "line %zu: a %s could part two numbers or be within one; write 1234.5" OR_SHAPE,
                        split_line, table->separator == ',' ? "comma" : "space");
    if (may_have_heading(layout, table))
        return fpv_fail(
            error, FPV_ERROR_INPUT,
            "line %zu: it could be a heading or data; start it with '# ', write its numbers with a "
            "point" OR_SHAPE,
            layout->first_line);
    if (may_have_row_numbers(layout, table))
        return fpv_fail(
            error, FPV_ERROR_INPUT,
            "line %zu: the first column could number the rows or be data; save without it" OR_SHAPE,
            layout->first_line);
    /* That is how a spreadsheet writes an empty cell of a lone column. */
    if (table->columns == 1 && layout->gaps > 0 && !is_double_spaced)
        return fpv_table_refuse_empty_row(layout->blank_line, error);
    return true;
}
