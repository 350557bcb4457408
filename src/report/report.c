#include "base/file.h"
#include "report/describe.h"

enum { MAX_BREACHES_SHOWN = 8 };

typedef enum {
    FORMAT_SVG = FPV_PICTURE_SVG,
    FORMAT_PNG = FPV_PICTURE_PNG,
    FORMAT_PDF = FPV_PICTURE_PDF,
    FORMAT_CSV,
    FORMAT_HTML,
    FORMAT_MARKDOWN,
    FORMAT_TEXT,
    FORMAT_COUNT
} ReportFormat;

static bool find_format(ReportFormat *format, const char *path, GError **error)
{
    static const char *const extensions[FORMAT_COUNT] = { ".svg",  ".png", ".pdf", ".csv",
                                                          ".html", ".md",  ".txt" };
    g_autofree char *lower = g_ascii_strdown(path, -1);
    for (*format = 0; *format < FORMAT_COUNT; ++*format)
        if (g_str_has_suffix(lower, extensions[*format]))
            return true;
    return fpv_fail(error, FPV_ERROR_INPUT,
                    "%s: the name must end in .svg, .png, .pdf, .html, .md, .csv or .txt", path);
}

bool fpv_report_check_path(const char *path, GError **error)
{
    return find_format(&(ReportFormat){ 0 }, path, error);
}

static void describe_breaches(FpvPage *page, const FpvResult *result, FpvDetail detail)
{
    g_autoptr(GPtrArray) lines = fpv_sentences_folded(result, result->breaches, detail);
    fpv_page_list(page, NULL, lines, MAX_BREACHES_SHOWN);
}

char *fpv_report_text(const FpvResult *result, FpvTextStyle style)
{
    g_autoptr(FpvPage) page = fpv_page_new();
    fpv_page_add(page, FPV_BLOCK_TITLE, FPV_TONE_PLAIN, NULL, "%s", fpv_result_title(result));
    fpv_describe_measurements(page, result, FPV_DETAIL_SCREEN);
    fpv_describe_causes(page, result, FPV_DETAIL_SCREEN);
    if (result->breaches->len > 0)
        fpv_page_heading(page, "Why it fails");
    describe_breaches(page, result, FPV_DETAIL_SCREEN);
    fpv_describe_next_steps(page, result);
    fpv_describe_verdict(page, result);
    return fpv_page_to_terminal(page, style);
}

static bool write_picture(const char *path, const GPtrArray *charts, FpvPictureFormat format, GError **error)
{
    g_autoptr(GString) picture =
        fpv_charts_draw((const FpvChart *const *)charts->pdata, charts->len, format, error);
    if (!picture)
        g_prefix_error(error, "%s: ", path);
    return picture && fpv_file_replace(path, picture->str, (gssize)picture->len, error);
}

/* The caller frees the list, which borrows them. */
static GPtrArray *charts_of(const FpvPage *page)
{
    GPtrArray *charts = g_ptr_array_new();
    FPV_EACH(const FpvPageBlock, block, page)
        if (block->charts)
            g_ptr_array_extend(charts, block->charts, NULL, NULL);
    return charts;
}

void fpv_page_restyle(FpvPage *page, const FpvPlotOptions *options)
{
    g_autoptr(GPtrArray) charts = charts_of(page);
    fpv_charts_restyle(charts, options);
}

bool fpv_page_write(const char *path, const FpvPage *page, GError **error)
{
    ReportFormat format;
    if (!find_format(&format, path, error))
        return false;
    g_autoptr(GPtrArray) charts = charts_of(page);
    g_autofree char *text = NULL;
    switch (format) {
    case FORMAT_CSV: text = fpv_charts_to_csv(charts); break;
    case FORMAT_HTML: text = fpv_page_to_html(page, error); break;
    case FORMAT_MARKDOWN: text = fpv_page_to_markdown(page); break;
    case FORMAT_TEXT: text = fpv_page_to_terminal(page, (FpvTextStyle){ 0 }); break;
    default: return write_picture(path, charts, (FpvPictureFormat)format, error);
    }
    return text && fpv_file_replace(path, text, -1, error);
}

static void describe_overview(FpvPage *page, const FpvResult *const results[], size_t count)
{
    size_t failed = 0;
    for (size_t i = 0; i < count; i++)
        failed += !fpv_result_passed(results[i]);
    fpv_page_add(page, FPV_BLOCK_TITLE, FPV_TONE_PLAIN, NULL, "%zu results of fpverify", count);
    fpv_page_add(page, FPV_BLOCK_VERDICT, failed ? FPV_TONE_BAD : FPV_TONE_PLAIN,
                 failed ? "FAIL" : "MEASURED", "%zu of %zu failed.", failed, count);
    for (size_t i = 0; i < count; i++)
        if (!fpv_result_passed(results[i]))
            fpv_page_fact(page, NULL, "%s", fpv_result_title(results[i]));
}

/* In a document the verdict comes first, where in a terminal it comes last. With NULL for `plots` it has
 * none. */
static void describe_result(FpvPage *page, const FpvResult *result, const FpvPlotOptions *plots)
{
    fpv_page_add(page, FPV_BLOCK_TITLE, FPV_TONE_PLAIN, NULL, "%s", fpv_result_title(result));
    fpv_describe_verdict(page, result);
    describe_breaches(page, result, FPV_DETAIL_DOCUMENT);
    fpv_page_heading(page, "What was run");
    fpv_describe_measurements(page, result, FPV_DETAIL_DOCUMENT);
    fpv_describe_causes(page, result, FPV_DETAIL_DOCUMENT);
    fpv_describe_next_steps(page, result);
    fpv_describe_program_outputs(page, result);
    if (plots)
        fpv_charts_add_results(fpv_page_add_charts(page), &result, 1, plots);
    if (result->command) {
        fpv_page_heading(page, "To reproduce");
        fpv_page_add(page, FPV_BLOCK_CODE, FPV_TONE_PLAIN, NULL, "%s", result->command);
    }
}

bool fpv_report_write(const char *path, const FpvResult *const results[], size_t count,
                      const FpvPlotOptions *plots, GError **error)
{
    ReportFormat format;
    if (!find_format(&format, path, error) || !fpv_plot_options_check(plots, results, count, error))
        return false;
    if (format == FORMAT_CSV && !plots->kinds) {
        g_autofree char *text = fpv_results_to_csv(results, count);
        return fpv_file_replace(path, text, -1, error);
    }
    g_autoptr(FpvPage) page = fpv_page_new();
    if (count > 1)
        describe_overview(page, results, count);
    const bool overlays = fpv_results_overlay(results, count, plots);
    for (size_t i = 0; i < count; i++)
        describe_result(page, results[i], overlays ? NULL : plots);
    if (overlays)
        fpv_charts_add_results(fpv_page_add_charts(page), results, count, plots);
    fpv_page_restyle(page, plots);
    return fpv_page_write(path, page, error);
}
