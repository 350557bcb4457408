/* MPFR's exponent range and flags belong to each thread, and OpenMP's threads are shared with the program
 * that calls the library. So whatever computes on a thread widens the range there, and puts it back. */
#pragma once

#include <glib.h>
#include <mpfr.h>

typedef struct {
    mpfr_exp_t min, max;
    mpfr_flags_t flags;
} FpvMpfrRange;

/* Returns what the thread had. */
static inline FpvMpfrRange fpv_mpfr_range_widen(void)
{
    const FpvMpfrRange before = { mpfr_get_emin(), mpfr_get_emax(), mpfr_flags_save() };
    mpfr_set_emin(mpfr_get_emin_min());
    mpfr_set_emax(mpfr_get_emax_max());
    return before;
}

static inline void fpv_mpfr_range_restore(const FpvMpfrRange *before)
{
    mpfr_set_emin(before->min);
    mpfr_set_emax(before->max);
    mpfr_flags_restore(before->flags, MPFR_FLAGS_ALL);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvMpfrRange, fpv_mpfr_range_restore)

/* Until the end of the enclosing block. */
#define FPV_WIDEST_MPFR_RANGE G_GNUC_UNUSED g_auto(FpvMpfrRange) mpfr_range_before = fpv_mpfr_range_widen()
