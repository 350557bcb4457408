#include "tools/reals/texture_axis.h"

static FpvLanes decided(const FpvExactLookup *lookup)
{
    return lookup->reader.lanes & ~lookup->taint.undecided;
}

static void leave_open(FpvExactLookup *lookup, unsigned lane)
{
    if (lookup->worker->mode != FPV_MODE_PROVE)
        return;
    lookup->taint.undecided |= fpv_lane_bit(lane);
    fpv_note(lookup->reader.step, FPV_NOTE_ROUNDING);
}

static FpvRow *apply(FpvExactLookup *lookup, FpvRealOp op, FpvInput a, FpvInput b)
{
    FpvRow *out = fpv_lookup_row(lookup);
    fpv_history_apply(&lookup->worker->history, lookup->worker->tier, out, op, (FpvInput[]){ a, b },
                      decided(lookup));
    return out;
}

static FpvInput real(const FpvRow *row)
{
    return (FpvInput){ .row = row };
}

/* The coordinate in texels. Beyond the limit, one that is no f32 might be anywhere in a repeating texture. */
static FpvRow *position_of(FpvExactLookup *lookup, FpvInput coordinate, unsigned axis)
{
    const FpvTexture *texture = lookup->reader.texture;
    const bool repeats = texture->is_normalised && (texture->modes[axis] == FPV_ADDRESS_WRAP ||
                                                    texture->modes[axis] == FPV_ADDRESS_MIRROR);
    FpvRow *row = fpv_lookup_row(lookup);
    fpv_row_copy(lookup->worker->tier, row, coordinate, decided(lookup));
    FPV_EACH_LANE(lane, decided(lookup)) {
        const FpvBall ball = fpv_row_ball(row, lane);
        lookup->tags[lane] = lookup->tags[lane] ? lookup->tags[lane] : row->tag[lane];
        if (fabs(ball.hi) <= FPV_COORDINATE_LIMIT && fpv_ball_is_known(ball))
            continue;
        if (!fpv_ball_has_sign(ball) || (repeats && isfinite(ball.hi) && lookup->inexact >> lane & 1))
            leave_open(lookup, lane);
        fpv_row_put_ball(lookup->worker->tier, row, lane,
                         (FpvBall){ fpv_coordinate_in_range(ball.hi), 0, 0 });
        row->name[lane] = fpv_double_bits(row->hi[lane]);
    }
    return texture->is_normalised ? apply(lookup, FPV_REAL_MUL, real(row),
                                          fpv_constant(lookup->worker, (double)texture->size[axis]))
                                  : row;
}

static void set_texels(FpvExactAxis *found, const FpvExactLookup *lookup, unsigned axis, unsigned lane,
                       const int64_t indices[FPV_AXIS_TAPS])
{
    for (unsigned tap = 0; tap < FPV_AXIS_TAPS; tap++)
        found->texels[tap][lane] = fpv_address_texel(lookup->reader.texture, axis, indices[tap]);
}

static bool is_zero(FpvBall ball)
{
    return ball.hi == 0 && ball.radius == 0;
}

/* Within one texel of a centre, the interpolant is the sum of three hats. The offset's midpoint is within a
 * half, so it is enough that its radius is too. */
static void weigh(FpvExactAxis *found, FpvExactLookup *lookup, const FpvRow *position, unsigned axis)
{
    FpvWorker *worker = lookup->worker;
    FpvRow *centres = fpv_lookup_row(lookup);
    FPV_EACH_LANE(lane, decided(lookup))
        centres->hi[lane] = floor(position->hi[lane]) + 0.5;
    FpvRow *offset = apply(lookup, FPV_REAL_SUB, real(position), (FpvInput){ centres, true });
    FpvLanes before = 0, unsure = 0;
    FPV_EACH_LANE(lane, decided(lookup)) {
        const int64_t nearest = (int64_t)floor(centres->hi[lane]), side = offset->hi[lane] < 0 ? -1 : 1;
        if (worker->mode != FPV_MODE_PROVE)
            offset->radius[lane] = 0;
        if (!(offset->radius[lane] <= 0.25))
            leave_open(lookup, lane);
        before |= (FpvLanes)(side < 0) << lane;
        unsure |= (FpvLanes)!fpv_ball_has_sign(fpv_row_ball(offset, lane)) << lane;
        set_texels(found, lookup, axis, lane, (int64_t[]){ nearest, nearest + side, nearest - side });
    }
    fpv_row_negate(worker->tier, offset, before);
    found->weights[1] = offset;
    if (unsure) {
        found->weights[1] = apply(lookup, FPV_REAL_MAX, real(offset), fpv_constant(worker, 0));
        fpv_row_negate(worker->tier, offset, decided(lookup));
        found->weights[2] = apply(lookup, FPV_REAL_MAX, real(offset), fpv_constant(worker, 0));
        offset = apply(lookup, FPV_REAL_ADD, real(found->weights[1]), real(found->weights[2]));
    }
    found->weights[0] = apply(lookup, FPV_REAL_SUB, fpv_constant(worker, 1), real(offset));
    for (unsigned tap = 0; tap < FPV_AXIS_TAPS && found->weights[tap]; tap++)
        FPV_EACH_LANE(lane, decided(lookup))
            found->lanes[tap] |= (FpvLanes)!is_zero(fpv_row_ball(found->weights[tap], lane)) << lane;
}

/* In lock step the bits choose the texel, and the observer hears if the real value would choose another. */
static void follow_bits(FpvExactLookup *lookup, FpvRow *index, const FpvRow *position, unsigned axis)
{
    const FpvTexelReader *reader = &lookup->reader;
    const double scale = reader->texture->is_normalised ? (double)reader->texture->size[axis] : 1;
    FpvObservation seen = { reader->warp,
                            reader->step,
                            decided(lookup),
                            FPV_REAL_FLOOR,
                            1,
                            .operands = { { FPV_F32, .exact = position } },
                            .result = { FPV_I64, .exact = index },
                            .tags = index->tag };
    FPV_EACH_LANE(lane, seen.lanes) {
        const double coordinate =
            fpv_float_to_double(FPV_F32, fpv_source(reader->warp, reader->step, 1 + axis, lane));
        seen.operands[0].computed[lane] =
            fpv_coordinate_in_range(coordinate) * scale - (reader->form.gathers ? 0.5 : 0);
        seen.result.computed[lane] = floor(seen.operands[0].computed[lane]);
    }
    if (lookup->worker->observe)
        lookup->worker->observe(lookup->worker->observer, &seen);
    FPV_EACH_LANE(lane, seen.lanes)
        fpv_row_put_ball(lookup->worker->tier, index, lane, (FpvBall){ seen.result.computed[lane], 0, 0 });
}

/* Whether all that an index may be comes to the same, as it does beyond a clamped edge. */
static bool is_one_choice(const FpvTexelReader *reader, unsigned axis, FpvBall index)
{
    if (!(index.radius <= 1))
        return false;
    const int64_t first = (int64_t)ceil(index.hi - index.radius - 0.25),
                  last = (int64_t)floor(index.hi + index.radius + 0.25) + reader->form.gathers;
    for (int64_t other = first + 1; index.radius != 0 && other <= last; other++)
        if (fpv_address_texel(reader->texture, axis, other) !=
            fpv_address_texel(reader->texture, axis, first))
            return false;
    return true;
}

static void choose(FpvExactAxis *found, FpvExactLookup *lookup, FpvRow *position, unsigned axis)
{
    if (lookup->reader.form.gathers) {
        const FpvRow *given = position;
        position = apply(lookup, FPV_REAL_SUB, real(given), fpv_constant(lookup->worker, 0.5));
    }
    memcpy(position->tag, lookup->tags, sizeof lookup->tags);
    FPV_EACH_LANE(lane, lookup->worker->mode == FPV_MODE_UNBOUNDED ? decided(lookup) : 0)
        position->radius[lane] = 0;
    FpvRow *index = apply(lookup, FPV_REAL_FLOOR, real(position), real(position));
    if (lookup->worker->mode == FPV_MODE_LOCK_STEP)
        follow_bits(lookup, index, position, axis);
    FPV_EACH_LANE(lane, decided(lookup)) {
        const FpvBall ball = fpv_row_ball(index, lane);
        const int64_t first = fabs(ball.hi) < 0x1p62 ? llround(ball.hi) : 0;
        if (!is_one_choice(&lookup->reader, axis, ball))
            leave_open(lookup, lane);
        set_texels(found, lookup, axis, lane, (int64_t[]){ first, first + 1, first });
    }
}

static void take_from_bits(FpvExactAxis *found, const FpvTexelReader *reader, unsigned axis, FpvLanes lanes)
{
    FPV_EACH_LANE(lane, lanes) {
        const FpvAxisSample sample = fpv_reader_axis(reader, axis, lane);
        found->texels[0][lane] = sample.texels[0];
        found->texels[1][lane] = sample.texels[1];
    }
}

void fpv_exact_axis(FpvExactAxis *found, FpvExactLookup *lookup, unsigned axis)
{
    const FpvTexelReader *reader = &lookup->reader;
    *found = (FpvExactAxis){ 0 };
    if (axis >= reader->form.rank || fpv_reads_by_index(reader)) {
        lookup->taint = fpv_taint_union(
            lookup->taint, fpv_integer_taint(reader->warp, reader->step, 1 + axis, reader->lanes));
        take_from_bits(found, reader, axis, reader->lanes);
        return;
    }
    const FpvLanes inexact = fpv_not_plain(fpv_source_shadow(reader->warp, reader->step, 1 + axis));
    lookup->inexact |= inexact;
    const FpvInput coordinate =
        fpv_read_slice(fpv_lookup_row(lookup), &lookup->taint, reader->warp, reader->step,
                       (FpvSlice){ (uint8_t)(1 + axis), 0, FPV_F32 }, reader->lanes);
    FpvRow *position = position_of(lookup, coordinate, axis);
    if (fpv_reader_lookup(reader) == FPV_LOOKUP_LINEAR) {
        weigh(found, lookup, position, axis);
        return;
    }
    choose(found, lookup, position, axis);
    if (fpv_plan(reader->step)->policy == FPV_POLICY_ROUNDED)
        take_from_bits(found, reader, axis, reader->lanes & ~inexact);
}
