#include "report/page.h"

static void free_block(void *data)
{
    FpvPageBlock *block = data;
    g_free(block->label);
    g_free(block->text);
    g_clear_pointer(&block->table.rows, g_ptr_array_unref);
    g_clear_pointer(&block->charts, g_ptr_array_unref);
    g_free(block);
}

FpvPage *fpv_page_new(void)
{
    return g_ptr_array_new_with_free_func(free_block);
}

static FpvPageBlock *add_block(FpvPage *page, FpvBlockKind kind, const char *label, const char *text)
{
    FpvPageBlock *block = g_new0(FpvPageBlock, 1);
    block->kind = kind;
    block->label = fpv_text_clean(label);
    block->text = kind == FPV_BLOCK_CODE ? fpv_text_clean_lines(text) : fpv_text_clean(text);
    g_ptr_array_add(page, block);
    return block;
}

void fpv_page_add(FpvPage *page, FpvBlockKind kind, FpvTone tone, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    add_block(page, kind, label, text)->tone = tone;
}

void fpv_page_list(FpvPage *page, const char *label, const GPtrArray *strings, guint most)
{
    for (guint i = 0; i < MIN(strings->len, most); i++)
        add_block(page, FPV_BLOCK_FACT, i == 0 ? label : NULL, strings->pdata[i]);
    if (strings->len > most)
        fpv_page_fact(page, NULL, "and %u more", strings->len - most);
}

void fpv_page_remarks(FpvPage *page, FpvTone tone, const char *label, const GPtrArray *strings)
{
    FPV_EACH(const char, text, strings)
        add_block(page, FPV_BLOCK_PARAGRAPH, label, text)->tone = tone;
}

GPtrArray *fpv_page_add_charts(FpvPage *page)
{
    return add_block(page, FPV_BLOCK_CHARTS, NULL, NULL)->charts = fpv_charts_new();
}

static void clear_cell(void *cell)
{
    g_free(((FpvCell *)cell)->text);
}

static GPtrArray *new_rows(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}

FpvTable *fpv_page_add_table(FpvPage *page, const char *alignment, const char *header)
{
    FpvTable *table = &add_block(page, FPV_BLOCK_TABLE, NULL, NULL)->table;
    *table = (FpvTable){ .alignment = alignment, .rows = new_rows() };
    g_auto(GStrv) titles = g_strsplit(header, "|", -1);
    fpv_table_row(table, titles[0]);
    for (guint i = 1; i < g_strv_length(titles); i++)
        fpv_table_cell(table, titles[i]);
    return table;
}

FpvCell *fpv_table_row(FpvTable *table, const char *first_cell)
{
    GArray *row = g_array_new(FALSE, TRUE, sizeof(FpvCell));
    g_array_set_clear_func(row, clear_cell);
    g_ptr_array_add(table->rows, row);
    return fpv_table_cell(table, first_cell);
}

FpvCell *fpv_table_cell(FpvTable *table, const char *text)
{
    GArray *row = table->rows->pdata[table->rows->len - 1];
    const FpvCell cell = { .text = fpv_text_clean(text) };
    g_array_append_val(row, cell);
    return &g_array_index(row, FpvCell, row->len - 1);
}

void fpv_table_transpose(FpvTable *table)
{
    const FpvTable old = *table;
    table->rows = new_rows();
    for (guint column = 0; column < fpv_table_columns(&old); column++)
        for (guint row = 0; row < old.rows->len; row++) {
            const FpvCell *from = fpv_table_at(&old, row, column);
            FpvCell *to = row == 0 ? fpv_table_row(table, from->text) : fpv_table_cell(table, from->text);
            *to = (FpvCell){ to->text, from->tone, from->has_bar, from->bar };
        }
    g_ptr_array_unref(old.rows);
}

guint fpv_table_columns(const FpvTable *table)
{
    return ((const GArray *)table->rows->pdata[0])->len;
}

const FpvCell *fpv_table_at(const FpvTable *table, guint row, guint column)
{
    const GArray *cells = table->rows->pdata[row];
    g_assert(column < cells->len);
    return &g_array_index(cells, FpvCell, column);
}

char fpv_table_alignment(const FpvTable *table, guint column)
{
    return table->alignment[MIN(column, strlen(table->alignment) - 1)];
}
