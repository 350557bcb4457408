/* A launch through the whole pipeline, as `run` would take it. */
#include "app/state.h"

#include "base/interrupt.h"

typedef struct {
    FpvJob *job;
    FpvVerification *verification;
} Pass;

static void clear_pass(void *element)
{
    Pass *pass = element;
    fpv_verification_free(pass->verification);
    fpv_job_free(pass->job);
}

static GArray *undecided_spans(const FpvExact *exact)
{
    const size_t size = fpv_types[exact->type].size_bytes;
    GArray *spans = fpv_spans_new();
    for (size_t i = 0; i < exact->count; i++)
        if (exact->state[i] == FPV_EXACT_UNDECIDED)
            fpv_spans_append(spans, i * size, (i + 1) * size);
    return spans;
}

/* The exact run has seen floats of another type where elements are undecided. `tried` has a bit for each
 * type. */
static bool retype(FpvReached *reached, uint32_t *tried, const FpvExact *exact)
{
    const uint32_t others = exact ? exact->other_floats & ~*tried : 0;
    if (!others)
        return false;
    const FpvType type = (FpvType)__builtin_ctz(others);
    *tried |= 1U << type | 1U << exact->type;
    g_autoptr(GArray) spans = undecided_spans(exact);
    return fpv_retype_portions(reached, type, spans);
}

/* The blocks of CUB's scans tell each other a status and a rounded sum in one word, which has no right value.
 * The results that are made of such words are judged. */
static bool set_aside_tile_states(FpvReached *reached, const FpvExact *exact)
{
    if (!exact || !exact->integers || !reached->track || !reached->track->strong->len)
        return false;
    g_autoptr(GArray) undecided = undecided_spans(exact),
                      states = fpv_spans_common(undecided, reached->track->strong);
    return fpv_leave_unjudged(reached, states);
}

static bool is_scan_of_toolkit(const FpvAppKernel *kernel)
{
    return (g_str_has_prefix(kernel->row->name, "cub::") ||
            g_str_has_prefix(kernel->row->name, "thrust::")) &&
           fpv_program_has(kernel->programs[FPV_MIRROR_BUILD], fpv_is_poll);
}

static bool retype_all(FpvAppLaunch *launch, uint32_t tried[], const FpvVerification *verification)
{
    bool has_changed = false;
    for (unsigned i = 0; i < launch->reached->len; i++)
        has_changed |= retype(launch->reached->pdata[i], &tried[i], verification->exact->pdata[i]);
    if (has_changed || !is_scan_of_toolkit(launch->kernel))
        return has_changed;
    for (unsigned i = 0; i < launch->reached->len; i++)
        has_changed |= set_aside_tile_states(launch->reached->pdata[i], verification->exact->pdata[i]);
    return has_changed;
}

static bool verify_passes(GArray *passes, FpvApp *app, FpvAppLaunch *launch, const FpvVerifyOptions *options,
                          GError **error)
{
    g_autofree uint32_t *tried = g_new0(uint32_t, launch->reached->len + 1);
    while (passes->len < fpv_pass_count(launch)) {
        Pass pass = { fpv_launch_job(launch, passes->len, app, error), NULL };
        if (pass.job)
            pass.verification = fpv_verify_launch(pass.job, launch->kernel, launch->kernel->code->compilation,
                                                  options, error);
        g_array_append_val(passes, pass);
        if (!pass.verification)
            return false;
        FpvSeconds *seconds = &app->summary->result->seconds;
        seconds->reference += pass.verification->result->seconds.reference;
        seconds->execute += pass.verification->result->seconds.execute;
        if (retype_all(launch, tried, pass.verification))
            g_array_set_size(passes, 0);
    }
    return true;
}

static bool measure_pass(FpvApp *app, FpvAppLaunch *launch, const FpvVerification *verification,
                         GError **error)
{
    const FpvBuildRun *run = verification->runs->pdata[0];
    for (unsigned i = 0; i < verification->outputs->len; i++) {
        const unsigned buffer = g_array_index(verification->outputs, unsigned, i);
        if (!fpv_measure_buffer(app, launch, launch->reached->pdata[buffer],
                                fpv_outcome_buffer(run->outcome, buffer), verification->exact->pdata[buffer],
                                run->result->outputs->pdata[i], error))
            return false;
    }
    fpv_summary_absorb(app->summary, verification->result,
                       (FpvSighting){ launch->kernel->row, launch->number, .run = app->run });
    return true;
}

void fpv_report_mirrored_faults(FpvApp *app, const FpvAppLaunch *launch)
{
    FPV_EACH_IN(const FpvFault, fault, fpv_checker_faults(app->mirrors[FPV_MIRROR_BUILD].checker)) {
        if (fault->kind != FPV_FAULT_OUT_OF_BOUNDS && fault->kind != FPV_FAULT_RACE)
            continue;
        FpvFinding *finding = fpv_finding_of_fault(
            fault->kind == FPV_FAULT_RACE ? FPV_CAUSE_RACE : FPV_CAUSE_OUT_OF_BOUNDS, fault);
        finding->remedy = g_strdup(fpv_causes[finding->cause].remedy);
        fpv_summary_add_finding(app->summary, finding,
                                (FpvSighting){ launch->kernel->row, launch->number, .run = app->run });
    }
}

bool fpv_examine_launch(FpvOutcome **outcome, FpvApp *app, FpvAppLaunch *launch, GError **error)
{
    FpvVerifyOptions options = app->verify;
    options.gpu = launch->why_not_on_gpu ? NULL : options.gpu;
    g_autoptr(GArray) passes = g_array_new(false, false, sizeof(Pass));
    g_array_set_clear_func(passes, clear_pass);
    g_autoptr(GError) failure = NULL;
    const char *obstacle = launch->kernel->why_no_exact;
    if (obstacle || !verify_passes(passes, app, launch, &options, &failure)) {
        if (failure && (fpv_interruption() || failure->code == FPV_ERROR_INPUT ||
                        (options.gpu && failure->code == FPV_ERROR_DEVICE))) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        fpv_report_mirrored_faults(app, launch);
        return fpv_leave_undecided(app, launch, obstacle ? obstacle : failure->message, error);
    }
    FPV_EACH_IN(const Pass, pass, passes)
        if (!measure_pass(app, launch, pass->verification, error))
            return false;
    const FpvVerification *first = g_array_index(passes, Pass, 0).verification;
    if (first->gpu)
        *outcome = g_steal_pointer(&((FpvBuildRun *)first->runs->pdata[0])->outcome);
    return true;
}
