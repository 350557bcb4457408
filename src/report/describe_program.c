/* What a report says about a whole program, besides its tables. */
#include "report/describe.h"
#include "report/ranking.h"
#include "result/carried.h"

#include <inttypes.h>

/* What `explain` takes for sound in f32 and f64, unless it is given a limit. */
static const double sound_ulps = 16;

void fpv_describe_launches(FpvPage *page, const FpvHostResult *host)
{
    const uint64_t left_out = host->launches - MIN(host->launches, host->checked + host->repeated);
    g_autoptr(GString) text = g_string_new(NULL);
    if (host->launches == 0)
        g_string_append(text, "none");
    else
        g_string_printf(text, "%s of %s; %s checked", fpv_count(host->launches).text,
                        fpv_counted(host->kernels->len, "kernel").text,
                        host->checked == host->launches ? "all" : fpv_count(host->checked).text);
    if (host->repeated > 0)
        g_string_append_printf(text, ", %s with the same inputs as one of those",
                               fpv_count(host->repeated).text);
    if (left_out > 0)
        g_string_append_printf(text, ", %s left out", fpv_count(left_out).text);
    fpv_page_add(page, FPV_BLOCK_FACT, left_out ? FPV_TONE_WARNING : FPV_TONE_PLAIN, "launches", "%s",
                 text->str);
}

static void describe_element(FpvPage *page, const FpvResult *result, const FpvOutputResult *output)
{
    const FpvElementError *element = fpv_telling_element(result, output);
    if (!element || element->verdict == FPV_VERDICT_UNDECIDED)
        return;
    const FpvType type = output->stats.type;
    const FpvWord launch =
        element->launch ? fpv_printed(" in launch %" PRIu64, element->launch) : (FpvWord){ 0 };
    fpv_page_say(page, "The worst element is %s[%zu] of %s%s: %s for an exact %s.", output->name,
                 element->index, fpv_kernel_label(result, output->kernel), launch.text,
                 fpv_value(element->computed, type).text, fpv_exact_value(element->exact, type).text);
}

static void describe_worst(FpvPage *page, const FpvResult *result, const FpvRankedKernel *worst)
{
    if (!worst->output || worst->finding || worst->trouble == FPV_TROUBLE_NOT_JUDGED ||
        (worst->trouble == FPV_TROUBLE_NONE && worst->max_ulp <= sound_ulps))
        return;
    describe_element(page, result, worst->output);
    const FpvStats *stats = &worst->output->stats;
    if (worst->trouble == FPV_TROUBLE_NONE && stats->max_scaled_ulp * sound_ulps < stats->max_ulp)
        fpv_page_say(page,
                     "It is far smaller than the largest. Go by the scaled error, which is in ULPs of the "
                     "largest, unless small elements need digits of their own.");
}

static void describe_differences(FpvPage *page, const FpvResult *result)
{
    for (guint i = 1; i < result->runs->len; i++) {
        const FpvRunResult *first = result->runs->pdata[0], *run = result->runs->pdata[i];
        guint compared = 0, differing = 0;
        FPV_EACH(const FpvOutputResult, output, first->outputs) {
            const FpvOutputResult *other = fpv_run_find_output(run, output);
            if (output->is_carried || !other || (!output->hash && !other->hash))
                continue;
            compared++;
            differing += g_strcmp0(output->hash, other->hash) != 0;
        }
        if (differing > 0)
            fpv_page_say(page, "%s and %s differ in %u of %s.", first->build, run->build, differing,
                         fpv_counted(compared, "output").text);
    }
}

/* One that fails is among the breaches. */
static void describe_carried(FpvPage *page, const FpvResult *result)
{
    g_autoptr(GPtrArray) outputs = fpv_distinct_outputs(result);
    FPV_EACH(const FpvOutputResult, output, outputs) {
        if (fpv_carried_growth(result, output) != FPV_CARRIED_BY_CHANCE)
            continue;
        g_autofree char *label = fpv_output_label(result, output),
                        *growth = fpv_carried_growth_text(result, output);
        fpv_page_say(page, "Of %s, %s.", label, growth);
        return;
    }
}

void fpv_describe_program_errors(FpvPage *page, const FpvResult *result, FpvDetail detail)
{
    fpv_describe_kernels(page, result, detail);
    g_autoptr(GArray) ranking = fpv_rank_kernels(result, false);
    if (ranking->len > 0)
        describe_worst(page, result, &g_array_index(ranking, FpvRankedKernel, 0));
    describe_carried(page, result);
    describe_differences(page, result);
}

/* What `explain` could add, or NULL. */
static const char *reason_to_explain(const FpvResult *result, const GArray *ranking)
{
    bool is_wrong = false, is_large = false, is_plain = false;
    FPV_EACH_IN(const FpvRankedKernel, row, ranking) {
        if (row->trouble == FPV_TROUBLE_NOT_JUDGED || row->finding)
            continue;
        is_wrong |= row->trouble > FPV_TROUBLE_MISSED_ZEROS || row->max_scaled_ulp > sound_ulps;
        is_large |= row->trouble > FPV_TROUBLE_NONE || row->max_ulp > sound_ulps;
        is_plain |= row->kernel->is_plain;
    }
    if (fpv_result_judgement(result) == FPV_JUDGED_PASS) /* the user's own limits say what is too much */
        is_wrong = is_large = false;
    return result->explained || fpv_result_has_memory_fault(result) ? NULL
           : is_wrong                                               ? "To find the cause and its line:"
           : is_large ? "To learn whether the code or the data is to blame:"
           : is_plain ? "To try the kernels that had plain data on random floats:"
                      : NULL;
}

/* The stored command leaves out what is written, so only the note of --export tells. */
static bool has_exported(const FpvResult *result)
{
    FPV_EACH(const char, note, result->notes)
        if (strstr(note, "fpverify run "))
            return true;
    return false;
}

void fpv_describe_next_steps(FpvPage *page, const FpvResult *result)
{
    static const char own_name[] = "fpverify ";
    if (!result->is_of_program || !result->command || !g_str_has_prefix(result->command, own_name))
        return;
    g_autoptr(GArray) ranking = fpv_rank_kernels(result, false);
    const char *reason = reason_to_explain(result, ranking);
    const FpvRankedKernel *worst = ranking->len ? &g_array_index(ranking, FpvRankedKernel, 0) : NULL;
    const bool is_worth_exporting =
        worst && worst->trouble >= FPV_TROUBLE_PAST_LIMIT && !worst->kernel->is_library &&
        !has_exported(result) && (worst->trouble != FPV_TROUBLE_FAULT || worst->finding->instance.has_thread);
    const uint64_t launch = is_worth_exporting ? fpv_telling_launch(result, worst) : 0;
    if (reason || launch)
        fpv_page_heading(page, "What to try next");
    if (reason) {
        fpv_page_say(page, "%s", reason);
        fpv_page_add(page, FPV_BLOCK_CODE, FPV_TONE_PLAIN, NULL, "%sexplain %s", own_name,
                     result->command + strlen(own_name));
    }
    if (launch)
        fpv_page_say(
            page, "To work on launch %" PRIu64 " alone, with `run`, add --launches %" PRIu64 " --export DIR.",
            launch, launch);
}
