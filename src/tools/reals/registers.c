/* Shadow registers, a lane and a byte at a time. */
#include "tools/reals/state.h"

enum { LANE_BYTES = 8 };

static FpvBytes read_lane(FpvWorker *worker, const FpvShadowRegister *shadow, unsigned lane, unsigned size)
{
    const FpvLanes bit = fpv_lane_bit(lane);
    FpvBytes bytes = fpv_bytes_marked(0, fpv_taint_mark(shadow->taint, bit), size);
    if (shadow->whole & bit)
        fpv_bytes_set_real(&bytes, 0, shadow->type, fpv_lane_value(worker, shadow->row, lane));
    else if (shadow->mixed & bit)
        fpv_shadow_read(&bytes, &worker->pool, shadow->pieces, (size_t)lane * LANE_BYTES, size);
    return bytes;
}

static void write_pieces(FpvWorker *worker, FpvShadowRegister *shadow, unsigned lane, unsigned size,
                         const FpvBytes *bytes)
{
    if (!shadow->pieces)
        shadow->pieces = fpv_shadow_new((size_t)FPV_WARP_SIZE * LANE_BYTES, worker->reals->fine_words);
    /* The lane before must not look like the start of this one's first piece. */
    fpv_shadow_fill(shadow->pieces, (size_t)lane * LANE_BYTES, LANE_BYTES, FPV_MARK_PLAIN);
    fpv_shadow_write(shadow->pieces, (size_t)lane * LANE_BYTES, size, bytes, worker->tier, 0);
    fpv_set_taint(shadow, fpv_lane_bit(lane), (FpvTaint){ 0 });
    shadow->mixed |= fpv_lane_bit(lane);
}

FpvRow *fpv_prepare_row(FpvWorker *worker, FpvShadowRegister *shadow, FpvType type, FpvLanes lanes)
{
    if (!shadow->row)
        shadow->row = fpv_row_new(worker->tier);
    const unsigned size = (unsigned)fpv_types[shadow->type].size_bytes;
    FPV_EACH_LANE(lane, shadow->whole & ~lanes) {
        const FpvBytes bytes = read_lane(worker, shadow, lane, size);
        write_pieces(worker, shadow, lane, size, &bytes);
    }
    shadow->type = type;
    return shadow->row;
}

FpvBytes fpv_source_bytes(const FpvWarp *warp, const FpvStep *step, unsigned source, unsigned lane)
{
    FpvBytes bytes = read_lane(fpv_worker(warp), fpv_source_shadow(warp, step, source), lane,
                               fpv_operand_bytes(&step->instruction->sources[source]));
    bytes.bits = fpv_source(warp, step, source, lane);
    return bytes;
}

static bool all_alike(const FpvBytes *bytes, unsigned size)
{
    return size == 1 || memcmp(bytes->marks, bytes->marks + 1, size - 1) == 0;
}

void fpv_set_destination_bytes(const FpvWarp *warp, const FpvStep *step, unsigned destination, unsigned lane,
                               const FpvBytes *bytes)
{
    FpvWorker *worker = fpv_worker(warp);
    FpvShadowRegister *shadow = fpv_destination_shadow(warp, step, destination);
    const unsigned size = fpv_operand_bytes(&step->instruction->destinations[destination]);
    const FpvLanes bit = fpv_lane_bit(lane);
    const FpvMark first = bytes->marks[0];
    if (!fpv_mark_is_real(first) && all_alike(bytes, size)) {
        fpv_set_taint(shadow, bit, fpv_taint_of(first, bit));
        return;
    }
    const bool may_fill = fpv_mark_is_real(first) && fpv_types[fpv_mark_type(first)].size_bytes == size;
    const FpvReal *value = may_fill ? fpv_bytes_whole(bytes, 0, fpv_mark_type(first)) : NULL;
    /* Other lanes may still be read as sources, so a row that holds another type stays as it is. */
    if (!value || (shadow->whole & ~bit && shadow->type != fpv_mark_type(first))) {
        write_pieces(worker, shadow, lane, size, bytes);
        return;
    }
    fpv_row_put(worker->tier, fpv_claim_row(worker, shadow, fpv_mark_type(first), bit), lane, value);
    fpv_set_taint(shadow, bit, (FpvTaint){ 0 });
    shadow->whole |= bit;
}

uint64_t fpv_destination_bits(const FpvWarp *warp, const FpvStep *step, unsigned destination, unsigned lane)
{
    const unsigned bits = step->instruction->destinations[destination].bits;
    const FpvSlot slot = step->destinations[destination];
    return bits == 1    ? *fpv_predicate(warp, slot) >> lane & 1
           : bits == 64 ? fpv_long_words(warp, slot)[lane]
                        : fpv_words(warp, slot)[lane];
}

void fpv_copy_shadow(const FpvWarp *warp, const FpvStep *step, unsigned source, FpvLanes lanes)
{
    FpvWorker *worker = fpv_worker(warp);
    FpvShadowRegister *to = fpv_destination_shadow(warp, step, 0);
    const FpvShadowRegister *from = fpv_source_shadow(warp, step, source);
    if (to == from)
        return;
    const FpvLanes whole = from->whole & lanes;
    fpv_set_taint(to, lanes, from->taint);
    fpv_copy_whole(worker, to, from->type, lanes, from->row, whole);
    FPV_EACH_LANE(lane, from->mixed & lanes) {
        const FpvBytes bytes = fpv_source_bytes(warp, step, source, lane);
        fpv_set_destination_bytes(warp, step, 0, lane, &bytes);
    }
}

FpvMark fpv_use_as_integer(const FpvWorker *worker, const FpvStep *step, const FpvBytes *bytes,
                           unsigned offset, unsigned size)
{
    FpvMark worst = FPV_MARK_PLAIN;
    for (unsigned byte = offset; worker->mode == FPV_MODE_PROVE && byte < offset + size; byte++) {
        FpvMark mark = bytes->marks[byte];
        if (fpv_mark_is_real(mark) && (mark = fpv_value_as_integer(bytes->values[byte], mark)))
            fpv_note(step, FPV_NOTE_INTEGER_USE);
        worst = MAX(worst, mark);
    }
    return worst;
}

FpvMark fpv_use_both_as_integers(const FpvWorker *worker, const FpvStep *step, const FpvBytes in[2],
                                 unsigned offset, unsigned size)
{
    return MAX(fpv_use_as_integer(worker, step, &in[0], offset, size),
               fpv_use_as_integer(worker, step, &in[1], offset, size));
}

FpvTaint fpv_integer_taint(const FpvWarp *warp, const FpvStep *step, unsigned source, FpvLanes lanes)
{
    const FpvShadowRegister *shadow = fpv_source_shadow(warp, step, source);
    FpvTaint taint = fpv_taint_within(shadow->taint, lanes);
    FPV_EACH_LANE(lane, (shadow->whole | shadow->mixed) & lanes) {
        const FpvBytes bytes = fpv_source_bytes(warp, step, source, lane);
        const FpvMark mark = fpv_use_as_integer(fpv_worker(warp), step, &bytes, 0, LANE_BYTES);
        taint = fpv_taint_union(taint, fpv_taint_of(mark, fpv_lane_bit(lane)));
    }
    return taint;
}
