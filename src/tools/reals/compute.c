/* The true value of one part of a float instruction. */
#include "tools/reals/operation.h"

void fpv_operation_leave_open(FpvWarpOperation *operation, FpvLanes lanes, FpvNote why)
{
    if (!lanes || operation->worker->mode != FPV_MODE_PROVE)
        return;
    operation->taint.undecided |= lanes;
    fpv_note(operation->step, why);
}

static void copy_sign(FpvWarpOperation *operation, FpvLanes lanes)
{
    const FpvSigns signs = fpv_signs(operation->worker, operation->in[0], lanes);
    fpv_absolute(operation->worker, operation->out, operation->in[1], lanes);
    fpv_row_negate(operation->worker->tier, operation->out, signs.negative);
    fpv_operation_leave_open(operation, signs.open, FPV_NOTE_COMPARISON);
}

static void choose_extreme(FpvWarpOperation *operation, FpvLanes lanes)
{
    FpvWorker *worker = operation->worker;
    const uint64_t modifiers = operation->step->instruction->modifiers;
    FpvInput in[2] = { operation->in[0], operation->in[1] };
    FpvLanes negative = 0;
    for (unsigned index = 0; modifiers & FPV_MOD_XORSIGN && index < 2; index++) {
        const FpvSigns signs = fpv_signs(worker, in[index], lanes);
        FpvRow *magnitude = operation->scratch[FPV_REAL_MAX_OPERANDS + 1 + index];
        fpv_absolute(worker, magnitude, in[index], lanes);
        in[index] = (FpvInput){ .row = magnitude };
        negative ^= signs.negative;
        fpv_operation_leave_open(operation, signs.open, FPV_NOTE_COMPARISON);
    }
    const bool is_max = operation->part->op == FPV_REAL_MAX, nan_wins = modifiers & FPV_MOD_NAN;
    fpv_extreme(worker, operation->out, in, is_max, nan_wins, lanes);
    if (operation->part->count > 2)
        fpv_extreme(worker, operation->out, (FpvInput[]){ { .row = operation->out }, operation->in[2] },
                    is_max, nan_wins, lanes);
    fpv_row_negate(worker->tier, operation->out, negative);
}

static void inherit_tags(FpvWarpOperation *operation, FpvLanes lanes)
{
    FPV_EACH_LANE(lane, lanes) {
        uint32_t tag = 0;
        for (unsigned index = 0; !tag && index < operation->part->count; index++)
            tag = operation->in[index].plain ? 0 : operation->in[index].row->tag[lane];
        operation->out->tag[lane] = tag;
    }
}

/* Notes the step at which enclosures are lost. */
static void note_singularities(const FpvWarpOperation *operation, FpvLanes lanes)
{
    const FpvTier *tier = operation->worker->tier;
    FPV_EACH_LANE(lane, lanes) {
        bool is_lost_here = !fpv_ball_is_known(fpv_row_ball(operation->out, lane)) &&
                            !operation->out->fine[lane * tier->fine_words];
        for (unsigned index = 0; is_lost_here && index < operation->part->count; index++)
            is_lost_here = fpv_ball_is_known(fpv_input_ball(operation->in[index], lane));
        if (is_lost_here)
            fpv_note(operation->step, FPV_NOTE_SINGULARITY);
    }
}

static void apply(FpvWarpOperation *operation, FpvLanes lanes)
{
    FpvWorker *worker = operation->worker;
    const FpvRealOp op = operation->part->op;
    if (op == FPV_REAL_ABS) {
        fpv_absolute(worker, operation->out, operation->in[0], lanes);
    } else if (op == FPV_REAL_MIN || op == FPV_REAL_MAX) {
        choose_extreme(operation, lanes);
    } else {
        fpv_history_apply(&worker->history, worker->tier, operation->out, op, operation->in, lanes);
        if (worker->tier->precision)
            note_singularities(operation, lanes);
        if (worker->mode == FPV_MODE_LOCK_STEP)
            inherit_tags(operation, lanes);
    }
}

static void clamp(FpvWarpOperation *operation, double limit, bool is_floor, bool nan_wins, FpvLanes lanes)
{
    const FpvInput in[2] = { { .row = operation->out }, fpv_constant(operation->worker, limit) };
    fpv_extreme(operation->worker, operation->out, in, is_floor, nan_wins, lanes);
}

void fpv_operation_compute(FpvWarpOperation *operation)
{
    const FpvLanes lanes = fpv_decided_lanes(operation);
    const bool is_left_out = fpv_plan(operation->step)->policy == FPV_POLICY_LEFT_OUT;
    const FpvMethod method = is_left_out ? FPV_METHOD_COPY : operation->part->method;
    if (method == FPV_METHOD_APPLY) {
        apply(operation, lanes);
    } else if (method == FPV_METHOD_COPYSIGN) {
        copy_sign(operation, lanes);
    } else {
        fpv_row_copy(operation->worker->tier, operation->out, operation->in[0], lanes);
        fpv_row_negate(operation->worker->tier, operation->out, method == FPV_METHOD_NEGATE ? lanes : 0);
    }

    const uint64_t modifiers =
        fpv_types[operation->part->out.type].is_float ? operation->step->instruction->modifiers : 0;
    if (modifiers & (FPV_MOD_SAT | FPV_MOD_RELU))
        clamp(operation, 0, true, modifiers & FPV_MOD_RELU, lanes);
    if (modifiers & FPV_MOD_SAT)
        clamp(operation, 1, false, false, lanes);
    FPV_EACH_LANE(lane, operation->worker->mode == FPV_MODE_UNBOUNDED ? lanes : 0)
        operation->out->radius[lane] = 0;
}
