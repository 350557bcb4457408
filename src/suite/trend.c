/* A history as plots and tables. */
#include "report/describe.h"
#include "suite/history.h"
#include "suite/summary.h"

#include <math.h>

enum { MAX_CASES_DRAWN = 8, MAX_NIGHTS_LISTED = 30 };

/* One case over the nights. */
typedef struct {
    const char *name;
    const FpvNightCase *first, *last; /* of the nights on which it ran */
    double least[2], most[2];         /* of its max and its mean ULP */
} Track;

static double figure_of(const FpvNightCase *entry, bool mean)
{
    return mean ? entry->mean_ulp : entry->max_ulp;
}

static double movement(const Track *track)
{
    const double floor_ulps = 0.01;
    return fmax((track->most[0] + floor_ulps) / (track->least[0] + floor_ulps),
                (track->most[1] + floor_ulps) / (track->least[1] + floor_ulps));
}

static int by_movement(const void *a, const void *b)
{
    const double first = movement(*(Track *const *)a), second = movement(*(Track *const *)b);
    return (first < second) - (first > second);
}

/* The cases that ever ran, those that moved most first. */
static GPtrArray *find_tracks(const GPtrArray *nights)
{
    GPtrArray *tracks = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    FPV_EACH(const FpvNight, night, nights)
        FPV_EACH(const FpvNightCase, entry, night->cases) {
            if (isnan(entry->max_ulp))
                continue;
            Track *track = g_hash_table_lookup(by_name, entry->name);
            if (!track) {
                track = g_new(Track, 1);
                *track = (Track){ entry->name, entry, .least = { INFINITY, INFINITY } };
                g_hash_table_insert(by_name, entry->name, track);
                g_ptr_array_add(tracks, track);
            }
            track->last = entry;
            for (int mean = 0; mean <= 1; mean++) {
                track->least[mean] = fmin(track->least[mean], figure_of(entry, mean));
                track->most[mean] = fmax(track->most[mean], figure_of(entry, mean));
            }
        }
    g_ptr_array_sort(tracks, by_movement);
    return tracks;
}

static double figure_on(const FpvNight *night, const char *name, bool mean)
{
    FPV_EACH(const FpvNightCase, entry, night->cases)
        if (g_str_equal(entry->name, name))
            return figure_of(entry, mean);
    return NAN;
}

static char *caption_of(const GPtrArray *nights, guint cases)
{
    const FpvNight *last = nights->pdata[nights->len - 1];
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s, over %s. Each point is the worst of a case's builds and outputs", last->suite,
                    fpv_counted(nights->len, "run").text);
    if (cases > MAX_CASES_DRAWN)
        fpv_append_item(text, ". ", "These are the %d of %u cases that moved most", MAX_CASES_DRAWN, cases);
    if (last->device)
        fpv_append_item(text, ". ", "Last run: %s", last->device);
    if (last->nvcc_version)
        fpv_append_item(text, ", ", "nvcc %s", last->nvcc_version);
    return fpv_text_clean(g_string_append_c(text, '.')->str);
}

static void add_chart(GPtrArray *charts, const GPtrArray *nights, const GPtrArray *tracks, bool mean)
{
    FpvChart *chart =
        fpv_charts_add(charts, FPV_CHART_LINES, "%s error, night by night", mean ? "Mean" : "Largest");
    chart->caption = caption_of(nights, tracks->len);
    chart->x =
        (FpvAxisSpec){ "date of the run", FPV_SCALE_NAMED, .names = g_ptr_array_new_with_free_func(g_free) };
    chart->y = (FpvAxisSpec){ mean ? "mean error (ULP)" : "max error (ULP)", FPV_SCALE_LOG, .mark = 0.5 };
    FPV_EACH(const FpvNight, night, nights) {
        g_autofree char *day = g_strndup(night->date, strlen("YYYY-MM-DD"));
        g_ptr_array_add(chart->x.names, fpv_text_clean(day));
    }
    for (guint i = 0; i < MIN(tracks->len, MAX_CASES_DRAWN); i++) {
        const char *name = ((const Track *)tracks->pdata[i])->name;
        FpvSeries *series = fpv_chart_add_series(chart, name);
        for (guint night = 0; night < nights->len; night++)
            fpv_series_add(series, night, figure_on(nights->pdata[night], name, mean));
    }
}

static FpvJudgement judgement_of(const FpvNight *night)
{
    return !night->passed ? FPV_JUDGED_FAIL : night->only_measured ? FPV_JUDGED_MEASURED : FPV_JUDGED_PASS;
}

static void describe_nights(FpvPage *page, const GPtrArray *nights)
{
    fpv_page_heading(page, "The latest runs");
    FpvTable *table = fpv_page_add_table(page, "lllw", "date|verdict|nvcc|cases");
    for (guint i = nights->len - MIN(nights->len, MAX_NIGHTS_LISTED); i < nights->len; i++) {
        const FpvNight *night = nights->pdata[i];
        guint counts[FPV_CASE_OUTCOME_COUNT] = { 0 };
        FPV_EACH(const FpvNightCase, entry, night->cases)
            counts[entry->outcome]++;
        g_autofree char *tally = fpv_case_tally(counts);
        fpv_table_row(table, night->date);
        fpv_table_cell(table, fpv_judgement_names[judgement_of(night)])->tone =
            fpv_judgement_tones[judgement_of(night)];
        fpv_table_cell(table, night->nvcc_version);
        fpv_table_cell(table, tally);
    }
}

static void describe_tracks(FpvPage *page, const GPtrArray *tracks)
{
    fpv_page_heading(page, "Max ULP of each case");
    FpvTable *table = fpv_page_add_table(page, "lr", "case|first|latest|least|most");
    FPV_EACH(const Track, track, tracks) {
        const double figures[] = { track->first->max_ulp, track->last->max_ulp, track->least[0],
                                   track->most[0] };
        fpv_table_row(table, track->name);
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            fpv_table_cell(table, fpv_figure(figures[i]).text);
    }
}

FpvPage *fpv_trend_page(const char *history, GError **error)
{
    g_autoptr(GPtrArray) nights = fpv_nights_load(history, error);
    if (!nights)
        return NULL;
    if (nights->len == 0)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s holds no runs", history);
    FpvPage *page = fpv_page_new();
    const FpvNight *last = nights->pdata[nights->len - 1];
    g_autoptr(GPtrArray) tracks = find_tracks(nights);
    fpv_page_add(page, FPV_BLOCK_TITLE, FPV_TONE_PLAIN, NULL, "%s, over %s", last->suite,
                 fpv_counted(nights->len, "run").text);
    fpv_page_add(page, FPV_BLOCK_VERDICT, fpv_judgement_tones[judgement_of(last)],
                 fpv_judgement_names[judgement_of(last)], "the latest run, of %s.", last->date);
    describe_nights(page, nights);
    describe_tracks(page, tracks);
    GPtrArray *charts = fpv_page_add_charts(page);
    add_chart(charts, nights, tracks, false);
    add_chart(charts, nights, tracks, true);
    return page;
}
