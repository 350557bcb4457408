#include "launch/outcome.h"

static void clear_remark(void *remark)
{
    g_free(((FpvRemark *)remark)->text);
}

static GArray *new_remarks(void)
{
    GArray *remarks = g_array_new(FALSE, FALSE, sizeof(FpvRemark));
    g_array_set_clear_func(remarks, clear_remark);
    return remarks;
}

FpvOutcome *fpv_outcome_new(const FpvJob *job)
{
    FpvOutcome *outcome = g_new0(FpvOutcome, 1);
    outcome->buffers = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_array_unref);
    g_ptr_array_set_size(outcome->buffers, (gint)job->buffers->len);
    outcome->bit_exact = true;
    outcome->doubts = new_remarks();
    outcome->warnings = new_remarks();
    return outcome;
}

void fpv_outcome_free(FpvOutcome *outcome)
{
    if (!outcome)
        return;
    g_ptr_array_unref(outcome->buffers);
    g_array_unref(outcome->doubts);
    g_array_unref(outcome->warnings);
    g_free(outcome->overrun);
    g_free(outcome);
}

void fpv_outcome_set_storage(FpvOutcome *outcome, const FpvJob *job, unsigned storage, FpvArray *contents)
{
    unsigned buffer = 0;
    while (fpv_job_storage(job, buffer, job->steps - 1) != storage)
        buffer++;
    FpvArray *previous = g_ptr_array_index(outcome->buffers, buffer);
    g_ptr_array_index(outcome->buffers, buffer) = fpv_array_ref(contents);
    fpv_array_unref(previous);
}

FpvArray *fpv_outcome_buffer(const FpvOutcome *outcome, const FpvJob *job, unsigned buffer)
{
    FpvArray *written = g_ptr_array_index(outcome->buffers, buffer);
    return written ? written : fpv_job_buffer(job, fpv_job_storage(job, buffer, job->steps - 1))->initial;
}

static void add_remark(GArray *remarks, FpvPlace place, const char *text)
{
    for (unsigned i = 0; i < remarks->len; i++) {
        const FpvRemark *known = &g_array_index(remarks, FpvRemark, i);
        if (known->place.file == place.file && known->place.line == place.line &&
            strcmp(known->text, text) == 0)
            return;
    }
    FpvRemark remark = { place, g_strdup(text) };
    g_array_append_val(remarks, remark);
}

void fpv_outcome_add_doubt(FpvOutcome *outcome, FpvPlace place, const char *text)
{
    outcome->bit_exact = false;
    add_remark(outcome->doubts, place, text);
}

void fpv_outcome_drop_doubts(FpvOutcome *outcome, const char *reason)
{
    for (unsigned i = outcome->doubts->len; i-- > 0;) {
        if (g_str_has_suffix(g_array_index(outcome->doubts, FpvRemark, i).text, reason))
            outcome->bit_exact = g_array_remove_index(outcome->doubts, i)->len == 0;
    }
}

void fpv_outcome_add_warning(FpvOutcome *outcome, FpvPlace place, const char *text)
{
    add_remark(outcome->warnings, place, text);
}
