/* The emulated machine, as handlers and tools see it.
 *
 * A program is bound once to steps. A step's handler runs one instruction for the active lanes of a warp
 * and leaves the other lanes alone. A block belongs to one worker thread from start to end. Blocks run in
 * parallel unless the program has atomics, volatile or acquiring accesses outside shared memory.
 *
 * Before binding, asynchronous copies and the matrix loads, stores and moves are lowered to plain ld, st,
 * shfl, pack and unpack, so a tool meets only FPV_OP_MMA among them. */
#pragma once

#include "base/error.h"
#include "base/lanes.h"
#include "emu/emu.h"

/* Every operand, constants and special registers too, is a slot: a byte offset into a warp's registers.
 * A predicate is one FpvLanes. 8, 16 and 32 bits are uint32_t[32], zero-extended, and 64 bits are
 * uint64_t[32], both aligned to 64 bytes. A missing destination is a slot that nobody reads. */
typedef uint32_t FpvSlot;

typedef struct FpvWarp FpvWarp;
typedef struct FpvBlock FpvBlock;
typedef struct FpvStep FpvStep;
typedef struct FpvAccess FpvAccess;
typedef struct FpvUndoLog FpvUndoLog;

typedef void (*FpvHandler)(FpvWarp *warp, const FpvStep *step, FpvLanes active); /* `active` is never 0 */
typedef void (*FpvAccessHook)(FpvWarp *warp, const FpvStep *step, FpvAccess *access);
typedef void (*FpvMover)(FpvWarp *warp, const FpvStep *step, const FpvAccess *access);

/* What the scheduler does about a step, once its handler has run. */
typedef enum {
    FPV_FLOW_NEXT,
    FPV_FLOW_DOUBTED, /* as FPV_FLOW_NEXT, but notes the instruction's doubt. Set after `bind`. */
    FPV_FLOW_POLL,    /* may read what another thread is about to write, so a loop around it may be a wait */
    FPV_FLOW_GATHER,  /* waits for the member lanes first, then runs the handler on them all */
    FPV_FLOW_BRANCH,
    FPV_FLOW_CALL,
    FPV_FLOW_RETURN,
    FPV_FLOW_EXIT,
    FPV_FLOW_TRAP,
    FPV_FLOW_BARRIER,
    FPV_FLOW_WAIT,   /* runs the handler once other warps have come far enough: see waits.c */
    FPV_FLOW_ENLIST, /* the whole warp runs the steps up to FPV_OP_DISMISS, for each lane in turn */
} FpvFlow;

enum { FPV_STEP_INDEX_BITS = 19 };

struct FpvStep {
    FpvHandler run; /* NULL for a step that only steers, and for FPV_OP_LIBRARY until a tool binds it */
    FpvSlot guard;  /* active = path's lanes & (predicate at `guard` ^ guard_flip) */
    FpvLanes guard_flip;
    FpvSlot d, a, b, c;    /* the first destination and the first three sources, again */
    uint8_t flow;          /* FpvFlow */
    uint8_t access_bytes;  /* ld, st, atom: the size of the whole vector */
    uint32_t index;        /* in FpvCode.steps */
    const FpvStep *target; /* bra, call */
    const FpvInstruction *instruction;
    const FpvSlot *destinations, *sources;
    const void *detail; /* the handler's own */

    /* The tool that takes steps sets these three, and may replace `run` by a handler that calls the old one
     * or not. */
    void *extra;
    /* ld and st: called for each group of lanes once its bits have moved. */
    FpvMover moved;
    /* Steps that steer: called with the path's lanes before the guard is read, even if none will pass. */
    void (*steering)(FpvWarp *warp, const FpvStep *step, FpvLanes lanes);
};

/* A bound program. It lasts as long as the machine, and once the tools have bound it, only a script's
 * recorder changes it. */
typedef struct {
    FpvProgram *program; /* the lowered copy that steps point into */
    FpvStep *steps;      /* one for each instruction but labels, function after function */
    unsigned step_count;
    const FpvStep *entry;
    FpvSlot *register_slots;                  /* by register number */
    FpvSlot special_slots[FPV_SPECIAL_COUNT]; /* 0 where unused */
    /* Slots below fixed_bytes are constants and special registers. The rest start as zeros in each warp. */
    size_t fixed_bytes, register_bytes;
    uint8_t *constants;   /* fixed_bytes long */
    bool blocks_interact; /* so they run one at a time */
    bool blocks_poll;     /* and learn of each other */
    void (*resolve)(FpvAccess *access, FpvWarp *warp, const FpvStep *step, FpvLanes *left); /* access.h */
    GPtrArray *owned;      /* freed with it, by g_free; tools may add to it */
    double block_us;       /* the scheduler's own: how long a block took lately */
    unsigned realignments; /* that had been made when it was bound */
    void *tool[FPV_MAX_TOOLS];
} FpvCode;

/* A buffer, a variable, the parameters, or the local memory of a warp's threads, lane after lane. */
typedef struct {
    uint8_t *data;
    size_t size_bytes;
    uint64_t address; /* of its first byte, in its own space; not of local memory */
    FpvSpace space;
    const char *name;
    int allocation;  /* or -1 */
    uint32_t number; /* outside a block: where it is among the machine's */
    void *tool[FPV_MAX_TOOLS];
    bool is_unset; /* a shared variable with no initialiser */

    /* Outside a block only. */
    FpvArray *array; /* that holds `data` */
    bool written;    /* by a kernel or a copy */
    bool host_wrote;
    bool starts_blank;
    uint32_t attempt, *page_attempts; /* that last changed it: see undo.h. NULL where nothing is undone. */
} FpvRegion;

typedef enum { FPV_SCRIPTING_NONE, FPV_SCRIPTING_RECORDS, FPV_SCRIPTING_PLAYS } FpvScripting;

typedef struct {
    FpvDevice device;
    FpvEmuOptions options;
    FpvTool *tools; /* those of the options, with no gaps */
    unsigned tool_count;
    const FpvProgram **programs;
    GPtrArray **codes;   /* by kernel: FpvCode, the latest last */
    FpvRegion **regions; /* by region number, or NULL */
    size_t region_count;
    FpvRegion **lots[FPV_PLACED_REGIONS]; /* the placed regions again, by address; any may be NULL */
    GHashTable *views;                    /* a handle -> FpvView */
    GPtrArray *variables;                 /* FpvRegion */
    uint64_t element_count;               /* of the live allocations */
    GHashTable *piece_bytes;              /* by PTX line, for the accesses that are split: see realign.h */
    unsigned realignments;                /* how often that has changed */
    bool is_closing;

    /* The launch at hand. */
    uint64_t launch_number;
    unsigned kernel;
    FpvCode *code;
    unsigned grid[3], block[3], block_threads;
    uint64_t block_count;
    unsigned cluster[3], cluster_blocks; /* 1 where there are no clusters */
    bool has_clusters, is_plain_launch;
    size_t dynamic_shared_bytes;
    bool one_block_at_a_time; /* a tool may set it as an attempt begins */
    bool has_failed;          /* once the attempt has ended */
    int retries;              /* atomic: the attempt is to be undone */
    FpvScripting scripting;
    struct FpvScript *script;
    bool refuses_script; /* atomic */

    struct FpvScripts *scripts; /* see script.h */
    struct FpvJournal *journal; /* see journal.h */
    struct FpvHeap *heap;       /* see heap.h; NULL if no kernel uses it */
    struct FpvUndo *undo;       /* see undo.h; NULL if no launch is retried */
} FpvMachine;

/* The warp instructions that it has run since it started. */
uint64_t fpv_block_instructions(const FpvBlock *block);

/* The region of a number, or NULL if there is none. */
static inline FpvRegion *fpv_machine_region(const FpvMachine *machine, uint64_t number)
{
    return number < machine->region_count ? machine->regions[number] : NULL;
}

enum { FPV_LOTS_PER_REGION = 1 << (FPV_REGION_SHIFT - FPV_LOT_SHIFT) };

/* The region outside the blocks that a generic address is in or near, or NULL. */
static inline FpvRegion *fpv_machine_region_near(const FpvMachine *machine, uint64_t address)
{
    if (!fpv_is_placed(address))
        return fpv_machine_region(machine, address >> FPV_REGION_SHIFT);
    FpvRegion *const *lots = machine->lots[(address >> FPV_REGION_SHIFT) - FPV_REGION_FIRST_PLACED];
    return lots ? lots[(address >> FPV_LOT_SHIFT) % FPV_LOTS_PER_REGION] : NULL;
}

/* The region of a live allocation. */
FpvRegion *fpv_machine_allocation(const FpvMachine *machine, unsigned allocation);

/* NULL for a region that is no allocation. */
static inline const FpvBuffer *fpv_region_buffer(const FpvMachine *machine, const FpvRegion *region)
{
    return region->allocation < 0 ? NULL : fpv_device_buffer(&machine->device, (unsigned)region->allocation);
}

/* A worker reuses this for block after block of one launch. */
struct FpvBlock {
    FpvMachine *machine;
    const FpvCode *code;
    uint64_t number; /* x + grid.x * (y + grid.y * z) */
    unsigned coordinates[3];
    FpvBlock **cluster; /* its blocks by rank, which begin and end together on one worker; then NULL */
    unsigned rank;
    FpvWarp *warps;
    unsigned warp_count;
    FpvRegion *shared; /* by shared slot; zeroed when a block starts */
    unsigned shared_count;
    GError *error; /* a handler sets it through fpv_warp_fail, and the run stops soon after */
    FpvAccessHook access_hooks[FPV_MAX_TOOLS + 1]; /* the tools', and then NULL */
    FpvUndoLog *undo_log;                          /* the worker's */
    void *tool[FPV_MAX_TOOLS];
    struct FpvBlockControl *control;
    ptrdiff_t stride_bytes; /* a guess at how much further on in memory the next block works; 0 for none */
};

#define FPV_EACH_IN_CLUSTER(member, block)                                                                   \
    for (FpvBlock **member##_at = (block)->cluster, *member; (member = *member##_at); member##_at++)

struct FpvWarp {
    uint8_t *registers;
    FpvBlock *block;
    unsigned index;  /* its first thread is FPV_WARP_SIZE * index */
    FpvLanes alive;  /* lanes that exist and have not exited */
    FpvLanes served; /* lanes with one copy to make, for which all 32 are enlisted; or 0 */
    /* While a handler runs for lanes that have met from different steps, the step of each; else NULL. */
    const FpvStep *const *meeting;
    FpvRegion local;
    void *extra; /* of the tool that takes steps */
    struct FpvWarpControl *control;
};

/* The thread whose work a lane is doing. Of several it is the last, since a wait by the first alone is a
 * fault. */
static inline unsigned fpv_acting_lane(const FpvWarp *warp, unsigned lane)
{
    return warp->served ? FPV_WARP_SIZE - 1 - (unsigned)__builtin_clz(warp->served) : lane;
}

static inline size_t fpv_slot_bytes(unsigned bits)
{
    return bits == 1 ? sizeof(FpvLanes) : FPV_WARP_SIZE * (bits == 64 ? sizeof(uint64_t) : sizeof(uint32_t));
}

static inline FpvLanes *fpv_predicate(const FpvWarp *warp, FpvSlot slot)
{
    return (FpvLanes *)(warp->registers + slot);
}

static inline uint32_t *fpv_words(const FpvWarp *warp, FpvSlot slot)
{
    return __builtin_assume_aligned(warp->registers + slot, 64);
}

static inline uint64_t *fpv_long_words(const FpvWarp *warp, FpvSlot slot)
{
    return __builtin_assume_aligned(warp->registers + slot, 64);
}

/* The lanes in which a predicate source holds, with its `!` applied. */
static inline FpvLanes fpv_source_predicate(const FpvWarp *warp, const FpvStep *step, unsigned source)
{
    const FpvLanes lanes = *fpv_predicate(warp, step->sources[source]);
    return step->instruction->sources[source].negated ? ~lanes : lanes;
}

static inline void fpv_write_predicate(const FpvWarp *warp, FpvSlot slot, FpvLanes value, FpvLanes active)
{
    FpvLanes *predicate = fpv_predicate(warp, slot);
    *predicate = (*predicate & ~active) | (value & active);
}

/* One lane of any operand, zero-extended. */
static inline uint64_t fpv_source(const FpvWarp *warp, const FpvStep *step, unsigned source, unsigned lane)
{
    const unsigned bits = step->instruction->sources[source].bits;
    if (bits == 1)
        return fpv_source_predicate(warp, step, source) >> lane & 1;
    return bits == 64 ? fpv_long_words(warp, step->sources[source])[lane]
                      : fpv_words(warp, step->sources[source])[lane];
}

/* Keeps as many low bits of `value` as the destination has. */
static inline void fpv_set_destination(const FpvWarp *warp, const FpvStep *step, unsigned destination,
                                       unsigned lane, uint64_t value)
{
    const unsigned bits = step->instruction->destinations[destination].bits;
    const FpvSlot slot = step->destinations[destination];
    if (bits == 1)
        fpv_write_predicate(warp, slot, value & 1 ? FPV_EVERY_LANE : 0, fpv_lane_bit(lane));
    else if (bits == 64)
        fpv_long_words(warp, slot)[lane] = value;
    else
        fpv_words(warp, slot)[lane] = (uint32_t)(value & ((UINT64_C(1) << bits) - 1));
}

/* The user's line for a step: its own, or inside a header's function that of the nearest user's call. */
FpvPlace fpv_warp_place(const FpvWarp *warp, const FpvStep *step, unsigned lane);

/* Stops the run with "file:line: <message> (block ..., thread ...)". The first failure stands. */
void fpv_warp_fail(FpvWarp *warp, const FpvStep *step, unsigned lane, FpvErrorCode code, const char *format,
                   ...) G_GNUC_PRINTF(5, 6);
/* The same with FPV_ERROR_DEVICE, for a stop that is no plain trap. */
void fpv_warp_stop(FpvWarp *warp, const FpvStep *step, unsigned lane, FpvStopKind kind, const char *format,
                   ...) G_GNUC_PRINTF(5, 6);

/* Notes, once for each step, that the outputs may not be a GPU's bits. `why` is static or interned. */
void fpv_warp_doubt(FpvWarp *warp, const FpvStep *step, FpvTopic topic, const char *why);

/* The step whose operands a lane uses in an instruction across the warp. */
static inline const FpvStep *fpv_lane_step(const FpvWarp *warp, const FpvStep *step, unsigned lane)
{
    return warp->meeting ? warp->meeting[lane] : step;
}

/* Of the lanes that run such an instruction together, those to which PTX promises no result. Like the next,
 * it must be asked before the instruction overwrites its operands. */
FpvLanes fpv_stray_lanes(const FpvWarp *warp, const FpvStep *step, FpvLanes active);

/* The lane whose `a` a shfl gives to `lane`. */
unsigned fpv_shuffle_source(const FpvWarp *warp, const FpvStep *step, unsigned lane);

/* The coordinates of a block in its grid, or of a thread in its block. */
static inline void fpv_split_index(unsigned coordinates[3], uint64_t index, const unsigned size[3])
{
    coordinates[0] = (unsigned)(index % size[0]);
    coordinates[1] = (unsigned)(index / size[0] % size[1]);
    coordinates[2] = (unsigned)(index / size[0] / size[1]);
}
