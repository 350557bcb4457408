#include "command/texture_spec.h"

#include "num/parse.h"

static bool is_word(const char *text, const char *word)
{
    return g_ascii_strcasecmp(text, word) == 0;
}

/* NAME=NUMBER, or 0 if it is anything else. */
static uint64_t number_named(const char *word, const char *prefix)
{
    guint64 number = 0;
    if (g_ascii_strncasecmp(word, prefix, strlen(prefix)) == 0)
        g_ascii_string_to_unsigned(word + strlen(prefix), 10, 1, G_MAXINT32, &number, NULL);
    return number;
}

static bool add_layout(FpvTextureSpec *spec, const char *word)
{
    if (number_named(word, "channels="))
        spec->channels = (unsigned)number_named(word, "channels=");
    else if (is_word(word, "layered"))
        spec->is_layered = true;
    else
        return false;
    return true;
}

/* What a buffer's own type and shape need not tell. */
static bool add_override(FpvTextureSpec *spec, const char *word)
{
    FpvArrayHint *form = &spec->form;
    if (fpv_word_value(word, "type="))
        return form->has_type = fpv_type_parse(&form->type, fpv_word_value(word, "type="));
    if (fpv_word_value(word, "shape="))
        return fpv_shape_parse(&form->rank, form->shape, fpv_word_value(word, "shape="), NULL);
    return fpv_word_value(word, "handle=") &&
           fpv_number_parse(&spec->handle, FPV_U64, fpv_word_value(word, "handle="), NULL) && spec->handle;
}

static bool add_reading(FpvTextureSpec *spec, const char *word)
{
    if (is_word(word, "point") || is_word(word, "linear"))
        spec->is_filtered = is_word(word, "linear");
    else if (is_word(word, "normalised") || is_word(word, "normalized"))
        spec->is_normalised = true;
    else if (is_word(word, "as-float"))
        spec->reads_as_float = true;
    else if (is_word(word, "fetch") || is_word(word, "pitched"))
        spec->storage = is_word(word, "fetch") ? FPV_STORAGE_LINEAR : FPV_STORAGE_PITCHED;
    else if (number_named(word, "width="))
        spec->width = number_named(word, "width=");
    else if (number_named(word, "pitch="))
        spec->pitch_bytes = number_named(word, "pitch=");
    else
        return false;
    return true;
}

bool fpv_texture_spec_add(FpvTextureSpec *spec, FpvViewKind kind, const char *word, GError **error)
{
    static const char *const modes[] = { [FPV_ADDRESS_WRAP] = "wrap",
                                         [FPV_ADDRESS_CLAMP] = "clamp",
                                         [FPV_ADDRESS_MIRROR] = "mirror",
                                         [FPV_ADDRESS_BORDER] = "border" };
    if (add_layout(spec, word) || add_override(spec, word))
        return true;
    if (kind == FPV_VIEW_SURFACE)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "'%.60s' is not channels=N, layered, type=TYPE, shape=SHAPE or handle=N", word);
    for (FpvAddressMode mode = 0; mode < G_N_ELEMENTS(modes); mode++) {
        if (!is_word(word, modes[mode]))
            continue;
        if (spec->mode_count == G_N_ELEMENTS(spec->modes))
            return fpv_fail(error, FPV_ERROR_INPUT, "there are more address modes than axes");
        spec->modes[spec->mode_count++] = mode;
        return true;
    }
    return add_reading(spec, word) ||
           fpv_fail(error, FPV_ERROR_INPUT,
                    "'%.60s' is not point, linear, clamp, wrap, mirror, border, normalised, as-float, "
                    "channels=N, layered, fetch, pitched, width=N, pitch=BYTES, type=TYPE, shape=SHAPE or "
                    "handle=N",
                    word);
}

/* A shape runs from the layers, or z, down to x and then the channels. */
static bool lay_out_axes(FpvTexture *texture, const FpvTextureSpec *spec, const FpvArray *buffer,
                         GError **error)
{
    unsigned rank = spec->form.rank ? spec->form.rank : buffer->rank;
    const size_t *shape = spec->form.rank ? spec->form.shape : buffer->shape;
    if (spec->channels && rank > 1 && shape[rank - 1] == spec->channels)
        rank--;
    else if (spec->channels > 1)
        return fpv_fail(error, FPV_ERROR_INPUT, "the shape must end in its %u channels, as in 64x%u",
                        spec->channels, spec->channels);
    if (rank > 3 || rank < 1U + spec->is_layered)
        return fpv_fail(error, FPV_ERROR_INPUT, "the shape must be %s, and then any channels=N",
                        spec->is_layered ? "LAYERSxW or LAYERSxHxW" : "W, HxW or DxHxW");
    texture->rank = rank - spec->is_layered;
    texture->layers = spec->is_layered ? shape[0] : 0;
    for (unsigned axis = 0; axis < texture->rank; axis++)
        texture->size[axis] = shape[rank - 1 - axis];
    return true;
}

static bool choose_modes(FpvTexture *texture, const FpvTextureSpec *spec, GError **error)
{
    if (spec->mode_count > 1 && spec->mode_count != texture->rank)
        return fpv_fail(error, FPV_ERROR_INPUT, "give one address mode, or one for each of the %u axes",
                        texture->rank);
    for (unsigned axis = 0; axis < G_N_ELEMENTS(texture->modes); axis++)
        texture->modes[axis] = spec->mode_count && axis < texture->rank
                                   ? spec->modes[MIN(axis, spec->mode_count - 1)]
                                   : FPV_ADDRESS_CLAMP;
    return true;
}

bool fpv_texture_spec_apply(FpvView *view, const FpvTextureSpec *spec, const FpvArray *buffer, GError **error)
{
    FpvTexture *texture = &view->texture;
    *texture = (FpvTexture){ .storage = spec->storage,
                             .type = spec->form.has_type ? spec->form.type : buffer->type,
                             .channels = MAX(spec->channels, 1),
                             .rank = 1,
                             .size = { 1, 1, 1 },
                             .is_filtered = spec->is_filtered,
                             .is_normalised = spec->is_normalised,
                             .reads_as_float = spec->reads_as_float };
    view->handle = spec->handle;
    if (texture->type == FPV_F64 && texture->channels <= 2 && !spec->is_filtered && !spec->reads_as_float) {
        texture->type = FPV_I32; /* kernels fetch a double as an int2 */
        texture->channels *= 2;
    }
    if (spec->storage == FPV_STORAGE_LINEAR &&
        (spec->is_layered || spec->is_filtered || spec->is_normalised || spec->mode_count))
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "tex1Dfetch has no layers, filter, address modes or normalised coordinates");
    if (spec->storage == FPV_STORAGE_LINEAR && !spec->form.rank)
        texture->size[0] =
            (fpv_array_size_bytes(buffer) - view->start.offset_bytes) / fpv_texel_bytes(texture);
    else if (!lay_out_axes(texture, spec, buffer, error))
        return false;
    texture->pitch_bytes =
        spec->pitch_bytes ? spec->pitch_bytes : texture->size[0] * fpv_texel_bytes(texture);
    if ((spec->width || spec->pitch_bytes) && spec->storage != FPV_STORAGE_PITCHED)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s goes with pitched",
                        spec->width ? "width=N" : "pitch=BYTES");
    texture->size[0] = spec->width ? spec->width : texture->size[0];
    return choose_modes(texture, spec, error);
}
