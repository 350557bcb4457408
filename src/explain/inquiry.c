#include "explain/inquiry.h"

static void free_subject(void *element)
{
    FpvSubject *subject = element;
    g_clear_pointer(&subject->programs, g_ptr_array_unref);
    g_clear_pointer(&subject->exact_programs, g_ptr_array_unref);
    g_clear_pointer(&subject->emulated, fpv_outcome_free);
    g_clear_pointer(&subject->wrong, g_array_unref);
    g_free(subject);
}

static bool add_subject(FpvInquiry *inquiry, const FpvBuildRun *run, GError **error)
{
    const FpvVerification *verification = inquiry->verification;
    GPtrArray *linked = run->job == verification->job ? verification->exact_programs : NULL;
    FpvSubject *subject = g_new(FpvSubject, 1);
    *subject = (FpvSubject){ .run = run, .is_first_of_job = true };
    FPV_EACH(const FpvSubject, other, inquiry->subjects)
        if (other->run->job == run->job) {
            subject->is_first_of_job = false;
            linked = other->exact_programs;
        }
    g_ptr_array_add(inquiry->subjects, subject);
    subject->exact_programs =
        linked ? g_ptr_array_ref(linked) : fpv_run_exact_programs(verification, run, error);
    if (!subject->exact_programs || !(subject->programs = fpv_run_programs(run, error)))
        return false;
    subject->config =
        (FpvRunConfig){ verification, run, subject->programs, verification->blocks, .inlines_library = true };
    subject->plain = (FpvRunConfig){ verification, run, subject->exact_programs, verification->blocks,
                                     .inlines_library = false };
    if (verification->gpu && !(subject->emulated = fpv_run_on_bits(&subject->config, NULL, error)))
        return false;
    subject->outcome = subject->emulated ? subject->emulated : run->outcome;
    subject->wrong = fpv_wrong_elements(&inquiry->criterion, subject->outcome);
    return true;
}

FpvInquiry *fpv_inquiry_new(FpvVerification *verification, GError **error)
{
    g_autoptr(FpvInquiry) inquiry = g_new(FpvInquiry, 1);
    *inquiry = (FpvInquiry){
        .verification = verification,
        .result = verification->result,
        .subjects = g_ptr_array_new_with_free_func(free_subject),
        .effects = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    fpv_criterion_init(&inquiry->criterion, verification, verification->exact);
    FPV_EACH(const FpvBuildRun, run, verification->runs)
        if (!add_subject(inquiry, run, error)) {
            g_prefix_error(error, "%s: ", run->name);
            return NULL;
        }
    return g_steal_pointer(&inquiry);
}

void fpv_inquiry_free(FpvInquiry *inquiry)
{
    fpv_criterion_clear(&inquiry->criterion);
    g_ptr_array_unref(inquiry->subjects);
    g_hash_table_unref(inquiry->effects);
    g_free(inquiry);
}

FpvFinding *fpv_inquiry_add_finding(FpvInquiry *inquiry, FpvCause cause, FpvPlace place,
                                    const GArray *elements)
{
    g_autofree char *file = NULL, *source = NULL;
    uint64_t line = 0;
    fpv_verification_locate(&file, &line, &source, inquiry->verification, place);
    FPV_EACH(const FpvFinding, other, inquiry->result->findings)
        if (other->cause == cause && other->line == line && g_strcmp0(other->file, file) == 0)
            return NULL;
    FpvFinding *finding = fpv_result_add_finding(inquiry->result, cause);
    finding->file = g_steal_pointer(&file);
    finding->line = line;
    finding->source = g_steal_pointer(&source);
    finding->has_affected = true;
    finding->affected = elements->len;
    return finding;
}

/* Rounding errors are partly luck, so a build counts if a fair part of the elements are wrong in it. */
static bool suffers(const FpvInquiry *inquiry, const FpvSubject *subject, const GArray *elements)
{
    enum { FAIR_PART = 4 };
    const FpvCriterion *criterion = &inquiry->criterion;
    size_t wrong = 0;
    FPV_EACH_IN(FpvElement, element, elements)
        wrong += fpv_element_miss(criterion, subject->outcome, element).ulps >
                 fpv_limit_ulps(criterion, element->buffer);
    return wrong * FAIR_PART >= elements->len;
}

void fpv_inquiry_name_builds(const FpvInquiry *inquiry, FpvFinding *finding, const FpvJob *job,
                             const GArray *elements)
{
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned count = 0;
    FPV_EACH(const FpvSubject, subject, inquiry->subjects)
        if (subject->run->job == job && suffers(inquiry, subject, elements))
            g_string_append_printf(names, "%s%s", count++ ? ", " : "", subject->run->name);
    if (count > 0 && count < inquiry->subjects->len)
        finding->build = g_strdup(names->str);
}

void fpv_inquiry_set_experiment(FpvInquiry *inquiry, FpvFinding *finding, const char *change,
                                FpvEffect effect)
{
    const bool is_finite = isfinite(effect.max_ulps[0]) && isfinite(effect.max_ulps[1]);
    finding->experiment = (FpvBlameTest){ g_strdup(change),
                                          g_strdup(!is_finite         ? "wrong outputs"
                                                   : effect.is_scaled ? "max scaled ULP"
                                                                      : "max ULP"),
                                          is_finite ? effect.max_ulps[0] : (double)effect.wrong[0],
                                          is_finite ? effect.max_ulps[1] : (double)effect.wrong[1] };
    g_hash_table_insert(inquiry->effects, finding, g_memdup2(&effect.bits_gained, sizeof effect.bits_gained));
}

static int compare_findings(const void *left, const void *right, void *effects)
{
    const FpvFinding *a = *(FpvFinding *const *)left, *b = *(FpvFinding *const *)right;
    const int rank = fpv_causes[a->cause].rank, other_rank = fpv_causes[b->cause].rank;
    if (rank != other_rank || fpv_cause_has(a->cause, FPV_TRAIT_MEMORY_FAULT))
        return rank - other_rank;
    const double *gains[] = { g_hash_table_lookup(effects, a), g_hash_table_lookup(effects, b) };
    const bool by_gain = rank == FPV_RANK_BY_GAIN && gains[0] && gains[1];
    const double first = by_gain ? *gains[0] : (double)a->affected,
                 second = by_gain ? *gains[1] : (double)b->affected;
    return (first < second) - (first > second);
}

void fpv_inquiry_sort_findings(FpvInquiry *inquiry)
{
    g_ptr_array_sort_with_data(inquiry->result->findings, compare_findings, inquiry->effects);
}

char *fpv_inquiry_place_text(const FpvInquiry *inquiry, FpvPlace place)
{
    g_autofree char *file = NULL, *source = NULL;
    uint64_t line = 0;
    fpv_verification_locate(&file, &line, &source, inquiry->verification, place);
    return file ? g_strdup_printf("%s:%d", file, place.line) : g_strdup("an unknown line");
}

char *fpv_inquiry_places_text(const FpvInquiry *inquiry, const GArray *places)
{
    enum { MOST_NAMED = 4 };
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(places->len, (unsigned)MOST_NAMED); i++) {
        g_autofree char *place = fpv_inquiry_place_text(inquiry, fpv_place_at(places, i));
        g_string_append_printf(text, "%s%s", i == 0 ? "" : i + 1 == places->len ? " and " : ", ", place);
    }
    if (places->len > MOST_NAMED)
        g_string_append_printf(text, " and %u more lines", places->len - MOST_NAMED);
    return g_string_free(text, false);
}

const char *fpv_inquiry_scope(const FpvInquiry *inquiry, const char *build)
{
    return inquiry->verification->task.compiled && inquiry->result->runs->len == 1 ? "one launch" : build;
}
