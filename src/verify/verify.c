#include "verify/verify.h"

#include "verify/stages.h"

static void free_run(void *element)
{
    FpvBuildRun *run = element;
    g_free(run->name);
    g_free(run->unwritten);
    fpv_recording_free(run->recording);
    g_clear_pointer(&run->outcome, fpv_outcome_free);
    g_array_unref(run->faults);
    g_free(run);
}

static FpvVerification *verification_new(const FpvTask *task, const FpvVerifyOptions *options)
{
    const FpvJob *job = task->jobs[0];
    FpvVerification *verification = g_new(FpvVerification, 1);
    *verification = (FpvVerification){
        .options = options,
        .task = *task,
        .job = job,
        .gpu = options->gpu,
        .exact = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_exact_free),
        .declared = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_declared_free),
        .outputs = g_array_new(false, false, sizeof(unsigned)),
        .runs = g_ptr_array_new_with_free_func(free_run),
        .why_undecided = g_ptr_array_new_with_free_func(g_free),
        .own_nans = g_ptr_array_new_with_free_func(g_free),
        .source_lines = fpv_source_cache_new(),
        .parameters = g_ptr_array_new_with_free_func(g_free),
        .result = fpv_result_new(),
    };
    g_ptr_array_set_size(verification->exact, (int)job->buffers->len);
    verification->result->limits = options->limits;
    return verification;
}

void fpv_verification_free(FpvVerification *verification)
{
    if (!verification)
        return;
    g_clear_pointer(&verification->steps, fpv_step_track_free);
    if (!verification->task.compiled)
        fpv_compilation_free((FpvCompilation *)verification->compilation);
    g_clear_pointer(&verification->blocks, g_array_unref);
    g_clear_pointer(&verification->exact_programs, g_ptr_array_unref);
    g_clear_pointer(&verification->checker, fpv_checker_free);
    g_clear_pointer(&verification->result, fpv_result_free);
    g_ptr_array_unref(verification->exact);
    g_array_unref(verification->outputs);
    g_ptr_array_unref(verification->runs);
    g_ptr_array_unref(verification->why_undecided);
    g_ptr_array_unref(verification->own_nans);
    g_ptr_array_unref(verification->declared);
    fpv_job_free(verification->extended_job);
    g_hash_table_unref(verification->source_lines);
    g_ptr_array_unref(verification->parameters);
    g_clear_pointer(&verification->variable_addresses, g_hash_table_unref);
    g_free(verification->orders);
    g_free(verification);
}

FpvEmuOptions fpv_verification_emulation(const FpvVerification *verification)
{
    const FpvVerifyOptions *options = verification->options;
    return (FpvEmuOptions){ .threads = options->threads,
                            .progress = options->progress,
                            .max_instructions = options->max_instructions,
                            .blocks = verification->blocks };
}

FpvExactOptions fpv_verification_exact_options(const FpvVerification *verification)
{
    return (FpvExactOptions){ verification->options->truth,
                              .emulation = fpv_verification_emulation(verification) };
}

static void add_runs(FpvVerification *verification, const FpvJob *job, size_t first_kernel,
                     const char *prefix)
{
    FPV_EACH(const FpvBinary, binary, verification->compilation->binaries) {
        FpvBuildRun *run = g_new(FpvBuildRun, 1);
        *run = (FpvBuildRun){
            .job = job, .binary = binary, .first_kernel = first_kernel, .faults = fpv_faults_new()
        };
        run->name =
            prefix ? g_strconcat(prefix, ".", binary->build->name, NULL) : g_strdup(binary->build->name);
        run->recording = fpv_job_record(job);
        run->result = fpv_result_add_run(verification->result, run->name);
        g_ptr_array_add(verification->runs, run);
    }
}

/* Compiles the kernels of all the jobs, and lists a run for each job and build. */
static bool compile(FpvVerification *verification, GError **error)
{
    const FpvJob *const *jobs = verification->task.jobs;
    const unsigned job_count = verification->task.job_count;
    const FpvVerifyOptions *options = verification->options;
    const unsigned launch_count = jobs[0]->launches->len;
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    for (unsigned job = 0; job < job_count; job++)
        for (unsigned launch = 0; launch < launch_count; launch++)
            g_ptr_array_add(kernels, fpv_job_launch(jobs[job], launch)->kernel);
    if (!fpv_job_check_memory(jobs[0], job_count * options->builds->len, error))
        return false;

    verification->compilation = verification->task.compiled;
    if (!verification->compilation) {
        fpv_progress(options->progress, "compiling", 0);
        verification->compilation = fpv_compile(
            &verification->task.source, (const char *const *)kernels->pdata, kernels->len, options->builds,
            verification->task.reference.runs_code || options->with_exact_build, error);
    }
    for (unsigned job = 0; verification->compilation && job < job_count; job++)
        add_runs(verification, jobs[job], job * launch_count,
                 job_count > 1 ? verification->task.job_names[job] : NULL);
    FPV_EACH(const FpvBuildRun, run, verification->runs)
        if (!fpv_check_run_needs(run, error))
            return false;
    return verification->compilation != NULL;
}

static bool check_sample(FpvVerification *verification, GError **error)
{
    g_autoptr(FpvRecording) recording =
        verification->options->sample ? fpv_job_record(verification->job) : NULL;
    return !recording || recording->launch_count <= 1 ||
           fpv_fail(error, FPV_ERROR_INPUT,
                    "--sample cannot be used with --then or --steps: each launch needs all of the last");
}

static bool choose_blocks(FpvVerification *verification, GError **error)
{
    const FpvVerifyOptions *options = verification->options;
    const FpvJob *job = verification->job;
    if (!options->sample)
        return true;
    const FpvLaunch *launch = fpv_job_launch(job, 0);
    const FpvProgram *program = verification->exact_programs->pdata[0];
    unsigned cluster[3];
    if (!fpv_launch_find_cluster(cluster, launch, &program->clusters, error))
        return false;
    if (options->sample >= fpv_launch_block_count(launch))
        return true;
    verification->blocks = cluster[0]
                               ? fpv_sample_clusters(launch->grid, cluster, options->sample, options->seed)
                               : fpv_sample_blocks(launch->grid, options->sample, options->seed);
    if (verification->blocks->len == fpv_launch_block_count(launch)) {
        g_clear_pointer(&verification->blocks, g_array_unref);
        return true;
    }
    verification->result->sampling =
        (FpvSampling){ verification->blocks->len, fpv_launch_block_count(launch), g_strdup("blocks") };
    fpv_strings_add(verification->result->notes,
                    "A sample says nothing of the other blocks: of their errors and faults, of what they "
                    "overwrite, or of what is left unwritten.");
    return true;
}

static bool execute_runs(FpvVerification *verification, GError **error)
{
    for (unsigned i = 0; i < verification->runs->len; i++)
        if (!fpv_execute_run(verification, i, error))
            return false;
    return true;
}

static bool measure_runs(FpvVerification *verification, GError **error)
{
    for (unsigned i = 0; i < verification->runs->len; i++) {
        FpvBuildRun *run = g_ptr_array_index(verification->runs, i);
        fpv_progress(verification->options->progress, "measuring", (double)i / verification->runs->len);
        fpv_measure_run(verification, run);
        if (!fpv_measure_noise(verification, run, error))
            return false;
    }
    fpv_step_track_report(verification->steps);
    g_clear_pointer(&verification->steps, fpv_step_track_free);
    fpv_compare_runs(verification);
    if (verification->options->with_answers)
        fpv_record_answers(verification);
    if (!verification->task.compiled)
        fpv_record_provenance(verification);
    return true;
}

static bool check_job(FpvVerification *verification, GError **error)
{
    return fpv_job_check(verification->job, error);
}

static bool track_steps(FpvVerification *verification, G_GNUC_UNUSED GError **error)
{
    verification->steps = fpv_step_track_new(verification);
    return true;
}

static bool report_faults(FpvVerification *verification, G_GNUC_UNUSED GError **error)
{
    fpv_report_faults(verification);
    fpv_check_beside_sample(verification);
    if (!verification->task.compiled)
        fpv_report_unset(verification);
    return true;
}

/* A job is described unless an application made it. */
typedef enum { ALWAYS, IF_CODE_IS_RUN, OTHERWISE, IF_DESCRIBED } StageUse;

static bool is_used(StageUse use, const FpvTask *task)
{
    return use == ALWAYS ||
           (use == OTHERWISE ? !task->reference.runs_code
                             : task->reference.runs_code && !(use == IF_DESCRIBED && task->compiled));
}

/* A reference that runs the code goes before the builds, since it finds what would crash or hang a GPU.
 * Another goes after them, since their steps take less room than exact ones. */
static const struct {
    bool (*run)(FpvVerification *verification, GError **error);
    StageUse when;
    enum { UNTIMED, COMPILING, REFERENCE, EXECUTING } clock;
} stages[] = {
    { check_job, ALWAYS, UNTIMED },
    { check_sample, IF_CODE_IS_RUN, UNTIMED },
    { compile, ALWAYS, COMPILING },
    { fpv_place_stated_variables, IF_DESCRIBED, UNTIMED },
    { fpv_link_and_check, IF_CODE_IS_RUN, UNTIMED },
    { choose_blocks, IF_CODE_IS_RUN, UNTIMED },
    { fpv_bind_variables, IF_DESCRIBED, UNTIMED },
    { fpv_check_wanted_names, ALWAYS, UNTIMED },
    { fpv_show_printing, IF_DESCRIBED, EXECUTING },
    { track_steps, ALWAYS, UNTIMED },
    { fpv_find_exact, IF_CODE_IS_RUN, REFERENCE },
    { fpv_check_foreign_floats, IF_DESCRIBED, UNTIMED },
    { fpv_inspect_before_gpu, IF_CODE_IS_RUN, REFERENCE },
    { execute_runs, ALWAYS, EXECUTING },
    { fpv_find_exact, OTHERWISE, REFERENCE },
    { fpv_check_other_orders, IF_CODE_IS_RUN, REFERENCE },
    { fpv_choose_outputs, ALWAYS, UNTIMED },
    { fpv_find_own_nans, IF_CODE_IS_RUN, REFERENCE },
    { report_faults, IF_CODE_IS_RUN, UNTIMED },
    { measure_runs, ALWAYS, UNTIMED },
    { fpv_report_orders, IF_CODE_IS_RUN, UNTIMED },
};

FpvVerification *fpv_verify(const FpvTask *task, const FpvVerifyOptions *options, GError **error)
{
    g_autoptr(FpvVerification) verification = verification_new(task, options);
    FpvResult *result = verification->result;
    double *const clocks[] = { [UNTIMED] = &(double){ 0 },
                               [COMPILING] = &result->seconds.compile,
                               [REFERENCE] = &result->seconds.reference,
                               [EXECUTING] = &result->seconds.execute };
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++) {
        if (!is_used(stages[i].when, task))
            continue;
        const gint64 start = g_get_monotonic_time();
        if (!stages[i].run(verification, error))
            return NULL;
        *clocks[stages[i].clock] += fpv_seconds_since(start);
    }
    verification->task.jobs = NULL;
    verification->task.job_names = NULL;
    return g_steal_pointer(&verification);
}

FpvVerification *fpv_verify_job(const FpvSource *source, const FpvJob *job, const FpvVerifyOptions *options,
                                GError **error)
{
    return fpv_verify(&(FpvTask){ *source, &job, 1, .reference = fpv_derived_reference }, options, error);
}
