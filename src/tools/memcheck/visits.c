/* A block's shared memory goes when it exits, so an access by another must be ordered before that. */
#include "tools/memcheck/state.h"

void fpv_note_visit(FpvWarp *warp, const FpvAccess *access, FpvStamp stamp)
{
    const FpvBlock *owner = fpv_region_check(access->region)->owner;
    if (owner != warp->block)
        fpv_block_check(owner)->visits[warp->block->rank * owner->warp_count + warp->index] =
            (FpvVisit){ warp, stamp, access->region, access->offset[__builtin_ctz(access->lanes)] };
}

/* The block's threads have learnt nothing since they exited, and the last of them keeps the memory. */
void fpv_check_visits(const FpvBlock *block)
{
    FpvVisit *visits = fpv_block_check(block)->visits;
    for (unsigned index = 0; visits && index < block->machine->cluster_blocks * block->warp_count; index++)
        if (visits[index].warp && !fpv_block_has_heard(block, visits[index].stamp))
            fpv_memcheck_report_visit(&visits[index]);
}
