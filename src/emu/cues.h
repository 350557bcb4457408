/* What a script holds: private to the scheduler. */
#pragma once

#include "emu/script.h"
#include "emu/slice.h"

/* One step that a warp ran, or one group of an access's lanes. */
typedef struct {
    uint32_t step : FPV_STEP_INDEX_BITS, warp : 5, place : 2;
    uint32_t lanes;         /* or, with a place, the index of its pattern */
    uint32_t region, start; /* the first is a number, or a shared slot */
} FpvCue;

enum { FPV_CUE_NO_PLACE, FPV_CUE_OUTSIDE, FPV_CUE_SHARED, FPV_CUE_LOCAL };

typedef struct {
    size_t pattern_count, cue_count;
    int64_t budget;            /* that the block had left */
    ptrdiff_t stride_bytes[2]; /* from its lowest store to that of the next block, and of the one before */
    /* Accesses whose lowest offset is 0, and whose region and start each cue sets anew. The cues follow. */
    FpvAccess patterns[];
} FpvBlockScript;

/* What a step does, while the recorder stands in for it or its script is played. */
typedef struct {
    FpvHandler run;
    FpvMover move, moved; /* the first is NULL where the step is simply run */
} FpvStepRole;

typedef enum { FPV_SCRIPT_SEEN, FPV_SCRIPT_READY, FPV_SCRIPT_REFUSED } FpvScriptState;

typedef struct FpvScript {
    FpvScriptState state;
    uint64_t first_launch;
    const FpvSlice *slice;
    FpvStepRole *roles; /* by step */
    FpvBlockScript **blocks;
    uint64_t block_count;
    GPtrArray *written; /* FpvRegion, outside the blocks */
    int64_t room_bytes; /* atomic: what it may still take */
} FpvScript;

/* Puts the recorder in the place of the needed steps of the machine's code, and takes it out again. */
void fpv_cues_begin_recording(FpvScript *script, FpvCode *code);
void fpv_cues_end_recording(const FpvScript *script, FpvCode *code);
/* Lists the regions that the recorded blocks write, and how far apart they do. */
void fpv_cues_list_written(FpvScript *script, const FpvMachine *machine);
