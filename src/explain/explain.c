#include "explain/explain.h"

#include "base/clock.h"
#include "explain/rules.h"

/* Whether another build is about as wrong in the same elements, allowing for the luck of rounding. */
static bool is_alike(const FpvCriterion *criterion, const FpvSubject *subject, const FpvSubject *other)
{
    const double usual_luck_bits = 3, utmost_luck_bits = 20;
    double total_bits = 0;
    FPV_EACH_IN(FpvElement, element, subject->wrong) {
        const double bits = fpv_bits_gained(criterion, element->buffer, element->miss,
                                            fpv_element_miss(criterion, other->outcome, element));
        if (bits > utmost_luck_bits)
            return false;
        total_bits += bits;
    }
    return total_bits <= usual_luck_bits * subject->wrong->len;
}

static bool needs_trace(const FpvInquiry *inquiry, const FpvSubject *subject)
{
    const FpvCriterion *criterion = &inquiry->criterion;
    const bool has_large_error = fpv_has_large_error(criterion, subject->wrong);
    FPV_EACH(const FpvSubject, other, inquiry->subjects)
        if (other->is_traced && other->run->job == subject->run->job && is_alike(criterion, subject, other) &&
            (inquiry->result->findings->len > 0 || !has_large_error))
            return false;
    return subject->wrong->len > 0;
}

/* Causes are looked for in the emulator's first order. A GPU, or another order of atomics, may be wrong where
 * that is right. */
static void count_untraced_errors(FpvInquiry *inquiry)
{
    FpvResult *result = inquiry->result;
    if (result->findings->len > 0 || result->unexplained > 0)
        return;
    FPV_EACH(const FpvRunResult, run, result->runs) {
        FPV_EACH(const FpvOutputResult, output, run->outputs) {
            const FpvWorstOrder worst = fpv_output_worst(output);
            const double limit = fpv_limit_for_type(&inquiry->criterion, output->stats.type);
            if (worst.max_scaled_ulp <= limit + inquiry->drawn_scaled_ulps &&
                worst.differing <= (inquiry->has_drawn_integers ? output->stats.differing : 0))
                continue;
            result->unexplained++;
            fpv_strings_add(
                result->warnings,
                "In %s, output %s is wrong in a run that could not be traced, so no cause is known.",
                fpv_inquiry_scope(inquiry, run->build), output->name);
        }
    }
}

static bool find_causes(FpvInquiry *inquiry, const FpvExplainOptions *options, GError **error)
{
    static FpvJobSearch *const searches[] = { FPV_JOB_SEARCHES };
    fpv_fold_faults(inquiry);
    FPV_EACH(FpvSubject, subject, inquiry->subjects)
        fpv_excuse_draws(inquiry, subject);
    FPV_EACH(FpvSubject, subject, inquiry->subjects) {
        fpv_check_device(inquiry, subject, options->reproducer_folder);
        for (size_t i = 0; i < G_N_ELEMENTS(searches) && subject->is_first_of_job; i++)
            if (!searches[i](inquiry, subject, error))
                return false;
    }
    if (!fpv_find_contractions(inquiry, error))
        return false;
    FPV_EACH(FpvSubject, subject, inquiry->subjects)
        if (needs_trace(inquiry, subject) && !fpv_diagnose(inquiry, subject, error))
            return false;
    return true;
}

bool fpv_explain(FpvVerification *verification, const FpvExplainOptions *options, GError **error)
{
    const gint64 start = g_get_monotonic_time();
    g_autoptr(FpvInquiry) inquiry = fpv_inquiry_new(verification, error);
    if (!inquiry || !find_causes(inquiry, options, error) ||
        (options->with_lines && !fpv_profile_lines(inquiry, inquiry->subjects->pdata[0], error)))
        return false;
    count_untraced_errors(inquiry);
    fpv_inquiry_sort_findings(inquiry);
    verification->result->explained = true;
    verification->result->seconds.explain = fpv_seconds_since(start);
    return true;
}
