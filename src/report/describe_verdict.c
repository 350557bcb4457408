/* The verdict. */
#include "report/describe.h"
#include "result/carried.h"
#include "result/program.h"

#include <math.h>

const FpvTone fpv_judgement_tones[] = { [FPV_JUDGED_FAIL] = FPV_TONE_BAD,
                                        [FPV_JUDGED_MEASURED] = FPV_TONE_PLAIN,
                                        [FPV_JUDGED_PASS] = FPV_TONE_GOOD };

/* The worst of each figure over all runs, judged outputs and orders. */
typedef struct {
    FpvWorstOrder figures;
    bool has_ulps, scales;
    bool is_past_limit;
    uint64_t infinities;                        /* that are right, in the output with the most */
    const FpvOutputResult *in_ulps, *in_scaled; /* where the two largest errors are, or NULL */
} WorstFigures;

enum { OF_LAUNCHES = 1, OF_CARRIED = 2 };

static WorstFigures worst_of(const FpvResult *result, unsigned kinds)
{
    WorstFigures worst = { 0 };
    FpvWorstOrder *all = &worst.figures;
    FPV_EACH(const FpvRunResult, run, result->runs)
        FPV_EACH(const FpvOutputResult, output, run->outputs) {
            if (output->is_library || !(kinds & (output->is_carried ? OF_CARRIED : OF_LAUNCHES)))
                continue;
            const FpvWorstOrder own = fpv_output_worst(output);
            worst.in_ulps = own.max_ulp > all->max_ulp ? output : worst.in_ulps;
            worst.in_scaled = own.max_scaled_ulp > all->max_scaled_ulp ? output : worst.in_scaled;
            worst.scales |= output->sweep_bins->len == 0;
            worst.has_ulps |= fpv_output_is_float(output) && fpv_measured_count(&output->stats) > 0;
            all->max_ulp = fmax(all->max_ulp, own.max_ulp);
            all->max_scaled_ulp = fmax(all->max_scaled_ulp, own.max_scaled_ulp);
            all->differing = MAX(all->differing, own.differing);
            all->missed_zeros = MAX(all->missed_zeros, own.missed_zeros);
            all->non_finite = MAX(all->non_finite, own.non_finite);
            worst.infinities = MAX(worst.infinities, output->stats.infinities);
            worst.is_past_limit |= own.violations > output->stats.undecided + own.non_finite;
        }
    const FpvResultLimits *limits = &result->limits;
    worst.is_past_limit |= all->max_ulp > limits->max_ulp || all->max_scaled_ulp > limits->max_scaled_ulp;
    return worst;
}

static void append_wrong_counts(GString *text, const FpvResult *result, const FpvWorstOrder *worst)
{
    const char *const labels[] = { fpv_result_has_signs(result) ? "signs miscalled" : "wrong integers",
                                   "missed zeros", "NaN or infinite" };
    const uint64_t counts[] = { worst->differing, worst->missed_zeros, worst->non_finite };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (counts[i] > 0)
            fpv_append_item(text, "; ", "%s: %s", labels[i], fpv_count(counts[i]).text);
}

/* Of a whole program, whose table has one output for each kernel. NULL if it is that of the most ULPs. */
static const char *place_of_scaled(const FpvResult *result, const WorstFigures *worst)
{
    const FpvOutputResult *scaled = worst->in_scaled, *plain = worst->in_ulps;
    if (!scaled || !scaled->kernel)
        return NULL;
    if (!plain || g_strcmp0(scaled->kernel, plain->kernel) != 0)
        return fpv_kernel_label(result, scaled->kernel);
    return g_str_equal(scaled->name, plain->name) ? NULL : scaled->name;
}

/* What the host read was last written by that kernel or routine, wherever its error was made. */
static void append_carried_error(GString *text, const FpvResult *result, const char *separator)
{
    const WorstFigures carried = worst_of(result, OF_CARRIED);
    if (!carried.has_ulps)
        return;
    fpv_append_item(text, separator, "the carried error is %s ULP", fpv_figure(carried.figures.max_ulp).text);
    if (carried.in_ulps)
        g_string_append_printf(text, " after %s", fpv_kernel_label(result, carried.in_ulps->kernel));
    const char *elsewhere = place_of_scaled(result, &carried);
    g_string_append_printf(text, " (%s scaled%s%s)", fpv_figure(carried.figures.max_scaled_ulp).text,
                           elsewhere ? ", in " : "", elsewhere ? elsewhere : "");
}

static void append_failure(GString *text, const FpvResult *result, const WorstFigures *worst)
{
    g_autofree char *host_failure = fpv_host_failure(&result->program);
    const FpvFinding *first = NULL;
    guint findings = 0;
    FPV_EACH(const FpvFinding, finding, result->findings)
        if (!finding->allowed && findings++ == 0)
            first = finding;
    if (first) {
        g_autofree char *summary = fpv_finding_label(result, first);
        g_string_append(text, summary);
    }
    if (findings > 1)
        fpv_append_item(text, ", and ", "%s", fpv_counted(findings - 1, "more finding").text);
    if (host_failure)
        fpv_append_item(text, "; ", "%s", host_failure);
    if (result->is_of_program && result->program.launches == 0)
        fpv_append_item(text, "; ", "no kernel was launched");
    if (worst->is_past_limit)
        fpv_append_item(text, "; ", "the error is past a limit");
    const FpvOutputResult *carried = worst_of(result, OF_CARRIED).in_scaled;
    if (carried && fpv_carried_fails(result, carried))
        append_carried_error(text, result, "; ");
    if (result->breaches->len > 0)
        append_wrong_counts(text, result, &worst->figures);
}

static void append_largest_error(GString *text, const FpvResult *result)
{
    const WorstFigures own = worst_of(result, OF_LAUNCHES);
    if (!own.has_ulps)
        return;
    fpv_append_item(text, "; ", "the largest error is %s ULP", fpv_figure(own.figures.max_ulp).text);
    if (own.in_ulps && own.in_ulps->kernel)
        g_string_append_printf(text, " in %s", fpv_kernel_label(result, own.in_ulps->kernel));
    const char *elsewhere = place_of_scaled(result, &own);
    if (own.scales)
        g_string_append_printf(text, " (%s scaled%s%s)", fpv_figure(own.figures.max_scaled_ulp).text,
                               elsewhere ? ", in " : "", elsewhere ? elsewhere : "");
}

static void append_success(GString *text, const FpvResult *result, const WorstFigures *worst)
{
    const FpvResultLimits *limits = &result->limits;
    const char *const options[] = { "--max-ulp", "--max-scaled-ulp", "--atol", "--rtol" };
    const double values[] = { limits->max_ulp, limits->max_scaled_ulp, limits->atol, limits->rtol };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (!isnan(values[i]))
            fpv_append_item(text, ", ", "%s%s %s", text->len ? "" : "within ", options[i],
                            fpv_shortest(values[i]).text);
    if (result->explained && result->findings->len == 0)
        fpv_append_item(text, "; ", "no findings");
    append_largest_error(text, result);
    append_carried_error(text, result, "; ");
    append_wrong_counts(text, result, &worst->figures);
    if (worst->infinities > 0)
        fpv_append_item(text, "; ", "infinite, as the exact result is once rounded: %s",
                        fpv_count(worst->infinities).text);
    if (!fpv_result_has_limits(result) && fpv_result_judgement(result) != FPV_JUDGED_PASS)
        fpv_append_item(text, "; ", "no limit was set");
}

void fpv_describe_verdict(FpvPage *page, const FpvResult *result)
{
    const FpvJudgement judgement = fpv_result_judgement(result);
    const WorstFigures worst = worst_of(result, OF_LAUNCHES | OF_CARRIED);
    g_autoptr(GString) text = g_string_new(NULL);
    (judgement == FPV_JUDGED_FAIL ? append_failure : append_success)(text, result, &worst);
    g_autoptr(GPtrArray) qualifications = fpv_result_qualifications(result);
    FPV_EACH(const char, qualification, qualifications)
        fpv_append_item(text, "; ", "%s", qualification);
    const bool is_troubled = qualifications->len + worst.figures.differing + worst.figures.missed_zeros > 0;
    const FpvTone tone =
        judgement == FPV_JUDGED_MEASURED && is_troubled ? FPV_TONE_WARNING : fpv_judgement_tones[judgement];
    fpv_page_add(page, FPV_BLOCK_VERDICT, tone, fpv_judgement_names[judgement], "%s.",
                 text->len > 0 ? text->str : "a limit does not hold");
}
