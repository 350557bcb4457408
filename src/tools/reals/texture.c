/* A texture gives the true interpolation of its real texels at the real coordinates. */
#include "emu/inner_load.h"
#include "tools/reals/handlers.h"
#include "tools/reals/texture_axis.h"

enum { RESULTS = 4 };

/* One destination, while it is summed. */
typedef struct {
    FpvExactLookup *lookup;
    const FpvExactAxis *axes;
    unsigned channel, gathered_tap;
    FpvTexelPlaces places;
    FpvRow *rows[4];  /* a texel, and the sum along each axis */
    FpvTaint taint;   /* of the texels */
    FpvLanes inexact; /* where a texel is no machine number */
    /* In lock step, the texel with the largest error. */
    double worst_error[FPV_WARP_SIZE];
    uint32_t worst_tag[FPV_WARP_SIZE];
} Sum;

static void note_errors(Sum *sum, const FpvRow *texels, FpvLanes lanes)
{
    const FpvTexelReader *reader = &sum->lookup->reader;
    FPV_EACH_LANE(lane, lanes) {
        const uint64_t bits = fpv_source(reader->warp, reader->step, fpv_inner_source(reader->step), lane);
        const double error =
            fabs(fpv_bits_ball(reader->texture->type, bits).hi - texels->hi[lane] - texels->lo[lane]);
        if (!texels->tag[lane] || (sum->worst_tag[lane] && error <= sum->worst_error[lane]))
            continue;
        sum->worst_error[lane] = error;
        sum->worst_tag[lane] = texels->tag[lane];
    }
}

static void read_texels(Sum *sum, FpvLanes lanes)
{
    const FpvTexelReader *reader = &sum->lookup->reader;
    FpvWorker *worker = sum->lookup->worker;
    const FpvType type = reader->texture->type;
    const unsigned source = fpv_inner_source(reader->step);
    FpvRow *texels = sum->rows[0];
    const FpvLanes inside = fpv_load_texels(reader, &sum->places, sum->channel, lanes);
    const FpvInput loaded = fpv_read_slice(worker->scratch[0], &sum->taint, reader->warp, reader->step,
                                           (FpvSlice){ (uint8_t)source, 0, type }, inside);
    const FpvLanes known = inside & ~sum->taint.undecided;
    sum->inexact |= inside & fpv_not_plain(fpv_source_shadow(reader->warp, reader->step, source));
    fpv_row_copy(worker->tier, texels, loaded, known);
    fpv_row_copy(worker->tier, texels, fpv_constant(worker, 0), lanes & ~known);
    note_errors(sum, texels, worker->mode == FPV_MODE_LOCK_STEP && !loaded.plain ? known : 0);
    if (reader->texture->reads_as_float && fpv_types[type].is_signed)
        fpv_extreme(worker, texels,
                    (FpvInput[]){ { .row = texels }, fpv_constant(worker, -fpv_texel_unit(type)) }, true,
                    false, lanes);
}

/* Over the first `count` axes, at the places already chosen on the others. */
static FpvRow *sum_axes(Sum *sum, unsigned count, FpvLanes lanes)
{
    if (count == 0) {
        read_texels(sum, lanes);
        return sum->rows[0];
    }
    const unsigned axis = count - 1;
    const FpvExactAxis *along = &sum->axes[axis];
    FpvWorker *worker = sum->lookup->worker;
    if (!along->weights[0]) {
        memcpy(sum->places.at[axis], along->texels[sum->gathered_tap >> axis & 1], sizeof *along->texels);
        return sum_axes(sum, axis, lanes);
    }
    FpvRow *total = sum->rows[count];
    for (unsigned tap = 0; tap < FPV_AXIS_TAPS; tap++) {
        const FpvLanes weighed = lanes & along->lanes[tap];
        if (!weighed)
            continue;
        memcpy(sum->places.at[axis], along->texels[tap], sizeof *along->texels);
        const FpvInput in[] = { { .row = along->weights[tap] },
                                { .row = sum_axes(sum, axis, weighed) },
                                { .row = total } };
        fpv_history_apply(&worker->history, worker->tier, total, tap ? FPV_REAL_FMA : FPV_REAL_MUL, in,
                          weighed);
    }
    return total;
}

/* The observer's operand is what an exact unit would make of the bits, so the rest of the error is the
 * unit's. */
static void show_ideal(FpvWarpOperation *operation, const Sum *sum)
{
    FpvExactLookup *lookup = sum->lookup;
    FpvRow *operand = fpv_lookup_row(lookup);
    fpv_row_copy(lookup->worker->tier, operand, (FpvInput){ .row = operation->out }, operation->lanes);
    const bool is_filtered = fpv_reader_lookup(&lookup->reader) == FPV_LOOKUP_LINEAR;
    FPV_EACH_LANE(lane, operation->lanes) {
        const double ideal = fpv_ideal_sample(&lookup->reader, operation->part->out.operand, lane);
        const bool is_of_coordinate =
            is_filtered && lookup->tags[lane] &&
            (!sum->worst_tag[lane] || fabs(ideal - operand->hi[lane]) > 2 * sum->worst_error[lane]);
        operand->tag[lane] = operation->out->tag[lane] =
            is_of_coordinate ? lookup->tags[lane] : sum->worst_tag[lane];
        operation->observation.operands[0].computed[lane] = ideal;
    }
    operation->in[0] = (FpvInput){ .row = operand };
}

/* Returns the lanes in which all that it read were machine numbers. */
static FpvLanes compute(FpvWarpOperation *operation, FpvExactLookup *lookup, const FpvExactAxis axes[])
{
    const FpvTexelReader *reader = &lookup->reader;
    FpvWorker *worker = lookup->worker;
    const unsigned destination = operation->part->out.operand;
    const FpvLanes lanes = reader->lanes & ~lookup->taint.undecided;
    Sum sum = { lookup, axes, reader->form.gathers ? reader->form.channel : destination,
                .gathered_tap = reader->form.gathers ? fpv_gathered_tap(destination) : 0 };
    for (unsigned index = 0; index < G_N_ELEMENTS(sum.rows); index++)
        sum.rows[index] = index == 0 || axes[index - 1].weights[0] ? fpv_lookup_row(lookup) : NULL;
    operation->out = sum_axes(&sum, 3, lanes);
    if (reader->texture->reads_as_float)
        fpv_history_apply(&worker->history, worker->tier, operation->out, FPV_REAL_DIV,
                          (FpvInput[]){ { .row = operation->out },
                                        fpv_constant(worker, fpv_texel_unit(reader->texture->type)) },
                          lanes);
    operation->taint = fpv_taint_union(lookup->taint, sum.taint);
    if (worker->mode == FPV_MODE_UNBOUNDED)
        memset(operation->out->radius, 0, sizeof operation->out->radius);
    if (worker->mode == FPV_MODE_LOCK_STEP)
        show_ideal(operation, &sum);
    return lanes & ~(lookup->inexact | sum.inexact | operation->taint.undecided);
}

/* The machine's bits stand where the result is undecided, and where the unit is to round as it does. */
static void finish(FpvWarpOperation *operation, FpvLanes keeps_bits)
{
    uint64_t bits[FPV_WARP_SIZE];
    fpv_operation_take_bits(operation);
    memcpy(bits, operation->bits, sizeof bits);
    if (operation->worker->mode == FPV_MODE_LOCK_STEP) {
        fpv_operation_observe(operation);
    } else {
        operation->lanes &= ~keeps_bits;
        fpv_operation_settle(operation);
        operation->lanes |= keeps_bits;
        operation->plain |= keeps_bits;
        FPV_EACH_LANE(lane, keeps_bits | operation->taint.undecided)
            operation->bits[lane] = bits[lane];
    }
    fpv_operations_deliver(operation, 1);
}

static void interpolate(FpvExactLookup *lookup, const FpvExactAxis axes[])
{
    const FpvTexelReader *reader = &lookup->reader;
    const unsigned count = reader->form.gathers ? RESULTS : reader->texture->channels;
    const bool rounds = fpv_plan(reader->step)->policy == FPV_POLICY_ROUNDED;
    FpvPart parts[RESULTS];
    FpvWarpOperation operations[RESULTS];
    FpvLanes keeps_bits[RESULTS], needs_bits = lookup->worker->mode == FPV_MODE_LOCK_STEP ? reader->lanes : 0;
    for (unsigned index = 0; index < count; index++) {
        parts[index] = (FpvPart){ FPV_METHOD_COPY, .count = 1, .in = { { .type = FPV_F32 } },
                                  .out = { (uint8_t)index, 0, FPV_F32 } };
        fpv_operation_begin(&operations[index], reader->warp, reader->step, &parts[index], 0, reader->lanes);
        keeps_bits[index] = compute(&operations[index], lookup, axes) & (rounds ? FPV_EVERY_LANE : 0);
        needs_bits |= keeps_bits[index] | operations[index].taint.undecided;
    }
    if (needs_bits)
        fpv_run_bits(reader->warp, reader->step, needs_bits);
    for (unsigned index = 0; index < count; index++)
        finish(&operations[index], keeps_bits[index]);
    for (unsigned index = count; index < RESULTS; index++) {
        FPV_EACH_LANE(lane, reader->lanes)
            fpv_set_destination(reader->warp, reader->step, index, lane, 0);
        fpv_set_taint(fpv_destination_shadow(reader->warp, reader->step, index), reader->lanes,
                      (FpvTaint){ 0 });
    }
}

/* Whatever the bytes hold goes with them, such as half of a double. */
static void move_texel(const FpvExactLookup *lookup, unsigned destination, FpvLanes lanes, FpvLanes inside)
{
    FpvWarp *warp = lookup->reader.warp;
    const FpvStep *step = lookup->reader.step;
    const unsigned source = fpv_inner_source(step);
    const FpvShadowRegister *loaded = fpv_source_shadow(warp, step, source);
    FpvShadowRegister *result = fpv_destination_shadow(warp, step, destination);
    FPV_EACH_LANE(lane, lanes)
        fpv_set_destination(warp, step, destination, lane,
                            inside >> lane & 1 ? fpv_source(warp, step, source, lane) : 0);
    fpv_set_taint(result, lookup->reader.lanes,
                  fpv_taint_union(lookup->taint, fpv_taint_within(loaded->taint, inside)));
    fpv_copy_whole(lookup->worker, result, loaded->type, lookup->reader.lanes, loaded->row,
                   loaded->whole & inside);
    FPV_EACH_LANE(lane, loaded->mixed & inside) {
        const FpvBytes bytes = fpv_source_bytes(warp, step, source, lane);
        fpv_set_destination_bytes(warp, step, destination, lane, &bytes);
    }
}

static void move_texels(const FpvExactLookup *lookup, const FpvExactAxis axes[])
{
    const FpvTexelReader *reader = &lookup->reader;
    const FpvLanes lanes = reader->lanes & ~lookup->taint.undecided;
    const bool in_lock_step = lookup->worker->mode == FPV_MODE_LOCK_STEP;
    FpvTexelPlaces places[RESULTS];
    for (unsigned index = 0; index < (reader->form.gathers ? RESULTS : 1); index++) {
        for (unsigned axis = 0; axis < 3; axis++) {
            const unsigned side = reader->form.gathers ? fpv_gathered_tap(index) >> axis & 1 : 0;
            FPV_EACH_LANE(lane, lanes)
                places[index].at[axis][lane] = in_lock_step ? fpv_reader_axis(reader, axis, lane).texels[side]
                                                            : axes[axis].texels[side][lane];
        }
    }
    if (lookup->taint.undecided)
        fpv_run_bits(reader->warp, reader->step, lookup->taint.undecided);
    for (unsigned index = 0; index < RESULTS; index++)
        move_texel(lookup, index, lanes,
                   reader->form.gathers ? fpv_load_texels(reader, &places[index], reader->form.channel, lanes)
                                        : fpv_load_texels(reader, places, index, lanes));
}

/* Whether the unit gives a texel's own bits, and for a float, the one that its coordinates say. */
static bool only_moves(const FpvTexelReader *reader)
{
    const FpvTexture *texture = reader->texture;
    if (texture->type == FPV_F32)
        return fpv_reader_lookup(reader) == FPV_LOOKUP_POINT &&
               (!texture->is_normalised || fpv_reads_by_index(reader));
    return texture->type != FPV_F16 && !texture->reads_as_float;
}

void fpv_exact_texture(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FpvTexelReader reader;
    while (fpv_texel_reader_next(&reader, warp, step, &active)) {
        g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_row_free);
        FpvExactLookup lookup = { reader, fpv_worker(warp), rows,
                                  .taint = fpv_integer_taint(warp, step, 0, reader.lanes) };
        FpvExactAxis axes[3];
        for (unsigned axis = 0; axis < 3; axis++)
            fpv_exact_axis(&axes[axis], &lookup, axis);
        if (only_moves(&reader))
            move_texels(&lookup, axes);
        else
            interpolate(&lookup, axes);
    }
}
