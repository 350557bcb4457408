/* Each element takes its value from the first tier that proves it: two levels, three levels, MPFR. */
#include "base/mpfr_range.h"
#include "reference/dot.h"
#include "reference/panels.h"

/* The column panels of a strip stay in the second-level cache while the rows go by. */
enum { STRIP_COLUMNS = 8 * FPV_TILE };

typedef struct {
    FpvExact *exact;
    const FpvArray *a, *b;
    FpvPanels rows, columns;
    bool mpfr_only;
} Product;

/* Bit FPV_TILE * i + j stands for row + i and column + j. */
typedef struct {
    size_t row, column;
    uint64_t pending;
} Tile;

static Tile whole_tile(const Product *product, size_t row, size_t column)
{
    Tile tile = { row, column, 0 };
    const uint64_t one_row = (UINT64_C(1) << MIN(FPV_TILE, product->b->shape[1] - column)) - 1;
    for (size_t i = 0; i < MIN(FPV_TILE, product->a->shape[0] - row); i++)
        tile.pending |= one_row << FPV_TILE * i;
    return tile;
}

/* The bound is tile.h's. Elements that were stored as zero move a sum by at most depth * 2^-300 more, which
 * that bound has room for, and they never pass the test of quanta. */
static void settle_sums(const Product *product, Tile *tile, const FpvTileSums *sums, int quantum)
{
    const double bound = ldexp((double)product->rows.depth, quantum);
    for (uint64_t left = tile->pending; left; left &= left - 1) {
        const int bit = __builtin_ctzll(left), i = bit / FPV_TILE, j = bit % FPV_TILE;
        const FpvLine *row = &product->rows.lines[tile->row + i];
        const FpvLine *column = &product->columns.lines[tile->column + j];
        if (!row->is_finite || !column->is_finite)
            continue;
        double rest, dropped, lo;
        const double sum = fpv_reference_two_sum(&rest, sums->parts[0][i][j], sums->parts[1][i][j]);
        const double hi =
            fpv_reference_two_sum(&lo, sum, fpv_reference_two_sum(&dropped, rest, sums->parts[2][i][j]));
        const bool is_exact = row->quantum + column->quantum >= quantum || row->end <= column->first ||
                              column->end <= row->first;
        const double radius = (is_exact ? 0 : bound) + 2 * fabs(dropped);
        const size_t index = (tile->row + i) * product->columns.line_count + tile->column + j;
        if (fpv_reference_settle(product->exact, index, hi, lo, radius, row->scale + column->scale))
            tile->pending &= ~(UINT64_C(1) << bit);
    }
}

static void settle_fast(const Product *product, Tile *tile)
{
    const FpvPanel rows = fpv_panel(&product->rows, tile->row),
                   columns = fpv_panel(&product->columns, tile->column);
    FpvTileSums sums;
    FPV_SIMD_PICK(fpv_tile_two_levels)(&sums, rows, columns, product->rows.depth);
    settle_sums(product, tile, &sums, FPV_TWO_LEVEL_QUANTUM);
    if (!tile->pending)
        return;
    FPV_SIMD_PICK(fpv_tile_three_levels)(&sums, rows, columns, product->rows.depth);
    settle_sums(product, tile, &sums, FPV_THREE_LEVEL_QUANTUM);
}

static void settle_tile(const Product *product, Tile tile, FpvDot *dot)
{
    if (!product->mpfr_only)
        settle_fast(product, &tile);
    const size_t depth = product->b->shape[0], width = product->b->shape[1];
    for (uint64_t left = tile.pending; left; left &= left - 1) {
        const int bit = __builtin_ctzll(left);
        const size_t row = tile.row + bit / FPV_TILE, column = tile.column + bit % FPV_TILE;
        const FpvFactors a = { product->a, row * depth, 1, false }, b = { product->b, column, width, false };
        fpv_dot_store(product->exact, row * width + column, dot, a, b, depth);
    }
}

static void settle_all(const Product *product, const FpvReferenceOptions *options, FpvReferenceEffort *effort)
{
    const size_t height = product->a->shape[0], width = product->b->shape[1];
    const size_t tiles_down = (height + FPV_TILE - 1) / FPV_TILE;
    const size_t tasks = tiles_down * ((width + STRIP_COLUMNS - 1) / STRIP_COLUMNS);
    size_t done = 0;
#pragma omp parallel num_threads(fpv_thread_count(options->threads))
    {
        FPV_WIDEST_MPFR_RANGE;
        FpvDot dot;
        fpv_dot_init(&dot);
#pragma omp for schedule(dynamic)
        for (size_t task = 0; task < tasks; task++) {
            const size_t row = task % tiles_down * FPV_TILE, left = task / tiles_down * STRIP_COLUMNS;
            for (size_t column = left; column < MIN(left + STRIP_COLUMNS, width); column += FPV_TILE)
                settle_tile(product, whole_tile(product, row, column), &dot);
            fpv_reference_count_done(options, &done, tasks);
        }
        fpv_dot_clear(&dot, effort);
    }
}

static bool fits_doubles(const FpvArray *matrix)
{
    if (matrix->type == FPV_I64 || matrix->type == FPV_U64)
        for (size_t i = 0; i < matrix->count; i++)
            if (fabs(fpv_array_get(matrix, i)) >= 0x1p53)
                return false;
    return true;
}

static bool check_factors(const FpvArray *a, const FpvArray *b, GError **error)
{
    if (a->rank != 2 || b->rank != 2 || a->shape[1] != b->shape[0]) {
        g_autofree char *left = fpv_shape_text(a->rank, a->shape), *right = fpv_shape_text(b->rank, b->shape);
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "cannot multiply a of shape %s by b of shape %s: they must be MxK and KxN", left,
                        right);
    }
    if (!fits_doubles(a) || !fits_doubles(b))
        return fpv_fail(error, FPV_ERROR_UNSUPPORTED, "integers in a product must be below 2^53");
    return true;
}

FpvExact *fpv_reference_matmul(FpvType type, const FpvArray *a, const FpvArray *b,
                               const FpvReferenceOptions *options, FpvReferenceEffort *effort, GError **error)
{
    if (!check_factors(a, b, error))
        return NULL;
    g_autoptr(FpvExact) exact = fpv_exact_new(type, a->shape[0] * b->shape[1], error);
    if (!exact)
        return NULL;
    g_auto(FpvPanels) rows = { 0 };
    g_auto(FpvPanels) columns = { 0 };
    const int threads = fpv_thread_count(options->threads);
    if (!options->mpfr_only && (!fpv_panels_pack(&rows, a, false, threads, error) ||
                                !fpv_panels_pack(&columns, b, true, threads, error)))
        return NULL;
    settle_all(&(Product){ exact, a, b, rows, columns, options->mpfr_only }, options, effort);
    return g_steal_pointer(&exact);
}
