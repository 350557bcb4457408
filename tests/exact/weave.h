/* Random kernels whose threads diverge, leave, meet and share memory, with their results in rationals.
 *
 * The results come from running the statements for all threads in step, and nothing of the emulator. That is
 * the one result that any order gives, since a kernel is free of races by construction. */
#pragma once

#include <glib.h>
#include <gmp.h>
#include <stdbool.h>

enum {
    WEAVE_BLOCKS = 2,
    WEAVE_BLOCK_THREADS = 64,
    WEAVE_THREADS = WEAVE_BLOCKS * WEAVE_BLOCK_THREADS,
    WEAVE_VARIABLES = 4,
    WEAVE_TOTALS = 4,
};

/* The kernel `k` takes these buffers of f32, in this order. */
typedef enum {
    WEAVE_DATA,    /* in: a row of WEAVE_THREADS for each variable */
    WEAVE_NUDGES,  /* in: what decides each thread's close comparisons */
    WEAVE_FIELD,   /* inout: a slot for each thread, which its block shares */
    WEAVE_RESULTS, /* inout: as WEAVE_DATA */
    WEAVE_SUMS,    /* inout: WEAVE_TOTALS that all threads add to */
    WEAVE_BUFFER_COUNT
} WeaveBuffer;

typedef struct {
    size_t count;
    float *initial;
    mpq_t *values; /* after the last step */
} WeaveArray;

typedef struct {
    GString *ptx;
    unsigned steps;
    WeaveArray arrays[WEAVE_BUFFER_COUNT];
} Weave;

Weave *weave_new(unsigned seed);
void weave_free(Weave *weave);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Weave, weave_free)
