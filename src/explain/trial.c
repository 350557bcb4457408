#include "explain/trial.h"

FpvOutcome *fpv_run_on_bits(const FpvRunConfig *config, const FpvExtension *extension, GError **error)
{
    FpvEmuOptions options = { .run = fpv_verification_run_options(config->verification),
                              .schedule = config->schedule,
                              .one_block_at_a_time = fpv_verification_has_faults(config->verification),
                              .extension = extension };
    options.run.blocks = config->blocks;
    return fpv_emu_run(config->job, (const FpvProgram *const *)config->programs->pdata, &options, error);
}

FpvExactRun *fpv_run_experiment(const FpvRunConfig *config, FpvExperiment experiment, GError **error)
{
    experiment.schedule = config->schedule;
    experiment.one_block_at_a_time = fpv_verification_has_faults(config->verification);
    FpvExactOptions options = fpv_verification_exact_options(config->verification);
    options.run.blocks = config->blocks;
    options.has_library_bodies = config->inlines_library;
    options.unchecked = true;
    options.experiment = &experiment;
    return fpv_exact_run(config->job, (const FpvProgram *const *)config->programs->pdata, &options, error);
}

FpvTrial *fpv_trial_new(const FpvRunConfig *config)
{
    FpvTrial *trial = g_new(FpvTrial, 1);
    *trial = (FpvTrial){ config, fpv_instruction_set_new(), g_ptr_array_new() };
    return trial;
}

void fpv_trial_free(FpvTrial *trial)
{
    g_hash_table_unref(trial->exact);
    g_ptr_array_unref(trial->users);
    g_free(trial);
}

static GPtrArray *float_work_at(const FpvRunConfig *config, FpvPlace place)
{
    g_autoptr(GPtrArray) code = fpv_code_list(config->programs);
    GPtrArray *found = g_ptr_array_new();
    FPV_EACH(FpvInstruction, instruction, code)
        if (fpv_same_place(instruction->place, place) && fpv_is_float_work(instruction))
            g_ptr_array_add(found, instruction);
    return found;
}

void fpv_trial_add_line(FpvTrial *trial, FpvPlace place)
{
    g_autoptr(GPtrArray) code = fpv_code_list(trial->config->programs);
    FPV_EACH(const FpvInstruction, instruction, code)
        if (fpv_same_place(instruction->place, place))
            fpv_instruction_set_add(trial->exact, instruction);
}

void fpv_trial_add_operands(FpvTrial *trial, FpvPlace place)
{
    g_ptr_array_extend_and_steal(trial->users, float_work_at(trial->config, place));
}

void fpv_trial_add_narrow(FpvTrial *trial, int precision)
{
    g_autoptr(GPtrArray) code = fpv_code_list(trial->config->programs);
    FPV_EACH(const FpvInstruction, instruction, code) {
        const FpvTypeInfo *type =
            &fpv_types[instruction->opcode == FPV_OP_MMA ? instruction->source_type : instruction->type];
        if (type->is_float && type->precision <= precision)
            fpv_instruction_set_add(trial->exact, instruction);
    }
}

static FpvPolicy trial_policy(void *context, const FpvInstruction *instruction, FpvPolicy usual)
{
    const FpvTrial *trial = context;
    return fpv_instruction_set_has(trial->exact, instruction) ? usual : FPV_POLICY_ROUNDED;
}

FpvOutcome *fpv_trial_run(FpvTrial *trial)
{
    const FpvRunConfig *config = trial->config;
    if (trial->users->len > 0)
        fpv_add_feeders(trial->exact, config->programs, config->job->steps > 1, trial->users);
    g_autoptr(FpvExactRun) run = fpv_run_experiment(
        config, (FpvExperiment){ .mode = FPV_MODE_ESTIMATE, .context = trial, .policy = trial_policy }, NULL);
    return run ? g_steal_pointer(&run->outcome) : NULL;
}
