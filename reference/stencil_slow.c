/* The stencil in MPFR, from the input, on no more of the grid than the wanted elements depend on. */
#include "base/mpfr_range.h"
#include "reference/stencil.h"

#include <omp.h>

enum { SMALLEST_PATCH = 64, CELLS_TO_SHARE = 2048 };

/* Columns left to right - 1 of rows top to bottom - 1. */
typedef struct {
    size_t left, right, top, bottom;
} Rectangle;

/* Two copies of a box of the grid, one for the even steps and one for the odd. */
typedef struct {
    Rectangle box;
    mpfr_ptr cells;
    void *limbs;
} Window;

static size_t area(Rectangle box)
{
    return (box.right - box.left) * (box.bottom - box.top);
}

/* What lies within `reach` of the box, and at least `margin` from the outside of the grid. */
static Rectangle grow(const FpvStencil *stencil, Rectangle box, size_t reach, size_t margin)
{
    return (Rectangle){ MAX(box.left, reach + margin) - reach, MIN(box.right + reach, stencil->nx - margin),
                        MAX(box.top, reach + margin) - reach, MIN(box.bottom + reach, stencil->ny - margin) };
}

/* Shrinks the box around its pending elements, and counts them. */
static size_t find_pending(Rectangle *box, const FpvExact *exact, size_t nx)
{
    Rectangle found = { box->right, box->left, box->bottom, box->top };
    size_t count = 0;
    for (size_t y = box->top; y < box->bottom; y++) {
        for (size_t x = box->left; x < box->right; x++) {
            if (fpv_stencil_is_pending(exact, y * nx + x)) {
                found = (Rectangle){ MIN(found.left, x), MAX(found.right, x + 1), MIN(found.top, y), y + 1 };
                count++;
            }
        }
    }
    *box = found;
    return count;
}

static mpfr_ptr cell(const Window *window, unsigned step, size_t x, size_t y)
{
    const Rectangle box = window->box;
    return window->cells + step % 2 * area(box) + (y - box.top) * (box.right - box.left) + x - box.left;
}

static void window_clear(Window *window)
{
    g_free(window->cells);
    g_free(window->limbs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Window, window_clear)

/* The limbs are ours, since GMP aborts where memory runs out. */
static bool window_allocate(Window *window, long bits)
{
    const size_t count = 2 * area(window->box), cell_bytes = mpfr_custom_get_size(bits);
    if (!fpv_memory_check(count * (sizeof(mpfr_t) + cell_bytes), "the stencil", NULL))
        return false;
    window->cells = g_try_malloc_n(count, sizeof(mpfr_t));
    window->limbs = g_try_malloc_n(count, cell_bytes);
    if (!window->cells || !window->limbs)
        return false;
    for (size_t i = 0; i < count; i++)
        mpfr_custom_init_set(window->cells + i, MPFR_ZERO_KIND, 0, bits,
                             (char *)window->limbs + i * cell_bytes);
    return true;
}

/* Returns the largest magnitude. */
static double window_load(const Window *window, const FpvStencil *stencil)
{
    double largest = 0;
    for (size_t y = window->box.top; y < window->box.bottom; y++) {
        for (size_t x = window->box.left; x < window->box.right; x++) {
            const double value = fpv_array_get(stencil->u, y * stencil->nx + x);
            if (!isfinite(value))
                continue;
            mpfr_set_d(cell(window, 0, x, y), value, MPFR_RNDN);
            mpfr_set_d(cell(window, 1, x, y), value, MPFR_RNDN);
            largest = MAX(largest, fabs(value));
        }
    }
    return largest;
}

/* Returns whether any sum rounded. */
static bool step_row(const Window *window, const FpvStencil *stencil, Rectangle box, size_t y, unsigned step)
{
    FPV_WIDEST_MPFR_RANGE;
    MPFR_DECL_INIT(weight, DBL_MANT_DIG);
    bool has_rounded = false;
    for (size_t x = box.left; x < box.right; x++)
        mpfr_set_zero(cell(window, step, x, y), 1);
    for (unsigned k = 0; k < stencil->points; k++) {
        mpfr_set_d(weight, stencil->weights[k], MPFR_RNDN);
        for (size_t x = box.left; x < box.right; x++) {
            mpfr_ptr sum = cell(window, step, x, y);
            mpfr_srcptr neighbour = cell(window, step - 1, x + stencil->dx[k], y + stencil->dy[k]);
            has_rounded |= mpfr_fma(sum, weight, neighbour, sum, MPFR_RNDN) != 0;
        }
    }
    return has_rounded;
}

/* The same for all the steps. Its rows go to several threads only where the patches do not. */
static bool window_run(const Window *window, const FpvStencil *stencil, Rectangle wanted, unsigned steps)
{
    const int threads = omp_in_parallel() ? 1 : fpv_thread_count(stencil->options.threads);
    bool has_rounded = false;
    for (unsigned step = 1; step <= steps; step++) {
        const Rectangle box = grow(stencil, wanted, steps - step, 1);
#pragma omp parallel for num_threads(threads) if (area(box) >= CELLS_TO_SHARE) reduction(| : has_rounded)
        for (size_t y = box.top; y < box.bottom; y++)
            has_rounded |= step_row(window, stencil, box, y, step);
    }
    return has_rounded;
}

/* Let G be at least 1 and at least the sum of the weights' magnitudes. At step s every partial sum is below
 * 2 G^s largest, so its nine roundings come to less than 2^(5 - bits) G^s largest. Each later step
 * multiplies that by at most G. */
static void bound_error(mpfr_ptr bound, const FpvStencil *stencil, double largest, unsigned steps, long bits)
{
    mpfr_set_zero(bound, 1);
    for (unsigned k = 0; k < stencil->points; k++)
        mpfr_add_d(bound, bound, fabs(stencil->weights[k]), MPFR_RNDU);
    if (mpfr_cmp_ui(bound, 1) < 0)
        mpfr_set_ui(bound, 1, MPFR_RNDU);
    mpfr_pow_ui(bound, bound, steps, MPFR_RNDU);
    mpfr_mul_d(bound, bound, largest, MPFR_RNDU);
    mpfr_mul_ui(bound, bound, steps, MPFR_RNDU);
    mpfr_mul_2si(bound, bound, 5 - bits, MPFR_RNDU);
}

/* Settles what `bits` can prove. Returns false only for lack of memory. */
static bool settle_box(FpvExact *exact, const FpvStencil *stencil, Rectangle wanted, unsigned steps,
                       long bits)
{
    FPV_WIDEST_MPFR_RANGE;
    g_auto(Window) window = { .box = grow(stencil, wanted, steps, 0) };
    if (!window_allocate(&window, bits))
        return false;
    const double largest = window_load(&window, stencil);
    const bool has_rounded = window_run(&window, stencil, wanted, steps);
    MPFR_DECL_INIT(bound, DBL_MANT_DIG);
    bound_error(bound, stencil, has_rounded ? largest : 0, steps, bits);
    for (size_t y = wanted.top; y < wanted.bottom; y++)
        for (size_t x = wanted.left; x < wanted.right; x++)
            if (fpv_stencil_is_pending(exact, y * stencil->nx + x))
                fpv_reference_settle_mpfr(exact, y * stencil->nx + x, cell(&window, steps, x, y), bound);
    return true;
}

/* The doubling ends, since any bound far enough below the smallest subnormal proves any value. */
static bool settle_together(FpvExact *exact, const FpvStencil *stencil, Rectangle box, unsigned steps,
                            FpvReferenceEffort *effort)
{
    FpvReferenceEffort spent = { .mpfr_elements = find_pending(&box, exact, stencil->nx) };
    for (size_t pending = spent.mpfr_elements; pending; pending = find_pending(&box, exact, stencil->nx)) {
        spent.mpfr_bits = MAX(FPV_REFERENCE_FIRST_BITS, 2 * spent.mpfr_bits);
        if (!settle_box(exact, stencil, box, steps, spent.mpfr_bits))
            return false;
    }
    fpv_reference_add_effort(effort, spent);
    return true;
}

/* Scattered elements cost less one at a time. The window halfway through stands for the cost. */
static bool settle_patch(FpvExact *exact, const FpvStencil *stencil, Rectangle box, unsigned steps,
                         FpvReferenceEffort *effort)
{
    const size_t pending = find_pending(&box, exact, stencil->nx), alone = ((size_t)steps + 1) * (steps + 1);
    if (pending == 0)
        return true;
    if (pending >= area(grow(stencil, box, steps / 2, 0)) / alone)
        return settle_together(exact, stencil, box, steps, effort);
    for (size_t y = box.top; y < box.bottom; y++)
        for (size_t x = box.left; x < box.right; x++)
            if (!settle_together(exact, stencil, (Rectangle){ x, x + 1, y, y + 1 }, steps, effort))
                return false;
    return true;
}

bool fpv_slow_stencil_settle(FpvExact *exact, const FpvStencil *stencil, unsigned steps,
                             FpvReferenceEffort *effort, GError **error)
{
    /* Patches are wide beside the margin that each needs, so that little is computed twice. */
    const size_t side = MAX(SMALLEST_PATCH, 8 * (size_t)steps);
    const size_t across = (stencil->nx + side - 1) / side,
                 patches = across * ((stencil->ny + side - 1) / side);
    size_t done = 0;
    bool fits = true;
    const int threads = fpv_thread_count(stencil->options.threads);
#pragma omp parallel for num_threads(threads) if (patches >= (size_t)threads) schedule(dynamic) reduction(&& : fits)
    for (size_t patch = 0; patch < patches; patch++) {
        const size_t left = patch % across * side, top = patch / across * side;
        const Rectangle box = { left, MIN(left + side, stencil->nx), top, MIN(top + side, stencil->ny) };
        fits = fits && settle_patch(exact, stencil, box, steps, effort);
        fpv_reference_count_done(&stencil->options, &done, patches);
    }
    return fits || fpv_fail(error, FPV_ERROR_INPUT,
                            "not enough memory for %u steps in MPFR: try fewer, or a smaller grid", steps);
}
