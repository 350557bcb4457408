/* tex and tld4 on bits. */
#include "emu/inner_load.h"
#include "emu/journal.h"
#include "emu/texture/texture.h"

enum { MEASURED_TARGET = 90 };

FpvAxisSample fpv_reader_axis(const FpvTexelReader *reader, unsigned axis, unsigned lane)
{
    const FpvTexture *texture = reader->texture;
    const uint32_t coordinate = (uint32_t)fpv_source(reader->warp, reader->step, 1 + axis, lane);
    int32_t texel = 0;
    if (axis == 2 && reader->form.is_layered)
        texel = (int32_t)MIN(coordinate, texture->layers - 1);
    else if (fpv_reads_by_index(reader))
        texel = coordinate < texture->size[axis] ? (int32_t)coordinate : FPV_BORDER_TEXEL;
    else if (axis < reader->form.rank)
        return fpv_sample_axis(texture, axis, coordinate, fpv_reader_lookup(reader));
    return (FpvAxisSample){ { texel, texel }, 0, false };
}

/* Of all the lanes, before any destination is written. */
typedef struct {
    FpvTexelPlaces places[FPV_TAPS];
    FpvLanes lanes[FPV_TAPS]; /* that read each tap */
    unsigned fractions[FPV_WARP_SIZE][3];
} Footprint;

static void find_footprint(Footprint *footprint, const FpvTexelReader *reader)
{
    memset(footprint->lanes, 0, sizeof footprint->lanes);
    FPV_EACH_LANE(lane, reader->lanes) {
        FpvAxisSample axes[3];
        for (unsigned axis = 0; axis < 3; axis++) {
            axes[axis] = fpv_reader_axis(reader, axis, lane);
            footprint->fractions[lane][axis] = axes[axis].fraction;
            if (axes[axis].is_guess)
                fpv_warp_doubt(reader->warp, reader->step, FPV_TOPIC_OTHER,
                               "the bits that a normalised coordinate keeps are not confirmed for a texture "
                               "of this size");
        }
        const unsigned live = reader->form.gathers ? 0x0f : fpv_live_taps(footprint->fractions[lane]);
        for (unsigned tap = 0; live >> tap; tap++) {
            footprint->lanes[tap] |= (live >> tap & 1) << lane;
            for (unsigned axis = 0; axis < 3; axis++)
                footprint->places[tap].at[axis][lane] = axes[axis].texels[tap >> axis & 1];
        }
    }
}

static bool gives_floats(const FpvTexture *texture)
{
    return fpv_types[texture->type].is_float || texture->reads_as_float;
}

/* A gathered texel passes through the filter, alone. */
static uint32_t result_of(const FpvTexelReader *reader, const uint32_t texels[FPV_TAPS],
                          const unsigned fractions[3])
{
    const FpvTexture *texture = reader->texture;
    const FpvLookup how = fpv_reader_lookup(reader);
    if (how == FPV_LOOKUP_POINT || !gives_floats(texture))
        return fpv_convert_texel(texture, texels[0]);
    return fpv_filter(texture->type, texels, how == FPV_LOOKUP_GATHER ? (unsigned[3]){ 0 } : fractions);
}

static void sample(const FpvTexelReader *reader, const Footprint *footprint, unsigned destination)
{
    const bool gathers = reader->form.gathers;
    const unsigned channel = gathers ? reader->form.channel : destination;
    uint32_t *results = fpv_words(reader->warp, reader->step->destinations[destination]);
    if (channel >= reader->texture->channels) {
        FPV_EACH_LANE(lane, reader->lanes)
            results[lane] = 0;
        return;
    }
    const uint32_t *loaded = fpv_words(reader->warp, reader->step->sources[fpv_inner_source(reader->step)]);
    uint32_t texels[FPV_WARP_SIZE][FPV_TAPS] = { 0 };
    for (unsigned tap = 0; tap < (gathers ? 1 : FPV_TAPS); tap++) {
        const unsigned from = gathers ? fpv_gathered_tap(destination) : tap;
        const FpvLanes inside =
            fpv_load_texels(reader, &footprint->places[from], channel, footprint->lanes[from]);
        FPV_EACH_LANE(lane, inside)
            texels[lane][tap] = loaded[lane];
    }
    FPV_EACH_LANE(lane, reader->lanes)
        results[lane] = result_of(reader, texels[lane], footprint->fractions[lane]);
}

static void remark(const FpvTexelReader *reader)
{
    const FpvTexture *texture = reader->texture;
    const bool rounds =
        fpv_reader_lookup(reader) != FPV_LOOKUP_POINT || texture->is_normalised || texture->reads_as_float;
    if (rounds && reader->warp->block->code->program->target != MEASURED_TARGET)
        fpv_warp_doubt(reader->warp, reader->step, FPV_TOPIC_OTHER,
                       "only Hopper's texture unit has been measured");
    else if (reader->form.rank == 1 && !fpv_reads_by_index(reader) && texture->is_filtered &&
             texture->modes[1] == FPV_ADDRESS_BORDER)
        fpv_warp_doubt(reader->warp, reader->step, FPV_TOPIC_OTHER,
                       "a GPU may mix in the border of the y axis");
    if (reader->step->instruction->type == FPV_F32 && !gives_floats(texture) &&
        fpv_types[texture->type].size_bytes < 4)
        fpv_warp_warn(reader->warp, reader->step, FPV_TOPIC_OTHER,
                      "it takes a texture's integers for the bits of floats; to read them as fractions, add "
                      "as-float to its SPEC");
}

void fpv_run_texture(FpvWarp *warp, const FpvStep *step, FpvLanes active)
{
    FpvTexelReader reader;
    while (fpv_texel_reader_next(&reader, warp, step, &active)) {
        Footprint footprint;
        find_footprint(&footprint, &reader);
        for (unsigned destination = 0; destination < step->instruction->destination_count; destination++)
            sample(&reader, &footprint, destination);
        remark(&reader);
    }
}
