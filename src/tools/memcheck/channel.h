/* Order that passes from thread to thread through a flag, a counter, an mbarrier or a counted barrier.
 *
 * A channel is the list of the releases made to one such place. To acquire is to remember how long the
 * list is, so neither costs more with more blocks. What a releaser had acquired is linked, not copied.
 * A set of acquisitions is a table from FpvChannel to that length, and to the lanes that know it. */
#pragma once

#include "tools/memcheck/state.h"

typedef struct {
    uint32_t block, cluster; /* serials */
    uint32_t time;           /* of the block, which it covers nothing from */
    unsigned warp;
    FpvLanes lanes;
    FpvFence
        covers[FPV_SCOPE_COUNT]; /* what other clusters learn, other blocks of this one, and this block */
    FpvPublication *published;   /* or NULL; the channel takes a reference */
} FpvRelease;

FpvChannel *fpv_channel_new(void);
void fpv_channel_free(void *channel);

void fpv_channel_release(FpvChannel *channel, const FpvRelease *release);
/* Whether the latest release is by that warp. */
bool fpv_channel_is_from(const FpvChannel *channel, uint32_t block, unsigned warp);
/* Passes what some lanes of a set of acquisitions know on with the latest release. */
void fpv_channel_link(FpvChannel *channel, GHashTable *acquired, FpvLanes lanes);
/* Learns of the first `length` releases. */
void fpv_channel_acquire(FpvChannel *channel, unsigned length, GHashTable *acquired, FpvLanes lanes);
unsigned fpv_channel_length(const FpvChannel *channel);
/* Makes room for a flight, and returns the new length. */
unsigned fpv_channel_advance(FpvChannel *channel);
/* Of an mbarrier: a wait learns only of the phases that have ended. */
void fpv_channel_end_phase(FpvChannel *channel);
unsigned fpv_channel_ended_length(const FpvChannel *channel);
/* Its latest mbarrier.init, whose block is 0 if there was none. */
FpvStamp *fpv_channel_init(FpvChannel *channel);

/* Each of `lanes` learns in `into` what it knows in `from`, or if they `share`, what any of them knows. */
void fpv_acquisitions_merge(GHashTable *into, GHashTable *from, FpvLanes lanes, bool share);
/* Lets each of `lanes` know what any of them does. */
void fpv_acquisitions_share(GHashTable *acquired, FpvLanes lanes);

/* An access that is known of, and lanes of its warp whose accesses up to its time are too. */
typedef struct {
    FpvStamp latest;
    FpvLanes lanes;
} FpvCovered;

/* That a search has found these accesses, or a flight, to be ordered before these lanes. */
typedef struct FpvVerdict {
    FpvCovered covered;
    uint32_t serial; /* of the block that asked */
    FpvLanes lanes;
} FpvVerdict;

typedef struct {
    FpvStamp earlier;
    FpvFlight flight;        /* its own, if it is in one */
    uint32_t block, cluster; /* the serials of whoever asks */
    unsigned mark;           /* not 0. Searches that share one skip what one of them has looked at. */
    FpvCovered *covered;     /* gets more than was asked for, if a release covers it */
    GArray *queue;           /* room to work in */
} FpvSearch;

GArray *fpv_search_queue_new(void);

/* Lanes for which a set of acquisitions orders the access before now: 0 unless one of `lanes` is among them.
 */
FpvLanes fpv_acquisitions_cover(GHashTable *acquired, const FpvSearch *search, FpvLanes lanes);
