/* Where numbered things, registers or stack cells, are read and written, and so where they are live.
 * A question about one costs time in proportion to the answer. */
#pragma once

#include "optimise/graph.h"

typedef struct {
    FpvNode *node;
    FpvInstruction *instruction; /* NULL for a node's condition */
    unsigned position;
    bool is_write;
    unsigned next; /* private */
} FpvMention;

typedef struct {
    FpvCfg *graph;
    GArray *mentions;
    unsigned *first, *last;
    unsigned *live_stamps, *written_stamps, stamp;
    GPtrArray *live; /* the last answer */
} FpvLiveness;

FpvLiveness *fpv_liveness_new(FpvCfg *graph, unsigned count);
void fpv_liveness_free(FpvLiveness *liveness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvLiveness, fpv_liveness_free)

/* In the order of the code. */
void fpv_liveness_note(FpvLiveness *liveness, unsigned number, FpvMention mention);

/* With every register noted. Instruction i of the graph, counting each node's end as one, reads at
 * position 2i and writes at 2i + 1. Reads that a result must not overwrite are at 2i + 1 too. */
FpvLiveness *fpv_liveness_of_registers(FpvCfg *graph);

static inline const FpvMention *fpv_mention_at(const FpvLiveness *liveness, unsigned link)
{
    return link ? &g_array_index(liveness->mentions, FpvMention, link - 1) : NULL;
}

#define FPV_EACH_MENTION(mention, liveness, number)                                                          \
    for (const FpvMention *mention = fpv_mention_at(liveness, (liveness)->first[number]); mention;           \
         mention = fpv_mention_at(liveness, mention->next))

/* The nodes at whose start it is live. The answer, and fpv_is_live_in's, hold until the next question. Once
 * the graph is spent the answer is too small. */
const GPtrArray *fpv_liveness_find(FpvLiveness *liveness, unsigned number);

static inline bool fpv_is_live_in(const FpvLiveness *liveness, const FpvNode *node)
{
    return node && liveness->live_stamps[node->index] == liveness->stamp;
}
