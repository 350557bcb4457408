/* From a handle to its object, and from indices to texels. */
#include "emu/inner_load.h"
#include "emu/texture/texture.h"

#include <math.h>

static FpvViewKind kind_wanted(const FpvInstruction *instruction)
{
    const bool is_surface = instruction->opcode == FPV_OP_EXTENT
                                ? instruction->variant >= FPV_EXTENT_OF_SURFACE
                                : instruction->opcode == FPV_OP_SURFACE;
    return is_surface ? FPV_VIEW_SURFACE : FPV_VIEW_TEXTURE;
}

/* Why it does not suit the instruction, or NULL. A GPU reads zeros from most such. */
static const char *misfit(const FpvTexelReader *reader)
{
    const FpvTexture *texture = reader->texture;
    const FpvTexelForm form = reader->form;
    static const char *const ranks[] = { NULL, "has one dimension", "has two dimensions",
                                         "has three dimensions" };
    if (reader->step->instruction->opcode == FPV_OP_EXTENT)
        return NULL;
    const bool is_fetch =
        reader->step->instruction->opcode == FPV_OP_TEX && fpv_reads_by_index(reader) && form.rank == 1;
    if (is_fetch != (texture->storage == FPV_STORAGE_LINEAR))
        return is_fetch ? "is not over linear memory, as tex1Dfetch needs: add fetch to its SPEC"
                        : "is over linear memory, which only tex1Dfetch reads";
    if (form.is_layered != (texture->layers > 0))
        return form.is_layered ? "has no layers: add layered to its SPEC" : "has layers";
    const bool is_one_row = kind_wanted(reader->step->instruction) == FPV_VIEW_TEXTURE && !form.is_layered &&
                            MAX(form.rank, texture->rank) < 3 && texture->size[1] == 1 &&
                            !fpv_reads_by_index(reader);
    return form.rank == texture->rank || is_one_row ? NULL : ranks[texture->rank];
}

bool fpv_texel_reader_next(FpvTexelReader *reader, FpvWarp *warp, const FpvStep *step, FpvLanes *left)
{
    if (!*left)
        return false;
    const FpvMachine *machine = warp->block->machine;
    const FpvInstruction *instruction = step->instruction;
    const uint64_t *handles = fpv_long_words(warp, step->a);
    const unsigned first = (unsigned)__builtin_ctz(*left);
    const FpvView *view = fpv_machine_view(machine, handles[first]);
    const FpvViewKind kind = kind_wanted(instruction);
    const char *name = fpv_view_kinds[kind].name;
    if (!view || view->kind != kind) {
        fpv_warp_stop(warp, step, first, FPV_STOP_NO_VIEW,
                      "%s is given %#" G_GINT64_MODIFIER "x, which is no %s object; pass one as %s(...)",
                      instruction->spelling, handles[first], name, kind == FPV_VIEW_SURFACE ? "surf" : "tex");
        return false;
    }
    *reader = (FpvTexelReader){ warp,
                                step,
                                0,
                                fpv_texel_form(instruction->variant),
                                &view->texture,
                                machine->device.class->address(&machine->device, view->start.allocation) +
                                    view->start.offset_bytes };
    FPV_EACH_LANE(lane, *left)
        reader->lanes |= (FpvLanes)(handles[lane] == handles[first]) << lane;
    *left &= ~reader->lanes;
    const char *why = misfit(reader);
    if (why)
        fpv_warp_fail(warp, step, first, FPV_ERROR_DEVICE, "%s is given a %s that %s", instruction->spelling,
                      name, why);
    return !why;
}

static FpvInnerLoad load_of(FpvType type)
{
    switch (type) {
    case FPV_U8: return FPV_INNER_U8;
    case FPV_I8: return FPV_INNER_I8;
    case FPV_I16: return FPV_INNER_I16;
    default: return fpv_types[type].size_bytes == 2 ? FPV_INNER_U16 : FPV_INNER_U32;
    }
}

/* 0 where there is nothing to read. */
static uint64_t texel_address(const FpvTexelReader *reader, const int32_t at[3], unsigned channel)
{
    const FpvTexture *texture = reader->texture;
    if (at[0] < 0 || at[1] < 0 || at[2] < 0 || channel >= texture->channels)
        return 0;
    return reader->address + ((size_t)at[2] * texture->size[1] + (size_t)at[1]) * texture->pitch_bytes +
           ((size_t)at[0] * texture->channels + channel) * fpv_types[texture->type].size_bytes;
}

FpvLanes fpv_load_texels(const FpvTexelReader *reader, const FpvTexelPlaces *places, unsigned channel,
                         FpvLanes lanes)
{
    uint64_t addresses[FPV_WARP_SIZE];
    FpvLanes inside = 0;
    FPV_EACH_LANE(lane, lanes) {
        const int32_t at[] = { places->at[0][lane], places->at[1][lane], places->at[2][lane] };
        addresses[lane] = texel_address(reader, at, channel);
        inside |= (FpvLanes)(addresses[lane] != 0) << lane;
    }
    fpv_inner_load(reader->warp, reader->step, load_of(reader->texture->type), addresses, inside);
    return inside;
}

static double peek_texel(const FpvTexelReader *reader, const int32_t at[3], unsigned channel)
{
    const FpvType type = reader->texture->type;
    const uint64_t address = texel_address(reader, at, channel);
    const FpvRegion *region = fpv_machine_region_near(reader->warp->block->machine, address);
    uint64_t bits = 0;
    if (region)
        memcpy(&bits, region->data + (address - region->address), fpv_types[type].size_bytes);
    if (fpv_types[type].is_float)
        return fpv_float_to_double(type, bits);
    const double value = (double)(int64_t)fpv_extend(bits, fpv_type_bits(type), fpv_types[type].is_signed);
    return MAX(value / fpv_texel_unit(type), -1);
}

double fpv_ideal_sample(const FpvTexelReader *reader, unsigned destination, unsigned lane)
{
    const FpvTexture *texture = reader->texture;
    const FpvLookup how = fpv_reader_lookup(reader);
    FpvAxisSample axes[3];
    double fractions[3] = { 0 }, sum = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        axes[axis] = fpv_reader_axis(reader, axis, lane);
        if (axis >= reader->form.rank || fpv_reads_by_index(reader))
            continue;
        const double coordinate =
            fpv_float_to_double(FPV_F32, fpv_source(reader->warp, reader->step, 1 + axis, lane));
        const double position =
            fpv_coordinate_in_range(coordinate) * (texture->is_normalised ? (double)texture->size[axis] : 1) -
            (how == FPV_LOOKUP_POINT ? 0 : 0.5);
        for (unsigned side = 0; side < 2; side++)
            axes[axis].texels[side] = fpv_address_texel(texture, axis, (int64_t)floor(position) + side);
        fractions[axis] = how == FPV_LOOKUP_LINEAR   ? position - floor(position)
                          : how == FPV_LOOKUP_GATHER ? fpv_gathered_tap(destination) >> axis & 1
                                                     : 0;
    }
    for (unsigned tap = 0; tap < FPV_TAPS; tap++) {
        int32_t at[3];
        double weight = 1;
        for (unsigned axis = 0; axis < 3; axis++) {
            at[axis] = axes[axis].texels[tap >> axis & 1];
            weight *= tap >> axis & 1 ? fractions[axis] : 1 - fractions[axis];
        }
        if (weight != 0)
            sum += weight * peek_texel(reader, at, reader->form.gathers ? reader->form.channel : destination);
    }
    return sum;
}
