/* Numbers in text and CSV. The first row that is all numbers fixes the separator and the width. */
#include "array/reader.h"
#include "array/table.h"
#include "base/file.h"
#include "num/parse.h"

#include <math.h>

typedef struct {
    FpvTextTable table;
    FpvTextLayout layout;
    FpvTextMargins margins;
    FpvType type;
    bool has_shape;
    GString *values;
    size_t *rounded_line; /* NULL if nobody asks */
    /* The first line on which each was seen, or 0. 1,234 could be a thousand, so it is unclear. */
    size_t decimal_point_line, decimal_comma_line, unclear_comma_line;
} TextReader;

static bool could_group_thousands(const char *field, const char *comma)
{
    const char *digits = field + strspn(field, "+-");
    return digits[0] != '0' && comma > digits && comma - digits <= 3 && strlen(comma + 1) == 3 &&
           strspn(comma + 1, "0123456789") == 3;
}

static void note_line(size_t *first, const TextReader *reader)
{
    if (*first == 0)
        *first = reader->table.lines.number;
}

/* The power of ten of a decimal number's last digit. Zeros that fill up a whole number, as in NumPy's 65500.0
 * for 65504, are no digits. */
static double last_place(const char *text)
{
    const char *point = text + strspn(text, "+-" G_CSET_DIGITS);
    const size_t decimals = *point == '.' ? strspn(point + 1, G_CSET_DIGITS) : 0;
    const char *exponent = strpbrk(point, "eE");
    double place = -(double)decimals;
    if (decimals == 0 || (decimals == 1 && point[1] == '0' && !exponent)) {
        place = 0;
        for (const char *digit = point; digit > text && digit[-1] == '0'; digit--)
            place++;
    }
    return exponent ? place + g_ascii_strtod(exponent + 1, NULL) : place;
}

/* Whether `text` could come from printing `value`. That is off by half a unit of the last digit, or by two
 * thirds in the shortest text of a power of two. */
static bool is_printing_of(double value, const char *text)
{
    const double written = g_ascii_strtod(text, NULL);
    return written == value || isnan(value) ||
           (!strpbrk(text, "xX") && fabs(written - value) <= 0.75 * pow(10, last_place(text)));
}

/* As printf("%#x") writes a float's bits. */
static bool could_be_bits(const char *field, FpvType type)
{
    return field[0] == '0' && g_ascii_tolower(field[1]) == 'x' && fpv_types[type].is_float &&
           !strpbrk(field, ".pP") && strlen(field + 2) >= 4;
}

static bool read_field(uint64_t *bits, TextReader *reader, char *field, GError **error)
{
    if (field[0] == '\0')
        return fpv_fail(error, FPV_ERROR_INPUT, "it is empty; write nan if that is meant");
    char *comma = strchr(field, ',');
    if (strchr(field, '.')) {
        note_line(&reader->decimal_point_line, reader);
    } else if (comma && !strchr(comma + 1, ',')) {
        note_line(could_group_thousands(field, comma) ? &reader->unclear_comma_line
                                                      : &reader->decimal_comma_line,
                  reader);
        *comma = '.';
    }
    if (!fpv_number_parse(bits, reader->type, field, error))
        return false;
    if (could_be_bits(field, reader->type))
        return fpv_fail(
            error, FPV_ERROR_INPUT,
            "%.40s could be a whole number or a float's bits; print with %%a, or name an integer type",
            field);
    if (reader->rounded_line && !is_printing_of(fpv_float_to_double(reader->type, *bits), field))
        note_line(reader->rounded_line, reader);
    return true;
}

static bool check_commas(const TextReader *reader, GError **error)
{
    size_t comma_line = reader->decimal_comma_line ? reader->decimal_comma_line : reader->unclear_comma_line;
    if (comma_line && (reader->decimal_point_line || !reader->decimal_comma_line))
        return fpv_fail(
            error, FPV_ERROR_INPUT,
            "line %zu: a comma within a number could mark decimals or thousands; write 1.234 or 1234",
            comma_line);
    return true;
}

static bool read_row(TextReader *reader, GError **error)
{
    const FpvTextTable *table = &reader->table;
    if (!fpv_table_check_spacing(table, error))
        return false;
    for (unsigned column = 0; column < table->fields->len; column++) {
        uint64_t bits = 0;
        if (!read_field(&bits, reader, g_ptr_array_index(table->fields, column), error)) {
            g_prefix_error(error, "line %zu, field %u: ", table->lines.number, column + 1);
            return false;
        }
        g_string_append_len(reader->values, (const char *)&bits, (gssize)fpv_types[reader->type].size_bytes);
    }
    if (table->fields->len == table->columns || reader->has_shape)
        return true;
    return fpv_fail(error, FPV_ERROR_INPUT, "line %zu: it has %u numbers, and the first row has %zu",
                    table->lines.number, table->fields->len, table->columns);
}

/* Rows of bare separators are skipped only at the end, where spreadsheets leave them. */
static bool read_rows(TextReader *reader, GError **error)
{
    FpvTextTable *table = &reader->table;
    FpvTextMargins *margins = &reader->margins;
    size_t blank_line = 0, empty_row = 0;
    bool has_comment = false;
    while (fpv_lines_next(&table->lines)) {
        fpv_table_split(table, table->separator);
        if (table->fields->len == 0) {
            has_comment |= table->lines.has_comment;
            if (table->lines.has_comment)
                continue;
            note_line(table->width > 1 ? &empty_row : &blank_line, reader);
            margins->empty_rows += table->width > 1;
            margins->blanks_below += table->width == 1 && table->columns == 1;
            continue;
        }
        if (empty_row)
            return fpv_table_refuse_empty_row(empty_row, error);
        fpv_layout_add_row(&reader->layout, table, has_comment ? 0 : blank_line);
        if (!read_row(reader, error))
            return false;
        margins->last_line = table->lines.number;
        blank_line = margins->blanks_below = 0;
        has_comment = false;
    }
    return (reader->has_shape || fpv_layout_check(&reader->layout, table, error)) &&
           check_commas(reader, error);
}

static FpvArray *read_table(const char *text, size_t size, const FpvArrayHint *hint, size_t *rounded_line,
                            GError **error)
{
    if (memchr(text, '\0', size))
        return fpv_fail_null(
            error, FPV_ERROR_INPUT,
            "it is neither .npy nor text; raw binary must be named .bin or .raw, or have the size "
            "given by FILE:TYPE:SHAPE");
    g_autoptr(GString) line = g_string_new(NULL), scratch = g_string_new(NULL), values = g_string_new(NULL);
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    const FpvType type = hint->has_type ? hint->type : FPV_F64;
    TextReader reader = {
        .table = { .lines = { text, text + size, .text = line },
                   .separator = ',',
                   .scratch = scratch,
                   .fields = fields },
        .layout = { .holds_integers = !fpv_types[type].is_float },
        .margins = { .is_in_doubt = hint->rank == 0 },
        .type = type,
        .has_shape = hint->rank > 0,
        .values = values,
        .rounded_line = fpv_types[type].is_float && type != FPV_F64 ? rounded_line : NULL,
    };
    if (!fpv_table_skip_titles(&reader.table, &reader.layout.heading, error) || !read_rows(&reader, error))
        return NULL;
    const size_t count = values->len / fpv_types[type].size_bytes, columns = reader.table.columns;
    reader.margins.blanks_above = columns == 1 ? reader.layout.heading.blanks_below : 0;
    if (hint->margins)
        *hint->margins = reader.margins;
    if (reader.has_shape || columns == 1 || columns == count)
        return fpv_array_new_from_data(type, 1, &count, values->str, error);
    return fpv_array_new_from_data(type, 2, (size_t[]){ count / columns, columns }, values->str, error);
}

/* A blank line at one end of one file is common. It hides a difference in the values where the other file has
 * it at the other end. */
bool fpv_text_margins_check(const FpvTextMargins margins[2], const char *const names[2], GError **error)
{
    const FpvTextMargins *a = &margins[0], *b = &margins[1];
    if (!a->is_in_doubt || !b->is_in_doubt)
        return true;
    const bool is_shifted = a->blanks_above != b->blanks_above &&
                            a->blanks_above + a->blanks_below == b->blanks_above + b->blanks_below;
    if (a->empty_rows == b->empty_rows && !is_shifted)
        return true;
    const size_t longer = is_shifted ? b->blanks_below > a->blanks_below : b->empty_rows > a->empty_rows;
    return fpv_fail(
        error, FPV_ERROR_INPUT,
        "%s: line %zu: an empty row could stand for missing values, and %s does not end in as many; "
        "write nan, remove it, or give the shape, as in FILE:f32:64x64",
        names[longer], margins[longer].last_line + 1, names[!longer]);
}

/* PowerShell's > and a spreadsheet's "Unicode text" write that. */
bool fpv_is_utf16(const char *bytes, size_t size)
{
    return size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
}

FpvArray *fpv_text_read(const char *bytes, size_t size, const FpvArrayHint *hint, size_t *rounded_line,
                        GError **error)
{
    if (fpv_is_utf16(bytes, size)) {
        gsize length;
        g_autofree char *text = g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", NULL, &length, NULL);
        if (text)
            return read_table(text, length, hint, rounded_line, error);
    }
    const size_t mark_bytes = fpv_byte_order_mark_length(bytes, size);
    return read_table(bytes + mark_bytes, size - mark_bytes, hint, rounded_line, error);
}
