/* Which machine instruction made the value that another one reads. */
#pragma once

#include "ptxas/sass.h"

/* A register, as the instruction at `index` reads it. */
typedef struct {
    unsigned index, number;
    unsigned guard; /* a predicate that is known to hold there */
} FpvSassRead;

FpvSassRead fpv_sass_read_by(const FpvSass *sass, unsigned index, unsigned number);

typedef enum {
    FPV_WRITER_UNKNOWN,
    FPV_WRITER_COPIES, /* it only passes a register on, perhaps with another sign: *read is now of that one */
    FPV_WRITER_MAKES,
} FpvWriter;

/* Moves read->index back to an instruction whose result it may be. Where paths meet only one is followed, so
 * there may be others. */
FpvWriter fpv_sass_step_back(const FpvSass *sass, FpvSassRead *read);

/* For FpvSass. The caller frees it. */
unsigned *fpv_sass_find_jumps(const FpvSass *sass);
