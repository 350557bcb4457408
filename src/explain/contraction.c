/* What fusion does to a build: whether it decides between passing the limit and not, and which lines make the
 * build differ from another. */
#include "explain/fusion.h"
#include "explain/rules.h"
#include "result/schema.h"

enum { MOST_FINDINGS = 4, FEW_LINES = 3, MOST_SHRINKING_RUNS = 12 /* however many lines there are */ };

/* Errors within this ratio on either side of the limit are luck, and not the doing of fusion. */
static const double telling_ratio = 2;
static const double telling_ratio_of_wrong = 16;

/* How one buffer fares in one outcome: a scale, from the best to the worst. */
typedef enum { PASSES, ILL_CONDITIONED, FAILS } Grade;

typedef struct {
    Grade grade;
    double max_ulps, max_distance;
} Standing;

/* A change of fusion, from the subject's or from none, and what it is to bring about. */
typedef struct {
    const FpvCriterion *criterion;
    const FpvFusion *fusion;
    bool fuses;
    const FpvOutcome *goal;
    bool wants_bits; /* the goal's in all buffers, or else its grade in `buffer` */
    unsigned buffer;
} FusionChange;

static Standing standing_of(const FpvCriterion *criterion, const FpvOutcome *outcome, unsigned buffer)
{
    const FpvExact *exact = criterion->exact->pdata[buffer];
    Standing standing = { PASSES, 0, 0 };
    for (FpvElement element = { .buffer = buffer }; element.index < exact->count; element.index++) {
        element.miss = fpv_element_miss(criterion, outcome, &element);
        standing.max_ulps = MAX(standing.max_ulps, element.miss.ulps);
        standing.max_distance = MAX(standing.max_distance, element.miss.distance);
        if (element.miss.ulps > fpv_limit_ulps(criterion, buffer))
            standing.grade = isinf(element.miss.ulps) || fpv_element_is_large(criterion, &element)
                                 ? FAILS
                                 : MAX(standing.grade, ILL_CONDITIONED);
    }
    return standing;
}

static bool is_tellingly_worse(Standing worse, Standing better)
{
    if (worse.grade <= better.grade)
        return false;
    return better.grade == PASSES
               ? worse.max_ulps > telling_ratio * better.max_ulps
               : isinf(worse.max_ulps) || worse.max_distance > telling_ratio_of_wrong * better.max_distance;
}

static bool reaches_goal(const FusionChange *change, const GArray *places)
{
    g_autoptr(FpvOutcome) outcome = fpv_fusion_run(change->fusion, places, change->fuses);
    if (change->wants_bits)
        return outcome && fpv_same_outputs(change->criterion, outcome, change->goal);
    return outcome && standing_of(change->criterion, outcome, change->buffer).grade <=
                          standing_of(change->criterion, change->goal, change->buffer).grade;
}

static FpvWitness *watch_worst(const FusionChange *change, const GArray *elements)
{
    g_autoptr(GArray) focused = g_array_copy((GArray *)elements);
    g_autoptr(GArray) blocks = fpv_focus(&change->fusion->config, change->criterion, focused);
    return fpv_fusion_watch(change->fusion, blocks ? blocks : change->fusion->config.blocks);
}

/* The lines where fusing changed a result are tried first, which may spare a run for each of the others. */
static GArray *promising_lines(const FusionChange *change, const FpvWitness *witnesses)
{
    GArray *all = change->fusion->places;
    g_autoptr(GArray) seen = g_array_new(false, false, sizeof(FpvPlace));
    for (unsigned i = 0; witnesses && i < all->len; i++)
        if (witnesses[i].spelling)
            g_array_append_val(seen, g_array_index(all, FpvPlace, i));
    return g_array_copy(seen->len > 0 && seen->len < all->len && reaches_goal(change, seen) ? seen : all);
}

/* Drops halves, quarters and so on down to single lines, for as long as the rest reach the goal. Returns
 * false if it ran out of runs before it could show that each of them is needed. */
static bool shrink(GArray *places, const FusionChange *change)
{
    unsigned runs = 0;
    for (unsigned size = places->len; size > 1 && places->len > 1;) {
        size = places->len <= MOST_SHRINKING_RUNS - runs ? 1 : (MIN(size, places->len) + 1) / 2;
        for (unsigned start = 0; start < places->len && size < places->len;) {
            if (runs++ == MOST_SHRINKING_RUNS)
                return false;
            const unsigned count = MIN(size, places->len - start);
            g_autoptr(GArray) rest = g_array_remove_range(g_array_copy(places), start, count);
            if (reaches_goal(change, rest))
                g_array_remove_range(places, start, count);
            else
                start += count;
        }
    }
    return true;
}

static void word_finding(FpvFinding *finding, const FusionChange *change, FpvPlace place)
{
    const FpvPins pins = fpv_fusion_pins(change->fusion, place);
    finding->message =
        g_strdup(change->fuses
                     ? "The result needs this multiply and add to be fused, which not every build does."
                     : "The compiler fuses a multiply into this add, and the result needs it rounded first.");
    finding->remedy =
        change->fuses ? g_strdup_printf("Write %s, which fuses in every build.", pins.fuse)
                      : g_strdup_printf("Write the products with %s, which is never fused.", pins.keep_apart);
}

/* An infinity or a NaN is still traced to where it was made. */
static void claim(FpvInquiry *inquiry, const FpvOutcome *bad, GArray *elements)
{
    g_autoptr(GArray) finite = fpv_elements_new();
    FPV_EACH_IN(FpvElement, element, elements)
        if (isfinite(element->miss.distance))
            g_array_append_val(finite, *element);
    FPV_EACH(FpvSubject, subject, inquiry->subjects)
        if (fpv_same_outputs(&inquiry->criterion, subject->outcome, bad))
            fpv_elements_remove(subject->wrong, finite);
}

static GArray *mended_elements(const FusionChange *change, const FpvOutcome *bad)
{
    g_autoptr(GArray) wrong = fpv_wrong_elements(change->criterion, bad);
    GArray *mended = fpv_elements_new();
    FPV_EACH_IN(FpvElement, element, wrong)
        if (element->buffer == change->buffer &&
            fpv_element_miss(change->criterion, change->goal, element).ulps <=
                fpv_limit_ulps(change->criterion, element->buffer))
            g_array_append_val(mended, *element);
    return mended;
}

static void blame_fusion(FpvInquiry *inquiry, const FusionChange *change, const FpvOutcome *bad)
{
    g_autoptr(GArray) elements = mended_elements(change, bad);
    if (elements->len == 0)
        return;
    g_autofree FpvWitness *witnesses = watch_worst(change, elements);
    g_autoptr(GArray) places = promising_lines(change, witnesses);
    shrink(places, change);
    g_autoptr(FpvOutcome) after = fpv_fusion_run(change->fusion, places, change->fuses);
    if (!after)
        return;
    const char *how = change->fuses ? "fused" : "unfused";
    g_autofree char *text = places->len == 1 ? g_strdup_printf("this line %s", how)
                                             : g_strdup_printf("this and %u more %s %s", places->len - 1,
                                                               places->len == 2 ? "line" : "lines", how);
    for (unsigned i = 0; i < MIN(places->len, (unsigned)MOST_FINDINGS); i++) {
        const FpvPlace place = fpv_place_at(places, i);
        FpvFinding *finding = fpv_inquiry_add_finding(inquiry, FPV_CAUSE_CONTRACTION, place, elements);
        if (!finding)
            continue;
        word_finding(finding, change, place);
        fpv_witness_report(finding, &witnesses[fpv_places_find(change->fusion->places, place)]);
        fpv_inquiry_name_builds(inquiry, finding, change->fusion->config.run->job, elements);
        fpv_inquiry_set_experiment(inquiry, finding, text,
                                   fpv_effect(change->criterion, elements, bad, after));
    }
    claim(inquiry, bad, elements);
}

static bool is_wrong_in(const FpvSubject *subject, unsigned buffer)
{
    FPV_EACH_IN(FpvElement, element, subject->wrong)
        if (element->buffer == buffer)
            return true;
    return false;
}

/* The reverse counts only if a build that was asked for is the worse for not fusing. */
static void compare_grades(FpvInquiry *inquiry, const FpvSubject *subject, const FpvFusion *fusion,
                           const FpvOutcome *unfused, const FpvSubject *counterpart)
{
    const FpvCriterion *criterion = &inquiry->criterion;
    FPV_EACH_IN(unsigned, buffer, criterion->outputs) {
        const bool fused_is_wrong = is_wrong_in(subject, *buffer),
                   counterpart_is_wrong = counterpart && is_wrong_in(counterpart, *buffer);
        if (!fused_is_wrong && !counterpart_is_wrong)
            continue;
        const Standing with = standing_of(criterion, subject->outcome, *buffer),
                       without = standing_of(criterion, unfused, *buffer);
        if (fused_is_wrong && is_tellingly_worse(with, without))
            blame_fusion(inquiry, &(FusionChange){ criterion, fusion, false, unfused, .buffer = *buffer },
                         subject->outcome);
        else if (counterpart_is_wrong && is_tellingly_worse(without, with))
            blame_fusion(inquiry,
                         &(FusionChange){ criterion, fusion, true, subject->outcome, .buffer = *buffer },
                         unfused);
    }
}

static void list_fusion_lines(FpvInquiry *inquiry, const FpvSubject *subject, const FpvFusion *fusion,
                              const FpvSubject *counterpart)
{
    const FusionChange change = { &inquiry->criterion, fusion, false, counterpart->outcome,
                                  .wants_bits = true };
    g_autofree FpvWitness *witnesses = NULL;
    if (fusion->places->len > FEW_LINES) {
        g_autoptr(GArray) differing =
            fpv_differing_elements(change.criterion, subject->outcome, counterpart->outcome, SIZE_MAX);
        witnesses = watch_worst(&change, differing);
    }
    g_autoptr(GArray) places = promising_lines(&change, witnesses);
    const bool is_smallest = shrink(places, &change);
    FPV_EACH_IN(FpvPlace, place, places) {
        const FpvPins pins = fpv_fusion_pins(fusion, *place);
        FpvFusionLine *line = fpv_record_append(inquiry->result->fusion_lines, &fpv_fusion_line_schema);
        line->first = g_strdup(subject->run->name);
        line->second = g_strdup(counterpart->run->name);
        line->pin = g_strdup_printf("%s to fuse it, or %s to keep it apart", pins.fuse, pins.keep_apart);
        fpv_verification_locate(&line->file, &line->line, &line->source, inquiry->verification, *place);
    }
    if (!is_smallest)
        fpv_strings_add(
            inquiry->result->notes,
            "Unfusing the %u lines listed makes %s give the bits of %s. There are too many to show "
            "that each is needed.",
            places->len, subject->run->name, counterpart->run->name);
}

/* The first build of the same job that has these bits. */
static const FpvSubject *find_by_outputs(const FpvInquiry *inquiry, const FpvJob *job,
                                         const FpvOutcome *outcome)
{
    FPV_EACH(const FpvSubject, other, inquiry->subjects)
        if (other->run->job == job && fpv_same_outputs(&inquiry->criterion, other->outcome, outcome))
            return other;
    return NULL;
}

static bool has_rival(const FpvInquiry *inquiry, const FpvSubject *subject)
{
    FPV_EACH(const FpvSubject, other, inquiry->subjects)
        if (other != subject && other->run->job == subject->run->job &&
            !fpv_same_outputs(&inquiry->criterion, other->outcome, subject->outcome))
            return true;
    return false;
}

/* Links the subject in `related` to the build that it becomes without fusion, if there is one. */
static bool examine(FpvInquiry *inquiry, const FpvSubject *subject, GHashTable *related, GError **error)
{
    if (find_by_outputs(inquiry, subject->run->job, subject->outcome) != subject ||
        (subject->wrong->len == 0 && !has_rival(inquiry, subject)))
        return true;
    g_autoptr(FpvFusion) fusion = fpv_fusion_new(subject, error);
    if (!fusion || fusion->places->len == 0)
        return fusion != NULL;
    g_autoptr(FpvOutcome) unfused = fpv_fusion_run(fusion, fusion->places, false);
    const FpvSubject *counterpart = unfused ? find_by_outputs(inquiry, subject->run->job, unfused) : subject;
    if (counterpart == subject)
        return true;
    compare_grades(inquiry, subject, fusion, unfused, counterpart);
    if (counterpart) {
        list_fusion_lines(inquiry, subject, fusion, counterpart);
        g_hash_table_insert(related, (void *)subject, (void *)counterpart);
    }
    return true;
}

static const FpvSubject *unfused_form(const FpvInquiry *inquiry, GHashTable *related,
                                      const FpvSubject *subject)
{
    subject = find_by_outputs(inquiry, subject->run->job, subject->outcome);
    const FpvSubject *counterpart = g_hash_table_lookup(related, subject);
    return counterpart ? counterpart : subject;
}

bool fpv_find_contractions(FpvInquiry *inquiry, GError **error)
{
    if (inquiry->criterion.has_faults) {
        if (inquiry->subjects->len > 1)
            fpv_strings_add(inquiry->result->notes,
                            "With a memory fault, builds may differ whatever they fuse. "
                            "Mend it before comparing them.");
        return true;
    }
    g_autoptr(GHashTable) related = g_hash_table_new(NULL, NULL);
    FPV_EACH(const FpvSubject, subject, inquiry->subjects)
        if (!examine(inquiry, subject, related, error))
            return false;
    const FpvSubject *first = inquiry->subjects->pdata[0];
    FPV_EACH(const FpvSubject, subject, inquiry->subjects) {
        first = subject->run->job == first->run->job ? first : subject;
        if (unfused_form(inquiry, related, subject) != unfused_form(inquiry, related, first))
            fpv_note_other_difference(inquiry, first, subject);
    }
    return true;
}
