/* Real numbers, held as enclosures, 32 at a time.
 *
 * There is one promise: a result encloses the true function of every point of its operands. Infinities,
 * NaN and the sign of zero are data, and follow IEEE 754 as if its precision and range had no end.
 *
 * The fast tier computes with double-double balls. The fine tier computes with MPFI intervals of a chosen
 * precision, and keeps a ball around each, so that a value of either tier can be read as a ball.
 *
 * Either tier may estimate instead. Its radii then promise nothing, but are far wider than the error is
 * likely to be: see real/estimate.h. */
#pragma once

#include "base/lanes.h"
#include "num/float.h"

#include <glib.h>
#include <math.h>

/* The points within `radius` of hi + lo, where hi is hi + lo rounded to nearest. An infinity or a NaN has
 * a radius of zero. An infinite radius means that nothing is known: the value may even be a NaN. */
typedef struct {
    double hi, lo, radius;
} FpvBall;

/* The `lo` of a NaN that an operation made. A NaN that came from the inputs has 0. */
#define FPV_MADE_NAN 1.0

static inline bool fpv_ball_is_known(FpvBall ball)
{
    return ball.radius < INFINITY;
}

/* True only if the sign of `hi` is that of every point. */
static inline bool fpv_ball_has_sign(FpvBall ball)
{
    return ball.radius == 0 || fabs(ball.hi) > 2 * ball.radius;
}

#define FPV_NAME_NEGATED (UINT64_C(1) << 63)

/* One value. Values of equal `name` are equal, and its top bit negates; this folder reads names and leaves
 * it to the caller to give them. `tag` and `origin` are the caller's too. */
typedef struct {
    FpvBall ball;
    uint64_t name;
    uint32_t tag, origin;
    uint64_t fine[]; /* FpvTier.fine_words of them. fine[0] == 0: there is no more than the ball. */
} FpvReal;

/* A value for each lane. */
typedef struct {
    _Alignas(64) double hi[FPV_WARP_SIZE];
    double lo[FPV_WARP_SIZE], radius[FPV_WARP_SIZE];
    uint64_t name[FPV_WARP_SIZE];
    uint32_t tag[FPV_WARP_SIZE];
    uint64_t fine[]; /* lane after lane */
} FpvRow;

typedef struct {
    const FpvRow *row;
    bool plain; /* only row->hi is filled in, and holds the values themselves */
} FpvInput;

static inline FpvBall fpv_row_ball(const FpvRow *row, unsigned lane)
{
    return (FpvBall){ row->hi[lane], row->lo[lane], row->radius[lane] };
}

static inline FpvBall fpv_input_ball(FpvInput input, unsigned lane)
{
    return input.plain ? (FpvBall){ input.row->hi[lane], 0, 0 } : fpv_row_ball(input.row, lane);
}

typedef enum {
#define REAL_OP(op, ...) FPV_REAL_##op,
#include "real/operations.def"
    FPV_REAL_OP_COUNT
} FpvRealOp;

enum { FPV_REAL_MAX_OPERANDS = 4 };

static inline bool fpv_real_op_adds(FpvRealOp op)
{
    return op == FPV_REAL_ADD || op == FPV_REAL_SUB || op == FPV_REAL_FMA;
}

static inline bool fpv_real_op_is_sum_or_product(FpvRealOp op)
{
    return fpv_real_op_adds(op) || op == FPV_REAL_MUL;
}

static inline bool fpv_real_op_gives_whole(FpvRealOp op)
{
    return op == FPV_REAL_FLOOR || op == FPV_REAL_CEIL || op == FPV_REAL_TRUNC || op == FPV_REAL_RINT ||
           op == FPV_REAL_ROUND;
}

const char *fpv_real_op_name(FpvRealOp op);
unsigned fpv_real_op_operands(FpvRealOp op);
bool fpv_real_op_find(FpvRealOp *op, const char *name);

/* The lanes in which each outcome of a comparison is possible. It is decided where just one is. */
typedef struct {
    FpvLanes less, equal, greater, unordered;
} FpvOrdering;

/* A way to compute, and its scratch space: each thread has its own. */
typedef struct {
    unsigned precision; /* in bits; 0 for the fast tier */
    size_t fine_words;  /* 0 in the fast tier */
    bool estimates;
    const struct FpvBallKernels *kernels;
    struct FpvIntervalScratch *scratch;
} FpvTier;

/* An estimate's radius is this many times the distance between its two computations, so that no choice is
 * decided by chance. */
#define FPV_ESTIMATE_MARGIN 0x1p20

FpvTier *fpv_tier_new(unsigned precision);
FpvTier *fpv_tier_new_estimating(unsigned precision);
void fpv_tier_free(FpvTier *tier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvTier, fpv_tier_free)

/* Zeros. */
FpvRow *fpv_row_new(const FpvTier *tier);
void fpv_row_free(FpvRow *row);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvRow, fpv_row_free)

/* Everything below leaves the lanes outside `lanes` alone, and `out` may be an operand. */

/* Sets the enclosures, and not the names or tags. */
void fpv_real_apply(FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[], FpvLanes lanes);
FpvOrdering fpv_real_compare(FpvTier *tier, FpvInput a, FpvInput b, FpvLanes lanes);
/* The one outcome that the midpoints have, in the lanes where both are finite. */
FpvOrdering fpv_real_compare_midpoints(FpvTier *tier, FpvInput a, FpvInput b, FpvLanes lanes);
/* Returns the lanes where the two meet, which is to be no further apart than their enclosures can explain,
 * and there encloses both. It too leaves names and tags. An estimate is that of `a`, which must be the one
 * that the midpoints choose: the other may be as far off as the radii, and so much farther than the errors.
 */
FpvLanes fpv_real_hull(FpvTier *tier, FpvRow *out, FpvInput a, FpvInput b, FpvLanes lanes);
/* The square root of a finite value around zero, on condition that it is not negative. */
void fpv_real_root_near_zero(FpvTier *tier, FpvRow *out, FpvInput in, FpvLanes lanes);

/* A plain input's values are named by their bits as doubles, and have no tag. */
void fpv_row_copy(const FpvTier *tier, FpvRow *out, FpvInput in, FpvLanes lanes);
void fpv_row_negate(const FpvTier *tier, FpvRow *row, FpvLanes lanes);

void fpv_row_get(const FpvTier *tier, FpvReal *value, const FpvRow *row, unsigned lane);
void fpv_row_put(const FpvTier *tier, FpvRow *row, unsigned lane, const FpvReal *value);
void fpv_row_put_ball(const FpvTier *tier, FpvRow *row, unsigned lane, FpvBall ball);

/* Rounds a lane's value once to a float type. False if its points do not all round alike. */
bool fpv_real_round(FpvTier *tier, uint64_t *bits, FpvType type, FpvRounding rounding, FpvInput in,
                    unsigned lane);
