/* cvt to and from pairs of floats of a byte or less. Each becomes a conversion of each element, between moves
 * of bytes, so that real values follow them as they do any others. */
#include "ptx/linker.h"

enum { F32_FRACTION_BITS = 23, BF16_FRACTION_BITS = 7, SCALE_NAN = 0xff };

static bool is_scale(const FpvPtxType *type)
{
    return type == &fpv_ptx_types[FPV_PTX_UE8M0X2];
}

/* The low element comes first. An e2m1 is read from the low bits of a byte, whatever the others hold. */
static void unpack(FpvEmitter *out, FpvOperand elements[2], FpvOperand pair, const FpvPtxType *type)
{
    pair = fpv_emit_resized(out, pair, type->bits);
    if (type->bits == 8) {
        elements[0] = pair;
        elements[1] = fpv_emit_resized(
            out, FPV_EMIT_VALUE(out, FPV_OP_SHR, FPV_U32, fpv_emit_resized(out, pair, 32), fpv_word(4)), 8);
        return;
    }
    for (unsigned index = 0; index < 2; index++)
        elements[index] = fpv_program_new_register(out->program, type->bits / 2);
    fpv_emit_unpack(out, elements[0], elements[1], pair);
}

static FpvOperand pack(FpvEmitter *out, const FpvOperand elements[2], const FpvPtxType *type)
{
    if (type->bits == 8) {
        const FpvOperand high =
            FPV_EMIT_VALUE(out, FPV_OP_SHL, FPV_U32, fpv_emit_resized(out, elements[1], 32), fpv_word(4));
        return fpv_emit_resized(
            out, FPV_EMIT_VALUE(out, FPV_OP_OR, FPV_U32, fpv_emit_resized(out, elements[0], 32), high), 8);
    }
    const FpvOperand pair = fpv_program_new_register(out->program, type->bits);
    FPV_EMIT(out, FPV_OP_PACK, fpv_integer_type(type->bits, false), pair, elements[0], elements[1]);
    return pair;
}

static FpvOperand convert(FpvEmitter *out, const FpvInstruction *cvt, FpvOperand value)
{
    FpvOperand result = fpv_program_new_register(out->program, fpv_type_bits(cvt->type));
    FpvInstruction element = *cvt;
    element.guard = FPV_NO_OPERAND;
    element.modifiers &= ~FPV_MOD_PACKED;
    element.destination_count = element.source_count = 1;
    element.destinations = &result;
    element.sources = &value;
    fpv_emit_copy(out, &element);
    return result;
}

static FpvOperand choose(FpvEmitter *out, FpvOperand predicate, FpvOperand then, FpvOperand otherwise)
{
    return FPV_EMIT_VALUE(out, FPV_OP_SELP, FPV_U32, then, otherwise, predicate);
}

/* A ue8m0 is the exponent field of an f32, and its code 0 is 2^-127. Data is divided by it, so its rounding
 * is meant: to the exact run it is an integer, found from the exponent and a comparison of the exact value.
 */
static FpvOperand round_to_scale(FpvEmitter *out, const FpvInstruction *cvt, FpvOperand value)
{
    if (cvt->source_type != FPV_F32)
        value = convert(out,
                        &(FpvInstruction){ FPV_OP_CVT, FPV_F32, cvt->source_type, .spelling = cvt->spelling },
                        value);
    const FpvOperand magnitude = FPV_EMIT_VALUE(out, FPV_OP_ABS, FPV_F32, value);
    FpvOperand code = FPV_EMIT_VALUE(out, FPV_OP_SHR, FPV_U32, magnitude, fpv_word(F32_FRACTION_BITS));
    if (cvt->rounding == FPV_ROUND_UP) {
        const FpvOperand field = FPV_EMIT_VALUE(out, FPV_OP_SHL, FPV_U32, code, fpv_word(F32_FRACTION_BITS));
        const FpvOperand power =
            FPV_EMIT_VALUE(out, FPV_OP_MAX, FPV_U32, field, fpv_word(1 << (F32_FRACTION_BITS - 1)));
        const FpvOperand is_above = fpv_emit_compare(out, FPV_CMP_GT, FPV_F32, magnitude, power);
        code = choose(out, is_above, FPV_EMIT_VALUE(out, FPV_OP_ADD, FPV_U32, code, fpv_word(1)), code);
    }
    if (cvt->modifiers & FPV_MOD_SATFINITE)
        code = FPV_EMIT_VALUE(out, FPV_OP_MIN, FPV_U32, code, fpv_word(SCALE_NAN - 1));
    const FpvOperand is_nan = fpv_emit_compare(out, FPV_CMP_NAN, FPV_F32, value, value);
    return fpv_emit_resized(out, choose(out, is_nan, fpv_word(SCALE_NAN), code), 8);
}

static FpvOperand widen_scale(FpvEmitter *out, FpvOperand code)
{
    code = fpv_emit_resized(out, code, 32);
    const FpvOperand field = FPV_EMIT_VALUE(out, FPV_OP_SHL, FPV_U32, code, fpv_word(BF16_FRACTION_BITS));
    const FpvOperand power =
        FPV_EMIT_VALUE(out, FPV_OP_MAX, FPV_U32, field, fpv_word(1 << (BF16_FRACTION_BITS - 1)));
    const FpvOperand is_nan = fpv_emit_compare(out, FPV_CMP_EQ, FPV_U32, code, fpv_word(SCALE_NAN));
    return fpv_emit_resized(out, choose(out, is_nan, fpv_word(fpv_float_sign_bit(FPV_BF16) - 1), power), 16);
}

FpvOperand fpv_emit_narrow_element(FpvEmitter *out, const FpvInstruction *cvt, FpvOperand value)
{
    if (cvt->type == FPV_U8)
        return round_to_scale(out, cvt, value);
    return cvt->source_type == FPV_U8 ? widen_scale(out, value) : convert(out, cvt, value);
}

/* Hopper has the forms between e4m3 or e5m2 and f32 or f16. */
static bool is_confirmed(const FpvMnemonic *mnemonic)
{
    for (unsigned index = 0; index < 2; index++) {
        if (mnemonic->types[index]->type == FPV_BF16 || fpv_is_sub_byte(mnemonic->types[index]->type) ||
            is_scale(mnemonic->types[index]))
            return false;
    }
    return true;
}

void fpv_decode_narrow_conversion(FpvLinker *linker, FpvDraft *draft)
{
    const FpvPtxType *to = draft->mnemonic->types[0], *from = draft->mnemonic->types[1];
    const FpvInstruction *cvt = &draft->instruction;
    const bool must_saturate = to->bits < 32 && !is_scale(to);
    if (cvt->rounding == FPV_ROUND_DOWN || (must_saturate && !(cvt->modifiers & FPV_MOD_SATFINITE)))
        fpv_draft_refuse(linker, draft);
    fpv_read_operands(linker, draft, draft->mnemonic->row->operands);
    if (linker->lexer.error)
        return;
    FpvEmitter *out = &linker->out;
    const FpvOperand after = fpv_emit_skip_unless(out, cvt->guard);
    FpvOperand elements[2] = { draft->sources[1], draft->sources[0] };
    if (cvt->source_count == 1)
        unpack(out, elements, draft->sources[0], from);
    for (unsigned index = 0; index < 2; index++)
        elements[index] = fpv_emit_narrow_element(out, cvt, elements[index]);
    FpvInstruction *last = fpv_emit_resize(out, draft->destinations[0], pack(out, elements, to), false);
    last->spelling = cvt->spelling;
    if (!is_confirmed(draft->mnemonic))
        last->doubt = g_intern_static_string("its bits have not been compared with a GPU's");
    if (cvt->guard.kind != FPV_OPERAND_NONE)
        fpv_emit_label(out, after);
}
