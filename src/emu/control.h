/* The scheduler's private state, and its layers: a grid runs clusters of blocks, and a block runs warps. */
#pragma once

#include "emu/tool.h"

enum { FPV_MAX_WARPS = 32, FPV_BARRIER_COUNT = 16, FPV_GROUP_WARPS = 4 };

typedef enum {
    FPV_PATH_READY,
    FPV_PATH_YIELDED,   /* seems to wait for another thread; ready again when its warp next runs */
    FPV_PATH_GATHERING, /* at a step whose other member lanes have not come */
    FPV_PATH_AT_BARRIER,
    FPV_PATH_WAITING, /* at a step of FPV_FLOW_WAIT */
} FpvPathState;

/* Lanes of a warp that stand at the same step. */
typedef struct {
    const FpvStep *at;
    FpvLanes lanes;
    FpvPathState state;
    unsigned barrier;
} FpvPath;

struct FpvWarpControl {
    FpvPath paths[FPV_WARP_SIZE];
    unsigned path_count;
    FpvLanes running;  /* the lanes of the path that runs, or ran last */
    FpvLanes forsaken; /* while they run a step without members that could never have come */
    uint32_t depth[FPV_WARP_SIZE];
    GArray *calls;           /* uint32_t: the index of each open call's step, at depth * 32 + lane */
    uint64_t polls;          /* a hash of what has been polled in this pass round a loop, or 0 */
    uint64_t previous_polls; /* and in the last pass that polled */
    const FpvStep *paused_at;
    unsigned idle_turns;  /* for which the pause goes on */
    unsigned pauses_left; /* for FPV_SCHEDULE_INTERLEAVED. They run out, so that every path has its turn. */
    uint32_t product_groups; /* of wgmma, committed */
    /* Lanes that have arrived at the cluster's barrier, and those of an arrival that all have joined since.
     */
    FpvLanes cluster_arrived, cluster_released;
};

typedef struct {
    FpvLanes arrived[FPV_MAX_WARPS];
    const FpvStep *first;    /* the step of the first arrival, or NULL while there is none */
    unsigned expected_warps; /* 0: all of the block's */
    unsigned threads, ayes;
} FpvBarrierState;

struct FpvBlockControl {
    FpvBarrierState barriers[FPV_BARRIER_COUNT];
    int64_t budget;             /* warp instructions left */
    unsigned yields;            /* since the block was last resumed */
    unsigned yield_cost;        /* what each takes from the budget */
    unsigned waits;             /* how often the block was found waiting */
    unsigned runs_ahead_left;   /* out of turn, so that long waits stay cheap */
    bool has_paused;            /* a warp has, since the block was last resumed */
    uint8_t *doubted;           /* by step: whether this worker has told the journal */
    struct FpvSharing *sharing; /* of the launch, for the worker that began it; else NULL */
    GArray *cues, *patterns;    /* while a script is recorded: see cues.h */
    bool has_started;           /* some block has, in this memory */
    void *memory;               /* behind the registers, local and shared memory */

    /* Of the whole cluster, kept by its first block. */
    unsigned cluster_phase; /* how often its barrier has completed */
    bool has_polled;     /* anything but an mbarrier, since it was last resumed, so it may wait for another */
    unsigned vain_tests; /* of mbarriers, since anything happened that might make one pass */
};

/* Runs until no lane can go on. Returns whether any could. */
bool fpv_warp_run(FpvWarp *warp);
void fpv_warp_add_path(FpvWarp *warp, const FpvStep *at, FpvLanes lanes, FpvPathState state);

static inline unsigned fpv_warp_any_lane(const FpvWarp *warp)
{
    return (unsigned)__builtin_ctz(warp->control->running);
}

/* gather.c: instructions across a warp wait for the lanes that their masks name. */

/* Those of `lanes` whose mask is `mask`. */
FpvLanes fpv_lanes_with_mask(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes, FpvLanes mask);
/* Those of `present` whose living members are all present too, and with the same mask. */
FpvLanes fpv_gathered(const FpvWarp *warp, const FpvStep *step, FpvLanes present);
/* Runs lanes that wait for each other at different steps. Returns whether there were any. */
bool fpv_warp_meet(FpvWarp *warp);
/* For when nothing in the block can go on: runs some lanes without the members that they wait for. Returns
 * whether there were any. */
bool fpv_warp_forsake(FpvWarp *warp);

static inline FpvLanes fpv_member_mask(const FpvWarp *warp, const FpvStep *step, unsigned lane)
{
    step = fpv_lane_step(warp, step, lane);
    return fpv_words(warp, step->sources[step->instruction->source_count - 1])[lane];
}

/* Lanes reach a barrier step. It adds their path. */
void fpv_barrier_arrive(FpvWarp *warp, const FpvStep *step, FpvLanes lanes);
/* Releases the barriers that nobody is missing from. Returns whether there was one. */
bool fpv_barriers_release(FpvBlock *block);

static inline struct FpvBlockControl *fpv_cluster_control(const FpvBlock *block)
{
    return block->cluster[0]->control;
}

/* waits.c: whether lanes may run a step of FPV_FLOW_WAIT. */
bool fpv_wait_is_over(FpvWarp *warp, const FpvStep *step, FpvLanes lanes);

typedef enum { FPV_BLOCK_FINISHED, FPV_BLOCK_PAUSED, FPV_BLOCK_WAITING, FPV_BLOCK_STOPPED } FpvBlockStatus;

/* block.c. For the worker with that number. `cluster` ends with NULL, and must outlive the block. */
FpvBlock *fpv_block_new(FpvMachine *machine, unsigned worker, FpvBlock **cluster, unsigned rank,
                        GError **error);
void fpv_block_free(FpvBlock *block);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvBlock, fpv_block_free)
void fpv_block_start(FpvBlock *block, uint64_t number);

/* cluster.c. A cluster goes by its first block, and without clusters each block is one. */
FpvBlock *fpv_cluster_new(FpvMachine *machine, unsigned worker, GError **error);
void fpv_cluster_free(FpvBlock *first);
/* The number of the block with that rank, in the cluster that has the block `number`. */
uint64_t fpv_cluster_member(const FpvMachine *machine, uint64_t number, unsigned rank);
/* With the number of any of its blocks. */
void fpv_cluster_start(FpvBlock *first, uint64_t number);
/* FPV_BLOCK_WAITING: it polls memory that only another cluster can change. Resume it later, as after
 * FPV_BLOCK_PAUSED. The journal gets any error. */
FpvBlockStatus fpv_cluster_resume(FpvBlock *first);

/* Runs the machine's current launch. The journal says whether it was stopped. */
void fpv_grid_run(FpvMachine *machine);
/* Called now and then in a long block: brings in more threads, once that pays. */
void fpv_grid_consider_help(struct FpvSharing *sharing);

/* bind.c. Lowers and binds a copy of the program, and lets the tools rebind it. */
FpvCode *fpv_code_new(FpvMachine *machine, const FpvProgram *program, GError **error);
void fpv_code_free(const FpvMachine *machine, FpvCode *code);

/* launch.c: FpvDeviceClass.launch. */
bool fpv_machine_launch(FpvDevice *device, unsigned kernel, const FpvLaunch *launch, GError **error);

uint64_t fpv_instruction_budget(const FpvMachine *machine);

/* Where a cooperative launch keeps its grid-wide barrier. */
enum { FPV_REGION_GRID_WORKSPACE = 5 };
