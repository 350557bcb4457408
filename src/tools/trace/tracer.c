#include "tools/trace/tracer.h"

#include "tools/reals/state.h"

G_LOCK_DEFINE_STATIC(observers);

static void new_block(void *context, FpvBlock *block)
{
    const FpvObserver *observer = ((const FpvReals *)context)->observer;
    fpv_worker_new(context, block);
    G_LOCK(observers);
    fpv_block_worker(block)->observer = observer->new_worker(observer->context);
    G_UNLOCK(observers);
    fpv_block_worker(block)->observe = observer->observe;
}

static void free_block(void *context, FpvBlock *block)
{
    const FpvObserver *observer = ((const FpvReals *)context)->observer;
    G_LOCK(observers);
    observer->free_worker(observer->context, fpv_block_worker(block)->observer);
    G_UNLOCK(observers);
    fpv_worker_free(context, block);
}

FpvReals *fpv_tracer_new(const FpvPlanOptions *planning, const FpvObserver *observer)
{
    FpvReals *reals = fpv_reals_new(&(FpvRealsOptions){ FPV_MODE_LOCK_STEP, .planning = *planning });
    reals->observer = observer;
    reals->tool.new_block = new_block;
    reals->tool.free_block = free_block;
    return reals;
}
