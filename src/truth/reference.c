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

size_t fpv_exact_run_count(const FpvExactRun *run, FpvExactState state)
{
    size_t count = 0;
    FPV_EACH(const FpvExact, exact, run->buffers)
        count += exact ? fpv_exact_count_state(exact, state) : 0;
    return count;
}

static bool is_better(FpvExactState state, FpvExactState than)
{
    return (than == FPV_EXACT_UNDECIDED &&
            (fpv_exact_state_has_value(state) || state == FPV_EXACT_INPUT_NAN)) ||
           (than == FPV_EXACT_ESTIMATED && state == FPV_EXACT_PROVEN);
}

void fpv_exact_run_improve(FpvExactRun *run, const FpvExactRun *other)
{
    for (unsigned buffer = 0; buffer < run->buffers->len; buffer++) {
        FpvExact *to = run->buffers->pdata[buffer];
        const FpvExact *from = other->buffers->pdata[buffer];
        for (size_t i = 0; to && from && i < to->count; i++) {
            if (is_better(from->state[i], to->state[i]))
                fpv_exact_copy_element(to, i, from, i);
        }
    }
}
