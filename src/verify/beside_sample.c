/* Blocks far apart seldom touch the same memory, and one alone has nobody to race with. So the first build
 * runs the sample once more with the blocks that are likeliest to clash with it, only to look for a race. */
#include "emu/check/garbage.h"
#include "verify/stages.h"

static bool is_reported(const FpvResult *result, FpvCause cause)
{
    FPV_EACH(const FpvFinding, finding, result->findings)
        if (finding->cause == cause)
            return true;
    return false;
}

static const FpvFault *first_race(const FpvFaultyRun *faulty)
{
    const GArray *faults = fpv_checker_faults(faulty->options.checker);
    for (unsigned i = 0, count = faults->len; i < count; i++) {
        const FpvFault fault = g_array_index(faults, FpvFault, i); /* a trial may add to them */
        if (fault.kind == FPV_FAULT_RACE && (!fpv_fault_may_be_harmless(&fault) ||
                                             fpv_garbage_matters(faulty, (const FpvFault *[]){ &fault }, 1)))
            return &g_array_index(faults, FpvFault, i);
    }
    return NULL;
}

void fpv_check_beside_sample(FpvVerification *verification)
{
    if (!verification->blocks || is_reported(verification->result, FPV_CAUSE_RACE))
        return;
    const gint64 start = g_get_monotonic_time();
    const FpvBuildRun *run = verification->runs->pdata[0];
    g_autoptr(GPtrArray) programs = fpv_run_programs(run, NULL);
    if (!programs)
        return;
    g_autoptr(GArray) blocks = fpv_sample_widen(fpv_job_launch(run->job, 0)->grid, verification->blocks);
    g_autoptr(FpvChecker) checker = fpv_checker_new();
    FpvFaultyRun faulty = { .job = run->job,
                            .programs = (const FpvProgram *const *)programs->pdata,
                            .options = { .run = fpv_verification_run_options(verification),
                                         .checker = checker } };
    faulty.options.run.blocks = blocks;
    /* It fails where one of them waits for a block that is left out, which is no fault. */
    g_autoptr(FpvOutcome) outcome = fpv_emu_run(run->job, faulty.programs, &faulty.options, NULL);
    faulty.outcome = outcome;
    const FpvFault *race = outcome ? first_race(&faulty) : NULL;
    if (race)
        fpv_report_fault(verification, race)->build = g_strdup(run->name);
    verification->result->seconds.reference += fpv_seconds_since(start);
}
