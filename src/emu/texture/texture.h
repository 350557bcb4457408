/* The handlers of textures and surfaces on bits, and what a tool needs to read texels its own way. */
#pragma once

#include "emu/texture/filter.h"
#include "emu/view.h"
#include "ir/texture.h"

void fpv_run_texture(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_surface(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_extent(FpvWarp *warp, const FpvStep *step, FpvLanes active);

/* The lanes of a step that name one object. */
typedef struct {
    FpvWarp *warp;
    const FpvStep *step;
    FpvLanes lanes;
    FpvTexelForm form;
    const FpvTexture *texture;
    uint64_t address; /* of the first texel */
} FpvTexelReader;

/* Takes the next such lanes out of *left. False once there are none, or if the object does not suit the
 * instruction, which fails the launch. */
bool fpv_texel_reader_next(FpvTexelReader *reader, FpvWarp *warp, const FpvStep *step, FpvLanes *left);

static inline bool fpv_reads_by_index(const FpvTexelReader *reader)
{
    return reader->step->instruction->source_type != FPV_F32;
}

static inline FpvLookup fpv_reader_lookup(const FpvTexelReader *reader)
{
    return reader->form.gathers                                          ? FPV_LOOKUP_GATHER
           : reader->texture->is_filtered && !fpv_reads_by_index(reader) ? FPV_LOOKUP_LINEAR
                                                                         : FPV_LOOKUP_POINT;
}

/* Where the texture unit looks along an axis for a lane, going by the bits. The third may be the layer. */
FpvAxisSample fpv_reader_axis(const FpvTexelReader *reader, unsigned axis, unsigned lane);

/* The tap whose texel a tld4 gives to a destination. */
static inline unsigned fpv_gathered_tap(unsigned destination)
{
    return (const unsigned[]){ 2, 3, 1, 0 }[destination];
}

/* For each axis, a texel's index in each lane. */
typedef struct {
    int32_t at[3][FPV_WARP_SIZE];
} FpvTexelPlaces;

/* Loads a channel into the step's inner source, and returns the lanes that it did so for. The others are on
 * the border, or have no such channel, and read as zero. */
FpvLanes fpv_load_texels(const FpvTexelReader *reader, const FpvTexelPlaces *places, unsigned channel,
                         FpvLanes lanes);

/* What a lane's destination would get if the unit were exact, in doubles. No tool sees it read. */
double fpv_ideal_sample(const FpvTexelReader *reader, unsigned destination, unsigned lane);
