/* A product of two f32 has 48 bits and lies within 2^-298 and 2^256, so a double holds it, and no two_sum
 * overflows. */
#include "tools/reals/plain_products.h"

#include "emu/tensor/bands.h"
#include "plan/plan.h"
#include "real/balls.h"

/* Adds to *lost whatever the pair could not keep. Starting from -0 gives a sum of zeros its sign. */
FPV_VECTOR_INLINE Pairs sum_products(Vector *lost, const double *row, const double *b,
                                     const uint8_t *partners, unsigned depth)
{
    Pairs sum = { splat(-0.0), splat(0) };
    for (unsigned held = 0; held < depth; held++) {
        const Pairs head = two_sum(sum.hi, load(b + (size_t)partners[held] * BAND_COLUMNS) * row[held]);
        const Pairs tail = two_sum(sum.lo, head.lo);
        sum = (Pairs){ head.hi, tail.hi };
        *lost += absolute(tail.lo);
    }
    return sum;
}

bool FPV_SIMD_NAME(fpv_sum_plain_products)(FpvPlainSum sums[], const FpvWarp *warp, const FpvStep *step,
                                           const FpvPartners *partners)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvMatrixInfo *matrix = &instruction->matrix;
    const unsigned depth = fpv_product_depth(matrix);
    _Alignas(64) double a[FPV_MOST_ROWS * FPV_MOST_DEPTH], b[2 * FPV_MOST_DEPTH * FPV_MOST_COLUMNS],
        heads[MOST_SUMS], tails[MOST_SUMS];
    gather(a, matrix->m, warp, step, FPV_MATRIX_A, fpv_real_type(instruction->source_type));
    gather(b, matrix->k, warp, step, FPV_MATRIX_B, fpv_real_type(matrix->b_type));
    Vector lost = splat(0);
    for (uint8_t line = 0; line < matrix->m; line++) {
        double row[FPV_MOST_DEPTH];
        for (unsigned held = 0; held < depth; held++)
            row[held] = a[place_of((FpvMatrixCell){ line, (uint8_t)held }, matrix->m)] *
                        (matrix->is_negated ? -1 : 1);
        for (unsigned column = 0; column < matrix->n; column += FPV_VECTOR_LANES) {
            const Pairs sum =
                sum_products(&lost, row, b + place_of((FpvMatrixCell){ 0, (uint8_t)column }, matrix->k),
                             partners->at[line], depth);
            const size_t place = place_of((FpvMatrixCell){ line, (uint8_t)column }, matrix->m);
            store(heads + place, FULL_MASK, sum.hi);
            store(tails + place, FULL_MASK, sum.lo);
        }
    }
    const FpvProduct *product = step->detail;
    for (unsigned element = 0; element < product->lengths[FPV_MATRIX_C]; element++) {
        FPV_ALL_LANES(lane) {
            const size_t place = place_of(product->cells[FPV_MATRIX_C][element][lane], matrix->m);
            sums[element].head[lane] = heads[place];
            sums[element].tail[lane] = tails[place];
        }
    }
    return (is_zero(lost) & FULL_MASK) == FULL_MASK;
}
