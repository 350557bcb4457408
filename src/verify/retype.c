/* Finds the floats in variables that are declared as integers, or not declared at all: an array of bytes in a
 * PTX file, or an int that takes a float's bits for atomicMax. As integers they are undecided wherever
 * something rounded. The exact run knows the format of each such value, so only the right one decides them.
 */
#include "verify/stages.h"

static bool may_hold(const FpvVerification *verification, unsigned index, FpvType type)
{
    const FpvBuffer *buffer = fpv_job_buffer(verification->job, index);
    const FpvExact *exact = verification->exact->pdata[index];
    const FpvDeclared *declared = fpv_verification_declared(verification, index);
    const size_t size = fpv_types[type].size_bytes;
    return buffer->variable && fpv_exact_has_state(exact, FPV_EXACT_UNDECIDED) && exact->integers &&
           (declared ? declared->element->len == size : fpv_array_size_bytes(buffer->initial) % size == 0);
}

/* NULL without the memory. */
static FpvArray *bits_as(FpvType type, const FpvArray *array)
{
    if (fpv_types[type].size_bytes == fpv_types[array->type].size_bytes)
        return fpv_array_new_from_data(type, array->rank, array->shape, array->data, NULL);
    const size_t count = fpv_array_size_bytes(array) / fpv_types[type].size_bytes;
    return fpv_array_new_from_data(type, 1, &count, array->data, NULL);
}

static bool try_type(FpvVerification *verification, FpvType type)
{
    const FpvJob *job = verification->job;
    g_autoptr(FpvJob) trial = fpv_job_copy(job);
    bool is_worth_trying = false, retyped = false;
    for (unsigned i = 0; i < job->buffers->len; i++) {
        FpvBuffer *buffer = fpv_job_buffer(trial, i);
        FpvArray *floats = may_hold(verification, i, type) ? bits_as(type, buffer->initial) : NULL;
        if (!floats)
            continue;
        fpv_array_unref(buffer->initial);
        buffer->initial = floats;
        is_worth_trying = true;
    }
    const FpvExactOptions options = fpv_verification_exact_options(verification);
    g_autoptr(FpvExactRun) run =
        is_worth_trying
            ? fpv_verification_exact_run(verification, trial, verification->exact_programs, &options, NULL)
            : NULL;
    for (unsigned i = 0; run && i < job->buffers->len; i++) {
        FpvBuffer *buffer = fpv_job_buffer(job, i);
        if (fpv_job_buffer(trial, i)->initial == buffer->initial ||
            fpv_exact_has_state(run->buffers->pdata[i], FPV_EXACT_UNDECIDED))
            continue;
        fpv_array_unref(buffer->initial);
        buffer->initial = fpv_array_ref(fpv_job_buffer(trial, i)->initial);
        g_clear_pointer(&verification->declared->pdata[i], fpv_declared_free);
        g_clear_pointer(&verification->exact->pdata[i], fpv_exact_free);
        retyped = true;
    }
    return retyped;
}

bool fpv_retype_variables(FpvVerification *verification)
{
    const FpvTypeList floats = fpv_type_list(FPV_LIST_CUDA_ONLY | FPV_LIST_NATIVE_FIRST);
    if (!verification->extended_job || fpv_checker_faults(verification->checker)->len > 0)
        return false;
    bool retyped = false;
    for (unsigned i = 0; i < floats.count; i++)
        retyped |= try_type(verification, floats.at[i]);
    if (retyped)
        fpv_record_runs(verification);
    return retyped;
}
