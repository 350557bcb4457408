/* Floats compared as integers. Among floats of one sign the bits are ordered as the magnitudes are, so the
 * exact run orders real values in the same way. */
#include "emu/ops/relation.h"
#include "tools/reals/handlers.h"
#include "tools/reals/operation.h"

static FpvMark open_if(bool is_open, const FpvWorker *worker, const FpvStep *step)
{
    if (!is_open || worker->mode != FPV_MODE_PROVE)
        return FPV_MARK_PLAIN;
    fpv_note(step, FPV_NOTE_COMPARISON);
    return FPV_MARK_OPEN;
}

FpvMark fpv_sign_of(const FpvReal *value, FpvWorker *worker, const FpvStep *step)
{
    FpvRow *row = worker->scratch[0];
    fpv_row_put(worker->tier, row, 0, value);
    return open_if(fpv_signs(worker, (FpvInput){ .row = row }, 1).open, worker, step);
}

static FpvRelation order_of_bits(const FpvBytes in[2], FpvType type)
{
    const uint64_t flip = fpv_types[type].is_signed ? UINT64_C(1) << (8 * fpv_types[type].size_bytes - 1) : 0;
    const uint64_t a = in[0].bits ^ flip, b = in[1].bits ^ flip;
    return FPV_RELATION(a, b);
}

typedef struct {
    unsigned relations; /* that are possible */
    FpvMark mark;
    FpvType type; /* of the floats, which are in lane 0 of `rows` */
    FpvInput rows[2];
    bool is_reversed; /* the larger float is the smaller integer */
} Comparison;

/* Plain bits are read in the same way as the real value that they are compared with. */
static FpvSigns read_side(Comparison *found, FpvBytes bytes, unsigned side, FpvType type, FpvWorker *worker,
                          const FpvStep *step)
{
    if (type != fpv_uninverted(type))
        fpv_invert_magnitude(&bytes, (unsigned)fpv_types[type].size_bytes);
    /* Masked bits are compared as the integer that they are, and not as the float that they round. */
    if (!fpv_bytes_whole(&bytes, 0, fpv_uninverted(type)))
        bytes = fpv_bytes_marked(bytes.bits, fpv_use_as_integer(worker, step, &bytes, 0, sizeof bytes.marks),
                                 sizeof bytes.marks);
    FpvRow *row = worker->scratch[side];
    found->mark = MAX(
        found->mark, fpv_put_bytes(row, 0, &bytes, (FpvSlice){ .type = fpv_uninverted(type) }, worker, step));
    found->rows[side] = (FpvInput){ .row = row };
    return fpv_signs(worker, found->rows[side], 1);
}

static bool is_one_float(const FpvBytes *bytes, unsigned size)
{
    return fpv_mark_has_sign(bytes->marks[size - 1]) && fpv_mark_byte(bytes->marks[size - 1]) + 1 == size;
}

static FpvBytes half_of(const FpvBytes *bytes, unsigned offset, unsigned size)
{
    FpvBytes half = { .bits = fpv_low_bits(bytes->bits >> 8 * offset, 8 * size) };
    memcpy(half.marks, bytes->marks + offset, size);
    memcpy(half.values, bytes->values + offset, size * sizeof *half.values);
    return half;
}

/* Narrower floats that have been extended, or joined to an index: the upper halves decide unless equal. */
static Comparison compare_halves(const FpvBytes in[2], FpvWorker *worker, const FpvStep *step, FpvType type)
{
    const unsigned size = (unsigned)fpv_types[type].size_bytes / 2;
    const FpvType lower = size == 2 ? FPV_U16 : FPV_U32;
    const FpvType upper = !fpv_types[type].is_signed ? lower : size == 2 ? FPV_I16 : FPV_I32;
    Comparison found = { 0 };
    found.mark = fpv_order_bits(&found.relations,
                                (FpvBytes[]){ half_of(&in[0], size, size), half_of(&in[1], size, size) },
                                worker, step, upper);
    if (!found.mark && found.relations == FPV_EQUAL)
        found.mark = fpv_order_bits(&found.relations,
                                    (FpvBytes[]){ half_of(&in[0], 0, size), half_of(&in[1], 0, size) },
                                    worker, step, lower);
    return found;
}

static Comparison compare(const FpvBytes in[2], FpvWorker *worker, const FpvStep *step, FpvType type)
{
    const unsigned size = (unsigned)fpv_types[type].size_bytes;
    Comparison found = { .relations = order_of_bits(in, type) };
    if (worker->mode == FPV_MODE_LOCK_STEP ||
        !(fpv_bytes_worst(&in[0], 0, size) | fpv_bytes_worst(&in[1], 0, size)))
        return found;
    if (size > 2 && !is_one_float(&in[0], size) && !is_one_float(&in[1], size))
        return compare_halves(in, worker, step, type);
    FpvType types[2];
    FpvSigns signs[2];
    for (unsigned side = 0; side < 2; side++) {
        const FpvBytes *model = &in[fpv_mark_is_real(in[side].marks[size - 1]) ? side : 1 - side];
        if (!is_one_float(model, size))
            return (Comparison){ found.relations,
                                 .mark = fpv_use_both_as_integers(worker, step, in, 0, size) };
        found.type = types[side] = fpv_mark_type(model->marks[size - 1]);
        signs[side] = read_side(&found, in[side], side, types[side], worker, step);
    }
    if (!found.mark)
        found.mark = open_if(signs[0].open | signs[1].open, worker, step);
    const FpvOrdering order =
        fpv_history_compare(&worker->history, worker->tier, found.rows[0], found.rows[1], 1);
    if (found.mark || order.unordered || signs[0].negative != signs[1].negative)
        return found;
    if (types[0] != types[1])
        return (Comparison){ found.relations, .mark = fpv_use_both_as_integers(worker, step, in, 0, size) };
    found.is_reversed = signs[0].negative != (found.type != fpv_uninverted(found.type));
    found.relations = (found.is_reversed ? order.greater : order.less) * FPV_LESS | order.equal * FPV_EQUAL |
                      (found.is_reversed ? order.less : order.greater) * FPV_GREATER;
    return found;
}

FpvMark fpv_order_bits(unsigned *relation, const FpvBytes in[2], FpvWorker *worker, const FpvStep *step,
                       FpvType type)
{
    const Comparison found = compare(in, worker, step, type);
    const bool is_open = found.relations & (found.relations - 1);
    *relation = is_open ? order_of_bits(in, type) : found.relations;
    return found.mark ? found.mark : open_if(is_open, worker, step);
}

FpvBytes fpv_extreme_of_bits(const FpvBytes in[2], FpvWorker *worker, const FpvStep *step, FpvType type,
                             bool is_max)
{
    const Comparison found = compare(in, worker, step, type);
    const unsigned loses = is_max ? FPV_LESS : FPV_GREATER;
    FpvBytes result = in[order_of_bits(in, type) == loses];
    if (found.mark)
        return fpv_bytes_marked(result.bits, found.mark, sizeof result.marks);
    if (!(found.relations & FPV_LESS && found.relations & FPV_GREATER))
        return in[(found.relations & loses) != 0];
    fpv_extreme(worker, worker->scratch[2], found.rows, is_max != found.is_reversed, false, 1);
    fpv_bytes_set_real(&result, 0, found.type, fpv_lane_value(worker, worker->scratch[2], 0));
    return result;
}

static bool surely_equal(const FpvReal *a, const FpvReal *b, bool with_sign)
{
    if (with_sign ? a->name == b->name : fpv_same_magnitude(a, b))
        return true;
    return a->ball.radius == 0 && b->ball.radius == 0 && a->ball.hi == b->ball.hi && a->ball.lo == b->ball.lo;
}

static bool is_true_byte(const FpvBytes *bytes, unsigned byte)
{
    const FpvMark mark = bytes->marks[byte];
    return !(fpv_mark_is_real(mark) ? fpv_value_as_integer(bytes->values[byte], mark) : mark);
}

/* Memory that is undecided stays so whatever is swapped in, and then the bits must do, or no try would end.
 */
bool fpv_bytes_match(const FpvBytes *found, const FpvBytes *expected, const FpvWorker *worker, unsigned size)
{
    if (found->bits != expected->bits)
        return false;
    for (unsigned byte = 0; worker->mode != FPV_MODE_LOCK_STEP && byte < size; byte++) {
        const FpvMark mark = found->marks[byte];
        if (fpv_mark_is_undecided(mark) || (is_true_byte(found, byte) && is_true_byte(expected, byte)))
            continue;
        if (mark != expected->marks[byte] ||
            (mark && !surely_equal(found->values[byte], expected->values[byte], fpv_mark_has_sign(mark))))
            return false;
    }
    return true;
}
