/* Races between streams. Operations are carried out as they come, so each timeline keeps a vector clock, and
 * each allocation the bytes that operations touched until the host has waited for them. Two that overlap with
 * nothing to order them are a race, unless both only read, both are atomic, or neither changes a byte. */
#include "app/state.h"

#include <inttypes.h>

/* Past this the oldest are forgotten. It takes thousands of events on streams that the host never waits for.
 */
enum { MOST_USES = 4096 };

typedef struct Timeline Timeline;

typedef struct {
    Timeline *timeline;
    uint64_t time;
} Moment;

struct Timeline {
    uint64_t time;      /* of its latest operation, from 1 */
    bool is_followed;   /* at that time, so that the next gets another */
    uint64_t host_time; /* up to which the host has waited for it, and so every timeline has */
    GArray *followed;   /* Moment: later than that */
};

/* Operations of one kind on one timeline at one time. */
typedef struct {
    Moment moment;
    FpvOperation operation; /* the first, whose callers are those below */
    uint32_t callers[FPV_CALLER_COUNT];
    GArray *read, *written, *strong;
    bool changes;
} Use;

static void free_timeline(void *timeline)
{
    g_array_unref(((Timeline *)timeline)->followed);
    g_free(timeline);
}

GHashTable *fpv_timelines_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_timeline);
}

static Timeline *find_timeline(const FpvApp *app, unsigned number)
{
    Timeline *timeline = g_hash_table_lookup(app->timelines, GUINT_TO_POINTER(number));
    if (!timeline) {
        timeline = g_memdup2(
            &(Timeline){ .is_followed = true, .followed = g_array_new(false, false, sizeof(Moment)) },
            sizeof *timeline);
        g_hash_table_insert(app->timelines, GUINT_TO_POINTER(number), timeline);
    }
    return timeline;
}

/* A NULL follower is the host. */
static void learn(Timeline *follower, Moment moment)
{
    if (moment.time <= moment.timeline->host_time || moment.timeline == follower)
        return;
    if (!follower) {
        moment.timeline->host_time = moment.time;
        return;
    }
    for (unsigned i = follower->followed->len; i-- > 0;) {
        const Moment known = g_array_index(follower->followed, Moment, i);
        if (known.timeline == moment.timeline && known.time >= moment.time)
            return;
        if (known.timeline == moment.timeline || known.time <= known.timeline->host_time)
            g_array_remove_index_fast(follower->followed, i);
    }
    g_array_append_val(follower->followed, moment);
}

static void follow(G_GNUC_UNUSED void *number, void *leading, void *follower)
{
    Timeline *leader = leading;
    if (leader == follower)
        return;
    leader->is_followed = true;
    learn(follower, (Moment){ leader, leader->time });
    FPV_EACH_IN(const Moment, moment, leader->followed)
        learn(follower, *moment);
}

void fpv_order_follow(FpvApp *app, unsigned follower, unsigned leader, bool forgets)
{
    Timeline *timeline = follower == FPV_TIMELINE_HOST ? NULL : find_timeline(app, follower);
    if (timeline && forgets)
        g_array_set_size(timeline->followed, 0);
    if (leader == FPV_TIMELINE_ALL)
        g_hash_table_foreach(app->timelines, follow, timeline);
    else if (leader != FPV_TIMELINE_HOST)
        follow(NULL, find_timeline(app, leader), timeline);
}

static bool has_followed(const Timeline *timeline, Moment moment)
{
    for (unsigned i = 0; timeline && i < timeline->followed->len; i++) {
        const Moment *known = &g_array_index(timeline->followed, Moment, i);
        if (known->timeline == moment.timeline && known->time >= moment.time)
            return true;
    }
    return timeline == moment.timeline;
}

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
    bool earlier_writes, later_writes;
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
    Clash clash = { SIZE_MAX, true, false };
    if (earlier->changes)
        clash.offset = first_weak_byte(earlier->written, later->read, earlier, later, is_of_host);
    if (clash.offset == SIZE_MAX && changes)
        clash = (Clash){ first_weak_byte(earlier->written, later->written, earlier, later, is_of_host), true,
                         true };
    if (clash.offset == SIZE_MAX && changes)
        clash = (Clash){ first_weak_byte(earlier->read, later->written, earlier, later, is_of_host), false,
                         true };
    return clash;
}

static FpvPlace place_of(const FpvApp *app, const FpvOperation *operation)
{
    return operation->callers ? fpv_host_locate(app->host, operation->callers) : (FpvPlace){ 0 };
}

static char *describe(const FpvOperation *operation, FpvPlace place)
{
    if (operation->kernel)
        return g_strdup_printf("launch %" PRIu64 ", of %s,", operation->launch, operation->kernel->bare_name);
    g_autofree char *where = fpv_place_text(place);
    return g_strconcat(operation->what, where ? " at " : "", where, NULL);
}

static void report(FpvApp *app, const FpvAllocation *allocation, const FpvOperation *earlier,
                   const FpvOperation *later, Clash clash)
{
    const FpvPlace places[] = { place_of(app, earlier), place_of(app, later) };
    g_autofree char *first = describe(earlier, places[0]), *second = describe(later, places[1]);
    FpvFinding *finding = fpv_finding_at(FPV_CAUSE_RACE, places[places[1].file != NULL]);
    const bool is_of_host = later->timeline == FPV_TIMELINE_HOST;
    finding->message = g_strdup_printf(
        "%s %s byte %zu of %s%s%s, and %s %s it %s, with nothing to order the two", first,
        clash.earlier_writes ? "writes" : "reads", clash.offset,
        allocation->name ? "buffer '" : "an allocation", allocation->name ? allocation->name : "",
        allocation->name ? "'" : "", second, clash.later_writes ? "writes" : "reads",
        is_of_host ? "meanwhile" : "in another stream");
    finding->remedy = g_strdup(
        is_of_host
            ? "Synchronise with the stream before the host writes there."
            : "Use one stream, or record an event after the first and make the other stream wait for it with "
              "cudaStreamWaitEvent. In a graph, add the edge.");
    const FpvOperation *named = later->kernel ? later : earlier;
    fpv_summary_add_finding(app->summary, finding,
                            (FpvSighting){ named->kernel, named->launch, .run = app->run });
}

static void keep(GPtrArray *uses, Use *alike, Moment now, const FpvOperation *operation,
                 const FpvTrack *track, bool changes)
{
    if (!alike) {
        alike = g_new(Use, 1);
        *alike = (Use){ now, *operation, .read = fpv_spans_new(), .written = fpv_spans_new(),
                        .strong = fpv_spans_new() };
        if (operation->callers)
            alike->operation.callers = memcpy(alike->callers, operation->callers, sizeof alike->callers);
        if (uses->len == MOST_USES)
            g_ptr_array_remove_range(uses, 0, MOST_USES / 2);
        g_ptr_array_add(uses, alike);
    }
    fpv_spans_add(alike->read, track->read);
    fpv_spans_add(alike->written, track->written);
    fpv_spans_add(alike->strong, track->strong);
    alike->changes |= changes;
}

void fpv_order_use(FpvApp *app, const FpvOperation *operation, FpvAllocation *allocation,
                   const FpvTrack *track, bool changes)
{
    Timeline *timeline =
        operation->timeline == FPV_TIMELINE_HOST ? NULL : find_timeline(app, operation->timeline);
    if (timeline) {
        timeline->time += timeline->is_followed;
        timeline->is_followed = false;
    }
    GPtrArray *uses = allocation->uses =
        allocation->uses ? allocation->uses : g_ptr_array_new_with_free_func(free_use);
    Use *alike = NULL;
    bool has_raced = false;
    for (unsigned i = uses->len; i-- > 0;) {
        Use *use = uses->pdata[i];
        if (use->moment.time <= use->moment.timeline->host_time) {
            g_ptr_array_remove_index(uses, i);
        } else if (use->moment.timeline == timeline) {
            const bool is_alike = use->moment.time == timeline->time &&
                                  use->operation.kernel == operation->kernel &&
                                  use->operation.what == operation->what;
            alike = is_alike ? use : alike;
        } else if (!has_raced && !has_followed(timeline, use->moment)) {
            const Clash clash = find_clash(use, track, changes, !timeline);
            if ((has_raced = clash.offset != SIZE_MAX))
                report(app, allocation, &use->operation, operation, clash);
        }
    }
    if (timeline)
        keep(uses, alike, (Moment){ timeline, timeline->time }, operation, track, changes);
}
