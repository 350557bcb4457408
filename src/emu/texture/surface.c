/* Where a surface's coordinates lead, and what txq and suq answer. */
#include "emu/journal.h"
#include "emu/texture/texture.h"

/* In x, units of the access's size: only whole ones count as inside. */
typedef struct {
    int64_t at[3], size[3];
} Place;

static Place place_of(const FpvTexelReader *reader, unsigned lane)
{
    const FpvTexture *texture = reader->texture;
    Place place = { .size = { (int64_t)(texture->pitch_bytes / reader->form.size_bytes),
                              (int64_t)texture->size[1], (int64_t)fpv_texture_planes(texture) } };
    for (unsigned axis = 0; axis < 3; axis++)
        place.at[axis] = (int32_t)fpv_source(reader->warp, reader->step, 1 + axis, lane);
    place.at[0] /= reader->form.size_bytes;
    if (reader->form.is_layered)
        place.at[2] &= UINT16_MAX;
    return place;
}

/* The first axis along which it is outside, or -1. */
static int stray_axis(const Place *place)
{
    for (int axis = 0; axis < 3; axis++)
        if (place->at[axis] < 0 || place->at[axis] >= place->size[axis])
            return axis;
    return -1;
}

/* Leaving a row may lead into the next, where no check of addresses would see it. So such an access is made
 * from the first row or the last, and leaves the buffer. */
static void move_outside(Place *place, int axis)
{
    enum { FURTHEST_ROWS = 1 << 10 };
    const bool is_before = place->at[axis] < 0;
    for (int other = 0; other < 3; other++) {
        const int64_t last = place->size[other] - 1, reach = other ? FURTHEST_ROWS : INT32_MAX;
        place->at[other] = other == axis  ? CLAMP(place->at[other], -reach, last + reach)
                           : other < axis ? place->at[other]
                           : is_before    ? 0
                                          : last;
    }
}

static void locate(const FpvTexelReader *reader, unsigned lane)
{
    FpvWarp *warp = reader->warp;
    const FpvStep *step = reader->step;
    const unsigned size_bytes = reader->form.size_bytes;
    const int32_t x_bytes = (int32_t)fpv_source(warp, step, 1, lane);
    if (x_bytes % (int32_t)size_bytes)
        fpv_warp_stop(warp, step, lane, FPV_STOP_MISALIGNED,
                      "misaligned address: %s takes its x in bytes, a multiple of %u, and is given %d",
                      step->instruction->spelling, size_bytes, x_bytes);
    if (reader->texture->pitch_bytes % size_bytes)
        fpv_warp_fail(
            warp, step, lane, FPV_ERROR_UNSUPPORTED,
            "%s is not supported on a surface whose rows, of %zu bytes, are no multiple of its size",
            step->instruction->spelling, reader->texture->pitch_bytes);
    Place place = place_of(reader, lane);
    const int stray = stray_axis(&place);
    for (unsigned axis = 0; reader->form.bounds != FPV_BOUNDS_TRAP && axis < 3; axis++)
        place.at[axis] = CLAMP(place.at[axis], 0, place.size[axis] - 1);
    if (stray >= 0 && reader->form.bounds == FPV_BOUNDS_TRAP) {
        fpv_warp_warn(warp, step, FPV_TOPIC_OTHER,
                      "a coordinate is outside its surface, where a GPU traps; it is reported as if in the "
                      "nearest row to the buffer's end");
        move_outside(&place, stray);
    }
    const int64_t index = (place.at[2] * place.size[1] + place.at[1]) * place.size[0] + place.at[0];
    fpv_set_destination(warp, step, 0, lane, reader->address + (uint64_t)(index * size_bytes));
    fpv_set_destination(warp, step, 1, lane, stray < 0);
}

void fpv_run_surface(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FpvTexelReader reader;
    while (fpv_texel_reader_next(&reader, warp, step, &active))
        FPV_EACH_LANE(lane, reader.lanes)
            locate(&reader, lane);
}

/* Layers count as the next axis. An array of one dimension is a texture of one row. */
static size_t extent_of(const FpvTexture *texture, unsigned axis, bool is_surface)
{
    if (axis < texture->rank)
        return texture->size[axis];
    if (axis == texture->rank && texture->layers)
        return texture->layers;
    return axis == 1 && !is_surface && texture->storage == FPV_STORAGE_ARRAY;
}

void fpv_run_extent(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    const unsigned variant = (unsigned)step->instruction->variant;
    FpvTexelReader reader;
    while (fpv_texel_reader_next(&reader, warp, step, &active))
        FPV_EACH_LANE(lane, reader.lanes)
            fpv_set_destination(
                warp, step, 0, lane,
                extent_of(reader.texture, variant % FPV_EXTENT_OF_SURFACE, variant >= FPV_EXTENT_OF_SURFACE));
}
