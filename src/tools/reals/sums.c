/* Sums and products of f32 and f64 in the fast tier, which are most of any run: each in one sweep from
 * registers to registers. Steps that meet anything unusual go to the general handler. */
#include "real/estimates.h"
#include "tools/reals/handlers.h"
#include "tools/reals/vectors.h"

typedef struct {
    const void *bits;
    const FpvRow *row;
    FpvLanes whole;
    int64_t sign; /* XORed in */
} SumInput;

/* Adds the lanes that are neither plain nor whole to *unusual. */
FPV_VECTOR_INLINE SumInput operand_of(const FpvWarp *warp, const FpvSumOperand *planned, FpvType type,
                                      FpvLanes active, FpvLanes *unusual)
{
    const FpvShadowRegister *shadow = &fpv_warp_shadow(warp)->registers[planned->shadow];
    *unusual |= shadow->mixed | shadow->taint.undecided | (shadow->type == type ? 0 : shadow->whole);
    return (SumInput){ warp->registers + planned->slot, shadow->row, shadow->whole & active, planned->sign };
}

FPV_VECTOR_INLINE Vector signed_as(Vector value, const SumInput *operand)
{
    return (Vector)((Integers)value ^ operand->sign);
}

FPV_VECTOR_INLINE Vector point_of(const SumInput *operand, FpvType type, unsigned first)
{
    return signed_as(load_numbers(operand->bits, type, first), operand);
}

FPV_VECTOR_INLINE Balls ball_of(const SumInput *operand, FpvType type, unsigned first)
{
    Balls value = load_row(operand->row, first);
    if (operand->whole != FPV_EVERY_LANE)
        value =
            choose_balls(operand->whole >> first, value, points(load_numbers(operand->bits, type, first)));
    return (Balls){ signed_as(value.hi, operand), signed_as(value.lo, operand), value.radius };
}

FPV_VECTOR_INLINE void record_names(uint64_t *names, SumInput operand, FpvType type)
{
    EACH_VECTOR(first) {
        Vector name = load_numbers(operand.bits, type, first);
        if (operand.whole)
            name = choose(operand.whole >> first, load(operand.row->name + first), name);
        store(names + first, FULL_MASK, signed_as(name, &operand));
    }
}

/* a b + c, or with one operand fewer. The product of two f32 is a double. */
FPV_VECTOR_INLINE Balls evaluate(const SumInput in[3], FpvRealOp op, FpvType type, unsigned first)
{
    const SumInput *a = &in[0], *b = &in[1], *c = op == FPV_REAL_ADD ? &in[1] : &in[2];
    const bool multiplies = op != FPV_REAL_ADD;
    if (!a->whole && (!multiplies || (!b->whole && type == FPV_F32))) {
        const Vector term =
            multiplies ? point_of(a, type, first) * point_of(b, type, first) : point_of(a, type, first);
        if (op == FPV_REAL_MUL)
            return points(term);
        return add_point(c->whole ? ball_of(c, type, first) : points(point_of(c, type, first)), term);
    }
    Balls term;
    if (!multiplies)
        term = ball_of(a, type, first);
    else if (a->whole && b->whole)
        term = multiply(ball_of(a, type, first), ball_of(b, type, first));
    else if (a->whole)
        term = multiply_by_point(ball_of(a, type, first), point_of(b, type, first));
    else if (b->whole)
        term = multiply_by_point(ball_of(b, type, first), point_of(a, type, first));
    else
        term = multiply_points(point_of(a, type, first), point_of(b, type, first));
    if (op == FPV_REAL_MUL)
        return term;
    return c->whole ? add(term, ball_of(c, type, first)) : add_point(term, point_of(c, type, first));
}

FPV_VECTOR_INLINE Estimates estimate_of(const SumInput *operand, FpvType type, unsigned first)
{
    return as_estimates(operand->whole ? ball_of(operand, type, first)
                                       : points(point_of(operand, type, first)));
}

FPV_VECTOR_INLINE Balls estimate(const SumInput in[3], FpvRealOp op, FpvType type, unsigned first)
{
    const Estimates a = estimate_of(&in[0], type, first), b = estimate_of(&in[1], type, first);
    return as_balls(op == FPV_REAL_ADD ? estimate_sum(a, b)
                    : op == FPV_REAL_MUL
                        ? estimate_product(a, b)
                        : estimate_sum(estimate_product(a, b), estimate_of(&in[2], type, first)));
}

typedef struct {
    FpvRow *row;
    void *bits;
    uint64_t first_name;
    bool estimates;
} SumOutput;

/* Returns false, having written nothing, if some lane's result is not finite. All vectors are computed
 * before any is tested, so that their long chains of dependent sums overlap. */
FPV_VECTOR_TEMPLATE bool compute(FpvLanes *plain, SumOutput target, const SumInput in[3], FpvRealOp op,
                                 FpvType type, FpvLanes lanes)
{
    Balls values[FPV_WARP_SIZE / FPV_VECTOR_LANES];
    Vector probe = splat(0);
#pragma GCC unroll 4
    EACH_VECTOR(first) {
        const Balls value = values[first / FPV_VECTOR_LANES] =
            target.estimates ? estimate(in, op, type, first) : evaluate(in, op, type, first);
        probe = choose(lanes >> first, fused(value.hi + value.lo + value.radius, splat(0), probe), probe);
    }
    if (G_UNLIKELY((is_zero(probe) & FULL_MASK) != FULL_MASK))
        return false;
    const Integers names = lane_numbers() + (int64_t)target.first_name;
#pragma GCC unroll 4
    EACH_VECTOR(first) {
        const Balls value = values[first / FPV_VECTOR_LANES];
        store_row(target.row, first, lanes >> first, value);
        store(target.row->name + first, lanes >> first, (Vector)(names + first));
        *plain |= mask_lanes(store_nearest(target.bits, type, first, lanes >> first, value), first);
    }
    return true;
}

FPV_VECTOR_INLINE SumInput known_to_be(SumInput operand, FpvLanes whole)
{
    operand.whole = whole;
    return operand;
}

/* Mostly each operand is real in all the lanes or in none, and a factor alone is plain. Those cases get
 * copies of the code with no tests in them. */
FPV_VECTOR_INLINE bool compute_by_case(FpvLanes *plain, SumOutput target, const SumInput in[3], FpvRealOp op,
                                       FpvType type, FpvLanes lanes)
{
#define COMPUTE_AS(a, b)                                                                                     \
    compute(                                                                                                 \
        plain, target,                                                                                       \
        (SumInput[]){ known_to_be(in[0], a), known_to_be(in[1], b), known_to_be(in[2], FPV_EVERY_LANE) },    \
        op, type, lanes)
    if (op == FPV_REAL_ADD && (in[0].whole & in[1].whole) == FPV_EVERY_LANE && !(in[0].sign | in[1].sign))
        return compute(plain, target,
                       (SumInput[3]){ { .row = in[0].row, .whole = FPV_EVERY_LANE },
                                      { .row = in[1].row, .whole = FPV_EVERY_LANE } },
                       op, type, FPV_EVERY_LANE);
    if (op != FPV_REAL_FMA || in[2].whole == lanes) {
        if (in[0].whole == lanes && in[1].whole == lanes)
            return COMPUTE_AS(FPV_EVERY_LANE, FPV_EVERY_LANE);
        if (op != FPV_REAL_ADD && in[0].whole == lanes && !in[1].whole)
            return COMPUTE_AS(FPV_EVERY_LANE, 0);
        if (op != FPV_REAL_ADD && !in[0].whole && in[1].whole == lanes)
            return COMPUTE_AS(0, FPV_EVERY_LANE);
    }
    return compute(plain, target, in, op, type, lanes);
}

FPV_VECTOR_TEMPLATE bool sweep(FpvWarp *warp, const FpvSum *sum, FpvLanes active, FpvRealOp op, FpvType type,
                               bool estimates)
{
    FpvWorker *worker = fpv_worker(warp);
    FpvLanes unusual = 0, plain = 0;
    const SumInput in[3] = { operand_of(warp, &sum->in[0], type, active, &unusual),
                             operand_of(warp, &sum->in[1], type, active, &unusual),
                             op == FPV_REAL_FMA ? operand_of(warp, &sum->in[2], type, active, &unusual)
                                                : (SumInput){ 0 } };
    if (G_UNLIKELY(unusual & active) || worker->tier->precision)
        return false;
    FpvShadowRegister *result = &fpv_warp_shadow(warp)->registers[sum->out.shadow];
    const SumOutput target = { fpv_claim_row(worker, result, type, 0), warp->registers + sum->out.slot,
                               fpv_history_next_name(&worker->history), estimates };
    FpvRecord *record = fpv_history_record(&worker->history, target.first_name, op);
    if (record) {
        record_names(record->operands[0], in[0], type);
        record_names(record->operands[1], in[1], type);
        if (op == FPV_REAL_FMA)
            record_names(record->operands[2], in[2], type);
    }

    if (!compute_by_case(&plain, target, in, op, type, active))
        return false;
    if (record && op != FPV_REAL_MUL &&
        fpv_history_settle_zeros(&worker->history, worker->tier, target.row, record, active))
        plain = worker->kernels->narrow(target.bits, target.row, type, active);
    fpv_set_taint(result, active, (FpvTaint){ 0 });
    result->whole |= active & ~plain;
    return true;
}

#define SUM_HANDLER(name, op, type, estimates)                                                               \
    static __attribute__((noinline)) void name(FpvWarp *warp, const FpvStep *step, FpvLanes active)          \
    {                                                                                                        \
        const FpvSum *sum = &fpv_exact_step(step)->sum;                                                      \
        if (sweep(warp, sum, active, op, type, estimates))                                                   \
            return;                                                                                          \
        for (unsigned index = 0; index < sum->step_count; index++)                                           \
            fpv_exact_float(warp, step + index, active);                                                     \
    }

#define SUM_HANDLERS(name, op)                                                                               \
    SUM_HANDLER(name##_f32, op, FPV_F32, false)                                                              \
    SUM_HANDLER(name##_f64, op, FPV_F64, false)                                                              \
    SUM_HANDLER(estimate_##name##_f32, op, FPV_F32, true)                                                    \
    SUM_HANDLER(estimate_##name##_f64, op, FPV_F64, true)

SUM_HANDLERS(add, FPV_REAL_ADD)
SUM_HANDLERS(mul, FPV_REAL_MUL)
SUM_HANDLERS(fma, FPV_REAL_FMA)

/* a b + c, with no negation and no record to keep. Nearly always it is the term of a dot product of inputs,
 * which gets a copy of the code with those tests taken out. */
static void dot_term_f32(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvSum *sum = &fpv_exact_step(step)->sum;
    FpvWorker *worker = fpv_worker(warp);
    FpvShadowRegister *registers = fpv_warp_shadow(warp)->registers, *result = &registers[sum->out.shadow];
    const FpvShadowRegister *total = &registers[sum->in[2].shadow];
    const FpvLanes others = fpv_not_plain(&registers[sum->in[0].shadow]) |
                            fpv_not_plain(&registers[sum->in[1].shadow]) | ~total->whole;
    if (G_LIKELY(!(others & active) && total->type == FPV_F32 && result->type == FPV_F32 && result->row &&
                 !worker->tier->precision)) {
        const SumInput in[3] = { { .bits = warp->registers + sum->in[0].slot },
                                 { .bits = warp->registers + sum->in[1].slot },
                                 { .row = total->row, .whole = FPV_EVERY_LANE } };
        const SumOutput target = { result->row, warp->registers + sum->out.slot,
                                   fpv_history_next_name(&worker->history), .estimates = false };
        FpvLanes plain = 0;
        if (active == FPV_EVERY_LANE ? compute(&plain, target, in, FPV_REAL_FMA, FPV_F32, FPV_EVERY_LANE)
                                     : compute(&plain, target, in, FPV_REAL_FMA, FPV_F32, active)) {
            fpv_set_taint(result, active, (FpvTaint){ 0 });
            result->whole |= active & ~plain;
            return;
        }
    }
    fma_f32(warp, step, active);
}

FpvHandler FPV_SIMD_NAME(fpv_sum_handler)(const FpvSum *sum, FpvRealOp op, FpvType type, bool keeps_records,
                                          bool estimates)
{
    static const FpvHandler handlers[][2] = { [FPV_REAL_ADD] = { add_f32, add_f64 },
                                              [FPV_REAL_MUL] = { mul_f32, mul_f64 },
                                              [FPV_REAL_FMA] = { fma_f32, fma_f64 } };
    static const FpvHandler estimating[][2] = { [FPV_REAL_ADD] = { estimate_add_f32, estimate_add_f64 },
                                                [FPV_REAL_MUL] = { estimate_mul_f32, estimate_mul_f64 },
                                                [FPV_REAL_FMA] = { estimate_fma_f32, estimate_fma_f64 } };
    if (estimates)
        return estimating[op][type == FPV_F64];
    const bool negates = sum->in[0].sign || sum->in[1].sign || sum->in[2].sign;
    if (op == FPV_REAL_FMA && type == FPV_F32 && !keeps_records && !negates)
        return dot_term_f32;
    return handlers[op][type == FPV_F64];
}
