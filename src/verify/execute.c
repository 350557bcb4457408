/* Runs a build on the GPU or in the emulator. */
#include "verify/given.h"
#include "verify/stages.h"

enum { NOISE_RUNS = 4 };

/* What the device's callbacks need. */
typedef struct {
    const FpvVerification *verification;
    const FpvBuildRun *run;
    unsigned run_index;
    FpvStepTrack *steps;
} Listener;

static void after_step(void *context, unsigned step, const FpvArray *const *buffers)
{
    const Listener *listener = context;
    fpv_step_track_add_computed(listener->steps, listener->run_index, step, buffers);
}

static void report_under_build_name(void *context, G_GNUC_UNUSED const char *stage, double fraction_done)
{
    const Listener *listener = context;
    fpv_progress(listener->verification->options->progress, listener->run->name, fraction_done);
}

static FpvOutcome *run_on_gpu(FpvGpu *gpu, const FpvBuildRun *run, const FpvRunOptions *options,
                              unsigned timed_repeats, GError **error)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    for (unsigned launch = 0; launch < run->job->launches->len; launch++)
        g_ptr_array_add(kernels, g_ptr_array_index(run->binary->kernels, run->first_kernel + launch));
    FpvBinary of_this_job = *run->binary;
    of_this_job.kernels = kernels;
    return fpv_gpu_run(gpu, run->job, &of_this_job, options,
                       &(FpvGpuOptions){ .timed_repeats = timed_repeats }, error);
}

/* `repeat` is 0 for the run that is reported. In the emulator, each other one orders atomics its own way. */
static FpvOutcome *run_once(const FpvVerification *verification, FpvBuildRun *run,
                            const FpvRunOptions *options, unsigned repeat, GError **error)
{
    if (verification->gpu)
        return run_on_gpu(verification->gpu, run, options, repeat ? 0 : FPV_GPU_TIMED_REPEATS, error);
    if (!repeat && !verification->builtin)
        return fpv_inspect_run(verification, run, options, error);
    g_autoptr(GPtrArray) programs = fpv_run_programs(run, error);
    const FpvEmuOptions how = { .run = *options,
                                .schedule = repeat,
                                .one_block_at_a_time =
                                    fpv_verification_has_fault(verification, FPV_FAULT_RACE) };
    return programs ? fpv_emu_run(run->job, (const FpvProgram *const *)programs->pdata, &how, error) : NULL;
}

/* Of a job with several kernels, the most that any takes. */
static FpvRunResources resources_of(const FpvBuildRun *run)
{
    FpvRunResources most = { 0 };
    for (unsigned launch = 0; launch < run->job->launches->len; launch++) {
        const FpvKernel *kernel = g_ptr_array_index(run->binary->kernels, run->first_kernel + launch);
        most.registers = MAX(most.registers, kernel->resources.registers);
        most.local_bytes = MAX(most.local_bytes, kernel->resources.stack_bytes);
        most.spill_bytes = MAX(most.spill_bytes, kernel->resources.spill_store_bytes);
        most.shared_bytes = MAX(most.shared_bytes, kernel->resources.shared_bytes);
    }
    return most;
}

static void describe_run(const FpvVerification *verification, const FpvBuildRun *run)
{
    FpvRunResult *result = run->result;
    const FpvTiming timing = run->outcome->timing;
    result->flags = g_strdup(run->binary->flags);
    result->resources = resources_of(run);
    result->timing = (FpvRunTiming){ timing.repeats, timing.median_seconds, timing.min_seconds,
                                     timing.max_seconds, !fpv_build_is_debug(run->binary->build) };
    if (!verification->gpu && fpv_run_has_faults(verification, run))
        fpv_strings_add(result->doubts, "a memory fault leaves the results to chance");
    fpv_add_run_warnings(verification, run->outcome->warnings);
    if (!verification->gpu && verification->result->lacks_fence)
        fpv_strings_add(result->doubts, "without a fence, a cache may give old values");
    fpv_add_remarks(result->doubts, verification, run->outcome->doubts);
    result->bit_exact = run->outcome->bit_exact && result->doubts->len == 0;
}

/* The emulator saw none, so it lies in a block outside the sample or on a path that only the GPU takes. */
static void report_overrun(FpvVerification *verification, const FpvBuildRun *run)
{
    FpvFinding *finding = fpv_result_add_finding(verification->result, FPV_CAUSE_OUT_OF_BOUNDS);
    finding->message = g_strdup(run->outcome->overrun);
    finding->build = g_strdup(run->name);
    finding->remedy =
        g_strdup("Test the index against the array's length. A run without --sample may name the line.");
}

static void drop_working_buffers(FpvOutcome *outcome, const FpvBuiltin *builtin)
{
    for (unsigned buffer = 0; buffer < builtin->outputs[0]; buffer++)
        g_clear_pointer(&outcome->buffers->pdata[buffer], fpv_array_unref);
}

bool fpv_execute_run(FpvVerification *verification, unsigned run_index, FpvStepTrack *steps, GError **error)
{
    FpvBuildRun *run = g_ptr_array_index(verification->runs, run_index);
    Listener listener = { verification, run, run_index, steps };
    FpvRunOptions options = fpv_verification_run_options(verification);
    options.progress = &(FpvProgress){ report_under_build_name, &listener };
    options.after_step = fpv_step_track_is_empty(steps) ? NULL : after_step;
    options.after_step_context = &listener;

    const gint64 start = g_get_monotonic_time();
    run->outcome = run_once(verification, run, &options, 0, error);
    verification->result->seconds.execute += fpv_seconds_since(start);
    if (!run->outcome) {
        g_prefix_error(error, "%s: ", run->name);
        return false;
    }
    if (verification->builtin)
        drop_working_buffers(run->outcome, verification->builtin);
    if (run->outcome->overrun)
        report_overrun(verification, run);
    describe_run(verification, run);
    return true;
}

bool fpv_verification_has_float_atomics(const FpvVerification *verification)
{
    for (unsigned i = 0; verification->exact_programs && i < verification->exact_programs->len; i++)
        if (fpv_emu_has_float_atomics(g_ptr_array_index(verification->exact_programs, i)))
            return true;
    return false;
}

typedef struct {
    FpvNoise least, most;
    FpvWorstOrder worst;
    bool differs;
} Band;

static void widen(Band *band, const FpvStats *stats)
{
    const FpvNoise seen = { NOISE_RUNS, stats->max_ulp, stats->p99, stats->mean_ulp, stats->max_scaled_ulp };
    const FpvNoise least = band->least.runs ? band->least : seen, most = band->most;
    band->least =
        (FpvNoise){ NOISE_RUNS, MIN(least.max_ulp, seen.max_ulp), MIN(least.p99, seen.p99),
                    MIN(least.mean_ulp, seen.mean_ulp), MIN(least.max_scaled_ulp, seen.max_scaled_ulp) };
    band->most =
        (FpvNoise){ NOISE_RUNS, MAX(most.max_ulp, seen.max_ulp), MAX(most.p99, seen.p99),
                    MAX(most.mean_ulp, seen.mean_ulp), MAX(most.max_scaled_ulp, seen.max_scaled_ulp) };
    fpv_worst_order_add(&band->worst, stats);
}

static void add_repeat(Band *bands, const FpvVerification *verification, const FpvBuildRun *run,
                       const FpvOutcome *repeat)
{
    for (unsigned i = 0; i < verification->outputs->len; i++) {
        const unsigned buffer = fpv_verification_output(verification, i);
        const FpvArray *computed = fpv_outcome_buffer(repeat, run->job, buffer);
        g_autoptr(FpvStats) stats =
            fpv_measure_within(computed, g_ptr_array_index(verification->exact, buffer),
                               &verification->options->limits, verification->options->threads);
        widen(&bands[i], stats);
        bands[i].differs |=
            fpv_count_differing(computed, fpv_outcome_buffer(run->outcome, run->job, buffer)) > 0;
    }
}

bool fpv_measure_noise(FpvVerification *verification, FpvBuildRun *run, GError **error)
{
    if (!fpv_verification_has_float_atomics(verification))
        return true;
    const FpvRunOptions options = fpv_verification_run_options(verification);
    const gint64 start = g_get_monotonic_time();
    g_autofree Band *bands = g_new0(Band, verification->outputs->len);
    for (unsigned repeat = 1; repeat < NOISE_RUNS; repeat++) {
        g_autoptr(FpvOutcome) outcome = run_once(verification, run, &options, repeat, error);
        if (!outcome)
            return false;
        add_repeat(bands, verification, run, outcome);
    }
    for (unsigned i = 0; i < verification->outputs->len; i++) {
        FpvOutputResult *output = g_ptr_array_index(run->result->outputs, i);
        widen(&bands[i], &output->stats);
        const FpvNoise least = bands[i].least, most = bands[i].most;
        if (!bands[i].differs)
            continue;
        output->worst_order = bands[i].worst;
        if (output->stats.measured > 0)
            output->noise =
                (FpvNoise){ NOISE_RUNS, most.max_ulp - least.max_ulp, most.p99 - least.p99,
                            most.mean_ulp - least.mean_ulp, most.max_scaled_ulp - least.max_scaled_ulp };
    }
    verification->result->seconds.execute += fpv_seconds_since(start);
    return true;
}
