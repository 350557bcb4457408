#include "reference/common.h"

#include "base/mpfr_range.h"

unsigned fpv_special_of(double value)
{
    if (isfinite(value))
        return 0;
    return isnan(value) ? FPV_SPECIAL_INPUT_NAN : value > 0 ? FPV_SPECIAL_PLUS : FPV_SPECIAL_MINUS;
}

unsigned fpv_special_times(unsigned special, double factor)
{
    const unsigned infinities = special & FPV_SPECIAL_INVALID;
    if (infinities == 0 || infinities == FPV_SPECIAL_INVALID || factor > 0)
        return special;
    return factor < 0 ? special ^ FPV_SPECIAL_INVALID : special | FPV_SPECIAL_INVALID;
}

void fpv_special_store(FpvExact *exact, size_t index, unsigned special)
{
    const double value = special == FPV_SPECIAL_PLUS    ? INFINITY
                         : special == FPV_SPECIAL_MINUS ? -INFINITY
                                                        : NAN;
    fpv_exact_set(exact, index, (FpvValue){ value, 0, 0 });
    if (special & FPV_SPECIAL_INPUT_NAN)
        exact->state[index] = FPV_EXACT_INPUT_NAN;
}

bool fpv_reference_settle_mpfr(FpvExact *exact, size_t index, mpfr_srcptr value, mpfr_srcptr radius)
{
    MPFR_DECL_INIT(lower, FPV_REFERENCE_FIRST_BITS);
    MPFR_DECL_INIT(upper, FPV_REFERENCE_FIRST_BITS);
    mpfr_sub(lower, value, radius, MPFR_RNDD);
    mpfr_add(upper, value, radius, MPFR_RNDU);
    return fpv_exact_set_interval(exact, index, lower, upper);
}

bool fpv_reference_settle_extreme(FpvExact *exact, size_t index, double hi, double lo, double radius,
                                  int scale)
{
    if (!isfinite(hi + lo + radius))
        return false;
    const int negligible = fpv_ulp_exponent(exact->type, (FpvValue){ 0 }) - 11;
    if (hi == 0 && (radius == 0 || ilogb(radius) + scale < negligible))
        return fpv_exact_set_enclosure(exact, index, 0, 0, 0);
    FPV_WIDEST_MPFR_RANGE;
    MPFR_DECL_INIT(value, FPV_REFERENCE_FIRST_BITS);
    MPFR_DECL_INIT(bound, DBL_MANT_DIG);
    mpfr_set_d(value, hi, MPFR_RNDN);
    mpfr_set_d(bound, radius, MPFR_RNDU);
    if (mpfr_add_d(value, value, lo, MPFR_RNDN) != 0)
        mpfr_add_d(bound, bound, fabs(lo), MPFR_RNDU); /* hi itself is that close */
    mpfr_mul_2si(value, value, scale, MPFR_RNDN);
    mpfr_mul_2si(bound, bound, scale, MPFR_RNDU);
    return fpv_reference_settle_mpfr(exact, index, value, bound);
}

void fpv_reference_add_effort(FpvReferenceEffort *effort, FpvReferenceEffort more)
{
    if (!effort || more.mpfr_elements == 0)
        return;
#pragma omp critical(fpv_reference_effort)
    {
        effort->mpfr_elements += more.mpfr_elements;
        effort->mpfr_bits = MAX(effort->mpfr_bits, more.mpfr_bits);
    }
}

void fpv_reference_count_done(const FpvReferenceOptions *options, size_t *done, size_t total)
{
    const size_t now = __atomic_add_fetch(done, 1, __ATOMIC_RELAXED);
    fpv_progress(options->progress, "reference", (double)now / (double)total);
}
