/* Elements of out: buffers that a build leaves alone. The exact run takes branches of its own, so it speaks
 * only for a build that could not be emulated. */
#include "verify/stages.h"

static FpvUnwritten count_unwritten(const FpvJob *job, const FpvChecker *checker, unsigned allocation)
{
    const FpvBuffer *buffer = fpv_job_buffer(job, allocation);
    const uint8_t *written = fpv_checker_written(checker, allocation);
    FpvUnwritten unwritten = { 0 };
    for (size_t i = buffer->role == FPV_ROLE_OUT ? buffer->initial->count : 0; i-- > 0;)
        if (!written || !written[i])
            unwritten = (FpvUnwritten){ unwritten.count + 1, i };
    return unwritten;
}

FpvUnwritten *fpv_find_unwritten(const FpvJob *job, const FpvChecker *checker)
{
    FpvUnwritten *found = g_new(FpvUnwritten, job->buffers->len);
    for (unsigned allocation = 0; allocation < job->buffers->len; allocation++)
        found[allocation] = count_unwritten(job, checker, allocation);
    return found;
}

static char *index_text(const FpvArray *array, size_t index)
{
    if (array->rank != 2)
        return g_strdup_printf("%zu", index);
    return g_strdup_printf("(%zu, %zu)", index / array->shape[1], index % array->shape[1]);
}

static void report_allocation(FpvVerification *verification, unsigned allocation)
{
    g_autoptr(GString) builds = g_string_new(NULL);
    unsigned build_count = 0;
    FpvUnwritten most = { 0 };
    FPV_EACH(const FpvBuildRun, run, verification->runs) {
        const FpvUnwritten unwritten =
            run->unwritten ? run->unwritten[allocation]
                           : count_unwritten(verification->job, verification->checker, allocation);
        if (unwritten.count)
            g_string_append_printf(builds, "%s%s", build_count++ ? ", " : "", run->name);
        most = unwritten.count > most.count ? unwritten : most;
    }
    if (!most.count)
        return;
    const FpvBuffer *buffer = fpv_job_buffer(verification->job, allocation);
    const bool is_by_rounding = !count_unwritten(verification->job, verification->checker, allocation).count;
    g_autofree char *place = index_text(buffer->initial, most.first);
    FpvFinding *finding = fpv_result_add_finding(verification->result, FPV_CAUSE_UNWRITTEN);
    finding->message = fpv_mention_parameter(
        g_strdup_printf("%zu of the %zu elements of output %s are never written; the first is %s.",
                        most.count, buffer->initial->count, buffer->name, place),
        verification, buffer->name);
    finding->build = build_count < verification->runs->len ? g_strdup(builds->str) : NULL;
    finding->has_affected = true;
    finding->affected = most.count;
    finding->remedy = g_strdup(
        is_by_rounding
            ? "Write the element on every path: the exact run does, but rounding leads round the store."
            : "Round the grid up to cover the output, or pass it as inout: if some of it is "
              "meant to stay as it was.");
}

/* A work array need not be written all over. To read what is not is a fault of its own. */
static bool holds_wanted_output(const FpvVerification *verification, unsigned allocation)
{
    const FpvBuildRun *run = verification->runs->pdata[0];
    const FpvCall *last = fpv_recording_last_mark(run->recording);
    for (unsigned buffer = 0; buffer < verification->job->buffers->len; buffer++)
        if (fpv_buffer_is_wanted(verification, buffer) &&
            (buffer == allocation || fpv_mark_shows(last, buffer) == allocation))
            return true;
    return false;
}

void fpv_report_unwritten(FpvVerification *verification)
{
    for (unsigned allocation = 0; !verification->blocks && allocation < verification->job->buffers->len;
         allocation++)
        if (holds_wanted_output(verification, allocation))
            report_allocation(verification, allocation);
}
