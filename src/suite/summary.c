#include "suite/summary.h"

#include "report/describe.h"

#include <math.h>

enum { MAX_REASONS_SHOWN = 6, MAX_NAMES_IN_VERDICT = 5, MAX_CAVEATS_IN_VERDICT = 3 };

const char *const fpv_case_outcome_labels[FPV_CASE_OUTCOME_COUNT] = {
    "same bits", "within tolerance", "better", "new", "worse", "different", "missing", "failed to run",
};

static const FpvTone outcome_tones[FPV_CASE_OUTCOME_COUNT] = {
    [FPV_CASE_CHANGED] = FPV_TONE_WARNING, [FPV_CASE_BETTER] = FPV_TONE_GOOD,
    [FPV_CASE_NEW] = FPV_TONE_WARNING,     [FPV_CASE_WORSE] = FPV_TONE_BAD,
    [FPV_CASE_DIFFERENT] = FPV_TONE_BAD,   [FPV_CASE_MISSING] = FPV_TONE_BAD,
    [FPV_CASE_FAILED] = FPV_TONE_BAD,
};

char *fpv_case_tally(const guint counts[FPV_CASE_OUTCOME_COUNT])
{
    GString *tally = g_string_new(NULL);
    for (int outcome = FPV_CASE_OUTCOME_COUNT - 1; outcome >= 0; outcome--)
        if (counts[outcome] > 0)
            fpv_append_item(tally, ", ", "%u %s", counts[outcome], fpv_case_outcome_labels[outcome]);
    return g_string_free(tally, FALSE);
}

char *fpv_case_changes_text(const FpvCaseVerdict *verdict)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FPV_EACH(const char, change, verdict->changes)
        fpv_append_item(text, "; ", "%s", change);
    const bool compared = fpv_case_ran(verdict->outcome) && verdict->outcome != FPV_CASE_NEW;
    if (text->len == 0 && compared && verdict->outcome != FPV_CASE_SAME)
        return g_strdup("nothing that the baseline records");
    return text->len > 0 ? g_strdup(text->str) : NULL;
}

static void describe_title(FpvPage *page, const FpvRegression *regression)
{
    fpv_page_add(page, FPV_BLOCK_TITLE, FPV_TONE_PLAIN, NULL, "%s%s%s: %s", regression->suite,
                 regression->shard ? ", shard " : "", regression->shard ? regression->shard : "",
                 fpv_counted(regression->cases->len, "case").text);
}

static void describe_table(FpvPage *page, const FpvRegression *regression)
{
    FpvTable *table = fpv_page_add_table(page, "llr", "case|outcome|max ULP|baseline|mean ULP");
    FPV_EACH(const FpvCaseVerdict, verdict, regression->cases) {
        const FpvOutputSnapshot worst = fpv_snapshot_worst(&verdict->now);
        fpv_table_row(table, verdict->now.name);
        fpv_table_cell(table, fpv_case_outcome_labels[verdict->outcome])->tone =
            outcome_tones[verdict->outcome];
        const double figures[] = { worst.max_ulp, verdict->baseline_max_ulp, worst.mean_ulp };
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
            fpv_table_cell(table, isnan(figures[i]) ? "-" : fpv_figure(figures[i]).text);
    }
}

static void describe_case(FpvPage *page, const FpvCaseVerdict *verdict)
{
    fpv_page_add(page, FPV_BLOCK_DIAGNOSTIC, outcome_tones[verdict->outcome], verdict->now.name, "%s",
                 fpv_case_outcome_labels[verdict->outcome]);
    if (verdict->now.error)
        fpv_page_add(page, FPV_BLOCK_CODE, FPV_TONE_PLAIN, NULL, "%s", verdict->now.error);
    fpv_page_list(page, "why", verdict->reasons, MAX_REASONS_SHOWN);
    g_autofree char *changes = fpv_case_changes_text(verdict);
    if (changes)
        fpv_page_fact(page, "what changed", "%s", changes);
    if (!fpv_case_held(verdict->outcome) && verdict->outcome != FPV_CASE_MISSING)
        fpv_page_fact(page, "command", "fpverify %s", verdict->now.command);
}

static void describe_details(FpvPage *page, const FpvRegression *regression)
{
    g_autoptr(GPtrArray) harmless = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(const FpvCaseVerdict, verdict, regression->cases)
        if (verdict->outcome == FPV_CASE_SAME) {
            FPV_EACH(const char, change, verdict->changes)
                if (!g_str_has_prefix(change, "command"))
                    fpv_strings_add(harmless, "%s", change);
        } else if (verdict->outcome != FPV_CASE_NEW || verdict->reasons->len > 0) {
            describe_case(page, verdict);
        }
    FPV_EACH(const char, change, harmless)
        fpv_page_add(page, FPV_BLOCK_PARAGRAPH, FPV_TONE_PLAIN, "note",
                     "some cases keep their bits despite a change of %s.", change);
}

/* Each remark in the list at `offset` of the cases, once, after the names of those that make it. The caller
 * frees the list, which owns its strings. */
static GPtrArray *gather_remarks(const FpvRegression *regression, size_t offset)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_autoptr(GHashTable) makers =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    FPV_EACH(const FpvCaseVerdict, verdict, regression->cases)
        FPV_EACH(char, text, G_STRUCT_MEMBER(GPtrArray *, &verdict->now.remarks, offset)) {
            if (!g_hash_table_contains(makers, text)) {
                g_hash_table_insert(makers, text, g_ptr_array_new());
                g_ptr_array_add(texts, text);
            }
            g_ptr_array_add(g_hash_table_lookup(makers, text), verdict->now.name);
        }
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(const char, text, texts) {
        const GPtrArray *names = g_hash_table_lookup(makers, text);
        GString *line = g_string_new(NULL);
        for (guint i = 0; i < MIN(names->len, MAX_NAMES_IN_VERDICT); i++)
            fpv_append_item(line, ", ", "%s", (const char *)names->pdata[i]);
        if (names->len > MAX_NAMES_IN_VERDICT)
            g_string_append_printf(line, " and %u more", names->len - MAX_NAMES_IN_VERDICT);
        fpv_append_item(line, ": ", "%s", text);
        g_ptr_array_add(lines, g_string_free(line, FALSE));
    }
    return lines;
}

static void describe_remarks(FpvPage *page, const FpvRegression *regression, size_t offset, FpvTone tone,
                             const char *label)
{
    g_autoptr(GPtrArray) lines = gather_remarks(regression, offset);
    fpv_page_remarks(page, tone, label, lines);
}

/* These fail nothing, and should not be forgotten. */
static void describe_caveats(FpvPage *page, const FpvRegression *regression)
{
    describe_remarks(page, regression, offsetof(FpvCaseRemarks, notes), FPV_TONE_PLAIN, "note");
    describe_remarks(page, regression, offsetof(FpvCaseRemarks, warnings), FPV_TONE_WARNING, "warning");
    describe_remarks(page, regression, offsetof(FpvCaseRemarks, qualifications), FPV_TONE_WARNING, "caveat");
    FPV_EACH(const FpvCaseVerdict, verdict, regression->cases)
        if (fpv_case_held(verdict->outcome))
            FPV_EACH(const char, finding, verdict->now.findings)
                fpv_page_add(page, FPV_BLOCK_PARAGRAPH, FPV_TONE_WARNING, "known",
                             "%s still has the baseline's %s.", verdict->now.name, finding);
}

static void append_qualifications(GString *text, const FpvRegression *regression)
{
    guint known = 0;
    FPV_EACH(const FpvCaseVerdict, verdict, regression->cases)
        known += fpv_case_held(verdict->outcome) ? verdict->now.findings->len : 0;
    if (known > 0)
        fpv_append_item(text, "; ", "%s", fpv_counted(known, "known finding").text);
    g_autoptr(GPtrArray) lines = gather_remarks(regression, offsetof(FpvCaseRemarks, qualifications));
    for (guint i = 0; i < MIN(lines->len, MAX_CAVEATS_IN_VERDICT); i++)
        fpv_append_item(text, "; ", "%s", (const char *)lines->pdata[i]);
    if (lines->len > MAX_CAVEATS_IN_VERDICT)
        fpv_append_item(text, "; ", "%s",
                        fpv_counted(lines->len - MAX_CAVEATS_IN_VERDICT, "more caveat").text);
}

static void describe_verdict(FpvPage *page, const FpvRegression *regression)
{
    guint counts[FPV_CASE_OUTCOME_COUNT] = { 0 }, failures = 0;
    g_autoptr(GString) names = g_string_new(NULL);
    FPV_EACH(const FpvCaseVerdict, verdict, regression->cases) {
        counts[verdict->outcome]++;
        if (fpv_case_fails(regression, verdict) && failures++ < MAX_NAMES_IN_VERDICT)
            fpv_append_item(names, "; ", "%s", verdict->now.name);
    }
    g_autofree char *tally = fpv_case_tally(counts);
    g_autoptr(GString) text = g_string_new(*tally ? tally : "no case falls to this shard");
    append_qualifications(text, regression);
    const FpvJudgement judgement = fpv_regression_judgement(regression);
    fpv_page_add(page, FPV_BLOCK_VERDICT, fpv_judgement_tones[judgement],
                 regression->updated && !failures ? "STORED" : fpv_judgement_names[judgement], "%s.",
                 text->str);
    if (failures)
        fpv_page_fact(page, regression->updated ? "not stored" : "failing", "%s%s", names->str,
                      failures > MAX_NAMES_IN_VERDICT ? "; ..." : "");
    if (regression->updated)
        fpv_page_fact(page, "updated", "%s", regression->baseline);
    else if (!regression->had_baseline)
        fpv_page_add(page, FPV_BLOCK_FACT, FPV_TONE_WARNING, "warning",
                     "there is no %s to compare with; --update writes it", regression->baseline);
}

char *fpv_regression_text(const FpvRegression *regression, FpvTextStyle style)
{
    g_autoptr(FpvPage) page = fpv_page_new();
    describe_title(page, regression);
    describe_table(page, regression);
    describe_details(page, regression);
    describe_caveats(page, regression);
    describe_verdict(page, regression);
    return fpv_page_to_terminal(page, style);
}

static FpvPage *describe_as_document(const FpvRegression *regression)
{
    FpvPage *page = fpv_page_new();
    describe_title(page, regression);
    describe_verdict(page, regression);
    describe_details(page, regression);
    describe_caveats(page, regression);
    fpv_page_heading(page, "All cases");
    describe_table(page, regression);
    return page;
}

char *fpv_regression_markdown(const FpvRegression *regression)
{
    g_autoptr(FpvPage) page = describe_as_document(regression);
    return fpv_page_to_markdown(page);
}

bool fpv_regression_report(const char *output, const FpvRegression *regression, GError **error)
{
    if (!g_regex_match_simple("\\.(html|md|txt)$", output, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "%s: one run of a suite makes .html, .md or .txt; plots come from its --history",
                        output);
    g_autoptr(FpvPage) page = describe_as_document(regression);
    return fpv_page_write(output, page, error);
}
