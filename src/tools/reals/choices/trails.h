/* The paths of an exploration: see explore.c. */
#pragma once

#include "tools/reals/choices/worlds.h"

enum { FPV_MAX_SPOTS = 32 };

/* What is known of the lanes that may stand at a node. */
typedef struct {
    unsigned node;
    FpvLanes lanes, likely; /* the second came by the bits of their predicates */
    FpvAssumptions assumed[FPV_WARP_SIZE];
    FpvWorlds *contents[FPV_MAX_SPOTS];
    FpvLanes stored[FPV_MAX_SPOTS], certain[FPV_MAX_SPOTS]; /* on some path, and on all */
    FpvWorlds *registers[]; /* by place among the node's live webs; NULL unless the choice overwrites it */
} FpvTrail;

typedef enum { FPV_REGISTER_READ = 1, FPV_REGISTER_WRITTEN = 2 } FpvRegisterUse;

typedef struct {
    FpvWarp *warp; /* the stand-in's */
    FpvWorker *worker;
    const FpvAnalysis *analysis;
    unsigned join;
    uint8_t *uses;    /* FpvRegisterUse, by register */
    GPtrArray *paths; /* at different nodes */
    FpvSpot spots[FPV_MAX_SPOTS];
    unsigned spot_count, steps, forks;
    FpvLanes lanes; /* that have not been given up */
} FpvExplorer;

static inline const GPtrArray *fpv_live_at(const FpvExplorer *explorer, unsigned node)
{
    return explorer->analysis->live[node];
}

/* The one at a node, which is made if need be. */
FpvTrail *fpv_trail_at(FpvExplorer *explorer, unsigned node);
void fpv_trail_free(const FpvExplorer *explorer, FpvTrail *path);
/* What a spot holds on a path. */
FpvWorlds *fpv_trail_content(const FpvExplorer *explorer, const FpvTrail *path, unsigned spot,
                             FpvLanes lanes);
/* Sends lanes on, with the registers that `warp` has and the rest of their path so far. */
void fpv_trail_go(FpvExplorer *explorer, unsigned node, const FpvWarp *warp, const FpvTrail *from,
                  FpvLanes lanes, FpvLanes likely);
