/* Control flow within a warp.
 *
 * Lanes that diverge become paths, and the path at the lowest step runs first. Callees lie before their
 * callers and joins after their branches, so paths meet again where they can. Only speed depends on that:
 * whatever needs lanes together waits for them. */
#include "emu/bulk/bulk.h"
#include "emu/control.h"
#include "emu/journal.h"
#include "emu/ops/order.h"

enum { MAX_CALL_DEPTH = 4096, STOP_CHECK_INTERVAL = 1 << 13 };

void fpv_warp_add_path(FpvWarp *warp, const FpvStep *at, FpvLanes lanes, FpvPathState state)
{
    struct FpvWarpControl *control = warp->control;
    if (lanes)
        control->paths[control->path_count++] = (FpvPath){ .at = at, .lanes = lanes, .state = state };
}

static uint32_t *open_call(const FpvWarp *warp, unsigned depth, unsigned lane)
{
    return &g_array_index(warp->control->calls, uint32_t, depth * FPV_WARP_SIZE + lane);
}

FpvPlace fpv_warp_place(const FpvWarp *warp, const FpvStep *step, unsigned lane)
{
    lane = fpv_acting_lane(warp, lane);
    for (unsigned depth = warp->control->depth[lane]; !step->instruction->place.file && depth > 0; depth--)
        step = &warp->block->code->steps[*open_call(warp, depth - 1, lane)];
    return step->instruction->place;
}

static void call(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    struct FpvWarpControl *control = warp->control;
    FPV_EACH_LANE(lane, lanes) {
        const unsigned depth = control->depth[lane];
        if (depth == MAX_CALL_DEPTH) {
            fpv_warp_stop(warp, step, lane, FPV_STOP_OUT_OF_STACK, "calls are nested more than %d deep",
                          MAX_CALL_DEPTH);
            return;
        }
        if (control->calls->len <= depth * FPV_WARP_SIZE)
            g_array_set_size(control->calls, (depth + 1) * FPV_WARP_SIZE);
        *open_call(warp, control->depth[lane]++, lane) = step->index;
    }
    fpv_warp_add_path(warp, step->target, lanes, FPV_PATH_READY);
}

static void return_to_callers(FpvWarp *warp, FpvLanes lanes)
{
    uint32_t callers[FPV_WARP_SIZE];
    FPV_EACH_LANE(lane, lanes)
        callers[lane] = *open_call(warp, --warp->control->depth[lane], lane);
    while (lanes) {
        const uint32_t caller = callers[__builtin_ctz(lanes)];
        FpvLanes together = 0;
        FPV_EACH_LANE(lane, lanes)
            together |= (FpvLanes)(callers[lane] == caller) << lane;
        fpv_warp_add_path(warp, &warp->block->code->steps[caller + 1], together, FPV_PATH_READY);
        lanes &= ~together;
    }
}

static void change_states(FpvWarp *warp, FpvPathState from, FpvPathState to)
{
    for (unsigned index = 0; index < warp->control->path_count; index++) {
        if (warp->control->paths[index].state == from)
            warp->control->paths[index].state = to;
    }
}

static uint64_t hash_of_reads(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes, uint64_t hash)
{
    const unsigned lane = (unsigned)__builtin_ctz(lanes);
    const unsigned bits = step->instruction->destination_count ? step->instruction->destinations[0].bits : 0;
    const uint64_t value = bits == 64  ? fpv_long_words(warp, step->d)[lane]
                           : bits >= 8 ? fpv_words(warp, step->d)[lane]
                                       : *fpv_predicate(warp, step->d);
    return fpv_mix_bits(fpv_mix_bits(hash + fpv_source(warp, step, 0, lane) + lanes) + value) | 1;
}

/* Takes instructions from the block's budget. Returns false when the run is to stop. */
static inline bool spend(FpvWarp *warp, const FpvStep *step, int64_t instructions)
{
    FpvBlock *block = warp->block;
    const int64_t before = block->control->budget, after = block->control->budget -= instructions;
    if (G_LIKELY((uint64_t)(before ^ after) < STOP_CHECK_INTERVAL))
        return true;
    if (after < 0)
        fpv_warp_stop(warp, step, fpv_warp_any_lane(warp), FPV_STOP_ENDLESS,
                      "the kernel has not ended after %" G_GUINT64_FORMAT
                      " warp instructions in one block; if it "
                      "is not an endless loop or wait, raise --max-instructions",
                      fpv_instruction_budget(block->machine));
    fpv_grid_consider_help(block->control->sharing);
    return !block->error && !fpv_journal_is_stopped(block->machine->journal);
}

/* Takes the lanes that wait at `step` out of the list. */
static FpvLanes take_gatherers(FpvWarp *warp, const FpvStep *step)
{
    struct FpvWarpControl *control = warp->control;
    FpvLanes lanes = 0;
    for (unsigned index = control->path_count; index-- > 0;) {
        if (control->paths[index].state == FPV_PATH_GATHERING && control->paths[index].at == step) {
            lanes |= control->paths[index].lanes;
            control->paths[index] = control->paths[--control->path_count];
        }
    }
    return lanes;
}

static void trap(FpvWarp *warp, const FpvStep *step, unsigned lane)
{
    static const FpvStopKind kinds[] = { [FPV_TRAP_FAULT] = FPV_STOP_TRAP,
                                         [FPV_TRAP_MISALIGNED] = FPV_STOP_MISALIGNED,
                                         [FPV_TRAP_ASSERT] = FPV_STOP_ASSERT,
                                         [FPV_TRAP_OUT_OF_STACK] = FPV_STOP_OUT_OF_STACK };
    if (step->instruction->variant != FPV_TRAP_UNSUPPORTED)
        fpv_warp_stop(warp, step, lane, kinds[step->instruction->variant], "the kernel stopped at %s",
                      step->instruction->spelling);
    else if (!warp->block->error)
        fpv_fail(&warp->block->error, FPV_ERROR_UNSUPPORTED, "%s", step->instruction->spelling);
}

/* The steps between an FPV_OP_ENLIST and its FPV_OP_DISMISS write registers of their own, so lanes that are
 * elsewhere or have exited can lend a hand. A branch there is taken if every lane would take it. Returns the
 * step after them. */
static const FpvStep *serve(FpvWarp *warp, const FpvStep *enlist, FpvLanes lanes)
{
    warp->served = lanes;
    enlist->run(warp, enlist, FPV_EVERY_LANE);
    const FpvStep *step = enlist;
    int64_t count = 0;
    for (const FpvStep *next = step + 1; step->instruction->opcode != FPV_OP_DISMISS && !warp->block->error;
         count++) {
        step = next++;
        if (step->steering)
            step->steering(warp, step, FPV_EVERY_LANE);
        const FpvLanes active = *fpv_predicate(warp, step->guard) ^ step->guard_flip;
        if (active && step->instruction->doubt)
            fpv_warp_doubt(warp, step, FPV_TOPIC_OTHER, step->instruction->doubt);
        if (step->flow == FPV_FLOW_BRANCH)
            next = active == FPV_EVERY_LANE ? step->target : next;
        else if (active && step->flow == FPV_FLOW_TRAP)
            trap(warp, step, 0);
        else if (active)
            step->run(warp, step, active);
    }
    warp->served = 0;
    spend(warp, enlist, count);
    return step + 1;
}

/* A step after which the path does not simply go on. Its lanes become new paths, or end. */
static void steer(FpvWarp *warp, const FpvStep *step, FpvLanes lanes, FpvLanes active)
{
    switch (step->flow) {
    case FPV_FLOW_GATHER: {
        active |= take_gatherers(warp, step);
        lanes |= active;
        const FpvLanes ready = fpv_gathered(warp, step, active);
        if (ready)
            step->run(warp, step, ready);
        active &= ~ready;
        fpv_warp_add_path(warp, step, active, FPV_PATH_GATHERING);
        break;
    }
    case FPV_FLOW_BRANCH: fpv_warp_add_path(warp, step->target, active, FPV_PATH_READY); break;
    case FPV_FLOW_CALL: call(warp, step, active); break;
    case FPV_FLOW_RETURN: return_to_callers(warp, active); break;
    case FPV_FLOW_BARRIER: fpv_barrier_arrive(warp, step, active); break;
    case FPV_FLOW_WAIT:
        if (fpv_wait_is_over(warp, step, active)) {
            step->run(warp, step, active);
            active = 0;
        }
        fpv_warp_add_path(warp, step, active, FPV_PATH_WAITING);
        break;
    case FPV_FLOW_ENLIST: {
        const FpvStep *after = NULL;
        for (FpvLanes left = active; left;)
            after = serve(warp, step, fpv_take_copiers(&left, warp, step));
        fpv_warp_add_path(warp, after, active, FPV_PATH_READY);
        break;
    }
    case FPV_FLOW_EXIT:
        warp->alive &= ~active;
        change_states(warp, FPV_PATH_GATHERING, FPV_PATH_READY);
        break;
    default: trap(warp, step, (unsigned)__builtin_ctz(active));
    }
    fpv_warp_add_path(warp, step + 1, lanes & ~active, FPV_PATH_READY);
}

/* Whether a pass round a loop read just what the one before did, so that more of them would be in vain. */
static bool polls_in_vain(struct FpvWarpControl *control)
{
    const bool repeats = control->polls == control->previous_polls;
    control->previous_polls = control->polls;
    control->polls = 0;
    return repeats;
}

/* Stops the whole warp before `step`, unless it has just done so. Its lanes stay as they are among
 * themselves. */
static bool pauses(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    struct FpvWarpControl *control = warp->control;
    if (G_LIKELY(!control->pauses_left) || g_steal_pointer(&control->paused_at) == step)
        return false;
    control->pauses_left--;
    control->paused_at = step;
    warp->block->control->has_paused = true;
    fpv_warp_add_path(warp, step, lanes, FPV_PATH_READY);
    return true;
}

/* Runs lanes until they split, wait, end or reach `rival`, the next step at which others stand. Returns
 * whether the warp goes on. */
static bool run_path(FpvWarp *warp, const FpvStep *step, FpvLanes lanes, const FpvStep *rival)
{
    const uint8_t *registers = warp->registers;
    const FpvStep *run_start = step;
    struct FpvWarpControl *control = warp->control;
    while (step < rival) {
        if (G_LIKELY(step->flow == FPV_FLOW_NEXT)) {
            const FpvLanes active = lanes & (*(const FpvLanes *)(registers + step->guard) ^ step->guard_flip);
            if (G_LIKELY(active))
                step->run(warp, step, active);
            step++;
            continue;
        }
        if (step->flow == FPV_FLOW_POLL && pauses(warp, step, lanes))
            return false;
        if (step->steering)
            step->steering(warp, step, lanes);
        const FpvLanes active = lanes & (*(const FpvLanes *)(registers + step->guard) ^ step->guard_flip);
        if (active && step->instruction->doubt)
            fpv_warp_doubt(warp, step, FPV_TOPIC_OTHER, step->instruction->doubt);
        if (!active) {
            step++;
        } else if (step->flow == FPV_FLOW_BRANCH && active == lanes) {
            if (!spend(warp, step, step - run_start + 1))
                return false;
            if (control->polls && step->target <= step && polls_in_vain(control)) {
                warp->block->control->yields++;
                fpv_warp_add_path(warp, step->target, lanes, FPV_PATH_YIELDED);
                const struct FpvBlockControl *cluster = fpv_cluster_control(warp->block);
                return spend(warp, step, cluster->has_polled ? cluster->yield_cost : 1);
            }
            run_start = step = step->target;
        } else if (step->flow == FPV_FLOW_POLL || step->flow == FPV_FLOW_DOUBTED ||
                   (step->flow == FPV_FLOW_GATHER && active == warp->alive &&
                    fpv_gathered(warp, step, active) == active)) {
            step->run(warp, step, active);
            if (step->flow == FPV_FLOW_POLL) {
                control->polls = hash_of_reads(warp, step, active, control->polls);
                if (step->instruction->opcode != FPV_OP_MBARRIER) {
                    fpv_cluster_control(warp->block)->vain_tests = 0;
                    fpv_cluster_control(warp->block)->has_polled = true;
                }
                if (pauses(warp, step + 1, lanes))
                    return false;
            }
            step++;
        } else {
            steer(warp, step, lanes, active);
            return spend(warp, step, step - run_start + 1);
        }
    }
    fpv_warp_add_path(warp, step, lanes, FPV_PATH_READY);
    return true;
}

/* Takes the lowest ready path out of the list, with the others that stand there. */
static FpvLanes take_next_path(FpvWarp *warp, const FpvStep **at, const FpvStep **rival)
{
    struct FpvWarpControl *control = warp->control;
    *at = *rival = warp->block->code->steps + warp->block->code->step_count;
    for (unsigned index = 0; index < control->path_count; index++) {
        if (control->paths[index].state == FPV_PATH_READY)
            *at = MIN(*at, control->paths[index].at);
    }
    FpvLanes lanes = 0;
    for (unsigned index = 0; index < control->path_count;) {
        const FpvPath path = control->paths[index];
        if (path.state == FPV_PATH_READY && path.at == *at) {
            lanes |= path.lanes;
            control->paths[index] = control->paths[--control->path_count];
            continue;
        }
        if (path.state == FPV_PATH_READY)
            *rival = MIN(*rival, path.at);
        index++;
    }
    return lanes;
}

bool fpv_warp_run(FpvWarp *warp)
{
    if (G_UNLIKELY(warp->control->idle_turns)) {
        warp->control->idle_turns--;
        return warp->block->control->has_paused = true;
    }
    for (FpvPath *path = warp->control->paths; path < warp->control->paths + warp->control->path_count;
         path++) {
        if (path->state == FPV_PATH_YIELDED ||
            (path->state == FPV_PATH_WAITING && fpv_wait_is_over(warp, path->at, path->lanes)))
            path->state = FPV_PATH_READY;
    }
    for (bool ran = false;; ran = true) {
        const FpvStep *at = NULL, *rival = NULL;
        const FpvLanes lanes = take_next_path(warp, &at, &rival);
        if (!lanes) {
            if (fpv_warp_meet(warp))
                continue;
            return ran;
        }
        warp->control->running = lanes;
        if (!run_path(warp, at, lanes, rival) || warp->block->error)
            return true;
    }
}
