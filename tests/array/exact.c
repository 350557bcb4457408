#include "array/exact.h"

#include "tests/support/test.h"

static const struct {
    FpvType type;
    double hi, lo, radius;
    bool proven;
    double settled;
} enclosures[] = {
    { FPV_F32, 1.5, 0, 0x1p-33, true, 1.5 },
    { FPV_F32, 1.5, 0, 0x1.01p-33, false, 0 },
    { FPV_F64, 1.5, 0x1p-60, 0x1p-63, true, 1.5 },
    { FPV_F32, 1, 0, 0x1.fp-34, true, 1 },
    { FPV_F32, 1, -0x1p-60, 0x1.fp-34, false, 0 }, /* below 1 the ULP is half as large */
    { FPV_F32, -1 + 0x1p-50, 0, 0x1p-49, true, -1 },
    { FPV_F32, 1 - 0x1p-50, 0, 0x1p-52, true, 1 - 0x1p-50 },
    { FPV_F32, 0x1p-170, 0, 0x1p-165, true, 0 },
    { FPV_F32, 0x1p-170, 0, 0x1p-175, true, 0x1p-170 },
    { FPV_F32, 0, 0, 0x1p-158, false, 0 },
    { FPV_F64, 0, 0, DBL_TRUE_MIN, false, 0 },
    { FPV_F64, 0, 0, 0, true, 0 },
    { FPV_F32, 0x1.8p300, 0, 0x1p230, true, 0x1.8p300 },
    { FPV_F32, 0x1.8p300, 0, 0x1p240, false, 0 },
    { FPV_F32, INFINITY, 0, 0, true, INFINITY },
    { FPV_F32, INFINITY, 0, 1, false, 0 },
    { FPV_F32, 1.5, 0, INFINITY, false, 0 },
    { FPV_F32, 1.5, 0, NAN, false, 0 },
};

START_TEST(enclosures_prove_a_thousandth_of_an_ulp)
{
    g_autoptr(FpvExact) exact = fpv_exact_new(enclosures[_i].type, 1, NULL);
    bool proven =
        fpv_exact_set_enclosure(exact, 0, enclosures[_i].hi, enclosures[_i].lo, enclosures[_i].radius);
    ck_assert_int_eq(proven, enclosures[_i].proven);
    ck_assert_int_eq(exact->state[0], proven ? FPV_EXACT_PROVEN : FPV_EXACT_UNDECIDED);
    ck_assert_double_eq(exact->hi[0], enclosures[_i].settled);
}
END_TEST

static void read_back(mpfr_t x, const FpvExact *exact, size_t index)
{
    FpvValue value = fpv_exact_get(exact, index);
    mpfr_set_d(x, value.hi, MPFR_RNDN);
    mpfr_add_d(x, x, value.lo, MPFR_RNDN);
    mpfr_mul_2si(x, x, value.scale, MPFR_RNDN);
}

static bool is_within_bound(FpvType type, FpvValue value, mpfr_t stored, mpfr_t end)
{
    mpfr_sub(end, end, stored, MPFR_RNDN);
    mpfr_mul_2si(end, end, 10 - fpv_ulp_exponent(type, value), MPFR_RNDN);
    return mpfr_cmpabs_ui(end, 1) <= 0;
}

/* Whatever is accepted is within the bound, and whatever is four times narrower is accepted. */
START_TEST(intervals_are_settled_soundly_and_tightly)
{
    const FpvTypeInfo *format = &fpv_types[_i];
    g_autoptr(GRand) rng = g_rand_new_with_seed(_i);
    g_autoptr(FpvExact) exact = fpv_exact_new(_i, 1, NULL);
    mpfr_t lower, upper, stored;
    mpfr_inits2(300, lower, upper, stored, NULL);
    for (int trial = 0; trial < 20000; trial++) {
        int binade = g_rand_int_range(rng, format->min_exponent - 80, format->max_exponent);
        int unit = MAX(binade, format->min_exponent) - format->precision + 1;
        int width = unit - 10 + g_rand_int_range(rng, -8, 4);
        mpfr_set_d(upper, trial % 2 ? 1 : g_rand_double_range(rng, 1, 2), MPFR_RNDN);
        mpfr_mul_2si(upper, upper, binade, MPFR_RNDN);
        mpfr_setsign(upper, upper, g_rand_boolean(rng), MPFR_RNDN);
        mpfr_set_si_2exp(stored, g_rand_int_range(rng, 0, 1024), width - 10, MPFR_RNDN);
        mpfr_sub(lower, upper, stored, MPFR_RNDN);
        mpfr_set_si_2exp(stored, 1, width, MPFR_RNDN);
        mpfr_add(upper, lower, stored, MPFR_RNDN);
        if (!fpv_exact_set_interval(exact, 0, lower, upper)) {
            ck_assert_int_gt(width, unit - 12);
            continue;
        }
        read_back(stored, exact, 0);
        FpvValue value = fpv_exact_get(exact, 0);
        if (!is_within_bound(_i, value, stored, lower) || !is_within_bound(_i, value, stored, upper))
            ck_abort_msg("trial %d: %a + %a at scale %d", trial, value.hi, value.lo, value.scale);
    }
    mpfr_clears(lower, upper, stored, NULL);
}
END_TEST

START_TEST(a_scale_appears_only_beyond_two_doubles)
{
    static const long exponents[] = { 0, 1000, -1070, 1030, -100000 };
    g_autoptr(FpvExact) exact = fpv_exact_new(FPV_F64, G_N_ELEMENTS(exponents), NULL);
    MPFR_DECL_INIT(third, 106);
    MPFR_DECL_INIT(stored, 200);
    for (size_t i = 0; i < exact->count; i++) {
        mpfr_set_si_2exp(third, 1, exponents[i], MPFR_RNDN);
        mpfr_div_ui(third, third, 3, MPFR_RNDN);
        fpv_exact_set_mpfr(exact, i, third);
        read_back(stored, exact, i);
        ck_assert(mpfr_equal_p(stored, third));
        ck_assert_int_eq(exact->scale != NULL, i >= 2);
    }
    g_autoptr(FpvArray) rows = fpv_exact_to_array(exact, NULL);
    const double wanted[] = { 1.0 / 3, 0x1p1000 / 3, 5 * DBL_TRUE_MIN, INFINITY, 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        ck_assert_double_eq(fpv_array_get(rows, i), wanted[i]);
    ck_assert_double_eq_tol(fpv_array_get(rows, exact->count), 0x1p-54 / 3, 0x1p-106);
}
END_TEST

START_TEST(saved_rows_read_back)
{
    g_autoptr(FpvExact) exact = fpv_exact_new(FPV_F32, 2, NULL);
    fpv_exact_set(exact, 1, (FpvValue){ 2, -0x1p-70, 0 });
    exact->state[1] = _i ? FPV_EXACT_ESTIMATED : FPV_EXACT_PROVEN;
    ck_assert_uint_eq(fpv_exact_count_state(exact, FPV_EXACT_SKIPPED), 1);
    g_autoptr(FpvArray) rows = fpv_exact_to_array(exact, NULL);
    ck_assert_double_nan(fpv_array_get(rows, 0));
    g_autoptr(FpvExact) again = fpv_exact_new_from_rows(FPV_F32, rows, NULL);
    ck_assert(again->hi[1] == 2 && again->lo[1] == -0x1p-70);
}
END_TEST

START_TEST(a_reference_of_long_integers_stays_exact)
{
    g_autoptr(FpvArray) reference =
        fpv_array_new_from_data(FPV_U64, 0, NULL, &(uint64_t){ UINT64_MAX }, NULL);
    g_autoptr(FpvExact) exact = fpv_exact_new_from_array(FPV_F64, reference, NULL);
    ck_assert(exact->hi[0] == 0x1p64 && exact->lo[0] == -1);
}
END_TEST

FPV_TESTS(exact)
{
    tcase_add_loop_test(tests, enclosures_prove_a_thousandth_of_an_ulp, 0, G_N_ELEMENTS(enclosures));
    tcase_add_loop_test(tests, intervals_are_settled_soundly_and_tightly, 0, FPV_F64 + 1);
    tcase_add_test(tests, a_scale_appears_only_beyond_two_doubles);
    tcase_add_loop_test(tests, saved_rows_read_back, 0, 2);
    tcase_add_test(tests, a_reference_of_long_integers_stays_exact);
}
