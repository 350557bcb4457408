/* The setting and the builds. */
#include "report/describe.h"

static void describe_device(FpvPage *page, const FpvResult *result)
{
    const char *device = fpv_result_device_text(result);
    if (!device)
        return;
    g_autoptr(GString) text =
        g_string_new(g_str_equal(result->device, "gpu") && result->device_name ? "GPU" : "");
    fpv_append_item(text, ", ", "%s", device);
    if (result->arch)
        fpv_append_item(text, ", ", "%s", result->arch);
    if (result->nvcc_version)
        fpv_append_item(text, ", ", "nvcc %s", result->nvcc_version);
    fpv_page_fact(page, "device", "%s", text->str);
}

static bool has_estimates(const FpvResult *result)
{
    FPV_EACH(const FpvRunResult, run, result->runs)
        FPV_EACH(const FpvOutputResult, output, run->outputs)
            if (output->stats.estimated > 0)
                return true;
    return false;
}

static void describe_reference(FpvPage *page, const FpvResult *result)
{
    const FpvReferenceInfo *reference = &result->reference;
    static const char *const meanings[][3] = {
        /* the kind; proven; estimated */
        { "definition", "exact, from the mathematical definition" },
        { "derived", "exact, from the kernel run on real numbers",
          "estimated, from the kernel run on real numbers" },
        { "ptx-as-given", "exact for the PTX as given", "estimated for the PTX as given" },
        { "given", "as given, and not proven" },
    };
    if (!reference->kind)
        return;
    g_autoptr(GString) text = g_string_new(reference->kind);
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (g_str_equal(reference->kind, meanings[i][0]))
            g_string_assign(text, meanings[i][meanings[i][2] && has_estimates(result) ? 2 : 1]);
    if (reference->method)
        fpv_append_item(text, "; ", "%s", reference->method);
    if (reference->precision_bits)
        fpv_append_item(text, ", ", "%s", fpv_counted(reference->precision_bits, "bit").text);
    fpv_page_fact(page, "reference", "%s", text->str);
}

static void describe_setting(FpvPage *page, const FpvResult *result)
{
    const FpvSampling *sampling = &result->sampling;
    if (result->kernel)
        fpv_page_fact(page, "kernel", "%s", result->kernel);
    describe_device(page, result);
    describe_reference(page, result);
    if (result->has_seed)
        fpv_page_fact(page, "seed", "%" G_GUINT64_FORMAT, result->seed);
    if (result->is_of_program)
        fpv_describe_launches(page, &result->program);
    else if (sampling->total > 0 && sampling->checked < sampling->total)
        fpv_page_add(page, FPV_BLOCK_FACT, FPV_TONE_WARNING, "sample", "only %s of %s %s were checked",
                     fpv_count(sampling->checked).text, fpv_count(sampling->total).text,
                     sampling->unit ? sampling->unit : "parts");
}

static void add_timing_cells(FpvTable *table, const FpvRunTiming *timing)
{
    const FpvTone tone = timing->comparable ? FPV_TONE_PLAIN : FPV_TONE_FAINT;
    const FpvWord median =
        fpv_printed("%s%s", fpv_duration(timing->median_seconds).text, timing->comparable ? "" : "*");
    fpv_table_cell(table, timing->samples ? median.text : "-")->tone = tone;
    const FpvWord spread = fpv_duration(timing->max_seconds - timing->min_seconds);
    fpv_table_cell(table, timing->samples ? spread.text : "-")->tone = tone;
}

static void describe_builds(FpvPage *page, const FpvResult *result)
{
    static const char *const alignments[2][2] = { { "llw", "llrrw" }, { "llrrw", "llrrrrw" } };
    bool timed = false, sized = false, incomparable = false;
    FPV_EACH(const FpvRunResult, run, result->runs) {
        timed |= run->timing.samples > 0;
        sized |= run->resources.registers > 0;
        incomparable |= run->timing.samples > 0 && !run->timing.comparable;
    }
    g_autofree char *header = g_strconcat("build|bit-exact", timed ? "|kernel time|spread" : "",
                                          sized ? "|registers|local" : "", "|flags", NULL);
    FpvTable *table = fpv_page_add_table(page, alignments[timed][sized], header);
    FPV_EACH(const FpvRunResult, run, result->runs) {
        fpv_table_row(table, run->build);
        fpv_table_cell(table, run->bit_exact ? "yes" : "no")->tone =
            run->bit_exact ? FPV_TONE_PLAIN : FPV_TONE_WARNING;
        if (timed)
            add_timing_cells(table, &run->timing);
        if (sized) {
            const FpvRunResources *used = &run->resources;
            fpv_table_cell(table, used->registers ? fpv_count(used->registers).text : "-");
            fpv_table_cell(
                table, used->registers ? fpv_printed("%s B", fpv_count(used->local_bytes).text).text : "-");
        }
        fpv_table_cell(table, run->flags);
    }
    if (incomparable)
        fpv_page_add(page, FPV_BLOCK_PARAGRAPH, FPV_TONE_FAINT, NULL,
                     "* A debug build: its time is not comparable with the others.");
}

/* Each doubt once, with the builds that share it. */
static void describe_doubts(FpvPage *page, const FpvResult *result, FpvDetail detail)
{
    g_autoptr(GPtrArray) doubts = g_ptr_array_new_with_free_func(g_free);
    bool modelled = false;
    FPV_EACH(const FpvRunResult, run, result->runs) {
        modelled |= !run->bit_exact;
        FPV_EACH(const char, doubt, run->doubts)
            fpv_strings_add(doubts, "%s", doubt);
    }
    if (modelled)
        fpv_page_add(page, FPV_BLOCK_PARAGRAPH, FPV_TONE_WARNING, "not bit-exact",
                     "the figures of such a build are a model's, and a GPU's may differ.");
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    FPV_EACH(const char, doubt, doubts) {
        g_autoptr(GString) builds = g_string_new(NULL);
        FPV_EACH(const FpvRunResult, run, result->runs)
            if (g_ptr_array_find_with_equal_func(run->doubts, doubt, g_str_equal, NULL))
                fpv_append_item(builds, ", ", "%s", run->build);
        const bool is_of_lone_build = result->is_of_program && result->runs->len == 1;
        g_ptr_array_add(sentences,
                        is_of_lone_build ? g_strdup(doubt) : g_strdup_printf("%s (%s)", doubt, builds->str));
    }
    g_autoptr(GPtrArray) lines = fpv_sentences_folded(result, sentences, detail);
    fpv_page_list(page, NULL, lines, G_MAXUINT);
}

void fpv_describe_measurements(FpvPage *page, const FpvResult *result, FpvDetail detail)
{
    describe_setting(page, result);
    fpv_describe_findings(page, result, detail, true);
    if (fpv_result_has_memory_fault(result))
        fpv_page_add(page, FPV_BLOCK_PARAGRAPH, FPV_TONE_WARNING, "note",
                     "%s is not rounding. Mend it before trusting any figure below.",
                     result->is_of_program ? "such a fault" : "a memory fault");
    fpv_describe_remarks(page, result, detail, FPV_TONE_WARNING, "warning", result->warnings);
    if (fpv_result_device_text(result) && result->runs->len > 0) {
        /* A program's kernels need the room, and their table names the builds. */
        if (!result->is_of_program || detail == FPV_DETAIL_DOCUMENT)
            describe_builds(page, result);
        describe_doubts(page, result, detail);
    }
    if (result->is_of_program) {
        fpv_describe_program_errors(page, result, detail);
        return;
    }
    g_autoptr(GPtrArray) outputs = fpv_outputs_by_run(result);
    FPV_EACH(const GPtrArray, runs, outputs) {
        /* A table of signs says all there is to say of the integer output, which holds them. */
        if (fpv_output_is_float(fpv_first_output(runs)) || !fpv_result_has_signs(result))
            fpv_describe_output(page, result, runs);
    }
    fpv_describe_signs(page, result);
}
