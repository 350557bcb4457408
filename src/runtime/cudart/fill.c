/* Memsets. */
#include "runtime/cudart/work.h"

static cudaError_t make_fill_of_box(FpvWork *work, struct cudaPitchedPtr to, struct cudaExtent extent,
                                    unsigned value, unsigned element_bytes)
{
    const size_t pitch = extent.height > 1 || extent.depth > 1 ? to.pitch : extent.width;
    FPV_REQUIRE(extent.width <= pitch && (extent.depth <= 1 || extent.height <= to.ysize));
    *work = (FpvWork){ .type = cudaGraphNodeTypeMemset,
                       .fill = { .to = { (uintptr_t)fpv_mirrored(to.ptr), pitch, pitch * to.ysize },
                                 .row_bytes = extent.width,
                                 .rows = extent.height,
                                 .slices = extent.depth,
                                 .value = value,
                                 .element_bytes = element_bytes } };
    fpv_find_callers(work->callers);
    return cudaSuccess;
}

cudaError_t fpv_make_fill(FpvWork *work, const struct cudaMemsetParams *given)
{
    FPV_REQUIRE(given && (given->elementSize == 1 || given->elementSize == 2 || given->elementSize == 4));
    FPV_REQUIRE(fpv_allocation_at(fpv_mirrored(given->dst)) &&
                (uintptr_t)given->dst % given->elementSize == 0);
    const struct cudaExtent extent = { given->width * given->elementSize, given->height, 1 };
    const struct cudaPitchedPtr to = { given->dst, given->pitch, extent.width, extent.height };
    FPV_REQUIRE(extent.width && extent.height);
    return make_fill_of_box(work, to, extent, given->value, given->elementSize);
}

/* Only a graph's node has elements of several bytes, and it has one slice. */
static cudaError_t fill_with_pattern(FpvAsk *ask, const FpvFillWork *fill)
{
    ask->kind = FPV_ASK_COPY;
    ask->payload_bytes = fill->row_bytes * fill->rows;
    ask->copy.from = (FpvCopySide){ 0, fill->row_bytes, ask->payload_bytes };
    char *pattern = fpv_zeroed(ask->payload_bytes);
    for (size_t at = 0; at < ask->payload_bytes; at += fill->element_bytes)
        memcpy(pattern + at, &fill->value, fill->element_bytes);
    const cudaError_t error = fpv_ask(NULL, ask, pattern, NULL, 0);
    free(pattern);
    return error;
}

cudaError_t fpv_perform_fill(const FpvWork *work, uint32_t timeline)
{
    const FpvFillWork *fill = &work->fill;
    const unsigned repeated = (uint8_t)fill->value * 0x01010101U;
    FpvAsk ask = { .kind = FPV_ASK_FILL,
                   .timeline = timeline,
                   .copy = {
                       fill->to, { 0 }, fill->row_bytes, fill->rows, fill->slices, (uint8_t)fill->value } };
    memcpy(ask.callers, work->callers, sizeof ask.callers);
    fpv_refresh_mirrors();
    const cudaError_t error = memcmp(&fill->value, &repeated, fill->element_bytes) == 0
                                  ? fpv_ask(NULL, &ask, NULL, NULL, 0)
                                  : fill_with_pattern(&ask, fill);
    fpv_collect_mirrors();
    return error;
}

/* Even the calls without a stream leave the host running, unless it can see the memory. */
static cudaError_t fill_box(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                            cudaStream_t stream, bool is_async)
{
    FPV_ERRAND("memset");
    FPV_ENTER;
    FpvWork work;
    FPV_TRY(fpv_find_stream(&stream));
    if (!extent.width || !extent.height || !extent.depth)
        return cudaSuccess;
    FPV_TRY(make_fill_of_box(&work, to, extent, (uint8_t)value, 1));
    if (!fpv_is_device_address((void *)work.fill.to.address))
        return fpv_refuse(cudaErrorInvalidValue, "its pointer is not to device memory");
    FPV_TRY(fpv_submit(&work, stream));
    const bool waits =
        !is_async && !stream->capture && fpv_is_mapped(fpv_allocation_at((void *)work.fill.to.address));
    return waits ? fpv_wait_for(stream->timeline) : cudaSuccess;
}

cudaError_t cudaMemset3D(struct cudaPitchedPtr pitchedDevPtr, int value, struct cudaExtent extent)
{
    return fill_box(pitchedDevPtr, value, extent, NULL, false);
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr pitchedDevPtr, int value, struct cudaExtent extent,
                              cudaStream_t stream)
{
    return fill_box(pitchedDevPtr, value, extent, stream, true);
}

cudaError_t cudaMemset2D(void *devPtr, size_t pitch, int value, size_t width, size_t height)
{
    return cudaMemset3D((struct cudaPitchedPtr){ devPtr, pitch, width, height }, value,
                        (struct cudaExtent){ width, height, 1 });
}

cudaError_t cudaMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream)
{
    return cudaMemset3DAsync((struct cudaPitchedPtr){ devPtr, pitch, width, height }, value,
                             (struct cudaExtent){ width, height, 1 }, stream);
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    return cudaMemset2D(devPtr, count, value, count, 1);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream)
{
    return cudaMemset2DAsync(devPtr, count, value, count, 1, stream);
}
