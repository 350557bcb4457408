#include "base/file.h"
#include "report/csv.h"
#include "report/describe.h"
#include "report/write.h"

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
    ReportFormat format;
    return find_format(&format, path, error);
}

bool fpv_report_embeds_charts(const char *path)
{
    ReportFormat format;
    return find_format(&format, path, NULL) && format == FORMAT_HTML;
}

bool fpv_report_check_plots(const char *plots, GError **error)
{
    g_autoptr(FpvResult) empty = fpv_result_new();
    g_autoptr(GPtrArray) charts = fpv_charts_new();
    return fpv_charts_add_result(charts, empty, plots, error);
}

char *fpv_report_text(const FpvResult *result, FpvTextStyle style)
{
    g_autoptr(FpvPage) page = fpv_page_new();
    fpv_page_add(page, FPV_BLOCK_TITLE, FPV_TONE_PLAIN, NULL, "%s", fpv_result_title(result));
    fpv_describe_measurements(page, result);
    fpv_describe_causes(page, result);
    if (result->breaches->len > 0)
        fpv_page_heading(page, "Why it fails");
    fpv_describe_breaches(page, result);
    fpv_describe_verdict(page, result);
    return fpv_page_to_terminal(page, style);
}

bool fpv_page_add_charts(FpvPage *page, const GPtrArray *charts, GError **error)
{
    if (charts->len > 0)
        fpv_page_heading(page, "Plots");
    FPV_EACH(const FpvChart, chart, charts) {
        g_autoptr(GString) svg = fpv_charts_draw(&chart, 1, FPV_PICTURE_SVG, error);
        if (!svg)
            return false;
        fpv_page_add(page, FPV_BLOCK_PICTURE, FPV_TONE_PLAIN, chart->title, "%s", svg->str);
    }
    return true;
}

static char *lay_out(ReportFormat format, const FpvPage *page, const GPtrArray *charts)
{
    switch (format) {
    case FORMAT_CSV: return fpv_charts_to_csv(charts);
    case FORMAT_HTML: return fpv_page_to_html(page);
    case FORMAT_MARKDOWN: return fpv_page_to_markdown(page);
    default: return fpv_page_to_terminal(page, (FpvTextStyle){ 0 });
    }
}

bool fpv_report_write_parts(const char *path, const FpvPage *page, const GPtrArray *charts, GError **error)
{
    ReportFormat format;
    if (!find_format(&format, path, error))
        return false;
    if (format > FORMAT_PDF) {
        g_autofree char *text = lay_out(format, page, charts);
        return fpv_file_replace(path, text, -1, error);
    }
    g_autoptr(GString) picture =
        fpv_charts_draw((const FpvChart *const *)charts->pdata, charts->len, (FpvPictureFormat)format, error);
    if (!picture)
        g_prefix_error(error, "%s: ", path);
    return picture && fpv_file_replace(path, picture->str, (gssize)picture->len, error);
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

/* In a document the verdict comes first, where in a terminal it comes last. */
static bool describe_result(FpvPage *page, const FpvResult *result, const GPtrArray *charts, GError **error)
{
    fpv_page_add(page, FPV_BLOCK_TITLE, FPV_TONE_PLAIN, NULL, "%s", fpv_result_title(result));
    fpv_describe_verdict(page, result);
    fpv_describe_breaches(page, result);
    fpv_page_heading(page, "What was run");
    fpv_describe_measurements(page, result);
    if (charts && !fpv_page_add_charts(page, charts, error))
        return false;
    fpv_describe_causes(page, result);
    if (result->command) {
        fpv_page_heading(page, "To reproduce");
        fpv_page_add(page, FPV_BLOCK_CODE, FPV_TONE_PLAIN, NULL, "%s", result->command);
    }
    return true;
}

bool fpv_report_write(const char *path, const FpvResult *const results[], size_t count, const char *plots,
                      GError **error)
{
    ReportFormat format;
    if (!find_format(&format, path, error))
        return false;
    if (format == FORMAT_CSV && !plots) {
        g_autofree char *text = fpv_results_to_csv(results, count);
        return fpv_file_replace(path, text, -1, error);
    }
    g_autoptr(FpvPage) page = fpv_page_new();
    g_autoptr(GPtrArray) all_charts = fpv_charts_new();
    if (count > 1)
        describe_overview(page, results, count);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GPtrArray) charts = fpv_charts_new();
        if (!fpv_charts_add_result(charts, results[i], plots, error) ||
            !describe_result(page, results[i], format == FORMAT_HTML ? charts : NULL, error))
            return false;
        g_ptr_array_extend_and_steal(all_charts, g_steal_pointer(&charts));
    }
    return fpv_report_write_parts(path, page, all_charts, error);
}
