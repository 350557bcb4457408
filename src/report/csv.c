/* Figures for a spreadsheet. */
#include "report/describe.h"

#include <inttypes.h>
#include <math.h>

/* Text is always quoted. An apostrophe keeps a spreadsheet from taking it for a formula. */
static void append_text(GString *out, const char *text)
{
    g_autofree char *clean = fpv_text_clean(text);
    const char first = clean[strspn(clean, " ")];
    g_string_append(out, first && strchr("=+-@", first) ? "\"'" : "\"");
    for (const char *at = clean; *at; at++)
        g_string_append_len(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    g_string_append(out, "\",");
}

/* Where there is no data, the field is empty. */
static void append_number(GString *out, double value)
{
    g_string_append_printf(out, "%s,", isnan(value) ? "" : fpv_shortest(value).text);
}

static void end_row(GString *out)
{
    out->str[out->len - 1] = '\n';
}

static char *findings_text(const FpvResult *result, const FpvRunResult *run, const char *kernel)
{
    GString *text = g_string_new(NULL);
    FPV_EACH(const FpvFinding, finding, result->findings) {
        if (finding->kernel && g_strcmp0(finding->kernel, kernel) != 0)
            continue;
        g_autofree char *summary = fpv_finding_summary(finding);
        if (!finding->build || !fpv_result_find_run(result, finding->build) ||
            g_str_equal(finding->build, run->build))
            fpv_append_item(text, "; ", "%s", summary);
    }
    return g_string_free(text, FALSE);
}

static void append_launches(GString *out, const FpvOutputResult *output)
{
    append_number(out, output->kernel ? (double)output->launches : NAN);
    append_number(out, output->worst_launch ? (double)output->worst_launch : NAN);
    g_string_append_printf(out, "%s,%s,", output->is_carried ? "true" : "false",
                           output->is_library ? "true" : "false");
}

static void append_output(GString *out, FpvRunOutput each, bool with_launches, unsigned bins)
{
    const FpvResult *result = each.result;
    const FpvStats *stats = &each.output->stats;
    g_autofree char *findings = findings_text(result, each.run, each.output->kernel);
    const char *const texts[] = { fpv_result_title(result),
                                  each.output->kernel ? each.output->kernel : result->kernel,
                                  result->device,
                                  each.run->build,
                                  each.run->flags,
                                  each.output->name,
                                  fpv_types[stats->type].name,
                                  findings };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        append_text(out, texts[i]);
    if (result->has_seed)
        g_string_append_printf(out, "%" PRIu64, result->seed);
    g_string_append_printf(out, ",%s,%s,%zu,", each.run->bit_exact ? "true" : "false",
                           each.run->timing.samples ? fpv_shortest(each.run->timing.median_seconds).text : "",
                           stats->count);
    for (const FpvFigure *figure = fpv_figures; figure->key; figure++)
        append_number(out, fpv_figure_get(figure, stats));
    if (with_launches)
        append_launches(out, each.output);
    for (unsigned bin = 0; bin < bins; bin++)
        append_number(out, (double)stats->histogram[bin]);
    end_row(out);
}

char *fpv_results_to_csv(const FpvResult *const results[], size_t count)
{
    unsigned bins = 0;
    bool has_program = false;
    for (size_t i = 0; i < count; i++) {
        has_program |= results[i]->is_of_program;
        FPV_EACH(const FpvRunResult, run, results[i]->runs)
            FPV_EACH(const FpvOutputResult, output, run->outputs)
                bins = MAX(bins, output->stats.histogram_bins);
    }

    GString *out = g_string_new(
        "title,kernel,device,build,flags,output,type,findings,seed,bit_exact,kernel_seconds,count,");
    for (const FpvFigure *figure = fpv_figures; figure->key; figure++)
        g_string_append_printf(out, "%s,", figure->key);
    g_string_append(out, has_program ? "launches,worst_launch,carried,library," : "");
    for (unsigned bin = 0; bin < bins; bin++)
        g_string_append_printf(out, "upto_%s,", fpv_shortest(fpv_histogram_edge(bin)).text);
    end_row(out);
    for (size_t i = 0; i < count; i++)
        FPV_EACH(const FpvRunResult, run, results[i]->runs)
            FPV_EACH(const FpvOutputResult, output, run->outputs)
                append_output(out, (FpvRunOutput){ run, output, .result = results[i] }, has_program, bins);
    return g_string_free(out, FALSE);
}

/* A bar is listed under the edge that it reaches up to, and a cell as "row column". */
static void append_place(GString *out, const FpvChart *chart, FpvPoint point)
{
    const guint index = chart->rows > 0 || chart->x.names ? (guint)point.x : 0;
    if (chart->rows > 0)
        g_string_append_printf(out, "%u %u,", index / chart->columns, index % chart->columns);
    else if (chart->x.names)
        append_text(out, chart->x.names->pdata[index + (chart->style == FPV_CHART_BARS)]);
    else
        append_number(out, point.x);
}

char *fpv_charts_to_csv(const GPtrArray *charts)
{
    GString *out = g_string_new("plot,series,x,y\n");
    FPV_EACH(const FpvChart, chart, charts)
        FPV_EACH(const FpvSeries, series, chart->series)
            FPV_EACH_IN(const FpvPoint, point, series->points) {
                append_text(out, chart->title);
                append_text(out, series->name);
                append_place(out, chart, *point);
                append_number(out, point->y);
                end_row(out);
            }
    return g_string_free(out, FALSE);
}
