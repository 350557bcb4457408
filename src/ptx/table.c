/* The column of syntax in ops.def, and the words that it is written in. */
#include "ptx/decode_async.h"
#include "ptx/decode_texture.h"

#define T(name) (UINT32_C(1) << FPV_PTX_##name)
#define PRED T(PRED)
#define F32 T(F32)
#define F64 T(F64)
#define F16S (T(F16) | T(F16X2))
#define BF16S (T(BF16) | T(BF16X2))
#define HALVES (F16S | BF16S)
#define FLOATS (F32 | F64 | T(F16) | T(BF16))
#define BYTE_PAIRS (T(E4M3X2) | T(E5M2X2) | T(E2M3X2) | T(E3M2X2) | T(E2M1X2))
#define WORDS (T(U32) | T(S32))
#define LONGS (T(U64) | T(S64))
#define SIGNED (T(S16) | T(S32) | T(S64))
#define UNSIGNED (T(U16) | T(U32) | T(U64))
#define INTS (SIGNED | UNSIGNED)
#define ALL_INTS (INTS | T(U8) | T(S8))
#define PAIRS (T(U16X2) | T(S16X2))
#define BIT_WORDS (T(B32) | T(B64))
#define BITS (T(B16) | BIT_WORDS)
#define VALUES (INTS | BITS | F32 | F64)
#define STORED (VALUES | ALL_INTS | T(B8) | HALVES)

#define F FPV_FAMILY
#define ROUND (F(RN) | F(RZ) | F(DIRECTED))
#define FTZ F(FTZ)
#define SAT F(SAT)
#define APPROX F(APPROX)
#define SYNC F(SYNC)
#define COMPARE (F(EQUALITY) | F(ORDERING))
#define SHARABLE (F(GLOBAL) | F(SHARED))
#define SPACES (SHARABLE | F(LOCAL) | F(CONST) | F(PARAM))
#define ORDERED (F(ORDER) | F(SCOPE) | F(HINT))
#define ACCESS (ORDERED | F(POLICY) | F(VECTOR))
#define ATOMIC (SHARABLE | ORDERED | F(POLICY))

/* clang-format off */
#define SYNTAX(name, form, variant, operands, types, second_types, allowed, required) \
    { name, operands, types, second_types, allowed, required, FPV_FORM_##form, variant, NULL }
#define PTX(name, operands, types, allowed, required) SYNTAX(name, PLAIN, 0, operands, types, 0, allowed, required)
#define MIXED(name, operands, types, second_types, allowed, required) \
    SYNTAX(name, PLAIN, 0, operands, types, second_types, allowed, required)
#define NARROW(operands, types, second_types, allowed, required) \
    SYNTAX("cvt", NARROW, 0, operands, types, second_types, allowed, required)
#define FORM(name, form, operands, types, allowed, required) \
    { name, operands, types, 0, allowed, required, FPV_FORM_##form, 0, NULL }
#define OWN(name, variant, decoder) { name, "", 0, 0, 0, 0, FPV_FORM_OWN, variant, decoder }
#define VARIANT(name, variant, operands, types, allowed) \
    SYNTAX(name, PLAIN, FPV_##variant, operands, types, 0, allowed, 0)
#define HINT(name) FORM(name, HINT, "", 0, 0, 0)
#define NO_SYNTAX { 0 }

#define FLOAT_ARITHMETIC(name) \
    PTX(name, "dss", F32,   ROUND | FTZ | SAT, 0), \
    PTX(name, "dss", F64,   ROUND, 0), \
    PTX(name, "dss", F16S,  F(RN) | FTZ | SAT, 0), \
    PTX(name, "dss", BF16S, F(RN), 0)
#define SUM(name) \
    FLOAT_ARITHMETIC(name), \
    PTX(name, "dss", INTS | PAIRS, 0, 0), \
    PTX(name, "dss", T(S32), 0, SAT), \
    PTX(name, "dss", WORDS | LONGS, 0, F(CARRY)), \
    FORM(name "c", CARRY_IN, "dss", WORDS | LONGS, F(CARRY), 0)
#define SIGN(name) \
    PTX(name, "ds", SIGNED | F64 | BF16S, 0, 0), \
    PTX(name, "ds", F32 | F16S, FTZ, 0)
#define EXTREME(name) \
    PTX(name, "dss", INTS | PAIRS | F64, 0, 0), \
    PTX(name, "dss", T(S32) | T(S16X2), 0, F(RELU)), \
    PTX(name, "dss", F32 | F16S, FTZ | F(NAN) | F(XORSIGN) | F(ABS), 0), \
    PTX(name, "dss", BF16S, F(NAN) | F(XORSIGN) | F(ABS), 0)
#define ATOMICS(name, result) \
    PTX(name, result "av", WORDS | LONGS, ATOMIC, F(ATOM_ADD) | F(ATOM_MIN)), \
    PTX(name, result "av", F32 | HALVES, ATOMIC | F(VECTOR), F(ATOM_ADD)), \
    PTX(name, result "av", F64, ATOMIC, F(ATOM_ADD)), \
    PTX(name, result "av", BIT_WORDS, ATOMIC, F(ATOM_BITS) | F(ATOM_EXCH)), \
    PTX(name, result "av", T(U32), ATOMIC, F(ATOM_WRAP))
#define BARRIERS(name) \
    FORM(name, BARRIER, "", 0, F(CTA), SYNC | F(ARRIVE)), \
    FORM(name, BARRIER, "i", T(U32), F(CTA) | SYNC, F(POPC)), \
    FORM(name, BARRIER, "p", PRED, F(CTA) | SYNC, F(REDUCE))
#define VIDEO(name) \
    SYNTAX(name "2", VIDEO, 16, "", WORDS, WORDS, SAT | F(ATOM_ADD), 0), \
    SYNTAX(name "4", VIDEO, 8,  "", WORDS, WORDS, SAT | F(ATOM_ADD), 0)

const FpvInstructionRow *const fpv_instruction_rows[FPV_OP_COUNT] = {
#define OP(opcode, name, properties, meaning, ...) \
    [FPV_OP_##opcode] = (const FpvInstructionRow[]){ __VA_ARGS__, NO_SYNTAX },
#include "ir/ops.def"
};
/* clang-format on */
