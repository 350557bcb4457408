/* The emulators that last. Each holds copies of the allocations that its launches have reached, and
 * before a launch it is given what has changed in them. To the exact one that is a new input, so each launch
 * starts from the bytes that it really got. */
#include "app/state.h"

#include "emu/machine.h"
#include "tools/slots.h"

static bool is_current(const FpvMirror *mirror, const FpvMirrored *mirrored)
{
    return mirror->device && mirrored->epoch == mirror->epoch;
}

static bool open_mirror(FpvMirror *mirror, FpvApp *app, GError **error)
{
    const FpvTruthOptions *truth = &app->verify.truth;
    mirror->epoch++;
    mirror->checker = fpv_checker_new();
    mirror->tracker = fpv_tracker_new(mirror->kind != FPV_MIRROR_BUILD);
    if (mirror->kind == FPV_MIRROR_EXACT)
        mirror->reals = fpv_reals_new(
            &(FpvRealsOptions){ .planning = { .rounds = truth->rounds, .round_count = truth->round_count } });
    else if (mirror->kind == FPV_MIRROR_BUILD)
        mirror->printer = fpv_printer_tool(&app->printer, FPV_SLOT_EXPERIMENT);
    const FpvEmuOptions options = { app->verify.threads, .max_instructions = app->verify.max_instructions,
                                    .scripts_outlast_writes = true,
                                    .tools = { mirror->reals ? fpv_reals_tool(mirror->reals)
                                               : mirror->kind == FPV_MIRROR_BUILD ? &mirror->printer
                                                                                  : NULL,
                                               fpv_checker_tool(mirror->checker),
                                               fpv_tracker_tool(mirror->tracker) } };
    mirror->device = fpv_emulator_new(NULL, 0, &options, error);
    return mirror->device != NULL;
}

/* Whether the emulator's results have stood for some launch, so that its doubts count. */
static bool has_emulated(const FpvApp *app)
{
    FPV_EACH(const FpvAppKernel, kernel, app->kernels)
        if (kernel->has_left_gpu)
            return true;
    return !app->verify.gpu;
}

/* A doubt about idle lanes is the pipeline's to raise, since it knows whether they matter. A stray access may
 * have been to an allocation that the launch was then given. */
static void take_remarks(const FpvMirror *mirror, FpvApp *app)
{
    g_autoptr(FpvOutcome) outcome = fpv_outcome_new();
    mirror->device->class->report(mirror->device, outcome, NULL);
    if (mirror->reals)
        fpv_reals_report(mirror->reals, outcome, false);
    fpv_remarks_drop(outcome->doubts, FPV_TOPIC_IDLE_LANE);
    fpv_remarks_drop(outcome->doubts, FPV_TOPIC_STRAY);
    fpv_add_placed_remarks(app->summary->result->warnings, outcome->warnings);
    if (!mirror->reals && has_emulated(app))
        fpv_add_placed_remarks(fpv_summary_run(app->summary, app->run)->doubts, outcome->doubts);
}

void fpv_mirror_close(FpvMirror *mirror, FpvApp *app)
{
    if (mirror->device && mirror->kind != FPV_MIRROR_REORDERED)
        take_remarks(mirror, app);
    g_clear_pointer(&mirror->device, fpv_device_free);
    g_clear_pointer(&mirror->checker, fpv_checker_free);
    g_clear_pointer(&mirror->tracker, fpv_tracker_free);
    g_clear_pointer(&mirror->reals, fpv_reals_free);
    g_clear_pointer(&mirror->readings, g_array_unref);
}

void fpv_mirror_release(FpvMirror *mirror, FpvAllocation *allocation)
{
    FpvMirrored *mirrored = &allocation->mirrored[mirror->kind];
    if (is_current(mirror, mirrored))
        fpv_device_release(mirror->device, mirrored->number, NULL);
    mirrored->epoch = 0;
}

void fpv_mirror_drop_view(FpvMirror *mirror, const FpvAppView *view)
{
    if (is_current(mirror, &view->mirrored[mirror->kind]))
        fpv_device_drop_view(mirror->device, view->mirrored[mirror->kind].number, NULL);
}

/* Only real values go by the type of a buffer. */
static bool refresh_allocation(FpvMirror *mirror, const FpvReached *reached, GError **error)
{
    FpvAllocation *allocation = reached->allocation;
    FpvMirrored *mirrored = &allocation->mirrored[mirror->kind];
    const FpvType type = mirror->reals ? reached->type : fpv_word_type(allocation);
    if (is_current(mirror, mirrored) && mirrored->type != type)
        fpv_mirror_release(mirror, allocation);
    if (!is_current(mirror, mirrored)) {
        g_autoptr(FpvArray) zeros = fpv_typed_zeros(allocation->size_bytes, type, error);
        const FpvBuffer buffer = { (char *)allocation->name, FPV_ROLE_OUT, zeros,
                                   .address = allocation->address, .is_constant = allocation->is_constant };
        if (!zeros || !fpv_device_allocate(&mirrored->number, mirror->device, &buffer, error))
            return false;
        *mirrored = (FpvMirrored){ mirror->epoch, mirrored->number, type, allocation->used };
    }
    const FpvSpan stale = mirrored->stale;
    mirrored->stale = (FpvSpan){ 0 };
    /* Through its class, since the device's own call would take an array. */
    return !stale.end ||
           mirror->device->class->write(mirror->device, (FpvPointer){ mirrored->number, stale.start },
                                        allocation->bytes + stale.start, stale.end - stale.start, error);
}

static bool refresh_view(FpvMirror *mirror, FpvAppView *view, GError **error)
{
    FpvView made = view->view;
    made.start.allocation = view->allocation->mirrored[mirror->kind].number;
    FpvMirrored *mirrored = &view->mirrored[mirror->kind];
    if (!view->allocation->bytes ||
        (is_current(mirror, mirrored) && view->mirrored_over[mirror->kind] == made.start.allocation))
        return true;
    fpv_mirror_drop_view(mirror, view);
    mirrored->epoch = mirror->epoch;
    view->mirrored_over[mirror->kind] = made.start.allocation;
    return fpv_device_make_view(&mirrored->number, mirror->device, &made, error);
}

/* What it wrote is not the memory's until that is written. A narrow store may mark the whole float around it.
 */
static void outdate_written(const FpvMirror *mirror, const FpvApp *app)
{
    FPV_EACH_IN(const FpvTrack, track, fpv_tracker_footprint(mirror->tracker)) {
        FpvAllocation *allocation = fpv_memory_for_kernel(app->memory, track->address);
        if (!track->written->len)
            continue;
        const FpvSpan hull = fpv_spans_hull(track->written);
        fpv_span_widen(&allocation->mirrored[mirror->kind].stale,
                       (FpvSpan){ hull.start & ~(sizeof(double) - 1),
                                  MIN(fpv_align_up(hull.end, sizeof(double)), allocation->size_bytes) });
    }
}

bool fpv_mirror_run(FpvMirror *mirror, FpvApp *app, const FpvAppLaunch *launch, GError **error)
{
    FpvAppKernel *kernel = launch->kernel;
    FpvMirrored *code = &kernel->mirrored[mirror->kind];
    if (!mirror->device && !open_mirror(mirror, app, error))
        return false;
    if (!is_current(mirror, code) &&
        !fpv_emulator_add_program(&code->number, mirror->device,
                                  kernel->programs[mirror->reals ? FPV_MIRROR_EXACT : FPV_MIRROR_BUILD],
                                  error))
        return false;
    code->epoch = mirror->epoch;
    FPV_EACH(const FpvReached, reached, launch->reached)
        if (reached->allocation->bytes && !refresh_allocation(mirror, reached, error))
            return false;
    FPV_EACH(FpvAppView, view, launch->views)
        if (!refresh_view(mirror, view, error))
            return false;
    fpv_checker_forget_launches(mirror->checker);
    ((FpvMachine *)mirror->device)->options.schedule = mirror->schedule;
    if (!fpv_device_launch(mirror->device, code->number, kernel->launch, error))
        return false;
    outdate_written(mirror, app);
    return true;
}

const uint8_t *fpv_mirror_bytes(const FpvMirror *mirror, const FpvAllocation *allocation)
{
    return fpv_machine_allocation((const FpvMachine *)mirror->device,
                                  allocation->mirrored[mirror->kind].number)
        ->data;
}

bool fpv_mirror_has_faults(const FpvMirror *mirror)
{
    return fpv_checker_faults(mirror->checker)->len || fpv_checker_lane_faults(mirror->checker)->len;
}
