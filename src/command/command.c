#include "command/command.h"

#include "command/outputs.h"
#include "command/setup.h"
#include "explain/explain.h"
#include "report/report.h"
#include "result/json.h"
#include "sweep/sweep.h"

#include <errno.h>
#include <unistd.h>

static bool read_allowed(bool allowed[FPV_CAUSE_COUNT], const FpvRequest *request, GError **error)
{
    g_autofree const char **lists = fpv_request_list(request, FPV_OPTION_ALLOW);
    g_autofree char *joined = g_strjoinv(",", (char **)lists);
    g_auto(GStrv) names = g_strsplit(joined, ",", -1);
    for (char **name = names; *name; name++) {
        FpvCause cause;
        if (!fpv_cause_parse(&cause, g_strstrip(*name), error)) {
            g_prefix_error(error, "--allow: ");
            return false;
        }
        allowed[cause] = true;
    }
    return true;
}

static bool explain(FpvVerification *verification, const FpvRequest *request, GError **error)
{
    const char *saved = fpv_request_text(request, FPV_OPTION_SAVE);
    verification->result->command = fpv_request_command_line(request);
    g_autofree char *name =
        g_strdup_printf("fpverify-reproducer-%08x", g_str_hash(verification->result->command));
    g_autofree char *folder = saved ? g_strdup(saved) : fpv_request_path(request, name);
    const FpvExplainOptions options = { fpv_request_has(request, FPV_OPTION_LINES), folder };
    return fpv_explain(verification, &options, error);
}

/* Takes over a verification, which is NULL if it failed. */
static FpvResult *conclude(FpvVerification *made, const FpvRequest *request, GError **error)
{
    g_autoptr(FpvVerification) verification = made;
    const char *folder = fpv_request_text(request, FPV_OPTION_SAVE);
    if (!verification || (folder && !fpv_verification_save(verification, folder, error)))
        return NULL;
    if (request->explain && !explain(verification, request, error))
        return NULL;
    return g_steal_pointer(&verification->result);
}

static FpvResult *measure_builtin(FpvSetup *setup, const FpvRequest *request, GError **error)
{
    g_autoptr(FpvBuiltin) builtin = fpv_request_builtin(request, error);
    if (!builtin)
        return NULL;
    setup->source.least_target = builtin->source.least_target;
    if (!fpv_setup_check_gpu(setup, error))
        return NULL;
    FpvSource source = builtin->source;
    source.gpu_arch = setup->source.gpu_arch;
    source.arch = setup->source.arch;
    source.nvcc_flags = setup->source.nvcc_flags;
    FpvResult *result =
        conclude(fpv_verify_builtin(&source, builtin, &setup->options, error), request, error);
    for (unsigned i = 0; result && i < builtin->notes->len; i++)
        fpv_strings_add(result->notes, "%s", (const char *)g_ptr_array_index(builtin->notes, i));
    return result;
}

static FpvResult *measure_job(const FpvSetup *setup, const FpvRequest *request, GError **error)
{
    if (access(setup->source.path, R_OK) != 0) {
        fpv_fail(error, FPV_ERROR_INPUT, "cannot read %s: %s", setup->source.path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(FpvJob) job = fpv_request_job(request, error);
    if (!job || !fpv_ledger_check(error))
        return NULL;
    return conclude(fpv_verify_job(&setup->source, job, &setup->options, error), request, error);
}

static FpvResult *measure_function(const FpvSetup *setup, const FpvRequest *request, GError **error)
{
    const FpvSweep sweep = { .function = request->operands->pdata[0],
                             .source = setup->source,
                             .type = fpv_request_text(request, FPV_OPTION_TYPE),
                             .range = fpv_request_text(request, FPV_OPTION_RANGE) };
    return fpv_sweep(&sweep, &setup->options, error);
}

static FpvResult *measure_kernel(const FpvRequest *request, const FpvProgress *progress, GError **error)
{
    const GPtrArray *operands = request->operands;
    const unsigned file_operand = request->command == FPV_COMMAND_SWEEP ? 1 : 0;
    g_auto(FpvSetup) setup = { 0 };
    fpv_setup_source(&setup, request, file_operand < operands->len ? operands->pdata[file_operand] : NULL);
    if (!fpv_setup_options(&setup, request, progress, error))
        return NULL;
    FpvResult *result = request->command == FPV_COMMAND_RUN     ? measure_job(&setup, request, error)
                        : request->command == FPV_COMMAND_SWEEP ? measure_function(&setup, request, error)
                                                                : measure_builtin(&setup, request, error);
    if (result && setup.note)
        fpv_strings_add(result->notes, "%s", setup.note);
    return result;
}

static FpvResult *measure(const FpvRequest *request, const FpvProgress *progress, GError **error)
{
    if (request->command == FPV_COMMAND_COMPARE)
        return fpv_request_compare(request, error);
    if (fpv_request_has(request, FPV_OPTION_RESULT))
        return fpv_request_judge_product(request, progress, error);
    return measure_kernel(request, progress, error);
}

static bool write_outputs(const FpvResult *result, const FpvRequest *request, GError **error)
{
    const char *kinds = fpv_request_text(request, FPV_OPTION_PLOTS);
    g_autofree const char **jsons = fpv_request_list(request, FPV_OPTION_JSON);
    g_autofree const char **plots = fpv_request_list(request, FPV_OPTION_PLOT);
    for (const char **path = jsons; *path; path++)
        if (!g_str_equal(*path, "-") && !fpv_result_save(result, *path, error))
            return false;
    for (const char **path = plots; *path; path++)
        if (!fpv_report_write(*path, &result, 1, kinds, error))
            return false;
    return true;
}

bool fpv_request_measures(const FpvRequest *request)
{
    return !fpv_request_has(request, FPV_OPTION_HELP) && !fpv_request_has(request, FPV_OPTION_VERSION) &&
           request->command != FPV_COMMAND_LIST && request->command < FPV_COMMAND_REGRESS;
}

static FpvResult *execute(const FpvRequest *request, const FpvProgress *progress, GError **error)
{
    if (!fpv_request_measures(request)) {
        fpv_fail(error, FPV_ERROR_INPUT, "this command measures nothing");
        return NULL;
    }
    bool allowed[FPV_CAUSE_COUNT] = { false };
    if (!read_allowed(allowed, request, error) || !fpv_request_prepare_outputs(request, error))
        return NULL;
    g_autoptr(FpvResult) result = measure(request, progress, error);
    if (!result || !fpv_ledger_check(error))
        return NULL;
    if (!result->command)
        result->command = fpv_request_command_line(request);
    FPV_EACH(FpvFinding, finding, result->findings)
        finding->allowed = allowed[finding->cause];
    fpv_result_judge(result);
    return write_outputs(result, request, error) ? g_steal_pointer(&result) : NULL;
}

FpvResult *fpv_request_execute(const FpvRequest *request, const FpvProgress *progress, GError **error)
{
    FpvLedger *outer = fpv_ledger_enter(request->ledger);
    FpvResult *result = execute(request, progress, error);
    fpv_ledger_enter(outer);
    return result;
}
