#include "api/environment.h"

#include <float.h>
#include <omp.h>

/* OpenMP's workers keep the modes that they were started with, so they are ended to be started again. */
static void restart_workers_if(bool needed)
{
    if (needed)
        omp_pause_resource_all(omp_pause_soft);
}

FpvCallerEnvironment fpv_environment_enter(void)
{
    FpvCallerEnvironment callers;
    fegetenv(&callers.floating_point);
    volatile double subnormal = DBL_TRUE_MIN;
    callers.has_unusual_modes = fegetround() != FE_TONEAREST || subnormal + subnormal == 0;
    fesetenv(FE_DFL_ENV);
    restart_workers_if(callers.has_unusual_modes);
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
    restart_workers_if(callers->has_unusual_modes);
    fesetenv(&callers->floating_point);
}
