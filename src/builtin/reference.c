/* A built-in's definition, as a reference. */
#include "builtin/task.h"

static const FpvArray *input(const FpvBuiltin *builtin, unsigned buffer)
{
    return fpv_job_buffer(builtin->jobs[0], buffer)->initial;
}

/* Only the latest step is kept, so measuring how error grows costs no more memory than the last step alone.
 */
static bool define_stencil(GPtrArray *buffers, const FpvBuiltin *builtin, unsigned steps,
                           const FpvMarkListener *listener, const FpvReferenceOptions *how,
                           FpvReferenceEffort *effort, GError **error)
{
    g_autoptr(FpvStencilReference) stencil =
        fpv_reference_stencil_new(input(builtin, 0), input(builtin, 1), builtin->points, steps, how, error);
    void **grid = &buffers->pdata[builtin->outputs[0]];
    for (unsigned step = 0; stencil && step < steps; step++) {
        const bool is_heard = listener && listener->wants(listener->context, step);
        if (!is_heard && step + 1 < steps)
            continue;
        fpv_exact_free(*grid);
        if (!(*grid = fpv_reference_stencil_at(stencil, step + 1, effort, error)))
            return false;
        if (is_heard)
            listener->hear(listener->context, step, (FpvExact **)buffers->pdata);
    }
    return stencil != NULL;
}

const char *fpv_definition_method(const FpvReferenceOptions *how, FpvReferenceEffort effort)
{
    return how->mpfr_only         ? "MPFR"
           : effort.mpfr_elements ? "sums with a proven bound, then MPFR"
                                  : "sums with a proven bound";
}

static FpvExactRun *define(const void *context, const FpvRecording *recording,
                           G_GNUC_UNUSED const FpvProgram *const programs[], const FpvExactOptions *options,
                           GError **error)
{
    const FpvBuiltin *builtin = context;
    const FpvReferenceOptions how = { options->truth.method == FPV_TRUTH_MPFR, options->emulation.threads,
                                      options->emulation.progress };
    FpvReferenceEffort effort = { 0 };
    g_autoptr(FpvExactRun) run = fpv_exact_run_new();
    g_ptr_array_set_size(run->buffers, (int)builtin->jobs[0]->buffers->len);
    FpvExact **exact = (FpvExact **)run->buffers->pdata;
    const unsigned *outputs = builtin->outputs;
    bool is_defined = false;
    switch (builtin->kind) {
    case FPV_BUILTIN_MATMUL:
        is_defined =
            (exact[outputs[0]] = fpv_reference_matmul(input(builtin, outputs[0])->type, input(builtin, 0),
                                                      input(builtin, 1), &how, &effort, error));
        break;
    case FPV_BUILTIN_STENCIL:
        is_defined = define_stencil(run->buffers, builtin, (unsigned)recording->mark_count, options->listener,
                                    &how, &effort, error);
        break;
    case FPV_BUILTIN_ZERO:
        is_defined = fpv_reference_zero(&exact[outputs[0]], &exact[outputs[1]], input(builtin, 0),
                                        builtin->epsilon, &how, &effort, error);
    }
    run->method = fpv_definition_method(&how, effort);
    run->precision = (unsigned)effort.mpfr_bits;
    run->escalated_elements = effort.mpfr_elements;
    return is_defined ? g_steal_pointer(&run) : NULL;
}

FpvReference fpv_builtin_reference(const FpvBuiltin *builtin)
{
    return (FpvReference){ "definition", .run = define, .context = builtin };
}
