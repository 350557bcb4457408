/* Buffers whose addresses are stated. */
#include "job/job.h"

#include <inttypes.h>

static uint64_t end_of(const FpvBuffer *buffer)
{
    return buffer->address + fpv_array_size_bytes(buffer->initial);
}

static bool check_address(const FpvBuffer *buffer, GError **error)
{
    const uint64_t first = (uint64_t)FPV_REGION_FIRST_PLACED << FPV_REGION_SHIFT;
    const uint64_t limit = first + ((uint64_t)FPV_PLACED_REGIONS << FPV_REGION_SHIFT);
    if (!fpv_is_placed(buffer->address) || !fpv_is_placed(end_of(buffer)))
        return fpv_fail(error, FPV_ERROR_INPUT, "buffer %s must lie between %#" PRIx64 " and %#" PRIx64,
                        buffer->name, first, limit);
    return buffer->address % fpv_types[buffer->initial->type].size_bytes == 0 ||
           fpv_fail(error, FPV_ERROR_INPUT, "the address of buffer %s is no multiple of its elements' size",
                    buffer->name);
}

static int compare_addresses(const void *a, const void *b)
{
    const uint64_t first = (*(FpvBuffer *const *)a)->address, second = (*(FpvBuffer *const *)b)->address;
    return (first > second) - (first < second);
}

bool fpv_job_check_placement(const FpvJob *job, GError **error)
{
    g_autoptr(GPtrArray) placed = g_ptr_array_new();
    FPV_EACH(FpvBuffer, buffer, job->buffers)
        if (buffer->address && !buffer->allotments)
            g_ptr_array_add(placed, buffer);
    g_ptr_array_sort(placed, compare_addresses);
    const FpvBuffer *previous = NULL;
    FPV_EACH(const FpvBuffer, buffer, placed) {
        if (!check_address(buffer, error))
            return false;
        if (previous && end_of(previous) >> FPV_LOT_SHIFT >= buffer->address >> FPV_LOT_SHIFT)
            return fpv_fail(error, FPV_ERROR_INPUT,
                            "buffers %s and %s are too close: each takes whole lots of %#x bytes",
                            previous->name, buffer->name, 1U << FPV_LOT_SHIFT);
        previous = buffer;
    }
    return true;
}
