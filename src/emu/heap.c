#include "emu/heap.h"

#include "emu/journal.h"
#include "emu/undo.h"

enum {
    ALIGN_BYTES = 16,
    LEAST_CHARGE_BYTES = 96, /* a Hopper's heap holds 90,670 of the smallest */
    LEAST_GAP_BYTES = 64,
    /* A GPU rounds sizes up, by as much as 2.2 times among those measured. */
    SAFE_DEMAND_BYTES = FPV_HEAP_BYTES / 3,
};

typedef struct {
    GTree
        *allotments; /* FpvAllotment as keys, by offset: the live, and the freed until their room is taken */
    size_t next_bytes; /* where the search for room goes on */
    size_t held_bytes; /* as charged */
} State;

struct FpvHeap {
    FpvRegion *region;
    State now, before; /* the second has a tree only once this attempt has changed something */
    /* Threads take turns here, but on a GPU each may hold its most at one time. */
    size_t demand_bytes;
    GHashTable *returned; /* a thread's number in the grid -> what it has freed and not taken again */
};

bool fpv_uses_heap(const FpvInstruction *instruction)
{
    return instruction->opcode == FPV_OP_MALLOC || instruction->opcode == FPV_OP_FREE;
}

static int by_offset(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
    const FpvAllotment *a = left, *b = right;
    return (a->offset_bytes > b->offset_bytes) - (a->offset_bytes < b->offset_bytes);
}

static GTree *allotments_new(void)
{
    return g_tree_new_full(by_offset, NULL, g_free, NULL);
}

FpvHeap *fpv_heap_new(FpvRegion *region)
{
    const FpvHeap heap = { region, .now.allotments = allotments_new(),
                           .returned = g_hash_table_new(NULL, NULL) };
    return g_memdup2(&heap, sizeof heap);
}

void fpv_heap_free(FpvHeap *heap)
{
    g_tree_unref(heap->now.allotments);
    g_hash_table_unref(heap->returned);
    g_free(heap);
}

void fpv_heap_end_attempt(FpvHeap *heap, bool is_undone)
{
    if (!heap->before.allotments)
        return;
    g_tree_unref(is_undone ? heap->now.allotments : heap->before.allotments);
    heap->now = is_undone ? heap->before : heap->now;
    heap->before.allotments = NULL;
    heap->demand_bytes = heap->now.held_bytes;
    g_hash_table_remove_all(heap->returned);
}

static gboolean copy_allotment(void *allotment, G_GNUC_UNUSED void *value, void *tree)
{
    g_tree_insert(tree, g_memdup2(allotment, sizeof(FpvAllotment)), NULL);
    return FALSE;
}

static void will_change(FpvHeap *heap)
{
    if (heap->before.allotments)
        return;
    heap->before = heap->now;
    heap->before.allotments = allotments_new();
    g_tree_foreach(heap->now.allotments, copy_allotment, heap->before.allotments);
}

static FpvAllotment *allotment_at(GTreeNode *node)
{
    return node ? g_tree_node_key(node) : NULL;
}

/* The last that starts at or before a byte, and the first that starts after it. Either may be NULL. */
static void find_around(FpvAllotment *around[2], const FpvHeap *heap, size_t offset_bytes)
{
    GTree *tree = heap->now.allotments;
    GTreeNode *after = g_tree_upper_bound(tree, &(FpvAllotment){ .offset_bytes = offset_bytes });
    around[0] = allotment_at(after ? g_tree_node_previous(after) : g_tree_node_last(tree));
    around[1] = allotment_at(after);
}

static size_t end_of(const FpvAllotment *allotment)
{
    return allotment->offset_bytes + allotment->size_bytes;
}

const FpvAllotment *fpv_heap_nearest(const FpvHeap *heap, size_t offset_bytes)
{
    FpvAllotment *around[2];
    find_around(around, heap, offset_bytes);
    if (!around[0] || !around[1])
        return around[0] ? around[0] : around[1];
    return 2 * offset_bytes <= end_of(around[0]) + around[1]->offset_bytes ? around[0] : around[1];
}

/* The first offset from `start` on with room and gaps on both sides, or 0. It drops freed ones on its way. */
static size_t clear_room(FpvHeap *heap, size_t start, size_t size_bytes, size_t align_bytes)
{
    const size_t gap_bytes = MAX(size_bytes / 2, LEAST_GAP_BYTES);
    for (;;) {
        const size_t offset = fpv_align_up(start + gap_bytes, align_bytes),
                     end = offset + size_bytes + gap_bytes;
        if (end > FPV_HEAP_REGION_BYTES)
            return 0;
        FpvAllotment *around[2];
        find_around(around, heap, start);
        const FpvAllotment *obstacle = around[0] && end_of(around[0]) > start ? around[0] : around[1];
        if (!obstacle || obstacle->offset_bytes >= end) {
            heap->now.next_bytes = end;
            return offset;
        }
        if (obstacle->is_live)
            start = end_of(obstacle);
        else
            g_tree_remove(heap->now.allotments, obstacle);
    }
}

static size_t charge_for(size_t size_bytes)
{
    return MAX(fpv_align_up(size_bytes + 1, ALIGN_BYTES), LEAST_CHARGE_BYTES);
}

/* Changes what a thread holds. */
static void count_demand(FpvHeap *heap, const FpvWarp *warp, unsigned lane, ptrdiff_t change_bytes)
{
    const FpvBlock *block = warp->block;
    void *thread =
        GSIZE_TO_POINTER(block->number * block->machine->block_threads + warp->index * FPV_WARP_SIZE + lane);
    const ptrdiff_t returned =
        (ptrdiff_t)GPOINTER_TO_SIZE(g_hash_table_lookup(heap->returned, thread)) - change_bytes;
    heap->demand_bytes += (size_t)MAX(-returned, 0);
    heap->now.held_bytes += (size_t)change_bytes;
    g_hash_table_insert(heap->returned, thread, GSIZE_TO_POINTER((size_t)MAX(returned, 0)));
}

static void doubt_room(FpvWarp *warp, const FpvStep *step)
{
    fpv_warp_doubt(warp, step, FPV_TOPIC_OTHER, "which calls find room in a GPU's heap is not known");
    fpv_warp_warn(warp, step, FPV_TOPIC_OTHER,
                  "the threads of a GPU may together run out of its heap of 8 MiB, and then get NULL");
}

static uint64_t allot(FpvWarp *warp, const FpvStep *step, unsigned lane)
{
    FpvHeap *heap = warp->block->machine->heap;
    const uint64_t size_bytes = fpv_source(warp, step, 0, lane),
                   asked_align = fpv_source(warp, step, 1, lane);
    if (size_bytes >= FPV_HEAP_BYTES || asked_align >= FPV_HEAP_BYTES)
        return 0;
    will_change(heap);
    const size_t charge = charge_for(size_bytes),
                 align_bytes = fpv_align_up(MAX(asked_align, 1), ALIGN_BYTES);
    size_t offset = 0;
    if (heap->now.held_bytes + charge <= FPV_HEAP_BYTES &&
        !(offset = clear_room(heap, heap->now.next_bytes, size_bytes, align_bytes)))
        offset = clear_room(heap, 0, size_bytes, align_bytes);
    count_demand(heap, warp, lane, offset ? (ptrdiff_t)charge : 0);
    if (!offset || heap->demand_bytes > SAFE_DEMAND_BYTES)
        doubt_room(warp, step);
    if (!offset)
        return 0;
    const FpvAllotment made = { offset, size_bytes, fpv_warp_place(warp, step, lane), .is_live = true };
    g_tree_insert(heap->now.allotments, g_memdup2(&made, sizeof made), NULL);
    if (size_bytes)
        fpv_will_change(warp->block, heap->region, offset, size_bytes);
    FPV_TELL_TOOLS(warp->block->machine, heap_changed, warp, step, lane, offset, size_bytes);
    return heap->region->address + offset;
}

void fpv_run_malloc(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FPV_EACH_LANE(lane, active)
        fpv_set_destination(warp, step, 0, lane, allot(warp, step, lane));
}

static void release(FpvWarp *warp, const FpvStep *step, unsigned lane, uint64_t address)
{
    FpvHeap *heap = warp->block->machine->heap;
    FpvAllotment *around[2];
    find_around(around, heap, address - heap->region->address);
    FpvAllotment *allotment = around[0];
    if (!allotment || heap->region->address + allotment->offset_bytes != address) {
        fpv_warp_fail(warp, step, lane, FPV_ERROR_DEVICE,
                      "free is given an address that malloc did not return");
    } else if (!allotment->is_live) {
        fpv_warp_fail(warp, step, lane, FPV_ERROR_DEVICE,
                      "a double free: what malloc gave at line %d was freed at line %d", allotment->made.line,
                      allotment->freed.line);
    } else {
        will_change(heap);
        FPV_TELL_TOOLS(warp->block->machine, heap_changed, warp, step, lane, allotment->offset_bytes,
                       allotment->size_bytes);
        allotment->is_live = false;
        allotment->freed = fpv_warp_place(warp, step, lane);
        count_demand(heap, warp, lane, -(ptrdiff_t)charge_for(allotment->size_bytes));
    }
}

void fpv_run_free(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FPV_EACH_LANE(lane, active)
        if (fpv_source(warp, step, 0, lane))
            release(warp, step, lane, fpv_source(warp, step, 0, lane));
}

static gboolean warn_if_live(void *key, G_GNUC_UNUSED void *value, void *outcome)
{
    const FpvAllotment *allotment = key;
    if (allotment->is_live)
        fpv_remarks_add(((FpvOutcome *)outcome)->warnings, allotment->made,
                        "what malloc gives here is not all freed", FPV_TOPIC_LEAK);
    return FALSE;
}

void fpv_heap_report(const FpvHeap *heap, FpvOutcome *outcome)
{
    g_tree_foreach(heap->now.allotments, warn_if_live, outcome);
}
