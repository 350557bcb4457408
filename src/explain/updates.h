/* The operations whose results a kernel carries from one step, or one round of a loop, into the next. */
#pragma once

#include "explain/trial.h"

/* What an instruction shares with the copies that unrolling makes, but not with those of another call. */
static inline void *fpv_update_key(const FpvInstruction *instruction)
{
    return GSIZE_TO_POINTER(GPOINTER_TO_SIZE(fpv_instruction_key(instruction)) ^
                            instruction->call_path * UINT64_C(0x9e3779b97f4a7c15));
}

typedef struct {
    void *key;
    FpvPlace place; /* in a function with several callers, that of the call */
    FpvType type;
    bool is_conversion;  /* to a narrower float */
    bool is_running_sum; /* it takes up its own result within a step, and nothing before it does */
    bool outlives_step;  /* a later step uses its result */
    bool is_iterated;    /* a later round of the same step does */
    bool collapses;      /* it adds terms far larger than any result that it ever has */
    uint64_t rounds;     /* that one warp makes in the first step in which any does */
} FpvUpdate;

/* FpvUpdate: first those on which the next round draws the most. Sets the tag of each of `elements`, which
 * may be NULL, to the index plus 1 of the update that makes it, or to 0. */
GArray *fpv_find_updates(const FpvRunConfig *config, GArray *elements);
