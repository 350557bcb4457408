/* Products of integers, which are exact until C is added. */
#include "emu/tensor/tensor.h"

enum { LINE_BYTES = 2 * FPV_MOST_DEPTH, RUN = 16, MOST_SUMS = 16 * FPV_MOST_COLUMNS };

typedef uint8_t ByteLine[LINE_BYTES];
typedef int16_t NumberLine[2 * LINE_BYTES];

/* By A's row or B's column. */
static void gather(ByteLine lines[], const FpvWarp *warp, const FpvStep *step, FpvMatrixRole role)
{
    const FpvProduct *product = step->detail;
    const FpvSlot *slots = step->sources + fpv_first_source(step->instruction, role);
    for (unsigned element = 0; element < product->lengths[role]; element += 4) {
        FPV_ALL_LANES(lane) {
            const FpvMatrixCell cell = product->cells[role][element][lane];
            memcpy(role == FPV_MATRIX_A ? &lines[cell.row][cell.column] : &lines[cell.column][cell.row],
                   &fpv_words(warp, slots[element / 4])[lane], 4);
        }
    }
}

/* The high nibbles go after the low ones. */
static void spread(int16_t *restrict numbers, const uint8_t *restrict bytes, unsigned count, bool is_nibbles,
                   FpvType type)
{
    const int sign = type == FPV_U8 ? 0 : is_nibbles ? 8 : 128, mask = is_nibbles ? 15 : 255;
    for (unsigned index = 0; index < count; index++)
        numbers[index] = (int16_t)(((bytes[index] & mask) ^ sign) - sign);
    for (unsigned index = 0; is_nibbles && index < count; index++)
        numbers[count + index] = (int16_t)((bytes[index] >> 4 ^ sign) - sign);
}

static void multiply_numbers(int32_t *sums, ByteLine a[], ByteLine b[], const FpvInstruction *product,
                             const FpvPartners *partners)
{
    const FpvMatrixInfo *matrix = &product->matrix;
    const bool is_nibbles = matrix->byte_product == FPV_BYTES_NIBBLES;
    const unsigned length = (unsigned)matrix->k << is_nibbles;
    _Alignas(64) NumberLine rows[FPV_MOST_ROWS], column;
    for (unsigned row = 0; row < matrix->m; row++) {
        ByteLine dense = { 0 };
        for (unsigned held = 0; matrix->is_sparse && held < fpv_product_depth(matrix); held++)
            dense[partners->at[row][held]] = a[row][held];
        spread(rows[row], matrix->is_sparse ? dense : a[row], matrix->k, is_nibbles, product->source_type);
    }
    for (unsigned line = 0; line < matrix->n; line++) {
        spread(column, b[line], matrix->k, is_nibbles, matrix->b_type);
        for (unsigned row = 0; row < matrix->m; row++) {
            int32_t sum = 0;
            for (unsigned index = 0; index < length / RUN * RUN; index++)
                sum += rows[row][index] * column[index];
            *sums++ = sum;
        }
    }
}

static void count_bits(int32_t *sums, ByteLine a[], ByteLine b[], const FpvMatrixInfo *matrix)
{
    for (unsigned line = 0; line < matrix->n; line++) {
        for (unsigned row = 0; row < matrix->m; row++) {
            int32_t sum = 0;
            for (unsigned first = 0; first < matrix->k; first += sizeof(uint64_t)) {
                uint64_t x, y;
                memcpy(&x, &a[row][first], sizeof x);
                memcpy(&y, &b[line][first], sizeof y);
                sum += __builtin_popcountll(matrix->byte_product == FPV_BYTES_AND_COUNT ? x & y : x ^ y);
            }
            *sums++ = sum;
        }
    }
}

void FPV_SIMD_NAME(fpv_add_integer_products)(FpvWarp *warp, const FpvStep *step, const FpvPartners *partners)
{
    const FpvInstruction *instruction = step->instruction;
    const FpvMatrixInfo *matrix = &instruction->matrix;
    ByteLine a[FPV_MOST_ROWS], b[FPV_MOST_COLUMNS];
    int32_t sums[MOST_SUMS]; /* column after column */
    gather(a, warp, step, FPV_MATRIX_A);
    gather(b, warp, step, FPV_MATRIX_B);
    if (matrix->byte_product == FPV_BYTES_WHOLE || matrix->byte_product == FPV_BYTES_NIBBLES)
        multiply_numbers(sums, a, b, instruction, partners);
    else
        count_bits(sums, a, b, matrix);
    const FpvSlot *addends = step->sources + fpv_first_source(instruction, FPV_MATRIX_C);
    const bool saturates = instruction->modifiers & FPV_MOD_SATFINITE;
    uint32_t results[MOST_SUMS / FPV_WARP_SIZE][FPV_WARP_SIZE];
    for (unsigned element = 0; element < instruction->destination_count; element++) {
        const FpvMatrixCell *cells = ((const FpvProduct *)step->detail)->cells[FPV_MATRIX_C][element];
        FPV_ALL_LANES(lane) {
            const int64_t total = (int64_t)(int32_t)fpv_words(warp, addends[element])[lane] +
                                  sums[cells[lane].column * matrix->m + cells[lane].row];
            results[element][lane] = (uint32_t)(saturates ? CLAMP(total, INT32_MIN, INT32_MAX) : total);
        }
    }
    for (unsigned element = 0; element < instruction->destination_count; element++)
        memcpy(fpv_words(warp, step->destinations[element]), results[element], sizeof results[element]);
}
