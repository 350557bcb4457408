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

void fpv_layout_add_row(FpvTextLayout *layout, const FpvTextTable *table, size_t blank_line)
{
    if (layout->rows == 0)
        add_first_row(layout, table);
    for (size_t column = 0; column < table->fields->len; column++) {
        const char *field = fpv_table_field(table, column);
        const bool is_fraction = !fpv_is_whole_number(field);
        layout->fractions += is_fraction;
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
    if (layout->paired_rows == layout->rows)
        layout->paired_rows += table->separator == ',' && table->fields->len == 2 && may_continue(table, 1);
    layout->gaps += blank_line != 0;
    layout->blank_line = layout->blank_line ? layout->blank_line : blank_line;
    layout->rows++;
}

/* pandas heads unnamed columns 0, 1, 2, and writes every float with a point. %g starts many a column with 0.
 */
static bool may_have_heading(const FpvTextLayout *layout, const FpvTextTable *table)
{
    const bool rest_has_points =
        layout->rows > 1 && layout->later_fractions == (layout->rows - 1) * table->columns;
    const bool starts_with_sizes = table->columns <= 2 && layout->first_numbers[0] == layout->rows - 1 &&
                                   layout->rows > 2 && (table->columns == 1 || layout->first_numbers[1] == 2);
    if (layout->starts_with_indices && table->columns > 1)
        return layout->later_fractions > 0;
    return rest_has_points && (layout->starts_with_indices || starts_with_sizes);
}

/* R leaves the column of row names out of its heading. */
static bool may_have_row_numbers(const FpvTextLayout *layout, const FpvTextTable *table)
{
    return table->columns > 1 && layout->counting_rows == layout->rows && layout->first_numbers[0] <= 1 &&
           ((layout->rows > 1 && layout->fractions > 0) || layout->heading.width == table->columns - 1);
}

static size_t line_of_split_number(const FpvTextLayout *layout)
{
    const bool has_one_name = layout->heading.width == 1 && layout->heading.line + 1 == layout->first_line;
    if ((layout->grouped_rows == layout->rows && layout->fractions > 0) ||
        (layout->paired_rows == layout->rows && layout->fractions == 0 && has_one_name))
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
