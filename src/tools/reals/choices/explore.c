/* Runs all paths from a branch that cannot be decided to its join, on a stand-in warp.
 *
 * The earliest node runs first, and paths that come to one node are merged under a new question. So a node
 * outside loops runs once, however deep the nesting. Stores are held back, and no tool sees any of it. A lane
 * is given up where a path could affect another thread, or takes too long. */
#include "tools/reals/choices/trails.h"
#include "tools/reals/handlers.h"

enum { MAX_STEPS = 1 << 14, MAX_FORKS = 128 };

/* The lanes in which two spots are one. Those in which they only overlap are given up. */
static FpvLanes coinciding(FpvExplorer *explorer, const FpvSpot *a, const FpvSpot *b)
{
    FpvLanes same = 0;
    FPV_EACH_LANE(lane, a->region == b->region ? a->lanes & b->lanes : 0) {
        if (a->offset[lane] == b->offset[lane] && a->size == b->size)
            same |= fpv_lane_bit(lane);
        else if (a->offset[lane] < b->offset[lane] + b->size && b->offset[lane] < a->offset[lane] + a->size)
            explorer->lanes &= ~fpv_lane_bit(lane);
    }
    return same;
}

static void load_element(FpvExplorer *explorer, const FpvTrail *path, const FpvSpot *place, FpvWorlds *value)
{
    FpvLanes held = 0;
    for (unsigned spot = 0; spot < explorer->spot_count; spot++) {
        const FpvLanes same = coinciding(explorer, place, &explorer->spots[spot]) & path->stored[spot];
        if (same)
            fpv_worlds_copy(value, path->contents[spot], same);
        held |= same;
    }
    fpv_worlds_load(value, place, place->lanes & ~held);
}

/* `guard` is NULL for a store that is sure to be made on this path. */
static void store_in_spot(FpvExplorer *explorer, FpvTrail *path, unsigned spot, const FpvWorlds *value,
                          const FpvWorlds *guard, FpvLanes lanes)
{
    FpvWorlds *content = fpv_trail_content(explorer, path, spot, path->stored[spot] | (guard ? lanes : 0));
    if (guard)
        fpv_worlds_choose(content, guard, value, content, lanes);
    else
        fpv_worlds_copy(content, value, lanes);
    fpv_worlds_free(path->contents[spot]);
    path->contents[spot] = content;
    path->stored[spot] |= lanes;
    path->certain[spot] |= guard ? 0 : lanes;
}

static void store_element(FpvExplorer *explorer, FpvTrail *path, FpvSpot place, const FpvWorlds *value,
                          const FpvWorlds *guard)
{
    for (unsigned spot = 0; spot < explorer->spot_count; spot++) {
        const FpvLanes same = coinciding(explorer, &place, &explorer->spots[spot]);
        if (same)
            store_in_spot(explorer, path, spot, value, guard, same);
        place.lanes &= ~same;
    }
    if (explorer->spot_count == FPV_MAX_SPOTS) {
        explorer->lanes &= ~place.lanes;
    } else if (place.lanes) {
        explorer->spots[explorer->spot_count++] = place;
        store_in_spot(explorer, path, explorer->spot_count - 1, value, guard, place.lanes);
    }
}

static void run_access(FpvExplorer *explorer, FpvTrail *path, const FpvStep *step, const FpvWorlds *guard,
                       FpvLanes lanes)
{
    if (!lanes)
        return;
    const bool loads = step->instruction->opcode == FPV_OP_LD;
    FpvSpot place = fpv_locate(explorer->warp, step, guard, lanes);
    explorer->lanes &= ~lanes | place.lanes;
    g_autoptr(FpvWorlds) value = fpv_worlds_new(explorer->worker);
    g_autoptr(FpvWorlds) old = fpv_worlds_new(explorer->worker);
    for (unsigned element = 0; place.lanes && element < fpv_element_count(step->instruction); element++) {
        if (!loads) {
            fpv_worlds_take(value, fpv_source_holder(explorer->warp, step, 1 + element), place.lanes);
            fpv_worlds_narrow(value, place.size, place.lanes);
            store_element(explorer, path, place, value, guard);
        } else if (fpv_plan(step)->destinations[element]) {
            const FpvHolder result = fpv_destination_holder(explorer->warp, step, element);
            load_element(explorer, path, &place, value);
            fpv_worlds_widen(value, step, element, place.lanes);
            fpv_worlds_take(old, result, guard ? place.lanes : 0);
            if (guard)
                fpv_worlds_choose(value, guard, value, old, place.lanes);
            fpv_worlds_put(value, result, place.lanes);
        }
        fpv_spot_advance(&place);
    }
}

/* Among some lanes, those that surely pass a step's guard and those that may. */
typedef struct {
    FpvLanes sure, unsure, by_bits;
} Passing;

static Passing passing(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const FpvWeb *web = fpv_plan(step)->guard;
    const FpvExactStep *bound = fpv_exact_step(step);
    const FpvLanes unsure = web ? fpv_web_holder(warp, web).shadow->taint.undecided & lanes : 0;
    const FpvLanes holds = bound->inner ? *fpv_predicate(warp, bound->guard) ^ bound->guard_flip
                                        : *fpv_predicate(warp, step->guard) ^ step->guard_flip;
    return (Passing){ lanes & holds & ~unsure, unsure, lanes & holds };
}

/* Sends off the lanes that may take a branch or an exit. The path goes on as that of those which do not. */
static void fork_path(FpvExplorer *explorer, FpvTrail *path, const FpvWarp *warp, const FpvStep *step,
                      Passing pass)
{
    const FpvFlatCode *flat = explorer->analysis->flat;
    const bool exits = step->instruction->opcode == FPV_OP_EXIT;
    const FpvLanes listed =
        pass.unsure ? fpv_listed(fpv_web_holder(warp, fpv_plan(step)->guard).shadow) & pass.unsure : 0;
    g_autoptr(FpvWorlds) guard = listed ? fpv_guard_worlds(warp, step, listed) : NULL;
    FpvAssumptions otherwise[FPV_WARP_SIZE];
    FPV_EACH_LANE(lane, listed) {
        otherwise[lane] = path->assumed[lane];
        fpv_assume(&otherwise[lane], guard, false, lane);
        fpv_assume(&path->assumed[lane], guard, true, lane);
    }
    explorer->forks += pass.unsure != 0;
    fpv_trail_go(explorer, exits ? flat->end_node : flat->nodes[flat->targets[step->index]], warp, path,
                 pass.sure | pass.unsure, path->likely & pass.by_bits);
    path->likely &= ~pass.by_bits;
    FPV_EACH_LANE(lane, listed)
        path->assumed[lane] = otherwise[lane];
}

static bool changes_nothing(const FpvStep *step)
{
    const FpvOpcode opcode = step->instruction->opcode;
    return opcode == FPV_OP_FORGET ||
           (opcode == FPV_OP_PRINTF && !fpv_plan(step)->destinations[0]->read_count);
}

/* Returns the lanes that may go on to the next step. */
static FpvLanes run_step(FpvExplorer *explorer, FpvTrail *path, const FpvWarp *warp, const FpvStep *step,
                         FpvLanes lanes)
{
    const FpvOpcode opcode = step->instruction->opcode;
    const Passing pass = passing(warp, step, lanes);
    if (opcode == FPV_OP_BRA || opcode == FPV_OP_EXIT) {
        fork_path(explorer, path, warp, step, pass);
        return lanes & ~pass.sure;
    }
    if (fpv_op_has(opcode, FPV_PURE) && step->run) {
        const FpvLanes active = fpv_exact_step(step)->inner ? lanes : pass.sure;
        if (active)
            step->run(explorer->warp, step, active);
    } else if (fpv_is_simple_access(step)) {
        g_autoptr(FpvWorlds) guard = pass.unsure ? fpv_guard_worlds(warp, step, pass.unsure) : NULL;
        run_access(explorer, path, step, NULL, pass.sure);
        run_access(explorer, path, step, guard, pass.unsure);
    } else if (!changes_nothing(step)) {
        explorer->lanes &= ~(pass.sure | pass.unsure);
    }
    return lanes;
}

/* From a step to the end of its node. */
static void run_from(FpvExplorer *explorer, FpvTrail *path, const FpvWarp *warp, unsigned index,
                     FpvLanes lanes)
{
    const FpvFlatCode *flat = explorer->analysis->flat;
    const unsigned next = flat->nodes[index] + 1;
    for (; index < flat->starts[next] && (lanes &= explorer->lanes); index++, explorer->steps++)
        lanes = run_step(explorer, path, warp, &warp->block->code->steps[index], lanes);
    fpv_trail_go(explorer, next, warp, path, lanes, path->likely);
}

static FpvTrail *take_earliest(FpvExplorer *explorer)
{
    FpvTrail *earliest = NULL;
    FPV_EACH(FpvTrail, path, explorer->paths)
        if (path->node != explorer->join && (!earliest || path->node < earliest->node))
            earliest = path;
    g_ptr_array_remove_fast(explorer->paths, earliest);
    return earliest;
}

static void run_paths(FpvExplorer *explorer)
{
    for (FpvTrail *path; (path = take_earliest(explorer)); fpv_trail_free(explorer, path)) {
        if (explorer->steps > MAX_STEPS || explorer->forks > MAX_FORKS ||
            path->node == explorer->analysis->flat->end_node)
            explorer->lanes &= ~path->lanes;
        const FpvLanes lanes = path->lanes & explorer->lanes;
        const GPtrArray *live = fpv_live_at(explorer, path->node);
        for (unsigned place = 0; lanes && place < live->len; place++) {
            if (path->registers[place])
                fpv_worlds_put(path->registers[place], fpv_web_holder(explorer->warp, live->pdata[place]),
                               lanes);
        }
        if (lanes)
            run_from(explorer, path, explorer->warp, explorer->analysis->flat->starts[path->node], lanes);
    }
}

static void note_uses(uint8_t *uses, FpvWeb *const *webs, unsigned count, FpvRegisterUse use)
{
    for (unsigned index = 0; index < count; index++) {
        if (webs[index])
            uses[webs[index]->number] |= use;
    }
}

/* Gives the stand-in the registers that the choice's code only reads. Paths carry the others. */
static void prepare_stand_in(FpvExplorer *explorer, const FpvWarp *warp, const FpvPlan *branch)
{
    const FpvFlatCode *flat = explorer->analysis->flat;
    for (unsigned node = 0; node < flat->end_node; node++) {
        for (unsigned index = flat->starts[node];
             branch->choice->controls[node] && index < flat->starts[node + 1]; index++) {
            const FpvPlan *plan = &explorer->analysis->plans[index];
            note_uses(explorer->uses, plan->sources, plan->instruction->source_count, FPV_REGISTER_READ);
            note_uses(explorer->uses, &plan->guard, 1, FPV_REGISTER_READ);
            note_uses(explorer->uses, plan->destinations, plan->instruction->destination_count,
                      FPV_REGISTER_WRITTEN);
        }
    }
    memcpy(explorer->warp->registers, warp->registers, warp->block->code->register_bytes);
    g_autoptr(FpvWorlds) value = fpv_worlds_new(explorer->worker);
    FPV_EACH_NEIGHBOUR(next, flat->graph, branch->node, FPV_FORWARD) {
        FPV_EACH(const FpvWeb, web, fpv_live_at(explorer, *next)) {
            if (!web->is_shadowed || explorer->uses[web->number] != FPV_REGISTER_READ)
                continue;
            fpv_worlds_take(value, fpv_web_holder(warp, web), explorer->lanes);
            fpv_worlds_put(value, fpv_web_holder(explorer->warp, web), explorer->lanes);
        }
    }
}

static void hand_over_registers(FpvPreview *preview, const FpvExplorer *explorer, FpvTrail *path)
{
    for (unsigned place = 0; place < fpv_live_at(explorer, path->node)->len; place++) {
        FpvWeb *web = fpv_live_at(explorer, path->node)->pdata[place];
        if (!path->registers[place] || !web->is_shadowed)
            continue;
        g_ptr_array_add(preview->webs, web);
        g_ptr_array_add(preview->values, g_steal_pointer(&path->registers[place]));
    }
}

static void hand_over_stores(FpvPreview *preview, const FpvExplorer *explorer, FpvTrail *path)
{
    for (unsigned spot = 0; spot < explorer->spot_count; spot++) {
        FpvPossibleStore store = { explorer->spots[spot], .certain = path->certain[spot] };
        store.spot.lanes = path->stored[spot] & explorer->lanes;
        if (!store.spot.lanes)
            continue;
        store.content = g_steal_pointer(&path->contents[spot]);
        store.before = fpv_worlds_new(explorer->worker);
        fpv_worlds_load(store.before, &store.spot, store.spot.lanes & ~store.certain);
        g_array_append_val(preview->stores, store);
    }
}

/* A guarded store is a choice over itself alone. */
static FpvLanes explore_store(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    FpvExplorer explorer = { warp, fpv_worker(warp), .lanes = lanes };
    FpvTrail path = { 0 };
    g_autoptr(FpvWorlds) guard = fpv_guard_worlds(warp, step, lanes);
    run_access(&explorer, &path, step, guard, lanes);
    if (explorer.lanes)
        hand_over_stores(fpv_preview_new(warp, explorer.lanes), &explorer, &path);
    for (unsigned spot = 0; spot < explorer.spot_count; spot++)
        fpv_worlds_free(path.contents[spot]);
    return explorer.lanes;
}

static FpvLanes explore_branch(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const FpvPlan *plan = fpv_plan(step);
    const FpvAnalysis *analysis = fpv_exact_code(warp->block->code)->analysis;
    g_autoptr(FpvStandIn) stand_in = fpv_stand_in_new(warp);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autofree uint8_t *uses = g_new0(uint8_t, fpv_worker(warp)->register_count);
    const unsigned join = plan->choice->join ? plan->choice->join->node : analysis->flat->end_node;
    FpvExplorer explorer = { &stand_in->warp, fpv_worker(warp), analysis, join, uses, paths, .lanes = lanes };
    prepare_stand_in(&explorer, warp, plan);
    run_from(&explorer, &(FpvTrail){ .likely = lanes }, warp, step->index, lanes);
    run_paths(&explorer);
    FpvTrail *joined = fpv_trail_at(&explorer, join);
    explorer.lanes &= joined->lanes;
    if (explorer.lanes) {
        FpvPreview *preview = fpv_preview_new(warp, explorer.lanes);
        hand_over_registers(preview, &explorer, joined);
        hand_over_stores(preview, &explorer, joined);
    }
    fpv_trail_free(&explorer, joined);
    return explorer.lanes;
}

FpvLanes fpv_explore(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const FpvOpcode opcode = step->instruction->opcode;
    if (lanes && opcode == FPV_OP_ST && fpv_is_simple_access(step))
        return explore_store(warp, step, lanes);
    const bool branches = opcode == FPV_OP_BRA || opcode == FPV_OP_EXIT;
    return lanes && branches && !fpv_plan(step)->choice->waits ? explore_branch(warp, step, lanes) : 0;
}
