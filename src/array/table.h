/* The parts of the reader of text: lines and their fields, the titles above the data, and layouts that could
 * be read in two ways. Nothing that may stand for a value is ever skipped. */
#pragma once

#include "base/error.h"

#define FPV_ANY_BLANK ' '

typedef struct {
    const char *next, *end;
    size_t number; /* of the current line, from 1 */
    GString *text; /* the current line, without its comment */
    bool has_comment;
    bool has_grouped_digits; /* a hard space stands between thousands */
} FpvTextLines;

typedef struct {
    FpvTextLines lines;
    char separator;
    size_t columns;    /* of the first row */
    GString *scratch;  /* holds the text of the fields */
    GPtrArray *fields; /* of the current line, but for empty ones at its end */
    size_t width;      /* those included */
} FpvTextTable;

bool fpv_lines_next(FpvTextLines *lines);
void fpv_table_split(FpvTextTable *table, char separator);

static inline const char *fpv_table_field(const FpvTextTable *table, size_t column)
{
    return g_ptr_array_index(table->fields, column);
}

/* Digits alone, with or without a sign. */
static inline bool fpv_is_whole_number(const char *text)
{
    const char *digits = text + (*text == '-' || *text == '+');
    return *digits && !digits[strspn(digits, G_CSET_DIGITS)];
}

/* Fails if the current line has an empty field between tabs, or digits in groups. */
bool fpv_table_check_spacing(const FpvTextTable *table, GError **error);

bool fpv_table_refuse_empty_row(size_t line, GError **error);

/* The line just above the first row. */
typedef struct {
    size_t line, width;  /* 0 if there is none */
    size_t blanks_below; /* between it, a comment or the start, and the first row */
} FpvTextHeading;

/* Finds the first row of numbers, which sets the separator and the columns, and leaves it as the next line.
 */
bool fpv_table_skip_titles(FpvTextTable *table, FpvTextHeading *heading, GError **error);

/* What the rows so far look like. Start from zeros, but for the heading and the type. */
typedef struct {
    FpvTextHeading heading;
    bool holds_integers;
    size_t rows, first_line;
    bool is_indented, has_quoted_name; /* the first row */
    bool has_spare_zero;               /* a field like 2.0 or 0.250, whose writer gives every float a point */
    bool starts_with_indices;          /* 0, 1, 2, ... */
    size_t first_numbers[2];           /* of a first row of whole numbers */
    /* How many fields are not written as whole numbers: in all, and below the first row. */
    size_t fractions, later_fractions;
    size_t counting_rows;    /* whose first field is one more than that of the row before */
    size_t grouped_rows;     /* that read as one number with its thousands in groups */
    size_t paired_rows;      /* that read as one number with a decimal comma */
    size_t shortest_rows;    /* of those, with one digit before it and no 0 at the end */
    bool has_long_tail;      /* one of them is like 1,125 or 0,25 */
    bool has_odd_pair;       /* one is like -0,5 or 1,5E-03, as two whole numbers are not written */
    size_t padded_line;      /* the first with a field like the 05 of 1,05 */
    size_t blank_line, gaps; /* the first blank line between rows, and how many rows follow one */
} FpvTextLayout;

/* `blank_line` is the first of the blank lines just above the current row, or 0. */
void fpv_layout_add_row(FpvTextLayout *layout, const FpvTextTable *table, size_t blank_line);
/* Fails if not every number is surely one element. A shape from the user leaves no such doubt. */
bool fpv_layout_check(const FpvTextLayout *layout, const FpvTextTable *table, GError **error);
