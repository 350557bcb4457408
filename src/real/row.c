/* Tiers, and moving values about. */
#include "real/tier.h"

enum { FALLBACK_PRECISION = 128 };

FpvTier *fpv_tier_new(unsigned precision)
{
    FpvIntervalScratch *scratch = g_new0(FpvIntervalScratch, 1);
    FPV_SIMD_PICK(fpv_add_arithmetic_kernels)(&scratch->kernels);
    FPV_SIMD_PICK(fpv_add_function_kernels)(&scratch->kernels);
    const unsigned working_precision = precision ? precision : FALLBACK_PRECISION;
    for (unsigned i = 0; i < FPV_REAL_MAX_OPERANDS; i++)
        fpv_interval_init(&scratch->operands[i], working_precision);
    fpv_interval_init(&scratch->result, working_precision);

    FpvTier *tier = g_new(FpvTier, 1);
    *tier = (FpvTier){ .precision = precision,
                       .fine_words = precision ? fpv_interval_words(precision) : 0,
                       .kernels = &scratch->kernels,
                       .scratch = scratch };
    return tier;
}

FpvTier *fpv_tier_new_estimating(unsigned precision)
{
    FpvTier *tier = fpv_tier_new(precision);
    FpvIntervalScratch *scratch = tier->scratch;
    const unsigned working_precision = (unsigned)mpfi_get_prec(scratch->result.range);
    tier->estimates = true;
    FPV_SIMD_PICK(fpv_add_estimate_kernels)(&scratch->estimates);
    for (unsigned i = 0; i < FPV_REAL_MAX_OPERANDS; i++) {
        scratch->shifted[i] = fpv_row_new(tier);
        fpv_interval_init(&scratch->points[i], working_precision);
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(scratch->results); i++)
        scratch->results[i] = fpv_row_new(tier);
    fpv_interval_init(&scratch->moved, working_precision);
    return tier;
}

static void clear_estimating(FpvIntervalScratch *scratch)
{
    for (unsigned i = 0; i < FPV_REAL_MAX_OPERANDS; i++) {
        fpv_row_free(scratch->shifted[i]);
        fpv_interval_clear(&scratch->points[i]);
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(scratch->results); i++)
        fpv_row_free(scratch->results[i]);
    fpv_interval_clear(&scratch->moved);
}

void fpv_tier_free(FpvTier *tier)
{
    if (!tier)
        return;
    if (tier->estimates)
        clear_estimating(tier->scratch);
    for (unsigned i = 0; i < FPV_REAL_MAX_OPERANDS; i++)
        fpv_interval_clear(&tier->scratch->operands[i]);
    fpv_interval_clear(&tier->scratch->result);
    g_free(tier->scratch);
    g_free(tier);
}

const FpvInterval *fpv_tier_interval(FpvTier *tier, unsigned position, FpvInput input, unsigned lane)
{
    FpvInterval *x = &tier->scratch->operands[position];
    const bool is_fine = tier->fine_words && !input.plain;
    fpv_interval_unpack(x, fpv_input_ball(input, lane), is_fine ? fpv_row_fine(tier, input.row, lane) : NULL);
    return x;
}

FpvRow *fpv_row_new(const FpvTier *tier)
{
    return g_aligned_alloc0(1, sizeof(FpvRow) + FPV_WARP_SIZE * tier->fine_words * sizeof(uint64_t),
                            _Alignof(FpvRow));
}

void fpv_row_free(FpvRow *row)
{
    g_aligned_free(row);
}

static void copy_fine(const FpvTier *tier, uint64_t *to, const uint64_t *from)
{
    memmove(to, from, (from[0] ? tier->fine_words : 1) * sizeof *to);
}

void fpv_row_copy(const FpvTier *tier, FpvRow *out, FpvInput in, FpvLanes lanes)
{
    static const uint64_t absent = 0;
    tier->kernels->copy(out, in, lanes);
    if (!tier->fine_words)
        return;
    FPV_EACH_LANE(lane, lanes)
        copy_fine(tier, fpv_row_fine(tier, out, lane), in.plain ? &absent : fpv_row_fine(tier, in.row, lane));
}

void fpv_row_negate(const FpvTier *tier, FpvRow *row, FpvLanes lanes)
{
    FPV_EACH_LANE(lane, lanes) {
        row->hi[lane] = -row->hi[lane];
        row->lo[lane] = -row->lo[lane];
        row->name[lane] ^= FPV_NAME_NEGATED;
        fpv_packed_interval_negate(fpv_row_fine(tier, row, lane), tier->fine_words);
    }
}

void fpv_row_get(const FpvTier *tier, FpvReal *value, const FpvRow *row, unsigned lane)
{
    value->ball = fpv_row_ball(row, lane);
    value->name = row->name[lane];
    value->tag = row->tag[lane];
    if (tier->fine_words)
        copy_fine(tier, value->fine, fpv_row_fine(tier, row, lane));
}

void fpv_row_put_ball(const FpvTier *tier, FpvRow *row, unsigned lane, FpvBall ball)
{
    fpv_row_set_ball(row, lane, ball);
    if (tier->fine_words)
        fpv_row_fine(tier, row, lane)[0] = 0;
}

void fpv_row_put(const FpvTier *tier, FpvRow *row, unsigned lane, const FpvReal *value)
{
    fpv_row_put_ball(tier, row, lane, value->ball);
    row->name[lane] = value->name;
    row->tag[lane] = value->tag;
    if (tier->fine_words)
        copy_fine(tier, fpv_row_fine(tier, row, lane), value->fine);
}
