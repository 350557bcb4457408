/* Text, colours and measures that all drawings share. Lengths are in points, and y runs down. */
#pragma once

#include "report/chart.h"

#include <cairo.h>

#define FPV_CHART_MARGIN 12.0
#define FPV_FONT_SIZE 8.5
#define FPV_LINE_HEIGHT 12.0

typedef struct {
    double x, y, width, height;
} FpvBox;

enum { FPV_INK = 0x1a1a1a, FPV_FAINT_INK = 0x555555, FPV_GRID_INK = 0xe2e2e2, FPV_PAPER = 0xffffff };

void fpv_canvas_colour(cairo_t *cr, unsigned rgb);
void fpv_canvas_font(cairo_t *cr, double size, bool bold);
void fpv_canvas_line(cairo_t *cr, double x0, double y0, double x1, double y1);

double fpv_canvas_width(cairo_t *cr, const char *text);
/* Centred on y. `align` is 0 for text that starts at x, 0.5 for centred and 1 for text that ends there. */
void fpv_canvas_text(cairo_t *cr, double x, double y, double align, const char *text);

/* The same for a tick's label, in which '^' raises what follows. */
double fpv_canvas_tick_width(cairo_t *cr, const char *label);
void fpv_canvas_tick(cairo_t *cr, double x, double y, double align, const char *label);

/* `text`, with its middle left out if it would be wider than `width`. The caller frees it. */
char *fpv_canvas_shorten(cairo_t *cr, const char *text, double width);
/* Wraps text between the margins of a chart from `top` down, and returns where it ends. */
double fpv_canvas_paragraph(cairo_t *cr, double top, double chart_width, const char *text);
/* Centred on the point, and fitted to `room`: a little smaller, and then shortened. */
void fpv_canvas_label(cairo_t *cr, double x, double y, double room, const char *text);
/* The same, reading upwards. */
void fpv_canvas_label_upright(cairo_t *cr, double x, double y, double room, const char *text);

/* Draws from the origin, with title and caption, and returns the height: more than the chart's own, if it has
 * one that is too small. */
double fpv_draw_chart(cairo_t *cr, const FpvChart *chart);

/* The two families of chart. Each draws from `top` down, and returns where it ends. That is at most `bottom`,
 * unless that is NaN, for no limit, or leaves too little room. */
double fpv_draw_axes_chart(cairo_t *cr, double top, double bottom, const FpvChart *chart);
double fpv_draw_panels_chart(cairo_t *cr, double top, double bottom, const FpvChart *chart);
