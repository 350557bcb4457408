/* Runs a job with float atomics in several orders, and blames the atomic without whose rounding they agree.
 */
#include "emu/meetings.h"
#include "explain/rules.h"

#include "verify/given.h"

enum { ORDER_COUNT = 6, MOST_TRIED_LINES = 4 };

/* Order is to blame for an error of which it moves at least this part. */
static const double telling_part = 0.25;

typedef struct {
    const FpvCriterion *criterion;
    const FpvOutcome *outcomes[ORDER_COUNT]; /* by schedule */
} Orders;

/* What an element does over the orders. */
typedef struct {
    double least, most, ulp, spread_ulps;
} Spread;

static Spread range_of(const FpvCriterion *criterion, const FpvOutcome *const outcomes[], unsigned count,
                       const FpvElement *element)
{
    const FpvExact *exact = criterion->exact->pdata[element->buffer];
    Spread range = { INFINITY, -INFINITY, 1, 0 };
    for (unsigned i = 0; i < count; i++) {
        const double value = fpv_element_value(outcomes[i], element);
        range.least = fmin(range.least, value);
        range.most = fmax(range.most, value);
    }
    if (!exact->integers) {
        const double truth = exact->hi[element->index];
        range.ulp = fpv_ulp(exact->type, (FpvValue){ .hi = truth ? truth : range.most - range.least });
    }
    range.spread_ulps = (range.most - range.least) / range.ulp;
    return range;
}

/* The elements that are wrong in some order, and that order moves by a telling part of their error. */
static GArray *order_dependent(const Orders *orders)
{
    GArray *found = fpv_elements_new();
    for (unsigned order = 0; order < ORDER_COUNT; order++) {
        g_autoptr(GArray) wrong = fpv_wrong_elements(orders->criterion, orders->outcomes[order]);
        fpv_elements_remove(wrong, found);
        FPV_EACH_ELEMENT(element, wrong)
        {
            const Spread range = range_of(orders->criterion, orders->outcomes, ORDER_COUNT, element);
            if (isfinite(element->miss.distance) && isfinite(range.spread_ulps) &&
                range.most - range.least >= telling_part * element->miss.distance)
                g_array_append_val(found, *element);
        }
        fpv_elements_sort(found);
    }
    return found;
}

static double total_spread(const FpvCriterion *criterion, const FpvOutcome *const pair[2],
                           const GArray *elements)
{
    double bits = 0;
    FPV_EACH_ELEMENT(element, elements)
    bits += log2(1 + range_of(criterion, pair, 2, element).spread_ulps);
    return bits;
}

static double widest_spread(const FpvCriterion *criterion, const FpvOutcome *const pair[2],
                            const GArray *elements)
{
    double widest = 0;
    FPV_EACH_ELEMENT(element, elements)
    widest = fmax(widest, range_of(criterion, pair, 2, element).spread_ulps);
    return widest;
}

static unsigned furthest_order(const Orders *orders, const GArray *elements)
{
    unsigned furthest = 1;
    double most = 0;
    for (unsigned order = 1; order < ORDER_COUNT; order++) {
        const FpvOutcome *pair[] = { orders->outcomes[0], orders->outcomes[order] };
        const double spread = total_spread(orders->criterion, pair, elements);
        furthest = spread > most ? order : furthest;
        most = MAX(most, spread);
    }
    return furthest;
}

/* A compare-and-swap rounds nothing itself, so what it stores is made exact. */
static FpvOutcome *run_with_exact_atomic(FpvRunConfig config, FpvPlace place, unsigned schedule)
{
    config.schedule = schedule;
    g_autoptr(FpvTrial) trial = fpv_trial_new(&config);
    g_autoptr(GPtrArray) code = fpv_code_list(config.programs);
    FPV_EACH(FpvInstruction, instruction, code) {
        if (!fpv_is_rounding_atomic(instruction) || !fpv_same_place(instruction->place, place))
            continue;
        fpv_instruction_set_add(trial->exact, instruction);
        if (instruction->variant == FPV_ATOMIC_CAS)
            g_ptr_array_add(trial->users, instruction);
    }
    return fpv_trial_run(trial);
}

static void describe_widest(FpvFinding *finding, const Orders *orders, const GArray *elements)
{
    const FpvCriterion *criterion = orders->criterion;
    const FpvElement *widest = &g_array_index(elements, FpvElement, 0);
    Spread range = { 0 };
    FPV_EACH_ELEMENT(element, elements)
    {
        const Spread each = range_of(criterion, orders->outcomes, ORDER_COUNT, element);
        if (each.spread_ulps > range.spread_ulps) {
            widest = element;
            range = each;
        }
    }
    const FpvArray *computed = fpv_outcome_buffer(orders->outcomes[0], widest->buffer);
    finding->message = g_strdup_printf("The result depends on the order in which threads reach this atomic: "
                                       "over %d orders, an element moves by %.0f ULP.",
                                       ORDER_COUNT, range.spread_ulps);
    finding->instance.text = g_strdup_printf("element %zu of %s", widest->index,
                                             fpv_job_buffer(criterion->job, widest->buffer)->name);
    fpv_finding_add_value(finding, "least", range.least);
    fpv_finding_add_value(finding, "most", range.most);
    fpv_finding_add_value(
        finding, "exact",
        fpv_measure_element(computed, criterion->exact->pdata[widest->buffer], widest->index).exact);
}

static void report(FpvInquiry *inquiry, const Orders *orders, FpvPlace place, GArray *elements,
                   const FpvOutcome *const before[2], const FpvOutcome *const after[2])
{
    FPV_EACH(FpvSubject, subject, inquiry->subjects)
        fpv_elements_remove(subject->wrong, elements);
    FpvFinding *finding = fpv_inquiry_add_finding(inquiry, FPV_CAUSE_ATOMIC_ORDER, place, elements);
    if (!finding)
        return;
    describe_widest(finding, orders, elements);
    finding->experiment =
        (FpvBlameTest){ g_strdup("this atomic's sum exact"), g_strdup("ULP between two orders"),
                        widest_spread(orders->criterion, before, elements),
                        widest_spread(orders->criterion, after, elements) };
    finding->remedy = g_strdup(fpv_causes[finding->cause].remedy);
}

/* The elements of those buffers in which the change leaves at most half of the spread. */
static GArray *settled_elements(const Orders *orders, const GArray *elements,
                                const FpvOutcome *const before[2], const FpvOutcome *const after[2])
{
    GArray *settled = fpv_elements_new();
    for (unsigned i = 0; i < orders->criterion->outputs->len; i++) {
        g_autoptr(GArray) of_buffer = fpv_elements_new();
        FPV_EACH_ELEMENT(element, elements)
        if (element->buffer == g_array_index(orders->criterion->outputs, unsigned, i))
            g_array_append_val(of_buffer, *element);
        if (2 * widest_spread(orders->criterion, after, of_buffer) <
            widest_spread(orders->criterion, before, of_buffer))
            g_array_append_vals(settled, of_buffer->data, of_buffer->len);
    }
    return settled;
}

static void blame_lines(FpvInquiry *inquiry, const Orders *orders, const FpvRunConfig *config,
                        GArray *elements)
{
    g_autoptr(GArray) places = fpv_code_places(config->programs, fpv_is_rounding_atomic);
    const unsigned other = furthest_order(orders, elements);
    const FpvOutcome *before[] = { orders->outcomes[0], orders->outcomes[other] };
    for (unsigned i = 0; elements->len > 0 && i < MIN(places->len, (unsigned)MOST_TRIED_LINES); i++) {
        const FpvPlace place = fpv_place_at(places, i);
        g_autoptr(FpvOutcome) first = run_with_exact_atomic(*config, place, 0),
                              second = run_with_exact_atomic(*config, place, other);
        if (!first || !second)
            continue;
        const FpvOutcome *after[] = { first, second };
        g_autoptr(GArray) settled = settled_elements(orders, elements, before, after);
        if (settled->len > 0)
            report(inquiry, orders, place, settled, before, after);
        fpv_elements_remove(elements, settled);
    }
}

/* Limits hold in every order that was tried, these too. */
static void record_order(const FpvInquiry *inquiry, const FpvBuildRun *run, const FpvOutcome *outcome)
{
    const FpvVerification *verification = inquiry->verification;
    for (unsigned i = 0; i < verification->outputs->len; i++) {
        const unsigned buffer = g_array_index(verification->outputs, unsigned, i);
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
    Orders orders = { &inquiry->criterion, { subject->outcome } };
    FpvRunConfig config = subject->config;
    for (config.schedule = 1; config.schedule < ORDER_COUNT; config.schedule++) {
        FpvOutcome *outcome = fpv_run_on_bits(&config, NULL, error);
        if (!outcome)
            return false;
        g_ptr_array_add(owned, outcome);
        record_order(inquiry, subject->run, outcome);
        orders.outcomes[config.schedule] = outcome;
    }
    g_autoptr(GArray) elements = order_dependent(&orders);
    if (elements->len == 0)
        return true;
    if (!fpv_inquiry_plain_config(&config, inquiry, subject, error))
        return false;
    blame_lines(inquiry, &orders, &config, elements);
    return true;
}
