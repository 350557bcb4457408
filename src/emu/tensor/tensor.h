/* Tensor cores, as the machine needs them. */
#pragma once

#include "base/simd.h"
#include "emu/machine.h"
#include "emu/tensor/layout.h"
#include "ir/emit.h"

/* The layout of wmma fragments was measured with the rounding. From sm_75 on, ptxas loads them the same way.
 */
enum { FPV_MEASURED_TENSOR_TARGET = 90, FPV_FIRST_KNOWN_FRAGMENT_TARGET = 75 };

enum {
    FPV_MOST_ROWS = 32,
    FPV_MOST_COLUMNS = 256,
    FPV_MOST_DEPTH = 32 /* of one sum; B may have twice that */
};

/* How an architecture adds up one instruction's products of narrow floats. */
typedef struct {
    unsigned block;      /* products that are added in one go */
    int kept_bits;       /* of each term, below the largest exponent among them */
    int lowest_exponent; /* that counts as the largest */
    FpvType type;        /* of each block's sum */
    int precision;       /* which may be less than that type's */
    /* ptxas widens 8-bit floats to f16, adds the first two of every four products and then the others, and
     * adds C last with an ordinary instruction. */
    bool is_widened;
} FpvAdder;

FpvAdder fpv_tensor_adder(const FpvInstruction *product, int target);

/* FpvStep.detail of a product. */
typedef struct {
    FpvAdder adder;
    unsigned lengths[FPV_MATRIX_ROLE_COUNT];                      /* fpv_fragment_length */
    FpvMatrixCell (*cells[FPV_MATRIX_ROLE_COUNT])[FPV_WARP_SIZE]; /* fpv_fragment_cell, by element and lane */
    FpvMatrixCell store[][FPV_WARP_SIZE];
} FpvProduct;

/* The caller frees it with g_free. */
FpvProduct *fpv_product_new(const FpvInstruction *instruction, int target);

static inline FpvType fpv_matrix_type(const FpvInstruction *product, FpvMatrixRole role)
{
    return role == FPV_MATRIX_A   ? product->source_type
           : role == FPV_MATRIX_B ? product->matrix.b_type
                                  : product->matrix.c_type;
}

static inline unsigned fpv_first_source(const FpvInstruction *product, FpvMatrixRole role)
{
    return (role != FPV_MATRIX_A ? product->matrix.a_count : 0U) +
           (role == FPV_MATRIX_C ? product->matrix.b_count : 0U);
}

/* For each element that A holds, the row of B that it multiplies. */
typedef struct {
    uint8_t at[FPV_MOST_ROWS][FPV_MOST_DEPTH];
} FpvPartners;

/* Returns false if a sparse product's metadata is such that PTX leaves the result undefined. */
bool fpv_find_partners(FpvPartners *partners, const FpvWarp *warp, const FpvStep *step);

void fpv_run_mma(FpvWarp *warp, const FpvStep *step, FpvLanes active);

/* The whole of a product of integers, and of narrow floats. */
FPV_SIMD_DECLARE(void, fpv_add_integer_products, FpvWarp *warp, const FpvStep *step,
                 const FpvPartners *partners);
FPV_SIMD_DECLARE(void, fpv_add_narrow_products, FpvWarp *warp, const FpvStep *step,
                 const FpvPartners *partners);

/* NULL where the model is known to give the hardware's bits on that architecture, else why not. */
const char *fpv_mma_doubt(const FpvInstruction *product, int target);
const char *fpv_fragment_doubt(const FpvInstruction *access, int target);

/* Gives the elements of wmma fragments to other lanes and registers, which changes the results of just the
 * code that depends on their layout. Returns whether there are any. For f16 and f32, the types before sm_75.
 */
bool fpv_scramble_fragments(FpvProgram *program);

/* Writes out the emitter's wmma.load, wmma.store, ldmatrix, stmatrix or movmatrix. */
void fpv_lower_matrix_move(FpvEmitter *emitter);
