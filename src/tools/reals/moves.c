/* Moves of whole registers, within a lane and across the warp. */
#include "tools/reals/choices/worlds.h"
#include "tools/reals/handlers.h"

void fpv_exact_move(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    fpv_copy_shadow(warp, step, 0, active);
    fpv_run_bits(warp, step, active);
}

void fpv_exact_select(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvLanes first = fpv_source_predicate(warp, step, 2);
    const FpvTaint taint = fpv_taint_within(fpv_source_shadow(warp, step, 2)->taint, active);
    fpv_copy_shadow(warp, step, 0, active & first);
    fpv_copy_shadow(warp, step, 1, active & ~first);
    fpv_run_bits(warp, step, active);
    fpv_add_taint(fpv_destination_shadow(warp, step, 0), taint);
    const FpvLanes distrusted = active & ~first;
    if (G_UNLIKELY(step->instruction->doubt) && distrusted && fpv_worker(warp)->mode == FPV_MODE_PROVE) {
        fpv_set_taint(fpv_destination_shadow(warp, step, 0), distrusted,
                      fpv_taint_of(FPV_MARK_HOPELESS, distrusted));
        fpv_note(step, FPV_NOTE_UNRECOGNISED);
    }
}

/* Whether a lost lane takes part is itself undecided, so its neighbours cannot rely on any exchange. */
static FpvTaint exchange_taint(const FpvWarp *warp, const FpvStep *step, unsigned first_source,
                               FpvLanes active)
{
    FpvTaint taint = fpv_taint_of(fpv_taint_mark(fpv_warp_shadow(warp)->lost, FPV_EVERY_LANE), active);
    for (unsigned source = first_source; source < step->instruction->source_count; source++)
        taint = fpv_taint_union(taint, fpv_integer_taint(warp, step, source, active));
    return taint;
}

static void shuffle_shadows(const FpvWarp *warp, const FpvStep *step, const unsigned from[], FpvLanes lanes)
{
    FpvWorker *worker = fpv_worker(warp);
    const FpvShadowRegister source = *fpv_source_shadow(warp, step, 0);
    FpvShadowRegister *result = fpv_destination_shadow(warp, step, 0);
    FpvBytes mixed_bytes[FPV_WARP_SIZE];
    FpvLanes whole = 0, mixed = 0;
    FpvTaint taint = { 0 };
    FpvReal *value = fpv_pool_take(&worker->pool);
    g_autoptr(FpvWorlds) worlds = fpv_listed(&source) ? fpv_worlds_new(worker) : NULL;
    FPV_EACH_LANE(lane, fpv_not_plain(&source) ? lanes : 0) {
        const FpvLanes giver = fpv_lane_bit(from[lane]), taker = fpv_lane_bit(lane);
        if (source.whole & giver) {
            fpv_row_get(worker->tier, value, source.row, from[lane]);
            fpv_row_put(worker->tier, worker->scratch[0], lane, value);
            whole |= taker;
        } else if (source.mixed & giver) {
            mixed_bytes[lane] = fpv_source_bytes(warp, step, 0, from[lane]);
            mixed |= taker;
        } else {
            if (fpv_listed(&source) & giver)
                fpv_worlds_copy_lane(worlds, lane, source.worlds, from[lane]);
            taint = fpv_taint_union(taint, fpv_taint_of(fpv_taint_mark(source.taint, giver), taker));
        }
    }
    fpv_set_taint(result, lanes, taint);
    fpv_copy_whole(worker, result, source.type, lanes, worker->scratch[0], whole);
    FPV_EACH_LANE(lane, mixed)
        fpv_set_destination_bytes(warp, step, 0, lane, &mixed_bytes[lane]);
    if (worlds && fpv_exact_step(step)->destinations[0] != FPV_SINK_REGISTER)
        fpv_worlds_improve(worlds, fpv_destination_holder(warp, step, 0), taint.undecided);
}

static FpvTaint stray_taint(const FpvWarp *warp, const FpvStep *step, FpvLanes strays)
{
    if (strays)
        fpv_note(step, FPV_NOTE_IDLE_LANE);
    return fpv_taint_of(fpv_worker(warp)->mode == FPV_MODE_PROVE ? FPV_MARK_HOPELESS : FPV_MARK_PLAIN,
                        strays);
}

/* Any instruction across the warp, a lane at a time, for lanes that have met from different steps. */
static void exchange_between_steps(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const bool is_shuffle = step->instruction->opcode == FPV_OP_SHFL;
    FpvTaint taint = { 0 };
    FpvBytes taken[FPV_WARP_SIZE];
    FPV_EACH_LANE(lane, active)
        taint =
            fpv_taint_union(taint, exchange_taint(warp, warp->meeting[lane], is_shuffle, fpv_lane_bit(lane)));
    taint = fpv_taint_union(fpv_taint_of(fpv_taint_mark(taint, active), active),
                            stray_taint(warp, step, fpv_stray_lanes(warp, step, active)));
    const FpvLanes takers = is_shuffle ? active & ~taint.undecided : 0;
    FPV_EACH_LANE(lane, takers) {
        const unsigned from = fpv_shuffle_source(warp, step, lane);
        taken[lane] = fpv_source_bytes(warp, warp->meeting[from], 0, from);
    }
    fpv_run_bits(warp, step, active);
    FPV_EACH_LANE(lane, active)
        fpv_set_destination_taints(warp, warp->meeting[lane], fpv_lane_bit(lane), taint);
    FPV_EACH_LANE(lane, takers)
        fpv_set_destination_bytes(warp, warp->meeting[lane], 0, lane, &taken[lane]);
}

void fpv_exact_shuffle(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    if (warp->meeting) {
        exchange_between_steps(warp, step, active);
        return;
    }
    const FpvTaint taint = exchange_taint(warp, step, 1, active);
    const FpvLanes strays = fpv_stray_lanes(warp, step, active);
    unsigned from[FPV_WARP_SIZE];
    FPV_EACH_LANE(lane, active)
        from[lane] = fpv_shuffle_source(warp, step, lane);
    shuffle_shadows(warp, step, from, active & ~strays);
    fpv_run_bits(warp, step, active);
    FpvShadowRegister *result = fpv_destination_shadow(warp, step, 0);
    fpv_set_taint(result, strays, stray_taint(warp, step, strays));
    fpv_add_taint(result, taint);
    if (step->instruction->destination_count > 1)
        fpv_set_taint(fpv_destination_shadow(warp, step, 1), active, taint);
}

/* A maximum of floats taken through their bits, in each group of members. */
static void reduce_to_extreme(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvTaint taint = exchange_taint(warp, step, 1, active);
    for (FpvLanes left = active; left;) {
        const unsigned leader = (unsigned)__builtin_ctz(left);
        const FpvLanes members = ((FpvLanes)fpv_source(warp, step, 1, leader) & left) | fpv_lane_bit(leader);
        FpvBytes pair[2] = { fpv_source_bytes(warp, step, 0, leader) };
        FPV_EACH_LANE(lane, members & (members - 1)) {
            pair[1] = fpv_source_bytes(warp, step, 0, lane);
            pair[0] = fpv_extreme_of_bits(pair, fpv_worker(warp), step, instruction->type,
                                          instruction->variant == FPV_ATOMIC_MAX);
        }
        FPV_EACH_LANE(lane, members) {
            fpv_set_destination(warp, step, 0, lane, pair[0].bits);
            fpv_set_destination_bytes(warp, step, 0, lane, &pair[0]);
        }
        left &= ~members;
    }
    fpv_add_taint(fpv_destination_shadow(warp, step, 0), taint);
}

void fpv_exact_collective(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    if (warp->meeting) {
        exchange_between_steps(warp, step, active);
        return;
    }
    const FpvInstruction *instruction = step->instruction;
    const FpvLanes strays = fpv_stray_lanes(warp, step, active);
    const bool is_extreme =
        !strays && instruction->opcode == FPV_OP_REDUX && !fpv_types[instruction->type].is_float &&
        (instruction->variant == FPV_ATOMIC_MIN || instruction->variant == FPV_ATOMIC_MAX);
    if (is_extreme && fpv_source_shadow(warp, step, 0)->whole & active) {
        reduce_to_extreme(warp, step, active);
        return;
    }
    const FpvMark worst = fpv_taint_mark(exchange_taint(warp, step, 0, active), active);
    fpv_run_bits(warp, step, active);
    fpv_set_destination_taints(warp, step, active,
                               fpv_taint_union(fpv_taint_of(worst, active), stray_taint(warp, step, strays)));
}
