/* Runs an instruction on each world of its operands, and raises the questions that instructions ask. */
#include "num/ulp.h"
#include "tools/reals/choices/worlds.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

enum { MAX_SOURCES = 4 };

static bool is_one_exact_part(const FpvPlan *plan)
{
    return plan->part_count == 1 && plan->policy == FPV_POLICY_EXACT;
}

static bool rounds_to_whole(const FpvPlan *plan)
{
    return is_one_exact_part(plan) && plan->parts->method == FPV_METHOD_APPLY &&
           fpv_real_op_gives_whole(plan->parts->op);
}

static bool copies_sign(const FpvPlan *plan)
{
    return is_one_exact_part(plan) && plan->parts->method == FPV_METHOD_COPYSIGN;
}

/* The nearest point at which a rounding jumps. */
static double boundary_near(FpvRealOp op, double value)
{
    return op == FPV_REAL_RINT || op == FPV_REAL_ROUND ? floor(value) + 0.5 : rint(value);
}

/* From a boundary to a point that rounds to its other neighbour. */
static double step_across(FpvRealOp op, double boundary)
{
    const bool goes_up = op == FPV_REAL_CEIL    ? false
                         : op == FPV_REAL_FLOOR ? true
                         : op == FPV_REAL_RINT  ? rint(boundary) > boundary
                                                : boundary > 0;
    return goes_up ? -0.25 : 0.25;
}

/* The lanes in which the operand of a rounding may lie on a boundary, and is proven to 2^-10 ULP there. */
static FpvLanes ties_of(FpvWorker *worker, const FpvShadowRegister *operand, FpvRealOp op, FpvLanes lanes)
{
    FpvLanes near = 0;
    FPV_EACH_LANE(lane, lanes) {
        const FpvBall ball = fpv_row_ball(operand->row, lane);
        const double boundary = worker->constant->hi[lane] = boundary_near(op, ball.hi);
        if (ball.radius > 0 && fabs(ball.hi - boundary) < 0x1p-10 && fabs(boundary) < 0x1p50 &&
            ball.radius * 2048 <=
                MIN(fpv_ulp(operand->type, (FpvValue){ MAX(fabs(boundary), 1), 0, 0 }), 0.25))
            near |= fpv_lane_bit(lane);
    }
    const FpvInput in = { .row = operand->row }, boundaries = { worker->constant, true };
    const FpvOrdering order =
        near ? fpv_real_compare(worker->tier, in, boundaries, near) : (FpvOrdering){ 0 };
    return order.equal & (order.less | order.greater);
}

/* The lanes in which a step's result jumps within the enclosure of its first operand. */
static FpvLanes on_edge(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const FpvPlan *plan = fpv_plan(step);
    if (!rounds_to_whole(plan) && !copies_sign(plan))
        return 0;
    const FpvShadowRegister *operand = fpv_source_shadow(warp, step, plan->parts->in->operand);
    lanes &= operand->type == plan->parts->in->type ? operand->whole : 0;
    /* A stand-in for the operand would be one for the magnitude too. */
    if (!lanes || (copies_sign(plan) && step->sources[0] == step->sources[1]))
        return 0;
    if (rounds_to_whole(plan))
        return ties_of(fpv_worker(warp), operand, plan->parts->op, lanes);
    return fpv_signs(fpv_worker(warp), (FpvInput){ .row = operand->row }, lanes).open;
}

/* Stands a point on each side of the jump in for that operand. A tie's first world is the tie itself, unless
 * an estimate's midpoint lies across it. */
static void split(FpvWorlds *operand, const FpvStep *step, FpvLanes lanes)
{
    const FpvPart *part = fpv_plan(step)->parts;
    const bool is_tie = rounds_to_whole(fpv_plan(step));
    FpvWorker *worker = operand->worker;
    double *jumps = worker->constant->hi;
    FPV_EACH_LANE(lane, lanes)
        jumps[lane] = is_tie ? boundary_near(part->op, operand->at->row->hi[lane]) : 0;
    const FpvOrdering middle =
        fpv_real_compare_midpoints(worker->tier, (FpvInput){ .row = operand->at->row },
                                   (FpvInput){ worker->constant, true }, worker->tier->estimates ? lanes : 0);
    fpv_worlds_ask(operand, is_tie, lanes);
    FPV_EACH_LANE(lane, lanes) {
        const double first = is_tie ? jumps[lane] : 1;
        const double points[] = { first, is_tie ? first + step_across(part->op, first) : -1 };
        const unsigned across = (points[1] < first ? middle.less : middle.greater) >> lane & 1;
        for (unsigned index = 0; index < 2; index++) {
            FpvWorld *one = &operand->at[index ^ across];
            fpv_row_put_ball(worker->tier, fpv_world_row(worker, one), lane,
                             (FpvBall){ points[index], 0, 0 });
            one->row->name[lane] = fpv_double_bits(points[index]);
            one->bits[lane] = fpv_float_from_double(part->in->type, points[index], FPV_ROUND_NEAREST);
            one->type = part->in->type;
            one->whole |= fpv_lane_bit(lane);
        }
    }
    fpv_note(step, is_tie ? FPV_NOTE_ROUNDING : FPV_NOTE_COMPARISON);
}

static bool is_test(const FpvStep *step, unsigned source)
{
    return step->instruction->opcode == FPV_OP_SELP && source == 2;
}

static FpvWorlds *source_worlds(const FpvWarp *warp, const FpvStep *step, unsigned source, FpvLanes lanes)
{
    FpvWorlds *worlds = fpv_worlds_new(fpv_worker(warp));
    (is_test(step, source) ? fpv_worlds_take_truth
                           : fpv_worlds_take)(worlds, fpv_source_holder(warp, step, source), lanes);
    const FpvLanes jumps = source == fpv_plan(step)->parts->in->operand ? on_edge(warp, step, lanes) : 0;
    if (jumps)
        split(worlds, step, jumps);
    const FpvLanes logarithms = fpv_entropy_lanes(warp, step, source, lanes);
    if (logarithms)
        fpv_bound_logarithm(worlds, logarithms);
    return worlds;
}

/* The float that fills a destination, or FPV_TYPE_COUNT. */
static FpvType result_type(const FpvStep *step, unsigned destination)
{
    const FpvPlan *plan = fpv_plan(step);
    const FpvType type =
        plan->part_count == 1 ? plan->parts->out.type : fpv_float_type(plan->destinations[destination]);
    return type != FPV_TYPE_COUNT && fpv_type_bits(type) == step->instruction->destinations[destination].bits
               ? type
               : FPV_TYPE_COUNT;
}

/* The handler may itself have listed its result. That stands as it is where the sources hang on nothing, and
 * otherwise only if this world answers its questions. */
static void take_result(FpvWorlds *result, FpvHolder from, unsigned index, FpvLanes lanes)
{
    const FpvLanes listed = fpv_listed(from.shadow) & lanes, framed = fpv_worlds_having(result, 1, listed);
    fpv_world_take(result->worker, &result->at[index], from, lanes);
    if (framed)
        fpv_worlds_pick(&result->at[index], from.shadow->worlds, result, index, framed);
    if (listed & ~framed)
        fpv_worlds_copy(result, from.shadow->worlds, listed & ~framed);
}

void fpv_yield_find(FpvYield *results, FpvWarp *warp, const FpvStep *step, FpvHandler handler, FpvLanes lanes)
{
    const FpvInstruction *instruction = step->instruction;
    if (!lanes || instruction->source_count > MAX_SOURCES || instruction->destination_count > FPV_MAX_RESULTS)
        return;
    FpvWorker *worker = fpv_worker(warp);
    g_autoptr(FpvStandIn) stand_in = fpv_stand_in_new(warp);
    g_autoptr(FpvWorlds) frame = fpv_worlds_new(worker);
    FpvWorlds *sources[MAX_SOURCES];
    for (unsigned source = instruction->source_count; source-- > 0;) {
        sources[source] = source_worlds(warp, step, source, lanes);
        if (fpv_worlds_add_questions(frame, sources[source], lanes))
            fpv_note(step, FPV_NOTE_TOO_MANY_CHOICES);
    }
    for (results->count = 0; results->count < instruction->destination_count; results->count++)
        fpv_worlds_add_questions(results->of[results->count] = fpv_worlds_new(worker), frame, lanes);
    FPV_EACH_WORLD(index, having, frame, lanes) {
        for (unsigned source = 0; source < instruction->source_count; source++) {
            const bool is_fixed = !fpv_worlds_having(sources[source], 1, having);
            if (!is_fixed)
                fpv_worlds_pick(frame->at, sources[source], frame, index, having);
            fpv_world_put(worker, is_fixed ? sources[source]->at : frame->at,
                          fpv_source_holder(&stand_in->warp, step, source), having);
        }
        handler(&stand_in->warp, step, having);
        for (unsigned result = 0; result < results->count; result++)
            take_result(results->of[result], fpv_destination_holder(&stand_in->warp, step, result), index,
                        fpv_plan(step)->destinations[result] ? having : 0);
    }
    for (unsigned result = 0; result < results->count; result++)
        fpv_worlds_simplify(results->of[result], result_type(step, result), lanes);
    for (unsigned source = 0; source < instruction->source_count; source++)
        fpv_worlds_free(sources[source]);
}

/* Whether the next step reads a result under the same guard. It is better off with the value itself, whose
 * name a hull with the register's old content would lose. */
static bool is_passed_on(const FpvStep *step, unsigned result)
{
    const FpvPlan *plan = fpv_plan(step), *next = fpv_plan(step + 1);
    const bool goes_along =
        next->guard == plan->guard && next->instruction->guard.negated == plan->instruction->guard.negated;
    for (unsigned source = 0; goes_along && source < next->instruction->source_count; source++) {
        if (next->sources[source] == plan->destinations[result])
            return true;
    }
    return false;
}

void fpv_yield_guard(FpvYield *results, const FpvWarp *warp, const FpvStep *step, const FpvWorlds *guard,
                     FpvLanes lanes)
{
    g_autoptr(FpvWorlds) old = fpv_worlds_new(fpv_worker(warp));
    for (unsigned result = 0; result < results->count; result++) {
        if (!fpv_plan(step)->destinations[result])
            continue;
        fpv_worlds_take(old, fpv_destination_holder(warp, step, result), lanes);
        fpv_worlds_pair(results->of[result], guard, results->of[result], old, lanes);
        if (!is_passed_on(step, result))
            fpv_worlds_simplify(results->of[result], result_type(step, result), lanes);
    }
}

void fpv_yield_deliver(const FpvYield *results, const FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    for (unsigned result = 0; result < results->count; result++) {
        if (fpv_exact_step(step)->destinations[result] != FPV_SINK_REGISTER)
            fpv_worlds_improve(results->of[result], fpv_destination_holder(warp, step, result), lanes);
    }
}

void fpv_yield_clear(FpvYield *results)
{
    while (results->count)
        fpv_worlds_free(results->of[--results->count]);
}

FpvWorlds *fpv_guard_worlds(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    FpvWorlds *guard = fpv_worlds_new(fpv_worker(warp));
    fpv_worlds_take_truth(guard, fpv_web_holder(warp, fpv_plan(step)->guard), lanes);
    FPV_EACH_WORLD(index, having, guard, step->instruction->guard.negated ? lanes : 0) {
        FPV_EACH_LANE(lane, having)
            guard->at[index].bits[lane] ^= 1;
    }
    return guard;
}

/* A lost lane's registers are given up at the join in any case. */
static FpvLanes lanes_with_worlds(const FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FpvLanes lanes = 0;
    for (unsigned source = 0; source < step->instruction->source_count; source++) {
        const FpvShadowRegister *shadow = fpv_source_shadow(warp, step, source);
        lanes |=
            is_test(step, source) ? shadow->taint.undecided & ~shadow->taint.hopeless : fpv_listed(shadow);
    }
    if (fpv_plan(step)->part_count && fpv_worker(warp)->mode == FPV_MODE_PROVE)
        lanes |= on_edge(warp, step, active) | fpv_entropy_lanes(warp, step, 0, active) |
                 fpv_entropy_lanes(warp, step, 1, active);
    return lanes & active & ~fpv_warp_shadow(warp)->lost.undecided;
}

void fpv_run_with_worlds(FpvWarp *warp, const FpvStep *step, FpvLanes active, FpvHandler handler,
                         FpvHandler in_a_world)
{
    const FpvLanes lanes = lanes_with_worlds(warp, step, active);
    if (G_LIKELY(!lanes)) {
        handler(warp, step, active);
        return;
    }
    g_auto(FpvYield) results = { 0 };
    fpv_yield_find(&results, warp, step, in_a_world, lanes);
    handler(warp, step, active);
    fpv_yield_deliver(&results, warp, step, lanes);
}
