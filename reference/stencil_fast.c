#include "reference/stencil.h"

enum {
    /* The largest input is scaled to here, which leaves room to grow, and takes what underflow loses far
     * below the smallest subnormal. */
    TOP_EXPONENT = 500,
    POINTS_PER_THREAD = 1 << 14,
    SPARE_ROWS = 3, /* a band's first new row, and its latest two */
};

/* Each thread has a band of interior rows. A new row waits in a spare one until the old has been read for
 * the last time, so that one grid is enough. */
struct FpvFastStencil {
    const FpvStencil *stencil;
    unsigned steps;
    int scale; /* the true values are 2^scale times those held */
    int bands;
    FpvExact *midpoints; /* only its hi and lo, until it is handed over */
    GPtrArray *arrays;   /* FpvArray: all the other parts */
    FpvEnclosures grid, spare;
};

static FpvEnclosures from_index(FpvEnclosures all, size_t index)
{
    return (FpvEnclosures){ all.hi + index, all.lo + index, all.radius + index,
                            all.tail ? all.tail + index : NULL };
}

static void load(FpvFastStencil *fast)
{
    const FpvStencil *stencil = fast->stencil;
    const FpvEnclosures grid = fast->grid;
    double largest = 0;
#pragma omp parallel for num_threads(fast->bands) reduction(max : largest)
    for (size_t y = 0; y < stencil->ny; y++) {
        double *row = grid.hi + y * stencil->nx;
        fpv_array_get_range(row, stencil->u, y * stencil->nx, stencil->nx);
        for (size_t x = 0; x < stencil->nx; x++) {
            if (!isfinite(row[x]))
                row[x] = 0;
            else if (fabs(row[x]) > largest)
                largest = fabs(row[x]);
        }
    }
    fast->scale = (largest > 0 ? ilogb(largest) : 0) - TOP_EXPONENT;
    const FpvScaling scaling = fpv_scaling(-fast->scale);
#pragma omp parallel for num_threads(fast->bands)
    for (size_t i = 0; i < stencil->u->count; i++) {
        grid.hi[i] = fpv_scaled(grid.hi[i], scaling);
        grid.lo[i] = 0; /* a page that is first read and then written faults twice */
        grid.radius[i] = FPV_STENCIL_UNDERFLOW;
    }
}

static bool add_array(double **part, FpvFastStencil *fast, size_t rows, GError **error)
{
    FpvArray *array = fpv_array_new(FPV_F64, 2, (size_t[]){ rows, fast->stencil->nx }, error);
    if (!array)
        return false;
    g_ptr_array_add(fast->arrays, array);
    *part = array->data;
    return true;
}

static bool allocate(FpvFastStencil *fast, int words, GError **error)
{
    const FpvArray *u = fast->stencil->u;
    if (!(fast->midpoints = fpv_exact_new(u->type, u->count, error)))
        return false;
    fast->grid = (FpvEnclosures){ .hi = fast->midpoints->hi, .lo = fast->midpoints->lo };
    const size_t rows = fast->stencil->ny, spare_rows = (size_t)fast->bands * SPARE_ROWS;
    return add_array(&fast->grid.radius, fast, rows, error) &&
           add_array(&fast->spare.hi, fast, spare_rows, error) &&
           add_array(&fast->spare.lo, fast, spare_rows, error) &&
           add_array(&fast->spare.radius, fast, spare_rows, error) &&
           (words == 2 || (add_array(&fast->grid.tail, fast, rows, error) &&
                           add_array(&fast->spare.tail, fast, spare_rows, error)));
}

FpvFastStencil *fpv_fast_stencil_new(const FpvStencil *stencil, int words, GError **error)
{
    FpvFastStencil *fast = g_new0(FpvFastStencil, 1);
    fast->stencil = stencil;
    fast->arrays = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_array_unref);
    const size_t most_bands = MIN(stencil->u->count / POINTS_PER_THREAD, stencil->ny / (4 * SPARE_ROWS));
    fast->bands = (int)CLAMP(most_bands, 1, (size_t)fpv_thread_count(stencil->options.threads));
    if (!allocate(fast, words, error)) {
        fpv_fast_stencil_free(fast);
        return NULL;
    }
    load(fast);
    return fast;
}

void fpv_fast_stencil_free(FpvFastStencil *fast)
{
    if (!fast)
        return;
    fpv_exact_free(fast->midpoints);
    g_ptr_array_unref(fast->arrays);
    g_free(fast);
}

static size_t band_top(const FpvFastStencil *fast, int band)
{
    return 1 + (fast->stencil->ny - 2) * band / fast->bands;
}

static FpvEnclosures spare_row(const FpvFastStencil *fast, int band, size_t y)
{
    const size_t row = (size_t)band * SPARE_ROWS + (y == band_top(fast, band) ? 0 : 1 + y % 2);
    return from_index(fast->spare, row * fast->stencil->nx);
}

static void commit_row(const FpvFastStencil *fast, int band, size_t y)
{
    const FpvEnclosures from = spare_row(fast, band, y),
                        to = from_index(fast->grid, y * fast->stencil->nx + 1);
    const size_t size_bytes = (fast->stencil->nx - 2) * sizeof(double);
    memcpy(to.hi, from.hi, size_bytes);
    memcpy(to.lo, from.lo, size_bytes);
    memcpy(to.radius, from.radius, size_bytes);
    if (to.tail)
        memcpy(to.tail, from.tail, size_bytes);
}

/* Leaves the first and last rows uncommitted, since the next bands read them. */
static void step_band(const FpvFastStencil *fast, int band)
{
    const size_t top = band_top(fast, band), nx = fast->stencil->nx;
    for (size_t y = top; y < band_top(fast, band + 1); y++) {
        const FpvEnclosures from = from_index(fast->grid, y * nx + 1);
        FPV_SIMD_PICK(fpv_stencil_row)(spare_row(fast, band, y), from, nx - 2, fast->stencil);
        if (y > top + 1)
            commit_row(fast, band, y - 1);
    }
}

static void step(const FpvFastStencil *fast)
{
#pragma omp parallel num_threads(fast->bands)
    {
#pragma omp for
        for (int band = 0; band < fast->bands; band++)
            step_band(fast, band);
#pragma omp for nowait
        for (int band = 0; band < fast->bands; band++) {
            commit_row(fast, band, band_top(fast, band));
            commit_row(fast, band, band_top(fast, band + 1) - 1);
        }
    }
}

void fpv_fast_stencil_advance(FpvFastStencil *fast, unsigned steps)
{
    const FpvStencil *stencil = fast->stencil;
    for (; fast->steps < steps && stencil->nx > 2 && stencil->ny > 2; fast->steps++) {
        fpv_progress_at(stencil->options.progress,
                        (FpvProgressPoint){ "reference", (double)fast->steps / stencil->last_step,
                                            fast->steps + 1, stencil->last_step });
        step(fast);
    }
}

void fpv_fast_stencil_settle(FpvExact *exact, const FpvFastStencil *fast)
{
    const FpvEnclosures grid = fast->grid;
#pragma omp parallel for num_threads(fast->bands)
    for (size_t i = 0; i < exact->count; i++) {
        if (!fpv_stencil_is_pending(exact, i))
            continue;
        double hi = grid.hi[i], lo = grid.lo[i], radius = grid.radius[i];
        if (grid.tail) {
            hi = fpv_reference_two_sum(&lo, hi, lo);
            radius = (radius + fabs(grid.tail[i])) * (1 + 0x1p-51);
        }
        fpv_reference_settle(exact, i, hi, lo, radius, fast->scale);
    }
}

FpvExact *fpv_fast_stencil_settle_in_place(FpvFastStencil *fast)
{
    fpv_fast_stencil_settle(fast->midpoints, fast);
    return g_steal_pointer(&fast->midpoints);
}
