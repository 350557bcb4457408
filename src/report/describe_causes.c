/* Findings, as a compiler would print them, and the other things that `explain` says about lines. */
#include "report/describe.h"
#include "result/program.h"

#include <float.h>
#include <inttypes.h>

/* Of a whole program's memory faults, and again of its other findings. */
static const struct {
    guint in_full, in_a_line;
} most_findings[] = { [FPV_DETAIL_SCREEN] = { 3, 5 }, [FPV_DETAIL_DOCUMENT] = { 50, 200 } };

static char *place_text(const char *file, uint64_t line)
{
    if (line == 0)
        return g_strdup(file);
    return file ? g_strdup_printf("%s:%" PRIu64, file, line) : g_strdup_printf("line %" PRIu64, line);
}

char *fpv_finding_summary(const FpvFinding *finding)
{
    g_autofree char *place = place_text(finding->file, finding->line);
    const char *link = !place ? "" : finding->line ? " at " : " in ";
    return g_strconcat(fpv_cause_names[finding->cause], link, place, NULL);
}

char *fpv_finding_label(const FpvResult *result, const FpvFinding *finding)
{
    g_autofree char *summary = fpv_finding_summary(finding);
    return g_strconcat(summary, finding->kernel ? " in " : NULL, fpv_kernel_label(result, finding->kernel),
                       NULL);
}

bool fpv_result_has_memory_fault(const FpvResult *result)
{
    FPV_EACH(const FpvFinding, finding, result->findings)
        if (fpv_cause_has(finding->cause, FPV_TRAIT_MEMORY_FAULT) && !finding->allowed)
            return true;
    return false;
}

static void add_diagnostic(FpvPage *page, FpvTone tone, const char *file, uint64_t line, const char *kind,
                           const char *message)
{
    g_autofree char *place = place_text(file, line);
    g_autofree char *label = place ? g_strdup_printf("%s: %s", place, kind) : g_strdup(kind);
    fpv_page_add(page, FPV_BLOCK_DIAGNOSTIC, tone, label, "%s", message ? message : "");
}

static void add_source(FpvPage *page, uint64_t line, const char *source)
{
    if (source)
        fpv_page_add(page, FPV_BLOCK_SOURCE, FPV_TONE_PLAIN, fpv_printed("%" PRIu64, line).text, "%s",
                     source + strspn(source, " \t"));
}

static void describe_other_access(FpvPage *page, const FpvFinding *finding)
{
    const bool same_file = !finding->other_file || g_strcmp0(finding->other_file, finding->file) == 0;
    if (finding->other_line == 0 || (same_file && finding->other_line == finding->line))
        return;
    add_source(page, finding->other_line, finding->other_source);
    g_autofree char *place = place_text(same_file ? finding->file : finding->other_file, finding->other_line);
    fpv_page_fact(page, "other access", "%s", place);
}

static void append_coordinates(GString *text, const char *name, const uint64_t at[3])
{
    if (at[1] == 0 && at[2] == 0)
        fpv_append_item(text, ", ", "%s %" PRIu64, name, at[0]);
    else
        fpv_append_item(text, ", ", "%s (%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")", name, at[0], at[1], at[2]);
}

/* A value that a float holds most likely came from one, and needs no more digits than it. */
static FpvWord operand_text(double value)
{
    return fabs(value) <= FLT_MAX && (float)value == value ? fpv_value(value, FPV_F32) : fpv_shortest(value);
}

static void describe_instance(FpvPage *page, const FpvInstance *instance)
{
    g_autoptr(GString) where = g_string_new(NULL), values = g_string_new(NULL);
    if (instance->has_thread) {
        append_coordinates(where, "block", instance->block);
        append_coordinates(where, "thread", instance->thread);
    }
    if (instance->text)
        fpv_append_item(where, ": ", "%s", instance->text);
    FPV_EACH(const FpvNamedValue, named, instance->values)
        fpv_append_item(values, ", ", "%s = %s", named->name, operand_text(named->value).text);
    if (where->len > 0)
        fpv_page_fact(page, "instance", "%s", where->str);
    if (values->len > 0)
        fpv_page_fact(page, where->len > 0 ? "" : "instance", "%s", values->str);
}

static FpvWord measure_text(double value)
{
    return value >= 0 && value < 100 && value == (int)value ? fpv_count((uint64_t)value) : fpv_figure(value);
}

static char *launches_text(const FpvFinding *finding)
{
    if (finding->launch == 0)
        return g_strdup("");
    if (finding->launches <= 1)
        return g_strdup_printf(", launch %" PRIu64, finding->launch);
    return g_strdup_printf(", launch %" PRIu64 " and %s more", finding->launch,
                           fpv_count(finding->launches - 1).text);
}

static void describe_finding(FpvPage *page, const FpvResult *result, const FpvFinding *finding)
{
    const FpvBlameTest *experiment = &finding->experiment;
    const bool is_excused = finding->allowed && !fpv_cause_has(finding->cause, FPV_TRAIT_NO_FAILURE);
    g_autofree char *kind =
        g_strconcat(fpv_cause_names[finding->cause], is_excused ? " (allowed)" : "", NULL);
    g_autofree char *message = fpv_text_with_labels(result, finding->message ? finding->message : "");
    g_autofree char *launches = launches_text(finding);
    add_diagnostic(page, finding->allowed ? FPV_TONE_WARNING : FPV_TONE_BAD, finding->file, finding->line,
                   kind, message);
    add_source(page, finding->line, finding->source);
    describe_other_access(page, finding);
    if (finding->kernel)
        fpv_page_fact(page, "kernel", "%s%s", fpv_kernel_label(result, finding->kernel), launches);
    if (finding->build && (!result->is_of_program || result->runs->len > 1))
        fpv_page_fact(page, "build", "%s", finding->build);
    describe_instance(page, &finding->instance);
    if (finding->has_affected)
        fpv_page_fact(page, "affects", "%s",
                      finding->affected ? fpv_counted(finding->affected, "output element").text
                                        : "no output");
    if (experiment->change)
        fpv_page_fact(page, "experiment", "with %s, %s: %s before, %s after", experiment->change,
                      experiment->measure ? experiment->measure : "error",
                      measure_text(experiment->before).text, measure_text(experiment->after).text);
    fpv_page_list(page, "leads to", finding->consequences, G_MAXUINT);
    if (finding->remedy)
        fpv_page_fact(page, "remedy", "%s", finding->remedy);
}

void fpv_describe_findings(FpvPage *page, const FpvResult *result, FpvDetail detail, bool memory_faults)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) described = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(const FpvFinding, finding, result->findings) {
        if (fpv_cause_has(finding->cause, FPV_TRAIT_MEMORY_FAULT) != memory_faults)
            continue;
        if (described->len == 0 && !memory_faults)
            fpv_page_heading(page, "Findings");
        /* A line that several kernels share, as instances of a template do, is described once. */
        g_autofree char *summary = fpv_finding_summary(finding);
        const bool is_known =
            finding->line && g_ptr_array_find_with_equal_func(described, summary, g_str_equal, NULL);
        if (!result->is_of_program || (!is_known && described->len < most_findings[detail].in_full)) {
            g_ptr_array_add(described, g_steal_pointer(&summary));
            describe_finding(page, result, finding);
            continue;
        }
        g_autofree char *label = fpv_finding_label(result, finding), *launches = launches_text(finding);
        g_ptr_array_add(others, g_strconcat(label, launches, finding->allowed ? " (allowed)" : "", NULL));
    }
    if (others->len > 0)
        fpv_page_heading(page, "%s, which --kernel or --json gives in full",
                         fpv_counted(others->len, "more finding").text);
    fpv_page_list(page, NULL, others, most_findings[detail].in_a_line);
}

static void describe_fusions(FpvPage *page, const GPtrArray *fusions)
{
    const FpvFusionLine *previous = NULL;
    FPV_EACH(const FpvFusionLine, fusion, fusions) {
        if (!previous || g_strcmp0(previous->first, fusion->first) != 0 ||
            g_strcmp0(previous->second, fusion->second) != 0)
            fpv_page_heading(page, "Lines whose fusion explains why %s and %s differ",
                             fusion->first ? fusion->first : "one build",
                             fusion->second ? fusion->second : "another");
        previous = fusion;
        g_autofree char *message = fusion->pin ? g_strdup_printf("pin it with %s", fusion->pin) : NULL;
        add_diagnostic(page, FPV_TONE_PLAIN, fusion->file, fusion->line, "fusion", message);
        add_source(page, fusion->line, fusion->source);
    }
}

static void describe_lines(FpvPage *page, const GPtrArray *lines)
{
    FpvTable *table = NULL;
    const char *file = NULL;
    FPV_EACH(const FpvLineProfile, line, lines) {
        if (!table || g_strcmp0(file, line->file) != 0) {
            file = line->file;
            fpv_page_heading(page, "%s: operations, their rounding in ULP, and bits lost to cancellation",
                             file ? file : "the source");
            table = fpv_page_add_table(page, "rrrrrw", "line|ops|max|mean|lost|source");
        }
        const bool computes = line->operations > 0;
        fpv_table_row(table, fpv_printed("%" PRIu64, line->line).text)->tone = FPV_TONE_FAINT;
        fpv_table_cell(table, computes ? fpv_count(line->operations).text : "");
        fpv_table_cell(table, computes ? fpv_figure(line->max_rounding_ulp).text : "");
        fpv_table_cell(table, computes ? fpv_figure(line->mean_rounding_ulp).text : "");
        fpv_table_cell(table, line->cancelled_bits > 0 ? fpv_digits(line->cancelled_bits, 3).text : "");
        fpv_table_cell(table, line->source)->tone = computes ? FPV_TONE_PLAIN : FPV_TONE_FAINT;
    }
}

void fpv_describe_causes(FpvPage *page, const FpvResult *result, FpvDetail detail)
{
    describe_lines(page, result->lines);
    fpv_describe_findings(page, result, detail, false);
    describe_fusions(page, result->fusion_lines);
    fpv_describe_remarks(page, result, detail, FPV_TONE_PLAIN, "note", result->notes);
}
