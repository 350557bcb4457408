/* Where a GPU has no instruction for a conversion, cuda_fp8.h, cuda_fp6.h and cuda_fp4.h do it in integers.
 * To the exact run those functions are conversions all the same, so that a saturation shows as the error it
 * is. The headers' other converters call these. */
#include "ptx/linker.h"

#include <string.h>

enum { CUDA_ROUND_UP = 2 }; /* the other choices that an argument makes are 1 in their enums */

/* Each argument after the value has two choices: f picks the second format, s asks to saturate, z to round
 * toward zero and not to nearest, and u to round up and not toward zero. */
typedef struct {
    const char *name, *options;
    FpvType to[2], from[2];
    uint64_t modifiers;
} Converter;

static const Converter converters[] = {
    { "__nv_cvt_double_to_fp8", "sf", { FPV_E4M3, FPV_E5M2 }, { FPV_F64, FPV_F64 }, 0 },
    { "__nv_cvt_float_to_fp8", "sf", { FPV_E4M3, FPV_E5M2 }, { FPV_F32, FPV_F32 }, 0 },
    { "__nv_cvt_fp8_to_halfraw", "f", { FPV_F16, FPV_F16 }, { FPV_E4M3, FPV_E5M2 }, 0 },
    { "__nv_cvt_double_to_fp6", "fz", { FPV_E2M3, FPV_E3M2 }, { FPV_F64, FPV_F64 }, FPV_MOD_SATFINITE },
    { "__nv_cvt_fp6_to_halfraw", "f", { FPV_F16, FPV_F16 }, { FPV_E2M3, FPV_E3M2 }, 0 },
    { "__nv_cvt_double_to_fp4", "fz", { FPV_E2M1, FPV_E2M1 }, { FPV_F64, FPV_F64 }, FPV_MOD_SATFINITE },
    { "__nv_cvt_fp4_to_halfraw", "f", { FPV_F16, FPV_F16 }, { FPV_E2M1, FPV_E2M1 }, 0 },
    { "__nv_cvt_double_to_e8m0", "su", { FPV_U8 }, { FPV_F64 }, 0 },
    { "__nv_cvt_float_to_e8m0", "su", { FPV_U8 }, { FPV_F32 }, 0 },
    { "__nv_cvt_bfloat16raw_to_e8m0", "su", { FPV_U8 }, { FPV_BF16 }, 0 },
};

static const Converter *find_converter(FpvLinker *linker, const FpvPtxCall *call)
{
    const FpvRoutine *routine = call->routine;
    if (!linker->options.is_library || !routine->has_body || call->results->len != 1)
        return NULL;
    for (const Converter *row = converters; row < converters + G_N_ELEMENTS(converters); row++) {
        g_autofree char *mangled = g_strdup_printf("%zu%s", strlen(row->name), row->name);
        if (strstr(routine->name, mangled) && call->arguments->len == 1 + strlen(row->options) &&
            !fpv_routine_is_users(linker, routine))
            return row;
    }
    return NULL;
}

/* The conversion for one choice of each option, a bit each in `choices`, guarded by those. */
static FpvInstruction choose_conversion(FpvEmitter *out, const Converter *converter,
                                        const FpvOperand options[], unsigned choices)
{
    FpvInstruction cvt = { FPV_OP_CVT, converter->to[0], converter->from[0],
                           .modifiers = converter->modifiers | FPV_MOD_ROUNDED,
                           .spelling = g_intern_static_string(converter->name) };
    for (unsigned index = 0; converter->options[index]; index++) {
        const char option = converter->options[index];
        const bool is_chosen = choices >> index & 1;
        const FpvOperand holds =
            fpv_emit_compare(out, is_chosen ? FPV_CMP_EQ : FPV_CMP_NE, FPV_U32, options[index],
                             fpv_word(option == 'u' ? CUDA_ROUND_UP : 1));
        cvt.guard = index ? FPV_EMIT_VALUE(out, FPV_OP_AND, FPV_U8, cvt.guard, holds) : holds;
        switch (option) {
        case 's': cvt.modifiers |= is_chosen ? FPV_MOD_SATFINITE : 0; break;
        case 'z': cvt.rounding = is_chosen ? FPV_ROUND_ZERO : FPV_ROUND_NEAREST; break;
        case 'u': cvt.rounding = is_chosen ? FPV_ROUND_UP : FPV_ROUND_ZERO; break;
        default: cvt.type = converter->to[is_chosen]; cvt.source_type = converter->from[is_chosen];
        }
    }
    return cvt;
}

bool fpv_emit_converter_call(FpvLinker *linker, const FpvPtxCall *call)
{
    const Converter *converter =
        strstr(call->routine->name, "__nv_cvt_") ? find_converter(linker, call) : NULL;
    if (!converter)
        return false;
    FpvOperand arguments[3] = { 0 };
    for (unsigned index = 0; index < call->arguments->len; index++)
        arguments[index] = fpv_passed_value(linker, call->arguments->pdata[index]);
    const unsigned bits = fpv_type_bits(converter->to[0]);
    FpvEmitter *out = &linker->out;
    const FpvOperand result =
        FPV_EMIT_VALUE(out, FPV_OP_MOV, fpv_integer_type(bits, false), fpv_immediate(0, bits));
    for (unsigned choices = 0; choices < 1U << strlen(converter->options); choices++) {
        const FpvInstruction cvt = choose_conversion(out, converter, arguments + 1, choices);
        const FpvOperand after = fpv_emit_skip_unless(out, cvt.guard);
        fpv_emit_resize(out, result, fpv_emit_narrow_element(out, &cvt, arguments[0]), false);
        fpv_emit_label(out, after);
    }
    fpv_passed_give(linker, call->results->pdata[0], result);
    return true;
}
