/* The tool of real numbers without bounds, with a tap on its float results. */
#pragma once

#include "emu/machine.h"
#include "real/real.h"
#include "tools/reals/reals.h"

typedef struct {
    void *context;
    /* The channel on which an instruction's results are heard, or -1. Both functions may be NULL. */
    int (*channel_of)(void *context, const FpvInstruction *instruction);
    /* Called from worker threads, with a value for each of `lanes`. Of a packed pair it is the first. */
    void (*hear)(void *context, unsigned channel, const FpvWarp *warp, FpvLanes lanes,
                 const FpvBall values[FPV_WARP_SIZE]);
    /* Each instruction rounds once in each thread, in the first launch where it has anything to round. */
    bool keeps_first_roundings;
} FpvTap;

typedef struct FpvTappedReals FpvTappedReals;

/* It borrows `reals`, which must be in FPV_MODE_UNBOUNDED, and the tap. */
FpvTappedReals *fpv_tapped_reals_new(FpvReals *reals, const FpvTap *tap);
void fpv_tapped_reals_free(FpvTappedReals *tapped);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvTappedReals, fpv_tapped_reals_free)
