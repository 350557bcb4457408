/* From a row of results to bits and shadows. */
#include "tools/reals/operation.h"

#include "num/ulp.h"

static bool is_exactly(FpvBall ball, double number)
{
    return ball.radius == 0 && ball.lo == 0 && (ball.hi == number || (isnan(ball.hi) && isnan(number)));
}

static void put_number(FpvWarpOperation *operation, unsigned lane, double number)
{
    fpv_row_put_ball(operation->worker->tier, operation->out, lane, (FpvBall){ number, 0, 0 });
    operation->out->name[lane] = fpv_double_bits(number);
}

static void round_lane(FpvWarpOperation *operation, unsigned lane)
{
    const FpvInstruction *instruction = operation->step->instruction;
    const FpvType type =
        fpv_types[instruction->type].padding_bits ? instruction->type : operation->part->out.type;
    const FpvRounding rounding =
        instruction->modifiers & FPV_MOD_INTEGRAL ? FPV_ROUND_NEAREST : instruction->rounding;
    uint64_t bits = 0;
    if (!fpv_real_round(operation->worker->tier, &bits, type, rounding, (FpvInput){ .row = operation->out },
                        lane))
        fpv_operation_leave_open(operation, fpv_lane_bit(lane), FPV_NOTE_ROUNDING);
    if (isnan(operation->out->hi[lane]) && fpv_types[type].specials != FPV_SPECIALS_NONE)
        return;
    if (instruction->modifiers & FPV_MOD_FTZ && fpv_float_classify(type, bits) == FPV_CLASS_SUBNORMAL)
        bits &= fpv_float_sign_bit(type);
    if (instruction->modifiers & FPV_MOD_SATFINITE)
        bits = fpv_float_saturate(type, bits);
    put_number(operation, lane, fpv_float_to_double(type, bits));
}

static void settle_floats(FpvWarpOperation *operation, FpvLanes lanes)
{
    const FpvType type = operation->part->out.type;
    if (type == FPV_F64) {
        operation->plain = operation->worker->kernels->narrow(operation->bits, operation->out, type, lanes);
    } else if (type == FPV_F32) {
        _Alignas(64) uint32_t words[FPV_WARP_SIZE] = { 0 };
        operation->plain = operation->worker->kernels->narrow(words, operation->out, type, lanes);
        FPV_ALL_LANES(lane)
            operation->bits[lane] = words[lane];
    } else {
        FPV_EACH_LANE(lane, lanes) {
            const FpvBall ball = fpv_row_ball(operation->out, lane);
            const uint64_t bits = isnan(ball.hi) ? fpv_float_sign_bit(type) - 1
                                                 : fpv_float_from_double(type, ball.hi, FPV_ROUND_NEAREST);
            operation->bits[lane] = bits;
            operation->plain |= (FpvLanes)is_exactly(ball, fpv_float_to_double(type, bits)) << lane;
        }
    }
}

/* The GPU turns a NaN into zero, or with 64 bits on either side into the sign bit alone. */
static uint64_t integer_of_nan(const FpvWarpOperation *operation)
{
    const size_t size = fpv_types[operation->part->out.type].size_bytes;
    const bool is_long = size == 8 || operation->part->in[0].type == FPV_F64;
    return is_long || !fpv_has_bits(operation->step) ? UINT64_MAX << (8 * size - 1) : 0;
}

static void settle_integer(FpvWarpOperation *operation, unsigned lane)
{
    const FpvTypeInfo *type = &fpv_types[operation->part->out.type];
    const FpvBall ball = fpv_row_ball(operation->out, lane);
    const __int128 limit = (__int128)1 << (8 * type->size_bytes - type->is_signed);
    const bool saturates = fabs(ball.hi) > 0x1p65 + 2 * ball.radius;
    if (isnan(ball.hi)) {
        operation->bits[lane] = integer_of_nan(operation);
    } else {
        const __int128 whole =
            fabs(ball.hi) > 0x1p65 ? (ball.hi > 0 ? limit : -limit) : (__int128)ball.hi + (__int128)ball.lo;
        operation->bits[lane] = (uint64_t)CLAMP(whole, type->is_signed ? -limit : 0, limit - 1);
    }
    if (ball.radius != 0 && !saturates)
        fpv_operation_leave_open(operation, fpv_lane_bit(lane), FPV_NOTE_ROUNDING);
    if (fpv_plan(operation->step)->policy != FPV_POLICY_LEFT_OUT || is_exactly(ball, trunc(ball.hi)))
        operation->plain |= fpv_lane_bit(lane);
}

void fpv_operation_settle(FpvWarpOperation *operation)
{
    const FpvLanes lanes = fpv_decided_lanes(operation);
    if (!fpv_types[operation->part->out.type].is_float) {
        FPV_EACH_LANE(lane, lanes)
            settle_integer(operation, lane);
        return;
    }
    FPV_EACH_LANE(lane, fpv_plan(operation->step)->policy == FPV_POLICY_ROUNDED ? lanes : 0)
        round_lane(operation, lane);
    settle_floats(operation, lanes);
}

void fpv_operation_take_bits(FpvWarpOperation *operation)
{
    const FpvSlice out = operation->part->out;
    FPV_ALL_LANES(lane)
        operation->bits[lane] =
            fpv_destination_bits(operation->warp, operation->step, out.operand, lane) >> 8 * out.offset_bytes;
}

void fpv_operation_show_operands(FpvWarpOperation *operation)
{
    FpvObservation *observation = &operation->observation;
    observation->warp = operation->warp;
    observation->step = operation->step;
    observation->lanes = operation->lanes;
    const bool applies =
        operation->part->method == FPV_METHOD_APPLY && operation->step->instruction->opcode != FPV_OP_MMA;
    observation->op = applies ? operation->part->op : FPV_REAL_OP_COUNT;
    observation->operand_count = operation->part->count;
    observation->is_comparison = false;
    observation->flipped = 0;
    observation->tags = operation->out->tag;
    for (unsigned index = 0; index < operation->part->count; index++) {
        const FpvInput in = operation->in[index];
        if (in.plain)
            fpv_row_copy(operation->worker->tier, operation->scratch[index], in, operation->lanes);
        observation->operands[index].type = operation->part->in[index].type;
        observation->operands[index].exact = in.plain ? operation->scratch[index] : in.row;
    }
}

static void show_result(FpvWarpOperation *operation)
{
    FpvObservedValue *result = &operation->observation.result;
    result->type = operation->part->out.type;
    result->exact = operation->out;
    if (result->type == FPV_F32) {
        _Alignas(64) uint32_t words[FPV_WARP_SIZE];
        FPV_ALL_LANES(lane)
            words[lane] = (uint32_t)operation->bits[lane];
        operation->worker->kernels->widen(result->computed, words, FPV_F32);
    } else if (result->type == FPV_F64) {
        memcpy(result->computed, operation->bits, sizeof result->computed);
    } else {
        FPV_EACH_LANE(lane, operation->lanes)
            result->computed[lane] = fpv_bits_ball(result->type, operation->bits[lane]).hi;
    }
}

void fpv_operation_observe(FpvWarpOperation *operation)
{
    const FpvPolicy policy = fpv_plan(operation->step)->policy;
    FpvObservation *observation = &operation->observation;
    fpv_operation_show_operands(operation);
    show_result(operation);
    if (operation->worker->observe)
        operation->worker->observe(operation->worker->observer, observation);
    if (!fpv_types[observation->result.type].is_float && policy != FPV_POLICY_LEFT_OUT) {
        operation->plain = operation->lanes;
        return;
    }
    const double *computed = observation->result.computed;
    FPV_EACH_LANE(lane, policy == FPV_POLICY_ROUNDED ? operation->lanes : 0)
        put_number(operation, lane, computed[lane]);
    FpvLanes plain = 0;
    FPV_EACH_LANE(lane, operation->lanes)
        plain |= (FpvLanes)(is_exactly(fpv_row_ball(operation->out, lane), computed[lane]) &&
                            !operation->out->tag[lane])
                 << lane;
    operation->plain = plain;
}

void fpv_operation_result(FpvBytes *bytes, const FpvWarpOperation *operation, unsigned lane)
{
    const FpvSlice out = operation->part->out;
    const FpvLanes bit = fpv_lane_bit(lane);
    const unsigned shift = 8U * out.offset_bytes;
    const uint64_t field = fpv_low_bits(UINT64_MAX, fpv_type_bits(out.type)) << shift;
    bytes->bits = (bytes->bits & ~field) | (operation->bits[lane] << shift & field);
    if ((operation->plain | operation->taint.undecided) & bit) {
        memset(bytes->marks + out.offset_bytes, fpv_taint_mark(operation->taint, bit),
               fpv_types[out.type].size_bytes);
        return;
    }
    fpv_bytes_set_real(bytes, out.offset_bytes, out.type,
                       fpv_lane_value(operation->worker, operation->out, lane));
}

static void write_bits(const FpvWarpOperation *operation)
{
    const unsigned destination = operation->part->out.operand;
    const FpvSlot slot = operation->step->destinations[destination];
    const unsigned width = operation->step->instruction->destinations[destination].bits;
    if (operation->lanes == FPV_EVERY_LANE && width == 64) {
        memcpy(fpv_long_words(operation->warp, slot), operation->bits, sizeof operation->bits);
    } else if (operation->lanes == FPV_EVERY_LANE && width == 32) {
        uint32_t *restrict words = fpv_words(operation->warp, slot);
        FPV_ALL_LANES(lane)
            words[lane] = (uint32_t)operation->bits[lane];
    } else {
        FPV_EACH_LANE(lane, operation->lanes)
            fpv_set_destination(operation->warp, operation->step, destination, lane, operation->bits[lane]);
    }
}

static void deliver_whole(const FpvWarpOperation *operation)
{
    const FpvSlice out = operation->part->out;
    FpvShadowRegister *shadow = fpv_destination_shadow(operation->warp, operation->step, out.operand);
    const bool fills =
        operation->step->instruction->destinations[out.operand].bits == fpv_type_bits(out.type);
    const FpvLanes whole = fills ? fpv_decided_lanes(operation) & ~operation->plain : 0;
    if (operation->worker->mode != FPV_MODE_LOCK_STEP || !fpv_has_bits(operation->step))
        write_bits(operation);
    fpv_set_taint(shadow, operation->lanes, operation->taint);
    fpv_copy_whole(operation->worker, shadow, out.type, operation->lanes, operation->out, whole);
}

static void deliver_bytes(const FpvWarpOperation operations[], unsigned count)
{
    const FpvWarpOperation *first = operations;
    FPV_EACH_LANE(lane, first->lanes) {
        FpvBytes bytes = { 0 };
        for (unsigned index = 0; index < count; index++)
            fpv_operation_result(&bytes, &operations[index], lane);
        fpv_set_destination(first->warp, first->step, first->part->out.operand, lane, bytes.bits);
        fpv_set_destination_bytes(first->warp, first->step, first->part->out.operand, lane, &bytes);
    }
}

void fpv_operations_deliver(const FpvWarpOperation operations[], unsigned count)
{
    const FpvSlice out = operations->part->out;
    const unsigned width = operations->step->instruction->destinations[out.operand].bits;
    if (fpv_types[out.type].is_float && width > 8 * fpv_types[out.type].size_bytes) {
        deliver_bytes(operations, count);
        return;
    }
    for (unsigned index = 0; index < count; index++)
        deliver_whole(&operations[index]);
}
