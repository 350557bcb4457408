/* Order that passes from thread to thread through a flag, a counter, an mbarrier or a counted barrier.
 *
 * A channel is the list of the releases made to one such place. To acquire is to remember how long the
 * list is, so neither costs more with more blocks. What a releaser had acquired is linked, not copied.
 * A set of acquisitions is a table from FpvChannel to that length, and to the lanes that know it. */
#pragma once

#include "tools/memcheck/state.h"

typedef struct {
    uint32_t block; /* serial */
    unsigned warp;
    FpvLanes lanes;
    FpvFence covers[2];        /* by FpvScope: what other blocks learn, and what this one does */
    FpvPublication *published; /* or NULL; the channel takes a reference */
} FpvRelease;

FpvChannel *fpv_channel_new(void);
void fpv_channel_free(void *channel);

void fpv_channel_release(FpvChannel *channel, const FpvRelease *release);
/* Whether the latest release is by that warp. */
bool fpv_channel_is_from(const FpvChannel *channel, uint32_t block, unsigned warp);
/* Passes what some lanes of a set of acquisitions know on with the latest release. */
void fpv_channel_link(FpvChannel *channel, GHashTable *acquired, FpvLanes lanes);
void fpv_channel_acquire(FpvChannel *channel, GHashTable *acquired, FpvLanes lanes);

/* Each of `lanes` learns in `into` what it knows in `from`, or if they `share`, what any of them knows. */
void fpv_acquisitions_merge(GHashTable *into, GHashTable *from, FpvLanes lanes, bool share);
/* Lets each of `lanes` know what any of them does. */
void fpv_acquisitions_share(GHashTable *acquired, FpvLanes lanes);

/* Whether a set of acquisitions orders `earlier` before `now`. Searches that share a `mark`, which is not 0,
 * skip what one of them has looked at. */
bool fpv_acquisitions_cover(GHashTable *acquired, FpvStamp earlier, FpvStamp now, unsigned mark);
