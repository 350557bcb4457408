/* An accumulator that starts at 6 * 2^e and moves by less than 2 * 2^e stays in one binade. So it rounds what
 * is added to a multiple of 2^(e - 50), the difference of two of its values is exact, and what it did not
 * take, at most 2^(e - 51), can be passed down to the next level. By Cauchy-Schwarz, a partial sum is at
 * most 1, so the top level has e = 0. After each RUN terms, every level hands up what the one above can
 * take, which keeps it small at any depth. */
#include "reference/tile.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#if defined __AVX512F__
#include <immintrin.h>
enum { LANES = 8, ROWS = 8 };
#define FUSED _mm512_fmadd_pd
#elif defined __FMA__
#include <immintrin.h>
enum { LANES = 4, ROWS = 4 };
#define FUSED _mm256_fmadd_pd
#else
enum { LANES = 2, ROWS = 4 };
#define FUSED(a, b, c) ((TileVector){ fma((a)[0], (b)[0], (c)[0]), fma((a)[1], (b)[1], (c)[1]) })
#endif

typedef double TileVector __attribute__((vector_size(LANES * sizeof(double))));

enum { RUN = 128 };
static const double TOP_OFFSET = 6, MIDDLE_OFFSET = 6 * 0x1p-43;

typedef struct {
    TileVector top, middle, bottom;
} Accumulator;

static inline TileVector broadcast(double value)
{
    return value - (TileVector){ 0 };
}

/* Adds what `level` can take of `value`, and returns the rest, exactly. */
static inline TileVector deposit(TileVector *level, TileVector value)
{
    const TileVector before = *level;
    *level = before + value;
    return value - (*level - before);
}

/* The rest is at most 2^-51, so the fma rounds it by at most 2^-105. The bottom stays within
 * (RUN + 1) * 2^-51 < 2^-43, so its addition rounds by at most 2^-97, and not at all on multiples of 2^-96.
 */
static inline void add_in_two_levels(Accumulator *sum, TileVector a, TileVector b)
{
    const TileVector before = sum->top;
    sum->top = FUSED(a, b, before);
    const TileVector minus_taken = before - sum->top;
    sum->bottom += FUSED(a, b, minus_taken);
}

/* The middle gets at most 2^-51 + 2^-53 a term, so it moves by less than 2^-43 and leaves two rests of at
 * most 2^-94. Their sum rounds by at most 2^-147. The bottom stays within (2 * RUN + 1) * 2^-94 < 2^-85, so
 * its addition rounds by at most 2^-139. Neither rounds multiples of 2^-138. */
static inline void add_in_three_levels(Accumulator *sum, TileVector a, TileVector b)
{
    const TileVector product = a * b, minus_product = -product;
    const TileVector product_rest = deposit(&sum->middle, deposit(&sum->top, product));
    sum->bottom += product_rest + deposit(&sum->middle, FUSED(a, b, minus_product));
}

static inline void carry(Accumulator *sum, bool three_levels)
{
    sum->bottom = deposit(three_levels ? &sum->middle : &sum->top, sum->bottom);
    if (three_levels)
        sum->middle = deposit(&sum->top, sum->middle - MIDDLE_OFFSET) + MIDDLE_OFFSET;
}

/* ROWS by LANES sums, which stay in registers. */
__attribute__((always_inline)) static inline void sum_block(FpvTileSums *sums, size_t row, size_t column,
                                                            FpvPanel rows, FpvPanel columns, size_t depth,
                                                            bool three_levels)
{
    Accumulator block[ROWS];
    for (int i = 0; i < ROWS; i++)
        block[i] = (Accumulator){ broadcast(TOP_OFFSET), broadcast(MIDDLE_OFFSET), broadcast(0) };
    for (size_t start = 0; start < depth; start += RUN) {
        for (size_t k = start; k < MIN(start + RUN, depth); k++) {
            TileVector b;
            memcpy(&b, columns.data + k * columns.width + column, sizeof b);
#pragma GCC unroll 8
            for (int i = 0; i < ROWS; i++) {
                const TileVector a = broadcast(rows.data[k * rows.width + row + i]);
                if (three_levels)
                    add_in_three_levels(&block[i], a, b);
                else
                    add_in_two_levels(&block[i], a, b);
            }
        }
#pragma GCC unroll 8
        for (int i = 0; i < ROWS; i++)
            carry(&block[i], three_levels);
    }
#pragma GCC unroll 8
    for (int i = 0; i < ROWS; i++) {
        const TileVector parts[3] = { block[i].top - TOP_OFFSET, block[i].middle - MIDDLE_OFFSET,
                                      block[i].bottom };
        for (int level = 0; level < 3; level++)
            memcpy(&sums->parts[level][row + i][column], &parts[level], sizeof(TileVector));
    }
}

void FPV_SIMD_NAME(fpv_tile_two_levels)(FpvTileSums *sums, FpvPanel rows, FpvPanel columns, size_t depth)
{
    for (size_t row = 0; row < rows.width; row += ROWS)
        for (size_t column = 0; column < columns.width; column += LANES)
            sum_block(sums, row, column, rows, columns, depth, false);
}

void FPV_SIMD_NAME(fpv_tile_three_levels)(FpvTileSums *sums, FpvPanel rows, FpvPanel columns, size_t depth)
{
    for (size_t row = 0; row < rows.width; row += ROWS)
        for (size_t column = 0; column < columns.width; column += LANES)
            sum_block(sums, row, column, rows, columns, depth, true);
}
