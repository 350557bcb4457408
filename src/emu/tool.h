/* What the machine tells the tools in its list. It knows none of them, and each runs without the others.
 *
 * A tool keeps its state in `tool[slot]` of regions, code and blocks, and no two in a list have one slot. Any
 * number may watch, but only one may take over steps: see FpvStep. Every hook may be NULL. */
#pragma once

#include "emu/machine.h"

/* A scale of gravity. */
typedef enum {
    FPV_LANE_READS_IDLE = 0,
    FPV_LANE_GOES_ROUND =
        1, /* only in a reference program, since an optimiser merges early exits with the end */
    FPV_LANE_OUTSIDE_MASK = 2,
    FPV_LANE_WAITS_IN_VAIN = 3,
} FpvLaneTrouble;

typedef struct {
    FpvLaneTrouble trouble;
    const char *spelling;
    uint32_t mask;
    unsigned lane;   /* the one that takes no part */
    bool is_certain; /* a fault even if no result is used: a wait without end, or a __syncwarp */
} FpvLaneFault;

struct FpvTool {
    void *context;
    unsigned slot;    /* below FPV_MAX_TOOLS */
    bool takes_steps; /* its `bind` replaces handlers, or sets FpvStep.extra, `moved` or `steering` */
    bool may_retry;   /* so the machine keeps what it takes to undo a launch */

    /* Memory outside a block. Each region is dropped in the end, when the machine `is_closing`. */
    void (*add_region)(void *context, FpvMachine *machine, FpvRegion *region);
    void (*drop_region)(void *context, FpvMachine *machine, FpvRegion *region);
    void (*host_wrote)(void *context, FpvRegion *region, size_t offset, size_t size_bytes);
    void (*copied)(void *context, FpvRegion *to, size_t to_offset, const FpvRegion *from, size_t from_offset,
                   size_t size_bytes);

    /* Code is bound for the launch at hand, and serves later ones of its kernel while every tool says that it
     * suits them. `unbind` comes even if binding failed, perhaps before this tool's turn. */
    bool (*bind)(void *context, FpvMachine *machine, FpvCode *code, GError **error);
    bool (*suits)(void *context, const FpvMachine *machine, const FpvCode *code);
    void (*unbind)(void *context, FpvCode *code);

    /* Each attempt at a launch. These nest as listed, and those of blocks come from worker threads. */
    void (*begin_launch)(void *context, FpvMachine *machine);
    /* A cluster is asked for once, by one of its blocks. */
    bool (*wants_block)(void *context, const FpvMachine *machine, uint64_t number);
    void (*new_block)(void *context, FpvBlock *block);
    void (*begin_block)(void *context, FpvBlock *block);
    /* Before an attempt first changes a page of a region: the tool logs its own state for those bytes. */
    void (*save_page)(FpvUndoLog *log, const FpvRegion *region, size_t offset, size_t size_bytes);
    void (*end_block)(void *context, FpvBlock *block);
    void (*free_block)(void *context, FpvBlock *block);
    /* The last chance to call fpv_machine_retry, in the order of the list. */
    void (*review_launch)(void *context, FpvMachine *machine);
    /* If the machine `retries`, it has put back the pages, and the tool forgets the rest of the attempt. */
    void (*end_launch)(void *context, FpvMachine *machine);
    /* Whether a launch may go by a script, which writes these regions as far as is known: see script.h. A
     * tool that takes steps then meets only those that make stored values, and any other hears nothing of it.
     * Without this hook there are no scripts. */
    bool (*allows_script)(void *context, const FpvCode *code, const GPtrArray *written);
    /* No launch is expected, so memory that only speeds up the next may go. */
    void (*trim)(void *context, FpvMachine *machine);

    /* What threads do, told on their worker's thread. */

    /* Before the bits move. It may add to access->suspect. A plain read of a parameter is not told. */
    FpvAccessHook access;
    /* Whether it can do without `access` for a weak read of shared memory that is in bounds. */
    bool (*ignores_read)(const FpvBlock *block, const FpvRegion *region);
    /* Of a lane that a load left suspect: a bit for each byte that nothing has written, or 0 if the fault is
     * another. */
    uint32_t (*unset_bytes)(const FpvWarp *warp, const FpvStep *step, const FpvAccess *access, unsigned lane);
    /* `region` is the nearest, or NULL. */
    void (*out_of_bounds)(FpvWarp *warp, const FpvStep *step, unsigned lane, const FpvRegion *region,
                          int64_t offset);
    /* Fences, commits and waits of groups, the cluster's barrier and the start of a frame, which do nothing
     * to the bits. */
    FpvHandler ordering;
    /* Lanes of `access` have worked on one mbarrier, or passed a test of it. The last may have ended its
     * phase.
     */
    void (*mbarrier)(FpvWarp *warp, const FpvStep *step, const FpvAccess *access, bool ends_phase);
    /* A malloc has given these bytes of the heap, or a free is about to take them back. */
    void (*heap_changed)(FpvWarp *warp, const FpvStep *step, unsigned lane, size_t offset, size_t size_bytes);
    /* Lanes run a __syncwarp, a shuffle or a vote together. */
    FpvHandler exchange;
    void (*stray_lane)(FpvWarp *warp, const FpvStep *step, unsigned lane, FpvLaneFault how);
    /* Lanes reach a barrier that counts its threads. */
    void (*counted_arrival)(FpvWarp *warp, unsigned id, FpvLanes lanes);
    /* A barrier lets go of waited[w], the lanes of warp w that waited at it. */
    void (*barrier)(FpvBlock *block, unsigned id, const FpvLanes waited[]);
};

#define FPV_EACH_TOOL(tool, machine)                                                                         \
    for (const FpvTool *tool = (machine)->tools; tool < (machine)->tools + (machine)->tool_count; tool++)

/* Calls a hook of each tool that has it: with the tool's context first, or without. */
#define FPV_CALL_TOOLS(machine, hook, ...)                                                                   \
    FPV_EACH_TOOL(tool_, machine)                                                                            \
    (tool_->hook ? tool_->hook(tool_->context, __VA_ARGS__) : (void)0)
#define FPV_TELL_TOOLS(machine, hook, ...)                                                                   \
    FPV_EACH_TOOL(tool_, machine)                                                                            \
    (tool_->hook ? tool_->hook(__VA_ARGS__) : (void)0)

/* Stops the launch soon, undoes it, and runs it again, even if it fails meanwhile. The tool must have learnt
 * something by which the attempts come to an end. Thread-safe. */
void fpv_machine_retry(FpvMachine *machine);

/* Keeps this attempt from becoming a script, since a tool would have something to say of the next like it.
 * Thread-safe. */
static inline void fpv_machine_refuse_script(FpvMachine *machine)
{
    __atomic_store_n(&machine->refuses_script, true, __ATOMIC_RELAXED);
}

static inline bool fpv_tools_ignore_read(const FpvBlock *block, const FpvRegion *region)
{
    FPV_EACH_TOOL(tool, block->machine)
        if (tool->access && !(tool->ignores_read && tool->ignores_read(block, region)))
            return false;
    return true;
}

static inline uint32_t fpv_tools_unset_bytes(const FpvWarp *warp, const FpvStep *step,
                                             const FpvAccess *access, unsigned lane)
{
    uint32_t unset = 0;
    FPV_EACH_TOOL(tool, warp->block->machine)
        unset |= tool->unset_bytes ? tool->unset_bytes(warp, step, access, lane) : 0;
    return unset;
}
