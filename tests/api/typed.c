#include "fpverify.h"
#include "tests/support/test.h"

#include <math.h>
#include <stdbool.h>

enum { ROWS = 2, COLUMNS = 3, COUNT = ROWS * COLUMNS };

static const unsigned one[3] = { 1, 1, 1 };
static const size_t shape[] = { ROWS, COLUMNS };
static const float x[COUNT] = { 1, 3, 7, 11, 13, 17 }, weight = 0.7F;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FpvCheck, fpv_check_free)

static FpvCheck *check_of_kernels(FpvCheck *(*make)(const char *))
{
    g_autofree char *path = fpv_test_source_path("tests/api/kernels.cu");
    FpvCheck *check = make(path);
    fpv_check_set_text(check, "device", "cpu");
    return check;
}

/* y = 2 * weight * x, and then whole = (int)y[4]. */
static FpvCheck *two_launches(void)
{
    FpvCheck *check = check_of_kernels(fpv_check_new_run);
    fpv_check_symbol(check, "weight", &(FpvHostArray){ .type = FPV_FLOAT32, .data = &weight });
    fpv_check_launch(check, "scale", one, (unsigned[]){ COLUMNS, ROWS, 1 }, sizeof x);
    fpv_check_buffer(check, "x", FPV_READ, &(FpvHostArray){ FPV_FLOAT32, 2, shape, x });
    fpv_check_buffer(check, "y", FPV_WRITE, &(FpvHostArray){ FPV_FLOAT32, 2, shape, NULL });
    fpv_check_pointer(check, NULL, 0);
    fpv_check_scalar(check, FPV_FLOAT64, &(double){ 2 });
    fpv_check_scalar(check, FPV_INT16, &(short){ -COUNT });
    fpv_check_launch(check, "truncate_first", one, one, 0);
    fpv_check_pointer(check, "y", 4);
    fpv_check_output(check, "whole", FPV_INT32, 1);
    return check;
}

START_TEST(gives_back_each_builds_arrays_in_their_shape)
{
    g_autoptr(FpvCheck) check = two_launches();
    fpv_check_set_text(check, "build", "debug");
    fpv_check_set_text(check, "build", "mine=-ftz=true");
    ck_assert_msg(fpv_check_run(check) == FPV_PASSED, "%s", fpv_check_text(check));
    ck_assert_str_eq(fpv_check_build_name(check, 1), "mine");
    ck_assert_str_eq(fpv_check_output_name(check, 1), "whole");
    ck_assert(!fpv_check_build_name(check, 2) && !fpv_check_output_name(check, 2));

    FpvHostArray y, whole;
    double exact[COUNT], errors[COUNT], largest = 0;
    FpvElementState states[COUNT];
    ck_assert(fpv_check_computed(check, "mine", "y", &y) &&
              fpv_check_computed(check, "mine", "whole", &whole));
    ck_assert(y.type == FPV_FLOAT32 && y.rank == 2 && y.shape[0] == ROWS && y.shape[1] == COLUMNS);
    ck_assert(whole.type == FPV_INT32 && *(const int *)whole.data == 18);
    ck_assert(fpv_check_elements(check, "mine", "y", exact, errors, states));
    for (int i = 0; i < COUNT; i++) {
        const double truth = 2.0 * weight * x[i], computed = ((const float *)y.data)[i];
        ck_assert(states[i] == FPV_ELEMENT_PROVEN && exact[i] == truth && computed == (float)truth);
        ck_assert_double_eq(errors[i], fabs(computed - truth) / ldexp(1, ilogb(truth) - 23));
        largest = fmax(largest, errors[i]);
    }
    ck_assert_double_gt(largest, 0);
    ck_assert_double_eq(fpv_check_figure(check, "mine", "y", "max_ulp"), largest);
    ck_assert_double_eq(fpv_check_figure(check, "mine", "y", "columns"), COLUMNS);
    ck_assert(!fpv_check_computed(check, "fmad-on", "y", &y) &&
              !fpv_check_elements(check, NULL, "x", exact, NULL, NULL));
    ck_assert_ptr_nonnull(strstr(fpv_check_json(check),
                                 "--arg null --arg f64:0x1p+1 --arg i16:-6 --then --kernel "
                                 "truncate_first --grid 1,1,1 --block 1,1,1 --arg use:y+4"));
}
END_TEST

START_TEST(a_number_sets_a_limit)
{
    g_autoptr(FpvCheck) check = two_launches();
    fpv_check_set_number(check, "max_ulp", _i ? 0.01 : 0.5);
    fpv_check_set_number(check, "max-precision", 128);
    ck_assert_int_eq(fpv_check_run(check), _i ? FPV_FAILED : FPV_PASSED);
}
END_TEST

START_TEST(tells_proven_elements_from_the_others)
{
    g_autoptr(FpvCheck) check = check_of_kernels(fpv_check_new_explain);
    fpv_check_set_flag(check, "lines");
    fpv_check_launch(check, "race_on_second", one, (unsigned[]){ 2, 1, 1 }, 0);
    fpv_check_inout(check, "y", FPV_FLOAT32, (float[]){ 3, 0, 5 }, 3);
    ck_assert_int_eq(fpv_check_run(check), FPV_FAILED);
    ck_assert_str_eq(fpv_check_finding(check, 0, NULL), "race");
    ck_assert_ptr_nonnull(strstr(fpv_check_json(check), "fpverify explain"));
    double exact[3], errors[3];
    FpvElementState states[3];
    ck_assert(fpv_check_elements(check, NULL, NULL, exact, errors, states));
    ck_assert(states[0] == FPV_ELEMENT_PROVEN && exact[0] == 1.0 / 3);
    ck_assert(states[1] == FPV_ELEMENT_UNDECIDED && isnan(exact[1]) && isnan(errors[1]));
    ck_assert(states[2] == FPV_ELEMENT_SKIPPED && isnan(errors[2]));
}
END_TEST

START_TEST(compares_shaped_arrays)
{
    const double reference[COUNT] = { 1 + 0x3p-23, 3, 0, 11, NAN, 17 };
    g_autoptr(FpvCheck) check = fpv_check_new("compare");
    fpv_check_against(
        check, &(FpvHostArray){ FPV_FLOAT32, 2, shape, x },
        &(FpvHostArray){ FPV_FLOAT64, 2, _i ? (const size_t[]){ COLUMNS, ROWS } : shape, reference });
    ck_assert_int_eq(fpv_check_run(check), _i ? FPV_BAD_INPUT : FPV_FAILED);
    double errors[COUNT] = { 0 };
    FpvElementState states[COUNT] = { 0 };
    ck_assert_int_eq(fpv_check_elements(check, NULL, NULL, NULL, errors, states), !_i);
    ck_assert(_i || (errors[0] == 3 && errors[1] == 0 && isinf(errors[2]) && isinf(errors[4]) &&
                     states[4] == FPV_ELEMENT_INPUT_NAN));
}
END_TEST

START_TEST(a_built_in_has_arrays_and_a_sweep_has_none)
{
    g_autoptr(FpvCheck) check =
        fpv_check_new(_i ? "sweep sqrtf --sample 8" : "zero --size 5 --arith plain,fma");
    fpv_check_add(check, "--device cpu --fmad on");
    ck_assert_int_eq(fpv_check_run(check), FPV_PASSED);
    FpvHostArray signs = { 0 };
    ck_assert_int_eq(fpv_check_computed(check, _i ? NULL : "fma.fmad-on", _i ? NULL : "2", &signs), !_i);
    ck_assert(_i || (signs.type == FPV_INT32 && signs.shape[0] == 5));
}
END_TEST

START_TEST(typed_mistakes_name_their_cause)
{
    static const char *const causes[] = { "did you mean --max-ulp?", "--steps takes a whole number",
                                          "takes no value",          "needs a value",
                                          "three lengths",           "no buffer is named 'z'",
                                          "empty or NULL",           "it is for matmul",
                                          "is already set" };
    g_autoptr(FpvCheck) check = two_launches();
    switch (_i) {
    case 0: fpv_check_set_number(check, "max_ulps", 1); break;
    case 1: fpv_check_set_number(check, "steps", 1.5); break;
    case 2: fpv_check_set_number(check, "then", 1); break;
    case 3: fpv_check_set_flag(check, "seed"); break;
    case 4: fpv_check_launch(check, NULL, one, (unsigned[]){ 1, 0, 1 }, 0); break;
    case 5: fpv_check_pointer(check, "z", 0); break;
    case 6: fpv_check_buffer(check, NULL, FPV_WRITE, &(FpvHostArray){ FPV_INT8, 2, NULL, NULL }); break;
    case 7: fpv_check_set_text(check, "variant", "naive"); break;
    default: fpv_check_symbol(check, "weight", &(FpvHostArray){ .type = FPV_FLOAT32, .data = x });
    }
    ck_assert_int_eq(fpv_check_run(check), FPV_BAD_INPUT);
    ck_assert_msg(strstr(fpv_check_text(check), causes[_i]), "%s", fpv_check_text(check));
}
END_TEST

static FpvCheck *regress(const char *program, const char *flag)
{
    g_autofree char *suite =
        fpv_test_write_file("a.suite", "[a]\ncommand = stencil --size 300\nthreads = 2\n", -1);
    FpvCheck *check =
        fpv_check_new_from_words((const char *[]){ "regress", suite, "--device=cpu", flag, NULL });
    fpv_check_set_program(check, program);
    return check;
}

START_TEST(regress_may_follow_other_checks)
{
    g_autofree char *program = g_build_filename(g_getenv("FPV_BUILD_DIR"), "fpverify", NULL);
    g_autoptr(FpvCheck) earlier = two_launches(),
                        with_threads = fpv_check_new("stencil --size 300 --threads 2");
    ck_assert(fpv_check_run(earlier) == FPV_PASSED && fpv_check_run(with_threads) == FPV_PASSED);
    g_autoptr(FpvCheck) first = regress(program, "--update"), second = regress(program, NULL);
    ck_assert_msg(fpv_check_run(first) == FPV_PASSED, "%s", fpv_check_text(first));
    ck_assert_int_eq(fpv_check_run(second), FPV_PASSED);
    ck_assert_ptr_nonnull(strstr(fpv_check_json(second), "\"outcome\": \"same\""));
}
END_TEST

START_TEST(regress_says_when_there_is_no_program)
{
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_setenv("PATH", "/nowhere", true);
    g_autoptr(FpvCheck) check = regress(_i ? "/nowhere/fpverify" : NULL, "--update");
    const FpvStatus status = fpv_check_run(check);
    g_setenv("PATH", path, true);
    ck_assert_int_eq(status, FPV_TOOL_FAILED);
    ck_assert_ptr_nonnull(strstr(fpv_check_text(check), _i ? "not at /nowhere/fpverify" : "nor on the PATH"));
}
END_TEST

FPV_TESTS(typed)
{
    tcase_add_test(tests, gives_back_each_builds_arrays_in_their_shape);
    tcase_add_loop_test(tests, a_number_sets_a_limit, 0, 2);
    tcase_add_test(tests, tells_proven_elements_from_the_others);
    tcase_add_loop_test(tests, compares_shaped_arrays, 0, 2);
    tcase_add_loop_test(tests, a_built_in_has_arrays_and_a_sweep_has_none, 0, 2);
    tcase_add_loop_test(tests, typed_mistakes_name_their_cause, 0, 9);
    tcase_add_test(tests, regress_may_follow_other_checks);
    tcase_add_loop_test(tests, regress_says_when_there_is_no_program, 0, 2);
}
