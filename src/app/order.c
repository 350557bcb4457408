#include "app/order.h"

struct FpvTimeline {
    uint64_t time;                                  /* of its latest operation, from 1 */
    bool is_followed;                               /* at that time, so that the next gets another */
    uint64_t known_times[FPV_HOST_KNOWLEDGE_COUNT]; /* up to which the host knows so much */
    GArray *followed;                               /* FpvMoment: those that the host has not waited for */
};

static void free_timeline(void *timeline)
{
    g_array_unref(((FpvTimeline *)timeline)->followed);
    g_free(timeline);
}

GHashTable *fpv_timelines_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_timeline);
}

static FpvTimeline *find_timeline(GHashTable *timelines, unsigned number)
{
    FpvTimeline *timeline = g_hash_table_lookup(timelines, GUINT_TO_POINTER(number));
    if (!timeline) {
        timeline = g_memdup2(
            &(FpvTimeline){ .is_followed = true, .followed = g_array_new(false, false, sizeof(FpvMoment)) },
            sizeof *timeline);
        g_hash_table_insert(timelines, GUINT_TO_POINTER(number), timeline);
    }
    return timeline;
}

FpvMoment fpv_order_now(GHashTable *timelines, unsigned timeline)
{
    if (timeline == FPV_TIMELINE_HOST)
        return (FpvMoment){ 0 };
    FpvTimeline *own = find_timeline(timelines, timeline);
    own->time += own->is_followed;
    own->is_followed = false;
    return (FpvMoment){ own, own->time };
}

bool fpv_host_knows(FpvMoment moment, FpvHostKnowledge knowledge)
{
    return moment.time <= moment.timeline->known_times[knowledge];
}

/* A timeline, or else the host. */
typedef struct {
    FpvTimeline *timeline;
    FpvHostKnowledge knowledge;
    bool has_news;
} Learner;

static void learn(Learner *learner, FpvMoment moment)
{
    if (fpv_host_knows(moment, learner->knowledge) || moment.timeline == learner->timeline)
        return;
    learner->has_news = true;
    if (!learner->timeline) {
        for (FpvHostKnowledge less = 0; less <= learner->knowledge; less++)
            moment.timeline->known_times[less] = MAX(moment.timeline->known_times[less], moment.time);
        return;
    }
    GArray *followed = learner->timeline->followed;
    for (unsigned i = followed->len; i-- > 0;) {
        const FpvMoment known = g_array_index(followed, FpvMoment, i);
        if (known.timeline == moment.timeline && known.time >= moment.time)
            return;
        if (known.timeline == moment.timeline || fpv_host_knows(known, FPV_HOST_WAITED))
            g_array_remove_index_fast(followed, i);
    }
    g_array_append_val(followed, moment);
}

static void learn_from(G_GNUC_UNUSED void *number, void *leading, void *learner)
{
    FpvTimeline *leader = leading;
    if (leader == ((Learner *)learner)->timeline)
        return;
    leader->is_followed = true;
    learn(learner, (FpvMoment){ leader, leader->time });
    FPV_EACH_IN(const FpvMoment, moment, leader->followed)
        learn(learner, *moment);
}

static bool teach(GHashTable *timelines, Learner learner, unsigned leader)
{
    if (leader == FPV_TIMELINE_ALL)
        g_hash_table_foreach(timelines, learn_from, &learner);
    else if (leader != FPV_TIMELINE_HOST)
        learn_from(NULL, find_timeline(timelines, leader), &learner);
    return learner.has_news;
}

void fpv_order_follow(GHashTable *timelines, unsigned follower, unsigned leader, bool forgets)
{
    FpvTimeline *timeline = find_timeline(timelines, follower);
    if (forgets)
        g_array_set_size(timeline->followed, 0);
    teach(timelines, (Learner){ timeline, .knowledge = FPV_HOST_WAITED }, leader);
}

bool fpv_order_inform(GHashTable *timelines, unsigned leader, FpvHostKnowledge knowledge)
{
    return teach(timelines, (Learner){ .knowledge = knowledge }, leader);
}

bool fpv_has_followed(const FpvTimeline *timeline, FpvMoment moment)
{
    for (unsigned i = 0; timeline && i < timeline->followed->len; i++) {
        const FpvMoment *known = &g_array_index(timeline->followed, FpvMoment, i);
        if (known->timeline == moment.timeline && known->time >= moment.time)
            return true;
    }
    return timeline == moment.timeline;
}
