/* What a value carries through a traced run: where most of its error comes from. */
#pragma once

#include "result/cause.h"

#include <stdint.h>

/* A scale, from the mildest to the gravest, which the vote compares: what lies past cancellation keeps the
 * blame however its error is magnified, and from overflow on the number has left its format's range. */
typedef enum {
    FPV_ORIGIN_NONE,
    FPV_ORIGIN_ROUNDING,      /* of an operation that is none of those below */
    FPV_ORIGIN_SUM,           /* the rounding of an add */
    FPV_ORIGIN_APPROXIMATION, /* an approximate instruction, well beyond a rounding */
    FPV_ORIGIN_CANCELLATION,  /* an operation that magnified one of those three by more than their size */
    FPV_ORIGIN_NARROWING,
    /* A narrowing by integer code. Any bits may pass for one by chance, so it keeps a witness of its own,
     * which counts only where its tag has led to an error. */
    FPV_ORIGIN_CUT,
    FPV_ORIGIN_FLIP, /* a comparison, or a rounding to a whole number, that went the other way */
    FPV_ORIGIN_OVERFLOW,
    FPV_ORIGIN_UNDERFLOW,
    FPV_ORIGIN_INVALID,
    FPV_ORIGIN_COUNT
} FpvGradedOrigin;

static inline FpvCause fpv_origin_cause(FpvGradedOrigin origin)
{
    static const FpvCause causes[FPV_ORIGIN_COUNT] = {
        [FPV_ORIGIN_ROUNDING] = FPV_CAUSE_ACCUMULATION,
        [FPV_ORIGIN_SUM] = FPV_CAUSE_ACCUMULATION,
        [FPV_ORIGIN_APPROXIMATION] = FPV_CAUSE_APPROXIMATION,
        [FPV_ORIGIN_CANCELLATION] = FPV_CAUSE_CANCELLATION,
        [FPV_ORIGIN_NARROWING] = FPV_CAUSE_TRUNCATION,
        [FPV_ORIGIN_CUT] = FPV_CAUSE_TRUNCATION,
        [FPV_ORIGIN_FLIP] = FPV_CAUSE_BRANCH_FLIP,
        [FPV_ORIGIN_OVERFLOW] = FPV_CAUSE_OVERFLOW,
        [FPV_ORIGIN_UNDERFLOW] = FPV_CAUSE_UNDERFLOW,
        [FPV_ORIGIN_INVALID] = FPV_CAUSE_INVALID,
    };
    return causes[origin];
}

/* From its lowest bits up: the origin; the site, which is the line as an index among the trace's places; the
 * bits by which the relative error has been magnified since it was made; and the lead, this origin's share of
 * the error less the others'. A value with no error has 0. */
typedef uint32_t FpvTag;

enum {
    FPV_ORIGIN_BITS = 4,
    FPV_SITE_BITS = 14,
    FPV_GAIN_BITS = 6,
    FPV_LEAD_BITS = 8,
    FPV_SITE_SHIFT = FPV_ORIGIN_BITS,
    FPV_GAIN_SHIFT = FPV_SITE_SHIFT + FPV_SITE_BITS,
    FPV_LEAD_SHIFT = FPV_GAIN_SHIFT + FPV_GAIN_BITS,
    FPV_MAX_SITES = 1 << FPV_SITE_BITS,
    FPV_LEAST_GAIN_BITS = 2, /* that count as magnifying */
    FPV_MAX_GAIN_BITS = (1 << FPV_GAIN_BITS) - 1,
    FPV_FULL_LEAD = (1 << FPV_LEAD_BITS) - 1,
};

G_STATIC_ASSERT(FPV_ORIGIN_COUNT <= 1 << FPV_ORIGIN_BITS);

static inline FpvTag fpv_tag_new(FpvGradedOrigin origin, unsigned site)
{
    return origin | site << FPV_SITE_SHIFT | (FpvTag)FPV_FULL_LEAD << FPV_LEAD_SHIFT;
}

static inline FpvGradedOrigin fpv_tag_origin(FpvTag tag)
{
    return tag & ((1 << FPV_ORIGIN_BITS) - 1);
}

static inline unsigned fpv_tag_site(FpvTag tag)
{
    return tag >> FPV_SITE_SHIFT & (FPV_MAX_SITES - 1);
}

/* Whether the number left its format's range. */
static inline bool fpv_is_out_of_range(FpvTag tag)
{
    return fpv_tag_origin(tag) >= FPV_ORIGIN_OVERFLOW;
}

/* An error of 2^error_bits ULP is the product of what was made and of its gain. The larger is blamed. */
static inline bool fpv_gain_dominates(FpvTag tag, int error_bits)
{
    const int gain_bits = tag >> FPV_GAIN_SHIFT & FPV_MAX_GAIN_BITS;
    return gain_bits == FPV_MAX_GAIN_BITS || (gain_bits >= FPV_LEAST_GAIN_BITS && 2 * gain_bits > error_bits);
}
