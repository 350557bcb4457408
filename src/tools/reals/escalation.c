#include "tools/reals/escalation.h"

#include <stdlib.h>
#include <string.h>

/* Later blocks share the last number, and so escalate together. */
enum { MAX_BLOCKS = 1 << 28, MIN_EDGES = 1 << 16, RECENT_EDGES = 16, TELLING_LAUNCHES = 4 };

/* What a replay has added up so far. */
typedef struct {
    uint64_t first_block; /* of the next launch */
    uint64_t launches, counts[2];
    unsigned edge_count;
    bool overflowed;
} Totals;

struct FpvEscalation {
    uint32_t block_count;
    uint8_t *fine, *blamed; /* by block. They take no memory until written: a sampled grid may be vast. */
    size_t capacity;
    bool all_fine, has_blamed;
    bool is_recording; /* in this attempt. Once it is not, the flags may fall short of the blocks. */
    GMutex lock;
    GArray *edges; /* uint64_t: reader << 32 | writer */
    size_t max_edges;
    uint64_t launch_count; /* of a replay; 0 if not known */
    Totals totals, before; /* this attempt */
};

FpvEscalation *fpv_escalation_new(bool takes_all)
{
    FpvEscalation *escalation = g_new0(FpvEscalation, 1);
    escalation->all_fine = takes_all;
    escalation->edges = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_mutex_init(&escalation->lock);
    return escalation;
}

void fpv_escalation_free(FpvEscalation *escalation)
{
    g_mutex_clear(&escalation->lock);
    g_array_unref(escalation->edges);
    g_free(escalation->fine);
    g_free(escalation->blamed);
    g_free(escalation);
}

void fpv_escalation_expect(FpvEscalation *escalation, uint64_t launch_count)
{
    escalation->launch_count = launch_count;
}

void fpv_escalation_begin_replay(FpvEscalation *escalation)
{
    g_free(escalation->blamed);
    escalation->blamed = g_malloc0(escalation->capacity);
    g_array_set_size(escalation->edges, 0);
    escalation->totals = (Totals){ 0 };
}

static void grow(uint8_t **flags, size_t count, size_t new_count)
{
    g_autofree uint8_t *old = *flags;
    *flags = g_malloc0(new_count);
    if (count)
        memcpy(*flags, old, count);
}

void fpv_escalation_begin_launch(FpvEscalation *escalation, uint64_t block_count, uint64_t element_count)
{
    escalation->totals.edge_count = escalation->edges->len;
    escalation->before = escalation->totals;
    escalation->totals.first_block = escalation->block_count =
        (uint32_t)MIN(escalation->before.first_block + block_count, MAX_BLOCKS);
    escalation->max_edges = CLAMP(element_count / 2, MIN_EDGES, MAX_BLOCKS);
    escalation->totals.overflowed |=
        escalation->before.first_block > escalation->max_edges * sizeof(uint64_t);
    const uint64_t done = escalation->totals.launches++;
    escalation->totals.overflowed |=
        done >= TELLING_LAUNCHES &&
        escalation->edges->len / done * escalation->launch_count > escalation->max_edges;
    escalation->is_recording = !escalation->all_fine && !escalation->totals.overflowed;
    if (escalation->is_recording && escalation->block_count > escalation->capacity) {
        const size_t capacity = MAX(escalation->block_count, 2 * escalation->capacity);
        grow(&escalation->fine, escalation->capacity, capacity);
        grow(&escalation->blamed, escalation->capacity, capacity);
        escalation->capacity = capacity;
    }
    escalation->has_blamed = false;
}

/* Blocks blame only themselves while they run. */
void fpv_escalation_end_launch(FpvEscalation *escalation, bool stands)
{
    if (stands)
        return;
    escalation->totals = escalation->before;
    g_array_set_size(escalation->edges, escalation->before.edge_count);
    if (escalation->has_blamed)
        memset(escalation->blamed + escalation->before.first_block, 0,
               escalation->block_count - escalation->before.first_block);
}

void fpv_escalation_blame(FpvEscalation *escalation, uint32_t block)
{
    if (!escalation->is_recording)
        return;
    __atomic_store_n(&escalation->has_blamed, true, __ATOMIC_RELAXED);
    __atomic_store_n(&escalation->blamed[MIN(block, escalation->block_count - 1)], true, __ATOMIC_RELAXED);
}

static int compare_edges(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static unsigned first_edge_of(const GArray *edges, uint32_t reader)
{
    unsigned low = 0;
    for (unsigned high = edges->len; low < high;) {
        const unsigned middle = low + (high - low) / 2;
        if (g_array_index(edges, uint64_t, middle) >> 32 < reader)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double fpv_escalation_widen(FpvEscalation *escalation)
{
    escalation->all_fine |= escalation->totals.overflowed;
    if (escalation->all_fine)
        return 1;
    GArray *edges = escalation->edges;
    g_array_sort(edges, compare_edges);
    g_autoptr(GArray) needed = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t block = 0; block < escalation->block_count; block++) {
        if (escalation->blamed[block])
            g_array_append_val(needed, block);
    }
    for (unsigned index = 0; index < needed->len; index++) {
        const uint32_t reader = g_array_index(needed, uint32_t, index);
        escalation->fine[reader] = true;
        for (unsigned edge = first_edge_of(edges, reader);
             edge < edges->len && g_array_index(edges, uint64_t, edge) >> 32 == reader; edge++) {
            const uint32_t writer =
                MIN((uint32_t)g_array_index(edges, uint64_t, edge), escalation->block_count - 1);
            if (!escalation->blamed[writer])
                g_array_append_val(needed, writer);
            escalation->blamed[writer] = true;
        }
    }
    uint64_t fine = 0;
    for (uint32_t block = 0; block < escalation->block_count; block++)
        fine += escalation->fine[block];
    return (double)fine / MAX(escalation->block_count, 1);
}

uint64_t fpv_escalation_count(const FpvEscalation *escalation, bool fine)
{
    return escalation->totals.counts[fine];
}

bool fpv_dependencies_begin(FpvBlockDependencies *dependencies, uint64_t block)
{
    const FpvEscalation *escalation = dependencies->escalation;
    const uint32_t number = dependencies->block =
        (uint32_t)MIN(escalation->before.first_block + block, escalation->block_count - 1);
    dependencies->is_recording = escalation->is_recording;
    for (unsigned index = 0; index < FPV_KNOWN_WRITERS; index++)
        dependencies->known[index] = number;
    dependencies->first_edge = dependencies->edges->len;
    dependencies->stored_open = false;
    const bool fine = escalation->all_fine || (number < escalation->capacity && escalation->fine[number]);
    dependencies->counts[fine]++;
    return fine;
}

/* Repeats that this misses go when the block ends. */
void fpv_dependencies_add_edge(FpvBlockDependencies *dependencies, uint32_t writer)
{
    const uint64_t edge = (uint64_t)dependencies->block << 32 | writer;
    const unsigned count = dependencies->edges->len,
                   recent = MIN(count - dependencies->first_edge, (unsigned)RECENT_EDGES);
    if (!dependencies->is_recording || writer == dependencies->block)
        return;
    for (unsigned index = count; index-- > count - recent;) {
        if (g_array_index(dependencies->edges, uint64_t, index) == edge)
            return;
    }
    g_array_append_val(dependencies->edges, edge);
}

static void hand_over(FpvBlockDependencies *dependencies)
{
    FpvEscalation *escalation = dependencies->escalation;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&escalation->lock);
    escalation->totals.overflowed |=
        (size_t)escalation->edges->len + dependencies->edges->len > escalation->max_edges;
    if (!escalation->totals.overflowed)
        g_array_append_vals(escalation->edges, dependencies->edges->data, dependencies->edges->len);
    g_array_set_size(dependencies->edges, 0);
}

void fpv_dependencies_end(FpvBlockDependencies *dependencies)
{
    enum { BATCH_EDGES = 4096 };
    if (dependencies->stored_open)
        fpv_escalation_blame(dependencies->escalation, dependencies->block);
    const unsigned count = dependencies->edges->len - dependencies->first_edge;
    if (count > RECENT_EDGES) {
        uint64_t *edges = &g_array_index(dependencies->edges, uint64_t, dependencies->first_edge);
        qsort(edges, count, sizeof *edges, compare_edges);
        unsigned kept = 1;
        for (unsigned index = 1; index < count; index++) {
            if (edges[index] != edges[kept - 1])
                edges[kept++] = edges[index];
        }
        g_array_set_size(dependencies->edges, dependencies->first_edge + kept);
    }
    if (dependencies->edges->len >= BATCH_EDGES)
        hand_over(dependencies);
}

void fpv_dependencies_clear(FpvBlockDependencies *dependencies)
{
    hand_over(dependencies);
    g_array_unref(dependencies->edges);
    for (unsigned fine = 0; fine < 2; fine++)
        __atomic_fetch_add(&dependencies->escalation->totals.counts[fine], dependencies->counts[fine],
                           __ATOMIC_RELAXED);
}
