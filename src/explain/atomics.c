/* Runs a job with float atomics in several orders, and blames the atomic without whose rounding they agree.
 */
#include "explain/rules.h"

#include "verify/given.h"

enum { ORDER_COUNT = 6, MOST_TRIED_LINES = 4 };

/* Order is to blame for an error of which it moves at least this part. */
static const double telling_part = 0.25;

typedef struct {
    const FpvCriterion *criterion;
    unsigned count;
    const FpvOutcome *outcomes[ORDER_COUNT]; /* by schedule, where there are all */
} Orders;

/* What an element does over the orders. */
typedef struct {
    const FpvElement *element;
    double least, most, ulps;
} Spread;

static Spread spread_of(const Orders *orders, const FpvElement *element)
{
    const FpvExact *exact = orders->criterion->exact->pdata[element->buffer];
    Spread spread = { element, INFINITY, -INFINITY, 0 };
    for (unsigned i = 0; i < orders->count; i++) {
        const double value = fpv_element_value(orders->outcomes[i], element);
        spread.least = fmin(spread.least, value);
        spread.most = fmax(spread.most, value);
    }
    spread.ulps = spread.most - spread.least;
    if (!exact->integers) {
        const double truth = exact->hi[element->index];
        spread.ulps /= fpv_ulp(exact->type, (FpvValue){ .hi = truth ? truth : spread.ulps });
    }
    return spread;
}

/* The elements that are wrong in some order, and that order moves by a telling part of their error. */
static GArray *order_dependent(const FpvVerification *verification, const Orders *orders)
{
    GArray *found = fpv_elements_new();
    for (unsigned order = 0; order < ORDER_COUNT; order++) {
        g_autoptr(GArray) wrong = fpv_wrong_elements(orders->criterion, orders->outcomes[order]);
        fpv_elements_remove(wrong, found);
        FPV_EACH_IN(FpvElement, element, wrong) {
            const Spread spread = spread_of(orders, element);
            if (!fpv_follows_order(verification, element->buffer) && isfinite(element->miss.distance) &&
                isfinite(spread.ulps) && spread.most - spread.least >= telling_part * element->miss.distance)
                g_array_append_val(found, *element);
        }
        fpv_elements_sort(found);
    }
    return found;
}

static Spread widest_spread(const Orders *orders, const GArray *elements)
{
    Spread widest = { .element = (const void *)elements->data };
    FPV_EACH_IN(FpvElement, element, elements) {
        const Spread spread = spread_of(orders, element);
        widest = spread.ulps > widest.ulps ? spread : widest;
    }
    return widest;
}

static unsigned furthest_order(const Orders *orders, const GArray *elements)
{
    unsigned furthest = 1;
    double most = 0;
    for (unsigned order = 1; order < ORDER_COUNT; order++) {
        const Orders pair = { orders->criterion, 2, { orders->outcomes[0], orders->outcomes[order] } };
        double bits = 0;
        FPV_EACH_IN(FpvElement, element, elements)
            bits += log2(1 + spread_of(&pair, element).ulps);
        furthest = bits > most ? order : furthest;
        most = MAX(most, bits);
    }
    return furthest;
}

/* A compare-and-swap rounds nothing itself, so what it stores is made exact. */
static FpvOutcome *run_with_exact_atomic(FpvRunConfig config, FpvPlace place, unsigned schedule)
{
    config.schedule = schedule;
    g_autoptr(FpvTrial) trial = fpv_trial_new(&config);
    FPV_EACH_IN_CODE(instruction, config.programs) {
        if (!fpv_is_rounding_atomic(instruction) || !fpv_same_place(instruction->place, place))
            continue;
        fpv_instruction_set_add(trial->exact, instruction);
        if (instruction->variant == FPV_ATOMIC_CAS)
            g_hash_table_add(trial->users, instruction);
    }
    return fpv_trial_run(trial);
}

static void report(FpvInquiry *inquiry, const Orders *orders, FpvPlace place, GArray *elements,
                   const Orders *before, const Orders *after)
{
    FPV_EACH(FpvSubject, subject, inquiry->subjects)
        fpv_elements_remove(subject->wrong, elements);
    FpvFinding *finding = fpv_inquiry_add_finding(inquiry, FPV_CAUSE_ATOMIC_ORDER, place, elements);
    if (!finding)
        return;
    const FpvCriterion *criterion = orders->criterion;
    const Spread spread = widest_spread(orders, elements);
    const FpvElement *widest = spread.element;
    const FpvArray *computed = fpv_outcome_buffer(orders->outcomes[0], widest->buffer);
    finding->message = g_strdup_printf("The result depends on the order in which threads reach this atomic: "
                                       "over %d orders, an element moves by %.0f ULP.",
                                       ORDER_COUNT, spread.ulps);
    finding->instance.text = g_strdup_printf("element %zu of %s", widest->index,
                                             fpv_job_buffer(criterion->job, widest->buffer)->name);
    fpv_finding_add_value(finding, "least", spread.least);
    fpv_finding_add_value(finding, "most", spread.most);
    fpv_finding_add_value(
        finding, "exact",
        fpv_measure_element(computed, criterion->exact->pdata[widest->buffer], widest->index).exact);
    finding->experiment =
        (FpvBlameTest){ g_strdup("this atomic's sum exact"), g_strdup("ULP between two orders"),
                        widest_spread(before, elements).ulps, widest_spread(after, elements).ulps };
    finding->remedy = g_strdup(fpv_causes[finding->cause].remedy);
}

/* The elements of those buffers in which the change leaves at most half of the spread. */
static GArray *settled_elements(const GArray *elements, const Orders *before, const Orders *after)
{
    GArray *settled = fpv_elements_new();
    FPV_EACH_IN(unsigned, buffer, before->criterion->outputs) {
        g_autoptr(GArray) of_buffer = fpv_elements_new();
        FPV_EACH_IN(FpvElement, element, elements)
            if (element->buffer == *buffer)
                g_array_append_val(of_buffer, *element);
        if (2 * widest_spread(after, of_buffer).ulps < widest_spread(before, of_buffer).ulps)
            g_array_append_vals(settled, of_buffer->data, of_buffer->len);
    }
    return settled;
}

static void blame_lines(FpvInquiry *inquiry, const Orders *orders, const FpvRunConfig *config,
                        GArray *elements)
{
    g_autoptr(GArray) places = fpv_code_places(config->programs, fpv_is_rounding_atomic);
    const unsigned other = furthest_order(orders, elements);
    const Orders before = { orders->criterion, 2, { orders->outcomes[0], orders->outcomes[other] } };
    for (unsigned i = 0; elements->len > 0 && i < MIN(places->len, (unsigned)MOST_TRIED_LINES); i++) {
        const FpvPlace place = fpv_place_at(places, i);
        g_autoptr(FpvOutcome) first = run_with_exact_atomic(*config, place, 0),
                              second = run_with_exact_atomic(*config, place, other);
        if (!first || !second)
            continue;
        const Orders after = { orders->criterion, 2, { first, second } };
        g_autoptr(GArray) settled = settled_elements(elements, &before, &after);
        if (settled->len > 0)
            report(inquiry, orders, place, settled, &before, &after);
        fpv_elements_remove(elements, settled);
    }
}

/* Limits hold in every order that was tried, these too. */
static void record_order(const FpvInquiry *inquiry, const FpvBuildRun *run, const FpvOutcome *outcome)
{
    const FpvVerification *verification = inquiry->verification;
    for (unsigned i = 0; i < verification->outputs->len; i++) {
        const unsigned buffer = g_array_index(verification->outputs, unsigned, i);
        if (fpv_follows_order(verification, buffer))
            continue;
        FpvOutputResult *output = run->result->outputs->pdata[i];
        g_autoptr(FpvStats) stats =
            fpv_measure_within(fpv_outcome_buffer(outcome, buffer), verification->exact->pdata[buffer],
                               &verification->options->limits, verification->options->threads);
        fpv_worst_order_add(&output->worst_order, stats);
    }
}

bool fpv_find_atomic_orders(FpvInquiry *inquiry, FpvSubject *subject, GError **error)
{
    g_autoptr(GArray) places = fpv_code_places(subject->programs, fpv_is_rounding_atomic);
    if (places->len == 0)
        return true;
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_outcome_free);
    Orders orders = { &inquiry->criterion, ORDER_COUNT, { subject->outcome } };
    FpvRunConfig config = subject->config;
    for (config.schedule = 1; config.schedule < ORDER_COUNT; config.schedule++) {
        FpvOutcome *outcome = fpv_run_on_bits(&config, NULL, error);
        if (!outcome)
            return false;
        g_ptr_array_add(owned, outcome);
        record_order(inquiry, subject->run, outcome);
        orders.outcomes[config.schedule] = outcome;
    }
    g_autoptr(GArray) elements = order_dependent(inquiry->verification, &orders);
    if (elements->len > 0)
        blame_lines(inquiry, &orders, &subject->plain, elements);
    return true;
}
