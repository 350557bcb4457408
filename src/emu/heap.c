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
    uint64_t serial;
    size_t misplaced; /* the live ones that the plan has elsewhere, which are marked as planned */
} State;

struct FpvHeap {
    FpvRegion *region;
    State now, before; /* the second has a tree only once this attempt has changed something */
    /* Threads take turns here, but on a GPU each may hold its most at one time. */
    size_t demand_bytes;
    GHashTable *returned; /* a thread's number in the grid -> what it has freed and not taken again */
    GArray *plan;         /* FpvAllotment, in the order of by_request */
    unsigned *taken; /* at the first of each thread and size: how many of them this attempt has asked for */
    size_t plan_end_bytes;
    bool has_run_out;
    bool is_excerpt; /* of a longer run, which may yet free what it holds */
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

FpvHeap *fpv_heap_new(FpvRegion *region, GBytes *allotments)
{
    const FpvHeap heap = { region, .now.allotments = allotments_new(),
                           .returned = g_hash_table_new(NULL, NULL),
                           .plan = g_array_new(false, false, sizeof(FpvAllotment)) };
    FpvHeap *made = g_memdup2(&heap, sizeof heap);
    made->is_excerpt = allotments != NULL;
    if (allotments)
        fpv_heap_load(made, allotments);
    return made;
}

void fpv_heap_free(FpvHeap *heap)
{
    g_tree_unref(heap->now.allotments);
    g_hash_table_unref(heap->returned);
    g_array_unref(heap->plan);
    g_free(heap->taken);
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
    if (heap->taken)
        memset(heap->taken, 0, heap->plan->len * sizeof *heap->taken);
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

static size_t gap_for(size_t size_bytes)
{
    return MAX(size_bytes / 2, LEAST_GAP_BYTES);
}

size_t fpv_heap_room(size_t size_bytes)
{
    return size_bytes + 2 * gap_for(size_bytes) + ALIGN_BYTES;
}

/* The first offset from `start` on with room and gaps on both sides, or 0. It drops freed ones on its way. */
static size_t clear_room(FpvHeap *heap, size_t start, size_t size_bytes, size_t align_bytes)
{
    const size_t gap_bytes = gap_for(size_bytes);
    for (;;) {
        const size_t offset = fpv_align_up(start + gap_bytes, align_bytes),
                     end = offset + size_bytes + gap_bytes;
        if (end > heap->region->size_bytes)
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

static uint64_t thread_number(const FpvWarp *warp, unsigned lane)
{
    const FpvBlock *block = warp->block;
    return block->number * block->machine->block_threads + warp->index * FPV_WARP_SIZE + lane;
}

static int by_request(const void *left, const void *right)
{
    const FpvAllotment *a = left, *b = right;
    const uint64_t first[] = { a->thread, a->size_bytes, a->serial },
                   second[] = { b->thread, b->size_bytes, b->serial };
    for (size_t i = 0; i < G_N_ELEMENTS(first); i++)
        if (first[i] != second[i])
            return first[i] < second[i] ? -1 : 1;
    return 0;
}

/* Sets the offset of `made`, which is 0 if there is no room, and marks it if it is misplaced. */
static void place(FpvHeap *heap, FpvAllotment *made, size_t align_bytes)
{
    const FpvAllotment *plan = (const void *)heap->plan->data,
                       least = { .size_bytes = made->size_bytes, .thread = made->thread };
    unsigned first = 0;
    for (unsigned end = heap->plan->len; first < end;) {
        const unsigned middle = first + (end - first) / 2;
        if (by_request(&plan[middle], &least) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    const size_t next_bytes = heap->now.next_bytes, size_bytes = made->size_bytes;
    made->is_planned =
        first < heap->plan->len && plan[first].thread == made->thread && plan[first].size_bytes == size_bytes;
    const unsigned slot = made->is_planned ? first + heap->taken[first]++ : heap->plan->len;
    if (slot < heap->plan->len && plan[slot].thread == made->thread && plan[slot].size_bytes == size_bytes) {
        made->offset_bytes =
            clear_room(heap, plan[slot].offset_bytes - gap_for(size_bytes), size_bytes, align_bytes);
        made->is_planned = made->offset_bytes != plan[slot].offset_bytes || !plan[slot].is_live;
        heap->now.next_bytes = next_bytes;
    }
    const size_t starts[] = { next_bytes, heap->plan_end_bytes, 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(starts) && !made->offset_bytes; i++)
        made->offset_bytes = clear_room(heap, starts[i], size_bytes, align_bytes);
}

/* Changes what a thread holds. */
static void count_demand(FpvHeap *heap, const FpvWarp *warp, unsigned lane, ptrdiff_t change_bytes)
{
    void *thread = GSIZE_TO_POINTER(thread_number(warp, lane));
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
    heap->has_run_out |= size_bytes >= FPV_HEAP_BYTES;
    if (size_bytes >= FPV_HEAP_BYTES || asked_align >= FPV_HEAP_BYTES)
        return 0;
    will_change(heap);
    const size_t charge = charge_for(size_bytes),
                 align_bytes = fpv_align_up(MAX(asked_align, 1), ALIGN_BYTES);
    FpvAllotment made = { 0,
                          size_bytes,
                          fpv_warp_place(warp, step, lane),
                          .is_live = true,
                          .thread = thread_number(warp, lane),
                          .serial = heap->now.serial++ };
    const bool fits = heap->now.held_bytes + charge <= FPV_HEAP_BYTES;
    if (fits)
        place(heap, &made, align_bytes);
    const size_t offset = made.offset_bytes;
    if (fits && !offset && heap->region->size_bytes < FPV_HEAP_REGION_BYTES)
        fpv_warp_fail(warp, step, lane, FPV_ERROR_UNSUPPORTED,
                      "one build takes far more from malloc than another");
    heap->has_run_out |= !offset;
    count_demand(heap, warp, lane, offset ? (ptrdiff_t)charge : 0);
    if (!offset || heap->demand_bytes > SAFE_DEMAND_BYTES)
        doubt_room(warp, step);
    if (!offset)
        return 0;
    heap->now.misplaced += made.is_planned;
    g_tree_insert(heap->now.allotments, g_memdup2(&made, sizeof made), NULL);
    if (size_bytes)
        fpv_will_change(warp->block, heap->region, offset, size_bytes);
    FPV_TELL_TOOLS(warp->block->machine, heap_changed, warp, step, lane, offset, size_bytes);
    return heap->region->address + offset;
}

bool fpv_heap_has_run_out(const FpvHeap *heap)
{
    return heap->has_run_out;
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
        heap->now.misplaced -= allotment->is_planned;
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
    if (!heap->is_excerpt)
        g_tree_foreach(heap->now.allotments, warn_if_live, outcome);
}

static gboolean list_allotment(void *allotment, G_GNUC_UNUSED void *value, void *list)
{
    g_array_append_vals(list, allotment, 1);
    return FALSE;
}

GArray *fpv_heap_allotments(const FpvHeap *heap)
{
    GArray *list = g_array_new(false, false, sizeof(FpvAllotment));
    g_tree_foreach(heap->now.allotments, list_allotment, list);
    return list;
}

void fpv_heap_load(FpvHeap *heap, GBytes *allotments)
{
    size_t size_bytes;
    const FpvAllotment *given = g_bytes_get_data(allotments, &size_bytes);
    g_tree_unref(heap->now.allotments);
    g_array_set_size(heap->plan, 0);
    State *state = &heap->now;
    *state = (State){ .allotments = allotments_new() };
    for (size_t i = 0; i < size_bytes / sizeof *given; i++) {
        state->next_bytes = MAX(state->next_bytes, end_of(&given[i]) + gap_for(given[i].size_bytes));
        state->serial = MAX(state->serial, given[i].serial + 1);
        if (given[i].is_planned) {
            g_array_append_val(heap->plan, given[i]);
            continue;
        }
        state->held_bytes += given[i].is_live ? charge_for(given[i].size_bytes) : 0;
        g_tree_insert(state->allotments, g_memdup2(&given[i], sizeof *given), NULL);
    }
    g_array_sort(heap->plan, by_request);
    g_free(heap->taken);
    heap->taken = g_new0(unsigned, heap->plan->len);
    heap->plan_end_bytes = heap->plan->len ? state->next_bytes : 0;
    heap->demand_bytes = state->held_bytes;
}

bool fpv_heap_check_plan(const FpvHeap *heap, GError **error)
{
    return heap->now.misplaced == 0 || fpv_fail(error, FPV_ERROR_UNSUPPORTED,
                                                "the builds do not keep the same of what malloc gives them");
}
