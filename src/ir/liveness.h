/* Where numbered things, registers or stack cells, are read and written, and so where they are live.
 * A question about one costs time in proportion to the answer. */
#pragma once

#include "ir/graph.h"
#include "ir/program.h"

typedef struct {
    const FpvInstruction *instruction; /* may be NULL */
    unsigned node, position;           /* what a position is, whoever notes it says */
    bool is_write;
    unsigned next; /* private */
} FpvMention;

typedef struct {
    const FpvGraph *graph;
    int64_t *work_left;
    GArray *mentions;
    unsigned *first, *last;
    unsigned *live_stamps, *written_stamps, stamp;
    unsigned *live, live_count; /* the last answer */
} FpvLiveness;

/* Questions take their time from *work_left, and once that is negative their answers are too small. */
FpvLiveness *fpv_liveness_new(const FpvGraph *graph, unsigned count, int64_t *work_left);
void fpv_liveness_free(FpvLiveness *liveness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvLiveness, fpv_liveness_free)

/* In the order of the code. */
void fpv_liveness_note(FpvLiveness *liveness, unsigned number, FpvMention mention);

static inline const FpvMention *fpv_mention_at(const FpvLiveness *liveness, unsigned link)
{
    return link ? &g_array_index(liveness->mentions, FpvMention, link - 1) : NULL;
}

#define FPV_EACH_MENTION(mention, liveness, number)                                                          \
    for (const FpvMention *mention = fpv_mention_at(liveness, (liveness)->first[number]); mention;           \
         mention = fpv_mention_at(liveness, mention->next))

/* Lists in `live` the nodes at whose start it is live, and returns how many. That, and fpv_is_live_in's
 * answer, hold until the next question. */
unsigned fpv_liveness_find(FpvLiveness *liveness, unsigned number);

static inline bool fpv_is_live_in(const FpvLiveness *liveness, unsigned node)
{
    return liveness->live_stamps[node] == liveness->stamp;
}
