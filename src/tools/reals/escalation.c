#include "tools/reals/escalation.h"

#include <stdlib.h>
#include <string.h>

/* Later blocks share the last number, and so escalate together. */
enum { MAX_BLOCKS = 1 << 28, RECENT_EDGES = 16 };

struct FpvEscalation {
    uint32_t block_count;
    uint8_t *fine, *blamed; /* by block */
    bool all_fine, overflowed;
    GMutex lock;
    GArray *edges; /* uint64_t: reader << 32 | writer */
    size_t max_edges;
    uint64_t counts[2];
};

FpvEscalation *fpv_escalation_new(uint64_t block_count, size_t max_edges)
{
    FpvEscalation *escalation = g_new0(FpvEscalation, 1);
    escalation->block_count = (uint32_t)CLAMP(block_count, 1, MAX_BLOCKS);
    escalation->fine = g_malloc0(escalation->block_count);
    escalation->edges = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    escalation->max_edges = MIN(max_edges, (size_t)MAX_BLOCKS);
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

void fpv_escalation_begin(FpvEscalation *escalation)
{
    g_free(escalation->blamed);
    escalation->blamed = g_malloc0(escalation->block_count);
    g_array_set_size(escalation->edges, 0);
    escalation->overflowed = false;
    memset(escalation->counts, 0, sizeof escalation->counts);
}

void fpv_escalation_blame(FpvEscalation *escalation, uint32_t block)
{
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

void fpv_escalation_widen(FpvEscalation *escalation)
{
    escalation->all_fine |= escalation->overflowed;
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
}

void fpv_escalation_take_all(FpvEscalation *escalation)
{
    escalation->all_fine = true;
}

uint64_t fpv_escalation_count(const FpvEscalation *escalation, bool fine)
{
    return escalation->counts[fine];
}

void fpv_trace_init(FpvBlockTrace *trace)
{
    *trace = (FpvBlockTrace){ .edges = g_array_new(FALSE, FALSE, sizeof(uint64_t)) };
}

bool fpv_trace_begin(FpvBlockTrace *trace, const FpvEscalation *escalation, uint64_t block)
{
    trace->latest_read = trace->block = (uint32_t)MIN(block, escalation->block_count - 1);
    trace->first_edge = trace->edges->len;
    trace->stored_open = false;
    const bool fine = escalation->all_fine || escalation->fine[trace->block];
    trace->counts[fine]++;
    return fine;
}

/* A block's reads mostly go round among a few writers. Repeats that this misses go when the block ends. */
void fpv_trace_add_edge(FpvBlockTrace *trace, uint32_t writer)
{
    const uint64_t edge = (uint64_t)trace->block << 32 | writer;
    const unsigned count = trace->edges->len, recent = MIN(count - trace->first_edge, (unsigned)RECENT_EDGES);
    trace->latest_read = writer;
    for (unsigned index = count; index-- > count - recent;) {
        if (g_array_index(trace->edges, uint64_t, index) == edge)
            return;
    }
    g_array_append_val(trace->edges, edge);
}

static void hand_over(FpvBlockTrace *trace, FpvEscalation *escalation)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&escalation->lock);
    escalation->overflowed |= (size_t)escalation->edges->len + trace->edges->len > escalation->max_edges;
    if (!escalation->overflowed)
        g_array_append_vals(escalation->edges, trace->edges->data, trace->edges->len);
    g_array_set_size(trace->edges, 0);
}

void fpv_trace_end(FpvBlockTrace *trace, FpvEscalation *escalation)
{
    enum { BATCH_EDGES = 4096 };
    if (trace->stored_open)
        fpv_escalation_blame(escalation, trace->block);
    const unsigned count = trace->edges->len - trace->first_edge;
    if (count > RECENT_EDGES) {
        uint64_t *edges = &g_array_index(trace->edges, uint64_t, trace->first_edge);
        qsort(edges, count, sizeof *edges, compare_edges);
        unsigned kept = 1;
        for (unsigned index = 1; index < count; index++) {
            if (edges[index] != edges[kept - 1])
                edges[kept++] = edges[index];
        }
        g_array_set_size(trace->edges, trace->first_edge + kept);
    }
    if (trace->edges->len >= BATCH_EDGES)
        hand_over(trace, escalation);
}

void fpv_trace_clear(FpvBlockTrace *trace, FpvEscalation *escalation)
{
    hand_over(trace, escalation);
    g_array_unref(trace->edges);
    for (unsigned fine = 0; fine < 2; fine++)
        __atomic_fetch_add(&escalation->counts[fine], trace->counts[fine], __ATOMIC_RELAXED);
}
