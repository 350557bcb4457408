/* Float instructions that give numbers. */
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

/* A library function has no bits of its own, so it gets those of the true value at its operands' bits. */
static void round_true_value(FpvWarpOperation *operation)
{
    FpvWarpOperation rounded;
    fpv_operation_begin(&rounded, operation->warp, operation->step, operation->part, 0, operation->lanes);
    FpvRow **spare = operation->scratch + FPV_REAL_MAX_OPERANDS + 1;
    g_autoptr(FpvRow) fourth = operation->part->count > 3 ? fpv_row_new(operation->worker->tier) : NULL;
    for (unsigned index = 0; index < operation->part->count; index++) {
        FpvRow *row = index < 3 ? spare[index] : fourth;
        memcpy(row->hi, operation->observation.operands[index].computed, sizeof row->hi);
        rounded.in[index] = (FpvInput){ row, true };
    }
    rounded.out = spare[0];
    fpv_real_apply(rounded.worker->tier, rounded.out, rounded.part->op, rounded.in, rounded.lanes);
    fpv_operation_settle(&rounded);
    memcpy(operation->bits, rounded.bits, sizeof rounded.bits);
}

static void finish_in_lock_step(FpvWarpOperation operations[], const FpvPlan *plan)
{
    if (fpv_has_bits(operations->step))
        fpv_run_bits(operations->warp, operations->step, operations->lanes);
    for (FpvWarpOperation *operation = operations; operation < operations + plan->part_count; operation++) {
        if (fpv_has_bits(operations->step))
            fpv_operation_take_bits(operation);
        else
            round_true_value(operation);
        fpv_operation_observe(operation);
    }
}

/* An undecided lane keeps the machine's bits, so that it goes on much as it would on a GPU. */
static void finish(FpvWarpOperation operations[], const FpvPlan *plan)
{
    FpvLanes undecided = 0;
    for (unsigned part = 0; part < plan->part_count; part++)
        undecided |= operations[part].taint.undecided;
    if (undecided && fpv_has_bits(operations->step))
        fpv_run_bits(operations->warp, operations->step, undecided);
    for (FpvWarpOperation *operation = operations; operation < operations + plan->part_count; operation++) {
        uint64_t kept[FPV_WARP_SIZE];
        const FpvLanes keeps = operation->taint.undecided;
        FPV_EACH_LANE(lane, keeps)
            kept[lane] = fpv_has_bits(operations->step)
                             ? fpv_destination_bits(operation->warp, operation->step, 0, lane) >>
                                   8 * operation->part->out.offset_bytes
                             : 0;
        fpv_operation_settle(operation);
        FPV_EACH_LANE(lane, keeps)
            operation->bits[lane] = kept[lane];
    }
}

static void run_float(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const FpvPlan *plan = fpv_plan(step);
    const bool in_lock_step = fpv_worker(warp)->mode == FPV_MODE_LOCK_STEP;
    const bool bits_will_do =
        plan->policy == FPV_POLICY_ROUNDED || (plan->policy == FPV_POLICY_EXACT && plan->exact_on_bits);
    const FpvLanes plain =
        bits_will_do && fpv_has_bits(step) && !in_lock_step ? active & ~fpv_shadowed_sources(warp, step) : 0;
    if (plain) {
        fpv_run_bits(warp, step, plain);
        fpv_set_destination_taints(warp, step, plain, (FpvTaint){ 0 });
        if (plain == active)
            return;
    }
    FpvWarpOperation operations[2];
    g_assert(plan->part_count > 0);
    for (unsigned part = 0; part < plan->part_count; part++) {
        fpv_operation_begin(&operations[part], warp, step, &plan->parts[part], part, active & ~plain);
        fpv_operation_read(&operations[part]);
        fpv_operation_compute(&operations[part]);
    }
    if (in_lock_step)
        finish_in_lock_step(operations, plan);
    else
        finish(operations, plan);
    fpv_operations_deliver(operations, plan->part_count);
}

void fpv_exact_float(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    fpv_run_with_worlds(warp, step, active, run_float, run_float);
}
