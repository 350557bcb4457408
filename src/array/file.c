#include "base/file.h"
#include "array/reader.h"
#include "base/ledger.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, extension) == 0;
}

bool fpv_array_path_is_numpy(const char *path)
{
    return has_extension(path, ".npy") || has_extension(path, ".npz");
}

/* A member's name may look like a type or a shape, and TensorFlow's end in ":0". */
static bool is_shape(const char *text, bool is_after_member)
{
    return g_ascii_isdigit(text[0]) && text[strspn(text, G_CSET_DIGITS "xX")] == '\0' &&
           !(is_after_member && g_str_equal(text, "0"));
}

/* Ends `text` after FILE.npz, and returns what follows the colon there, or NULL. */
static char *cut_archive(char *text)
{
    g_autofree char *folded = g_ascii_strdown(text, -1);
    const char *ending = strstr(folded, ".npz:");
    if (!ending)
        return NULL;
    char *colon = text + (ending - folded) + strlen(".npz");
    *colon = '\0';
    return colon + 1;
}

/* From the right, because a path may hold a colon. */
char *fpv_array_parse_name(FpvArrayHint *hint, const char *text, const char *base_directory, GError **error)
{
    g_autofree char *file = g_strdup(text);
    char *member = cut_archive(file), *rest = member ? member : file, *colon = strrchr(rest, ':');
    if (colon && is_shape(colon + 1, member != NULL)) {
        if (!fpv_shape_parse(&hint->rank, hint->shape, colon + 1, error))
            return NULL;
        *colon = '\0';
        colon = strrchr(rest, ':');
    }
    if (colon && fpv_type_parse(&hint->type, colon + 1)) {
        hint->has_type = true;
        hint->is_default = false;
        *colon = '\0';
    }
    if (g_strlcpy(hint->member, member ? member : "", sizeof hint->member) >= sizeof hint->member)
        return fpv_fail_null(error, FPV_ERROR_INPUT,
                             "%s: the name of an array is past the limit of %zu bytes", file,
                             sizeof hint->member - 1);
    /* A shell leaves the ~ of in:~/a.npy alone. */
    if (g_str_has_prefix(file, "~/"))
        return g_build_filename(g_get_home_dir(), file + 1, NULL);
    return base_directory && !g_path_is_absolute(file) ? g_build_filename(base_directory, file, NULL)
                                                       : g_steal_pointer(&file);
}

static FpvArray *read_raw(const char *bytes, size_t size, const FpvArrayHint *hint, GError **error)
{
    if (!hint->has_type)
        return fpv_fail_null(error, FPV_ERROR_INPUT,
                             "raw binary needs a type, as in FILE:f32 or FILE:f32:64x64");
    const FpvTypeInfo *element = &fpv_types[hint->type];
    if (size % element->size_bytes != 0)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "its %zu bytes are not a whole number of %s", size,
                             element->name);
    return fpv_array_new_from_data(hint->type, 1, &(size_t){ size / element->size_bytes }, bytes, error);
}

static GBytes *read_bytes(const char *path, GError **error)
{
    struct stat status;
    fpv_ledger_add_input(path, NULL);
    if (stat(path, &status) != 0)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "%s", g_strerror(errno));
    char *piped;
    gsize length;
    if (S_ISFIFO(status.st_mode) && g_file_get_contents(path, &piped, &length, NULL))
        return g_bytes_new_take(piped, length);
    g_autoptr(GMappedFile) file = S_ISREG(status.st_mode) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (file)
        return g_mapped_file_get_bytes(file);
    return fpv_fail_null(error, FPV_ERROR_INPUT, "%s",
                         S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode)
                             ? g_strerror(errno)
                             : "it is neither a file nor a pipe");
}

/* Under any name, what is not text and has just the size of the given type and shape is raw binary. */
static bool fits_as_raw(const char *bytes, size_t size, const FpvArrayHint *hint)
{
    size_t count;
    return hint->has_type && hint->rank > 0 && fpv_shape_count(&count, hint->rank, hint->shape, NULL) &&
           size == count * fpv_types[hint->type].size_bytes && !fpv_is_utf16(bytes, size) &&
           !g_utf8_validate_len(bytes, size, NULL);
}

typedef enum { FORMAT_NPY, FORMAT_RAW, FORMAT_TEXT } StoredFormat;

/* A file's contents, which a pipe gives only once. */
static GBytes *open_stored(StoredFormat *format, const char *path, const FpvArrayHint *hint, GError **error)
{
    g_autoptr(GBytes) contents = read_bytes(path, error);
    if (!contents)
        return NULL;
    gsize size;
    const char *bytes = g_bytes_get_data(contents, &size);
    if (size == 0)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "it is empty");
    const bool is_npy = fpv_is_npy(bytes, size);
    if (is_npy || fpv_array_path_is_numpy(path))
        *format = FORMAT_NPY;
    else if (has_extension(path, ".bin") || has_extension(path, ".raw") || fits_as_raw(bytes, size, hint))
        *format = FORMAT_RAW;
    else
        *format = FORMAT_TEXT;
    return has_extension(path, ".npz") && (!is_npy || *hint->member)
               ? fpv_npz_member(contents, hint->member, error)
               : g_steal_pointer(&contents);
}

static bool reshape(FpvArray *array, const FpvArrayHint *hint, GError **error)
{
    size_t count;
    if (!fpv_shape_count(&count, hint->rank, hint->shape, error))
        return false;
    if (count != array->count) {
        g_autofree char *shape = fpv_shape_text(hint->rank, hint->shape);
        return fpv_fail(error, FPV_ERROR_INPUT, "it holds %zu elements, and the shape %s needs %zu",
                        array->count, shape, count);
    }
    array->rank = hint->rank;
    memcpy(array->shape, hint->shape, sizeof array->shape);
    return true;
}

/* In the hint's shape. A .npy file has its own type. */
static FpvArray *decode(GBytes *stored, StoredFormat format, const FpvArrayHint *hint, size_t *rounded_line,
                        GError **error)
{
    gsize size;
    const char *bytes = g_bytes_get_data(stored, &size);
    g_autoptr(FpvArray) array = format == FORMAT_NPY ? fpv_npy_read(bytes, size, hint, error)
                                : format == FORMAT_RAW
                                    ? read_raw(bytes, size, hint, error)
                                    : fpv_text_read(bytes, size, hint, rounded_line, error);
    return array && (hint->rank == 0 || reshape(array, hint, error)) ? g_steal_pointer(&array) : NULL;
}

bool fpv_file_holds_bits(FpvType stored, FpvType wanted)
{
    return !fpv_types[stored].is_float && fpv_is_narrow_float(wanted) &&
           fpv_types[stored].size_bytes == fpv_types[wanted].size_bytes;
}

/* Small whole numbers, taken as bits, are subnormals or NaNs. */
static bool may_be_small_numbers(const FpvArray *floats)
{
    bool all_zero = true;
    for (size_t i = 0; i < floats->count; i++) {
        const double magnitude = fabs(fpv_array_get(floats, i));
        if (magnitude >= ldexp(1, fpv_types[floats->type].min_exponent))
            return false;
        all_zero &= magnitude == 0 || isnan(magnitude);
    }
    return !all_zero;
}

FpvArray *fpv_array_take_as(const FpvArray *stored, FpvType type, GError **error)
{
    if (!fpv_file_holds_bits(stored->type, type))
        return fpv_array_convert(stored, type, error);
    g_autoptr(FpvArray) floats =
        fpv_array_new_from_data(type, stored->rank, stored->shape, stored->data, error);
    if (!floats || !may_be_small_numbers(floats))
        return g_steal_pointer(&floats);
    return fpv_fail_null(error, FPV_ERROR_INPUT,
                         "its %s could be numbers, or the bits of %s subnormals; save them as float32",
                         fpv_types[stored->type].name, fpv_types[type].name);
}

static bool have_same_values(const FpvArray *a, const FpvArray *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (islessgreater(fpv_array_get(a, i), fpv_array_get(b, i)))
            return false;
    return true;
}

/* Only an array that is to be judged has a `warning`. */
static FpvArray *load(char **warning, const char *path, const FpvArrayHint *hint, GError **error)
{
    StoredFormat format = FORMAT_TEXT;
    g_autoptr(GBytes) stored = open_stored(&format, path, hint, error);
    size_t rounded_line = 0;
    g_autoptr(FpvArray) own =
        stored ? decode(stored, format, hint, warning ? &rounded_line : NULL, error) : NULL;
    if (!own)
        return NULL;
    const bool changes = hint->has_type && !hint->is_default && hint->type != own->type;
    g_autoptr(FpvArray) array = changes ? fpv_array_take_as(own, hint->type, error) : fpv_array_ref(own);
    if (!array || !warning)
        return g_steal_pointer(&array);
    const char *type = fpv_types[array->type].name;
    if (rounded_line) {
        FpvArrayHint untyped = *hint;
        untyped.has_type = false;
        *warning =
            g_strdup_printf("Line %zu of %s has a number that is no value of %s, so the file is measured "
                            "in ULPs of f64.",
                            rounded_line, path, type);
        return decode(stored, format, &untyped, NULL, error);
    }
    if (format == FORMAT_TEXT && !hint->has_type)
        *warning = g_strdup_printf("%s is measured in ULPs of f64. If it was computed in another type, name "
                                   "that, as in %s:f32.",
                                   path, path);
    if (own == array || fpv_file_holds_bits(own->type, array->type) || have_same_values(own, array))
        return g_steal_pointer(&array);
    *warning = g_strdup_printf("%s holds values that %s does not, so it is measured in ULPs of its own %s.",
                               path, type, fpv_types[own->type].name);
    return g_steal_pointer(&own);
}

FpvArray *fpv_array_load_result(char **warning, const char *path, const FpvArrayHint *hint, GError **error)
{
    FpvArray *array = load(warning, path, hint, error);
    if (!array)
        g_prefix_error(error, "%s: ", path);
    return array;
}

FpvArray *fpv_array_load(const char *path, const FpvArrayHint *hint, GError **error)
{
    return fpv_array_load_result(NULL, path, hint ? hint : &(FpvArrayHint){ .has_type = false }, error);
}

bool fpv_array_save(const FpvArray *array, const char *path, GError **error)
{
    g_autoptr(GString) contents = fpv_npy_write(array);
    return fpv_file_replace(path, contents->str, (gssize)contents->len, error);
}
