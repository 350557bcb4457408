/* The many calls that copy, each put in the terms of cudaMemcpy3D. */
#include "runtime/cudart/work.h"

static cudaError_t copy_box(const struct cudaMemcpy3DParms *box, cudaStream_t stream, bool is_async)
{
    FPV_ERRAND("copy");
    FPV_ENTER;
    FpvWork work;
    FPV_TRY(fpv_make_copy(&work, box));
    return fpv_submit_copy(&work, stream, is_async);
}

cudaError_t cudaMemcpy3D(const struct cudaMemcpy3DParms *p)
{
    return copy_box(p, NULL, false);
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *p, cudaStream_t stream)
{
    return copy_box(p, stream, true);
}

static cudaError_t copy_rows(struct cudaMemcpy3DParms rows, cudaStream_t stream, bool is_async)
{
    FPV_ERRAND("copy");
    FPV_REQUIRE_OR(rows.extent.width <= rows.dstPtr.pitch && rows.extent.width <= rows.srcPtr.pitch,
                   rows.extent.height > 1 ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue);
    return copy_box(&rows, stream, is_async);
}

cudaError_t cudaMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                         size_t height, enum cudaMemcpyKind kind)
{
    return copy_rows(fpv_rows_to_copy(dst, dpitch, src, spitch, width, height, kind), NULL, false);
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                              size_t height, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_rows(fpv_rows_to_copy(dst, dpitch, src, spitch, width, height, kind), stream, true);
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    return cudaMemcpy2D(dst, count, src, count, count, 1, kind);
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy2DAsync(dst, count, src, count, count, 1, kind, stream);
}

cudaError_t cudaMemcpyPeerAsync(void *dst, int dstDevice, const void *src, int srcDevice, size_t count,
                                cudaStream_t stream)
{
    FPV_ERRAND("copy");
    FPV_REQUIRE_OR(dstDevice == 0 && srcDevice == 0, cudaErrorInvalidDevice);
    return cudaMemcpyAsync(dst, src, count, cudaMemcpyDeviceToDevice, stream);
}

cudaError_t cudaMemcpyPeer(void *dst, int dstDevice, const void *src, int srcDevice, size_t count)
{
    return cudaMemcpyPeerAsync(dst, dstDevice, src, srcDevice, count, NULL);
}

static cudaError_t copy_to_symbol(const void *symbol, const void *from, size_t size_bytes,
                                  size_t offset_bytes, enum cudaMemcpyKind kind, cudaStream_t stream,
                                  bool is_async)
{
    FPV_ERRAND("copy");
    FPV_ENTER;
    FpvWork work;
    FPV_TRY(fpv_make_copy_to_symbol(&work, symbol, from, size_bytes, offset_bytes, kind));
    return fpv_submit_copy(&work, stream, is_async);
}

cudaError_t cudaMemcpyToSymbol(const void *symbol, const void *src, size_t count, size_t offset,
                               enum cudaMemcpyKind kind)
{
    return copy_to_symbol(symbol, src, count, offset, kind, NULL, false);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *symbol, const void *src, size_t count, size_t offset,
                                    enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_to_symbol(symbol, src, count, offset, kind, stream, true);
}

static cudaError_t copy_from_symbol(void *to, const void *symbol, size_t size_bytes, size_t offset_bytes,
                                    enum cudaMemcpyKind kind, cudaStream_t stream, bool is_async)
{
    FPV_ERRAND("copy");
    FPV_ENTER;
    FpvWork work;
    FPV_TRY(fpv_make_copy_from_symbol(&work, to, symbol, size_bytes, offset_bytes, kind));
    return fpv_submit_copy(&work, stream, is_async);
}

cudaError_t cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t count, size_t offset,
                                 enum cudaMemcpyKind kind)
{
    return copy_from_symbol(dst, symbol, count, offset, kind, NULL, false);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t count, size_t offset,
                                      enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_from_symbol(dst, symbol, count, offset, kind, stream, true);
}

/* These calls count in bytes, so an array is taken as the rows of memory that it is. */
typedef struct {
    cudaArray_const_t array; /* or NULL, for the rows */
    size_t x_bytes, y;
    const void *rows;
    size_t pitch;
} Corner;

static Corner in_array(cudaArray_const_t array, size_t x_bytes, size_t y)
{
    return (Corner){ .array = array, .x_bytes = x_bytes, .y = y };
}

static Corner in_rows(const void *rows, size_t pitch)
{
    return (Corner){ .rows = rows, .pitch = pitch };
}

/* With `wraps`, the one row goes on into the array's next ones. */
static cudaError_t find_corner(Corner *corner, size_t row_bytes, size_t rows, bool wraps)
{
    if (corner->rows)
        return cudaSuccess;
    FPV_REQUIRE_OR(fpv_handle_is(corner->array, FPV_HANDLE_ARRAY), cudaErrorInvalidResourceHandle);
    const size_t pitch = corner->array->extent.width * fpv_texel_size(&corner->array->format);
    const size_t height = fpv_at_least_one(corner->array->extent.height);
    FPV_REQUIRE(corner->x_bytes < pitch && corner->y < height && rows <= height - corner->y &&
                row_bytes <= (wraps ? height - corner->y : 1) * pitch - corner->x_bytes);
    corner->rows = (const char *)corner->array->start + corner->y * pitch + corner->x_bytes;
    corner->pitch = wraps ? row_bytes : pitch;
    return cudaSuccess;
}

enum { WAITS = 0, IS_ASYNC = 1, WRAPS = 2 };

static cudaError_t copy_corners(Corner to, Corner from, size_t row_bytes, size_t rows,
                                enum cudaMemcpyKind kind, cudaStream_t stream, unsigned manner)
{
    FPV_ERRAND("copy");
    FPV_ENTER;
    FPV_TRY(find_corner(&to, row_bytes, rows, manner & WRAPS));
    FPV_TRY(find_corner(&from, row_bytes, rows, manner & WRAPS));
    FPV_REQUIRE_OR(kind != cudaMemcpyHostToHost && !(to.array && kind == cudaMemcpyDeviceToHost) &&
                       !(from.array && kind == cudaMemcpyHostToDevice),
                   cudaErrorInvalidMemcpyDirection);
    if (rows == 1) /* then a pitch means nothing */
        to.pitch = from.pitch = row_bytes;
    return copy_rows(
        fpv_rows_to_copy((void *)to.rows, to.pitch, from.rows, from.pitch, row_bytes, rows, kind), stream,
        manner & IS_ASYNC);
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t dst, size_t wOffset, size_t hOffset, const void *src,
                                size_t spitch, size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return copy_corners(in_array(dst, wOffset, hOffset), in_rows(src, spitch), width, height, kind, NULL,
                        WAITS);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t dst, size_t wOffset, size_t hOffset, const void *src,
                                     size_t spitch, size_t width, size_t height, enum cudaMemcpyKind kind,
                                     cudaStream_t stream)
{
    return copy_corners(in_array(dst, wOffset, hOffset), in_rows(src, spitch), width, height, kind, stream,
                        IS_ASYNC);
}

cudaError_t cudaMemcpy2DFromArray(void *dst, size_t dpitch, cudaArray_const_t src, size_t wOffset,
                                  size_t hOffset, size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return copy_corners(in_rows(dst, dpitch), in_array(src, wOffset, hOffset), width, height, kind, NULL,
                        WAITS);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *dst, size_t dpitch, cudaArray_const_t src, size_t wOffset,
                                       size_t hOffset, size_t width, size_t height, enum cudaMemcpyKind kind,
                                       cudaStream_t stream)
{
    return copy_corners(in_rows(dst, dpitch), in_array(src, wOffset, hOffset), width, height, kind, stream,
                        IS_ASYNC);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t dst, size_t wOffsetDst, size_t hOffsetDst,
                                     cudaArray_const_t src, size_t wOffsetSrc, size_t hOffsetSrc,
                                     size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return copy_corners(in_array(dst, wOffsetDst, hOffsetDst), in_array(src, wOffsetSrc, hOffsetSrc), width,
                        height, kind, NULL, WAITS);
}

cudaError_t cudaMemcpyToArray(cudaArray_t dst, size_t wOffset, size_t hOffset, const void *src, size_t count,
                              enum cudaMemcpyKind kind)
{
    return copy_corners(in_array(dst, wOffset, hOffset), in_rows(src, count), count, 1, kind, NULL, WRAPS);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t dst, size_t wOffset, size_t hOffset, const void *src,
                                   size_t count, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_corners(in_array(dst, wOffset, hOffset), in_rows(src, count), count, 1, kind, stream,
                        WRAPS | IS_ASYNC);
}

cudaError_t cudaMemcpyFromArray(void *dst, cudaArray_const_t src, size_t wOffset, size_t hOffset,
                                size_t count, enum cudaMemcpyKind kind)
{
    return copy_corners(in_rows(dst, count), in_array(src, wOffset, hOffset), count, 1, kind, NULL, WRAPS);
}

cudaError_t cudaMemcpyFromArrayAsync(void *dst, cudaArray_const_t src, size_t wOffset, size_t hOffset,
                                     size_t count, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return copy_corners(in_rows(dst, count), in_array(src, wOffset, hOffset), count, 1, kind, stream,
                        WRAPS | IS_ASYNC);
}
