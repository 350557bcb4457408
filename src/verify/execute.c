/* Runs a build on the GPU or in the emulator. */
#include "verify/noise.h"
#include "verify/stages.h"

typedef struct {
    const FpvProgress *progress;
    const char *name;
} NamedProgress;

static void report_under_build_name(void *context, FpvProgressPoint point)
{
    const NamedProgress *named = context;
    point.stage = named->name;
    fpv_progress_at(named->progress, point);
}

FpvDevice *fpv_run_device(const FpvVerification *verification, const FpvBuildRun *run,
                          const GPtrArray *programs, const FpvEmuOptions *options, GError **error)
{
    FpvDevice *device =
        verification->gpu
            ? fpv_gpu_device_new(verification->gpu, run->binary, run->first_kernel, error)
            : fpv_emulator_new((const FpvProgram *const *)programs->pdata, programs->len, options, error);
    if (device)
        device->progress = options->progress;
    return device;
}

/* Only the run that is reported has `replay`, and a GPU then times it. */
static FpvOutcome *run_once(const FpvVerification *verification, const FpvBuildRun *run,
                            const FpvEmuOptions *options, const FpvReplayOptions *replay, GError **error)
{
    g_autoptr(GPtrArray) programs = NULL;
    if (!verification->gpu && !(programs = fpv_run_programs(run, error)))
        return NULL;
    g_autoptr(FpvDevice) device = fpv_run_device(verification, run, programs, options, error);
    g_autoptr(FpvOutcome) outcome = device ? fpv_replay(run->recording, device, replay, error) : NULL;
    if (outcome && replay && verification->gpu && !verification->options->is_untimed &&
        !fpv_gpu_time(&outcome->timing, device, run->recording, error))
        return NULL;
    return g_steal_pointer(&outcome);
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
    result->bit_exact = result->doubts->len == 0;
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

/* The emulator looks for a build's faults as it runs it, where the reference has looked for the source's. */
bool fpv_execute_run(FpvVerification *verification, unsigned run_index, GError **error)
{
    FpvBuildRun *run = g_ptr_array_index(verification->runs, run_index);
    NamedProgress named = { verification->options->progress, run->name };
    FpvEmuOptions options = fpv_verification_emulation(verification);
    options.progress = &(FpvProgress){ report_under_build_name, &named };
    const FpvReplayOptions replay = fpv_step_track_follow(verification->steps, run_index);

    run->outcome = verification->checker && !verification->gpu
                       ? fpv_inspect_run(verification, run, &options, &replay, error)
                       : run_once(verification, run, &options, &replay, error);
    if (!run->outcome) {
        g_prefix_error(error, "%s: ", run->name);
        return false;
    }
    for (unsigned buffer = 0; !verification->checker && buffer < run->job->buffers->len; buffer++)
        if (fpv_job_is_scratch(run->job, buffer))
            g_clear_pointer(&run->outcome->buffers->pdata[buffer], fpv_array_unref);
    if (run->outcome->overrun)
        report_overrun(verification, run);
    describe_run(verification, run);
    return true;
}

static void add_repeat(FpvNoiseBand *bands, const FpvVerification *verification, const FpvBuildRun *run,
                       const FpvOutcome *repeat)
{
    for (unsigned i = 0; i < verification->outputs->len; i++) {
        const unsigned buffer = fpv_verification_output(verification, i);
        const FpvArray *computed = fpv_outcome_buffer(repeat, buffer);
        if (!fpv_follows_order(verification, buffer) &&
            fpv_count_differing(computed, fpv_outcome_buffer(run->outcome, buffer)) > 0)
            fpv_noise_add(&bands[i], computed, g_ptr_array_index(verification->exact, buffer),
                          verification->options);
    }
}

bool fpv_measure_noise(FpvVerification *verification, FpvBuildRun *run, GError **error)
{
    if (!fpv_order_moves_bits(verification))
        return true;
    FpvEmuOptions options = fpv_verification_emulation(verification);
    options.one_block_at_a_time = fpv_verification_has_fault(verification, FPV_FAULT_RACE);
    const gint64 start = g_get_monotonic_time();
    g_autofree FpvNoiseBand *bands = g_new0(FpvNoiseBand, verification->outputs->len);
    for (unsigned repeat = 1; repeat < FPV_NOISE_RUNS; repeat++) {
        options.schedule = repeat; /* each orders atomics its own way */
        g_autoptr(FpvOutcome) outcome = run_once(verification, run, &options, NULL, error);
        if (!outcome)
            return false;
        add_repeat(bands, verification, run, outcome);
    }
    for (unsigned i = 0; i < verification->outputs->len; i++) {
        FpvOutputResult *output = g_ptr_array_index(run->result->outputs, i);
        if (fpv_noise_is_seen(&bands[i]))
            fpv_noise_describe(&output->noise, &output->worst_order, bands[i], &output->stats);
    }
    verification->result->seconds.execute += fpv_seconds_since(start);
    return true;
}
