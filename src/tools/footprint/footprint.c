#include "tools/footprint/footprint.h"

#include "emu/access.h"
#include "emu/heap.h"
#include "emu/script.h"
#include "tools/slots.h"

enum { PAGE_SHIFT = 10 };
enum { READ, STORED, STRONG, LAYERS };

/* A byte for each of a region's, in layers that are all zeros between launches. Workers only store constants
 * there, and strong accesses come one block at a time. */
typedef struct {
    uint8_t *layers[LAYERS]; /* STORED has 1 + the type */
    uint8_t *pages;          /* whether any layer has something there */
    bool only_writes, is_touched, has_stores, has_strong;
} Flags;

struct FpvTracker {
    FpvTool tool;
    bool only_writes;
    GMutex lock;
    GPtrArray *touched; /* FpvRegion */
    GArray *footprint;
    const FpvMachine *machine;
    GHashTable *scripted; /* a script -> the footprint of the launch that it was written from */
};

void fpv_track_clear(FpvTrack *track)
{
    g_clear_pointer(&track->read, g_array_unref);
    g_clear_pointer(&track->written, g_array_unref);
    g_clear_pointer(&track->strong, g_array_unref);
    g_clear_pointer(&track->stores, g_array_unref);
}

static GArray *new_footprint(void)
{
    GArray *footprint = g_array_new(false, false, sizeof(FpvTrack));
    g_array_set_clear_func(footprint, (GDestroyNotify)fpv_track_clear);
    return footprint;
}

static FpvTrack *add_track(GArray *footprint, uint64_t address)
{
    const FpvTrack track = { address, fpv_spans_new(), fpv_spans_new(), fpv_spans_new(),
                             g_array_new(false, false, sizeof(FpvStore)) };
    return &g_array_index(g_array_append_val(footprint, track), FpvTrack, footprint->len - 1);
}

static int compare_tracks(const void *a, const void *b)
{
    const uint64_t first = ((const FpvTrack *)a)->address, second = ((const FpvTrack *)b)->address;
    return (first > second) - (first < second);
}

const FpvTrack *fpv_footprint_find(const GArray *footprint, uint64_t address)
{
    return footprint->len ? bsearch(&(FpvTrack){ .address = address }, footprint->data, footprint->len,
                                    sizeof(FpvTrack), compare_tracks)
                          : NULL;
}

bool fpv_footprint_covers_writes(const GArray *footprint, const GArray *other)
{
    FPV_EACH_IN(const FpvTrack, track, other) {
        const FpvTrack *own = fpv_footprint_find(footprint, track->address);
        if (track->written->len && !(own && fpv_spans_cover(own->written, track->written)))
            return false;
    }
    return true;
}

static void drop_region(G_GNUC_UNUSED void *context, G_GNUC_UNUSED FpvMachine *machine, FpvRegion *region)
{
    Flags *flags = region->tool[FPV_SLOT_FOOTPRINT];
    if (flags)
        g_free(flags->pages);
    g_clear_pointer(&region->tool[FPV_SLOT_FOOTPRINT], g_free);
}

/* Fresh pages of zeros take no memory, so a layer that is not used costs none. */
static void add_region(void *context, G_GNUC_UNUSED FpvMachine *machine, FpvRegion *region)
{
    if (!fpv_is_placed(region->address) && !fpv_is_heap(region))
        return;
    const size_t page_count = (region->size_bytes >> PAGE_SHIFT) + 1;
    Flags *flags = region->tool[FPV_SLOT_FOOTPRINT] = g_new0(Flags, 1);
    flags->only_writes = ((const FpvTracker *)context)->only_writes && region->space != FPV_SPACE_CONST;
    const size_t size_bytes = page_count + LAYERS * region->size_bytes;
    flags->pages = fpv_memory_zeros(size_bytes);
    flags->pages = flags->pages ? flags->pages : g_malloc0(size_bytes); /* which ends the run */
    for (unsigned layer = 0; layer < LAYERS; layer++)
        flags->layers[layer] = flags->pages + page_count + layer * region->size_bytes;
}

static void touch(FpvTracker *tracker, FpvRegion *region, Flags *flags)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tracker->lock);
    if (!flags->is_touched)
        g_ptr_array_add(tracker->touched, region);
    __atomic_store_n(&flags->is_touched, true, __ATOMIC_RELEASE);
}

/* How many bytes from the start are the same as the first. */
static size_t run_length(const uint8_t *bytes, size_t size)
{
    const uint64_t repeated = bytes[0] * (UINT64_MAX / UINT8_MAX);
    size_t length = 0;
    while (length + sizeof repeated <= size && fpv_read_bytes(bytes + length, sizeof repeated) == repeated)
        length += sizeof repeated;
    while (length < size && bytes[length] == bytes[0])
        length++;
    return length;
}

/* Workers that set a flag again would take its cache line from each other. */
static inline void fill(uint8_t *bytes, uint8_t value, size_t size)
{
    if (size == sizeof(uint32_t)) {
        const uint32_t word = value * (UINT32_MAX / UINT8_MAX);
        if (fpv_read_bytes(bytes, size) != word)
            memcpy(bytes, &word, size);
    } else if (bytes[0] != value || run_length(bytes, size) < size) {
        memset(bytes, value, size);
    }
}

typedef struct {
    bool reads, is_strong;
    uint8_t stored;
} Use;

static inline void mark(Flags *flags, Use use, size_t start, size_t size)
{
    for (size_t page = start >> PAGE_SHIFT; page <= (start + size - 1) >> PAGE_SHIFT; page++)
        if (!flags->pages[page])
            flags->pages[page] = true;
    if (use.reads && !flags->has_stores)
        fill(flags->layers[READ] + start, true, size);
    for (size_t at = start, length = 0; use.reads && flags->has_stores && at < start + size; at += length) {
        length = run_length(flags->layers[STORED] + at, start + size - at);
        if (!flags->layers[STORED][at])
            fill(flags->layers[READ] + at, true, length);
    }
    if (use.stored)
        fill(flags->layers[STORED] + start, use.stored, size);
    if (use.is_strong)
        fill(flags->layers[STRONG] + start, true, size);
}

static void watch(FpvWarp *warp, const FpvStep *step, FpvAccess *access)
{
    const FpvRegion *region = access->region;
    Flags *flags = region->tool[FPV_SLOT_FOOTPRINT];
    if (!flags)
        return;
    if (G_UNLIKELY(!__atomic_load_n(&flags->is_touched, __ATOMIC_ACQUIRE)))
        touch(warp->block->code->tool[FPV_SLOT_FOOTPRINT], access->region, flags);
    const FpvInstruction *instruction = step->instruction;
    if (flags->only_writes && instruction->opcode == FPV_OP_LD)
        return;
    const Use use = { !flags->only_writes && instruction->opcode != FPV_OP_ST,
                      !flags->only_writes && fpv_is_strong_access(instruction),
                      instruction->opcode == FPV_OP_LD ? 0 : (uint8_t)(1 + instruction->type) };
    if (use.stored && !flags->has_stores)
        flags->has_stores = true;
    if (use.is_strong)
        flags->has_strong = true;
    FPV_EACH_RUN(run, &access->runs) {
        const uint32_t first = access->offset[__builtin_ctz(run->lanes)];
        const size_t size = (size_t)__builtin_popcount(run->lanes) * step->access_bytes;
        if (access->offset[31 - __builtin_clz(run->lanes)] + step->access_bytes - first == size)
            mark(flags, use, access->start + first, size);
        else
            FPV_EACH_LANE(lane, run->lanes)
                mark(flags, use, access->start + access->offset[lane], step->access_bytes);
    }
    size_t previous = SIZE_MAX;
    FPV_EACH_LANE(lane, access->runs.count ? 0 : access->lanes)
        if (access->offset[lane] != previous)
            mark(flags, use, access->start + (previous = access->offset[lane]), step->access_bytes);
}

static void add_store(GArray *stores, FpvStore store)
{
    FpvStore *last = stores->len ? &g_array_index(stores, FpvStore, stores->len - 1) : NULL;
    if (last && last->type == store.type && last->span.end == store.span.start)
        last->span.end = store.span.end;
    else
        g_array_append_val(stores, store);
}

/* Moves a layer's flags into spans. `stores` may be NULL. */
static void take(GArray *spans, GArray *stores, uint8_t *layer, FpvSpan range)
{
    for (size_t at = range.start, length = 0; at < range.end; at += length) {
        length = run_length(layer + at, range.end - at);
        if (!layer[at])
            continue;
        fpv_spans_append(spans, at, at + length);
        if (stores)
            add_store(stores, (FpvStore){ { at, at + length }, (FpvType)(layer[at] - 1) });
        memset(layer + at, 0, length);
    }
}

static void take_region(GArray *footprint, const FpvRegion *region)
{
    Flags *flags = region->tool[FPV_SLOT_FOOTPRINT];
    FpvTrack *track = add_track(footprint, region->address);
    const size_t page_count = (region->size_bytes >> PAGE_SHIFT) + 1;
    for (size_t page = 0, count = 0; page < page_count; page += count) {
        count = run_length(flags->pages + page, page_count - page);
        if (!flags->pages[page])
            continue;
        const FpvSpan range = { page << PAGE_SHIFT, MIN((page + count) << PAGE_SHIFT, region->size_bytes) };
        take(track->read, NULL, flags->layers[READ], range);
        if (flags->has_stores)
            take(track->written, track->stores, flags->layers[STORED], range);
        if (flags->has_strong)
            take(track->strong, NULL, flags->layers[STRONG], range);
        memset(flags->pages + page, 0, count);
    }
    flags->is_touched = flags->has_stores = flags->has_strong = false;
}

static void end_launch(void *context, FpvMachine *machine)
{
    FpvTracker *tracker = context;
    g_array_unref(tracker->footprint);
    tracker->footprint = new_footprint();
    FPV_EACH(const FpvRegion, region, tracker->touched)
        take_region(tracker->footprint, region);
    g_ptr_array_set_size(tracker->touched, 0);
    g_array_sort(tracker->footprint, compare_tracks);
    if (machine->scripting != FPV_SCRIPTING_RECORDS)
        return;
    if (g_hash_table_size(tracker->scripted) >= FPV_MAX_SCRIPTS)
        g_hash_table_remove_all(tracker->scripted);
    g_hash_table_insert(tracker->scripted, machine->script, g_array_ref(tracker->footprint));
}

/* If the script is then played, no other hook is called. */
static bool allows_script(void *context, G_GNUC_UNUSED const FpvCode *code,
                          G_GNUC_UNUSED const GPtrArray *written)
{
    FpvTracker *tracker = context;
    GArray *known = g_hash_table_lookup(tracker->scripted, tracker->machine->script);
    if (known) {
        g_array_unref(tracker->footprint);
        tracker->footprint = g_array_ref(known);
    }
    return known || !fpv_script_is_ready(tracker->machine->script);
}

static bool bind(void *context, FpvMachine *machine, FpvCode *code, G_GNUC_UNUSED GError **error)
{
    ((FpvTracker *)context)->machine = machine;
    code->tool[FPV_SLOT_FOOTPRINT] = context;
    return true;
}

static bool ignores_read(G_GNUC_UNUSED const FpvBlock *block, G_GNUC_UNUSED const FpvRegion *region)
{
    return true;
}

FpvTracker *fpv_tracker_new(bool only_writes)
{
    FpvTracker *tracker = g_new(FpvTracker, 1);
    *tracker =
        (FpvTracker){ .tool = { tracker, FPV_SLOT_FOOTPRINT, .add_region = add_region,
                                .drop_region = drop_region, .bind = bind, .end_launch = end_launch,
                                .allows_script = allows_script, .access = watch,
                                .ignores_read = ignores_read },
                      .only_writes = only_writes,
                      .touched = g_ptr_array_new(),
                      .footprint = new_footprint(),
                      .scripted = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref) };
    g_mutex_init(&tracker->lock);
    return tracker;
}

void fpv_tracker_free(FpvTracker *tracker)
{
    g_ptr_array_unref(tracker->touched);
    g_array_unref(tracker->footprint);
    g_hash_table_unref(tracker->scripted);
    g_mutex_clear(&tracker->lock);
    g_free(tracker);
}

const FpvTool *fpv_tracker_tool(const FpvTracker *tracker)
{
    return &tracker->tool;
}

GArray *fpv_tracker_footprint(const FpvTracker *tracker)
{
    return tracker->footprint;
}
