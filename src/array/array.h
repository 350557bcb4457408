/* A typed, shaped, reference-counted array in row-major order. Once shared, it is not written. */
#pragma once

#include "base/error.h"
#include "num/float.h"

#define FPV_MAX_RANK 8
#define FPV_MAX_ELEMENTS ((size_t)1 << 31)

typedef struct {
    FpvType type;
    unsigned rank; /* 0 for a scalar */
    size_t shape[FPV_MAX_RANK];
    size_t count;
    void *data;       /* 64-byte aligned, never NULL, and padded to a multiple of 64 bytes */
    void *allocation; /* private */
} FpvArray;

/* All zeros. A large array takes no memory until it is written. Fails beyond FPV_MAX_RANK,
 * FPV_MAX_ELEMENTS or the machine's memory. */
FpvArray *fpv_array_new(FpvType type, unsigned rank, const size_t *shape, GError **error);
/* Zeros in the shape of `model`. */
FpvArray *fpv_array_new_like(FpvType type, const FpvArray *model, GError **error);
FpvArray *fpv_array_new_from_data(FpvType type, unsigned rank, const size_t *shape, const void *data,
                                  GError **error);
FpvArray *fpv_array_copy(const FpvArray *array, GError **error);
FpvArray *fpv_array_ref(FpvArray *array);
void fpv_array_unref(FpvArray *array); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvArray, fpv_array_unref)

/* Fails, naming `what`, if `size_bytes` is more than the machine's memory. */
bool fpv_memory_check(size_t size_bytes, const char *what, GError **error);

/* calloc that asks for huge pages where a block is large, since page faults cost more than most passes over
 * it. Pages take memory only once written. Returns NULL on failure; release with g_free. */
void *fpv_memory_zeros(size_t size_bytes);

static inline size_t fpv_array_size_bytes(const FpvArray *array)
{
    return array->count * fpv_types[array->type].size_bytes;
}

/* An element's bits, zero-extended. */
static inline uint64_t fpv_array_bits(const FpvArray *array, size_t index)
{
    switch (fpv_types[array->type].size_bytes) {
    case 1: return ((const uint8_t *)array->data)[index];
    case 2: return ((const uint16_t *)array->data)[index];
    case 4: return ((const uint32_t *)array->data)[index];
    default: return ((const uint64_t *)array->data)[index];
    }
}

static inline void fpv_array_set_bits(FpvArray *array, size_t index, uint64_t bits)
{
    switch (fpv_types[array->type].size_bytes) {
    case 1: ((uint8_t *)array->data)[index] = (uint8_t)bits; break;
    case 2: ((uint16_t *)array->data)[index] = (uint16_t)bits; break;
    case 4: ((uint32_t *)array->data)[index] = (uint32_t)bits; break;
    default: ((uint64_t *)array->data)[index] = bits;
    }
}

/* An element's value: exact, but for integers beyond 2^53. */
double fpv_array_get(const FpvArray *array, size_t index);
/* `count` values from `first` on, much faster than one at a time. */
void fpv_array_get_range(double *values, const FpvArray *array, size_t first, size_t count);
/* Rounds to nearest; integers saturate. */
void fpv_array_set(FpvArray *array, size_t index, double value);
/* Fails if an element that was set to `given` has become a NaN, for want of an infinity. */
bool fpv_array_check_range(const FpvArray *array, size_t index, double given, GError **error);

/* A new array, rounded once to nearest. An integer type must hold every value exactly. */
FpvArray *fpv_array_convert(const FpvArray *array, FpvType type, GError **error);

/* SHA-256 of the type, shape and contents, in hexadecimal, the same for any `threads` (0 for all cores). The
 * caller frees it. */
char *fpv_array_hash(const FpvArray *array, unsigned threads);

/* Fails beyond FPV_MAX_RANK or FPV_MAX_ELEMENTS. */
bool fpv_shape_count(size_t *count, unsigned rank, const size_t *shape, GError **error);
/* Reads "64x64" or "4096". `shape` has room for FPV_MAX_RANK. */
bool fpv_shape_parse(unsigned *rank, size_t *shape, const char *text, GError **error);
/* "64x64", or "1" for a scalar. The caller frees it. */
char *fpv_shape_text(unsigned rank, const size_t *shape);
