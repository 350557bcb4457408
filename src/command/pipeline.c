/* The calls that verify, explain and sweep. */
#include "command/pipeline.h"

#include "builtin/task.h"

#include <errno.h>
#include <unistd.h>

static bool explain(FpvVerification *verification, const FpvRequest *request, GError **error)
{
    verification->result->command = fpv_request_command_line(request);
    g_autofree char *name =
        g_strdup_printf("fpverify-reproducer-%08x", g_str_hash(verification->result->command));
    FpvExplainOptions options = request->explanation;
    options.reproducer_folder = request->save ? request->save : name;
    return fpv_explain(verification, &options, error);
}

FpvResult *fpv_request_conclude(FpvResultArrays *arrays, FpvVerification *made, const FpvRequest *request,
                                GError **error)
{
    g_autoptr(FpvVerification) verification = made;
    if (!verification || (request->save && !fpv_verification_save(verification, request->save, error)) ||
        (request->explain && !explain(verification, request, error)))
        return NULL;
    FPV_EACH(const FpvBuildRun, run, verification->runs) {
        g_array_append_val(arrays->first_exact, arrays->exact->len);
        FPV_EACH_IN(const unsigned, buffer, verification->outputs)
            g_ptr_array_add(arrays->computed, fpv_array_ref(fpv_outcome_buffer(run->outcome, *buffer)));
    }
    FPV_EACH_IN(const unsigned, buffer, verification->outputs)
        g_ptr_array_add(arrays->exact, g_steal_pointer(&verification->exact->pdata[*buffer]));
    return g_steal_pointer(&verification->result);
}

FpvBuiltin *fpv_request_builtin(const FpvRequest *request, GError **error)
{
    FpvBuiltinOptions options = request->builtin;
    options.kind = request->command == FPV_COMMAND_MATMUL    ? FPV_BUILTIN_MATMUL
                   : request->command == FPV_COMMAND_STENCIL ? FPV_BUILTIN_STENCIL
                                                             : FPV_BUILTIN_ZERO;
    options.type = request->form.type;
    options.type_name = request->type_name;
    options.steps = request->steps;
    options.seed = request->verify.seed;
    options.threads = request->verify.threads;
    return fpv_builtin_new(&options, error);
}

static FpvResult *verify_job(FpvResultArrays *arrays, const FpvRequest *request, const FpvSource *source,
                             const FpvVerifyOptions *options, GError **error)
{
    if (access(source->path, R_OK) != 0)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "cannot read %s: %s", source->path, g_strerror(errno));
    g_autoptr(FpvJob) job = fpv_request_job(request, error);
    if (!job || !fpv_ledger_check(error))
        return NULL;
    g_autoptr(GError) failure = NULL;
    FpvVerification *together = fpv_verify_job(source, job, options, &failure);
    /* If that was for any other reason than their code, it fails again. */
    if (g_error_matches(failure, FPV_ERROR, FPV_ERROR_INPUT) &&
        fpv_builds_differ_in_architecture(source, options))
        return fpv_verify_each_architecture(arrays, request, source, job, options, error);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    return fpv_request_conclude(arrays, together, request, error);
}

static FpvResult *sweep(const FpvRequest *request, const FpvSource *source, const FpvVerifyOptions *options,
                        GError **error)
{
    FpvSweep function = request->sweep;
    function.source = *source;
    function.type = request->form.type;
    function.type_name = request->type_name;
    return fpv_sweep(&function, options, error);
}

FpvResult *fpv_request_verify(FpvResultArrays *arrays, const FpvRequest *request, const FpvProgress *progress,
                              GError **error)
{
    const bool is_builtin = request->command != FPV_COMMAND_RUN && request->command != FPV_COMMAND_SWEEP;
    g_autoptr(FpvBuiltin) builtin = is_builtin ? fpv_request_builtin(request, error) : NULL;
    if (is_builtin && !builtin)
        return NULL;
    FpvSource source = builtin ? builtin->source : request->source;
    source.arch = request->source.arch;
    source.nvcc_flags = request->source.nvcc_flags;
    g_autoptr(FpvGpu) gpu = NULL;
    g_autofree char *note = NULL;
    if (!fpv_request_open_gpu(&gpu, &note, &source, request, error))
        return NULL;

    FpvVerifyOptions options = request->verify;
    options.gpu = gpu;
    options.progress = progress;
    options.truth.follows_races = request->allowed[FPV_CAUSE_RACE];
    options.with_exact_build = request->explain;
    FpvResult *result =
        builtin ? fpv_request_conclude(arrays, fpv_builtin_verify(&source, builtin, &options, error), request,
                                       error)
        : request->command == FPV_COMMAND_RUN ? verify_job(arrays, request, &source, &options, error)
                                              : sweep(request, &source, &options, error);
    for (unsigned i = 0; result && builtin && i < builtin->notes->len; i++)
        fpv_strings_add(result->notes, "%s", (const char *)builtin->notes->pdata[i]);
    if (result && note)
        fpv_strings_add(result->notes, "%s", note);
    return result;
}
