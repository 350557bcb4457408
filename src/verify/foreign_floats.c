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

/* Sets of types, with a bit for each. */
typedef struct {
    uint32_t factors, converted_to, computed_in;
} TypeUse;

static uint32_t bit_of(FpvType type)
{
    return type < FPV_TYPE_COUNT ? 1U << type : 0;
}

static TypeUse find_type_use(const GPtrArray *programs)
{
    TypeUse use = { 0 };
    FPV_EACH(const FpvProgram, program, programs) {
        FPV_EACH_INSTRUCTION(instruction, program) {
            const bool is_product = instruction->opcode == FPV_OP_MMA,
                       converts = instruction->opcode == FPV_OP_CVT;
            use.factors |=
                is_product ? bit_of(instruction->source_type) | bit_of(instruction->matrix.b_type) : 0;
            use.converted_to |= converts ? bit_of(instruction->type) : 0;
            use.computed_in |= bit_of(instruction->type) | (converts ? bit_of(instruction->source_type) : 0);
        }
    }
    use.computed_in |= use.factors;
    return use;
}

/* Tensor cores take their factors as words, so no parameter tells f16 from bf16. Nor can bits be followed
 * through shared memory here. So this speaks only where the factors have nowhere else to come from. */
static void warn_of_foreign_factors(FpvVerification *verification)
{
    const TypeUse use = find_type_use(verification->exact_programs);
    uint32_t sourceless = use.factors & ~use.converted_to;
    FPV_EACH(const FpvBuffer, buffer, verification->job->buffers) {
        if (buffer->role != FPV_ROLE_OUT && !fpv_types[buffer->initial->type].is_float)
            return;
        sourceless &= buffer->role == FPV_ROLE_OUT ? ~0U : ~bit_of(buffer->initial->type);
    }
    FPV_EACH(const FpvBuffer, buffer, verification->job->buffers) {
        const FpvType type = buffer->initial->type;
        if (buffer->role == FPV_ROLE_OUT || !fpv_is_narrow_float(type) || use.computed_in & bit_of(type))
            continue;
        for (FpvType factor = 0; factor < FPV_TYPE_COUNT; factor++)
            if (sourceless & bit_of(factor) && fpv_types[factor].is_float &&
                fpv_types[factor].size_bytes == fpv_types[type].size_bytes)
                fpv_strings_add(
                    verification->result->warnings,
                    "Buffer %s holds %s, in which the kernel never computes, and its tensor cores "
                    "multiply %s, which no input holds. If they take its bits for that, give it that type.",
                    buffer->name, fpv_types[type].name, fpv_types[factor].name);
    }
}

bool fpv_check_foreign_floats(FpvVerification *verification, GError **error)
{
    warn_of_foreign_factors(verification);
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
