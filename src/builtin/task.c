#include "builtin/task.h"
#include "result/schema.h"

static void measure_signs(FpvRunResult *result, const void *context, const FpvOutcome *outcome,
                          const GPtrArray *exacts)
{
    const FpvBuiltin *builtin = context;
    const FpvArray *rows = fpv_job_buffer(builtin->jobs[0], 0)->initial;
    const FpvArray *values = fpv_outcome_buffer(outcome, builtin->outputs[0]);
    const FpvArray *calls = fpv_outcome_buffer(outcome, builtin->outputs[1]);
    const FpvExact *exact = g_ptr_array_index(exacts, builtin->outputs[0]);
    FpvSignResult *signs = &result->signs;
    signs->epsilon = builtin->epsilon;
    signs->counts = fpv_measure_signs(values, calls, exact, builtin->epsilon);
    for (unsigned i = 0; i < signs->counts.worst_count; i++) {
        const size_t index = signs->counts.worst[i], count = values->count;
        const FpvElementError element = fpv_measure_element(values, exact, index);
        *(FpvSignMiss *)fpv_record_append(result->signs.worst, &fpv_sign_miss_schema) =
            (FpvSignMiss){ .index = index,
                           .a = fpv_array_get(rows, index),
                           .b = fpv_array_get(rows, count + index),
                           .c = fpv_array_get(rows, 2 * count + index),
                           .d = fpv_array_get(rows, 3 * count + index),
                           .computed = element.computed,
                           .exact = element.exact };
    }
}

FpvVerification *fpv_builtin_verify(const FpvSource *source, const FpvBuiltin *builtin,
                                    const FpvVerifyOptions *options, GError **error)
{
    const char *names[FPV_ARITH_COUNT];
    for (unsigned i = 0; i < builtin->job_count; i++)
        names[i] = fpv_arith_names[builtin->ariths[i]];
    const FpvTask task = { *source,
                           (const FpvJob *const *)builtin->jobs,
                           builtin->job_count,
                           names,
                           fpv_builtin_reference(builtin),
                           builtin->title,
                           builtin->kind == FPV_BUILTIN_ZERO ? measure_signs : NULL,
                           NULL };
    return fpv_verify(&task, options, error);
}
