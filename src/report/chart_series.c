/* Which runs of which results go into a plot, and under what names. */
#include "base/error.h"
#include "report/caption.h"
#include "report/chart.h"
#include "result/program.h"

#define LEFT_OUT "-"

/* Of each whole program, without --plot-outputs and with it. */
enum { MOST_OUTPUTS = 4, MOST_CHOSEN_OUTPUTS = 16 };

static size_t name_count(const FpvPlotOptions *options)
{
    return options->names ? g_strv_length((char **)options->names) : 0;
}

/* A program's output goes by its label, or by its name for that in every kernel. Any goes by its parameter.
 */
static bool answers_to(const FpvRunOutput *each, const char *name)
{
    g_autofree char *label = fpv_output_label(each->result, each->output);
    return g_str_equal(name, label) || g_str_equal(name, each->output->name) ||
           g_strcmp0(name, each->output->parameter) == 0;
}

static bool is_plotted(const FpvRunOutput *each, const FpvPlotOptions *options)
{
    bool is_chosen = !options->outputs;
    for (const char *const *name = options->outputs; name && *name; name++)
        is_chosen |= answers_to(each, *name);
    return is_chosen && fpv_output_is_float(each->output);
}

static void add_unless_listed(GArray *outputs, const FpvRunOutput *each)
{
    FPV_EACH_IN(const FpvRunOutput, listed, outputs)
        if (fpv_outputs_are_same(listed->output, each->output))
            return;
    g_array_append_val(outputs, *each);
}

/* FpvRunOutput, with no run: each output that is plotted, in order. Of a whole program's, they are the `most`
 * worst. The caller frees the list. */
static GArray *plotted_outputs(const FpvResult *const results[], size_t count, const FpvPlotOptions *options,
                               guint most)
{
    GArray *plotted = g_array_new(false, false, sizeof(FpvRunOutput));
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GPtrArray) outputs = fpv_distinct_outputs(results[i]);
        guint taken = 0;
        FPV_EACH(const FpvOutputResult, output, outputs) {
            const FpvRunOutput each = { .output = output, .result = results[i] };
            if (is_plotted(&each, options) && (taken++ < most || !results[i]->is_of_program))
                add_unless_listed(plotted, &each);
        }
    }
    return plotted;
}

static bool refuse_output(const char *name, const FpvResult *const results[], size_t count, GError **error)
{
    g_autoptr(GArray) outputs = plotted_outputs(results, count, &(FpvPlotOptions){ 0 }, MOST_CHOSEN_OUTPUTS);
    g_autoptr(GString) known = g_string_new(NULL);
    FPV_EACH_IN(const FpvRunOutput, each, outputs) {
        g_autofree char *label = fpv_output_label(each->result, each->output);
        fpv_append_item(known, ", ", "%s", label);
    }
    return fpv_fail(error, FPV_ERROR_INPUT, "--plot-outputs: '%s' is not a floating-point output; %s%s", name,
                    !known->len                 ? "there are none"
                    : results[0]->is_of_program ? "the worst are "
                                                : "those are ",
                    known->str);
}

static bool check_outputs(const FpvPlotOptions *options, const FpvResult *const results[], size_t count,
                          GError **error)
{
    for (const char *const *name = options->outputs; name && *name; name++) {
        const FpvPlotOptions alone = { .outputs = (const char *const[]){ *name, NULL } };
        g_autoptr(GArray) outputs = plotted_outputs(results, count, &alone, 1);
        if (outputs->len == 0)
            return refuse_output(*name, results, count, error);
    }
    return true;
}

bool fpv_plot_names_check(const FpvPlotOptions *options, GError **error)
{
    for (size_t i = 0; i < name_count(options); i++)
        if (!g_str_equal(options->names[i], LEFT_OUT))
            return true;
    return name_count(options) == 0 ||
           fpv_fail(error, FPV_ERROR_INPUT,
                    "--names leaves out every build, so there is nothing to plot: '" LEFT_OUT
                    "' leaves one out; give at least one a name");
}

bool fpv_plot_options_check(const FpvPlotOptions *options, const FpvResult *const results[], size_t count,
                            GError **error)
{
    g_autoptr(GString) builds = g_string_new(NULL);
    size_t run_count = 0;
    for (size_t i = 0; i < count; i++) {
        run_count += results[i]->runs->len;
        FPV_EACH(const FpvRunResult, run, results[i]->runs)
            fpv_append_item(builds, ", ", "%s", run->build);
    }
    if (options->names && name_count(options) != count && name_count(options) != run_count)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "--names has %s; give one for each result (%zu), or one for each build (%s)",
                        fpv_counted(name_count(options), "name").text, count, builds->str);
    if (options->names && count > 1 && options->overlay == FPV_OVERLAY_OFF)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "--names tells apart results that share a plot, so it cannot go with --overlay off");
    return fpv_plot_names_check(options, error) && check_outputs(options, results, count, error);
}

/* Results of the same inputs are a before and an after. */
bool fpv_results_overlay(const FpvResult *const results[], size_t count, const FpvPlotOptions *options)
{
    if (options->overlay != FPV_OVERLAY_AUTO)
        return count > 1 && options->overlay == FPV_OVERLAY_ON;
    bool same_inputs = true;
    for (size_t i = 0; i < count; i++)
        same_inputs &=
            results[i]->input_hash && g_strcmp0(results[i]->input_hash, results[0]->input_hash) == 0;
    return count > 1 && (same_inputs || options->names);
}

typedef struct {
    GArray *sources; /* FpvPlotSource */
    GArray *series;  /* FpvRunOutput, without an output */
    GStringChunk *texts;
} Legend;

static void clear_legend(Legend *legend)
{
    g_array_unref(legend->sources);
    g_array_unref(legend->series);
    g_string_chunk_free(legend->texts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Legend, clear_legend)

/* "before" for runs/before.json; but its whole path, if another file has that name too. */
static char *name_of_file(const char *const files[], size_t count, size_t index)
{
    g_autofree char *name = g_path_get_basename(files[index]);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *other = g_path_get_basename(files[i]);
        if (i != index && g_str_equal(name, other))
            return g_strdup(files[index]);
    }
    return g_strndup(name, strlen(name) - (g_str_has_suffix(name, ".json") ? strlen(".json") : 0));
}

static Legend legend_of(const FpvResult *const results[], size_t count, const FpvPlotOptions *options)
{
    const Legend legend = { g_array_new(false, false, sizeof(FpvPlotSource)),
                            g_array_new(false, false, sizeof(FpvRunOutput)), g_string_chunk_new(1) };
    const bool names_results = name_count(options) == count;
    const char *const *run_name = names_results ? NULL : options->names;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = names_results                 ? g_strdup(options->names[i])
                                : options->files && count > 1 ? name_of_file(options->files, count, i)
                                                              : g_strdup_printf("%zu", i + 1);
        const guint earlier_series = legend.series->len;
        FPV_EACH(const FpvRunResult, run, results[i]->runs) {
            g_autofree char *label = run_name                       ? g_strdup(*run_name++)
                                     : count == 1 && !names_results ? g_strdup(run->build)
                                     : results[i]->runs->len == 1 || g_str_equal(name, LEFT_OUT)
                                         ? g_strdup(name)
                                         : g_strconcat(name, ", ", run->build, NULL);
            const FpvRunOutput series = { run, .label = g_string_chunk_insert(legend.texts, label),
                                          .result = results[i] };
            if (!g_str_equal(label, LEFT_OUT))
                g_array_append_val(legend.series, series);
        }
        const bool is_one_named_series = run_name && legend.series->len == earlier_series + 1;
        const FpvPlotSource source = { results[i],
                                       is_one_named_series
                                           ? g_array_index(legend.series, FpvRunOutput, earlier_series).label
                                           : g_string_chunk_insert(legend.texts, name) };
        if (legend.series->len > earlier_series)
            g_array_append_val(legend.sources, source);
    }
    return legend;
}

/* Where no run has two outputs to plot, they belong together whatever their names. */
static bool has_one_output_each(const Legend *legend, const FpvPlotOptions *options)
{
    FPV_EACH_IN(const FpvRunOutput, series, legend->series) {
        unsigned count = 0;
        FPV_EACH(const FpvOutputResult, output, series->run->outputs)
            count += is_plotted(&(FpvRunOutput){ .output = output, .result = series->result }, options);
        if (count > 1)
            return false;
    }
    return true;
}

/* A NULL `like` stands for any. */
static void add_output(GPtrArray *charts, const Legend *legend, const FpvOutputResult *like,
                       const FpvPlotOptions *options)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH_IN(const FpvRunOutput, series, legend->series)
        FPV_EACH(const FpvOutputResult, output, series->run->outputs) {
            const FpvRunOutput each = { series->run, output, series->label, series->result };
            if ((!like || fpv_outputs_are_same(output, like)) && is_plotted(&each, options))
                g_ptr_array_add(runs, g_memdup2(&each, sizeof each));
        }
    if (runs->len == 0)
        return;
    const guint first_new = charts->len;
    fpv_charts_add_kinds(charts, runs, options->kinds);
    for (guint i = first_new; i < charts->len; i++)
        ((FpvChart *)charts->pdata[i])->caption = fpv_caption_of(legend->sources, runs);
}

void fpv_charts_add_results(GPtrArray *charts, const FpvResult *const results[], size_t count,
                            const FpvPlotOptions *options)
{
    g_auto(Legend) legend = legend_of(results, count, options);
    if (has_one_output_each(&legend, options)) {
        add_output(charts, &legend, NULL, options);
        return;
    }
    g_autoptr(GArray) outputs =
        plotted_outputs(results, count, options, options->outputs ? MOST_CHOSEN_OUTPUTS : MOST_OUTPUTS);
    FPV_EACH_IN(const FpvRunOutput, each, outputs)
        add_output(charts, &legend, each->output, options);
}
