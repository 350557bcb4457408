/* A few hundred bytes that tell whether two exact results are the same real numbers.
 *
 * Exact values are known only to a fraction of an ULP, so a hash of them would change whenever one fell on
 * the other side of a rounding. Instead each value is taken as its place on the number line, counted in ULPs
 * from zero, and each part of the output keeps a sum of those places under pseudo-random weights. Doubt about
 * the values moves a sum by a bounded amount, and a change of any one by more, whatever its magnitude. */
#pragma once

#include "array/exact.h"

#define FPV_FINGERPRINT_PARTS 32

/* Plain data. Start from zeros and `elements`. A part is a run of neighbouring elements. Every number is
 * below 2^53, so that any JSON tool keeps it. */
typedef struct {
    uint64_t elements;
    uint64_t doubt; /* how far a place may be from the true one, in 2^-12 ULP */
    uint64_t sums[FPV_FINGERPRINT_PARTS];
    uint64_t gaps[FPV_FINGERPRINT_PARTS]; /* a hash of which elements have no known value; 0 for none */
} FpvFingerprint;

/* Adds the elements from `first` on, which `exact` holds. A skipped one has its value in `unwritten`, or if
 * that is NULL, no known value. The result does not depend on how the output is cut, or in what order. */
void fpv_fingerprint_add(FpvFingerprint *fingerprint, const FpvExact *exact, const FpvArray *unwritten,
                         uint64_t first);
void fpv_fingerprint_merge(FpvFingerprint *total, const FpvFingerprint *share);

typedef struct {
    unsigned differing_parts;
    uint64_t first, last;        /* the elements from the first of those parts to the last */
    uint64_t unmatched_elements; /* of parts that cannot be compared, since their gaps differ */
} FpvFingerprintMatch;

/* For outputs of one type and size. Equal results differ in a part with a chance below 10^-10, and equal
 * integers never. In a part of n elements, a change in one float is seen once it passes 8/3 min(n, 7 sqrt n)
 * times both doubts together, and a change in one integer always; but a large one is missed by a chance of
 * about 10^-6. All values beyond twice the type's range count as infinite. */
FpvFingerprintMatch fpv_fingerprint_match(const FpvFingerprint *a, const FpvFingerprint *b);
