/* Limits and the verdict. */
#include "result/carried.h"
#include "result/program.h"

#include <inttypes.h>
#include <math.h>

const char *const fpv_judgement_names[] = { "FAIL", "MEASURED", "PASS" };

void fpv_worst_order_add(FpvWorstOrder *worst, const FpvStats *stats)
{
    worst->max_ulp = fmax(worst->max_ulp, stats->max_ulp);
    worst->max_scaled_ulp = fmax(worst->max_scaled_ulp, stats->max_scaled_ulp);
    worst->max_absolute = fmax(worst->max_absolute, stats->max_absolute);
    worst->missed_zeros = MAX(worst->missed_zeros, stats->missed_zeros);
    worst->non_finite = MAX(worst->non_finite, stats->non_finite);
    worst->differing = MAX(worst->differing, stats->differing);
    worst->violations = MAX(worst->violations, stats->violations);
}

FpvWorstOrder fpv_output_worst(const FpvOutputResult *output)
{
    FpvWorstOrder worst = output->worst_order;
    fpv_worst_order_add(&worst, &output->stats);
    return worst;
}

static bool has_tolerance(const FpvResultLimits *limits)
{
    return !isnan(limits->atol) || !isnan(limits->rtol);
}

bool fpv_result_has_limits(const FpvResult *result)
{
    const FpvResultLimits *limits = &result->limits;
    return !isnan(limits->max_ulp) || !isnan(limits->max_scaled_ulp) || has_tolerance(limits);
}

/* A missed zero has no error in its own ULPs, but these two limits are on its distance. */
static size_t checked_count(const FpvStats *stats, const FpvResultLimits *limits)
{
    const bool by_distance = has_tolerance(limits) || !isnan(limits->max_scaled_ulp);
    return by_distance ? fpv_compared_count(stats) : fpv_measured_count(stats);
}

/* An output that no thread writes has nothing to judge, but a sample of blocks cannot tell that it is one. */
static bool is_unchecked(const FpvResult *result, const FpvStats *stats)
{
    return checked_count(stats, &result->limits) == 0 &&
           (stats->count > 0 ||
            (!result->is_of_program && result->sampling.checked < result->sampling.total));
}

static bool has_measured(const FpvResult *result, const FpvRunResult *run, bool of_library)
{
    FPV_EACH(const FpvOutputResult, output, run->outputs)
        if (output->is_library == of_library && checked_count(&output->stats, &result->limits) > 0)
            return true;
    return false;
}

static bool has_checked_element(const FpvResult *result, const FpvRunResult *run)
{
    return has_measured(result, run, false);
}

typedef struct {
    GPtrArray *breaches;
    const char *name; /* "fmad-on, output y" */
} JudgedOutput;

/* A program's only build goes without saying. */
static char *place_name(const FpvResult *result, const FpvRunResult *run, const FpvOutputResult *output)
{
    g_autofree char *label = fpv_output_label(result, output);
    return result->is_of_program && result->runs->len == 1
               ? g_strdup_printf("output %s", label)
               : g_strdup_printf("%s, output %s", run->build, label);
}

static const char *in_which_order(double worst, double reported)
{
    return worst > reported ? " in another order of atomics" : "";
}

/* With as many digits as it takes to tell the figure from its limit. */
static void check_figure(JudgedOutput place, const char *name, double value, double reported,
                         const char *option, double limit)
{
    if (isnan(limit) || value <= limit)
        return;
    const int digits = value > limit * 1.001 ? 4 : 17;
    fpv_strings_add(place.breaches, "%s: %s %.*g%s is past %s %g", place.name, name,
                    value >= 1e4 && value < 1e9 ? MAX(digits, (int)log10(value) + 1) : digits, value,
                    in_which_order(value, reported), option, limit);
}

static void check_count(JudgedOutput place, uint64_t count, uint64_t reported, const char *what)
{
    if (count > 0)
        fpv_strings_add(place.breaches, "%s: %" PRIu64 " %s %s%s", place.name, count,
                        count == 1 ? "element is" : "elements are", what,
                        in_which_order((double)count, (double)reported));
}

static void check_scaled(JudgedOutput place, const FpvStats *stats, const FpvWorstOrder *worst, double limit)
{
    check_figure(place, "max scaled ULP", worst->max_scaled_ulp, stats->max_scaled_ulp, "--max-scaled-ulp",
                 limit);
    if (worst->missed_zeros == 0 || worst->max_scaled_ulp > limit)
        return;
    const double unit = fpv_ulp(stats->type, (FpvValue){ .hi = stats->max_magnitude });
    check_figure(place, "a missed zero's scaled ULP", worst->max_absolute / unit, stats->max_absolute / unit,
                 "--max-scaled-ulp", limit);
}

static void judge_output(FpvResult *result, const FpvRunResult *run, const FpvOutputResult *output)
{
    g_autofree char *name = place_name(result, run, output);
    const JudgedOutput place = { result->breaches, name };
    const FpvResultLimits *limits = &result->limits;
    const FpvStats *stats = &output->stats;
    const FpvWorstOrder worst = fpv_output_worst(output);
    const unsigned earlier_breaches = result->breaches->len;
    check_figure(place, "max ULP", worst.max_ulp, stats->max_ulp, "--max-ulp", limits->max_ulp);
    check_scaled(place, stats, &worst, limits->max_scaled_ulp);
    if (has_tolerance(limits))
        check_count(place, worst.violations, stats->violations, "outside --atol and --rtol");
    if (!isnan(limits->max_ulp))
        check_count(place, worst.missed_zeros, stats->missed_zeros,
                    "not zero where the exact value is, which fails --max-ulp");
    if (!isnan(limits->max_ulp) || !isnan(limits->max_scaled_ulp))
        check_count(place, worst.differing, stats->differing, "not the exact integer");
    check_count(place, worst.non_finite, stats->non_finite, "NaN or infinite in error");
    if (fpv_carried_fails(result, output)) {
        g_autofree char *growth = fpv_carried_growth_text(result, output);
        fpv_strings_add(result->breaches, "%s: %s", name, growth);
    }
    if (!fpv_result_has_limits(result))
        return;
    check_count(place, stats->undecided, stats->undecided, "undecided, which fails every limit");
    if (result->breaches->len == earlier_breaches && is_unchecked(result, stats) &&
        has_checked_element(result, run))
        fpv_strings_add(result->breaches, "%s: no element was measured, which fails every limit", name);
}

static void judge_run(FpvResult *result, const FpvRunResult *run)
{
    g_autoptr(GPtrArray) outputs = fpv_outputs_in_order(result, run);
    FPV_EACH(const FpvOutputResult, output, outputs)
        if (!output->is_library)
            judge_output(result, run, output);
    if (has_checked_element(result, run))
        return;
    const FpvHostResult *host = &result->program;
    if (has_measured(result, run, true)) {
        if (fpv_result_has_limits(result))
            fpv_strings_add(result->breaches, "only cuBLAS was measured, and no limit applies to it");
    } else if (result->is_of_program && host->launches == 0) {
        fpv_strings_add(result->breaches, "the program launched no kernel");
    } else if (result->is_of_program && !host->interrupted && result->sampling.checked == 0 &&
               result->sampling.total > 0) {
        fpv_strings_add(result->breaches, "--kernel or --launches left out every launch");
    } else if (result->is_of_program && result->runs->len == 1) {
        fpv_strings_add(result->breaches, "no element was measured");
    } else {
        fpv_strings_add(result->breaches, "%s: no element was measured", run->build);
    }
}

static void judge_explanation(FpvResult *result)
{
    if (result->unexplained > 0)
        fpv_strings_add(result->breaches, "no cause was proven for %" PRIu64 " wrong %s", result->unexplained,
                        result->unexplained == 1 ? "element" : "elements");
    if (fpv_result_has_limits(result))
        return;
    /* Only a memory fault accounts for an element whose exact value is not known. */
    FPV_EACH(const FpvFinding, finding, result->findings)
        if (fpv_cause_has(finding->cause, FPV_TRAIT_TAINTS) &&
            (!finding->has_affected || finding->affected > 0))
            return;
    FPV_EACH(const FpvRunResult, run, result->runs)
        FPV_EACH(const FpvOutputResult, output, run->outputs) {
            if (output->is_library || output->is_carried)
                continue;
            g_autofree char *name = place_name(result, run, output);
            check_count((JudgedOutput){ result->breaches, name }, output->stats.undecided,
                        output->stats.undecided, "undecided, and explain passes only what it can check");
        }
}

void fpv_result_judge(FpvResult *result)
{
    g_ptr_array_set_size(result->breaches, 0);
    fpv_result_label_kernels(result);
    g_autofree char *host_failure = fpv_host_failure(&result->program);
    if (host_failure)
        fpv_strings_add(result->breaches, "%s", host_failure);
    FPV_EACH(const FpvRunResult, run, result->runs)
        judge_run(result, run);
    if (result->is_of_program && result->runs->len == 0)
        fpv_strings_add(result->breaches, "no element was measured");
    if (fpv_carried_nothing(result) && fpv_result_has_limits(result))
        fpv_strings_add(result->breaches, "--carry found nothing to judge, which fails every limit");
    if (result->explained)
        judge_explanation(result);
    if (result->explained || fpv_result_has_limits(result))
        FPV_EACH(const char, name, result->unset_symbols)
            fpv_strings_add(result->breaches, "%s is read but was never set", name);
}

bool fpv_result_passed(const FpvResult *result)
{
    FPV_EACH(const FpvFinding, finding, result->findings)
        if (!finding->allowed)
            return false;
    return result->breaches->len == 0;
}

/* A stored result keeps the breaches that it was written with, so these are not taken for granted. */
static bool is_all_checked(const FpvResult *result)
{
    bool checked = result->runs->len > 0 && result->unexplained == 0 && !result->lacks_fence &&
                   result->order_dependent->len == 0 && result->program.reservations->len == 0 &&
                   !fpv_carried_nothing(result);
    FPV_EACH(const FpvRunResult, run, result->runs) {
        checked &= has_checked_element(result, run);
        FPV_EACH(const FpvOutputResult, output, run->outputs)
            checked &=
                output->is_library || (!is_unchecked(result, &output->stats) && output->stats.undecided == 0);
    }
    return checked;
}

/* What `explain` lets through without calling it sound. */
static bool has_doubtful_error(const FpvResult *result)
{
    FPV_EACH(const FpvRunResult, run, result->runs)
        FPV_EACH(const FpvOutputResult, output, run->outputs) {
            const FpvWorstOrder worst = fpv_output_worst(output);
            if ((!output->is_library && worst.missed_zeros + worst.non_finite + worst.differing > 0) ||
                fpv_carried_growth(result, output) != FPV_CARRIED_SOUND)
                return true;
        }
    return false;
}

FpvJudgement fpv_result_judgement(const FpvResult *result)
{
    if (!fpv_result_passed(result))
        return FPV_JUDGED_FAIL;
    const bool is_sound = result->explained && result->findings->len == 0 && !has_doubtful_error(result);
    return is_all_checked(result) && (fpv_result_has_limits(result) || is_sound) ? FPV_JUDGED_PASS
                                                                                 : FPV_JUDGED_MEASURED;
}
