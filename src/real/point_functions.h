/* Functions that MPFR 4.1 lacks, or gives other special cases than CUDA, in its manner: the result is rounded
 * to nearest, or at least to a neighbour of the true value, and the sign of the return value says on which
 * side of that it lies. */
#pragma once

#include <mpfr.h>

int fpv_mpfr_rcp(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
int fpv_mpfr_rsqrt(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
int fpv_mpfr_sinpi(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
int fpv_mpfr_cospi(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
int fpv_mpfr_lgamma(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
int fpv_mpfr_erfcinv(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
int fpv_mpfr_logb(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
int fpv_mpfr_fraction(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
int fpv_mpfr_mantissa(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
int fpv_mpfr_exponent(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
int fpv_mpfr_ldexp(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr exponent, mpfr_rnd_t rounding);
int fpv_mpfr_j1(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t rounding);
/* A negative order gives NaN, as in CUDA. */
int fpv_mpfr_jn(mpfr_ptr out, mpfr_srcptr order, mpfr_srcptr x, mpfr_rnd_t rounding);
int fpv_mpfr_yn(mpfr_ptr out, mpfr_srcptr order, mpfr_srcptr x, mpfr_rnd_t rounding);
/* The low three bits of the whole number nearest to x / y, with its sign. It is 0 where there is none. */
int fpv_mpfr_quotient(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
/* The first f32 or f64 that lies past x, going toward y; or y, if they are equal. */
int fpv_mpfr_next_f32(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
int fpv_mpfr_next_f64(mpfr_ptr out, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
