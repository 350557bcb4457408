/* Replays until every element is decided, or no more can be at a fair cost: proofs while they are cheap, then
 * an estimate in the fast tier, then whichever more precision may help. This is the only place that starts a
 * recording again for the sake of its exact result. */
#include "truth/ladder.h"

enum { FIRST_PRECISION = 256, MIN_PRECISION = 64, DEFAULT_MAX_PRECISION = 4096, BLIND_PRECISION = 1024 };

/* Costs, as fpv_ladder_prepare counts them: about a second of one core, ten seconds, and a minute. They are
 * counts and not times, so that a result is the same on any machine. A proof is cheap too if it takes no
 * longer than a few replays in the fast tier. */
#define CHEAP_COST 0x1p16
#define BLIND_COST 0x1p19
#define DEAR_COST 0x1p22
#define CHEAP_SHARE (1.0 / 32)

typedef struct {
    const FpvRecording *recording;
    const FpvProgram *const *programs;
    const FpvExactOptions *options;
    unsigned limit;
    bool may_estimate;
    FpvLadder proofs, estimates;

    FpvExactRun *best;    /* the replay that decided most, improved by the others */
    FpvLadder *source;    /* of that replay, */
    size_t own_undecided; /* which left so many by itself */
    bool is_settled;      /* no further replay could decide more */
    unsigned declined;    /* the last precision that was not tried for its cost */
} Derivation;

static void derivation_clear(Derivation *derivation)
{
    fpv_exact_run_free(derivation->best);
    fpv_ladder_clear(&derivation->proofs);
    fpv_ladder_clear(&derivation->estimates);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Derivation, derivation_clear)

/* Proofs replace each other. An estimate that decides no more than a proof adds nothing to it. */
static void keep(Derivation *derivation, FpvLadder *ladder, FpvExactRun *run)
{
    const size_t undecided = fpv_exact_run_undecided(run);
    const bool is_best = !derivation->best || ladder == derivation->source ||
                         undecided < derivation->own_undecided + (ladder == &derivation->proofs);
    g_autoptr(FpvExactRun) other = is_best ? derivation->best : run;
    if (is_best) {
        derivation->best = run;
        derivation->source = ladder;
        derivation->own_undecided = undecided;
    }
    if (other && derivation->estimates.work != 0)
        fpv_exact_run_improve(derivation->best, other);
    derivation->is_settled = !ladder->hardness.count || !fpv_exact_run_undecided(derivation->best);
}

static bool replay(Derivation *derivation, FpvLadder *ladder, GError **error)
{
    const bool may_stop = derivation->may_estimate && !ladder->reals.estimates;
    FpvExactRun *run = NULL;
    if (!fpv_ladder_replay(&run, ladder, derivation->recording, derivation->programs, derivation->options,
                           may_stop, error))
        return false;
    if (run)
        keep(derivation, ladder, run);
    return true;
}

/* Errors that run away within a launch are not seen to, so there estimates have nothing to go by. */
static bool is_blind(const Derivation *derivation, const FpvLadder *ladder)
{
    return ladder->reals.estimates && !derivation->proofs.growth.runaway_step;
}

static double forecast(const Derivation *derivation, const FpvLadder *ladder)
{
    return derivation->may_estimate ? fpv_ladder_forecast(ladder, derivation->recording->mark_count) : 0;
}

/* Growth may end before the steps do, so this is no certainty. */
static bool looks_hopeless(const Derivation *derivation, const FpvLadder *ladder)
{
    return forecast(derivation, ladder) > 2.0 * derivation->limit;
}

/* What a fine estimate leaves without running away is mostly zero on paper, as on a line of symmetry. That is
 * decided once its radius is well below the least subnormal. */
static unsigned precision_for_zeros(const FpvLadder *ladder)
{
    enum { LEAST_EXPONENT = -1088, WORD_BITS = 64 };
    const double radius = ladder->hardness.widest_hard;
    const bool applies = ladder->reals.estimates && ladder->reals.precision && !ladder->growth.runaway_step &&
                         radius > 0 && radius < 1;
    return applies ? ladder->reals.precision +
                         (MAX(ilogb(radius) - LEAST_EXPONENT, 0) / WORD_BITS + 1) * WORD_BITS
                   : 0;
}

/* 0 if there is none. */
static unsigned next_precision(const Derivation *derivation, const FpvLadder *ladder)
{
    const unsigned now = ladder->reals.precision, limit = derivation->limit;
    if (MAX(now, (unsigned)FPV_BALL_PRECISION) >= limit ||
        (ladder->reals.estimates && limit < FIRST_PRECISION))
        return 0;
    uint64_t next = now ? 2 * (uint64_t)now : FIRST_PRECISION;
    next = is_blind(derivation, ladder) ? MAX(2 * next, BLIND_PRECISION)
                                        : MAX(next, precision_for_zeros(ladder));
    while (next < limit && (double)next < forecast(derivation, ladder))
        next *= 2;
    return (unsigned)MIN(next, limit);
}

static bool climb_cheaply(Derivation *derivation, FpvLadder *ladder, GError **error)
{
    double cost = 0;
    for (unsigned next = 0; !derivation->is_settled && (next = next_precision(derivation, ladder));) {
        cost += fpv_ladder_prepare(ladder, next);
        if (derivation->may_estimate &&
            (cost > MAX(CHEAP_COST, CHEAP_SHARE * ladder->work) || looks_hopeless(derivation, ladder)))
            break;
        fpv_ladder_raise(ladder, next);
        if (!replay(derivation, ladder, error))
            return false;
    }
    return true;
}

/* What the next precision may cost. */
static double allowance(const Derivation *derivation, const FpvLadder *ladder)
{
    if (ladder->has_stalled)
        return is_blind(derivation, ladder) ? BLIND_COST : 0;
    return looks_hopeless(derivation, ladder) ? BLIND_COST : DEAR_COST;
}

/* A job without steps is proven at the first precision whatever its size, since that costs a fixed multiple.
 * A user who names a precision has asked for it. */
static bool climb_dearly(Derivation *derivation, FpvLadder *ladder, GError **error)
{
    for (unsigned next = 0; !derivation->is_settled && (next = next_precision(derivation, ladder));) {
        const double cost = fpv_ladder_prepare(ladder, next);
        const bool is_owed = derivation->options->truth.max_precision ||
                             (derivation->recording->mark_count <= 1 && next == FIRST_PRECISION);
        if (!is_owed && cost > allowance(derivation, ladder)) {
            derivation->declined = ladder->has_stalled ? derivation->declined : next;
            break;
        }
        fpv_ladder_raise(ladder, next);
        if (!replay(derivation, ladder, error))
            return false;
    }
    return true;
}

static bool estimate_the_rest(Derivation *derivation, GError **error)
{
    if (!derivation->may_estimate || derivation->is_settled)
        return true;
    return replay(derivation, &derivation->estimates, error) &&
           (derivation->proofs.growth.runaway_step || climb_dearly(derivation, &derivation->proofs, error)) &&
           climb_dearly(derivation, &derivation->estimates, error);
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
static bool excuse_unset_reads(Derivation *derivation, GError **error)
{
    FpvExactRun *run = derivation->best;
    if (!run->checker)
        return true;
    const size_t undecided = fpv_exact_run_undecided(run);
    if (undecided) {
        if (!reads_unset_locals(run->checker))
            return true;
        FpvExactOptions options = *derivation->options;
        options.listener = NULL;
        FpvLadder *trusting = derivation->source;
        trusting->reals.numbers_values = trusting->reals.precision != 0;
        trusting->reals.trusts_locals = true;
        g_autoptr(FpvExactRun) trusted = NULL;
        if (!fpv_ladder_replay(&trusted, trusting, derivation->recording, derivation->programs, &options,
                               false, error))
            return false;
        if (fpv_exact_run_undecided(trusted) != derivation->own_undecided)
            return true;
    }
    fpv_checker_excuse_unset_reads(run->checker, run->outcome, !undecided);
    return true;
}

static void say_what_would_help(const Derivation *derivation)
{
    const FpvLadder *ladder = derivation->estimates.work != 0 ? &derivation->estimates : &derivation->proofs;
    GArray *doubts = derivation->best->outcome->doubts;
    const uint64_t steps = derivation->recording->mark_count;
    g_autofree char *text = NULL;
    if (ladder->reals.estimates && ladder->growth.runaway_step && fpv_growth_has_lost_all(&ladder->growth))
        text = g_strdup_printf(
            "Any error grows by about %.2g bits a step, as in a chaotic or unstable system, so the "
            "exact result of %" G_GUINT64_FORMAT " steps needs about %.0f bits. Run fewer steps, "
            "or give a --max-precision above that, which may take long.",
            fpv_growth_rate(&ladder->growth, ladder->reals.precision), steps,
            fpv_ladder_forecast(ladder, steps));
    else if (derivation->declined)
        text =
            g_strdup_printf("More precision might decide some elements, but would take minutes or more. Give "
                            "--max-precision %u to spend that time.",
                            derivation->declined);
    else if (!doubts->len && ladder->hardness.count)
        text = g_strdup("Some elements need more precision than was allowed, as they do after a long loop "
                        "that is chaotic or unstable. Give a higher --max-precision, or run fewer "
                        "rounds.");
    if (text)
        fpv_remarks_add(doubts, (FpvPlace){ 0 }, text, FPV_TOPIC_OTHER);
}

static FpvExactRun *derive(G_GNUC_UNUSED const void *context, const FpvRecording *recording,
                           const FpvProgram *const programs[], const FpvExactOptions *options, GError **error)
{
    const FpvTruthOptions *truth = &options->truth;
    const unsigned limit =
        truth->max_precision ? MAX(truth->max_precision, (unsigned)MIN_PRECISION) : DEFAULT_MAX_PRECISION;
    const unsigned first = truth->method == FPV_TRUTH_MPFR ? MIN((unsigned)FIRST_PRECISION, limit) : 0;
    g_auto(Derivation) derivation = { recording,
                                      programs,
                                      options,
                                      limit,
                                      truth->method == FPV_TRUTH_AUTO,
                                      fpv_ladder_new(truth, false, first),
                                      .estimates = fpv_ladder_new(truth, true, 0) };
    if (!replay(&derivation, &derivation.proofs, error))
        return NULL;
    const uint64_t hard = first ? 0 : derivation.proofs.hardness.count;
    const bool has_stopped = fpv_ladder_has_stopped(&derivation.proofs);
    if (!climb_cheaply(&derivation, &derivation.proofs, error) || !estimate_the_rest(&derivation, error))
        return NULL;

    FpvExactRun *best = derivation.best;
    const size_t undecided = fpv_exact_run_undecided(best);
    best->escalated_elements = !has_stopped ? hard
                                            : undecided + fpv_exact_run_count(best, FPV_EXACT_PROVEN) +
                                                  fpv_exact_run_count(best, FPV_EXACT_ESTIMATED);
    if (undecided) {
        best->undecided_from_step = MAX(best->undecided_from_step, derivation.estimates.growth.hard_from);
        say_what_would_help(&derivation);
    } else {
        best->undecided_from_step = 0;
    }
    return excuse_unset_reads(&derivation, error) ? g_steal_pointer(&derivation.best) : NULL;
}

const FpvReference fpv_derived_reference = { "derived", .runs_code = true, .run = derive };
