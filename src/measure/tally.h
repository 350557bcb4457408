/* Statistics gathered in pieces, for more elements than fit in memory. A tally belongs to one thread.
 * The result depends on where the pieces were cut, but not on who added them or in what order. */
#pragma once

#include "measure/buckets.h"
#include "measure/measure.h"

#define FPV_NOT_MEASURED (-1.0)

typedef struct FpvTally FpvTally;

/* `tolerance` may be NULL, and must outlive the tally. */
FpvTally *fpv_tally_new(FpvType type, const FpvTolerance *tolerance);
void fpv_tally_free(FpvTally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvTally, fpv_tally_free)

typedef struct {
    const FpvArray *computed;
    const FpvExact *exact;
    size_t first, count;
    size_t index_offset; /* element i is reported as i + index_offset */
    /* May be NULL. Has the last word on how an element is reported, which must keep those of a piece in
     * order. The first of a kind, or of equal errors, is that of the first launch and then of the lowest
     * index. */
    void (*relabel)(FpvElementError *element, const void *context);
    const void *context;
} FpvPiece;

/* errors[k] receives the error of element first + k, or FPV_NOT_MEASURED. */
void fpv_tally_add(FpvTally *tally, double *errors, FpvPiece piece);
void fpv_tally_merge(FpvTally *total, const FpvTally *part);

/* What has been added since the last part ended. */
typedef struct {
    double max_ulp, max_scaled_ulp, missed_zero_scaled_ulp;
    size_t wrong, undecided; /* the first are wrongly not finite, or integers that differ */
    size_t violations;       /* of the tolerance */
} FpvPartFigures;

/* Makes that a part with a scale of its own: the tally's `max_scaled_ulp` is the largest of any part. Such a
 * tally is not merged. */
FpvPartFigures fpv_tally_end_part(FpvTally *tally);

/* There is no map, and a percentile is an upper bound, at most 1/32 too large. */
FpvStats *fpv_tally_finish(const FpvTally *tally);

const FpvBuckets *fpv_tally_buckets(const FpvTally *tally);
