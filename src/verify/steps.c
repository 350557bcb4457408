#include "verify/steps.h"

#include "verify/stages.h"

enum {
    MOST_CHECKPOINTS = 24,
    LEAST_BUDGET_BYTES = 24 << 20,
    BUDGET_BYTES_PER_ELEMENT = 20,
    EXACT_BYTES_PER_ELEMENT = 2 * sizeof(double) + 1,
};

/* One buffer of one run after one step. */
typedef struct {
    FpvArray *computed; /* while it waits for the exact values */
    FpvStepError error; /* its step is 0 until it is measured */
} Cell;

typedef struct {
    unsigned step;
    FpvExact **exact; /* for each buffer, while the builds are still to come */
    Cell *cells;      /* [run * buffer_count + buffer] */
} Checkpoint;

struct FpvStepTrack {
    const FpvVerification *verification;
    unsigned buffer_count, run_count, checkpoint_count;
    Checkpoint checkpoints[MOST_CHECKPOINTS];
};

static bool is_tracked(const FpvVerification *verification, unsigned buffer)
{
    const FpvBuffer *candidate = fpv_job_buffer(verification->job, buffer);
    return candidate->role != FPV_ROLE_IN && fpv_types[candidate->initial->type].is_float &&
           (!verification->builtin || buffer == verification->builtin->outputs[0]);
}

static unsigned affordable_checkpoints(const FpvVerification *verification)
{
    size_t elements = 0, bytes = 0;
    for (unsigned buffer = 0; buffer < verification->job->buffers->len; buffer++) {
        if (!is_tracked(verification, buffer))
            continue;
        const FpvArray *array = fpv_job_buffer(verification->job, buffer)->initial;
        elements += array->count;
        bytes += verification->builtin ? verification->runs->len * fpv_array_size_bytes(array)
                                       : EXACT_BYTES_PER_ELEMENT * array->count;
    }
    const size_t budget = MAX(LEAST_BUDGET_BYTES, BUDGET_BYTES_PER_ELEMENT * elements);
    return bytes ? MIN(MOST_CHECKPOINTS, budget / bytes) : 0;
}

FpvStepTrack *fpv_step_track_new(const FpvVerification *verification)
{
    FpvStepTrack *track = g_new0(FpvStepTrack, 1);
    const uint64_t last_step = verification->job->steps - 1;
    track->verification = verification;
    track->buffer_count = verification->job->buffers->len;
    track->run_count = verification->runs->len;
    track->checkpoint_count = MIN(last_step, affordable_checkpoints(verification));
    for (unsigned i = 0; i < track->checkpoint_count; i++)
        track->checkpoints[i] = (Checkpoint){ .step = i * last_step / track->checkpoint_count,
                                              .exact = g_new0(FpvExact *, track->buffer_count),
                                              .cells = g_new0(Cell, track->run_count * track->buffer_count) };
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

static const Checkpoint *find_checkpoint(const FpvStepTrack *track, unsigned step)
{
    for (unsigned i = 0; i < track->checkpoint_count; i++)
        if (track->checkpoints[i].step == step)
            return &track->checkpoints[i];
    return NULL;
}

bool fpv_step_track_wants(const FpvStepTrack *track, unsigned step)
{
    return find_checkpoint(track, step) != NULL;
}

bool fpv_step_track_is_empty(const FpvStepTrack *track)
{
    return track->checkpoint_count == 0;
}

static FpvStepError step_error(unsigned steps_done, const FpvStats *stats)
{
    return (FpvStepError){ steps_done, stats->max_ulp, stats->mean_ulp, stats->max_scaled_ulp };
}

static void measure_cell(Cell *cell, const FpvStepTrack *track, unsigned step, const FpvArray *computed,
                         const FpvExact *exact)
{
    g_autoptr(FpvStats) stats = fpv_measure(computed, exact, NULL, track->verification->options->threads);
    if (stats->measured)
        cell->error = step_error(step + 1, stats);
}

/* NULL without the memory, and then the step is left out. */
static FpvExact *copy_exact(const FpvExact *exact)
{
    FpvExact *copy = fpv_exact_new(exact->type, exact->count, NULL);
    for (size_t i = 0; copy && i < exact->count; i++) {
        if (exact->state[i] == FPV_EXACT_PROVEN)
            fpv_exact_set(copy, i, fpv_exact_get(exact, i));
        copy->state[i] = exact->state[i];
    }
    return copy;
}

void fpv_step_track_add_exact(FpvStepTrack *track, unsigned step, const FpvExact *const *buffers)
{
    const Checkpoint *checkpoint = find_checkpoint(track, step);
    for (unsigned buffer = 0; checkpoint && buffer < track->buffer_count; buffer++) {
        if (!buffers[buffer] || !is_tracked(track->verification, buffer))
            continue;
        if (!track->verification->builtin) {
            g_clear_pointer(&checkpoint->exact[buffer], fpv_exact_free);
            checkpoint->exact[buffer] = copy_exact(buffers[buffer]);
        }
        for (unsigned run = 0; run < track->run_count; run++) {
            Cell *cell = &checkpoint->cells[run * track->buffer_count + buffer];
            g_autoptr(FpvArray) computed = g_steal_pointer(&cell->computed);
            if (computed)
                measure_cell(cell, track, step, computed, buffers[buffer]);
        }
    }
}

void fpv_step_track_add_computed(FpvStepTrack *track, unsigned run_index, unsigned step,
                                 const FpvArray *const *buffers)
{
    const Checkpoint *checkpoint = find_checkpoint(track, step);
    for (unsigned buffer = 0; checkpoint && buffer < track->buffer_count; buffer++) {
        Cell *cell = &checkpoint->cells[run_index * track->buffer_count + buffer];
        if (checkpoint->exact[buffer]) {
            measure_cell(cell, track, step, buffers[buffer], checkpoint->exact[buffer]);
        } else if (track->verification->builtin && is_tracked(track->verification, buffer)) {
            fpv_array_unref(cell->computed);
            cell->computed = fpv_array_copy(buffers[buffer], NULL);
        }
    }
}

static void report_output(FpvOutputResult *output, const FpvStepTrack *track, unsigned cell)
{
    for (unsigned i = 0; i < track->checkpoint_count; i++)
        if (track->checkpoints[i].cells[cell].error.step)
            *fpv_output_add_step(output) = track->checkpoints[i].cells[cell].error;
    if (output->steps->len && output->stats.measured)
        *fpv_output_add_step(output) = step_error(track->verification->job->steps, &output->stats);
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
