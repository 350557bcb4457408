/* Which blocks run in the fine tier.
 *
 * Every replay runs every block, so each value is soundly enclosed whichever are chosen: the choice affects
 * only how tightly. A replay records whose inexact values each block read. The next one escalates the blocks
 * that wrote a hard element, and all that those depend on. Blocks are numbered through the launches. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct FpvEscalation FpvEscalation;

FpvEscalation *fpv_escalation_new(bool takes_all);
void fpv_escalation_free(FpvEscalation *escalation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvEscalation, fpv_escalation_free)

/* With that known, it stops recording as soon as it can tell that it would have to. */
void fpv_escalation_expect(FpvEscalation *escalation, uint64_t launch_count);
void fpv_escalation_begin_replay(FpvEscalation *escalation);
/* Beyond half as many dependencies as memory has elements, or as much room in earlier launches' blocks, it
 * stops recording, and escalates everything if it must escalate. So its memory does not grow with the steps.
 */
void fpv_escalation_begin_launch(FpvEscalation *escalation, uint64_t block_count, uint64_t element_count);
void fpv_escalation_end_launch(FpvEscalation *escalation, bool stands);
/* A block wrote a hard element. Thread-safe. */
void fpv_escalation_blame(FpvEscalation *escalation, uint32_t block);
/* Between replays: adds the blamed blocks and what they depend on, or every block. Returns the share of the
 * blocks that the next will run in the fine tier. */
double fpv_escalation_widen(FpvEscalation *escalation);
/* How many blocks the latest replay ran, in the fast or the fine tier. */
uint64_t fpv_escalation_count(const FpvEscalation *escalation, bool fine);

enum { FPV_KNOWN_WRITER_BITS = 5, FPV_KNOWN_WRITERS = 1 << FPV_KNOWN_WRITER_BITS };

/* One worker's records. A block's reads mostly go round among a few writers. */
typedef struct {
    FpvEscalation *escalation;
    uint32_t block;
    bool is_recording;                 /* if not, reads need not be told */
    uint32_t known[FPV_KNOWN_WRITERS]; /* some that need no new edge, by their hash */
    GArray *edges;                     /* uint64_t; it starts empty */
    unsigned first_edge;               /* of this block */
    bool stored_open; /* it left something undecided in global memory that precision may settle */
    uint64_t counts[2];
} FpvBlockDependencies;

/* Returns whether that block of the launch is to run in the fine tier. */
bool fpv_dependencies_begin(FpvBlockDependencies *dependencies, uint64_t block);
void fpv_dependencies_add_edge(FpvBlockDependencies *dependencies, uint32_t writer);
void fpv_dependencies_end(FpvBlockDependencies *dependencies);
void fpv_dependencies_clear(FpvBlockDependencies *dependencies);

static inline void fpv_dependencies_read(FpvBlockDependencies *dependencies, uint32_t writer)
{
    uint32_t *known = &dependencies->known[writer * UINT32_C(0x9e3779b1) >> (32 - FPV_KNOWN_WRITER_BITS)];
    if (*known != writer)
        fpv_dependencies_add_edge(dependencies, *known = writer);
}
