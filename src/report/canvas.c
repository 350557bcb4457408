#include "report/canvas.h"

enum { MAX_PARAGRAPH_LINES = 8, MAX_SHORTENED_CHARACTERS = 120 };

static const double raised_scale = 0.75, least_label_scale = 0.75;

void fpv_canvas_colour(cairo_t *cr, unsigned rgb)
{
    cairo_set_source_rgb(cr, (rgb >> 16) / 255.0, (rgb >> 8 & 0xff) / 255.0, (rgb & 0xff) / 255.0);
}

void fpv_canvas_font(cairo_t *cr, double size, bool bold)
{
    cairo_select_font_face(cr, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                           bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cr, size);
}

void fpv_canvas_line(cairo_t *cr, double x0, double y0, double x1, double y1)
{
    cairo_move_to(cr, x0, y0);
    cairo_line_to(cr, x1, y1);
    cairo_stroke(cr);
}

static double font_size(cairo_t *cr)
{
    cairo_matrix_t matrix;
    cairo_get_font_matrix(cr, &matrix);
    return matrix.yy;
}

double fpv_canvas_width(cairo_t *cr, const char *text)
{
    cairo_text_extents_t extents;
    cairo_text_extents(cr, text, &extents);
    return extents.x_advance;
}

void fpv_canvas_text(cairo_t *cr, double x, double y, double align, const char *text)
{
    const double half_capital_height = 0.36 * font_size(cr);
    cairo_move_to(cr, x - align * fpv_canvas_width(cr, text), y + half_capital_height);
    cairo_show_text(cr, text);
    cairo_new_path(cr);
}

void fpv_canvas_label(cairo_t *cr, double x, double y, double room, const char *text)
{
    const double size = font_size(cr), width = fpv_canvas_width(cr, text);
    if (width > room)
        cairo_set_font_size(cr, size * MAX(least_label_scale, 0.99 * room / width));
    g_autofree char *shown = fpv_canvas_shorten(cr, text, room);
    fpv_canvas_text(cr, x, y, 0.5, shown);
    cairo_set_font_size(cr, size);
}

void fpv_canvas_label_upright(cairo_t *cr, double x, double y, double room, const char *text)
{
    cairo_save(cr);
    cairo_translate(cr, x, y);
    cairo_rotate(cr, -G_PI_2);
    fpv_canvas_label(cr, 0, 0, room, text);
    cairo_restore(cr);
}

double fpv_canvas_tick_width(cairo_t *cr, const char *label)
{
    const char *caret = strchr(label, '^');
    g_autofree char *base = g_strndup(label, strcspn(label, "^"));
    return fpv_canvas_width(cr, base) + (caret ? raised_scale * fpv_canvas_width(cr, caret + 1) : 0);
}

void fpv_canvas_tick(cairo_t *cr, double x, double y, double align, const char *label)
{
    const char *caret = strchr(label, '^');
    g_autofree char *base = g_strndup(label, strcspn(label, "^"));
    const double size = font_size(cr), left = x - align * fpv_canvas_tick_width(cr, label);
    fpv_canvas_text(cr, left, y, 0, base);
    if (!caret)
        return;
    const double base_width = fpv_canvas_width(cr, base);
    cairo_set_font_size(cr, raised_scale * size);
    fpv_canvas_text(cr, left + base_width, y - 0.35 * size, 0, caret + 1);
    cairo_set_font_size(cr, size);
}

char *fpv_canvas_shorten(cairo_t *cr, const char *text, double width)
{
    const glong length = g_utf8_strlen(text, -1);
    char *shown = g_strdup(text);
    for (glong kept = MIN(length - 1, MAX_SHORTENED_CHARACTERS);
         kept >= 0 && fpv_canvas_width(cr, shown) > width; kept--) {
        g_autofree char *head = g_utf8_substring(text, 0, kept / 2);
        g_free(shown);
        shown = g_strconcat(head, "…", g_utf8_offset_to_pointer(text, length - (kept - kept / 2)), NULL);
    }
    return shown;
}

/* The bytes of `text` that fit a line: up to a space if there is one, and at least a character. */
static size_t line_length(cairo_t *cr, const char *text, double width)
{
    const char *space = NULL;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        char character[8] = { 0 };
        g_utf8_strncpy(character, at, 1);
        space = *at == ' ' && at > text ? at : space;
        width -= fpv_canvas_width(cr, character);
        if (width < 0 && at > text)
            return (space ? space : at) - text;
    }
    return strlen(text);
}

double fpv_canvas_paragraph(cairo_t *cr, double top, double chart_width, const char *text)
{
    const double width = chart_width - 2 * FPV_CHART_MARGIN, height = 1.35 * font_size(cr);
    const double most_lines = MAX_PARAGRAPH_LINES * MAX(1, FPV_CHART_WIDTH / chart_width);
    for (int lines = 1; *text; lines++) {
        const size_t length = lines < most_lines ? line_length(cr, text, width) : strlen(text);
        g_autofree char *line = g_strndup(text, length);
        g_autofree char *shown = fpv_canvas_shorten(cr, line, width + 1);
        fpv_canvas_text(cr, FPV_CHART_MARGIN, top + height / 2, 0, shown);
        text += length + strspn(text + length, " ");
        top += height;
    }
    return top;
}
