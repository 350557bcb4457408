#include "tools/memcheck/channel.h"

typedef struct {
    FpvRelease release;
    unsigned position;
} QueuedRelease;

/* That the release at `position` passes on so much of another channel. */
typedef struct {
    unsigned position, length;
} Link;

/* All the links to one channel, in order. A pipeline adds some at each turn, and a search needs only one. */
typedef struct {
    FpvChannel *channel;
    GArray *links;
} Linked;

struct FpvChannel {
    unsigned length, ended_length;
    GHashTable *entries;  /* a block's serial -> GArray of QueuedRelease */
    GArray *linked;       /* Linked */
    GHashTable *links_to; /* a channel -> those of its Linked */
    uint32_t last_block;
    unsigned last_warp;
    unsigned mark, searched_length;
    FpvStamp init;
};

/* A value in a set of acquisitions. Lanes that learnt at different times count as knowing the latest. */
typedef union {
    struct {
        uint32_t length;
        FpvLanes lanes;
    };
    void *packed;
} Acquisition;

/* A place in a set of acquisitions. */
typedef struct {
    GHashTableIter iterator;
    FpvChannel *channel;
    Acquisition known;
} SetCursor;

static bool next_acquisition(SetCursor *at)
{
    return g_hash_table_iter_next(&at->iterator, (void **)&at->channel, &at->known.packed);
}

static void clear_entry(void *entry)
{
    g_clear_pointer(&((QueuedRelease *)entry)->release.published, g_rc_box_release);
}

FpvChannel *fpv_channel_new(void)
{
    FpvChannel *channel = g_new0(FpvChannel, 1);
    channel->entries = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    channel->linked = g_array_new(FALSE, FALSE, sizeof(Linked));
    channel->links_to = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return channel;
}

void fpv_channel_free(void *channel)
{
    FpvChannel *self = channel;
    g_hash_table_unref(self->entries);
    g_array_unref(self->linked);
    g_hash_table_unref(self->links_to);
    g_free(self);
}

void fpv_channel_release(FpvChannel *channel, const FpvRelease *release)
{
    GArray *entries = g_hash_table_lookup(channel->entries, GUINT_TO_POINTER(release->block));
    if (!entries) {
        entries = g_array_new(FALSE, FALSE, sizeof(QueuedRelease));
        g_array_set_clear_func(entries, clear_entry);
        g_hash_table_insert(channel->entries, GUINT_TO_POINTER(release->block), entries);
    }
    const QueuedRelease entry = { *release, channel->length++ };
    g_array_append_val(entries, entry);
    if (release->published)
        g_rc_box_acquire(release->published);
    channel->last_block = release->block;
    channel->last_warp = release->warp;
}

bool fpv_channel_is_from(const FpvChannel *channel, uint32_t block, unsigned warp)
{
    return channel->last_block == block && channel->last_warp == warp;
}

static void learn(GHashTable *acquired, FpvChannel *channel, unsigned length, FpvLanes lanes)
{
    const Acquisition old = { .packed = g_hash_table_lookup(acquired, channel) },
                      new = { { MAX(old.length, length), old.lanes | lanes } };
    if (lanes && new.packed != old.packed)
        g_hash_table_insert(acquired, channel, new.packed);
}

void fpv_channel_link(FpvChannel *channel, GHashTable *acquired, FpvLanes lanes)
{
    SetCursor at;
    for (g_hash_table_iter_init(&at.iterator, acquired); next_acquisition(&at);) {
        if (at.channel == channel || !(at.known.lanes & lanes))
            continue;
        GArray *links = g_hash_table_lookup(channel->links_to, at.channel);
        if (!links) {
            links = g_array_new(FALSE, FALSE, sizeof(Link));
            g_hash_table_insert(channel->links_to, at.channel, links);
            g_array_append_vals(channel->linked, &(Linked){ at.channel, links }, 1);
        }
        if (!links->len || g_array_index(links, Link, links->len - 1).length < at.known.length)
            g_array_append_vals(links, &(Link){ channel->length - 1, at.known.length }, 1);
    }
}

void fpv_channel_acquire(FpvChannel *channel, unsigned length, GHashTable *acquired, FpvLanes lanes)
{
    learn(acquired, channel, length, lanes);
}

unsigned fpv_channel_length(const FpvChannel *channel)
{
    return channel->length;
}

unsigned fpv_channel_advance(FpvChannel *channel)
{
    return ++channel->length;
}

void fpv_channel_end_phase(FpvChannel *channel)
{
    channel->ended_length = channel->length;
}

unsigned fpv_channel_ended_length(const FpvChannel *channel)
{
    return channel->ended_length;
}

void fpv_acquisitions_merge(GHashTable *into, GHashTable *from, FpvLanes lanes, bool share)
{
    SetCursor at;
    for (g_hash_table_iter_init(&at.iterator, from); next_acquisition(&at);)
        learn(into, at.channel, at.known.length,
              share && at.known.lanes & lanes ? lanes : at.known.lanes & lanes);
}

void fpv_acquisitions_share(GHashTable *acquired, FpvLanes lanes)
{
    SetCursor at;
    for (g_hash_table_iter_init(&at.iterator, acquired); next_acquisition(&at);) {
        at.known.lanes |= at.known.lanes & lanes ? lanes : 0;
        g_hash_table_iter_replace(&at.iterator, at.known.packed);
    }
}

static bool fence_covers(const FpvFence *fence, unsigned warp, FpvLanes lanes, FpvStamp earlier)
{
    if (earlier.time < fence->block)
        return true;
    return earlier.thread / FPV_WARP_SIZE == warp &&
           (earlier.time < fence->warp ||
            (lanes >> earlier.thread % FPV_WARP_SIZE & 1 && earlier.time < fence->own));
}

/* A read has its value once its thread has passed a barrier, so it needs no fence of its own. */
static bool publication_covers(const FpvPublication *published, FpvStamp earlier)
{
    const unsigned warp = earlier.thread / FPV_WARP_SIZE;
    return (!fpv_touch_writes(earlier.touch) && earlier.time < published->barrier_time) ||
           fence_covers(&published->warps[warp].latest, warp, published->warps[warp].lanes, earlier);
}

static bool release_covers(const FpvRelease *release, const FpvSearch *search)
{
    const FpvScope scope = release->block == search->block       ? FPV_SCOPE_BLOCK
                           : release->cluster == search->cluster ? FPV_SCOPE_CLUSTER
                                                                 : FPV_SCOPE_DEVICE;
    const FpvFence *fence = &release->covers[scope];
    FpvStamp latest = search->earlier;
    if (!fence_covers(fence, release->warp, release->lanes, latest))
        return release->published && publication_covers(release->published, latest);
    const uint32_t for_all =
        MAX(fence->block, latest.thread / FPV_WARP_SIZE == release->warp ? fence->warp : 0);
    const FpvLanes lanes = latest.time < for_all ? FPV_EVERY_LANE : release->lanes;
    latest.time = (latest.time < for_all ? for_all : fence->own) - 1;
    *search->covered = (FpvCovered){ latest, lanes };
    return true;
}

static bool channel_covers(const FpvChannel *channel, unsigned length, const FpvSearch *search)
{
    if (search->flight.channel)
        return channel == search->flight.channel && length >= search->flight.length;
    const GArray *entries = g_hash_table_lookup(channel->entries, GUINT_TO_POINTER(search->earlier.block));
    for (unsigned index = entries ? entries->len : 0; index-- > 0;) {
        const QueuedRelease *entry = &g_array_index(entries, QueuedRelease, index);
        if (entry->release.time <= search->earlier.time)
            break;
        if (entry->position < length && release_covers(&entry->release, search))
            return true;
    }
    return false;
}

/* Some of a channel that a search is to look at, and the lanes that know of it. */
typedef struct {
    FpvChannel *channel;
    Acquisition known;
} Lead;

static void follow(GArray *queue, Lead lead, unsigned mark)
{
    if (lead.channel->mark == mark && lead.channel->searched_length >= lead.known.length)
        return;
    lead.channel->mark = mark;
    lead.channel->searched_length = lead.known.length;
    g_array_append_val(queue, lead);
}

/* How much of the other channel the first `length` releases pass on. */
static unsigned linked_length(const GArray *links, unsigned length)
{
    unsigned low = 0;
    for (unsigned high = links->len; low < high;) {
        const unsigned middle = low + (high - low) / 2;
        if (g_array_index(links, Link, middle).position < length)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? g_array_index(links, Link, low - 1).length : 0;
}

GArray *fpv_search_queue_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Lead));
}

FpvLanes fpv_acquisitions_cover(GHashTable *acquired, const FpvSearch *search, FpvLanes lanes)
{
    GArray *queue = search->queue;
    queue->len = 0;
    SetCursor at;
    for (g_hash_table_iter_init(&at.iterator, acquired); next_acquisition(&at);) {
        if (at.known.lanes & lanes)
            follow(queue, (Lead){ at.channel, at.known }, search->mark);
    }
    for (unsigned next = 0; next < queue->len; next++) {
        const Lead lead = g_array_index(queue, Lead, next);
        if (channel_covers(lead.channel, lead.known.length, search))
            return lead.known.lanes;
        for (unsigned index = lead.channel->linked->len; index-- > 0;) {
            const Linked *other = &g_array_index(lead.channel->linked, Linked, index);
            const unsigned length = linked_length(other->links, lead.known.length);
            if (length)
                follow(queue, (Lead){ other->channel, { { length, lead.known.lanes } } }, search->mark);
        }
    }
    return 0;
}

FpvStamp *fpv_channel_init(FpvChannel *channel)
{
    return &channel->init;
}
