#include "fpverify.h"
#include "tests/support/test.h"

#include <fenv.h>
#include <math.h>

enum { COUNT = 64, THREADS = 4 };

static FpvCheck *saxpy_check(float a, size_t y_count)
{
    float x[COUNT];
    for (int i = 0; i < COUNT; i++)
        x[i] = 1.0F / (float)(i + 1);
    g_autofree char *path = fpv_test_source_path("doc/examples/saxpy.cu");
    FpvCheck *check = fpv_check_new_from_words((const char *const[]){ "run", path, NULL });
    fpv_check_add(check, "--grid 1 --block %d --arg i32:%d --arg f32:%a", COUNT, COUNT, a);
    fpv_check_input(check, NULL, FPV_FLOAT32, x, COUNT);
    fpv_check_inout(check, "y", FPV_FLOAT32, x, y_count);
    return check;
}

START_TEST(verifies_a_kernel_on_the_callers_buffers)
{
    FpvCheck *check = saxpy_check(0.7F, COUNT);
    ck_assert_msg(fpv_check_run(check) == FPV_PASSED, "%s", fpv_check_text(check));
    ck_assert_double_eq(fpv_check_figure(check, "fmad-on", "y", "correctly_rounded"), COUNT);
    ck_assert_double_gt(fpv_check_figure(check, "fmad-off", "y", "max_ulp"), 0.5);
    ck_assert_double_eq(fpv_check_figure(check, NULL, NULL, "max_ulp"),
                        fpv_check_figure(check, "fmad-off", "y", "max_ulp"));
    ck_assert_double_nan(fpv_check_figure(check, "debug", "y", "max_ulp"));
    ck_assert_double_nan(fpv_check_figure(check, NULL, NULL, "max_ulps"));
    ck_assert_ptr_null(fpv_check_finding(check, 0, NULL));
    fpv_check_free(check);
}
END_TEST

START_TEST(tells_a_programs_outputs_apart_by_kernel)
{
    g_autofree char *source = fpv_test_source_path("tests/programs/nightly.cu");
    g_autofree char *settings = fpv_test_write_file("settings.txt", "1000 1 0", -1);
    FpvCheck *check =
        fpv_check_new_from_words((const char *const[]){ "program", source, "--", settings, NULL });
    ck_assert_msg(fpv_check_run(check) == FPV_PASSED, "%s", fpv_check_text(check));
    ck_assert_str_eq(fpv_check_output_name(check, 0), "out in shifted");
    ck_assert_double_le(fpv_check_figure(check, NULL, "out in scale", "max_ulp"), 0.5);
    ck_assert_double_gt(fpv_check_figure(check, NULL, "out", "max_ulp"), 100);
    ck_assert(!fpv_check_computed(check, NULL, NULL, &(FpvHostArray){ 0 }));
    fpv_check_free(check);
}
END_TEST

START_TEST(gives_a_findings_cause_and_line)
{
    FpvCheck *check = saxpy_check(2, COUNT - 1);
    int line = 0;
    ck_assert_int_eq(fpv_check_run(check), FPV_FAILED);
    ck_assert_str_eq(fpv_check_finding(check, 0, &line), "out-of-bounds");
    ck_assert_int_eq(line, 5);
    fpv_check_free(check);
}
END_TEST

START_TEST(compares_with_doubles)
{
    const float computed[] = { 1, 2 };
    const double reference[] = { 1 + 0x3p-23, 2 };
    FpvCheck *check = fpv_check_new("compare --max-ulp 2");
    fpv_check_against_doubles(check, FPV_FLOAT32, computed, reference, 2);
    ck_assert_int_eq(fpv_check_run(check), FPV_FAILED);
    ck_assert_double_eq(fpv_check_figure(check, NULL, NULL, "max_ulp"), 3);
    fpv_check_free(check);
}
END_TEST

START_TEST(takes_floats_of_one_byte)
{
    const uint8_t one = _i ? 0x3c : 0x38;
    FpvCheck *check = fpv_check_new("compare");
    fpv_check_against_doubles(check, _i ? FPV_FLOAT8_E5M2 : FPV_FLOAT8_E4M3, &one, (double[]){ 1.5 }, 1);
    ck_assert_int_eq(fpv_check_run(check), FPV_PASSED);
    ck_assert_double_eq(fpv_check_figure(check, NULL, NULL, "max_ulp"), _i ? 2 : 4);
    fpv_check_free(check);
}
END_TEST

static double stencil_mean_ulp(void)
{
    FpvCheck *check = fpv_check_new("stencil --size 300 --steps 2 --fmad=off --device cpu --threads 2");
    fpv_check_run(check);
    const double mean = fpv_check_figure(check, NULL, NULL, "mean_ulp");
    fpv_check_free(check);
    return mean;
}

START_TEST(ignores_and_restores_the_callers_rounding_mode)
{
#pragma omp parallel num_threads(2)
    fesetround(FE_UPWARD);
    const double upward = stencil_mean_ulp();
    ck_assert_int_eq(fegetround(), FE_UPWARD);
#pragma omp parallel num_threads(2)
    fesetround(FE_TONEAREST);
    ck_assert_double_eq_tol(upward, stencil_mean_ulp(), 1e-12);
}
END_TEST

static void keep_fraction(void *latest, const char *stage, double fraction_done)
{
    if (g_str_equal(stage, "fmad-on"))
        *(double *)latest = fraction_done;
}

static void keep_step(void *latest, const char *stage, G_GNUC_UNUSED double fraction_done, size_t step,
                      size_t step_count)
{
    if (g_str_equal(stage, "fmad-on"))
        *(double *)latest = (double)(step - 1) / (double)step_count;
}

START_TEST(progress_follows_the_steps)
{
    double latest = 0;
    FpvCheck *check = fpv_check_new("stencil --size 8 --steps 4 --fmad=on --device cpu --threads 1");
    if (_i)
        fpv_check_set_step_progress(check, keep_step, &latest);
    else
        fpv_check_set_progress(check, keep_fraction, &latest);
    ck_assert_int_eq(fpv_check_run(check), FPV_PASSED);
    ck_assert_double_eq(latest, 0.75);
    fpv_check_free(check);
}
END_TEST

static double mean_ulp_in_mpfr(const char *command)
{
    FpvCheck *check = fpv_check_new(command);
    fpv_check_add(check, "--reference mpfr --fmad=off --device cpu --threads 2");
    ck_assert_int_eq(fpv_check_run(check), FPV_PASSED);
    const double mean = fpv_check_figure(check, NULL, NULL, "mean_ulp");
    fpv_check_free(check);
    return mean;
}

START_TEST(ignores_and_restores_the_callers_mpfr_range)
{
    const char *command = _i ? "matmul --size 40" : "stencil --size 300 --steps 2";
    const double usual = mean_ulp_in_mpfr(command);
    const mpfr_exp_t min = mpfr_get_emin(), max = mpfr_get_emax();
    int changed = 0;
#pragma omp parallel num_threads(2) reduction(| : changed)
    changed |= mpfr_set_emin(-2) | mpfr_set_emax(2);
    const double narrow = mean_ulp_in_mpfr(command);
#pragma omp parallel num_threads(2) reduction(| : changed)
    {
        changed |= mpfr_get_emin() != -2 || mpfr_get_emax() != 2;
        mpfr_set_emin(min);
        mpfr_set_emax(max);
    }
    ck_assert_int_eq(changed, 0);
    ck_assert_double_eq_tol(narrow, usual, 1e-12);
}
END_TEST

static void true_fraction(mpfr_ptr value, size_t index, void *divisor)
{
    mpfr_set_ui(value, index + 1, MPFR_RNDN);
    mpfr_div_ui(value, value, *(unsigned *)divisor, MPFR_RNDN);
}

START_TEST(compares_doubles_with_an_mpfr_function)
{
    const double thirds[] = { 1.0 / 3, 2.0 / 3, 1 };
    unsigned divisor = 3;
    FpvCheck *check = fpv_check_new("compare --max-ulp 0.5");
    fpv_check_against_mpfr(check, FPV_FLOAT64, thirds, true_fraction, &divisor, 3);
    ck_assert_int_eq(fpv_check_run(check), FPV_PASSED);
    ck_assert_double_eq_tol(fpv_check_figure(check, NULL, NULL, "max_ulp"), 1.0 / 3, 1e-9);
    fpv_check_free(check);
}
END_TEST

START_TEST(keeps_the_first_mistake)
{
    FpvCheck *check = fpv_check_new("run k.cu");
    fpv_check_input(check, "x", FPV_FLOAT32, NULL, 1);
    fpv_check_add(check, "--no-such-option");
    ck_assert_int_eq(fpv_check_run(check), FPV_BAD_INPUT);
    ck_assert_int_eq(fpv_check_run(check), FPV_BAD_INPUT);
    ck_assert_str_eq(fpv_check_text(check), "an array is empty or NULL");
    ck_assert_ptr_null(fpv_check_json(check));
    ck_assert_double_nan(fpv_check_figure(check, NULL, NULL, "max_ulp"));
    fpv_check_free(check);
}
END_TEST

START_TEST(refuses_an_array_to_compare_in_another_command)
{
    const double values[] = { 1 };
    FpvCheck *check = fpv_check_new("zero");
    fpv_check_against_doubles(check, FPV_FLOAT64, values, values, 1);
    ck_assert_int_eq(fpv_check_run(check), FPV_BAD_INPUT);
    fpv_check_free(check);
}
END_TEST

static void *measure_mean(void *mean)
{
    FpvCheck *check = saxpy_check((float)*(double *)mean, COUNT);
    ck_assert_msg(fpv_check_run(check) == FPV_PASSED, "%s", fpv_check_text(check));
    *(double *)mean = fpv_check_figure(check, "fmad-off", "y", "mean_ulp");
    fpv_check_free(check);
    return NULL;
}

START_TEST(threads_get_what_they_would_alone)
{
    double together[THREADS], alone[THREADS];
    GThread *threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        together[i] = alone[i] = 0.3 + i;
        threads[i] = g_thread_new("check", measure_mean, &together[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        g_thread_join(threads[i]);
        measure_mean(&alone[i]);
        ck_assert_double_eq(together[i], alone[i]);
    }
}
END_TEST

START_TEST(keeps_the_stricter_limit_and_no_older_report)
{
    g_autofree char *report = fpv_test_scratch_path("report.json");
    for (int is_mistyped = 0; is_mistyped <= 1; is_mistyped++) {
        FpvCheck *check = fpv_check_new(is_mistyped ? "compare --max-upl 1" : "compare --max-ulp 1");
        fpv_check_add(check, "--max-ulp 1e9 --json %s", report);
        fpv_check_against_doubles(check, FPV_FLOAT32, (float[]){ 1 }, (double[]){ 1.001 }, 1);
        ck_assert_int_eq(fpv_check_run(check), is_mistyped ? FPV_BAD_INPUT : FPV_FAILED);
        ck_assert(g_file_test(report, G_FILE_TEST_EXISTS) == !is_mistyped);
        fpv_check_free(check);
    }
}
END_TEST

FPV_TESTS(library)
{
    tcase_add_test(tests, verifies_a_kernel_on_the_callers_buffers);
    tcase_add_test(tests, tells_a_programs_outputs_apart_by_kernel);
    tcase_add_test(tests, gives_a_findings_cause_and_line);
    tcase_add_test(tests, compares_with_doubles);
    tcase_add_loop_test(tests, takes_floats_of_one_byte, 0, 2);
    tcase_add_test(tests, ignores_and_restores_the_callers_rounding_mode);
    tcase_add_loop_test(tests, progress_follows_the_steps, 0, 2);
    tcase_add_loop_test(tests, ignores_and_restores_the_callers_mpfr_range, 0, 2);
    tcase_add_test(tests, compares_doubles_with_an_mpfr_function);
    tcase_add_test(tests, keeps_the_first_mistake);
    tcase_add_test(tests, keeps_the_stricter_limit_and_no_older_report);
    tcase_add_test(tests, refuses_an_array_to_compare_in_another_command);
    tcase_add_test(tests, threads_get_what_they_would_alone);
}
