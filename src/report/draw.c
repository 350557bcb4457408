/* Charts onto sheets and pages. */
#include "report/canvas.h"
#include "result/words.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <math.h>

enum { SHEET_COLUMNS = 2, MAX_PNG_SIDE = 32767, MAX_PNG_PIXELS = 1 << 27 };

/* A size of the user's own is for print, which wants 300 pixels to the inch. */
static const double pixels_per_point = 2.5, printed_pixels_per_point = 300 / 72.0;
static const double title_size = 10.5, caption_size = 7.5;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_t, cairo_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_surface_t, cairo_surface_destroy)

/* Without hinting, text has one width on every surface, so a layout measured on one holds on all. */
static cairo_t *new_context(cairo_surface_t *surface)
{
    cairo_t *cr = cairo_create(surface);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(cr, options);
    cairo_font_options_destroy(options);
    cairo_set_line_width(cr, 0.6);
    return cr;
}

static cairo_t *new_measuring_context(void)
{
    g_autoptr(cairo_surface_t) nowhere = cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1, 1);
    return new_context(nowhere);
}

static double draw_caption(cairo_t *cr, double top, const FpvChart *chart)
{
    fpv_canvas_colour(cr, FPV_FAINT_INK);
    fpv_canvas_font(cr, caption_size, false);
    return (chart->caption ? fpv_canvas_paragraph(cr, top + 6, chart->width, chart->caption) : top) +
           FPV_CHART_MARGIN;
}

static double caption_height(const FpvChart *chart)
{
    g_autoptr(cairo_t) cr = new_measuring_context();
    return draw_caption(cr, 0, chart);
}

double fpv_draw_chart(cairo_t *cr, const FpvChart *chart)
{
    const double bottom = chart->height > 0 ? chart->height - caption_height(chart) : NAN, slack = 0.01;
    fpv_canvas_colour(cr, FPV_INK);
    fpv_canvas_font(cr, title_size, true);
    double y =
        fpv_canvas_paragraph(cr, FPV_CHART_MARGIN, chart->width, chart->title) + (*chart->title ? 4 : -4);
    fpv_canvas_font(cr, FPV_FONT_SIZE, false);
    y = (chart->rows > 0 ? fpv_draw_panels_chart : fpv_draw_axes_chart)(cr, y, bottom, chart);
    const double end = draw_caption(cr, fmax(y, bottom), chart);
    return y <= bottom + slack ? chart->height : ceil(end);
}

static double tallest(const FpvChart *const charts[], size_t count)
{
    g_autoptr(cairo_t) cr = new_measuring_context();
    double height = 0;
    for (size_t i = 0; i < count; i++)
        height = fmax(height, fpv_draw_chart(cr, charts[i]));
    return height;
}

static double sheet_height(const FpvChart *const charts[], size_t count)
{
    double height = 0;
    for (size_t i = 0; i < count; i += SHEET_COLUMNS)
        height += tallest(charts + i, MIN(SHEET_COLUMNS, count - i));
    return height;
}

static void draw_sheet(cairo_t *cr, const FpvChart *const charts[], size_t count)
{
    fpv_canvas_colour(cr, FPV_PAPER);
    cairo_paint(cr);
    for (size_t first = 0; first < count; first += SHEET_COLUMNS) {
        double height = 0;
        for (size_t column = 0; column < MIN(SHEET_COLUMNS, count - first); column++) {
            cairo_save(cr);
            cairo_translate(cr, (double)column * charts[0]->width, 0);
            height = fmax(height, fpv_draw_chart(cr, charts[first + column]));
            cairo_restore(cr);
        }
        cairo_translate(cr, 0, height);
    }
}

static cairo_status_t append_bytes(void *out, const unsigned char *bytes, unsigned length)
{
    g_string_append_len(out, (const char *)bytes, length);
    return CAIRO_STATUS_SUCCESS;
}

static cairo_status_t finish(cairo_t *cr)
{
    cairo_surface_finish(cairo_get_target(cr));
    return cairo_status(cr) ? cairo_status(cr) : cairo_surface_status(cairo_get_target(cr));
}

static cairo_status_t write_pdf(GString *out, const FpvChart *const charts[], size_t count)
{
    g_autoptr(cairo_surface_t) surface = cairo_pdf_surface_create_for_stream(append_bytes, out, 1, 1);
    g_autoptr(cairo_t) cr = NULL;
    for (size_t i = 0; i < count; i++) {
        cairo_pdf_surface_set_size(surface, charts[i]->width, tallest(charts + i, 1));
        cr = cr ? cr : new_context(surface);
        fpv_draw_chart(cr, charts[i]);
        cairo_show_page(cr);
    }
    return finish(cr);
}

static cairo_status_t write_sheet(GString *out, const FpvChart *const charts[], size_t count, bool as_png)
{
    const double width = (double)MIN(count, SHEET_COLUMNS) * charts[0]->width,
                 height = sheet_height(charts, count);
    const double density = charts[0]->width == FPV_CHART_WIDTH ? pixels_per_point : printed_pixels_per_point;
    const double zoom =
        as_png ? fmin(fmin(density, MAX_PNG_SIDE / height), sqrt(MAX_PNG_PIXELS / (width * height))) : 1;
    g_autoptr(cairo_surface_t) surface =
        as_png ? cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)lround(width * zoom),
                                            (int)lround(height * zoom))
               : cairo_svg_surface_create_for_stream(append_bytes, out, width, height);
    g_autoptr(cairo_t) cr = new_context(surface);
    cairo_scale(cr, zoom, zoom);
    draw_sheet(cr, charts, count);
    const cairo_status_t status =
        as_png ? cairo_surface_write_to_png_stream(surface, append_bytes, out) : CAIRO_STATUS_SUCCESS;
    return status ? status : finish(cr);
}

GString *fpv_charts_draw(const FpvChart *const charts[], size_t count, FpvPictureFormat format,
                         GError **error)
{
    if (count == 0)
        return fpv_fail_null(error, FPV_ERROR_INPUT,
                             "there is nothing to plot: no floating-point output has such figures");
    const double needed = charts[0]->height > 0 ? tallest(charts, count) : 0;
    if (needed > charts[0]->height)
        return fpv_fail_null(
            error, FPV_ERROR_INPUT,
            "at that width a plot needs a height of %s inches: give a larger --plot-size, or --no-caption",
            fpv_figure(ceil(needed / 7.2) / 10).text);
    g_autoptr(GString) out = g_string_new(NULL);
    const cairo_status_t status = format == FPV_PICTURE_PDF
                                      ? write_pdf(out, charts, count)
                                      : write_sheet(out, charts, count, format == FPV_PICTURE_PNG);
    if (status == CAIRO_STATUS_SUCCESS)
        return g_steal_pointer(&out);
    return fpv_fail_null(error, FPV_ERROR_INPUT, "cannot draw: %s", cairo_status_to_string(status));
}
