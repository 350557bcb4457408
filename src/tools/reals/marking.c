/* Gives marks to floats that would be plain, where plan/typing.c calls for them. */
#include "tools/reals/handlers.h"

/* No rounding changes a zero, an infinity or a NaN. */
bool fpv_mark_float(FpvBytes *bytes, FpvType type, FpvWorker *worker)
{
    const bool is_plain_float = fpv_is_wide_float(type) && !fpv_bytes_worst(bytes, 0, sizeof bytes->marks);
    const double number = is_plain_float ? fpv_float_to_double(type, bytes->bits) : 0;
    if (number == 0 || !isfinite(number))
        return false;
    FpvReal *value = fpv_pool_take(&worker->pool);
    *value = (FpvReal){ .ball.hi = number, .name = fpv_double_bits(number) };
    if (worker->tier->fine_words)
        value->fine[0] = 0;
    fpv_bytes_set_real(bytes, 0, type, value);
    return true;
}

FpvBytes fpv_typed_source_bytes(const FpvWarp *warp, const FpvStep *step, unsigned source, unsigned lane)
{
    FpvBytes bytes = fpv_source_bytes(warp, step, source, lane);
    if (fpv_plan(step)->marks_floats)
        fpv_mark_float(&bytes, fpv_float_type(fpv_plan(step)->sources[source]), fpv_worker(warp));
    return bytes;
}

FpvType fpv_loaded_float_type(const FpvWarp *warp, const FpvStep *step, const FpvRegion *region)
{
    if (!region || region->space == FPV_SPACE_SHARED || region->space == FPV_SPACE_LOCAL)
        return FPV_TYPE_COUNT;
    const FpvBuffer *buffer = fpv_region_buffer(warp->block->machine, region);
    const FpvType type = buffer ? buffer->initial->type : step->instruction->type;
    return fpv_is_wide_float(type) ? type : FPV_TYPE_COUNT;
}

FpvBytes fpv_typed_memory_read(FpvWorker *worker, const FpvRegion *region, size_t offset, unsigned size,
                               FpvType type)
{
    FpvBytes bytes = fpv_memory_read(worker, region, offset, size);
    const unsigned float_bytes = (unsigned)fpv_types[type].size_bytes;
    for (size_t start = offset - offset % float_bytes;
         start < offset + size && start + float_bytes <= region->size_bytes; start += float_bytes) {
        const size_t first = MAX(start, offset), end = MIN(start + float_bytes, offset + size);
        FpvBytes element = fpv_memory_read(worker, region, start, float_bytes);
        element.bits = fpv_read_bytes(region->data + start, float_bytes);
        const bool is_marked = fpv_mark_float(&element, type, worker);
        for (size_t at = first; is_marked && at < end; at++) {
            bytes.marks[at - offset] = element.marks[at - start];
            bytes.values[at - offset] = element.values[at - start];
        }
    }
    return bytes;
}
