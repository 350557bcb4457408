/* Plots as data. They are made from results here, and drawn by draw.c or listed by csv.c. */
#pragma once

#include "result/result.h"

typedef enum {
    FPV_SCALE_LINEAR,
    FPV_SCALE_WHOLE,      /* linear, with whole ticks */
    FPV_SCALE_SHARE,      /* 0 to 1, labelled in per cent */
    FPV_SCALE_LOG,        /* zero and infinity get places of their own at the ends */
    FPV_SCALE_SIGNED_LOG, /* logarithmic on both sides of zero */
    FPV_SCALE_NAMED,      /* value i has the i-th name; in a name, '^' raises what follows */
} FpvScale;

typedef struct {
    const char *label; /* static */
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
void fpv_charts_add_result(GPtrArray *charts, const FpvResult *result, FpvPlotKinds kinds);

typedef enum { FPV_PICTURE_SVG, FPV_PICTURE_PNG, FPV_PICTURE_PDF } FpvPictureFormat;

/* A PDF has a page for each chart, and the others one sheet for all. */
GString *fpv_charts_draw(const FpvChart *const charts[], size_t count, FpvPictureFormat format,
                         GError **error);

/* RFC 4180, with every digit: a row for each point of each chart, or for each output of each run, with the
 * histogram in its last columns. The caller frees the text. */
char *fpv_charts_to_csv(const GPtrArray *charts);
char *fpv_results_to_csv(const FpvResult *const results[], size_t count);
