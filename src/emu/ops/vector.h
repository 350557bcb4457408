/* Building blocks of the handlers that are compiled once per instruction set.
 *
 * A vector handler computes all 32 lanes into a temporary, in a loop that the compiler vectorises, and
 * then keeps the active ones. So its expression must be harmless on any bits. */
#pragma once

#include "emu/ops/handlers.h"

#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#define FPV_INLINE static inline __attribute__((always_inline))

FPV_INLINE void fpv_keep_words(void *destination, const void *result, FpvLanes active)
{
#ifdef __AVX512F__
    __m512i *to = destination, low = _mm512_load_si512(result),
            high = _mm512_load_si512((const __m512i *)result + 1);
    if (active != FPV_EVERY_LANE) {
        low = _mm512_mask_blend_epi32((__mmask16)active, to[0], low);
        high = _mm512_mask_blend_epi32((__mmask16)(active >> 16), to[1], high);
    }
    to[0] = low;
    to[1] = high;
#else
    if (active == FPV_EVERY_LANE) {
        memcpy(destination, result, sizeof(uint32_t[FPV_WARP_SIZE]));
        return;
    }
    FPV_EACH_LANE(lane, active)
        memcpy((uint32_t *)destination + lane, (const uint32_t *)result + lane, sizeof(uint32_t));
#endif
}

FPV_INLINE void fpv_keep_long_words(void *destination, const void *result, FpvLanes active)
{
#ifdef __AVX512F__
    __m512i *to = destination;
    const __m512i *from = result;
    if (active == FPV_EVERY_LANE) {
        for (unsigned part = 0; part < 4; part++)
            to[part] = from[part];
        return;
    }
    for (unsigned part = 0; part < 4; part++)
        to[part] = _mm512_mask_blend_epi64((__mmask8)(active >> 8 * part), to[part], from[part]);
#else
    if (active == FPV_EVERY_LANE) {
        memcpy(destination, result, sizeof(uint64_t[FPV_WARP_SIZE]));
        return;
    }
    FPV_EACH_LANE(lane, active)
        memcpy((uint64_t *)destination + lane, (const uint64_t *)result + lane, sizeof(uint64_t));
#endif
}

/* The lanes whose flag is all ones; the other flags must be 0. */
FPV_INLINE FpvLanes fpv_flagged_lanes(const int32_t flags[FPV_WARP_SIZE])
{
    FpvLanes lanes = 0;
#if defined(__AVX512F__)
    for (unsigned first = 0; first < FPV_WARP_SIZE; first += 16)
        lanes |= (FpvLanes)_mm512_movepi32_mask(_mm512_load_si512(flags + first)) << first;
#elif defined(__AVX2__)
    for (unsigned first = 0; first < FPV_WARP_SIZE; first += 8)
        lanes |= (FpvLanes)_mm256_movemask_ps(_mm256_load_ps((const float *)(flags + first))) << first;
#else
    FPV_ALL_LANES(lane)
        lanes |= (FpvLanes)flags[lane] & fpv_lane_bit(lane);
#endif
    return lanes;
}

/* The lanes for which `condition`, an expression in `lane`, holds. */
#define FPV_LANES_WHERE(condition)                                                                           \
    ({                                                                                                       \
        _Alignas(64) int32_t flags_[FPV_WARP_SIZE];                                                          \
        FPV_ALL_LANES(lane)                                                                                  \
            flags_[lane] = -(int32_t)(condition);                                                            \
        fpv_flagged_lanes(flags_);                                                                           \
    })

/* The same where it compares long words, whose flags are then not narrowed first. */
#ifdef __AVX512F__
#define FPV_LONG_LANES_WHERE(condition)                                                                      \
    ({                                                                                                       \
        _Alignas(64) int64_t flags_[FPV_WARP_SIZE];                                                          \
        FPV_ALL_LANES(lane)                                                                                  \
            flags_[lane] = -(int64_t)(condition);                                                            \
        const __m512i *parts_ = (const __m512i *)flags_;                                                     \
        fpv_joined_masks((__mmask8[]){ _mm512_movepi64_mask(parts_[0]), _mm512_movepi64_mask(parts_[1]),     \
                                       _mm512_movepi64_mask(parts_[2]), _mm512_movepi64_mask(parts_[3]) });  \
    })

FPV_INLINE FpvLanes fpv_joined_masks(const __mmask8 parts[4])
{
    return _mm512_kunpackw(_mm512_kunpackb(parts[3], parts[2]), _mm512_kunpackb(parts[1], parts[0]));
}
#else
#define FPV_LONG_LANES_WHERE FPV_LANES_WHERE
#endif

FPV_INLINE void *fpv_slot(const FpvWarp *warp, FpvSlot slot)
{
    return __builtin_assume_aligned(warp->registers + slot, 64);
}

/* Fills `result` with `expression`, written in the lane's sources a, b and c. */
#define FPV_COMPUTE_LANES(Result, A, B, C, expression)                                                       \
    _Alignas(64) Result result[FPV_WARP_SIZE];                                                               \
    const A *as = fpv_slot(warp, step->a);                                                                   \
    const B *bs = fpv_slot(warp, step->b);                                                                   \
    const C *cs = fpv_slot(warp, step->c);                                                                   \
    FPV_ALL_LANES(lane) {                                                                                    \
        G_GNUC_UNUSED const A a = as[lane];                                                                  \
        G_GNUC_UNUSED const B b = bs[lane];                                                                  \
        G_GNUC_UNUSED const C c = cs[lane];                                                                  \
        result[lane] = (Result)(expression);                                                                 \
    }

#define FPV_KEEP_RESULT()                                                                                    \
    (sizeof result[0] == 8 ? fpv_keep_long_words : fpv_keep_words)(fpv_slot(warp, step->d), result, active)

/* Defines a handler from the types of its result and sources, and an expression. */
#define FPV_LANEWISE(name, Result, A, B, C, expression)                                                      \
    static void name(FpvWarp *warp, const FpvStep *step, FpvLanes active)                                    \
    {                                                                                                        \
        FPV_COMPUTE_LANES(Result, A, B, C, expression)                                                       \
        FPV_KEEP_RESULT();                                                                                   \
    }

/* The same with one type of source, but a warp goes to the `general` handler unless `is_ordinary` of each
 * result. */
#define FPV_CHECKED(name, general, Result, Source, expression, is_ordinary)                                  \
    static void name(FpvWarp *warp, const FpvStep *step, FpvLanes active)                                    \
    {                                                                                                        \
        FPV_COMPUTE_LANES(Result, Source, Source, Source, expression)                                        \
        if (active & (sizeof(Result) == 8 ? FPV_LONG_LANES_WHERE(!is_ordinary(result[lane]))                 \
                                          : FPV_LANES_WHERE(!is_ordinary(result[lane]))))                    \
            general(warp, step, active);                                                                     \
        else                                                                                                 \
            FPV_KEEP_RESULT();                                                                               \
    }
