/* How error grows over the steps of a job.
 *
 * The builds and the exact result are computed one after the other. Whichever comes first leaves copies of
 * some steps here, as many as a share of memory holds, and the other is measured against them. */
#include "result/schema.h"
#include "verify/stages.h"

enum {
    MOST_CHECKPOINTS = 24,
    LEAST_SHARED_ELEMENTS = 1 << 18,
    LEAST_BUDGET_BYTES = 24 << 20,
    BUDGET_BYTES_PER_ELEMENT = 20,
    EXACT_BYTES_PER_ELEMENT = 2 * sizeof(double) + 1,
};

/* One buffer of one run after one step. */
typedef struct {
    FpvArray *computed; /* while it waits for the exact values */
    FpvStepError error; /* its step is 0 until it is measured */
} StepOutput;

typedef struct {
    unsigned step;
    FpvExact **exact;  /* for each buffer, while the builds are still to come */
    StepOutput *cells; /* [run * buffer_count + buffer] */
} Checkpoint;

struct FpvStepTrack {
    const FpvVerification *verification;
    unsigned buffer_count, run_count, step_count, checkpoint_count;
    unsigned followed_run;
    Checkpoint checkpoints[MOST_CHECKPOINTS];
};

static bool builds_go_first(const FpvVerification *verification)
{
    return !verification->task.reference.runs_code;
}

static bool is_tracked(const FpvVerification *verification, unsigned buffer)
{
    const FpvBuffer *candidate = fpv_job_buffer(verification->job, buffer);
    return candidate->role != FPV_ROLE_IN && fpv_types[candidate->initial->type].is_float &&
           fpv_buffer_is_wanted(verification, buffer);
}

static unsigned affordable_checkpoints(const FpvVerification *verification)
{
    size_t elements = 0, bytes = 0;
    for (unsigned buffer = 0; buffer < verification->job->buffers->len; buffer++) {
        if (!is_tracked(verification, buffer))
            continue;
        const FpvArray *array = fpv_job_buffer(verification->job, buffer)->initial;
        elements += array->count;
        bytes += builds_go_first(verification) ? verification->runs->len * fpv_array_size_bytes(array)
                                               : EXACT_BYTES_PER_ELEMENT * array->count;
    }
    const size_t budget = MAX(LEAST_BUDGET_BYTES, BUDGET_BYTES_PER_ELEMENT * elements);
    return bytes ? MIN(MOST_CHECKPOINTS, budget / bytes) : 0;
}

FpvStepTrack *fpv_step_track_new(const FpvVerification *verification)
{
    FpvStepTrack *track = g_new0(FpvStepTrack, 1);
    track->step_count = (unsigned)((const FpvBuildRun *)verification->runs->pdata[0])->recording->mark_count;
    const uint64_t last_step = track->step_count - 1;
    track->verification = verification;
    track->buffer_count = verification->job->buffers->len;
    track->run_count = verification->runs->len;
    track->checkpoint_count = MIN(last_step, affordable_checkpoints(verification));
    for (unsigned i = 0; i < track->checkpoint_count; i++)
        track->checkpoints[i] =
            (Checkpoint){ .step = i * last_step / track->checkpoint_count,
                          .exact = g_new0(FpvExact *, track->buffer_count),
                          .cells = g_new0(StepOutput, track->run_count * track->buffer_count) };
    return track;
}

void fpv_step_track_free(FpvStepTrack *track)
{
    for (unsigned i = 0; i < track->checkpoint_count; i++) {
        Checkpoint *checkpoint = &track->checkpoints[i];
        for (unsigned buffer = 0; buffer < track->buffer_count; buffer++)
            g_clear_pointer(&checkpoint->exact[buffer], fpv_exact_free);
        for (unsigned cell = 0; cell < track->run_count * track->buffer_count; cell++)
            fpv_array_unref(checkpoint->cells[cell].computed);
        g_free(checkpoint->exact);
        g_free(checkpoint->cells);
    }
    g_free(track);
}

static const Checkpoint *find_checkpoint(const FpvStepTrack *track, uint64_t step)
{
    for (unsigned i = 0; i < track->checkpoint_count; i++)
        if (track->checkpoints[i].step == step)
            return &track->checkpoints[i];
    return NULL;
}

static FpvStepError step_error(unsigned steps_done, const FpvStats *stats)
{
    return (FpvStepError){ steps_done, stats->max_ulp, stats->mean_ulp, stats->max_scaled_ulp,
                           stats->max_absolute };
}

static void measure_cell(StepOutput *cell, const FpvStepTrack *track, unsigned step, const FpvArray *computed,
                         const FpvExact *exact)
{
    /* OpenMP's threads spin on beside those of the next launches, which costs more than a small array gains.
     */
    const unsigned threads = exact->count < LEAST_SHARED_ELEMENTS ? 1 : track->verification->options->threads;
    g_autoptr(FpvStats) stats = fpv_measure_briefly(computed, exact, threads);
    if (stats->measured)
        cell->error = step_error(step + 1, stats);
}

static bool wants_exact(void *track, uint64_t step)
{
    return find_checkpoint(track, step) != NULL;
}

static void add_exact(void *context, uint64_t step, FpvExact **buffers)
{
    const FpvStepTrack *track = context;
    const gint64 start = g_get_monotonic_time();
    const Checkpoint *checkpoint = find_checkpoint(track, step);
    for (unsigned buffer = 0; buffer < track->buffer_count; buffer++) {
        if (!buffers[buffer] || !is_tracked(track->verification, buffer))
            continue;
        if (!builds_go_first(track->verification)) {
            fpv_exact_free(checkpoint->exact[buffer]);
            checkpoint->exact[buffer] = g_steal_pointer(&buffers[buffer]);
            continue;
        }
        for (unsigned run = 0; run < track->run_count; run++) {
            StepOutput *cell = &checkpoint->cells[run * track->buffer_count + buffer];
            g_autoptr(FpvArray) computed = g_steal_pointer(&cell->computed);
            if (computed)
                measure_cell(cell, track, checkpoint->step, computed, buffers[buffer]);
        }
    }
    track->verification->result->seconds.reference -=
        fpv_seconds_since(start); /* measuring is not its work */
}

FpvMarkListener fpv_step_track_listener(FpvStepTrack *track)
{
    return (FpvMarkListener){ wants_exact, add_exact, track };
}

static bool add_computed(void *context, FpvDevice *device, uint64_t step, const FpvCall *mark, GError **error)
{
    const FpvStepTrack *track = context;
    const Checkpoint *checkpoint = find_checkpoint(track, step);
    for (unsigned buffer = 0; checkpoint && buffer < track->buffer_count; buffer++) {
        const bool waits = builds_go_first(track->verification) && is_tracked(track->verification, buffer);
        if (!waits && !checkpoint->exact[buffer])
            continue;
        g_autoptr(FpvArray) computed = fpv_device_contents(device, fpv_mark_shows(mark, buffer), error);
        StepOutput *cell = &checkpoint->cells[track->followed_run * track->buffer_count + buffer];
        if (!computed)
            return false;
        if (waits)
            cell->computed = fpv_array_copy(computed, NULL);
        else
            measure_cell(cell, track, checkpoint->step, computed, checkpoint->exact[buffer]);
    }
    return true;
}

FpvReplayOptions fpv_step_track_follow(FpvStepTrack *track, unsigned run_index)
{
    track->followed_run = run_index;
    return (FpvReplayOptions){ .at_mark = add_computed, .context = track };
}

static void report_output(FpvOutputResult *output, const FpvStepTrack *track, unsigned cell)
{
    for (unsigned i = 0; i < track->checkpoint_count; i++)
        if (track->checkpoints[i].cells[cell].error.step)
            *(FpvStepError *)fpv_record_append(output->steps, &fpv_step_schema) =
                track->checkpoints[i].cells[cell].error;
    if (output->steps->len && output->stats.measured)
        *(FpvStepError *)fpv_record_append(output->steps, &fpv_step_schema) =
            step_error(track->step_count, &output->stats);
}

void fpv_step_track_report(const FpvStepTrack *track)
{
    const FpvVerification *verification = track->verification;
    for (unsigned run = 0; run < track->run_count; run++) {
        const FpvRunResult *result = g_ptr_array_index(verification->result->runs, run);
        for (unsigned i = 0; i < result->outputs->len; i++)
            report_output(g_ptr_array_index(result->outputs, i), track,
                          run * track->buffer_count + fpv_verification_output(verification, i));
    }
}
