/* The findings and remarks of many launches, each kept once. */
#include "app/summary.h"

#include "device/outcome.h"
#include "result/schema.h"
#include "result/words.h"
#include "verify/verify.h"

/* Of each kind of remark, since one may differ from launch to launch in a count or an index. */
enum { MOST_REMARKS = 64 };

typedef struct {
    FpvSighting first, last;
    uint64_t runs; /* a bit for each */
} Source;

static char *path_from_here(const char *file)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *path = g_canonicalize_filename(file, NULL);
    const size_t length = strlen(here);
    return g_strdup(strncmp(path, here, length) == 0 && path[length] == '/' ? path + length + 1
                    : g_path_is_absolute(file)                              ? path
                                                                            : file);
}

char *const *fpv_source_lines(FpvSummary *summary, FpvPlace place)
{
    char **lines = place.file ? fpv_source_cache_lines(summary->texts, NULL, place.file) : NULL;
    return lines && place.line > 0 && (unsigned)place.line <= g_strv_length(lines) ? lines : NULL;
}

static void quote(char **source, FpvSummary *summary, const char *file, uint64_t line)
{
    char *const *lines = *source ? NULL : fpv_source_lines(summary, (FpvPlace){ file, (int)line });
    if (lines)
        *source = g_strdup(lines[line - 1]);
}

static void locate(char **file, uint64_t *line, FpvPlace place)
{
    *file = place.file ? path_from_here(place.file) : NULL;
    *line = place.file ? (uint64_t)place.line : 0;
}

char *fpv_place_text(FpvPlace place)
{
    g_autofree char *file = place.file ? path_from_here(place.file) : NULL;
    return file ? g_strdup_printf("%s:%d", file, place.line) : NULL;
}

char *fpv_placed_text(FpvPlace place, const char *text)
{
    g_autofree char *where = fpv_place_text(place);
    return g_strconcat(where ? where : "", where ? ": " : "", text, NULL);
}

FpvFinding *fpv_finding_at(FpvCause cause, FpvPlace place)
{
    FpvFinding *finding = fpv_record_new(&fpv_finding_schema);
    finding->cause = cause;
    locate(&finding->file, &finding->line, place);
    return finding;
}

void fpv_finding_add_other(FpvFinding *finding, FpvPlace place)
{
    locate(&finding->other_file, &finding->other_line, place);
    if (g_strcmp0(finding->file, finding->other_file) == 0)
        g_clear_pointer(&finding->other_file, g_free);
}

FpvFinding *fpv_finding_of_fault(FpvCause cause, const FpvFault *fault)
{
    FpvFinding *finding = fpv_finding_at(cause, fault->access.place);
    finding->message = fpv_fault_describe(fault);
    fpv_finding_take_thread(finding, fault);
    return finding;
}

static bool is_known_as(const FpvSummary *summary, const FpvFinding *known, const FpvFinding *finding,
                        const FpvKernelRow *kernel)
{
    return known->cause == finding->cause && known->line == finding->line &&
           known->other_line == finding->other_line && g_strcmp0(known->file, finding->file) == 0 &&
           ((const Source *)g_hash_table_lookup(summary->sources, known))->first.kernel == kernel;
}

/* The lines of our kernel would mean nothing to the user. */
static void move_to_call(FpvFinding *finding, FpvLaunchCall call)
{
    char **texts[] = { &finding->file, &finding->source, &finding->other_file, &finding->other_source };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_clear_pointer(texts[i], g_free);
    finding->other_line = 0;
    locate(&finding->file, &finding->line, fpv_host_locate(call.host, call.callers));
    if (finding->cause == FPV_CAUSE_RACE || finding->cause == FPV_CAUSE_ALIASING) {
        g_free(finding->message);
        g_free(finding->remedy);
        finding->message = g_strdup("The routine writes memory that it also uses for another element.");
        finding->remedy = g_strdup("Give the result memory of its own: cuBLAS does not work in place.");
    }
    if (finding->cause == FPV_CAUSE_OUT_OF_BOUNDS) {
        g_free(finding->remedy);
        finding->remedy = g_strdup("Check the call's sizes, increments and leading dimensions. cuBLAS keeps "
                                   "a matrix column by column.");
    }
}

/* Bad memory is mostly the host's doing, and the kernel's own line may be in a library's header. */
static void tell_of_call(FpvFinding *finding, FpvLaunchCall call)
{
    const bool is_stray = finding->cause == FPV_CAUSE_OUT_OF_BOUNDS;
    if (!call.host || !finding->instance.has_thread ||
        (!is_stray && finding->cause != FPV_CAUSE_UNINITIALISED))
        return;
    g_autofree char *launched =
        call.is_of_library ? NULL : fpv_place_text(fpv_host_locate(call.host, call.callers));
    g_autofree char *freed =
        is_stray && call.freed ? fpv_place_text(fpv_host_locate(call.host, call.freed->freed_by)) : NULL;
    GString *text = g_string_new(finding->message);
    if (launched)
        g_string_append_printf(text, ". The launch is at %s", launched);
    if (freed)
        g_string_append_printf(text, ". Its '%s' was freed at %s", call.freed->name, freed);
    g_free(finding->message);
    finding->message = g_string_free(text, false);
}

void fpv_summary_add_finding(FpvSummary *summary, FpvFinding *finding, FpvSighting sighting)
{
    const uint64_t run_bit = UINT64_C(1) << MIN(sighting.run, 63);
    summary->finding_events++;
    if (summary->call.is_of_library && (finding->cause != FPV_CAUSE_RACE || finding->instance.has_thread))
        move_to_call(finding, summary->call);
    FPV_EACH(FpvFinding, known, summary->result->findings) {
        if (!is_known_as(summary, known, finding, sighting.kernel))
            continue;
        Source *source = g_hash_table_lookup(summary->sources, known);
        if (!sighting.is_afterwards) {
            known->launches += sighting.run == source->first.run && sighting.launch != source->last.launch;
            source->last = sighting;
            source->runs |= run_bit;
        }
        fpv_record_free(finding);
        return;
    }
    tell_of_call(finding, summary->call);
    quote(&finding->source, summary, finding->file, finding->line);
    quote(&finding->other_source, summary, finding->other_file ? finding->other_file : finding->file,
          finding->other_line);
    finding->launch = sighting.launch;
    finding->launches = sighting.launch && !sighting.is_afterwards;
    g_ptr_array_add(summary->result->findings, finding);
    g_hash_table_insert(summary->sources, finding,
                        g_memdup2(&(Source){ sighting, sighting, run_bit }, sizeof(Source)));
}

/* Whether two texts are the same but for their numbers, other than that of a line at the start. */
static bool are_alike(const char *a, const char *b)
{
    for (bool has_begun = false; *a && *b;) {
        const size_t digits[] = { strspn(a, G_CSET_DIGITS), strspn(b, G_CSET_DIGITS) };
        if (has_begun && digits[0] && digits[1] && a[-1] == ' ') {
            a += digits[0];
            b += digits[1];
            continue;
        }
        has_begun |= *a == ' ';
        if (*a++ != *b++)
            return false;
    }
    return *a == *b;
}

void fpv_add_remark(GPtrArray *strings, const char *text)
{
    FPV_EACH(const char, known, strings)
        if (are_alike(known, text))
            return;
    if (strings->len < MOST_REMARKS)
        g_ptr_array_add(strings, g_strdup(text));
}

void fpv_summary_reserve(FpvSummary *summary, const char *clause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *warning = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fpv_add_remark(summary->result->warnings, warning);
    fpv_strings_add(summary->result->program.reservations, "%s", clause);
}

/* One that has no line says which kernel it is about. */
static void add_remarks(GPtrArray *strings, const GPtrArray *more, const FpvKernelRow *kernel)
{
    FPV_EACH(const char, text, more) {
        const bool has_line = g_regex_match_simple("^[^:]+:\\d+: ", text, G_REGEX_RAW, 0);
        g_autofree char *whole =
            has_line ? g_strdup(text) : g_strdup_printf("%s: %s", kernel->bare_name, text);
        fpv_add_remark(strings, whole);
    }
}

void fpv_add_placed_remarks(GPtrArray *strings, const GArray *remarks)
{
    FPV_EACH_IN(const FpvRemark, remark, remarks) {
        g_autofree char *text = fpv_placed_text(remark->place, remark->text);
        fpv_add_remark(strings, text);
    }
}

static void absorb_reference(FpvReferenceInfo *reference, FpvReferenceInfo *other)
{
    reference->escalated += other->escalated;
    if (other->precision_bits <= reference->precision_bits)
        return;
    reference->precision_bits = other->precision_bits;
    g_free(reference->method);
    reference->method = g_steal_pointer(&other->method);
}

static bool has_fusion_line(const FpvResult *result, const FpvFusionLine *line)
{
    FPV_EACH(const FpvFusionLine, known, result->fusion_lines)
        if (known->line == line->line && g_strcmp0(known->file, line->file) == 0)
            return true;
    return false;
}

static void absorb_lines(FpvResult *result, FpvResult *part)
{
    for (unsigned i = 0; i < part->fusion_lines->len; i++)
        if (!has_fusion_line(result, part->fusion_lines->pdata[i]))
            g_ptr_array_add(result->fusion_lines, g_steal_pointer(&part->fusion_lines->pdata[i]));
    for (unsigned i = 0; i < part->lines->len; i++)
        g_ptr_array_add(result->lines, g_steal_pointer(&part->lines->pdata[i]));
}

void fpv_summary_absorb(FpvSummary *summary, FpvResult *part, FpvSighting sighting)
{
    FpvResult *result = summary->result;
    for (unsigned i = 0; i < part->findings->len; i++)
        fpv_summary_add_finding(summary, g_steal_pointer(&part->findings->pdata[i]), sighting);
    add_remarks(result->warnings, part->warnings, sighting.kernel);
    add_remarks(result->notes, part->notes, sighting.kernel);
    absorb_lines(result, part);
    result->unexplained += part->unexplained;
    if (sighting.is_afterwards)
        return;
    add_remarks(fpv_summary_run(summary, sighting.run)->doubts,
                ((const FpvRunResult *)part->runs->pdata[0])->doubts, sighting.kernel);
    FPV_EACH(const char, name, part->order_dependent)
        fpv_strings_add(result->order_dependent, "%s of %s", name, sighting.kernel->bare_name);
    result->lacks_fence |= part->lacks_fence;
    result->holds_for_one_order |= part->holds_for_one_order;
    absorb_reference(&result->reference, &part->reference);
}

/* Faults keep the order in which they came, since one leads to another. Of the rest, the worst kernel's are
 * first. */
static int compare_findings(const void *left, const void *right, void *context)
{
    const FpvSummary *summary = context;
    const FpvFinding *a = *(FpvFinding *const *)left, *b = *(FpvFinding *const *)right;
    const FpvKernelRow *first = ((const Source *)g_hash_table_lookup(summary->sources, a))->first.kernel,
                       *second = ((const Source *)g_hash_table_lookup(summary->sources, b))->first.kernel;
    const bool is_fault = fpv_cause_has(a->cause, FPV_TRAIT_MEMORY_FAULT),
               is_mild = fpv_cause_has(a->cause, FPV_TRAIT_NO_FAILURE);
    if (is_fault != fpv_cause_has(b->cause, FPV_TRAIT_MEMORY_FAULT))
        return is_fault ? -1 : 1;
    if (is_mild != fpv_cause_has(b->cause, FPV_TRAIT_NO_FAILURE))
        return is_mild ? 1 : -1;
    return is_fault || !first || !second
               ? 0
               : fpv_compare_figures(&summary->result->limits, &second->worst, &first->worst);
}

static void name_builds(FpvFinding *finding, const FpvResult *result, uint64_t runs)
{
    g_autoptr(GString) names = g_string_new(NULL);
    unsigned count = 0;
    for (unsigned run = 0; run < result->runs->len; run++) {
        if (!(runs >> MIN(run, 63) & 1))
            continue;
        fpv_append_item(names, ", ", "%s", ((const FpvRunResult *)result->runs->pdata[run])->build);
        count++;
    }
    g_free(finding->build);
    finding->build = count < result->runs->len ? g_strdup(names->str) : NULL;
}

void fpv_summary_finish_findings(FpvSummary *summary)
{
    FPV_EACH(FpvFinding, finding, summary->result->findings) {
        const Source *source = g_hash_table_lookup(summary->sources, finding);
        finding->kernel = source->first.kernel ? g_strdup(source->first.kernel->use.name) : NULL;
        if (!source->first.is_afterwards)
            name_builds(finding, summary->result, source->runs);
    }
    g_ptr_array_sort_with_data(summary->result->findings, compare_findings, summary); /* stable */
}
