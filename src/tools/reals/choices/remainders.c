/* `fmodf(a, m)` where a may be a multiple k of m.
 *
 * That is a - m trunc(a / m) at a tie of its rounding. So it is listed under one, as a - k m and as what lies
 * one m further from zero. */
#include "num/ulp.h"
#include "tools/reals/choices/worlds.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

/* The multiple of m, other than 0, next to which a is proven to 2^-10 ULP; or else 0. */
static double multiple_near(FpvBall a, FpvBall m, FpvType type)
{
    const double multiple = rint(a.hi / m.hi), radius = a.radius + fabs(multiple) * m.radius;
    const bool is_near = fabs(multiple) < 0x1p40 && fabs(a.hi / m.hi - multiple) < 0x1p-10;
    return is_near && radius > 0 &&
                   radius * 2048 <= MIN(fpv_ulp(type, (FpvValue){ a.hi, 0, 0 }), fabs(m.hi) / 4)
               ? multiple
               : 0;
}

/* Puts a - multiple m in a world. */
static void take_off(FpvWorld *one, FpvWorker *worker, const FpvInput in[2], const double multiples[],
                     FpvType type, FpvLanes lanes)
{
    FpvRow *row = fpv_world_row(worker, one);
    FPV_EACH_LANE(lane, lanes)
        worker->constant->hi[lane] = -multiples[lane];
    fpv_history_apply(&worker->history, worker->tier, row, FPV_REAL_FMA,
                      (FpvInput[]){ { worker->constant, true }, in[1], in[0] }, lanes);
    fpv_world_adopt_row(one, type, lanes);
}

/* Lists the ties among these lanes, and returns them. World 0 is the tie itself, unless an estimate's
 * midpoint falls short of it. */
static FpvLanes list_ties(FpvWorlds *worlds, const FpvInput in[2], FpvType type, FpvLanes lanes)
{
    FpvWorker *worker = worlds->worker;
    double multiples[2][FPV_WARP_SIZE] = { 0 };
    FpvLanes ties = 0, negative = 0;
    FPV_EACH_LANE(lane, lanes) {
        multiples[0][lane] = multiple_near(fpv_input_ball(in[0], lane), fpv_input_ball(in[1], lane), type);
        ties |= (FpvLanes)(multiples[0][lane] != 0) << lane;
        negative |= (FpvLanes)(in[0].row->hi[lane] < 0) << lane;
    }
    if (!ties)
        return 0;
    take_off(worlds->at, worker, in, multiples[0], type, ties);
    const FpvInput rest = { .row = worlds->at->row };
    const FpvOrdering order = fpv_real_compare(worker->tier, rest, fpv_constant(worker, 0), ties);
    ties &= order.less & order.greater & ~order.unordered;
    const FpvOrdering middle = fpv_real_compare_midpoints(worker->tier, rest, fpv_constant(worker, 0),
                                                          worker->tier->estimates ? ties : 0);
    const FpvLanes falls_short = (middle.less & ~negative) | (middle.greater & negative);
    FPV_EACH_LANE(lane, ties) {
        const double multiple = multiples[0][lane];
        multiples[1][lane] = multiple;
        multiples[~falls_short >> lane & 1][lane] = multiple - copysign(1, multiple);
    }
    fpv_worlds_ask(worlds, true, ties);
    for (unsigned index = 0; index < 2; index++)
        take_off(&worlds->at[index], worker, in, multiples[index], type, ties);
    return ties;
}

static void take_remainder(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvPart *part = fpv_plan(step)->parts;
    FpvWorker *worker = fpv_worker(warp);
    FpvLanes lanes = worker->mode == FPV_MODE_PROVE ? active & ~fpv_warp_shadow(warp)->lost.undecided : 0;
    for (unsigned source = 0; source < 2; source++) {
        const FpvShadowRegister *shadow = fpv_source_shadow(warp, step, source);
        lanes &= ~fpv_not_plain(shadow) | (shadow->type == part->out.type ? shadow->whole : 0);
    }
    g_autoptr(FpvWorlds) worlds = fpv_worlds_new(worker);
    if (lanes) {
        FpvWarpOperation operation;
        fpv_operation_begin(&operation, warp, step, part, 0, lanes);
        fpv_operation_read(&operation);
        lanes = list_ties(worlds, operation.in, part->out.type, fpv_decided_lanes(&operation));
    }
    if (lanes)
        fpv_note(step, FPV_NOTE_ROUNDING);
    if (active & ~lanes)
        fpv_exact_float(warp, step, active & ~lanes);
    const FpvHolder result = fpv_destination_holder(warp, step, 0);
    fpv_world_put(worker, worlds->at, result, lanes);
    fpv_worlds_put(worlds, result, lanes);
}

FpvHandler fpv_remainder_handler(const FpvStep *step)
{
    return fpv_exact_op(step) == FPV_REAL_FMOD ? take_remainder : NULL;
}
