#include "report/chart.h"

#include "result/words.h"

static void free_series(void *data)
{
    FpvSeries *series = data;
    g_free(series->name);
    g_array_unref(series->points);
    g_free(series);
}

static void free_chart(void *data)
{
    FpvChart *chart = data;
    g_free(chart->title);
    g_free(chart->caption);
    g_clear_pointer(&chart->x.names, g_ptr_array_unref);
    g_clear_pointer(&chart->y.names, g_ptr_array_unref);
    g_ptr_array_unref(chart->series);
    g_free(chart);
}

GPtrArray *fpv_charts_new(void)
{
    return g_ptr_array_new_with_free_func(free_chart);
}

FpvChart *fpv_charts_add(GPtrArray *charts, FpvChartStyle style, const char *title_format, ...)
{
    va_list arguments;
    va_start(arguments, title_format);
    g_autofree char *title = g_strdup_vprintf(title_format, arguments);
    va_end(arguments);
    FpvChart *chart = g_new0(FpvChart, 1);
    chart->style = style;
    chart->width = FPV_CHART_WIDTH;
    chart->title = fpv_text_clean(title);
    chart->series = g_ptr_array_new_with_free_func(free_series);
    g_ptr_array_add(charts, chart);
    return chart;
}

FpvSeries *fpv_chart_add_series(FpvChart *chart, const char *name)
{
    FpvSeries *series = g_new(FpvSeries, 1);
    *series = (FpvSeries){ fpv_text_clean(name), g_array_new(FALSE, FALSE, sizeof(FpvPoint)) };
    g_ptr_array_add(chart->series, series);
    return series;
}

void fpv_series_add(FpvSeries *series, double x, double y)
{
    const FpvPoint point = { x, y };
    g_array_append_val(series->points, point);
}
