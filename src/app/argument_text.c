#include "app/argument_text.h"

#include "num/parse.h"

#include <inttypes.h>

void fpv_append_shape(GString *text, unsigned rank, const size_t *shape)
{
    for (unsigned axis = 0; axis < MAX(rank, 1); axis++)
        g_string_append_printf(text, "%s%zu", axis ? "x" : "", rank ? shape[axis] : 1);
}

/* False if it does not lie at an element, or just past the last. */
static bool append_use(GString *text, const FpvJob *job, const GPtrArray *names, FpvPointer pointer)
{
    const FpvArray *array = fpv_job_buffer(job, pointer.allocation)->initial;
    const size_t size_bytes = fpv_types[array->type].size_bytes;
    if (pointer.offset_bytes % size_bytes || pointer.offset_bytes > fpv_array_size_bytes(array))
        return false;
    g_string_append_printf(text, "use:%s", (const char *)names->pdata[pointer.allocation]);
    if (pointer.offset_bytes)
        g_string_append_printf(text, "+%zu", pointer.offset_bytes / size_bytes);
    return true;
}

static void append_texels(GString *text, const FpvTexture *texture)
{
    size_t shape[FPV_MAX_RANK] = { texture->layers };
    unsigned rank = texture->layers > 0;
    for (unsigned axis = texture->rank; axis-- > 0;)
        shape[rank++] = texture->size[axis];
    if (texture->channels > 1) {
        shape[rank++] = texture->channels;
        g_string_append_printf(text, ",channels=%u", texture->channels);
    }
    g_string_append_printf(text, "%s,type=%s,shape=", texture->layers ? ",layered" : "",
                           fpv_types[texture->type].name);
    fpv_append_shape(text, rank, shape);
}

static void append_reading(GString *text, const FpvTexture *texture)
{
    static const char *const modes[] = { [FPV_ADDRESS_WRAP] = "wrap",
                                         [FPV_ADDRESS_CLAMP] = "clamp",
                                         [FPV_ADDRESS_MIRROR] = "mirror",
                                         [FPV_ADDRESS_BORDER] = "border" };
    g_string_append(text, texture->reads_as_float ? ",as-float" : "");
    if (texture->storage == FPV_STORAGE_LINEAR) {
        g_string_append(text, ",fetch");
        return;
    }
    if (texture->storage == FPV_STORAGE_PITCHED)
        g_string_append_printf(text, ",pitched,pitch=%zu", texture->pitch_bytes);
    g_string_append(text, texture->is_filtered ? ",linear" : "");
    g_string_append(text, texture->is_normalised ? ",normalised" : "");
    for (unsigned axis = 0; axis < texture->rank; axis++)
        g_string_append_printf(text, ",%s", modes[texture->modes[axis]]);
}

bool fpv_append_view_spec(GString *text, const FpvJob *job, const GPtrArray *names, const FpvView *view,
                          GError **error)
{
    g_string_append(text, view->kind == FPV_VIEW_SURFACE ? "surf(" : "tex(");
    if (fpv_is_tensor_map(view->kind) || !append_use(text, job, names, view->start))
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED, "run cannot state its %s of %s",
                        fpv_view_kinds[view->kind].name, fpv_job_buffer(job, view->start.allocation)->name);
    append_texels(text, &view->texture);
    if (view->kind == FPV_VIEW_TEXTURE)
        append_reading(text, &view->texture);
    if (view->handle)
        g_string_append_printf(text, ",handle=%#" PRIx64, view->handle);
    g_string_append_c(text, ')');
    return true;
}

/* With the fewest digits that give its bits back. False for a NaN that none do. */
static bool append_scalar(GString *text, FpvType type, uint64_t bits)
{
    enum { MOST_DIGITS = 17 };
    const FpvTypeInfo *info = &fpv_types[type];
    if (!info->is_float) {
        const uint64_t wide = fpv_extend(bits, fpv_type_bits(type), info->is_signed);
        const bool is_negative = info->is_signed && (int64_t)wide < 0;
        g_string_append_printf(text, "%s:%s%" PRIu64, info->name, is_negative ? "-" : "",
                               is_negative ? -wide : wide);
        return true;
    }
    for (int digits = 1; digits <= MOST_DIGITS; digits++) {
        char format[sizeof "%.17g"], number[G_ASCII_DTOSTR_BUF_SIZE];
        g_snprintf(format, sizeof format, "%%.%dg", digits);
        g_ascii_formatd(number, sizeof number, format, fpv_float_to_double(type, bits));
        uint64_t read;
        if (fpv_number_parse(&read, type, number, NULL) && read == bits) {
            g_string_append_printf(text, "%s:%s", info->name, number);
            return true;
        }
    }
    return false;
}

/* An argument with the bytes that its kernel gets. */
typedef struct {
    const FpvJob *job;
    const GPtrArray *names;
    const FpvArgument *argument;
    uint8_t *bytes;
    size_t size_bytes;
} Stating;

static uint8_t *bytes_of(const FpvJob *job, const FpvArgument *argument, size_t size_bytes)
{
    uint8_t *bytes = g_malloc0(size_bytes + sizeof(uint64_t));
    memcpy(bytes, argument->bytes->data, MIN(argument->bytes->len, size_bytes));
    FPV_EACH_IN(const FpvField, field, argument->fields) {
        if (!fpv_field_has_target(field))
            continue;
        const uint64_t word =
            field->kind == FPV_FIELD_VIEW
                ? g_array_index(job->views, FpvView, field->view).handle
                : fpv_job_buffer(job, field->target.allocation)->address + field->target.offset_bytes;
        memcpy(bytes + field->offset_bytes, &word, sizeof word);
    }
    return bytes;
}

static uint64_t bits_at(const Stating *stating, size_t offset_bytes, FpvType type)
{
    uint64_t bits = 0;
    memcpy(&bits, stating->bytes + offset_bytes, fpv_types[type].size_bytes);
    return bits;
}

static void append_address(GString *text, uint64_t address)
{
    if (address)
        g_string_append_printf(text, "address:%#" PRIx64, address);
    else
        g_string_append(text, "null");
}

static bool append_field(GString *text, const Stating *stating, const FpvField *field, GError **error)
{
    const uint64_t bits = bits_at(stating, field->offset_bytes, field->type);
    if (field->kind == FPV_FIELD_VIEW)
        return fpv_append_view_spec(text, stating->job, stating->names,
                                    &g_array_index(stating->job->views, FpvView, field->view), error);
    if (field->kind == FPV_FIELD_SCALAR)
        return append_scalar(text, field->type, bits) ||
               (stating->argument->is_struct &&
                append_scalar(text, fpv_integer_type(fpv_type_bits(field->type), false), bits)) ||
               fpv_fail(error, FPV_ERROR_UNSUPPORTED, "run cannot state the bits of its NaN, %#" PRIx64,
                        bits);
    if (field->kind == FPV_FIELD_NULL || !append_use(text, stating->job, stating->names, field->target))
        append_address(text, bits);
    return true;
}

/* In a packed struct, C would place a field elsewhere or pad the end. It is then stated as its bytes. */
static const FpvField *field_at(const Stating *stating, size_t offset_bytes)
{
    FPV_EACH_IN(const FpvField, field, stating->argument->fields) {
        const size_t size_bytes = fpv_types[field->type].size_bytes;
        if (field->offset_bytes == offset_bytes && (offset_bytes | stating->size_bytes) % size_bytes == 0)
            return field;
    }
    return NULL;
}

/* For bytes of no field: the widest word that ends before the next one. */
static FpvField filler_at(const Stating *stating, size_t offset_bytes)
{
    size_t width = 1;
    while (width < sizeof(uint32_t) && (offset_bytes | stating->size_bytes) % (2 * width) == 0 &&
           !field_at(stating, offset_bytes + width) && !field_at(stating, offset_bytes + 2 * width - 1))
        width *= 2;
    return (FpvField){ FPV_FIELD_SCALAR, offset_bytes, .type = fpv_integer_type(8 * width, false) };
}

static bool append_struct(GString *text, const Stating *stating, GError **error)
{
    for (size_t offset = 0; offset < stating->size_bytes;) {
        const FpvField *declared = field_at(stating, offset),
                       field = declared ? *declared : filler_at(stating, offset);
        g_string_append_c(text, offset ? ',' : '{');
        if (!append_field(text, stating, &field, error))
            return false;
        offset += fpv_types[field.type].size_bytes;
    }
    g_string_append_c(text, '}');
    return true;
}

bool fpv_append_argument_spec(GString *text, const FpvJob *job, const GPtrArray *names,
                              const FpvArgument *argument, const FpvParameter *parameter,
                              const char *declared_type, GError **error)
{
    g_autofree uint8_t *bytes = bytes_of(job, argument, parameter->size_bytes);
    FpvArgument shaped = *argument;
    shaped.is_struct = parameter->is_aggregate;
    const Stating stating = { job, names, &shaped, bytes, parameter->size_bytes };
    if (parameter->is_aggregate)
        return append_struct(text, &stating, error);
    const FpvField *declared = field_at(&stating, 0);
    FpvField field = declared ? *declared : (FpvField){ FPV_FIELD_SCALAR, .type = parameter->type };
    /* What is declared decides, since an integer may hold an address, and a pointer may lead to no buffer. */
    if (declared_type && field.kind != FPV_FIELD_VIEW && !strpbrk(declared_type, "*&"))
        field.kind = FPV_FIELD_SCALAR;
    else if (declared_type && field.kind == FPV_FIELD_SCALAR && field.type == FPV_U64)
        field.kind = FPV_FIELD_NULL;
    return append_field(text, &stating, &field, error);
}
