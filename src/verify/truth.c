/* Where the exact result comes from: a run of the kernel on real numbers, or a built-in's definition. */
#include "verify/given.h"
#include "verify/other_code.h"
#include "verify/stages.h"

static bool wants_step(void *track, unsigned step)
{
    return fpv_step_track_wants(track, step);
}

static void on_step(void *track, unsigned step, const FpvExact *const *buffers)
{
    fpv_step_track_add_exact(track, step, buffers);
}

static void describe_derived(FpvVerification *verification, const FpvExactRun *run)
{
    FpvResult *result = verification->result;
    const bool as_given = verification->compilation->exact_kind == FPV_EXACT_PTX_AS_GIVEN;
    const char *method = verification->options->truth.method == FPV_TRUTH_MPFR ? "MPFR intervals"
                         : run->escalated_blocks ? "double-double balls, then MPFR intervals"
                                                 : "double-double balls";
    result->reference = (FpvReferenceInfo){ g_strdup(as_given ? "ptx-as-given" : "derived"), g_strdup(method),
                                            run->precision, run->escalated_elements };
    fpv_add_run_warnings(verification, run->outcome->warnings);
    fpv_add_remarks(verification->why_undecided, verification, run->outcome->doubts);
    if (as_given)
        fpv_strings_add(result->notes,
                        "The exact result is that of the PTX as given, with its rounded constants.");
}

bool fpv_derive_exact(FpvVerification *verification, FpvStepTrack *steps, GError **error)
{
    FpvExactOptions options = fpv_verification_exact_options(verification);
    options.wants_step = wants_step;
    options.on_step = on_step;
    options.step_context = steps;
    const gint64 start = g_get_monotonic_time();
    g_autoptr(FpvExactRun) run = fpv_exact_run(
        verification->job, (const FpvProgram *const *)verification->exact_programs->pdata, &options, error);
    if (!run || !fpv_check_other_code(verification, verification->job, &options, run, error))
        return false;
    verification->result->seconds.reference += fpv_seconds_since(start);
    g_clear_pointer(&verification->checker, fpv_checker_free);
    verification->checker = g_steal_pointer(&run->checker);
    for (unsigned buffer = 0; buffer < run->buffers->len; buffer++) {
        g_clear_pointer(&verification->exact->pdata[buffer], fpv_exact_free);
        verification->exact->pdata[buffer] = g_steal_pointer(&run->buffers->pdata[buffer]);
    }
    if (fpv_retype_variables(verification))
        return fpv_derive_exact(verification, steps, error);
    describe_derived(verification, run);
    return true;
}

static bool define_step(FpvVerification *verification, FpvBuiltinReference *reference, unsigned step,
                        GError **error)
{
    const FpvBuiltin *builtin = verification->builtin;
    FpvExact *exact[FPV_BUILTIN_MAX_OUTPUTS] = { NULL };
    for (unsigned i = 0; i < builtin->output_count; i++)
        g_clear_pointer(&verification->exact->pdata[builtin->outputs[i]], fpv_exact_free);
    const gint64 start = g_get_monotonic_time();
    if (!fpv_builtin_reference_at(exact, reference, step + 1, error))
        return false;
    verification->result->seconds.reference += fpv_seconds_since(start);
    for (unsigned i = 0; i < builtin->output_count; i++)
        verification->exact->pdata[builtin->outputs[i]] = exact[i];
    return true;
}

bool fpv_define_exact(FpvVerification *verification, FpvStepTrack *steps, GError **error)
{
    const FpvVerifyOptions *options = verification->options;
    const FpvReferenceOptions how = { options->truth.method == FPV_TRUTH_MPFR, options->threads,
                                      options->progress };
    g_autoptr(FpvBuiltinReference) reference = fpv_builtin_reference_new(verification->builtin, &how);
    for (unsigned step = 0; step < verification->job->steps; step++) {
        if (step + 1 < verification->job->steps && !fpv_step_track_wants(steps, step))
            continue;
        if (!define_step(verification, reference, step, error))
            return false;
        fpv_step_track_add_exact(steps, step, (const FpvExact *const *)verification->exact->pdata);
    }
    verification->result->reference = fpv_describe_definition(&how, fpv_builtin_reference_effort(reference));
    return true;
}

/* An element that a build changes and the exact run never writes should have stayed as it was. */
static bool expect_unchanged(FpvVerification *verification, unsigned buffer, const FpvBuildRun *run,
                             GError **error)
{
    const FpvJob *job = verification->job;
    const FpvArray *initial = fpv_job_buffer(job, fpv_job_storage(job, buffer, job->steps - 1))->initial;
    const FpvArray *computed = fpv_outcome_buffer(run->outcome, job, buffer);
    FpvExact **exact = (FpvExact **)&verification->exact->pdata[buffer];
    for (size_t i = 0; computed != initial && i < initial->count; i++) {
        if ((*exact && (*exact)->state[i] != FPV_EXACT_SKIPPED) ||
            fpv_array_bits(computed, i) == fpv_array_bits(initial, i))
            continue;
        if (!*exact)
            *exact = fpv_exact_new(initial->type, initial->count, error);
        if (!*exact)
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
        if (fpv_array_bits(fpv_outcome_buffer(run->outcome, job, buffer), index) !=
            fpv_array_bits(fpv_job_buffer(job, buffer)->initial, index))
            return false;
    return true;
}

/* Who takes a lock when is open, so the exact run loses track of it. One that was given back is no result.
 * Returns whether the buffer has no other. */
static bool set_locks_apart(FpvVerification *verification, unsigned buffer)
{
    FpvExact *exact = verification->exact->pdata[buffer];
    if (!exact->integers || verification->blocks || !fpv_checker_use(verification->checker, buffer).is_lock)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < exact->count; i++) {
        if (exact->state[i] == FPV_EXACT_UNDECIDED && ends_as_it_started(verification, buffer, i)) {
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

static bool is_swapped(const FpvJob *job, unsigned buffer)
{
    for (unsigned i = 0; i < job->swaps->len; i++) {
        const FpvSwap swap = g_array_index(job->swaps, FpvSwap, i);
        if (swap.a == buffer || swap.b == buffer)
            return true;
    }
    return false;
}

/* An undecided store may reach any buffer, but that alone does not make an input an output. */
static bool is_seen_written(const FpvVerification *verification, unsigned buffer)
{
    const FpvJob *job = verification->job;
    FPV_EACH(const FpvBuildRun, run, verification->runs)
        if (fpv_count_differing(fpv_outcome_buffer(run->outcome, job, buffer),
                                fpv_job_buffer(job, buffer)->initial))
            return true;
    return fpv_checker_written(verification->checker, buffer);
}

static bool choose_output(FpvVerification *verification, unsigned index, GError **error)
{
    const FpvBuffer *buffer = fpv_job_buffer(verification->job, index);
    FpvExact **exact = (FpvExact **)&verification->exact->pdata[index];
    if (buffer->role == FPV_ROLE_IN &&
        (is_swapped(verification->job, index) || (*exact && !is_seen_written(verification, index)))) {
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
    if (buffer->variable && !fpv_variable_is_output(verification, index)) {
        g_clear_pointer(exact, fpv_exact_free);
        return true;
    }
    if (buffer->role == FPV_ROLE_IN && !*exact)
        return true;
    if (buffer->role == FPV_ROLE_IN)
        fpv_strings_add(verification->result->warnings,
                        "The kernel writes to %s, which was given as in:, so it is measured as inout:.",
                        buffer->name);
    if (!*exact && !(*exact = fpv_exact_new(buffer->initial->type, buffer->initial->count, error)))
        return false;
    if (set_locks_apart(verification, index)) {
        g_clear_pointer(exact, fpv_exact_free);
        return true;
    }
    warn_of_totals(verification, index);
    g_array_append_val(verification->outputs, index);
    return true;
}

bool fpv_choose_outputs(FpvVerification *verification, GError **error)
{
    bool any_written = false;
    for (unsigned buffer = 0; buffer < verification->job->buffers->len; buffer++) {
        if (!choose_output(verification, buffer, error))
            return false;
        const FpvExact *exact = g_ptr_array_index(verification->exact, buffer);
        any_written |= exact && fpv_exact_count_state(exact, FPV_EXACT_SKIPPED) < exact->count;
    }
    FPV_EACH(const char, why, verification->why_undecided)
        if (fpv_verification_undecided(verification) > 0)
            fpv_strings_add(verification->result->warnings, "%s", why);
    if (!any_written)
        fpv_strings_add(verification->result->warnings,
                        "The kernel wrote to none of its buffers, so there is nothing to measure.");
    return true;
}
