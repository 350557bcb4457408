/* NumPy's .npy: a magic string, a version, the length of a header that is a Python dict, then the data. */
#include "array/reader.h"
#include "num/float.h"

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "arrays hold a GPU's bytes, which are little-endian");

#define MAGIC "\x93NUMPY"
#define MAGIC_BYTES (sizeof MAGIC - 1)
#define MAX_HEADER_BYTES 65535
/* A format that NumPy lacks is written as float32, and named after this: to NumPy, a comment on the dict. */
#define WIDENED_MARK "} # "

typedef struct {
    FpvType type, widened_from; /* the second is f32 unless the file says otherwise */
    bool big_endian, fortran_order;
    bool is_complex; /* an item is two elements */
    unsigned rank;
    size_t shape[FPV_MAX_RANK + 1];
} Header;

bool fpv_is_npy(const char *bytes, size_t size)
{
    return size >= MAGIC_BYTES && memcmp(bytes, MAGIC, MAGIC_BYTES) == 0;
}

/* The first group of `value_pattern`, where it follows 'key': in the dict. */
static char *find_entry(const char *dict, const char *key, const char *value_pattern, GError **error)
{
    g_autofree char *pattern = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s\\s*[,}]", key, value_pattern);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(regex, dict, 0, &match))
        return g_match_info_fetch(match, 1);
    return fpv_fail_null(error, FPV_ERROR_INPUT, "its header has no '%s' of a plain array of numbers", key);
}

static bool parse_dtype(Header *header, const char *dtype, const FpvArrayHint *hint, GError **error)
{
    header->big_endian = dtype[0] == '>';
    const char *code = dtype + (strchr("<>|=", dtype[0]) != NULL);
    header->is_complex = code[0] == 'c';
    code = g_str_equal(code, "b1")    ? "u1"
           : g_str_equal(code, "c8")  ? "f4"
           : g_str_equal(code, "c16") ? "f8"
                                      : code;
    if (g_str_equal(code, "f1")) { /* as ml_dtypes saves this one format */
        header->type = FPV_E5M2;
        return true;
    }
    const FpvTypeInfo *untyped = NULL;
    const FpvTypeList types = fpv_type_list(FPV_LIST_INTEGERS | FPV_LIST_CUDA_ONLY);
    for (unsigned i = 0; i < types.count; i++) {
        const FpvTypeInfo *row = &fpv_types[header->type = types.at[i]];
        if (g_strcmp0(code, row->descr) == 0)
            return true;
        const char bytes_code[] = { 'V', (char)('0' + row->size_bytes), '\0' };
        if (row->descr || !g_str_equal(code, bytes_code))
            continue;
        if (hint->has_type && hint->type == header->type)
            return true;
        untyped = untyped ? untyped : row;
    }
    if (untyped)
        return fpv_fail(error, FPV_ERROR_INPUT, "its items are %zu untyped bytes; if they are %s, add :%s",
                        untyped->size_bytes,
                        untyped->other_names[0] ? untyped->other_names[0] : untyped->name, untyped->name);
    return fpv_fail(error, FPV_ERROR_INPUT,
                    "its dtype '%s' is not one that a GPU has; save floats of 16, 32 or 64 bits, or integers",
                    dtype);
}

static bool parse_shape(Header *header, const char *tuple, GError **error)
{
    const char *at = tuple + strspn(tuple, " ");
    while (*at && header->rank <= FPV_MAX_RANK) {
        char *end;
        header->shape[header->rank++] = g_ascii_strtoull(at, &end, 10);
        const char *next = end + strspn(end, "L "); /* Python 2 wrote 3L */
        if (end == at || (*next != ',' && *next != '\0'))
            return fpv_fail(error, FPV_ERROR_INPUT, "its shape (%.60s) is malformed", tuple);
        at = *next ? next + 1 + strspn(next + 1, " ") : next;
    }
    return true;
}

static bool parse_dict(Header *header, const char *dict, const FpvArrayHint *hint, GError **error)
{
    g_autofree char *dtype = find_entry(dict, "descr", "['\"]([!-&(-~]{1,20})['\"]", error);
    g_autofree char *order = dtype ? find_entry(dict, "fortran_order", "(True|False)", error) : NULL;
    g_autofree char *shape = order ? find_entry(dict, "shape", "\\(([0-9L, ]*)\\)", error) : NULL;
    const char *mark = strstr(dict, WIDENED_MARK);
    g_autofree char *name = g_strdup(mark ? mark + strlen(WIDENED_MARK) : "");
    if (!fpv_type_parse(&header->widened_from, g_strchomp(name)) || fpv_types[header->widened_from].descr)
        header->widened_from = FPV_F32;
    header->fortran_order = order && order[0] == 'T';
    return shape && parse_dtype(header, dtype, hint, error) && parse_shape(header, shape, error);
}

/* Returns the offset of the data, or 0. */
static size_t read_header(Header *header, const char *bytes, size_t size, const FpvArrayHint *hint,
                          GError **error)
{
    if (size >= 2 && memcmp(bytes, "PK", 2) == 0)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "it is a zip archive; call it FILE.npz, and write FILE.npz:NAME");
    if (!fpv_is_npy(bytes, size))
        return fpv_fail(error, FPV_ERROR_INPUT, "it does not start as a .npy file does");
    if (size < MAGIC_BYTES + 6)
        return fpv_fail(error, FPV_ERROR_INPUT, "it is cut short within its header");
    unsigned major = (uint8_t)bytes[MAGIC_BYTES], minor = (uint8_t)bytes[MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor != 0)
        return fpv_fail(error, FPV_ERROR_INPUT, "its .npy version is %u.%u, not 1.0, 2.0 or 3.0", major,
                        minor);
    uint32_t length = 0;
    size_t length_bytes = major == 1 ? 2 : 4, start = MAGIC_BYTES + 2 + length_bytes;
    memcpy(&length, bytes + MAGIC_BYTES + 2, length_bytes);
    if (length > size - start)
        return fpv_fail(error, FPV_ERROR_INPUT, "it is cut short within its header");
    g_autofree char *dict = g_strndup(bytes + start, MIN(length, MAX_HEADER_BYTES));
    return parse_dict(header, dict, hint, error) ? start + length : 0;
}

static void copy_from_fortran_order(FpvArray *array, const Header *header, const char *data)
{
    size_t item_bytes = fpv_types[array->type].size_bytes << header->is_complex;
    size_t strides[FPV_MAX_RANK], position[FPV_MAX_RANK] = { 0 }, source = 0;
    for (unsigned axis = 0; axis < header->rank; axis++)
        strides[axis] = axis == 0 ? item_bytes : strides[axis - 1] * header->shape[axis - 1];
    for (size_t done = 0; done < fpv_array_size_bytes(array); done += item_bytes) {
        memcpy((char *)array->data + done, data + source, item_bytes);
        for (unsigned axis = header->rank; axis-- > 0;) {
            source += strides[axis];
            if (++position[axis] < header->shape[axis])
                break;
            source -= strides[axis] * position[axis];
            position[axis] = 0;
        }
    }
}

static void swap_bytes(FpvArray *array)
{
    size_t spare_bits = 64 - 8 * fpv_types[array->type].size_bytes;
    for (size_t i = 0; i < array->count; i++)
        fpv_array_set_bits(array, i, __builtin_bswap64(fpv_array_bits(array, i)) >> spare_bits);
}

/* A NaN keeps its sign, and the high bits of its payload. */
static uint64_t convert_bits(FpvType to, FpvType from, uint64_t bits)
{
    if (fpv_float_classify(from, bits) != FPV_CLASS_NAN)
        return fpv_float_convert(to, from, bits, FPV_ROUND_NEAREST, NULL);
    const uint64_t sign = fpv_float_sign_bit(to), binade = UINT64_C(1) << (fpv_types[to].precision - 1);
    const uint64_t payload = bits << (65 - fpv_types[from].precision) >> (65 - fpv_types[to].precision);
    return (bits & fpv_float_sign_bit(from) ? sign : 0) | (sign - binade) | payload;
}

/* Values that were changed since they were widened keep their own type. */
static FpvArray *narrow_again(FpvArray *array, FpvType type, GError **error)
{
    g_autoptr(FpvArray) narrow = fpv_array_new_like(type, array, error);
    for (size_t i = 0; narrow && i < array->count; i++) {
        const uint64_t word = fpv_array_bits(array, i), bits = convert_bits(type, FPV_F32, word);
        if (convert_bits(FPV_F32, type, bits) != word)
            return fpv_array_ref(array);
        fpv_array_set_bits(narrow, i, bits);
    }
    return g_steal_pointer(&narrow);
}

FpvArray *fpv_npy_read(const char *bytes, size_t size, const FpvArrayHint *hint, GError **error)
{
    Header header = { .rank = 0 };
    size_t offset = read_header(&header, bytes, size, hint, error), count;
    if (header.is_complex && header.rank < FPV_MAX_RANK)
        header.shape[header.rank] = 2;
    unsigned rank = header.rank + header.is_complex;
    if (offset == 0 || !fpv_shape_count(&count, rank, header.shape, error))
        return NULL;
    size_t data_bytes = count * fpv_types[header.type].size_bytes;
    if (size - offset != data_bytes)
        return fpv_fail_null(error, FPV_ERROR_INPUT,
                             "it %s: its header promises %zu bytes of data, and it has %zu",
                             size - offset < data_bytes ? "is cut short" : "holds more than one array",
                             data_bytes, size - offset);
    g_autoptr(FpvArray) array = fpv_array_new(header.type, rank, header.shape, error);
    if (!array)
        return NULL;
    if (header.fortran_order)
        copy_from_fortran_order(array, &header, bytes + offset);
    else
        memcpy(array->data, bytes + offset, data_bytes);
    if (header.big_endian)
        swap_bytes(array);
    return header.widened_from != FPV_F32 && array->type == FPV_F32
               ? narrow_again(array, header.widened_from, error)
               : g_steal_pointer(&array);
}

GString *fpv_npy_write(const FpvArray *array)
{
    const bool is_widened = !fpv_types[array->type].descr;
    const FpvTypeInfo *written = &fpv_types[is_widened ? FPV_F32 : array->type];
    const size_t start = MAGIC_BYTES + 4;
    GString *file = g_string_new_len(MAGIC "\1\0\0\0", start);
    g_string_append_printf(file, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                           written->size_bytes == 1 ? '|' : '<', written->descr);
    for (unsigned axis = 0; axis < array->rank; axis++)
        g_string_append_printf(file, "%s%zu", axis ? ", " : "", array->shape[axis]);
    g_string_append(file, array->rank == 1 ? ",), " : "), ");
    g_string_append_printf(file, is_widened ? WIDENED_MARK "%s" : "}", fpv_types[array->type].name);
    while ((file->len + 1) % 64 != 0)
        g_string_append_c(file, ' ');
    g_string_append_c(file, '\n');
    uint16_t length = (uint16_t)(file->len - start);
    memcpy(file->str + start - sizeof length, &length, sizeof length);
    if (!is_widened)
        return g_string_append_len(file, array->data, (gssize)fpv_array_size_bytes(array));
    for (size_t i = 0; i < array->count; i++) {
        const uint32_t word = (uint32_t)convert_bits(FPV_F32, array->type, fpv_array_bits(array, i));
        g_string_append_len(file, (const char *)&word, sizeof word);
    }
    return file;
}
