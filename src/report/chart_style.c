/* The user's own title, labels and size. */
#include "base/error.h"
#include "report/chart.h"
#include "result/words.h"

static const double least_points = 2 * 72, most_points = 40 * 72;

bool fpv_plot_size_parse(FpvPlotOptions *options, const char *text, GError **error)
{
    static const struct {
        const char *name;
        double points;
    } units[] = { { "", 72 }, { "in", 72 }, { "cm", 72 / 2.54 }, { "mm", 72 / 25.4 }, { "pt", 1 } };
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) parts =
        g_regex_split_simple("^([0-9]*\\.?[0-9]+)(?:x([0-9]*\\.?[0-9]+))?([a-z]*)$", lower, G_REGEX_RAW, 0);
    enum { WIDTH = 1, HEIGHT, UNIT };
    for (size_t i = 0; g_strv_length(parts) > UNIT && i < G_N_ELEMENTS(units); i++) {
        if (!g_str_equal(parts[UNIT], units[i].name))
            continue;
        options->width = g_ascii_strtod(parts[WIDTH], NULL) * units[i].points;
        options->height = g_ascii_strtod(parts[HEIGHT], NULL) * units[i].points;
        return (options->width >= least_points && MAX(options->width, options->height) <= most_points) ||
               fpv_fail(error, FPV_ERROR_INPUT,
                        "--plot-size %s: a plot is from %g to %g inches wide, and no taller than that", text,
                        least_points / 72, most_points / 72);
    }
    return fpv_fail(error, FPV_ERROR_INPUT,
                    "--plot-size takes WIDTH or WIDTHxHEIGHT, in inches or with cm, mm or pt at the end, as "
                    "in 8.5x6cm; not '%s'",
                    text);
}

static const char *label_or(const char *chosen, const char *usual)
{
    g_autofree char *clean = chosen ? fpv_text_clean(chosen) : NULL;
    return clean ? g_intern_string(clean) : usual;
}

void fpv_charts_restyle(GPtrArray *charts, const FpvPlotOptions *options)
{
    g_autofree char *title = options->title ? g_strstrip(fpv_text_clean(options->title)) : NULL;
    FPV_EACH(FpvChart, chart, charts) {
        if (title) { /* several plots must still be told apart */
            g_autofree char *usual = chart->title;
            chart->title =
                *title && charts->len > 1 ? g_strconcat(title, ": ", usual, NULL) : g_strdup(title);
        }
        chart->x.label = label_or(options->x_label, chart->x.label);
        chart->y.label = label_or(options->y_label, chart->y.label);
        if (options->no_caption)
            g_clear_pointer(&chart->caption, g_free);
        chart->width = options->width > 0 ? options->width : chart->width;
        chart->height = options->height;
    }
}
