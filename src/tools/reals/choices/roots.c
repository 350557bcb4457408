/* Square roots of values that may be zero, as in `d > 0 ? sqrtf(d) : 0`.
 *
 * An enclosure of d holds negative numbers at any precision, so its root may be a NaN. It is not where d is
 * positive, or where d is not negative. Code may ask either, so the root is listed under both questions. */
#include "tools/reals/choices/worlds.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

/* An estimate takes a gap between the sides of a choice for a kink if it is within 2^8 radii, and a root's
 * radius is 2^10 times the root of its operand's. Below this, no step of 2^-62 can pass for a kink. */
#define WIDEST_ESTIMATE 0x1p-160

static void bound_roots(FpvWorld *bound, FpvWorker *worker, const FpvShadowRegister *operand, FpvLanes lanes)
{
    FpvRow *row = fpv_world_row(worker, bound);
    fpv_real_root_near_zero(worker->tier, row, (FpvInput){ .row = operand->row }, lanes);
    fpv_history_name(&worker->history, row, lanes);
    FPV_EACH_LANE(lane, lanes) {
        row->name[lane] = fpv_name_as_not_negative(row->name[lane]);
        row->tag[lane] = 0;
    }
    fpv_world_adopt_row(bound, operand->type, lanes);
    bound->known = lanes;
}

static void root_around_zero(FpvWarp *warp, const FpvStep *step, FpvLanes active, FpvLanes lanes)
{
    FpvWorker *worker = fpv_worker(warp);
    const FpvShadowRegister *operand = fpv_source_shadow(warp, step, 0);
    g_autoptr(FpvWorlds) is_positive = fpv_worlds_new(worker);
    g_autoptr(FpvWorlds) is_negative = fpv_worlds_new(worker);
    g_autoptr(FpvWorlds) bound = fpv_worlds_new(worker);
    g_autoptr(FpvWorlds) root = fpv_worlds_new(worker);
    FpvLanes safe = 0;
    FPV_EACH_LANE(lane, lanes)
        safe |= (FpvLanes)fpv_is_not_negative(worker, operand->row->name[lane], lane) << lane;
    const FpvLanes doubtful = lanes & ~safe;
    fpv_ask_signs(is_positive, operand->row, (FpvSignTest){ false, true }, doubtful);
    fpv_ask_signs(is_negative, operand->row, (FpvSignTest){ true, true }, doubtful);
    bound_roots(bound->at, worker, operand, lanes);
    if (active & ~safe)
        fpv_exact_float(warp, step, active & ~safe);
    const FpvHolder result = fpv_destination_holder(warp, step, 0);
    fpv_worlds_take(root, result, doubtful);
    fpv_worlds_pair(root, is_negative, root, bound, doubtful);
    fpv_worlds_pair(root, is_positive, bound, root, doubtful);
    fpv_worlds_copy(root, bound, safe);
    fpv_worlds_put(root, result, lanes);
}

void fpv_guarded_root(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FpvLanes lanes = fpv_lanes_around_zero(warp, step, 0, active);
    FPV_EACH_LANE(lane, fpv_worker(warp)->tier->estimates ? lanes : 0) {
        if (fpv_source_shadow(warp, step, 0)->row->radius[lane] > WIDEST_ESTIMATE)
            lanes &= ~fpv_lane_bit(lane);
    }
    if (G_UNLIKELY(lanes))
        root_around_zero(warp, step, active, lanes);
    else
        fpv_exact_float(warp, step, active);
}
