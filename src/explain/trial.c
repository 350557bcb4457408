#include "explain/trial.h"

#include "truth/replay.h"

static const FpvRecording *recording_of(const FpvRunConfig *config)
{
    return config->recording ? config->recording : config->run->recording;
}

static FpvDevice *new_emulator(const FpvRunConfig *config, const FpvTool *tool, GError **error)
{
    FpvEmuOptions options = fpv_verification_emulation(config->verification);
    options.activity = tool ? "reference" : NULL;
    options.blocks = config->blocks;
    options.schedule = config->schedule;
    options.one_block_at_a_time = config->is_serial || fpv_verification_has_faults(config->verification);
    options.tools[0] = tool;
    return fpv_emulator_new((const FpvProgram *const *)config->programs->pdata, config->programs->len,
                            &options, error);
}

FpvOutcome *fpv_run_on_bits(const FpvRunConfig *config, const FpvTool *tool, GError **error)
{
    g_autoptr(FpvDevice) emulator = new_emulator(config, tool, error);
    return emulator ? fpv_replay(recording_of(config), emulator, NULL, error) : NULL;
}

FpvPolicy fpv_keep_draws(G_GNUC_UNUSED void *context, const FpvInstruction *instruction, FpvPolicy usual)
{
    return instruction->is_of_generator ? FPV_POLICY_ROUNDED : usual;
}

static FpvPlanOptions planning(const FpvRunConfig *config, FpvPolicyFunction *policy, void *context)
{
    const FpvTruthOptions *truth = &config->verification->options->truth;
    return (FpvPlanOptions){ .has_library_bodies = config->inlines_library,
                             .rounds = truth->rounds,
                             .round_count = truth->round_count,
                             .policy = policy,
                             .context = context };
}

static FpvExactRun *run_unbounded(const FpvRunConfig *config, FpvPlanOptions plan, const FpvTap *tap)
{
    g_autoptr(FpvReals) reals = fpv_reals_new(&(FpvRealsOptions){ FPV_MODE_UNBOUNDED, .planning = plan });
    g_autoptr(FpvTappedReals) tapped = tap ? fpv_tapped_reals_new(reals, tap) : NULL;
    g_autoptr(FpvDevice) emulator = new_emulator(config, fpv_reals_tool(reals), NULL);
    return emulator ? fpv_replay_on_reals(recording_of(config), emulator, reals, NULL, NULL) : NULL;
}

FpvExactRun *fpv_run_unbounded(const FpvRunConfig *config, FpvPolicyFunction *policy, void *context)
{
    return run_unbounded(config, planning(config, policy, context), NULL);
}

FpvExactRun *fpv_run_tapped(const FpvRunConfig *config, const FpvTap *tap)
{
    return run_unbounded(config, planning(config, NULL, NULL), tap);
}

typedef struct {
    GArray *elements;
    unsigned buffer;
} Tagged;

static void tag_element(void *context, size_t index, uint32_t tag)
{
    const Tagged *tagged = context;
    FpvElement *element = fpv_elements_find(tagged->elements, tagged->buffer, index);
    if (element)
        element->tag = tag;
}

FpvExactRun *fpv_run_traced(const FpvRunConfig *config, const FpvObserver *observer,
                            FpvPolicyFunction *policy, GArray *elements, GError **error)
{
    const FpvPlanOptions plan = planning(config, policy, observer->context);
    g_autoptr(FpvReals) tracer = fpv_tracer_new(&plan, observer);
    g_autoptr(FpvDevice) emulator = new_emulator(config, fpv_reals_tool(tracer), error);
    FpvExactRun *run =
        emulator ? fpv_replay_on_reals(recording_of(config), emulator, tracer, NULL, error) : NULL;
    for (unsigned i = 0; elements && i < elements->len; i++)
        g_array_index(elements, FpvElement, i).tag = 0;
    const FpvCall *mark = fpv_recording_last_mark(recording_of(config));
    for (unsigned buffer = 0; run && elements && buffer < run->buffers->len; buffer++)
        fpv_reals_each_tag(tracer, fpv_mark_shows(mark, buffer), tag_element, &(Tagged){ elements, buffer });
    return run;
}

FpvTrial *fpv_trial_new(const FpvRunConfig *config)
{
    FpvTrial *trial = g_new(FpvTrial, 1);
    *trial = (FpvTrial){ config, fpv_instruction_set_new(), g_hash_table_new(NULL, NULL) };
    return trial;
}

void fpv_trial_free(FpvTrial *trial)
{
    g_hash_table_unref(trial->exact);
    g_hash_table_unref(trial->users);
    g_free(trial);
}

void fpv_trial_add_line(FpvTrial *trial, FpvPlace place)
{
    FPV_EACH_IN_CODE(instruction, trial->config->programs)
        if (fpv_same_place(instruction->place, place))
            fpv_instruction_set_add(trial->exact, instruction);
}

void fpv_trial_add_operands(FpvTrial *trial, FpvPlace place)
{
    FPV_EACH_IN_CODE(instruction, trial->config->programs)
        if (fpv_same_place(instruction->place, place) && fpv_is_float_work(instruction))
            g_hash_table_add(trial->users, instruction);
}

void fpv_trial_add_narrow(FpvTrial *trial, int precision)
{
    FPV_EACH_IN_CODE(instruction, trial->config->programs) {
        const FpvTypeInfo *type =
            &fpv_types[instruction->opcode == FPV_OP_MMA ? instruction->source_type : instruction->type];
        if (type->is_float && type->precision <= precision)
            fpv_instruction_set_add(trial->exact, instruction);
    }
}

static FpvPolicy trial_policy(void *context, const FpvInstruction *instruction, FpvPolicy usual)
{
    const FpvTrial *trial = context;
    const bool is_draw = trial->config->has_given_draws && instruction->is_of_generator;
    return is_draw || fpv_instruction_set_has(trial->exact, instruction) ? usual : FPV_POLICY_ROUNDED;
}

FpvOutcome *fpv_trial_run(FpvTrial *trial)
{
    const FpvRunConfig *config = trial->config;
    fpv_add_feeders(trial->exact, config->programs, config->run->recording->mark_count > 1, trial->users);
    g_autoptr(FpvExactRun) run = fpv_run_unbounded(config, trial_policy, trial);
    return run ? g_steal_pointer(&run->outcome) : NULL;
}
