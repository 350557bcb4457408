#include "tools/reals/identity.h"

enum { MAX_TERMS = 24, MAX_EXPANSIONS = 24 };

void fpv_history_init(FpvHistory *history, uint64_t *shared_serials, bool remembers, bool numbers_values)
{
    *history = (FpvHistory){ .kernels = FPV_SIMD_PICK(fpv_row_kernels)(), .shared_serials = shared_serials };
    if (remembers)
        history->records = g_aligned_alloc0(FPV_RECORDS, sizeof(FpvRecord), _Alignof(FpvRecord));
    if (numbers_values)
        history->value_numbers = fpv_value_numbers_new();
}

void fpv_history_clear(FpvHistory *history)
{
    g_aligned_free(history->records);
    g_clear_pointer(&history->value_numbers, fpv_value_numbers_free);
}

void fpv_history_forget(FpvHistory *history)
{
    history->forgotten = history->serial;
    if (history->value_numbers)
        fpv_value_numbers_forget(history->value_numbers);
}

/* Draws are multiples of FPV_RECORDS, so consecutive serials always take consecutive records. */
void fpv_history_draw(FpvHistory *history)
{
    enum { SERIALS_PER_DRAW = 32 * FPV_RECORDS };
    history->serial = __atomic_fetch_add(history->shared_serials, SERIALS_PER_DRAW, __ATOMIC_RELAXED);
    history->serials_end = history->serial + SERIALS_PER_DRAW;
}

void fpv_history_name(FpvHistory *history, FpvRow *row, FpvLanes lanes)
{
    history->kernels->number(row->name, fpv_history_next_name(history), lanes);
}

/* A proof is found for one lane, the leader, and holds in each lane where the names that it relied on are
 * equal too. In a lane, a factor is the value named names[lane] ^ flip, which in the leader is `key`. */
typedef struct {
    const uint64_t *names;
    uint64_t flip, key;
} NamedFactor;

typedef struct {
    int coefficient;
    NamedFactor major, minor; /* major.key >= minor.key */
} Monomial;

typedef struct {
    const FpvHistory *history;
    unsigned leader;
    FpvLanes lanes;
    Monomial terms[MAX_TERMS];
    unsigned term_count;
} Proof;

#define EIGHT_ONES 1, 1, 1, 1, 1, 1, 1, 1
static const union {
    double values[FPV_WARP_SIZE];
    uint64_t names[FPV_WARP_SIZE];
} ones = { { EIGHT_ONES, EIGHT_ONES, EIGHT_ONES, EIGHT_ONES } }, zeros;

static NamedFactor constant_factor(const uint64_t *names)
{
    return (NamedFactor){ names, 0, names[0] };
}

/* Moves the leader's sign to the coefficient. */
static NamedFactor factor_of(const Proof *proof, const uint64_t *names, int *coefficient)
{
    const uint64_t flip = names[proof->leader] & FPV_NAME_NEGATED;
    *coefficient *= flip ? -1 : 1;
    return (NamedFactor){ names, flip, names[proof->leader] ^ flip };
}

static void rely_on_equality(Proof *proof, NamedFactor a, NamedFactor b)
{
    if (a.names != b.names)
        proof->lanes &= proof->history->kernels->matching(a.names, b.names, a.flip ^ b.flip);
}

static bool add_term(Proof *proof, int coefficient, NamedFactor a, NamedFactor b)
{
    const Monomial term = { coefficient, a.key >= b.key ? a : b, a.key >= b.key ? b : a };
    if (term.minor.key == 0) {
        rely_on_equality(proof, term.minor, constant_factor(zeros.names));
        return true;
    }
    for (Monomial *like = proof->terms; like < proof->terms + proof->term_count; like++) {
        if (like->major.key != term.major.key || like->minor.key != term.minor.key)
            continue;
        rely_on_equality(proof, like->major, term.major);
        rely_on_equality(proof, like->minor, term.minor);
        if ((like->coefficient += coefficient) == 0)
            *like = proof->terms[--proof->term_count];
        return true;
    }
    if (proof->term_count == MAX_TERMS)
        return false;
    proof->terms[proof->term_count++] = term;
    return true;
}

/* Adds coefficient * cofactor * what the record computed. Products of three factors are beyond it. */
static bool add_record(Proof *proof, const FpvRecord *record, int coefficient, NamedFactor cofactor)
{
    int signs[3] = { coefficient, record->op == FPV_REAL_SUB ? -coefficient : coefficient, coefficient };
    const NamedFactor a = factor_of(proof, record->operands[0], &signs[0]);
    if (record->op == FPV_REAL_ADD || record->op == FPV_REAL_SUB) {
        const NamedFactor b = factor_of(proof, record->operands[1], &signs[1]);
        return add_term(proof, signs[0], a, cofactor) && add_term(proof, signs[1], b, cofactor);
    }
    if (cofactor.key != ones.names[0])
        return false;
    rely_on_equality(proof, cofactor, constant_factor(ones.names));
    const NamedFactor b = factor_of(proof, record->operands[1], &signs[0]);
    if (record->op == FPV_REAL_FMA) {
        const NamedFactor c = factor_of(proof, record->operands[2], &signs[2]);
        if (!add_term(proof, signs[2], c, cofactor))
            return false;
    }
    return add_term(proof, signs[0], a, b);
}

/* The record that made a term's major factor, if it is still there. */
static const FpvRecord *maker_of(const Proof *proof, const Monomial *term)
{
    return fpv_history_maker(proof->history, term->major.key, proof->leader);
}

/* The youngest value cannot be part of any other, so it must be expanded if it is to cancel. */
static bool expand_youngest(Proof *proof)
{
    Monomial *youngest = NULL;
    for (Monomial *term = proof->terms; term < proof->terms + proof->term_count; term++) {
        if (maker_of(proof, term) && (!youngest || term->major.key > youngest->major.key))
            youngest = term;
    }
    if (!youngest)
        return false;
    const Monomial term = *youngest;
    const FpvRecord *record = maker_of(proof, &term);
    *youngest = proof->terms[--proof->term_count];
    _Alignas(64) uint64_t names[FPV_WARP_SIZE];
    proof->history->kernels->number(names, record->first_name, FPV_EVERY_LANE);
    rely_on_equality(proof, term.major, (NamedFactor){ .names = names });
    return add_record(proof, record, term.coefficient, term.minor);
}

/* The lanes, of those given, in which a record's result is zero by the leader's proof. Their results are
 * finite, and so is every value that sums and products made them from. */
static FpvLanes prove_zero(const FpvHistory *history, const FpvRecord *record, unsigned leader,
                           FpvLanes lanes)
{
    Proof proof;
    proof.history = history;
    proof.leader = leader;
    proof.lanes = lanes;
    proof.term_count = 0;
    bool possible = add_record(&proof, record, 1, constant_factor(ones.names));
    for (unsigned expansions = 0; possible && proof.term_count; expansions++)
        possible = expansions < MAX_EXPANSIONS && expand_youngest(&proof);
    return possible ? proof.lanes : 0;
}

bool fpv_history_settle_zeros(const FpvHistory *history, const FpvTier *tier, FpvRow *out,
                              const FpvRecord *record, FpvLanes lanes)
{
    bool any = false;
    for (FpvLanes left = history->kernels->around_zero(out) & lanes; left;) {
        const unsigned leader = (unsigned)__builtin_ctz(left);
        const FpvLanes proven = prove_zero(history, record, leader, left);
        FPV_EACH_LANE(lane, proven)
            fpv_row_put_ball(tier, out, lane, (FpvBall){ 0 });
        left &= ~(proven | fpv_lane_bit(leader));
        any |= proven != 0;
    }
    return any;
}

/* The lanes in which two inexact operands are known to be one finite value. */
static FpvLanes equal_operands(const FpvHistory *history, const FpvTier *tier, const FpvInput in[],
                               FpvLanes lanes)
{
    if (in[0].plain || in[1].plain)
        return 0;
    FpvLanes equal = history->kernels->matching(in[0].row->name, in[1].row->name, 0) & lanes;
    FPV_EACH_LANE(lane, history->value_numbers && tier->precision ? lanes & ~equal : 0)
        equal |= (FpvLanes)fpv_value_numbers_match(history->value_numbers, in[0], in[1], lane) << lane;
    FPV_EACH_LANE(lane, equal) {
        if (!(in[0].row->radius[lane] > 0 && in[0].row->radius[lane] < INFINITY))
            equal &= ~fpv_lane_bit(lane);
    }
    return equal;
}

/* x - x is 0, x / x is 1, and x x is not negative, none of which two separate enclosures show. Returns the
 * lanes that it has done. */
static FpvLanes apply_to_equals(const FpvHistory *history, FpvTier *tier, FpvRow *out, FpvRealOp op,
                                const FpvInput in[], FpvLanes lanes)
{
    const bool gains = op == FPV_REAL_SUB || op == FPV_REAL_DIV || op == FPV_REAL_MUL || op == FPV_REAL_FMA;
    FpvLanes done = gains ? equal_operands(history, tier, in, lanes) : 0;
    if (done && (op == FPV_REAL_MUL || op == FPV_REAL_FMA)) {
        fpv_real_apply(tier, out, op, (FpvInput[]){ in[0], in[0], in[op == FPV_REAL_FMA ? 2 : 0] }, done);
        return done;
    }
    FPV_EACH_LANE(lane, done) {
        if (op == FPV_REAL_SUB || fpv_ball_has_sign(fpv_row_ball(in[0].row, lane)))
            fpv_row_put_ball(tier, out, lane, (FpvBall){ op == FPV_REAL_DIV, 0, 0 });
        else
            done &= ~fpv_lane_bit(lane);
    }
    return done;
}

static bool is_not_negative(FpvInput in, unsigned lane)
{
    const FpvBall ball = fpv_input_ball(in, lane);
    return fpv_ball_has_sign(ball) ? ball.hi >= 0 : fpv_name_is_not_negative(in.row->name[lane]);
}

/* The lanes in which a magnitude or an extreme cannot be below zero. */
static FpvLanes not_negative_results(FpvRealOp op, const FpvInput in[], FpvLanes lanes)
{
    FpvLanes found = op == FPV_REAL_ABS ? lanes : 0;
    FPV_EACH_LANE(lane, op == FPV_REAL_MAX || op == FPV_REAL_MIN ? lanes : 0) {
        const bool a = is_not_negative(in[0], lane), b = is_not_negative(in[1], lane);
        const bool are_numbers = isfinite(fpv_input_ball(in[0], lane).hi + fpv_input_ball(in[1], lane).hi);
        found |= (FpvLanes)(are_numbers && (op == FPV_REAL_MAX ? a || b : a && b)) << lane;
    }
    return found;
}

void fpv_history_apply(FpvHistory *history, FpvTier *tier, FpvRow *out, FpvRealOp op, const FpvInput in[],
                       FpvLanes lanes)
{
    const uint64_t first_name = fpv_history_next_name(history);
    FpvRecord *record = fpv_history_record(history, first_name, op);
    if (record) {
        for (unsigned index = 0; index < (op == FPV_REAL_FMA ? 3U : 2U); index++)
            memcpy(record->operands[index],
                   in[index].plain ? (const void *)in[index].row->hi : in[index].row->name,
                   sizeof record->operands[index]);
    }
    const FpvLanes not_negative = not_negative_results(op, in, lanes);
    FPV_EACH_LANE(lane, history->value_numbers && tier->precision ? lanes : 0) {
        const uint64_t name = first_name + lane;
        fpv_value_numbers_add(history->value_numbers,
                              not_negative >> lane & 1 ? fpv_name_as_not_negative(name) : name, op, in, lane);
    }
    fpv_real_apply(tier, out, op, in, lanes & ~apply_to_equals(history, tier, out, op, in, lanes));
    history->kernels->number(out->name, first_name, lanes);
    FPV_EACH_LANE(lane, not_negative)
        out->name[lane] = fpv_name_as_not_negative(out->name[lane]);
    if (record && op != FPV_REAL_MUL)
        fpv_history_settle_zeros(history, tier, out, record, lanes);
}

FpvOrdering fpv_history_compare(const FpvHistory *history, FpvTier *tier, FpvInput a, FpvInput b,
                                FpvLanes lanes)
{
    FpvOrdering order = fpv_real_compare(tier, a, b, lanes);
    FPV_EACH_LANE(lane, history->value_numbers ? order.less & order.greater & ~order.unordered : 0) {
        if (fpv_value_numbers_match(history->value_numbers, a, b, lane)) {
            order.less &= ~fpv_lane_bit(lane);
            order.greater &= ~fpv_lane_bit(lane);
        }
    }
    return order;
}
