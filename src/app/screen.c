/* Most launches have no fault, no atomics and no NaN, and the fast tier proves every element. All that the
 * pipeline would do for them is one exact run and one run of the build, which the mirrors do without binding
 * any code. */
#include "app/state.h"

#include "base/clock.h"

typedef struct {
    const FpvPortion *portion;
    FpvExact *exact;
} Reading;

static void clear_reading(void *reading)
{
    fpv_exact_free(((Reading *)reading)->exact);
}

static bool writes_the_same(const GArray *footprint, const GArray *other)
{
    FPV_EACH_IN(const FpvTrack, track, footprint) {
        const FpvTrack *twin = fpv_footprint_find(other, track->address);
        if (track->written->len && !(twin && fpv_spans_equal(track->written, twin->written)))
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

static bool read_proven(GArray *readings, const FpvMirror *mirror, const FpvAppLaunch *launch)
{
    FPV_EACH(const FpvReached, reached, launch->reached)
        FPV_EACH_IN(const FpvPortion, portion, reached->portions) {
            FpvExact *exact = fpv_exact_new(
                portion->type, fpv_spans_bytes(portion->spans) / fpv_types[portion->type].size_bytes, NULL);
            if (!exact)
                return false;
            g_array_append_vals(readings, &(Reading){ portion, exact }, 1);
            fpv_reals_read_spans(exact, mirror->reals, reached->allocation->mirrored[FPV_MIRROR_EXACT].number,
                                 portion->spans);
            if (fpv_exact_count_state(exact, FPV_EXACT_PROVEN) < exact->count)
                return false;
        }
    return true;
}

static bool run_exactly(GArray *readings, FpvApp *app, const FpvAppLaunch *launch)
{
    FpvMirror *mirror = &app->mirrors[FPV_MIRROR_EXACT];
    if (!fpv_mirror_run(mirror, app, launch, NULL) || fpv_reals_has_stray_marks(mirror->reals)) {
        fpv_mirror_close(mirror, app);
        return false;
    }
    const GArray *footprint = fpv_tracker_footprint(mirror->tracker);
    return !has_exact_faults(mirror) && writes_the_same(footprint, launch->footprint) &&
           writes_the_same(launch->footprint, footprint) && read_proven(readings, mirror, launch);
}

bool fpv_screen_launch(bool *is_done, FpvApp *app, FpvAppLaunch *launch, GError **error)
{
    const FpvMirror *built = &app->mirrors[FPV_MIRROR_BUILD];
    g_autoptr(GArray) readings = g_array_new(false, false, sizeof(Reading));
    g_array_set_clear_func(readings, clear_reading);
    const gint64 start = g_get_monotonic_time();
    *is_done = !launch->kernel->needs_pipeline && app->verify.truth.method != FPV_TRUTH_MPFR &&
               !fpv_mirror_has_faults(built) && run_exactly(readings, app, launch);
    app->summary->result->seconds.reference += fpv_seconds_since(start);
    const Reading *reading = (const void *)readings->data;
    FPV_EACH(const FpvReached, reached, launch->reached)
        for (unsigned i = 0; *is_done && i < reached->portions->len; i++, reading++) {
            g_autoptr(FpvArray) computed =
                fpv_gather(reading->portion, fpv_mirror_bytes(built, reached->allocation), error);
            if (!computed)
                return false;
            fpv_measure_portion(app, launch, reading->portion, computed, reading->exact);
        }
    return true;
}
