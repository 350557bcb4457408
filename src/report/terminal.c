/* A page as text of a given width. */
#include "report/page.h"

#include <math.h>

enum { MIN_COLUMNS = 80, DEFAULT_COLUMNS = 100, MAX_COLUMNS = 120 };
enum { MARGIN = 2, GAP = 2, SOURCE_GUTTER = 6, MIN_WRAPPED = 24, MIN_NAME = 8, MAX_BAR = 20, EIGHTHS = 8 };

#define BOLD "1"
#define BAR_COLOUR "36"

static const char *const tone_colours[] = { [FPV_TONE_PLAIN] = NULL,
                                            [FPV_TONE_FAINT] = "2",
                                            [FPV_TONE_GOOD] = "1;32",
                                            [FPV_TONE_WARNING] = "1;33",
                                            [FPV_TONE_BAD] = "1;31" };

typedef struct {
    GString *out;
    bool colour;
    int columns;
    int at; /* the column reached on this line */
} Terminal;

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        const gunichar c = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}

static void put(Terminal *terminal, const char *colour, const char *text)
{
    if (terminal->colour && colour && *text)
        g_string_append_printf(terminal->out, "\033[%sm%s\033[0m", colour, text);
    else
        g_string_append(terminal->out, text);
    terminal->at += width_of(text);
}

static void move_to(Terminal *terminal, int column)
{
    while (terminal->at < column)
        put(terminal, NULL, " ");
}

static void end_line(Terminal *terminal)
{
    GString *out = terminal->out;
    while (out->len > 0 && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
    terminal->at = 0;
}

/* A word is never split, so that paths and names can be copied. */
static void put_wrapped(Terminal *terminal, const char *colour, const char *text, int indent)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    g_autoptr(GString) line = g_string_new(NULL);
    int end = terminal->at;
    for (char **word = words; *word; word++) {
        const int space = word > words, width = width_of(*word);
        if (end > indent && end + space + width > terminal->columns) {
            put(terminal, colour, line->str);
            end_line(terminal);
            move_to(terminal, indent);
            g_string_assign(line, *word);
            end = indent + width;
        } else {
            g_string_append_printf(line, "%*s%s", space, "", *word);
            end += space + width;
        }
    }
    put(terminal, colour, line->str);
}

/* One character wide, a bar grows upwards. Anything that is not zero shows. */
static void put_bar(Terminal *terminal, double fraction, int width)
{
    static const char *const across[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
    static const char *const upward[] = { "", "▁", "▂", "▃", "▄", "▅", "▆", "▇" };
    const int eighths = fraction > 0 ? (int)CLAMP(round(fraction * width * EIGHTHS), 1, width * EIGHTHS) : 0;
    g_autoptr(GString) bar = g_string_new(NULL);
    for (int i = 0; i < eighths / EIGHTHS; i++)
        g_string_append(bar, "█");
    g_string_append(bar, (width == 1 ? upward : across)[eighths % EIGHTHS]);
    put(terminal, BAR_COLOUR, bar->str);
}

typedef struct {
    int text, bar; /* widths; the bar's includes the space before it */
} Column;

static Column *measure_columns(const FpvTable *table, int room)
{
    const guint count = fpv_table_columns(table);
    Column *columns = g_new0(Column, count);
    int bars = 0;
    for (guint c = 0; c < count; c++) {
        for (guint r = 0; r < table->rows->len; r++) {
            columns[c].text = MAX(columns[c].text, width_of(fpv_table_at(table, r, c)->text));
            columns[c].bar |= fpv_table_at(table, r, c)->has_bar;
        }
        if (fpv_table_alignment(table, c) == 'w')
            columns[c].text = MIN(columns[c].text, MIN_WRAPPED);
        room -= columns[c].text + (c > 0 ? GAP : 0);
        bars += columns[c].bar;
    }
    if (table->has_long_names && room < 0 && columns[0].text + room >= MIN_NAME)
        columns[0].text += room;
    for (guint c = 0; c < count; c++)
        if (columns[c].bar)
            columns[c].bar = room / bars < EIGHTHS ? 2 : MIN(room / bars, MAX_BAR + 1);
    return columns;
}

static void put_cell(Terminal *terminal, const FpvTable *table, guint row, guint index, Column column)
{
    const FpvCell *cell = fpv_table_at(table, row, index);
    const char *colour = row == 0 ? BOLD : tone_colours[cell->tone];
    const int start = terminal->at;
    if (fpv_table_alignment(table, index) == 'w') {
        put_wrapped(terminal, colour, cell->text, start);
        return;
    }
    if (fpv_table_alignment(table, index) == 'r')
        move_to(terminal, start + column.text - width_of(cell->text));
    put(terminal, colour, cell->text);
    if (cell->has_bar) {
        move_to(terminal, start + column.text + 1);
        put_bar(terminal, cell->bar, column.bar - 1);
    }
    if (terminal->at > start + column.text + column.bar)
        end_line(terminal);
    move_to(terminal, start + column.text + column.bar);
}

/* A table that is too wide goes on below, with its first column repeated. */
static void put_table(Terminal *terminal, const FpvTable *table)
{
    const guint count = fpv_table_columns(table);
    g_autofree Column *columns = measure_columns(table, terminal->columns - MARGIN);
    guint first = 1;
    do {
        guint end = first;
        for (int used = MARGIN + columns[0].text; end < count; end++) {
            used += GAP + columns[end].text + columns[end].bar;
            if (used > terminal->columns && end > first)
                break;
        }
        if (first > 1)
            end_line(terminal);
        for (guint row = 0; row < table->rows->len; row++) {
            move_to(terminal, MARGIN);
            put_cell(terminal, table, row, 0, columns[0]);
            for (guint c = first; c < end; c++) {
                move_to(terminal, terminal->at + GAP);
                put_cell(terminal, table, row, c, columns[c]);
            }
            end_line(terminal);
        }
        first = end;
    } while (first < count);
}

static void put_labelled(Terminal *terminal, const FpvPageBlock *block, int margin)
{
    move_to(terminal, margin);
    if (*block->label) {
        put(terminal, block->tone == FPV_TONE_PLAIN ? BOLD : tone_colours[block->tone], block->label);
        put(terminal, NULL, ": ");
    }
    put_wrapped(terminal, *block->label ? NULL : tone_colours[block->tone], block->text,
                *block->label ? margin + MARGIN : margin);
}

static void put_code(Terminal *terminal, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (line > lines)
            end_line(terminal);
        move_to(terminal, 2 * MARGIN);
        put(terminal, NULL, *line);
    }
}

static void put_block(Terminal *terminal, const FpvPageBlock *block, int label_width)
{
    switch (block->kind) {
    case FPV_BLOCK_TITLE:
    case FPV_BLOCK_HEADING: put_wrapped(terminal, BOLD, block->text, 0); break;
    case FPV_BLOCK_VERDICT:
    case FPV_BLOCK_DIAGNOSTIC: put_labelled(terminal, block, 0); break;
    case FPV_BLOCK_PARAGRAPH: put_labelled(terminal, block, *block->label ? 0 : MARGIN); break;
    case FPV_BLOCK_FACT:
        move_to(terminal, MARGIN);
        put(terminal, tone_colours[FPV_TONE_FAINT], block->label);
        move_to(terminal, MARGIN + label_width + (label_width ? GAP : 0));
        put_wrapped(terminal, tone_colours[block->tone], block->text, terminal->at);
        break;
    case FPV_BLOCK_SOURCE:
        move_to(terminal, SOURCE_GUTTER - width_of(block->label));
        put(terminal, tone_colours[FPV_TONE_FAINT], block->label);
        put(terminal, tone_colours[FPV_TONE_FAINT], " | ");
        put_wrapped(terminal, BOLD, block->text, terminal->at + MARGIN);
        break;
    case FPV_BLOCK_CODE: put_code(terminal, block->text); break;
    case FPV_BLOCK_TABLE: put_table(terminal, &block->table); return;
    case FPV_BLOCK_CHARTS: return;
    }
    end_line(terminal);
}

static bool needs_blank_line(const FpvPageBlock *previous, const FpvPageBlock *block)
{
    switch (block->kind) {
    case FPV_BLOCK_FACT:
    case FPV_BLOCK_SOURCE:
    case FPV_BLOCK_CODE: return previous->kind == FPV_BLOCK_TABLE;
    case FPV_BLOCK_TABLE: return previous->kind != FPV_BLOCK_HEADING;
    case FPV_BLOCK_PARAGRAPH:
        return previous->kind != FPV_BLOCK_HEADING &&
               (previous->kind != block->kind || !*previous->label != !*block->label);
    default: return true;
    }
}

static int widest_fact_label(const GPtrArray *blocks, guint first)
{
    int width = 0;
    for (guint i = first; i < blocks->len && ((FpvPageBlock *)blocks->pdata[i])->kind == FPV_BLOCK_FACT; i++)
        width = MAX(width, width_of(((FpvPageBlock *)blocks->pdata[i])->label));
    return width;
}

char *fpv_page_to_terminal(const FpvPage *page, FpvTextStyle style)
{
    const int columns = style.columns ? CLAMP(style.columns, MIN_COLUMNS, MAX_COLUMNS) : DEFAULT_COLUMNS;
    Terminal terminal = { .out = g_string_new(NULL), .colour = style.colour };
    int label_width = 0;
    const FpvPageBlock *previous = NULL;
    for (guint i = 0; i < page->len; i++) {
        const FpvPageBlock *block = page->pdata[i];
        if (block->kind == FPV_BLOCK_CHARTS)
            continue;
        if (previous && needs_blank_line(previous, block))
            end_line(&terminal);
        if (!previous || previous->kind != FPV_BLOCK_FACT)
            label_width = widest_fact_label(page, i);
        /* A script reads the last line, so a verdict is wrapped only on a screen. */
        terminal.columns = block->kind == FPV_BLOCK_VERDICT && !style.columns ? G_MAXINT : columns;
        put_block(&terminal, block, label_width);
        previous = block;
    }
    return g_string_free(terminal.out, FALSE);
}
