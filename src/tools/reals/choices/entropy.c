/* Terms of an entropy that a mask has made tiny: `p > 0 ? p * log(p) : 0`.
 *
 * A ball around such a p holds zero, so nothing bounds its logarithm. But p |log2 p| rises with p up to 1 /
 * e. So for 0 < p <= r, with r a double below that, the product is at most 1,075 r: as if the logarithm were
 * no larger than 1,075. That stands in for it in this product alone, and in the world where p > 0. */
#include "tools/reals/choices/worlds.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

#define LARGEST_LOGARITHM 1075.0

/* The lanes in which a source is too small for its ball to have a sign. */
static FpvLanes vanishing_lanes(const FpvWarp *warp, const FpvStep *step, unsigned source, FpvLanes lanes)
{
    const FpvShadowRegister *shadow = fpv_source_shadow(warp, step, source);
    const FpvWorker *worker = fpv_worker(warp);
    const bool may_be = worker->mode == FPV_MODE_PROVE && !worker->tier->precision;
    FpvLanes found = 0;
    FPV_EACH_LANE(lane, may_be && fpv_is_wide_float(shadow->type) ? shadow->whole & lanes : 0) {
        const FpvBall ball = fpv_row_ball(shadow->row, lane);
        found |= (FpvLanes)(ball.radius < 0x1p-400 && fabs(ball.hi) < ball.radius) << lane;
    }
    return found;
}

static FpvLogarithm *slot_of(const FpvWorker *worker, uint64_t name)
{
    return &worker->room->logarithms[name % G_N_ELEMENTS(worker->room->logarithms)];
}

static void take_logarithm(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvShadowRegister *argument = fpv_source_shadow(warp, step, 0);
    const FpvLanes lanes = vanishing_lanes(warp, step, 0, active);
    uint64_t names[FPV_WARP_SIZE];
    FPV_EACH_LANE(lane, lanes)
        names[lane] = argument->row->name[lane];
    fpv_exact_float(warp, step, active);
    const FpvShadowRegister *result = fpv_destination_shadow(warp, step, 0);
    FPV_EACH_LANE(lane, lanes & result->whole) {
        *slot_of(fpv_worker(warp), result->row->name[lane]) =
            (FpvLogarithm){ result->row->name[lane], names[lane] };
        fpv_worker(warp)->room->has_logarithms = true;
    }
}

FpvRealOp fpv_exact_op(const FpvStep *step)
{
    const FpvPlan *plan = fpv_plan(step);
    const FpvPart *part = plan->parts;
    bool applies =
        plan->part_count == 1 && plan->policy == FPV_POLICY_EXACT && part->method == FPV_METHOD_APPLY;
    for (unsigned index = 0; applies && index < part->count; index++)
        applies = part->in[index].operand == index && fpv_is_wide_float(part->in[index].type);
    return applies ? part->op : FPV_REAL_OP_COUNT;
}

FpvHandler fpv_entropy_handler(const FpvStep *step)
{
    const FpvRealOp op = fpv_exact_op(step);
    const bool is_logarithm = op == FPV_REAL_LOG || op == FPV_REAL_LOG2 || op == FPV_REAL_LOG10;
    return is_logarithm && !step->instruction->sources[0].negated ? take_logarithm : NULL;
}

FpvLanes fpv_entropy_lanes(const FpvWarp *warp, const FpvStep *step, unsigned source, FpvLanes lanes)
{
    const FpvWorker *worker = fpv_worker(warp);
    const FpvRealOp op = worker->room->has_logarithms && source < 2 ? fpv_exact_op(step) : FPV_REAL_OP_COUNT;
    if (op != FPV_REAL_MUL && (op != FPV_REAL_FMA || step->sources[2] == step->sources[source]))
        return 0;
    const FpvShadowRegister *logarithm = fpv_source_shadow(warp, step, source),
                            *factor = fpv_source_shadow(warp, step, 1 - source);
    FpvLanes found = 0;
    FPV_EACH_LANE(lane, vanishing_lanes(warp, step, 1 - source, logarithm->whole & lanes)) {
        const uint64_t name = logarithm->row->name[lane] & ~FPV_NAME_NEGATED;
        const FpvLogarithm *known = slot_of(worker, name);
        found |= (FpvLanes)(known->name == name &&
                            known->argument == (factor->row->name[lane] & ~FPV_NAME_NEGATED))
                 << lane;
    }
    return found;
}

void fpv_bound_logarithm(FpvWorlds *logarithm, FpvLanes lanes)
{
    FpvWorker *worker = logarithm->worker;
    g_autoptr(FpvWorlds) is_positive = fpv_worlds_new(worker);
    g_autoptr(FpvWorlds) bound = fpv_worlds_new(worker);
    fpv_worlds_copy(bound, logarithm, lanes);
    FPV_EACH_LANE(lane, lanes) {
        const uint64_t name = logarithm->at->row->name[lane] & ~FPV_NAME_NEGATED;
        fpv_ask_sign(is_positive, slot_of(worker, name)->argument, false, true, lane);
        fpv_row_put_ball(worker->tier, bound->at->row, lane, (FpvBall){ 0, 0, LARGEST_LOGARITHM });
    }
    fpv_history_name(&worker->history, bound->at->row, lanes);
    fpv_worlds_pair(logarithm, is_positive, bound, logarithm, lanes);
}
