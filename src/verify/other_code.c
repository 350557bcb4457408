/* Builds that see other code than the exact run did, through __CUDA_ARCH__, __CUDACC_DEBUG__ or the like. */
#include "verify/stages.h"

static bool values_agree(FpvType type, FpvValue a, FpvValue b, double slack_ulps)
{
    if (!isfinite(a.hi) || !isfinite(b.hi))
        return a.hi == b.hi || (isnan(a.hi) && isnan(b.hi));
    const long double apart = (fpv_scale_wide(a.hi, a.scale) - fpv_scale_wide(b.hi, b.scale)) +
                              (fpv_scale_wide(a.lo, a.scale) - fpv_scale_wide(b.lo, b.scale));
    return fabsl(fpv_scale_wide(apart, -fpv_ulp_exponent(type, a))) <= slack_ulps;
}

/* An element that is undecided in `used` is measured for no build, so its other value does not matter. */
bool fpv_exact_elements_agree(const FpvExact *used, const FpvExact *other, size_t index)
{
    const FpvExactState state = used ? used->state[index] : FPV_EXACT_SKIPPED;
    if (state == FPV_EXACT_UNDECIDED)
        return true;
    const FpvExactState other_state = other ? other->state[index] : FPV_EXACT_SKIPPED;
    if (!fpv_exact_state_has_value(state) || !fpv_exact_state_has_value(other_state))
        return state == other_state;
    const double slack_ulps = fpv_exact_state_doubt_ulps(state) + fpv_exact_state_doubt_ulps(other_state);
    return used->integers ? fpv_array_bits(used->integers, index) == fpv_array_bits(other->integers, index)
                          : values_agree(used->type, fpv_exact_get(used, index), fpv_exact_get(other, index),
                                         slack_ulps);
}

/* The build's own run finds the others, and names the build. It has no unset variables or __restrict__ left.
 */
static bool shows_only_unoptimised(const FpvFault *fault)
{
    return fault->kind == FPV_FAULT_ALIASING ||
           (fault->kind == FPV_FAULT_UNINITIALISED && fault->space == FPV_SPACE_LOCAL);
}

/* NULL, or words for the first difference. The caller frees them. */
static char *find_difference(const FpvJob *job, const FpvExactRun *used, const FpvExactRun *other)
{
    const GArray *faults = other->checker ? fpv_checker_faults(other->checker) : NULL;
    for (unsigned i = 0; faults && i < faults->len; i++) {
        const FpvFault *fault = &g_array_index(faults, FpvFault, i);
        if (shows_only_unoptimised(fault) &&
            !fpv_faults_have_kind(fpv_checker_faults(used->checker), fault->kind))
            return g_strdup("only the second has some fault");
    }
    for (unsigned buffer = 0; buffer < used->buffers->len; buffer++) {
        const FpvExact *a = used->buffers->pdata[buffer], *b = other->buffers->pdata[buffer];
        for (size_t i = 0; (a || b) && i < (a ? a : b)->count; i++)
            if (!fpv_exact_elements_agree(a, b, i) &&
                !(faults && faults->len && b && b->state[i] == FPV_EXACT_UNDECIDED))
                return g_strdup_printf("their exact results are not the same at element %zu of buffer %s", i,
                                       fpv_job_buffer(job, buffer)->name);
    }
    return NULL;
}

/* Whether `run` has a fault or an undecided element that `other` lacks. */
static bool has_own_trouble(const FpvExactRun *run, const FpvExactRun *other)
{
    FPV_EACH_IN(const FpvFault, fault, fpv_checker_faults(run->checker))
        if (!fpv_faults_have_like(fpv_checker_faults(other->checker), fault))
            return true;
    for (unsigned buffer = 0; buffer < run->buffers->len; buffer++) {
        const FpvExact *a = run->buffers->pdata[buffer], *b = other->buffers->pdata[buffer];
        for (size_t i = 0; a && i < a->count; i++)
            if (a->state[i] == FPV_EXACT_UNDECIDED && (!b || b->state[i] != FPV_EXACT_UNDECIDED))
                return true;
    }
    return false;
}

static FpvExactRun *run_exactly(const FpvVerification *verification, const FpvBinary *exact,
                                const FpvJob *job, FpvExactOptions options, GError **error)
{
    g_autoptr(GPtrArray) programs = fpv_link_checked(verification, exact, job, exact, NULL, error);
    options.listener = NULL;
    return programs ? fpv_verification_exact_run(verification, job, programs, &options, error) : NULL;
}

static bool check_code(const FpvVerification *verification, const FpvJob *job, const FpvExactOptions *options,
                       const FpvExactRun *run, bool parts_architectures, GError **error)
{
    const FpvCompilation *compilation = verification->compilation;
    FPV_EACH(FpvBinary, exact, compilation->other_exact) {
        g_autoptr(FpvExactRun) other = run_exactly(verification, exact, job, *options, error);
        if (!other) {
            g_prefix_error(error, "in the code of the %s build, ", exact->build->name);
            return false;
        }
        g_autofree char *difference = find_difference(job, run, other);
        if (!difference && parts_architectures && exact->target != compilation->exact->target &&
            (has_own_trouble(run, other) || has_own_trouble(other, run)))
            difference = g_strdup("only one has some fault or undecided element");
        if (difference)
            return fpv_fail(error, FPV_ERROR_INPUT,
                            "the builds %s and %s see different code, as under __CUDA_ARCH__ or "
                            "__CUDACC_DEBUG__, and %s: check each in a run of its own",
                            compilation->exact->build->name, exact->build->name, difference);
    }
    return true;
}

bool fpv_check_other_code(const FpvVerification *verification, const FpvJob *job,
                          const FpvExactOptions *options, const FpvExactRun *run, GError **error)
{
    return check_code(verification, job, options, run, false, error);
}

bool fpv_check_shared_exact(const FpvVerification *verification, const FpvExactOptions *options,
                            const FpvExactRun *run, GError **error)
{
    return check_code(verification, verification->job, options, run, true, error);
}
