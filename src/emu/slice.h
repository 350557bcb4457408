/* Which steps of a program make the values that it stores, where memory has no say in the rest. */
#pragma once

#include "emu/machine.h"

typedef struct {
    bool *is_needed; /* by step: it stores, or goes into a value that is stored */
    /* Those steps may read what is set as a block starts: its coordinates, or zeros in registers or in local
     * memory. */
    bool reads_start;
    /* They read nothing that tells threads apart, and no warp waits for another: so one warp's registers will
     * do for each in turn. */
    bool warps_are_alike;
} FpvSlice;

/* NULL unless every guard and address follows from the launch and constant memory alone, and threads meet
 * only at plain barriers. The code owns it. */
const FpvSlice *fpv_slice_new(FpvCode *code);
