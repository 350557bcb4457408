/* The modified Bessel functions of the first kind, which MPFR lacks. */
#pragma once

#include "real/interval.h"

void fpv_compose_bessel_i0(FpvInterval *out, const FpvInterval *const in[]);
void fpv_compose_bessel_i1(FpvInterval *out, const FpvInterval *const in[]);
