/* Finds what the kernels computed from zeros that stand in for data: a variable that was never set, and an
 * out: buffer that they work on in place. */
#include "verify/stages.h"

static bool stores_to(const FpvProgram *program, const FpvVariable *variable)
{
    FPV_EACH_INSTRUCTION(instruction, program)
        if ((instruction->opcode == FPV_OP_ST || instruction->opcode == FPV_OP_ATOM) &&
            instruction->sources[0].kind == FPV_OPERAND_IMMEDIATE &&
            instruction->sources[0].value >> FPV_REGION_SHIFT == variable->address >> FPV_REGION_SHIFT)
            return true;
    return false;
}

/* A flag that these inputs never raise is not written, but the code to write it is there. */
static bool is_kept_by_kernels(const FpvVerification *verification, unsigned buffer)
{
    if (fpv_checker_written(verification->checker, buffer))
        return true;
    if (fpv_types[fpv_job_buffer(verification->job, buffer)->initial->type].is_float)
        return false;
    g_autoptr(GPtrArray) programs = fpv_run_programs(verification->runs->pdata[0], NULL);
    for (unsigned launch = 0; programs && launch < programs->len; launch++) {
        const FpvProgram *program = programs->pdata[launch];
        FPV_EACH_IN(const FpvVariable, variable, program->variables)
            if (fpv_job_find_variable(verification->job, variable->name, variable->size_bytes) ==
                    (int)buffer &&
                stores_to(program, variable))
                return true;
    }
    return false;
}

void fpv_report_unset_variable(FpvVerification *verification, unsigned index)
{
    const FpvBuffer *buffer = fpv_job_buffer(verification->job, index);
    const bool in_part = buffer->unset_bytes < fpv_array_size_bytes(buffer->initial) ||
                         fpv_checker_written(verification->checker, index);
    g_autofree char *remedy = verification->options->takes_no_symbols
                                  ? g_strdup("an initialiser")
                                  : g_strdup_printf("with --symbol %s=SPEC", buffer->variable);
    g_autofree char *text =
        g_strdup_printf("%s is read %s never set, so it holds zeros%s; give it %s", buffer->variable,
                        in_part ? "where it was" : "but was", in_part ? " there" : "", remedy);
    g_autoptr(GArray) remarks = g_array_new(false, false, sizeof(FpvRemark));
    g_array_append_vals(
        remarks,
        &(FpvRemark){ fpv_checker_use(verification->checker, index).unset_read, text, FPV_TOPIC_OTHER }, 1);
    fpv_add_remarks(verification->result->warnings, verification, remarks);
    fpv_strings_add(verification->result->unset_symbols, "%s", buffer->variable);
}

static void report_output(FpvVerification *verification, const FpvBuffer *buffer, FpvPlace place)
{
    FpvFinding *finding = fpv_result_add_finding(verification->result, FPV_CAUSE_UNINITIALISED);
    fpv_verification_locate(&finding->file, &finding->line, &finding->source, verification, place);
    finding->message =
        g_strdup_printf("The kernel uses what %s holds at the start, but it was given as out:, so it "
                        "computed on zeros and the figures say nothing of real data.",
                        buffer->name);
    finding->remedy =
        g_strdup("Give it as inout: with data, or as inout:rand:TYPE:SHAPE:zeros if zeros are meant.");
}

void fpv_report_unset(FpvVerification *verification)
{
    for (unsigned i = 0; i < verification->job->buffers->len; i++) {
        const FpvBuffer *buffer = fpv_job_buffer(verification->job, i);
        const FpvAllocationUse use = fpv_checker_use(verification->checker, i);
        if (!use.reads_unset)
            continue;
        const bool is_forgotten = buffer->variable && !is_kept_by_kernels(verification, i);
        if (!is_forgotten && !(use.reads_unset_plainly && fpv_checker_written(verification->checker, i) &&
                               fpv_computes_with_start(verification, i)))
            continue;
        if (buffer->variable)
            fpv_report_unset_variable(verification, i);
        else
            report_output(verification, buffer, use.unset_read);
    }
}
