/* What a plot says under itself: what was run, and what its figures leave out. */
#include "report/caption.h"

/* A plot shows only measured elements, and must not pass for the whole story where there are others. */
static void append_limits(GString *text, const GPtrArray *runs)
{
    for (const FpvFigure *figure = fpv_figures; figure->key; figure++) {
        const double most = fpv_figure_most(figure, runs);
        if (!fpv_figure_is_count(figure) || figure->offset == offsetof(FpvStats, violations) || most == 0)
            continue;
        if (figure->offset == offsetof(FpvStats, estimated))
            fpv_append_item(text, ". ", "Up to %s exact values are %s", fpv_count((uint64_t)most).text,
                            figure->label);
        else
            fpv_append_item(text, ". ", "Not in the ULP figures: up to %s %s", fpv_count((uint64_t)most).text,
                            figure->label);
    }
}

static GPtrArray *setting_of(const FpvResult *result)
{
    GPtrArray *clauses = g_ptr_array_new_with_free_func(g_free);
    fpv_strings_add(clauses, "%s", fpv_result_title(result));
    if (result->kernel)
        fpv_strings_add(clauses, "Kernel %s", result->kernel);
    if (fpv_result_device_text(result))
        fpv_strings_add(clauses, "%s%s%s%s%s", fpv_result_device_text(result), result->arch ? ", " : "",
                        result->arch ? result->arch : "", result->nvcc_version ? ", nvcc " : "",
                        result->nvcc_version ? result->nvcc_version : "");
    if (result->has_seed)
        fpv_strings_add(clauses, "Seed\u00a0%" G_GUINT64_FORMAT, result->seed);
    if (result->sampling.checked < result->sampling.total)
        fpv_strings_add(clauses, "A sample of %s in %s", fpv_count(result->sampling.checked).text,
                        fpv_count(result->sampling.total).text);
    return clauses;
}

static bool is_in_all(const GPtrArray *settings, const char *clause)
{
    FPV_EACH(GPtrArray, clauses, settings)
        if (!g_ptr_array_find_with_equal_func(clauses, clause, g_str_equal, NULL))
            return false;
    return true;
}

/* What the results share, and then what sets each apart. */
static void append_settings(GString *text, const GArray *sources)
{
    g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    FPV_EACH_IN(const FpvPlotSource, source, sources)
        g_ptr_array_add(settings, setting_of(source->result));
    FPV_EACH(const char, clause, (const GPtrArray *)settings->pdata[0])
        if (is_in_all(settings, clause))
            fpv_append_item(text, ". ", "%s", clause);
    for (guint i = 0; i < sources->len; i++) {
        g_autoptr(GString) own = g_string_new(NULL);
        FPV_EACH(const char, clause, (const GPtrArray *)settings->pdata[i])
            if (!is_in_all(settings, clause))
                fpv_append_item(own, "; ", "%s", clause);
        if (own->len > 0)
            fpv_append_item(text, ". ", "%s: %s", g_array_index(sources, FpvPlotSource, i).name, own->str);
    }
}

/* As in the legend; but runs named ARITH.BUILD share the flags of BUILD. */
static const char *flags_owner(const FpvRunOutput *series)
{
    const char *dot = strchr(series->label, '.');
    return dot && g_str_equal(series->label, series->run->build) ? dot + 1 : series->label;
}

/* Each set of flags once, after the series that have it. */
static void append_flags(GString *text, const GPtrArray *runs)
{
    g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(const FpvRunOutput, series, runs)
        if (series->run->flags)
            fpv_strings_add(sets, "%s", series->run->flags);
    const char *separator = ". Flags of ";
    FPV_EACH(const char, flags, sets) {
        g_autoptr(GPtrArray) owners = g_ptr_array_new_with_free_func(g_free);
        FPV_EACH(const FpvRunOutput, series, runs)
            if (g_strcmp0(series->run->flags, flags) == 0)
                fpv_strings_add(owners, "%s", flags_owner(series));
        g_ptr_array_add(owners, NULL);
        g_autofree char *names = g_strjoinv(" and ", (char **)owners->pdata);
        fpv_append_item(text, separator, "%s: %s", names, *flags ? flags : "none");
        separator = "; ";
    }
}

char *fpv_caption_of(const GArray *sources, const GPtrArray *runs)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_settings(text, sources);
    append_limits(text, runs);
    append_flags(text, runs);

    bool modelled = false;
    FPV_EACH(const FpvRunOutput, each, runs) {
        const FpvRunResult *run = each->run;
        FPV_EACH_IN(const FpvPlotSource, source, sources)
            modelled |= !run->bit_exact && fpv_result_device_text(source->result) &&
                        g_ptr_array_find(source->result->runs, run, NULL);
    }
    g_string_append(text, modelled ? ". Not every build is bit-exact." : ".");
    return fpv_text_clean(text->str);
}
