#include "device/outcome.h"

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

FpvOutcome *fpv_outcome_new(void)
{
    FpvOutcome *outcome = g_new0(FpvOutcome, 1);
    outcome->buffers = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_array_unref);
    outcome->doubts = new_remarks();
    outcome->warnings = new_remarks();
    return outcome;
}

void fpv_outcome_free(FpvOutcome *outcome)
{
    if (!outcome)
        return;
    g_clear_pointer(&outcome->buffers, g_ptr_array_unref);
    g_array_unref(outcome->doubts);
    g_array_unref(outcome->warnings);
    g_free(outcome->overrun);
    g_free(outcome);
}

void fpv_remarks_add(GArray *remarks, FpvPlace place, const char *text, FpvTopic topic)
{
    FPV_EACH_IN(const FpvRemark, known, remarks)
        if (fpv_same_place(known->place, place) && strcmp(known->text, text) == 0)
            return;
    FpvRemark remark = { place, g_strdup(text), topic };
    g_array_append_val(remarks, remark);
}

void fpv_remarks_drop(GArray *remarks, FpvTopic topic)
{
    for (unsigned i = remarks->len; i-- > 0;)
        if (g_array_index(remarks, FpvRemark, i).topic == topic)
            g_array_remove_index(remarks, i);
}

void fpv_remarks_merge(GArray *remarks, const GArray *others)
{
    FPV_EACH_IN(const FpvRemark, remark, others)
        fpv_remarks_add(remarks, remark->place, remark->text, remark->topic);
}
