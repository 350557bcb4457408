/* The ULP and the error against GMP rationals, and the examples of NVIDIA's floating-point whitepaper. */
#include "num/ulp.h"

#include "tests/support/test.h"

#include <gmp.h>

static void scale_rational(mpq_t x, int exponent)
{
    if (exponent >= 0)
        mpq_mul_2exp(x, x, (mp_bitcnt_t)exponent);
    else
        mpq_div_2exp(x, x, (mp_bitcnt_t)-exponent);
}

/* Asserts the ULP, and that the error is right to a relative 2^-51 or saturated. */
static void check_against_rationals(FpvType type, double computed, FpvValue exact)
{
    mpq_t value, term;
    mpq_inits(value, term, NULL);
    mpq_set_d(value, exact.hi);
    mpq_set_d(term, exact.lo);
    mpq_add(value, value, term);
    scale_rational(value, exact.scale);
    /* The denominator is a power of two. */
    int binade = (int)mpz_sizeinbase(mpq_numref(value), 2) - (int)mpz_sizeinbase(mpq_denref(value), 2);
    const FpvTypeInfo *format = &fpv_types[type];
    int unit = CLAMP(binade, format->min_exponent, format->max_exponent) - format->precision + 1;
    mpq_set_d(term, computed);
    mpq_sub(value, term, value);
    scale_rational(value, -unit);
    double wanted = CLAMP(mpq_get_d(value), -DBL_MAX, DBL_MAX), error;
    mpq_clears(value, term, NULL);
    if (fpv_ulp_exponent(type, exact) != unit ||
        fpv_ulp_error(&error, type, computed, exact) != FPV_VERDICT_MEASURED ||
        !(fabs(error - wanted) <= fabs(wanted) * 0x1p-51 + DBL_TRUE_MIN))
        ck_abort_msg("%s: %a against (%a + %a) * 2^%d should be %a", format->name, computed, exact.hi,
                     exact.lo, exact.scale, wanted);
}

static void check_neighbours(FpvType type, FpvValue exact)
{
    uint64_t nearest = fpv_value_round(type, exact, FPV_ROUND_ZERO), largest = fpv_types[type].infinity - 1;
    uint64_t candidates[] = { nearest, nearest + 1, nearest ^ fpv_float_sign_bit(type), 0, 1, largest };
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        double computed = fpv_float_to_double(type, candidates[i]);
        if (isfinite(computed))
            check_against_rationals(type, computed, exact);
    }
}

START_TEST(error_matches_rationals_around_every_binade_edge)
{
    const FpvTypeInfo *format = &fpv_types[_i];
    static const FpvValue shapes[] = {
        { 1, 0, 0 },         { 1, -0x1p-90, 0 },          { 1, 0x1p-90, 0 },           { -1, 0x1p-90, 0 },
        { -1, -0x1p-90, 0 }, { 2 - 0x1p-52, 0x1p-54, 0 }, { G_SQRT2, -0x1.234p-55, 0 }
    };
    for (int binade = format->min_exponent - 70; binade <= format->max_exponent + 70; binade++) {
        for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
            check_neighbours(_i, (FpvValue){ shapes[i].hi, shapes[i].lo, binade });
            if (binade >= -1074 && binade <= 1023)
                check_neighbours(_i,
                                 (FpvValue){ ldexp(shapes[i].hi, binade), ldexp(shapes[i].lo, binade), 0 });
        }
    }
    check_neighbours(_i, (FpvValue){ 1.5, 0, 100000 });
    check_neighbours(_i, (FpvValue){ 1.5, 0, -100000 });
}
END_TEST

static const struct {
    double computed;
    FpvValue exact;
    FpvVerdict verdict;
    double error;
} special_cases[] = {
    { -0.0, { 0, 0, 0 }, FPV_VERDICT_MEASURED, 0 },
    { 0x1p-148, { 0, 0, 0 }, FPV_VERDICT_MISSED_ZERO, 2 },
    { 0, { 0x1p-150, 0, 0 }, FPV_VERDICT_MEASURED, -0.5 },
    { INFINITY, { INFINITY, 0, 0 }, FPV_VERDICT_MEASURED, 0 },
    { -INFINITY, { INFINITY, 0, 0 }, FPV_VERDICT_NON_FINITE, INFINITY },
    { FLT_MAX, { INFINITY, 0, 0 }, FPV_VERDICT_NON_FINITE, INFINITY },
    { INFINITY, { 0x1.ffffffp127, 0, 0 }, FPV_VERDICT_MEASURED, 0 }, /* the tie goes to infinity */
    { INFINITY, { 0x1.ffffffp127, -1, 0 }, FPV_VERDICT_NON_FINITE, INFINITY },
    { -INFINITY, { -1, 0, 5000 }, FPV_VERDICT_MEASURED, 0 },
    { FLT_MAX, { 0x1p128, 0, 0 }, FPV_VERDICT_MEASURED, -1 },
    { INFINITY, { 0, 0, 0 }, FPV_VERDICT_NON_FINITE, INFINITY },
    { NAN, { 1, 0, 0 }, FPV_VERDICT_NON_FINITE, INFINITY },
    { 1, { NAN, 0, 0 }, FPV_VERDICT_NON_FINITE, INFINITY },
    { NAN, { NAN, 0, 0 }, FPV_VERDICT_NON_FINITE, INFINITY },
};

START_TEST(zeros_infinities_and_nans_have_their_verdicts)
{
    double error;
    ck_assert_int_eq(fpv_ulp_error(&error, FPV_F32, special_cases[_i].computed, special_cases[_i].exact),
                     special_cases[_i].verdict);
    ck_assert_double_eq(error, special_cases[_i].error);
}
END_TEST

static uint64_t add(uint64_t a, uint64_t b)
{
    return fpv_float_add(FPV_F32, a, b, FPV_ROUND_NEAREST, NULL);
}

static uint64_t mul(uint64_t a, uint64_t b)
{
    return fpv_float_mul(FPV_F32, a, b, FPV_ROUND_NEAREST, NULL);
}

START_TEST(whitepaper_fusion_and_order)
{
    ck_assert_uint_eq(fpv_float_fma(FPV_F32, 0x3F800001, 0x3F800001, 0xBF800002, FPV_ROUND_NEAREST, NULL),
                      0x28800000);
    ck_assert_uint_eq(add(mul(0x3F800001, 0x3F800001), 0xBF800002), 0);
    ck_assert_uint_eq(add(add(0x40000001, 0x3F800001), 0x41000001), 0x41300002);
    ck_assert_uint_eq(add(0x40000001, add(0x3F800001, 0x41000001)), 0x41300001);
}
END_TEST

static void check_dot_product(uint64_t bits, uint64_t wanted_bits, double exact, double wanted_error)
{
    double error;
    fpv_ulp_error(&error, FPV_F32, fpv_float_to_double(FPV_F32, bits), (FpvValue){ exact, 0, 0 });
    ck_assert_uint_eq(bits, wanted_bits);
    ck_assert_double_eq_tol(error, wanted_error, 5e-4);
}

START_TEST(whitepaper_dot_product)
{
    static const uint64_t a[] = { 0x3FF42C76, 0xBF494494, 0x3F92DB19, 0x3F75DCC9 };
    static const uint64_t b[] = { 0xBF6F7CEE, 0xBF3106DA, 0x3FDCBB70, 0xBF35B25D };
    uint64_t serial = 0, fused = 0;
    double exact = 0; /* the terms are multiples of 2^-48 below 2, so a double holds each sum */
    for (int i = 0; i < 4; i++) {
        serial = add(serial, mul(a[i], b[i]));
        fused = fpv_float_fma(FPV_F32, a[i], b[i], fused, FPV_ROUND_NEAREST, NULL);
        exact += fpv_float_to_double(FPV_F32, a[i]) * fpv_float_to_double(FPV_F32, b[i]);
    }
    uint64_t pairwise = add(add(mul(a[0], b[0]), mul(a[1], b[1])), add(mul(a[2], b[2]), mul(a[3], b[3])));
    ck_assert_double_eq_tol(exact, 0.0559587528435, 1e-13);
    check_dot_product(serial, 0x3D653510, exact, 14.663);
    check_dot_product(fused, 0x3D653501, exact, -0.337);
    check_dot_product(pairwise, 0x3D653500, exact, -1.337);
}
END_TEST

FPV_TESTS(ulp)
{
    tcase_add_loop_test(tests, error_matches_rationals_around_every_binade_edge, 0, FPV_F64 + 1);
    tcase_add_loop_test(tests, zeros_infinities_and_nans_have_their_verdicts, 0, G_N_ELEMENTS(special_cases));
    tcase_add_test(tests, whitepaper_fusion_and_order);
    tcase_add_test(tests, whitepaper_dot_product);
}
