/* What comes after what. Operations are carried out as they come, so each timeline keeps a vector clock. */
#pragma once

#include "base/each.h"
#include "runtime/protocol.h"

#include <glib.h>

typedef struct FpvTimeline FpvTimeline;

typedef struct {
    FpvTimeline *timeline;
    uint64_t time;
} FpvMoment;

/* Each of these takes in the one before. */
typedef enum {
    FPV_HOST_UNAWARE,
    FPV_HOST_ASKED,  /* a query was told that it is not over */
    FPV_HOST_TOLD,   /* a host function or a kernel's flag came after it, which the host may have heeded */
    FPV_HOST_WAITED, /* and so every timeline has */
    FPV_HOST_KNOWLEDGE_COUNT,
} FpvHostKnowledge;

GHashTable *fpv_timelines_new(void);
/* Of an operation that is carried out now. For the host, its timeline is NULL. */
FpvMoment fpv_order_now(GHashTable *timelines, unsigned timeline);
/* The follower is not the host. */
void fpv_order_follow(GHashTable *timelines, unsigned follower, unsigned leader, bool forgets);
/* Raises what the host knows of all that the leader has done and followed. Returns whether that was news. */
bool fpv_order_inform(GHashTable *timelines, unsigned leader, FpvHostKnowledge knowledge);

bool fpv_host_knows(FpvMoment moment, FpvHostKnowledge knowledge);
/* By its own order or by events, and not by way of the host. */
bool fpv_has_followed(const FpvTimeline *timeline, FpvMoment moment);
