#include "truth/reference.h"

FpvExactRun *fpv_exact_run_new(void)
{
    FpvExactRun *run = g_new0(FpvExactRun, 1);
    run->buffers = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_exact_free);
    run->outcome = fpv_outcome_new();
    return run;
}

void fpv_exact_run_free(FpvExactRun *run)
{
    if (!run)
        return;
    g_ptr_array_unref(run->buffers);
    fpv_checker_free(run->checker);
    fpv_outcome_free(run->outcome);
    g_free(run);
}

size_t fpv_exact_run_undecided(const FpvExactRun *run)
{
    size_t count = 0;
    FPV_EACH(const FpvExact, exact, run->buffers)
        count += exact ? fpv_exact_count_state(exact, FPV_EXACT_UNDECIDED) : 0;
    return count;
}
