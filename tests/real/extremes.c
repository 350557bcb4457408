/* Arguments and results far beyond the floats, and the functions that stand in for MPFR's. */
#include "base/mpfr_range.h"
#include "tests/real/tools.h"

static FpvBall at(Bench *bench, FpvRealOp op, double a, double b)
{
    return bench_apply(bench, op, (FpvBall){ a, 0, 0 }, (FpvBall){ b, 0, 0 }, (FpvBall){ 0 });
}

static void expect_near(FpvBall ball, double wanted)
{
    ck_assert_msg(fabs(ball.hi - wanted) <= 0x1p-50 * fabs(wanted) && ball.radius <= 0x1p-70 * fabs(wanted),
                  "%a +- %a, not %a", ball.hi, ball.radius, wanted);
}

/* e^x / (e^x + e^(x + 1)), as a softmax without a shift has it. */
static FpvBall share_of_sum(double x)
{
    g_auto(Bench) bench = bench_new(256);
    FpvRow **rows = bench.operands;
    for (unsigned i = 0; i < 2; i++) {
        bench_set(&bench, i, 0, (FpvBall){ x, i, 0 });
        fpv_real_apply(bench.tier, rows[i], FPV_REAL_EXP, bench.in + i, 1);
    }
    fpv_real_apply(bench.tier, rows[1], FPV_REAL_ADD, bench.in, 1);
    fpv_real_apply(bench.tier, bench.result, FPV_REAL_DIV, bench.in, 1);
    return fpv_row_ball(bench.result, 0);
}

START_TEST(the_range_is_the_widest_whatever_the_threads_was)
{
    FPV_WIDEST_MPFR_RANGE;
    mpfr_set_emin(-10);
    mpfr_set_emax(10);
    expect_near(share_of_sum(-1e9), 1 / (1 + M_E));
    expect_near(share_of_sum(1e18), 1 / (1 + M_E));
    ck_assert(!fpv_ball_is_known(share_of_sum(-1e19)) && !fpv_ball_is_known(share_of_sum(1e19)));
    ck_assert(mpfr_get_emin() == -10 && mpfr_get_emax() == 10);
}
END_TEST

START_TEST(erfcx_holds_the_product_of_its_factors_and_goes_beyond_it)
{
    FPV_WIDEST_MPFR_RANGE;
    g_auto(Bench) bench = bench_new(_i ? 256 : 0);
    MPFR_DECL_INIT(scale, 600);
    MPFR_DECL_INIT(tail, 600);
    static const double samples[] = { 100, 129, 257, 30000, 1e9 };
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        mpfr_set_d(tail, samples[i], MPFR_RNDN);
        mpfr_sqr(scale, tail, MPFR_RNDN);
        mpfr_exp(scale, scale, MPFR_RNDN);
        mpfr_erfc(tail, tail, MPFR_RNDN);
        mpfr_mul(tail, tail, scale, MPFR_RNDN);
        const FpvBall ball = at(&bench, FPV_REAL_ERFCX, samples[i], 0);
        expect_near(ball, mpfr_get_d(tail, MPFR_RNDN));
        mpfr_sub_d(tail, tail, ball.hi, MPFR_RNDN);
        mpfr_sub_d(tail, tail, ball.lo, MPFR_RNDN);
        ck_assert(fabs(mpfr_get_d(tail, MPFR_RNDN)) <= ball.radius);
    }
    expect_near(at(&bench, FPV_REAL_ERFCX, 1e20, 0), M_2_SQRTPI / 2 / 1e20);
    expect_near(at(&bench, FPV_REAL_ERFCX, 1e250, 0), M_2_SQRTPI / 2 / 1e250);
}
END_TEST

START_TEST(half_turns_agree_with_radians)
{
    g_auto(Bench) bench = bench_new(256);
    for (int step = -40; step <= 40; step++) {
        const double x = step / 8.0 + 1 / 32.0;
        expect_near(at(&bench, FPV_REAL_SINPI, x, 0), (double)sinl(M_PIl * x));
        expect_near(at(&bench, FPV_REAL_COSPI, x + 0x1p40, 0), (double)cosl(M_PIl * x));
    }
    expect_near(at(&bench, FPV_REAL_SINPI, -1e-200, 0), -M_PI * 1e-200);
    expect_near(at(&bench, FPV_REAL_COSPI, -1e-200, 0), 1);
}
END_TEST

START_TEST(special_values_are_cudas)
{
    static const struct {
        FpvRealOp op;
        double a, b, result;
    } cases[] = {
        { FPV_REAL_ERFINV, -0.0, 0, -0.0 },   { FPV_REAL_ERFINV, 0.0, 0, 0.0 },
        { FPV_REAL_NORMCDFINV, 0.5, 0, 0.0 }, { FPV_REAL_NORMCDFINV, 0, 0, -INFINITY },
        { FPV_REAL_J1, -INFINITY, 0, -0.0 },  { FPV_REAL_J1, INFINITY, 0, 0.0 },
        { FPV_REAL_J1, -0.0, 0, -0.0 },       { FPV_REAL_RCBRT, -0.0, 0, -INFINITY },
        { FPV_REAL_RCBRT, -8, 0, -0.5 },      { FPV_REAL_RCBRT, -INFINITY, 0, -0.0 },
        { FPV_REAL_SINPI, -0.0, 0, -0.0 },    { FPV_REAL_SINPI, 3, 0, 0.0 },
        { FPV_REAL_SINPI, -3, 0, -0.0 },      { FPV_REAL_SINPI, 1.5, 0, -1 },
        { FPV_REAL_COSPI, -1.5, 0, 0.0 },     { FPV_REAL_COSPI, 3, 0, -1 },
        { FPV_REAL_COSPI, 1e300, 0, 1 },      { FPV_REAL_COSPI, INFINITY, 0, NAN },
        { FPV_REAL_JN, -1, 1e10, NAN },       { FPV_REAL_YN, INT32_MIN, 2, NAN },
    };
    g_auto(Bench) bench = bench_new(_i ? 256 : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const FpvBall got = at(&bench, cases[i].op, cases[i].a, cases[i].b);
        const bool same = fpv_double_bits(got.hi) == fpv_double_bits(cases[i].result);
        ck_assert_msg((isnan(cases[i].result) ? isnan(got.hi) : same) && got.radius == 0, "case %zu: %a", i,
                      got.hi);
    }
}
END_TEST

/* An assertion in MPFR ends this test, and so does a call that runs past the suite's limit. */
START_TEST(every_operation_answers_at_every_size)
{
    static const double sizes[] = {
        0, 0x1p-1074, 1e-30, 3, 1000, 30000, 1e9, INT32_MAX, 1e19, 1e300, INFINITY
    };
    g_auto(Bench) fast = bench_new(0), fine = bench_new(256);
    const size_t count = 2 * G_N_ELEMENTS(sizes);
    for (size_t i = 0; i < count * (fpv_real_op_operands(_i) == 2 ? count : 1); i++) {
        const double a = sizes[i % count / 2] * (i % 2 ? -1 : 1);
        const double b = sizes[i / count / 2] * (i / count % 2 ? -1 : 1);
        const FpvBall first = at(&fast, _i, a, b), second = at(&fine, _i, a, b);
        const double gap = fabs((first.hi - second.hi) + (first.lo - second.lo));
        ck_assert_msg(!(gap > 2 * (first.radius + second.radius)), "%s(%g, %g) is both %a and %a",
                      fpv_real_op_name(_i), a, b, first.hi, second.hi);
    }
}
END_TEST

FPV_TESTS(extremes)
{
    tcase_add_test(tests, the_range_is_the_widest_whatever_the_threads_was);
    tcase_add_loop_test(tests, erfcx_holds_the_product_of_its_factors_and_goes_beyond_it, 0, 2);
    tcase_add_test(tests, half_turns_agree_with_radians);
    tcase_add_loop_test(tests, special_values_are_cudas, 0, 2);
    tcase_add_loop_test(tests, every_operation_answers_at_every_size, 0, FPV_REAL_OP_COUNT);
}
