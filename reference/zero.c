#include "base/mpfr_range.h"
#include "reference/dot.h"

typedef struct {
    FpvExact *difference, *sign;
    const FpvArray *rows;
    double epsilon;
} Zero;

/* a * b == *product + *error exactly, or else this returns false. */
static bool split_product(double *product, double *error, double a, double b)
{
    *product = a * b;
    *error = fma(a, b, -*product);
    return fabs(*product) < 0x1p1000 && (fabs(*product) > 0x1p-900 || a == 0 || b == 0);
}

static void store_sign(const Zero *zero, size_t i, int sign)
{
    fpv_exact_set_integer(zero->sign, i, (uint32_t)sign);
}

/* Every two-sum is exact, so the midpoint leaves out only the two dropped terms. */
static bool settle_fast(const Zero *zero, size_t i)
{
    const size_t n = zero->rows->shape[1];
    double ab, ab_error, cd, cd_error;
    if (!split_product(&ab, &ab_error, fpv_array_get(zero->rows, i), fpv_array_get(zero->rows, n + i)) ||
        !split_product(&cd, &cd_error, fpv_array_get(zero->rows, 2 * n + i),
                       fpv_array_get(zero->rows, 3 * n + i)))
        return false;
    double rests[3], dropped[2], lo;
    const double leading = fpv_reference_two_sum(&rests[0], ab, -cd);
    const double trailing = fpv_reference_two_sum(&rests[1], ab_error, -cd_error);
    const double sum = fpv_reference_two_sum(&rests[2], leading, trailing);
    const double two_rests = fpv_reference_two_sum(&dropped[0], rests[0], rests[1]);
    const double hi =
        fpv_reference_two_sum(&lo, sum, fpv_reference_two_sum(&dropped[1], two_rests, rests[2]));
    const double radius = 2 * (fabs(dropped[0]) + fabs(dropped[1]));
    const double doubt = 2 * (fabs(lo) + radius), excess = fabs(hi) - zero->epsilon;
    if (doubt > 0 && fabs(excess) <= doubt)
        return false;
    store_sign(zero, i, excess <= 0 ? 0 : hi > 0 ? 1 : -1);
    return fpv_reference_settle(zero->difference, i, hi, lo, radius, 0);
}

static void settle_slow(const Zero *zero, size_t i, FpvDot *dot)
{
    const size_t n = zero->rows->shape[1];
    const FpvFactors a_and_c = { zero->rows, i, 2 * n, true }, b_and_d = { zero->rows, n + i, 2 * n, false };
    fpv_dot_store(zero->difference, i, dot, a_and_c, b_and_d, 2);
    /* A comparison with a NaN gives 0. */
    store_sign(zero, i,
               (mpfr_cmp_d(dot->sum, zero->epsilon) > 0) - (mpfr_cmp_d(dot->sum, -zero->epsilon) < 0));
}

bool fpv_reference_zero(FpvExact **difference, FpvExact **sign, const FpvArray *rows, double epsilon,
                        const FpvReferenceOptions *options, FpvReferenceEffort *effort, GError **error)
{
    const size_t count = rows->shape[1];
    g_autoptr(FpvExact) differences = fpv_exact_new(rows->type, count, error);
    g_autoptr(FpvExact) signs = differences ? fpv_exact_new(FPV_I32, count, error) : NULL;
    if (!signs)
        return false;
    const Zero zero = { differences, signs, rows, epsilon };
#pragma omp parallel num_threads(fpv_thread_count(options->threads))
    {
        FPV_WIDEST_MPFR_RANGE;
        FpvDot dot;
        fpv_dot_init(&dot);
#pragma omp for schedule(dynamic, 4096)
        for (size_t i = 0; i < count; i++)
            if (options->mpfr_only || !settle_fast(&zero, i))
                settle_slow(&zero, i, &dot);
        fpv_dot_clear(&dot, effort);
    }
    *difference = g_steal_pointer(&differences);
    *sign = g_steal_pointer(&signs);
    return true;
}
