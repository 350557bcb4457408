/* Blocks far apart seldom touch the same memory, and one alone has nobody to race with. So the first build
 * runs the sample once more with the blocks that are likeliest to clash with it, only to look for a race. */
#include "verify/stages.h"

void fpv_check_beside_sample(FpvVerification *verification)
{
    if (!verification->blocks || fpv_verification_has_fault(verification, FPV_FAULT_RACE))
        return;
    const gint64 start = g_get_monotonic_time();
    const FpvBuildRun *run = verification->runs->pdata[0];
    g_autoptr(GArray) blocks = fpv_sample_widen(fpv_job_launch(run->job, 0)->grid, verification->blocks),
                      faults = NULL;
    /* It fails where one of them waits for a block that is left out, which is no fault. */
    g_autoptr(FpvOutcome) outcome =
        fpv_inspect_again(&faults, NULL, verification, blocks, FPV_SCHEDULE_FORWARD, NULL);
    verification->result->seconds.reference += fpv_seconds_since(start);
    FPV_EACH_IN(const FpvFault, fault, faults) {
        if (outcome && fault->kind == FPV_FAULT_RACE) {
            fpv_report_fault(verification, fault)->build = g_strdup(run->name);
            return;
        }
    }
}
