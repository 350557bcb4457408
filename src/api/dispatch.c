/* Each command, from a request to the text that it prints. */
#include "api/check.h"
#include "command/help.h"
#include "command/outputs.h"
#include "gpu/gpu.h"
#include "host/build.h"
#include "nvcc/nvcc.h"
#include "result/schema.h"
#include "suite/runner.h"
#include "suite/suite.h"

static bool measure(FpvCheck *check, GError **error)
{
    check->result = fpv_request_execute(&check->arrays, check->request, &check->progress, error);
    if (!check->result)
        return false;
    check->passed = fpv_result_passed(check->result);
    check->is_for_errors = check->result->is_of_program;
    check->text = fpv_report_text(check->result, check->is_for_errors ? check->error_style : check->style);
    check->json = fpv_document_text(&fpv_result_kind, check->result);
    return true;
}

static bool regress(FpvCheck *check, GError **error)
{
    g_autoptr(FpvRegression) regression =
        fpv_regress(check->request, check->program, &check->progress, error);
    if (!regression)
        return false;
    check->passed = fpv_regression_passed(regression);
    check->text = fpv_regression_text(regression, check->style);
    check->json = fpv_document_text(&fpv_regression_kind, regression);
    return true;
}

static char *build(const FpvCheck *check, GError **error)
{
    const FpvRequest *request = check->request;
    g_autofree char *program = fpv_find_program(check->program, NULL);
    if (!program)
        return fpv_fail_null(error, FPV_ERROR_COMPILER,
                             "build needs the program fpverify: name it with fpv_check_set_program");
    FpvSource source = request->source;
    g_autoptr(FpvGpu) gpu = !source.arch && fpv_gpu_count() > 0 ? fpv_gpu_open(0, NULL) : NULL;
    if (gpu && !fpv_nvcc_lacks_target(fpv_arch_number(fpv_gpu_arch(gpu))))
        source.gpu_arch = fpv_gpu_arch(gpu);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_extend(words, request->passed, NULL, NULL);
    g_ptr_array_add(words, NULL);
    return fpv_host_run_build((const char *const *)words->pdata, request->base_directory, program, &source,
                              error);
}

static char *report_results(const FpvCheck *check, const char *const *outputs, GError **error)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_result_free);
    g_autoptr(GString) text = g_string_new(NULL);
    FPV_EACH(char, path, check->request->operands) {
        FpvResult *result = fpv_document_load(&fpv_result_kind, path, error);
        if (!result)
            return NULL;
        g_ptr_array_add(results, result);
        g_autofree char *shown = *outputs ? NULL : fpv_report_text(result, check->style);
        if (shown)
            g_string_append_printf(text, "%s%s", text->len ? "\n" : "", shown);
    }
    FpvPlotOptions plots = check->request->plots;
    plots.files = (const char *const *)check->request->operands->pdata;
    for (; *outputs; outputs++)
        if (!fpv_report_write(*outputs, (const FpvResult *const *)results->pdata, results->len, &plots,
                              error))
            return NULL;
    return g_strdup(text->str);
}

static char *report_regression(const char *path, const char *const *outputs, FpvTextStyle style,
                               GError **error)
{
    g_autoptr(FpvRegression) regression = fpv_document_load(&fpv_regression_kind, path, error);
    if (!regression)
        return NULL;
    for (const char *const *output = outputs; *output; output++)
        if (!fpv_regression_report(*output, regression, error))
            return NULL;
    return *outputs ? g_strdup("") : fpv_regression_text(regression, style);
}

/* With nowhere to write, the report is the text. */
static char *report(const FpvCheck *check, GError **error)
{
    const char *first = g_ptr_array_index(check->request->operands, 0);
    const char *const *outputs =
        check->request->output ? check->request->output : (const char *const[]){ NULL };
    if (check->request->operands->len == 1 && fpv_document_is(&fpv_regression_kind, first))
        return report_regression(first, outputs, check->style, error);
    if (check->request->operands->len > 1 || !fpv_document_is(&fpv_night_kind, first))
        return report_results(check, outputs, error);
    if (check->request->plots.names || check->request->plots.outputs)
        return fpv_fail_null(
            error, FPV_ERROR_INPUT,
            "%s is a history, whose plots go by case: --names and --plot-outputs are for results", first);
    g_autoptr(FpvPage) trend = fpv_trend_page(first, error);
    if (!trend)
        return NULL;
    fpv_page_restyle(trend, &check->request->plots);
    for (const char *const *output = outputs; *output; output++)
        if (!fpv_page_write(*output, trend, error))
            return NULL;
    return *outputs ? g_strdup("") : fpv_page_to_terminal(trend, check->style);
}

bool fpv_check_dispatch(FpvCheck *check, GError **error)
{
    const FpvRequest *request = check->request;
    if (fpv_request_measures(request))
        return measure(check, error);
    check->passed = true;
    if (request->help)
        check->text = fpv_request_help(request);
    else if (request->version)
        check->text = g_strdup_printf("fpverify %s\n", fpv_version());
    else if (!fpv_request_prepare_outputs(request, error))
        return false;
    else if (request->command == FPV_COMMAND_REGRESS)
        return regress(check, error);
    else if (request->command == FPV_COMMAND_BUILD)
        check->text = build(check, error);
    else if (request->command == FPV_COMMAND_LIST)
        check->text = fpv_request_list_kernels(request, error);
    else
        check->text = report(check, error);
    return check->text != NULL;
}
