/* Each kind of plot, made from a result. */
#include "report/chart.h"
#include "report/figures.h"
#include "result/program.h"

#include <math.h>

enum { MIN_GROUPS = 6, MAX_GROUPS = 24, MAX_BARS = 128, MAX_PLAIN_EXPONENT = 9 };

static const double correctly_rounded_ulps = 0.5;

/* The caller frees it. */
static char *first_label(const GPtrArray *runs)
{
    const FpvRunOutput *first = runs->pdata[0];
    return fpv_output_title(first->result, first->output);
}

static char *edge_name(int exponent)
{
    if (exponent < 0)
        return g_strdup("0.5");
    return exponent <= MAX_PLAIN_EXPONENT ? g_strdup_printf("%d", 1 << exponent)
                                          : g_strdup_printf("2^%d", exponent);
}

/* The correctly rounded elements, then groups of equally many bins, so that the axis stays logarithmic. */
static void add_histogram(GPtrArray *charts, const GPtrArray *runs)
{
    unsigned bins = 0;
    FPV_EACH(const FpvRunOutput, each, runs)
        bins = MAX(bins, each->output->stats.histogram_bins);
    if (bins == 0)
        return;
    const unsigned limit = CLAMP(MAX_BARS / runs->len, MIN_GROUPS, MAX_GROUPS) - 1;
    const unsigned width = MAX(1, (bins - 1 + limit - 1) / limit);
    const unsigned groups = MAX(MIN_GROUPS - 1, 1 + (bins - 1 + width - 1) / width);

    g_autofree char *output = first_label(runs);
    FpvChart *chart = fpv_charts_add(charts, FPV_CHART_BARS, "Errors of output %s", output);
    chart->x =
        (FpvAxisSpec){ "error (ULP)", FPV_SCALE_NAMED, g_ptr_array_new_with_free_func(g_free), .mark = 1 };
    chart->y = (FpvAxisSpec){ "elements", .scale = FPV_SCALE_LOG };
    g_ptr_array_add(chart->x.names, g_strdup("0"));
    for (unsigned g = 0; g < groups; g++)
        g_ptr_array_add(chart->x.names, edge_name((int)(g * width) - 1));
    FPV_EACH(const FpvRunOutput, each, runs) {
        FpvSeries *series = fpv_chart_add_series(chart, each->label);
        for (unsigned g = 0; g < groups; g++) {
            const FpvBinGroup group = { g == 0 ? 0 : (g - 1) * width + 1,
                                        MIN(g * width, FPV_HISTOGRAM_BINS - 1) };
            fpv_series_add(series, g, (double)fpv_bin_group_count(group, &each->output->stats));
        }
    }
}

static void add_cumulative(GPtrArray *charts, const GPtrArray *runs)
{
    const double smallest_shown = 0.001; /* about what the reference is proven to */
    double largest = 1;
    bool any = false;
    FPV_EACH(const FpvRunOutput, each, runs) {
        largest = fmax(largest, each->output->stats.max_ulp);
        any |= each->output->stats.curve_points > 0;
    }
    if (!any)
        return;
    g_autofree char *output = first_label(runs);
    FpvChart *chart = fpv_charts_add(charts, FPV_CHART_STAIRS, "Cumulative error of output %s", output);
    chart->x = (FpvAxisSpec){ "error (ULP)", FPV_SCALE_LOG, .mark = correctly_rounded_ulps };
    chart->y = (FpvAxisSpec){ "elements within that error", .scale = FPV_SCALE_SHARE };
    FPV_EACH(const FpvRunOutput, each, runs) {
        const FpvStats *stats = &each->output->stats;
        FpvSeries *series = fpv_chart_add_series(chart, each->label);
        if (stats->curve_points == 0)
            continue;
        unsigned i = 0;
        while (i < stats->curve_points && stats->curve[i].error_ulps <= smallest_shown)
            i++;
        fpv_series_add(series, smallest_shown, i > 0 ? stats->curve[i - 1].fraction : 0);
        for (; i < stats->curve_points; i++)
            fpv_series_add(series, stats->curve[i].error_ulps, stats->curve[i].fraction);
        if (stats->max_ulp < largest)
            fpv_series_add(series, largest, 1);
    }
}

static bool have_one_shape(const FpvOutputResult *a, const FpvOutputResult *b)
{
    return a->rows == b->rows && a->columns == b->columns && a->stats.map_rows == b->stats.map_rows &&
           a->stats.map_columns == b->stats.map_columns;
}

static void add_map(GPtrArray *charts, const GPtrArray *runs, const FpvOutputResult *first)
{
    g_autofree char *output = first_label(runs);
    FpvChart *chart = fpv_charts_add(charts, FPV_CHART_MAP, "Where the error lies in output %s", output);
    chart->x.label = "column";
    chart->y.label = "row";
    chart->rows = first->stats.map_rows;
    chart->columns = first->stats.map_columns;
    chart->row_count = MAX(first->rows, chart->rows);
    chart->column_count = MAX(first->columns, chart->columns);
    FPV_EACH(const FpvRunOutput, each, runs) {
        const FpvStats *stats = &each->output->stats;
        if (!have_one_shape(each->output, first))
            continue;
        FpvSeries *series = fpv_chart_add_series(chart, each->label);
        for (unsigned cell = 0; cell < chart->rows * chart->columns; cell++)
            fpv_series_add(series, cell, stats->map[cell] >= 0 ? stats->map[cell] : NAN);
    }
}

/* One for each shape. */
static void add_maps(GPtrArray *charts, const GPtrArray *runs)
{
    FPV_EACH(const FpvRunOutput, each, runs) {
        const FpvRunOutput *const *first = (const FpvRunOutput *const *)runs->pdata;
        while (!have_one_shape((*first)->output, each->output))
            first++;
        if (*first == each && each->output->stats.map_rows > 1 && each->output->stats.map_columns > 1)
            add_map(charts, runs, each->output);
    }
}

static bool has_steps(const GPtrArray *runs, size_t figure_offset)
{
    FPV_EACH(const FpvRunOutput, each, runs)
        if (each->output->steps->len > 1 &&
            !isnan(G_STRUCT_MEMBER(double, each->output->steps->pdata[0], figure_offset)))
            return true;
    return false;
}

static void add_steps(GPtrArray *charts, const GPtrArray *runs, size_t figure_offset, const char *what,
                      FpvAxisSpec y)
{
    if (!has_steps(runs, figure_offset))
        return;
    g_autofree char *output = first_label(runs);
    FpvChart *chart = fpv_charts_add(charts, FPV_CHART_LINES, "%s of output %s, step by step", what, output);
    chart->x = (FpvAxisSpec){ "step", .scale = FPV_SCALE_WHOLE };
    chart->y = y;
    FPV_EACH(const FpvRunOutput, each, runs) {
        g_autoptr(GString) label = g_string_new(each->label);
        if (each->output->steps->len == 0 ||
            isnan(G_STRUCT_MEMBER(double, each->output->steps->pdata[0], figure_offset)))
            g_string_append(label, " (no data)");
        FpvSeries *series = fpv_chart_add_series(chart, label->str);
        FPV_EACH(const FpvStepError, step, each->output->steps)
            fpv_series_add(series, (double)step->step, G_STRUCT_MEMBER(double, step, figure_offset));
    }
}

static void add_ulp_steps(GPtrArray *charts, const GPtrArray *runs)
{
    add_steps(charts, runs, offsetof(FpvStepError, max_ulp), "Error",
              (FpvAxisSpec){ "max error (ULP)", FPV_SCALE_LOG, .mark = correctly_rounded_ulps });
}

static void add_scaled_steps(GPtrArray *charts, const GPtrArray *runs)
{
    add_steps(charts, runs, offsetof(FpvStepError, max_scaled_ulp), "Scaled error",
              (FpvAxisSpec){ "max scaled error (ULP)", FPV_SCALE_LOG, .mark = correctly_rounded_ulps });
}

static void add_absolute_steps(GPtrArray *charts, const GPtrArray *runs)
{
    add_steps(charts, runs, offsetof(FpvStepError, max_absolute), "Absolute error",
              (FpvAxisSpec){ "max absolute error", .scale = FPV_SCALE_LOG });
}

/* Linear unless that would squeeze most bins out of sight. */
static FpvScale input_scale(const GPtrArray *bins)
{
    const FpvSweepBin *first = bins->pdata[0], *last = bins->pdata[bins->len - 1];
    const double visible_width = (last->to / 2 - first->from / 2) / bins->len / 8;
    guint visible = 0;
    FPV_EACH(const FpvSweepBin, bin, bins)
        visible += bin->to / 2 - bin->from / 2 >= visible_width;
    if (isfinite(visible_width) &&
        (2 * visible >= bins->len || (first->from > 0 && last->to < 100 * first->from)))
        return FPV_SCALE_LINEAR;
    return first->from >= 0 ? FPV_SCALE_LOG : FPV_SCALE_SIGNED_LOG;
}

static void add_sweep(GPtrArray *charts, const GPtrArray *runs)
{
    const double most_linear_ulps = 8;
    if (fpv_first_output(runs)->sweep_bins->len == 0)
        return;
    FpvChart *chart = fpv_charts_add(charts, FPV_CHART_STAIRS, "Error of %s against its input",
                                     fpv_first_output(runs)->name);
    chart->x = (FpvAxisSpec){ "input", .scale = input_scale(fpv_first_output(runs)->sweep_bins) };
    chart->y = (FpvAxisSpec){ "max error (ULP)", FPV_SCALE_LINEAR, .mark = correctly_rounded_ulps };
    FPV_EACH(const FpvRunOutput, each, runs) {
        FpvSeries *series = fpv_chart_add_series(chart, each->label);
        const FpvSweepBin *last = NULL;
        FPV_EACH(const FpvSweepBin, bin, each->output->sweep_bins) {
            fpv_series_add(series, bin->from, bin->count > 0 ? bin->max_ulp : NAN);
            chart->y.scale = bin->max_ulp > most_linear_ulps ? FPV_SCALE_LOG : chart->y.scale;
            last = bin;
        }
        if (last && last->count > 0)
            fpv_series_add(series, last->to, last->max_ulp);
    }
}

static void add_signs(GPtrArray *charts, const GPtrArray *runs)
{
    const unsigned signs = FPV_SIGN_POSITIVE + 1;
    FpvChart *chart = NULL;
    FPV_EACH(const FpvRunOutput, each, runs) {
        if (!fpv_run_has_signs(each->run) || each->output != each->run->outputs->pdata[0])
            continue;
        if (!chart) {
            chart = fpv_charts_add(charts, FPV_CHART_SIGNS, "Computed sign against true sign");
            chart->x.label = "computed sign";
            chart->y.label = "true sign";
            chart->rows = chart->columns = signs;
        }
        FpvSeries *series = fpv_chart_add_series(chart, each->label);
        for (unsigned truth = 0; truth < signs; truth++)
            for (unsigned computed = 0; computed < signs; computed++)
                fpv_series_add(series, truth * signs + computed,
                               (double)each->run->signs.counts.table[truth][computed]);
    }
}

/* A name that several kinds share chooses them all. */
static const struct {
    const char *name, *shared_name;
    void (*add)(GPtrArray *charts, const GPtrArray *runs);
} plot_kinds[] = {
    { "sweep", .add = add_sweep },
    { "histogram", .add = add_histogram },
    { "cumulative", .add = add_cumulative },
    { "map", .add = add_maps },
    { "steps-ulp", "steps", add_ulp_steps },
    { "steps-scaled", "steps", add_scaled_steps },
    { "steps-absolute", "steps", add_absolute_steps },
    { "signs", .add = add_signs },
};

static bool refuse_kind(const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t k = 0; k < G_N_ELEMENTS(plot_kinds); k++)
        fpv_append_item(known, ", ", "%s", plot_kinds[k].name);
    return fpv_fail(error, FPV_ERROR_INPUT,
                    "unknown kind of plot '%s': the kinds are %s, and steps for its three", name, known->str);
}

bool fpv_plot_kinds_parse(FpvPlotKinds *kinds, const char *text, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) wanted = g_strsplit(lower, ",", -1);
    *kinds = 0;
    for (char **name = wanted; *name; name++) {
        FpvPlotKinds named = 0;
        g_strstrip(*name);
        for (size_t k = 0; k < G_N_ELEMENTS(plot_kinds); k++)
            if (g_str_equal(*name, plot_kinds[k].name) || g_strcmp0(*name, plot_kinds[k].shared_name) == 0)
                named |= 1U << k;
        if (!named)
            return refuse_kind(*name, error);
        *kinds |= named;
    }
    return true;
}

void fpv_charts_add_kinds(GPtrArray *charts, const GPtrArray *runs, FpvPlotKinds kinds)
{
    for (size_t k = 0; k < G_N_ELEMENTS(plot_kinds); k++)
        if (!kinds || kinds >> k & 1)
            plot_kinds[k].add(charts, runs);
}
