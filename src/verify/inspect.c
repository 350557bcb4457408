/* Holds each build to what a GPU would take. The exact run cannot speak for them: their floats round, and so
 * lead to other indices and branches, and their compiler chose their accesses and laid out their memory. */
#include "verify/stages.h"

bool fpv_check_run_needs(const FpvBuildRun *run, GError **error)
{
    for (unsigned launch = 0; launch < run->job->launches->len; launch++) {
        const FpvKernel *kernel = g_ptr_array_index(run->binary->kernels, run->first_kernel + launch);
        if (!fpv_launch_check_needs(fpv_job_launch(run->job, launch), kernel->name, run->binary->target,
                                    kernel->resources.registers, kernel->resources.shared_bytes, error)) {
            g_prefix_error(error, "%s: ", run->name);
            return false;
        }
    }
    return true;
}

/* A -G build traps where a lane's mask leaves it out. */
static bool may_be_harmless(const FpvBuildRun *run, const FpvFault *fault)
{
    return fpv_fault_may_be_harmless(fault) &&
           !(fault->kind == FPV_FAULT_WARP_MASK && fault->lanes.trouble == FPV_LANE_OUTSIDE_MASK &&
             fpv_build_is_debug(run->binary->build));
}

/* Most often none matters, which one trial of them all shows. If only their sum does, all are kept. */
static void keep_those_that_matter(FpvBuildRun *run, const FpvFaultyRun *faulty, const GPtrArray *suspects)
{
    const FpvFault *const *faults = (const FpvFault *const *)suspects->pdata;
    if (!fpv_garbage_matters(faulty, faults, suspects->len))
        return;
    const unsigned known = run->faults->len;
    for (unsigned i = 0; suspects->len > 1 && i < suspects->len; i++)
        if (fpv_garbage_matters(faulty, &faults[i], 1))
            fpv_faults_add(run->faults, faults[i]);
    for (unsigned i = 0, count = run->faults->len == known ? suspects->len : 0; i < count; i++)
        fpv_faults_add(run->faults, faults[i]);
}

/* Only the exact run sees lanes go round a call. That takes the place of the build's lesser fault there. */
static void add_detour(GArray *seen, const FpvFault *detour)
{
    FPV_EACH_IN(FpvFault, own, seen) {
        if (own->kind == FPV_FAULT_WARP_MASK && fpv_same_place(own->access.place, detour->access.place)) {
            *own = own->lanes.trouble < detour->lanes.trouble ? *detour : *own;
            return;
        }
    }
    g_array_append_vals(seen, detour, 1);
}

static void sift_faults(const FpvVerification *verification, FpvBuildRun *run, const FpvFaultyRun *faulty)
{
    g_autoptr(GArray) seen = g_array_new(false, false, sizeof(FpvFault));
    const GArray *lists[] = { fpv_checker_faults(faulty->checker), fpv_checker_lane_faults(faulty->checker) };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_array_append_vals(seen, lists[i]->data, lists[i]->len);
    if (verification->checker)
        FPV_EACH_IN(const FpvFault, fault, fpv_checker_lane_faults(verification->checker))
            if (fault->lanes.trouble == FPV_LANE_GOES_ROUND)
                add_detour(seen, fault);
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    FPV_EACH_IN(FpvFault, fault, seen) {
        if (fpv_exact_run_has_fault_like(verification, run, fault))
            continue;
        if (may_be_harmless(run, fault))
            g_ptr_array_add(suspects, fault);
        else
            fpv_faults_add(run->faults, fault);
    }
    keep_those_that_matter(run, faulty, suspects);
}

FpvOutcome *fpv_inspect_run(const FpvVerification *verification, FpvBuildRun *run,
                            const FpvEmuOptions *options, const FpvReplayOptions *replay, GError **error)
{
    g_array_set_size(run->faults, 0);
    g_autoptr(GPtrArray) programs = fpv_run_programs(run, error);
    if (!programs)
        return NULL;
    g_autoptr(FpvChecker) checker = fpv_checker_new();
    FpvFaultyRun faulty = { run->recording, (const FpvProgram *const *)programs->pdata, *options,
                            .checker = checker };
    faulty.options.one_block_at_a_time = fpv_verification_has_fault(verification, FPV_FAULT_RACE);
    FpvEmuOptions checked = faulty.options;
    checked.tools[0] = fpv_checker_tool(checker);
    FpvOutcome *outcome = fpv_emulate(run->recording, faulty.programs, &checked, replay, error);
    if (!outcome)
        return NULL;
    faulty.outcome = outcome;
    run->draws = fpv_checker_draws(checker);
    g_free(run->unwritten);
    run->unwritten = fpv_find_unwritten(run->job, checker);
    sift_faults(verification, run, &faulty);
    if (!fpv_faults_have_kind(run->faults, FPV_FAULT_WARP_MASK))
        fpv_remarks_drop(outcome->doubts, FPV_TOPIC_IDLE_LANE);
    fpv_doubt_what_layout_decides(verification, &faulty, programs);
    return outcome;
}

FpvOutcome *fpv_inspect_again(GArray **faults, FpvDraws *draws, const FpvVerification *verification,
                              const GArray *blocks, FpvSchedule schedule, GError **error)
{
    FpvBuildRun run = *(const FpvBuildRun *)verification->runs->pdata[0];
    run.faults = *faults = fpv_faults_new();
    run.unwritten = NULL;
    FpvEmuOptions options = fpv_verification_emulation(verification);
    options.blocks = blocks;
    options.schedule = schedule;
    FpvOutcome *outcome = fpv_inspect_run(verification, &run, &options, NULL, error);
    g_free(run.unwritten);
    if (draws)
        *draws = run.draws;
    return outcome;
}

void fpv_keep_off_gpu(FpvVerification *verification, const char *reason)
{
    if (verification->gpu)
        fpv_strings_add(verification->result->notes, "The emulator ran the builds, since %s.", reason);
    verification->gpu = NULL;
}

static bool leaks(const FpvOutcome *outcome)
{
    FPV_EACH_IN(const FpvRemark, warning, outcome->warnings)
        if (warning->topic == FPV_TOPIC_LEAK)
            return true;
    return false;
}

static bool inspect_ahead(FpvVerification *verification, FpvBuildRun *run, GError **error)
{
    const FpvEmuOptions options = fpv_verification_emulation(verification);
    g_autoptr(GError) failure = NULL;
    g_autoptr(FpvOutcome) outcome = fpv_inspect_run(verification, run, &options, NULL, &failure);
    if (g_error_matches(failure, FPV_ERROR, FPV_ERROR_UNSUPPORTED)) {
        fpv_strings_add(verification->result->warnings, "Faults that only %s makes cannot be looked for: %s.",
                        run->name, failure->message);
        return true;
    }
    if (!outcome)
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "%s: ", run->name);
    else if (leaks(outcome))
        fpv_keep_off_gpu(verification, "what a kernel does not free would fill the GPU's heap in later runs");
    return outcome != NULL;
}

static bool could_crash_gpu(const FpvVerification *verification)
{
    FPV_EACH(const FpvBuildRun, run, verification->runs)
        FPV_EACH_IN(const FpvFault, fault, run->faults)
            if (fault->kind == FPV_FAULT_WARP_MASK && !may_be_harmless(run, fault))
                return true;
    return fpv_verification_has_fault(verification, FPV_FAULT_OUT_OF_BOUNDS);
}

bool fpv_inspect_before_gpu(FpvVerification *verification, GError **error)
{
    FPV_EACH(FpvBuildRun, run, verification->runs)
        if (verification->gpu && !could_crash_gpu(verification) && !inspect_ahead(verification, run, error))
            return false;
    if (verification->gpu && could_crash_gpu(verification))
        fpv_keep_off_gpu(verification, "an access out of bounds or a wrong warp mask can crash the GPU");
    return true;
}

void fpv_prefer_build_failure(FpvVerification *verification, GError **error)
{
    const bool has_stopped = error && g_error_matches(*error, FPV_ERROR, FPV_ERROR_DEVICE);
    if (!has_stopped && !(error && g_error_matches(*error, FPV_ERROR, FPV_ERROR_UNSUPPORTED)))
        return;
    const FpvEmuOptions options = fpv_verification_emulation(verification);
    bool are_sound = true;
    FPV_EACH(FpvBuildRun, run, verification->runs) {
        g_autoptr(GError) failure = NULL;
        fpv_outcome_free(fpv_inspect_run(verification, run, &options, NULL, &failure));
        are_sound &= !failure && !run->faults->len;
        if (!g_error_matches(failure, FPV_ERROR, FPV_ERROR_DEVICE))
            continue;
        if (!has_stopped) {
            g_clear_error(error);
            g_propagate_prefixed_error(error, g_steal_pointer(&failure), "%s: ", run->name);
        }
        return;
    }
    if (!has_stopped || !are_sound)
        return;
    g_autoptr(GError) stop = g_steal_pointer(error);
    fpv_fail(
        error, FPV_ERROR_UNSUPPORTED,
        "every build runs to its end, but there is no exact result, since on real numbers it does not: %s. "
        "If the kernel relies on a rounding, name its line with --rounds; -D NDEBUG leaves out assertions",
        stop->message);
}
