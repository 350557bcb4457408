/* Plots as data. They are made from results here, and drawn by draw.c or listed by csv.c. */
#pragma once

#include "result/result.h"

#define FPV_CHART_WIDTH 460.0 /* unless the user chooses */

typedef enum {
    FPV_SCALE_LINEAR,
    FPV_SCALE_WHOLE,      /* linear, with whole ticks */
    FPV_SCALE_SHARE,      /* 0 to 1, labelled in per cent */
    FPV_SCALE_LOG,        /* zero and infinity get places of their own at the ends */
    FPV_SCALE_SIGNED_LOG, /* logarithmic on both sides of zero */
    FPV_SCALE_NAMED,      /* value i has the i-th name; in a name, '^' raises what follows */
} FpvScale;

typedef struct {
    const char *label; /* borrowed, and clean */
    FpvScale scale;
    GPtrArray *names;
    double mark; /* where 0.5 ULP lies, to be marked; 0: nowhere */
} FpvAxisSpec;

typedef enum {
    FPV_CHART_BARS, /* a point's bar lies between x and x + 1 */
    FPV_CHART_LINES,
    FPV_CHART_STAIRS, /* y holds until the next x */
    FPV_CHART_MAP,    /* a panel for each series, whose points are its cells, row by row; x is unused */
    FPV_CHART_SIGNS,  /* the same, as a table of counts */
} FpvChartStyle;

typedef struct {
    double x, y;
} FpvPoint;

typedef struct {
    char *name;
    GArray *points; /* FpvPoint. In a line, y = NaN leaves a gap. */
} FpvSeries;

typedef struct {
    FpvChartStyle style;
    char *title, *caption; /* clean text; the caption may be NULL */
    FpvAxisSpec x, y;
    GPtrArray *series;
    double width, height;             /* in points, with title and caption. A height of 0 is what it needs. */
    unsigned rows, columns;           /* of a panel's cells, */
    uint64_t row_count, column_count; /* and of the elements that they cover */
} FpvChart;

/* An empty list of FpvChart, which owns those added to it. */
GPtrArray *fpv_charts_new(void);
FpvChart *fpv_charts_add(GPtrArray *charts, FpvChartStyle style, const char *title_format, ...)
    G_GNUC_PRINTF(3, 4);
FpvSeries *fpv_chart_add_series(FpvChart *chart, const char *name);
void fpv_series_add(FpvSeries *series, double x, double y);

/* A bit for each kind that is wanted, or 0 for every kind that a result has data for. */
typedef unsigned FpvPlotKinds;
bool fpv_plot_kinds_parse(FpvPlotKinds *kinds, const char *text, GError **error); /* "histogram,map" */
/* Of one output, with a series for each FpvRunOutput, and no caption. */
void fpv_charts_add_kinds(GPtrArray *charts, const GPtrArray *runs, FpvPlotKinds kinds);

typedef enum { FPV_OVERLAY_AUTO, FPV_OVERLAY_ON, FPV_OVERLAY_OFF } FpvOverlay;

/* What a user chooses about plots. Zeros give the defaults. */
typedef struct {
    FpvPlotKinds kinds;
    const char *const *outputs; /* ends with NULL, as does `names` */
    FpvOverlay overlay;
    const char *const *names; /* for each result, or for each run of each; "-" leaves one out */
    const char *const *files; /* one for each result, which names it unless `names` does */
    const char *title, *x_label, *y_label;
    bool no_caption;
    double width, height; /* in points */
} FpvPlotOptions;

/* "3.4x2.5", in inches unless it ends in cm, mm or pt. */
bool fpv_plot_size_parse(FpvPlotOptions *options, const char *text, GError **error);
/* Gives charts the user's title, labels and size. */
void fpv_charts_restyle(GPtrArray *charts, const FpvPlotOptions *options);

/* Whether the names leave anything to plot, which is known before a run. */
bool fpv_plot_names_check(const FpvPlotOptions *options, GError **error);
/* Whether the options' names and outputs fit the results. */
bool fpv_plot_options_check(const FpvPlotOptions *options, const FpvResult *const results[], size_t count,
                            GError **error);
/* Whether the results share their plots. */
bool fpv_results_overlay(const FpvResult *const results[], size_t count, const FpvPlotOptions *options);
/* Adds the plots that the results share. The options must fit them. */
void fpv_charts_add_results(GPtrArray *charts, const FpvResult *const results[], size_t count,
                            const FpvPlotOptions *options);

typedef enum { FPV_PICTURE_SVG, FPV_PICTURE_PNG, FPV_PICTURE_PDF } FpvPictureFormat;

/* A PDF has a page for each chart, and the others one sheet for all. The charts have one width and height. */
GString *fpv_charts_draw(const FpvChart *const charts[], size_t count, FpvPictureFormat format,
                         GError **error);

/* RFC 4180, with every digit: a row for each point of each chart, or for each output of each run, with the
 * histogram in its last columns. The caller frees the text. */
char *fpv_charts_to_csv(const GPtrArray *charts);
char *fpv_results_to_csv(const FpvResult *const results[], size_t count);
