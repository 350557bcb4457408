/* Which inputs a sweep takes. They are numbered in increasing order, and made a chunk at a time. */
#pragma once

#include "array/array.h"

/* Values of a float type, by their rank among its bit patterns: from the negative NaNs, through -inf, -0, 0
 * and inf, to the positive NaNs. Both ends are included. */
typedef struct {
    FpvType type;
    uint64_t first, last;
} FpvRange;

/* The values between two ends, which are in order, with both zeros if it has either; or if they are equal,
 * the nearest value. NULL gives every bit pattern, but for f64's NaNs, so that a count fits in 64 bits. False
 * if no value there is finite. */
bool fpv_range_between(FpvRange *range, FpvType type, const double *ends);

uint64_t fpv_range_count(FpvRange range);

double fpv_range_value(FpvType type, uint64_t rank);

/* Neighbouring values: a bin of the plot. Its inputs are spread evenly over it, one in each stretch. */
typedef struct {
    FpvRange range;
    uint64_t first_input, input_count;
} FpvStratum;

/* Part of one stratum. */
typedef struct {
    unsigned stratum;
    uint64_t first_input;
    size_t input_count;
} FpvChunk;

typedef struct {
    FpvRange range;
    uint64_t count, seed;
    GArray *strata; /* FpvStratum, none of them without inputs */
    GArray *chunks; /* FpvChunk */
} FpvInputs;

#define FPV_SWEEP_MAX_INPUTS (UINT64_C(1) << 32)

/* The whole range if it has at most `limit` values, or else that many of its finite ones, all different.
 * `limit` is from 1 to FPV_SWEEP_MAX_INPUTS, and no chunk is longer than `chunk_limit`. */
FpvInputs *fpv_inputs_new(FpvRange range, uint64_t limit, uint64_t seed, size_t chunk_limit);
void fpv_inputs_free(FpvInputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvInputs, fpv_inputs_free)

FpvArray *fpv_inputs_make(const FpvInputs *inputs, const FpvChunk *chunk, GError **error);

/* The input with that number. */
double fpv_inputs_value(const FpvInputs *inputs, uint64_t number);
