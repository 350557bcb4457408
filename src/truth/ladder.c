#include "truth/ladder.h"

#include "real/estimate.h"

FpvLadder fpv_ladder_new(const FpvTruthOptions *truth, bool estimates, unsigned precision)
{
    return (FpvLadder){ .reals = { .planning = { .rounds = truth->rounds, .round_count = truth->round_count },
                                   .precision = precision,
                                   .escalation = fpv_escalation_new(precision != 0),
                                   .estimates = estimates } };
}

void fpv_ladder_clear(FpvLadder *ladder)
{
    fpv_escalation_free(ladder->reals.escalation);
}

static void describe(FpvExactRun *run, const FpvLadder *ladder, FpvTruthMethod method)
{
    const FpvRealsOptions *reals = &ladder->reals;
    run->precision = reals->precision ? reals->precision : FPV_BALL_PRECISION;
    run->escalated_blocks = fpv_escalation_count(reals->escalation, true);
    run->blocks = run->escalated_blocks + fpv_escalation_count(reals->escalation, false);
    run->undecided_from_step = ladder->growth.hard_from;
    if (reals->estimates)
        run->method = run->escalated_blocks ? "estimates in MPFR" : "estimates in double-double";
    else
        run->method = method == FPV_TRUTH_MPFR ? "MPFR intervals"
                      : run->escalated_blocks  ? "double-double balls, then MPFR intervals"
                                               : "double-double balls";
}

/* Each replay has a checker of its own, since it may take branches that the one before could only guess. */
bool fpv_ladder_replay(FpvExactRun **run, FpvLadder *ladder, const FpvRecording *recording,
                       const FpvProgram *const programs[], const FpvExactOptions *options, bool may_stop,
                       GError **error)
{
    fpv_escalation_expect(ladder->reals.escalation, recording->launch_count);
    g_autoptr(FpvReals) reals = fpv_reals_new(&ladder->reals);
    g_autoptr(FpvChecker) checker = options->unchecked ? NULL : fpv_checker_new();
    if (checker && options->truth.follows_races)
        fpv_checker_follow_races(checker);
    FpvEmuOptions emulation = options->emulation;
    emulation.activity = ladder->reals.estimates ? "estimate" : "reference";
    emulation.tools[0] = fpv_reals_tool(reals);
    emulation.tools[1] = fpv_checker_tool(checker);
    g_autoptr(FpvDevice) emulator = fpv_emulator_new(programs, recording->kernel_count, &emulation, error);
    if (!emulator)
        return false;

    const FpvHardness before = ladder->hardness;
    ladder->hardness = (FpvHardness){ 0 };
    ladder->growth =
        (FpvGrowth){ .stops = may_stop,
                     .least_share =
                         ldexp(ladder->reals.estimates && !ladder->reals.precision ? FPV_BOUND_GAIN : 1,
                               -FPV_BALL_PRECISION) };
    const FpvRealsReplay how = { checker, options->listener, &ladder->growth, &ladder->hardness,
                                 options->unjudged };
    *run = fpv_replay_on_reals(recording, emulator, reals, &how, error);
    ladder->work = (double)fpv_reals_work(reals);
    if (fpv_ladder_has_stopped(ladder)) {
        ladder->work *= (double)recording->mark_count / (double)ladder->growth.runaway_step;
        return true;
    }
    if (!*run)
        return false;
    ladder->has_stalled = before.count && !ladder->growth.runaway_step &&
                          ladder->hardness.count >= before.count &&
                          !(ladder->hardness.widest_hard < before.widest_hard / 2);
    g_ptr_array_set_size((*run)->outcome->buffers, 0);
    (*run)->checker = g_steal_pointer(&checker);
    describe(*run, ladder, options->truth.method);
    return true;
}

/* The spare bits are for what a result needs, and for what the fine tier adds to an estimate's errors. */
double fpv_ladder_forecast(const FpvLadder *ladder, uint64_t step_count)
{
    enum { SPARE_BITS = 128 };
    const FpvGrowth *growth = &ladder->growth;
    if (!growth->runaway_step)
        return 0;
    /* Growth that ended by itself has been seen whole. */
    if (!growth->stops && !fpv_growth_has_lost_all(growth))
        return MAX(ladder->reals.precision, (unsigned)FPV_BALL_PRECISION) + SPARE_BITS;
    return fpv_growth_rate(growth, ladder->reals.precision) * (double)step_count + SPARE_BITS;
}

double fpv_ladder_prepare(FpvLadder *ladder, unsigned precision)
{
    const double share = fpv_ladder_has_stopped(ladder) ? 1 : fpv_escalation_widen(ladder->reals.escalation);
    const bool numbers_values = ladder->reals.precision != 0;
    return ladder->work * share * (1 + ladder->reals.estimates + numbers_values) * (precision + 768.0) / 1024;
}

/* A replay that stopped has not seen what its later blocks depend on. */
void fpv_ladder_raise(FpvLadder *ladder, unsigned precision)
{
    if (fpv_ladder_has_stopped(ladder)) {
        fpv_escalation_free(ladder->reals.escalation);
        ladder->reals.escalation = fpv_escalation_new(true);
    }
    ladder->reals.numbers_values = ladder->reals.precision != 0;
    ladder->reals.precision = precision;
}
