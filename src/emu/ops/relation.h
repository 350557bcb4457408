/* A comparison as the set of relations in which it holds. */
#pragma once

#include "ir/opcode.h"

typedef enum { FPV_LESS = 1, FPV_EQUAL = 2, FPV_GREATER = 4, FPV_UNORDERED = 8 } FpvRelation;

/* Of two numbers of any one type. */
#define FPV_RELATION(a, b)                                                                                   \
    ((a) < (b) ? FPV_LESS : (a) > (b) ? FPV_GREATER : (a) == (b) ? FPV_EQUAL : FPV_UNORDERED)

/* Bit by bit, a comparison's truth with its third operand. */
static inline uint32_t fpv_combine_truths(FpvCombine how, uint32_t a, uint32_t b)
{
    return how == FPV_COMBINE_AND   ? a & b
           : how == FPV_COMBINE_OR  ? a | b
           : how == FPV_COMBINE_XOR ? a ^ b
                                    : a;
}

static inline unsigned fpv_compare_relations(FpvCompare compare)
{
    static const uint8_t relations[] = {
        [FPV_CMP_EQ] = FPV_EQUAL,
        [FPV_CMP_NE] = FPV_LESS | FPV_GREATER,
        [FPV_CMP_LT] = FPV_LESS,
        [FPV_CMP_LE] = FPV_LESS | FPV_EQUAL,
        [FPV_CMP_GT] = FPV_GREATER,
        [FPV_CMP_GE] = FPV_GREATER | FPV_EQUAL,
        [FPV_CMP_EQU] = FPV_UNORDERED | FPV_EQUAL,
        [FPV_CMP_NEU] = FPV_UNORDERED | FPV_LESS | FPV_GREATER,
        [FPV_CMP_LTU] = FPV_UNORDERED | FPV_LESS,
        [FPV_CMP_LEU] = FPV_UNORDERED | FPV_LESS | FPV_EQUAL,
        [FPV_CMP_GTU] = FPV_UNORDERED | FPV_GREATER,
        [FPV_CMP_GEU] = FPV_UNORDERED | FPV_GREATER | FPV_EQUAL,
        [FPV_CMP_NUM] = FPV_LESS | FPV_EQUAL | FPV_GREATER,
        [FPV_CMP_NAN] = FPV_UNORDERED,
    };
    return relations[compare];
}
