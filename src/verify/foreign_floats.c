/* Nothing declares what a struct's fields or the parameters of an extern "C" or PTX kernel point to, and
 * NumPy's default float64 reads as floats of the wrong values. Figures of those would mean nothing. */
#include "verify/stages.h"

static bool check_buffer(const FpvVerification *verification, unsigned index, GError **error)
{
    const FpvBuffer *buffer = fpv_job_buffer(verification->job, index);
    const FpvType type = buffer->initial->type, other = type == FPV_F64 ? FPV_F32 : FPV_F64;
    if ((type != FPV_F32 && type != FPV_F64) ||
        fpv_checker_use(verification->checker, index).formats != fpv_types[other].size_bytes)
        return true;
    return fpv_fail(
        error, FPV_ERROR_INPUT,
        "buffer %s holds %s, but the kernel computes with its elements as %s; give it that type, as in "
        "in:FILE:%s",
        buffer->name, fpv_types[type].name, fpv_types[other].name, fpv_types[other].name);
}

bool fpv_refuse_foreign_floats(FpvVerification *verification, GError **error)
{
    const FpvBuildRun *run = verification->runs->pdata[0];
    for (unsigned i = 0; i < run->job->launches->len; i++) {
        const FpvKernel *kernel = run->binary->kernels->pdata[i];
        FPV_EACH(const FpvArgument, argument, fpv_job_launch(run->job, i)->arguments)
            FPV_EACH_IN(const FpvField, field, argument->fields)
                if ((argument->is_struct || !kernel->parameter_types) && field->kind == FPV_FIELD_POINTER &&
                    !check_buffer(verification, field->target.allocation, error))
                    return false;
    }
    return true;
}
