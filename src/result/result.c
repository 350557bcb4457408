#include "result/result.h"

#include "result/program.h"
#include "result/schema.h"

FpvResult *fpv_result_new(void)
{
    return fpv_record_new(&fpv_result_schema);
}

void fpv_result_free(FpvResult *result)
{
    fpv_record_free(result);
}

FpvRunResult *fpv_result_add_run(FpvResult *result, const char *build)
{
    FpvRunResult *run = fpv_record_append(result->runs, &fpv_run_schema);
    run->build = g_strdup(build);
    return run;
}

FpvFinding *fpv_result_add_finding(FpvResult *result, FpvCause cause)
{
    FpvFinding *finding = fpv_record_append(result->findings, &fpv_finding_schema);
    finding->cause = cause;
    return finding;
}

FpvOutputResult *fpv_run_add_output(FpvRunResult *run, const char *name, const FpvStats *stats)
{
    FpvOutputResult *output = fpv_record_append(run->outputs, &fpv_output_schema);
    output->name = g_strdup(name);
    output->stats = *stats;
    return output;
}

FpvAnswer *fpv_answers_add(GPtrArray *answers, const char *output, const char *type, uint64_t steps,
                           const FpvFingerprint *fingerprint)
{
    FpvAnswer *answer = fpv_record_append(answers, &fpv_answer_schema);
    *answer = (FpvAnswer){ g_strdup(output), g_strdup(type), steps, .fingerprint = *fingerprint };
    return answer;
}

void fpv_finding_add_value(FpvFinding *finding, const char *name, double value)
{
    FpvNamedValue *named = fpv_record_append(finding->instance.values, &fpv_named_value_schema);
    *named = (FpvNamedValue){ g_strdup(name), value };
}

void fpv_strings_add(GPtrArray *strings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(strings, text, g_str_equal, NULL))
        g_ptr_array_add(strings, g_steal_pointer(&text));
}

FpvRunResult *fpv_result_find_run(const FpvResult *result, const char *build)
{
    FPV_EACH(FpvRunResult, run, result->runs)
        if (g_strcmp0(run->build, build) == 0)
            return run;
    return NULL;
}

FpvOutputResult *fpv_run_find_output(const FpvRunResult *run, const FpvOutputResult *like)
{
    FPV_EACH(FpvOutputResult, output, run->outputs)
        if (fpv_outputs_are_same(output, like))
            return output;
    return NULL;
}
