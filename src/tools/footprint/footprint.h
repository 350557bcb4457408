/* The tool that tells which bytes of placed memory a launch read and wrote. Its cost goes by those. */
#pragma once

#include "base/spans.h"
#include "emu/tool.h"

typedef struct {
    FpvSpan span;
    FpvType type; /* of the last store there */
} FpvStore;

/* What a launch did to one allocation. */
typedef struct {
    uint64_t address;
    /* Spans. The first are those read before the launch wrote them, and the last those of atomics and flags.
     */
    GArray *read, *written, *strong;
    GArray *stores; /* FpvStore: `written` again */
} FpvTrack;

/* It may be zeros. */
void fpv_track_clear(FpvTrack *track);

/* A footprint is a GArray of FpvTrack, by address. NULL if the launch did not go there. */
const FpvTrack *fpv_footprint_find(const GArray *footprint, uint64_t address);
/* Whether it writes every byte that `other` does. */
bool fpv_footprint_covers_writes(const GArray *footprint, const GArray *other);

typedef struct FpvTracker FpvTracker;

/* `only_writes` leaves `read` and `strong` empty but for constants, though an allocation that is only read
 * still has its track. */
FpvTracker *fpv_tracker_new(bool only_writes);
void fpv_tracker_free(FpvTracker *tracker);
/* For the list of one emulator. */
const FpvTool *fpv_tracker_tool(const FpvTracker *tracker);
/* Of the last launch, even if that failed or went by a script. Borrowed, and not to be changed. */
GArray *fpv_tracker_footprint(const FpvTracker *tracker);
