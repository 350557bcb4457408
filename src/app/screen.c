/* Most launches have no fault and no NaN, and the fast tier proves every element. All that the pipeline would
 * do for them is one exact run, and one run of the build in each order that matters, which the mirrors do
 * without binding any code. */
#include "app/screen.h"

#include "base/clock.h"
#include "verify/given.h"

static void clear_reading(void *element)
{
    FpvReading *reading = element;
    g_clear_pointer(&reading->exact, fpv_exact_free);
    g_clear_pointer(&reading->computed, fpv_array_unref);
}

/* NULL for want of memory. The next launch mostly wants the same, and fresh pages cost as much as measuring
 * them. */
static const FpvReading *room_for(FpvMirror *mirror, unsigned index, const FpvPortion *portion)
{
    if (!mirror->readings) {
        mirror->readings = g_array_new(false, true, sizeof(FpvReading));
        g_array_set_clear_func(mirror->readings, clear_reading);
    }
    g_array_set_size(mirror->readings, MAX(mirror->readings->len, index + 1));
    FpvReading *reading = &g_array_index(mirror->readings, FpvReading, index);
    const FpvExact *old = reading->exact;
    const size_t count = fpv_portion_count(portion);
    if (!old || old->type != portion->type || old->count != count || old->scale || old->ties) {
        clear_reading(reading);
        reading->computed = fpv_array_new(portion->type, 1, &count, NULL);
        reading->exact = reading->computed ? fpv_exact_new(portion->type, count, NULL) : NULL;
    }
    reading->band = (FpvNoiseBand){ 0 };
    return reading->exact ? reading : NULL;
}

/* Whether the exact run left these bytes plain, and as they were. */
static bool leaves_unchanged(const FpvMirror *mirror, const FpvAllocation *allocation, GArray *spans)
{
    const FpvPortion bytes = { NULL, FPV_U8, spans };
    g_autoptr(FpvExact) exact = fpv_exact_new(FPV_U8, fpv_portion_count(&bytes), NULL);
    g_autoptr(FpvArray) old = exact ? fpv_array_new_like(FPV_U8, exact->integers, NULL) : NULL;
    if (!old)
        return false;
    fpv_reals_read_spans(exact, mirror->reals, allocation->mirrored[FPV_MIRROR_EXACT].number, spans);
    fpv_gather(old, &bytes, allocation->bytes);
    return fpv_exact_count_state(exact, FPV_EXACT_PROVEN) == exact->count &&
           memcmp(old->data, exact->integers->data, old->count) == 0;
}

/* A build may leave out a store of what is there already. */
static bool writes_the_same(const FpvMirror *mirror, const FpvApp *app, const FpvAppLaunch *launch)
{
    const GArray *footprint = fpv_tracker_footprint(mirror->tracker);
    if (!fpv_footprint_covers_writes(footprint, launch->footprint))
        return false;
    FPV_EACH_IN(const FpvTrack, exact, footprint) {
        const FpvTrack *built = fpv_footprint_find(launch->footprint, exact->address);
        if (!exact->written->len || (built && fpv_spans_cover(built->written, exact->written)))
            continue;
        g_autoptr(GArray) more = g_array_copy(exact->written);
        if (built)
            fpv_spans_remove(more, built->written);
        if (!leaves_unchanged(mirror, fpv_memory_near(app->memory, exact->address), more))
            return false;
    }
    return true;
}

/* With every element proven, none depends on an unset local variable, which unoptimised code often copies. */
static bool has_exact_faults(const FpvMirror *mirror)
{
    FPV_EACH_IN(const FpvFault, fault, fpv_checker_faults(mirror->checker))
        if (fault->kind != FPV_FAULT_UNINITIALISED || fault->space != FPV_SPACE_LOCAL)
            return true;
    return fpv_checker_lane_faults(mirror->checker)->len > 0;
}

static bool read_proven(FpvMirror *mirror, const FpvAppLaunch *launch)
{
    unsigned index = 0;
    FPV_EACH(const FpvReached, reached, launch->reached)
        FPV_EACH_IN(const FpvPortion, portion, reached->portions) {
            const FpvReading *reading = room_for(mirror, index++, portion);
            if (!reading)
                return false;
            FpvExact *exact = reading->exact;
            memset(exact->state, FPV_EXACT_SKIPPED, exact->count);
            fpv_reals_read_spans(exact, mirror->reals, reached->allocation->mirrored[FPV_MIRROR_EXACT].number,
                                 portion->spans);
            if (fpv_exact_count_state(exact, FPV_EXACT_PROVEN) < exact->count)
                return false;
        }
    return true;
}

static bool run_exactly(FpvApp *app, const FpvAppLaunch *launch)
{
    FpvMirror *mirror = &app->mirrors[FPV_MIRROR_EXACT];
    if (!fpv_mirror_run(mirror, app, launch, NULL) || fpv_reals_has_stray_marks(mirror->reals)) {
        fpv_mirror_close(mirror, app);
        return false;
    }
    return !has_exact_faults(mirror) && writes_the_same(mirror, app, launch) && read_proven(mirror, launch);
}

static void measure(FpvApp *app, FpvAppLaunch *launch, const FpvPortion *portion, const FpvReading *reading)
{
    FpvOutputSum *sum = fpv_measure_portion(app, launch, portion, reading->computed, reading->exact);
    if (!fpv_noise_is_seen(&reading->band))
        return;
    g_autoptr(FpvStats) first =
        fpv_measure_within(reading->computed, reading->exact, &app->verify.limits, app->verify.threads);
    FpvNoise noise = { 0 };
    FpvWorstOrder worst;
    fpv_noise_describe(&noise, &worst, reading->band, first);
    fpv_add_other_orders(launch, sum, noise, &worst);
}

bool fpv_screen_launch(FpvApp *app, FpvAppLaunch *launch)
{
    const FpvMirror *built = &app->mirrors[FPV_MIRROR_BUILD];
    FpvAppKernel *kernel = launch->kernel;
    if (kernel->needs_pipeline || fpv_goes_to_heap(launch) || app->verify.truth.method == FPV_TRUTH_MPFR ||
        fpv_mirror_has_faults(built))
        return false;
    const gint64 start = g_get_monotonic_time();
    bool is_usual = run_exactly(app, launch);
    /* What the order does to one launch, it will mostly do to the next. */
    if (is_usual && kernel->meets_in_memory && !fpv_screen_other_orders(app, launch))
        is_usual = false, kernel->needs_pipeline = true;
    app->summary->result->seconds.reference += fpv_seconds_since(start);
    unsigned index = 0;
    FPV_EACH(const FpvReached, reached, launch->reached)
        for (unsigned i = 0; is_usual && i < reached->portions->len; i++) {
            const FpvPortion *portion = &g_array_index(reached->portions, FpvPortion, i);
            const FpvReading *reading =
                &g_array_index(app->mirrors[FPV_MIRROR_EXACT].readings, FpvReading, index++);
            fpv_gather(reading->computed, portion, fpv_mirror_bytes(built, reached->allocation));
            measure(app, launch, portion, reading);
        }
    return is_usual;
}
