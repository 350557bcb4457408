/* The true values of a sweep's function: from a filter where there is one, and else from the exact run. */
#include "sweep/survey.h"

#include "sweep/kernel.h"
#include "verify/verify.h"

void fpv_sweep_keep_remarks(FpvOutcome *kept, const FpvOutcome *outcome)
{
    fpv_remarks_merge(kept->doubts, outcome->doubts);
    fpv_remarks_merge(kept->warnings, outcome->warnings);
}

static FpvExact *run_exactly(FpvSweepTruth *truth, FpvArray *inputs, GError **error)
{
    g_autoptr(FpvJob) job = fpv_sweep_job_new(inputs, error);
    if (!job)
        return NULL;
    FpvExactOptions options = fpv_verification_exact_options(truth->preflight);
    options.emulation.threads = 1;
    options.emulation.progress = NULL;
    /* One function has no steps for errors to grow over, so a proof always costs a fixed multiple. */
    if (options.truth.method == FPV_TRUTH_AUTO)
        options.truth.method = FPV_TRUTH_PROVEN;
    options.unchecked = truth->is_cuda_function;
    g_autoptr(FpvExactRun) run =
        fpv_verification_exact_run(truth->preflight, job, truth->preflight->exact_programs, &options, error);
    if (!run || !fpv_check_other_code(truth->preflight, job, &options, run, error))
        return NULL;
    fpv_sweep_keep_remarks(truth->remarks, run->outcome);
    truth->precision = MAX(truth->precision, run->precision);
    truth->escalated += run->escalated_elements;
    FpvExact *exact = g_steal_pointer(&run->buffers->pdata[FPV_SWEEP_RESULT_BUFFER]);
    if (!exact)
        fpv_fail(error, FPV_ERROR_DEVICE, "the function ends its thread instead of returning");
    return exact;
}

/* What the filter leaves undecided goes to the exact run. */
static FpvExact *run_filter(FpvSweepTruth *truth, const FpvArray *inputs, GError **error)
{
    g_autoptr(FpvExact) exact = fpv_exact_new(inputs->type, inputs->count, error);
    if (!exact)
        return NULL;
    fpv_filter_apply(exact, truth->filter, inputs);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < exact->count; i++)
        if (G_UNLIKELY(exact->state[i] == FPV_EXACT_UNDECIDED))
            g_array_append_val(places, i);
    if (places->len == 0)
        return g_steal_pointer(&exact);
    g_autoptr(FpvArray) rest = fpv_array_new(inputs->type, 1, &(size_t){ places->len }, error);
    for (unsigned i = 0; rest && i < places->len; i++)
        fpv_array_set_bits(rest, i, fpv_array_bits(inputs, g_array_index(places, size_t, i)));
    g_autoptr(FpvExact) decided = rest ? run_exactly(truth, rest, error) : NULL;
    for (unsigned i = 0; decided && i < places->len; i++)
        if (fpv_exact_has_value(decided, i))
            fpv_exact_copy_element(exact, g_array_index(places, size_t, i), decided, i);
    return decided ? g_steal_pointer(&exact) : NULL;
}

FpvExact *fpv_sweep_truth(FpvSweepTruth *truth, FpvArray *inputs, GError **error)
{
    FpvExact *exact = truth->filter ? run_filter(truth, inputs, error) : run_exactly(truth, inputs, error);
    for (size_t i = 0; exact && i < exact->count; i++) {
        if (isnan(exact->hi[i]) && fpv_exact_has_value(exact, i))
            exact->state[i] = FPV_EXACT_INPUT_NAN;
        truth->undefined += exact->state[i] == FPV_EXACT_INPUT_NAN;
    }
    return exact;
}
