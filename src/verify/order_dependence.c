/* Results that depend on the order of threads. Bits alone cannot tell another rounding from another result,
 * so exact values are compared. Tickets account for a change, as does a race that is allowed, and such a
 * buffer is measured where a build and the reference took one order. Any other change is undecided. */
#include "emu/ops/order.h"
#include "verify/given.h"
#include "verify/orders.h"

/* The same for any arrangement of the same values. */
static uint64_t digest_of_values(const FpvExact *exact)
{
    uint64_t digest = 0;
    for (size_t i = 0; exact && i < exact->count; i++) {
        if (!fpv_exact_state_has_value(exact->state[i]))
            continue;
        const uint64_t bits = exact->integers
                                  ? fpv_array_bits(exact->integers, i)
                                  : fpv_float_from_double(exact->type, exact->hi[i], FPV_ROUND_NEAREST);
        digest += fpv_mix_bits(bits + 1);
    }
    return digest;
}

static bool draw_alike(FpvDraws a, FpvDraws b)
{
    return memcmp(a.digests, b.digests, sizeof a.digests) == 0;
}

/* For a buffer that has changed: FPV_DEPENDS_NOT if nothing accounts for that. Who wins a claim may decide
 * where a value goes, as in a hash table, but what is done under a lock should commute. */
static FpvDependence dependence_of(const FpvVerification *verification, const FpvOtherOrder *other,
                                   unsigned buffer)
{
    const FpvDraws first = fpv_checker_draws(verification->checker),
                   then = fpv_checker_draws(other->exact->checker);
    const bool may_change = verification->orders->has_allowed_race ||
                            first.digests[FPV_DRAW_TICKET] != then.digests[FPV_DRAW_TICKET];
    if (other->has_new_faults || (!may_change && draw_alike(first, then)))
        return FPV_DEPENDS_NOT;
    if (digest_of_values(verification->exact->pdata[buffer]) ==
        digest_of_values(other->exact->buffers->pdata[buffer]))
        return FPV_DEPENDS_IN_PLACES;
    return may_change ? FPV_DEPENDS_IN_VALUES : FPV_DEPENDS_NOT;
}

static void measure_in_order(FpvVerification *verification, const FpvOtherOrder *other, unsigned buffer)
{
    const FpvExact *exact = other->exact->buffers->pdata[buffer];
    if (!exact || !other->outcome || !draw_alike(other->draws, fpv_checker_draws(other->exact->checker)))
        return;
    g_autoptr(FpvStats) stats =
        fpv_measure_within(fpv_outcome_buffer(other->outcome, buffer), exact, &verification->options->limits,
                           verification->options->threads);
    fpv_worst_order_add(&verification->orders->buffers[buffer].worst, stats);
}

static bool compare_buffer(FpvVerification *verification, const FpvOtherOrder *other, unsigned buffer,
                           GError **error)
{
    const FpvBuffer *subject = fpv_job_buffer(verification->job, buffer);
    const FpvExact *first = verification->exact->pdata[buffer], *then = other->exact->buffers->pdata[buffer];
    size_t count = 0;
    for (size_t i = 0; (first || then) && i < subject->initial->count; i++)
        count += !fpv_exact_elements_agree(first, then, i);
    const FpvDependence dependence = count ? dependence_of(verification, other, buffer) : FPV_DEPENDS_NOT;
    FpvBufferOrder *known = &verification->orders->buffers[buffer];
    known->dependence = MAX(known->dependence, dependence);
    if (dependence || !count) {
        measure_in_order(verification, other, buffer);
        return true;
    }
    FpvExact *exact = fpv_exact_to_mark(verification, buffer, error);
    for (size_t i = 0; exact && i < exact->count; i++)
        if (!fpv_exact_elements_agree(exact, then, i))
            exact->state[i] = FPV_EXACT_UNDECIDED;
    fpv_strings_add(verification->why_undecided,
                    "When %s, %zu of the elements of %s change, so they are "
                    "undecided. A thread may not wait for all that it reads, or several may set one value.",
                    other->description, count, subject->name);
    return exact != NULL;
}

bool fpv_compare_exact_orders(FpvVerification *verification, const FpvOtherOrder *other, GError **error)
{
    for (unsigned buffer = 0; buffer < verification->job->buffers->len; buffer++)
        if (!compare_buffer(verification, other, buffer, error))
            return false;
    return true;
}

bool fpv_follows_order(const FpvVerification *verification, unsigned buffer)
{
    return verification->orders && verification->orders->buffers[buffer].dependence;
}

/* NULL, or why not. The caller frees it. */
static char *why_order_is_unknown(const FpvVerification *verification)
{
    if (verification->gpu)
        return g_strdup("a GPU takes an order of its own; --device cpu measures it in the emulator's");
    FPV_EACH(const FpvBuildRun, run, verification->runs)
        if (!draw_alike(run->draws, fpv_checker_draws(verification->checker)))
            return g_strdup_printf(
                "in %s they do not reach their atomics as in the exact run, since rounding or "
                "that build's code leads them elsewhere",
                run->name);
    return NULL;
}

static bool is_touched(const FpvVerification *verification, unsigned buffer, size_t index)
{
    FPV_EACH(const FpvBuildRun, run, verification->runs) {
        const unsigned allocation = fpv_mark_shows(fpv_recording_last_mark(run->recording), buffer);
        if (fpv_array_bits(fpv_outcome_buffer(run->outcome, buffer), index) !=
            fpv_array_bits(fpv_job_buffer(run->job, allocation)->initial, index))
            return true;
    }
    return ((const FpvExact *)verification->exact->pdata[buffer])->state[index] != FPV_EXACT_SKIPPED;
}

/* The whole buffer goes, since an element may have stayed the same in a few orders by chance. */
bool fpv_require_one_order(FpvVerification *verification, GError **error)
{
    g_autofree char *why = why_order_is_unknown(verification);
    verification->orders->is_unknown = why != NULL;
    for (unsigned buffer = 0; why && buffer < verification->job->buffers->len; buffer++) {
        if (!fpv_follows_order(verification, buffer))
            continue;
        FpvExact *exact = fpv_exact_to_mark(verification, buffer, error);
        if (!exact)
            return false;
        for (size_t i = 0; i < exact->count; i++)
            if (is_touched(verification, buffer, i))
                exact->state[i] = FPV_EXACT_UNDECIDED;
        fpv_strings_add(verification->why_undecided,
                        "Output %s is undecided. It depends on the order of threads, and %s.",
                        fpv_job_buffer(verification->job, buffer)->name, why);
    }
    return true;
}

static void report_output(FpvVerification *verification, unsigned index)
{
    FpvResult *result = verification->result;
    const FpvBufferOrder *order =
        &verification->orders->buffers[fpv_verification_output(verification, index)];
    FpvOutputResult *first = ((FpvRunResult *)result->runs->pdata[0])->outputs->pdata[index];
    if (!order->dependence)
        return;
    if (verification->orders->is_unknown) {
        FPV_EACH(const FpvRunResult, run, result->runs)
            g_ptr_array_set_size(((FpvOutputResult *)run->outputs->pdata[index])->steps, 0);
        return;
    }
    result->holds_for_one_order = true;
    first->worst_order = order->worst;
    if (order->dependence == FPV_DEPENDS_IN_PLACES) {
        fpv_strings_add(result->notes,
                        "In other orders of threads, output %s holds the same values in other places.",
                        first->name);
        return;
    }
    fpv_strings_add(result->order_dependent, "%s", first->name);
    fpv_strings_add(
        result->warnings,
        "In other orders of threads, output %s holds other values, even without rounding. Its figures are "
        "for the emulator's order, which a GPU need not take.",
        first->name);
}

bool fpv_report_orders(FpvVerification *verification, G_GNUC_UNUSED GError **error)
{
    verification->result->holds_for_one_order =
        verification->orders->has_tickets || verification->orders->has_allowed_race;
    for (unsigned index = 0; index < verification->outputs->len; index++)
        report_output(verification, index);
    return true;
}
