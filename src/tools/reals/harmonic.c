/* Harmonic means of values that may both be zero, as in van Leer's `x * y > 0 ? 2 * x * y / (x + y) : 0`.
 *
 * No enclosure bounds that quotient, at any precision, but where x y > 0 the quotient x y / (x + y) lies
 * between 0 and (x + y) / 4. So the test and the division are listed under one question. */
#include "emu/ops/relation.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"
#include "tools/reals/worlds.h"

enum { MAX_FACTOR_DEPTH = 4 };

/* The record of what made a lane's value, or NULL. The name has no sign. */
static const FpvRecord *maker_of(const FpvHistory *history, uint64_t name, unsigned lane)
{
    const FpvRecord *record = history->records ? fpv_history_slot(history, name) : NULL;
    return record && record->first_name && record->first_name + lane == name ? record : NULL;
}

static bool are_terms(uint64_t a, uint64_t b, const uint64_t terms[2])
{
    return (a == terms[0] && b == terms[1]) || (a == terms[1] && b == terms[0]);
}

/* A product, taken apart into a constant and the two terms of a sum. */
typedef struct {
    const FpvHistory *history;
    unsigned lane;
    uint64_t terms[2];
    bool has_term[2];
    double constant;
} Product;

static bool take_constant(Product *product, double factor)
{
    const double old = product->constant;
    product->constant *= factor;
    return fabs(ilogb(product->constant) + 0.5) < 100 && fma(old, factor, -product->constant) == 0;
}

static bool take_factor(Product *product, uint64_t name, unsigned depth)
{
    for (unsigned term = 0; term < 2; term++) {
        if (name == product->terms[term] && !product->has_term[term])
            return product->has_term[term] = true;
    }
    if (!isnan(fpv_bits_double(name)))
        return take_constant(product, fpv_bits_double(name));
    const FpvRecord *record = maker_of(product->history, name, product->lane);
    if (!record || depth == MAX_FACTOR_DEPTH)
        return false;
    const uint64_t a = record->operands[0][product->lane], b = record->operands[1][product->lane];
    if (record->op == FPV_REAL_MUL)
        return take_factor(product, a, depth + 1) && take_factor(product, b, depth + 1);
    return record->op == FPV_REAL_ADD && a == b && take_constant(product, 2) &&
           take_factor(product, a, depth + 1);
}

static FpvLeaning *leaning_of(const FpvWorker *worker, uint64_t product, unsigned lane)
{
    FpvLeaning *leaning = &worker->room->leanings[product / FPV_WARP_SIZE % FPV_RECORDS];
    if (leaning->first_name != product - lane)
        *leaning = (FpvLeaning){ .first_name = product - lane };
    return leaning;
}

void fpv_ask_sign(FpvWorlds *truth, uint64_t product, bool seems_positive, bool tests_positive, unsigned lane)
{
    enum { ORDER_BIT = 62 };
    const FpvLanes bit = fpv_lane_bit(lane);
    FpvLeaning *leaning = leaning_of(truth->worker, product, lane);
    if (leaning->sure & bit) {
        truth->at->bits[lane] = tests_positive;
        truth->at->known |= bit;
        return;
    }
    leaning->positive |= seems_positive ? bit & ~leaning->asked : 0;
    leaning->asked |= bit;
    const unsigned positive_world = !(leaning->positive & bit);
    truth->questions[lane] = (FpvQuestions){ 1, { product ^ (uint64_t)positive_world << ORDER_BIT } };
    for (unsigned index = 0; index < 2; index++) {
        truth->at[index].bits[lane] = (index == positive_world) == tests_positive;
        truth->at[index].known |= bit;
    }
}

/* The name of a product of the terms, or 0. Of several, one whose sign has been tested, or else the latest.
 */
static uint64_t tested_product(const FpvWorker *worker, const uint64_t terms[2], unsigned lane)
{
    uint64_t latest = 0;
    for (unsigned slot = 0; slot < FPV_RECORDS; slot++) {
        const FpvRecord *record = &worker->history.records[slot];
        const FpvLeaning *leaning = &worker->room->leanings[slot];
        if (!record->first_name || record->op != FPV_REAL_MUL ||
            !are_terms(record->operands[0][lane], record->operands[1][lane], terms))
            continue;
        if (leaning->first_name == record->first_name && (leaning->asked | leaning->sure) >> lane & 1)
            return record->first_name + lane;
        latest = MAX(latest, record->first_name + lane);
    }
    return latest;
}

/* The name of x y, if that was computed and the quotient is constant x y / (x + y); or else 0. */
static uint64_t find_product(double *constant, const FpvWorker *worker, uint64_t numerator,
                             uint64_t denominator, unsigned lane)
{
    const FpvHistory *history = &worker->history;
    const FpvRecord *sum = maker_of(history, denominator, lane);
    if (!sum || sum->op != FPV_REAL_ADD)
        return 0;
    Product product = { history, lane, { sum->operands[0][lane], sum->operands[1][lane] }, .constant = 1 };
    if (!take_factor(&product, numerator, 0) || !product.has_term[0] || !product.has_term[1])
        return 0;
    *constant = product.constant;
    return tested_product(worker, product.terms, lane);
}

/* The lanes in which a source is a finite value whose sign is not known. */
static FpvLanes around_zero(const FpvWarp *warp, const FpvStep *step, unsigned source, FpvLanes lanes)
{
    const FpvShadowRegister *shadow = fpv_source_shadow(warp, step, source);
    const bool may_be = shadow->type == step->instruction->type && fpv_worker(warp)->mode == FPV_MODE_PROVE;
    lanes &= may_be ? shadow->whole & ~fpv_warp_shadow(warp)->lost.undecided : 0;
    FpvLanes found = 0;
    FPV_EACH_LANE(lane, lanes) {
        const FpvBall ball = fpv_row_ball(shadow->row, lane);
        found |= (FpvLanes)(!fpv_ball_has_sign(ball) && fpv_ball_is_known(ball)) << lane;
    }
    return found ? fpv_signs(fpv_worker(warp), (FpvInput){ .row = shadow->row }, found).open : 0;
}

/* Encloses the quotients, on condition that x y > 0, in a new world. `quarters` holds a quarter of each one's
 * constant. Returns the lanes where it could. */
static FpvLanes bound_quotients(FpvWorld *bound, FpvWorker *worker, const FpvShadowRegister *numerator,
                                const FpvRow *sum, const FpvRow *quarters, FpvLanes lanes)
{
    FpvRow *row = fpv_world_row(worker, bound), *shifts = worker->scratch[1], *likely = worker->scratch[2];
    const FpvInput in[] = { { .row = sum }, { quarters, true }, { shifts, true } }, all = { .row = row };
    fpv_real_apply(worker->tier, row, FPV_REAL_MUL, in, lanes);
    lanes = fpv_real_hull(worker->tier, row, all, fpv_constant(worker, 0), lanes);
    /* An estimate goes by the quotient of the midpoints, with the error of the bound. */
    FPV_EACH_LANE(lane, worker->tier->estimates ? lanes : 0) {
        const double guess = numerator->row->hi[lane] / sum->hi[lane],
                     end = quarters->hi[lane] * sum->hi[lane];
        shifts->hi[lane] = (isfinite(guess) ? CLAMP(guess, MIN(end, 0), MAX(end, 0)) : 0) - end;
    }
    if (worker->tier->estimates) {
        fpv_real_apply(worker->tier, likely, FPV_REAL_FMA, in, lanes);
        lanes = fpv_real_hull(worker->tier, row, (FpvInput){ .row = likely }, all, lanes);
    }
    fpv_history_name(&worker->history, row, lanes);
    FPV_EACH_LANE(lane, lanes)
        bound->bits[lane] = fpv_float_from_double(numerator->type, row->hi[lane], FPV_ROUND_NEAREST);
    bound->type = numerator->type;
    return bound->known = bound->whole = lanes;
}

static void divide_around_zero(FpvWarp *warp, const FpvStep *step, FpvLanes active, FpvLanes lanes)
{
    FpvWorker *worker = fpv_worker(warp);
    const FpvShadowRegister *numerator = fpv_source_shadow(warp, step, 0),
                            *sum = fpv_source_shadow(warp, step, 1);
    g_autoptr(FpvWorlds) is_positive = fpv_worlds_new(worker);
    g_autoptr(FpvWorlds) bound = fpv_worlds_new(worker);
    g_autoptr(FpvWorlds) quotient = fpv_worlds_new(worker);
    FpvRow *quarters = worker->scratch[0];
    FPV_EACH_LANE(lane, lanes) {
        double constant = 0;
        const uint64_t product =
            find_product(&constant, worker, numerator->row->name[lane], sum->row->name[lane], lane);
        quarters->hi[lane] = constant / 4;
        if (product)
            fpv_ask_sign(is_positive, product, numerator->row->hi[lane] * constant > 0, true, lane);
    }
    lanes = bound_quotients(bound->at, worker, numerator, sum->row, quarters, is_positive->at->known);
    fpv_exact_float(warp, step, active);
    const FpvHolder result = fpv_destination_holder(warp, step, 0);
    fpv_worlds_take(quotient, result, lanes);
    fpv_worlds_pair(quotient, is_positive, bound, quotient, lanes);
    fpv_worlds_put(quotient, result, lanes);
}

static void divide(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvShadowRegister *in[] = { fpv_source_shadow(warp, step, 0), fpv_source_shadow(warp, step, 1) };
    const FpvLanes whole = in[0]->type == in[1]->type ? in[0]->whole & in[1]->whole & active : 0;
    const FpvLanes lanes = whole ? around_zero(warp, step, 0, whole) | around_zero(warp, step, 1, whole) : 0;
    if (G_UNLIKELY(lanes))
        divide_around_zero(warp, step, active, lanes);
    else
        fpv_exact_float(warp, step, active);
}

static unsigned relations_of(const FpvStep *comparison)
{
    return fpv_compare_relations(comparison->instruction->variant) & ~FPV_UNORDERED;
}

/* An estimate of a product may have a sign where that of the sum has none. */
static void note_positive(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const FpvShadowRegister *tested = fpv_source_shadow(warp, step, 0);
    const FpvLanes holds = *fpv_predicate(warp, step->d);
    lanes &= tested->type == step->instruction->type ? tested->whole : 0;
    FPV_EACH_LANE(lane, lanes & (relations_of(step) == FPV_GREATER ? holds : ~holds)) {
        const uint64_t name = tested->row->name[lane];
        if (tested->row->hi[lane] > 0 && maker_of(&fpv_worker(warp)->history, name, lane))
            leaning_of(fpv_worker(warp), name, lane)->sure |= fpv_lane_bit(lane);
    }
}

/* The lanes in which the factors of a product are identically opposite. It is then not positive, and their
 * sum is a plain zero, which has no record. */
static FpvLanes opposite_factors(FpvWorker *worker, const FpvRecord *product, FpvLanes lanes)
{
    FpvRecord sum = *product;
    sum.op = FPV_REAL_ADD;
    FpvRow *row = worker->scratch[0];
    FPV_EACH_LANE(lane, lanes)
        fpv_row_put_ball(worker->tier, row, lane, (FpvBall){ 0, 0, 1 });
    FpvLanes opposite = 0;
    FPV_EACH_LANE(lane,
                  fpv_history_settle_zeros(&worker->history, worker->tier, row, &sum, lanes) ? lanes : 0)
        opposite |= (FpvLanes)(row->radius[lane] == 0) << lane;
    return opposite;
}

static void test_sign(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    fpv_exact_compare(warp, step, active);
    const FpvHolder result = fpv_destination_holder(warp, step, 0);
    const FpvLanes open = result.shadow->taint.undecided & active;
    if (fpv_worker(warp)->tier->estimates)
        note_positive(warp, step, active & ~open);
    FpvLanes lanes = open ? around_zero(warp, step, 0, open) : 0;
    if (!lanes)
        return;
    g_autoptr(FpvWorlds) truth = fpv_worlds_new(fpv_worker(warp));
    const FpvRow *row = fpv_source_shadow(warp, step, 0)->row;
    const unsigned leader = (unsigned)__builtin_ctz(lanes);
    const FpvRecord *product = maker_of(&truth->worker->history, row->name[leader], leader);
    FpvLanes products = 0, negated = 0;
    FPV_EACH_LANE(lane, lanes) {
        products |= (FpvLanes)(product && product->op == FPV_REAL_MUL &&
                               row->name[lane] == product->first_name + lane)
                    << lane;
        negated |= (FpvLanes)((row->name[lane] & FPV_NAME_NEGATED) != 0) << lane;
    }
    lanes = products | fpv_vanishing_lanes(warp, step, 0, lanes & ~negated);
    const bool tests_positive = relations_of(step) == FPV_GREATER;
    truth->at->known = product && products ? opposite_factors(truth->worker, product, products) : 0;
    FPV_EACH_LANE(lane, lanes) {
        if (truth->at->known >> lane & 1)
            truth->at->bits[lane] = !tests_positive;
        else
            fpv_ask_sign(truth, row->name[lane], row->hi[lane] > 0, tests_positive, lane);
    }
    fpv_worlds_put(truth, result, lanes);
}

/* x > 0, or its opposite. */
static bool is_sign_test(const FpvStep *step)
{
    const FpvInstruction *test = step->instruction;
    return test->opcode == FPV_OP_SETP && test->combine == FPV_COMBINE_NONE &&
           fpv_is_immediate(test->sources[1]) && test->sources[1].value == 0 &&
           (relations_of(step) == FPV_GREATER || relations_of(step) == (FPV_LESS | FPV_EQUAL));
}

FpvHandler fpv_harmonic_handler(const FpvStep *step)
{
    const FpvPlan *plan = fpv_plan(step);
    if (plan->part_count != 1 || plan->policy != FPV_POLICY_EXACT ||
        !fpv_is_wide_float(step->instruction->type) || !step->instruction->destination_count ||
        !plan->destinations[0])
        return NULL;
    return step->instruction->opcode == FPV_OP_DIV ? divide : is_sign_test(step) ? test_sign : NULL;
}
