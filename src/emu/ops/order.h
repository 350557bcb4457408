/* The orders that a schedule gives to blocks, warps and lanes. */
#pragma once

#include "emu/emu.h"

static inline uint64_t fpv_mix_bits(uint64_t x)
{
    x = (x ^ x >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return x ^ x >> 32;
}

/* Which of `count` takes turn `turn`. For a fixed schedule and salt, a permutation. */
static inline uint64_t fpv_order_turn(unsigned schedule, uint64_t salt, uint64_t turn, uint64_t count)
{
    if (schedule == FPV_SCHEDULE_FORWARD || count == 1)
        return turn;
    if (schedule == FPV_SCHEDULE_BACKWARD)
        return count - 1 - turn;
    /* Each step permutes the numbers below a power of two; repeating until one is in range keeps that. */
    const unsigned bits = 64 - (unsigned)__builtin_clzll(count - 1);
    const uint64_t key = fpv_mix_bits(fpv_mix_bits(salt + 1) + schedule);
    do {
        turn = fpv_low_bits(turn * (key | 1) + (key >> 32), bits);
        turn ^= turn >> (bits + 1) / 2;
    } while (turn >= count);
    return turn;
}
