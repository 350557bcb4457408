/* Blame where errors cannot be weighed: infinities, NaNs, what lies beyond a double's range, and decisions.
 */
#include "explain/vote.h"
#include "num/ulp.h"

typedef struct {
    double computed, exact;
    double error;  /* computed - exact; infinite if they differ and one is not finite, NaN if not known */
    double radius; /* of the exact value */
    FpvTag tag;
} TracedNumber;

typedef struct {
    const FpvTracedOperation *operation;
    unsigned count;
    TracedNumber operands[FPV_REAL_MAX_OPERANDS], result;
} LaneOperation;

typedef struct {
    FpvTag tag;
    FpvGradedOrigin event;
    FpvTag from;
    bool is_root; /* of its event, which makes it a better example than a consequence */
} Blame;

#define EACH_OPERAND(in, lane)                                                                               \
    for (const TracedNumber *in = (lane)->operands; in < (lane)->operands + (lane)->count; in++)

static TracedNumber read_number(const FpvObservedValue *value, unsigned lane)
{
    const FpvBall ball = fpv_row_ball(value->exact, lane);
    const double computed = value->computed[lane];
    double error = (computed - ball.hi) - ball.lo;
    if (!fpv_ball_is_known(ball))
        error = NAN;
    else if (!isfinite(error))
        error = computed == ball.hi || (isnan(computed) && isnan(ball.hi)) ? 0 : INFINITY;
    return (TracedNumber){ computed, ball.hi, error, ball.radius, value->exact->tag[lane] };
}

static void read_lane(LaneOperation *read, const FpvTracedOperation *operation, unsigned lane)
{
    const FpvObservation *seen = operation->seen;
    read->operation = operation;
    read->count = seen->operand_count;
    for (unsigned i = 0; i < read->count; i++)
        read->operands[i] = read_number(&seen->operands[i], lane);
    if (!seen->is_comparison)
        read->result = read_number(&seen->result, lane);
}

static void write_lane(FpvBlames *blames, unsigned lane, Blame blame)
{
    blames->tag[lane] = blame.tag;
    blames->event[lane] = blame.event;
    blames->from[lane] = blame.from;
    blames->score[lane] = blame.is_root;
}

static bool is_tiny(FpvType type, double value)
{
    return fabs(value) < fpv_power_of_two(fpv_types[type].min_exponent);
}

/* The first operand that left the range and kept next to nothing of its value. */
static FpvTag ruined_operand(const LaneOperation *lane)
{
    EACH_OPERAND(in, lane)
        if (fpv_is_out_of_range(in->tag) && !(fabs(in->error) + in->radius < fabs(in->exact) / 2))
            return in->tag;
    return 0;
}

static FpvTag worst_operand(const LaneOperation *lane)
{
    const TracedNumber *worst = lane->operands;
    EACH_OPERAND(in, lane)
        if (in->tag && (!worst->tag || fabs(in->error / in->exact) > fabs(worst->error / worst->exact)))
            worst = in;
    return worst->tag;
}

static bool flushes_operand(const LaneOperation *lane)
{
    EACH_OPERAND(in, lane)
        if (lane->operation->flushes && in->computed != 0 && is_tiny(FPV_F32, in->computed))
            return true;
    return false;
}

/* An event that follows from an operand's leaving the range is that operand's doing. */
static Blame blame_event(const LaneOperation *lane, FpvGradedOrigin event)
{
    const FpvTag root = ruined_operand(lane);
    if (root)
        return (Blame){ root, event, root, false };
    event = flushes_operand(lane) ? FPV_ORIGIN_UNDERFLOW : event;
    return (Blame){ fpv_tag_new(event, lane->operation->site), event, worst_operand(lane), true };
}

static Blame blame_non_finite(const LaneOperation *lane)
{
    const bool is_nan = isnan(lane->result.computed);
    if (!is_nan && lane->result.error == 0)
        return (Blame){ 0 };
    const TracedNumber *source = NULL;
    EACH_OPERAND(in, lane)
        if ((is_nan ? isnan(in->computed) : isinf(in->computed)) && (!source || !source->tag))
            source = in;
    if (source)
        return (Blame){ .tag = source->tag || is_nan ? source->tag : worst_operand(lane) };
    return blame_event(lane, is_nan ? FPV_ORIGIN_INVALID : FPV_ORIGIN_OVERFLOW);
}

/* A conversion that saturates, or whose type has only a NaN for what is too large, shows no infinity. */
static bool overflows_unseen(const LaneOperation *lane)
{
    const double operand = lane->operands[0].computed, result = lane->result.computed;
    if (lane->operation->own_error != FPV_OWN_FROM_OPERAND || isinf(result) || lane->result.error == 0)
        return false;
    unsigned flags = 0;
    fpv_float_convert(lane->operation->type, FPV_F64, fpv_double_bits(operand), FPV_ROUND_NEAREST, &flags);
    return flags & FPV_FLOAT_OVERFLOW || isinf(operand);
}

/* A double cannot hold what an f64 operation loses below its range, so that is told from the operation. */
static bool underflows_unseen(const LaneOperation *lane)
{
    const FpvRealOp op = lane->operation->seen->op;
    const bool scales = op == FPV_REAL_MUL || op == FPV_REAL_FMA || op == FPV_REAL_DIV ||
                        op == FPV_REAL_EXP || op == FPV_REAL_EXP2 || op == FPV_REAL_EXP10 ||
                        op == FPV_REAL_POW || op == FPV_REAL_ERFC || op == FPV_REAL_NORMCDF;
    for (unsigned i = 0; i < lane->count; i++) {
        const double operand = lane->operands[i].computed;
        if (i < 2 ? operand == 0 || isinf(operand) : !is_tiny(FPV_F64, operand))
            return false;
    }
    return scales && lane->operation->type == FPV_F64 && is_tiny(FPV_F64, lane->result.computed);
}

/* What is out of range may leave the exact value less certain than the error is large. */
static FpvTag range_tag_of_vague(const LaneOperation *lane)
{
    EACH_OPERAND(in, lane)
        if (fpv_is_out_of_range(in->tag) && lane->result.radius > 0 &&
            lane->result.radius >= fabs(lane->result.error))
            return in->tag;
    return 0;
}

/* An infinity that is exact, as in max(-inf, x) or exp(-inf), has no error, and the vote saw a NaN for it. */
static bool is_measurable(const LaneOperation *lane, double own_error)
{
    EACH_OPERAND(in, lane)
        if (!isfinite(in->error) || !isfinite(in->computed))
            return false;
    return isfinite(lane->result.error) && isfinite(own_error);
}

void fpv_blame_unusual(FpvBlames *blames, const FpvTracedOperation *operation, unsigned lane)
{
    LaneOperation read;
    read_lane(&read, operation, lane);
    const FpvRealOp op = operation->seen->op;
    const FpvTag vague = range_tag_of_vague(&read), ruined = ruined_operand(&read);
    if (overflows_unseen(&read))
        write_lane(blames, lane, blame_event(&read, FPV_ORIGIN_OVERFLOW));
    else if (!isfinite(read.result.computed))
        write_lane(blames, lane, blame_non_finite(&read));
    else if (underflows_unseen(&read))
        write_lane(blames, lane, blame_event(&read, FPV_ORIGIN_UNDERFLOW));
    else if (vague || read.result.error == 0)
        write_lane(blames, lane, (Blame){ .tag = vague });
    else if (!is_measurable(&read, blames->own_error[lane]))
        write_lane(blames, lane, (Blame){ .tag = ruined ? ruined : worst_operand(&read) });
    else if (fpv_real_op_gives_whole(op) && read.result.radius == 0)
        write_lane(blames, lane, blame_event(&read, FPV_ORIGIN_FLIP));
}

void fpv_blame_flip(FpvBlames *blames, const FpvTracedOperation *operation, unsigned lane)
{
    LaneOperation read;
    read_lane(&read, operation, lane);
    Blame blame = blame_event(&read, FPV_ORIGIN_FLIP);
    blame.event = FPV_ORIGIN_FLIP;
    write_lane(blames, lane, blame);
}
