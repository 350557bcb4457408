/* Which buffers are outputs, and which of their elements count. */
#include "verify/given.h"
#include "verify/stages.h"

FpvExact *fpv_exact_to_mark(FpvVerification *verification, unsigned buffer, GError **error)
{
    const FpvArray *initial = fpv_job_buffer(verification->job, buffer)->initial;
    FpvExact **exact = (FpvExact **)&verification->exact->pdata[buffer];
    return *exact ? *exact : (*exact = fpv_exact_new(initial->type, initial->count, error));
}

/* An element that a build changes and the exact run never writes should have stayed as it was. */
static bool expect_unchanged(FpvVerification *verification, unsigned buffer, const FpvBuildRun *run,
                             GError **error)
{
    const unsigned allocation = fpv_mark_shows(fpv_recording_last_mark(run->recording), buffer);
    const FpvArray *initial = fpv_job_buffer(verification->job, allocation)->initial;
    const FpvArray *computed = fpv_outcome_buffer(run->outcome, buffer);
    FpvExact **exact = (FpvExact **)&verification->exact->pdata[buffer];
    const FpvArray *judged = fpv_job_buffer(verification->job, buffer)->judged;
    for (size_t i = 0; computed != initial && i < initial->count; i++) {
        if ((judged && !fpv_array_bits(judged, i)) || (*exact && (*exact)->state[i] != FPV_EXACT_SKIPPED) ||
            fpv_array_bits(computed, i) == fpv_array_bits(initial, i))
            continue;
        if (!fpv_exact_to_mark(verification, buffer, error))
            return false;
        if (fpv_verification_has_faults(verification))
            (*exact)->state[i] = FPV_EXACT_UNDECIDED;
        else if (!fpv_types[initial->type].is_float)
            fpv_exact_set_integer(*exact, i, fpv_array_bits(initial, i));
        else if (isnan(fpv_array_get(initial, i)))
            (*exact)->state[i] = FPV_EXACT_INPUT_NAN;
        else
            fpv_exact_set(*exact, i, (FpvValue){ fpv_array_get(initial, i), 0, 0 });
    }
    return true;
}

/* Any block may add to what an atomic of the sampled ones reaches, and a share of a total says nothing of the
 * error of the whole. */
static void leave_totals_undecided(FpvVerification *verification, unsigned buffer)
{
    FpvExact *exact = verification->exact->pdata[buffer];
    const uint8_t *written = fpv_checker_written(verification->checker, buffer);
    for (size_t i = 0; exact && written && i < exact->count; i++)
        if (written[i] == FPV_WRITTEN_ATOMICALLY)
            exact->state[i] = FPV_EXACT_UNDECIDED;
}

static void warn_of_totals(FpvVerification *verification, unsigned buffer)
{
    const FpvBuffer *output = fpv_job_buffer(verification->job, buffer);
    const uint8_t *written = fpv_checker_written(verification->checker, buffer);
    if (verification->blocks && written && memchr(written, FPV_WRITTEN_ATOMICALLY, output->initial->count))
        fpv_strings_add(verification->result->warnings,
                        "Blocks outside the sample may contribute to what atomics leave in %s, so that is "
                        "undecided. Run without --sample to measure it.",
                        output->name);
}

static bool ends_as_it_started(const FpvVerification *verification, unsigned buffer, size_t index)
{
    const FpvJob *job = verification->job;
    FPV_EACH(const FpvBuildRun, run, verification->runs)
        if (fpv_array_bits(fpv_outcome_buffer(run->outcome, buffer), index) !=
            fpv_array_bits(fpv_job_buffer(job, buffer)->initial, index))
            return false;
    return true;
}

/* A lock that was given back is no result. Returns whether the buffer has no other. */
static bool set_locks_apart(FpvVerification *verification, unsigned buffer)
{
    FpvExact *exact = verification->exact->pdata[buffer];
    if (!exact->integers || verification->blocks || !fpv_checker_use(verification->checker, buffer).is_lock)
        return false;
    const FpvArray *initial = fpv_job_buffer(verification->job, buffer)->initial;
    size_t count = 0;
    for (size_t i = 0; i < exact->count; i++) {
        const bool is_free = exact->state[i] == FPV_EXACT_UNDECIDED ||
                             (fpv_exact_state_has_value(exact->state[i]) &&
                              fpv_array_bits(exact->integers, i) == fpv_array_bits(initial, i));
        if (is_free && ends_as_it_started(verification, buffer, i)) {
            exact->state[i] = FPV_EXACT_SKIPPED;
            count++;
        }
    }
    if (count > 0)
        fpv_strings_add(verification->result->notes,
                        "The locks in %s end as they started, and are not measured.",
                        fpv_job_buffer(verification->job, buffer)->name);
    return count > 0 && fpv_exact_count_state(exact, FPV_EXACT_SKIPPED) == exact->count;
}

/* An undecided store may reach any buffer, but that alone does not make an input an output. */
static bool is_seen_written(const FpvVerification *verification, unsigned buffer)
{
    const FpvJob *job = verification->job;
    FPV_EACH(const FpvBuildRun, run, verification->runs)
        if (fpv_count_differing(fpv_outcome_buffer(run->outcome, buffer),
                                fpv_job_buffer(job, buffer)->initial))
            return true;
    return fpv_checker_written(verification->checker, buffer);
}

/* Leaves exact values to the buffer just if it is an output. */
static bool choose_output(FpvVerification *verification, unsigned index, GError **error)
{
    const FpvBuffer *buffer = fpv_job_buffer(verification->job, index);
    FpvExact **exact = (FpvExact **)&verification->exact->pdata[index];
    if (buffer->role == FPV_ROLE_IN &&
        (fpv_job_is_scratch(verification->job, index) || (*exact && !is_seen_written(verification, index)))) {
        g_clear_pointer(exact, fpv_exact_free);
        return true;
    }
    if (verification->blocks)
        leave_totals_undecided(verification, index);
    /* What an undeclared variable starts with may be addresses, which are each device's own. */
    const bool knows_start = !buffer->variable || *exact || fpv_verification_declared(verification, index);
    for (unsigned i = 0; knows_start && !verification->blocks && i < verification->runs->len; i++)
        if (!expect_unchanged(verification, index, g_ptr_array_index(verification->runs, i), error))
            return false;
    if (fpv_set_maps_apart(verification, index) ||
        (buffer->variable && !fpv_variable_is_output(verification, index))) {
        g_clear_pointer(exact, fpv_exact_free);
        return true;
    }
    if (buffer->role == FPV_ROLE_IN && !*exact)
        return true;
    if (buffer->role == FPV_ROLE_IN && !verification->task.compiled)
        fpv_strings_add(verification->result->warnings,
                        "The kernel writes to %s, which was given as in:, so it is measured as inout:.",
                        buffer->name);
    if (!fpv_exact_to_mark(verification, index, error))
        return false;
    if (set_locks_apart(verification, index))
        g_clear_pointer(exact, fpv_exact_free);
    else
        warn_of_totals(verification, index);
    return true;
}

/* Where the reference runs no code, the outputs are those that it has values for. */
bool fpv_choose_outputs(FpvVerification *verification, GError **error)
{
    bool any_written = false;
    for (unsigned buffer = 0; buffer < verification->job->buffers->len; buffer++) {
        if (verification->checker && !choose_output(verification, buffer, error))
            return false;
        const FpvExact *exact = g_ptr_array_index(verification->exact, buffer);
        any_written |= exact && fpv_exact_count_state(exact, FPV_EXACT_SKIPPED) < exact->count;
    }
    if (!fpv_drop_unwanted_outputs(verification, error))
        return false;
    for (unsigned buffer = 0; buffer < verification->job->buffers->len; buffer++)
        if (verification->exact->pdata[buffer])
            g_array_append_val(verification->outputs, buffer);
    FPV_EACH(const char, why, verification->why_undecided)
        if (fpv_verification_undecided(verification) > 0)
            fpv_strings_add(verification->result->warnings, "%s", why);
    if (!any_written && !verification->task.compiled)
        fpv_strings_add(verification->result->warnings,
                        "The kernel wrote to none of its buffers, so there is nothing to measure.");
    return true;
}
