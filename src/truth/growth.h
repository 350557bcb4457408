/* Follows how well a replay's values are known, from mark to mark. */
#pragma once

#include "tools/reals/reals.h"

typedef struct {
    bool stops; /* the replay, once its errors have run away */
    uint64_t next_probe;
    double least_share;               /* that one rounding makes: growth from less than that loses nothing */
    double first_share, widest_share; /* of the largest value, that the widest radius is */
    uint64_t hard_from;    /* the step, counted from 1, since which there have been hard elements; or 0 */
    uint64_t runaway_step; /* by which radii had grown exponentially and made some hard; or 0 */
    double runaway_bits;   /* how far */
} FpvGrowth;

/* After `step` steps. Returns whether the replay is to go on. */
bool fpv_growth_follow(FpvGrowth *growth, const FpvReals *reals, const FpvDevice *emulator, uint64_t step);

/* Of a replay at `precision`, or 0 for the fast tier, that ran away: the bits that it lost in each step. */
double fpv_growth_rate(const FpvGrowth *growth, unsigned precision);

/* Whether errors have come near the size of the values, past which their growth cannot be followed. */
static inline bool fpv_growth_has_lost_all(const FpvGrowth *growth)
{
    return growth->widest_share > 0x1p-12;
}
