/* Bulk and tensor copies. The thread that issues one enlists its warp, whose lanes move 16 bytes each by
 * plain loads, stores and atomics, so that every tool follows the data without knowing of the copy. */
#pragma once

#include "emu/machine.h"
#include "ir/emit.h"
#include "ir/tensor_map.h"

enum { FPV_CHUNK_BYTES = 16 };

/* The sources of FPV_OP_BOX, which are the same in every lane. */
enum {
    FPV_BOX_SHARED =
        FPV_TENSOR_MAP_WORDS, /* after the words of the map: the box's address in shared memory */
    FPV_BOX_FIRST_BYTE,       /* of lane 0, counted through the box */
    FPV_BOX_COORDINATES
};

/* The variants of FPV_OP_BOX, and their destinations. */
typedef enum {
    FPV_BOX_MEASURE, /* bytes type fill: it fails unless a GPU would make the copy */
    FPV_BOX_PLACE,   /* global shared bytes_inside, of each lane's chunk */
} FpvBoxStep;

/* Emits what stands for the original, an FPV_OP_BULK_COPY, less its guard. */
void fpv_lower_bulk_copy(FpvEmitter *emitter);

/* The type in which a reduction works on the elements of a tensor, or FPV_TYPE_COUNT if it does not. */
FpvType fpv_reduction_type(FpvAtomic operation, FpvTensorType type);

/* Takes the next lane out of *left, at an FPV_OP_ENLIST. If its variant says that a repeat of the copy
 * changes nothing, those with the same operands come too: CUTLASS stores each tile with all 32. */
FpvLanes fpv_take_copiers(FpvLanes *left, const FpvWarp *warp, const FpvStep *step);
void fpv_run_enlist(FpvWarp *warp, const FpvStep *step, FpvLanes active);
void fpv_run_box(FpvWarp *warp, const FpvStep *step, FpvLanes active);
