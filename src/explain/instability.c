/* Blames an update if a nudge alone moves the wrong elements about as far as they are off, and does so by
 * growing exponentially there. */
#include "explain/course.h"
#include "explain/rules.h"
#include "result/words.h"

#include <inttypes.h>

enum { MOST_UPDATES = 6 };

/* A nudge is one small error where a run makes many, and both reach a growing mode by chance. */
static const double luck_bits = 8;
/* A movement below this, in ULPs of the output's largest value, has not been multiplied by much. */
static const double least_scaled_ulps = 8;
/* Of an output's wrong elements: those that a nudge must account for to be followed up, and to speak for all.
 */
static const double some_part = 0.125, most_part = 0.75;

typedef struct {
    FpvInquiry *inquiry;
    const FpvRunConfig *config;
    const FpvCriterion *criterion;
    FpvNudge nudge;
} NudgeTrial;

/* How many bits the error has over the movement. An infinity has lost the whole value, and no more. */
static double shortfall_bits(const FpvCriterion *criterion, const FpvElement *element, double movement)
{
    if (isinf(movement))
        return 0;
    if (isfinite(element->miss.distance))
        return log2(element->miss.distance / movement);
    const FpvExact *exact = criterion->exact->pdata[element->buffer];
    return MAX(log2(fabs(exact->hi[element->index]) / movement), 0);
}

/* Whether a fair part of some output's large errors are as large as their movement. */
static bool moves_far_enough(const FpvCriterion *criterion, const FpvExactRun *nudged, const GArray *wrong,
                             double tolerance_bits)
{
    FPV_EACH_IN(unsigned, buffer, criterion->outputs) {
        double large = 0, matched = 0;
        FPV_EACH_IN(FpvElement, element, wrong) {
            if (element->buffer != *buffer || !fpv_element_is_large(criterion, element))
                continue;
            const double movement = fpv_element_movement(criterion, nudged, element);
            large++;
            matched += movement > 0 && movement >= least_scaled_ulps * criterion->scaled_ulp[*buffer] &&
                       fabs(shortfall_bits(criterion, element, movement)) <= tolerance_bits;
        }
        if (matched > some_part * large)
            return true;
    }
    return false;
}

/* Where it moves most of an output, those that it leaves in place are luck. */
static GArray *moved_elements(const FpvCriterion *criterion, const FpvExactRun *nudged, const GArray *wrong)
{
    GArray *moved = fpv_elements_new();
    FPV_EACH_IN(unsigned, buffer, criterion->outputs) {
        g_autoptr(GArray) all = fpv_elements_new(), matched = fpv_elements_new();
        FPV_EACH_IN(FpvElement, element, wrong) {
            if (element->buffer != *buffer)
                continue;
            const double movement = fpv_element_movement(criterion, nudged, element);
            g_array_append_val(all, *element);
            if (movement > 0 && shortfall_bits(criterion, element, movement) <= luck_bits)
                g_array_append_val(matched, *element);
        }
        const GArray *taken = matched->len >= most_part * all->len ? all : matched;
        if (moves_far_enough(criterion, nudged, taken, INFINITY))
            g_array_append_vals(moved, taken->data, taken->len);
    }
    return moved;
}

static double largest_movement(const FpvCriterion *criterion, const FpvExactRun *nudged,
                               const GArray *elements)
{
    double most = 0;
    FPV_EACH_IN(FpvElement, element, elements)
        most = fmax(most, fpv_element_movement(criterion, nudged, element) /
                              criterion->scaled_ulp[element->buffer]);
    return most;
}

/* With two digits of what it has over 1, or three in all. */
static double rounded_factor(double factor)
{
    return fpv_to_digits(factor, MAX(3, 2 - (int)floor(log10(factor - 1))));
}

static char *describe(const FpvAmplification *growth)
{
    const char *unit = growth->is_by_step ? "step" : "round";
    const double doubling = 1 / log2(growth->factor);
    g_autofree char *pace = doubling < 2 ? g_strdup("")
                                         : g_strdup_printf(", so it doubles every %s",
                                                           fpv_counted((uint64_t)round(doubling), unit).text);
    return g_strdup_printf(
        "This update multiplies earlier error by about %s %s%s. Better rounding would only put off the loss.",
        fpv_shortest(rounded_factor(growth->factor)).text, growth->is_by_step ? "a step" : "each time round",
        pace);
}

static void report(const NudgeTrial *trial, const FpvUpdate *update, const FpvAmplification *growth,
                   const FpvExactRun *nudged, const GArray *wrong)
{
    FpvInquiry *inquiry = trial->inquiry;
    const FpvJob *job = trial->config->run->job;
    FPV_EACH(FpvSubject, subject, inquiry->subjects) {
        if (subject->run->job != job)
            continue;
        g_autoptr(GArray) own = fpv_wrong_elements(trial->criterion, subject->outcome),
                          moved = moved_elements(trial->criterion, nudged, own);
        fpv_elements_remove(subject->wrong, moved);
    }
    g_autoptr(GArray) moved = moved_elements(trial->criterion, nudged, wrong);
    FpvFinding *finding = fpv_inquiry_add_finding(inquiry, FPV_CAUSE_INSTABILITY, update->place, moved);
    if (!finding)
        return;
    finding->message = describe(growth);
    finding->remedy = g_strdup(fpv_causes[finding->cause].remedy);
    finding->instance.text = g_strdup_printf(
        "%s %" PRIu64 " to %" PRIu64, growth->is_by_step ? "steps" : "rounds", growth->first, growth->last);
    fpv_finding_add_value(finding, "growth", rounded_factor(growth->factor));
    finding->experiment =
        (FpvBlameTest){ g_strdup(fpv_nudge_text(trial->nudge)), g_strdup("scaled ULP from the exact result"),
                        0, largest_movement(trial->criterion, nudged, moved) };
    fpv_inquiry_name_builds(inquiry, finding, job, moved);
}

/* The growth must be a larger factor of the error than what the movement falls short by. */
static void follow_updates(const NudgeTrial *trial, const GArray *updates, const GArray *wrong)
{
    g_autoptr(FpvCourse) plain = fpv_course_new(trial->config, FPV_NUDGE_NOTHING, updates),
                         nudged = plain ? fpv_course_new(trial->config, trial->nudge, updates) : NULL;
    for (unsigned i = 0; nudged && i < updates->len; i++) {
        FpvAmplification growth;
        if (fpv_find_amplification(&growth, plain, nudged, i) &&
            moves_far_enough(trial->criterion, nudged->run, wrong, MIN(luck_bits, growth.bits))) {
            report(trial, &g_array_index(updates, FpvUpdate, i), &growth, nudged->run, wrong);
            return;
        }
    }
}

/* Roundings that merely add up reach about the square root of their number. */
static bool passes_random_walk(const FpvCriterion *criterion, const GArray *wrong, unsigned steps)
{
    FPV_EACH_IN(FpvElement, element, wrong)
        if (fpv_element_is_large(criterion, element) &&
            element->miss.distance > 2 * sqrt(steps) * criterion->scaled_ulp[element->buffer])
            return true;
    return false;
}

/* Most errors are of another kind, so the cheap runs come first. */
static void try_nudges(NudgeTrial *trial, const GArray *wrong)
{
    if (!passes_random_walk(trial->criterion, wrong, trial->config->run->job->steps))
        return;
    FpvRunConfig focused = *trial->config;
    g_autoptr(GArray) worst = g_array_copy((GArray *)wrong),
                      blocks = fpv_focus(&focused, trial->criterion, worst);
    focused.blocks = blocks ? blocks : focused.blocks;
    for (trial->nudge = FPV_NUDGE_INPUTS; trial->nudge <= FPV_NUDGE_FIRST_ROUNDINGS; trial->nudge++) {
        g_autoptr(FpvExactRun) nudged = fpv_run_nudged(&focused, trial->nudge, NULL);
        if (!nudged || !moves_far_enough(trial->criterion, nudged, worst, luck_bits))
            continue;
        g_autoptr(GArray) updates = fpv_find_updates(&focused, NULL);
        g_array_set_size(updates, MIN(updates->len, (unsigned)MOST_UPDATES));
        if (updates->len > 0)
            follow_updates(trial, updates, wrong);
        return;
    }
}

static bool has_undecided(const FpvCriterion *criterion)
{
    FPV_EACH_IN(unsigned, buffer, criterion->outputs) {
        const FpvExact *exact = criterion->exact->pdata[*buffer];
        if (exact && fpv_exact_count_state(exact, FPV_EXACT_UNDECIDED) > 0)
            return true;
    }
    return false;
}

/* Those of the job's build that has the most. */
static GArray *most_wrong_elements(const FpvInquiry *inquiry, const FpvCriterion *criterion,
                                   const FpvJob *job)
{
    GArray *most = fpv_elements_new();
    FPV_EACH(const FpvSubject, subject, inquiry->subjects) {
        g_autoptr(GArray) wrong =
            subject->run->job == job ? fpv_wrong_elements(criterion, subject->outcome) : NULL;
        if (wrong && wrong->len > most->len)
            g_array_append_vals(g_array_set_size(most, 0), wrong->data, wrong->len);
    }
    return most;
}

/* Chaos defeats the reference too in the end. A run in double-doubles then stands in for it: the growth is
 * measured early, while that is still right, and no figure of an output comes from it. */
bool fpv_find_instability(FpvInquiry *inquiry, FpvSubject *subject, G_GNUC_UNUSED GError **error)
{
    if (inquiry->criterion.has_faults)
        return true;
    g_autoptr(FpvExactRun) stand_in =
        has_undecided(&inquiry->criterion) ? fpv_run_nudged(&subject->plain, FPV_NUDGE_NOTHING, NULL) : NULL;
    g_auto(FpvCriterion) criterion;
    fpv_criterion_init(&criterion, inquiry->verification,
                       stand_in ? stand_in->buffers : inquiry->criterion.exact);
    g_autoptr(GArray) wrong = most_wrong_elements(inquiry, &criterion, subject->run->job);
    try_nudges(&(NudgeTrial){ inquiry, &subject->plain, .criterion = &criterion }, wrong);
    return true;
}
