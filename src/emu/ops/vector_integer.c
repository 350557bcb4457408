/* Vector handlers for the integer instructions and moves that addresses and loops are made of. */
#include "emu/ops/vector.h"

#define ON_WORDS(name, expression) FPV_LANEWISE(name, uint32_t, uint32_t, uint32_t, uint32_t, expression)
#define ON_LONG_WORDS(name, expression) FPV_LANEWISE(name, uint64_t, uint64_t, uint64_t, uint64_t, expression)
#define ON_BOTH(name, expression) ON_WORDS(name##_32, expression) ON_LONG_WORDS(name##_64, expression)

// clang-format off
ON_BOTH(move, a)
ON_BOTH(add, a + b)
ON_BOTH(subtract, a - b)
ON_BOTH(multiply, a * b)
ON_BOTH(multiply_add, a * b + c)
ON_BOTH(negate, -a)
ON_BOTH(and, a & b)
ON_BOTH(or, a | b)
ON_BOTH(xor, a ^ b)
ON_BOTH(not, ~a)
ON_BOTH(min_unsigned, MIN(a, b))
ON_BOTH(max_unsigned, MAX(a, b))
ON_WORDS(min_signed_32, MIN((int32_t)a, (int32_t)b))
ON_WORDS(max_signed_32, MAX((int32_t)a, (int32_t)b))
ON_WORDS(shift_left_32, (a << (b & 31)) & -(uint32_t)(b < 32))
ON_WORDS(shift_right_unsigned_32, (a >> (b & 31)) & -(uint32_t)(b < 32))
ON_WORDS(shift_right_signed_32, (int32_t)a >> MIN(b, 31))
ON_WORDS(field_unsigned_32, (a >> (b & 31)) & -(uint32_t)((b & 0xe0) == 0) & ~((UINT32_MAX << (c & 31)) & -(uint32_t)((c & 0xe0) == 0)))
ON_WORDS(high_unsigned_32, (uint64_t)a * b >> 32)
ON_WORDS(high_signed_32, (int64_t)(int32_t)a * (int32_t)b >> 32)
FPV_LANEWISE(shift_left_64, uint64_t, uint64_t, uint32_t, uint32_t, (a << (b & 63)) & -(uint64_t)(b < 64))
FPV_LANEWISE(shift_right_unsigned_64, uint64_t, uint64_t, uint32_t, uint32_t, (a >> (b & 63)) & -(uint64_t)(b < 64))
FPV_LANEWISE(shift_right_signed_64, uint64_t, int64_t, uint32_t, uint32_t, a >> MIN(b, 63))
FPV_LANEWISE(wide_unsigned, uint64_t, uint32_t, uint32_t, uint32_t, (uint64_t)a * b)
FPV_LANEWISE(wide_signed, uint64_t, int32_t, int32_t, uint32_t, (int64_t)a * b)
FPV_LANEWISE(wide_add_unsigned, uint64_t, uint32_t, uint32_t, uint64_t, (uint64_t)a * b + c)
FPV_LANEWISE(wide_add_signed, uint64_t, int32_t, int32_t, uint64_t, (uint64_t)((int64_t)a * b) + c)
FPV_LANEWISE(widen_unsigned, uint64_t, uint32_t, uint32_t, uint32_t, a)
FPV_LANEWISE(widen_signed, uint64_t, int32_t, uint32_t, uint32_t, (int64_t)a)
ON_WORDS(pack_halves, a | b << 16)
FPV_LANEWISE(pack_words, uint64_t, uint32_t, uint32_t, uint32_t, a | (uint64_t)b << 32)
FPV_LANEWISE(narrow, uint32_t, uint64_t, uint32_t, uint32_t, a)
// clang-format on

/* A double quotient of 32-bit integers truncates to the right one: unless it is an integer it lies at
 * least 1/b from one, which is 2^20 times its rounding error. Zero and -1 go to the general handler. */
#define DIVISION(name, Type, expression)                                                                     \
    static void name(FpvWarp *warp, const FpvStep *step, FpvLanes active)                                    \
    {                                                                                                        \
        const uint32_t *divisors = fpv_words(warp, step->b);                                                 \
        if (active & FPV_LANES_WHERE(divisors[lane] + 1 <= 1)) {                                             \
            fpv_run_integer(warp, step, active);                                                             \
            return;                                                                                          \
        }                                                                                                    \
        FPV_COMPUTE_LANES(uint32_t, Type, Type, Type, expression)                                            \
        FPV_KEEP_RESULT();                                                                                   \
    }
#define QUOTIENT ((uint32_t)(int64_t)((double)a / (double)(b + (b == 0))))

// clang-format off
DIVISION(divide_unsigned, uint32_t, QUOTIENT)
DIVISION(divide_signed, int32_t, QUOTIENT)
DIVISION(remainder_unsigned, uint32_t, a - QUOTIENT * b)
DIVISION(remainder_signed, int32_t, (uint32_t)a - QUOTIENT * (uint32_t)b)
// clang-format on

#define SELECT(name, Type)                                                                                   \
    static void name(FpvWarp *warp, const FpvStep *step, FpvLanes active)                                    \
    {                                                                                                        \
        _Alignas(64) Type result[FPV_WARP_SIZE];                                                             \
        memcpy(result, fpv_slot(warp, step->b), sizeof result);                                              \
        (sizeof(Type) == 8 ? fpv_keep_long_words : fpv_keep_words)(result, fpv_slot(warp, step->a),          \
                                                                   fpv_source_predicate(warp, step, 2));     \
        FPV_KEEP_RESULT();                                                                                   \
    }

// clang-format off
SELECT(select_32, uint32_t)
SELECT(select_64, uint64_t)

static const struct {
    FpvOpcode opcode;
    uint64_t modifiers;
    FpvHandler u32, s32, u64, s64;
} handlers[] = {
    { FPV_OP_ADD, 0, add_32, add_32, add_64, add_64 },
    { FPV_OP_SUB, 0, subtract_32, subtract_32, subtract_64, subtract_64 },
    { FPV_OP_MUL, 0, multiply_32, multiply_32, multiply_64, multiply_64 },
    { FPV_OP_MUL, FPV_MOD_HI, high_unsigned_32, high_signed_32, NULL, NULL },
    { FPV_OP_MUL, FPV_MOD_WIDE, wide_unsigned, wide_signed, NULL, NULL },
    { FPV_OP_MAD, 0, multiply_add_32, multiply_add_32, multiply_add_64, multiply_add_64 },
    { FPV_OP_MAD, FPV_MOD_WIDE, wide_add_unsigned, wide_add_signed, NULL, NULL },
    { FPV_OP_DIV, 0, divide_unsigned, divide_signed, NULL, NULL },
    { FPV_OP_REM, 0, remainder_unsigned, remainder_signed, NULL, NULL },
    { FPV_OP_NEG, 0, negate_32, negate_32, negate_64, negate_64 },
    { FPV_OP_MIN, 0, min_unsigned_32, min_signed_32, min_unsigned_64, NULL },
    { FPV_OP_MAX, 0, max_unsigned_32, max_signed_32, max_unsigned_64, NULL },
    { FPV_OP_AND, 0, and_32, and_32, and_64, and_64 },
    { FPV_OP_OR, 0, or_32, or_32, or_64, or_64 },
    { FPV_OP_XOR, 0, xor_32, xor_32, xor_64, xor_64 },
    { FPV_OP_NOT, 0, not_32, not_32, not_64, not_64 },
    { FPV_OP_BFE, 0, field_unsigned_32, NULL, NULL, NULL },
    { FPV_OP_SHL, 0, shift_left_32, shift_left_32, shift_left_64, shift_left_64 },
    { FPV_OP_SHR, 0, shift_right_unsigned_32, shift_right_signed_32, shift_right_unsigned_64, shift_right_signed_64 },
};
// clang-format on

static FpvHandler conversion_handler(const FpvInstruction *instruction)
{
    const unsigned to = fpv_type_bits(instruction->type), from = fpv_type_bits(instruction->source_type);
    if (fpv_types[instruction->source_type].is_float || instruction->modifiers & FPV_MOD_SAT || to < 32 ||
        from < 32 || instruction->destinations[0].bits != to || instruction->sources[0].bits != from)
        return NULL;
    if (to == from)
        return to == 64 ? move_64 : move_32;
    if (to < from)
        return narrow;
    return fpv_types[instruction->source_type].is_signed ? widen_signed : widen_unsigned;
}

FpvHandler FPV_SIMD_NAME(fpv_vector_integer_handler)(const FpvInstruction *instruction)
{
    if (instruction->destination_count != 1 || instruction->destinations[0].bits == 1)
        return NULL;
    const FpvTypeInfo *type = &fpv_types[instruction->type];
    const unsigned result_bits = instruction->destinations[0].bits;
    if (instruction->opcode == FPV_OP_MOV && instruction->sources[0].bits == result_bits)
        return result_bits == 64 ? move_64 : move_32;
    if (instruction->opcode == FPV_OP_SELP)
        return result_bits == 64 ? select_64 : select_32;
    if (instruction->opcode == FPV_OP_PACK && instruction->source_count == 2 && result_bits >= 32)
        return result_bits == 64 ? pack_words : pack_halves;
    if (type->is_float)
        return NULL;
    if (instruction->opcode == FPV_OP_CVT)
        return conversion_handler(instruction);
    const bool reads_carry =
        instruction->source_count && instruction->sources[instruction->source_count - 1].bits == 1;
    if (type->size_bytes < 4 || reads_carry)
        return NULL;
    for (size_t row = 0; row < G_N_ELEMENTS(handlers); row++) {
        if (handlers[row].opcode != instruction->opcode ||
            handlers[row].modifiers != (instruction->modifiers & ~FPV_MOD_UNTYPED))
            continue;
        if (type->size_bytes == 8)
            return type->is_signed ? handlers[row].s64 : handlers[row].u64;
        return type->is_signed ? handlers[row].s32 : handlers[row].u32;
    }
    return NULL;
}
