/* The list of misused warp masks. A mask may name lanes that have exited, which is how a warp with early
 * returns shuffles at all, but not lanes that skip the call and go on with the work after it. */
#include "tools/memcheck/state.h"

/* Of a line's gravest instances, keeps the lowest block's from the first kernel, so that workers agree. */
static void keep_lane_fault(GArray *faults, const FpvFault *fault)
{
    unsigned index = 0;
    while (index < faults->len &&
           fpv_compare_places(g_array_index(faults, FpvFault, index).access.place, fault->access.place) < 0)
        index++;
    FpvFault *known = index < faults->len ? &g_array_index(faults, FpvFault, index) : NULL;
    if (!known || !fpv_same_place(known->access.place, fault->access.place))
        g_array_insert_vals(faults, index, fault, 1);
    else if (fault->lanes.trouble != known->lanes.trouble
                 ? fault->lanes.trouble > known->lanes.trouble
                 : known->access.kernel == fault->access.kernel && fault->block_number < known->block_number)
        *known = *fault;
}

void fpv_memcheck_stray_lane(FpvWarp *warp, const FpvStep *step, unsigned lane, FpvLaneFault how)
{
    const FpvBlock *block = warp->block;
    FpvBlockCheck *check = fpv_block_check(block);
    if (!g_hash_table_add(check->stray_steps, (char *)step + how.trouble)) /* a key for the pair */
        return;
    FpvFault fault = { .kind = FPV_FAULT_WARP_MASK,
                       .access = { .place = fpv_warp_place(warp, step, lane),
                                   .kernel = block->machine->kernel },
                       .lanes = how,
                       .block_number = block->number };
    memcpy(fault.access.block, block->coordinates, sizeof fault.access.block);
    fpv_split_index(fault.access.thread, warp->index * FPV_WARP_SIZE + lane, block->machine->block);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&check->checker->lock);
    keep_lane_fault(check->checker->lane_faults, &fault);
}

/* By forward branches alone, so that a loop does not lead on to its own early exits. */
static bool leads_to(const FpvStep *from, const FpvStep *to)
{
    if (to < from)
        return false;
    g_autofree bool *is_reached = g_new0(bool, to - from + 1);
    is_reached[0] = true;
    for (const FpvStep *step = from; step < to; step++) {
        if (!is_reached[step - from])
            continue;
        const bool leaves = step->flow == FPV_FLOW_BRANCH || step->flow == FPV_FLOW_EXIT ||
                            step->flow == FPV_FLOW_RETURN || step->flow == FPV_FLOW_TRAP;
        is_reached[step - from + 1] |= !leaves || fpv_is_guarded(step->instruction);
        if (step->flow == FPV_FLOW_BRANCH && step->target > step && step->target <= to)
            is_reached[step->target - from] = true;
    }
    return is_reached[to - from];
}

void fpv_masks_note_write(const FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    FpvWarpCheck *check = fpv_warp_check(warp);
    const struct FpvWarpControl *control = warp->control;
    for (const FpvPath *path = control->paths; path < control->paths + control->path_count; path++) {
        if (path->state == FPV_PATH_GATHERING && lanes & ~check->went_round &&
            warp->block->code->program->is_reference && path->at->instruction->destination_count &&
            leads_to(path->at, step))
            check->went_round |= lanes;
    }
}

void fpv_masks_note_exchange(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FpvWarpCheck *check = fpv_warp_check(warp);
    check->went_round &= ~active;
    FPV_EACH_LANE(lane, check->went_round ? active : 0) {
        const FpvStep *own = fpv_lane_step(warp, step, lane);
        const FpvLanes mask = fpv_member_mask(warp, step, lane), missed = mask & check->went_round;
        if (missed)
            fpv_memcheck_stray_lane(warp, own, lane,
                                    (FpvLaneFault){ .trouble = FPV_LANE_GOES_ROUND,
                                                    .spelling = own->instruction->spelling,
                                                    .mask = mask,
                                                    .lane = (unsigned)__builtin_ctz(missed) });
        check->went_round &= ~missed;
    }
}
