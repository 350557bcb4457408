/* Device memory that is read before anything wrote it. Whole structs are copied with their padding, and tiles
 * with their halos, so it is a fault only if results depend on it. The launch is run again with garbage
 * there, as in tools/memcheck/garbage.h. A byte that then is the garbage each time was only copied, and is
 * unset in its new place. */
#include "app/state.h"

#include "emu/access.h"
#include "tools/slots.h"

static const uint8_t garbage_bytes[] = { 0xff, 0x7b, 0xfa };
enum { TRIALS = G_N_ELEMENTS(garbage_bytes) };

typedef struct {
    FpvApp *app;
    const FpvAppLaunch *launch;
    FpvJob *job;
    GPtrArray *unset_reads; /* for each allocation: spans, or NULL */
} Inquiry;

static void free_spans(void *spans)
{
    if (spans)
        g_array_unref(spans);
}

/* With garbage in one allocation, or with -1 in all. NULL if the run stops. `tool` may be NULL. */
static FpvOutcome *run_on_garbage(const Inquiry *inquiry, int only, uint8_t garbage, const FpvTool *tool)
{
    g_autoptr(FpvJob) job = fpv_job_copy(inquiry->job);
    for (unsigned i = 0; i < job->buffers->len; i++) {
        const GArray *spans = inquiry->unset_reads->pdata[i];
        FpvBuffer *buffer = fpv_job_buffer(job, i);
        FpvArray *spoilt =
            spans && (only < 0 || only == (int)i) ? fpv_array_copy(buffer->initial, NULL) : NULL;
        if (!spoilt)
            continue;
        FPV_EACH_IN(const FpvSpan, span, spans)
            memset((uint8_t *)spoilt->data + span->start, garbage, span->end - span->start);
        fpv_array_unref(buffer->initial);
        buffer->initial = spoilt;
    }
    const FpvVerifyOptions *verify = &inquiry->app->verify;
    const FpvEmuOptions options = {
        verify->threads, .max_instructions = verify->max_instructions, .tools = { tool },
        .one_block_at_a_time = tool || fpv_mirror_has_faults(&inquiry->app->mirrors[FPV_MIRROR_BUILD])
    };
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    return fpv_emulate(recording, &inquiry->launch->kernel->programs[FPV_MIRROR_BUILD], &options, NULL, NULL);
}

/* Whether some byte is neither what it was without garbage nor just the garbage. `copied` gains the latter.
 */
static bool is_computed_from(GArray *copied, const FpvReached *reached, const uint8_t *usual,
                             const uint8_t *const spoilt[TRIALS])
{
    FPV_EACH_IN(const FpvSpan, span, reached->track->written)
        for (size_t at = span->start; at < span->end; at++) {
            unsigned same = 0, copies = 0;
            for (unsigned trial = 0; trial < TRIALS; trial++) {
                same += spoilt[trial][at] == usual[at];
                copies += spoilt[trial][at] == garbage_bytes[trial];
            }
            if (copies == TRIALS)
                fpv_spans_append(copied, at, at + 1);
            else if (same < TRIALS)
                return true;
        }
    return false;
}

/* Whether garbage led the launch to write where it did not. */
static bool has_other_writes(const Inquiry *inquiry, unsigned index, const uint8_t *spoilt)
{
    const FpvReached *reached = inquiry->launch->reached->pdata[index];
    if (reached->allotments) /* whose scratch is in no track */
        return false;
    g_autoptr(GArray) changed = fpv_allocation_differences(reached->allocation, spoilt);
    if (reached->track)
        fpv_spans_remove(changed, reached->track->written);
    if (inquiry->unset_reads->pdata[index])
        fpv_spans_remove(changed, inquiry->unset_reads->pdata[index]);
    return changed->len > 0;
}

/* `still_unset` may be NULL. */
static bool garbage_matters(GPtrArray *still_unset, const Inquiry *inquiry, int only)
{
    g_autoptr(GPtrArray) outcomes = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_outcome_free);
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        FpvOutcome *outcome = run_on_garbage(inquiry, only, garbage_bytes[trial], NULL);
        if (!outcome)
            return true;
        g_ptr_array_add(outcomes, outcome);
    }
    for (unsigned i = 0; i < inquiry->launch->reached->len; i++) {
        const FpvReached *reached = inquiry->launch->reached->pdata[i];
        const uint8_t *spoilt[TRIALS];
        if (!reached->allocation->bytes)
            continue;
        for (unsigned trial = 0; trial < TRIALS; trial++)
            if (has_other_writes(inquiry, i,
                                 spoilt[trial] = fpv_outcome_buffer(outcomes->pdata[trial], i)->data))
                return true;
        g_autoptr(GArray) copied = fpv_spans_new();
        if (reached->track &&
            is_computed_from(copied, reached,
                             fpv_mirror_bytes(&inquiry->app->mirrors[FPV_MIRROR_BUILD], reached->allocation),
                             spoilt))
            return true;
        if (still_unset && copied->len)
            still_unset->pdata[i] = g_steal_pointer(&copied);
    }
    return false;
}

typedef struct {
    int allocation;
    const GArray *spans;
    FpvFault fault; /* its `access_bytes` is 0 until it is found */
} FirstRead;

static void watch(FpvWarp *warp, const FpvStep *step, FpvAccess *access)
{
    FirstRead *first = warp->block->code->tool[FPV_SLOT_EXPERIMENT];
    const bool is_of_interest =
        access->region->allocation == first->allocation && step->instruction->opcode != FPV_OP_ST;
    FPV_EACH_LANE(lane, is_of_interest ? access->lanes : 0) {
        const size_t offset = access->start + access->offset[lane];
        const unsigned index = fpv_spans_find(first->spans, offset);
        if (first->fault.access_bytes || index == first->spans->len ||
            fpv_span_at(first->spans, index)->start >= offset + step->access_bytes)
            continue;
        FpvFaultAccess *read = &first->fault.access;
        *read = (FpvFaultAccess){ fpv_warp_place(warp, step, lane),
                                  .atomic = step->instruction->opcode == FPV_OP_ATOM };
        memcpy(read->block, warp->block->coordinates, sizeof read->block);
        fpv_split_index(read->thread, warp->index * FPV_WARP_SIZE + lane, warp->block->machine->block);
        first->fault.offset_bytes = (int64_t)MAX(offset, fpv_span_at(first->spans, index)->start);
        first->fault.access_bytes = step->access_bytes;
    }
}

static bool bind(void *context, G_GNUC_UNUSED FpvMachine *machine, FpvCode *code,
                 G_GNUC_UNUSED GError **error)
{
    code->tool[FPV_SLOT_EXPERIMENT] = context;
    return true;
}

static void report(const Inquiry *inquiry, unsigned index)
{
    FirstRead first = { (int)index,
                        inquiry->unset_reads->pdata[index],
                        { FPV_FAULT_UNINITIALISED, .space = FPV_SPACE_GLOBAL,
                          .region = fpv_job_buffer(inquiry->job, index)->name, .is_buffer = true } };
    fpv_outcome_free(run_on_garbage(
        inquiry, (int)index, 0, &(FpvTool){ &first, FPV_SLOT_EXPERIMENT, .bind = bind, .access = watch }));
    FpvFinding *finding = fpv_finding_of_fault(FPV_CAUSE_UNINITIALISED, &first.fault);
    g_autofree char *instance = finding->message;
    finding->message = g_strconcat(
        instance,
        ", and the results depend on it. The figures are for zeros there, which a GPU need not give", NULL);
    finding->remedy = g_strdup(
        fpv_job_buffer(inquiry->job, index)->allotments
            ? "Set the memory first: malloc and new do not clear it."
            : "Set the memory first, with cudaMemset, a copy or a kernel: cudaMalloc does not clear it.");
    const FpvAppLaunch *launch = inquiry->launch;
    fpv_summary_add_finding(inquiry->app->summary, finding,
                            (FpvSighting){ launch->kernel->row, launch->number, .run = inquiry->app->run });
}

static bool reads_unset(const FpvReached *reached)
{
    return reached->track && fpv_spans_meet(reached->track->read, reached->allocation->unset) != SIZE_MAX;
}

bool fpv_check_unset(GPtrArray *still_unset, FpvApp *app, const FpvAppLaunch *launch, GError **error)
{
    unsigned count = 0;
    FPV_EACH(const FpvReached, reached, launch->reached)
        count += reads_unset(reached);
    if (!count)
        return true;
    g_autoptr(FpvJob) job = fpv_launch_job(launch, 0, app, error);
    g_autoptr(GPtrArray) unset_reads = g_ptr_array_new_with_free_func(free_spans);
    if (!job)
        return false;
    FPV_EACH(const FpvReached, reached, launch->reached)
        g_ptr_array_add(unset_reads, reads_unset(reached)
                                         ? fpv_spans_common(reached->track->read, reached->allocation->unset)
                                         : NULL);
    const Inquiry inquiry = { app, launch, job, unset_reads };
    g_ptr_array_set_free_func(still_unset, free_spans);
    g_ptr_array_set_size(still_unset, (int)launch->reached->len);
    if (!garbage_matters(still_unset, &inquiry, -1))
        return true;
    g_ptr_array_set_size(still_unset, 0);
    /* If only their sum matters, the last is named. */
    bool has_reported = false;
    for (unsigned i = 0; i < unset_reads->len; i++) {
        if (!unset_reads->pdata[i] ||
            !((--count == 0 && !has_reported) || garbage_matters(NULL, &inquiry, (int)i)))
            continue;
        report(&inquiry, i);
        has_reported = true;
    }
    return true;
}
