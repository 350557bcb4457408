/* The scalar types of arrays, arguments and instructions, and the rounding modes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
#define FLOAT(id, ...) id,
#define INTEGER(...)
#include "num/types.def"
    /* A float with all bits but the sign inverted, as kernels make negative floats to order them as integers.
     * No array or instruction has these, and their rows give only a size. */
    FPV_INVERTED_F32,
    FPV_INVERTED_F64,
    FPV_BLENDED, /* likewise: the exclusive or of two floats, no byte of which is the one with a sign */
#define FLOAT(...)
#define INTEGER(id, ...) id,
#include "num/types.def"
    FPV_TYPE_COUNT
} FpvType;

typedef enum {
    FPV_ROUND_NEAREST, /* ties to even */
    FPV_ROUND_ZERO,
    FPV_ROUND_DOWN,
    FPV_ROUND_UP,
    FPV_ROUND_NEAREST_AWAY, /* ties away from zero */
} FpvRounding;

/* What a float format has besides finite numbers. */
typedef enum {
    FPV_SPECIALS_IEEE, /* infinities and NaNs, which take the highest exponent */
    FPV_SPECIALS_NAN,  /* no infinity, and a magnitude of all ones is NaN */
    FPV_SPECIALS_NONE,
} FpvSpecials;

typedef struct {
    const char *name; /* as users write it: "f32", "i8" */
    size_t size_bytes;
    bool is_float, is_signed;
    int precision;                  /* floats: significant bits, the hidden one included */
    int min_exponent, max_exponent; /* floats: floor(log2) of the smallest normal and the largest value */
    int padding_bits;               /* floats: low bits that are no part of the number */
    FpvSpecials specials;
    uint64_t sign_bit;
    /* Floats: positive, as bits. NaN stands in for an infinity that the format lacks, and the largest number
     * for a NaN. Otherwise the NaN is quiet, with no payload. */
    uint64_t largest, infinity, nan;
    const char *descr;          /* NumPy's, less the byte order; NULL if it has no such type */
    const char *other_names[3]; /* that users may write, as C++, NumPy and PyTorch do */
    const char *cuda_names[5];  /* of the C++ types that hold it: CUDA's own first, and NULL last */
    const char *builtin_name;   /* the compiler's own for it in debug information, or NULL */
    const char *cuda_header;    /* NULL if the language has the type */
} FpvTypeInfo;

extern const FpvTypeInfo fpv_types[FPV_TYPE_COUNT];

/* Looks the type of an array up by name, in any letter case. */
bool fpv_type_parse(FpvType *type, const char *name);

static inline unsigned fpv_type_bits(FpvType type)
{
    return 8 * (unsigned)fpv_types[type].size_bytes;
}

/* Floats that kernels pack into wider words, and files pass off as integers. */
static inline bool fpv_is_narrow_float(FpvType type)
{
    return fpv_types[type].is_float && fpv_types[type].size_bytes < 4;
}

static inline bool fpv_is_byte_float(FpvType type)
{
    return fpv_types[type].is_float && fpv_types[type].size_bytes == 1;
}

/* Whether a type leaves the high bits of its byte unused. */
static inline bool fpv_is_sub_byte(FpvType type)
{
    return fpv_types[type].sign_bit & 0x7f;
}

enum {
    FPV_LIST_INTEGERS = 1,    /* beside the floats */
    FPV_LIST_CUDA_ONLY = 2,   /* those that a variable can have */
    FPV_LIST_NATIVE_FIRST = 4 /* float and double are the likeliest */
};

typedef struct {
    unsigned count;
    FpvType at[FPV_TYPE_COUNT];
} FpvTypeList;

FpvTypeList fpv_type_list(unsigned flags);
/* The same for a message. The string is never freed. */
const char *fpv_type_names(unsigned flags, const char *separator, const char *last_separator);
