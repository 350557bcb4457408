/* Finding the runs of an access and moving their lanes, for files in `simd_sources`. */
#pragma once

#include "emu/access.h"
#include "emu/ops/vector.h"

/* Where addresses[lane] != start + (lane << shift). */
FPV_INLINE FpvLanes fpv_lanes_out_of_step(const uint64_t addresses[], uint64_t start, unsigned shift)
{
#ifdef __AVX512F__
    __m512i expected = _mm512_add_epi64(_mm512_set1_epi64((int64_t)start),
                                        _mm512_slli_epi64(_mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7), shift));
    __mmask8 parts[4];
    for (unsigned part = 0; part < 4; part++) {
        parts[part] = _mm512_cmpneq_epi64_mask(_mm512_load_si512(addresses + 8 * part), expected);
        expected = _mm512_add_epi64(expected, _mm512_set1_epi64(8 << shift));
    }
    return fpv_joined_masks(parts);
#else
    return FPV_LANES_WHERE(addresses[lane] != start + (lane << shift));
#endif
}

/* Sets the runs from the offsets. Two lone lanes in a row are taken for a sign that all are scattered. */
FPV_INLINE void fpv_find_runs(FpvRuns *runs, const uint32_t offsets[], FpvLanes lanes, unsigned bytes)
{
    unsigned count = 0;
    for (bool was_alone = false; lanes && count < FPV_MAX_RUNS; count++) {
        const unsigned first = (unsigned)__builtin_ctz(lanes);
        const uint32_t origin = offsets[first] - first * bytes;
        const FpvLanes apart = lanes & FPV_LANES_WHERE(offsets[lane] != origin + lane * bytes);
        const FpvLanes run = lanes & ~apart & (apart - 1);
        const bool is_alone = run == fpv_lane_bit(first);
        if (is_alone && was_alone)
            break;
        was_alone = is_alone;
        runs->each[count] = (FpvRun){ run, (int32_t)origin };
        lanes &= ~run;
    }
    runs->count = lanes ? 0 : count;
}

/* Blocks read in more streams than a processor follows, so a run asks for what the next block will want in
 * its place. Without a script to tell, that mostly lies where the run ends. */
FPV_INLINE ptrdiff_t fpv_next_run_bytes(const FpvBlock *block, size_t size)
{
    return block->stride_bytes ? block->stride_bytes : (ptrdiff_t)(FPV_WARP_SIZE * size);
}

/* A warp's worth of elements, wherever `from` may be. */
FPV_INLINE void fpv_prefetch_run(const void *from, size_t size)
{
#pragma GCC unroll 4
    for (size_t at = 0; at < FPV_WARP_SIZE * size; at += 64)
        __builtin_prefetch((const uint8_t *)from + at, 0, 2);
}

/* Copies elements of 4 or 8 bytes. Those of other lanes are neither read nor written: they may be another
 * thread's, or lie outside the arrays. */
FPV_INLINE void fpv_copy_lanes(void *to, const void *from, FpvLanes lanes, size_t size)
{
#ifdef __AVX512F__
    const unsigned width = sizeof(__m512i) / size;
#pragma GCC unroll 4
    for (unsigned first = 0; first < FPV_WARP_SIZE; first += width) {
        void *target = (uint8_t *)to + first * size;
        const void *source = (const uint8_t *)from + first * size;
        const __mmask16 mask = (__mmask16)(lanes >> first);
        if (lanes == FPV_EVERY_LANE)
            _mm512_storeu_si512(target, _mm512_loadu_si512(source));
        else if (size == sizeof(uint32_t) && mask) /* an empty mask would still fetch the line */
            _mm512_mask_storeu_epi32(target, mask, _mm512_maskz_loadu_epi32(mask, source));
        else if (size == sizeof(uint64_t) && (__mmask8)mask)
            _mm512_mask_storeu_epi64(target, (__mmask8)mask,
                                     _mm512_maskz_loadu_epi64((__mmask8)mask, source));
    }
#else
    if (lanes == FPV_EVERY_LANE) {
        memcpy(to, from, FPV_WARP_SIZE * size);
        return;
    }
    FPV_EACH_LANE(lane, lanes)
        memcpy((uint8_t *)to + lane * size, (const uint8_t *)from + lane * size, size);
#endif
}

/* Likewise sets them to the low bytes of `value`. */
FPV_INLINE void fpv_fill_lanes(void *to, uint64_t value, FpvLanes lanes, size_t size)
{
#ifdef __AVX512F__
#pragma GCC unroll 4
    for (unsigned first = 0; first < FPV_WARP_SIZE; first += sizeof(__m512i) / size) {
        void *target = (uint8_t *)to + first * size;
        if (size == sizeof(uint32_t))
            _mm512_mask_storeu_epi32(target, (__mmask16)(lanes >> first), _mm512_set1_epi32((int32_t)value));
        else
            _mm512_mask_storeu_epi64(target, (__mmask8)(lanes >> first), _mm512_set1_epi64((int64_t)value));
    }
#else
    if (lanes == FPV_EVERY_LANE) {
        FPV_ALL_LANES(lane)
            memcpy((uint8_t *)to + lane * size, &value, size);
        return;
    }
    FPV_EACH_LANE(lane, lanes)
        memcpy((uint8_t *)to + lane * size, &value, size);
#endif
}

/* Likewise finds those that are the low bytes of `value`. */
FPV_INLINE FpvLanes fpv_lanes_holding(const void *from, uint64_t value, FpvLanes lanes, size_t size)
{
#ifdef __AVX512F__
    if (size == sizeof(uint32_t)) {
        const __m512i wanted = _mm512_set1_epi32((int32_t)value);
        const __m512i low = _mm512_maskz_loadu_epi32((__mmask16)lanes, from);
        const __m512i high = _mm512_maskz_loadu_epi32((__mmask16)(lanes >> 16), (const uint8_t *)from + 64);
        return lanes &
               _mm512_kunpackw(_mm512_cmpeq_epi32_mask(high, wanted), _mm512_cmpeq_epi32_mask(low, wanted));
    }
    __mmask8 parts[4];
#pragma GCC unroll 4
    for (unsigned part = 0; part < 4; part++) {
        const void *source = (const uint8_t *)from + part * sizeof(__m512i);
        parts[part] = _mm512_cmpeq_epi64_mask(_mm512_maskz_loadu_epi64((__mmask8)(lanes >> 8 * part), source),
                                              _mm512_set1_epi64((int64_t)value));
    }
    return lanes & fpv_joined_masks(parts);
#else
    const uint8_t *bytes = from;
    value = fpv_low_bits(value, 8 * size);
    if (lanes == FPV_EVERY_LANE)
        return FPV_LANES_WHERE(fpv_read_bytes(bytes + lane * size, size) == value);
    FpvLanes holding = 0;
    FPV_EACH_LANE(lane, lanes)
        holding |= (FpvLanes)(fpv_read_bytes(bytes + lane * size, size) == value) << lane;
    return holding;
#endif
}
