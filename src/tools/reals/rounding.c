/* Roundings done on the bits.
 *
 * No idiom is matched. Bytes that integer code makes from one float keep pointing to it, and if they turn out
 * to be that float's neighbour in a narrower format, or with low bits cleared, they stand for it as the
 * result of a conversion does. They stay the integer that they are for any other use. */
#include "num/ulp.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

enum { EXPONENT_WORD_BYTES = 4 };

static bool is_of_tail(FpvMark mark)
{
    return fpv_mark_is_derived(mark) ? (mark & ~FPV_MARK_CUT) == FPV_MARK_FROM_F32_TAIL
                                     : fpv_mark_type(mark) == FPV_F32 && !fpv_mark_has_sign(mark);
}

/* *value is set after the loops: GCC 12 overlooks a store within them, and keeps what its callers had there.
 */
FpvMark fpv_derive(const FpvReal **value, const FpvBytes in[], unsigned count, unsigned offset, unsigned size)
{
    FpvMark derived = FPV_MARK_PLAIN, cut = 0;
    const FpvReal *origin = NULL;
    bool has_top = false;
    for (const FpvBytes *bytes = in; bytes < in + count; bytes++) {
        for (unsigned byte = offset; byte < offset + size; byte++) {
            const FpvMark mark = bytes->marks[byte];
            if (!mark)
                continue;
            if (!fpv_mark_is_of_wide_float(mark) ||
                (derived && (derived != fpv_derived_mark(fpv_mark_type(mark)) ||
                             !fpv_same_magnitude(origin, bytes->values[byte]))))
                return FPV_MARK_PLAIN;
            derived = fpv_derived_mark(fpv_mark_type(mark));
            cut |= fpv_mark_is_cut(mark) ? FPV_MARK_CUT : 0;
            has_top |= !is_of_tail(mark);
            origin = bytes->values[byte];
        }
    }
    *value = origin;
    return (derived && !has_top ? FPV_MARK_FROM_F32_TAIL : derived) | cut;
}

static uint64_t field_bits(const FpvBytes *bytes, unsigned offset, FpvType type)
{
    return fpv_low_bits(bytes->bits >> 8 * offset, 8 * (unsigned)fpv_types[type].size_bytes);
}

/* The highest byte of a field that is not plain, or else its lowest. */
static unsigned leading_byte(const FpvBytes *bytes, unsigned offset, FpvType type)
{
    unsigned byte = offset + (unsigned)fpv_types[type].size_bytes - 1;
    while (byte > offset && !bytes->marks[byte])
        byte--;
    return byte;
}

/* The f32 or f64 from which that byte comes, or NULL. */
static const FpvReal *origin_of(const FpvBytes *bytes, unsigned offset, FpvType type)
{
    const unsigned byte = leading_byte(bytes, offset, type);
    return fpv_mark_is_of_wide_float(bytes->marks[byte]) ? bytes->values[byte] : NULL;
}

/* For a field with an origin: how many of its low bits are no part of its number, or -1 if it has not the
 * form of a rounded float. Each byte must be plain, made from the origin, or the origin's own and in its
 * place. What keeps no bit of the fraction is an exponent. */
static int dropped_bits(const FpvBytes *bytes, unsigned offset, FpvType type)
{
    const FpvTypeInfo *format = &fpv_types[fpv_real_type(type)];
    const unsigned size = (unsigned)format->size_bytes, leading = leading_byte(bytes, offset, type);
    const FpvType source = fpv_mark_type(bytes->marks[leading]);
    const unsigned source_size = (unsigned)fpv_types[source].size_bytes;
    const uint64_t bits = field_bits(bytes, offset, type);
    const int most = format->precision - 2;
    int dropped = fpv_types[type].padding_bits;
    for (unsigned byte = 0; !bytes->marks[offset + byte] && !(uint8_t)(bits >> 8 * byte); byte++)
        dropped = MAX(dropped, 8 * (int)byte + 8);
    for (unsigned byte = 0; byte < size; byte++) {
        const FpvMark mark = bytes->marks[offset + byte];
        const bool is_in_place = fpv_types[source].max_exponent == format->max_exponent &&
                                 mark == fpv_mark(source, source_size - size + byte);
        if (mark && (!(is_in_place || fpv_mark_is_derived(mark)) ||
                     !fpv_same_magnitude(bytes->values[offset + byte], bytes->values[leading])))
            return -1;
        if (fpv_mark_is_cut(mark))
            dropped = MAX(dropped, __builtin_ctzll(bits | UINT64_C(1) << most));
    }
    return (dropped > 0 || size < source_size) && dropped <= most ? dropped : -1;
}

/* Whether a field has the form of a rounded float, and holds `number` rounded up or down, but for its sign.
 * Magnitudes are ordered as their bits are. */
static bool is_neighbour(const FpvBytes *bytes, unsigned offset, FpvType type, double number)
{
    const int dropped = dropped_bits(bytes, offset, type);
    if (dropped < 0 || isnan(number))
        return false;
    const FpvType format = fpv_real_type(type);
    const uint64_t low = (UINT64_C(1) << dropped) - 1;
    const uint64_t found = field_bits(bytes, offset, format) & ~fpv_float_sign_bit(format) & ~low;
    return found >= (fpv_float_from_double(format, fabs(number), FPV_ROUND_ZERO) & ~low) &&
           found <= ((fpv_float_from_double(format, fabs(number), FPV_ROUND_UP) + low) & ~low);
}

static bool has_other_sign(const FpvBytes *bytes, unsigned offset, FpvType type)
{
    const unsigned top = offset + (unsigned)fpv_types[type].size_bytes - 1;
    return !fpv_mark_has_sign(bytes->marks[top]) &&
           (bytes->bits >> (8 * top + 7) & 1) != (signbit(origin_of(bytes, offset, type)->ball.hi) != 0);
}

const FpvReal *fpv_bytes_value(const FpvBytes *bytes, unsigned offset, FpvType type)
{
    if (!fpv_types[type].is_float)
        return NULL;
    const FpvReal *whole = fpv_bytes_whole(bytes, offset, fpv_real_type(type));
    const FpvReal *origin = whole ? NULL : origin_of(bytes, offset, type);
    return origin && is_neighbour(bytes, offset, type, origin->ball.hi) &&
                   !has_other_sign(bytes, offset, type)
               ? origin
               : whole;
}

const FpvReal *fpv_nudged_for_conversion(const FpvBytes *bytes, FpvSlice slice, const FpvStep *step)
{
    const FpvPlan *plan = fpv_plan(step);
    if (!fpv_narrows(plan) || plan->policy == FPV_POLICY_ROUNDED)
        return NULL;
    const FpvReal *origin = NULL;
    const FpvMark mark =
        fpv_derive(&origin, bytes, 1, slice.offset_bytes, (unsigned)fpv_types[slice.type].size_bytes);
    if (mark != fpv_derived_mark(slice.type))
        return NULL;
    const double number = origin->ball.hi,
                 nudged = fpv_float_to_double(slice.type, field_bits(bytes, slice.offset_bytes, slice.type));
    const double step_size =
        fpv_ulp(step->instruction->type, (FpvValue){ .hi = fmax(fabs(number), fabs(nudged)) });
    return isfinite(nudged) && fabs(nudged - number) <= step_size ? origin : NULL;
}

/* Where a register may hold a rounded float. */
static const FpvSlice fields[] = {
    { 0, 0, FPV_BF16 }, { 0, 2, FPV_BF16 }, { 0, 0, FPV_F16 },
    { 0, 2, FPV_F16 },  { 0, 0, FPV_F32 },  { 0, 0, FPV_F64 },
};

/* The upper half of a float that still has its lower half has not been rounded yet. */
static bool is_rounded(const FpvBytes *bytes, FpvSlice field, double number)
{
    const unsigned offset = field.offset_bytes;
    const bool goes_on = offset > 0 && fpv_mark_is_real(bytes->marks[offset - 1]) &&
                         fpv_same_magnitude(bytes->values[offset - 1], origin_of(bytes, offset, field.type));
    return !goes_on && is_neighbour(bytes, offset, field.type, number);
}

static bool came_rounded(const FpvReal *value, const FpvBytes in[], const FpvStep *step)
{
    for (unsigned source = 0; source < step->instruction->source_count; source++) {
        for (const FpvSlice *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
            const FpvReal *origin = origin_of(&in[source], field->offset_bytes, field->type);
            if (origin && fpv_same_magnitude(origin, value) &&
                is_rounded(&in[source], *field, value->ball.hi))
                return true;
        }
    }
    return false;
}

/* A half precision may be made by scaling the float until its exponent has the other format's bias. Returns
 * the factor that takes the field's origin to what the field rounds, but for its sign, or 0. */
static double rounded_multiple(const FpvBytes *bytes, FpvSlice field)
{
    const unsigned leading = leading_byte(bytes, field.offset_bytes, field.type);
    const double number = bytes->values[leading]->ball.hi;
    const FpvTypeInfo *source = &fpv_types[fpv_mark_type(bytes->marks[leading])];
    if (is_rounded(bytes, field, number))
        return 1;
    const double factor = ldexp(1, source->max_exponent - fpv_types[field.type].max_exponent);
    const bool is_in_range =
        ilogb(number) >= source->min_exponent && ilogb(number * factor) <= fpv_types[field.type].max_exponent;
    return factor > 1 && is_in_range && is_rounded(bytes, field, number * factor) ? factor : 0;
}

/* Makes a field point to its origin times a power of two, with the field's own sign. */
static void follow_sign_and_scale(FpvBytes *bytes, FpvSlice field, double factor, FpvWorker *worker)
{
    const bool negates = has_other_sign(bytes, field.offset_bytes, field.type);
    if (!negates && factor == 1)
        return;
    FpvRow *row = worker->scratch[0];
    fpv_row_put(worker->tier, row, 0, origin_of(bytes, field.offset_bytes, field.type));
    if (factor != 1)
        fpv_history_apply(&worker->history, worker->tier, row, FPV_REAL_MUL,
                          (FpvInput[]){ { .row = row }, fpv_constant(worker, factor) }, 1);
    fpv_row_negate(worker->tier, row, negates);
    const FpvReal *changed = fpv_lane_value(worker, row, 0);
    for (unsigned byte = 0; byte < fpv_types[field.type].size_bytes; byte++)
        bytes->values[field.offset_bytes + byte] = changed;
}

/* One byte in thirty is some 8-bit neighbour of the float by chance, so none counts as a rounding until it is
 * used as one. It only needs to point to the value with its own sign, which no other use depends on. */
static void follow_signs_of_bytes(FpvBytes *bytes, FpvWorker *worker)
{
    for (unsigned byte = 0; byte < sizeof bytes->marks; byte++) {
        if (!fpv_mark_is_derived(bytes->marks[byte]) || !has_other_sign(bytes, byte, FPV_E4M3))
            continue;
        const double number = bytes->values[byte]->ball.hi;
        if (is_neighbour(bytes, byte, FPV_E4M3, number) || is_neighbour(bytes, byte, FPV_E5M2, number))
            follow_sign_and_scale(bytes, (FpvSlice){ 0, (uint8_t)byte, FPV_E4M3 }, 1, worker);
    }
}

/* In lock step the bits have drifted from the value, so a rounding is of an operand that is still laid out as
 * the float. It is shown to the observer as a conversion, whose result is then a value like any other. */
static void observe_rounding(FpvBytes *out, const FpvBytes in[], FpvSlice field, FpvWarp *warp,
                             const FpvStep *step, unsigned lane)
{
    const FpvReal *value = origin_of(out, field.offset_bytes, field.type);
    const FpvType type = fpv_mark_type(out->marks[leading_byte(out, field.offset_bytes, field.type)]);
    const FpvBytes *operand = NULL;
    for (const FpvBytes *bytes = in; bytes < in + step->instruction->source_count; bytes++) {
        const unsigned top = (unsigned)fpv_types[type].size_bytes - 1;
        if (fpv_mark_is_real(bytes->marks[top]) && fpv_same_magnitude(bytes->values[top], value))
            operand = bytes;
    }
    const double before = operand ? fpv_bits_ball(type, operand->bits).hi : value->ball.hi;
    if (!is_rounded(out, field, before))
        return;
    const FpvPart part = { FPV_METHOD_COPY, .count = 1, .in[0].type = type, .out = field };
    FpvWarpOperation operation;
    fpv_operation_begin(&operation, warp, step, &part, 0, fpv_lane_bit(lane));
    fpv_row_put(operation.worker->tier, operation.scratch[0], lane, value);
    fpv_row_put(operation.worker->tier, operation.out, lane, value);
    operation.in[0] = (FpvInput){ .row = operation.scratch[0] };
    operation.bits[lane] = field_bits(out, field.offset_bytes, field.type);
    operation.observation.operands[0].computed[lane] =
        copysign(before, fpv_bits_ball(field.type, operation.bits[lane]).hi);
    operation.observation.chops = operand && fpv_bytes_whole(operand, 0, type);
    fpv_operation_observe(&operation);
    fpv_operation_result(out, &operation, lane);
}

/* Makes plain the bytes in a range that come from a float, which is first rounded to its own type. */
static void keep_bits(FpvBytes *bytes, unsigned offset, unsigned size, FpvWorker *worker, const FpvStep *step)
{
    for (unsigned byte = offset; byte < offset + size; byte++) {
        if (!fpv_mark_is_of_wide_float(bytes->marks[byte]))
            continue;
        const FpvType type = fpv_mark_type(bytes->marks[byte]);
        uint64_t rounded = 0;
        fpv_row_put(worker->tier, worker->scratch[0], 0, bytes->values[byte]);
        const bool is_sure =
            worker->mode != FPV_MODE_PROVE ||
            (fpv_real_round(worker->tier, &rounded, type, FPV_ROUND_NEAREST,
                            (FpvInput){ .row = worker->scratch[0] }, 0) &&
             rounded == fpv_float_from_double(type, bytes->values[byte]->ball.hi, FPV_ROUND_NEAREST));
        bytes->marks[byte] = is_sure ? FPV_MARK_PLAIN : FPV_MARK_OPEN;
        if (!is_sure)
            fpv_note(step, FPV_NOTE_ROUNDING);
    }
}

/* The number of low bits of operand `source` on which the result does not depend. */
static unsigned ignored_bits(const FpvBytes in[], unsigned source, const FpvStep *step)
{
    const FpvOpcode opcode = step->instruction->opcode;
    const bool shifts = (opcode == FPV_OP_SHR || opcode == FPV_OP_BFE) && source == 0;
    const FpvBytes *other = &in[1 - source];
    if ((!shifts && opcode != FPV_OP_AND) || fpv_bytes_worst(other, 0, sizeof other->marks))
        return 0;
    return shifts ? (uint8_t)other->bits : (unsigned)__builtin_ctzll(other->bits | UINT64_C(1) << 63);
}

/* Whether all that a ball holds, and the bits nearest to each point, have one sign and exponent. */
static bool is_inside_binade(FpvBall ball, FpvType type)
{
    const double margin = 2 * ball.radius + ldexp(fabs(ball.hi), 1 - fpv_types[type].precision),
                 least = fabs(ball.hi) - margin, most = fabs(ball.hi) + margin;
    if (most < ldexp(1, fpv_types[type].min_exponent))
        return fpv_ball_has_sign(ball);
    return least > 0 && isfinite(most) && ilogb(least) == ilogb(most);
}

/* What keeps none of a float's fraction is no rounding of it. It is known if the float's exponent is. */
static bool settle_exponent(FpvBytes *out, const FpvBytes in[], const FpvWorker *worker, const FpvStep *step)
{
    for (unsigned source = 0; source < MIN(step->instruction->source_count, 2U); source++) {
        unsigned end = sizeof in->marks;
        while (end > 0 && !in[source].marks[end - 1])
            end--;
        const FpvMark top = end ? in[source].marks[end - 1] : FPV_MARK_PLAIN;
        const int ignored = fpv_mark_is_of_wide_float(top) ? (int)ignored_bits(in, source, step) : 0;
        if (!ignored)
            continue;
        const FpvType type = fpv_mark_type(top);
        /* A derived word is taken to end where the float did, unless it is too short to or lacks its top. */
        const int place = !fpv_mark_is_derived(top)             ? (int)fpv_mark_byte(top) + 1
                          : type == FPV_F32 && !is_of_tail(top) ? EXPONENT_WORD_BYTES
                                                                : (int)end;
        if (ignored + 8 * (place - (int)end) < fpv_types[type].precision - 1)
            continue;
        const bool is_known = end >= 2 && fpv_mark_has_sign(top) && in[source].marks[end - 2] == top - 1 &&
                              fpv_same_magnitude(in[source].values[end - 2], in[source].values[end - 1]) &&
                              is_inside_binade(in[source].values[end - 1]->ball, type);
        const FpvMark mark =
            is_known ? FPV_MARK_PLAIN : fpv_use_as_integer(worker, step, out, 0, sizeof out->marks);
        *out = fpv_bytes_marked(out->bits, mark, sizeof out->marks);
        return true;
    }
    return false;
}

static bool has_derived(const FpvBytes *bytes)
{
    for (unsigned byte = 0; byte < sizeof bytes->marks; byte++) {
        if (fpv_mark_is_derived(bytes->marks[byte]))
            return true;
    }
    return false;
}

/* Taking a float apart into pieces that are all used drops nothing. */
static bool keeps_lower_part(const FpvStep *step, unsigned destination)
{
    if (step->instruction->opcode != FPV_OP_UNPACK || destination == 0)
        return false;
    const FpvWeb *lower = fpv_plan(step)->destinations[destination - 1];
    return lower && lower->read_count;
}

void fpv_follow_rounding(FpvBytes *out, const FpvBytes in[], FpvWarp *warp, const FpvStep *step,
                         unsigned destination, unsigned lane)
{
    FpvWorker *worker = fpv_worker(warp);
    const bool is_derived = has_derived(out), is_meant = fpv_plan(step)->policy == FPV_POLICY_ROUNDED;
    if ((is_derived && settle_exponent(out, in, worker, step)) || keeps_lower_part(step, destination) ||
        (!is_derived && !is_meant && worker->mode != FPV_MODE_LOCK_STEP))
        return;
    if (is_derived && is_meant && worker->mode == FPV_MODE_PROVE) {
        keep_bits(out, 0, sizeof out->marks, worker, step);
        return;
    }
    follow_signs_of_bytes(out, worker);
    bool rounds = false;
    for (const FpvSlice *field = fields; field < fields + G_N_ELEMENTS(fields); field++) {
        const FpvReal *value = origin_of(out, field->offset_bytes, field->type);
        if (value && worker->mode == FPV_MODE_LOCK_STEP) {
            observe_rounding(out, in, *field, warp, step, lane);
            continue;
        }
        const double factor = value ? rounded_multiple(out, *field) : 0;
        if (factor == 0)
            continue;
        rounds = true;
        if (is_meant && !came_rounded(value, in, step))
            keep_bits(out, field->offset_bytes, (unsigned)fpv_types[field->type].size_bytes, worker, step);
        else
            follow_sign_and_scale(out, *field, factor, worker);
    }
    /* If these bytes end up undecided, it is for what was done to them here. */
    if (is_derived && !rounds)
        fpv_use_as_integer(worker, step, out, 0, sizeof out->marks);
}
