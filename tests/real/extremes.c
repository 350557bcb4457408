/* Arguments and results far beyond the floats, and the functions that stand in for MPFR's. */
#include "base/mpfr_range.h"
#include "tests/real/tools.h"

#include <float.h>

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

/* I_n(x) is the mean of e^(x cos t) cos(n t) over a turn. With N equal steps that is off by about I_(N-n)(x),
 * which is below e^(-N^2 / 3x) of it. */
static void integrate_bessel_i(mpfr_ptr mean, int order, double x)
{
    enum { STEPS = 1024 };
    MPFR_DECL_INIT(cosine, 200);
    MPFR_DECL_INIT(term, 200);
    mpfr_set_zero(mean, 1);
    for (int step = 0; step < STEPS; step++) {
        mpfr_const_pi(cosine, MPFR_RNDN);
        mpfr_mul_d(cosine, cosine, 2.0 * step / STEPS, MPFR_RNDN);
        mpfr_cos(cosine, cosine, MPFR_RNDN);
        mpfr_mul_d(term, cosine, x, MPFR_RNDN);
        mpfr_sub_d(term, term, fabs(x), MPFR_RNDN);
        mpfr_exp(term, term, MPFR_RNDN);
        if (order)
            mpfr_mul(term, term, cosine, MPFR_RNDN);
        mpfr_add(mean, mean, term, MPFR_RNDN);
    }
    mpfr_div_ui(mean, mean, STEPS, MPFR_RNDN);
}

START_TEST(
    modified_bessel_functions_hold_their_integrals) /* times e^-|x|, on both sides of each series' end */
{
    static const double samples[] = { 1e-3, -2.5, 40, 500, -700, 1023, 1025, -3000 };
    const int order = _i;
    MPFR_DECL_INIT(wanted, 200);
    g_auto(Bench) bench = bench_new(256);
    FpvRow **rows = bench.operands;
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        bench_set(&bench, 0, 0, (FpvBall){ samples[i], 0, 0 });
        bench_set(&bench, 1, 0, (FpvBall){ -fabs(samples[i]), 0, 0 });
        fpv_real_apply(bench.tier, rows[0], order ? FPV_REAL_I1 : FPV_REAL_I0, bench.in, 1);
        fpv_real_apply(bench.tier, rows[1], FPV_REAL_EXP, bench.in + 1, 1);
        fpv_real_apply(bench.tier, bench.result, FPV_REAL_MUL, bench.in, 1);
        const FpvBall ball = fpv_row_ball(bench.result, 0);
        integrate_bessel_i(wanted, order, samples[i]);
        expect_near(ball, mpfr_get_d(wanted, MPFR_RNDN));
        mpfr_sub_d(wanted, wanted, ball.hi, MPFR_RNDN);
        mpfr_sub_d(wanted, wanted, ball.lo, MPFR_RNDN);
        ck_assert_msg(fabs(mpfr_get_d(wanted, MPFR_RNDN)) <= ball.radius + 0x1p-150, "at %g", samples[i]);
    }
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
        { FPV_REAL_ERFINV, -0.0, 0, -0.0 },       { FPV_REAL_ERFINV, 0.0, 0, 0.0 },
        { FPV_REAL_NORMCDFINV, 0.5, 0, 0.0 },     { FPV_REAL_NORMCDFINV, 0, 0, -INFINITY },
        { FPV_REAL_J1, -INFINITY, 0, -0.0 },      { FPV_REAL_J1, INFINITY, 0, 0.0 },
        { FPV_REAL_J1, -0.0, 0, -0.0 },           { FPV_REAL_RCBRT, -0.0, 0, -INFINITY },
        { FPV_REAL_RCBRT, -8, 0, -0.5 },          { FPV_REAL_RCBRT, -INFINITY, 0, -0.0 },
        { FPV_REAL_SINPI, -0.0, 0, -0.0 },        { FPV_REAL_SINPI, 3, 0, 0.0 },
        { FPV_REAL_SINPI, -3, 0, -0.0 },          { FPV_REAL_SINPI, 1.5, 0, -1 },
        { FPV_REAL_COSPI, -1.5, 0, 0.0 },         { FPV_REAL_COSPI, 3, 0, -1 },
        { FPV_REAL_COSPI, 1e300, 0, 1 },          { FPV_REAL_COSPI, INFINITY, 0, NAN },
        { FPV_REAL_JN, -1, 1e10, NAN },           { FPV_REAL_YN, INT32_MIN, 2, NAN },
        { FPV_REAL_I0, -INFINITY, 0, INFINITY },  { FPV_REAL_I1, -0.0, 0, -0.0 },
        { FPV_REAL_NEXT_F32, 0, -0.0, -0.0 },     { FPV_REAL_NEXT_F32, -0x1p-149, 1, -0.0 },
        { FPV_REAL_NEXT_F32, 0.1, 1, 0.1F },      { FPV_REAL_NEXT_F32, 1e300, 0, FLT_MAX },
        { FPV_REAL_NEXT_F64, 0, -1, -0x1p-1074 }, { FPV_REAL_NEXT_F64, DBL_MAX, INFINITY, INFINITY },
        { FPV_REAL_QUOTIENT, -21, 2, -2 },        { FPV_REAL_QUOTIENT, 1, 0, 0 },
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
    tcase_add_loop_test(tests, modified_bessel_functions_hold_their_integrals, 0, 2);
    tcase_add_test(tests, half_turns_agree_with_radians);
    tcase_add_loop_test(tests, special_values_are_cudas, 0, 2);
    tcase_add_loop_test(tests, every_operation_answers_at_every_size, 0, FPV_REAL_OP_COUNT);
}
