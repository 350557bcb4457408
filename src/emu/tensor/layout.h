/* Which element of a matrix each lane's fragment holds. */
#pragma once

#include "ir/program.h"

typedef struct {
    uint8_t row, column; /* A is m by k, B is k by n, and C and D are m by n */
} FpvMatrixCell;

/* Elements of 16 bits go two to a register, the lower first. */
static inline unsigned fpv_elements_per_register(FpvType type)
{
    return fpv_types[type].size_bytes == 2 ? 2 : 1;
}

/* How many distinct elements a lane holds. An f16 wmma fragment of A or B repeats them to fill 16. */
unsigned fpv_fragment_length(const FpvInstruction *instruction, FpvMatrixRole role);

/* `instruction` is an mma, or a wmma load or store. */
FpvMatrixCell fpv_fragment_cell(const FpvInstruction *instruction, FpvMatrixRole role, unsigned lane,
                                unsigned element);

/* fpv_fragment_cell of an mma, worked out once. */
typedef struct {
    FpvMatrixCell cells[FPV_MATRIX_ROLE_COUNT][16][32]; /* by role, element and lane */
} FpvFragmentMaps;

/* The caller frees it with g_free. */
FpvFragmentMaps *fpv_fragment_maps_new(const FpvInstruction *mma);
