/* One launch, from the host's request until the memory has its results. The build always runs in its mirror
 * first, which tells what it touches and keeps from a GPU what would crash it. */
#include "app/state.h"

#include "base/clock.h"
#include "emu/access.h"

#include <inttypes.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvAppLaunch, fpv_reach_clear)

static void take_request(FpvAppKernel *kernel, const FpvAsk *ask, const uint8_t *parameters)
{
    FpvLaunch *launch = kernel->launch;
    memcpy(launch->grid, ask->launch.grid, sizeof launch->grid);
    memcpy(launch->block, ask->launch.block, sizeof launch->block);
    memcpy(launch->cluster, ask->launch.cluster, sizeof launch->cluster);
    launch->shared_bytes = ask->launch.shared_bytes;
    launch->is_plain = !ask->launch.is_cooperative;
    const FpvParameter *parameter = (const void *)kernel->programs[FPV_MIRROR_BUILD]->parameters->data;
    FPV_EACH(FpvArgument, argument, launch->arguments)
        memcpy(argument->bytes->data, parameters + parameter++->offset_bytes, argument->bytes->len);
}

static uint64_t digest_arguments(const FpvAppLaunch *launch, bool with_floats)
{
    const FpvAppKernel *kernel = launch->kernel;
    const FpvLaunch *shape = kernel->launch;
    uint64_t digest =
        XXH3_64bits_withSeed(shape->grid, sizeof shape->grid,
                             XXH3_64bits_withSeed(shape->block, sizeof shape->block, shape->shared_bytes));
    for (size_t at = 0, size = 0; at < kernel->kinds->len; at += size) {
        const uint8_t kind = kernel->kinds->data[at];
        size = kind < FPV_TYPE_COUNT ? MIN(fpv_types[kind].size_bytes, kernel->kinds->len - at) : 1;
        if (kind < FPV_TYPE_COUNT && (with_floats || !fpv_types[kind].is_float))
            digest = XXH3_64bits_withSeed(launch->parameters + at, size, digest);
    }
    return digest;
}

static void record_course(FpvApp *app, const FpvAppLaunch *launch)
{
    if (!app->summary->courses)
        return;
    FpvCourseStep step = { launch->kernel->row, digest_arguments(launch, false), 0,
                           XXH3_128bits_digest(app->summary->inputs).low64 };
    FPV_EACH(const FpvReached, reached, launch->reached)
        FPV_EACH_IN(const FpvPortion, portion, reached->portions)
            FPV_EACH_IN(const FpvSpan, span, portion->spans)
                step.results = XXH3_64bits_withSeed(reached->allocation->bytes + span->start,
                                                    span->end - span->start, step.results);
    g_array_append_val((GArray *)app->summary->courses->pdata[app->run], step);
}

static bool stores_own_address(const FpvApp *app, const FpvAppLaunch *launch)
{
    FPV_EACH(const FpvReached, reached, launch->reached) {
        const uint8_t *bytes =
            reached->track ? fpv_mirror_bytes(&app->mirrors[FPV_MIRROR_BUILD], reached->allocation) : NULL;
        for (unsigned i = 0; bytes && i < reached->track->written->len; i++) {
            const FpvSpan *span = fpv_span_at(reached->track->written, i);
            for (size_t at = fpv_align_up(span->start, sizeof(uint64_t)); at + sizeof(uint64_t) <= span->end;
                 at += sizeof(uint64_t)) {
                const uint64_t word = fpv_read_bytes(bytes + at, sizeof word);
                const FpvAllocation *target = fpv_memory_near(app->memory, word);
                if ((target && target->variable) || (word >> 48 && fpv_memory_view(app->memory, word)) ||
                    (launch->kernel->names_functions && fpv_is_function_address(word)))
                    return true;
            }
        }
    }
    return false;
}

/* Leaves *outcome NULL where the emulator's results are to stand. */
static bool run_on_gpu(FpvOutcome **outcome, FpvApp *app, FpvAppLaunch *launch, GError **error)
{
    if (launch->footprint && !launch->why_not_on_gpu && stores_own_address(app, launch))
        launch->why_not_on_gpu = "it stores the handle of a texture or the address of a variable or a "
                                 "function, and a GPU has its own";
    if (launch->why_not_on_gpu) {
        const char *name = launch->kernel->row->bare_name;
        launch->kernel->has_left_gpu = true;
        fpv_strings_add(app->summary->result->notes, "The emulator ran %s, since %s.", name,
                        launch->why_not_on_gpu);
        return true;
    }
    if (launch->footprint && fpv_mirror_has_faults(&app->mirrors[FPV_MIRROR_BUILD]))
        return true;
    const gint64 start = g_get_monotonic_time();
    g_autoptr(GError) failure = NULL;
    g_autoptr(FpvJob) job = fpv_launch_job(launch, 0, app, &failure);
    g_autoptr(FpvRecording) recording = job ? fpv_job_record(job) : NULL;
    g_autoptr(FpvDevice) device =
        job ? fpv_gpu_device_new(app->verify.gpu, launch->kernel->code->compilation->binaries->pdata[0], 0,
                                 &failure)
            : NULL;
    *outcome = device ? fpv_replay(recording, device, NULL, &failure) : NULL;
    app->summary->result->seconds.execute += fpv_seconds_since(start);
    if (g_error_matches(failure, FPV_ERROR, FPV_ERROR_UNSUPPORTED)) {
        launch->why_not_on_gpu = g_intern_string(failure->message);
        return run_on_gpu(outcome, app, launch, error);
    }
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return *outcome != NULL;
}

static bool matches_mirror(const FpvOutcome *outcome, const FpvApp *app, const FpvAppLaunch *launch)
{
    for (unsigned i = 0; i < launch->reached->len; i++) {
        const FpvAllocation *allocation = ((const FpvReached *)launch->reached->pdata[i])->allocation;
        if (allocation->bytes && memcmp(fpv_outcome_buffer(outcome, i)->data,
                                        fpv_mirror_bytes(&app->mirrors[FPV_MIRROR_BUILD], allocation),
                                        allocation->size_bytes) != 0)
            return false;
    }
    return !outcome->overrun;
}

/* Whether the floats that it read use the lower half of their precision. A few of each buffer tell. */
static bool has_rich_data(const FpvAppLaunch *launch)
{
    enum { SAMPLES = 64 };
    bool has_floats = false;
    FPV_EACH(const FpvReached, reached, launch->reached) {
        const FpvTypeInfo *type = &fpv_types[reached->type];
        if (!type->is_float || !reached->track || !reached->track->read->len)
            continue;
        has_floats = true;
        const FpvSpan hull = fpv_spans_hull(reached->track->read);
        const size_t first = hull.start / type->size_bytes, count = hull.end / type->size_bytes - first;
        for (size_t i = 0; i < count; i += count / SAMPLES | 1)
            if (fpv_low_bits(fpv_read_bytes(reached->allocation->bytes + (first + i) * type->size_bytes,
                                            type->size_bytes),
                             (unsigned)type->precision / 2))
                return true;
    }
    return !has_floats;
}

static bool check(FpvOutcome **outcome, GPtrArray *still_unset, FpvApp *app, FpvAppLaunch *launch,
                  GError **error)
{
    FpvKernelRow *row = launch->kernel->row;
    const uint64_t earlier_findings = app->summary->finding_events;
    const bool is_screened =
        (!*outcome || matches_mirror(*outcome, app, launch)) && fpv_screen_launch(app, launch);
    fpv_note_constant_reads(app, launch, is_screened);
    if (!is_screened) {
        g_clear_pointer(outcome, fpv_outcome_free);
        if (!fpv_examine_launch(outcome, app, launch, error))
            return false;
    }
    row->has_rounded = row->has_rounded || !launch->kernel->can_round || row->use.is_library ||
                       fpv_figures_show_error(&launch->figures) || has_rich_data(launch);
    fpv_remember_inputs(app, launch);
    return fpv_check_unset(still_unset, app, launch, error) &&
           fpv_keep_if_worst(app, launch, app->summary->finding_events > earlier_findings, error);
}

/* With no footprint, nothing tells a byte that is written as it was from one that is not written. */
static void commit(FpvApp *app, const FpvAppLaunch *launch, unsigned index, const FpvOutcome *outcome,
                   bool is_idle)
{
    const FpvReached *reached = launch->reached->pdata[index];
    FpvAllocation *allocation = reached->allocation;
    const FpvTrack *track = reached->track;
    bool changes = false;
    if (outcome && allocation->bytes) {
        const uint8_t *results = fpv_outcome_buffer(outcome, index)->data;
        g_autoptr(GArray) spans = fpv_allocation_differences(allocation, results);
        if (track)
            fpv_spans_add(spans, track->written);
        if (!launch->footprint)
            g_array_set_size(allocation->unset, 0);
        changes = fpv_allocation_write(allocation, spans, results, 0);
    } else if (track && !is_idle) {
        FpvMirrored *mirrored = &allocation->mirrored[FPV_MIRROR_BUILD];
        changes = fpv_allocation_write(allocation, track->written,
                                       fpv_mirror_bytes(&app->mirrors[FPV_MIRROR_BUILD], allocation), 0);
        mirrored->stale = (FpvSpan){ 0 };
    }
    allocation->is_computed |= changes;
    if (!track)
        return;
    fpv_use_allocation(app,
                       &(FpvOperation){ launch->ask->timeline, launch->kernel->row,
                                        .callers = launch->ask->callers, .launch = launch->number },
                       allocation, track, changes);
}

static bool writes_mapped_memory(const FpvAppLaunch *launch)
{
    FPV_EACH(const FpvReached, reached, launch->reached)
        if (reached->allocation->mapping && reached->track && reached->track->written->len)
            return true;
    return false;
}

static bool is_chosen(const FpvApp *app, const FpvAppLaunch *launch)
{
    const uint64_t *ends = app->options->launches;
    return launch->kernel->is_selected &&
           (!ends[0] || (launch->number >= ends[0] && launch->number <= ends[1]));
}

static bool carry_out(FpvApp *app, FpvAppLaunch *launch, GError **error)
{
    const FpvAppKernel *kernel = launch->kernel;
    const bool is_wanted = is_chosen(app, launch);
    FpvRepeat *repeat = is_wanted ? fpv_find_repeat(app, launch) : NULL;
    const bool is_idle = repeat && !kernel->prints && fpv_repeat_is_idle(repeat, app);
    const bool needs_mirror = is_wanted || !app->verify.gpu || kernel->prints || kernel->names_functions ||
                              launch->why_not_on_gpu || app->carry || app->summary->courses;
    FpvKernelUse *use = app->run == 0 ? &kernel->row->use : &(FpvKernelUse){ 0 };
    use->launches++;
    use->repeated += repeat != NULL;
    if (is_idle)
        launch->footprint = g_array_ref(repeat->footprint);
    else if (needs_mirror && !fpv_rehearse(app, launch, error))
        return false;
    use->checked += is_wanted && !repeat && app->failure;
    if (app->failure)
        return true;
    fpv_find_portions(launch, app);
    g_autoptr(FpvOutcome) outcome = NULL;
    g_autoptr(GPtrArray) still_unset = g_ptr_array_new();
    if (app->verify.gpu && !is_idle && !run_on_gpu(&outcome, app, launch, error))
        return false;
    if (!outcome && !launch->footprint)
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED, "%s; use --device cpu", launch->why_not_on_gpu);
    if (is_wanted && !repeat && !check(&outcome, still_unset, app, launch, error))
        return false;
    use->checked += is_wanted && !repeat;
    for (unsigned i = 0; i < launch->reached->len; i++) {
        commit(app, launch, i, outcome, is_idle);
        if (i < still_unset->len && still_unset->pdata[i] &&
            !((FpvReached *)launch->reached->pdata[i])->allocation->mapping)
            fpv_spans_add(((FpvReached *)launch->reached->pdata[i])->allocation->unset,
                          still_unset->pdata[i]);
    }
    if (kernel->may_signal_host && writes_mapped_memory(launch))
        fpv_order_inform(app->timelines, launch->ask->timeline, FPV_HOST_TOLD);
    if (is_wanted && !is_idle && !fpv_goes_to_heap(launch))
        fpv_remember_outputs(repeat ? repeat : kernel->latest, app, launch);
    if (launch->footprint && !is_idle && fpv_has_illegal_address(app)) {
        if (!is_wanted)
            fpv_report_mirrored_faults(app, launch);
        app->failure = FPV_STATUS_ILLEGAL_ADDRESS;
    }
    if (kernel->code->is_library && !outcome && !is_idle)
        fpv_strings_add(fpv_summary_run(app->summary, app->run)->doubts,
                        "cuBLAS's own bits are not known, and kernels of ours stand in for it");
    fpv_carry_launch(app->carry, launch);
    record_course(app, launch);
    return true;
}

bool fpv_app_launch(FpvApp *app, const FpvAsk *ask, const uint8_t *parameters, GError **error)
{
    g_auto(FpvAppLaunch) launch = { app->kernels->pdata[ask->launch.kernel], ++app->launch_count, ask,
                                    .parameters = parameters };
    take_request(launch.kernel, ask, parameters);
    if (launch.kernel->uses_heap && !fpv_memory_heap(app->memory))
        return fpv_fail(error, FPV_ERROR_DEVICE, "there is no memory for the heap of %s",
                        launch.kernel->row->name);
    fpv_find_reach(&launch, app);
    XXH3_128bits_update(app->summary->inputs, &(uint64_t){ digest_arguments(&launch, true) },
                        sizeof(uint64_t));
    FpvLaunchCall *call = &app->summary->call;
    *call = (FpvLaunchCall){ app->host, ask->callers, .is_of_library = launch.kernel->code->is_library };
    FPV_EACH(const FpvReached, reached, launch.reached)
        call->freed = reached->allocation->bytes ? call->freed : reached->allocation;
    const bool has_run = carry_out(app, &launch, error);
    *call = (FpvLaunchCall){ 0 };
    if (has_run)
        return true;
    g_prefix_error(error, "launch %" PRIu64 ", of %s: ", launch.number, launch.kernel->row->name);
    return false;
}
