/* When the lanes of a shuffle, a vote or a __syncwarp have all come. PTX has each wait for the living lanes
 * of its mask to reach an instruction of the same kind with the same mask, which from sm_70 on may be
 * another. */
#include "emu/control.h"

enum { FIRST_TARGET_THAT_MEETS = 70 };

FpvLanes fpv_lanes_with_mask(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes, FpvLanes mask)
{
    const FpvOperand *operand = &step->instruction->sources[step->instruction->source_count - 1];
    if (!warp->meeting && operand->kind == FPV_OPERAND_IMMEDIATE)
        return operand->value == mask ? lanes : 0;
    FPV_EACH_LANE(lane, lanes)
        lanes ^= (FpvLanes)(fpv_member_mask(warp, step, lane) != mask) << lane;
    return lanes;
}

FpvLanes fpv_gathered(const FpvWarp *warp, const FpvStep *step, FpvLanes present)
{
    if (step->instruction->opcode == FPV_OP_MMA)
        return present == warp->alive ? present : 0;
    FpvLanes ready = 0;
    for (FpvLanes left = present; left;) {
        const FpvLanes mask = fpv_member_mask(warp, step, (unsigned)__builtin_ctz(left));
        const FpvLanes group = fpv_lanes_with_mask(warp, step, left, mask);
        ready |= mask & warp->alive & ~group ? 0 : group;
        left &= ~group;
    }
    return ready;
}

static bool waits_for_members(const FpvPath *path)
{
    return path->state == FPV_PATH_GATHERING && path->at->instruction->opcode != FPV_OP_MMA;
}

static bool is_same_kind(const FpvInstruction *a, const FpvInstruction *b)
{
    return a->opcode == b->opcode && a->variant == b->variant && a->type == b->type;
}

/* Lets lanes that have run the step at which they waited go on. */
static void move_on(FpvWarp *warp, FpvLanes lanes)
{
    for (unsigned index = warp->control->path_count; index-- > 0;) {
        FpvPath *path = &warp->control->paths[index];
        if (!(path->lanes & lanes))
            continue;
        fpv_warp_add_path(warp, path->at, path->lanes & ~lanes, FPV_PATH_GATHERING);
        *path = (FpvPath){ .at = path->at + 1, .lanes = path->lanes & lanes, .state = FPV_PATH_READY };
    }
}

static bool meet_at(FpvWarp *warp, const FpvStep *step)
{
    struct FpvWarpControl *control = warp->control;
    const FpvStep *steps[FPV_WARP_SIZE];
    FPV_ALL_LANES(lane)
        steps[lane] = step;
    FpvLanes waiting = 0;
    for (const FpvPath *path = control->paths; path < control->paths + control->path_count; path++) {
        if (!waits_for_members(path) || !is_same_kind(path->at->instruction, step->instruction))
            continue;
        waiting |= path->lanes;
        FPV_EACH_LANE(lane, path->lanes)
            steps[lane] = path->at;
    }
    warp->meeting = steps;
    const FpvLanes ready = fpv_gathered(warp, step, waiting);
    if (ready) {
        control->running = ready;
        step = steps[__builtin_ctz(ready)];
        step->run(warp, step, ready);
        move_on(warp, ready);
    }
    warp->meeting = NULL;
    return ready;
}

bool fpv_warp_meet(FpvWarp *warp)
{
    if (warp->block->code->program->target < FIRST_TARGET_THAT_MEETS)
        return false;
    for (unsigned index = 0; index < warp->control->path_count; index++) {
        const FpvPath *path = &warp->control->paths[index];
        if (waits_for_members(path) && meet_at(warp, path->at))
            return true;
    }
    return false;
}

bool fpv_warp_forsake(FpvWarp *warp)
{
    struct FpvWarpControl *control = warp->control;
    for (const FpvPath *path = control->paths; path < control->paths + control->path_count; path++) {
        if (!waits_for_members(path))
            continue;
        control->running = control->forsaken = path->lanes;
        path->at->run(warp, path->at, path->lanes);
        control->forsaken = 0;
        move_on(warp, path->lanes);
        return true;
    }
    return false;
}
