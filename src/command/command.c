#include "command/outputs.h"
#include "command/pipeline.h"
#include "report/report.h"
#include "result/schema.h"

FpvResultArrays fpv_result_arrays_new(void)
{
    return (FpvResultArrays){ .computed = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_array_unref),
                              .exact = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_exact_free),
                              .first_exact = g_array_new(FALSE, FALSE, sizeof(unsigned)) };
}

void fpv_result_arrays_clear(FpvResultArrays *arrays)
{
    g_ptr_array_unref(arrays->computed);
    g_ptr_array_unref(arrays->exact);
    g_array_unref(arrays->first_exact);
}

static bool write_outputs(const FpvResult *result, const FpvRequest *request, GError **error)
{
    for (const char *const *path = request->json; path && *path; path++)
        if (!g_str_equal(*path, "-") && !fpv_document_save(&fpv_result_kind, result, *path, error))
            return false;
    for (const char *const *path = request->plot; path && *path; path++)
        if (!fpv_report_write(*path, &result, 1, &request->plots, error))
            return false;
    return true;
}

bool fpv_request_measures(const FpvRequest *request)
{
    return !request->help && !request->version && fpv_request_commands(request) & FPV_COMMANDS_THAT_MEASURE;
}

static FpvResult *execute(FpvResultArrays *arrays, const FpvRequest *request, const FpvProgress *progress,
                          GError **error)
{
    if (!fpv_request_measures(request))
        return fpv_fail_null(error, FPV_ERROR_INPUT, "this command measures nothing");
    if (!fpv_request_prepare_outputs(request, error))
        return NULL;
    g_autoptr(FpvResult) result =
        request->command == FPV_COMMAND_COMPARE ? fpv_request_compare(arrays, request, error)
        : fpv_request_commands(request) & FPV_COMMANDS_OF_APPS
            ? fpv_request_verify_app(request, progress, error)
        : request->result.path ? fpv_request_judge_product(arrays, request, progress, error)
                               : fpv_request_verify(arrays, request, progress, error);
    if (!result || !fpv_ledger_check(error))
        return NULL;
    if (!result->command)
        result->command = fpv_request_command_line(request);
    FPV_EACH(FpvFinding, finding, result->findings)
        finding->allowed =
            request->allowed[finding->cause] || fpv_cause_has(finding->cause, FPV_TRAIT_NO_FAILURE);
    fpv_result_judge(result);
    return write_outputs(result, request, error) ? g_steal_pointer(&result) : NULL;
}

FpvResult *fpv_request_execute(FpvResultArrays *arrays, const FpvRequest *request,
                               const FpvProgress *progress, GError **error)
{
    g_auto(FpvResultArrays) unwanted = fpv_result_arrays_new();
    FpvLedger *outer = fpv_ledger_enter(request->ledger);
    FpvResult *result = execute(arrays ? arrays : &unwanted, request, progress, error);
    fpv_ledger_enter(outer);
    return result;
}
