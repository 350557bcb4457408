/* The operations whose results a kernel carries from one step, or one round of a loop, into the next. */
#pragma once

#include "explain/trial.h"

typedef struct {
    void *instruction; /* its fpv_instruction_key */
    FpvPlace place;
    FpvType type;
    bool is_conversion;  /* to a narrower float */
    bool is_running_sum; /* it takes up its own result within a step, and nothing before it does */
    uint64_t rounds;     /* that one warp makes in the first step in which any does */
} FpvUpdate;

/* FpvUpdate: first those on which the next round draws the most. Sets the tag of each of `elements`, which
 * may be NULL, to the index plus 1 of the update that makes it, or to 0. */
GArray *fpv_find_updates(const FpvRunConfig *config, GArray *elements);
