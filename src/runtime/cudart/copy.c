/* Copies of any shape: what CUDA refuses, how the bytes travel, and when the host waits. */
#include "runtime/cudart/work.h"

static bool is_pageable(const FpvCopySide *side)
{
    return !fpv_is_device_address((void *)side->address);
}

static bool is_in_device_memory(const FpvCopySide *side)
{
    return !is_pageable(side) && !fpv_is_mapped(fpv_allocation_at((void *)side->address));
}

static bool is_staged(const FpvCopySide *side)
{
    return is_pageable(side) && !fpv_is_registered((void *)side->address);
}

static bool fits(size_t offset, size_t count, size_t limit)
{
    return offset <= limit && count <= limit - offset;
}

static cudaError_t place_in_array(FpvCopySide *side, const FpvCopyWork *copy, cudaArray_t array,
                                  struct cudaPos at)
{
    const size_t texel_bytes = fpv_texel_size(&array->format), rows = fpv_at_least_one(array->extent.height);
    side->row_pitch = array->extent.width * texel_bytes;
    side->slice_pitch = side->row_pitch * rows;
    FPV_REQUIRE(at.x <= array->extent.width && fits(at.x * texel_bytes, copy->row_bytes, side->row_pitch) &&
                fits(at.y, copy->rows, rows) &&
                fits(at.z, copy->slices, fpv_at_least_one(array->extent.depth)));
    side->address =
        (uintptr_t)array->start + at.x * texel_bytes + at.y * side->row_pitch + at.z * side->slice_pitch;
    return cudaSuccess;
}

static cudaError_t place_in_rows(FpvCopySide *side, const FpvCopyWork *copy, struct cudaPitchedPtr rows,
                                 struct cudaPos at)
{
    const bool has_rows = copy->rows > 1 || copy->slices > 1;
    FPV_REQUIRE_OR(!has_rows || copy->row_bytes <= rows.pitch, cudaErrorInvalidPitchValue);
    if (!rows.ptr)
        return fpv_refuse(cudaErrorInvalidValue, "one of its pointers is null");
    FPV_REQUIRE(copy->slices == 1 || copy->rows <= rows.ysize);
    side->row_pitch = has_rows ? rows.pitch : copy->row_bytes;
    side->slice_pitch = copy->slices > 1 ? rows.pitch * rows.ysize : side->row_pitch * copy->rows;
    side->address = (uintptr_t)rows.ptr + at.x + (at.y + at.z * rows.ysize) * rows.pitch;
    return cudaSuccess;
}

static bool is_empty_copy(const FpvCopyWork *copy)
{
    return !copy->row_bytes || !copy->rows || !copy->slices;
}

/* Pinned and managed memory may stand on either side. Any other must be what the kind says. */
static cudaError_t check_direction(const FpvCopyWork *copy, enum cudaMemcpyKind kind)
{
    const bool is_from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
    const bool is_to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
    const char *side = is_from_device && is_staged(&copy->from) ? "source"
                       : is_to_device && is_staged(&copy->to)   ? "destination"
                                                                : NULL;
    return side ? fpv_refuse(cudaErrorInvalidValue,
                             "its direction says that the %s is device memory, and it is not", side)
                : cudaSuccess;
}

cudaError_t fpv_make_copy(FpvWork *work, const struct cudaMemcpy3DParms *given)
{
    FPV_REQUIRE(given);
    FPV_REQUIRE_OR(given->kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    cudaArray_t to = given->dstArray, from = given->srcArray, array = to ? to : from;
    FPV_REQUIRE_OR((!to || fpv_handle_is(to, FPV_HANDLE_ARRAY)) &&
                       (!from || fpv_handle_is(from, FPV_HANDLE_ARRAY)),
                   cudaErrorInvalidResourceHandle);
    FPV_REQUIRE(!(to && given->dstPtr.ptr) && !(from && given->srcPtr.ptr));
    *work =
        (FpvWork){ .type = cudaGraphNodeTypeMemcpy,
                   .copy = { .row_bytes = given->extent.width * (array ? fpv_texel_size(&array->format) : 1),
                             .rows = given->extent.height,
                             .slices = given->extent.depth,
                             .given = *given } };
    FpvCopyWork *copy = &work->copy;
    if (is_empty_copy(copy))
        return cudaSuccess;
    FPV_TRY(to ? place_in_array(&copy->to, copy, to, given->dstPos)
               : place_in_rows(&copy->to, copy, given->dstPtr, given->dstPos));
    FPV_TRY(from ? place_in_array(&copy->from, copy, from, given->srcPos)
                 : place_in_rows(&copy->from, copy, given->srcPtr, given->srcPos));
    FPV_TRY(check_direction(copy, given->kind));
    fpv_find_callers(work->callers);
    return cudaSuccess;
}

struct cudaMemcpy3DParms fpv_rows_to_copy(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                          size_t row_bytes, size_t rows, enum cudaMemcpyKind kind)
{
    return (struct cudaMemcpy3DParms){ .dstPtr = { to, to_pitch, row_bytes, rows },
                                       .srcPtr = { (void *)from, from_pitch, row_bytes, rows },
                                       .extent = { row_bytes, rows, 1 },
                                       .kind = kind };
}

cudaError_t fpv_make_linear_copy(FpvWork *work, void *to, const void *from, size_t size_bytes,
                                 enum cudaMemcpyKind kind)
{
    const struct cudaMemcpy3DParms row =
        fpv_rows_to_copy(to, size_bytes, from, size_bytes, size_bytes, 1, kind);
    return fpv_make_copy(work, &row);
}

cudaError_t fpv_make_copy_to_symbol(FpvWork *work, const void *symbol, const void *from, size_t size_bytes,
                                    size_t offset_bytes, enum cudaMemcpyKind kind)
{
    void *to;
    FPV_TRY(fpv_find_symbol(&to, symbol, offset_bytes, size_bytes));
    FPV_REQUIRE_OR(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost,
                   cudaErrorInvalidMemcpyDirection);
    return fpv_make_linear_copy(work, to, from, size_bytes, kind);
}

cudaError_t fpv_make_copy_from_symbol(FpvWork *work, void *to, const void *symbol, size_t size_bytes,
                                      size_t offset_bytes, enum cudaMemcpyKind kind)
{
    void *from;
    FPV_TRY(fpv_find_symbol(&from, symbol, offset_bytes, size_bytes));
    FPV_REQUIRE_OR(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice,
                   cudaErrorInvalidMemcpyDirection);
    return fpv_make_linear_copy(work, to, from, size_bytes, kind);
}

static void move_rows(const FpvCopyWork *copy, const FpvCopySide *to, const FpvCopySide *from)
{
    for (size_t z = 0; z < copy->slices; z++)
        for (size_t y = 0; y < copy->rows; y++)
            memmove((void *)(to->address + z * to->slice_pitch + y * to->row_pitch),
                    (void *)(from->address + z * from->slice_pitch + y * from->row_pitch), copy->row_bytes);
}

/* Whether all of a side lies in one allocation. */
static bool is_allocated(const FpvCopyWork *copy, const FpvCopySide *side)
{
    const FpvAllocation *allocation = fpv_allocation_at((void *)side->address);
    const unsigned __int128 span_bytes = (unsigned __int128)(copy->slices - 1) * side->slice_pitch +
                                         (unsigned __int128)(copy->rows - 1) * side->row_pitch +
                                         copy->row_bytes;
    return allocation &&
           span_bytes <= allocation->size_bytes - (side->address - (uintptr_t)allocation->start);
}

/* One side is pageable, and its rows travel without their gaps. */
static cudaError_t copy_through_channel(FpvAsk *ask, const FpvCopyWork *copy, bool is_to_host)
{
    const FpvCopySide *own = is_to_host ? &copy->to : &copy->from;
    FpvCopySide packed = { 0, copy->row_bytes, copy->row_bytes * copy->rows };
    const size_t size_bytes = packed.slice_pitch * copy->slices;
    const bool has_gaps = own->row_pitch != packed.row_pitch || own->slice_pitch != packed.slice_pitch;
    *(is_to_host ? &ask->copy.to : &ask->copy.from) = packed;
    void *bytes = has_gaps ? fpv_zeroed(size_bytes) : (void *)own->address;
    packed.address = (uintptr_t)bytes;
    if (has_gaps && !is_to_host)
        move_rows(copy, &packed, own);
    ask->payload_bytes = is_to_host ? 0 : size_bytes;
    const cudaError_t error = fpv_ask(NULL, ask, bytes, bytes, is_to_host ? size_bytes : 0);
    if (has_gaps && is_to_host && error == cudaSuccess)
        move_rows(copy, own, &packed);
    if (has_gaps)
        free(bytes);
    return error;
}

cudaError_t fpv_perform_copy(const FpvWork *work, uint32_t timeline)
{
    const FpvCopyWork *copy = &work->copy;
    if (is_empty_copy(copy))
        return cudaSuccess;
    const bool is_to_host = is_pageable(&copy->to), is_from_host = is_pageable(&copy->from);
    if (is_to_host && is_from_host) {
        move_rows(copy, &copy->to, &copy->from);
        return cudaSuccess;
    }
    FpvAsk ask = { .kind = FPV_ASK_COPY,
                   .timeline = timeline,
                   .copy = { copy->to, copy->from, copy->row_bytes, copy->rows, copy->slices, 0 } };
    memcpy(ask.callers, work->callers, sizeof ask.callers);
    if (is_from_host && !is_allocated(copy, &copy->to)) {
        /* fpverify will refuse it and say why. The host's side may be as short, so it is left unread. */
        ask.copy.from = copy->to;
        return fpv_ask(NULL, &ask, NULL, NULL, 0);
    }
    fpv_refresh_mirrors();
    const cudaError_t error = is_to_host || is_from_host ? copy_through_channel(&ask, copy, is_to_host)
                                                         : fpv_ask(NULL, &ask, NULL, NULL, 0);
    fpv_collect_mirrors();
    return error;
}

static bool is_on_host(const FpvCopySide *side)
{
    const FpvAllocation *allocation = fpv_allocation_at((void *)side->address);
    return is_pageable(side) || (allocation && allocation->kind == FPV_MEMORY_PINNED);
}

typedef enum { RUNS_ON, WAITS_FOR_EARLIER_WORK, WAITS_FOR_COPY } Waiting;

/* By "API synchronization behavior" in the runtime's manual. It lets any upload from pageable memory return
 * once it is staged. On a Hopper, other streams then read stale data most of the time, but never up to this
 * size. */
static Waiting waiting_of(const FpvCopyWork *copy, bool is_async)
{
    enum { DIRECT_UPLOAD_BYTES = 64 << 10 };
    if (is_staged(&copy->to) || (is_on_host(&copy->to) && is_on_host(&copy->from)))
        return WAITS_FOR_COPY;
    if (is_async || (is_in_device_memory(&copy->to) && is_in_device_memory(&copy->from)))
        return RUNS_ON;
    const bool is_large = copy->row_bytes * copy->rows * copy->slices > DIRECT_UPLOAD_BYTES;
    return is_large && is_staged(&copy->from) && is_in_device_memory(&copy->to) ? WAITS_FOR_EARLIER_WORK
                                                                                : WAITS_FOR_COPY;
}

/* So that fpverify sees the host write there while the copy is under way. */
static void go_by_mirror(FpvCopySide *side, const FpvCopyWork *copy)
{
    FpvCopySide mirrored = *side;
    if (fpv_is_registered((void *)side->address))
        mirrored.address = (uintptr_t)fpv_mirrored((void *)side->address);
    if (is_allocated(copy, &mirrored))
        *side = mirrored;
}

cudaError_t fpv_submit_copy(const FpvWork *work, cudaStream_t stream, bool is_async)
{
    FPV_TRY(fpv_find_stream(&stream));
    if (stream->capture && !is_async)
        return fpv_capture_fail(stream->capture, cudaErrorStreamCaptureUnsupported);
    if (is_empty_copy(&work->copy))
        return cudaSuccess;
    const Waiting waiting = stream->capture ? RUNS_ON : waiting_of(&work->copy, is_async);
    if (waiting == WAITS_FOR_EARLIER_WORK) {
        FPV_TRY(fpv_take_turn(stream));
        FPV_TRY(fpv_wait_for(stream->timeline));
    }
    FpvWork routed = *work;
    if (waiting == RUNS_ON && !stream->capture) {
        go_by_mirror(&routed.copy.to, &work->copy);
        go_by_mirror(&routed.copy.from, &work->copy);
    }
    FPV_TRY(fpv_submit(&routed, stream));
    return waiting == WAITS_FOR_COPY ? fpv_wait_for(stream->timeline) : cudaSuccess;
}
