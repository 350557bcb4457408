#include "array/array.h"

#include "base/memory_cap.h"
#include "base/threads.h"
#include "num/integer.h"

#include <math.h>
#include <sys/mman.h>

#define ALIGNMENT ((size_t)64)
#define HUGE_PAGE_BYTES ((size_t)2 << 20)

bool fpv_memory_check(size_t size_bytes, const char *what, GError **error)
{
    const FpvMemoryCap cap = fpv_memory_cap();
    if (size_bytes <= cap.size_bytes)
        return true;
    return fpv_fail(error, FPV_ERROR_INPUT, "%s would take %.2f GiB of memory, and %s %.2f GiB", what,
                    (double)size_bytes * 0x1p-30, cap.source, (double)cap.size_bytes * 0x1p-30);
}

void *fpv_memory_zeros(size_t size_bytes)
{
    char *block = g_try_malloc0(MAX(size_bytes, 1));
    if (block && size_bytes >= 2 * HUGE_PAGE_BYTES) {
        size_t lead = -(uintptr_t)block % HUGE_PAGE_BYTES;
        madvise(block + lead, (size_bytes - lead) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    }
    return block;
}

bool fpv_shape_count(size_t *count, unsigned rank, const size_t *shape, GError **error)
{
    if (rank > FPV_MAX_RANK)
        return fpv_fail(error, FPV_ERROR_INPUT, "an array may have at most %d dimensions", FPV_MAX_RANK);
    *count = 1;
    for (unsigned axis = 0; axis < rank; axis++) {
        if (shape[axis] > FPV_MAX_ELEMENTS || (*count *= shape[axis]) > FPV_MAX_ELEMENTS) {
            g_autofree char *text = fpv_shape_text(rank, shape);
            return fpv_fail(error, FPV_ERROR_INPUT, "an array of %s is past the limit of 2^31 elements",
                            text);
        }
    }
    return true;
}

FpvArray *fpv_array_new(FpvType type, unsigned rank, const size_t *shape, GError **error)
{
    size_t count = 0;
    if (!fpv_shape_count(&count, rank, shape, error))
        return NULL;
    size_t size_bytes = count * fpv_types[type].size_bytes;
    char what[64];
    g_snprintf(what, sizeof what, "an array of %zu %s", count, fpv_types[type].name);
    if (!fpv_memory_check(size_bytes, what, error))
        return NULL;
    char *allocation = fpv_memory_zeros(size_bytes + 2 * ALIGNMENT);
    if (!allocation)
        return fpv_fail_null(error, FPV_ERROR_INPUT, "there is not enough memory for %s", what);
    FpvArray *array = g_atomic_rc_box_new0(FpvArray);
    *array = (FpvArray){ .type = type, .rank = rank, .count = count, .allocation = allocation };
    array->data = allocation + -(uintptr_t)allocation % ALIGNMENT;
    for (unsigned axis = 0; axis < rank; axis++)
        array->shape[axis] = shape[axis];
    return array;
}

FpvArray *fpv_array_new_like(FpvType type, const FpvArray *model, GError **error)
{
    return fpv_array_new(type, model->rank, model->shape, error);
}

FpvArray *fpv_array_new_from_data(FpvType type, unsigned rank, const size_t *shape, const void *data,
                                  GError **error)
{
    FpvArray *array = fpv_array_new(type, rank, shape, error);
    if (array && array->count > 0)
        memcpy(array->data, data, fpv_array_size_bytes(array));
    return array;
}

FpvArray *fpv_array_copy(const FpvArray *array, GError **error)
{
    return fpv_array_new_from_data(array->type, array->rank, array->shape, array->data, error);
}

FpvArray *fpv_array_ref(FpvArray *array)
{
    return g_atomic_rc_box_acquire(array);
}

static void free_data(void *array)
{
    g_free(((FpvArray *)array)->allocation);
}

void fpv_array_unref(FpvArray *array)
{
    if (array)
        g_atomic_rc_box_release_full(array, free_data);
}

double fpv_array_get(const FpvArray *array, size_t index)
{
    if (array->type == FPV_F32)
        return ((const float *)array->data)[index];
    uint64_t bits = fpv_array_bits(array, index);
    if (fpv_types[array->type].is_float)
        return fpv_float_to_double(array->type, bits);
    return fpv_types[array->type].is_signed ? (double)(int64_t)fpv_integer_extend(array->type, bits)
                                            : (double)bits;
}

void fpv_array_get_range(double *values, const FpvArray *array, size_t first, size_t count)
{
    if (array->type == FPV_F64) {
        memcpy(values, (const double *)array->data + first, count * sizeof *values);
    } else if (array->type == FPV_F32) {
        const float *source = (const float *)array->data + first;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            values[i] = source[i];
    } else {
        for (size_t i = 0; i < count; i++)
            values[i] = fpv_array_get(array, first + i);
    }
}

void fpv_array_set(FpvArray *array, size_t index, double value)
{
    FpvType type = array->type;
    if (type == FPV_F32)
        ((float *)array->data)[index] = (float)value;
    else if (type == FPV_F64)
        ((double *)array->data)[index] = value;
    else if (fpv_types[type].is_float)
        fpv_array_set_bits(array, index, fpv_float_from_double(type, value, FPV_ROUND_NEAREST));
    else
        fpv_array_set_bits(array, index,
                           fpv_float_to_int(type, FPV_F64, fpv_double_bits(value), FPV_ROUND_NEAREST));
}

/* With no infinity, what is too large would turn into a NaN, and a NaN among the inputs excuses every result
 * that it reaches. */
bool fpv_array_check_range(const FpvArray *array, size_t index, double given, GError **error)
{
    const FpvTypeInfo *format = &fpv_types[array->type];
    return format->specials != FPV_SPECIALS_NAN || isnan(given) || !isnan(fpv_array_get(array, index)) ||
           fpv_fail(error, FPV_ERROR_INPUT, "element %zu is %g, and %s ends at %g and has no infinity", index,
                    given, format->name, fpv_float_to_double(array->type, format->largest));
}

static bool convert_element(FpvArray *result, const FpvArray *array, size_t index, GError **error)
{
    bool from_float = fpv_types[array->type].is_float;
    uint64_t bits = fpv_array_bits(array, index);
    if (fpv_types[result->type].is_float && from_float) {
        fpv_array_set(result, index, fpv_array_get(array, index));
        return fpv_array_check_range(result, index, fpv_array_get(array, index), error);
    }
    if (fpv_types[result->type].is_float) {
        bits = fpv_float_from_int(result->type, array->type, bits, FPV_ROUND_NEAREST, NULL);
    } else {
        long double value =
            from_float ? fpv_array_get(array, index) : (long double)fpv_integer_value(array->type, bits);
        if (!fpv_integer_from_real(&bits, result->type, value))
            return fpv_fail(error, FPV_ERROR_INPUT, "element %zu is %.17Lg, which %s cannot hold", index,
                            value, fpv_types[result->type].name);
    }
    fpv_array_set_bits(result, index, bits);
    return fpv_array_check_range(result, index, fpv_array_get(array, index), error);
}

FpvArray *fpv_array_convert(const FpvArray *array, FpvType type, GError **error)
{
    if (type == array->type)
        return fpv_array_copy(array, error);
    g_autoptr(FpvArray) result = fpv_array_new_like(type, array, error);
    for (size_t i = 0; result && i < array->count; i++) {
        if (!convert_element(result, array, i, error))
            return NULL;
    }
    return g_steal_pointer(&result);
}

/* SHA-256 is serial and slow, so a large array gives the hashes of its pieces in place of its bytes. */
static void hash_contents(GChecksum *checksum, const guchar *bytes, size_t size_bytes, unsigned threads)
{
    enum { LARGE_BYTES = 4 << 20, PIECE_BYTES = 256 << 10 };
    if (size_bytes <= LARGE_BYTES) {
        g_checksum_update(checksum, bytes, (gssize)size_bytes);
        return;
    }
#pragma omp parallel for ordered schedule(dynamic) num_threads(fpv_thread_count(threads))
    for (size_t first = 0; first < size_bytes; first += PIECE_BYTES) {
        g_autofree char *piece = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes + first,
                                                             MIN(PIECE_BYTES, size_bytes - first));
#pragma omp ordered
        g_checksum_update(checksum, (const guchar *)piece, -1);
    }
}

char *fpv_array_hash(const FpvArray *array, unsigned threads)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *shape = fpv_shape_text(array->rank, array->shape);
    g_autofree char *header = g_strdup_printf("%s:%s\n", fpv_types[array->type].name, shape);
    g_checksum_update(checksum, (const guchar *)header, -1);
    hash_contents(checksum, array->data, fpv_array_size_bytes(array), threads);
    return g_strdup(g_checksum_get_string(checksum));
}

bool fpv_shape_parse(unsigned *rank, size_t *shape, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "xX", FPV_MAX_RANK + 1);
    *rank = g_strv_length(parts);
    bool valid = *rank > 0;
    for (unsigned axis = 0; valid && axis < MIN(*rank, FPV_MAX_RANK); axis++) {
        guint64 length = 0;
        valid = g_ascii_string_to_unsigned(g_strstrip(parts[axis]), 10, 1, G_MAXSIZE, &length, NULL);
        shape[axis] = length;
    }
    if (!valid)
        return fpv_fail(error, FPV_ERROR_INPUT, "'%.60s' is not a shape such as 4096 or 64x64", text);
    size_t count;
    return fpv_shape_count(&count, *rank, shape, error);
}

char *fpv_shape_text(unsigned rank, const size_t *shape)
{
    GString *text = g_string_new(rank == 0 ? "1" : "");
    for (unsigned axis = 0; axis < rank; axis++)
        g_string_append_printf(text, "%s%zu", axis ? "x" : "", shape[axis]);
    return g_string_free(text, FALSE);
}
