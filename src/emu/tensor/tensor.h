/* Tensor cores, as the machine needs them. */
#pragma once

#include "emu/emit.h"
#include "emu/machine.h"

enum { FPV_MEASURED_TENSOR_TARGET = 90 };

void fpv_run_mma(FpvWarp *warp, const FpvStep *step, FpvLanes active); /* detail: FpvFragmentMaps */

/* NULL where the model is known to give the hardware's bits on that architecture, else why not. */
const char *fpv_mma_doubt(const FpvInstruction *instruction, int target);

/* Writes out the emitter's wmma.load, wmma.store, ldmatrix, stmatrix or movmatrix. */
void fpv_lower_matrix_move(FpvEmitter *emitter);
