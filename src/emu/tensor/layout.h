/* Which element of a matrix each lane's fragment holds. */
#pragma once

#include "ir/program.h"

typedef struct {
    uint8_t row, column; /* A is m by k, or by half of it if sparse; B is k by n; C and D are m by n */
} FpvMatrixCell;

/* Narrow elements share a register, the first lowest. */
static inline unsigned fpv_elements_per_register(FpvType type)
{
    return MAX(4 / (unsigned)fpv_types[type].size_bytes, 1);
}

/* How many elements a lane holds. An f16 wmma fragment of A or B repeats them to fill 16. */
unsigned fpv_fragment_length(const FpvInstruction *instruction, FpvMatrixRole role);

/* `instruction` is a product, or a wmma load or store. */
FpvMatrixCell fpv_fragment_cell(const FpvInstruction *instruction, FpvMatrixRole role, unsigned lane,
                                unsigned element);
