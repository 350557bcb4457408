#include "measure/measure.h"

#include "base/mpfr_range.h"
#include "base/threads.h"
#include "measure/element.h"
#include "measure/tally.h"

typedef struct {
    size_t rows, columns;                      /* of the output */
    size_t cell_rows, cell_columns;            /* zero where there is no map */
    double cells[FPV_MAP_SIDE * FPV_MAP_SIDE]; /* set only as far as they go */
} Map;

static Map *new_map(const FpvArray *output, bool is_wanted)
{
    Map *map = g_new(Map, 1);
    map->cell_rows = map->cell_columns = 0;
    if (!is_wanted || output->rank < 2 || output->count == 0)
        return map;
    map->columns = output->shape[output->rank - 1];
    map->rows = output->count / map->columns;
    map->cell_rows = MIN(map->rows, FPV_MAP_SIDE);
    map->cell_columns = MIN(map->columns, FPV_MAP_SIDE);
    for (size_t cell = 0; cell < map->cell_rows * map->cell_columns; cell++)
        map->cells[cell] = FPV_NOT_MEASURED;
    return map;
}

/* On the map, what is wrong by no number of ULPs outranks every error. */
static void mark_unbounded(double *errors, const FpvPiece *piece)
{
    for (size_t i = 0; i < piece->count; i++) {
        if (errors[i] >= 0 || piece->exact->state[piece->first + i] == FPV_EXACT_SKIPPED)
            continue;
        const FpvVerdict verdict =
            fpv_measure_element(piece->computed, piece->exact, piece->first + i).verdict;
        if (verdict == FPV_VERDICT_NON_FINITE || verdict == FPV_VERDICT_MISSED_ZERO)
            errors[i] = INFINITY;
    }
}

static void add_to_map(Map *map, double *errors, const FpvPiece *piece)
{
    if (map->cell_rows == 0)
        return;
    const size_t first = piece->first, count = piece->count;
    mark_unbounded(errors, piece);
    for (size_t i = 0; i < count;) {
        size_t row = (first + i) / map->columns, column = (first + i) % map->columns;
        size_t cell_row = row * map->cell_rows / map->rows,
               cell_column = column * map->cell_columns / map->columns;
        size_t next_column = ((cell_column + 1) * map->columns + map->cell_columns - 1) / map->cell_columns;
        double *cell = &map->cells[cell_row * map->cell_columns + cell_column], largest = *cell;
        for (size_t end = MIN(count, i + next_column - column); i < end; i++)
            largest = MAX(largest, errors[i]);
        *cell = largest;
    }
}

static FpvStats *measure(const FpvArray *computed, const FpvExact *exact, const FpvTolerance *tolerance,
                         unsigned threads, bool in_detail)
{
    g_assert(computed->count == exact->count);
    g_autoptr(FpvExact) nearest = exact->ties ? fpv_exact_new_nearest(exact, computed) : NULL;
    exact = nearest ? nearest : exact;
    g_autoptr(FpvTally) tally = fpv_tally_new(exact->type, tolerance);
    g_autofree Map *map = new_map(computed, in_detail);
#pragma omp parallel num_threads(fpv_thread_count(threads)) if (exact->count > FPV_WORTH_THREADS)
    {
        FPV_WIDEST_MPFR_RANGE;
        g_autoptr(FpvTally) own_tally = fpv_tally_new(exact->type, tolerance);
        g_autofree Map *own_map = new_map(computed, in_detail);
#pragma omp for nowait
        for (size_t first = 0; first < exact->count; first += FPV_CHUNK) {
            double errors[FPV_CHUNK];
            const FpvPiece piece = { computed, exact, first, .count = MIN(FPV_CHUNK, exact->count - first) };
            fpv_tally_add(own_tally, errors, piece);
            add_to_map(own_map, errors, &piece);
        }
#pragma omp critical(fpv_measure_merge)
        {
            fpv_tally_merge(tally, own_tally);
            for (size_t cell = 0; cell < map->cell_rows * map->cell_columns; cell++)
                map->cells[cell] = MAX(map->cells[cell], own_map->cells[cell]);
        }
    }
    FpvStats *stats = fpv_tally_finish(tally);
    stats->map_rows = (unsigned)map->cell_rows;
    stats->map_columns = (unsigned)map->cell_columns;
    memcpy(stats->map, map->cells, map->cell_rows * map->cell_columns * sizeof *map->cells);
    if (in_detail && stats->max_ulp > 0)
        fpv_refine_percentiles(stats, fpv_tally_buckets(tally), computed, exact, threads);
    return stats;
}

FpvStats *fpv_measure(const FpvArray *computed, const FpvExact *exact, const FpvTolerance *tolerance,
                      unsigned threads)
{
    return measure(computed, exact, tolerance, threads, true);
}

FpvStats *fpv_measure_briefly(const FpvArray *computed, const FpvExact *exact, unsigned threads)
{
    return measure(computed, exact, NULL, threads, false);
}
