/* What the exact run keeps for a machine, for a worker thread and for a warp. */
#pragma once

#include "tools/reals/bind.h"
#include "tools/reals/identity.h"
#include "tools/reals/observation.h"
#include "tools/reals/shadow.h"

/* See worlds.h. */
typedef struct FpvWorlds FpvWorlds;
typedef struct FpvWorldRoom FpvWorldRoom;
typedef struct FpvWorldTable FpvWorldTable;

struct FpvReals {
    FpvTool tool;
    FpvRealsOptions options;
    const FpvMachine *machine;
    size_t fine_words;
    FpvEscalation *escalation;
    FpvWorldTable *world_table;
    GPtrArray *codes; /* FpvExactCode */
    uint64_t serials;
    uint64_t work, kept_work; /* atomic; and as it was before this attempt */
    FpvMark poison;           /* atomic: what this attempt may have written to any global region */
    bool has_stray_marks;     /* atomic: as in fpv_reals_has_stray_marks */
    const void *observer;     /* of a tracer */
};

/* A lane is whole, mixed, undecided or plain. */
typedef struct {
    FpvLanes whole; /* one value of `type` fills it, and is in `row` */
    FpvLanes mixed; /* any other bytes that are not all alike, which are in `pieces` */
    FpvTaint taint;
    FpvLanes listed; /* of the undecided, those that are in `worlds` */
    FpvType type;
    FpvRow *row;
    FpvShadow *pieces;
    FpvWorlds *worlds;
} FpvShadowRegister;

enum { FPV_SCRATCH_ROWS = 16 };

typedef struct FpvBlends FpvBlends;

/* Of an FpvBlock. */
typedef struct {
    FpvReals *reals;
    const FpvBlock *block;
    FpvMode mode;
    FpvTier *tier, *tiers[2]; /* this block's, which is the fast or the fine one */
    const FpvRowKernels *kernels;
    FpvHistory history;
    FpvPool pool;
    FpvRow *scratch[FPV_SCRATCH_ROWS], *constant;
    FpvBlends *blends; /* NULL until there is one */
    GPtrArray *matrix_rows;
    FpvWorldRoom *room;
    size_t register_count;
    void (*observe)(void *observer, FpvObservation *observation); /* in lock step; may be NULL */
    void *observer;

    FpvBlockDependencies dependencies;
    FpvMark votes;        /* the worst that has gone into, or may be missing from, a barrier's reduction */
    bool has_open_choice; /* a thread of this block has guessed where more precision may decide */
    GHashTable *possible_bytes; /* by place: those that this block may have stored, and has not overwritten */
    uint32_t meetings;          /* barriers and exchanges so far */
    GHashTable *poisoned; /* a region, or NULL for all -> FpvMark: what this block may have left anywhere */
    bool may_meet_poison; /* or pending stores: since it has left some, or since blocks interact */
} FpvWorker;

/* FpvWarp.extra. */
typedef struct {
    FpvShadowRegister *registers;
    FpvWorker *worker;
    /* A lane is lost from a choice that could not be decided until its paths join. It follows its bits
     * meanwhile, and all that it does is undecided. */
    FpvTaint lost;
    const FpvChoice *lost_at[FPV_WARP_SIZE];
    GSList *previews; /* FpvPreview */
} FpvWarpShadow;

static inline FpvWorker *fpv_block_worker(const FpvBlock *block)
{
    return block->tool[FPV_SLOT_REALS];
}

/* NULL where no real value can be. */
static inline FpvShadow *fpv_region_shadow(const FpvRegion *region)
{
    return region->tool[FPV_SLOT_REALS];
}

static inline FpvWarpShadow *fpv_warp_shadow(const FpvWarp *warp)
{
    return warp->extra;
}

static inline FpvWorker *fpv_worker(const FpvWarp *warp)
{
    return fpv_warp_shadow(warp)->worker;
}

static inline FpvShadowRegister *fpv_source_shadow(const FpvWarp *warp, const FpvStep *step, unsigned source)
{
    return &fpv_warp_shadow(warp)->registers[fpv_exact_step(step)->sources[source]];
}

static inline FpvShadowRegister *fpv_destination_shadow(const FpvWarp *warp, const FpvStep *step,
                                                        unsigned destination)
{
    return &fpv_warp_shadow(warp)->registers[fpv_exact_step(step)->destinations[destination]];
}

static inline FpvLanes fpv_not_plain(const FpvShadowRegister *shadow)
{
    return shadow->whole | shadow->mixed | shadow->taint.undecided;
}

static inline FpvLanes fpv_listed(const FpvShadowRegister *shadow)
{
    return shadow->listed & shadow->taint.undecided;
}

/* The lanes in which some source is not plain. */
static inline FpvLanes fpv_shadowed_sources(const FpvWarp *warp, const FpvStep *step)
{
    FpvLanes lanes = 0;
    for (unsigned source = 0; source < step->instruction->source_count; source++)
        lanes |= fpv_not_plain(fpv_source_shadow(warp, step, source));
    return lanes;
}

/* Makes lanes undecided where `taint` says so, and otherwise plain. */
static inline void fpv_set_taint(FpvShadowRegister *shadow, FpvLanes lanes, FpvTaint taint)
{
    shadow->whole &= ~lanes;
    shadow->mixed &= ~lanes;
    shadow->listed &= ~lanes;
    shadow->taint = fpv_taint_union(fpv_taint_within(shadow->taint, ~lanes), fpv_taint_within(taint, lanes));
}

static inline void fpv_add_taint(FpvShadowRegister *shadow, FpvTaint taint)
{
    fpv_set_taint(shadow, taint.undecided, fpv_taint_union(taint, shadow->taint));
}

static inline void fpv_set_destination_taints(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes,
                                              FpvTaint taint)
{
    for (unsigned index = 0; index < step->instruction->destination_count; index++)
        fpv_set_taint(fpv_destination_shadow(warp, step, index), lanes, taint);
}

static inline void fpv_note(const FpvStep *step, FpvNote note)
{
    if (!(__atomic_load_n(&fpv_exact_step(step)->notes, __ATOMIC_RELAXED) & note))
        __atomic_fetch_or(&fpv_exact_step(step)->notes, note, __ATOMIC_RELAXED);
}

/* registers.c */

/* Makes the register's row ready to take values of `type` in these lanes, and keeps the other lanes. */
FpvRow *fpv_prepare_row(FpvWorker *worker, FpvShadowRegister *shadow, FpvType type, FpvLanes lanes);

static inline FpvRow *fpv_claim_row(FpvWorker *worker, FpvShadowRegister *shadow, FpvType type,
                                    FpvLanes lanes)
{
    return G_LIKELY(shadow->row && shadow->type == type) ? shadow->row
                                                         : fpv_prepare_row(worker, shadow, type, lanes);
}

/* Of the `lanes` that are being written, gives those in `whole` the values of a row. */
static inline void fpv_copy_whole(FpvWorker *worker, FpvShadowRegister *shadow, FpvType type, FpvLanes lanes,
                                  const FpvRow *from, FpvLanes whole)
{
    if (whole)
        fpv_row_copy(worker->tier, fpv_claim_row(worker, shadow, type, lanes), (FpvInput){ .row = from },
                     whole);
    shadow->whole |= whole;
}

/* A lane of a row, as a value from the pool. */
static inline const FpvReal *fpv_lane_value(FpvWorker *worker, const FpvRow *row, unsigned lane)
{
    FpvReal *value = fpv_pool_take(&worker->pool);
    fpv_row_get(worker->tier, value, row, lane);
    return value;
}

FpvBytes fpv_source_bytes(const FpvWarp *warp, const FpvStep *step, unsigned source, unsigned lane);
/* Sets the shadow, and not the bits. */
void fpv_set_destination_bytes(const FpvWarp *warp, const FpvStep *step, unsigned destination, unsigned lane,
                               const FpvBytes *bytes);
uint64_t fpv_destination_bits(const FpvWarp *warp, const FpvStep *step, unsigned destination, unsigned lane);
void fpv_copy_shadow(const FpvWarp *warp, const FpvStep *step, unsigned source, FpvLanes lanes);

/* What comes of taking these bytes for an integer: plain if their bits will do, and otherwise undecided. */
FpvMark fpv_use_as_integer(const FpvWorker *worker, const FpvStep *step, const FpvBytes *bytes,
                           unsigned offset, unsigned size);
/* The same for two operands, and for the lanes of a source. */
FpvMark fpv_use_both_as_integers(const FpvWorker *worker, const FpvStep *step, const FpvBytes in[2],
                                 unsigned offset, unsigned size);
FpvTaint fpv_integer_taint(const FpvWarp *warp, const FpvStep *step, unsigned source, FpvLanes lanes);

/* worker.c: the hooks of a block, whose context is the FpvReals. */
void fpv_worker_new(void *context, FpvBlock *block);
void fpv_worker_begin(void *context, FpvBlock *block);
void fpv_worker_end(void *context, FpvBlock *block);
void fpv_worker_free(void *context, FpvBlock *block);
void fpv_idle_worker_free(void *idle);
