/* Charts with a panel for each build: error maps and sign tables. */
#include "report/axis.h"
#include "report/canvas.h"

#include <math.h>

enum { MAP_PIXELS = 384, BAR_STEPS = 128, UNMEASURED = 0xd9d9d9, UNBOUNDED = 0xd55e00 };

static const double panel_gap = 10, max_panel_height = 190, least_panel_height = 30, bar_height = 8;

/* Samples of viridis, whose lightness rises evenly, so that it survives colour blindness and grey print. */
static unsigned shade(double place)
{
    static const unsigned stops[] = { 0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c,
                                      0x28ae80, 0x5ec962, 0xaddc30, 0xfde725 };
    const double at = place * (G_N_ELEMENTS(stops) - 1);
    const unsigned below = MIN((unsigned)at, G_N_ELEMENTS(stops) - 2);
    unsigned rgb = 0;
    for (unsigned shift = 0; shift <= 16; shift += 8) {
        const double from = stops[below] >> shift & 0xff, to = stops[below + 1] >> shift & 0xff;
        rgb |= (unsigned)lround(from + (to - from) * (at - below)) << shift;
    }
    return rgb;
}

/* Cells are drawn as an image, which is far smaller than their rectangles. It has several pixels a cell,
 * since SVG viewers blur what they enlarge. */
static void paint_cells(cairo_t *cr, FpvBox box, const unsigned *colours, unsigned rows, unsigned columns)
{
    const unsigned tall = rows > 1 ? MAP_PIXELS / rows : 1, wide = MAP_PIXELS / columns;
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, columns * wide, rows * tall);
    unsigned char *pixels = cairo_image_surface_get_data(image);
    for (unsigned y = 0; pixels && y < rows * tall; y++) {
        uint32_t *row = (uint32_t *)(pixels + (size_t)y * cairo_image_surface_get_stride(image));
        for (unsigned x = 0; x < columns * wide; x++)
            row[x] = colours[y / tall * columns + x / wide];
    }
    cairo_surface_mark_dirty(image);
    cairo_save(cr);
    cairo_translate(cr, box.x, box.y);
    cairo_scale(cr, box.width / (columns * wide), box.height / (rows * tall));
    cairo_set_source_surface(cr, image, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cr), CAIRO_FILTER_NEAREST);
    cairo_paint(cr);
    cairo_restore(cr);
    cairo_surface_destroy(image);
}

static void draw_map(cairo_t *cr, FpvBox box, const FpvChart *chart, const FpvSeries *series,
                     const FpvAxis *scale)
{
    g_autofree unsigned *colours = g_new(unsigned, series->points->len);
    for (guint cell = 0; cell < series->points->len; cell++) {
        const double error = g_array_index(series->points, FpvPoint, cell).y;
        colours[cell] = isnan(error)   ? UNMEASURED
                        : isinf(error) ? UNBOUNDED
                                       : shade(fpv_axis_place(scale, error));
    }
    paint_cells(cr, box, colours, chart->rows, chart->columns);
}

/* Right signs are pale blue, and wrong ones orange and bold. */
static void draw_signs(cairo_t *cr, FpvBox box, const FpvChart *chart, const FpvSeries *series)
{
    const double width = box.width / chart->columns, height = box.height / chart->rows;
    for (guint cell = 0; cell < series->points->len; cell++) {
        const unsigned row = cell / chart->columns, column = cell % chart->columns;
        const double count = g_array_index(series->points, FpvPoint, cell).y, x = box.x + column * width,
                     y = box.y + row * height;
        const FpvWord text = count < 1e15 ? fpv_count((uint64_t)count) : fpv_figure(count);
        fpv_canvas_colour(cr, count == 0 ? 0xf4f4f4 : row == column ? 0xc5e1f3 : 0xf3c04d);
        cairo_rectangle(cr, x + 0.5, y + 0.5, width - 1, height - 1);
        cairo_fill(cr);
        fpv_canvas_colour(cr, count == 0 ? FPV_FAINT_INK : FPV_INK);
        fpv_canvas_font(cr, FPV_FONT_SIZE, count > 0 && row != column);
        cairo_set_font_size(cr, FPV_FONT_SIZE * fmin(1, (width - 3) / fpv_canvas_width(cr, text.text)));
        fpv_canvas_text(cr, x + width / 2, y + height / 2, 0.5, text.text);
    }
    fpv_canvas_font(cr, FPV_FONT_SIZE, false);
    fpv_canvas_colour(cr, FPV_INK);
}

static void label_panel(cairo_t *cr, FpvBox box, const FpvChart *chart, bool leftmost)
{
    static const char *const signs[] = { "−", "0", "+" };
    const double left = box.x - 3, below = box.y + box.height + FPV_LINE_HEIGHT * 0.6;
    if (chart->style == FPV_CHART_SIGNS) {
        for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
            const double middle = ((double)i + 0.5) / (double)G_N_ELEMENTS(signs);
            fpv_canvas_text(cr, box.x + middle * box.width, below, 0.5, signs[i]);
            fpv_canvas_text(cr, left, box.y + middle * box.height, 1, leftmost ? signs[i] : "");
        }
        return;
    }
    fpv_canvas_text(cr, box.x, below, 0, "0");
    fpv_canvas_text(cr, box.x + box.width, below, 1, fpv_count(chart->column_count - 1).text);
    if (leftmost) {
        fpv_canvas_text(cr, left, box.y + FPV_FONT_SIZE / 2, 1, "0");
        fpv_canvas_text(cr, left, box.y + box.height - FPV_FONT_SIZE / 2, 1,
                        fpv_count(chart->row_count - 1).text);
    }
}

/* Differences among errors below 0.1 ULP are of no interest, so they share the darkest colour. */
static FpvAxis fit_colours(const FpvChart *chart)
{
    FpvExtent extent = FPV_EMPTY_EXTENT;
    fpv_extent_add(&extent, 0.1);
    fpv_extent_add(&extent, 1);
    FPV_EACH(const FpvSeries, series, chart->series)
        FPV_EACH_IN(const FpvPoint, cell, series->points)
            if (isfinite(cell->y))
                fpv_extent_add(&extent, fmax(cell->y, 0.1));
    FpvAxis scale = fpv_axis_fit(&(FpvAxisSpec){ .scale = FPV_SCALE_LOG }, extent);
    if (scale.ticks[0].place == 0)
        scale.ticks[0].label = (FpvWord){ "≤ 0.1" };
    return scale;
}

/* What the colours off the scale mean, for those that the map has. The caller frees the list. */
static GPtrArray *colour_keys(const FpvChart *chart)
{
    bool has_unbounded = false, has_unmeasured = false;
    FPV_EACH(const FpvSeries, series, chart->series)
        FPV_EACH_IN(const FpvPoint, cell, series->points) {
            has_unbounded |= isinf(cell->y);
            has_unmeasured |= isnan(cell->y);
        }
    GPtrArray *keys = g_ptr_array_new();
    g_ptr_array_add(keys, (char *)"largest error in each patch (ULP)");
    if (has_unbounded)
        g_ptr_array_add(keys, (char *)"orange: a wrong NaN or ∞, or a missed zero");
    if (has_unmeasured)
        g_ptr_array_add(keys, (char *)"grey: nothing measured");
    return keys;
}

static double colour_bar_height(const GPtrArray *keys)
{
    return (2.5 + keys->len) * FPV_LINE_HEIGHT + 2 + bar_height;
}

static void draw_colour_bar(cairo_t *cr, double top, double chart_width, const FpvAxis *scale,
                            const GPtrArray *keys)
{
    const double width = 0.7 * chart_width, left = (chart_width - width) / 2;
    const double mark = left + width * fpv_axis_place(scale, 0.5);
    fpv_canvas_text(cr, mark, top + FPV_LINE_HEIGHT / 2, 0.5, "0.5 ULP");
    top += FPV_LINE_HEIGHT + 2;
    fpv_canvas_line(cr, mark, top - 3, mark, top);
    unsigned colours[BAR_STEPS];
    for (unsigned i = 0; i < BAR_STEPS; i++)
        colours[i] = shade((i + 0.5) / BAR_STEPS);
    paint_cells(cr, (FpvBox){ left, top, width, bar_height }, colours, 1, BAR_STEPS);
    top += bar_height;
    double labelled_to = 0;
    for (unsigned i = 0; i < scale->tick_count; i++) {
        const double x = left + width * scale->ticks[i].place;
        const double reach = fpv_canvas_tick_width(cr, scale->ticks[i].label.text) / 2 + 1;
        fpv_canvas_line(cr, x, top, x, top + 3);
        if (x - reach < labelled_to)
            continue;
        fpv_canvas_tick(cr, x, top + FPV_LINE_HEIGHT - 1, 0.5, scale->ticks[i].label.text);
        labelled_to = x + reach;
    }
    for (guint i = 0; i < keys->len; i++)
        fpv_canvas_label(cr, chart_width / 2, top + (2 + i) * FPV_LINE_HEIGHT, chart_width - FPV_CHART_MARGIN,
                         keys->pdata[i]);
}

double fpv_draw_panels_chart(cairo_t *cr, double top, double bottom, const FpvChart *chart)
{
    const bool is_map = chart->style == FPV_CHART_MAP;
    const guint count = chart->series->len, across = count == 4 ? 2 : MIN(count, 3);
    g_autoptr(GPtrArray) keys = colour_keys(chart);
    const double rows = ceil((double)count / across), between_rows = 2.6 * FPV_LINE_HEIGHT;
    const double below = FPV_LINE_HEIGHT + (is_map ? colour_bar_height(keys) : 0);
    const double tallest = isnan(bottom)
                               ? max_panel_height
                               : fmax((bottom - below - top) / rows - between_rows, least_panel_height);
    const double labels = fpv_canvas_width(cr, is_map ? fpv_count(chart->row_count - 1).text : "+");
    const double margin = FPV_LINE_HEIGHT + labels + 6, room = chart->width - 2 * FPV_CHART_MARGIN - margin;
    const double aspect =
        is_map ? CLAMP((double)chart->row_count / (double)chart->column_count, 0.4, 1.5) : 0.62;
    const double width = fmin(fmax((room - (across - 1) * panel_gap) / across, 1), tallest / aspect);
    const double span = across * (width + panel_gap) - panel_gap, height = width * aspect;
    const double left = FPV_CHART_MARGIN + margin + (room - span) / 2, pitch = height + between_rows;
    const FpvAxis scale = fit_colours(chart);

    for (guint i = 0; i < count; i++) {
        const FpvSeries *series = chart->series->pdata[i];
        const guint row = i / across;
        const FpvBox box = { left + i % across * (width + panel_gap),
                             top + row * pitch + 1.2 * FPV_LINE_HEIGHT, width, height };
        g_autofree char *name = fpv_canvas_shorten(cr, series->name, width + panel_gap - 3);
        fpv_canvas_text(cr, box.x + width / 2, box.y - FPV_LINE_HEIGHT * 0.6, 0.5, name);
        if (is_map)
            draw_map(cr, box, chart, series, &scale);
        else
            draw_signs(cr, box, chart, series);
        label_panel(cr, box, chart, i % across == 0);
    }
    const double end = top + rows * pitch;
    fpv_canvas_label_upright(cr, left - margin + FPV_FONT_SIZE / 2, (top + end) / 2, end - top,
                             chart->y.label);
    fpv_canvas_label(cr, left + span / 2, end + FPV_LINE_HEIGHT * 0.3, room, chart->x.label);
    if (is_map)
        draw_colour_bar(cr, end + FPV_LINE_HEIGHT, chart->width, &scale, keys);
    return end + below;
}
