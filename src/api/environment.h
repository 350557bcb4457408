/* The calling thread's floating-point modes, MPFR range and locale, set aside while the library works. */
#pragma once

#include "base/mpfr_range.h"

#include <fenv.h>
#include <glib.h>
#include <locale.h>
#include <stdbool.h>

typedef struct {
    fenv_t floating_point;
    bool has_unusual_modes;
    FpvMpfrRange mpfr_range;
    locale_t locale;
} FpvCallerEnvironment;

/* Gives the thread what the proofs assume, rounding to nearest with subnormals, which a program built with
 * -ffast-math lacks; MPFR's widest range; and the C locale, so that numbers are written with a point. */
FpvCallerEnvironment fpv_environment_enter(void);
void fpv_environment_leave(const FpvCallerEnvironment *callers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FpvCallerEnvironment, fpv_environment_leave)
