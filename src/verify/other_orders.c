/* The exact run and the builds start blocks and warps in one order, in which a thread that only glances at a
 * flag always finds it set, and nobody comes between two atomics of a thread. So where threads can meet in
 * memory, the first build runs in other orders too. */
#include "verify/stages.h"

typedef struct {
    FpvSchedule schedule;
    bool (*matters_to)(const FpvInstruction *instruction);
    const char *description;
} OtherOrder;

static const OtherOrder orders[] = {
    { FPV_SCHEDULE_BACKWARD, fpv_is_strong_access, "later blocks and warps run first" },
    { FPV_SCHEDULE_INTERLEAVED, fpv_is_poll, "blocks and warps come between each other's atomics" },
};

static void doubt_every_build(FpvVerification *verification)
{
    FPV_EACH(FpvBuildRun, run, verification->runs) {
        if (verification->gpu)
            return;
        fpv_strings_add(run->result->doubts, "the results depend on the order in which threads run");
        run->result->bit_exact = false;
    }
}

static void report_new_faults(FpvVerification *verification, const OtherOrder *order, const GArray *faults)
{
    const FpvBuildRun *run = verification->runs->pdata[0];
    FPV_EACH_IN(const FpvFault, fault, faults) {
        if (fpv_faults_have_like(run->faults, fault) ||
            fpv_faults_have_like(fpv_checker_faults(verification->checker), fault))
            continue;
        FpvFinding *finding = fpv_report_fault(verification, fault);
        g_autofree char *seen = finding->message;
        finding->message = g_strconcat(seen, "; this shows when ", order->description, NULL);
        doubt_every_build(verification);
    }
}

static bool leave_changes_undecided(FpvVerification *verification, const OtherOrder *order, unsigned buffer,
                                    const FpvArray *forward, const FpvArray *other, GError **error)
{
    FpvExact **exact = (FpvExact **)&verification->exact->pdata[buffer];
    size_t count = 0;
    for (size_t i = 0; forward != other && i < forward->count; i++) {
        if (fpv_array_bits(forward, i) == fpv_array_bits(other, i))
            continue;
        if (!*exact && !(*exact = fpv_exact_new(forward->type, forward->count, error)))
            return false;
        count += (*exact)->state[i] != FPV_EXACT_UNDECIDED;
        (*exact)->state[i] = FPV_EXACT_UNDECIDED;
    }
    if (count == 0)
        return true;
    fpv_strings_add(verification->why_undecided,
                    "When %s, %zu of the elements of %s change, so they are "
                    "undecided. A thread may not wait for all that it reads, or several may set one value.",
                    order->description, count, fpv_job_buffer(verification->job, buffer)->name);
    doubt_every_build(verification);
    return true;
}

/* A GPU's own outputs may differ from the emulator's for other reasons than order. */
static bool compare_orders(FpvVerification *verification, const OtherOrder *order, const FpvOutcome *other,
                           GError **error)
{
    const FpvBuildRun *run = verification->runs->pdata[0];
    g_autoptr(GArray) faults = NULL;
    g_autoptr(FpvOutcome) emulated =
        verification->gpu
            ? fpv_inspect_again(&faults, verification, verification->blocks, FPV_SCHEDULE_FORWARD, error)
            : NULL;
    const FpvOutcome *forward = verification->gpu ? emulated : run->outcome;
    for (unsigned buffer = 0; forward && buffer < run->job->buffers->len; buffer++)
        if (!leave_changes_undecided(verification, order, buffer, fpv_outcome_buffer(forward, buffer),
                                     fpv_outcome_buffer(other, buffer), error))
            return false;
    return forward != NULL;
}

/* Where atomics round, every order gives other bits. Limits then go by the worst: see fpv_measure_noise. */
static bool try_order(FpvVerification *verification, const OtherOrder *order, GError **error)
{
    g_autoptr(GArray) faults = NULL;
    g_autoptr(GError) failure = NULL;
    g_autoptr(FpvOutcome) other =
        fpv_inspect_again(&faults, verification, verification->blocks, order->schedule, &failure);
    if (verification->gpu && g_error_matches(failure, FPV_ERROR, FPV_ERROR_UNSUPPORTED))
        return true; /* fpv_inspect_before_gpu has said so */
    if (!other) {
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "when %s: ", order->description);
        return false;
    }
    report_new_faults(verification, order, faults);
    return fpv_exact_programs_have(verification, fpv_is_rounding_atomic) ||
           compare_orders(verification, order, other, error);
}

/* One order that shows a fault is enough. */
bool fpv_check_other_orders(FpvVerification *verification, GError **error)
{
    if (fpv_verification_has_fault(verification, FPV_FAULT_RACE))
        return true;
    const unsigned known = verification->result->findings->len;
    for (size_t i = 0; i < G_N_ELEMENTS(orders) && verification->result->findings->len == known; i++)
        if (fpv_exact_programs_have(verification, orders[i].matters_to) &&
            !try_order(verification, &orders[i], error))
            return false;
    return true;
}
