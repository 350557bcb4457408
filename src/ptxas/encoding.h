/* The fields of a machine instruction. The encoding is not documented: they were read off nvdisasm's
 * listings. */
#pragma once

#include "ptxas/sass.h"

enum {
    MOV = 0x02,
    FSEL = 0x08,
    FSETP = 0x0b,
    LOP3 = 0x12,
    FMUL = 0x20,
    FADD = 0x21,
    FFMA = 0x23,
    IMAD = 0x24,
    DMUL = 0x28,
    DADD = 0x29,
    DFMA = 0x2b,
    HADD2 = 0x30,
    HFMA2 = 0x31,
    HMUL2 = 0x32,
    HFMA2_MMA = 0x35,
    UFSEL = 0x51,
    ULOP3 = 0x92,
    F2F = 0x104,
    MUFU = 0x108,
    F2F_64 = 0x110,
    CALL_ABSOLUTE = 0x143,
    CALL_RELATIVE = 0x144,
    BRA = 0x147,
    EXIT = 0x14d,
    RET = 0x150,
    LD = 0x180, /* then LDG, LDC and LDL */
    LDS = 0x184,
    NO_OPCODE = 0x1ff,
};

/* Which of the operands b and c of a * b + c are not registers. */
enum {
    FORM_REGISTERS = 1,
    FORM_IMMEDIATE_C,
    FORM_CONSTANT_C,
    FORM_IMMEDIATE_B,
    FORM_CONSTANT_B,
    FORM_UNIFORM_B
};

enum { ZERO_REGISTER = 255, UNSCALED = 4, SIZE_64_BITS = 3 };

/* A predicate is a number from 0 to 6, or this, and may be inverted. */
enum { ALWAYS = 7, INVERTED = 8 };

/* What an instruction does to an operand as it reads it: the abs comes first. */
typedef enum { FPV_READS_AS_IS = 0, FPV_READS_NEGATED = 1, FPV_READS_MAGNITUDE = 2 } FpvSassModifier;

typedef struct {
    unsigned opcode, form;
    unsigned guard, predicate; /* the second is an operand of a branch or a comparison */
    unsigned d, a, b, c;       /* registers */
    uint32_t immediate;
    unsigned scale;
    FpvSassModifier a_modifier, b_modifier;
    unsigned result_size;                                          /* of a conversion: 8 << this many bits */
    bool flushes;                                                  /* of the f32 instructions */
    bool negates_one_half, is_bfloat, is_c_negated, is_a_one_half; /* of the half-precision instructions */
} FpvSassFields;

static inline FpvSassFields fpv_sass_fields(const FpvMachineInstruction *instruction)
{
    const uint64_t low = instruction->low, high = instruction->high;
    const unsigned form = low >> 9 & 7;
    return (FpvSassFields){ .opcode = low & 0x1ff,
                            .form = form,
                            .guard = low >> 12 & 0xf,
                            .predicate = high >> 23 & 0xf,
                            .d = low >> 16 & 0xff,
                            .a = low >> 24 & 0xff,
                            .b = low >> 32 & 0xff,
                            .c = high & 0xff,
                            .immediate = low >> 32,
                            .scale = high >> 20 & 7,
                            .a_modifier = high >> 8 & 3,
                            .b_modifier = form == FORM_IMMEDIATE_B ? 0 : low >> 63 | (low >> 61 & 2),
                            .result_size = high >> 11 & 3,
                            .is_a_one_half = high >> 11 & 1,
                            .flushes = high >> 16 & 1,
                            .negates_one_half = high >> 22 & 1,
                            .is_c_negated = high >> 20 & 1,
                            .is_bfloat = high >> 21 & 1 };
}

static inline FpvSassFields fpv_sass_fields_at(const FpvSass *sass, unsigned index)
{
    return fpv_sass_fields(fpv_sass_at(sass, index));
}

/* An f64 neg or abs, which is done by adding its operand to -0. */
static inline bool fpv_sass_is_f64_sign(FpvSassFields fields)
{
    return fields.opcode == DADD && fields.a == ZERO_REGISTER && fields.a_modifier == FPV_READS_NEGATED;
}
