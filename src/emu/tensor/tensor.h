/* Tensor cores, as the machine needs them. */
#pragma once

#include "emu/machine.h"
#include "ir/emit.h"

/* The layout of wmma fragments was measured with the rounding. From sm_75 on, ptxas loads them the same way.
 */
enum { FPV_MEASURED_TENSOR_TARGET = 90, FPV_FIRST_KNOWN_FRAGMENT_TARGET = 75 };

/* A float as the adder sees it. `value` is exact; `exponent` is the stored one, so a subnormal has that of
 * the smallest normal. A zero's is so low that it never leads a sum. */
typedef struct {
    double value;
    int exponent;
} FpvTerm;

FpvTerm fpv_term_of(FpvType type, uint64_t bits);

/* The bits of c + the sum of a[i] b[i], in `result_type`, as made in one go for f16, bf16 and tf32. */
uint64_t fpv_tensor_dot(FpvType result_type, const FpvTerm *a, const FpvTerm *b, unsigned count, FpvTerm c);

void fpv_run_mma(FpvWarp *warp, const FpvStep *step, FpvLanes active); /* detail: FpvFragmentMaps */

/* NULL where the model is known to give the hardware's bits on that architecture, else why not. */
const char *fpv_mma_doubt(const FpvInstruction *instruction, int target);

/* Gives the elements of wmma fragments to other lanes and registers, which changes the results of just the
 * code that depends on their layout. Returns whether there are any. For f16 and f32, the types before sm_75.
 */
bool fpv_scramble_fragments(FpvProgram *program);

/* Writes out the emitter's wmma.load, wmma.store, ldmatrix, stmatrix or movmatrix. */
void fpv_lower_matrix_move(FpvEmitter *emitter);
