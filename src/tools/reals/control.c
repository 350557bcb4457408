/* Branches and guards that cannot be decided.
 *
 * Such a lane goes the way its bits point, so that the checks of memory see a likely run, and is lost until
 * the paths join. Where both paths could be explored first, it then takes what was found. Otherwise all
 * memory that either could write is undecided, and so at the join is every register that either could have
 * changed. If it could meet other threads on either path, it stays lost, and whatever they would learn from
 * the meeting is undecided, whether or not its bits take it there. */
#include "tools/reals/choices/worlds.h"
#include "tools/reals/handlers.h"

/* A conversion in software may look at the bits that it drops, and add a step. Bits that are no exact value's
 * in any case lose nothing by that, and are still made from their float. */
static void may_have_nudged(FpvWarp *warp, const FpvStep *nudge, FpvTaint taint)
{
    const unsigned size = fpv_operand_bytes(&nudge->instruction->sources[0]);
    FPV_EACH_LANE(lane, taint.hopeless) {
        FpvBytes bytes = fpv_source_bytes(warp, nudge, 0, lane);
        const FpvReal *value = NULL;
        const FpvMark mark = fpv_derive(&value, &bytes, 1, 0, size);
        if (!mark || fpv_value_as_integer(value, mark) != FPV_MARK_HOPELESS)
            continue;
        bytes = fpv_bytes_derived(
            bytes.bits, mark | (memchr(bytes.marks, FPV_MARK_PLAIN, size) ? FPV_MARK_CUT : 0), value, size);
        fpv_set_destination_bytes(warp, nudge, 0, lane, &bytes);
        taint = fpv_taint_within(taint, ~fpv_lane_bit(lane));
    }
    fpv_add_taint(fpv_destination_shadow(warp, nudge, 0), taint);
}

static void rejoin(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    FpvWarpShadow *shadow = fpv_warp_shadow(warp);
    FpvLanes joined = 0;
    FPV_EACH_LANE(lane, shadow->lost.undecided & lanes) {
        const FpvChoice *choice = shadow->lost_at[lane];
        if (choice->join != fpv_plan(step))
            continue;
        const FpvTaint taint = fpv_taint_within(shadow->lost, fpv_lane_bit(lane));
        FPV_EACH(const FpvWeb, web, choice->changes)
            fpv_add_taint(&shadow->registers[fpv_shadow_register(web)], taint);
        FPV_EACH(const FpvPlan, nudge, choice->nudges)
            may_have_nudged(warp, &warp->block->code->steps[nudge->index], taint);
        joined |= fpv_lane_bit(lane);
    }
    shadow->lost = fpv_taint_within(shadow->lost, ~joined);
    fpv_previews_conclude(warp, joined);
}

static FpvLanes open_lanes(FpvTaint taint)
{
    return taint.undecided & ~taint.hopeless;
}

/* Returns the lanes, not yet lost, for which the step's guard is undecided. */
static FpvTaint arrive(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    FpvWarpShadow *shadow = fpv_warp_shadow(warp);
    const FpvExactStep *bound = fpv_exact_step(step);
    if (G_UNLIKELY(shadow->lost.undecided & lanes))
        rejoin(warp, step, lanes);
    if (bound->voted)
        fpv_add_taint(&shadow->registers[bound->voted], fpv_taint_of(shadow->worker->votes, lanes));
    const FpvTaint taint =
        fpv_taint_within(shadow->registers[bound->guard_register].taint, lanes & ~shadow->lost.undecided);
    shadow->worker->has_open_choice |= taint.undecided != taint.hopeless;
    return taint;
}

/* A barrier's reduction is written when the last thread arrives, so it is tainted at the step after. */
static void join_vote(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    FpvWarpShadow *shadow = fpv_warp_shadow(warp);
    const FpvTaint ballot = fpv_source_shadow(warp, step, step->instruction->source_count - 1)->taint;
    shadow->worker->votes =
        MAX(shadow->worker->votes, fpv_taint_mark(fpv_taint_union(ballot, shadow->lost), lanes));
    fpv_set_destination_taints(warp, step, lanes & (*fpv_predicate(warp, step->guard) ^ step->guard_flip),
                               (FpvTaint){ 0 });
}

static bool is_vote(const FpvStep *step)
{
    return step->instruction->opcode == FPV_OP_BARRIER && step->instruction->destination_count;
}

static void steer(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const FpvTaint taint = arrive(warp, step, lanes);
    FpvWarpShadow *shadow = fpv_warp_shadow(warp);
    if (G_UNLIKELY(taint.undecided)) {
        const FpvTaint unexplored = fpv_taint_within(taint, ~fpv_explore(warp, step, open_lanes(taint)));
        if (unexplored.undecided)
            fpv_taint_controlled(warp, fpv_plan(step)->choice, unexplored);
        if (fpv_plan(step)->choice->waits)
            shadow->worker->votes = MAX(shadow->worker->votes, fpv_taint_mark(taint, lanes));
        shadow->lost = fpv_taint_union(shadow->lost, taint);
        FPV_EACH_LANE(lane, taint.undecided)
            shadow->lost_at[lane] = fpv_plan(step)->choice;
    }
    if (is_vote(step))
        join_vote(warp, step, lanes);
    if (G_UNLIKELY(shadow->previews) && step->instruction->opcode == FPV_OP_EXIT)
        fpv_previews_conclude(warp, lanes & (*fpv_predicate(warp, step->guard) ^ step->guard_flip));
}

/* What a step that only writes registers would leave there, in each world of its guard. */
static void find_guarded_results(FpvYield *results, FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const bool loads = step->instruction->opcode == FPV_OP_LD && fpv_is_simple_access(step);
    if (!lanes || !(loads || fpv_op_has(step->instruction->opcode, FPV_PURE)))
        return;
    g_autoptr(FpvWorlds) guard = fpv_guard_worlds(warp, step, lanes);
    fpv_yield_find(results, warp, step, loads ? fpv_peek : fpv_exact_step(step)->inner, lanes);
    fpv_yield_guard(results, warp, step, guard, lanes);
}

static void run_unsure(FpvWarp *warp, const FpvStep *step, FpvLanes active, FpvTaint taint)
{
    FpvWarpShadow *shadow = fpv_warp_shadow(warp);
    const FpvTaint lost = shadow->lost;
    g_auto(FpvYield) results = { 0 };
    find_guarded_results(&results, warp, step, open_lanes(taint));
    const FpvLanes explored = fpv_explore(warp, step, open_lanes(taint));
    if (taint.undecided & ~explored)
        fpv_taint_store(warp, step, NULL, fpv_taint_within(taint, ~explored));
    shadow->lost = fpv_taint_union(lost, taint);
    if (active)
        fpv_exact_step(step)->inner(warp, step, active);
    shadow->lost = lost;
    if (fpv_is_nudge(fpv_plan(step)))
        may_have_nudged(warp, step, taint);
    for (unsigned index = 0; !fpv_is_nudge(fpv_plan(step)) && index < step->instruction->destination_count;
         index++)
        fpv_add_taint(fpv_destination_shadow(warp, step, index), taint);
    fpv_yield_deliver(&results, warp, step, open_lanes(taint));
    fpv_previews_conclude(warp, explored);
}

/* The machine would not call a handler whose guard fails in every lane, so this one reads the guard itself.
 */
static void run_guarded(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const FpvExactStep *bound = fpv_exact_step(step);
    const FpvTaint taint = arrive(warp, step, lanes);
    const FpvLanes active = lanes & (*fpv_predicate(warp, bound->guard) ^ bound->guard_flip);
    if (G_UNLIKELY(taint.undecided))
        run_unsure(warp, step, active, taint);
    else if (active)
        bound->inner(warp, step, active);
}

static void run_worlds(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvHandler handler = fpv_exact_step(step)->per_world;
    fpv_run_with_worlds(warp, step, active, handler,
                        step->instruction->opcode == FPV_OP_LD ? fpv_peek : handler);
}

/* Float instructions see to their worlds themselves, off the path of common sums. */
static bool may_have_worlds(const FpvStep *step)
{
    if (step->instruction->opcode == FPV_OP_LD)
        return fpv_is_simple_access(step) && fpv_is_shadowed(fpv_plan(step)->sources[0]);
    return fpv_op_has(step->instruction->opcode, FPV_PURE) &&
           (step->run == fpv_exact_integer || step->run == fpv_exact_compare ||
            step->run == fpv_exact_select || step->run == fpv_exact_move);
}

void fpv_exact_active_mask(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    fpv_run_bits(warp, step, active);
    const FpvMark worst = fpv_taint_mark(fpv_warp_shadow(warp)->lost, FPV_EVERY_LANE);
    fpv_set_destination_taints(warp, step, active, fpv_taint_of(worst, active));
}

/* The operands of a copy are integers, and every lane is as unsure of them as those that are served. */
void fpv_exact_enlist(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FpvTaint taint = fpv_warp_shadow(warp)->lost;
    for (unsigned source = 0; source < step->instruction->source_count; source++)
        taint = fpv_taint_union(taint, fpv_integer_taint(warp, step, source, warp->served));
    fpv_run_bits(warp, step, active);
    fpv_set_destination_taints(warp, step, active, fpv_taint_of(fpv_taint_mark(taint, warp->served), active));
}

static void watch(FpvStep *step, const FpvStep *unguarded)
{
    FpvExactStep *bound = fpv_exact_step(step);
    if (!fpv_just_runs(step->instruction)) {
        step->steering = steer;
    } else if (!bound->inner) {
        bound->inner = step->run;
        bound->guard = step->guard;
        bound->guard_flip = step->guard_flip;
        step->run = run_guarded;
        step->guard = unguarded->guard;
        step->guard_flip = unguarded->guard_flip;
    }
}

/* Some steps raise questions of their own. */
static FpvHandler special_handler(const FpvStep *step)
{
    const FpvHandler handlers[] = { fpv_sign_handler(step), fpv_entropy_handler(step),
                                    fpv_remainder_handler(step) };
    for (unsigned index = 0; index < G_N_ELEMENTS(handlers); index++) {
        if (handlers[index])
            return handlers[index];
    }
    return step->run;
}

void fpv_watch_control(FpvCode *code)
{
    const FpvStep *unguarded = &code->steps[code->step_count - 1]; /* no path runs off the end */
    FPV_EACH_STEP(step, code) {
        const bool has_worlds = may_have_worlds(step);
        step->run = special_handler(step);
        if (has_worlds) {
            fpv_exact_step(step)->per_world = step->run;
            step->run = run_worlds;
        }
    }
    FPV_EACH_STEP(step, code) {
        const FpvPlan *plan = fpv_plan(step);
        if (plan->choice || step->instruction->opcode == FPV_OP_EXIT || is_vote(step))
            watch(step, unguarded);
        if (plan->choice && plan->choice->join)
            watch(&code->steps[plan->choice->join->index], unguarded);
        if (is_vote(step)) {
            fpv_exact_step(step + 1)->voted = fpv_exact_step(step)->destinations[0];
            watch(step + 1, unguarded);
        }
    }
}
