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

/* Appends a template, in which each '@' stands for the next argument, as text. */
static void emit(GString *out, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    for (; *pattern; pattern++)
        if (*pattern == '@')
            fpv_append_markup(out, va_arg(arguments, const char *));
        else
            g_string_append_c(out, *pattern);
    va_end(arguments);
}

static void append_table(GString *out, const FpvTable *table)
{
    const bool wide = fpv_table_columns(table) > MAX_NARROW_COLUMNS;
    emit(out, "<div class=\"table@\"><table>\n", wide ? " wide" : "");
    for (guint row = 0; row < table->rows->len; row++) {
        emit(out, "<tr>");
        for (guint column = 0; column < fpv_table_columns(table); column++) {
            const FpvCell *cell = fpv_table_at(table, row, column);
            const char *tag = row == 0 ? "th" : "td",
                       alignment[] = { fpv_table_alignment(table, column), '\0' };
            emit(out, "<@ class=\"@ @", tag, alignment, tone_classes[cell->tone]);
            if (cell->has_bar)
                emit(out, " bar\" style=\"--to: @%", fpv_digits(100 * cell->bar, 3).text);
            if (wide && row > 0)
                emit(out, "\" data-label=\"@", fpv_table_at(table, 0, column)->text);
            emit(out, "\">@</@>", cell->text, tag);
        }
        emit(out, "</tr>\n");
    }
    emit(out, "</table></div>\n");
}

static void append_paragraph(GString *out, const FpvPageBlock *block)
{
    const char *tone = tone_classes[block->tone];
    if (block->kind == FPV_BLOCK_VERDICT)
        emit(out, "<p class=\"verdict @\"><b>@:</b> @</p>\n", tone, block->label, block->text);
    else if (*block->label)
        emit(out, "<p class=\"@\"><b class=\"@\">@:</b> @</p>\n",
             block->kind == FPV_BLOCK_DIAGNOSTIC ? "diagnostic" : "plain", tone, block->label, block->text);
    else
        emit(out, "<p class=\"@\">@</p>\n", tone, block->text);
}

/* Cairo gives the glyphs of every SVG the same ids, so each must be a document of its own. */
static void append_picture(GString *out, const FpvPageBlock *block)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)block->text, strlen(block->text));
    emit(out, "<img alt=\"@\" src=\"data:image/svg+xml;base64,", block->label);
    g_string_append_printf(out, "%s\">\n", encoded);
}

static void append_block(GString *out, const FpvPageBlock *block)
{
    switch (block->kind) {
    case FPV_BLOCK_TITLE: emit(out, "<h1>@</h1>\n", block->text); break;
    case FPV_BLOCK_HEADING: emit(out, "<h2>@</h2>\n", block->text); break;
    case FPV_BLOCK_FACT:
        emit(out, "<dt>@</dt><dd class=\"@\">@</dd>\n", block->label, tone_classes[block->tone], block->text);
        break;
    case FPV_BLOCK_SOURCE:
        emit(out, "<pre><span class=\"faint\">@ | </span>@</pre>\n", block->label, block->text);
        break;
    case FPV_BLOCK_CODE: emit(out, "<pre>@</pre>\n", block->text); break;
    case FPV_BLOCK_TABLE: append_table(out, &block->table); break;
    case FPV_BLOCK_PICTURE: append_picture(out, block); break;
    default: append_paragraph(out, block);
    }
}

/* Neighbouring facts share a list, and neighbouring pictures a grid. */
static void change_group(GString *out, FpvBlockKind from, FpvBlockKind to)
{
    if (from == to)
        return;
    emit(out, from == FPV_BLOCK_FACT ? "</dl>\n" : from == FPV_BLOCK_PICTURE ? "</div>\n" : "");
    emit(out, to == FPV_BLOCK_FACT ? "<dl>\n" : to == FPV_BLOCK_PICTURE ? "<div class=\"plots\">\n" : "");
}

char *fpv_page_to_html(const FpvPage *page)
{
    GString *out = g_string_new(head);
    emit(out, "@</title>\n</head>\n<body>\n",
         page->blocks->len ? ((FpvPageBlock *)page->blocks->pdata[0])->text : "");
    FpvBlockKind previous = FPV_BLOCK_TITLE;
    FPV_EACH(const FpvPageBlock, block, page->blocks) {
        change_group(out, previous, block->kind);
        append_block(out, block);
        previous = block->kind;
    }
    change_group(out, previous, FPV_BLOCK_TITLE);
    emit(out, "</body>\n</html>\n");
    return g_string_free(out, FALSE);
}
