#include "api/environment.h"

#include <float.h>
#include <omp.h>

FpvCallerEnvironment fpv_environment_enter(void)
{
    FpvCallerEnvironment callers;
    fegetenv(&callers.floating_point);
    volatile double subnormal = DBL_TRUE_MIN;
    callers.has_unusual_modes = fegetround() != FE_TONEAREST || subnormal + subnormal == 0;
    fesetenv(FE_DFL_ENV);
    /* OpenMP's workers keep the modes that they were started with, so they are ended to be started again. */
    if (callers.has_unusual_modes)
        omp_pause_resource_all(omp_pause_soft);
    callers.mpfr_range = fpv_mpfr_range_widen();
    callers.locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    /* GLib makes its own C locale on first use. A thread that waits for another to do so gets an errno, which
     * g_ascii_string_to_unsigned takes for a bad number. */
    g_ascii_strtoull("0", NULL, 10);
    return callers;
}

void fpv_environment_leave(const FpvCallerEnvironment *callers)
{
    freelocale(uselocale(callers->locale));
    fpv_mpfr_range_restore(&callers->mpfr_range);
    if (callers->has_unusual_modes)
        omp_pause_resource_all(omp_pause_soft);
    fesetenv(&callers->floating_point);
}
