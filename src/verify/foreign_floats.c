/* Nothing declares what a struct's fields or the parameters of an extern "C" or PTX kernel point to, and
 * NumPy's default float64 reads as floats of the wrong values. Figures of those would mean nothing. */
#include "verify/stages.h"

static bool uses_type(const FpvVerification *verification, FpvType type, bool in_arithmetic)
{
    FPV_EACH(const FpvProgram, program, verification->exact_programs)
        FPV_EACH(FpvFunction, function, program->functions)
            for (unsigned k = 0; k < function->code->len; k++) {
                const FpvInstruction *instruction = fpv_code_at(function->code, k);
                const bool moves = instruction->opcode == FPV_OP_LD || instruction->opcode == FPV_OP_ST ||
                                   instruction->opcode == FPV_OP_MOV;
                if ((instruction->type == type || instruction->source_type == type) &&
                    !(moves && in_arithmetic))
                    return true;
            }
    return false;
}

static bool check_buffer(const FpvVerification *verification, unsigned index, GError **error)
{
    const FpvBuffer *buffer = fpv_job_buffer(verification->job, index);
    const FpvType type = buffer->initial->type, other = type == FPV_F64 ? FPV_F32 : FPV_F64;
    const bool is_used = fpv_checker_use(verification->checker, index).is_read ||
                         fpv_checker_written(verification->checker, index);
    if ((type != FPV_F32 && type != FPV_F64) || !is_used || uses_type(verification, type, false) ||
        !uses_type(verification, other, true))
        return true;
    return fpv_fail(error, FPV_ERROR_INPUT,
                    "buffer %s holds %s, but the kernel computes in %s and never in %s; give it as %s, as in "
                    "in:FILE:%s, or as integers if only its bits are moved",
                    buffer->name, fpv_types[type].name, fpv_types[other].name, fpv_types[type].name,
                    fpv_types[other].name, fpv_types[other].name);
}

bool fpv_refuse_foreign_floats(const FpvVerification *verification, GError **error)
{
    const FpvBuildRun *run = verification->runs->pdata[0];
    for (unsigned i = 0; i < run->job->launches->len; i++) {
        const FpvKernel *kernel = run->binary->kernels->pdata[i];
        FPV_EACH(const FpvArgument, argument, fpv_job_launch(run->job, i)->arguments)
            for (unsigned k = 0;
                 (argument->is_struct || !kernel->parameter_types) && k < argument->fields->len; k++) {
                const FpvField *field = &g_array_index(argument->fields, FpvField, k);
                if (field->kind == FPV_FIELD_POINTER && !check_buffer(verification, field->buffer, error))
                    return false;
            }
    }
    return true;
}
