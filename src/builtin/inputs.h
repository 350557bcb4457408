/* The named inputs. Only IEEE operations on doubles shape them, so they are the same on every machine. */
#pragma once

#include "array/generate.h"
#include "builtin/builtin.h"

/* Independent values. "cancelling" starts as "uniform", and is then shaped by one of the functions below. */
bool fpv_input_fill(FpvArray *array, FpvNamedInput input, uint64_t seed, unsigned threads, GError **error);

/* The second half of every sum of a * b undoes the first, in half of the type's digits. */
void fpv_input_cancel_product(FpvArray *a, FpvArray *b);

/* Diagonal stripes that the default weights sum to zero, under noise in the last half of the digits. */
void fpv_input_cancel_stencil(FpvArray *u);

/* Moves d so that a * b - c * d is zero, or within a few hundred roundings of it. */
void fpv_input_near_zero(FpvArray *rows, uint64_t seed);

/* (x + t)(x - t) - x * x and its negative, for t of a few ULP: only the products' last bits differ. */
void fpv_input_cancel_zero(FpvArray *rows, uint64_t seed);
