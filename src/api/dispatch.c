/* Each command, from a request to the text that it prints. */
#include "api/check.h"
#include "command/help.h"
#include "command/outputs.h"
#include "result/json.h"
#include "suite/suite.h"

#include <stdatomic.h>

/* A suite forks a process for each case, and neither OpenMP nor CUDA survives a fork once it has started. */
static atomic_bool has_measured;

static bool measure(FpvCheck *check, GError **error)
{
    has_measured = true;
    check->result = fpv_request_execute(check->request, &check->progress, error);
    if (!check->result)
        return false;
    check->passed = fpv_result_passed(check->result);
    check->text = fpv_report_text(check->result, check->style);
    check->json = fpv_result_to_json(check->result);
    return true;
}

/* The words that every case of a suite gets. The array owns them, and ends with NULL. */
static GPtrArray *options_for_cases(const FpvRequest *request)
{
    static const FpvOptionId shared[] = { FPV_OPTION_DEVICE, FPV_OPTION_ARCH, FPV_OPTION_THREADS };
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++) {
        if (!fpv_request_has(request, shared[i]))
            continue;
        g_ptr_array_add(words, g_strconcat("--", fpv_options[shared[i]].name, NULL));
        g_ptr_array_add(words, g_strdup(fpv_request_text(request, shared[i])));
    }
    g_ptr_array_add(words, NULL);
    return words;
}

/* Those of --merge, and then the operands after the suite: a shell turns `--merge *.json` into both. */
static GPtrArray *files_to_merge(const FpvRequest *request)
{
    GPtrArray *files = g_ptr_array_new();
    g_autofree const char **named = fpv_request_list(request, FPV_OPTION_MERGE);
    for (const char **file = named; *file; file++)
        g_ptr_array_add(files, (void *)*file);
    for (unsigned i = 1; i < request->operands->len; i++)
        g_ptr_array_add(files, g_ptr_array_index(request->operands, i));
    g_ptr_array_add(files, NULL);
    return files;
}

static bool regress(FpvCheck *check, GError **error)
{
    if (has_measured)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "regress forks, so it must come before any other check in a process");
    const FpvRequest *request = check->request;
    g_autofree const char **json = fpv_request_list(request, FPV_OPTION_JSON);
    g_autofree const char **junit = fpv_request_list(request, FPV_OPTION_JUNIT);
    g_autofree const char **markdown = fpv_request_list(request, FPV_OPTION_MARKDOWN);
    g_autofree const char **plot = fpv_request_list(request, FPV_OPTION_PLOT);
    g_autofree const char **filters = fpv_request_list(request, FPV_OPTION_FILTER);
    g_autoptr(GPtrArray) merged = files_to_merge(request);
    g_autoptr(GPtrArray) for_cases = options_for_cases(request);
    const FpvRegressOptions options = {
        .suite = g_ptr_array_index(request->operands, 0),
        .baseline = fpv_request_text(request, FPV_OPTION_BASELINE),
        .update = fpv_request_has(request, FPV_OPTION_UPDATE),
        .filters = *filters ? filters : NULL,
        .shard = fpv_request_text(request, FPV_OPTION_SHARD),
        .merge = merged->len > 1 ? (const char *const *)merged->pdata : NULL,
        .options = (const char *const *)for_cases->pdata,
        .json = json,
        .junit = junit,
        .markdown = markdown,
        .history = fpv_request_text(request, FPV_OPTION_HISTORY),
        .plot = plot,
        .progress = check->progress,
    };
    g_autoptr(FpvRegression) regression = fpv_regress(&options, error);
    if (!regression)
        return false;
    check->passed = fpv_regression_passed(regression);
    check->text = fpv_regression_text(regression, check->style);
    check->json = fpv_regression_json(regression);
    return true;
}

static char *report_results(const FpvCheck *check, const char *const *outputs, GError **error)
{
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_result_free);
    g_autoptr(GString) text = g_string_new(NULL);
    FPV_EACH(char, path, check->request->operands) {
        FpvResult *result = fpv_result_load(path, error);
        if (!result)
            return NULL;
        g_ptr_array_add(results, result);
        g_autofree char *shown = *outputs ? NULL : fpv_report_text(result, check->style);
        if (shown)
            g_string_append_printf(text, "%s%s", text->len ? "\n" : "", shown);
    }
    for (; *outputs; outputs++)
        if (!fpv_report_write(*outputs, (const FpvResult *const *)results->pdata, results->len,
                              fpv_request_text(check->request, FPV_OPTION_PLOTS), error))
            return NULL;
    return g_strdup(text->str);
}

static char *report_regression(const char *path, const char *const *outputs, FpvTextStyle style,
                               GError **error)
{
    g_autoptr(FpvRegression) regression = fpv_regression_load(path, error);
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
    g_autofree const char **outputs = fpv_request_list(check->request, FPV_OPTION_OUTPUT);
    if (check->request->operands->len == 1 && fpv_regression_is_file(first))
        return report_regression(first, outputs, check->style, error);
    if (check->request->operands->len > 1 || !fpv_history_is_file(first))
        return report_results(check, outputs, error);
    for (const char **output = outputs; *output; output++)
        if (!fpv_history_report(*output, first, error))
            return NULL;
    return *outputs ? g_strdup("") : fpv_history_text(first, check->style, error);
}

bool fpv_check_dispatch(FpvCheck *check, GError **error)
{
    const FpvRequest *request = check->request;
    if (fpv_request_measures(request))
        return measure(check, error);
    check->passed = true;
    if (fpv_request_has(request, FPV_OPTION_HELP))
        check->text = fpv_request_help(request);
    else if (fpv_request_has(request, FPV_OPTION_VERSION))
        check->text = g_strdup_printf("fpverify %s\n", fpv_version());
    else if (!fpv_request_prepare_outputs(request, error))
        return false;
    else if (request->command == FPV_COMMAND_REGRESS)
        return regress(check, error);
    else if (request->command == FPV_COMMAND_LIST)
        check->text = fpv_request_list_kernels(request, error);
    else
        check->text = report(check, error);
    return check->text != NULL;
}
