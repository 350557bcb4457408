/* The screen, for a launch whose threads can meet in memory. Mostly another order of threads changes nothing,
 * or only how a sum rounds. Whatever else it does is for verify/other_orders.c to look into. */
#include "app/screen.h"

#include "emu/journal.h"

static bool lacks_fence(const FpvMirror *mirror)
{
    g_autoptr(FpvOutcome) outcome = fpv_outcome_new();
    fpv_journal_publish(((const FpvMachine *)mirror->device)->journal, outcome);
    FPV_EACH_IN(const FpvRemark, warning, outcome->warnings)
        if (warning->topic == FPV_TOPIC_NO_FENCE)
            return true;
    return false;
}

static bool may_hold_locks(const FpvMirror *exact, const FpvAppLaunch *launch)
{
    FPV_EACH(const FpvReached, reached, launch->reached)
        FPV_EACH_IN(const FpvPortion, portion, reached->portions)
            if (!fpv_types[portion->type].is_float &&
                fpv_checker_use(exact->checker, reached->allocation->mirrored[FPV_MIRROR_EXACT].number)
                    .is_lock)
                return true;
    return false;
}

static bool has_same_results(const FpvApp *app, const FpvReached *reached)
{
    if (!reached->track)
        return true;
    const uint8_t *first = fpv_mirror_bytes(&app->mirrors[FPV_MIRROR_BUILD], reached->allocation),
                  *other = fpv_mirror_bytes(&app->mirrors[FPV_MIRROR_REORDERED], reached->allocation);
    FPV_EACH_IN(const FpvSpan, span, reached->track->written)
        if (memcmp(first + span->start, other + span->start, span->end - span->start) != 0)
            return false;
    return true;
}

/* The pipeline measures other orders by whole buffers, which is the same only for a portion that is alone. */
static bool add_noise(FpvApp *app, const FpvAppLaunch *launch, bool may_round)
{
    unsigned index = 0;
    FPV_EACH(const FpvReached, reached, launch->reached) {
        index += reached->portions->len;
        if (has_same_results(app, reached))
            continue;
        if (!may_round || reached->portions->len != 1 || reached->unjudged ||
            !fpv_types[reached->type].is_float)
            return false;
        FpvReading *reading = &g_array_index(app->mirrors[FPV_MIRROR_EXACT].readings, FpvReading, index - 1);
        fpv_gather(reading->computed, &g_array_index(reached->portions, FpvPortion, 0),
                   fpv_mirror_bytes(&app->mirrors[FPV_MIRROR_REORDERED], reached->allocation));
        fpv_noise_add(&reading->band, reading->computed, reading->exact, &app->verify);
    }
    return true;
}

static bool runs_alike(FpvApp *app, const FpvAppLaunch *launch, FpvSchedule schedule)
{
    FpvMirror *mirror = &app->mirrors[FPV_MIRROR_REORDERED];
    mirror->schedule = schedule;
    if (!fpv_mirror_run(mirror, app, launch, NULL)) {
        fpv_mirror_close(mirror, app);
        return false;
    }
    const GArray *footprint = fpv_tracker_footprint(mirror->tracker);
    return !fpv_mirror_has_faults(mirror) && fpv_footprint_covers_writes(footprint, launch->footprint) &&
           fpv_footprint_covers_writes(launch->footprint, footprint);
}

bool fpv_screen_other_orders(FpvApp *app, const FpvAppLaunch *launch)
{
    const FpvMirror *exact = &app->mirrors[FPV_MIRROR_EXACT];
    const FpvProgram *program = launch->kernel->programs[FPV_MIRROR_EXACT];
    const bool rounds = fpv_program_has(program, fpv_is_rounding_atomic);
    const bool has_tickets = launch->kernel->draws_tickets && fpv_checker_draws(exact->checker).contended;
    if ((rounds && app->verify.gpu) || may_hold_locks(exact, launch) || lacks_fence(exact) ||
        lacks_fence(&app->mirrors[FPV_MIRROR_BUILD]))
        return false;
    for (FpvSchedule schedule = FPV_SCHEDULE_FORWARD + 1; schedule < (FpvSchedule)FPV_NOISE_RUNS; schedule++)
        if ((rounds || has_tickets || fpv_schedule_matters(schedule, program)) &&
            !(runs_alike(app, launch, schedule) && add_noise(app, launch, rounds && !has_tickets)))
            return false;
    app->summary->result->holds_for_one_order |= has_tickets;
    return true;
}
