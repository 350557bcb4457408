#include "report/ranking.h"

#include <math.h>

static void take_output(FpvRankedKernel *ranked, const FpvResult *result, const FpvOutputResult *output)
{
    const FpvWorstOrder worst = fpv_output_worst(output);
    ranked->max_ulp = fmax(ranked->max_ulp, worst.max_ulp);
    ranked->max_scaled_ulp = fmax(ranked->max_scaled_ulp, worst.max_scaled_ulp);
    ranked->infinities = MAX(ranked->infinities, output->stats.infinities);
    ranked->input_nans = MAX(ranked->input_nans, output->stats.input_nans);
    if (!ranked->output || fpv_outputs_compare(result, output, ranked->output) < 0) {
        ranked->output = output;
        ranked->trouble = fpv_output_trouble(result, output);
    }
}

static void take_finding(FpvRankedKernel *ranked, const FpvFinding *finding)
{
    const bool is_fault = fpv_cause_has(finding->cause, FPV_TRAIT_MEMORY_FAULT);
    if (!ranked->finding || (is_fault && ranked->trouble != FPV_TROUBLE_FAULT))
        ranked->finding = finding;
    ranked->trouble = MAX(ranked->trouble, is_fault ? FPV_TROUBLE_FAULT : FPV_TROUBLE_FINDING);
}

static int worst_first(const void *left, const void *right, void *result)
{
    const FpvRankedKernel *a = left, *b = right;
    const int by_trouble = (int)fpv_trouble_rank(b->trouble) - (int)fpv_trouble_rank(a->trouble);
    if (by_trouble)
        return by_trouble;
    if (!a->output || !b->output)
        return !a->output - !b->output;
    return fpv_outputs_compare(result, a->output, b->output);
}

GArray *fpv_rank_kernels(const FpvResult *result, bool carried)
{
    GArray *ranking = g_array_new(false, false, sizeof(FpvRankedKernel));
    FPV_EACH(const FpvKernelUse, kernel, result->program.kernels) {
        FpvRankedKernel ranked = { kernel, .trouble = kernel->is_library ? FPV_TROUBLE_NOT_JUDGED
                                                                         : FPV_TROUBLE_NONE };
        FPV_EACH(const FpvRunResult, run, result->runs)
            FPV_EACH(const FpvOutputResult, output, run->outputs)
                if (output->is_carried == carried && g_strcmp0(output->kernel, kernel->name) == 0)
                    take_output(&ranked, result, output);
        FPV_EACH(const FpvFinding, finding, result->findings)
            if (!carried && !finding->allowed && g_strcmp0(finding->kernel, kernel->name) == 0)
                take_finding(&ranked, finding);
        if (ranked.output || !carried)
            g_array_append_val(ranking, ranked);
    }
    g_array_sort_with_data(ranking, worst_first, (void *)result);
    return ranking;
}

const FpvElementError *fpv_telling_element(const FpvResult *result, const FpvOutputResult *output)
{
    const FpvStats *stats = &output->stats;
    const FpvTrouble trouble = fpv_output_trouble(result, output);
    return stats->non_finite                          ? &stats->first_non_finite
           : trouble == FPV_TROUBLE_UNDECIDED         ? &stats->first_undecided
           : fpv_missed_zero_is_worst(result, output) ? &stats->first_missed_zero
           : stats->worst_count                       ? &stats->worst[0]
                                                      : NULL;
}

uint64_t fpv_telling_launch(const FpvResult *result, const FpvRankedKernel *ranked)
{
    if (ranked->finding && ranked->finding->launch)
        return ranked->finding->launch;
    if (ranked->trouble == FPV_TROUBLE_PAST_LIMIT && isnan(result->limits.max_ulp) &&
        ranked->output->worst_launch)
        return ranked->output->worst_launch;
    const FpvElementError *element = ranked->output ? fpv_telling_element(result, ranked->output) : NULL;
    if (element && element->launch)
        return element->launch;
    return ranked->output && (element || ranked->max_ulp > 0) ? ranked->output->worst_launch : 0;
}
