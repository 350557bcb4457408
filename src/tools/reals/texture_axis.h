/* The texels that a real coordinate reads along one axis of a texture, and their true weights. */
#pragma once

#include "emu/texture/texture.h"
#include "tools/reals/operation.h"

/* One texture instruction, on the lanes that name one object. */
typedef struct {
    FpvTexelReader reader;
    FpvWorker *worker;
    GPtrArray *rows;              /* FpvRow: all that it has taken */
    FpvTaint taint;               /* of the handle and the coordinates */
    FpvLanes inexact;             /* where a coordinate is no machine number */
    uint32_t tags[FPV_WARP_SIZE]; /* of the coordinates */
} FpvExactLookup;

/* A linear filter has the nearest texel, its neighbour on the coordinate's side, and the other neighbour
 * where that side is not certain. Interpolation is continuous, so nothing has to be decided. A gather has the
 * two texels of its footprint, and a point sample one. */
enum { FPV_AXIS_TAPS = 3 };

typedef struct {
    int32_t texels[FPV_AXIS_TAPS][FPV_WARP_SIZE];
    FpvLanes lanes[FPV_AXIS_TAPS];  /* in which a filter's weight may not be 0 */
    FpvRow *weights[FPV_AXIS_TAPS]; /* NULL unless it is filtered */
} FpvExactAxis;

static inline FpvRow *fpv_lookup_row(FpvExactLookup *lookup)
{
    g_ptr_array_add(lookup->rows, fpv_row_new(lookup->worker->tier));
    return lookup->rows->pdata[lookup->rows->len - 1];
}

/* Adds to the lookup's taint the lanes for which it cannot tell. */
void fpv_exact_axis(FpvExactAxis *found, FpvExactLookup *lookup, unsigned axis);
