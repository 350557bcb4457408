/* Seeded data, the same bits on every machine and for any number of threads. */
#pragma once

#include "array/array.h"

/* The index-th 64 random bits of the stream `seed` (SplitMix64). It also derives one seed from another. */
static inline uint64_t fpv_random_bits(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* Fills `array` from a distribution, or from "uniform" if that is NULL:
 *
 *     uniform[(a,b)]  in [a, b), by default [-1, 1); integers: in [a, b], by default [0, 100]
 *     positive        in (0, 1]
 *     normal[(mean,deviation)]
 *     wide[(e0,e1)]   either sign, with the binary exponent uniform from e0 to e1
 *     loguniform(a,b), integers(a,b), ones, zeros, constant(x), iota[(start,step)]
 *
 * `threads` is 0 for all cores. */
bool fpv_array_generate(FpvArray *array, const char *distribution, uint64_t seed, unsigned threads,
                        GError **error);
