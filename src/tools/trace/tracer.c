#include "tools/trace/tracer.h"

#include "tools/reals/state.h"

G_LOCK_DEFINE_STATIC(observers);

/* Radii grow exponentially over a long recurrence though errors do not, until they overflow and every lane
 * needs MPFR. A trace proves nothing, so where a value is well known its radius stops at a part of it that no
 * format can see. */
static void limit_radii(const FpvObservation *seen)
{
    const double most_part = 0x1p-72;
    double *radius = ((FpvRow *)seen->result.exact)->radius;
    FPV_EACH_LANE(lane, seen->lanes) {
        if (!(radius[lane] > most_part * fabs(seen->result.exact->hi[lane])) || isinf(radius[lane]))
            continue;
        double size = 0;
        for (unsigned i = 0; i < seen->operand_count; i++) {
            const FpvBall operand = fpv_row_ball(seen->operands[i].exact, lane);
            size = operand.radius > 0 && fpv_ball_has_sign(operand) ? MAX(size, fabs(operand.hi)) : size;
        }
        if (size > 0)
            radius[lane] = MIN(radius[lane], most_part * MAX(size, fabs(seen->result.exact->hi[lane])));
    }
}

static void observe(void *context, FpvObservation *seen)
{
    if (!seen->is_comparison)
        limit_radii(seen);
    const FpvObserver *observer = fpv_worker(seen->warp)->reals->observer;
    observer->observe(context, seen);
}

static void new_block(void *context, FpvBlock *block)
{
    const FpvObserver *observer = ((const FpvReals *)context)->observer;
    fpv_worker_new(context, block);
    G_LOCK(observers);
    fpv_block_worker(block)->observer = observer->new_worker(observer->context);
    G_UNLOCK(observers);
    fpv_block_worker(block)->observe = observe;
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
