/* Waits for other warps, apart from the block's barriers: the cluster's barrier, and groups of wgmma. */
#include "emu/control.h"
#include "emu/ops/handlers.h"

/* Threads that have exited are not waited for. */
static void release_cluster(const FpvBlock *any)
{
    FpvLanes arrived = 0;
    FPV_EACH_IN_CLUSTER(block, any) {
        for (const FpvWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
            if (warp->alive & ~warp->control->cluster_arrived)
                return;
            arrived |= warp->control->cluster_arrived;
        }
    }
    FPV_EACH_IN_CLUSTER(block, any) {
        for (const FpvWarp *warp = block->warps; warp < block->warps + block->warp_count; warp++) {
            warp->control->cluster_released |= warp->control->cluster_arrived;
            warp->control->cluster_arrived = 0;
        }
    }
    fpv_cluster_control(any)->cluster_phase += arrived != 0;
}

void fpv_run_cluster_barrier(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    struct FpvWarpControl *control = warp->control;
    FPV_TELL_TOOLS(warp->block->machine, ordering, warp, step, active);
    fpv_cluster_control(warp->block)->vain_tests = 0;
    control->cluster_released &= ~active;
    if (step->instruction->variant == FPV_BARRIER_ARRIVE) {
        control->cluster_arrived |= active;
        release_cluster(warp->block);
    }
}

/* Lanes that have drifted apart make one commit between them. */
void fpv_run_product_sync(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    if (step->instruction->variant == FPV_PRODUCT_COMMIT && active & warp->alive & -warp->alive)
        warp->control->product_groups++;
    FPV_TELL_TOOLS(warp->block->machine, ordering, warp, step, active);
}

/* A wgmma is the whole warpgroup's, so it is complete only when each warp has done its part. Pipelines count
 * on that when one thread gives a stage back for all four. */
static bool products_are_done(const FpvWarp *warp, uint32_t groups_left)
{
    const FpvBlock *block = warp->block;
    const unsigned first = warp->index - warp->index % FPV_GROUP_WARPS;
    for (unsigned index = first; index < MIN(first + FPV_GROUP_WARPS, block->warp_count); index++) {
        const FpvWarp *other = &block->warps[index];
        if (other->alive &&
            (uint64_t)other->control->product_groups + groups_left < warp->control->product_groups)
            return false;
    }
    return true;
}

bool fpv_wait_is_over(FpvWarp *warp, const FpvStep *step, FpvLanes lanes)
{
    const FpvInstruction *instruction = step->instruction;
    if (instruction->opcode == FPV_OP_PRODUCT_SYNC)
        return instruction->variant != FPV_PRODUCT_WAIT ||
               products_are_done(warp, fpv_words(warp, step->a)[0]);
    if (instruction->variant == FPV_BARRIER_ARRIVE)
        return true;
    if (lanes & ~warp->control->cluster_released)
        release_cluster(warp->block);
    return !(lanes & ~warp->control->cluster_released);
}
