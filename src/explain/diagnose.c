/* Traces a build's wrong elements to their origins.
 *
 * A build's own code has its true bits, but an inlined math function takes numbers apart as integers, and
 * loses their history. So a kernel that calls one is first traced in the exact build, where a call is one
 * correctly rounded operation. What that does not reproduce is then traced in the build's own code. */
#include "explain/drift.h"
#include "explain/rules.h"
#include "explain/suspect.h"

enum { MOST_FINDINGS = 8 };

/* Two runs that round differently may be this far apart on average, and still be wrong for one reason. */
static const double luck_bits = 1.6;
/* Beyond luck, over all of a group of elements. */
static const double evidence_bits = 8;

typedef struct {
    FpvInquiry *inquiry;
    const FpvCriterion *criterion;
    const FpvSubject *subject;
    const FpvRunConfig *plain_config;
    GArray *open;            /* FpvElement: not yet accounted for */
    GArray *library_lines;   /* FpvPlace */
    const FpvOutcome *plain; /* the exact build's bits, once it has been traced */
    GArray *unreported;      /* FpvPlace: proven, but beyond MOST_FINDINGS */
    size_t conditioned;      /* elements that are merely ill-conditioned, */
    FpvPlace conditioned_at; /* and where the most of them become so */
    double conditioned_limit_ulps;
} Diagnosis;

static void accept(Diagnosis *diagnosis, const FpvSuspect *suspect)
{
    const FpvPlace place = fpv_suspect_place(suspect);
    if (suspect->is_proven && diagnosis->inquiry->result->findings->len < MOST_FINDINGS) {
        fpv_report_suspect(diagnosis->inquiry, suspect);
    } else if (suspect->is_proven) {
        g_array_append_val(diagnosis->unreported, place);
    } else if (fpv_suspect_is_conditioning(suspect, diagnosis->criterion)) {
        diagnosis->conditioned_at = diagnosis->conditioned ? diagnosis->conditioned_at : place;
        if (!diagnosis->conditioned && suspect->elements->len)
            diagnosis->conditioned_limit_ulps =
                fpv_limit_ulps(diagnosis->criterion, g_array_index(suspect->elements, FpvElement, 0).buffer);
        diagnosis->conditioned += suspect->elements->len;
    } else {
        return;
    }
    fpv_elements_remove(diagnosis->open, suspect->elements);
}

static void accept_flips(Diagnosis *diagnosis, const FpvTrace *trace, const GArray *ignored)
{
    g_autoptr(GPtrArray) flips = fpv_prove_flips(trace, diagnosis->criterion, diagnosis->open, ignored);
    FPV_EACH(const FpvSuspect, suspect, flips)
        accept(diagnosis, suspect);
}

static FpvEffect effect_of_plain(const Diagnosis *diagnosis, const GArray *elements)
{
    return fpv_effect(diagnosis->criterion, elements, diagnosis->subject->outcome, diagnosis->plain);
}

static void examine_plain(Diagnosis *diagnosis, const FpvTrace *trace)
{
    const FpvCriterion *criterion = diagnosis->criterion;
    diagnosis->plain = trace->run->outcome;
    accept_flips(diagnosis, trace, NULL);
    fpv_claim_traced_drift(diagnosis->inquiry, diagnosis->subject, diagnosis->plain_config, trace,
                           diagnosis->open);
    FPV_EACH_IN(FpvElement, element, diagnosis->open)
        if (isinf(element->miss.ulps) &&
            isfinite(fpv_element_miss(criterion, diagnosis->plain, element).ulps))
            element->tag = 0;
    g_autoptr(GPtrArray) suspects = fpv_suspects_new(trace, criterion, diagnosis->open);
    for (unsigned i = suspects->len; i-- > 0;)
        if (fpv_mean_gain(effect_of_plain(diagnosis, ((FpvSuspect *)suspects->pdata[i])->elements)) >
            luck_bits)
            g_ptr_array_remove_index(suspects, i);
    fpv_prove_suspects(suspects, criterion);
    FPV_EACH(const FpvSuspect, suspect, suspects)
        accept(diagnosis, suspect);
}

/* An error that is made on a line with a math function, and that the true function does not make, is the
 * function's, whatever went wrong inside it. */
static void try_library(const Diagnosis *diagnosis, FpvSuspect *suspect)
{
    if (!diagnosis->plain || fpv_places_find(diagnosis->library_lines, fpv_suspect_place(suspect)) < 0 ||
        fpv_cause_has(suspect->cause, FPV_TRAIT_OUT_OF_RANGE) || suspect->cause == FPV_CAUSE_APPROXIMATION)
        return;
    const FpvEffect effect = effect_of_plain(diagnosis, suspect->elements);
    if (!isfinite(effect.max_ulps[0]) ||
        effect.bits_gained < evidence_bits + 2 * luck_bits * (double)effect.count)
        return;
    suspect->cause = FPV_CAUSE_APPROXIMATION;
    suspect->is_library = suspect->is_proven = true;
    suspect->change = g_strdup("math functions correctly rounded");
    suspect->effect = effect;
}

/* The error that a function's formula has by design is in no instruction, so nothing traces it. */
static void try_only_library_line(Diagnosis *diagnosis, const FpvTrace *trace)
{
    const GArray *lines = diagnosis->library_lines;
    const int site = lines->len == 1 ? fpv_places_find(trace->places, fpv_place_at(lines, 0)) : -1;
    if (site < 0)
        return;
    g_autoptr(FpvSuspect) suspect = fpv_suspect_new(trace, FPV_CAUSE_CANCELLATION, (unsigned)site);
    g_array_append_vals(suspect->elements, diagnosis->open->data, diagnosis->open->len);
    try_library(diagnosis, suspect);
    if (suspect->is_proven)
        accept(diagnosis, suspect);
}

/* A tag speaks only for the error that the trace saw, and an inlined function may have hidden most of it.
 * An intrinsic's rounded constants are hidden too, but are its own. */
static void drop_tags_of_unseen_errors(const Diagnosis *diagnosis, const FpvTrace *trace)
{
    FPV_EACH_IN(FpvElement, element, diagnosis->open) {
        const FpvExact *along = trace->run->buffers->pdata[element->buffer];
        if (!element->tag || fpv_is_out_of_range(element->tag) ||
            fpv_tag_origin(element->tag) == FPV_ORIGIN_APPROXIMATION || along->integers)
            continue;
        const double computed = fpv_element_value(trace->run->outcome, element);
        if (fabs((computed - along->hi[element->index]) - along->lo[element->index]) <
            element->miss.distance / 4)
            element->tag = 0;
    }
}

static void examine_own(Diagnosis *diagnosis, const FpvTrace *trace)
{
    accept_flips(diagnosis, trace, diagnosis->library_lines);
    if (!diagnosis->plain)
        fpv_claim_traced_drift(diagnosis->inquiry, diagnosis->subject, diagnosis->plain_config, trace,
                               diagnosis->open);
    if (diagnosis->plain)
        drop_tags_of_unseen_errors(diagnosis, trace);
    g_autoptr(GPtrArray) suspects = fpv_suspects_new(trace, diagnosis->criterion, diagnosis->open);
    FPV_EACH(FpvSuspect, suspect, suspects)
        try_library(diagnosis, suspect);
    fpv_prove_suspects(suspects, diagnosis->criterion);
    FPV_EACH(const FpvSuspect, suspect, suspects)
        accept(diagnosis, suspect);
}

/* Where a build differs from the exact one in its functions alone, the lines that hold approximations are
 * tried in turn, since an inlined function further on may have hidden their error from the trace. */
static void try_approximate_lines(Diagnosis *diagnosis, const FpvTrace *trace)
{
    g_autoptr(GPtrArray) suspects = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_suspect_free);
    for (unsigned site = 0; diagnosis->plain && diagnosis->open->len && site < trace->places->len; site++) {
        if (!trace->lines[site].witnesses[FPV_ORIGIN_APPROXIMATION].spelling || suspects->len == 2)
            continue;
        FpvSuspect *suspect = fpv_suspect_new(trace, FPV_CAUSE_APPROXIMATION, site);
        g_array_append_vals(suspect->elements, diagnosis->open->data, diagnosis->open->len);
        g_ptr_array_add(suspects, suspect);
    }
    fpv_prove_suspects(suspects, diagnosis->criterion);
    FPV_EACH(const FpvSuspect, suspect, suspects)
        if (diagnosis->open->len && !g_strcmp0(suspect->change, "this line exact"))
            accept(diagnosis, suspect);
}

static void add_notes(const Diagnosis *diagnosis)
{
    const FpvInquiry *inquiry = diagnosis->inquiry;
    const char *build = fpv_inquiry_scope(inquiry, diagnosis->subject->run->name);
    g_autofree char *unreported = fpv_inquiry_places_text(inquiry, diagnosis->unreported);
    g_autofree char *conditioned_at = fpv_inquiry_place_text(inquiry, diagnosis->conditioned_at);
    if (diagnosis->unreported->len > 0)
        fpv_strings_add(inquiry->result->notes, "There are lesser causes at %s.", unreported);
    if (diagnosis->conditioned > 0)
        fpv_strings_add(inquiry->result->notes,
                        "The data is ill-conditioned at %s: in %s, %zu small %s past %g ULP, but not in ULPs "
                        "of the output's largest value.",
                        conditioned_at, build, diagnosis->conditioned,
                        diagnosis->conditioned == 1 ? "element is" : "elements are",
                        diagnosis->conditioned_limit_ulps);
    if (diagnosis->open->len == 0)
        return;
    const FpvElement *first = &g_array_index(diagnosis->open, FpvElement, 0);
    /* A program's job counts from the start of an allocation, and its report from a pointer. */
    g_autofree char *where = inquiry->verification->task.compiled
                                 ? g_strdup("in")
                                 : g_strdup_printf("element %zu of", first->index);
    fpv_strings_add(inquiry->result->warnings,
                    "In %s, no cause could be proven for %u wrong %s; the first is %s %s. "
                    "--lines shows where the kernel rounds.",
                    build, diagnosis->open->len, diagnosis->open->len == 1 ? "element" : "elements", where,
                    fpv_job_buffer(diagnosis->criterion->job, first->buffer)->name);
    inquiry->result->unexplained += diagnosis->open->len;
}

static bool trace_and_examine(Diagnosis *diagnosis, const FpvRunConfig *own, const FpvRunConfig *plain,
                              GError **error)
{
    const double limit = diagnosis->criterion->limit_ulps;
    g_autoptr(FpvTrace) plain_trace = NULL, own_trace = NULL;
    /* With other roundings a kernel may fail, which leaves all to the second trace. */
    if (diagnosis->library_lines->len > 0 && (plain_trace = fpv_trace(plain, diagnosis->open, limit, NULL)))
        examine_plain(diagnosis, plain_trace);
    if (diagnosis->open->len == 0)
        return true;
    if (!(own_trace = fpv_trace(own, diagnosis->open, limit, error)))
        return false;
    examine_own(diagnosis, own_trace);
    try_approximate_lines(diagnosis, own_trace);
    try_only_library_line(diagnosis, own_trace);
    return true;
}

static bool is_users_library_call(const FpvInstruction *instruction)
{
    return fpv_is_library_call(instruction) && !instruction->is_of_generator;
}

bool fpv_diagnose(FpvInquiry *inquiry, FpvSubject *subject, GError **error)
{
    FpvRunConfig own = subject->config, plain = subject->plain;
    g_autoptr(GArray) open = g_array_copy(subject->wrong),
                      library_lines = fpv_code_places(
                          plain.programs, own.has_given_draws ? is_users_library_call : fpv_is_library_call),
                      unreported = g_array_new(false, false, sizeof(FpvPlace));
    g_autoptr(GArray) blocks = fpv_focus(&own, &inquiry->criterion, open);
    if (blocks)
        own.blocks = plain.blocks = blocks;
    if (open->len < subject->wrong->len)
        fpv_strings_add(inquiry->result->notes,
                        "In %s, %u elements are past the limit. The %u blocks with the worst were traced, so "
                        "counts are of the %u that these write.",
                        fpv_inquiry_scope(inquiry, subject->run->name), subject->wrong->len, blocks->len,
                        open->len);
    Diagnosis diagnosis = { .inquiry = inquiry,
                            .criterion = &inquiry->criterion,
                            .subject = subject,
                            .plain_config = &plain,
                            .open = open,
                            .library_lines = library_lines,
                            .unreported = unreported };
    if (!trace_and_examine(&diagnosis, &own, &plain, error))
        return false;
    fpv_find_constant_nans(inquiry, subject, open);
    add_notes(&diagnosis);
    return subject->is_traced = true;
}
