#include "base/file.h"
#include "array/reader.h"
#include "base/ledger.h"

#include <errno.h>
#include <sys/stat.h>

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, extension) == 0;
}

bool fpv_array_path_is_npy(const char *path)
{
    return has_extension(path, ".npy");
}

/* From the right, because a path may hold a colon. */
char *fpv_array_parse_name(FpvArrayHint *hint, const char *text, const char *base_directory, GError **error)
{
    g_autofree char *file = g_strdup(text);
    char *colon = strrchr(file, ':');
    if (colon && g_ascii_isdigit(colon[1]) && colon[1 + strspn(colon + 1, G_CSET_DIGITS "xX")] == '\0') {
        if (!fpv_shape_parse(&hint->rank, hint->shape, colon + 1, error))
            return NULL;
        *colon = '\0';
        colon = strrchr(file, ':');
    }
    if (colon && fpv_type_parse(&hint->type, colon + 1)) {
        hint->has_type = true;
        *colon = '\0';
    }
    /* A shell leaves the ~ of in:~/a.npy alone. */
    if (g_str_has_prefix(file, "~/"))
        return g_build_filename(g_get_home_dir(), file + 1, NULL);
    return base_directory && !g_path_is_absolute(file) ? g_build_filename(base_directory, file, NULL)
                                                       : g_steal_pointer(&file);
}

static FpvArray *read_raw(const char *bytes, size_t size, const FpvArrayHint *hint, GError **error)
{
    if (!hint->has_type) {
        fpv_fail(error, FPV_ERROR_INPUT, "raw binary needs a type, as in FILE:f32 or FILE:f32:64x64");
        return NULL;
    }
    const FpvTypeInfo *element = &fpv_types[hint->type];
    if (size % element->size_bytes != 0) {
        fpv_fail(error, FPV_ERROR_INPUT, "its %zu bytes are not a whole number of %s", size, element->name);
        return NULL;
    }
    return fpv_array_new_from_data(hint->type, 1, &(size_t){ size / element->size_bytes }, bytes, error);
}

static GBytes *read_bytes(const char *path, GError **error)
{
    struct stat status;
    fpv_ledger_add_input(path, NULL);
    if (stat(path, &status) != 0) {
        fpv_fail(error, FPV_ERROR_INPUT, "%s", g_strerror(errno));
        return NULL;
    }
    char *piped;
    gsize length;
    if (S_ISFIFO(status.st_mode) && g_file_get_contents(path, &piped, &length, NULL))
        return g_bytes_new_take(piped, length);
    g_autoptr(GMappedFile) file = S_ISREG(status.st_mode) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (file)
        return g_mapped_file_get_bytes(file);
    fpv_fail(error, FPV_ERROR_INPUT, "%s",
             S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode) ? g_strerror(errno)
                                                                 : "it is neither a file nor a pipe");
    return NULL;
}

/* Under any name, what is not text and has just the size of the given type and shape is raw binary. */
static bool fits_as_raw(const char *bytes, size_t size, const FpvArrayHint *hint)
{
    size_t count;
    return hint->has_type && hint->rank > 0 && fpv_shape_count(&count, hint->rank, hint->shape, NULL) &&
           size == count * fpv_types[hint->type].size_bytes && !fpv_is_utf16(bytes, size) &&
           !g_utf8_validate_len(bytes, size, NULL);
}

static FpvArray *read_file(const char *path, const FpvArrayHint *hint, GError **error)
{
    g_autoptr(GBytes) contents = read_bytes(path, error);
    if (!contents)
        return NULL;
    gsize size;
    const char *bytes = g_bytes_get_data(contents, &size);
    if (size == 0) {
        fpv_fail(error, FPV_ERROR_INPUT, "it is empty");
        return NULL;
    }
    if (fpv_is_npy(bytes, size) || fpv_array_path_is_npy(path) || has_extension(path, ".npz"))
        return fpv_npy_read(bytes, size, hint, error);
    if (has_extension(path, ".bin") || has_extension(path, ".raw") || fits_as_raw(bytes, size, hint))
        return read_raw(bytes, size, hint, error);
    return fpv_text_read(bytes, size, hint, error);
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

static FpvArray *load(const char *path, const FpvArrayHint *hint, GError **error)
{
    g_autoptr(FpvArray) array = read_file(path, hint, error);
    if (!array || (hint->rank > 0 && !reshape(array, hint, error)))
        return NULL;
    if (hint->has_type && hint->type != array->type)
        return fpv_array_convert(array, hint->type, error);
    return g_steal_pointer(&array);
}

FpvArray *fpv_array_load(const char *path, const FpvArrayHint *hint, GError **error)
{
    FpvArray *array = load(path, hint ? hint : &(FpvArrayHint){ .has_type = false }, error);
    if (!array)
        g_prefix_error(error, "%s: ", path);
    return array;
}

bool fpv_array_save(const FpvArray *array, const char *path, GError **error)
{
    if (array->type == FPV_BF16 || array->type == FPV_TF32) {
        g_autoptr(FpvArray) widened = fpv_array_new_like(FPV_F32, array, error);
        int shift = array->type == FPV_BF16 ? 16 : 0; /* as bits, so that NaNs keep their payloads */
        for (size_t i = 0; widened && i < array->count; i++)
            fpv_array_set_bits(widened, i, fpv_array_bits(array, i) << shift);
        return widened && fpv_array_save(widened, path, error);
    }
    g_autoptr(GString) contents = fpv_npy_write(array);
    return fpv_file_replace(path, contents->str, (gssize)contents->len, error);
}
