/* Replays at rising precision, until every element is proven or no more can be. This is the only place that
 * starts a recording again for the sake of its exact result. */
#include "truth/replay.h"

enum { FIRST_PRECISION = 256, MIN_PRECISION = 64, DEFAULT_MAX_PRECISION = 4096 };

typedef struct {
    const FpvRecording *recording;
    const FpvProgram *const *programs;
    FpvExactOptions options;
    FpvRealsOptions reals;
} Derivation;

/* Each replay has a checker of its own, since it may take branches that the one before could only guess. */
static FpvExactRun *replay(const Derivation *derivation, GError **error)
{
    g_autoptr(FpvReals) reals = fpv_reals_new(&derivation->reals);
    g_autoptr(FpvChecker) checker = derivation->options.unchecked ? NULL : fpv_checker_new();
    FpvEmuOptions emulation = derivation->options.emulation;
    emulation.activity = "reference";
    emulation.tools[0] = fpv_reals_tool(reals);
    emulation.tools[1] = fpv_checker_tool(checker);
    g_autoptr(FpvDevice) emulator =
        fpv_emulator_new(derivation->programs, derivation->recording->kernel_count, &emulation, error);
    FpvExactRun *run = emulator ? fpv_replay_on_reals(derivation->recording, emulator, reals, checker,
                                                      derivation->options.listener, error)
                                : NULL;
    if (!run)
        return NULL;
    g_ptr_array_set_size(run->outcome->buffers, 0);
    run->checker = g_steal_pointer(&checker);
    run->precision = derivation->reals.precision ? derivation->reals.precision : FPV_BALL_PRECISION;
    run->escalated_blocks = fpv_escalation_count(derivation->reals.escalation, true);
    run->blocks = run->escalated_blocks + fpv_escalation_count(derivation->reals.escalation, false);
    run->method = derivation->options.truth.method == FPV_TRUTH_MPFR ? "MPFR intervals"
                  : run->escalated_blocks ? "double-double balls, then MPFR intervals"
                                          : "double-double balls";
    return run;
}

static bool reads_unset_locals(const FpvChecker *checker)
{
    FPV_EACH_IN(const FpvFault, fault, fpv_checker_faults(checker))
        if (fault->kind == FPV_FAULT_UNINITIALISED && fault->space == FPV_SPACE_LOCAL)
            return true;
    return false;
}

/* Outputs may be undecided for another reason than the unset locals that were read. Then they are as many
 * when those are trusted. */
static bool excuse_unset_reads(FpvExactRun *run, Derivation trusting, GError **error)
{
    if (!run->checker)
        return true;
    const size_t undecided = fpv_exact_run_undecided(run);
    if (undecided) {
        if (!reads_unset_locals(run->checker))
            return true;
        trusting.options.listener = NULL;
        trusting.reals.trusts_locals = true;
        trusting.reals.numbers_values = trusting.reals.precision != 0;
        g_autoptr(FpvExactRun) trusted = replay(&trusting, error);
        if (!trusted || fpv_exact_run_undecided(trusted) != undecided)
            return trusted;
    }
    fpv_checker_excuse_unset_reads(run->checker, run->outcome, !undecided);
    return true;
}

static FpvExactRun *derive(G_GNUC_UNUSED const void *context, const FpvRecording *recording,
                           const FpvProgram *const programs[], const FpvExactOptions *options, GError **error)
{
    const FpvTruthOptions *truth = &options->truth;
    const unsigned limit =
        truth->max_precision ? MAX(truth->max_precision, (unsigned)MIN_PRECISION) : DEFAULT_MAX_PRECISION;
    const unsigned first = MIN((unsigned)FIRST_PRECISION, limit);
    g_autoptr(FpvEscalation) escalation = fpv_escalation_new(truth->method == FPV_TRUTH_MPFR);
    Derivation derivation = { recording,
                              programs,
                              *options,
                              { .planning = { .rounds = truth->rounds, .round_count = truth->round_count },
                                .precision = truth->method == FPV_TRUTH_MPFR ? first : 0,
                                .escalation = escalation } };
    FpvRealsOptions *reals = &derivation.reals;
    for (uint64_t escalated = 0;;) {
        g_autoptr(FpvExactRun) run = replay(&derivation, error);
        if (!run)
            return NULL;
        if (!run->escalated_elements || run->precision >= limit) {
            run->escalated_elements = escalated;
            return excuse_unset_reads(run, derivation, error) ? g_steal_pointer(&run) : NULL;
        }
        escalated = reals->precision ? escalated : run->escalated_elements;
        fpv_escalation_widen(escalation);
        reals->numbers_values = reals->precision != 0;
        reals->precision = reals->precision ? (unsigned)MIN(2 * (uint64_t)reals->precision, limit) : first;
    }
}

const FpvReference fpv_derived_reference = { "derived", .runs_code = true, .run = derive };
