/* Each kind of plot, made from a result. */
#include "report/chart.h"
#include "report/figures.h"

#include <math.h>

enum { MIN_GROUPS = 6, MAX_GROUPS = 24, MAX_BARS = 128, MAX_PLAIN_EXPONENT = 9 };

static const double correctly_rounded_ulps = 0.5;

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

    FpvChart *chart =
        fpv_charts_add(charts, FPV_CHART_BARS, "Errors of output %s", fpv_first_output(runs)->name);
    chart->x =
        (FpvAxisSpec){ "error (ULP)", FPV_SCALE_NAMED, g_ptr_array_new_with_free_func(g_free), .mark = 1 };
    chart->y = (FpvAxisSpec){ "elements", .scale = FPV_SCALE_LOG };
    g_ptr_array_add(chart->x.names, g_strdup("0"));
    for (unsigned g = 0; g < groups; g++)
        g_ptr_array_add(chart->x.names, edge_name((int)(g * width) - 1));
    FPV_EACH(const FpvRunOutput, each, runs) {
        FpvSeries *series = fpv_chart_add_series(chart, each->run->build);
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
    FpvChart *chart = fpv_charts_add(charts, FPV_CHART_STAIRS, "Cumulative error of output %s",
                                     fpv_first_output(runs)->name);
    chart->x = (FpvAxisSpec){ "error (ULP)", FPV_SCALE_LOG, .mark = correctly_rounded_ulps };
    chart->y = (FpvAxisSpec){ "elements within that error", .scale = FPV_SCALE_SHARE };
    FPV_EACH(const FpvRunOutput, each, runs) {
        const FpvStats *stats = &each->output->stats;
        FpvSeries *series = fpv_chart_add_series(chart, each->run->build);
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

static void add_map(GPtrArray *charts, const GPtrArray *runs)
{
    const FpvOutputResult *first = fpv_first_output(runs);
    if (first->stats.map_rows < 2 || first->stats.map_columns < 2)
        return;
    FpvChart *chart = fpv_charts_add(charts, FPV_CHART_MAP, "Where the error lies in output %s", first->name);
    chart->x.label = "column";
    chart->y.label = "row";
    chart->rows = first->stats.map_rows;
    chart->columns = first->stats.map_columns;
    chart->row_count = MAX(first->rows, chart->rows);
    chart->column_count = MAX(first->columns, chart->columns);
    FPV_EACH(const FpvRunOutput, each, runs) {
        const FpvStats *stats = &each->output->stats;
        if (stats->map_rows != chart->rows || stats->map_columns != chart->columns)
            continue;
        FpvSeries *series = fpv_chart_add_series(chart, each->run->build);
        for (unsigned cell = 0; cell < chart->rows * chart->columns; cell++)
            fpv_series_add(series, cell, stats->map[cell] >= 0 ? stats->map[cell] : NAN);
    }
}

static void add_steps(GPtrArray *charts, const GPtrArray *runs)
{
    for (int scaled = 0; scaled <= 1 && fpv_first_output(runs)->steps->len > 1; scaled++) {
        FpvChart *chart = fpv_charts_add(charts, FPV_CHART_LINES, "%s of output %s, step by step",
                                         scaled ? "Scaled error" : "Error", fpv_first_output(runs)->name);
        chart->x = (FpvAxisSpec){ "step", .scale = FPV_SCALE_WHOLE };
        chart->y = (FpvAxisSpec){ scaled ? "max scaled error (ULP)" : "max error (ULP)", FPV_SCALE_LOG,
                                  .mark = correctly_rounded_ulps };
        FPV_EACH(const FpvRunOutput, each, runs) {
            FpvSeries *series = fpv_chart_add_series(chart, each->run->build);
            FPV_EACH(const FpvStepError, step, each->output->steps)
                fpv_series_add(series, (double)step->step, scaled ? step->max_scaled_ulp : step->max_ulp);
        }
    }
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
        FpvSeries *series = fpv_chart_add_series(chart, each->run->build);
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
        FpvSeries *series = fpv_chart_add_series(chart, each->run->build);
        for (unsigned truth = 0; truth < signs; truth++)
            for (unsigned computed = 0; computed < signs; computed++)
                fpv_series_add(series, truth * signs + computed,
                               (double)each->run->signs.counts.table[truth][computed]);
    }
}

/* A plot shows only measured elements, and must not pass for the whole story where there are others. */
static void append_left_out(GString *text, const GPtrArray *runs)
{
    for (const FpvFigure *figure = fpv_figures; figure->key; figure++) {
        const double most = fpv_figure_most(figure, runs);
        if (!fpv_figure_is_count(figure) || figure->offset == offsetof(FpvStats, violations) || most == 0)
            continue;
        if (figure->offset == offsetof(FpvStats, estimated))
            fpv_append_item(text, ". ", "Exact values that are %s: %s", figure->label,
                            fpv_count((uint64_t)most).text);
        else
            fpv_append_item(text, ". ", "Not in the ULP figures: up to %s %s", fpv_count((uint64_t)most).text,
                            figure->label);
    }
}

static char *caption_of(const FpvResult *result, const GPtrArray *runs)
{
    g_autoptr(GString) text = g_string_new(fpv_result_title(result));
    if (result->kernel)
        fpv_append_item(text, ". ", "Kernel %s", result->kernel);
    if (fpv_result_device_text(result))
        fpv_append_item(text, ". ", "%s%s%s%s%s", fpv_result_device_text(result), result->arch ? ", " : "",
                        result->arch ? result->arch : "", result->nvcc_version ? ", nvcc " : "",
                        result->nvcc_version ? result->nvcc_version : "");
    if (result->has_seed)
        fpv_append_item(text, ". ", "Seed\u00a0%" G_GUINT64_FORMAT, result->seed);
    if (result->sampling.checked < result->sampling.total)
        fpv_append_item(text, ". ", "A sample of %s in %s", fpv_count(result->sampling.checked).text,
                        fpv_count(result->sampling.total).text);

    append_left_out(text, runs);

    /* Runs named ARITH.BUILD share the flags of BUILD. */
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
    bool modelled = false;
    FPV_EACH(const FpvRunResult, run, result->runs) {
        const char *dot = strchr(run->build, '.');
        if (run->flags)
            fpv_strings_add(flags, "%s: %s", dot ? dot + 1 : run->build, *run->flags ? run->flags : "none");
        modelled |= !run->bit_exact && fpv_result_device_text(result);
    }
    for (guint i = 0; i < flags->len; i++)
        fpv_append_item(text, i == 0 ? ". Flags of " : "; ", "%s", (const char *)flags->pdata[i]);
    g_string_append(text, modelled ? ". Not every build is bit-exact." : ".");
    return fpv_text_clean(text->str);
}

static const char *const kind_names[] = { "sweep", "histogram", "cumulative", "map", "steps", "signs", NULL };
static void (*const kind_makers[])(GPtrArray *charts, const GPtrArray *runs) = {
    add_sweep, add_histogram, add_cumulative, add_map, add_steps, add_signs,
};

bool fpv_plot_kinds_parse(FpvPlotKinds *kinds, const char *text, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(text, -1), *known = g_strjoinv(", ", (char **)kind_names);
    g_auto(GStrv) wanted = g_strsplit(lower, ",", -1);
    for (char **kind = wanted; *kind; kind++)
        if (!g_strv_contains(kind_names, g_strstrip(*kind)))
            return fpv_fail(error, FPV_ERROR_INPUT, "unknown kind of plot '%s': the kinds are %s", *kind,
                            known);
    *kinds = 0;
    for (unsigned k = 0; kind_names[k]; k++)
        *kinds |= (unsigned)g_strv_contains((const char *const *)wanted, kind_names[k]) << k;
    return true;
}

void fpv_charts_add_result(GPtrArray *charts, const FpvResult *result, FpvPlotKinds kinds)
{
    g_autoptr(GPtrArray) outputs = fpv_outputs_by_run(result);
    FPV_EACH(const GPtrArray, runs, outputs) {
        const guint first_new = charts->len;
        for (size_t k = 0; k < G_N_ELEMENTS(kind_makers); k++)
            if (fpv_output_is_float(fpv_first_output(runs)) && (!kinds || kinds >> k & 1))
                kind_makers[k](charts, runs);
        for (guint i = first_new; i < charts->len; i++)
            ((FpvChart *)charts->pdata[i])->caption = caption_of(result, runs);
    }
}
