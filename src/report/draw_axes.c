/* Charts with two axes: bars, lines and stairs. */
#include "report/axis.h"
#include "report/canvas.h"

#include <math.h>

enum { MAX_POINTS_WITH_DOTS = 40 };

static const double usual_plot_height = 190, least_plot_height = 48, inset = 5, tick_length = 3,
                    swatch_width = 20;

/* Okabe and Ito's colours, which stay apart under colour blindness; grey stands in for their yellow, which is
 * too pale for a line. Past eight series they repeat, with hollow bars and other dashes. */
static const unsigned palette[] = { 0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7,
                                    0x56b4e9, 0xd55e00, 0x000000, 0x999999 };

typedef struct {
    cairo_t *cr;
    const FpvChart *chart;
    FpvAxis x, y;
    FpvBox frame;
} Plot;

/* Lines are kept off the frame, so that one at zero shows. Bars stand on it. */
static double x_at(const Plot *plot, double place)
{
    return plot->frame.x + inset + place * (plot->frame.width - 2 * inset);
}

static double y_at(const Plot *plot, double place)
{
    const double below = plot->chart->style == FPV_CHART_BARS ? 0 : inset;
    return plot->frame.y + plot->frame.height - below - place * (plot->frame.height - below - inset);
}

/* Builds often give the same curve; dashes let the earlier ones show through. */
static void set_line_style(cairo_t *cr, guint series)
{
    static const double dashes[][4] = { { 0 }, { 6, 2.5, 6, 2.5 }, { 1.6, 1.3, 1.6, 1.3 }, { 5, 3, 1.5, 3 } };
    const guint pattern = (series + series / G_N_ELEMENTS(palette)) % G_N_ELEMENTS(dashes);
    fpv_canvas_colour(cr, palette[series % G_N_ELEMENTS(palette)]);
    cairo_set_line_width(cr, 1.4);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    cairo_set_dash(cr, dashes[pattern], pattern == 0 ? 0 : G_N_ELEMENTS(dashes[0]), 0);
}

static void draw_bar(cairo_t *cr, guint series, FpvBox box)
{
    const double outline = fmin(0.8, fmin(box.width, box.height) / 3);
    fpv_canvas_colour(cr, palette[series % G_N_ELEMENTS(palette)]);
    cairo_rectangle(cr, box.x, box.y, box.width, box.height);
    if (series / G_N_ELEMENTS(palette) % 2 == 1)
        cairo_rectangle(cr, box.x + outline, box.y + outline, box.width - 2 * outline,
                        box.height - 2 * outline);
    cairo_set_fill_rule(cr, CAIRO_FILL_RULE_EVEN_ODD);
    cairo_fill(cr);
}

static double draw_legend(cairo_t *cr, double top, const FpvChart *chart)
{
    const double room = chart->width - 2 * FPV_CHART_MARGIN, lead = swatch_width + 4, gap = 12;
    double widest = 0;
    FPV_EACH(const FpvSeries, series, chart->series)
        widest = fmax(widest, fpv_canvas_width(cr, series->name));
    const double pitch = fmin(lead + widest, room) + gap;
    const guint across = (guint)fmax(1, (room + gap) / pitch);
    for (guint i = 0; i < chart->series->len; i++) {
        const guint row = i / across;
        const double x = FPV_CHART_MARGIN + i % across * pitch, y = top + (row + 0.5) * FPV_LINE_HEIGHT;
        cairo_save(cr);
        set_line_style(cr, i);
        if (chart->style == FPV_CHART_BARS)
            draw_bar(cr, i, (FpvBox){ x + swatch_width / 2, y - 3.5, swatch_width / 2, 7 });
        else
            fpv_canvas_line(cr, x, y, x + swatch_width, y);
        cairo_restore(cr);
        g_autofree char *name =
            fpv_canvas_shorten(cr, ((FpvSeries *)chart->series->pdata[i])->name, room - lead);
        fpv_canvas_text(cr, x + lead, y, 0, name);
    }
    return top + ceil((double)chart->series->len / across) * FPV_LINE_HEIGHT;
}

static void fit_axes(Plot *plot)
{
    const FpvChart *chart = plot->chart;
    FpvExtent x = FPV_EMPTY_EXTENT, y = FPV_EMPTY_EXTENT;
    FPV_EACH(const FpvSeries, series, chart->series)
        FPV_EACH_IN(const FpvPoint, point, series->points) {
            fpv_extent_add(&x, point->x);
            fpv_extent_add(&y, point->y);
        }
    if (chart->style == FPV_CHART_BARS) { /* from a count of zero, so that a count of one has a height */
        fpv_extent_add(&y, 0);
        fpv_extent_add(&y, 1);
    }
    if (chart->y.scale == FPV_SCALE_LINEAR) {
        fpv_extent_add(&y, 0);
        fpv_extent_add(&y, 1.1 * fmax(y.high, chart->y.mark));
    }
    plot->x = fpv_axis_fit(&chart->x, x);
    plot->y = fpv_axis_fit(&chart->y, y);
}

static double widest_tick(cairo_t *cr, const FpvAxis *axis)
{
    double widest = 0;
    for (unsigned i = 0; i < axis->tick_count; i++)
        widest = fmax(widest, fpv_canvas_tick_width(cr, axis->ticks[i].label.text));
    return widest;
}

/* Every how manyth tick can be labelled without two labels touching. */
static unsigned label_stride(const Plot *plot)
{
    const double needed = 1.1 * widest_tick(plot->cr, &plot->x) + 4;
    unsigned stride = 1;
    for (unsigned i = 0; i + stride < plot->x.tick_count; i++)
        while (i + stride < plot->x.tick_count &&
               x_at(plot, plot->x.ticks[i + stride].place) - x_at(plot, plot->x.ticks[i].place) < needed)
            stride++;
    return stride;
}

static void draw_ticks(const Plot *plot)
{
    cairo_t *cr = plot->cr;
    const FpvBox frame = plot->frame;
    const double bottom = frame.y + frame.height;
    double last_label_y = INFINITY;
    for (unsigned i = 0; i < plot->y.tick_count; i++) {
        const double y = y_at(plot, plot->y.ticks[i].place);
        fpv_canvas_colour(cr, FPV_GRID_INK);
        fpv_canvas_line(cr, frame.x, y, frame.x + frame.width, y);
        fpv_canvas_colour(cr, FPV_INK);
        fpv_canvas_line(cr, frame.x - tick_length, y, frame.x, y);
        if (last_label_y - y < FPV_FONT_SIZE + 1)
            continue;
        fpv_canvas_tick(cr, frame.x - tick_length - 2, y, 1, plot->y.ticks[i].label.text);
        last_label_y = y;
    }
    /* The labels fall in step with a histogram's second tick, which is 0.5. */
    const unsigned stride = label_stride(plot), phase = plot->chart->style == FPV_CHART_BARS ? 1 % stride : 0;
    for (unsigned i = 0; i < plot->x.tick_count; i++) {
        const double x = x_at(plot, plot->x.ticks[i].place);
        fpv_canvas_line(cr, x, bottom, x, bottom + tick_length);
        if (i % stride == phase)
            fpv_canvas_tick(cr, x, bottom + tick_length + 8, 0.5, plot->x.ticks[i].label.text);
    }
}

static void draw_bars(const Plot *plot, guint index)
{
    const FpvSeries *series = plot->chart->series->pdata[index];
    const double filled = 0.84, floor_y = y_at(plot, 0);
    FPV_EACH_IN(const FpvPoint, point, series->points) {
        const double left = x_at(plot, fpv_axis_place(&plot->x, point->x));
        const double slot = x_at(plot, fpv_axis_place(&plot->x, point->x + 1)) - left;
        const double width = slot * filled / plot->chart->series->len;
        const double top = y_at(plot, fpv_axis_place(&plot->y, point->y));
        if (point->y > 0)
            draw_bar(plot->cr, index,
                     (FpvBox){ left + slot * (1 - filled) / 2 + index * width, top, width, floor_y - top });
    }
}

static void draw_curve(const Plot *plot, guint index)
{
    cairo_t *cr = plot->cr;
    const GArray *points = ((const FpvSeries *)plot->chart->series->pdata[index])->points;
    const bool stairs = plot->chart->style == FPV_CHART_STAIRS;
    const bool dotted = points->len == 1 || (!stairs && points->len <= MAX_POINTS_WITH_DOTS);
    cairo_save(cr);
    set_line_style(cr, index);
    double previous_y = NAN;
    FPV_EACH_IN(const FpvPoint, point, points) {
        const double x = x_at(plot, fpv_axis_place(&plot->x, point->x));
        const double y = isnan(point->y) ? NAN : y_at(plot, fpv_axis_place(&plot->y, point->y));
        if (stairs && !isnan(previous_y))
            cairo_line_to(cr, x, previous_y);
        if (!isnan(y))
            (isnan(previous_y) ? cairo_move_to : cairo_line_to)(cr, x, y);
        previous_y = y;
    }
    cairo_stroke(cr);
    FPV_EACH_IN(const FpvPoint, point, points) {
        if (!dotted || isnan(point->y))
            continue;
        cairo_arc(cr, x_at(plot, fpv_axis_place(&plot->x, point->x)),
                  y_at(plot, fpv_axis_place(&plot->y, point->y)), 1.8, 0, 2 * G_PI);
        cairo_fill(cr);
    }
    cairo_restore(cr);
}

/* The label stands outside the frame, where no data can cover it. */
static void draw_marks(const Plot *plot, const char *label)
{
    cairo_t *cr = plot->cr;
    const FpvBox frame = plot->frame;
    cairo_save(cr);
    fpv_canvas_colour(cr, FPV_FAINT_INK);
    cairo_set_dash(cr, (const double[]){ 3, 2 }, 2, 0);
    if (plot->chart->x.mark > 0) {
        const double x = x_at(plot, fpv_axis_place(&plot->x, plot->chart->x.mark));
        fpv_canvas_line(cr, x, frame.y, x, frame.y + frame.height);
        fpv_canvas_text(cr, x, frame.y - FPV_LINE_HEIGHT / 2, 0.5, label);
    }
    if (plot->chart->y.mark > 0) {
        const double y = y_at(plot, fpv_axis_place(&plot->y, plot->chart->y.mark));
        fpv_canvas_line(cr, frame.x, y, frame.x + frame.width, y);
        fpv_canvas_text(cr, frame.x + frame.width + tick_length, y, 0, label);
    }
    cairo_restore(cr);
}

double fpv_draw_axes_chart(cairo_t *cr, double top, double bottom, const FpvChart *chart)
{
    const char *const mark_label = "0.5 ULP";
    Plot plot = { .cr = cr, .chart = chart };
    fit_axes(&plot);
    top = draw_legend(cr, top, chart) + (chart->x.mark > 0 ? FPV_LINE_HEIGHT + 2 : inset);
    const double overhang = widest_tick(cr, &plot.x) / 2 - inset;
    const double left = FPV_CHART_MARGIN + fmax(FPV_LINE_HEIGHT + widest_tick(cr, &plot.y) + 8, overhang);
    const double right =
        fmax(overhang, chart->y.mark > 0 ? fpv_canvas_width(cr, mark_label) + tick_length : 0);
    const double below = 2.6 * FPV_LINE_HEIGHT;
    const double plot_height = isnan(bottom) ? usual_plot_height * sqrt(chart->width / FPV_CHART_WIDTH)
                                             : fmax(bottom - below - top, least_plot_height);
    plot.frame = (FpvBox){ left, top, chart->width - FPV_CHART_MARGIN - right - left, plot_height };

    draw_ticks(&plot);
    for (guint i = 0; i < chart->series->len; i++)
        (chart->style == FPV_CHART_BARS ? draw_bars : draw_curve)(&plot, i);
    draw_marks(&plot, mark_label);
    fpv_canvas_colour(cr, FPV_INK);
    cairo_rectangle(cr, plot.frame.x, plot.frame.y, plot.frame.width, plot.frame.height);
    cairo_stroke(cr);
    fpv_canvas_label_upright(cr, FPV_CHART_MARGIN + FPV_FONT_SIZE / 2, top + plot_height / 2,
                             plot_height + FPV_LINE_HEIGHT, chart->y.label);
    fpv_canvas_label(cr, left + plot.frame.width / 2, top + plot_height + 2.1 * FPV_LINE_HEIGHT,
                     plot.frame.width + FPV_CHART_MARGIN, chart->x.label);
    return top + plot_height + below;
}
