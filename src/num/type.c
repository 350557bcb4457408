#include "num/type.h"

#include <glib.h>

#define BIAS(exponent_bits) ((1 << ((exponent_bits)-1)) - 1)
/* Magnitudes as bits, given that of the sign, of the lowest exponent bit and of the last place. */
#define SPECIAL_BITS(specials, sign, binade, unit)                                                           \
    .sign_bit = (sign),                                                                                      \
    .largest = (sign) - (unit) -                                                                             \
               ((specials) == FPV_SPECIALS_IEEE  ? (binade)                                                  \
                : (specials) == FPV_SPECIALS_NAN ? (unit)                                                    \
                                                 : 0),                                                       \
    .infinity = (sign) - ((specials) == FPV_SPECIALS_IEEE ? (binade) : (unit)),                              \
    .nan = (sign) - ((specials) == FPV_SPECIALS_IEEE ? (binade) / 2 : (unit))

const FpvTypeInfo fpv_types[FPV_TYPE_COUNT] = {
#define FLOAT(id, name, size_bytes, exponent_bits, precision, padding_bits, specials, ...)                   \
    [id] = { name,                                                                                           \
             size_bytes,                                                                                     \
             true,                                                                                           \
             true,                                                                                           \
             precision,                                                                                      \
             1 - BIAS(exponent_bits),                                                                        \
             BIAS(exponent_bits) + ((specials) != FPV_SPECIALS_IEEE),                                        \
             padding_bits,                                                                                   \
             specials,                                                                                       \
             SPECIAL_BITS(specials, UINT64_C(1) << ((exponent_bits) + (precision)-1 + (padding_bits)),       \
                          UINT64_C(1) << ((precision)-1 + (padding_bits)), UINT64_C(1) << (padding_bits)),   \
             __VA_ARGS__ },
#define INTEGER(id, name, size_bytes, is_signed, ...)                                                        \
    [id] = {                                                                                                 \
        name, size_bytes, false, is_signed, .sign_bit = UINT64_C(1) << (8 * (size_bytes)-1), __VA_ARGS__     \
    },
#include "num/types.def"
    [FPV_INVERTED_F32] = { .size_bytes = 4 },
    [FPV_INVERTED_F64] = { .size_bytes = 8 },
    [FPV_BLENDED] = { .size_bytes = 9 }, /* past any word, which so never holds its top byte */
};

static bool is_name_of(const FpvTypeInfo *type, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(type->other_names) && type->other_names[i]; i++) {
        if (g_ascii_strcasecmp(name, type->other_names[i]) == 0)
            return true;
    }
    return type->name && g_ascii_strcasecmp(name, type->name) == 0;
}

bool fpv_type_parse(FpvType *type, const char *name)
{
    for (FpvType candidate = 0; candidate < FPV_TYPE_COUNT; candidate++) {
        if (!fpv_is_sub_byte(candidate) && is_name_of(&fpv_types[candidate], name)) {
            *type = candidate;
            return true;
        }
    }
    return false;
}

FpvTypeList fpv_type_list(unsigned flags)
{
    FpvTypeList list = { 0 };
    for (int pass = 0; pass < 2; pass++) {
        for (FpvType type = 0; type < FPV_TYPE_COUNT; type++) {
            const FpvTypeInfo *row = &fpv_types[type];
            const bool is_late = flags & FPV_LIST_NATIVE_FIRST && (row->cuda_header || !row->cuda_names[0]);
            if (row->name && !fpv_is_sub_byte(type) && is_late == pass &&
                (row->is_float || flags & FPV_LIST_INTEGERS) &&
                (row->cuda_names[0] || !(flags & FPV_LIST_CUDA_ONLY)))
                list.at[list.count++] = type;
        }
    }
    return list;
}

const char *fpv_type_names(unsigned flags, const char *separator, const char *last_separator)
{
    const FpvTypeList list = fpv_type_list(flags);
    g_autoptr(GString) text = g_string_new(fpv_types[list.at[0]].name);
    for (unsigned i = 1; i < list.count; i++)
        g_string_append_printf(text, "%s%s", i + 1 < list.count ? separator : last_separator,
                               fpv_types[list.at[i]].name);
    return g_intern_string(text->str);
}
