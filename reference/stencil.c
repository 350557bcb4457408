#include "reference/stencil.h"

/* How many times dearer a term is in MPFR than in three words. */
enum { MPFR_COST = 25 };

struct FpvStencilReference {
    FpvStencil stencil;
    unsigned steps;
    FpvFastStencil *fast;              /* in two words; NULL for MPFR alone */
    FpvFastStencil *deep;              /* in three; NULL until it is needed */
    uint8_t *specials, *next_specials; /* FPV_SPECIAL_* for each point; NULL if the input is finite */
};

static bool read_weights(FpvStencil *stencil, const FpvArray *weights, unsigned points, GError **error)
{
    for (int i = 0; i < 9; i++) {
        const int dx = i % 3 - 1, dy = i / 3 - 1;
        if (points == 5 && dx && dy)
            continue;
        const unsigned k = stencil->points++;
        stencil->weights[k] = fpv_array_get(weights, i);
        stencil->dx[k] = dx;
        stencil->dy[k] = dy;
        if (!isfinite(stencil->weights[k]))
            return fpv_fail(error, FPV_ERROR_INPUT, "the weight in row %d, column %d is not finite", dy + 2,
                            dx + 2);
    }
    return true;
}

static void find_specials(FpvStencilReference *reference)
{
    const FpvArray *u = reference->stencil.u;
    double values[256];
    for (size_t first = 0; first < u->count; first += G_N_ELEMENTS(values)) {
        const size_t count = MIN(G_N_ELEMENTS(values), u->count - first);
        fpv_array_get_range(values, u, first, count);
        for (size_t i = 0; i < count; i++) {
            if (isfinite(values[i]))
                continue;
            if (!reference->specials)
                reference->specials = g_malloc0(u->count);
            reference->specials[first + i] = (uint8_t)fpv_special_of(values[i]);
        }
    }
    if (reference->specials)
        reference->next_specials = g_memdup2(reference->specials, u->count);
}

FpvStencilReference *fpv_reference_stencil_new(const FpvArray *u, const FpvArray *weights, unsigned points,
                                               unsigned last_step, const FpvReferenceOptions *options,
                                               GError **error)
{
    g_autoptr(FpvStencilReference) reference = g_new0(FpvStencilReference, 1);
    reference->stencil = (FpvStencil){ .u = u, .nx = u->shape[1], .ny = u->shape[0], .options = *options };
    reference->stencil.last_step = last_step;
    if (!read_weights(&reference->stencil, weights, points, error))
        return NULL;
    if (!options->mpfr_only && !(reference->fast = fpv_fast_stencil_new(&reference->stencil, 2, error)))
        return NULL;
    find_specials(reference);
    return g_steal_pointer(&reference);
}

void fpv_reference_stencil_free(FpvStencilReference *stencil)
{
    if (!stencil)
        return;
    fpv_fast_stencil_free(stencil->fast);
    fpv_fast_stencil_free(stencil->deep);
    g_free(stencil->specials);
    g_free(stencil->next_specials);
    g_free(stencil);
}

static void spread_specials(FpvStencilReference *reference)
{
    const FpvStencil *stencil = &reference->stencil;
    uint8_t *before = reference->specials, *after = reference->next_specials;
#pragma omp parallel for num_threads(fpv_thread_count(stencil->options.threads))
    for (size_t y = 1; y < stencil->ny - 1; y++) {
        for (size_t x = 1; x < stencil->nx - 1; x++) {
            unsigned special = 0;
            for (unsigned k = 0; k < stencil->points; k++) {
                const unsigned neighbour = before[(y + stencil->dy[k]) * stencil->nx + x + stencil->dx[k]];
                special |= neighbour ? fpv_special_times(neighbour, stencil->weights[k]) : 0;
            }
            after[y * stencil->nx + x] = (uint8_t)special;
        }
    }
    reference->specials = after;
    reference->next_specials = before;
}

/* The border is a copy, so it needs no proof and keeps the sign of a zero. */
static void store_border(FpvExact *exact, const FpvStencil *stencil)
{
    for (size_t y = 0; y < stencil->ny; y++) {
        const size_t stride = y == 0 || y == stencil->ny - 1 ? 1 : MAX(stencil->nx - 1, 1);
        for (size_t i = y * stencil->nx; i < (y + 1) * stencil->nx; i += stride)
            fpv_exact_set(exact, i, (FpvValue){ fpv_array_get(stencil->u, i), 0, 0 });
    }
}

static FpvExact *settle_in_two_words(FpvStencilReference *reference, GError **error)
{
    const FpvArray *u = reference->stencil.u;
    if (!reference->fast)
        return fpv_exact_new(u->type, u->count, error);
    fpv_fast_stencil_advance(reference->fast, reference->steps);
    if (reference->steps == reference->stencil.last_step)
        return fpv_fast_stencil_settle_in_place(reference->fast);
    FpvExact *exact = fpv_exact_new(u->type, u->count, error);
    if (exact)
        fpv_fast_stencil_settle(exact, reference->fast);
    return exact;
}

/* An element of a long run depends on so much of the grid that a second pass over all of it beats MPFR. */
static bool settle_in_three_words(FpvExact *exact, FpvStencilReference *reference, GError **error)
{
    const size_t pending =
        fpv_exact_count_state(exact, FPV_EXACT_SKIPPED) + fpv_exact_count_state(exact, FPV_EXACT_UNDECIDED);
    const double points_each = (double)reference->steps * reference->steps;
    if (!reference->fast || MPFR_COST * (double)pending * points_each < (double)exact->count)
        return true;
    if (!reference->deep && !(reference->deep = fpv_fast_stencil_new(&reference->stencil, 3, error)))
        return false;
    fpv_fast_stencil_advance(reference->deep, reference->steps);
    fpv_fast_stencil_settle(exact, reference->deep);
    return true;
}

FpvExact *fpv_reference_stencil_at(FpvStencilReference *stencil, unsigned steps, FpvReferenceEffort *effort,
                                   GError **error)
{
    g_assert(stencil->steps <= steps && steps <= stencil->stencil.last_step &&
             stencil->steps < stencil->stencil.last_step);
    for (; stencil->steps < steps; stencil->steps++)
        if (stencil->specials)
            spread_specials(stencil);
    g_autoptr(FpvExact) exact = settle_in_two_words(stencil, error);
    if (!exact)
        return NULL;
    store_border(exact, &stencil->stencil);
    for (size_t i = 0; stencil->specials && i < exact->count; i++)
        if (stencil->specials[i])
            fpv_special_store(exact, i, stencil->specials[i]);
    if (!settle_in_three_words(exact, stencil, error) ||
        !fpv_slow_stencil_settle(exact, &stencil->stencil, steps, effort, error))
        return NULL;
    return g_steal_pointer(&exact);
}
