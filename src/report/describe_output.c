/* The tables of one output: its figures, histogram, worst elements, and error by step. */
#include "report/describe.h"
#include "result/program.h"

#include <math.h>

enum { HISTOGRAM_ROWS = 10, HISTOGRAM_COLUMNS = 6, WORST_PER_RUN = 3, STEP_ROWS = 6 };

/* A table with a column for each run, which finish_table turns on its side if they are many. */
static FpvTable *start_table(FpvPage *page, const char *corner, const GPtrArray *runs)
{
    FpvTable *table = fpv_page_add_table(page, "lr", corner);
    FPV_EACH(const FpvRunOutput, each, runs)
        fpv_table_cell(table, each->run->build);
    return table;
}

static bool runs_go_down(const GPtrArray *runs)
{
    return runs->len > FPV_MAX_RUNS_ACROSS;
}

static void finish_table(FpvTable *table, const GPtrArray *runs)
{
    if (runs_go_down(runs))
        fpv_table_transpose(table);
}

static bool figure_applies(const FpvFigure *figure, const GPtrArray *runs)
{
    const FpvOutputResult *output = fpv_first_output(runs);
    const double most = fpv_figure_most(figure, runs);
    if (fpv_figure_is_count(figure))
        return most > 0 || (figure->offset == offsetof(FpvStats, differing) && !fpv_output_is_float(output) &&
                            fpv_measured_count(&output->stats) > 0);
    /* A function's values span every magnitude, so nothing is gained by relating errors to the largest. */
    const bool relates_to_largest =
        figure->offset == offsetof(FpvStats, max_scaled_ulp) || figure->kind == FPV_FIGURE_SIZE;
    return fpv_output_is_float(output) && !isnan(most) &&
           !(relates_to_largest && output->sweep_bins->len > 0);
}

static void add_figure_cell(FpvTable *table, const FpvFigure *figure, const FpvStats *stats)
{
    const double value = fpv_figure_get(figure, stats);
    if (fpv_figure_is_count(figure))
        fpv_table_cell(table, fpv_count((uint64_t)value).text)->tone =
            value > 0 && figure->kind == FPV_FIGURE_TROUBLE ? FPV_TONE_BAD : FPV_TONE_PLAIN;
    else if (isnan(value))
        fpv_table_cell(table, "-");
    else if (figure->kind == FPV_FIGURE_SHARE)
        fpv_table_cell(table, fpv_share((uint64_t)value, fpv_measured_count(stats)).text);
    else
        fpv_table_cell(table, fpv_figure(value).text);
}

/* The code for one architecture may write fewer than that for another. */
static size_t most_elements(const GPtrArray *runs)
{
    size_t most = 0;
    FPV_EACH(const FpvRunOutput, each, runs)
        most = MAX(most, each->output->stats.count);
    return most;
}

static void describe_figures(FpvPage *page, const GPtrArray *runs)
{
    if (most_elements(runs) == 0) {
        fpv_page_say(page, "Nothing was written, so there is nothing to measure.");
        return;
    }
    FpvTable *table = start_table(page, runs_go_down(runs) ? "build" : "figure", runs);
    for (const FpvFigure *figure = fpv_figures; figure->key; figure++) {
        if (!figure_applies(figure, runs))
            continue;
        fpv_table_row(table, runs_go_down(runs) ? figure->short_label : figure->label);
        FPV_EACH(const FpvRunOutput, each, runs)
            add_figure_cell(table, figure, &each->output->stats);
    }
    finish_table(table, runs);
}

static FpvWord edge_text(double edge)
{
    return edge < 1e3 ? fpv_digits(edge, 3) : fpv_figure(edge);
}

/* Covers the histograms with at most `limit` groups, of which the first few are single bins, since most
 * errors fall there. Returns how many. */
static unsigned group_bins(FpvBinGroup *groups, unsigned limit, const GPtrArray *runs)
{
    unsigned bins = 0;
    FPV_EACH(const FpvRunOutput, each, runs)
        bins = MAX(bins, each->output->stats.histogram_bins);
    const unsigned singles = (limit - 1) / 2;
    unsigned count = 0;
    for (unsigned first = 0; first < bins; count++) {
        const unsigned width = count < singles ? 1 : MAX(1, (bins - first) / (limit - count));
        groups[count] = (FpvBinGroup){ first, first + width - 1 };
        first += width;
    }
    return count;
}

static void describe_histogram(FpvPage *page, const GPtrArray *runs)
{
    FpvBinGroup groups[HISTOGRAM_ROWS];
    const unsigned count = group_bins(groups, runs_go_down(runs) ? HISTOGRAM_COLUMNS : HISTOGRAM_ROWS, runs);
    if (count == 0)
        return;
    FpvTable *table = start_table(page, "error in ULP", runs);
    for (unsigned g = 0; g < count; g++) {
        const FpvWord from = edge_text(g > 0 ? fpv_histogram_edge(groups[g].first - 1) : 0);
        g_autofree char *label =
            g_strconcat(runs_go_down(runs) ? "" : from.text, runs_go_down(runs) ? "to " : " to ",
                        edge_text(fpv_histogram_edge(groups[g].last)).text, NULL);
        fpv_table_row(table, label);
        FPV_EACH(const FpvRunOutput, each, runs) {
            const uint64_t part = fpv_bin_group_count(groups[g], &each->output->stats);
            const uint64_t whole = fpv_measured_count(&each->output->stats);
            FpvCell *cell = fpv_table_cell(table, runs_go_down(runs) ? fpv_share(part, whole).text
                                                                     : fpv_count(part).text);
            *cell = (FpvCell){ cell->text, part ? FPV_TONE_PLAIN : FPV_TONE_FAINT, true,
                               whole ? (double)part / (double)whole : 0 };
        }
    }
    finish_table(table, runs);
}

static void add_value_cells(FpvTable *table, double computed, double exact, FpvType type)
{
    fpv_table_cell(table, fpv_value(computed, type).text);
    fpv_table_cell(table, fpv_exact_value(exact, type).text);
}

static void add_element_row(FpvTable *table, const FpvRunOutput *each, const FpvElementError *element,
                            const char *remark)
{
    const uint64_t columns = each->output->columns;
    g_autofree char *index =
        columns > 0 ? g_strdup_printf("[%zu, %zu]", element->index / columns, element->index % columns)
                    : g_strdup_printf("[%zu]", element->index);
    fpv_table_row(table, each->run->build);
    fpv_table_cell(table, element->launch
                              ? fpv_printed("%s in launch %" G_GUINT64_FORMAT, index, element->launch).text
                              : index);
    if (element->verdict == FPV_VERDICT_UNDECIDED) {
        fpv_table_cell(table, fpv_value(element->computed, each->output->stats.type).text);
        fpv_table_cell(table, "?");
    } else {
        add_value_cells(table, element->computed, element->exact, each->output->stats.type);
    }
    const FpvWord error = fpv_output_is_float(each->output) ? fpv_figure(element->error_ulps)
                                                            : fpv_value(element->error_ulps, FPV_U64);
    fpv_table_cell(table, remark ? remark : error.text)->tone = remark ? FPV_TONE_BAD : FPV_TONE_PLAIN;
}

/* A run with the bits of an earlier one has its worst elements too. */
static bool repeats_earlier_run(const GPtrArray *runs, const FpvRunOutput *run)
{
    for (guint i = 0; runs->pdata[i] != run; i++)
        if (run->output->hash &&
            g_strcmp0(((const FpvRunOutput *)runs->pdata[i])->output->hash, run->output->hash) == 0)
            return true;
    return false;
}

static guint worst_shown(const GPtrArray *runs, guint available)
{
    return MIN(available, runs->len > 2 ? 1 : WORST_PER_RUN);
}

static void describe_worst_elements(FpvPage *page, const GPtrArray *runs)
{
    bool any = false;
    FPV_EACH(const FpvRunOutput, each, runs)
        any |= each->output->stats.worst_count > 0 ||
               fpv_measured_count(&each->output->stats) + each->output->stats.input_nans <
                   each->output->stats.count;
    if (!any)
        return;
    FpvTable *table = fpv_page_add_table(page, "llr", "worst elements|index|computed|exact");
    fpv_table_cell(table, fpv_output_is_float(fpv_first_output(runs)) ? "ULP" : "off by");
    FPV_EACH(const FpvRunOutput, each, runs) {
        const FpvStats *stats = &each->output->stats;
        if (repeats_earlier_run(runs, each))
            continue;
        if (stats->non_finite)
            add_element_row(table, each, &stats->first_non_finite, "non-finite");
        if (stats->missed_zeros)
            add_element_row(table, each, &stats->first_missed_zero, "missed zero");
        if (stats->undecided)
            add_element_row(table, each, &stats->first_undecided, "undecided");
        for (guint i = 0; i < worst_shown(runs, stats->worst_count); i++)
            add_element_row(table, each, &stats->worst[i], NULL);
    }
}

static void describe_worst_inputs(FpvPage *page, const GPtrArray *runs)
{
    FpvTable *table = fpv_page_add_table(page, "lr", "worst inputs|input|in hex|computed|exact|ULP");
    FPV_EACH(const FpvRunOutput, each, runs)
        for (guint i = 0;
             !repeats_earlier_run(runs, each) && i < worst_shown(runs, each->output->sweep_worst->len); i++) {
            const FpvSweepPoint *point = each->output->sweep_worst->pdata[i];
            fpv_table_row(table, each->run->build);
            fpv_table_cell(table, fpv_value(point->input, each->output->stats.type).text);
            fpv_table_cell(table, fpv_hex(point->input).text);
            add_value_cells(table, point->computed, point->exact, each->output->stats.type);
            fpv_table_cell(table, fpv_digits(point->error_ulps, 5).text);
        }
}

static void describe_steps(FpvPage *page, const GPtrArray *runs)
{
    const GPtrArray *steps = fpv_first_output(runs)->steps;
    if (steps->len < 2)
        return;
    const guint rows = MIN(steps->len, STEP_ROWS - (runs_go_down(runs) ? 2 : 0));
    FpvTable *table = start_table(page, "max ULP (scaled)", runs);
    for (guint row = 0; row < rows; row++) {
        const guint index = (guint)((uint64_t)row * (steps->len - 1) / (rows - 1));
        fpv_table_row(
            table, fpv_printed("step %s", fpv_count(((FpvStepError *)steps->pdata[index])->step).text).text);
        FPV_EACH(const FpvRunOutput, each, runs) {
            const FpvStepError *step =
                index < each->output->steps->len ? each->output->steps->pdata[index] : NULL;
            fpv_table_cell(table, step ? fpv_printed("%s (%s)", fpv_figure(step->max_ulp).text,
                                                     fpv_figure(step->max_scaled_ulp).text)
                                             .text
                                       : "-");
        }
    }
    finish_table(table, runs);
}

static void describe_noise(FpvPage *page, const GPtrArray *runs)
{
    FPV_EACH(const FpvRunOutput, each, runs) {
        const FpvNoise *noise = &each->output->noise;
        if (noise->runs > 0)
            fpv_page_say(
                page,
                "%s depends on the order of execution: over %s, max ULP moved by %s and the mean by %s. "
                "Limits apply to the worst of them.",
                each->run->build, fpv_counted(noise->runs, "run").text, fpv_figure(noise->max_ulp).text,
                fpv_figure(noise->mean_ulp).text);
    }
}

/* Says which of the two maxima to go by, from the run with the largest plain error. Of a function's
 * value or a sign, every element counts on its own, so there is nothing to say. */
static void describe_scaling(FpvPage *page, const GPtrArray *runs)
{
    const double small_ulps = 2, agreeing_ratio = 4;
    const FpvStats *worst = &fpv_first_output(runs)->stats;
    FPV_EACH(const FpvRunOutput, each, runs) {
        if (each->output->stats.non_finite > 0) /* no small figure should reassure anyone then */
            return;
        if (each->output->stats.max_ulp > worst->max_ulp)
            worst = &each->output->stats;
    }
    if (worst->max_ulp <= small_ulps || fpv_first_output(runs)->sweep_bins->len > 0 ||
        fpv_run_has_signs(((const FpvRunOutput *)runs->pdata[0])->run))
        return;
    if (worst->max_ulp <= agreeing_ratio * worst->max_scaled_ulp)
        fpv_page_say(page, "Small values do not inflate the error here, so go by max ULP.");
    else
        fpv_page_say(
            page,
            "The worst error, %s ULP, is in an element far smaller than the largest (%s). Go by the scaled "
            "error, %s, unless small elements need digits of their own.",
            fpv_figure(worst->max_ulp).text, fpv_figure(worst->max_magnitude).text,
            fpv_figure(worst->max_scaled_ulp).text);
}

void fpv_describe_output(FpvPage *page, const FpvResult *result, const GPtrArray *runs)
{
    const FpvOutputResult *output = fpv_first_output(runs);
    g_autofree char *shape =
        output->columns > 0
            ? g_strdup_printf(", %" G_GUINT64_FORMAT " × %" G_GUINT64_FORMAT, output->rows, output->columns)
            : NULL;
    g_autofree char *label = fpv_output_title(result, output);
    fpv_page_heading(page, "Output %s: %s of %s%s", label, fpv_counted(most_elements(runs), "element").text,
                     fpv_types[output->stats.type].name, shape ? shape : "");
    describe_figures(page, runs);
    describe_histogram(page, runs);
    describe_steps(page, runs);
    if (output->sweep_worst->len > 0)
        describe_worst_inputs(page, runs);
    else
        describe_worst_elements(page, runs);
    /* The builds of a program may give a kernel different inputs. */
    if (!result->is_of_program)
        fpv_describe_comparison(page, result, runs);
    if (result->findings->len == 0)
        describe_scaling(page, runs);
    describe_noise(page, runs);
}
