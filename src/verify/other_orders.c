/* The exact run and the builds start blocks and warps in one order, in which a thread that only glances at a
 * flag always finds it set, nobody comes between two atomics of a thread, and the first block draws the first
 * ticket. So where threads can meet in memory, the first build runs in other orders too. */
#include "plan/plan.h"
#include "verify/noise.h"
#include "verify/orders.h"

typedef struct {
    FpvSchedule schedule;
    bool (*matters_to)(const FpvInstruction *instruction); /* NULL: only tickets and allowed races */
    const char *description;
} Order;

static const Order orders[] = {
    { FPV_SCHEDULE_BACKWARD, fpv_is_strong_access, "later blocks and warps run first" },
    { FPV_SCHEDULE_INTERLEAVED, fpv_is_poll, "blocks and warps come between each other's atomics" },
    { FPV_SCHEDULE_SHUFFLED, NULL, "blocks and warps run in a random order" },
};

bool fpv_schedule_matters(FpvSchedule schedule, const FpvProgram *program)
{
    for (const Order *order = orders; order < orders + G_N_ELEMENTS(orders); order++)
        if (order->schedule == schedule && order->matters_to && fpv_program_has(program, order->matters_to))
            return true;
    return false;
}

bool fpv_program_draws_tickets(const FpvProgram *program)
{
    g_autoptr(FpvAnalysis) analysis = fpv_analysis_new(program, NULL, NULL);
    FPV_EACH_PLAN(plan, analysis)
        if (plan->returns)
            return true;
    return false;
}

static bool has_tickets(const FpvVerification *verification)
{
    FPV_EACH(const FpvProgram, program, verification->exact_programs)
        if (fpv_checker_draws(verification->checker).contended && fpv_program_draws_tickets(program))
            return true;
    return false;
}

static bool takes_one_order(const FpvVerification *verification)
{
    return verification->orders->has_tickets || verification->orders->has_allowed_race;
}

static void doubt_every_build(FpvVerification *verification)
{
    FPV_EACH(FpvBuildRun, run, verification->runs) {
        if (verification->gpu)
            return;
        fpv_strings_add(run->result->doubts, "the results depend on the order in which threads run");
        run->result->bit_exact = false;
    }
}

/* One order that shows a fault is enough to report. Returns whether this has any that is not allowed. */
static bool report_new_faults(FpvVerification *verification, const Order *order, const GArray *faults,
                              bool *has_reported)
{
    const FpvBuildRun *run = verification->runs->pdata[0];
    const bool reports = !*has_reported;
    bool found = false;
    FPV_EACH_IN(const FpvFault, fault, faults) {
        if (fpv_faults_have_like(run->faults, fault) ||
            fpv_faults_have_like(fpv_checker_faults(verification->checker), fault))
            continue;
        if (fpv_fault_is_allowed(verification, fault->kind) && verification->orders->has_allowed_race)
            continue;
        verification->orders->has_allowed_race |= fpv_fault_is_allowed(verification, fault->kind);
        found |= !fpv_fault_is_allowed(verification, fault->kind);
        if (!reports)
            continue;
        FpvFinding *finding = fpv_report_fault(verification, fault);
        g_autofree char *seen = finding->message;
        finding->message = g_strconcat(seen, "; this shows when ", order->description, NULL);
        doubt_every_build(verification);
    }
    *has_reported |= found;
    return found;
}

static bool have_same_bits(const FpvOutcome *forward, const FpvOutcome *other, bool with_floats)
{
    for (unsigned buffer = 0; buffer < forward->buffers->len; buffer++) {
        const FpvArray *first = fpv_outcome_buffer(forward, buffer);
        if ((with_floats || !fpv_types[first->type].is_float) &&
            fpv_count_differing(first, fpv_outcome_buffer(other, buffer)))
            return false;
    }
    return true;
}

/* NULL without an error where the emulator cannot run what a GPU can, as fpv_inspect_before_gpu has said. */
static FpvOutcome *emulate(GArray **faults, FpvDraws *draws, const FpvVerification *verification,
                           FpvSchedule schedule, GError **error)
{
    FpvOutcome *outcome =
        fpv_inspect_again(faults, draws, verification, verification->blocks, schedule, error);
    if (verification->gpu && g_error_matches(*error, FPV_ERROR, FPV_ERROR_UNSUPPORTED))
        g_clear_error(error);
    return outcome;
}

/* `forward` may be NULL, as `emulate` gives it. Where atomics round, every order gives other floats, so
 * without tickets those are not looked into: limits go by the worst, as fpv_measure_noise finds it. */
static bool try_order(FpvVerification *verification, const Order *order, const FpvOutcome *forward,
                      bool *has_reported, GError **error)
{
    FpvOtherOrder other = { .description = order->description };
    g_autoptr(GArray) faults = NULL;
    g_autoptr(FpvOutcome) outcome = emulate(&faults, &other.draws, verification, order->schedule, error);
    if (*error)
        return false;
    other.outcome = outcome;
    other.has_new_faults = outcome && report_new_faults(verification, order, faults, has_reported);
    const bool floats_tell =
        takes_one_order(verification) || !fpv_exact_programs_have(verification, fpv_is_rounding_atomic);
    if (forward && outcome ? have_same_bits(forward, outcome, floats_tell) : !takes_one_order(verification))
        return true;
    verification->orders->moves_bits = true;
    doubt_every_build(verification);
    FpvExactOptions options = fpv_verification_exact_options(verification);
    options.emulation.schedule = order->schedule;
    g_autoptr(FpvExactRun) exact = fpv_verification_exact_run(verification, verification->job,
                                                              verification->exact_programs, &options, error);
    other.exact = exact;
    return exact && fpv_compare_exact_orders(verification, &other, error);
}

/* After a fault, orders are tried only to learn what follows the tickets, and a run that stops is no news. */
static bool try_orders(FpvVerification *verification, bool has_reported, GError **error)
{
    g_autoptr(GArray) faults = NULL;
    g_autoptr(FpvOutcome) emulated = NULL; /* a GPU's own outputs may differ for other reasons than order */
    for (const Order *order = orders; order < orders + G_N_ELEMENTS(orders); order++) {
        if (!takes_one_order(verification) &&
            (has_reported || !order->matters_to || !fpv_exact_programs_have(verification, order->matters_to)))
            continue;
        if (verification->gpu && !faults)
            emulated = emulate(&faults, NULL, verification, FPV_SCHEDULE_FORWARD, error);
        const FpvOutcome *forward =
            verification->gpu ? emulated : ((const FpvBuildRun *)verification->runs->pdata[0])->outcome;
        if (!*error && try_order(verification, order, forward, &has_reported, error))
            continue;
        if (!has_reported || !g_error_matches(*error, FPV_ERROR, FPV_ERROR_DEVICE)) {
            g_prefix_error(error, "when %s: ", order->description);
            return false;
        }
        g_clear_error(error);
    }
    return true;
}

bool fpv_check_other_orders(FpvVerification *verification, GError **error)
{
    const bool has_race = fpv_verification_has_fault(verification, FPV_FAULT_RACE);
    FpvOrders *known = verification->orders =
        g_malloc0(sizeof *known + verification->job->buffers->len * sizeof *known->buffers);
    known->has_tickets = has_tickets(verification);
    known->has_allowed_race = has_race && fpv_fault_is_allowed(verification, FPV_FAULT_RACE);
    GError *failure = NULL;
    if (try_orders(verification, has_race && !known->has_allowed_race, &failure))
        return fpv_require_one_order(verification, error);
    g_propagate_error(error, failure);
    return false;
}

bool fpv_order_moves_bits(const FpvVerification *verification)
{
    return fpv_exact_programs_have(verification, fpv_is_rounding_atomic) ||
           (verification->orders && verification->orders->moves_bits);
}
