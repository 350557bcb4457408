/* Plays a job as a host would. Nothing else knows how steps and swaps work. */
#include "job/job.h"

void fpv_job_record_memory(FpvRecording *recording, const FpvJob *job)
{
    for (unsigned i = 0; i < job->buffers->len; i++)
        fpv_recording_add(recording, &(FpvCall){ FPV_CALL_ALLOCATE, .buffer = fpv_job_buffer(job, i) });
    FPV_EACH(const FpvSymbol, symbol, job->symbols)
        fpv_recording_add(recording,
                          &(FpvCall){ FPV_CALL_WRITE_SYMBOL, .symbol = g_intern_string(symbol->name),
                                      .data = symbol->data });
}

/* A swap moves a view to another allocation, so a device has one of its own for each. */
typedef struct {
    unsigned view, allocation;
} MadeView;

/* Its number on the device, or the next free one. */
static unsigned find_view(const GArray *made, MadeView wanted)
{
    unsigned number = 0;
    while (number < made->len && memcmp(&g_array_index(made, MadeView, number), &wanted, sizeof wanted) != 0)
        number++;
    return number;
}

/* `shown` has the allocation that each name refers to. */
typedef void StepRecorder(FpvRecording *recording, const FpvJob *job, const GArray *shown, GArray *made);

static void record_views(FpvRecording *recording, const FpvJob *job, const GArray *shown, GArray *made)
{
    for (unsigned index = 0; index < job->views->len; index++) {
        FpvView view = g_array_index(job->views, FpvView, index);
        view.start.allocation = g_array_index(shown, unsigned, view.start.allocation);
        const MadeView wanted = { index, view.start.allocation };
        if (find_view(made, wanted) < made->len)
            continue;
        g_array_append_val(made, wanted);
        fpv_recording_add(recording, &(FpvCall){ FPV_CALL_MAKE_VIEW, .view = &view });
    }
}

static void record_step(FpvRecording *recording, const FpvJob *job, const GArray *shown, GArray *made)
{
    for (unsigned kernel = 0; kernel < job->launches->len; kernel++) {
        g_autoptr(FpvLaunch) launch = fpv_launch_copy(fpv_job_launch(job, kernel));
        FPV_EACH_FIELD(field, launch) {
            if (!fpv_field_has_target(field))
                continue;
            field->target_name = g_intern_string(fpv_job_buffer(job, field->target.allocation)->name);
            field->target.allocation = g_array_index(shown, unsigned, field->target.allocation);
            if (field->kind == FPV_FIELD_VIEW)
                field->view = find_view(made, (MadeView){ field->view, field->target.allocation });
        }
        fpv_recording_add(recording, &(FpvCall){ FPV_CALL_LAUNCH, .kernel = kernel, .launch = launch });
    }
    g_autoptr(GArray) kept = g_array_copy((GArray *)shown);
    fpv_recording_add(recording, &(FpvCall){ FPV_CALL_MARK, .shown = kept });
}

/* Returns whether every name is back where it began. */
static bool apply_swaps(GArray *shown, const FpvJob *job)
{
    unsigned *allocations = (unsigned *)(void *)shown->data;
    FPV_EACH_IN(const FpvSwap, swap, job->swaps) {
        const unsigned first = allocations[swap->a];
        allocations[swap->a] = allocations[swap->b];
        allocations[swap->b] = first;
    }
    for (unsigned buffer = 0; buffer < shown->len; buffer++)
        if (allocations[buffer] != buffer)
            return false;
    return true;
}

/* Until the steps end or come round again. Returns how many it went through. */
static unsigned record_round(FpvRecording *recording, const FpvJob *job, StepRecorder *record, GArray *made)
{
    g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(unsigned));
    for (unsigned buffer = 0; buffer < job->buffers->len; buffer++)
        g_array_append_val(shown, buffer);
    unsigned steps = 0;
    do
        record(recording, job, shown, made);
    while (++steps < job->steps && !apply_swaps(shown, job));
    return steps;
}

void fpv_job_record_steps(FpvRecording *recording, const FpvJob *job)
{
    g_autoptr(GArray) made = g_array_new(FALSE, FALSE, sizeof(MadeView));
    record_round(recording, job, record_views, made);
    const unsigned start = recording->calls->len, steps = record_round(recording, job, record_step, made);
    fpv_recording_loop(recording, start, (uint64_t)(job->steps - steps) * (job->launches->len + 1));
}

FpvRecording *fpv_job_record(const FpvJob *job)
{
    FpvRecording *recording = fpv_recording_new();
    fpv_job_record_memory(recording, job);
    fpv_job_record_steps(recording, job);
    return recording;
}

bool fpv_job_is_scratch(const FpvJob *job, unsigned buffer)
{
    FPV_EACH_IN(const FpvSwap, swap, job->swaps)
        if (swap->a == buffer || swap->b == buffer)
            return fpv_job_buffer(job, buffer)->role == FPV_ROLE_IN;
    return false;
}
