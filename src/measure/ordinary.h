/* Vector code for the usual chunk, in which every exact value is proven, no zero is missed, and all is so
 * far inside the range of a double that squares are too. Any other chunk goes element by element. */
#pragma once

#include "base/simd.h"
#include "measure/element.h"

typedef struct {
    double signed_errors[FPV_CHUNK]; /* the very bits that fpv_ulp_error gives */
    double differences[FPV_CHUNK];   /* magnitudes */
    double max_difference, max_magnitude;
    int max_ulp_exponent;
} FpvOrdinary;

typedef struct {
    double errors, signed_errors, squared_differences, squared_values;
} FpvOrdinarySums;

/* Whether the `count` elements from `first` on, computed as `values`, are such a chunk. */
FPV_SIMD_DECLARE(bool, fpv_ordinary_errors, FpvOrdinary *result, const double *values, const FpvExact *exact,
                 size_t first, size_t count);
FPV_SIMD_DECLARE(FpvOrdinarySums, fpv_ordinary_sums, const FpvOrdinary *chunk, const double *exact_hi,
                 size_t count);
/* Gives the errors' magnitudes, counts them in their buckets, and returns the largest. */
FPV_SIMD_DECLARE(double, fpv_ordinary_count, double *errors, FpvBuckets *buckets, const FpvOrdinary *chunk,
                 size_t count);
