/* What the emulator and the GPU both take and return when they run a job. */
#pragma once

#include "base/progress.h"
#include "launch/job.h"

typedef struct {
    unsigned threads;            /* 0 for all cores */
    const FpvProgress *progress; /* may be NULL */
    uint64_t max_instructions;   /* the emulator's budget; 0 for its default */
    /* NULL for every block. Otherwise the blocks to run: uint64_t, ascending, x + X * (y + Y * z). */
    const GArray *blocks;
    /* May be NULL. Called on the calling thread after each step, counted from 0. buffers[i] is what
     * buffer i's name refers to in that step, never NULL and valid only during the call. */
    void (*after_step)(void *context, unsigned step, const FpvArray *const *buffers);
    void *after_step_context;
} FpvRunOptions;

typedef struct {
    FpvPlace place;
    char *text;
} FpvRemark;

typedef struct {
    unsigned repeats; /* 0: not timed */
    double median_seconds, min_seconds, max_seconds;
} FpvTiming;

typedef struct {
    /* FpvArray: for each of the job's buffers, what its name refers to in the last step. NULL where that
     * storage was never written, and so is still its `initial`: see fpv_outcome_buffer. */
    GPtrArray *buffers;
    bool bit_exact;   /* the outputs are a GPU's, bit for bit; true until there is a doubt */
    GArray *doubts;   /* FpvRemark: why not */
    GArray *warnings; /* FpvRemark */
    char *overrun;    /* of a GPU: the first sign that it wrote beside a buffer, or NULL */
    FpvTiming timing;
} FpvOutcome;

FpvOutcome *fpv_outcome_new(const FpvJob *job);
void fpv_outcome_free(FpvOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvOutcome, fpv_outcome_free)

/* Records the final contents of a piece of storage under the right name. Takes a reference of its own. */
void fpv_outcome_set_storage(FpvOutcome *outcome, const FpvJob *job, unsigned storage, FpvArray *contents);
/* A buffer's final contents, written or not. Borrowed. */
FpvArray *fpv_outcome_buffer(const FpvOutcome *outcome, const FpvJob *job, unsigned buffer);

/* Both copy `text` and drop repeats. Neither is thread-safe. A doubt clears bit_exact. */
void fpv_outcome_add_doubt(FpvOutcome *outcome, FpvPlace place, const char *text);
void fpv_outcome_add_warning(FpvOutcome *outcome, FpvPlace place, const char *text);

/* Takes back the doubts whose text ends in `reason`. With the last one gone, the outcome is bit_exact. */
void fpv_outcome_drop_doubts(FpvOutcome *outcome, const char *reason);

/* For FpvRunOptions.blocks: min(count, all) distinct blocks of a grid. The corners come first, then a
 * block on each face, where bounds checks act, and the rest are spread at random. */
GArray *fpv_sample_blocks(const unsigned grid[3], uint64_t count, uint64_t seed);
/* Those, a neighbour of each along every axis, block 0, and the blocks at powers of two from it. */
GArray *fpv_sample_widen(const unsigned grid[3], const GArray *blocks);
