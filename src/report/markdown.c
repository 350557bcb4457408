/* A page as GitHub-flavoured Markdown. */
#include "report/page.h"

/* Entities serve every renderer for the characters of HTML; a backslash does for the rest. */
static void append_escaped(GString *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        const bool starts_block = at == text && strchr("=+-", *at) && !g_ascii_isdigit(at[1]);
        if (*at == '<' || *at == '>' || *at == '&')
            g_string_append(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
        else
            g_string_append_printf(out, "%s%c", starts_block || strchr("\\`*_[]|~#$", *at) ? "\\" : "", *at);
    }
}

static void append_table(GString *out, const FpvTable *table)
{
    for (guint row = 0; row < table->rows->len; row++) {
        for (guint column = 0; column < fpv_table_columns(table); column++) {
            const FpvCell *cell = fpv_table_at(table, row, column);
            const char *stress = cell->tone == FPV_TONE_BAD && *cell->text ? "**" : "";
            g_string_append_printf(out, "| %s", stress);
            append_escaped(out, cell->text);
            g_string_append_printf(out, "%s ", stress);
        }
        g_string_append(out, "|\n");
        for (guint column = 0; row == 0 && column < fpv_table_columns(table); column++)
            g_string_append(out, fpv_table_alignment(table, column) == 'r' ? "|--:" : "|:--");
        g_string_append(out, row == 0 ? "|\n" : "");
    }
}

/* The fence is longer than any run of backquotes in the code, which therefore cannot close it. */
static void append_code(GString *out, const FpvPageBlock *block)
{
    size_t longest = 2;
    for (const char *at = block->text; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    g_string_append_printf(out, "%s\n%s%s%s\n%s\n", fence, block->label, *block->label ? " | " : "",
                           block->text, fence);
}

static void append_text_block(GString *out, const FpvPageBlock *block)
{
    g_string_append(out, block->kind == FPV_BLOCK_TITLE     ? "# "
                         : block->kind == FPV_BLOCK_HEADING ? "## "
                         : block->kind == FPV_BLOCK_FACT    ? "- "
                                                            : "");
    if (*block->label) {
        g_string_append(out, "**");
        append_escaped(out, block->label);
        g_string_append(out, ":** ");
    }
    append_escaped(out, block->text);
    g_string_append_c(out, '\n');
}

char *fpv_page_to_markdown(const FpvPage *page)
{
    GString *out = g_string_new(NULL);
    const FpvPageBlock *previous = NULL;
    FPV_EACH(const FpvPageBlock, block, page) {
        if (block->kind == FPV_BLOCK_CHARTS)
            continue;
        if (previous && !(previous->kind == FPV_BLOCK_FACT && block->kind == FPV_BLOCK_FACT))
            g_string_append_c(out, '\n');
        if (block->kind == FPV_BLOCK_TABLE)
            append_table(out, &block->table);
        else if (block->kind == FPV_BLOCK_CODE || block->kind == FPV_BLOCK_SOURCE)
            append_code(out, block);
        else
            append_text_block(out, block);
        previous = block;
    }
    return g_string_free(out, FALSE);
}
