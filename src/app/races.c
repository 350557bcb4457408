/* Races between streams, and with the host. Each allocation keeps the bytes that operations touched until the
 * host has waited for them. Two that overlap with nothing to order them are a race, unless both only read,
 * both are atomic, or neither changes a byte. */
#include "app/state.h"

#include <inttypes.h>
#include <unistd.h>

/* Past this the oldest are forgotten. It takes thousands of events on streams that the host never waits for.
 */
enum { MOST_USES = 4096 };

/* Operations of one kind on one timeline at one time. */
typedef struct {
    FpvMoment moment;
    FpvOperation operation; /* the first, whose callers are those below */
    FpvCaller callers[FPV_CALLER_COUNT];
    const char *name; /* of the allocation then */
    GArray *read, *written, *strong;
    bool changes;
    bool is_unguarded; /* the host has gone to its page for other bytes */
    bool has_met_host; /* in a race that has been reported */
} Use;

static void free_use(void *element)
{
    Use *use = element;
    g_array_unref(use->read);
    g_array_unref(use->written);
    g_array_unref(use->strong);
    g_free(use);
}

typedef struct {
    size_t offset; /* SIZE_MAX: there is none */
    const char *earlier_verb, *later_verb;
} Clash;

/* A host that polls or raises a flag has no way to say so, and the kernel's side speaks for both. */
static size_t first_weak_byte(const GArray *a, const GArray *b, const Use *earlier, const FpvTrack *later,
                              bool is_of_host)
{
    if (fpv_spans_meet(a, b) == SIZE_MAX)
        return SIZE_MAX;
    g_autoptr(GArray) common = fpv_spans_common(a, b),
                      strong = fpv_spans_common(earlier->strong, is_of_host ? common : later->strong);
    fpv_spans_remove(common, strong);
    return common->len ? fpv_span_at(common, 0)->start : SIZE_MAX;
}

static Clash find_clash(const Use *earlier, const FpvTrack *later, bool changes, bool is_of_host)
{
    Clash clash = { SIZE_MAX, "writes", "reads" };
    if (earlier->changes)
        clash.offset = first_weak_byte(earlier->written, later->read, earlier, later, is_of_host);
    if (clash.offset == SIZE_MAX && changes)
        clash = (Clash){ first_weak_byte(earlier->written, later->written, earlier, later, is_of_host),
                         "writes", "writes" };
    if (clash.offset == SIZE_MAX && changes)
        clash = (Clash){ first_weak_byte(earlier->read, later->written, earlier, later, is_of_host), "reads",
                         "writes" };
    return clash;
}

static char *describe_operation(const FpvApp *app, const FpvOperation *operation, const char *verb)
{
    g_autofree char *where = fpv_place_text(fpv_host_locate(app->host, operation->callers));
    GString *text = g_string_new(operation->what);
    if (operation->kernel)
        g_string_printf(text, "launch %" PRIu64 " of %s", operation->launch, operation->kernel->bare_name);
    g_string_append_printf(text, "%s%s %s", where ? " at " : "", where ? where : "",
                           operation->verb ? operation->verb : verb);
    return g_string_free(text, false);
}

static char *describe_clash(const FpvApp *app, const FpvAllocation *allocation, const Use *earlier,
                            const FpvOperation *later, Clash clash)
{
    g_autofree char *first = describe_operation(app, &earlier->operation, clash.earlier_verb),
                    *second = describe_operation(app, later, clash.later_verb);
    const char *name = earlier->name ? earlier->name : allocation->name;
    g_autofree char *buffer = name ? g_strdup_printf("buffer '%s'", name) : g_strdup("an allocation");
    g_autofree char *alias = later->kernel && name != allocation->name
                                 ? g_strdup_printf(" as '%s'", allocation->name)
                                 : g_strdup("");
    return g_strdup_printf("%s byte %zu of %s, and %s it%s %s", first, clash.offset, buffer, second, alias,
                           later->timeline == FPV_TIMELINE_HOST ? "meanwhile" : "in another stream");
}

static void report(FpvApp *app, const FpvAllocation *allocation, Use *earlier, const FpvOperation *later,
                   Clash clash)
{
    const bool is_of_host = later->timeline == FPV_TIMELINE_HOST;
    earlier->has_met_host |= is_of_host;
    g_autofree char *text = describe_clash(app, allocation, earlier, later, clash);
    if (fpv_host_knows(earlier->moment, FPV_HOST_TOLD)) {
        fpv_summary_reserve(
            app->summary, "only a host function or a flag may order some of the work",
            "%s. That is a race, unless the host waited to hear from a host function or a kernel's flag",
            text);
        return;
    }
    /* The line of a copy or the like says more than that of a launch. */
    const FpvPlace places[] = { fpv_host_locate(app->host, earlier->operation.callers),
                                fpv_host_locate(app->host, later->callers) };
    const bool is_at_later =
        !places[0].file || (places[1].file && (earlier->operation.kernel || !later->kernel));
    FpvFinding *finding = fpv_finding_at(FPV_CAUSE_RACE, places[is_at_later]);
    fpv_finding_add_other(finding, places[!is_at_later]);
    finding->message = g_strconcat(text, ", with nothing to order the two", NULL);
    finding->remedy = g_strdup(
        is_of_host ? "Synchronise with the stream or the device before the host goes there."
        : earlier->operation.is_staged
            ? "Even cudaMemcpy may return before data from pageable memory has arrived. Synchronise after "
              "it, or copy in the stream that uses the data."
            : "Use one stream, or record an event after the first and make the other stream wait for it with "
              "cudaStreamWaitEvent. In a graph, add the edge.");
    const FpvOperation *named = later->kernel ? later : &earlier->operation;
    fpv_summary_add_finding(app->summary, finding,
                            (FpvSighting){ named->kernel, named->launch, .run = app->run });
}

static Use *add_use(const FpvAllocation *allocation, FpvMoment now, const FpvOperation *operation)
{
    Use *use = g_new(Use, 1);
    *use = (Use){ now,
                  *operation,
                  .name = allocation->name,
                  .read = fpv_spans_new(),
                  .written = fpv_spans_new(),
                  .strong = fpv_spans_new() };
    if (operation->callers)
        use->operation.callers = memcpy(use->callers, operation->callers, sizeof use->callers);
    if (allocation->uses->len == MOST_USES)
        g_ptr_array_remove_range(allocation->uses, 0, MOST_USES / 2);
    g_ptr_array_add(allocation->uses, use);
    return use;
}

void fpv_use_allocation(FpvApp *app, const FpvOperation *operation, FpvAllocation *allocation,
                        const FpvTrack *track, bool changes)
{
    const FpvMoment now = fpv_order_now(app->timelines, operation->timeline);
    GPtrArray *uses = allocation->uses =
        allocation->uses ? allocation->uses : g_ptr_array_new_with_free_func(free_use);
    Use *alike = NULL;
    bool has_raced = false;
    for (unsigned i = uses->len; i-- > 0;) {
        Use *use = uses->pdata[i];
        if (fpv_host_knows(use->moment, FPV_HOST_WAITED)) {
            g_ptr_array_remove_index(uses, i);
        } else if (use->moment.timeline == now.timeline) {
            const bool is_alike = use->moment.time == now.time &&
                                  use->operation.kernel == operation->kernel &&
                                  use->operation.what == operation->what;
            alike = is_alike ? use : alike;
        } else if (!has_raced && !fpv_has_followed(now.timeline, use->moment) &&
                   (now.timeline || !use->has_met_host)) {
            const Clash clash = find_clash(use, track, changes, !now.timeline);
            if (clash.offset == SIZE_MAX)
                continue;
            report(app, allocation, use, operation, clash);
            has_raced = !fpv_host_knows(use->moment, FPV_HOST_TOLD);
        }
    }
    if (!now.timeline)
        return;
    alike = alike ? alike : add_use(allocation, now, operation);
    fpv_spans_add(alike->read, track->read);
    fpv_spans_add(alike->written, track->written);
    fpv_spans_add(alike->strong, track->strong);
    alike->changes |= changes;
}

static bool is_guarded(const Use *use)
{
    return use->changes && !use->is_unguarded && !use->has_met_host &&
           !fpv_host_knows(use->moment, FPV_HOST_TOLD);
}

void fpv_add_guards(GArray *guards, const FpvAllocation *allocation)
{
    g_autoptr(GArray) written = NULL;
    for (unsigned i = 0; allocation->uses && i < allocation->uses->len; i++)
        if (is_guarded(allocation->uses->pdata[i]))
            fpv_spans_add(written = written ? written : fpv_spans_new(),
                          ((const Use *)allocation->uses->pdata[i])->written);
    const size_t page_bytes = (size_t)getpagesize();
    if (written && written->len &&
        allocation->size_bytes <= page_bytes) { /* as a struct, of which a field is written */
        g_array_set_size(written, 0);
        fpv_spans_append(written, 0, allocation->size_bytes);
    }
    for (unsigned i = 0; written && i < written->len && guards->len < FPV_MOST_GUARDS; i++) {
        const FpvSpan *span = fpv_span_at(written, i);
        const size_t start = fpv_align_up(span->start, page_bytes),
                     end = span->end == allocation->size_bytes ? fpv_align_up(span->end, page_bytes)
                                                               : span->end / page_bytes * page_bytes;
        if (start < end)
            g_array_append_vals(guards, &(FpvGuard){ allocation->address + start, end - start }, 1);
    }
}

/* A wide load may reach past the end, within the last page. */
void fpv_touch_guard(FpvApp *app, const FpvAsk *ask)
{
    const FpvAllocation *allocation = fpv_memory_near(app->memory, ask->address);
    if (!allocation || !allocation->uses)
        return;
    const size_t offset = MIN(ask->address - allocation->address, allocation->size_bytes - 1);
    g_autoptr(GArray) touched = fpv_spans_of(offset, offset + 1);
    bool has_raced = false;
    for (unsigned i = allocation->uses->len; i-- > 0;) {
        Use *use = allocation->uses->pdata[i];
        if (!is_guarded(use) || !fpv_spans_cover(use->written, touched))
            continue;
        if (!has_raced)
            report(app, allocation, use,
                   &(FpvOperation){ FPV_TIMELINE_HOST, .what = "the host", .callers = ask->callers },
                   (Clash){ offset, "writes", "uses" });
        has_raced = use->has_met_host = true;
    }
    FPV_EACH(Use, use, allocation->uses)
        use->is_unguarded |= !has_raced;
}
