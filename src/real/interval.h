/* The fine tier's numbers, one at a time. */
#pragma once

#include "real/real.h"

#include <stdio.h> /* before mpfi.h, which needs FILE */

#include <mpfi.h>

typedef enum {
    FPV_INTERVAL_NUMBER,
    FPV_INTERVAL_INPUT_NAN,
    FPV_INTERVAL_MADE_NAN,
    FPV_INTERVAL_UNKNOWN
} FpvIntervalKind;

/* Equal ends are a point, which may be an infinity or a zero with the left end's sign. Otherwise the value
 * is finite, even if an end is not. Both ends of a NaN are NaN. */
typedef struct {
    FpvIntervalKind kind;
    mpfi_t range;
} FpvInterval;

void fpv_interval_init(FpvInterval *x, unsigned precision);
void fpv_interval_clear(FpvInterval *x);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvInterval, fpv_interval_clear)

static inline mpfr_srcptr fpv_lower(const FpvInterval *x)
{
    return &x->range->left;
}

static inline mpfr_srcptr fpv_upper(const FpvInterval *x)
{
    return &x->range->right;
}

/* True of a NaN too. */
static inline bool fpv_interval_is_point(const FpvInterval *x)
{
    return !mpfr_less_p(fpv_lower(x), fpv_upper(x));
}

static inline bool fpv_interval_has_zero(const FpvInterval *x)
{
    return x->kind == FPV_INTERVAL_NUMBER && mpfr_sgn(fpv_lower(x)) <= 0 && mpfr_sgn(fpv_upper(x)) >= 0;
}

void fpv_interval_set_ball(FpvInterval *x, FpvBall ball);
FpvBall fpv_interval_to_ball(const FpvInterval *x);
/* Keeps that share of its width, about its midpoint. */
void fpv_interval_narrow(FpvInterval *x, double share);

/* An interval as FpvReal.fine holds it: words that may be copied freely. */
size_t fpv_interval_words(unsigned precision);
/* Returns the ball that goes with the words. */
FpvBall fpv_interval_pack(uint64_t *fine, const FpvInterval *x);
/* `fine` may be NULL. If not, it was packed at x's precision. */
void fpv_interval_unpack(FpvInterval *x, FpvBall ball, const uint64_t *fine);
void fpv_packed_interval_negate(uint64_t *fine, size_t words);

/* `out` is none of the operands, and has their precision. */
void fpv_interval_apply(FpvInterval *out, FpvRealOp op, const FpvInterval *const in[]);
