/* A check's life, its command line and its options. */
#include "api/check.h"

#include "api/environment.h"
#include "command/outputs.h"
#include "result/program.h"

const char *fpv_version(void)
{
    return PACKAGE_VERSION;
}

FpvCheck *fpv_check_new_from_words(const char *const *words)
{
    g_auto(FpvCallerEnvironment) callers = fpv_environment_enter();
    FpvCheck *check = g_new0(FpvCheck, 1);
    check->request = fpv_request_new(NULL);
    check->arrays = fpv_result_arrays_new();
    fpv_request_add_words(check->request, words, &check->error);
    return check;
}

FpvCheck *fpv_check_new(const char *command)
{
    FpvCheck *check = fpv_check_new_from_words((const char *const[]){ NULL });
    fpv_check_add(check, "%s", command ? command : "");
    return check;
}

FpvCheck *fpv_check_new_run(const char *source)
{
    FpvCheck *check = fpv_check_new(NULL);
    check->request->command = FPV_COMMAND_RUN;
    if (source)
        g_ptr_array_add(check->request->operands, g_strdup(source));
    return check;
}

FpvCheck *fpv_check_new_explain(const char *source)
{
    FpvCheck *check = fpv_check_new_run(source);
    check->request->explain = true;
    return check;
}

void fpv_check_free(FpvCheck *check)
{
    if (!check)
        return;
    fpv_request_free(check->request);
    g_clear_error(&check->error);
    g_clear_pointer(&check->result, fpv_result_free);
    fpv_result_arrays_clear(&check->arrays);
    g_free(check->program);
    g_free(check->text);
    g_free(check->json);
    g_clear_pointer(&check->output_labels, g_ptr_array_unref);
    g_free(check);
}

/* Options are still read after a mistake, so that the older reports among them can be withdrawn. */
static GError **first_error(FpvCheck *check)
{
    return check->error ? NULL : &check->error;
}

void fpv_check_add(FpvCheck *check, const char *format, ...)
{
    g_auto(FpvCallerEnvironment) callers = fpv_environment_enter();
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (check->request)
        fpv_request_add_line(check->request, line, first_error(check));
}

/* NULL if there is none, or the check has run. */
static const FpvOption *option_named(FpvCheck *check, const char *name)
{
    const FpvOption *option = check->request && name ? fpv_option_find(name) : NULL;
    if (check->request && !option)
        fpv_option_refuse(name ? name : "NULL", first_error(check));
    return option;
}

void fpv_check_set_number(FpvCheck *check, const char *option, double value)
{
    g_auto(FpvCallerEnvironment) callers = fpv_environment_enter();
    const FpvOption *found = option_named(check, option);
    if (found)
        fpv_request_set_number(check->request, found, value, first_error(check));
}

void fpv_check_set_text(FpvCheck *check, const char *option, const char *value)
{
    g_auto(FpvCallerEnvironment) callers = fpv_environment_enter();
    const FpvOption *found = option_named(check, option);
    if (found)
        fpv_request_set(check->request, found, value, first_error(check));
}

void fpv_check_set_flag(FpvCheck *check, const char *option)
{
    fpv_check_set_text(check, option, NULL);
}

static void report_stage(void *context, FpvProgressPoint point)
{
    const FpvCheck *check = context;
    check->report(check->progress_context, point.stage, point.fraction_done);
}

static void report_step(void *context, FpvProgressPoint point)
{
    const FpvCheck *check = context;
    check->report_step(check->progress_context, point.stage, point.fraction_done, point.step,
                       point.step_count);
}

void fpv_check_set_progress(FpvCheck *check, FpvProgressFunction *report, void *context)
{
    check->progress = (FpvProgress){ report ? report_stage : NULL, check };
    check->report = report;
    check->progress_context = context;
}

void fpv_check_set_step_progress(FpvCheck *check, FpvStepProgressFunction *report, void *context)
{
    check->progress = (FpvProgress){ report ? report_step : NULL, check };
    check->report_step = report;
    check->progress_context = context;
}

void fpv_check_set_print(FpvCheck *check, FpvPrintFunction *print, void *context)
{
    if (!check->request)
        return;
    check->request->verify.print = print;
    check->request->verify.print_context = context;
}

void fpv_check_set_terminal(FpvCheck *check, int colour, int columns)
{
    check->style = check->error_style = (FpvTextStyle){ colour != 0, columns };
}

void fpv_check_set_program(FpvCheck *check, const char *path)
{
    g_free(check->program);
    check->program = g_strdup(path);
}

static GPtrArray *output_labels_of(const FpvResult *result)
{
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    if (result->runs->len > 0)
        FPV_EACH(const FpvOutputResult, output, ((const FpvRunResult *)result->runs->pdata[0])->outputs)
            g_ptr_array_add(labels, fpv_output_label(result, output));
    return labels;
}

static void run_request(FpvCheck *check)
{
    g_auto(FpvCallerEnvironment) callers = fpv_environment_enter();
    FpvLedger *outer = fpv_ledger_enter(check->request->ledger);
    fpv_request_finish(check->request, first_error(check));
    if (check->error || !fpv_check_dispatch(check, &check->error)) {
        fpv_request_withdraw_reports(check->request);
    } else if (check->json && check->request->json && g_strv_contains(check->request->json, "-")) {
        g_free(check->text);
        check->text = g_strdup(check->json);
        check->is_for_errors = false;
    }
    check->output_labels = check->result ? output_labels_of(check->result) : NULL;
    fpv_ledger_enter(outer);
}

FpvStatus fpv_check_run(FpvCheck *check)
{
    if (check->request)
        run_request(check);
    g_clear_pointer(&check->request, fpv_request_free);
    if (!check->error)
        return check->passed ? FPV_PASSED : FPV_FAILED;
    const bool is_tool = g_error_matches(check->error, FPV_ERROR, FPV_ERROR_COMPILER) ||
                         g_error_matches(check->error, FPV_ERROR, FPV_ERROR_DEVICE);
    return is_tool ? FPV_TOOL_FAILED : FPV_BAD_INPUT;
}
