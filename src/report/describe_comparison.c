/* How builds differ, and which is closer to the truth. */
#include "report/describe.h"

#include <math.h>

enum { MAX_DIFFERENCE_SENTENCES = 3 };

/* Errors within this ratio of each other are luck rather than accuracy. */
static const double noticeable_ratio = 1.02;

static size_t wrong_count(const FpvStats *stats)
{
    return stats->non_finite + stats->differing;
}

/* The mean ULP of signed data is ruled by a few tiny elements, so the norm decides. A sweep has no use for
 * it, since a function's largest values would rule the norm. */
static double overall_error(const FpvOutputResult *output)
{
    const FpvStats *stats = &output->stats;
    return output->sweep_bins->len == 0 && stats->norm_relative > 0 ? stats->norm_relative : stats->mean_ulp;
}

static bool is_closer(const FpvRunOutput *a, const FpvRunOutput *b, double ratio)
{
    const size_t wrong_a = wrong_count(&a->output->stats), wrong_b = wrong_count(&b->output->stats);
    return wrong_a != wrong_b ? wrong_a < wrong_b
                              : overall_error(a->output) * ratio < overall_error(b->output);
}

static char *grounds(const FpvOutputResult *best, const FpvOutputResult *worst)
{
    const FpvStats *a = &best->stats, *b = &worst->stats;
    if (wrong_count(a) != wrong_count(b))
        return g_strdup_printf(
            "%s against %s",
            fpv_counted(wrong_count(a), fpv_output_is_float(best) ? "non-finite element" : "wrong element")
                .text,
            fpv_count(wrong_count(b)).text);
    g_autofree char *means =
        g_strdup_printf("mean ULP %s against %s", fpv_figure(a->mean_ulp).text, fpv_figure(b->mean_ulp).text);
    if (overall_error(worst) != b->norm_relative)
        return g_steal_pointer(&means);
    return g_strdup_printf("norm-relative error %s against %s, %s %s", fpv_figure(a->norm_relative).text,
                           fpv_figure(b->norm_relative).text, a->mean_ulp > b->mean_ulp ? "despite" : "and",
                           means);
}

static bool differ_by_chance(const FpvOutputResult *a, const FpvOutputResult *b)
{
    const double noise = a->noise.mean_ulp + b->noise.mean_ulp;
    return noise > 0 && wrong_count(&a->stats) == wrong_count(&b->stats) &&
           fabs(a->stats.mean_ulp - b->stats.mean_ulp) <= noise;
}

static void describe_closest(FpvPage *page, const GPtrArray *runs)
{
    const FpvRunOutput *best = runs->pdata[0], *worst = best;
    FPV_EACH(const FpvRunOutput, each, runs) {
        best = is_closer(each, best, 1) ? each : best;
        worst = is_closer(worst, each, 1) ? each : worst;
    }
    g_autofree char *why = grounds(best->output, worst->output);
    g_autoptr(GString) ties = g_string_new(NULL);
    FPV_EACH(const FpvRunOutput, each, runs)
        if (each != best && !is_closer(best, each, noticeable_ratio))
            fpv_append_item(ties, ", ", "%s", each->run->build);
    if (fpv_compared_count(&best->output->stats) == 0)
        fpv_page_say(page, "No element was measured, so no build can be called closer to the truth.");
    else if (differ_by_chance(best->output, worst->output))
        fpv_page_say(
            page,
            "The builds differ no more than each does from run to run, so none is closer to the truth.");
    else if (!is_closer(best, worst, noticeable_ratio))
        fpv_page_say(page, "No build is noticeably closer to the truth than another.");
    else if (runs->len == 2)
        fpv_page_say(page, "%s is closer to the truth: %s.", best->run->build, why);
    else
        fpv_page_say(page, "%s is closest to the truth%s%s%s and %s is furthest: %s.", best->run->build,
                     ties->len ? " (level with " : "", ties->str, ties->len ? ")" : "", worst->run->build,
                     why);
}

static void describe_differences(FpvPage *page, const GPtrArray *differences)
{
    FpvTable *table = differences->len > MAX_DIFFERENCE_SENTENCES
                          ? fpv_page_add_table(page, "llr", "build|against|elements that differ|share")
                          : NULL;
    FPV_EACH(const FpvBuildDifference, pair, differences) {
        if (table) {
            fpv_table_row(table, pair->second);
            fpv_table_cell(table, pair->first);
            fpv_table_cell(table, fpv_count(pair->differing).text);
            fpv_table_cell(table, fpv_share(pair->differing, pair->count).text);
        } else if (pair->differing == 0) {
            fpv_page_say(page, "%s and %s give the same bits.", pair->first, pair->second);
        } else {
            fpv_page_say(page, "%s and %s differ in %s of %s (%s).", pair->first, pair->second,
                         fpv_count(pair->differing).text, fpv_counted(pair->count, "element").text,
                         fpv_share(pair->differing, pair->count).text);
        }
    }
}

static bool all_are_sound(const FpvResult *result, const GPtrArray *runs)
{
    FPV_EACH(const FpvRunOutput, each, runs)
        if (wrong_count(&each->output->stats) + each->output->stats.undecided > 0)
            return false;
    return result->explained && result->findings->len == 0 && fpv_result_judgement(result) == FPV_JUDGED_PASS;
}

void fpv_describe_comparison(FpvPage *page, const FpvResult *result, const GPtrArray *runs)
{
    if (runs->len < 2)
        return;
    const char *name = fpv_first_output(runs)->name;
    g_autoptr(GPtrArray) differences = g_ptr_array_new();
    bool differ = false, exact_differs = false;
    FPV_EACH(FpvBuildDifference, pair, result->differences)
        if (g_strcmp0(pair->output, name) == 0) {
            g_ptr_array_add(differences, pair);
            differ |= pair->differing > 0;
            exact_differs |= pair->exact_differs;
        }
    const char *builds = runs->len == 2 ? "Both builds" : "All builds";
    if (!differ && !exact_differs && differences->len >= runs->len - 1) {
        fpv_page_say(page, "%s give the same bits, so none is closer to the truth.", builds);
        return;
    }
    describe_differences(page, differences);
    if (exact_differs) {
        fpv_page_say(page, "The builds do not share an exact result, so they are not ranked.");
        return;
    }
    if (!fpv_result_has_memory_fault(result))
        describe_closest(page, runs);
    if (all_are_sound(result, runs))
        fpv_page_add(page, FPV_BLOCK_PARAGRAPH, FPV_TONE_GOOD, NULL,
                     "%s are sound: they differ only by rounding.", builds);
}
