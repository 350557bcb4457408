/* Harmonic means of values that may both be zero, as in van Leer's `x * y > 0 ? 2 * x * y / (x + y) : 0`.
 *
 * No enclosure bounds that quotient, at any precision, but where x y > 0 the quotient x y / (x + y) lies
 * between 0 and (x + y) / 4. So the test and the division are listed under one question. */
#include "tools/reals/choices/worlds.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

enum { MAX_FACTOR_DEPTH = 4 };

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
    const FpvRecord *record = fpv_history_maker(product->history, name, product->lane);
    if (!record || depth == MAX_FACTOR_DEPTH)
        return false;
    const uint64_t a = record->operands[0][product->lane], b = record->operands[1][product->lane];
    if (record->op == FPV_REAL_MUL)
        return take_factor(product, a, depth + 1) && take_factor(product, b, depth + 1);
    return record->op == FPV_REAL_ADD && a == b && take_constant(product, 2) &&
           take_factor(product, a, depth + 1);
}

/* The name of a product of the terms, or 0. Of several, one whose sign has been tested, or else the latest.
 */
static uint64_t tested_product(const FpvWorker *worker, const uint64_t terms[2], unsigned lane)
{
    uint64_t latest = 0;
    for (unsigned slot = 0; slot < FPV_RECORDS; slot++) {
        const FpvRecord *record = &worker->history.records[slot];
        if (!record->first_name || record->op != FPV_REAL_MUL ||
            !are_terms(record->operands[0][lane], record->operands[1][lane], terms))
            continue;
        if (fpv_sign_was_tested(worker, record->first_name + lane, lane))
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
    const FpvRecord *sum = fpv_history_maker(history, denominator, lane);
    if (!sum || sum->op != FPV_REAL_ADD)
        return 0;
    Product product = { history, lane, { sum->operands[0][lane], sum->operands[1][lane] }, .constant = 1 };
    if (!take_factor(&product, numerator, 0) || !product.has_term[0] || !product.has_term[1])
        return 0;
    *constant = product.constant;
    return tested_product(worker, product.terms, lane);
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
    fpv_world_adopt_row(bound, numerator->type, lanes);
    return bound->known = lanes;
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

void fpv_harmonic_divide(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvShadowRegister *in[] = { fpv_source_shadow(warp, step, 0), fpv_source_shadow(warp, step, 1) };
    const FpvLanes whole = in[0]->type == in[1]->type ? in[0]->whole & in[1]->whole & active : 0;
    const FpvLanes lanes =
        whole ? fpv_lanes_around_zero(warp, step, 0, whole) | fpv_lanes_around_zero(warp, step, 1, whole) : 0;
    if (G_UNLIKELY(lanes))
        divide_around_zero(warp, step, active, lanes);
    else
        fpv_exact_float(warp, step, active);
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

FpvLanes fpv_products_of_opposites(FpvWorker *worker, const FpvRow *row, FpvLanes lanes)
{
    const unsigned leader = (unsigned)__builtin_ctz(lanes);
    const FpvRecord *product = fpv_history_maker(&worker->history, row->name[leader], leader);
    FpvLanes products = 0;
    FPV_EACH_LANE(lane, product && product->op == FPV_REAL_MUL ? lanes : 0)
        products |= (FpvLanes)(row->name[lane] == product->first_name + lane) << lane;
    return products ? opposite_factors(worker, product, products) : 0;
}
