/* A report as a sequence of blocks. What is said is decided once, by whoever fills the page; the terminal,
 * Markdown and HTML differ only in how they lay it out. Text is cleaned as it is added (result/words.h), and
 * escaped as it is laid out. */
#pragma once

#include "report/chart.h"
#include "report/report.h"
#include "result/words.h"

typedef enum { FPV_TONE_PLAIN, FPV_TONE_FAINT, FPV_TONE_GOOD, FPV_TONE_WARNING, FPV_TONE_BAD } FpvTone;

typedef enum {
    FPV_BLOCK_TITLE,
    FPV_BLOCK_HEADING,
    FPV_BLOCK_VERDICT,    /* the label is one word, such as FAIL */
    FPV_BLOCK_PARAGRAPH,  /* the label, if any, leads it: "warning" */
    FPV_BLOCK_FACT,       /* a label and its value, aligned with its neighbours */
    FPV_BLOCK_DIAGNOSTIC, /* the label is "file:line: cause" */
    FPV_BLOCK_SOURCE,     /* the label is a line number */
    FPV_BLOCK_CODE,       /* lines that are kept as they are */
    FPV_BLOCK_TABLE,
    FPV_BLOCK_CHARTS, /* of the three layouts, only HTML shows them */
} FpvBlockKind;

typedef struct {
    char *text;
    FpvTone tone;
    bool has_bar;
    double bar; /* 0 to 1 */
} FpvCell;

typedef struct {
    /* A letter a column: l is text, r a number, and w text that may wrap, which only the last may be. The
     * last letter serves for any further columns. */
    const char *alignment;
    GPtrArray *rows;     /* GArrays of FpvCell, of one length; the first is the header */
    bool has_long_names; /* where a screen is too narrow, a first cell may take a line of its own */
} FpvTable;

typedef struct {
    FpvBlockKind kind;
    FpvTone tone;
    char *label, *text; /* never NULL */
    FpvTable table;
    GPtrArray *charts; /* FpvChart */
} FpvPageBlock;

typedef GPtrArray FpvPage; /* of FpvPageBlock */

FpvPage *fpv_page_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvPage, g_ptr_array_unref)

/* `label` may be NULL. */
void fpv_page_add(FpvPage *page, FpvBlockKind kind, FpvTone tone, const char *label, const char *format, ...)
    G_GNUC_PRINTF(5, 6);
#define fpv_page_heading(page, ...) fpv_page_add(page, FPV_BLOCK_HEADING, FPV_TONE_PLAIN, NULL, __VA_ARGS__)
#define fpv_page_say(page, ...) fpv_page_add(page, FPV_BLOCK_PARAGRAPH, FPV_TONE_PLAIN, NULL, __VA_ARGS__)
#define fpv_page_fact(page, label, ...) fpv_page_add(page, FPV_BLOCK_FACT, FPV_TONE_PLAIN, label, __VA_ARGS__)

/* A fact for each of the first `most` strings, with `label` at the first, and one that counts the rest. */
void fpv_page_list(FpvPage *page, const char *label, const GPtrArray *strings, guint most);
/* A paragraph for each string. */
void fpv_page_remarks(FpvPage *page, FpvTone tone, const char *label, const GPtrArray *strings);
/* Returns the block's list, for fpv_charts_add. */
GPtrArray *fpv_page_add_charts(FpvPage *page);

/* `alignment` must outlive the page. `header` holds the first cells of the header, between bars. */
FpvTable *fpv_page_add_table(FpvPage *page, const char *alignment, const char *header);
/* Starts a row. Both return the cell, which may be changed until the next is added. */
FpvCell *fpv_table_row(FpvTable *table, const char *first_cell);
FpvCell *fpv_table_cell(FpvTable *table, const char *text);
void fpv_table_transpose(FpvTable *table);

guint fpv_table_columns(const FpvTable *table);
const FpvCell *fpv_table_at(const FpvTable *table, guint row, guint column);
char fpv_table_alignment(const FpvTable *table, guint column);

/* The caller frees each. */
char *fpv_page_to_terminal(const FpvPage *page, FpvTextStyle style);
char *fpv_page_to_markdown(const FpvPage *page);
char *fpv_page_to_html(const FpvPage *page, GError **error);

/* Atomically, in the format that the extension names. Pictures and CSV are made from its charts alone. */
bool fpv_page_write(const char *path, const FpvPage *page, GError **error);
/* Gives all its charts the user's title, labels and size. Call it once. */
void fpv_page_restyle(FpvPage *page, const FpvPlotOptions *options);
