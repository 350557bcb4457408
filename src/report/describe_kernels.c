/* The tables of a whole program: a row for each kernel, and in a document one for each output. */
#include "report/describe.h"
#include "report/ranking.h"

#include <inttypes.h>

enum { SCREEN_ROWS = 10, QUIET_ROWS = 5, CARRIED_ROWS = 4, LIBRARY_ROWS = 2, DOCUMENT_ROWS = 200 };
enum { OUTPUTS_IN_FULL = 3, LONGEST_FULL_NAME = 1000, LONGEST_PATH = 16 };

/* No more than one more rounding than a correct one. */
static const double quiet_ulps = 1;

static FpvWord remark_of(const FpvRankedKernel *row)
{
    static const FpvOutputResult none;
    const FpvOutputResult *output = row->output ? row->output : &none;
    const FpvWorstOrder worst = fpv_output_worst(output);
    if (row->finding)
        return fpv_printed("%s", fpv_cause_names[row->finding->cause]);
    switch (row->trouble) {
    case FPV_TROUBLE_NOT_JUDGED: return fpv_printed("not judged");
    case FPV_TROUBLE_NON_FINITE: return fpv_printed("%s NaN or inf", fpv_count(worst.non_finite).text);
    case FPV_TROUBLE_PAST_LIMIT: return fpv_printed("past a limit");
    case FPV_TROUBLE_WRONG_INTEGERS: return fpv_counted(worst.differing, "wrong integer");
    case FPV_TROUBLE_UNDECIDED: return fpv_printed("%s undecided", fpv_count(output->stats.undecided).text);
    case FPV_TROUBLE_MISSED_ZEROS: return fpv_counted(worst.missed_zeros, "missed zero");
    default: break;
    }
    if (!row->output)
        return fpv_printed(row->kernel->checked ? "no output" : "not checked");
    if (row->infinities + row->input_nans > 0)
        return fpv_printed("%s %s", fpv_count(row->infinities + row->input_nans).text,
                           !row->input_nans   ? "infinite"
                           : !row->infinities ? "input NaN"
                                              : "inf or input NaN");
    return fpv_printed("%s", output->stats.estimated ? "estimated"
                             : row->kernel->is_plain ? "plain data"
                                                     : "");
}

static FpvTone tone_of(FpvTrouble trouble)
{
    return trouble >= FPV_TROUBLE_PAST_LIMIT   ? FPV_TONE_BAD
           : trouble > FPV_TROUBLE_NONE        ? FPV_TONE_WARNING
           : trouble == FPV_TROUBLE_NOT_JUDGED ? FPV_TONE_FAINT
                                               : FPV_TONE_PLAIN;
}

static bool has_ulps(const FpvOutputResult *output)
{
    return output && fpv_output_is_float(output) && fpv_measured_count(&output->stats) > 0;
}

static const char *without_ulps(const FpvOutputResult *output)
{
    return output && fpv_measured_count(&output->stats) > 0 && fpv_output_worst(output).differing == 0
               ? "exact"
               : "-";
}

/* Two cells for a lone build, and one for each of several. */
static void add_error_cells(FpvTable *table, const FpvResult *result, const FpvOutputResult *like)
{
    FPV_EACH(const FpvRunResult, run, result->runs) {
        const FpvOutputResult *output = like ? fpv_run_find_output(run, like) : NULL;
        const FpvWorstOrder worst = output ? fpv_output_worst(output) : (FpvWorstOrder){ 0 };
        const FpvWord ulps = fpv_figure(worst.max_ulp), scaled = fpv_figure(worst.max_scaled_ulp);
        const FpvWord both = fpv_printed("%s (%s)", ulps.text, scaled.text);
        const bool is_lone = result->runs->len == 1;
        fpv_table_cell(table, !has_ulps(output) ? without_ulps(output) : is_lone ? ulps.text : both.text);
        if (is_lone)
            fpv_table_cell(table, has_ulps(output) ? scaled.text : "");
    }
}

static void add_error_titles(FpvTable *table, const FpvResult *result)
{
    FPV_EACH(const FpvRunResult, run, result->runs)
        fpv_table_cell(table, result->runs->len == 1 ? "max ULP" : run->build);
    if (result->runs->len == 1)
        fpv_table_cell(table, "scaled");
}

static FpvTable *start_table(FpvPage *page, const FpvResult *result, bool has_remarks)
{
    FpvTable *table = fpv_page_add_table(page, "l", "kernel|launches|output");
    add_error_titles(table, result);
    fpv_table_cell(table, "at launch");
    g_autofree char *numbers = g_strnfill(fpv_table_columns(table) - strlen("lrl"), 'r');
    g_autofree char *alignment = g_strconcat("lrl", numbers, "l", NULL);
    table->alignment = g_intern_string(alignment);
    table->has_long_names = true;
    if (has_remarks)
        fpv_table_cell(table, "remark");
    return table;
}

/* "out…data" for a long way through the members of `out`. The caller frees it. */
static char *brief_name(const char *name)
{
    const size_t first = strcspn(name, ".-");
    const char *last = name + strlen(name);
    while (last > name && !strchr(".>", last[-1]))
        last--;
    return strlen(name) > LONGEST_PATH && last > name + first + strlen("->")
               ? g_strdup_printf("%.*s…%s", (int)first, name, last)
               : g_strdup(name);
}

static void describe_rows(FpvPage *page, const FpvResult *result, const GPtrArray *rows)
{
    bool has_remarks = false;
    FPV_EACH(const FpvRankedKernel, row, rows)
        has_remarks |= *remark_of(row).text != '\0';
    FpvTable *table = start_table(page, result, has_remarks);
    FPV_EACH(const FpvRankedKernel, row, rows) {
        const uint64_t launch = fpv_telling_launch(result, row);
        fpv_table_row(table, fpv_kernel_label(result, row->kernel->name));
        fpv_table_cell(table, fpv_count(row->kernel->launches).text);
        g_autofree char *output = brief_name(row->output ? row->output->name : "-");
        fpv_table_cell(table, output);
        add_error_cells(table, result, row->output);
        fpv_table_cell(table, launch ? fpv_printed("%" PRIu64, launch).text : "-");
        if (has_remarks)
            fpv_table_cell(table, remark_of(row).text)->tone = tone_of(row->trouble);
    }
}

static FpvWord fold_phrase(const FpvRankedKernel *row, double max_ulp)
{
    static const char *const phrases[] = {
        [FPV_TROUBLE_NOT_JUDGED] = "of cuBLAS",       [FPV_TROUBLE_MISSED_ZEROS] = "with missed zeros",
        [FPV_TROUBLE_UNDECIDED] = "partly undecided", [FPV_TROUBLE_WRONG_INTEGERS] = "with wrong integers",
        [FPV_TROUBLE_PAST_LIMIT] = "past a limit",    [FPV_TROUBLE_FINDING] = "with findings",
        [FPV_TROUBLE_NON_FINITE] = "with NaN or inf", [FPV_TROUBLE_FAULT] = "with faults"
    };
    if (row->trouble != FPV_TROUBLE_NONE)
        return fpv_printed("%s", phrases[row->trouble]);
    if (row->max_ulp > 0)
        return fpv_printed("within %s ULP", fpv_figure(max_ulp).text);
    if (row->output && fpv_measured_count(&row->output->stats) > 0)
        return fpv_printed("exact");
    return fpv_printed(row->kernel->checked ? "with nothing measured" : "not checked");
}

static void describe_folded(FpvPage *page, const GPtrArray *rows)
{
    g_autoptr(GPtrArray) phrases = g_ptr_array_new_with_free_func(g_free);
    uint64_t launches = 0;
    double max_ulp = 0;
    FPV_EACH(const FpvRankedKernel, row, rows) {
        launches += row->kernel->launches;
        max_ulp = row->trouble == FPV_TROUBLE_NONE ? MAX(max_ulp, row->max_ulp) : max_ulp;
    }
    FPV_EACH(const FpvRankedKernel, row, rows)
        fpv_strings_add(phrases, "%s", fold_phrase(row, max_ulp).text);
    g_autoptr(GString) text = g_string_new(NULL);
    FPV_EACH(const char, phrase, phrases) {
        guint count = 0;
        FPV_EACH(const FpvRankedKernel, row, rows)
            count += g_str_equal(fold_phrase(row, max_ulp).text, phrase);
        fpv_append_item(text, ", ", "%u %s", count, phrase);
    }
    fpv_page_add(page, FPV_BLOCK_FACT, tone_of(((const FpvRankedKernel *)rows->pdata[0])->trouble), NULL,
                 "and %s (%s %s): %s", fpv_counted(rows->len, "more kernel").text, fpv_count(launches).text,
                 launches == 1 ? "launch" : "launches", text->str);
}

/* The largest errors get a row even where other kernels' troubles would crowd them out. */
static bool holds_record(const GArray *ranking, const FpvRankedKernel *row)
{
    bool in_ulps = row->max_ulp > quiet_ulps, in_scaled = row->max_scaled_ulp > quiet_ulps;
    FPV_EACH_IN(const FpvRankedKernel, other, ranking) {
        if (other == row || other->kernel->is_library)
            continue;
        in_ulps &= other < row ? other->max_ulp < row->max_ulp : other->max_ulp <= row->max_ulp;
        in_scaled &= other < row ? other->max_scaled_ulp < row->max_scaled_ulp
                                 : other->max_scaled_ulp <= row->max_scaled_ulp;
    }
    return in_ulps || in_scaled;
}

static void describe_ranking(FpvPage *page, const FpvResult *result, const GArray *ranking, guint most_rows)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new(), folded = g_ptr_array_new();
    guint library_rows = 0;
    FPV_EACH_IN(FpvRankedKernel, row, ranking) {
        const bool is_quiet = row->trouble == FPV_TROUBLE_NONE && row->max_ulp <= quiet_ulps;
        const guint room = is_quiet && most_rows == SCREEN_ROWS ? QUIET_ROWS : most_rows;
        const bool is_shown =
            ranking->len <= most_rows + 1 ||
            (row->trouble == FPV_TROUBLE_NOT_JUDGED ? library_rows++ < LIBRARY_ROWS
                                                    : shown->len < room || holds_record(ranking, row));
        g_ptr_array_add(is_shown ? shown : folded, row);
    }
    describe_rows(page, result, shown);
    if (folded->len > 0)
        describe_folded(page, folded);
}

void fpv_describe_kernels(FpvPage *page, const FpvResult *result, FpvDetail detail)
{
    const char *figures = result->runs->len > 1 ? ": max ULP (scaled)" : "";
    g_autoptr(GArray) own = fpv_rank_kernels(result, false), carried = fpv_rank_kernels(result, true);
    if (own->len > 0) {
        fpv_page_heading(page, "Kernels, worst first, each launch from its own inputs%s", figures);
        describe_ranking(page, result, own, detail == FPV_DETAIL_SCREEN ? SCREEN_ROWS : DOCUMENT_ROWS);
    }
    if (carried->len > 0) {
        fpv_page_heading(page, "With the error carried from earlier launches%s", figures);
        describe_ranking(page, result, carried, detail == FPV_DETAIL_SCREEN ? CARRIED_ROWS : DOCUMENT_ROWS);
    }
}

static void add_output_row(FpvTable *table, const FpvResult *result, const FpvOutputResult *output)
{
    g_autofree char *label = fpv_output_label(result, output);
    fpv_table_row(table, label)->tone = tone_of(fpv_output_trouble(result, output));
    fpv_table_cell(table, fpv_types[output->stats.type].name);
    fpv_table_cell(table, fpv_count(output->launches).text);
    fpv_table_cell(table, fpv_count(output->stats.count).text);
    add_error_cells(table, result, output);
}

static void describe_full_names(FpvPage *page, const FpvResult *result)
{
    guint listed = 0;
    FPV_EACH(const FpvKernelUse, kernel, result->program.kernels) {
        const char *label = fpv_kernel_label(result, kernel->name);
        if (g_str_equal(label, kernel->name) || listed == DOCUMENT_ROWS)
            continue;
        if (listed++ == 0)
            fpv_page_heading(page, "Kernels' full names");
        fpv_page_add(page, FPV_BLOCK_PARAGRAPH, FPV_TONE_PLAIN, label, "%.*s%s", LONGEST_FULL_NAME,
                     kernel->name, strlen(kernel->name) > LONGEST_FULL_NAME ? "…" : "");
    }
}

void fpv_describe_program_outputs(FpvPage *page, const FpvResult *result)
{
    g_autoptr(GPtrArray) outputs = fpv_outputs_by_run(result);
    if (!result->is_of_program || outputs->len == 0)
        return;
    fpv_page_heading(page, "Outputs, worst first%s", result->runs->len > 1 ? ": max ULP (scaled)" : "");
    FpvTable *table = fpv_page_add_table(page, "llr", "output|type|launches|elements");
    add_error_titles(table, result);
    for (guint i = 0; i < MIN(outputs->len, DOCUMENT_ROWS); i++)
        add_output_row(table, result, fpv_first_output(outputs->pdata[i]));
    if (outputs->len > DOCUMENT_ROWS)
        fpv_page_fact(page, NULL, "and %u more, which the JSON and a .csv have",
                      outputs->len - DOCUMENT_ROWS);
    for (guint i = 0; i < MIN(outputs->len, OUTPUTS_IN_FULL); i++)
        fpv_describe_output(page, result, outputs->pdata[i]);
    describe_full_names(page, result);
}
