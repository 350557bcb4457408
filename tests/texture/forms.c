#include "tests/texture/forms.h"

#include "array/generate.h"
#include "emu/emu.h"

#include <math.h>

enum { BLOCK_THREADS = 128 };

typedef struct {
    const char *name, *kernel;
    unsigned rank, longest;
    enum { SAMPLES, GATHERS, INDEXES, LOADS } access;
    FpvStorage storage;
    bool is_layered;
} Geometry;

static const Geometry geometries[] = {
    { "line", "line", 1, 131072, .access = SAMPLES },
    { "plane", "plane", 2, 65536, .access = SAMPLES },
    { "volume", "volume", 3, 16384, .access = SAMPLES },
    { "lines", "lines", 1, 32768, .is_layered = true },
    { "planes", "planes", 2, 32768, .is_layered = true },
    { "pitched", "level", 2, 65000, .storage = FPV_STORAGE_PITCHED },
    { "gather", "gather", 2, 32768, .access = GATHERS },
    { "fetch", "fetch", 1, 131072, INDEXES, .storage = FPV_STORAGE_LINEAR },
    { "fetch_plane", "fetch_plane", 2, 65536, .access = INDEXES },
    { "fetch_volume", "fetch_volume", 3, 16384, .access = INDEXES },
    { "load_line", "load_line", 1, 32768, .access = LOADS },
    { "load_volume", "load_volume", 3, 16384, .access = LOADS },
    { "load_planes", "load_planes", 2, 32768, LOADS, .is_layered = true },
};

/* Those of a byte or two are read as floats, and the last stands for integers of any size that are not. */
static const FpvType types[] = { FPV_F32, FPV_F16, FPV_U8, FPV_I8, FPV_U16, FPV_I16, FPV_I32 };

typedef struct {
    const Geometry *geometry;
    FpvType type;
    bool is_filtered;
} Form;

/* Past the last, one with no geometry. */
static Form form_at(int number)
{
    for (const Geometry *geometry = geometries; geometry < geometries + G_N_ELEMENTS(geometries);
         geometry++) {
        for (unsigned index = 0; index < 2 * G_N_ELEMENTS(types); index++) {
            const Form form = { geometry, types[index / 2], index % 2 };
            const bool exists =
                geometry->access == LOADS
                    ? index == 0
                    : !form.is_filtered || (geometry->access == SAMPLES && form.type != FPV_I32);
            if (exists && number-- == 0)
                return form;
        }
    }
    return (Form){ 0 };
}

int form_count(void)
{
    int count = 0;
    while (form_at(count).geometry)
        count++;
    return count;
}

char *form_name(int number)
{
    const Form form = form_at(number);
    return g_strdup_printf("%s %s %s", form.geometry->name, fpv_types[form.type].name,
                           form.is_filtered ? "linear" : "point");
}

FpvCompilation *compile_form(int form)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = fpv_test_source_path("tests/texture/lookups.cu");
    g_autoptr(GPtrArray) builds = fpv_build_array_new();
    ck_assert(fpv_build_parse_list(builds, "fmad-on", NULL));
    const char *kernel = form_at(form).geometry->kernel;
    FpvCompilation *compilation =
        fpv_compile(&(FpvSource){ .path = path }, &kernel, 1, builds, false, &error);
    fpv_assert_ok(error);
    return compilation;
}

typedef struct {
    uint64_t seed, drawn;
} Dice;

static uint32_t below(Dice *dice, uint64_t bound)
{
    return (uint32_t)(fpv_random_bits(dice->seed, dice->drawn++) % bound);
}

/* Of any size, in one of four moods: alike, spread, tiny, or special. */
static uint64_t random_float(Dice *dice, FpvType type, unsigned mood)
{
    const unsigned fraction_bits = (unsigned)fpv_types[type].precision - 1;
    const unsigned middle = (unsigned)fpv_types[type].max_exponent, top = 2 * middle + 1;
    const unsigned special[] = { 0, 0, 0, 1, middle, top - 1, top - 1, top };
    const uint32_t all = (1U << fraction_bits) - 1, shape = below(dice, mood < 2 ? 16 : 4);
    const uint32_t exponent = mood == 0   ? middle + below(dice, 3)
                              : mood == 1 ? middle - 14 + below(dice, 28)
                              : mood == 2 ? below(dice, 1 + below(dice, 12))
                                          : special[below(dice, G_N_ELEMENTS(special))];
    const uint32_t fraction = shape < 2 ? 0 : shape == 2 && below(dice, 2) ? all : below(dice, all + 1);
    return (below(dice, 2) ? fpv_types[type].sign_bit : 0) | exponent << fraction_bits | fraction;
}

static uint64_t random_integer(Dice *dice, FpvType type)
{
    const uint64_t half = UINT64_C(1) << (fpv_type_bits(type) - 1);
    const uint64_t edge = half * below(dice, 2);
    return below(dice, 6) ? below(dice, 2 * half) : edge + below(dice, 3) - 1;
}

static FpvTexture random_texture(Dice *dice, Form form, unsigned round)
{
    const Geometry *geometry = form.geometry;
    static const FpvType integers[] = { FPV_U8, FPV_I8, FPV_U16, FPV_I16, FPV_U32, FPV_I32 };
    const bool is_long = round % 8 == 7;
    FpvTexture texture = { geometry->storage,
                           form.type,
                           .rank = geometry->rank,
                           .size = { 1, 1, 1 },
                           .is_filtered = form.is_filtered,
                           .reads_as_float = !fpv_types[form.type].is_float && form.type != FPV_I32 };
    texture.type = form.type == FPV_I32 ? integers[below(dice, G_N_ELEMENTS(integers))] : form.type;
    texture.channels = is_long ? 1 : (unsigned[]){ 1, 2, 4, 4 }[below(dice, 4)];
    texture.is_normalised = geometry->access < INDEXES && (is_long || below(dice, 2));
    for (unsigned axis = 0; axis < 3; axis++) {
        texture.size[axis] = axis < texture.rank ? 1 + below(dice, is_long ? 3 : 1U << 12 / texture.rank) : 1;
        texture.modes[axis] = axis < texture.rank ? below(dice, 4) : FPV_ADDRESS_CLAMP;
    }
    if (is_long) { /* at and beside the sizes at which coordinates gain a bit */
        size_t size = (size_t)8192 << below(dice, 4);
        size += below(dice, 3) ? below(dice, 2) : below(dice, size);
        texture.size[below(dice, texture.rank)] = MIN(size, geometry->longest);
    }
    texture.layers = geometry->is_layered ? 1 + below(dice, 3) : 0;
    texture.pitch_bytes = fpv_align_up(texture.size[0] * fpv_texel_bytes(&texture),
                                       texture.storage == FPV_STORAGE_PITCHED ? FPV_PITCH_ALIGN_BYTES : 1);
    return texture;
}

static FpvArray *random_texels(Dice *dice, const FpvTexture *texture)
{
    const size_t count = fpv_texture_bytes(texture) / fpv_types[texture->type].size_bytes;
    FpvArray *texels = fpv_array_new(texture->type, 1, &count, NULL);
    const unsigned first_mood = below(dice, 4);
    for (size_t index = 0; index < count; index++)
        fpv_array_set_bits(
            texels, index,
            fpv_types[texture->type].is_float
                ? random_float(dice, texture->type, (first_mood + index % texture->channels) % 4)
                : random_integer(dice, texture->type));
    return texels;
}

/* Often within two steps of where a weight or a texel changes. */
static uint32_t random_coordinate(Dice *dice, size_t size, bool is_normalised)
{
    const unsigned kind = below(dice, 16);
    if (kind == 0)
        return below(dice, 2) ? below(dice, UINT64_C(1) << 32) : (uint32_t)random_float(dice, FPV_F32, 3);
    const size_t per_texel = kind < 4 ? 2 : kind < 9 ? 512 : 4093;
    const double span = (double)below(dice, per_texel * size + 1) / (double)per_texel;
    const double position = span + (below(dice, 4) ? 0 : ((double)below(dice, 5) - 2) * (double)size);
    const uint32_t bits = (uint32_t)fpv_float_from_double(
        FPV_F32, position / (is_normalised ? (double)size : 1), FPV_ROUND_NEAREST);
    return position == 0 || below(dice, 2) ? bits : bits + below(dice, 5) - 2;
}

static uint32_t random_index(Dice *dice, size_t size)
{
    return below(dice, 16) ? below(dice, size + 2) - 1 : below(dice, UINT64_C(1) << 32);
}

static FpvArray *random_places(Dice *dice, const Geometry *geometry, const FpvTexture *texture,
                               size_t samples)
{
    FpvArray *places = fpv_array_new(FPV_U32, 2, (size_t[]){ samples, 4 }, NULL);
    for (uint32_t *at = places->data; samples--; at += 4) {
        for (unsigned axis = 0; axis < texture->rank; axis++)
            at[axis] = geometry->access >= INDEXES
                           ? random_index(dice, texture->size[axis])
                           : random_coordinate(dice, texture->size[axis], texture->is_normalised);
        if (texture->rank < 3)
            at[2] = texture->layers ? random_index(dice, texture->layers) : random_coordinate(dice, 2, false);
    }
    return places;
}

FpvJob *job_of_form(int number, unsigned round, unsigned samples)
{
    const Form form = form_at(number);
    g_autofree char *name = form_name(number);
    Dice dice = { fpv_random_bits(g_str_hash(name), round), 0 };
    const FpvView view = { form.geometry->access == LOADS ? FPV_VIEW_SURFACE : FPV_VIEW_TEXTURE,
                           .texture = random_texture(&dice, form, round) };
    g_autoptr(FpvArray) texels = random_texels(&dice, &view.texture);
    g_autoptr(FpvArray) places = random_places(&dice, form.geometry, &view.texture, samples);
    g_autoptr(FpvArray) results = fpv_array_new_like(FPV_U32, places, NULL);
    g_autoptr(GError) error = NULL;
    FpvJob *job = fpv_job_new();
    FpvLaunch *launch = fpv_job_add_launch(job, NULL, (unsigned[]){ samples / BLOCK_THREADS, 1, 1 },
                                           (unsigned[]){ BLOCK_THREADS, 1, 1 }, 0);
    fpv_job_add_buffer(job, "texels", FPV_ROLE_IN, texels);
    fpv_job_add_view(job, fpv_launch_add_argument(launch, "object"), &view, &error);
    fpv_assert_ok(error);
    fpv_job_pass_buffer(job, "places", FPV_ROLE_IN, places);
    fpv_job_pass_buffer(job, "results", FPV_ROLE_OUT, results);
    return job;
}

FpvArray *results_on(FpvDevice *device, const FpvJob *job)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(FpvRecording) recording = fpv_job_record(job);
    g_autoptr(FpvOutcome) outcome = fpv_replay(recording, device, NULL, &error);
    fpv_assert_ok(error);
    return outcome->doubts->len ? NULL : fpv_array_ref(fpv_outcome_buffer(outcome, job->buffers->len - 1));
}

FpvArray *emulated_results(const FpvProgram *program, const FpvJob *job)
{
    g_autoptr(FpvDevice) emulator = fpv_emulator_new(&program, 1, &(FpvEmuOptions){ 0 }, NULL);
    return results_on(emulator, job);
}

void check_recorded(int form, FpvArray *(*run)(const void *context, const FpvJob *job), const void *context)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    const Geometry *geometry = form_at(form).geometry;
    const bool has_long_doubts = geometry->access == SAMPLES && (geometry->is_layered || geometry->rank == 3);
    for (unsigned round = 0; round < 8U - has_long_doubts; round++) {
        g_autoptr(FpvJob) job = job_of_form(form, round, RECORDED_SAMPLES);
        g_autoptr(FpvArray) results = run(context, job);
        ck_assert_ptr_nonnull(results);
        g_checksum_update(hash, results->data, (gssize)fpv_array_size_bytes(results));
    }
    g_autofree char *path = fpv_test_source_path("tests/texture/hopper.txt"), *recorded = NULL,
                    *name = form_name(form);
    g_autofree char *line = g_strdup_printf("\n%s %.16s\n", name, g_checksum_get_string(hash));
    ck_assert(g_file_get_contents(path, &recorded, NULL, NULL));
    ck_assert_msg(strstr(recorded, line), "not recorded: %s", line + 1);
}
