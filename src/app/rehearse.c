/* A launch in the build's mirror, which tells what it touches and whether it stops. */
#include "app/state.h"

#include "base/clock.h"
#include "base/interrupt.h"

static bool asks_for_grid(const FpvInstruction *instruction)
{
    for (unsigned i = 0; i < instruction->source_count; i++)
        if (instruction->sources[i].kind == FPV_OPERAND_SPECIAL &&
            instruction->sources[i].value == FPV_SPECIAL_GRID_WORKSPACE_HIGH)
            return true;
    return false;
}

static void report_stop(FpvApp *app, const FpvAppLaunch *launch, const GError *failure)
{
    const FpvStop *stop = fpv_error_stop(failure);
    const FpvAppKernel *kernel = launch->kernel;
    fpv_report_mirrored_faults(app, launch);
    FpvFinding *finding = fpv_finding_at(FPV_CAUSE_LAUNCH_ERROR, (FpvPlace){ stop->file, stop->line });
    finding->message = g_strdup_printf(
        "The launch fails, and with it every later call: %s",
        stop->kind == FPV_STOP_NO_VIEW
            ? "its texture or surface object was never created, or that or its memory has been destroyed"
        : stop->file ? stop->what
                     : failure->message);
    if (stop->kind == FPV_STOP_TRAP && kernel->launch->is_plain &&
        fpv_program_has(kernel->programs[FPV_MIRROR_BUILD], asks_for_grid))
        finding->remedy =
            g_strdup("If the kernel synchronises its grid, launch it with cudaLaunchCooperativeKernel.");
    fpv_summary_add_finding(app->summary, finding,
                            (FpvSighting){ kernel->row, launch->number, .run = app->run });
    static const FpvReplyStatus statuses[] = { [FPV_STOP_TRAP] = FPV_STATUS_TRAPPED,
                                               [FPV_STOP_MISALIGNED] = FPV_STATUS_MISALIGNED,
                                               [FPV_STOP_ASSERT] = FPV_STATUS_ASSERTED,
                                               [FPV_STOP_OUT_OF_STACK] = FPV_STATUS_ILLEGAL_ADDRESS,
                                               [FPV_STOP_NO_VIEW] = FPV_STATUS_ILLEGAL_ADDRESS,
                                               [FPV_STOP_ENDLESS] = FPV_STATUS_TRAPPED };
    app->failure = statuses[stop->kind];
}

static bool run_build(FpvApp *app, FpvAppLaunch *launch, GError **error)
{
    FpvMirror *mirror = &app->mirrors[FPV_MIRROR_BUILD];
    g_autoptr(GError) failure = NULL;
    const gint64 start = g_get_monotonic_time();
    app->printer.room_bytes = SIZE_MAX;
    if (fpv_mirror_run(mirror, app, launch, &failure))
        launch->footprint = g_array_ref(fpv_tracker_footprint(mirror->tracker));
    app->summary->result->seconds.execute += fpv_seconds_since(start);
    if (launch->ask->launch.has_more_heap && launch->kernel->uses_heap && fpv_app_heap_has_run_out(app))
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED,
                        "malloc has run out of our heap of 8 MiB, and a larger one is not served");
    if (!failure)
        return true;
    if (launch->ask->launch.has_more_stack && fpv_error_stop(failure)->kind == FPV_STOP_OUT_OF_STACK)
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED,
                        "%s, and the larger stack that the program asks for is not served", failure->message);
    if (fpv_error_stop(failure)->kind == FPV_STOP_ENDLESS) {
        const bool may_wait = fpv_program_has(launch->kernel->programs[FPV_MIRROR_BUILD], fpv_is_poll);
        return fpv_fail(
            error, FPV_ERROR_DEVICE, "%s%s", failure->message,
            may_wait ? ". Launches run one at a time, so one cannot wait for a later one or for the host"
                     : "");
    }
    if (failure->code != FPV_ERROR_DEVICE || fpv_interruption()) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    report_stop(app, launch, failure);
    fpv_mirror_close(mirror, app);
    return true;
}

/* A GPU lets a small overrun pass, and stops at a null or a host's pointer. */
bool fpv_has_illegal_address(const FpvApp *app)
{
    FPV_EACH_IN(const FpvFault, fault, fpv_checker_faults(app->mirrors[FPV_MIRROR_BUILD].checker))
        if (fault->kind == FPV_FAULT_OUT_OF_BOUNDS && !fault->region && fault->space != FPV_SPACE_SHARED &&
            fault->space != FPV_SPACE_LOCAL && !fpv_memory_near(app->memory, (uint64_t)fault->offset_bytes))
            return true;
    return false;
}

/* A kernel may make one pointer from another, or find one that is not aligned. Unless it also strays, it
 * meant to go where it did. Returns whether that is anywhere new. */
static bool widen_reach(FpvAppLaunch *launch, FpvApp *app)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    FPV_EACH_IN(const FpvFault, fault, fpv_checker_faults(app->mirrors[FPV_MIRROR_BUILD].checker)) {
        FpvAllocation *allocation =
            fault->region ? NULL : fpv_memory_live(app->memory, (uint64_t)fault->offset_bytes);
        if (fault->kind == FPV_FAULT_OUT_OF_BOUNDS && !allocation)
            return false;
        if (fault->kind == FPV_FAULT_OUT_OF_BOUNDS)
            g_ptr_array_add(found, allocation);
    }
    unsigned known = 0;
    FPV_EACH(const FpvReached, reached, launch->reached)
        known += fpv_footprint_find(launch->footprint, reached->allocation->address) != NULL;
    FPV_EACH_IN(const FpvTrack, track, launch->footprint)
        if (known < launch->footprint->len)
            g_ptr_array_add(found, fpv_memory_for_kernel(app->memory, track->address));
    return found->len && fpv_widen_reach(launch, app, found);
}

static bool has_strayed(const FpvApp *app)
{
    FPV_EACH_IN(const FpvFault, fault, fpv_checker_faults(app->mirrors[FPV_MIRROR_BUILD].checker))
        if (fault->kind == FPV_FAULT_OUT_OF_BOUNDS)
            return true;
    return false;
}

bool fpv_rehearse(FpvApp *app, FpvAppLaunch *launch, GError **error)
{
    const size_t printed_bytes = app->printed->len;
    bool has_run = run_build(app, launch, error);
    while (has_run && launch->footprint && widen_reach(launch, app)) {
        g_clear_pointer(&launch->footprint, g_array_unref);
        g_string_truncate(app->printed, printed_bytes);
        if (launch->kernel->uses_heap)
            fpv_rewind_heap(app);
        has_run = run_build(app, launch, error);
    }
    if (launch->footprint && fpv_goes_to_heap(launch))
        fpv_settle_heap(app, launch);
    if (launch->footprint && !app->verify.gpu && has_strayed(app))
        fpv_strings_add(fpv_summary_run(app->summary, app->run)->doubts,
                        "%s: a memory fault leaves the results to chance", launch->kernel->row->bare_name);
    return has_run;
}
