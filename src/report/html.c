/* A page as one HTML file that needs no network and runs no script. */
#include "report/page.h"

enum { MAX_NARROW_COLUMNS = 3 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root { color-scheme: light dark; --ink: #1a1a1a; --faint: #666; --paper: #fff; --shade: #f3f4f6;\n"
    "  --rule: #d5d8dc; --good: #00694d; --warning: #8a5a00; --bad: #b23c00; --bar: #56b4e966; }\n"
    "@media (prefers-color-scheme: dark) { :root { --ink: #e6e6e6; --faint: #a0a0a0; --paper: #16181c;\n"
    "  --shade: #22252b; --rule: #3a3f47; --good: #4fd1a5; --warning: #f0b849; --bad: #ff8f5a; } }\n"
    "body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);\n"
    "  max-width: 76rem; margin: 0 auto; padding: 0.5rem 1rem 3rem; overflow-wrap: anywhere; }\n"
    "h1 { font-size: 1.45rem; line-height: 1.25; margin: 1.5rem 0 0.8rem; }\n"
    "h2 { font-size: 1.1rem; margin: 2rem 0 0.6rem; border-bottom: 1px solid var(--rule); }\n"
    "p { margin: 0.6rem 0; max-width: 60rem; }\n"
    ".faint, dt { color: var(--faint); } .good { color: var(--good); }\n"
    ".warning { color: var(--warning); } .bad { color: var(--bad); } td.bad { font-weight: 600; }\n"
    ".verdict { font-size: 1.1rem; background: var(--shade); border-left: 6px solid; padding: 0.6rem 1rem;\n"
    "  max-width: none; }\n"
    ".diagnostic { margin-top: 1.4rem; }\n"
    "dl { display: grid; grid-template-columns: auto 1fr; gap: 0.1rem 1rem; margin: 0.6rem 0; }\n"
    "dt { max-width: 35vw; } dd { margin: 0; }\n"
    "pre { background: var(--shade); padding: 0.5rem 0.8rem; margin: 0.4rem 0; white-space: pre-wrap; }\n"
    "pre, .w { font: 13px/1.5 ui-monospace, monospace; }\n"
    ".table { display: inline-block; vertical-align: top; max-width: 100%; overflow-x: auto; margin: 0.6rem "
    "2rem 0.6rem 0; }\n"
    "table { border-collapse: collapse; font-variant-numeric: tabular-nums; }\n"
    "th, td { padding: 0.15rem 0.6rem; text-align: left; white-space: nowrap; vertical-align: baseline; }\n"
    "th { border-bottom: 1px solid var(--ink); } td { border-bottom: 1px solid var(--rule); }\n"
    ".r { text-align: right; } td.w { white-space: pre-wrap; min-width: 16rem; } th.w { font: inherit; "
    "font-weight: bold; }\n"
    ".bar { background: linear-gradient(to right, var(--bar) var(--to), transparent 0); min-width: 4rem; }\n"
    ".plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 30rem), 1fr));\n"
    "  gap: 1rem; align-items: start; }\n"
    "img { width: 100%; }\n"
    /* On a narrow screen, each row of a wide table becomes a card of labelled values. */
    "@media (max-width: 44rem) { table { font-size: 13px; } th, .wide td { white-space: normal; }\n"
    "  .wide tr { display: flex; flex-wrap: wrap; border-bottom: 1px solid var(--rule); }\n"
    "  .wide th + th, .wide td:empty { display: none; }\n"
    "  .wide th, .wide td { border: 0; text-align: left; min-width: 0; padding: 0.1rem 0.8rem 0.1rem 0; }\n"
    "  .wide td:first-child { width: 100%; font-weight: 600; }\n"
    "  .wide td + td::before { content: attr(data-label) ' '; color: var(--faint); } }\n"
    "</style>\n<title>";

static const char *const tone_classes[] = { [FPV_TONE_PLAIN] = "plain",
                                            [FPV_TONE_FAINT] = "faint",
                                            [FPV_TONE_GOOD] = "good",
                                            [FPV_TONE_WARNING] = "warning",
                                            [FPV_TONE_BAD] = "bad" };

static void append_table(GString *out, const FpvTable *table)
{
    const bool wide = fpv_table_columns(table) > MAX_NARROW_COLUMNS;
    fpv_markup(out, "<div class=\"table@\"><table>\n", wide ? " wide" : "");
    for (guint row = 0; row < table->rows->len; row++) {
        fpv_markup(out, "<tr>");
        for (guint column = 0; column < fpv_table_columns(table); column++) {
            const FpvCell *cell = fpv_table_at(table, row, column);
            const char *tag = row == 0 ? "th" : "td",
                       alignment[] = { fpv_table_alignment(table, column), '\0' };
            fpv_markup(out, "<@ class=\"@ @", tag, alignment, tone_classes[cell->tone]);
            if (cell->has_bar)
                fpv_markup(out, " bar\" style=\"--to: @%", fpv_digits(100 * cell->bar, 3).text);
            if (wide && row > 0)
                fpv_markup(out, "\" data-label=\"@", fpv_table_at(table, 0, column)->text);
            fpv_markup(out, "\">@</@>", cell->text, tag);
        }
        fpv_markup(out, "</tr>\n");
    }
    fpv_markup(out, "</table></div>\n");
}

static void append_paragraph(GString *out, const FpvPageBlock *block)
{
    const char *tone = tone_classes[block->tone];
    if (block->kind == FPV_BLOCK_VERDICT)
        fpv_markup(out, "<p class=\"verdict @\"><b>@:</b> @</p>\n", tone, block->label, block->text);
    else if (*block->label)
        fpv_markup(out, "<p class=\"@\"><b class=\"@\">@:</b> @</p>\n",
                   block->kind == FPV_BLOCK_DIAGNOSTIC ? "diagnostic" : "plain", tone, block->label,
                   block->text);
    else
        fpv_markup(out, "<p class=\"@\">@</p>\n", tone, block->text);
}

/* Cairo gives the glyphs of every SVG the same ids, so each must be a document of its own. */
static bool append_charts(GString *out, const GPtrArray *charts, GError **error)
{
    if (charts->len == 0)
        return true;
    fpv_markup(out, "<h2>Plots</h2>\n<div class=\"plots\">\n");
    FPV_EACH(const FpvChart, chart, charts) {
        g_autoptr(GString) svg = fpv_charts_draw(&chart, 1, FPV_PICTURE_SVG, error);
        if (!svg)
            return false;
        g_autofree char *encoded = g_base64_encode((const guchar *)svg->str, svg->len);
        fpv_markup(out, "<img alt=\"@\" src=\"data:image/svg+xml;base64,",
                   *chart->title ? chart->title : chart->y.label);
        g_string_append_printf(out, "%s\">\n", encoded);
    }
    fpv_markup(out, "</div>\n");
    return true;
}

static void append_block(GString *out, const FpvPageBlock *block)
{
    switch (block->kind) {
    case FPV_BLOCK_TITLE: fpv_markup(out, "<h1>@</h1>\n", block->text); break;
    case FPV_BLOCK_HEADING: fpv_markup(out, "<h2>@</h2>\n", block->text); break;
    case FPV_BLOCK_FACT:
        fpv_markup(out, "<dt>@</dt><dd class=\"@\">@</dd>\n", block->label, tone_classes[block->tone],
                   block->text);
        break;
    case FPV_BLOCK_SOURCE:
        fpv_markup(out, "<pre><span class=\"faint\">@ | </span>@</pre>\n", block->label, block->text);
        break;
    case FPV_BLOCK_CODE: fpv_markup(out, "<pre>@</pre>\n", block->text); break;
    case FPV_BLOCK_TABLE: append_table(out, &block->table); break;
    default: append_paragraph(out, block);
    }
}

char *fpv_page_to_html(const FpvPage *page, GError **error)
{
    g_autoptr(GString) out = g_string_new(head);
    fpv_markup(out, "@</title>\n</head>\n<body>\n", page->len ? ((FpvPageBlock *)page->pdata[0])->text : "");
    bool in_list = false; /* which neighbouring facts share */
    FPV_EACH(const FpvPageBlock, block, page) {
        if (in_list != (block->kind == FPV_BLOCK_FACT))
            fpv_markup(out, in_list ? "</dl>\n" : "<dl>\n");
        in_list = block->kind == FPV_BLOCK_FACT;
        if (block->kind != FPV_BLOCK_CHARTS)
            append_block(out, block);
        else if (!append_charts(out, block->charts, error))
            return NULL;
    }
    return g_strconcat(out->str, in_list ? "</dl>\n" : "", "</body>\n</html>\n", NULL);
}
