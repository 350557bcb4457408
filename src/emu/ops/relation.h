/* A comparison as the set of relations in which it holds. */
#pragma once

#include "ir/opcode.h"

typedef enum { FPV_LESS = 1, FPV_EQUAL = 2, FPV_GREATER = 4, FPV_UNORDERED = 8 } FpvRelation;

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
