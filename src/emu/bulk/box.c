/* Where the chunks of a tensor copy's box lie, in the tensor and in shared memory. */
#include "emu/bulk/bulk.h"
#include "emu/journal.h"
#include "ir/remote.h"

#include <string.h>

enum { SHARED_ALIGN_BYTES = 128, PATTERN_ROWS = 8, MAX_BOX_BYTES = 1 << FPV_REMOTE_SLOT_SHIFT };

/* What stands outside a tensor of any float type, repeated. */
#define NAN_FILL UINT32_C(0x7ff77ff7)

typedef struct {
    FpvTensorMap map;
    uint32_t shared;
    unsigned rank, element_bytes;
    int64_t start[FPV_TENSOR_MAX_RANK];
    uint32_t count[FPV_TENSOR_MAX_RANK]; /* of chunks along axis 0, and of elements along the others */
} Box;

FpvLanes fpv_take_copiers(FpvLanes *left, const FpvWarp *warp, const FpvStep *step)
{
    const unsigned first = (unsigned)__builtin_ctz(*left);
    FpvLanes alike = step->instruction->variant ? *left : fpv_lane_bit(first);
    for (unsigned index = 0; index < step->instruction->source_count; index++) {
        FPV_EACH_LANE(lane, alike & ~fpv_lane_bit(first))
            if (fpv_source(warp, step, index, lane) != fpv_source(warp, step, index, first))
                alike &= ~fpv_lane_bit(lane);
    }
    *left &= ~alike;
    return alike;
}

void fpv_run_enlist(FpvWarp *warp, const FpvStep *step, G_GNUC_UNUSED FpvLanes active)
{
    for (unsigned index = 0; index < step->instruction->source_count; index++) {
        const uint64_t value = fpv_source(warp, step, index, fpv_acting_lane(warp, 0));
        uint64_t *long_words = fpv_long_words(warp, step->destinations[index]);
        uint32_t *words = fpv_words(warp, step->destinations[index]);
        if (step->instruction->destinations[index].bits == 64) {
            FPV_ALL_LANES(lane)
                long_words[lane] = value;
        } else {
            FPV_ALL_LANES(lane)
                words[lane] = (uint32_t)value;
        }
    }
}

FpvType fpv_reduction_type(FpvAtomic operation, FpvTensorType type)
{
    const bool adds = operation == FPV_ATOMIC_ADD,
               compares = operation == FPV_ATOMIC_MIN || operation == FPV_ATOMIC_MAX;
    const bool wraps = operation == FPV_ATOMIC_INC || operation == FPV_ATOMIC_DEC;
    switch (type) {
    case FPV_TENSOR_U32: return FPV_U32;
    case FPV_TENSOR_S32: return wraps ? FPV_TYPE_COUNT : compares ? FPV_I32 : FPV_U32;
    case FPV_TENSOR_U64: return wraps ? FPV_TYPE_COUNT : FPV_U64;
    case FPV_TENSOR_S64: return compares ? FPV_I64 : FPV_TYPE_COUNT;
    case FPV_TENSOR_F16: return adds || compares ? FPV_F16 : FPV_TYPE_COUNT;
    case FPV_TENSOR_BF16: return adds || compares ? FPV_BF16 : FPV_TYPE_COUNT;
    case FPV_TENSOR_F32:
    case FPV_TENSOR_F32_FTZ:
    case FPV_TENSOR_TF32:
    case FPV_TENSOR_TF32_FTZ: return adds ? FPV_F32 : FPV_TYPE_COUNT;
    case FPV_TENSOR_F64: return adds ? FPV_F64 : FPV_TYPE_COUNT;
    default: return FPV_TYPE_COUNT;
    }
}

static void read_box(Box *box, const FpvWarp *warp, const FpvStep *step)
{
    uint64_t words[FPV_TENSOR_MAP_WORDS];
    for (unsigned word = 0; word < FPV_TENSOR_MAP_WORDS; word++)
        words[word] = *fpv_long_words(warp, step->sources[word]);
    memcpy(&box->map, words, sizeof words);
    box->shared = *fpv_words(warp, step->sources[FPV_BOX_SHARED]);
    box->rank = step->instruction->source_count - FPV_BOX_COORDINATES;
    box->element_bytes = fpv_tensor_element_bytes(box->map.type);
    for (unsigned axis = 0; axis < box->rank; axis++) {
        box->start[axis] = (int32_t)*fpv_words(warp, step->sources[FPV_BOX_COORDINATES + axis]);
        box->count[axis] = axis ? (box->map.box[axis] - 1) / MAX(box->map.step[axis], 1) + 1
                                : box->map.box[0] * box->element_bytes / FPV_CHUNK_BYTES;
    }
}

static uint64_t chunk_count(const Box *box)
{
    uint64_t count = 1;
    for (unsigned axis = 0; axis < box->rank; axis++)
        count *= box->count[axis];
    return count;
}

static const char *copy_fault(const Box *box, const FpvInstruction *copy)
{
    const bool stores = copy->space == FPV_SPACE_GLOBAL;
    if (box->rank != box->map.last_axis + 1)
        return "its tensor map has another rank";
    if (box->shared % SHARED_ALIGN_BYTES)
        return "its address in shared memory is not a multiple of 128";
    if (box->start[0] * box->element_bytes % FPV_CHUNK_BYTES)
        return "its first coordinate is not at a multiple of 16 bytes";
    if (chunk_count(box) * FPV_CHUNK_BYTES > MAX_BOX_BYTES)
        return "its box is larger than shared memory";
    for (unsigned axis = 0; stores && axis < box->rank; axis++)
        if (box->start[axis] < 0)
            return "it stores at a negative coordinate";
    return NULL;
}

/* A box of fewer rows than the pattern may well be meant to start within one. */
static bool breaks_pattern(const Box *box)
{
    const uint32_t pattern_bytes = PATTERN_ROWS * FPV_CHUNK_BYTES << box->map.swizzle;
    return box->shared % pattern_bytes && chunk_count(box) / box->count[0] % PATTERN_ROWS == 0;
}

static void measure(FpvWarp *warp, const FpvStep *step, const Box *box)
{
    const char *spelling = step->instruction->spelling;
    const char *fault = fpv_tensor_map_fault(&box->map);
    if (fault)
        fpv_warp_fail(warp, step, 0, FPV_ERROR_DEVICE, "%s has no valid tensor map: %s", spelling, fault);
    else if ((fault = copy_fault(box, step->instruction)))
        fpv_warp_fail(warp, step, 0, FPV_ERROR_DEVICE, "a GPU would stop at %s: %s", spelling, fault);
    else if (breaks_pattern(box))
        fpv_warp_warn(warp, step, FPV_TOPIC_OTHER,
                      "this tensor copy swizzles a tile that is not aligned to 8 rows of the swizzle, so its "
                      "pattern starts part-way; for 128 bytes, align it to 1024");
    const uint64_t results[] = { chunk_count(box) * FPV_CHUNK_BYTES, box->map.type,
                                 box->map.fills_with_nan ? NAN_FILL : 0 };
    for (unsigned index = 0; index < G_N_ELEMENTS(results); index++) {
        FPV_ALL_LANES(lane)
            fpv_words(warp, step->destinations[index])[lane] = (uint32_t)results[index];
    }
}

static int64_t extent(const Box *box, unsigned axis)
{
    return (int64_t)(box->map.size[axis] - 1) + 1;
}

/* Of the element 0 of a row of the box. Returns whether the row is inside the tensor. */
static bool locate_row(uint64_t *address, const Box *box, uint32_t row)
{
    bool is_inside = true;
    *address = box->map.address;
    for (unsigned axis = 1; axis < box->rank; axis++) {
        const int64_t coordinate = box->start[axis] + (int64_t)(row % box->count[axis]) * box->map.step[axis];
        row /= box->count[axis];
        is_inside &= coordinate >= 0 && coordinate < extent(box, axis);
        *address += (uint64_t)coordinate * box->map.stride_bytes[axis - 1];
    }
    return is_inside && !row;
}

/* A swizzle goes by the address in shared memory, and gives each row its whole width. */
static void place(FpvWarp *warp, const FpvStep *step, const Box *box)
{
    const uint32_t first = *fpv_words(warp, step->sources[FPV_BOX_FIRST_BYTE]) / FPV_CHUNK_BYTES;
    const uint32_t row_chunks = box->map.swizzle ? 1U << box->map.swizzle : box->count[0];
    const uint32_t swizzled_bits = ((1U << box->map.swizzle) - 1) * FPV_CHUNK_BYTES;
    const int64_t row_bytes = extent(box, 0) * box->element_bytes;
    uint32_t row = first / box->count[0], column = first % box->count[0];
    uint64_t row_address = 0;
    bool is_inside = locate_row(&row_address, box, row);
    FPV_ALL_LANES(lane) {
        const int64_t offset = box->start[0] * box->element_bytes + (int64_t)column * FPV_CHUNK_BYTES;
        const uint32_t shared = box->shared + (row * row_chunks + column) * FPV_CHUNK_BYTES;
        fpv_long_words(warp, step->destinations[0])[lane] = row_address + (uint64_t)offset;
        fpv_words(warp, step->destinations[1])[lane] = shared ^ (shared >> 3 & swizzled_bits);
        int64_t inside = is_inside && offset >= 0 ? CLAMP(row_bytes - offset, 0, FPV_CHUNK_BYTES) : 0;
        if (inside % FPV_CHUNK_BYTES && step->instruction->space == FPV_SPACE_GLOBAL) {
            fpv_warp_warn(warp, step, FPV_TOPIC_OTHER,
                          "this tensor copy writes past the end of a row, up to a multiple of 16 bytes, as "
                          "it does on a GPU");
            inside = FPV_CHUNK_BYTES;
        }
        fpv_words(warp, step->destinations[2])[lane] = (uint32_t)inside;
        if (++column == box->count[0]) {
            column = 0;
            is_inside = locate_row(&row_address, box, ++row);
        }
    }
}

void fpv_run_box(FpvWarp *warp, const FpvStep *step, G_GNUC_UNUSED FpvLanes active)
{
    Box box = { 0 };
    read_box(&box, warp, step);
    (step->instruction->variant == FPV_BOX_MEASURE ? measure : place)(warp, step, &box);
}
