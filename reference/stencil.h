/* What the tiers of the stencil share. Both read an infinity or NaN as zero: where those spread to is
 * worked out apart. */
#pragma once

#include "base/simd.h"
#include "reference/common.h"

typedef struct {
    const FpvArray *u;
    size_t nx, ny;
    unsigned points, last_step;
    double weights[9];      /* finite; `points` of them, by rows */
    ptrdiff_t dx[9], dy[9]; /* where each one's neighbour is */
    FpvReferenceOptions options;
} FpvStencil;

/* An array of enclosures: each value is within radius of hi + lo + tail. With two words, tail is NULL. */
typedef struct {
    double *hi, *lo, *radius, *tail;
} FpvEnclosures;

/* Covers what underflow can lose in one step of one point: fewer than 200 roundings of 2^-1075. */
#define FPV_STENCIL_UNDERFLOW 0x1p-1000

/* Steps `count` interior points of a row. `from` points at the first, within a grid that `to` is not in. */
FPV_SIMD_DECLARE(void, fpv_stencil_row, FpvEnclosures to, FpvEnclosures from, size_t count,
                 const FpvStencil *stencil);

static inline bool fpv_stencil_is_pending(const FpvExact *exact, size_t index)
{
    return exact->state[index] == FPV_EXACT_SKIPPED || exact->state[index] == FPV_EXACT_UNDECIDED;
}

/* The fast tier: the grid as enclosures of two or three words, stepped in place. It borrows the stencil. */
typedef struct FpvFastStencil FpvFastStencil;

FpvFastStencil *fpv_fast_stencil_new(const FpvStencil *stencil, int words, GError **error);
void fpv_fast_stencil_free(FpvFastStencil *fast);

/* Goes on until it has made `steps` steps in all. */
void fpv_fast_stencil_advance(FpvFastStencil *fast, unsigned steps);

/* Stores the pending elements that their enclosures prove. */
void fpv_fast_stencil_settle(FpvExact *exact, const FpvFastStencil *fast);

/* The same into a new result that takes over the grid's memory, after which `fast` can only be freed. */
FpvExact *fpv_fast_stencil_settle_in_place(FpvFastStencil *fast);

/* The slow tier: stores every pending element. */
bool fpv_slow_stencil_settle(FpvExact *exact, const FpvStencil *stencil, unsigned steps,
                             FpvReferenceEffort *effort, GError **error);
