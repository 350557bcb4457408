/* From registers and bytes to rows. */
#include "num/integer.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

enum { ROWS_PER_SLOT = FPV_SCRATCH_ROWS / 2 };

void fpv_operation_begin(FpvWarpOperation *operation, FpvWarp *warp, const FpvStep *step, const FpvPart *part,
                         unsigned slot, FpvLanes lanes)
{
    operation->warp = warp;
    operation->step = step;
    operation->part = part;
    operation->worker = fpv_worker(warp);
    operation->lanes = lanes;
    operation->taint = (FpvTaint){ 0 };
    operation->scratch = operation->worker->scratch + (size_t)slot * ROWS_PER_SLOT;
    operation->out = operation->scratch[FPV_REAL_MAX_OPERANDS];
    operation->plain = 0;
}

FpvBall fpv_bits_ball(FpvType type, uint64_t bits)
{
    if (fpv_types[type].is_float)
        return (FpvBall){ fpv_float_to_double(type, fpv_low_bits(bits, fpv_type_bits(type))), 0, 0 };
    const int64_t extended = (int64_t)fpv_integer_extend(type, bits);
    if (fpv_types[type].size_bytes < sizeof bits)
        return (FpvBall){ (double)extended, 0, 0 };
    const __int128 value = fpv_integer_value(type, bits);
    const double hi = (double)value;
    return (FpvBall){ hi, (double)(value - (__int128)hi), 0 };
}

/* The bits of a source's slice as numbers. */
static void slice_numbers(double *values, const FpvWarp *warp, const FpvStep *step, FpvSlice slice)
{
    const unsigned width = step->instruction->sources[slice.operand].bits;
    const FpvSlot slot = step->sources[slice.operand];
    if ((slice.type == FPV_F32 && width == 32) || (slice.type == FPV_F64 && width == 64)) {
        fpv_worker(warp)->kernels->widen(values, warp->registers + slot, slice.type);
        return;
    }
    FPV_ALL_LANES(lane) {
        const uint64_t bits = width == 64 ? fpv_long_words(warp, slot)[lane] : fpv_words(warp, slot)[lane];
        values[lane] = fpv_bits_ball(slice.type, bits >> 8 * slice.offset_bytes).hi;
    }
}

FpvMark fpv_put_bytes(FpvRow *row, unsigned lane, const FpvBytes *bytes, FpvSlice slice,
                      const FpvWorker *worker, const FpvStep *step)
{
    const FpvInstruction *instruction = step->instruction;
    const bool is_tf32_factor = instruction->opcode == FPV_OP_MMA && instruction->source_type == FPV_TF32 &&
                                slice.operand < instruction->matrix.a_count + instruction->matrix.b_count;
    const FpvReal *value = fpv_bytes_value(bytes, slice.offset_bytes, is_tf32_factor ? FPV_TF32 : slice.type);
    if (value || (value = fpv_nudged_for_conversion(bytes, slice, step))) {
        fpv_row_put(worker->tier, row, lane, value);
        return FPV_MARK_PLAIN;
    }
    const FpvBall ball = fpv_bits_ball(slice.type, bytes->bits >> 8 * slice.offset_bytes);
    fpv_row_put_ball(worker->tier, row, lane, ball);
    row->name[lane] = fpv_double_bits(ball.hi);
    row->tag[lane] = 0;
    return fpv_use_as_integer(worker, step, bytes, slice.offset_bytes,
                              (unsigned)fpv_types[slice.type].size_bytes);
}

/* 64-bit integers beyond 2^53 are no doubles, and so need names. */
static FpvLanes long_integers(const FpvRow *row, FpvType type)
{
    FpvLanes lanes = 0;
    if (type == FPV_I64 || type == FPV_U64) {
        FPV_ALL_LANES(lane)
            lanes |= (FpvLanes)(fabs(row->hi[lane]) >= 0x1p53) << lane;
    }
    return lanes;
}

FpvInput fpv_read_slice(FpvRow *scratch, FpvTaint *taint, const FpvWarp *warp, const FpvStep *step,
                        FpvSlice slice, FpvLanes lanes)
{
    FpvWorker *worker = fpv_worker(warp);
    const FpvShadowRegister *shadow = fpv_source_shadow(warp, step, slice.operand);
    *taint = fpv_taint_union(*taint, fpv_taint_within(shadow->taint, lanes));
    lanes &= ~shadow->taint.undecided;
    const FpvLanes whole = shadow->type == slice.type ? shadow->whole & lanes : 0;
    if (whole && whole == lanes)
        return (FpvInput){ .row = shadow->row };

    const FpvInput plain = { scratch, true };
    slice_numbers(scratch->hi, warp, step, slice);
    const FpvLanes unnamed = long_integers(scratch, slice.type) & lanes & ~whole;
    const FpvLanes awkward = ((shadow->whole | shadow->mixed) & lanes & ~whole) | unnamed;
    if (!awkward && !whole)
        return plain;
    FpvRow *row = awkward ? scratch : shadow->row;
    fpv_row_copy(worker->tier, row, plain, lanes & ~whole);
    if (awkward && whole)
        fpv_row_copy(worker->tier, row, (FpvInput){ .row = shadow->row }, whole);
    FPV_EACH_LANE(lane, awkward) {
        const FpvBytes bytes = fpv_source_bytes(warp, step, slice.operand, lane);
        *taint = fpv_taint_union(
            *taint, fpv_taint_of(fpv_put_bytes(row, lane, &bytes, slice, worker, step), fpv_lane_bit(lane)));
    }
    if (unnamed)
        fpv_history_name(&worker->history, row, unnamed);
    return (FpvInput){ .row = row };
}

FpvInput fpv_constant(FpvWorker *worker, double value)
{
    FPV_ALL_LANES(lane)
        worker->constant->hi[lane] = value;
    return (FpvInput){ worker->constant, true };
}

static FpvInput negated(const FpvWarpOperation *operation, FpvInput in, FpvRow *scratch)
{
    if (in.plain) {
        FPV_ALL_LANES(lane)
            scratch->hi[lane] = -in.row->hi[lane];
        return (FpvInput){ scratch, true };
    }
    fpv_row_copy(operation->worker->tier, scratch, in, operation->lanes);
    fpv_row_negate(operation->worker->tier, scratch, operation->lanes);
    return (FpvInput){ .row = scratch };
}

void fpv_operation_read(FpvWarpOperation *operation)
{
    for (unsigned index = 0; index < operation->part->count; index++) {
        const FpvSlice slice = operation->part->in[index];
        const bool is_negated = operation->step->instruction->sources[slice.operand].negated;
        FpvRow *scratch = operation->scratch[index];
        const FpvInput in = fpv_read_slice(scratch, &operation->taint, operation->warp, operation->step,
                                           slice, operation->lanes);
        operation->in[index] = is_negated ? negated(operation, in, scratch) : in;
        if (operation->worker->mode != FPV_MODE_LOCK_STEP)
            continue;
        double *computed = operation->observation.operands[index].computed;
        slice_numbers(computed, operation->warp, operation->step, slice);
        FPV_EACH_LANE(lane, is_negated ? operation->lanes : 0)
            computed[lane] = -computed[lane];
    }
}

void fpv_operation_read_bytes(FpvWarpOperation *operation, const FpvBytes in[], unsigned lane)
{
    for (unsigned index = 0; index < operation->part->count; index++) {
        const FpvSlice slice = operation->part->in[index];
        FpvRow *row = operation->scratch[index];
        const FpvMark mark = fpv_put_bytes(row, lane, &in[index], slice, operation->worker, operation->step);
        operation->taint = fpv_taint_union(operation->taint, fpv_taint_of(mark, fpv_lane_bit(lane)));
        operation->in[index] = (FpvInput){ .row = row };
        operation->observation.operands[index].computed[lane] =
            fpv_bits_ball(slice.type, in[index].bits >> 8 * slice.offset_bytes).hi;
    }
}
