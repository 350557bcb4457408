/* Sets of a warp's lanes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { FPV_WARP_SIZE = 32 };

typedef uint32_t FpvLanes; /* bit i: lane i */
#define FPV_EVERY_LANE UINT32_MAX

#define FPV_ALL_LANES(lane) for (unsigned lane = 0; lane < FPV_WARP_SIZE; lane++)
#define FPV_EACH_LANE(lane, lanes)                                                                           \
    for (unsigned lane##_left = (lanes), lane = 0;                                                           \
         lane##_left && (lane = (unsigned)__builtin_ctz(lane##_left), true); lane##_left &= lane##_left - 1)

/* Of lanes that are not none. */
static inline unsigned fpv_last_lane(FpvLanes lanes)
{
    return FPV_WARP_SIZE - 1 - (unsigned)__builtin_clz(lanes);
}

static inline FpvLanes fpv_lane_bit(unsigned lane)
{
    return UINT32_C(1) << lane;
}
