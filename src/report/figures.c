#include "report/figures.h"

#include "result/program.h"

#include <math.h>

#define FIGURE(member, label, short_label, kind)                                                             \
    {                                                                                                        \
#member, label, short_label, FPV_FIGURE_##kind, offsetof(FpvStats, member)                           \
    }

const FpvFigure fpv_figures[] = {
    FIGURE(max_ulp, "max ULP", "max ULP", REAL),
    FIGURE(max_scaled_ulp, "max scaled ULP", "scaled", REAL),
    FIGURE(mean_ulp, "mean ULP", "mean", REAL),
    FIGURE(bias_ulp, "bias ULP", "bias", REAL),
    FIGURE(p50, "median ULP", "p50", REAL),
    FIGURE(p99, "99th percentile", "p99", REAL),
    FIGURE(correctly_rounded, "correctly rounded", "≤ 0.5", SHARE),
    FIGURE(max_absolute, "max absolute error", "absolute", SIZE),
    FIGURE(norm_relative, "norm-relative error", "norm-rel.", SIZE),
    FIGURE(differing, "wrong integers", "wrong", TROUBLE),
    FIGURE(missed_zeros, "missed zeros", "missed zeros", TROUBLE),
    FIGURE(non_finite, "NaN or infinite", "non-finite", TROUBLE),
    FIGURE(undecided, "undecided", "undecided", TROUBLE),
    FIGURE(violations, "outside tolerance", "outside", TROUBLE),
    FIGURE(input_nans, "NaN from the inputs", "input NaNs", APART),
    FIGURE(estimated, "estimated, not proven", "estimated", APART),
    { 0 },
};

double fpv_figure_get(const FpvFigure *figure, const FpvStats *stats)
{
    const void *member = (const char *)stats + figure->offset;
    if (fpv_figure_is_count(figure))
        return (double)*(const size_t *)member;
    if ((figure->kind == FPV_FIGURE_SIZE ? fpv_compared_count : fpv_measured_count)(stats) == 0)
        return NAN;
    return figure->kind == FPV_FIGURE_SHARE ? (double)*(const size_t *)member : *(const double *)member;
}

double fpv_figure_most(const FpvFigure *figure, const GPtrArray *runs)
{
    double most = NAN;
    FPV_EACH(const FpvRunOutput, each, runs)
        most = fmax(most, fpv_figure_get(figure, &each->output->stats));
    return most;
}

GPtrArray *fpv_outputs_by_run(const FpvResult *result)
{
    GPtrArray *outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) distinct = fpv_distinct_outputs(result);
    FPV_EACH(const FpvOutputResult, named, distinct) {
        GPtrArray *runs = g_ptr_array_new_with_free_func(g_free);
        FPV_EACH(const FpvRunResult, run, result->runs) {
            const FpvRunOutput pair = { run, fpv_run_find_output(run, named), run->build, result };
            if (pair.output)
                g_ptr_array_add(runs, g_memdup2(&pair, sizeof pair));
        }
        g_ptr_array_add(outputs, runs);
    }
    return outputs;
}

const FpvOutputResult *fpv_first_output(const GPtrArray *runs)
{
    return ((const FpvRunOutput *)runs->pdata[0])->output;
}

FpvWord fpv_exact_value(double exact, FpvType type)
{
    return fpv_types[type].precision > fpv_types[FPV_F32].precision || !fpv_types[type].is_float
               ? fpv_value(exact, type)
               : fpv_digits(exact, 11);
}

bool fpv_output_is_float(const FpvOutputResult *output)
{
    return fpv_types[output->stats.type].is_float;
}

bool fpv_run_has_signs(const FpvRunResult *run)
{
    static const FpvSignTable none;
    return memcmp(run->signs.counts.table, none.table, sizeof none.table) != 0;
}

bool fpv_result_has_signs(const FpvResult *result)
{
    return result->runs->len > 0 && fpv_run_has_signs(result->runs->pdata[0]);
}

uint64_t fpv_bin_group_count(FpvBinGroup group, const FpvStats *stats)
{
    uint64_t count = 0;
    for (unsigned bin = group.first; bin <= group.last; bin++)
        count += stats->histogram[bin];
    return count;
}

const char *fpv_result_device_text(const FpvResult *result)
{
    if (g_strcmp0(result->device, "cpu") == 0)
        return "CPU emulator";
    if (g_strcmp0(result->device, "none") == 0)
        return NULL;
    return result->device_name ? result->device_name : result->device;
}

const char *fpv_result_title(const FpvResult *result)
{
    return result->title ? result->title : result->kernel ? result->kernel : "fpverify result";
}

char *fpv_output_title(const FpvResult *result, const FpvOutputResult *output)
{
    g_autofree char *label = fpv_output_label(result, output);
    const bool has_other_name = output->parameter && !g_str_equal(output->parameter, output->name);
    return has_other_name ? g_strdup_printf("%s (%s)", label, output->parameter) : g_steal_pointer(&label);
}
