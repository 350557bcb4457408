#include "command/map_spec.h"

#include "command/texture_spec.h"

static const char *const type_names[FPV_TENSOR_TYPE_COUNT] = {
    [FPV_TENSOR_U8] = "u8",
    [FPV_TENSOR_U16] = "u16",
    [FPV_TENSOR_U32] = "u32",
    [FPV_TENSOR_S32] = "i32",
    [FPV_TENSOR_U64] = "u64",
    [FPV_TENSOR_S64] = "i64",
    [FPV_TENSOR_F16] = "f16",
    [FPV_TENSOR_F32] = "f32",
    [FPV_TENSOR_F32_FTZ] = "f32-ftz",
    [FPV_TENSOR_F64] = "f64",
    [FPV_TENSOR_BF16] = "bf16",
    [FPV_TENSOR_TF32] = "tf32",
    [FPV_TENSOR_TF32_FTZ] = "tf32-ftz",
};

static bool parse_axes(FpvAxes *axes, const char *word, uint64_t least, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(strchr(word, '=') + 1, "xX", FPV_TENSOR_MAX_RANK + 1);
    axes->count = g_strv_length(parts);
    bool is_valid = axes->count >= 1 && axes->count <= FPV_TENSOR_MAX_RANK;
    for (unsigned axis = 0; is_valid && axis < axes->count; axis++) {
        guint64 number = 0;
        is_valid = g_ascii_string_to_unsigned(parts[axis], 10, least, least ? UINT32_MAX : UINT64_C(1) << 40,
                                              &number, NULL);
        axes->each[axis] = number;
    }
    return is_valid || fpv_fail(error, FPV_ERROR_INPUT, "'%.60s' needs 1 to %d numbers in range, as in 64x32",
                                word, FPV_TENSOR_MAX_RANK);
}

/* 1 + its place among the names, or 0. */
static unsigned find_name(const char *text, const char *const names[], unsigned count)
{
    for (unsigned index = 0; text && index < count; index++)
        if (g_ascii_strcasecmp(text, names[index]) == 0)
            return index + 1;
    return 0;
}

bool fpv_map_spec_add(FpvMapSpec *spec, const char *word, GError **error)
{
    static const char *const swizzles[] = { "0", "32", "64", "128" };
    const unsigned swizzle = find_name(fpv_word_value(word, "swizzle="), swizzles, G_N_ELEMENTS(swizzles));
    const unsigned type = find_name(fpv_word_value(word, "type="), type_names, FPV_TENSOR_TYPE_COUNT);
    FpvAxes *axes = fpv_word_value(word, "box=")       ? &spec->box
                    : fpv_word_value(word, "shape=")   ? &spec->shape
                    : fpv_word_value(word, "steps=")   ? &spec->steps
                    : fpv_word_value(word, "strides=") ? &spec->strides
                                                       : NULL;
    if (axes)
        return parse_axes(axes, word, axes != &spec->strides, error);
    if (swizzle)
        spec->swizzle = swizzle - 1;
    else if (type)
        spec->type = type;
    else if (g_ascii_strcasecmp(word, "fill=nan") == 0)
        spec->fills_with_nan = true;
    else
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "'%.60s' is not box=, shape=, strides=, steps=, swizzle=32, 64 or 128, fill=nan, or "
                        "type= with one of "
                        "u8 u16 u32 i32 u64 i64 f16 bf16 f32 f64 tf32 f32-ftz tf32-ftz",
                        word);
    return true;
}

/* The types that a map lacks go as unsigned integers. */
static FpvTensorType type_of(FpvType type)
{
    const unsigned named = find_name(fpv_types[type].name, type_names, FPV_TENSOR_TYPE_COUNT);
    return named ? named - 1 : fpv_types[type].size_bytes == 1 ? FPV_TENSOR_U8 : FPV_TENSOR_U16;
}

static bool find_shape(FpvAxes *shape, const FpvMapSpec *spec, const FpvArray *buffer, GError **error)
{
    *shape = spec->shape;
    if (shape->count)
        return true;
    bool fits =
        buffer->rank >= 1 && buffer->rank <= FPV_TENSOR_MAX_RANK &&
        (!spec->type || fpv_tensor_element_bytes(spec->type - 1) == fpv_types[buffer->type].size_bytes);
    for (; fits && shape->count < buffer->rank; shape->count++)
        fits = (shape->each[shape->count] = buffer->shape[shape->count]) - 1 < UINT32_MAX;
    return fits || fpv_fail(error, FPV_ERROR_INPUT, "the buffer's shape cannot be the map's: give shape=");
}

bool fpv_map_spec_apply(FpvView *view, const FpvMapSpec *spec, const FpvArray *buffer, GError **error)
{
    FpvAxes shape;
    if (!find_shape(&shape, spec, buffer, error))
        return false;
    const unsigned rank = shape.count;
    if (spec->box.count != rank || (spec->steps.count && spec->steps.count != rank))
        return fpv_fail(error, FPV_ERROR_INPUT, "%s needs a number for each of the tensor's %u axes",
                        spec->box.count != rank ? "box=" : "steps=", rank);
    if (spec->strides.count && (spec->strides.count != rank || spec->strides.each[rank - 1] != 1))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "strides= needs elements for each of the tensor's %u axes, and 1 for the last", rank);
    FpvTensorMap *map = &view->map;
    *map = (FpvTensorMap){ .last_axis = rank - 1,
                           .type = spec->type ? spec->type - 1 : type_of(buffer->type),
                           .swizzle = spec->swizzle,
                           .fills_with_nan = spec->fills_with_nan };
    const uint64_t element_bytes = fpv_tensor_element_bytes(map->type);
    uint64_t dense_bytes = element_bytes;
    for (unsigned axis = 0; axis < rank; axis++) {
        const unsigned given = rank - 1 - axis;
        map->size[axis] = (uint32_t)shape.each[given];
        map->box[axis] = (uint32_t)spec->box.each[given];
        map->step[axis] = spec->steps.count ? (uint32_t)spec->steps.each[given] : 1;
        if (axis)
            map->stride_bytes[axis - 1] =
                spec->strides.count ? spec->strides.each[given] * element_bytes : dense_bytes;
        if (__builtin_mul_overflow(dense_bytes, shape.each[given], &dense_bytes))
            dense_bytes = UINT64_MAX;
    }
    return true;
}
