/* Asks the reference for the exact result. */
#include "verify/stages.h"

FpvExactRun *fpv_verification_exact_run(const FpvVerification *verification, const FpvJob *job,
                                        const GPtrArray *programs, const FpvExactOptions *options,
                                        GError **error)
{
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    return fpv_reference_run(&verification->task.reference, recording,
                             programs ? (const FpvProgram *const *)programs->pdata : NULL, options, error);
}

static bool converts_to_byte(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_CVT && fpv_is_byte_float(instruction->type);
}

/* Narrow floats are often passed as bytes or words, and no instruction is to blame for that. */
static void note_other_floats(FpvVerification *verification)
{
    const bool makes_bytes = fpv_exact_programs_have(verification, converts_to_byte);
    for (unsigned index = 0; index < verification->job->buffers->len; index++) {
        const FpvExact *exact = verification->exact->pdata[index];
        const FpvBuffer *buffer = fpv_job_buffer(verification->job, index);
        if (!fpv_exact_has_state(exact, FPV_EXACT_UNDECIDED))
            continue;
        if (exact->integers && makes_bytes) {
            fpv_strings_add(
                verification->why_undecided,
                "Buffer %s holds integers, and the bits of a rounded float are no exact integer. If it "
                "holds e4m3 or e5m2, give it that type and one element for each byte; or name the "
                "line of the conversion with --rounds to check the codes.",
                buffer->name);
        } else if (exact->other_floats && !buffer->variable) {
            const char *given = fpv_types[exact->type].name,
                       *stored = fpv_types[__builtin_ctz(exact->other_floats)].name;
            fpv_strings_add(verification->why_undecided,
                            "Buffer %s is given as %s, but the kernel stores rounded %s in it, which are "
                            "undecided as %s. To measure them, give it the type %s.",
                            buffer->name, given, stored, given, stored);
        }
    }
}

static void describe(FpvVerification *verification, const FpvExactRun *run)
{
    FpvResult *result = verification->result;
    const bool as_given =
        verification->exact_programs && verification->compilation->exact_kind == FPV_EXACT_PTX_AS_GIVEN;
    result->reference =
        (FpvReferenceInfo){ g_strdup(as_given ? "ptx-as-given" : verification->task.reference.name),
                            g_strdup(run->method), run->precision, run->escalated_elements,
                            run->undecided_from_step };
    fpv_add_run_warnings(verification, run->outcome->warnings);
    fpv_add_remarks(verification->why_undecided, verification, run->outcome->doubts);
    note_other_floats(verification);
    if (as_given)
        fpv_strings_add(result->notes,
                        "The exact result is that of the PTX as given, with its rounded constants.");
}

bool fpv_find_exact(FpvVerification *verification, GError **error)
{
    FpvExactOptions options = fpv_verification_exact_options(verification);
    const FpvMarkListener listener = fpv_step_track_listener(verification->steps);
    options.listener = &listener;
    g_autofree bool *unjudged = g_new(bool, verification->job->buffers->len);
    for (unsigned buffer = 0; buffer < verification->job->buffers->len; buffer++)
        unjudged[buffer] = !fpv_buffer_is_wanted(verification, buffer);
    options.unjudged = unjudged;
    g_autoptr(FpvExactRun) run = fpv_verification_exact_run(verification, verification->job,
                                                            verification->exact_programs, &options, error);
    if (!run || (run->checker && !fpv_check_shared_exact(verification, &options, run, error))) {
        if (verification->exact_programs)
            fpv_prefer_build_failure(verification, error);
        return false;
    }
    g_clear_pointer(&verification->checker, fpv_checker_free);
    verification->checker = g_steal_pointer(&run->checker);
    for (unsigned buffer = 0; buffer < run->buffers->len; buffer++) {
        g_clear_pointer(&verification->exact->pdata[buffer], fpv_exact_free);
        verification->exact->pdata[buffer] = g_steal_pointer(&run->buffers->pdata[buffer]);
    }
    if (fpv_retype_variables(verification))
        return fpv_find_exact(verification, error);
    describe(verification, run);
    return true;
}
