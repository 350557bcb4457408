/* The exact run knows the NaNs that arithmetic makes, but one that is a constant of the kernel looks like an
 * input's. It is the kernel's own if it is still there when no input holds a NaN. That also spares a constant
 * which the kernel returns because it met one. */
#include "verify/stages.h"

static void mark_own(FpvVerification *verification, unsigned buffer, const FpvExact *without_nans)
{
    FpvExact *exact = verification->exact->pdata[buffer];
    uint8_t *is_own = verification->own_nans->pdata[buffer] = g_malloc0(exact->count);
    for (size_t i = 0; without_nans && i < exact->count; i++) {
        is_own[i] = exact->state[i] == FPV_EXACT_INPUT_NAN && without_nans->state[i] == FPV_EXACT_INPUT_NAN;
        if (is_own[i])
            fpv_exact_set(exact, i, (FpvValue){ .hi = NAN });
    }
}

static void leave_undecided(FpvVerification *verification, const GError *failure)
{
    FPV_EACH(FpvExact, exact, verification->exact)
        for (size_t i = 0; exact && i < exact->count; i++)
            if (exact->state[i] == FPV_EXACT_INPUT_NAN)
                exact->state[i] = FPV_EXACT_UNDECIDED;
    fpv_strings_add(verification->result->warnings,
                    "Whether the NaNs came from the inputs is undecided, since the kernel does not run with "
                    "numbers in their place: %s.",
                    failure->message);
}

bool fpv_find_own_nans(FpvVerification *verification, GError **error)
{
    const GPtrArray *exact = verification->exact;
    bool has_nans = false, inputs_have_nans;
    for (unsigned buffer = 0; buffer < exact->len; buffer++)
        has_nans |= fpv_exact_has_state(exact->pdata[buffer], FPV_EXACT_INPUT_NAN);
    if (!has_nans)
        return true;
    g_autoptr(FpvJob) job = fpv_job_without_nans(verification->job, &inputs_have_nans, error);
    if (!job)
        return false;

    FpvExactOptions options = fpv_verification_exact_options(verification);
    options.unchecked = !fpv_verification_has_faults(verification);
    g_autoptr(GError) failure = NULL;
    g_autoptr(FpvExactRun) run =
        inputs_have_nans
            ? fpv_verification_exact_run(verification, job, verification->exact_programs, &options, &failure)
            : NULL;
    if (failure)
        leave_undecided(verification, failure);
    g_ptr_array_set_size(verification->own_nans, (int)exact->len);
    for (unsigned buffer = 0; buffer < exact->len; buffer++)
        if (fpv_exact_has_state(exact->pdata[buffer], FPV_EXACT_INPUT_NAN))
            mark_own(verification, buffer, (run ? run->buffers : exact)->pdata[buffer]);
    return true;
}

bool fpv_is_own_nan(const FpvVerification *verification, unsigned buffer, size_t index)
{
    const uint8_t *is_own =
        buffer < verification->own_nans->len ? verification->own_nans->pdata[buffer] : NULL;
    return is_own && is_own[index];
}
